#include <fstream>

#include "built_table.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

using RowDeletes = BuiltTable;

TEST_F(RowDeletes, APositionFileServesEachOfItsDataFiles) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (2), (3); INSERT INTO t VALUES (4), (5)");
  const auto data = DataFiles();
  CommitDeletes({PositionDeletes({{data[0], {2}}, {data[1], {0, 99}}})});
  EXPECT_EQ(Run("SELECT x, _pos FROM t"), (Lines{"1,0", "2,1", "5,1"}));
  CommitDeletes({PositionDeletes({{data[1], {0, 1}}})});
  EXPECT_EQ(Run("SELECT count(*), max(x) FROM t"), Lines{"2,2"});
  EXPECT_EQ(Run("SELECT count(*) FROM t"), Lines{"2"});
  EXPECT_EQ(Run("SELECT x FROM t WHERE x >= 2"), Lines{"2"});
}

TEST_F(RowDeletes, PositionsApplyWithinTheirCommitAndEqualitiesDoNot) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (9)");
  const ContentFile data = WriteRows(*table().metadata, files_, {{1}, {2}, {3}}).at(0);
  Submit(table(), {Intent::kOverwrite,
                   {data, PositionDeletes({{data, {1}}}), EqualityDeletes({"x"}, {{1}})}});
  EXPECT_EQ(Run("SELECT x FROM t"), (Lines{"9", "1", "3"}));
  CommitDeletes({EqualityDeletes({"x"}, {{3}})});
  Run("INSERT INTO t VALUES (3)");
  EXPECT_EQ(Run("SELECT x, _pos FROM t"), (Lines{"9,1", "1,0", "3,0"}));
}

TEST_F(RowDeletes, EqualityKeysMatchNullsAndCompareInTheWiderType) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (NULL), (0), (1), (2)");
  CommitDeletes({EqualityDeletes({"x"}, {{1}})});
  EXPECT_EQ(Run("SELECT x FROM t"), (Lines{"", "0", "2"}));
  const ContentFile narrow = EqualityDeletes({"x"}, {{kNull}, {0}});
  Run("ALTER TABLE t ALTER COLUMN x TYPE BIGINT; INSERT INTO t VALUES (4294967296), (0), (7)");
  CommitDeletes({narrow, EqualityDeletes({"x"}, {{int64_t{4294967298}}})});
  EXPECT_EQ(Run("SELECT x FROM t"), (Lines{"2", "4294967296", "7"}));
}

TEST_F(RowDeletes, AnEqualityKeyNeedNotBeSelectedOrStillExist) {
  Run("CREATE TABLE t (id INT, name STRING); INSERT INTO t VALUES (1, 'a'), (2, 'b')");
  CommitDeletes({EqualityDeletes({"id"}, {{1}})});
  for (const char* change : {"RENAME COLUMN id TO key", "DROP COLUMN key", "ADD COLUMN id INT"}) {
    Run(std::string("ALTER TABLE t ") + change);
    EXPECT_EQ(Run("SELECT name FROM t"), Lines{"b"});
    EXPECT_EQ(Run("SELECT count(*) FROM t"), Lines{"1"});
  }
}

TEST_F(RowDeletes, EqualityKeysMayBeSeveralNestedOrNewerThanTheRows) {
  Run("CREATE TABLE t (id INT, a STRING, b STRING, s STRUCT<u: INT, v: INT>);"
      "INSERT INTO t VALUES (1, 'a', 'bc', named_struct('u', 1, 'v', 1)),"
      " (2, 'ab', 'c', named_struct('u', 5, 'v', 2)), (3, 'a', NULL, named_struct('u', 2, 'v', 5)),"
      " (4, 'a', '', NULL), (5, NULL, 'a', named_struct('u', 1, 'v', 1))");
  CommitDeletes({EqualityDeletes({"a", "b"}, {{"a", "bc"}})});
  EXPECT_EQ(Run("SELECT id FROM t"), (Lines{"2", "3", "4", "5"}));
  CommitDeletes({EqualityDeletes({"s.v"}, {{Nested({5})}, {Nested({kNull})}})});
  EXPECT_EQ(Run("SELECT id, s.u FROM t"), (Lines{"2,5", "5,1"}));
  Run("ALTER TABLE t ADD COLUMN c INT");
  CommitDeletes({EqualityDeletes({"id", "c"}, {{2, kNull}, {5, 0}})});
  EXPECT_EQ(Run("SELECT id FROM t WHERE s.u > 0"), Lines{"5"});
}

TEST_F(RowDeletes, EqualitiesKeepToTheirPartitionUnlessUnpartitioned) {
  Run("CREATE TABLE t (id INT, p INT) PARTITIONED BY (p);"
      "INSERT INTO t VALUES (7, 1), (7, 2), (7, NULL), (8, 1), (8, 2)");
  CommitDeletes(
      {EqualityDeletes({"id"}, {{7}}, {0, {1}}), EqualityDeletes({"id"}, {{7}}, {0, {kNull}})});
  EXPECT_EQ(Run("SELECT * FROM t ORDER BY id, p"), (Lines{"7,2", "8,1", "8,2"}));
  Run("ALTER TABLE t DROP PARTITION FIELD p");
  CommitDeletes({EqualityDeletes({"id"}, {{8}}, {1})});
  EXPECT_EQ(Run("SELECT * FROM t"), Lines{"7,2"});
  EXPECT_EQ(Run("SELECT * FROM t WHERE p = 2"), Lines{"7,2"});
}

