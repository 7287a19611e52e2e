// Changelogs of commits that only the library, or another engine, makes.

#include <filesystem>

#include "built_table.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

class Changes : public BuiltTable {
 protected:
  // Of all commits but the first.
  Lines Log() {
    return Run(
        "SELECT _change_ordinal, _change_type, x FROM t.changes WHERE _change_ordinal > 0"
        " ORDER BY 1, 2, 3");
  }
};

TEST_F(Changes, AnEqualityDeleteCountsOnlyRowsThatWereThere) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (1), (2), (3), (4)");
  CommitDeletes({EqualityDeletes({"x"}, {{1}, {9}})});
  CommitDeletes({EqualityDeletes({"x"}, {{1}, {2}}), PositionDeletes({{DataFiles()[0], {0, 3}}})});
  Run("CALL system.convert_equality_deletes('t'); INSERT OVERWRITE t VALUES (1)");
  EXPECT_EQ(Log(), (Lines{"1,DELETE,1", "1,DELETE,1", "2,DELETE,2", "2,DELETE,3", "4,DELETE,4",
                          "4,INSERT,1"}));
}

TEST_F(Changes, AnUpsertOmitsTheRowsThatItDeletesItself) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (9)");
  const ContentFile data = WriteRows(*table().metadata, files_, {{1}, {2}, {3}}).at(0);
  Submit(table(), {Intent::kOverwrite,
                   {data, PositionDeletes({{data, {1}}}), EqualityDeletes({"x"}, {{1}})}});
  EXPECT_EQ(Log(), (Lines{"1,DELETE,1", "1,INSERT,1", "1,INSERT,3"}));
}

TEST_F(Changes, RowsComeBackWhenTheirDeletesGo) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (2), (3)");
  const ContentFile positions = PositionDeletes({{DataFiles()[0], {0, 1}}});
  const ContentFile keys = EqualityDeletes({"x"}, {{2}, {3}});
  CommitDeletes({positions, keys});
  CommitDeletes({}, {positions});
  CommitDeletes({}, {keys});
  EXPECT_EQ(Log(), (Lines{"1,DELETE,1", "1,DELETE,2", "1,DELETE,3", "2,INSERT,1", "3,INSERT,2",
                          "3,INSERT,3"}));
}

// Longer than the runs and batches in which manifest lists are read.
TEST_F(Changes, ALongHistoryHasEachCommitOnce) {
  constexpr int kCommits = 70;
  Run("CREATE TABLE t (x BIGINT) TBLPROPERTIES ('format-version' = 3,"
      " 'write.delete.mode' = 'merge-on-read'); INSERT INTO t FROM range(1000)");
  Lines expected;
  for (int i = 1; i < kCommits; ++i) {
    const bool adds = i == 30;
    const int x = i == 31 ? 1000 : i;
    Run(adds ? "INSERT INTO t VALUES (1000)" : fmt::format("DELETE FROM t WHERE x = {}", x));
    expected.push_back(adds ? "30,INSERT,1000" : fmt::format("{},DELETE,{}", i, x));
    if (i == 50) Run("CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'))");
  }
  EXPECT_EQ(Log(), expected);
  EXPECT_EQ(Run("SELECT count(DISTINCT reference_snapshot_id) FROM t.all_manifests"),
            Lines{std::to_string(kCommits + 1)});
  EXPECT_EQ(Run("SELECT count(DISTINCT file_path) FROM t.all_data_files"), Lines{"3"});
}

TEST_F(Changes, ManyFilesAreListedOnceEach) {
  Run("CREATE TABLE t (x INT)");
  int64_t count = 0;
  for (const int size : {3, 2500, 1, 2047, 5}) {
    std::vector<ContentFile> files(size);
    for (ContentFile& file : files) {
      file.record_count = file.size = ++count;
      file.path = fmt::format("{}/data/{}.parquet", table().metadata->location, count);
    }
    Submit(table(), {Intent::kAppend, files});
  }
  const Lines totals = {fmt::format("{},{}", count, count * (count + 1) / 2)};
  EXPECT_EQ(Run("SELECT count(DISTINCT file_path), sum(record_count) FROM t.files"), totals);
  EXPECT_EQ(Run("SELECT count(*), sum(data_file.record_count) FROM t.all_entries"), totals);
}

TEST_F(Changes, ARangeOpensOnlyItsOwnFiles) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1)");
  const std::string range =
      fmt::format("WITH ('start-snapshot-id' = {})", table().metadata->Head()->id);
  Run("INSERT INTO t VALUES (2); INSERT INTO t VALUES (3)");
  ASSERT_TRUE(std::filesystem::remove(NormalForm(DataFiles()[0].path)));
  EXPECT_EQ(Run("SELECT x FROM t " + range), (Lines{"2", "3"}));
  ASSERT_TRUE(std::filesystem::remove(NormalForm(DataFiles()[1].path)));
  EXPECT_EQ(Run("SELECT x FROM t.changes " + range + " WHERE x = 3"), Lines{"3"});
}

}  // namespace
}  // namespace bergy
