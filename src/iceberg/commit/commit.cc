#include "iceberg/commit/commit.h"

#include <algorithm>
#include <set>
#include <unordered_set>
#include <utility>

#include "base/error.h"
#include "base/random.h"
#include "iceberg/catalog/past_versions.h"
#include "iceberg/commit/snapshot_builder.h"
#include "iceberg/commit/turn.h"
#include "iceberg/commit/validation.h"

namespace bergy {
namespace {

// All that can show whether a commit with no snapshot was made.
bool ChangesNothing(const TableMetadata& table, const Updates& updates) {
  try {
    TableMetadata after = Apply(table, updates);
    after.last_updated_ms = table.last_updated_ms;
    return after == table;
  } catch (const Error&) {
    return false;
  }
}

// Whether something that a commit changes, from `before` to `wanted`, is still as it was. Nothing
// more can be asked of `now`, since servers normalise what they store and other commits follow.
bool LacksChange(const TableMetadata& now, const TableMetadata& before,
                 const TableMetadata& wanted) {
  using Metadata = const TableMetadata&;
  const auto is_stuck = [&](const auto& part) {
    return part(now) == part(before) && part(wanted) != part(before);
  };
  const auto has_stuck_entry = [&](const auto member) {
    const auto is_stuck_entry = [&](const auto& entry) {
      return is_stuck([&](Metadata table) {
        const auto found = (table.*member).find(entry.first);
        return found == (table.*member).end() ? std::nullopt : std::optional(found->second);
      });
    };
    return std::ranges::any_of(before.*member, is_stuck_entry) ||
           std::ranges::any_of(wanted.*member, is_stuck_entry);
  };
  return !before.is_blank() &&
         (has_stuck_entry(&TableMetadata::refs) || has_stuck_entry(&TableMetadata::properties) ||
          is_stuck([](Metadata table) { return table.format_version; }) ||
          is_stuck([](Metadata table) { return table.location; }) ||
          is_stuck([](Metadata table) { return table.schema().fields; }) ||
          is_stuck([](Metadata table) { return table.spec().fields; }) ||
          is_stuck([](Metadata table) { return table.sort_order().fields; }));
}

// Who has changed a table, from the least reason to give up to the most.
enum class Rival : uint8_t { kNobody, kUpkeep, kWriter };

Rival RivalBetween(const TableMetadata& before, const TableMetadata& now) {
  std::unordered_set<SnapshotId> known;
  for (const Snapshot& each : before.snapshots) known.insert(each.id);
  bool is_upkeep = now.snapshots.size() < before.snapshots.size();
  for (const Snapshot& each : now.snapshots) {
    if (known.contains(each.id)) continue;
    if (!OnlyRewrites(each)) return Rival::kWriter;
    is_upkeep = true;
  }
  return is_upkeep ? Rival::kUpkeep : Rival::kWriter;
}

Error Gone(const Table& table) {
  return {ErrorCode::kConflict, "table {} was dropped or renamed before the commit",
          table.FullName()};
}

}  // namespace

// A transaction's steps on one table, and their result on the newest state that it knows of.
struct Transaction::Work {
  struct Step {
    UpdatePlanner plan;
    std::optional<Change> change;
    ChangeRedirector redirect;
    SnapshotId snapshot_id = RandomPositiveLong();
    std::shared_ptr<const TableMetadata> written_for;  // what its change was first made on
    std::optional<Snapshot> follows;    // what its change is now good for; it may be a staged one
    std::optional<SnapshotId> checked;  // the last of other writers' commits that it allows for
    Meanwhile meanwhile;                // since that one
  };

  explicit Work(const Table& table)
      : original(table.metadata),
        base(table),
        staged(table),
        files(table.io),
        manifests(table.io) {}

