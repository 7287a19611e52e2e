#include <arrow/io/memory.h>
#include <parquet/column_writer.h>
#include <parquet/file_writer.h>

#include "base/calendar.h"
#include "base/random.h"
#include "built_table.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using parquet::ConvertedType;
using parquet::Repetition;
using parquet::schema::NodePtr;
using parquet::schema::NodeVector;

NodePtr Int(const std::string& name, Repetition::type repetition = Repetition::REQUIRED,
            int id = -1) {
  return parquet::schema::PrimitiveNode::Make(name, repetition, parquet::Type::INT32,
                                              ConvertedType::NONE, -1, -1, -1, id);
}

NodePtr Group(const std::string& name, const NodeVector& fields,
              ConvertedType::type type = ConvertedType::NONE,
              Repetition::type repetition = Repetition::REQUIRED, int id = -1) {
  return parquet::schema::GroupNode::Make(name, repetition, fields, type, id);
}

NodePtr Repeated(const std::string& name, const NodeVector& fields) {
  return Group(name, fields, ConvertedType::NONE, Repetition::REPEATED);
}

// Files that were not written for an Iceberg table.
class Imported : public BuiltTable {
 protected:
  // Commits a file of one row. All its leaves are required, and are ints unless they are INT96.
  void Import(const NodeVector& columns, const std::vector<std::vector<int32_t>>& leaves,
              Partition partition = {}) {
    const auto bytes = CheckArrow(arrow::io::BufferOutputStream::Create());
    const auto writer = parquet::ParquetFileWriter::Open(
        bytes, std::static_pointer_cast<parquet::schema::GroupNode>(Group("schema", columns)));
    parquet::RowGroupWriter* group = writer->AppendRowGroup();
    for (const std::vector<int32_t>& values : leaves) {
      parquet::ColumnWriter* column = group->NextColumn();
      if (column->type() == parquet::Type::INT96) {
        const parquet::Int96 midnight{{0, 0, static_cast<uint32_t>(values[0])}};
        static_cast<parquet::Int96Writer*>(column)->WriteBatch(1, nullptr, nullptr, &midnight);
        continue;
      }
      const std::vector<int16_t> defined(values.size(), column->descr()->max_definition_level());
      std::vector<int16_t> repeated(values.size(), column->descr()->max_repetition_level());
      repeated[0] = 0;
      static_cast<parquet::Int32Writer*>(column)->WriteBatch(std::ssize(values), defined.data(),
                                                             repeated.data(), values.data());
    }
    writer->Close();
    const std::string path = sql_.folder().location() + '/' + RandomUuid();
    files_.WriteFile(path, CheckArrow(bytes->Finish())->ToString());
    Append(table(), {DataFile(path, 1, std::move(partition))});
  }

  void Map(const std::string& json) {
    SetProperties(table(), {{"schema.name-mapping.default", json}});
  }

  // The one row, with nested values as Spark shows them and no quotes.
  std::string Shown(const std::string& column) {
    std::string text = sql_.Value("SELECT CAST(" + column + " AS STRING) FROM t");
    std::erase(text, '"');
    return text;
  }
};

TEST_F(Imported, ColumnsWithoutIdsAreFoundByTheNameMapping) {
  Run("CREATE TABLE t (b BIGINT, a INT)");
  Import({Int("unknown"), Int("a")}, {{1}, {2}});
  EXPECT_ERROR(Run("SELECT * FROM t"), kInvalid, "no name mapping");
  Map(R"([{"field-id": 1, "names": ["a", "b"]}])");
  EXPECT_EQ(Run("SELECT * FROM t WHERE b = 2"), Lines{"2,"});
  Run("ALTER TABLE t RENAME COLUMN b TO c");
  EXPECT_EQ(Run("SELECT c FROM t"), Lines{"2"});
}

