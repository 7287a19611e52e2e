#include <algorithm>
#include <functional>

#include "base/calendar.h"
#include "exec/procedures/procedure.h"
#include "upkeep/publish.h"

namespace bergy::exec {
namespace {

using enum Type::Kind;

// Points main at the snapshot that `choose` picks from the table as it is at the commit.
Relation MoveMain(const Table& table,
                  const std::function<SnapshotId(const TableMetadata&)>& choose) {
  std::optional<SnapshotId> previous;
  SnapshotId current = 0;
  CommitTo(table, {[&](const TableMetadata& base) {
             previous = IdOf(base.Head());
             current = choose(base);
             return previous == current ? Updates{}
                                        : Updates{MoveBranch(base, kMainBranch, current)};
           }});
  return {{Optional("previous_snapshot_id", kLong), Required("current_snapshot_id", kLong)},
          {{previous, current}}};
}

Relation RollbackToSnapshot(ProcedureCall& call) {
  return MoveMain(call.Target(), [&](const TableMetadata& base) {
    const Snapshot& target = base.snapshot(call["snapshot_id"].integer());
    if (std::ranges::count(Ancestry(base, base.Head()), &target) == 0) {
      throw Invalid("cannot roll back to snapshot {}: it is not an ancestor of the current one",
                    target.id)
          .WithHint("set_current_snapshot takes any snapshot");
    }
    return target.id;
  });
}

Relation RollbackToTimestamp(ProcedureCall& call) {
  const int64_t micros = call["timestamp"].integer();
  return MoveMain(call.Target(), [&](const TableMetadata& base) {
    for (const Snapshot* ancestor : Ancestry(base, base.Head())) {
      if (ancestor->timestamp_ms < FloorDiv<int64_t>(micros, 1000)) return ancestor->id;
    }
    throw NotFound("cannot roll back: no ancestor of the current snapshot is older than {} UTC",
                   FormatTimestamp(micros, ' '));
  });
}

Relation SetCurrentSnapshot(ProcedureCall& call) {
  const Literal& id = call["snapshot_id"];
  const Literal& ref = call["ref"];
  if (id.is_null() == ref.is_null())
    throw Invalid("set_current_snapshot takes either snapshot_id or ref");
  return MoveMain(call.Target(), [&](const TableMetadata& base) {
    if (ref.is_null()) return base.snapshot(id.integer()).id;
    if (base.Head(ref.bytes()) == nullptr)
      throw NotFound("the table has no branch or tag {}", ref.bytes());
    return base.Head(ref.bytes())->id;
  });
}

Relation Publish(ProcedureCall& call, const Table& table, SnapshotId id) {
  return {{Required("source_snapshot_id", kLong), Required("current_snapshot_id", kLong)},
          {{id, CherryPick(call.host, table, id)}}};
}

Relation CherrypickSnapshot(ProcedureCall& call) {
  return Publish(call, call.Target(), call["snapshot_id"].integer());
}

Relation PublishChanges(ProcedureCall& call) {
  const Table table = call.Target();
  return Publish(call, table, FindStaged(*table.metadata, call["wap_id"].bytes()));
}

Relation FastForwardBranch(ProcedureCall& call) {
  const BranchMove move = FastForward(call.Target(), call["branch"].bytes(), call["to"].bytes());
  return {{Required("branch_updated", kString), Optional("previous_ref", kLong),
           Required("updated_ref", kLong)},
          {{call["branch"], move.from, move.to}}};
}

Relation AncestorsOf(ProcedureCall& call) {
  const Table table = call.Target();
  const TableMetadata& metadata = *table.metadata;
  const std::optional<SnapshotId> id = call.Integer("snapshot_id");
  Relation result{{Optional("snapshot_id", kLong), Optional("timestamp", kLong)}};
  for (const Snapshot* each : Ancestry(metadata, id ? &metadata.snapshot(*id) : metadata.Head())) {
    result.rows.push_back({each->id, each->timestamp_ms});
  }
  return result;
}

}  // namespace

std::vector<Procedure> HistoryProcedures() {
  const Field table = Required("table", kString);
  return {
      {"rollback_to_snapshot", {table, Required("snapshot_id", kLong)}, RollbackToSnapshot},
      {"rollback_to_timestamp", {table, Required("timestamp", kTimestampTz)}, RollbackToTimestamp},
      {"set_current_snapshot",
       {table, Optional("snapshot_id", kLong), Optional("ref", kString)},
       SetCurrentSnapshot},
      {"cherrypick_snapshot", {table, Required("snapshot_id", kLong)}, CherrypickSnapshot},
      {"publish_changes", {table, Required("wap_id", kString)}, PublishChanges},
      {"fast_forward",
       {table, Required("branch", kString), Required("to", kString)},
       FastForwardBranch},
      {"ancestors_of", {table, Optional("snapshot_id", kLong)}, AncestorsOf},
  };
}

}  // namespace bergy::exec