TEST_F(RowDeletes, AVectorReplacesPositionFilesForItsOwnDataFileOnly) {
  Run("CREATE TABLE t (x STRING);"
      "INSERT INTO t VALUES ('a0'), ('a1'), ('a2'); INSERT INTO t VALUES ('b0'), ('b1')");
  const auto data = DataFiles();
  CommitDeletes({PositionDeletes({{data[0], {0}}, {data[1], {0}}})});
  Run("ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')");
  EXPECT_ERROR(CommitDeletes({PositionDeletes({{data[0], {1}}})}), kInvalid, "position delete");
  CommitDeletes(Vectors({{data[0], {0, 1}}}));
  EXPECT_EQ(Run("SELECT x FROM t"), (Lines{"a2", "b1"}));
  EXPECT_EQ(Report("SELECT x FROM t WHERE x < 'b'"),
            "read 4 of 4 manifests, 1 of 2 data files, 1 delete files");
}

TEST_F(RowDeletes, ACommitRefusesASecondVectorForOneFile) {
  Run("CREATE TABLE t TBLPROPERTIES ('format-version' = '3') AS SELECT * FROM range(4)");
  const auto vector = [&](int64_t place) { return Vectors({{DataFiles()[0], {place}}})[0]; };
  EXPECT_ERROR(CommitDeletes({vector(0), vector(1)}), kInvalid, "two deletion vectors");
  CommitDeletes({vector(0)});
  EXPECT_ERROR(CommitDeletes({vector(1)}), kConflict, "already has a deletion vector");
  EXPECT_EQ(Run("TABLE t"), (Lines{"1", "2", "3"}));
}

TEST_F(RowDeletes, VectorsThatShareAPuffinFileStayApart) {
  Run("CREATE TABLE t (x STRING) TBLPROPERTIES ('format-version' = '3');"
      "INSERT INTO t VALUES ('a0'), ('a1'), ('a2'); INSERT INTO t VALUES ('b0'), ('b1')");
  const auto data = DataFiles();
  const auto vectors = Vectors({{data[0], {0}}, {data[1], {1}}});
  ASSERT_EQ(vectors[0].path, vectors[1].path);
  CommitDeletes(vectors);
  EXPECT_EQ(Run("SELECT x, _row_id FROM t"), (Lines{"a1,1", "a2,2", "b0,3"}));
  CommitDeletes(Vectors({{data[0], {0, 2}}}), {vectors[0]});
  EXPECT_EQ(Run("SELECT x, _row_id FROM t"), (Lines{"a1,1", "b0,3"}));
}

TEST_F(RowDeletes, ADeleteOnAFileFromVersionOneLastsThroughMerges) {
  Run("CREATE TABLE t (x INT) TBLPROPERTIES ('format-version' = '1',"
      " 'commit.manifest.min-count-to-merge' = '2'); INSERT INTO t VALUES (1), (2);"
      "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '2')");
  CommitDeletes({PositionDeletes({{DataFiles()[0], {0}}})});
  Run("INSERT INTO t VALUES (3); INSERT INTO t VALUES (4)");
  EXPECT_EQ(Run("SELECT x FROM t"), (Lines{"2", "3", "4"}));
}

TEST_F(RowDeletes, AnUpgradedTableHasRowIdsFromItsNextCommit) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (2), (3);"
      "ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')");
  EXPECT_EQ(Run("SELECT count(_row_id), count(_last_updated_sequence_number) FROM t"),
            Lines{"0,0"});
  Run("INSERT INTO t VALUES (4), (5)");
  EXPECT_EQ(Run("SELECT _row_id, _last_updated_sequence_number FROM t"),
            (Lines{"2,1", "3,1", "4,1", "0,2", "1,2"}));
  EXPECT_EQ(Run("SELECT x FROM t WHERE _row_id = 3"), Lines{"2"});
  EXPECT_EQ(table().metadata->next_row_id, 5);
}