TEST_F(Imported, TheMappingReachesIntoListsMapsAndStructs) {
  Run("CREATE TABLE t (l ARRAY<STRUCT<x: INT, y: INT>>, m MAP<INT, STRUCT<z: BIGINT>>)");
  const auto id = [&](const char* name) { return Number(IdOfColumn(*table().metadata, name)); };
  Map(fmt::format(R"([{{"field-id": 1, "names": ["l"], "fields": [
      {{"field-id": {}, "names": ["element"], "fields": [{{"field-id": {}, "names": ["old"]}}]}}]}},
    {{"field-id": 2, "names": ["m"], "fields": [{{"field-id": {}, "names": ["key"]}},
      {{"field-id": {}, "names": ["value"], "fields": [{{"field-id": {}, "names": ["z"]}}]}}]}}])",
                  id("l.element"), id("l.y"), id("m.key"), id("m.value"), id("m.z")));
  Import({Group("l", {Repeated("bag", {Group("item", {Int("old")})})}, ConvertedType::LIST),
          Group("m", {Repeated("map", {Int("k"), Group("v", {Int("z")})})}, ConvertedType::MAP)},
         {{1, 2}, {3}, {4}});
  EXPECT_EQ(Shown("l"), "[{null, 1}, {null, 2}]");
  EXPECT_EQ(Shown("m"), "{3 -> {4}}");
}

TEST_F(Imported, AnIdentityPartitionComesAheadOfTheMapping) {
  Run("CREATE TABLE t (x INT, p INT) PARTITIONED BY (p)");
  Map(R"([{"field-id": 1, "names": ["x"]}, {"field-id": 2, "names": ["p"]}])");
  Import({Int("x")}, {{1}}, {0, {7}});
  Import({Int("x"), Int("p")}, {{2}, {99}}, {0, {8}});
  Import({Int("x")}, {{3}}, {0, {kNull}});
  EXPECT_EQ(Run("SELECT * FROM t"), (Lines{"1,7", "2,8", "3,"}));
  EXPECT_EQ(Run("SELECT x FROM t WHERE p + 0 = 8"), Lines{"2"});
  CommitDeletes({EqualityDeletes({"p"}, {{7}}, {0, {7}})});
  EXPECT_EQ(Run("SELECT x FROM t"), (Lines{"2", "3"}));
}

TEST_F(Imported, Int96ReachesBeyondNanoseconds) {
  Run("CREATE TABLE t (at TIMESTAMP, local TIMESTAMP_NTZ)");
  const auto column = [](const char* name, int id) {
    return parquet::schema::PrimitiveNode::Make(name, Repetition::REQUIRED, parquet::Type::INT96,
                                                ConvertedType::NONE, -1, -1, -1, id);
  };
  Import({column("at", 1), column("local", 2)}, {{2816788}, {2816788}});
  EXPECT_EQ(Run("SET TIME ZONE '+01:00';"
                "SELECT * FROM t WHERE `local` > TIMESTAMP_NTZ '2999-01-01 00:00:00'"),
            Lines{"3000-01-01 01:00:00,3000-01-01 00:00:00"});
}

TEST_F(Imported, ListsMayHaveTwoLevelsOrOne) {
  Run("CREATE TABLE t (two ARRAY<INT>, one ARRAY<BIGINT>)");
  Import({Group("two", {Int("array", Repetition::REPEATED, 3)}, ConvertedType::LIST,
                Repetition::OPTIONAL, 1),
          Int("one", Repetition::REPEATED, 2)},
         {{1, 2}, {3, 4, 5}});
  EXPECT_EQ(Shown("two"), "[1, 2]");
  EXPECT_EQ(Shown("one"), "[3, 4, 5]");
}

// By Parquet's rules, a repeated group is itself the element if it has several fields or such a
// name.
TEST_F(Imported, TheRepeatedGroupOfAnOldListMayBeItsElement) {
  Run("CREATE TABLE t (l ARRAY<STRUCT<x: INT, y: INT>>)");
  Map(R"([{"field-id": 1, "names": ["l"], "fields": [{"field-id": 2, "names": ["element"],
      "fields": [{"field-id": 3, "names": ["x"]}, {"field-id": 4, "names": ["y"]}]}]}])");
  const auto list = [](const char* name, const NodeVector& fields) {
    return Group("l", {Repeated(name, fields)}, ConvertedType::LIST);
  };
  Import({list("pair", {Int("y"), Int("x")})}, {{1, 2}, {3, 4}});
  Import({list("array", {Int("x")})}, {{5, 6}});
  Import({list("l_tuple", {Int("y")})}, {{7}});
  EXPECT_EQ(Run("SELECT CAST(l AS STRING) FROM t"),
            (Lines{"\"[{3, 1}, {4, 2}]\"", "\"[{5, null}, {6, null}]\"", "\"[{null, 7}]\""}));
}

