#include "upkeep/expire/expire.h"

#include <algorithm>
#include <memory>
#include <ranges>
#include <set>

#include "base/calendar.h"
#include "iceberg/catalog/past_versions.h"
#include "iceberg/commit/commit.h"
#include "iceberg/commit/garbage.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/spec/properties.h"
#include "upkeep/expire/orphans.h"
#include "upkeep/expire/writer_names.h"

namespace bergy {
namespace {

using Snapshots = std::vector<const Snapshot*>;

struct Verdict {
  std::vector<std::string> dropped_refs;
  Snapshots kept;
  Snapshots expired;
};

// The spec's retention policy.
Verdict Judge(const TableMetadata& table, const ExpiryRequest& request, int64_t now) {
  const Properties& properties = table.properties;
  const int64_t cutoff =
      request.older_than_ms.value_or(now - GetInteger(properties, property::kMaxSnapshotAge));
  const int64_t least =
      request.retain_last.value_or(GetInteger(properties, property::kMinSnapshots));
  Verdict verdict;
  std::set<SnapshotId> referenced;
  std::set<SnapshotId> kept;
  for (const auto& [name, ref] : table.refs) {
    const Snapshot* head = table.Head(name);
    const std::optional<int64_t> life =
        ref.max_ref_age_ms ? ref.max_ref_age_ms : FindInteger(properties, property::kMaxRefAge);
    if (name != kMainBranch && life && now - head->timestamp_ms > *life) {
      verdict.dropped_refs.push_back(name);
      continue;
    }
    if (std::ranges::count(request.snapshot_ids, head->id) > 0) {
      throw Invalid("cannot expire snapshot {}: {} points at it", head->id, name);
    }
    const int64_t oldest = ref.max_snapshot_age_ms ? now - *ref.max_snapshot_age_ms : cutoff;
    int64_t places = std::max<int64_t>(ref.min_snapshots_to_keep.value_or(least), 1);
    bool keeps = true;
    for (const Snapshot* each : ref.is_tag ? Snapshots{head} : Ancestry(table, head)) {
      keeps = keeps && (places-- > 0 || each->timestamp_ms >= oldest);
      referenced.insert(each->id);
      if (keeps) kept.insert(each->id);
    }
  }
  // One that no ref reaches, such as a staged one, goes by its age alone.
  for (const Snapshot& each : table.snapshots) {
    const bool stays =
        referenced.contains(each.id) ? kept.contains(each.id) : each.timestamp_ms >= cutoff;
    const bool named = std::ranges::count(request.snapshot_ids, each.id) > 0;
    (stays && !named ? verdict.kept : verdict.expired).push_back(&each);
  }
  return verdict;
}

// The files of expired snapshots, less those that any other snapshot turns out to need.
class Expired {
 public:
  // `expired` are snapshots of `table`. `kept` are snapshots of `now`, which is it or a later
  // state.
  Expired(const Host& host, const Table& table, const Snapshots& expired, const TableState& now,
          const Snapshots& kept)
      : needed_([this](FileKind kind, const std::string& location) { Spare(kind, location); },
                host.workers) {
    const auto report = [host](int64_t files) { host.Report("Reading metadata files", files); };
    needed_.Reporting(report);
    unread_ = manifests_ = needed_.Lists(now, kept);

    FileWalk walk([&](FileKind kind, const std::string& location) { Add(kind, location); },
                  host.workers);
    walk.Reporting(report).Tolerating([&](const Error& error) {
      host.Warn(fmt::format("some files of an expired snapshot may be left: {}", error.what()));
    });
    std::vector<ManifestFile> manifests = walk.Lists(table, expired);
    std::erase_if(manifests, [&](const auto& each) { return !garbage_.Has(each.path); });
    walk.Entries(table, manifests);
    ForEachStatistics(table, [&](const std::string& path) { Add(FileKind::kStatistics, path); });
    Spare(now, kept);
  }

  // Reads no file twice.
  void Spare(const TableState& table, const Snapshots& kept) {
    for (const Snapshot* snapshot : kept) keepers_.insert(snapshot->id);
    for (const ManifestFile& manifest : needed_.Lists(table, kept)) {
      manifests_.push_back(unread_.emplace_back(manifest));
    }
    if (garbage_.has_content()) needed_.Entries(table, std::exchange(unread_, {}));
  }

