// Two writers start from one snapshot, and the second commits first.

#include <arrow/record_batch.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "iceberg/commit/commit.h"
#include "iceberg/write/delete_writer.h"
#include "iceberg/write/table_writer.h"
#include "writers.h"

namespace bergy {
namespace {

constexpr const char* kCopy = "copy-on-write";
constexpr const char* kMerge = "merge-on-read";

class Racing : public testing::Test {
 protected:
  // Rows 1 to 3 are in one file of partition a, and 4 to 6 in one of b.
  void Create(int version, const char* mode, const char* isolation = "serializable",
              const std::string& more = "") {
    Lines properties = {fmt::format("'format-version'='{}'{}", version, more)};
    for (const char* statement : {"delete", "update", "merge"}) {
      properties.push_back(fmt::format("'write.{0}.mode'='{1}', 'write.{0}.isolation-level'='{2}'",
                                       statement, mode, isolation));
    }
    ours().Run(fmt::format(
        "DROP TABLE IF EXISTS t PURGE;"
        "CREATE TABLE t (id INT, p STRING, n INT) PARTITIONED BY (p) TBLPROPERTIES ({});"
        "INSERT INTO t SELECT id, if(id < 4, 'a', 'b'), 0 FROM range(1, 7)",
        Join(properties, ", ")));
  }

  TestSession& ours() { return writers_[0]; }
  TestSession& theirs() { return writers_[1]; }
  std::string Rows() {
    return Join(theirs().Run("SELECT id || ':' || n FROM t ORDER BY id, n"), " ");
  }

  // Runs `work` just before the next commit.
  void Overtake(std::function<void()> work) {
    writers_.catalog->around_commit =
        [this, work = std::move(work)](const InterceptedCatalog::Send& send) {
          writers_.catalog->around_commit = nullptr;
          work();
          return send();
        };
  }

  // Whether our statement conflicts with theirs. If it does, the error names their snapshot.
  bool Conflicts(const std::string& our_statement, const std::string& their_statement) {
    ours().Run("BEGIN; " + our_statement);
    theirs().Run(their_statement);
    const std::string snapshot = theirs().Value("SELECT snapshot_id FROM t.refs");
    try {
      ours().Run("COMMIT");
      return false;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kConflict);
      EXPECT_NE(std::string(error.what()).find(snapshot), std::string::npos) << error.what();
      return true;
    }
  }

  std::ptrdiff_t DataFilesOpened() {
    const std::vector<std::string> opened = std::exchange(writers_.io->opened, {});
    const std::set<std::string> distinct(opened.begin(), opened.end());
    return std::ranges::count_if(
        distinct, [](const std::string& path) { return path.ends_with(".parquet"); });
  }