  void Run(Step& step) {
    Updates added = step.plan ? step.plan(*staged.metadata) : Updates{};
    Table next = staged;
    const auto apply = [&](const Updates& more) {
      if (!more.empty())
        next.metadata = std::make_shared<TableMetadata>(Apply(*next.metadata, more));
    };
    apply(added);
    PendingFiles written(base.io);
    PendingFiles rewritten(base.io);
    std::set<std::string> dropped;
    if (step.change) {
      if (step.meanwhile.has_rewrites && step.follows) dropped = Redirect(step, next, rewritten);
      CheckShape(*step.change, *next.metadata);
      const Change& change = *step.change;
      if (!step.written_for) step.written_for = next.metadata;
      if (!change.added.empty()) CheckStillFits(step.written_for->schema(), *next.metadata);
      const Snapshot* parent = change.Parent(*next.metadata);
      step.follows = parent != nullptr ? std::optional(*parent) : std::nullopt;
      step.checked = IdOf(change.Parent(*base.metadata));
      Updates snapshot;
      // If no ref that holds the parent moves, nothing else shows that it has not expired.
      if (parent != nullptr &&
          (change.stage_only || !next.metadata->refs.contains(change.branch))) {
        snapshot.emplace_back(MoveBranch(*next.metadata, change.branch, parent->id));
      }
      snapshot.emplace_back(
          update::AddSnapshot{BuildSnapshot(next, change, step.snapshot_id, written)});
      if (!change.stage_only) {
        snapshot.emplace_back(MoveBranch(*next.metadata, change.branch, step.snapshot_id));
      }
      apply(snapshot);
      added.insert(added.end(), snapshot.begin(), snapshot.end());
    }
    manifests.Adopt(written);
    files.Adopt(rewritten);
    superseded.merge(dropped);
    std::ranges::move(added, std::back_inserter(updates));
    staged = std::move(next);
  }

  // Returns the files that the step's change no longer adds.
  std::set<std::string> Redirect(Step& step, const Table& table, PendingFiles& written) const {
    std::set<std::string> dropped;
    for (const ContentFile& file : step.change->added) dropped.insert(file.path);
    const std::optional<SnapshotId> remover = step.meanwhile.remover;
    try {
      step.change =
          step.redirect(*step.change, {*step.follows, remover.has_value()}, table, written);
    } catch (const Error& error) {
      // The files that a rewrite replaced are missing if they have expired since.
      const bool has_expired = error.code() == ErrorCode::kNotFound;
      if (!has_expired && error.code() != ErrorCode::kConflict) throw;
      throw Error(ErrorCode::kConflict, "cannot commit to {}: snapshot {} came first, and {}{}",
                  base.FullName(), remover.value_or(step.change->Parent(*base.metadata)->id),
                  has_expired ? "what was read has expired: " : "", error.what());
    }
    for (const ContentFile& file : step.change->added) dropped.erase(file.path);
    return dropped;
  }

  // Notes what a new step's change was computed from.
  void Place(Step& step) const {
    if (!step.change || !step.change->read) return;
    const std::optional<SnapshotId> read = step.change->read->snapshot_id;
    const bool read_own = std::ranges::count(steps, read, &Step::snapshot_id) > 0;
    step.checked = read_own ? IdOf(step.change->Parent(*original)) : read;
    if (const Snapshot* seen = staged.metadata->FindSnapshot(read)) step.follows = *seen;
  }

  // Checks a change against other writers' commits, and never against this transaction's own.
  void Validate(Step& step) const {
    if (!step.change || !step.change->read) return;
    Within("cannot commit to " + base.FullName(), [&] {
      if (base.metadata->format_version != original->format_version) {
        throw Error(ErrorCode::kConflict, "another commit changed its format version");
      }
      const bool can_redirect = step.redirect && (step.follows || !step.checked);
      step.meanwhile = CheckConflicts(*step.change, base, step.checked, can_redirect);
    });
  }

  // Does the steps again, on the table as it is now.
  Rival Rebase() {
    Table current = Reload(base);
    if (current.metadata_location == base.metadata_location) return Rival::kNobody;
    const Rival rival = RivalBetween(*base.metadata, *current.metadata);
    staged = base = std::move(current);
    updates.clear();
    // A step is redirected from the snapshot that the one before it made last time.
    PendingFiles old_manifests(base.io);
    old_manifests.Adopt(manifests);
    for (Step& step : steps) Validate(step);
    for (Step& step : steps) Run(step);
    return rival;
  }

  bool ChangesRows() const {
    return std::ranges::any_of(steps, [](const Step& step) {
      return step.change && step.change->intent != Intent::kRewrite &&
             !step.change->summary.contains(kKeepsRows);
    });
  }

  // Whether the name still means this table.
  bool IsIn(const Table& current) const {
    return current.exists() && current.metadata->uuid == staged.metadata->uuid;
  }

  bool HasLandedIn(const Table& current) const {
    if (!IsIn(current)) return false;
    return AddsSnapshot()  ? ShowsSnapshot(*current.metadata) || HasExpiredFrom(current)
           : base.exists() ? ChangesNothing(*current.metadata, updates)
                           : !current.metadata->uuid.empty();
  }

  // A snapshot that has expired since may still be named as a parent.
  bool ShowsSnapshot(const TableMetadata& table) const {
    return std::ranges::any_of(steps, [&](const Step& step) {
      return std::ranges::any_of(table.snapshots, [&](const Snapshot& each) {
        return each.id == step.snapshot_id || each.parent_id == step.snapshot_id;
      });
    });
  }