TEST_F(Imported, AColumnOfAnotherTypeIsAnError) {
  Run("CREATE TABLE t (x STRING)");
  Import({Int("x", Repetition::REQUIRED, 1)}, {{1}});
  EXPECT_ERROR(Run("SELECT * FROM t"), kCorrupt, "column x");
}

class Evolved : public BuiltTable {
 protected:
  void Change(const SchemaChange& change) {
    Alter(table(), [&](const TableMetadata& base) { return EvolveSchema(base, {change}); });
  }

  SnapshotId Head() const { return table().metadata->Head()->id; }
};

TEST_F(Evolved, OldRowsHaveTheInitialDefaultAndStoredNullsStayNull) {
  Run("CREATE TABLE t (id INT, s STRUCT<a: INT>) TBLPROPERTIES ('format-version' = '3');"
      "INSERT INTO t VALUES (1, named_struct('a', 1)), (2, NULL)");
  Field added = Column("c", "string");
  added.initial_default = "\"US\"";
  Change(column::Add{{}, added});
  Change(column::Add{{"s"}, added});
  Run("INSERT INTO t VALUES (3, named_struct('a', 1, 'c', NULL), NULL)");
  EXPECT_EQ(Run("SELECT id, c, s.c FROM t"), (Lines{"1,US,US", "2,US,", "3,,"}));
  EXPECT_EQ(Run("SELECT id FROM t WHERE c = 'US'"), (Lines{"1", "2"}));
  EXPECT_EQ(Run("SELECT id FROM t WHERE c IS NOT NULL"), (Lines{"1", "2"}));
  EXPECT_EQ(Run("SELECT id FROM t WHERE c IS NULL"), Lines{"3"});
  EXPECT_EQ(Run("SELECT id FROM t WHERE s.c IS NULL"), (Lines{"2", "3"}));
}

TEST_F(Evolved, PromotedColumnsAreReadAndPrunedInTheirNewTypes) {
  Run("CREATE TABLE t (i INT, f FLOAT, n DECIMAL(5,2), d DATE, l ARRAY<INT>)"
      " PARTITIONED BY (i, day(d)) TBLPROPERTIES ('format-version' = '3');"
      "INSERT INTO t VALUES (-1, 1.5, -5, DATE '1970-01-02', array(1));"
      "INSERT INTO t VALUES (2, 2.5, 5, DATE '2024-01-02', array(2))");
  const SnapshotId before = Head();
  for (const auto& [name, type] : Properties{{"i", "long"},
                                             {"f", "double"},
                                             {"n", "decimal(20,2)"},
                                             {"d", "timestamp"},
                                             {"l.element", "long"}}) {
    Change(column::SetType{Split(name, '.'), ParseTypeName(type)});
  }
  for (const std::string test :
       {"i = -1", "f = 1.5", "n < 0", "d = TIMESTAMP_NTZ '1970-01-02 00:00:00'"}) {
    EXPECT_EQ(Run("SELECT * FROM t WHERE " + test), Lines{"-1,1.5,-5.00,1970-01-02 00:00:00,[1]"});
    EXPECT_NE(Report("SELECT * FROM t WHERE " + test).find("1 of 2 data"), std::string::npos);
  }
  EXPECT_EQ(
      Run(fmt::format("SELECT d FROM t VERSION AS OF {} WHERE d = DATE '2024-01-02'", before)),
      Lines{"2024-01-02"});
}

TEST_F(Evolved, NestedFieldsAreFollowedById) {
  Run("CREATE TABLE t (s STRUCT<a: INT, b: INT>, l ARRAY<STRUCT<a: INT>>);"
      "INSERT INTO t VALUES (named_struct('a', 1, 'b', 2), array(named_struct('a', 3), NULL)),"
      " (NULL, NULL), (named_struct('a', 4, 'b', 5), array());"
      "ALTER TABLE t RENAME COLUMN s.a TO c; ALTER TABLE t RENAME COLUMN s.b TO a;"
      "ALTER TABLE t RENAME COLUMN s.c TO b; ALTER TABLE t ALTER COLUMN s.a FIRST;"
      "ALTER TABLE t ADD COLUMN l.element.z INT; ALTER TABLE t DROP COLUMN l.element.a");
  EXPECT_EQ(Run("SELECT s.a, s.b, s IS NULL, CAST(l AS STRING) FROM t"),
            (Lines{"2,1,false,\"[{null}, null]\"", ",,true,", "5,4,false,[]"}));
}

