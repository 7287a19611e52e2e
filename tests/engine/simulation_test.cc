// Several writers change and maintain two tables at once, while storage and the catalog fail. A
// writer is overtaken just before it commits, by running another's whole statement there, so a seed
// decides everything. Under serializable isolation the tables must always equal a plain model to
// which each statement is applied at the moment that the catalog takes its commit, and every
// snapshot that has not expired must read as it did then.
//
// BERGY_SEED replays one seed, and BERGY_SEED_COUNT is how many to run.

#include <algorithm>
#include <array>
#include <ranges>
#include <set>

#include "../unit/random_tables.h"
#include "base/text.h"
#include "checked.h"
#include "iceberg/commit/commit.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/write/delete_writer.h"
#include "operations.h"
#include "writers.h"

namespace bergy::simulation {
namespace {

constexpr size_t kWriters = 3;
constexpr int kRounds = 5;

// What the runs have met, to show that the simulation reaches it.
struct Coverage {
  int commits = 0;
  int overtaken = 0;
  int conflicts = 0;
  int storage_errors = 0;
  int lost_replies = 0;
  int unknown_outcomes = 0;
  int rewrites = 0;
  int carried_deletes = 0;
  int expired = 0;
  int orphans = 0;
  int copies = 0;
};

using enum Operation::Kind;
using RowSet = std::multiset<std::string>;

class Game {
 public:
  Game(Writers& writers, uint64_t seed, Coverage& coverage)
      : writers_(writers), io_(*writers.io), generator_(seed), coverage_(coverage) {}

  void Play(bool deep_check) {
    for (size_t table = 0; table < kSide; ++table) {
      const Operation fill = generator_.Insert(table, table == 0 ? 8 : 3);
      log_.push_back(generator_.CreateTable(table) + "; " + fill.sql);
      writers_[0].Run(log_.back());
      fill.apply(model_);
      snapshots_[Load(table).metadata->Head()->id] = model_[table];
    }
    writers_[0].Run("ALTER TABLE t0 CREATE BRANCH side");
    model_[kSide] = model_[0];
    io_.failed_deletes = 0;
    writers_.catalog->around_commit = [this](const InterceptedCatalog::Send& send) {
      return Commit(send);
    };
    for (int round = 1; round <= kRounds && !testing::Test::HasFailure(); ++round) {
      Step();
      Verify(/*is_last=*/round == kRounds);
    }
    writers_.catalog->around_commit = nullptr;
    VerifyChanges(0, "main");
    VerifyChanges(0, "side");
    VerifyChanges(1, "main");
    for (const char* table : {"t0", "t1"})
      EXPECT_EQ(FaultsOf(Checked(writers_[0], table, deep_check)), Lines());
    CleanUp();
    Verify(/*is_last=*/true);
    VerifyChanges(0, "main");
    writers_[0].Run("DROP TABLE t0 PURGE; DROP TABLE t1 PURGE");
    EXPECT_TRUE(io_.files.empty()) << "nothing refers to " << io_.files.begin()->first;
    io_.files.clear();
    io_.opened.clear();
  }

  std::string log() const { return Join(log_, "\n"); }

 private:
  struct Running {
    Operation operation;
    int applied = 0;
    int times_overtaken = 0;
  };

  void Note(const std::string& text) {
    log_.push_back(std::string(running_.size() * 2, ' ') + text);
  }

  Table Load(size_t table) const {
    return LoadTable(writers_.catalog, {{"default"}, kTargets[table]});
  }

  void DeleteKey(int key) const {
    const Table table = Load(0);
    const TableMetadata& metadata = *table.metadata;
    const std::vector<FieldId> ids = {metadata.schema().fields[0].id};
    PendingFiles files(table.io);
    const ContentFile deletes = WriteEqualityDeletes(
        metadata, files, {}, ids, MakeBatch(EqualityFields(metadata, ids), {{key}}));
    CommitTo(table, {nullptr, Change{Intent::kRowDelete, {deletes}}, &files});
  }