  void SpareStatistics(const TableState& table) {
    ForEachStatistics(table, [&](const std::string& path) { Spare(FileKind::kStatistics, path); });
  }

  // Whether files were spared for a snapshot that `table` no longer has.
  bool HasSparedInVain(const TableMetadata& table) const {
    const auto is_keeper = [&](const Snapshot& each) { return keepers_.contains(each.id); };
    return std::ranges::count_if(table.snapshots, is_keeper) < std::ssize(keepers_);
  }

  const std::vector<ManifestFile>& kept_manifests() const { return manifests_; }
  Garbage& garbage() { return garbage_; }

 private:
  static void ForEachStatistics(const TableState& table,
                                const std::function<void(const std::string&)>& visit) {
    for (const StatisticsFile& file : table.metadata->statistics) visit(file.path);
    for (const StatisticsFile& file : table.metadata->partition_statistics) visit(file.path);
  }

  void Add(FileKind kind, const std::string& location) {
    if (kind < FileKind::kManifest || !spared_metadata_.contains(real_.Of(location)))
      garbage_.Add(kind, location);
  }

  void Spare(FileKind kind, const std::string& location) {
    garbage_.Spare(location);
    if (kind >= FileKind::kManifest) spared_metadata_.insert(real_.Of(location));
  }