TEST_F(Evolved, VoidNeverPrunesAndAnAllVoidSpecIsUnpartitioned) {
  Run("CREATE TABLE t (x INT, p INT) PARTITIONED BY (p) TBLPROPERTIES ('format-version' = '1');"
      "INSERT INTO t VALUES (1, 1), (2, 2); ALTER TABLE t DROP PARTITION FIELD p;"
      "INSERT INTO t VALUES (3, 1)");
  EXPECT_EQ(Run("SELECT x FROM t WHERE p = 1"), (Lines{"1", "3"}));
  Run("SET spark.sql.sources.partitionOverwriteMode = dynamic; INSERT OVERWRITE t VALUES (4, 4)");
  EXPECT_EQ(Run("SELECT x FROM t"), Lines{"4"});
}

TEST_F(Evolved, FilesOutliveTheColumnThatPartitionedThem) {
  Run("CREATE TABLE t (x INT, k INT) PARTITIONED BY (bucket(8, k))"
      " TBLPROPERTIES ('commit.manifest.min-count-to-merge' = '2');"
      "INSERT INTO t VALUES (1, 1), (2, 1)");
  EXPECT_ERROR(Run("ALTER TABLE t DROP COLUMN k"), kInvalid, "k_bucket");
  Run("ALTER TABLE t DROP PARTITION FIELD bucket(8, k); ALTER TABLE t DROP COLUMN k");
  CommitDeletes({PositionDeletes({{DataFiles()[0], {0}}})});
  Run("INSERT INTO t VALUES (3)");
  EXPECT_EQ(Run("SELECT x, _spec_id FROM t WHERE x > 0"), (Lines{"2,0", "3,1"}));
  EXPECT_EQ(Run("SELECT count(*) FROM t.files"), Lines{"3"});
  EXPECT_EQ(Run("SELECT count(*) FROM t.manifests"), Lines{"3"});
  EXPECT_EQ(Run("SELECT sum(record_count) FROM t.partitions"), Lines{"3"});
  EXPECT_EQ(Run("INSERT OVERWRITE t VALUES (4); SELECT * FROM t"), Lines{"4"});
}

TEST_F(Evolved, TimeFollowsMainAndOnlyBranchesShowLaterColumns) {
  Run("CREATE TABLE t (x INT); INSERT INTO t VALUES (1)");
  const SnapshotId first = Head();
  Alter(table(), [&](const TableMetadata& /*base*/) {
    return Updates{update::SetRef{"old", {first, true}}, update::SetRef{"side", {first}}};
  });
  Run(fmt::format("INSERT INTO t VALUES (2); CALL system.rollback_to_snapshot('t', {})", first));
  Submit(table(), {.added = WriteRows(*table().metadata, files_, {{3}}), .branch = "side"});
  Run("ALTER TABLE t ADD COLUMN y INT");

  const auto as_of = [&](int64_t milliseconds) {
    return Run("SELECT x FROM t TIMESTAMP AS OF '" + FormatTimestamp(milliseconds * 1000, ' ') +
               "'");
  };
  const std::vector<SnapshotLogEntry> log = table().metadata->snapshot_log;
  ASSERT_EQ(log.size(), 3);
  EXPECT_EQ(as_of(log[2].timestamp_ms - 1), (Lines{"1", "2"}));
  EXPECT_EQ(as_of(log[2].timestamp_ms + 60'000), Lines{"1"});
  EXPECT_ERROR(as_of(log[0].timestamp_ms - 1), kNotFound, "no snapshot");
  EXPECT_EQ(Run("SELECT * FROM t"), Lines{"1,"});
  EXPECT_EQ(Run("SELECT * FROM t VERSION AS OF 'side'"), (Lines{"1,", "3,"}));
  EXPECT_EQ(Run("SELECT * FROM t.branch_side"), (Lines{"1,", "3,"}));
  EXPECT_EQ(Run("SELECT * FROM t VERSION AS OF 'old'"), Lines{"1"});
  EXPECT_EQ(Run(fmt::format("SELECT * FROM t VERSION AS OF {}", first)), Lines{"1"});
}

}  // namespace
}  // namespace bergy
