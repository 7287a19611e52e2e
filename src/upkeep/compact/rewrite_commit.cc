#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "iceberg/commit/commit.h"
#include "iceberg/commit/retry.h"
#include "iceberg/commit/turn.h"
#include "iceberg/commit/validation.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/spec/properties.h"
#include "upkeep/compact/dead_rows.h"
#include "upkeep/compact/rewrite.h"

namespace bergy {
namespace {

using Keys = std::set<ContentFile::Key>;

ScanTask WithPositionDeletesOnly(ScanTask task) {
  std::erase_if(task.deletes, [](const SharedEntry& entry) {
    return entry->file.content != FileContent::kPositionDeletes;
  });
  return task;
}

Keys KeysOf(const ScanTask& task) {
  Keys keys;
  for (const SharedEntry& entry : task.deletes) keys.insert(entry->file.key());
  return keys;
}

// Brings rewritten groups up to date with what other commits have done to their inputs. Each try
// does only the work that is new since the last, so that a busy table cannot outrun it.
class CatchUp {
 public:
  CatchUp(Engine& engine, const std::vector<RewrittenGroup>& groups)
      : engine_(engine), groups_(groups), recipe_(groups.at(0).group.recipe), dead_(groups.size()) {
    std::set<Partition> guarded;
    for (size_t i = 0; i < groups.size(); ++i) {
      const RewrittenGroup& each = groups[i];
      std::set<Partition> partitions;
      for (const ScanTask& task : each.group.inputs) {
        const bool is_new =
            inputs_.try_emplace(task.data.file.path, i, WithPositionDeletesOnly(task)).second;
        if (!is_new || each.group.recipe.snapshot_id != recipe_.snapshot_id) {
          throw Invalid("the groups of one commit must be different groups of one plan");
        }
        partitions.insert(task.data.file.partition);
      }
      for (const ContentFile& file : each.outputs) {
        rewrite_.added.push_back(file);
        outputs_.insert(file.path);
        partitions.insert(file.partition);
      }
      if (partitions.size() > 1 || !recipe_.sequence_number) guarded.merge(partitions);
    }
    rewrite_.branch = recipe_.branch;
    rewrite_.read = {recipe_.snapshot_id, std::move(guarded)};
    if (recipe_.format_version > 1) rewrite_.data_sequence_number = recipe_.sequence_number;
  }

  // Throws kConflict if the rewrite cannot follow the table to this state.
  void Follow(const Table& table) {
    const TableMetadata& metadata = *table.metadata;
    if (metadata.uuid != recipe_.table_uuid || metadata.format_version != recipe_.format_version) {
      throw Error(ErrorCode::kConflict,
                  "another commit replaced it, or changed its format version");
    }
    const bool marks_rows = metadata.format_version > 1 &&
                            GetText(metadata.properties, property::kDeleteMode) == "merge-on-read";
    bool any_positions = false;
    const auto note = [&](const Snapshot& other, const ManifestEntry& entry) {
      const ContentFile& file = entry.file;
      const auto conflict = [&](std::string_view what) {
        return Error(ErrorCode::kConflict, "snapshot {} ({}) came first, and {} {}", other.id,
                     other.operation, what, file.path);
      };
      // Its files must then not be deleted.
      if (outputs_.contains(file.path))
        throw Error(ErrorCode::kCommitUnknown, "this rewrite has been committed already");
      if (entry.is_live()) {
        any_positions = any_positions || file.content == FileContent::kPositionDeletes;
        if (file.content == FileContent::kEqualityDeletes &&
            DefeatsRewrite(rewrite_, metadata, file)) {
          throw conflict("deleted rows that may match, with");
        }
      } else if (const auto input = inputs_.find(file.path); input != inputs_.end()) {
        // A DELETE that matches all of a file's rows drops the file, even in merge-on-read.
        if (other.operation != "delete" || !marks_rows) {
          left_.insert(input->second.group);
          return;
        }
        input->second.is_gone = true;
        for (int64_t row = 0; row < file.record_count; ++row) Note(input->second, row);
      }
    };
    VisitUnseen(rewrite_, table, rewrite_.read->snapshot_id, note);
    const Snapshot* head = rewrite_.Parent(metadata);
    if (any_positions) NoteNewPositions(table, head);
    for (size_t i = 0; i < groups_.size(); ++i) Translate(*table.io, i);
    rewrite_.read->snapshot_id = IdOf(head);
  }

  // The change for the state that was last followed. Nothing if it has no group left.
  std::optional<Change> Build(const Table& table, PendingFiles& files) {
    Change change = rewrite_;
    for (const auto& [path, input] : inputs_) {
      if (!input.is_gone && !left_.contains(input.group))
        change.removed.push_back(input.task.data.file);
    }
    if (change.removed.empty()) {
      for (size_t i = 0; i < groups_.size(); ++i) left_.insert(i);
      return std::nullopt;
    }
    change.added.clear();
    std::vector<DeadRows> dead;
    for (size_t i = 0; i < groups_.size(); ++i) {
      if (left_.contains(i)) continue;
      std::ranges::copy(groups_[i].outputs, std::back_inserter(change.added));
      for (const auto& [output, positions] : dead_[i].by_output) {
        dead.push_back({{{.file = groups_[i].outputs[output]}}, positions});
      }
    }
    MarkDeleted(engine_, table, std::move(dead), change, files);
    return change;
  }

