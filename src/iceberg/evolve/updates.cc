#include "iceberg/evolve/updates.h"

#include <algorithm>
#include <limits>
#include <map>
#include <ranges>
#include <set>

#include "base/calendar.h"
#include "base/error.h"
#include "base/overloaded.h"
#include "base/text.h"
#include "iceberg/evolve/same_schema.h"

namespace bergy {
namespace {

// Leaves room for counting on from a number that an update chose.
constexpr int32_t kHighestChosenId = 1 << 30;
constexpr int64_t kHighestCount = int64_t{1} << 62;

// Returns the id of an item that differs from `item` only by id, after adding one if need be. It
// keeps the id that it came with if that is above all the others, since new files may record it.
template <typename Item>
int32_t AddUnlessPresent(std::vector<Item>& items, Item item, int32_t lowest_id) {
  const int32_t chosen = item.id;
  int32_t next_id = lowest_id;
  for (const Item& other : items) {
    item.id = other.id;
    if (item == other) return other.id;
    if (other.id == std::numeric_limits<int32_t>::max()) throw Invalid("the table has no ids left");
    next_id = std::max(next_id, other.id + 1);
  }
  item.id = chosen <= kHighestChosenId ? std::max(next_id, chosen) : next_id;
  return items.emplace_back(std::move(item)).id;
}

// The ids that one commit's new schemas, specs or orders were given, by those that they came with.
class AddedIds {
 public:
  void Record(int32_t chosen, int32_t given) { given_[chosen] = given_[kLastAdded] = given; }

  int32_t Resolve(int32_t id) const {
    const auto found = given_.find(id);
    return found == given_.end() ? id : found->second;
  }

 private:
  std::map<int32_t, int32_t> given_;
};

void RequireCount(std::optional<int64_t> count, std::string_view name, SnapshotId id) {
  if (count && (*count < 0 || *count >= kHighestCount)) {
    throw Invalid("snapshot {} cannot have {} {}", id, name, *count);
  }
}

void ValidateRef(const std::string& name, const SnapshotRef& ref) {
  if (name.empty()) throw Invalid("the name of a branch or a tag cannot be empty");
  if (name == kMainBranch && ref.is_tag) throw Invalid("main must be a branch");
  if (ref.is_tag && (ref.min_snapshots_to_keep || ref.max_snapshot_age_ms)) {
    throw Invalid("{} is a tag, so it cannot have settings for keeping snapshots", name);
  }
  if (ref.min_snapshots_to_keep.value_or(1) < 1 || ref.max_snapshot_age_ms.value_or(1) < 1 ||
      ref.max_ref_age_ms.value_or(1) < 1) {
    throw Invalid("the retention settings of {} must be positive", name);
  }
}

template <typename Item>
void RemoveUnlessCurrent(std::vector<Item>& items, const std::vector<int32_t>& ids, int32_t current,
                         std::string_view noun) {
  if (std::ranges::count(ids, current) > 0) throw Invalid("cannot remove the current {}", noun);
  std::erase_if(items, [&](const Item& item) { return std::ranges::count(ids, item.id) > 0; });
}

void RemoveStatisticsOf(std::vector<StatisticsFile>& files, SnapshotId id) {
  std::erase_if(files, [&](const StatisticsFile& file) { return file.snapshot_id == id; });
}

class Applier {
 public:
  explicit Applier(TableMetadata& table)
      : table_(table), now_(std::max(NowMillis(), table.last_updated_ms)) {}

  void operator()(const update::AssignUuid& change) {
    if (table_.uuid.empty()) table_.uuid = change.uuid;
    if (!EqualsIgnoreCase(table_.uuid, change.uuid)) throw Invalid("a table's UUID cannot change");
  }

  void operator()(const update::UpgradeFormatVersion& change) {
    if (change.version < 1 || change.version > kNewestFormatVersion) {
      throw Unsupported("format version {} is not supported; Bergy writes versions 1 to {}",
                        change.version, kNewestFormatVersion);
    }
    if (change.version < table_.format_version) {
      throw Invalid("cannot lower the format version from {} to {}", table_.format_version,
                    change.version);
    }
    table_.format_version = change.version;
  }