  // Whether a first copy of the request landed, and all trace of it has left the snapshots since.
  bool HasExpiredFrom(const Table& current) const {
    if (!base.catalog->may_repeat_commits()) return false;
    // Usually a rival has the sequence number that it would have had.
    const int64_t number = staged.metadata->last_sequence_number;
    const TableMetadata& now = *current.metadata;
    if (number > 0 && (now.last_sequence_number < number ||
                       std::ranges::count(now.snapshots, number, &Snapshot::sequence_number) > 0)) {
      return false;
    }
    const auto shows = [&](const TableMetadata& version) { return ShowsSnapshot(version); };
    return FindVersionBetween(base, current, shows).has_value();
  }

  bool IsIncompleteIn(const TableState& state) const {
    return LacksChange(*state.metadata, *base.metadata, *staged.metadata);
  }

  // Whether the state that a catalog gave for its success shows that it did not store all of this.
  bool IsBeliedBy(const TableState& state) const {
    if (IsIncompleteIn(state)) return true;
    if (AddsSnapshot()) return !ShowsSnapshot(*state.metadata);
    return state.metadata_location == base.metadata_location &&
           !ChangesNothing(*state.metadata, updates);
  }

  bool AddsSnapshot() const {
    return std::ranges::any_of(steps, [](const Step& step) { return step.change.has_value(); });
  }

  void KeepFiles() {
    files.Keep();
    manifests.Keep();
    for (const std::string& path : superseded) TryDelete(*base.io, path);
  }

  const std::shared_ptr<const TableMetadata> original;
  Table base;
  Table staged;
  std::vector<Step> steps;
  Updates updates;  // from `base` to `staged`
  PendingFiles files;
  PendingFiles manifests;            // good for this base only
  std::set<std::string> superseded;  // those of `files` that no step adds any more
};

Transaction::Transaction(CancelCheck check_cancelled)
    : check_cancelled_(std::move(check_cancelled)) {}
Transaction::~Transaction() = default;

const Transaction::Work* Transaction::FindWork(const Table& table) const {
  const std::string name = table.FullName();
  const auto found =
      std::ranges::find_if(work_, [&](const Work& work) { return work.base.FullName() == name; });
  return found == work_.end() ? nullptr : &*found;
}

Transaction::Work& Transaction::WorkOn(const Table& table) {
  const Work* found = FindWork(table);
  return found != nullptr ? const_cast<Work&>(*found) : work_.emplace_back(table);
}

Table Transaction::View(const Table& table) { return WorkOn(table).staged; }

const Table* Transaction::Find(const Table& table) const {
  const Work* work = FindWork(table);
  return work != nullptr ? &work->staged : nullptr;
}

const TableMetadata* Transaction::Original(const Table& table) const {
  const Work* work = FindWork(table);
  return work != nullptr ? work->original.get() : nullptr;
}

void Transaction::Stage(const Table& table, Commit step) {
  RequireWritable(table);
  for (const Work& other : work_) {
    if (!other.steps.empty() && other.base.catalog->name() != table.catalog->name()) {
      throw Unsupported("one transaction cannot change tables in both catalog {} and catalog {}",
                        other.base.catalog->name(), table.catalog->name());
    }
  }
  Work& work = WorkOn(table);
  Work::Step added{std::move(step.plan), std::move(step.change), std::move(step.redirect)};
  work.Place(added);
  work.Validate(added);
  work.Run(added);
  work.steps.push_back(std::move(added));
  if (step.files != nullptr) work.files.Adopt(*step.files);
}

std::vector<Transaction::Work*> Transaction::Changed() {
  std::vector<Work*> changed;
  for (Work& work : work_) {
    if (!work.updates.empty()) changed.push_back(&work);
  }
  return changed;
}

void Transaction::Finish() {
  Backoff backoff;
  int64_t tries = 1;  // with those that the backoff has taken back
  Rival rival = Rival::kNobody;
  std::list<Turn> turns;
  for (std::vector<Work*> changed = Changed(); !changed.empty(); changed = Changed()) {
    const auto rebase = [&] {
      rival = Rival::kNobody;
      for (Work* work : changed) rival = std::max(rival, work->Rebase());
    };
    const auto waits = [&](const Work* work) { return AwaitTurns(work->base, check_cancelled_); };
    if (std::ranges::any_of(changed, waits)) {
      rebase();
      continue;
    }
    if (check_cancelled_) check_cancelled_();
    try {
      return Send(changed);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kStale) throw;
      turns.clear();
      const Table& table = changed[0]->base;
      const Backoff before = backoff;
      const bool may_retry = backoff.Wait(table.metadata->properties, check_cancelled_);
      ++tries;
      // Writers race each other on even terms, but not upkeep.
      for (const Work* work : changed) {
        if (rival == Rival::kUpkeep || (may_retry && !work->ChangesRows()))
          turns.emplace_back(work->base, tries, check_cancelled_);
      }
      // A conflict, if there is one, is also the better reason to give up.
      rebase();
      if (rival == Rival::kUpkeep) {
        backoff.Rewind(before);
      } else if (!may_retry) {
        const Snapshot* head = table.metadata->Head();
        throw Error(ErrorCode::kConflict, "cannot commit to {} after {}: {}{}", table.FullName(),
                    tries == 2 ? "1 try" : fmt::format("{} tries", tries - 1), error.what(),
                    head != nullptr ? fmt::format("; it is at snapshot {}", head->id) : "")
            .WithHint("raise table property commit.retry.num-retries, or unset it");
      }
    }
  }
}

