#include <parquet/file_reader.h>

#include <fstream>

#include "base/random.h"
#include "built_table.h"
#include "iceberg/codec/avro.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/codec/variant.h"
#include "iceberg/io/location.h"
#include "iceberg/io/reading/orc_streams.h"

namespace bergy {
namespace {

class FileFormats : public BuiltTable {
 protected:
  void Overwrite(const ContentFile& file, std::string_view bytes) {
    std::ofstream(NormalForm(file.path), std::ios::binary) << bytes;
  }

  // Commits a file that no Iceberg writer made.
  ContentFile Import(const char* format, int64_t rows, std::string_view bytes) {
    ContentFile file = DataFile(sql_.folder().location() + '/' + RandomUuid(), rows);
    file.format = format;
    files_.WriteFile(file.path, bytes);
    Append(table(), {file});
    return file;
  }

  void MapColumns(const std::vector<std::string>& names) {
    std::vector<std::string> fields;
    for (const std::string& name : names) {
      fields.push_back(fmt::format(R"({{"field-id": {}, "names": ["{}"]}})",
                                   IdOfColumn(*table().metadata, name), name));
    }
    SetProperties(table(), {{"schema.name-mapping.default", '[' + Join(fields, ",") + ']'}});
  }
};

// A file of one record, which has these fields.
std::string AvroRecord(const std::string& fields, std::string_view record,
                       avro::Compression compression = {}) {
  avro::FileWriter file(R"({"type": "record", "name": "r", "fields": [)" + fields + "]}", {}, 1,
                        compression);
  file.NextRecord() += record;
  return std::move(file).Finish();
}

std::string AvroColumn(const std::string& type, std::string_view value) {
  return AvroRecord(R"({"name": "c", "field-id": 1, "type": )" + type + '}', value);
}

class EachFormat : public FileFormats, public testing::WithParamInterface<std::string> {
 protected:
  void Create(const std::string& columns, const std::string& properties = "'format-version'='2'") {
    Run(fmt::format("CREATE TABLE t ({}) USING {} TBLPROPERTIES ({})", columns, GetParam(),
                    properties));
  }
};

INSTANTIATE_TEST_SUITE_P(Stored, EachFormat, testing::Values("orc", "avro"),
                         [](const auto& test) { return test.param; });

TEST_P(EachFormat, HoldsEqualityDeletes) {
  Create("id INT, s STRUCT<u: INT, v: STRING>");
  Run("INSERT INTO t VALUES (1, struct(1, 'a')), (2, struct(2, 'b')), (3, NULL), (4, struct(4, "
      "'d'))");
  const ContentFile keys = EqualityDeletes({"s.v"}, {{Nested({"b"})}, {Nested({kNull})}});
  EXPECT_EQ(keys.format, Upper(GetParam()));
  CommitDeletes({keys});
  Run("ALTER TABLE t DROP COLUMN s; INSERT INTO t VALUES (5)");
  EXPECT_EQ(Run("SELECT id FROM t ORDER BY id"), (Lines{"1", "4", "5"}));
}

TEST_P(EachFormat, KeepsPositionsAcrossThePartsOfAFile) {
  Create("id BIGINT, s STRING",
         "'write.orc.stripe-size-bytes'='1000000', 'write.orc.compression-codec'='none',"
         "'write.avro.compression-codec'='uncompressed', 'write.delete.mode'='merge-on-read'");
  Run("SET threads = 3; INSERT INTO t SELECT id, md5(string(id)) FROM range(300000)");
  ASSERT_EQ(DataFiles().size(), 1);
  ASSERT_GT(DataFiles()[0].size, 9 << 20);
  Run("DELETE FROM t WHERE id % 3 = 0 OR id BETWEEN 100000 AND 199999");
  EXPECT_EQ(Run("SELECT count(*), count_if(id = _pos AND s = md5(string(id))) FROM t"),
            Lines{"133333,133333"});
}

TEST_P(EachFormat, ComesNearTheTargetSize) {
  Create("id BIGINT, s STRING", "'write.target-file-size-bytes'='500000'");
  Run("INSERT INTO t SELECT id, md5(string(id)) FROM range(100000)");
  const std::vector<ContentFile> files = DataFiles();
  ASSERT_GE(files.size(), 3);
  for (size_t i = 0; i < files.size(); ++i) {
    EXPECT_EQ(files[i].size, LocalFileIO()->Open(files[i].path)->size());
    if (i + 1 < files.size()) {
      EXPECT_NEAR(files[i].size, 500'000, 125'000);
    }
  }
}

TEST_P(EachFormat, RefusesAFileThatIsCutShort) {
  Create("id INT, l ARRAY<STRING>");
  Run("INSERT INTO t VALUES (1, array('a')), (2, NULL)");
  const ContentFile file = DataFiles().at(0);
  const std::string whole = LocalFileIO()->ReadFile(file.path);
  for (size_t size = whole.size() - 1; size < whole.size();
       size -= whole.size() - size < 60 ? 1 : 37) {
    Overwrite(file, whole.substr(0, size));
    EXPECT_ERROR(Run("SELECT * FROM t"), kCorrupt, FileName(file.path)) << size;
  }
}

TEST_F(FileFormats, DamagedAvroGivesRowsOrAnError) {
  Run("CREATE TABLE t (d DECIMAL(5,1), t TIME, m MAP<STRING, ARRAY<STRUCT<i: INT>>>) USING avro"
      " TBLPROPERTIES ('write.avro.compression-codec'='uncompressed');"
      "INSERT INTO t SELECT id, '01:02:03', map('k', array(struct(id), NULL)) FROM range(100)");
  const ContentFile file = DataFiles().at(0);
  const int refused =
      CountRefusedDamage(LocalFileIO()->ReadFile(file.path), 300, [&](std::string_view bytes) {
        Overwrite(file, bytes);
        Run("SELECT * FROM t");
      });
  EXPECT_GT(refused, 150);
}

TEST_F(FileFormats, AvroHasLimits) {
  Run("CREATE TABLE t (c ARRAY<ARRAY<INT>>)");
  const ContentFile file = Import("AVRO", 1, "");
  const auto read = [&](const std::string& bytes) {
    Overwrite(file, bytes);
    Run("SELECT * FROM t");
  };
  const auto arrays = [](int depth, std::string items) {
    while (depth-- > 0) items = R"({"type": "array", "items": )" + items + '}';
    return items;
  };
  EXPECT_ERROR(read(AvroColumn(arrays(100, R"("int")"), "")), kCorrupt, "schema is too large");

  // Each inner array claims as many nulls as there are bytes left.
  std::string nulls;
  avro::PutLong(nulls, 100'000);
  for (int i = 100'000; i > 0; --i) {
    avro::PutLong(nulls, i);
    avro::PutLong(nulls, 0);
  }
  EXPECT_ERROR(read(AvroColumn(arrays(2, R"("null")"), nulls + '\0')), kCorrupt, "damaged");

  const Lines nothing(1000, R"({"name": "n", "type": "null"})");
  EXPECT_ERROR(read(AvroRecord(Join(nothing, ","), "")), kCorrupt, "fields that hold nothing");

  const std::string whole = AvroColumn(arrays(2, R"("int")"), {"\0", 1});
  std::string huge = whole.substr(0, avro::FileReader(whole).header_size()) + '\2';
  avro::PutLong(huge, int64_t{1} << 40);
  EXPECT_ERROR(read(huge), kCorrupt, "larger than 256 MB");

  EXPECT_ERROR(read(AvroColumn(R"(["int", "string"])", "")), kUnsupported, "union");
  EXPECT_ERROR(Decompress(Codec::kZstd, Compress(Codec::kZstd, std::string(2 << 20, 'x')), 1 << 20),
               kCorrupt, "expands beyond 1 MB");
}

TEST_F(FileFormats, AvroWithoutIdsIsReadByTheNameMapping) {
  Run("CREATE TABLE t (e STRING, at TIMESTAMP_NTZ, d DECIMAL(9,2), m MAP<STRING, INT>, gone INT)");
  // The map's block gives its size in bytes, and the union has its null last.
  Import("AVRO", 1,
         AvroRecord(R"(
      {"name": "other", "type": {"type": "array", "items": "double"}},
      {"name": "m", "type": [{"type": "map", "values": "int"}, "null"]},
      {"name": "d", "type": {"type": "bytes", "logicalType": "decimal", "precision": 4, "scale": 2}},
      {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
      {"name": "e", "type": {"type": "enum", "name": "e", "symbols": ["X", "Y"]}})",
                    Bytes("00  00 01 06 02 6B 0E 00  04 FE 0C  01  02")));
  EXPECT_ERROR(Run("SELECT * FROM t"), kInvalid, "no name mapping");
  MapColumns({"e", "at", "d", "m", "gone"});
  EXPECT_EQ(Run("SELECT e, at, d, m['k'], gone FROM t"),
            Lines{"Y,1969-12-31 23:59:59.999,-5.00,7,"});
}

TEST_F(FileFormats, OrcWithoutIdsIsReadByTheNameMapping) {
  std::string bytes;
  const auto type = orc::Type::buildTypeFromString("struct<other:int,c:char(3),n:tinyint>");
  const auto output = MakeOrcOutput([&](std::string_view more) { bytes += more; });
  const auto writer = orc::createWriter(*type, output.get(), {});
  const auto batch = writer->createRowBatch(1);
  const auto& columns = dynamic_cast<orc::StructVectorBatch&>(*batch).fields;
  std::string text = "a  ";
  dynamic_cast<orc::LongVectorBatch&>(*columns[0]).data[0] = 9;
  dynamic_cast<orc::StringVectorBatch&>(*columns[1]).data[0] = text.data();
  dynamic_cast<orc::StringVectorBatch&>(*columns[1]).length[0] = 3;
  dynamic_cast<orc::LongVectorBatch&>(*columns[2]).data[0] = -7;
  batch->numElements = 1;
  writer->add(*batch);
  writer->close();

  Run("CREATE TABLE t (n BIGINT, c STRING)");
  Import("ORC", 1, bytes);
  MapColumns({"n", "c"});
  EXPECT_EQ(Run("SELECT * FROM t"), Lines{"-7,a"});
}

TEST_F(FileFormats, AnOrcUpperBoundMayStopAtMilliseconds) {
  Run("CREATE TABLE t (at TIMESTAMP_NTZ) USING orc");
  ContentFile file = WriteRows(*table().metadata, files_, {{int64_t{1'000'500}}}).at(0);
  file.metrics.at(0).lower = file.metrics.at(0).upper = LittleEndianBytes(int64_t{1'000'000});
  Append(table(), {file});
  EXPECT_EQ(Run("SELECT max(at) FROM t WHERE at > '1970-01-01 00:00:01'"),
            Lines{"1970-01-01 00:00:01.0005"});
}

TEST_F(FileFormats, ParquetMarksVariantsAndShapes) {
  Run("CREATE TABLE t (u VOID, s STRUCT<v: VARIANT>, a GEOMETRY, b GEOMETRY(3857),"
      " c ARRAY<GEOGRAPHY('srid:4269', karney)>) TBLPROPERTIES ('format-version'='3');"
      "INSERT INTO t VALUES (NULL, NULL, NULL, NULL, NULL)");
  const auto footer =
      parquet::ParquetFileReader::OpenFile(NormalForm(DataFiles().at(0).path))->metadata();
  const parquet::SchemaDescriptor& schema = *footer->schema();
  ASSERT_EQ(schema.num_columns(), 5);
  const parquet::schema::Node& metadata = *schema.Column(0)->schema_node();
  EXPECT_EQ(metadata.path()->ToDotString(), "s.v.metadata");
  EXPECT_EQ(metadata.field_id(), -1);
  EXPECT_TRUE(metadata.is_required());
  EXPECT_TRUE(metadata.parent()->logical_type()->is_variant());
  EXPECT_EQ(metadata.parent()->field_id(), Number(IdOfColumn(*table().metadata, "s.v")));
  EXPECT_EQ(schema.Column(2)->logical_type()->ToString(), "Geometry(crs=)");
  EXPECT_EQ(schema.Column(3)->logical_type()->ToString(), "Geometry(crs=srid:3857)");
  EXPECT_EQ(schema.Column(4)->logical_type()->ToString(),
            "Geography(crs=srid:4269, algorithm=karney)");
}

// Table `t` has one variant, which is stored as the struct of another table with the same field id.
class Shredded : public FileFormats {
 protected:
  void Store(const std::string& typed, const std::string& rows) {
    Run(fmt::format(
        "CREATE TABLE parts (v STRUCT<metadata: BINARY, value: BINARY, typed_value: {}>) {};"
        "INSERT INTO parts VALUES {}; CREATE TABLE t (v VARIANT) USING avro {}",
        typed, kVersion, rows, kVersion));
    const Table parts = LoadTable(catalog_, {{"default"}, "parts"});
    Append(table(), {ReadLiveEntries(parts, parts.metadata->Head()).at(0).file});
  }

  // The bytes of each row, as a copy of the table stores them.
  Lines Copied() {
    Run("INSERT OVERWRITE t SELECT * FROM t");
    Lines rows;
    const std::string file = LocalFileIO()->ReadFile(DataFiles().at(0).path);
    avro::FileReader(file).ForEachRecord([&](avro::Decoder& in) {
      std::string& row = rows.emplace_back();
      for (int parts = in.Long() == 0 ? 0 : 2; parts > 0; --parts) row += in.Bytes();
    });
    return rows;
  }

  static constexpr const char* kVersion = "TBLPROPERTIES ('format-version'='3')";
};

TEST_F(Shredded, AnObjectIsItsTypedFieldsAndTheRest) {
  using enum Type::Kind;
  // The dictionary is [a, z]. The rest is {z: true}, or wrongly {a: true}.
  Store(
      "STRUCT<a: STRUCT<value: BINARY, typed_value: DECIMAL(9,2)>, t: STRUCT<typed_value: "
      "TIMESTAMPTZ_NS>, l: STRUCT<typed_value: ARRAY<STRUCT<value: BINARY, typed_value: INT>>>>",
      "(struct(X'0102000102617A', X'020101000104', struct(struct(NULL, -1.5),"
      " struct('1970-01-01 00:00:00.000000001'),"
      " struct(array(struct(NULL, 7), struct(X'08', NULL), struct(NULL, NULL)))))),"
      "(struct(X'0102000102617A', X'020100000104',"
      " struct(struct(NULL, NULL), struct(NULL), struct(NULL)))),"
      "(struct(X'010000', X'04', NULL)), (struct(X'0100', NULL, NULL)), (NULL)");
  const Variant list{.kind = kList, .items = {{kLong, 7}, {kBoolean, Literal(false)}, {}}};
  const Variant object{
      .kind = kStruct,
      .items = {{kDecimal, Int128{-150}, 2}, {kTimestampTzNs, 1}, list, {kBoolean, Literal(true)}},
      .keys = {"a", "t", "l", "z"}};
  EXPECT_EQ(Copied(), (Lines{EncodeVariant(object), EncodeVariant({kStruct}), Bytes("01 00 00 04"),
                             EncodeVariant({}), ""}));
}

TEST_F(Shredded, APrimitiveCannotBeInBothParts) {
  Store("INT", "(struct(X'010000', X'04', 1))");
  EXPECT_ERROR(Copied(), kCorrupt, "both a value and a typed_value");
}

TEST_F(FileFormats, ShapesKeepTheirBytesAndGetNoBounds) {
  // A point in big-endian WKB, which DuckDB's own reader would turn round.
  const std::string point = "00000000013FF00000000000004000000000000000";
  const auto share = [&](const char* from, const char* to) {
    const Table source = LoadTable(catalog_, {{"default"}, from});
    const ContentFile file = ReadLiveEntries(source, source.metadata->Head()).at(0).file;
    Append(LoadTable(catalog_, {{"default"}, to}), {DataFile(file.path, 1)});
  };
  for (const char* format : {"parquet", "orc", "avro"}) {
    SCOPED_TRACE(format);
    Run(fmt::format(
        "DROP TABLE IF EXISTS t; DROP TABLE IF EXISTS b;"
        "CREATE TABLE b (g ARRAY<BINARY>, h BINARY); INSERT INTO b VALUES (array(X'{0}'), X'{0}');"
        "CREATE TABLE t (g ARRAY<GEOMETRY>, h GEOGRAPHY) USING {1} TBLPROPERTIES "
        "('format-version'='3')",
        point, format));
    share("b", "t");
    Run("INSERT OVERWRITE t SELECT * FROM t");
    const ColumnMetrics metrics = *DataFiles().at(0).FindMetrics(FieldId{2});
    EXPECT_EQ(metrics.values, 1);
    EXPECT_FALSE(metrics.lower || metrics.upper);
    Run("ALTER TABLE t SET TBLPROPERTIES ('write.format.default'='parquet');"
        "INSERT OVERWRITE t SELECT * FROM t; DELETE FROM b");
    share("t", "b");
    EXPECT_EQ(Run("SELECT g[0], h FROM b"), Lines{point + ',' + point});
  }
}

TEST_F(FileFormats, NanosecondsPruneByPartitionsAndBounds) {
  for (const char* transform : {"years", "months", "days", "hours", "identity"}) {
    SCOPED_TRACE(transform);
    Run(fmt::format(
        "CREATE OR REPLACE TABLE t (at TIMESTAMP_NS) PARTITIONED BY ({}(at))"
        " TBLPROPERTIES ('format-version'='3', 'write.metadata.metrics.default'='none')",
        transform));
    Run("INSERT INTO t VALUES ('1969-12-31 23:59:59.999999999'), ('2023-12-31 23:59:59.999999999'),"
        " ('2024-01-01 00:00:00')");
    const std::string query = "SELECT * FROM t WHERE at = '2023-12-31 23:59:59.999999999'";
    EXPECT_EQ(Run(query), Lines{"2023-12-31 23:59:59.999999999"});
    EXPECT_TRUE(Report(query).ends_with("1 of 3 data files, 0 delete files"));
  }
  Run("CREATE OR REPLACE TABLE t (at TIMESTAMPTZ_NS) TBLPROPERTIES "
      "('write.metadata.metrics.default'='full');"
      "INSERT INTO t VALUES ('2024-01-01 00:00:00.000000001');"
      "INSERT INTO t VALUES ('2024-01-01 00:00:00.000000002')");
  EXPECT_TRUE(
      Report("SELECT * FROM t WHERE at > CAST('2024-01-01 00:00:00.000000001' AS TIMESTAMPTZ_NS)")
          .ends_with("1 of 2 data files, 0 delete files"));
}

TEST_F(FileFormats, OrcBoundsOfNanosecondsMayBeInMicroseconds) {
  Run("CREATE TABLE t (at TIMESTAMP_NS) USING orc TBLPROPERTIES ('format-version'='3')");
  constexpr int64_t kMicros = 1'704'067'200'000'000;
  ContentFile file = WriteRows(*table().metadata, files_, {{kMicros * 1000 + 1}}).at(0);
  file.metrics.at(0).lower = file.metrics.at(0).upper = LittleEndianBytes(kMicros);
  Append(table(), {file});
  EXPECT_EQ(Run("SELECT * FROM t WHERE at > '2020-01-01'"), Lines{"2024-01-01 00:00:00.000000001"});
}

TEST(Defaults, KeepTheirNanoseconds) {
  const auto parsed = [](const char* type, const std::string& text) {
    return InitialDefault({.type = ParseTypeName(type), .initial_default = JsonString(text)});
  };
  EXPECT_EQ(parsed("timestamp_ns", "1969-12-31T23:59:59.999999999"), Literal(-1));
  EXPECT_EQ(parsed("timestamptz_ns", "1970-01-01T01:00:00.0000012+01:00"), Literal(1200));
  EXPECT_ERROR(parsed("timestamp_ns", "2300-01-01T00:00:00"), kCorrupt, "is not a timestamp_ns");
  EXPECT_ERROR(parsed("variant", "1"), kCorrupt, "can only default to NULL");
}

TEST_F(FileFormats, AnEncryptedFileIsRefused) {
  Run("CREATE TABLE t (c INT) USING avro");
  ContentFile file = WriteRows(*table().metadata, files_, {{1}}).at(0);
  file.key_metadata = "key";
  Append(table(), {file});
  EXPECT_ERROR(Run("SELECT * FROM t"), kUnsupported, "is encrypted");
}

}  // namespace
}  // namespace bergy