  void operator()(const update::AddSchema& change) {
    Validate(change.schema, table_.format_version);
    Schema schema = change.schema;
    for (const Schema& known : table_.schemas) {
      if (IsSameSchema(known, schema)) schema.identifier_ids = known.identifier_ids;
    }
    added_schemas_.Record(change.schema.id, AddUnlessPresent(table_.schemas, schema, 0));
    table_.last_column_id = std::max(table_.last_column_id, HighestId(change.schema.fields));
  }

  void operator()(const update::SetCurrentSchema& change) {
    table_.current_schema_id = table_.schema(added_schemas_.Resolve(change.id)).id;
    layout_changed_ = true;
  }

  void operator()(const update::AddSpec& change) {
    added_specs_.Record(change.spec.id, AddUnlessPresent(table_.specs, change.spec, 0));
    for (const PartitionField& field : change.spec.fields) {
      table_.last_partition_id = std::max(table_.last_partition_id, Number(field.id));
    }
  }

  void operator()(const update::SetDefaultSpec& change) {
    table_.default_spec_id = table_.spec(added_specs_.Resolve(change.id)).id;
    layout_changed_ = true;
  }

  void operator()(const update::AddSortOrder& change) {
    if (!change.order.fields.empty()) {
      added_orders_.Record(change.order.id, AddUnlessPresent(table_.sort_orders, change.order, 1));
      return;
    }
    added_orders_.Record(change.order.id, 0);
    if (std::ranges::count(table_.sort_orders, 0, &SortOrder::id) == 0) {
      table_.sort_orders.emplace_back();
    }
  }

  void operator()(const update::SetDefaultSortOrder& change) {
    table_.default_sort_order_id = table_.sort_order(added_orders_.Resolve(change.id)).id;
    layout_changed_ = true;
  }

  void operator()(const update::AddSnapshot& change) {
    const Snapshot& snapshot = change.snapshot;
    if (table_.FindSnapshot(snapshot.id) != nullptr) {
      throw Invalid("snapshot {} already exists", snapshot.id);
    }
    // Readers take -1 for no snapshot.
    if (snapshot.id == -1) throw Invalid("a snapshot cannot have id -1");
    RequireCount(snapshot.sequence_number, "sequence-number", snapshot.id);
    RequireCount(snapshot.first_row_id, "first-row-id", snapshot.id);
    RequireCount(snapshot.added_rows, "added-rows", snapshot.id);
    if (table_.format_version > 1) {
      if (snapshot.sequence_number <= table_.last_sequence_number) {
        throw Error(ErrorCode::kStale, "sequence number {} is taken", snapshot.sequence_number);
      }
      table_.last_sequence_number = snapshot.sequence_number;
    }
    if (table_.format_version >= 3) {
      // It was made before the table was upgraded.
      if (!snapshot.first_row_id) {
        throw Error(ErrorCode::kStale, "snapshot {} has no row ids", snapshot.id);
      }
      if (*snapshot.first_row_id < table_.next_row_id) {
        throw Error(ErrorCode::kStale, "the row ids of snapshot {} are taken", snapshot.id);
      }
      table_.next_row_id = *snapshot.first_row_id + snapshot.added_rows.value_or(0);
    }
    table_.snapshots.Append(snapshot);
    added_snapshots_.push_back(snapshot.id);
  }

  void operator()(const update::SetRef& change) {
    table_.snapshot(change.ref.snapshot_id);
    ValidateRef(change.name, change.ref);
    table_.refs[change.name] = change.ref;
  }

  void operator()(const update::RemoveRef& change) { table_.refs.erase(change.name); }
  void operator()(const update::SetLocation& change) { table_.location = change.location; }

  void operator()(const update::SetProperties& change) {
    for (const auto& [key, value] : change.values) table_.properties[key] = value;
  }

  void operator()(const update::RemoveProperties& change) {
    for (const std::string& key : change.keys) table_.properties.erase(key);
  }