  // Whether an operation may fail so with no fault injected.
  static bool MayFail(const Operation& operation, const Error& error) {
    const std::string message = error.what();
    switch (operation.kind) {
      case kUpkeep:
        return error.code() == ErrorCode::kConflict &&
               operation.sql.find("rewrite_data") != std::string::npos;
      case kPublish:
        return error.code() == ErrorCode::kNotFound &&
               message.find("no snapshot") != std::string::npos;
      case kMoveRef:
        return message.starts_with("cannot fast-forward") ||
               message.find("no snapshot with id") != std::string::npos;
      case kDeleteKey:
        return message.find("format version 1") != std::string::npos;
      default:
        return error.code() == ErrorCode::kConflict && operation.sql.starts_with("BEGIN");
    }
  }

  // The next writer runs one operation, with faults of its own.
  void Step() {
    TestSession& session = writers_[running_.size()];
    Running running{generator_.Any(running_.empty())};
    const Operation& operation = running.operation;
    Note(operation.sql);
    running_.push_back(&running);
    const int fault = generator_.Below(10);
    const auto outer_calls = std::exchange(io_.calls_until_failure, std::nullopt);
    const auto outer_space = std::exchange(io_.free_bytes, std::nullopt);
    if (fault == 0) io_.calls_until_failure = generator_.Below(80);
    if (fault == 1) io_.free_bytes = generator_.Below(20'000);
    const int64_t failures_before = io_.failures;

    try {
      if (operation.kind == kDeleteKey) DeleteKey(operation.key);
      session.Run(operation.sql);
      if (operation.kind != kUpkeep && operation.kind != kMoveRef &&
          !(running.applied == 0 && operation.is_moot(*Peek()))) {
        EXPECT_EQ(running.applied, 1) << "an acknowledged commit must be there, once";
      }
    } catch (const Error& error) {
      Note(fmt::format("failed: {}", error.what()));
      if (error.code() == ErrorCode::kCommitUnknown) {
        ++coverage_.unknown_outcomes;
        may_leave_orphans_ = true;
      } else {
        EXPECT_TRUE(running.applied == 0 || operation.kind == kUpkeep)
            << "a statement that failed must change nothing";
        const bool conflict = MayFail(operation, error);
        const bool injected = error.code() == ErrorCode::kIo && io_.failures > failures_before;
        EXPECT_TRUE(conflict || injected) << error.what();
        ++(conflict ? coverage_.conflicts : coverage_.storage_errors);
        // Expiry may have failed between its commit and its deletions.
        may_leave_orphans_ = may_leave_orphans_ || (injected && running.applied > 0);
      }
    }
    io_.calls_until_failure = outer_calls;
    io_.free_bytes = outer_space;
    if (session.session().InTransaction()) session.Run("ROLLBACK");
    if (operation.kind == kStage) session.Run("RESET spark.wap.id");
    running_.pop_back();
  }

  std::vector<TableState> Commit(const InterceptedCatalog::Send& send) {
    Running& running = *running_.back();
    while (running_.size() < kWriters && running.times_overtaken < 2 &&
           generator_.Below(running_.size() == 1 ? 2 : 6) == 0) {
      ++running.times_overtaken;
      ++coverage_.overtaken;
      Step();
    }
    const int fault = generator_.Below(25);
    if (fault == 0) throw Error(ErrorCode::kCommitUnknown, "the request was lost");
    const std::shared_ptr<const TableMetadata> before = Peek();
    std::vector<TableState> states = send();
    Note("committed");
    ++coverage_.commits;
    ++running.applied;
    Record(running.operation, *before, states);
    // Only a snapshot shows that a commit which was sent twice has happened.
    const Operation::Kind kind = running.operation.kind;
    const bool resent = fault == 1 && !running.operation.sql.starts_with("ALTER") &&
                        kind != kMoveRef && kind != kPublish;
    if (!resent && fault != 2) return states;
    ++coverage_.lost_replies;
    throw Error(resent ? ErrorCode::kStale : ErrorCode::kCommitUnknown, "the reply was lost");
  }

  // The first table, read with no fault.
  std::shared_ptr<const TableMetadata> Peek() {
    const auto calls = std::exchange(io_.calls_until_failure, std::nullopt);
    const Table table = Load(0);
    io_.calls_until_failure = calls;
    return table.metadata;
  }

  // Applies a commit to the model, and notes the rows of each snapshot that it made.
  void Record(const Operation& operation, const TableMetadata& before,
              const std::vector<TableState>& states) {
    Model halfway = model_;
    if (operation.first_step) operation.first_step(halfway);
    operation.apply(operation.kind == kStage ? halfway : model_);
    for (const TableState& state : states) {
      const TableMetadata& table = *state.metadata;
      if (table.uuid != before.uuid) {
        snapshots_[table.Head()->id] = model_[1];
        continue;
      }
      for (const auto& [target, ref] : {std::pair{size_t{0}, "main"}, {kSide, "side"}}) {
        const Rows& rows =
            snapshots_.try_emplace(table.Head(ref)->id, model_[target]).first->second;
        if (operation.kind == kMoveRef) model_[target] = rows;
      }
      for (const Snapshot& snapshot : table.snapshots) {
        snapshots_.try_emplace(snapshot.id, halfway[0]);
        if (before.FindSnapshot(snapshot.id) != nullptr || snapshot.operation != "replace" ||
            !snapshot.Metric("deleted-data-files")) {
          continue;
        }
        ++coverage_.rewrites;
        if (snapshot.Metric("added-delete-files")) ++coverage_.carried_deletes;
      }
      if (table.snapshots.size() < before.snapshots.size()) ++coverage_.expired;
    }
  }

  static RowSet Text(const Rows& rows) {
    RowSet lines;
    for (const ModelRow& row : rows) {
      lines.insert(fmt::format("{},{},{},{}", row.key, row.part, row.value, row.tag));
    }
    return lines;
  }

  // Files never change, so until the end a snapshot is read again only once some file has gone.
  void Verify(bool is_last) {
    const auto stored = io_.files | std::views::keys;
    if (is_last || !std::ranges::includes(stored, stored_)) read_.clear();
    stored_.assign(stored.begin(), stored.end());
    for (size_t table = 0; table < kSide; ++table) {
      const Table loaded = Load(table);
      // Only orphan removal takes files away with no commit, and it is run on the first table.
      const bool is_changed =
          std::exchange(verified_[table], loaded.metadata_location) != loaded.metadata_location;
      if (!is_changed && table != 0) continue;
      const TableMetadata& metadata = *loaded.metadata;
      EXPECT_EQ(Text(snapshots_.at(metadata.Head()->id)), Text(model_[table]));
      if (table == 0) {
        EXPECT_EQ(Text(snapshots_.at(metadata.Head("side")->id)), Text(model_[kSide]));
      }
      for (const Snapshot& snapshot : metadata.snapshots) {
        if (!read_.insert(snapshot.id).second) continue;
        const Lines rows =
            writers_[0].Run(fmt::format("SELECT * FROM t{} VERSION AS OF {}", table, snapshot.id));
        EXPECT_EQ(RowSet(rows.begin(), rows.end()), Text(snapshots_.at(snapshot.id)))
            << "in t" << table << " after " << snapshot.operation;
      }
      if (metadata.format_version == 3) VerifyRowIds(table);
    }
  }

  // Each commit's changes turn its parent's rows into its own, so those of any range do the same.
  void VerifyChanges(size_t table, const std::string& ref) {
    const Table loaded = Load(table);
    std::vector<const Snapshot*> line = Ancestry(*loaded.metadata, loaded.metadata->Head(ref));
    std::string range = fmt::format("'end-snapshot-id' = {}", line[0]->id);
    // The files that it removed may have expired.
    if (line.back()->parent_id && (line.back()->Metric("deleted-data-files") ||
                                   line.back()->Metric("removed-delete-files"))) {
      range += fmt::format(", 'start-snapshot-id' = {}", line.back()->id);
      line.pop_back();
    }
    std::map<std::string, Lines> changes;  // by snapshot; deletes first
    for (const std::string& row : writers_[0].Run(fmt::format(
             "SELECT _commit_snapshot_id, * FROM t{}.changes WITH ({}) ORDER BY _change_type",
             table, range))) {
      changes[row.substr(0, row.find(','))].push_back(row);
    }
    const auto rows_of = [&](std::optional<SnapshotId> id) {
      return id ? Text(snapshots_.at(*id)) : RowSet();
    };
    for (const Snapshot* snapshot : line) {
      RowSet rows = rows_of(snapshot->parent_id);
      for (const std::string& change : changes[std::to_string(snapshot->id)]) {
        const Lines cells = Split(change, ',');
        const std::string row = Join({cells.begin() + 1, cells.begin() + 5}, ",");
        if (cells[5] == "INSERT") {
          rows.insert(row);
        } else {
          EXPECT_TRUE(rows.extract(row)) << row << " was not there to be deleted";
        }
      }
      EXPECT_EQ(rows, rows_of(snapshot->id)) << "in the changes of " << snapshot->operation;
    }
  }

  void VerifyRowIds(size_t table) {
    std::set<std::string> ids;
    for (const std::string& row :
         writers_[0].Run(fmt::format("SELECT tag, _row_id FROM t{}", table))) {
      const Lines cells = Split(row, ',');
      if (cells[1].empty()) continue;
      EXPECT_TRUE(ids.insert(cells[1]).second) << "two rows have id " << cells[1];
      EXPECT_EQ(row_ids_.try_emplace(cells[0], cells[1]).first->second, cells[1])
          << "the id of the row with tag " << cells[0] << " changed";
    }
  }

  // After expiry and orphan removal, the files are exactly those that the tables reach.
  void CleanUp() {
    std::set<std::string> reachable;
    for (size_t number = 0; number < kSide; ++number) {
      const Lines orphans =
          writers_[0].Run(fmt::format("CALL system.expire_snapshots('t{0}', TIMESTAMP "
                                      "'2100-01-01', clean_expired_metadata => true);"
                                      "CALL system.remove_orphan_files('t{0}')",
                                      number));
      coverage_.orphans += static_cast<int>(orphans.size());
      if (!may_leave_orphans_ && io_.failed_deletes == 0) {
        EXPECT_EQ(orphans, Lines());
      }
      const Table table = Load(number);
      reachable.insert(table.metadata_location);
      for (const MetadataLogEntry& old : table.metadata->metadata_log) reachable.insert(old.file);
      for (const Snapshot& snapshot : table.metadata->snapshots) {
        reachable.insert(snapshot.manifest_list);
        for (const ManifestFile& manifest : ReadManifestList(table, &snapshot))
          reachable.insert(manifest.path);
        for (const ManifestEntry& entry : ReadLiveEntries(table, &snapshot)) {
          reachable.insert(entry.file.path);
          // So few rows are never encoded as two groups.
          if (entry.file.split_offsets.size() > 1) ++coverage_.copies;
        }
      }
    }
    const auto stored = io_.files | std::views::keys;
    EXPECT_EQ(std::set(stored.begin(), stored.end()), reachable);
  }

  Writers& writers_;
  MemoryIO& io_;
  Generator generator_;
  Coverage& coverage_;
  Model model_;
  std::map<SnapshotId, Rows> snapshots_;
  std::vector<Running*> running_;  // each is overtaking the one before
  std::array<std::string, 2> verified_;
  std::set<SnapshotId> read_;
  Lines stored_;                                // the files at the last check
  std::map<std::string, std::string> row_ids_;  // by tag
  bool may_leave_orphans_ = false;
  Lines log_;
};

TEST(Simulation, TablesAlwaysEqualTheModel) {
  constexpr uint64_t kUsualSeeds = 200;
  const std::vector<uint64_t> seeds = Seeds(kUsualSeeds);
  Writers writers(kWriters);
  Coverage coverage;
  for (const uint64_t seed : seeds) {
    Game run(writers, seed, coverage);
    // A deep check takes a third as long as the game.
    EXPECT_NO_THROW(run.Play(/*deep_check=*/seed % 10 == 0));
    ASSERT_FALSE(HasFailure()) << "BERGY_SEED=" << seed << "\n" << run.log();
  }
  const auto& [commits, overtaken, conflicts, storage_errors, lost_replies, unknown_outcomes,
               rewrites, carried_deletes, expired, orphans, copies] = coverage;
  fmt::print(
      "{} commits, {} overtaken, {} refused, {} storage errors, {} lost replies, {} unknown "
      "outcomes, "
      "{} compactions ({} with carried deletes), {} expiries, {} orphans, {} files of copied "
      "groups\n",
      commits, overtaken, conflicts, storage_errors, lost_replies, unknown_outcomes, rewrites,
      carried_deletes, expired, orphans, copies);
  if (seeds.size() >= kUsualSeeds) {
    EXPECT_GT(std::min({overtaken, conflicts, storage_errors, lost_replies, unknown_outcomes,
                        carried_deletes, expired, orphans, copies}),
              0);
  }
}

}  // namespace
}  // namespace bergy::simulation