  Writers writers_{2};
};

std::string Upsert(int id, const char* partition) {
  return fmt::format(
      "MERGE INTO t USING (SELECT {} AS id, '{}' AS p, 1 AS n) s ON t.id = s.id AND t.p = s.p "
      "WHEN MATCHED THEN UPDATE SET n = t.n + 1 WHEN NOT MATCHED THEN INSERT *",
      id, partition);
}

TEST_F(Racing, AMergeThatAddsAColumnRunsAgainIfAnotherTookItsId) {
  Create(2, kCopy);
  Overtake([&] { theirs().Run("ALTER TABLE t ADD COLUMN theirs INT"); });
  ours().Run(
      "MERGE WITH SCHEMA EVOLUTION INTO t USING (SELECT 1 AS id, 7 AS ours) s ON t.id = s.id "
      "WHEN MATCHED THEN UPDATE SET *");
  EXPECT_EQ(theirs().Value("SELECT sum(ours) || ' ' || count(theirs) FROM t"), "7 0");
}

TEST_F(Racing, ReplaceWhereAlsoReplacesTheRowsThatCameFirst) {
  Create(2, kMerge);
  Overtake([&] { theirs().Run("INSERT INTO t VALUES (7, 'a', 0), (8, 'b', 0)"); });
  ours().Run("INSERT INTO t REPLACE WHERE p = 'a' VALUES (1, 'a', 1)");
  EXPECT_EQ(Rows(), "1:1 4:0 5:0 6:0 8:0");
}

TEST_F(Racing, OfTwoThatReplaceTheSameRowsOnlyTheLaterLeavesItsOwn) {
  for (const char* mode : {kCopy, kMerge}) {
    Create(2, mode, "snapshot");
    Overtake([&] { theirs().Run("INSERT INTO t REPLACE WHERE p = 'c' VALUES (7, 'c', 0)"); });
    ours().Run("INSERT INTO t REPLACE WHERE p = 'c' VALUES (7, 'c', 1)");
    EXPECT_EQ(Rows(), "1:0 2:0 3:0 4:0 5:0 6:0 7:1") << mode;
  }
}

TEST_F(Racing, ConflictsFollowTheModeAndTheIsolationLevel) {
  struct Case {
    int version;
    const char* mode;
    std::string ours;
    std::string theirs;
    bool under_snapshot;
    bool under_serializable;
  };
  const std::string update = "UPDATE t SET n = 1 WHERE id = 1";
  const std::string remove = "DELETE FROM t WHERE id = 1";
  const std::string remove_neighbour = "DELETE FROM t WHERE id = 2";
  const std::string matching_insert = "INSERT INTO t VALUES (1, 'a', 9)";
  const std::string other_insert = "INSERT INTO t VALUES (9, 'b', 9)";
  const std::string sync =
      "MERGE INTO t USING (SELECT 1 AS id) s ON t.id = s.id WHEN NOT MATCHED BY SOURCE AND p = 'a' "
      "THEN DELETE";
  const std::vector<Case> cases = {
      {2, kCopy, matching_insert, "DELETE FROM t", false, false},
      {2, kCopy, update, update, true, true},
      {2, kCopy, update, remove_neighbour, true, true},
      {2, kCopy, update, matching_insert, false, true},
      {2, kCopy, update, "INSERT INTO t VALUES (9, 'a', 9)", false, false},
      {2, kCopy, update, "UPDATE t SET n = 1 WHERE id = 4", false, false},
      {2, kCopy, update,
       "ALTER TABLE t SET TBLPROPERTIES ('write.delete.mode'='merge-on-read');" + remove_neighbour,
       true, true},
      {2, kMerge, remove, remove_neighbour, false, false},
      {3, kMerge, remove, remove_neighbour, true, true},
      {3, kMerge, remove, "DELETE FROM t WHERE id = 4", false, false},
      {2, kMerge, remove, "DELETE FROM t WHERE p = 'a'", false, false},
      {3, kMerge, remove, "DELETE FROM t WHERE p = 'a'", true, true},
      {2, kMerge, remove, matching_insert, false, true},
      {2, kMerge, remove, "INSERT OVERWRITE t SELECT * FROM t", true, true},
      {2, kMerge, update, update, true, true},
      {2, kMerge, update, remove, true, true},
      {2, kMerge, update, "DELETE FROM t WHERE p = 'a'", true, true},
      {2, kMerge, update, matching_insert, false, true},
      {2, kCopy, Upsert(1, "a"), Upsert(4, "b"), false, false},
      {3, kMerge, Upsert(1, "a"), Upsert(4, "b"), false, false},
      {3, kMerge, Upsert(9, "a"), Upsert(9, "a"), false, true},
      {2, kCopy,
       "WITH c AS (SELECT 1 AS id) DELETE FROM t WHERE p = 'a' AND id IN (SELECT id FROM c)",
       other_insert, false, false},
      {2, kCopy, "MERGE INTO t USING (SELECT '1' AS id) s ON t.id = s.id WHEN MATCHED THEN DELETE",
       other_insert, false, false},
      {2, kCopy, sync, other_insert, false, false},
      {2, kCopy, sync, "INSERT INTO t VALUES (9, 'a', 9)", false, true},
      {2, kCopy, "INSERT OVERWRITE t PARTITION (p = 'a') VALUES (7, 7)", matching_insert, true,
       true},
      {2, kCopy, "INSERT OVERWRITE t PARTITION (p = 'b') VALUES (7, 7)", matching_insert, false,
       false},
      {2, kCopy, "DELETE FROM t WHERE p = 'a' AND id < (SELECT max(id) - 4 FROM t)",
       "INSERT INTO t VALUES (9, 'b', 9)", false, true},
  };
  for (const Case& each : cases) {
    SCOPED_TRACE(
        fmt::format("v{} {}: {} after {}", each.version, each.mode, each.ours, each.theirs));
    Create(each.version, each.mode, "snapshot");
    EXPECT_EQ(Conflicts(each.ours, each.theirs), each.under_snapshot);
    Create(each.version, each.mode);
    EXPECT_EQ(Conflicts(each.ours, each.theirs), each.under_serializable);
  }
}

TEST_F(Racing, BothDeletesHoldWhenEachTakesOverTheSameDeleteFile) {
  Create(2, kMerge);
  ours().Run("INSERT OVERWRITE t SELECT id, 'a', 0 FROM range(1, 7); DELETE FROM t WHERE id = 2");
  EXPECT_FALSE(Conflicts("DELETE FROM t WHERE id = 3", "DELETE FROM t WHERE id = 4"));
  EXPECT_EQ(Rows(), "1:0 5:0 6:0");
}

TEST_F(Racing, AConflictIsCheckedAgainstEveryCommitThatCameFirst) {
  Create(2, kMerge);
  ours().Run("BEGIN; UPDATE t SET n = 1 WHERE id = 1");
  theirs().Run("DELETE FROM t WHERE id = 1; INSERT INTO t VALUES (9, 'b', 9)");
  EXPECT_ERROR(ours().Run("COMMIT"), kConflict, "(delete) came first");
  EXPECT_EQ(Rows(), "2:0 3:0 4:0 5:0 6:0 9:9");
}

TEST_F(Racing, AChangeFailsIfWhatItReadWasRolledBack) {
  Create(2, kCopy);
  const std::string first = ours().Value("SELECT snapshot_id FROM t.refs");
  ours().Run("INSERT INTO t VALUES (9, 'b', 9)");
  EXPECT_TRUE(Conflicts("DELETE FROM t WHERE id = 1",
                        "CALL system.rollback_to_snapshot('t', " + first + ')'));
}

TEST_F(Racing, AStatementIsRunAgainAfterAConflict) {
  for (const char* mode : {kCopy, kMerge}) {
    Create(3, mode);
    Overtake([&] { theirs().Run(Upsert(1, "a") + ';' + Upsert(9, "a")); });
    ours().Run(Upsert(1, "a"));
    Overtake([&] { theirs().Run(Upsert(8, "a")); });
    ours().Run(Upsert(8, "a"));
    EXPECT_EQ(Rows(), "1:2 2:0 3:0 4:0 5:0 6:0 8:2 9:1");
  }
}

TEST_F(Racing, TheSourceIsKeptForTheNextTry) {
  Create(2, kCopy);
  ours().Run("CREATE TABLE s AS SELECT 1 AS id, 10 AS n");
  Overtake([&] { theirs().Run("UPDATE s SET n = 500; UPDATE t SET n = 1"); });
  ours().Run("MERGE INTO t USING s ON t.id = s.id WHEN MATCHED THEN UPDATE SET n = t.n + s.n");
  EXPECT_EQ(theirs().Value("SELECT n FROM t WHERE id = 1"), "11");
}

TEST_F(Racing, ASourceThatReadsTheTargetIsNotKept) {
  Create(2, kCopy);
  Overtake([&] { theirs().Run("UPDATE t SET n = 1"); });
  ours().Run(
      "MERGE INTO t USING (SELECT id, n + 10 AS n FROM t) s ON t.id = s.id WHEN MATCHED THEN "
      "UPDATE SET n = s.n");
  EXPECT_EQ(theirs().Value("SELECT n FROM t WHERE id = 1"), "11");
}

TEST_F(Racing, ReadingTheTargetByItsPathCountsAsReadingIt) {
  Create(2, kCopy);
  const std::string file = ours().Value("SELECT max(file) FROM t.metadata_log_entries");
  EXPECT_TRUE(
      Conflicts("DELETE FROM t WHERE p = 'a' AND id IN (SELECT id FROM iceberg.`" + file + "`)",
                "INSERT INTO t VALUES (9, 'b', 9)"));
}

TEST_F(Racing, WhenRetriesRunOutTheErrorNamesTheOtherCommit) {
  Create(2, kCopy, "serializable", ", 'commit.retry.num-retries'='0'");
  std::string other;
  size_t files = 0;
  Overtake([&] {
    const size_t before = writers_.io->files.size();
    other = theirs().Value("UPDATE t SET n = 5 WHERE id = 2; SELECT snapshot_id FROM t.refs");
    files += writers_.io->files.size() - before;
  });
  files = writers_.io->files.size();
  try {
    ours().Run("UPDATE t SET n = 1 WHERE id = 1");
    ADD_FAILURE() << "it must fail";
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("snapshot " + other), std::string::npos)
        << error.what();
  }
  EXPECT_EQ(Rows(), "1:0 2:5 3:0 4:0 5:0 6:0");
  EXPECT_EQ(writers_.io->files.size(), files);
}

