#include <arrow/util/key_value_metadata.h>

#include <limits>
#include <regex>

#include "iceberg/codec/json.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/write/delete_writer.h"
#include "writer_fixture.h"

namespace bergy {
namespace {

std::vector<Field> EveryType() {
  std::vector<Field> columns;
  for (const char* type : {"boolean", "int", "long", "float", "double", "decimal(9,2)",
                           "decimal(18,2)", "decimal(20,2)", "date", "time", "timestamp",
                           "timestamptz", "string", "uuid", "fixed[3]", "binary"}) {
    columns.push_back(Column(type, type));
  }
  return columns;
}

Row EveryValue(int n) {
  const std::string letter(1, static_cast<char>(n < 0 ? 'a' : 'z'));
  const char byte = static_cast<char>(n < 0 ? 0x01 : 0xF0);
  return {Literal(n > 0),
          n,
          int64_t{n} << 40,
          n * 1.5,
          n * 1e100,
          Int128{n} * 500,
          Int128{n} << 50,
          Int128{n} << 65,
          n,
          n + 5,
          n,
          n,
          letter,
          std::string(16, byte),
          std::string(3, byte),
          std::string(2, byte)};
}

TEST_F(Writer, EveryPrimitiveTypeComesBackWithItsBounds) {
  Define(EveryType());
  const std::vector<Row> rows = {EveryValue(1), Row(fields().size()), EveryValue(-1)};
  const ContentFile file = Write(rows, 2).at(0);
  ExpectRows(file, fields(), rows);
  ASSERT_EQ(file.metrics.size(), fields().size());
  const auto group = Footer(file);
  for (size_t i = 0; i < fields().size(); ++i) {
    const Type& type = fields()[i].type;
    const ColumnMetrics expected{fields()[i].id,
                                 group->RowGroup(0)->ColumnChunk(i)->total_compressed_size(),
                                 3,
                                 1,
                                 type.is_floating() ? std::optional(0) : std::nullopt,
                                 ToBytes(rows[2][i], type),
                                 ToBytes(rows[0][i], type)};
    EXPECT_EQ(file.metrics[i], expected) << ToString(type);
  }
  EXPECT_EQ(file.sort_order_id, 0);
  EXPECT_EQ(file.split_offsets, std::vector<int64_t>{4});
}

TEST_F(Writer, StoresTypesAsTheSpecSays) {
  Define(EveryType());
  const auto footer = Footer(Write({EveryValue(1)}).at(0));
  const auto column = [&](const char* name) {
    return footer->schema()->Column(footer->schema()->ColumnIndex(name));
  };
  EXPECT_EQ(column("decimal(9,2)")->physical_type(), parquet::Type::INT32);
  EXPECT_EQ(column("decimal(18,2)")->physical_type(), parquet::Type::INT64);
  EXPECT_EQ(column("decimal(20,2)")->type_length(), 9);
  EXPECT_EQ(column("uuid")->type_length(), 16);
  EXPECT_TRUE(column("uuid")->logical_type()->is_UUID());
  constexpr auto kMicros = parquet::LogicalType::TimeUnit::MICROS;
  EXPECT_TRUE(column("time")->logical_type()->Equals(*parquet::LogicalType::Time(false, kMicros)));
  for (const bool utc : {false, true}) {
    EXPECT_TRUE(column(utc ? "timestamptz" : "timestamp")
                    ->logical_type()
                    ->Equals(*parquet::LogicalType::Timestamp(utc, kMicros)));
  }
  ASSERT_EQ(footer->key_value_metadata()->keys(), std::vector<std::string>{"iceberg.schema"});
  EXPECT_EQ(SchemaFromJson(ParseJson(footer->key_value_metadata()->value(0))), table_.schema());
}

TEST_F(Writer, NestedFieldsHaveIdsAndOnlyStructFieldsHaveCounts) {
  Define({Column("s", StructType({Required(Column("v", "double")), Column("u", "uuid")})),
          Column("l", ListType(ParseTypeName("int"))),
          Column("m", MapType(ParseTypeName("string"), ParseTypeName("long")))});
  const std::vector<Row> rows = {
      {kNull, kNull, kNull},
      {Nested({1.0, std::string(16, 'u')}), Nested({1, kNull}), Nested({"k", 2, "j", kNull})},
      {kNull, Nested({}), Nested({})}};
  const ContentFile file = Write(rows, 1).at(0);
  ExpectRows(file, fields(), rows);

  const auto footer = Footer(file);
  std::vector<std::string> paths;
  for (int i = 0; i < footer->num_columns(); ++i) {
    const auto& column = *footer->schema()->Column(i);
    paths.push_back(fmt::format("{} {} {}", footer->schema()->GetColumnRoot(i)->field_id(),
                                column.path()->ToDotString(), column.schema_node()->field_id()));
  }
  EXPECT_EQ(paths, (std::vector<std::string>{"1 s.v 4", "1 s.u 5", "2 l.list.element 6",
                                             "3 m.key_value.key 7", "3 m.key_value.value 8"}));

  const ColumnMetrics v = MetricsOf(file, "s.v");
  EXPECT_EQ(v.values, 3);
  EXPECT_EQ(v.nulls, 2);
  EXPECT_EQ(v.lower, LittleEndianBytes(1.0));
  for (const char* name : {"l.element", "m.key", "m.value"}) {
    const ColumnMetrics metrics = MetricsOf(file, name);
    EXPECT_EQ(metrics, (ColumnMetrics{IdOfColumn(table_, name), metrics.size.value()}));
  }
}

TEST_F(Writer, WhatLiesUnderANullListIsLeftOut) {
  Define({Column("l", ListType({Type::Kind::kString}))});
  const Row first = {Nested({"a", kNull})};
  const Row last = {Nested({"d"})};
  const auto batch = MakeBatch(fields(), {first, {Nested({"b", "c"})}, {Nested({})}, last});
  const auto lists = batch->column_data(0)->Copy();
  lists->buffers[0] = arrow::Buffer::FromString("\x0D");
  lists->null_count = 1;
  TableWriter writer(table_, files_, {});
  writer.Write(arrow::RecordBatch::Make(batch->schema(), 4, arrow::ArrayDataVector{lists}));
  ExpectRows(writer.Finish().at(0), fields(), {first, {kNull}, {Nested({})}, last});
}

TEST_F(Writer, RowsOfEveryTypeWaitOnDiskForTheirPartition) {
  std::vector<Field> columns = EveryType();
  columns.push_back(Column("part", "int"));
  Define(columns, {By("part")});
  std::vector<Row> rows;
  std::vector<std::vector<Row>> parts(20);
  for (int i = 0; i < 4000; ++i) {
    Row& row = rows.emplace_back(i % 7 == 0 ? Row(columns.size() - 1) : EveryValue((i % 9) - 4));
    row.emplace_back(i % 20);
    parts[i % 20].push_back(row);
  }
  TableWriter writer(table_, files_, {Threads(3), 200'000});
  writer.Write(MakeBatch(fields(), rows)->Slice(0));
  const std::vector<ContentFile> files = writer.Finish();
  ASSERT_EQ(files.size(), parts.size());
  for (const ContentFile& file : files)
    ExpectRows(file, fields(), parts[file.partition.values[0].integer()]);
}

TEST_F(Writer, NoRowsMakeNoFile) {
  Define({Column("c", "int")}, {By("c")});
  TableWriter writer(table_, files_, {});
  writer.Write(MakeBatch(fields(), {}));
  EXPECT_TRUE(writer.Finish().empty());
  EXPECT_TRUE(folder_.Files().empty());
}

TEST_F(Writer, ManyTinyBatchesMakeOneGroup) {
  Define(EveryType());
  std::vector<Row> rows;
  for (int i = 0; i < 600; ++i) rows.push_back(EveryValue(i % 3 - 1));
  const ContentFile file = Write(rows, 1).at(0);
  ExpectRows(file, fields(), rows);
  EXPECT_EQ(file.split_offsets.size(), 1);
}

TEST_F(Writer, NanIsCountedAndIsNeverABound) {
  const ContentFile file = WriteColumn("double", {{kNan}, {3.0}});
  EXPECT_EQ(file.metrics.at(0).nans, 1);
  EXPECT_EQ(file.metrics[0].lower, LittleEndianBytes(3.0));
  EXPECT_EQ(file.metrics[0].upper, LittleEndianBytes(3.0));
  EXPECT_FALSE(Footer(file)->RowGroup(0)->ColumnChunk(0)->statistics()->HasMinMax());
  EXPECT_EQ(BoundsOf("float", {{kNan}, {kNull}}, "full"), Bounds());
}

TEST_F(Writer, NegativeZeroComesBeforeZero) {
  const Bounds both(LittleEndianBytes(-0.0), LittleEndianBytes(0.0));
  EXPECT_EQ(BoundsOf("double", {{0.0}, {-0.0}}, "full"), both);
  EXPECT_EQ(BoundsOf("double", {{-0.0}, {0.0}}, "full"), both);
  EXPECT_EQ(BoundsOf("float", {{-0.0}}, "full").second, LittleEndianBytes(-0.0F));
}

TEST_F(Writer, TruncatedBoundsStillEncloseTheValues) {
  EXPECT_EQ(BoundsOf("string", {{"aéz"}}, "truncate(2)"), Bounds("aé", "aê"));
  EXPECT_EQ(BoundsOf("string", {{"aé"}}, "truncate(2)"), Bounds("aé", "aé"));
  EXPECT_EQ(BoundsOf("string", {{""}, {"é"}, {"z"}}, "truncate(2)"), Bounds("", "é"));
  EXPECT_EQ(BoundsOf("binary", {{Bytes("01 FF 07")}}, "truncate(2)"),
            Bounds(Bytes("01 FF"), Bytes("02")));
  EXPECT_EQ(BoundsOf("binary", {{Bytes("FF FF 07")}}, "truncate(2)"),
            Bounds(Bytes("FF FF"), std::nullopt));
  EXPECT_EQ(BoundsOf("fixed[3]", {{"abc"}}, "truncate(2)"), Bounds("abc", "abc"));
  EXPECT_EQ(BoundsOf("int", {{-1}}, "truncate(2)").first, Bytes("FF FF FF FF"));
}

TEST_F(Writer, EachMetricsModeRecordsItsShare) {
  Define({Column("n", "string"), Column("c", "string"), Column("t", "string"),
          Column("s", StructType({Column("f", "string")}))},
         {},
         {{"write.metadata.metrics.column.n", "none"},
          {"write.metadata.metrics.column.c", "Counts"},
          {"write.metadata.metrics.column.s.f", "full"}});
  const std::string text(20, 'a');
  const ContentFile file = Write({{text, text, text, Nested({text})}}).at(0);
  EXPECT_EQ(file.FindMetrics(IdOfColumn(table_, "n")), nullptr);
  const ColumnMetrics counts = MetricsOf(file, "c");
  EXPECT_EQ(counts, (ColumnMetrics{IdOfColumn(table_, "c"), counts.size.value(), 1, 0}));
  EXPECT_EQ(MetricsOf(file, "t").upper, std::string(15, 'a') + 'b');
  EXPECT_EQ(MetricsOf(file, "s.f").upper, text);
}

TEST_F(Writer, WideTablesHaveMetricsForTheirFirstAndSortedColumns) {
  Define({Column("s", StructType({Column("x", "int"), Column("y", "int")})), Column("a", "int"),
          Column("b", "int")},
         {}, {{"write.metadata.metrics.max-inferred-column-defaults", "3"}});
  const auto bounded = [&] {
    std::string names;
    const ContentFile file = Write({{Nested({1, 2}), 3, 4}}).at(0);
    for (const ColumnMetrics& metrics : file.metrics) {
      if (metrics.lower) names += FindField(fields(), metrics.id)->name;
    }
    return names;
  };
  EXPECT_EQ(bounded(), "abx");
  table_.properties["write.metadata.metrics.default"] = "truncate(4)";
  EXPECT_EQ(bounded(), "abxy");
  table_ = Apply(table_, ReplaceSortOrder(table_, {{By("a", "bucket[2]")}, {By("s.y")}}));
  table_.properties["write.metadata.metrics.default"] = "counts";
  EXPECT_EQ(bounded(), "y");
  table_.properties["write.metadata.metrics.column.s.y"] = "none";
  EXPECT_EQ(bounded(), "");
}

TEST_F(Writer, EachPartitionGetsOneFile) {
  Define({Column("s", StructType({Required(Column("at", "timestamptz"))})), Column("d", "double")},
         {By("s.at", "day"), By("d")});
  const std::vector<Row> rows = {{Nested({-1}), kNan}, {Nested({-2}), kNan}, {Nested({0}), kNan},
                                 {kNull, kNan},        {kNull, 0.0},         {kNull, -0.0},
                                 {kNull, kNull},       {kNull, kNull},       {Nested({-3}), kNan}};
  for (const int64_t batch_rows : {1, 4, 100}) {
    std::vector<Row> found;
    for (const ContentFile& file : Write(rows, batch_rows)) {
      found.push_back({FolderOf(file), Nested(file.partition.values), file.record_count});
    }
    EXPECT_EQ(found,
              (std::vector<Row>{{"/db/t/data/s.at_day=null/d=null", Nested({kNull, kNull}), 2},
                                {"/db/t/data/s.at_day=null/d=-0.0", Nested({kNull, -0.0}), 1},
                                {"/db/t/data/s.at_day=null/d=0.0", Nested({kNull, 0.0}), 1},
                                {"/db/t/data/s.at_day=null/d=NaN", Nested({kNull, kNan}), 1},
                                {"/db/t/data/s.at_day=1969-12-31/d=NaN", Nested({-1, kNan}), 3},
                                {"/db/t/data/s.at_day=1970-01-01/d=NaN", Nested({0, kNan}), 1}}));
  }
}

TEST_F(Writer, FolderNamesAreEscapedAndShortWhileValuesStayWhole) {
  Define({Column("a#b", "string")}, {By("a#b")});
  const std::string slashes(500, '/');
  const auto files = Write({{kNull}, {slashes}, {"null"}, {"x" + slashes}, {"x/y z"}});
  ASSERT_EQ(files.size(), 5);
  EXPECT_EQ(FolderOf(files[4]), "/db/t/data/a%23b=x%2Fy+z");
  EXPECT_EQ(FolderOf(files[0]), FolderOf(files[2]));
  EXPECT_NE(files[0].partition, files[2].partition);
  EXPECT_EQ(files[1].partition.values, Row{slashes});
  for (const ContentFile& file : {files[1], files[3]}) {
    EXPECT_LT(FileName(FolderOf(file)).size(), 255);
    EXPECT_TRUE(FolderOf(file).ends_with("%2F"));
  }
}

TEST_F(Writer, AVoidFieldWhoseColumnIsGoneIsNull) {
  Define({Column("c", "int")});
  table_.specs[0].fields = {{FieldId{9}, FieldId{1000}, "p", {Transform::Kind::kVoid}}};
  const ContentFile file = Write({{1}}).at(0);
  EXPECT_EQ(file.partition.values, Row(1));
  EXPECT_EQ(FolderOf(file), "/db/t/data");
}

TEST_F(Writer, LocationsFollowTheProperties) {
  Define({Column("p", "int")}, {By("p")}, {{"write.data.path", folder_.location() + "/db/t2/"}});
  const auto expect = [&](std::string_view pattern) {
    const std::string path = Write({{1}}).at(0).path.substr(folder_.location().size());
    const std::string whole = fmt::format(fmt::runtime(pattern), "([01]{4}/){3}[01]{8}");
    EXPECT_TRUE(std::regex_match(path, std::regex(whole + R"([-0-9a-f]+\.parquet)"))) << path;
  };
  expect("/db/t2/p=1/");
  table_.properties["write.object-storage.enabled"] = "true";
  expect("/db/t2/{}/db/t/p=1/");
  table_.properties.erase("write.data.path");
  expect("/db/t/data/{}/p=1/");
  table_.properties["write.object-storage.partitioned-paths"] = "false";
  expect("/db/t/data/{}-");
}

TEST_F(Writer, RefusesTablesThatItCannotWrite) {
  const auto open = [&] { TableWriter(table_, files_, {}); };
  Define({Column("c", "int")}, {},
         {{"write.format.default", "orc"}, {"write.orc.compression-codec", "lzo"}});
  EXPECT_ERROR(open(), kUnsupported, "write.orc.compression-codec");
  Define({Column("c", ListType({Type::Kind::kUnknown}))}, {}, {{"format-version", "3"}});
  EXPECT_ERROR(open(), kUnsupported, "files cannot hold type list<unknown>");
  Define({Column("c", "int")}, {By("c")});
  table_.properties["encryption.key-id"] = "k";
  EXPECT_ERROR(open(), kUnsupported, "encryption.key-id");
  EXPECT_ERROR(WriteDeletionVectors(table_, files_, {}), kUnsupported, "encryption.key-id");
  table_.properties = {{"write.target-file-size-bytes", "big"}};
  EXPECT_ERROR(open(), kInvalid, "write.target-file-size-bytes");
  table_.properties = {};
  table_.specs[0].fields[0] = {FieldId{1}, FieldId{1000}, "z", ParseTransform("zorder")};
  EXPECT_ERROR(open(), kUnsupported, "zorder");
}

TEST_F(Writer, RefusesRowsThatDoNotFit) {
  Define({Required(Column("c", "long"))}, {By("c", "truncate[10]")});
  EXPECT_ERROR(Write({{kNull}}), kInvalid, "'c'");
  EXPECT_ERROR(Write({{1}, {std::numeric_limits<int64_t>::min()}}), kInvalid, "does not fit");
  EXPECT_ERROR(TableWriter(table_, files_, {}).Write(MakeBatch({Column("c", "int")}, {{1}})),
               kInvalid, "int32");
}

// Local storage whose `steps`th creation, append or close fails.
class FailingIO : public FileIO {
 public:
  explicit FailingIO(int steps) : steps_(steps) {}

  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    Step();
    return std::make_unique<Output>(*this, io_->Create(location));
  }
  std::shared_ptr<InputFile> Open(const std::string& location) override {
    return io_->Open(location);
  }
  void Delete(const std::string& location) override { io_->Delete(location); }
  std::vector<std::string> List(const std::string& folder) override { return io_->List(folder); }

 private:
  struct Output : OutputFile {
    Output(FailingIO& io, std::unique_ptr<OutputFile> file) : io(io), file(std::move(file)) {}
    void Append(std::string_view /*bytes*/) override { io.Step(); }
    void Close() override { io.Step(); }
    FailingIO& io;
    std::unique_ptr<OutputFile> file;
  };

  void Step() {
    if (--steps_ == 0) throw Error(ErrorCode::kCancelled, "the disk gave up");
  }

  int steps_;
  std::shared_ptr<FileIO> io_ = LocalFileIO();
};

TEST_F(Writer, AStorageErrorComesOutUnchangedAndLeavesNoFiles) {
  Define({Column("c", "long")}, {By("c")});
  for (int step = 1; step <= 30; ++step) {
    const auto write = [&] {
      PendingFiles files(std::make_shared<FailingIO>(step));
      TableWriter writer(table_, files, {Threads(3)});
      writer.Write(MakeBatch(fields(), Numbers(12, 12)));
      writer.Finish();
    };
    EXPECT_ERROR(write(), kCancelled, "the disk gave up");
    EXPECT_TRUE(folder_.Files().empty());
  }
}

TEST_F(Writer, PositionDeletesAreSortedAndHaveWholePathsAsBounds) {
  Define({Column("pos", "int")}, {By("pos")}, {{"write.metadata.metrics.default", "none"}});
  table_ = Apply(table_, EvolveSpec(table_, {.drop = By("pos")}));
  const std::string a = "file:/a/long/way/down/a.parquet";
  const std::string b = "file:/a/long/way/down/b.parquet";
  std::map<std::string, PositionSet> deletes;
  deletes[b] = Positions({});
  EXPECT_ERROR(WritePositionDeletes(table_, files_, {0, {7}}, deletes), kInvalid, "at least one");

  std::vector<Row> rows;
  for (int64_t i = 0; i < 20000; i += 2) {
    deletes[a].Add(i);
    rows.push_back({a, i});
  }
  EXPECT_EQ(WritePositionDeletes(table_, files_, {0, {7}}, deletes).referenced_data_file, a);

  deletes[b] = Positions({int64_t{1} << 40, 1});
  rows.insert(rows.end(), {{b, 1}, {b, int64_t{1} << 40}});
  const ContentFile file = WritePositionDeletes(table_, files_, {0, {7}}, deletes);
  ExpectRows(file, {Required(Column("file_path", "string")), Required(Column("pos", "long"))},
             rows);
  EXPECT_EQ(Footer(file)->schema()->Column(1)->schema_node()->field_id(), 2147483545);
  EXPECT_EQ(file.content, FileContent::kPositionDeletes);
  EXPECT_EQ(FolderOf(file), "/db/t/data/pos=7");
  EXPECT_EQ(file.FindMetrics(kDeletedFileId)->lower, a);
  EXPECT_EQ(file.FindMetrics(kDeletedFileId)->upper, b);
  EXPECT_EQ(ReferencedDataFile(file), std::nullopt);
  EXPECT_EQ(file.sort_order_id, std::nullopt);
}

TEST_F(Writer, EqualityDeletesHoldOnlyTheirColumns) {
  Define({Column("id", "int"), Column("l", ListType(ParseTypeName("int"))),
          Column("s", StructType({Column("x", "int"), Column("y", "string")}))});
  const std::vector<FieldId> ids = {IdOfColumn(table_, "s.y"), IdOfColumn(table_, "id")};
  const std::vector<Field> keys = EqualityFields(table_, ids);
  EXPECT_EQ(ToString(StructType(keys)), "struct<id: int, s: struct<y: string>>");
  const std::vector<Row> rows = {{1, Nested({"a"})}, {kNull, kNull}};
  const ContentFile file = WriteEqualityDeletes(table_, files_, {}, ids, MakeBatch(keys, rows));
  ExpectRows(file, keys, rows);
  EXPECT_EQ(file.content, FileContent::kEqualityDeletes);
  EXPECT_EQ(file.equality_ids, ids);
  EXPECT_EQ(MetricsOf(file, "s.y").nulls, 1);
  EXPECT_ERROR(EqualityFields(table_, {IdOfColumn(table_, "l.element")}), kInvalid, "l.element");
  EXPECT_ERROR(EqualityFields(table_, {FieldId{99}}), kInvalid, "99");
}

TEST_F(Writer, DeletionVectorsShareAPuffinFile) {
  Define({Column("p", "int")}, {By("p")}, {{"format-version", "3"}});
  std::vector<DeletedRows> deletes;
  EXPECT_TRUE(WriteDeletionVectors(table_, files_, deletes).empty());
  deletes.push_back({"a", {0, {1}}, Positions({0})});
  deletes.push_back({"b", {0, {2}}, Positions({1, 5})});
  const std::vector<ContentFile> vectors = WriteDeletionVectors(table_, files_, deletes);
  ASSERT_EQ(vectors.size(), 2);
  ASSERT_EQ(folder_.Files().size(), 1);
  for (size_t i = 0; i < vectors.size(); ++i) {
    const ContentFile& vector = vectors[i];
    const auto input = LocalFileIO()->Open(vector.path);
    const std::string blob =
        input->Read(vector.content_offset.value(), vector.content_size.value());
    EXPECT_EQ(PositionSet::FromBlob(blob).ToVector(), deletes[i].positions.ToVector());
    EXPECT_TRUE(vector.is_deletion_vector());
    EXPECT_EQ(vector.size, input->size());
    EXPECT_EQ(vector.record_count, i + 1);
    EXPECT_EQ(vector.partition, deletes[i].partition);
    EXPECT_EQ(ReferencedDataFile(vector), deletes[i].data_file);
  }
}

}  // namespace
}  // namespace bergy
