// Several writers change two tables at once, while storage and the catalog fail. A writer is
// overtaken just before it commits, by running another's whole statement there, so a seed decides
// everything. Under serializable isolation the tables must always equal a plain model to which each
// statement is applied at the moment that the catalog takes its commit.
//
// BERGY_SEED replays one seed, and BERGY_SEED_COUNT is how many to run.

#include <algorithm>
#include <array>
#include <random>
#include <set>

#include "../unit/random_tables.h"
#include "util/text.h"
#include "writers.h"

namespace bergy {
namespace {

constexpr size_t kWriters = 3;
constexpr int kKeys = 12;
constexpr int kParts = 3;

struct ModelRow {
  int key = 0;
  int part = 0;
  int value = 0;
  int tag = 0;  // the row's own for life
};

using Rows = std::vector<ModelRow>;
using Model = std::array<Rows, 2>;

// A statement, or a transaction, and what it does.
struct Operation {
  std::string sql;
  std::function<void(Model&)> apply;
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  int Below(int limit) { return static_cast<int>(random_() % limit); }

  std::string CreateTable(size_t table) {
    const auto mode = [&] { return Below(2) == 0 ? "copy-on-write" : "merge-on-read"; };
    partitioned_[table] = Below(3) > 0;
    const std::array<std::string, 6> choices = {std::to_string(std::min(Below(5) + 1, 3)),
                                                mode(),
                                                mode(),
                                                mode(),
                                                Below(2) == 0 ? "file" : "partition",
                                                std::to_string(2 + Below(6))};
    return fmt::format(
        "CREATE TABLE t{} (key INT, part INT, value INT, tag INT) {} TBLPROPERTIES ("
        "'format-version'='{}', 'write.delete.mode'='{}', 'write.update.mode'='{}', "
        "'write.merge.mode'='{}',"
        "'write.delete.granularity'='{}', 'commit.manifest.min-count-to-merge'='{}', "
        "'commit.retry.min-wait-ms'='0')",
        table, partitioned_[table] ? "PARTITIONED BY (part)" : "", choices[0], choices[1],
        choices[2], choices[3], choices[4], choices[5]);
  }

  Operation Insert(size_t table, int count) {
    const Rows rows = NewRows(count);
    return {fmt::format("INSERT INTO t{} {}", table, Values(rows)), [=](Model& model) {
              model[table].insert(model[table].end(), rows.begin(), rows.end());
            }};
  }

  Operation Any() {
    const int kind = Below(20);
    if (kind == 0) return Alter();
    if (kind > 2) return Change(Below(6) == 0 ? 1 : 0);
    const std::array<Operation, 3> steps = {Change(0), Change(1), Change(0)};
    return {fmt::format("BEGIN; {}; {}; {}; COMMIT", steps[0].sql, steps[1].sql, steps[2].sql),
            [=](Model& model) {
              for (const Operation& step : steps) step.apply(model);
            }};
  }

 private:
  struct Filter {
    std::string sql;
    std::function<bool(const ModelRow&)> test;
  };

  // Their keys differ.
  Rows NewRows(int count) {
    Rows rows;
    for (int key = Below(kKeys); std::ssize(rows) < count; key = (key + 1) % kKeys) {
      rows.push_back({key, Below(kParts), Below(5), ++last_tag_});
    }
    return rows;
  }

  static std::string Values(const Rows& rows) {
    Lines items;
    for (const ModelRow& row : rows)
      items.push_back(fmt::format("({}, {}, {}, {})", row.key, row.part, row.value, row.tag));
    return "VALUES " + Join(items, ", ");
  }

  Filter AnyFilter() {
    const int key = Below(kKeys);
    const int part = Below(kParts);
    switch (Below(4)) {
      case 0:
        return {fmt::format("part = {}", part),
                [=](const ModelRow& row) { return row.part == part; }};
      case 1:
        return {fmt::format("key BETWEEN {} AND {}", key, key + 2),
                [=](const ModelRow& row) { return row.key >= key && row.key <= key + 2; }};
      case 2:
        return {fmt::format("value % 3 = {}", part),
                [=](const ModelRow& row) { return row.value % 3 == part; }};
      default:
        return {fmt::format("key < {} AND part <> {}", key, part),
                [=](const ModelRow& row) { return row.key < key && row.part != part; }};
    }
  }

