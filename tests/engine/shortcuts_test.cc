// Work that metadata saves, and where it must not.

#include <filesystem>

#include "built_table.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

class Shortcuts : public BuiltTable {
 protected:
  // Fifty files of twenty rows, with the highest ids in the oldest.
  void SetUp() override {
    Run("SET threads = 1;"
        "CREATE TABLE t (id BIGINT, p INT, price DECIMAL(9, 2), d DOUBLE, s STRING)"
        " PARTITIONED BY (p)"
        " TBLPROPERTIES ('format-version' = 3, 'write.delete.mode' = 'merge-on-read');"
        "INSERT INTO t SELECT 999 - id, id DIV 20, id - 0.5, if(id = 7, double('NaN'), id),"
        " concat(repeat('x', 20), id) FROM range(1000)");
  }
};

TEST_F(Shortcuts, CountsAndExactBoundsOpenNoDataFile) {
  for (const ContentFile& file : DataFiles()) std::filesystem::remove(NormalForm(file.path));
  EXPECT_EQ(sql_.Value("SELECT count(*), min(id), max(id), min(price) FROM t"), "1000,0,999,-0.50");
  EXPECT_EQ(sql_.Value("SELECT count(*), max(id) FROM t WHERE p >= 48"), "40,39");
  EXPECT_EQ(sql_.Value("SELECT count(*), max(id) FROM t WHERE p = 50"), "0,");
  EXPECT_ERROR(Run("SELECT count(*) FROM t WHERE id > 5"), kNotFound, "No such file");
}

// Pitfall 16.
TEST_F(Shortcuts, InexactMetadataAnswersNothing) {
  EXPECT_EQ(sql_.Value("SELECT max(d) FROM t"), "NaN");
  EXPECT_EQ(sql_.Value("SELECT max(s) FROM t"), std::string(20, 'x') + "999");
  Run("ALTER TABLE t ADD COLUMN late INT; INSERT INTO t VALUES (-1, 0, 0, 0, '', 5)");
  EXPECT_EQ(sql_.Value("SELECT count(*), min(late) FROM t"), "1001,5");

  Run("DELETE FROM t WHERE id = 999");
  EXPECT_EQ(Report("SELECT count(*) FROM t"), "not read");
  EXPECT_EQ(sql_.Value("SELECT count(*) FROM t"), "1000");
  EXPECT_EQ(sql_.Value("SELECT max(id) FROM t"), "998");
  CommitDeletes({EqualityDeletes({"id"}, {{int64_t{998}}, {int64_t{999}}}, {0, {0}})});
  EXPECT_EQ(sql_.Value("SELECT count(*) FROM t"), "999");
}

TEST_F(Shortcuts, ASortWithALimitOpensOnlyTheFilesAtItsEnd) {
  for (const char* direction : {"", "DESC"}) {
    const std::string query = fmt::format("SELECT id, s FROM t ORDER BY id {} LIMIT 10", direction);
    EXPECT_TRUE(Report(query).find(" 1 of 50 data files") != std::string::npos) << Report(query);
  }
  Run("INSERT INTO t VALUES (NULL, 25, 0, 0, ''), (500, 25, 0, 0, '');"
      "DELETE FROM t WHERE id < 30");
  EXPECT_EQ(Run("SELECT id FROM t ORDER BY id LIMIT 2"), (Lines{"", "30"}));
  EXPECT_EQ(Run("SELECT id FROM t ORDER BY id NULLS LAST LIMIT 2 OFFSET 25"), (Lines{"55", "56"}));
}

TEST_F(Shortcuts, APlanThatIsMadeAgainReadsOnlyNewManifests) {
  const std::string query = "SELECT sum(id) FROM t WHERE d = 500";
  EXPECT_EQ(sql_.Value(query), "499");
  const std::string old = ReadManifestList(table(), table().metadata->Head()).at(0).path;
  Run("INSERT INTO t VALUES (1, 0, 0, 500, '')");
  std::filesystem::rename(NormalForm(old), NormalForm(old) + ".aside");
  EXPECT_EQ(sql_.Value(query), "500");
  // All of a small table's entries are remembered, but only with the metrics that were asked for.
  EXPECT_EQ(sql_.Value("SELECT sum(id) FROM t WHERE d = 501"), "498");
  EXPECT_ERROR(Run("SELECT sum(id) FROM t WHERE s = '501'"), kNotFound, "No such file");

  std::filesystem::rename(NormalForm(old) + ".aside", NormalForm(old));
  Run("DELETE FROM t WHERE id = 499");
  EXPECT_EQ(sql_.Value(query), "1");
}

TEST_F(Shortcuts, ManyEqualityKeysDeleteJustTheirRows) {
  Run("CREATE OR REPLACE TABLE t AS SELECT id FROM range(30000)");
  std::vector<Row> keys;
  for (int64_t id = 0; id < 60000; id += 3) keys.push_back({id});
  const Partition none{table().metadata->default_spec_id};
  CommitDeletes({EqualityDeletes({"id"}, keys, none)});
  Run("INSERT INTO t VALUES (3), (6)");
  CommitDeletes({EqualityDeletes({"id"}, {{int64_t{6}}}, none)});
  EXPECT_EQ(sql_.Value("SELECT count(*), sum(id) FILTER (WHERE id % 3 = 0) FROM t"), "20001,3");
}

}  // namespace
}  // namespace bergy
