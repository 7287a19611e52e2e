#include "upkeep/publish.h"

#include <algorithm>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/commit/commit.h"
#include "iceberg/scan/snapshot_files.h"
#include "upkeep/live_files.h"

namespace bergy {
namespace {

constexpr const char* kPublishedWapId = "published-wap-id";
constexpr const char* kSourceId = "source-snapshot-id";
constexpr const char* kReplacesPartitions = "replace-partitions";

std::string Noted(const Snapshot& snapshot, const char* key) {
  const auto found = snapshot.summary.find(key);
  return found == snapshot.summary.end() ? "" : found->second;
}

void RequireUnpublished(const TableMetadata& metadata, const Snapshot& source) {
  const std::string wap_id = Noted(source, kWapId);
  for (const Snapshot* ancestor : Ancestry(metadata, metadata.Head())) {
    if (ancestor->id == source.id || ancestor->Metric(kSourceId) == source.id) {
      throw Invalid("snapshot {} is already published, as snapshot {} of main", source.id,
                    ancestor->id);
    }
    if (!wap_id.empty() &&
        (Noted(*ancestor, kWapId) == wap_id || Noted(*ancestor, kPublishedWapId) == wap_id)) {
      throw Invalid("wap id '{}' is already published, as snapshot {} of main", wap_id,
                    ancestor->id);
    }
  }
}

Change Repeat(const Table& table, const Snapshot& source) {
  const bool appends = source.operation == "append";
  if (!appends &&
      (source.operation != "overwrite" || Noted(source, kReplacesPartitions) != "true")) {
    throw Invalid(
        "cannot cherry-pick snapshot {} ({}): main has moved on, and only an append or a "
        "dynamic overwrite can be repeated",
        source.id, source.operation)
        .WithHint("run the statement again on main");
  }
  Change change{appends ? Intent::kAppend : Intent::kOverwrite};
  std::set<Partition> partitions;
  ReadChangedEntries(table, source, [&](ManifestEntry& entry) {
    if (entry.is_live()) partitions.insert(entry.file.partition);
    if (entry.is_live() || entry.file.content == FileContent::kData) {
      (entry.is_live() ? change.added : change.removed).push_back(std::move(entry.file));
    }
  });
  change.summary[kSourceId] = std::to_string(source.id);
  if (const std::string id = Noted(source, kWapId); !id.empty())
    change.summary[kPublishedWapId] = id;
  if (!appends) {
    change.summary[kReplacesPartitions] = "true";
    change.remove_matching = partitions;
    change.read = {source.parent_id, partitions};
  }
  return change;
}

// The snapshot that published them may have expired.
void RequireNewFiles(const Host& host, const Table& table, const Change& change, SnapshotId id) {
  std::vector<std::string> added(change.added.size());
  std::ranges::transform(change.added, added.begin(), &ContentFile::path);
  const std::set<std::string> live = LiveAmong(host, table, added);
  if (live.empty()) return;
  throw Invalid("snapshot {} is already published: main has its file {}", id, *live.begin());
}

}  // namespace

SnapshotId CherryPick(const Host& host, const Table& table, SnapshotId id) {
  const Snapshot& source = table.metadata->snapshot(id);
  // If main moves meanwhile, the other way of publishing may have become the right one.
  bool overtaken = false;
  const auto plan = [&](const TableMetadata& base, bool follows) -> Updates {
    RequireUnpublished(base, base.snapshot(id));
    overtaken = follows != (source.parent_id == IdOf(base.Head()));
    if (overtaken) throw Error(ErrorCode::kConflict, "another commit changed main");
    if (follows) return {MoveBranch(base, kMainBranch, id)};
    // No requirement can say that the source, and so its files, must not have expired. A tag that
    // comes and goes within the commit does.
    const std::string name = RandomUuid();
    return {update::SetRef{name, {id, true}}, update::RemoveRef{name}};
  };
  const bool follows = source.parent_id == IdOf(table.metadata->Head());
  RequireUnpublished(*table.metadata, source);
  Commit commit{[&](const TableMetadata& base) { return plan(base, follows); }};
  if (!follows) {
    commit.change = Repeat(table, source);
    RequireNewFiles(host, table, *commit.change, id);
  }
  try {
    const Table after = CommitTo(table, commit, host.check_cancelled);
    for (const Snapshot* each : Ancestry(*after.metadata, after.metadata->Head())) {
      if (each->Metric(kSourceId) == id) return each->id;
    }
    return id;
  } catch (const Error&) {
    if (!overtaken) throw;
  }
  return CherryPick(host, Reload(table), id);
}

SnapshotId FindStaged(const TableMetadata& metadata, const std::string& wap_id) {
  std::vector<std::string> ids;
  for (const Snapshot& snapshot : metadata.snapshots) {
    if (!wap_id.empty() && Noted(snapshot, kWapId) == wap_id) {
      ids.push_back(std::to_string(snapshot.id));
    }
  }
  if (ids.empty()) throw NotFound("no snapshot was staged with wap id '{}'", wap_id);
  if (ids.size() > 1) {
    throw Invalid("wap id '{}' is on more than one snapshot: {}", wap_id, Join(ids, ", "))
        .WithHint("to stage several writes, use spark.wap.branch and fast_forward");
  }
  return *ParseInteger(ids[0]);
}

BranchMove FastForward(const Table& table, const std::string& branch, const std::string& to) {
  if (branch.empty()) throw Invalid("a branch's name cannot be empty");
  BranchMove move;
  CommitTo(table, {[&](const TableMetadata& base) {
             const Snapshot* target = base.Head(to);
             if (target == nullptr) throw NotFound("the table has no branch or tag {}", to);
             const Snapshot* head = base.Head(branch);
             move = {IdOf(head), target->id};
             const Updates updates = {MoveBranch(base, branch, target->id)};
             const std::vector<const Snapshot*> line = Ancestry(base, target);
             if (head != nullptr && std::ranges::count(line, head) == 0) {
               throw Invalid("cannot fast-forward: {} is not an ancestor of {}", branch, to);
             }
             return head == target ? Updates{} : updates;
           }});
  return move;
}

}  // namespace bergy