  Operation Change(size_t table) {
    const int kind = Below(12);
    if (kind < 2) return Insert(table, 1 + Below(4));
    if (kind < 3) return Overwrite(table);
    if (kind > 8) return Merge(table);
    const Filter filter = AnyFilter();
    if (kind < 6) {
      return {fmt::format("DELETE FROM t{} WHERE {}", table, filter.sql),
              [=](Model& model) { std::erase_if(model[table], filter.test); }};
    }
    const int shift = Below(2);
    return {fmt::format("UPDATE t{} SET value = value + 1, part = (part + {}) % {} WHERE {}", table,
                        shift, kParts, filter.sql),
            [=](Model& model) {
              for (ModelRow& row : model[table]) {
                if (filter.test(row))
                  row = {row.key, (row.part + shift) % kParts, row.value + 1, row.tag};
              }
            }};
  }

  Operation Overwrite(size_t table) {
    Rows rows = NewRows(3);
    const int part = rows[0].part;
    const bool whole = !partitioned_[table];
    for (ModelRow& row : rows) row.part = part;
    const std::string source =
        whole ? Values(rows)
              : fmt::format("PARTITION (part = {}) SELECT col1, col3, col4 FROM {}", part,
                            Values(rows));
    return {fmt::format("INSERT OVERWRITE t{} {}", table, source), [=](Model& model) {
              std::erase_if(model[table],
                            [&](const ModelRow& row) { return whole || row.part == part; });
              model[table].insert(model[table].end(), rows.begin(), rows.end());
            }};
  }

  Operation Merge(size_t table) {
    const Rows source = NewRows(1 + Below(4));
    const int clauses = 1 + Below(15);
    const bool deletes = (clauses & 1) != 0;
    const bool updates = (clauses & 2) != 0;
    const bool inserts = (clauses & 4) != 0;
    const bool prunes = (clauses & 8) != 0 && (clauses == 8 || Below(2) == 0);
    return {
        fmt::format(
            "MERGE INTO t{} t USING ({}) AS s(key, part, value, tag) ON t.key = s.key{}{}{}{}",
            table, Values(source), deletes ? " WHEN MATCHED AND t.value < s.value THEN DELETE" : "",
            updates ? " WHEN MATCHED THEN UPDATE SET value = t.value + s.value" : "",
            inserts ? " WHEN NOT MATCHED THEN INSERT *" : "",
            prunes ? " WHEN NOT MATCHED BY SOURCE AND t.value = 0 THEN DELETE" : ""),
        [=](Model& model) {
          Rows result;
          for (ModelRow row : model[table]) {
            const auto match = std::ranges::find(source, row.key, &ModelRow::key);
            if (match == source.end() ? prunes && row.value == 0
                                      : deletes && row.value < match->value)
              continue;
            if (match != source.end() && updates) row.value += match->value;
            result.push_back(row);
          }
          for (const ModelRow& row : source) {
            if (inserts && std::ranges::count(model[table], row.key, &ModelRow::key) == 0)
              result.push_back(row);
          }
          model[table] = result;
        }};
  }

  Operation Alter() {
    const std::array<std::string, 3> changes = {
        "SET TBLPROPERTIES ('format-version'='3')", "WRITE ORDERED BY key",
        fmt::format("ADD PARTITION FIELD bucket({}, key)", ++last_tag_)};
    return {"ALTER TABLE t0 " + changes[Below(3)], [](Model&) {}};
  }

  std::mt19937_64 random_;
  std::array<bool, 2> partitioned_{};
  int last_tag_ = 1;
};

// What the runs have met, to show that the simulation reaches it.
struct Coverage {
  int commits = 0;
  int overtaken = 0;
  int conflicts = 0;
  int storage_errors = 0;
  int lost_replies = 0;
  int unknown_outcomes = 0;
};

class Game {
 public:
  Game(Writers& writers, uint64_t seed, Coverage& coverage)
      : writers_(writers), io_(*writers.io), generator_(seed), coverage_(coverage) {}