  // The groups that the change leaves out.
  const std::set<size_t>& left() const { return left_; }

 private:
  struct Input {
    size_t group = 0;
    ScanTask task;      // with the position deletes that were last seen
    PositionSet noted;  // since the plan
    bool is_gone = false;
  };

  struct Dead {
    std::vector<int64_t> untranslated;  // old numbers
    std::map<size_t, std::shared_ptr<PositionSet>> by_output;
  };

  void Note(Input& input, int64_t position) {
    if (position >= input.task.data.file.record_count || input.noted.Contains(position)) return;
    input.noted.Add(position);
    dead_[input.group].untranslated.push_back(input.task.number + position);
  }

  // Positions that were deleted before the plan come up too, but the map has no place for them.
  void NoteNewPositions(const Table& table, const Snapshot* head) {
    const DeleteIndex index(*table.metadata, ReadLiveDeletes(table, head));
    std::vector<ScanTask> changed;
    for (auto& [path, input] : inputs_) {
      ScanTask now = input.task;
      now.deletes = index.DeletesFor(now.data);
      now = WithPositionDeletesOnly(std::move(now));
      if (KeysOf(now) == KeysOf(input.task)) continue;
      changed.push_back(input.task = std::move(now));
    }
    engine_.ReadDeletedPositions(table, changed, [&](const ScanTask& task, const PositionSet& all) {
      Input& input = inputs_.at(task.data.file.path);
      for (const int64_t position : all.ToVector()) Note(input, position);
    });
  }

  void Translate(FileIO& io, size_t group) {
    Dead& dead = dead_[group];
    std::vector<int64_t> old_numbers = std::exchange(dead.untranslated, {});
    if (old_numbers.empty()) return;
    std::ranges::sort(old_numbers);
    std::vector<int64_t> starts = {0};
    for (const ContentFile& file : groups_[group].outputs) {
      starts.push_back(starts.back() + file.record_count);
    }
    LookUpRows(io, groups_[group].rows, old_numbers, [&](int64_t row) {
      if (row >= starts.back()) throw Corrupt("a row map does not fit the files that it came with");
      const size_t output = std::ranges::upper_bound(starts, row) - starts.begin() - 1;
      std::shared_ptr<PositionSet>& positions = dead.by_output[output];
      if (!positions) positions = std::make_shared<PositionSet>();
      positions->Add(row - starts[output]);
    });
  }

  Engine& engine_;
  const std::vector<RewrittenGroup>& groups_;
  std::set<std::string> outputs_;
  const RewriteRecipe& recipe_;
  Change rewrite_{Intent::kRewrite};  // but for what it removes, and the deletes that it carries
  std::map<std::string, Input> inputs_;
  std::vector<Dead> dead_;  // by group
  std::set<size_t> left_;
};

void Tally(const Change& change, const TableMetadata& committed, RewriteCounts& counts) {
  counts.rewritten_files += std::ssize(change.removed);
  for (const ContentFile& file : change.removed) counts.rewritten_bytes += file.size;
  counts.added_files += std::ranges::count(change.added, FileContent::kData, &ContentFile::content);
  const std::vector<const Snapshot*> line = Ancestry(committed, committed.Head(change.branch));
  const auto ours = std::ranges::find(line, "replace", &Snapshot::operation);
  if (ours != line.end()) {
    counts.removed_delete_files += (*ours)->Metric("removed-delete-files").value_or(0);
  }
}

}  // namespace

void CommitRewrite(const Host& host, Engine& engine, const Table& table,
                   const std::vector<RewrittenGroup>& groups, RewriteCounts& counts) {
  if (groups.empty()) return;
  RequireWritable(table);
  CatchUp catch_up(engine, groups);
  const std::string context = "cannot commit the rewrite of " + table.FullName();
  Retry(host.check_cancelled, [&](Try& attempt) {
    host.Report("Committing, try", attempt.number);
    const Turn turn(table, attempt.number, host.check_cancelled);
    const Table current = Reload(table);
    PendingFiles carried(table.io);
    const std::optional<Change> change = Within(context, [&] {
      catch_up.Follow(current);
      return catch_up.Build(current, carried);
    });
    if (!change) return;
    // Following the commit that came first shows whether a conflict is final. If none did, it is.
    const auto is_overtaken = [&table, seen = current.metadata_location](const Error& error) {
      return error.code() == ErrorCode::kConflict && Reload(table).metadata_location != seen;
    };
    attempt.RepeatIf(is_overtaken, current.metadata->properties);
    const Table after = CommitTo(current, {nullptr, change, &carried}, host.check_cancelled);
    Tally(*change, *after.metadata, counts);
  });
  for (const size_t left : catch_up.left()) {
    for (const ContentFile& file : groups[left].outputs) TryDelete(*table.io, file.path);
    for (const ScanTask& task : groups[left].group.inputs)
      ++counts.overtaken[task.data.file.partition];
  }
}

}  // namespace bergy