  void operator()(const update::RemoveSnapshots& change) {
    removed_snapshots_.insert(change.ids.begin(), change.ids.end());
  }

  void operator()(const update::RemoveSpecs& change) {
    RemoveUnlessCurrent(table_.specs, change.ids, table_.default_spec_id, "partition spec");
  }

  void operator()(const update::RemoveSchemas& change) {
    RemoveUnlessCurrent(table_.schemas, change.ids, table_.current_schema_id, "schema");
  }

  void operator()(const update::SetStatistics& change) {
    RemoveStatisticsOf(table_.statistics, change.file.snapshot_id);
    table_.statistics.push_back(change.file);
  }

  void operator()(const update::RemoveStatistics& change) {
    RemoveStatisticsOf(table_.statistics, change.snapshot_id);
  }

  void operator()(const update::SetPartitionStatistics& change) {
    RemoveStatisticsOf(table_.partition_statistics, change.file.snapshot_id);
    table_.partition_statistics.push_back(change.file);
  }

  void operator()(const update::RemovePartitionStatistics& change) {
    RemoveStatisticsOf(table_.partition_statistics, change.snapshot_id);
  }

  // Only the last state of main is logged, since no reader could have seen the others.
  void Finish(std::optional<SnapshotId> old_head) {
    if (!removed_snapshots_.empty()) RemoveSnapshots();
    if (layout_changed_) {
      if (std::min({table_.current_schema_id, table_.default_spec_id,
                    table_.default_sort_order_id}) == -1) {
        throw Invalid("a new table must add and set a schema, a partition spec and a sort order");
      }
      Validate(table_.spec(), table_.schema());
      Validate(table_.sort_order(), table_.schema());
    }
    const Snapshot* head = table_.Head();
    if (head != nullptr && head->id != old_head) {
      // Travel to the time that a new snapshot records must find that snapshot.
      const bool is_new = std::ranges::count(added_snapshots_, head->id) > 0;
      now_ = is_new ? head->timestamp_ms : std::max(now_, NextSnapshotTime(table_));
      // But Java will not open a table whose log is out of order, as a slow clock would leave it.
      if (!table_.snapshot_log.empty()) {
        now_ = std::max(now_, table_.snapshot_log.back().timestamp_ms);
      }
      table_.snapshot_log.Append({now_, head->id});
    }
    table_.last_updated_ms = std::max(now_, table_.last_updated_ms);
  }

 private:
  // It is done last, since Java removes a snapshot before the refs that point at it.
  void RemoveSnapshots() {
    const std::set<SnapshotId>& ids = removed_snapshots_;
    for (const auto& [name, ref] : table_.refs) {
      if (ids.contains(ref.snapshot_id)) {
        throw Error(ErrorCode::kStale, "snapshot {} is now that of {}", ref.snapshot_id, name);
      }
    }
    const auto is_removed = [&](const auto& item) { return ids.contains(item.snapshot_id); };
    table_.snapshots.Edit([&](std::vector<Snapshot>& all) {
      std::erase_if(all, [&](const Snapshot& each) { return ids.contains(each.id); });
    });
    std::erase_if(table_.statistics, is_removed);
    std::erase_if(table_.partition_statistics, is_removed);
    // With a gap in the log, travel to a time within it would find the wrong snapshot.
    table_.snapshot_log.Edit([&](std::vector<SnapshotLogEntry>& log) {
      log.erase(log.begin(), std::ranges::find_if(log | std::views::reverse, is_removed).base());
    });
  }