TEST_F(Racing, ATransactionIsInvisibleUntilItCommitsAndFailsAsAWhole) {
  Create(2, kCopy);
  ours().Run(
      "CREATE TABLE log (id INT); BEGIN; INSERT INTO log VALUES (1); DELETE FROM t WHERE id = 1");
  EXPECT_EQ(ours().Value("SELECT count(*) FROM log"), "1");
  EXPECT_EQ(theirs().Value("SELECT count(*) FROM log"), "0");
  theirs().Run("UPDATE t SET n = 7 WHERE id = 2");
  EXPECT_EQ(ours().Value("SELECT n FROM t WHERE id = 2"), "0");
  EXPECT_ERROR(ours().Run("COMMIT"), kConflict, "local.default.t");
  EXPECT_EQ(ours().Value("SELECT count(*) FROM log"), "0");
  EXPECT_EQ(Rows(), "1:0 2:7 3:0 4:0 5:0 6:0");
}

TEST_F(Racing, RowsAddedInATransactionGetIdsOfTheirOwn) {
  Create(3, kCopy);
  EXPECT_FALSE(
      Conflicts("INSERT INTO t VALUES (7, 'c', 0), (8, 'c', 0); UPDATE t SET n = 1 WHERE id = 7",
                "INSERT INTO t VALUES (20, 'd', 0), (21, 'd', 0)"));
  EXPECT_EQ(ours().Value("SELECT count(*), count(DISTINCT _row_id) FROM t"), "10,10");
}