TEST_F(RowDeletes, ManyThreadsReadRowGroupsInOrderAndCountPhysicalPositions) {
  Run("SET threads = 4; CREATE TABLE t (x BIGINT, s STRING, l ARRAY<BIGINT>) TBLPROPERTIES"
      " ('format-version' = '3', 'write.parquet.row-group-size-bytes' = '100000')");
  const auto insert = [&](int from, int to) {
    Run(
        fmt::format("INSERT INTO t SELECT id, CAST(id % 7 AS STRING), array(id, 1)"
                    " FROM range({}, {})",
                    from, to));
  };
  insert(0, 120'000);
  insert(120'000, 120'010);
  insert(120'010, 240'000);
  const auto data = DataFiles();
  ASSERT_EQ(data.size(), 3);
  ASSERT_GT(data[0].split_offsets.size(), 3);

  // Single rows, whole words of the bitmap, and whole vectors of rows.
  const auto deleted = [](int64_t x) { return x % 61 == 0 || (x > 5'000 && x < 70'000); };
  std::vector<int64_t> positions;
  Lines all;
  Lines some;
  for (int64_t x = 0; x < 240'000; ++x) {
    if (x < 120'000 && deleted(x)) {
      positions.push_back(x);
    } else if (x != 200'000) {
      all.push_back(std::to_string(x));
      if (x > 100'000 && x % 7 == 3) some.push_back(fmt::format("{0},{0},{0}", x));
    }
  }
  CommitDeletes(Vectors({{data[0], positions}}));
  CommitDeletes({EqualityDeletes({"x"}, {{200'000}})});
  EXPECT_TRUE(Run("SELECT x FROM t") == all);
  EXPECT_TRUE(Run("SELECT x, _row_id, l[0] FROM t WHERE x > 100000 AND s = '3'") == some);
  EXPECT_EQ(Run("SELECT _pos FROM t WHERE x = 110000"), Lines{"110000"});
  EXPECT_EQ(Run("SELECT x FROM t WHERE _pos = 110000"), (Lines{"110000", "230010"}));
  EXPECT_EQ(Run("SELECT x FROM t LIMIT 2 OFFSET 100000"), (Lines{all[100'000], all[100'001]}));
  EXPECT_EQ(Run("SELECT x FROM t ORDER BY x DESC LIMIT 1"), Lines{"239999"});
}

class Damage : public BuiltTable {
 protected:
  // Every kind of file that a query reads.
  std::vector<std::string> Build() {
    Run("CREATE TABLE t (x INT, s STRING); INSERT INTO t VALUES (1, 'a'), (2, 'b');"
        "INSERT INTO t VALUES (3, 'c'), (4, 'd'), (5, 'e')");
    const auto data = DataFiles();
    CommitDeletes({PositionDeletes({{data[0], {0}}}), EqualityDeletes({"x"}, {{4}})});
    Run("ALTER TABLE t SET TBLPROPERTIES ('format-version' = '3')");
    CommitDeletes(Vectors({{data[1], {0}}}));
    const Table built = table();
    const Snapshot* head = built.metadata->Head();
    std::vector<std::string> paths = {built.metadata_location, head->manifest_list};
    for (const ManifestFile& file : ReadManifestList(built, head)) paths.push_back(file.path);
    for (const ManifestEntry& entry : ReadLiveEntries(built, head))
      paths.push_back(entry.file.path);
    // By path, since a catalog remembers the metadata that it has read.
    query_ = "SELECT * FROM iceberg.`" + built.metadata_location + "` WHERE x > 0";
    return paths;
  }

  static void Replace(const std::string& path, std::string_view bytes) {
    std::ofstream(NormalForm(path), std::ios::binary) << bytes;
  }

  std::string query_;
  const Lines rows_ = {"2,b", "5,e"};
};

TEST_F(Damage, AFileThatIsCutShortOrMissingIsNamed) {
  for (const std::string& path : Build()) {
    SCOPED_TRACE(path);
    const std::string bytes = LocalFileIO()->ReadFile(path);
    TestSession fresh = TestSession::Beside(sql_);  // which remembers no manifest
    for (const size_t size : {size_t{0}, size_t{4}, bytes.size() / 2, bytes.size() - 2}) {
      Replace(path, bytes.substr(0, size));
      EXPECT_ERROR(fresh.Run(query_), kCorrupt, FileName(path)) << size;
    }
    LocalFileIO()->Delete(path);
    EXPECT_ERROR(fresh.Run(query_), kNotFound, FileName(path));
    Replace(path, bytes);
    EXPECT_EQ(fresh.Run(query_), rows_);
  }
}

TEST_F(Damage, ADamagedParquetOrPuffinFileIsNamedAndTheSessionGoesOn) {
  for (const std::string& path : Build()) {
    if (!path.ends_with(".parquet") && !path.ends_with(".puffin")) continue;
    SCOPED_TRACE(path);
    const std::string bytes = LocalFileIO()->ReadFile(path);
    const int refused = CountRefusedDamage(bytes, 100, [&](std::string_view damaged) {
      Replace(path, damaged);
      try {
        Run(query_);
      } catch (const Error& error) {
        EXPECT_NE(std::string(error.what()).find(FileName(path)), std::string::npos)
            << error.what();
        throw;
      }
    });
    EXPECT_GT(refused, 0);
    Replace(path, bytes);
    EXPECT_EQ(Run(query_), rows_);
  }
}

TEST_F(Damage, AFileWithFewerRowsThanItsManifestRecordsIsNamed) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3)");
  const auto data = DataFiles();
  Replace(data[0].path, LocalFileIO()->ReadFile(data[1].path));
  EXPECT_ERROR(Run("SELECT * FROM t"), kCorrupt, data[0].path);
}

}  // namespace
}  // namespace bergy