  void Play() {
    for (size_t table = 0; table < model_.size(); ++table) {
      const Operation fill = generator_.Insert(table, table == 0 ? 8 : 3);
      log_.push_back(generator_.CreateTable(table) + "; " + fill.sql);
      writers_[0].Run(log_.back());
      fill.apply(model_);
    }
    io_.failed_deletes = 0;
    writers_.catalog->around_commit = [this](const InterceptedCatalog::Send& send) {
      return Commit(send);
    };
    for (int round = 0; round < 3 && !testing::Test::HasFailure(); ++round) {
      Step();
      Verify();
    }
    writers_.catalog->around_commit = nullptr;
    writers_[0].Run("DROP TABLE t0 PURGE; DROP TABLE t1 PURGE");
    if (!may_leave_orphans_ && io_.failed_deletes == 0) {
      EXPECT_TRUE(io_.files.empty()) << "nothing refers to " << io_.files.begin()->first;
    }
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

  // The next writer runs one operation, with faults of its own.
  void Step() {
    TestSession& session = writers_[running_.size()];
    Running running{generator_.Any()};
    Note(running.operation.sql);
    running_.push_back(&running);
    const int fault = generator_.Below(10);
    const auto outer_calls = std::exchange(io_.calls_until_failure, std::nullopt);
    const auto outer_space = std::exchange(io_.free_bytes, std::nullopt);
    if (fault == 0) io_.calls_until_failure = generator_.Below(80);
    if (fault == 1) io_.free_bytes = generator_.Below(20'000);
    const int64_t failures_before = io_.failures;

    try {
      session.Run(running.operation.sql);
      EXPECT_EQ(running.applied, 1) << "an acknowledged commit must be there, once";
    } catch (const Error& error) {
      Note(fmt::format("failed: {}", error.what()));
      if (error.code() == ErrorCode::kCommitUnknown) {
        ++coverage_.unknown_outcomes;
        may_leave_orphans_ = true;
      } else {
        EXPECT_EQ(running.applied, 0) << "a statement that failed must change nothing";
        const bool conflict =
            error.code() == ErrorCode::kConflict && running.operation.sql.starts_with("BEGIN");
        const bool injected = error.code() == ErrorCode::kIo && io_.failures > failures_before;
        EXPECT_TRUE(conflict || injected) << error.what();
        ++(conflict ? coverage_.conflicts : coverage_.storage_errors);
      }
    }
    io_.calls_until_failure = outer_calls;
    io_.free_bytes = outer_space;
    if (session.session().InTransaction()) session.Run("ROLLBACK");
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
    std::vector<TableState> states = send();
    Note("committed");
    ++coverage_.commits;
    ++running.applied;
    running.operation.apply(model_);
    // Only a snapshot shows that a commit which was sent twice has happened.
    const bool resent = fault == 1 && !running.operation.sql.starts_with("ALTER");
    if (!resent && fault != 2) return states;
    ++coverage_.lost_replies;
    throw Error(resent ? ErrorCode::kStale : ErrorCode::kCommitUnknown, "the reply was lost");
  }

  void Verify() {
    for (size_t table = 0; table < model_.size(); ++table) {
      const Table loaded = LoadTable(writers_.catalog, {{"default"}, fmt::format("t{}", table)});
      if (std::exchange(verified_[table], loaded.metadata_location) == loaded.metadata_location)
        continue;
      std::ranges::sort(model_[table], {}, &ModelRow::tag);
      Lines expected;
      for (const ModelRow& row : model_[table]) {
        expected.push_back(fmt::format("{},{},{},{}", row.key, row.part, row.value, row.tag));
      }
      Lines rows = writers_[0].Run(
          fmt::format("SELECT *, {} FROM t{} ORDER BY tag",
                      loaded.metadata->format_version == 3 ? "_row_id" : "NULL", table));
      std::set<std::string> ids;
      for (std::string& row : rows) {
        const Lines cells = Split(row, ',');
        row.erase(row.rfind(','));
        if (cells[4].empty()) continue;
        EXPECT_TRUE(ids.insert(cells[4]).second) << "two rows have id " << cells[4];
        EXPECT_EQ(row_ids_.try_emplace(cells[3], cells[4]).first->second, cells[4])
            << "the id of " << row << " changed";
      }
      EXPECT_EQ(rows, expected) << "in t" << table;
    }
  }

  Writers& writers_;
  MemoryIO& io_;
  Generator generator_;
  Coverage& coverage_;
  Model model_;
  std::vector<Running*> running_;  // each is overtaking the one before
  std::array<std::string, 2> verified_;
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
    EXPECT_NO_THROW(run.Play());
    ASSERT_FALSE(HasFailure()) << "BERGY_SEED=" << seed << "\n" << run.log();
  }
  const auto& [commits, overtaken, conflicts, storage_errors, lost_replies, unknown_outcomes] =
      coverage;
  fmt::print(
      "{} commits, {} overtaken, {} conflicts at COMMIT, {} storage errors, {} lost replies, {} "
      "unknown outcomes\n",
      commits, overtaken, conflicts, storage_errors, lost_replies, unknown_outcomes);
  if (seeds.size() >= kUsualSeeds) {
    EXPECT_GT(std::min({overtaken, conflicts, storage_errors, lost_replies, unknown_outcomes}), 0);
  }
}

}  // namespace
}  // namespace bergy