TEST_F(Racing, AnUpgradeInTheMeantimeGivesAVectorAndNotADeleteFile) {
  Create(2, kMerge);
  Overtake([&] { theirs().Run("ALTER TABLE t SET TBLPROPERTIES ('format-version'='3')"); });
  ours().Run("DELETE FROM t WHERE id = 1");
  EXPECT_EQ(ours().Value("SELECT file_format, record_count FROM t.delete_files"), "PUFFIN,1");
}

TEST_F(Racing, AnUpsertByEqualityDeleteReadsNothingAndConflictsWithARewrite) {
  Create(2, kCopy);
  Overtake([&] {
    const Table table = LoadTable(writers_.catalog, {{"default"}, "t"});
    const TableMetadata& metadata = *table.metadata;
    const std::vector<FieldId> key = {IdOfColumn(metadata, "id")};
    DataFilesOpened();
    PendingFiles files(table.io);
    TableWriter writer(metadata, files, {});
    writer.Write(MakeBatch(metadata.schema().fields, {{2, "a", 20}}));
    Change change{Intent::kRowUpdate, writer.Finish()};
    change.added.push_back(WriteEqualityDeletes(metadata, files, change.added[0].partition, key,
                                                MakeBatch(EqualityFields(metadata, key), {{2}})));
    CommitTo(table, {nullptr, change, &files});
    EXPECT_EQ(DataFilesOpened(), 0);
  });
  ours().Run("UPDATE t SET n = 1 WHERE id = 1");
  EXPECT_EQ(Rows(), "1:1 2:20 3:0 4:0 5:0 6:0");
}

constexpr const char* kCompactAll =
    "CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'))";

TEST_F(Racing, TriesThatAreLostToRewritesAreNotCounted) {
  for (const char* mode : {kCopy, kMerge}) {
    Create(2, mode, "serializable", ", 'commit.retry.num-retries'='1'");
    Lines rivals = {"INSERT INTO t VALUES (9, 'c', 9)", kCompactAll,
                    "CALL system.rewrite_manifests('t')", kCompactAll, kCompactAll};
    std::function<void()> next = [&] {
      theirs().Run(rivals.back());
      rivals.pop_back();
      if (!rivals.empty()) Overtake(next);
    };
    Overtake(next);
    ours().Run("UPDATE t SET n = n + 1 WHERE id = 1");
    EXPECT_EQ(rivals, Lines{});
    EXPECT_EQ(Rows(), "1:1 2:0 3:0 4:0 5:0 6:0 9:9") << mode;
  }
}

TEST_F(Racing, AStatementThatARewriteOvertakesDoesNotRunAgain) {
  Create(1, kCopy, "serializable", ", 'commit.retry.num-retries'='0'");
  ours().Run("CREATE TABLE s AS SELECT 7 AS n");
  Overtake([&] { theirs().Run(std::string("UPDATE s SET n = 8;") + kCompactAll); });
  ours().Run("UPDATE t SET n = (SELECT n FROM s) WHERE id = 1");
  EXPECT_EQ(Rows(), "1:7 2:0 3:0 4:0 5:0 6:0");
}