  RealPaths real_;
  FileWalk needed_;
  Garbage garbage_;
  std::set<SnapshotId> keepers_;
  std::set<std::string> spared_metadata_;
  std::vector<ManifestFile> manifests_;
  std::vector<ManifestFile> unread_;
};

// Removes the specs and schemas that no kept snapshot uses. The last schema with a dropped column
// stays for as long as a partition or an equality delete needs that column's type.
void CleanLayout(const TableState& table, const Snapshots& kept,
                 const std::vector<ManifestFile>& manifests, Updates& updates) {
  const TableMetadata& metadata = *table.metadata;
  std::set<int32_t> specs = {metadata.default_spec_id};
  std::set<int32_t> schemas = {metadata.current_schema_id};
  std::set<FieldId> columns;
  for (const Snapshot* snapshot : kept) schemas.insert(snapshot->schema_id.value_or(-1));
  std::vector<ManifestFile> deletes;
  for (const ManifestFile& manifest : manifests) {
    specs.insert(manifest.spec_id);
    if (manifest.content == ManifestContent::kDeletes) deletes.push_back(manifest);
  }
  ReadManifests(table, deletes, std::vector<FieldId>{}, [&](const ManifestEntry& entry) {
    columns.insert(entry.file.equality_ids.begin(), entry.file.equality_ids.end());
  });
  update::RemoveSpecs unused_specs;
  for (const PartitionSpec& spec : metadata.specs) {
    if (!specs.contains(spec.id)) {
      unused_specs.ids.push_back(spec.id);
      continue;
    }
    for (const PartitionField& field : spec.fields) columns.insert(field.source_id);
  }
  const auto covers = [&](const Schema& schema) {
    return std::erase_if(columns,
                         [&](FieldId id) { return FindField(schema.fields, id) != nullptr; }) > 0;
  };
  covers(metadata.schema());
  update::RemoveSchemas unused_schemas;
  for (const Schema& schema : metadata.schemas | std::views::reverse) {
    if (!covers(schema) && !schemas.contains(schema.id)) unused_schemas.ids.push_back(schema.id);
  }
  if (!unused_specs.ids.empty()) updates.emplace_back(std::move(unused_specs));
  if (!unused_schemas.ids.empty()) updates.emplace_back(std::move(unused_schemas));
}

// REST cannot require that no ref was added, and Java's server drops a ref with its snapshot.
// `known` are the refs that the expiry was planned on.
void RequireNoRefLost(const Table& before, const Table& after, const std::set<std::string>& known) {
  std::string lost;
  const auto version = FindVersionBetween(before, after, [&](const TableMetadata& past) {
    for (const auto& [name, ref] : past.refs) {
      if (!known.contains(name) && !after.metadata->refs.contains(name) &&
          after.metadata->FindSnapshot(ref.snapshot_id) == nullptr) {
        lost = name;
      }
    }
    return !lost.empty();
  });
  if (!version) return;
  throw Error(ErrorCode::kConflict,
              "{} was made meanwhile, and the catalog dropped it with its snapshot", lost)
      .WithHint("its rows can be read from " + version->metadata_location);
}

}  // namespace

int64_t CountExpiring(const TableMetadata& table, const ExpiryRequest& request) {
  return std::ssize(Judge(table, request, NowMillis()).expired);
}

std::map<FileKind, int64_t> ExpireSnapshots(const Host& host, const Table& table,
                                            const ExpiryRequest& request, Neighbours& neighbours) {
  RequireGarbageCollection(table, "expire snapshots");
  if (request.retain_last && request.retain_last < 1) {
    throw Invalid("retain_last must be 1 or more, not {}", *request.retain_last);
  }
  for (const SnapshotId id : request.snapshot_ids) table.metadata->snapshot(id);
  const std::vector<OtherVersion> versions = RequireCurrent(table, neighbours);
  const int64_t now = NowMillis();
  const Verdict first = Judge(*table.metadata, request, now);
  if (first.expired.empty() && first.dropped_refs.empty() && !request.clean_metadata) return {};
  const auto find_garbage = [&](const Host& told, const TableState& state, const Snapshots& kept) {
    auto found = std::make_unique<Expired>(told, table, first.expired, state, kept);
    if (request.keep_imports && MayHaveImports(*table.metadata))
      found->garbage().SpareData(std::not_fn(HasWriterName));
    found->garbage().SpareShared(table, neighbours, versions);
    return found;
  };
  std::unique_ptr<Expired> expired = find_garbage(host, table, first.kept);
  WarnOfSiblings(host, table, versions);

  // Other commits may rescue a snapshot meanwhile. What they make old waits for the next run.
  std::set<SnapshotId> due;
  for (const Snapshot* snapshot : first.expired) due.insert(snapshot->id);
  std::set<std::string> known_refs;
  const auto plan = [&](const TableMetadata& base) {
    for (const auto& [name, ref] : base.refs) known_refs.insert(name);
    const TableState state{"", {std::shared_ptr<void>(), &base}, table.io};
    Verdict verdict = Judge(base, request, now);
    update::RemoveSnapshots removal;
    for (const Snapshot* snapshot : verdict.expired) {
      due.contains(snapshot->id) ? removal.ids.push_back(snapshot->id)
                                 : verdict.kept.push_back(snapshot);
    }
    expired->Spare(state, verdict.kept);
    Updates updates;
    for (const std::string& name : verdict.dropped_refs)
      updates.emplace_back(update::RemoveRef{name});
    if (!removal.ids.empty()) updates.emplace_back(std::move(removal));
    if (request.clean_metadata)
      CleanLayout(state, verdict.kept, expired->kept_manifests(), updates);
    return updates;
  };
  Table after = table;
  if (request.dry_run) {
    after.metadata = std::make_shared<TableMetadata>(Apply(*table.metadata, plan(*table.metadata)));
  } else {
    after = CommitTo(table, {plan}, host.check_cancelled);
  }

  // The catalog may have applied the updates to a newer state than any that was planned on.
  Within("the snapshots have expired, but no file was deleted", [&] {
    if (!request.dry_run && table.catalog->may_repeat_commits())
      RequireNoRefLost(table, after, known_refs);
    Snapshots all;
    for (const Snapshot& snapshot : after.metadata->snapshots) all.push_back(&snapshot);
    if (expired->HasSparedInVain(*after.metadata)) {
      // The expiry that took that snapshot may have spared the same files for one of these. It
      // has deleted others of theirs, which is no cause for a warning.
      Host quiet = host;
      quiet.on_warning = nullptr;
      try {
        expired = find_garbage(quiet, after, all);
      } catch (const Error& error) {
        // Yet another expiry is at work. What was found first is still garbage.
        if (error.code() != ErrorCode::kNotFound) throw;
      }
    }
    expired->Spare(after, all);
    expired->SpareStatistics(after);
  });
  if (!request.dry_run) DeleteGarbage(host, *table.io, expired->garbage().Locations());
  return expired->garbage().Counts();
}

}  // namespace bergy