void Transaction::Send(const std::vector<Work*>& changed) {
  std::vector<TableCommit> commits;
  commits.reserve(changed.size());
  for (const Work* work : changed) {
    commits.push_back(
        {work->base.name, RequirementsFor(*work->base.metadata, work->updates), work->updates});
  }
  const auto keep_files = [&] { std::ranges::for_each(changed, &Work::KeepFiles); };
  const auto unknown = [&](const Error& cause) {
    keep_files();
    return Error(ErrorCode::kCommitUnknown, "cannot tell whether the commit to {} happened: {}",
                 changed[0]->base.FullName(), cause.what())
        .WithHint("no file was deleted; look at the table before you run the statement again");
  };

  try {
    std::vector<TableState> states = changed[0]->base.catalog->Commit(commits);
    for (size_t i = 0; i < changed.size(); ++i) {
      if (!changed[i]->IsBeliedBy(states[i])) continue;
      throw Error(ErrorCode::kCommitUnknown,
                  "the catalog reported success, but {} does not have it",
                  changed[i]->base.FullName());
    }
    for (size_t i = 0; i < changed.size(); ++i) {
      static_cast<TableState&>(changed[i]->staged) = std::move(states[i]);
    }
  } catch (const Error& error) {
    const bool in_doubt = error.code() == ErrorCode::kCommitUnknown;
    const bool may_repeat = changed[0]->base.catalog->may_repeat_commits();
    if (!in_doubt && !may_repeat && error.code() != ErrorCode::kStale) throw;
    // A request that was sent twice is rejected the second time, so a rejection is checked too.
    std::vector<Table> landed;
    bool has_snapshot = false;
    const Table* gone = nullptr;
    try {
      for (const Work* work : changed) {
        Table current = LoadTable(work->base.catalog, work->base.name);
        if (work->base.exists() && !work->IsIn(current)) gone = &work->base;
        if (!work->HasLandedIn(current)) continue;
        landed.push_back(std::move(current));
        has_snapshot = has_snapshot || work->AddsSnapshot();
      }
    } catch (const Error& failure) {
      throw unknown(Error(failure.code(), "{}, and then: {}", error.what(), failure.what()));
    }
    if (landed.size() < changed.size()) {
      // A server may fail to keep a commit to several tables whole.
      if (in_doubt || has_snapshot) throw unknown(error);
      if (gone == nullptr || !may_repeat) throw;
      // It may have the commit, under another name.
      keep_files();
      throw Gone(*gone);
    }
    for (size_t i = 0; i < changed.size(); ++i) {
      if (changed[i]->IsIncompleteIn(landed[i])) throw unknown(error);
      changed[i]->staged = std::move(landed[i]);
    }
  } catch (...) {
    keep_files();
    throw;
  }
  keep_files();
}

Table CommitTo(const Table& table, const Commit& commit, const CancelCheck& check_cancelled) {
  Transaction transaction(check_cancelled);
  try {
    transaction.Stage(table, commit);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound || !commit.change) throw;
    // The snapshot that the change was to follow may have been superseded, and have expired.
    const Table current = Reload(table);
    if (current.metadata_location == table.metadata_location ||
        current.metadata->format_version != table.metadata->format_version) {
      throw;
    }
    return CommitTo(current, commit, check_cancelled);
  }
  transaction.Finish();
  return transaction.View(table);
}

Table Reload(const Table& table) {
  Table current = LoadTable(table.catalog, table.name);
  if (table.exists() && (!current.exists() || current.metadata->uuid != table.metadata->uuid)) {
    throw Gone(table);
  }
  return current;
}

}  // namespace bergy