TEST_F(Racing, ACompactionDoesAgainOnlyTheGroupThatAWriterReplaced) {
  Create(2, kCopy);
  ours().Run("INSERT INTO t VALUES (7, 'a', 0), (8, 'b', 0)");
  Overtake([&] { theirs().Run("UPDATE t SET n = 1 WHERE id = 7"); });
  EXPECT_TRUE(ours().Value(kCompactAll).starts_with("4,2,"));
  EXPECT_EQ(Rows(), "1:0 2:0 3:0 4:0 5:0 6:0 7:1 8:0");
  EXPECT_EQ(ours().Value("SELECT count(*) FROM t.files"), "2");
  const auto is_data = [](const auto& file) { return file.first.ends_with(".parquet"); };
  EXPECT_EQ(std::to_string(std::ranges::count_if(writers_.io->files, is_data)),
            ours().Value("SELECT count(DISTINCT file_path) FROM t.all_data_files"));
}

// Like another engine's, this writer waits for no turn, and is first at every commit.
TEST_F(Racing, ACompactionLeavesOnlyTheFileThatAWriterKeepsReplacing) {
  Create(2, kCopy);
  for (int id = 10; id < 16; ++id) ours().Run(fmt::format("INSERT INTO t VALUES ({}, 'a', 0)", id));
  int updates = 0;
  std::function<void()> update = [&] {
    theirs().Run("UPDATE t SET n = n + 1 WHERE id = 15");
    if (++updates < 4) Overtake(update);
  };
  Overtake(update);
  EXPECT_TRUE(ours().Value("CALL system.rewrite_data_files('t')").starts_with("6,1,"));
  EXPECT_EQ(Rows(), "1:0 2:0 3:0 4:0 5:0 6:0 10:0 11:0 12:0 13:0 14:0 15:4");
  EXPECT_EQ(ours().Value("SELECT count(*) FROM t.files WHERE partition.p = 'a'"), "2");
}

using Reading = Racing;

TEST_F(Reading, ADeleteDropsWholeFilesUnread) {
  for (const char* mode : {kCopy, kMerge}) {
    Create(3, mode);
    ours().Run("DELETE FROM t WHERE id = 2");
    DataFilesOpened();
    ours().Run("DELETE FROM t WHERE p = 'a'");
    EXPECT_EQ(ours().messages(),
              Lines{"Changed local.default.t: 0 rows inserted, 0 updated, 2 deleted"});
    ours().Run("DELETE FROM t WHERE id BETWEEN 4 AND 9 OR length(p) > n + 5");
    EXPECT_EQ(DataFilesOpened(), 0);
    EXPECT_EQ(ours().Value("SELECT count(*) FROM t.files"), "0");
  }
}

TEST_F(Reading, AMergeOpensOnlyTheFilesThatMayHoldItsKeys) {
  const auto opened = [&](const std::string& source, const char* on) {
    DataFilesOpened();
    ours().Run(fmt::format(
        "BEGIN; MERGE INTO b USING ({}) s ON {} WHEN MATCHED THEN UPDATE SET n = 1; ROLLBACK",
        source, on));
    return DataFilesOpened();
  };
  ours().Run(
      "CREATE TABLE b PARTITIONED BY (bucket(16, id)) AS SELECT id, 0 AS n FROM range(1000)");
  EXPECT_EQ(opened("SELECT 34 AS k", "b.id = s.k"), 1);
  EXPECT_EQ(opened("SELECT 33 AS k", "s.k + 1 = b.id AND n = 0"), 1);
  EXPECT_EQ(opened("SELECT 34 AS k WHERE false", "b.id = s.k"), 0);
  EXPECT_EQ(opened("SELECT 34 AS k", "b.id = s.k OR b.n = s.k"), 16);

  // Too many keys to list, at the two ends of the table.
  ours().Run(
      "CREATE OR REPLACE TABLE b PARTITIONED BY (truncate(60000, id)) AS SELECT id, 0 AS n FROM "
      "range(0, 600000, 100)");
  EXPECT_EQ(
      opened("SELECT id AS k FROM range(600000) WHERE id < 60000 OR id >= 540000", "b.id = s.k"),
      2);
}

}  // namespace
}  // namespace bergy
