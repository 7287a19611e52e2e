#include "upkeep/check/check.h"

#include <algorithm>
#include <array>

#include "iceberg/commit/commit.h"
#include "iceberg/spec/sql_spelling.h"
#include "upkeep/check/state.h"
#include "upkeep/sql_name.h"

namespace bergy {
namespace {

using check::SnapshotSet;
using check::State;

// Expiry may have deleted files while they were being checked.
SnapshotSet ExpiredMeanwhile(State& state) {
  SnapshotSet expired;
  const auto is_missing = [](const auto& fault) {
    return std::get<FaultKind>(fault.first) == FaultKind::kMissing;
  };
  if (!state.table.catalog || std::ranges::none_of(state.faults, is_missing)) return expired;
  const Table now = Reload(state.table);
  if (now.metadata->uuid != state.metadata.uuid) {
    throw Error(ErrorCode::kConflict, "{} was dropped or renamed while it was being checked",
                state.table.FullName());
  }
  std::unordered_set<SnapshotId> kept;
  for (const Snapshot& snapshot : now.metadata->snapshots) kept.insert(snapshot.id);
  for (size_t place = 0; place < state.snapshots.size(); ++place) {
    if (!kept.contains(state.snapshots[place]->id)) expired |= SnapshotSet(place);
  }
  if (!expired.empty()) state.NotChecked("the snapshots that expired during the check");
  return expired;
}

// Turns the faults that the steps found into the report.
class Verdict {
 public:
  explicit Verdict(State& state) : state_(state), unfit_(ExpiredMeanwhile(state)) {}

  CheckReport Make() {
    const Snapshot* head = state_.metadata.Head();
    CheckReport report = std::move(state_.report);
    report.table = state_.table.FullName();
    report.snapshots = std::ssize(state_.snapshots);
    report.current_snapshot = IdOf(head);
    report.faults = Faults();
    const Snapshot* ancestor = WholeAncestor(head);
    const Snapshot* whole = ancestor != nullptr ? ancestor : NewestWhole();
    report.newest_whole_snapshot = IdOf(whole);
    if (whole != nullptr && IsIn(damaged_, head))
      report.way_back.push_back(WayBack(*whole, ancestor != nullptr));
    for (const auto& [name, ref] : state_.metadata.refs) {
      const Snapshot* tip = state_.metadata.Head(name);
      if (name == kMainBranch || ref.is_tag || !state_.table.catalog || !IsIn(damaged_, tip))
        continue;
      if (const Snapshot* target = WholeAncestor(tip)) {
        report.way_back.push_back(fmt::format("ALTER TABLE {} REPLACE BRANCH {} AS OF VERSION {}",
                                              SqlName(state_.table), plan::Name{{name}}.ToString(),
                                              target->id));
      }
    }
    return report;
  }

 private:
  std::vector<Fault> Faults() {
    const SnapshotSet expired = unfit_;
    std::vector<Fault> faults;
    for (const auto& [key, all] : state_.faults) {
      const auto& [severity, kind, file, problem] = key;
      const SnapshotSet snapshots = all - expired;
      if (snapshots.empty() && !all.empty()) continue;
      if (severity == Severity::kDamage) damaged_ |= snapshots;
      if (severity != Severity::kMinor) unfit_ |= snapshots;
      Fault fault{severity, kind, file, problem, snapshots.size()};
      if (!snapshots.empty()) fault.newest_snapshot = state_.snapshots[snapshots.newest()]->id;
      for (const auto& [name, ref] : state_.metadata.refs) {
        if (!(snapshots & state_.Only(ref.snapshot_id)).empty()) fault.refs.push_back(name);
      }
      faults.push_back(std::move(fault));
    }
    std::ranges::stable_sort(
        faults, {}, [](const Fault& each) { return std::pair(each.severity, each.refs.empty()); });
    return faults;
  }

  bool IsIn(const SnapshotSet& set, const Snapshot* snapshot) const {
    return !(set & state_.Only(IdOf(snapshot))).empty();
  }

  const Snapshot* WholeAncestor(const Snapshot* tip) const {
    for (const Snapshot* each : Ancestry(state_.metadata, tip)) {
      if (!IsIn(unfit_, each)) return each;
    }
    return nullptr;
  }

  const Snapshot* NewestWhole() const {
    for (size_t place = state_.snapshots.size(); place-- > 0;) {
      if (!unfit_.Contains(place)) return state_.snapshots[place];
    }
    return nullptr;
  }

  std::string WayBack(const Snapshot& whole, bool is_ancestor) const {
    const Table& table = state_.table;
    if (!table.catalog)
      return fmt::format("SELECT * FROM {} VERSION AS OF {}", SqlName(table), whole.id);
    const plan::Name procedure{{table.catalog->name(), "system",
                                is_ancestor ? "rollback_to_snapshot" : "set_current_snapshot"}};
    return fmt::format("CALL {}({}, {})", procedure.ToString(), SqlString(SqlName(table)),
                       whole.id);
  }

  State& state_;
  SnapshotSet unfit_;  // those that are not known to be whole
  SnapshotSet damaged_;
};

}  // namespace

std::string_view ToString(FaultKind kind) {
  constexpr std::array<std::string_view, 12> kNames = {
      "missing",         "unreadable", "size",   "count",     "duplicate", "sequence-number",
      "deletion-vector", "row-id",     "bounds", "partition", "history",   "access"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view ToString(Severity severity) {
  constexpr std::array<std::string_view, 3> kNames = {"damage", "unverified", "minor"};
  return kNames.at(static_cast<size_t>(severity));
}

CheckReport CheckTable(const Host& host, Engine& engine, const Table& table,
                       const CheckOptions& options) {
  State state(table, host, options);
  check::CheckHistory(state);
  check::CheckManifests(state);
  check::CheckRecords(state);
  check::CheckFiles(state);
  if (options.deep) {
    check::CheckRows(state, engine);
  } else if (!state.files.empty()) {
    state.NotChecked("the rows in data and delete files, which --deep reads");
  }
  if (!state.incomplete.empty())
    state.NotChecked("the files that only an unread manifest or manifest list names");
  host.check_cancelled();
  CheckReport report = Verdict(state).Make();
  std::ranges::sort(report.not_checked);
  return report;
}

}  // namespace bergy