  TableMetadata& table_;
  int64_t now_;
  AddedIds added_schemas_;
  AddedIds added_specs_;
  AddedIds added_orders_;
  std::vector<SnapshotId> added_snapshots_;
  std::set<SnapshotId> removed_snapshots_;
  bool layout_changed_ = false;
};

}  // namespace

std::vector<Requirement> RequirementsFor(const TableMetadata& base, const Updates& updates) {
  if (base.is_blank()) return {require::Absent{}};
  std::vector<Requirement> requirements = {require::Uuid{base.uuid}};
  bool layout_changes = false;
  bool layout_shrinks = false;
  bool adds_snapshot = false;
  bool pins_main = false;  // at a snapshot
  const auto pin_ref = [&](const std::string& name) {
    pins_main = pins_main || (name == kMainBranch && base.Head() != nullptr);
    requirements.emplace_back(require::RefAt{name, IdOf(base.Head(name))});
  };
  for (const Update& update : updates) {
    std::visit(Overloaded{[&](const update::SetRef& change) { pin_ref(change.name); },
                          [&](const update::RemoveRef& change) { pin_ref(change.name); },
                          [&](const update::AddSnapshot&) { adds_snapshot = true; },
                          [&](const update::AddSchema&) { layout_changes = true; },
                          [&](const update::SetCurrentSchema&) { layout_changes = true; },
                          [&](const update::AddSpec&) { layout_changes = true; },
                          [&](const update::SetDefaultSpec&) { layout_changes = true; },
                          [&](const update::AddSortOrder&) { layout_changes = true; },
                          [&](const update::SetDefaultSortOrder&) { layout_changes = true; },
                          [&](const update::RemoveSpecs&) { layout_shrinks = true; },
                          [&](const update::RemoveSchemas&) { layout_shrinks = true; },
                          [](const auto&) {}},
               update);
  }
  // A commit on any branch could start to use what is being removed.
  if (layout_shrinks) std::ranges::for_each(base.refs | std::views::keys, pin_ref);
  // The schema, spec and order constrain each other, so a change to one depends on all.
  if (layout_changes || layout_shrinks) {
    requirements.insert(
        requirements.end(),
        {require::LastColumnId{base.last_column_id}, require::CurrentSchema{base.current_schema_id},
         require::LastPartitionId{base.last_partition_id},
         require::DefaultSpec{base.default_spec_id},
         require::DefaultSortOrder{base.default_sort_order_id}});
  } else if (adds_snapshot && !pins_main) {
    // Nothing else would show that the table was replaced, with columns that the files do not fit.
    requirements.emplace_back(require::CurrentSchema{base.current_schema_id});
  }
  return requirements;
}

void Check(const std::vector<Requirement>& requirements, const TableMetadata& metadata) {
  const auto same = [](bool holds, std::string_view what) {
    if (!holds) throw Error(ErrorCode::kStale, "another commit changed {}", what);
  };
  const Overloaded check{
      [&](const require::Absent&) { same(metadata.is_blank(), "whether the table exists"); },
      [&](const require::Uuid& r) {
        same(!metadata.is_blank() && r.uuid == metadata.uuid, "the table's UUID");
      },
      [&](const require::RefAt& r) { same(IdOf(metadata.Head(r.name)) == r.snapshot_id, r.name); },
      [&](const require::LastColumnId& r) { same(r.id == metadata.last_column_id, "the columns"); },
      [&](const require::CurrentSchema& r) {
        same(r.id == metadata.current_schema_id, "the schema");
      },
      [&](const require::LastPartitionId& r) {
        same(r.id == metadata.last_partition_id, "the partition fields");
      },
      [&](const require::DefaultSpec& r) {
        same(r.id == metadata.default_spec_id, "the partition spec");
      },
      [&](const require::DefaultSortOrder& r) {
        same(r.id == metadata.default_sort_order_id, "the sort order");
      }};
  for (const Requirement& requirement : requirements) std::visit(check, requirement);
}

TableMetadata Apply(TableMetadata metadata, const Updates& updates) {
  const std::optional<SnapshotId> old_head = IdOf(metadata.Head());
  Applier applier(metadata);
  for (const Update& update : updates) std::visit(applier, update);
  applier.Finish(old_head);
  return metadata;
}

update::SetRef MoveBranch(const TableMetadata& metadata, const std::string& branch, SnapshotId id) {
  const auto found = metadata.refs.find(branch);
  SnapshotRef ref = found == metadata.refs.end() ? SnapshotRef{} : found->second;
  if (ref.is_tag) throw Invalid("{} is a tag, which cannot be moved", branch);
  ref.snapshot_id = id;
  return {branch, ref};
}

}  // namespace bergy
