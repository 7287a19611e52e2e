#include <filesystem>

#include "base/text.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/evolve/schema_change.h"
#include "iceberg/io/file_io.h"
#include "iceberg/spec/name_mapping.h"
#include "support.h"

namespace bergy {
namespace {

TableMetadata Evolve(const TableMetadata& table, const std::vector<SchemaChange>& changes) {
  return Apply(table, EvolveSchema(table, changes));
}

TableMetadata Evolve(const TableMetadata& table, const PartitionChange& change) {
  return Apply(table, EvolveSpec(table, change));
}

// Adds a snapshot of ten rows to main, at a second for each unit of its id.
Updates Commit(const TableMetadata& table, SnapshotId id) {
  Snapshot snapshot{
      .id = id,
      .parent_id = IdOf(table.Head()),
      .sequence_number = table.format_version > 1 ? table.last_sequence_number + 1 : 0,
      .timestamp_ms = id * 1000,
      .manifest_list = "file:///list.avro",
      .operation = "append",
      .summary = {{"total-records", "10"}},
      .schema_id = table.current_schema_id};
  if (table.format_version >= 3) {
    snapshot.first_row_id = table.next_row_id;
    snapshot.added_rows = 10;
  }
  return {update::AddSnapshot{snapshot}, MoveBranch(table, kMainBranch, id)};
}

// A table with something in each part of its metadata.
TableMetadata FullTable(int version) {
  const Type point = StructType({Required(Column("x", "decimal(9,2)"))});
  TableMetadata table = MakeTable(
      {Required(Column("id", "long")), Column("at", "timestamptz"), Column("l", ListType(point)),
       Column("m", MapType(ParseTypeName("uuid"), FixedType(3)))},
      {By("at", "day")}, {{"format-version", std::to_string(version)}, {"é", "\"\n"}});
  table = Evolve(table, {column::SetIdentifiers{{{"id"}}}, column::SetDoc{{"at"}, "when"}});
  table = Evolve(table, {.add = By("id", "bucket[4]")});
  table = Apply(table, ReplaceSortOrder(table, {{By("id", "truncate[5]"), true, false}}));
  for (const SnapshotId id : {1, 2}) table = Apply(table, Commit(table, id));
  table.metadata_log.push_back({5, "file:///v1.metadata.json"});
  return Apply(table, {update::SetRef{"tag", {1, true, {}, {}, 7}},
                       update::SetRef{"branch", {2, false, 3, 4, 5}}});
}

std::string Describe(const PartitionSpec& spec) {
  std::vector<std::string> fields;
  for (const PartitionField& field : spec.fields) {
    fields.push_back(fmt::format("{} {} {}", field.id, field.name, ToString(field.transform)));
  }
  return Join(fields, ", ");
}

std::string Describe(const Schema& schema) {
  std::vector<std::string> fields;
  ForEachField(schema.fields, [&](const FieldPath& path) {
    fields.push_back(fmt::format("{} {}", path.back()->id, DottedName(path)));
  });
  return Join(fields, ", ");
}

class EachVersion : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Metadata, EachVersion, testing::Values(1, 2, 3));

TEST_P(EachVersion, ComesBackFromJsonPlainOrGzipped) {
  const TableMetadata table = FullTable(GetParam());
  const std::string text = TableMetadataToJson(table);
  EXPECT_EQ(ParseTableMetadata(text), table);
  EXPECT_EQ(ParseTableMetadata(Compress(Codec::kGzip, text)), table);
}

TEST_P(EachVersion, HasTheMembersOfItsVersion) {
  const int version = GetParam();
  const Json json = ParseJson(TableMetadataToJson(FullTable(version)));
  EXPECT_EQ(json.contains("schema"), version == 1);
  EXPECT_EQ(json.contains("partition-spec"), version == 1);
  EXPECT_EQ(json.value("last-sequence-number", -1), version == 1 ? -1 : 2);
  EXPECT_EQ(json["snapshots"][1].value("sequence-number", -1), version == 1 ? -1 : 2);
  EXPECT_EQ(json.value("next-row-id", -1), version == 3 ? 20 : -1);
  EXPECT_EQ(json["current-snapshot-id"], 2);
  EXPECT_EQ(json["snapshots"][1]["summary"]["operation"], "append");

  const TableMetadata empty =
      MakeTable({Column("c", "int")}, {}, {{"format-version", std::to_string(version)}});
  const std::string text = TableMetadataToJson(empty);
  EXPECT_EQ(ParseJson(text)["current-snapshot-id"], version == 3 ? Json() : Json(-1));
  EXPECT_EQ(ParseTableMetadata(text).Head(), nullptr);
}

TEST_P(EachVersion, UnknownMembersAtEveryLevelSurviveCommits) {
  const std::vector<std::string> places = {"",
                                           "/schemas/1",
                                           "/schemas/1/fields/0",
                                           "/schemas/1/fields/2/type",
                                           "/schemas/1/fields/2/type/element",
                                           "/schemas/1/fields/2/type/element/fields/0",
                                           "/schemas/1/fields/3/type",
                                           "/partition-specs/1",
                                           "/partition-specs/1/fields/0",
                                           "/sort-orders/1",
                                           "/sort-orders/1/fields/0",
                                           "/refs/main",
                                           "/snapshots/0",
                                           "/snapshot-log/0",
                                           "/metadata-log/0"};
  const auto future = [](const std::string& place) {
    return Json::json_pointer(place + "/future");
  };
  const Json value = ParseJson(R"({"a": [1, null, "é", 18446744073709551615]})");
  Json json = ParseJson(TableMetadataToJson(FullTable(GetParam())));
  for (const std::string& place : places) json[future(place)] = value;

  TableMetadata table = ParseTableMetadata(json.dump());
  table = Evolve(table, {column::Rename{{"id"}, "key"}});
  table = Evolve(table, {.add = By("key")});
  json = ParseJson(TableMetadataToJson(Apply(table, Commit(table, 3))));
  for (const std::string& place : places) EXPECT_EQ(json[future(place)], value) << place;
  EXPECT_EQ(json[future("/schemas/2/fields/0")], value);
  EXPECT_EQ(json[future("/partition-specs/2/fields/0")], value);
}

TEST(Metadata, ANewerVersionIsRefusedByName) {
  EXPECT_ERROR(ParseTableMetadata(R"({"format-version": 4})"), kUnsupported, "format version 4");
  EXPECT_ERROR(MakeTable({Column("c", "int")}, {}, {{"format-version", "4"}}), kUnsupported,
               "format version 4");
  const TableMetadata table = FullTable(2);
  EXPECT_ERROR(Apply(table, SetTableProperties(table, {{"format-version", "1"}})), kInvalid,
               "lower");
}

TEST(Metadata, ContradictionsAreCorrupt) {
  const Json whole = ParseJson(TableMetadataToJson(FullTable(3)));
  const std::vector<std::tuple<const char*, Json, const char*>> cases = {
      {"/current-schema-id", 9, "schema with id 9"},
      {"/default-spec-id", 9, "spec with id 9"},
      {"/current-snapshot-id", 1, "main is at 2"},
      {"/refs/tag/snapshot-id", 9, "snapshot with id 9"},
      {"/last-column-id", int64_t{1} << 31, "last-column-id"},
      {"/schemas/0/fields/0/type", "decimal(99, 2)", "decimal(99, 2)"},
      {"/snapshots", "none", "snapshots"}};
  for (const auto& [place, value, message] : cases) {
    Json json = whole;
    json[Json::json_pointer(place)] = value;
    EXPECT_ERROR(ParseTableMetadata(json.dump()), kCorrupt, message);
  }
  EXPECT_ERROR(ParseTableMetadata(std::string(100'000, '[')), kCorrupt, "nests");
}

TEST(Metadata, CountersThatLagBehindAreNotTrusted) {
  const TableMetadata table = FullTable(3);
  Json json = ParseJson(TableMetadataToJson(table));
  for (const char* key :
       {"last-column-id", "last-partition-id", "last-sequence-number", "next-row-id"}) {
    json[key] = 0;
  }
  EXPECT_EQ(ParseTableMetadata(json.dump()), table);
}

TEST(Metadata, ASnapshotIdOfSixtyFourUnsignedBitsWraps) {
  Json json = ParseJson(TableMetadataToJson(FullTable(2)));
  json["refs"] = Json::object();
  json["current-snapshot-id"] = json["snapshots"][1]["snapshot-id"] = 18446744073709551614U;
  EXPECT_EQ(IdOf(ParseTableMetadata(json.dump()).Head()), -2);
}

TEST(Metadata, EveryTruncationIsCorruptAndNoDamageCrashes) {
  const std::string text = TableMetadataToJson(FullTable(3));
  for (const std::string& bytes : {text, Compress(Codec::kGzip, text)}) {
    ExpectEveryTruncationIsCorrupt(bytes, ParseTableMetadata);
    const auto use = [&](std::string_view damaged) {
      const TableMetadata table = ParseTableMetadata(damaged);
      EXPECT_EQ(ParseTableMetadata(TableMetadataToJson(table)), table);
      UnifiedPartitionFields(table);
      Ancestry(table, table.Head());
    };
    EXPECT_GT(CountRefusedDamage(bytes, 2000, use), 1000);
  }
}

TEST(Metadata, ReadsOrRefusesIcebergsOwnSamples) {
  const std::string folder = CorpusPath("files/table-metadata");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "there is no corpus at " << folder;
  const auto read = [&](const char* name) {
    return ParseTableMetadata(
        LocalFileIO()->ReadFile(fmt::format("{}/TableMetadata{}.json", folder, name)));
  };
  for (const char* name : {"V1Valid", "V2Valid", "V2ValidMinimal", "V3ValidMinimal"}) {
    EXPECT_EQ(ParseTableMetadata(TableMetadataToJson(read(name))), read(name)) << name;
  }
  EXPECT_EQ(Describe(read("V1Valid").spec()), "1000 x identity");
  EXPECT_EQ(read("V2Valid").Head()->parent_id, 3051729675574597004);
  EXPECT_EQ(read("V2Valid").sort_order().fields.at(1),
            (SortField{FieldId{3}, ParseTransform("bucket[4]"), true, false}));
  EXPECT_EQ(InitialDefault(read("V3ValidMinimal").schema().fields.at(0)), 1);
  EXPECT_EQ(read("StatisticsFiles").statistics.at(0).path, "s3://a/b/stats.puffin");
  EXPECT_EQ(read("PartitionStatisticsFiles").partition_statistics.at(0).path,
            "s3://a/b/partition-stats.parquet");
  EXPECT_ERROR(read("UnsupportedVersion"), kUnsupported, "format version 42");
  EXPECT_ERROR(read("V1MissingSchemaType"), kCorrupt, "type");
  // This one has two faults, and this is the first.
  EXPECT_ERROR(read("V2CurrentSchemaNotFound"), kCorrupt, "last-partition-id");
  EXPECT_ERROR(read("V2MissingLastPartitionId"), kCorrupt, "last-partition-id");
  EXPECT_ERROR(read("V2MissingPartitionSpecs"), kCorrupt, "partition-specs");
  EXPECT_ERROR(read("V2MissingSchemas"), kCorrupt, "schemas");
  EXPECT_ERROR(read("V2MissingSortOrder"), kCorrupt, "sort-orders");
}

TEST(Updates, WorkPlannedOnAnOlderStateIsStale) {
  const TableMetadata base = FullTable(3);
  const TableMetadata committed = Apply(base, Commit(base, 3));
  const TableMetadata altered = Evolve(base, {column::Add{{}, Column("n", "int")}});
  const auto for_commit = RequirementsFor(base, Commit(base, 4));
  const auto for_spec = RequirementsFor(base, EvolveSpec(base, {.add = By("id")}));
  EXPECT_ERROR(Check(for_commit, committed), kStale, "main");
  EXPECT_NO_THROW(Check(for_commit, altered));
  EXPECT_ERROR(Check(for_spec, altered), kStale, "columns");
  EXPECT_NO_THROW(Check(for_spec, committed));
  EXPECT_ERROR(Check(for_commit, FullTable(3)), kStale, "UUID");
  EXPECT_ERROR(Check(RequirementsFor({}, {}), base), kStale, "exists");
  EXPECT_ERROR(Apply(committed, Commit(base, 4)), kStale, "sequence number 3");

  Updates updates = Commit(committed, 4);
  std::get<update::AddSnapshot>(updates[0]).snapshot.first_row_id = base.next_row_id;
  EXPECT_ERROR(Apply(committed, updates), kStale, "row ids");
  std::get<update::AddSnapshot>(updates[0]).snapshot.first_row_id.reset();
  EXPECT_ERROR(Apply(committed, updates), kStale, "no row ids");
}

TEST(Updates, TimeTravelFollowsTheLogOfMain) {
  TableMetadata table = FullTable(2);
  table = Apply(table, {MoveBranch(table, kMainBranch, 1), MoveBranch(table, "branch", 2)});
  const int64_t rolled_back = table.snapshot_log.back().timestamp_ms;
  EXPECT_EQ(SnapshotAsOf(table, 999), nullptr);
  EXPECT_EQ(IdOf(SnapshotAsOf(table, 1000)), 1);
  EXPECT_EQ(IdOf(SnapshotAsOf(table, rolled_back - 1)), 2);
  EXPECT_EQ(IdOf(SnapshotAsOf(table, rolled_back)), 1);
  EXPECT_EQ(table.refs["branch"].min_snapshots_to_keep, 3);
  EXPECT_ERROR(MoveBranch(table, "tag", 2), kInvalid, "tag");
  table.snapshots.Edit([](std::vector<Snapshot>& all) { all[0].parent_id = 2; });
  EXPECT_EQ(Ancestry(table, table.Head()).size(), 2);
}

TEST(SharedList, CopiesShareTheirItemsAndTextButNotTheirChanges) {
  int printed = 0;
  const auto text_of = [&](const SharedList<int>& list, int style) {
    std::string all;
    const auto print = [&](std::string& text, int item) {
      ++printed;
      text += fmt::format("{},", item + style);
    };
    list.Print(style, print, [&](std::string_view piece) { all += piece; });
    return all;
  };
  SharedList<int> list;
  std::string expected;
  for (int i = 0; i < 1000; ++i) {
    list.Append(i);
    expected += fmt::format("{},", i);
  }
  EXPECT_EQ(text_of(list, 0), expected);

  SharedList<int> longer = list;
  longer.Append(-1);
  printed = 0;
  EXPECT_EQ(text_of(longer, 0), expected + "-1,");
  EXPECT_LT(printed, 50);
  EXPECT_EQ(&longer.front(), &list.front());
  EXPECT_EQ(list.size(), 1000);
  EXPECT_TRUE(text_of(list, 1).starts_with("1,2,"));

  longer.Edit([](std::vector<int>& all) { all.pop_back(); });
  EXPECT_TRUE(longer == list);
  longer.Edit([](std::vector<int>& all) { all[0] = 7; });
  EXPECT_EQ(text_of(longer, 0), "7" + expected.substr(1));
  EXPECT_EQ(text_of(list, 0), expected);
}

TEST(Schema, IdsGoLevelByLevelAndAreNeverUsedAgain) {
  TableMetadata table = FullTable(2);
  EXPECT_EQ(Describe(table.schema()),
            "1 id, 2 at, 3 l, 5 l.element, 6 l.element.x, 4 m, 7 m.key, 8 m.value");
  table = Evolve(table, {column::Drop{{"m"}}});
  table = Evolve(table, {column::Add{{}, Column("m", "int"), Placement{"id"}},
                         column::Add{{"l"}, Column("y", "int"), Placement{}},
                         column::Rename{{"L", "x"}, "z"}, column::Move{{"id"}, {"l"}}});
  EXPECT_EQ(Describe(table.schema()),
            "9 m, 2 at, 3 l, 5 l.element, 10 l.element.y, 6 l.element.z, 1 id");
}

TEST(Schema, ReplacingATableKeepsTheIdsOfNamesThatStay) {
  TableMetadata table = MakeTable({Column("id", "int"), Column("data", "string")}, {By("data")});
  table = Apply(table, Commit(table, 1));
  table =
      Apply(table, DefineTable(table, {{Column("data", "string"), Column("x", "int")}, {By("x")}}));
  EXPECT_EQ(Describe(table.schema()), "2 data, 3 x");
  EXPECT_EQ(Describe(table.spec()), "1001 x identity");
  EXPECT_EQ(table.Head(), nullptr);
  EXPECT_EQ(table.snapshots.size(), 1);
}

TEST(Schema, ChangesThatWouldBreakTheTableAreRefused) {
  const TableMetadata table = FullTable(2);
  const std::vector<std::pair<SchemaChange, const char*>> cases = {
      {column::Drop{{"at"}}, "partition field at_day uses it"},
      {column::Drop{{"l", "x"}}, "last one"},
      {column::Drop{{"m", "value"}}, "array or a map"},
      {column::Add{{}, Required(Column("n", "int"))}, "NOT NULL"},
      {column::Add{{}, Column("n", "variant")}, "format version 3"},
      {column::Add{{}, Column("at_day", "int")}, "both a column and a partition field"},
      {column::SetType{{"id"}, ParseTypeName("int")}, "from long to int"},
      {column::SetType{{"m", "key"}, ParseTypeName("int")}, "key"},
      {column::SetRequired{{"at"}, true}, "NOT NULL"},
      {column::SetRequired{{"id"}, false}, "identifier"},
      {column::SetIdentifiers{{{"l", "x"}}}, "array or a map"}};
  for (const auto& [change, message] : cases) {
    EXPECT_ERROR(Evolve(table, std::vector{change}), kInvalid, message);
  }
  EXPECT_ERROR(Evolve(table, {column::Rename{{"at"}, "ID"}}), kAlreadyExists, "ID");
  EXPECT_ERROR(Evolve(table, {column::Drop{{"nope"}}}), kNotFound, "nope");
  EXPECT_ERROR(MakeTable({Column("a", "int"), Column("A", "int")}), kInvalid, "more than once");
}

TEST(Schema, PromotionKeepsTheValuesOfDefaultsInTheNewTypesSpelling) {
  std::vector<Field> columns = {Column("d", "date"), Column("f", "float"), Column("u", "unknown")};
  columns[0].initial_default = R"("2017-11-16")";
  columns[1].write_default = "0.1";
  TableMetadata table = MakeTable(columns, {By("d", "day")}, {{"format-version", "3"}});
  const column::SetType to_timestamp{{"d"}, ParseTypeName("timestamp")};
  EXPECT_ERROR(Evolve(Evolve(table, {.add = By("d", "bucket[2]")}), {to_timestamp}), kInvalid,
               "d_bucket_2");
  table = Evolve(table, {to_timestamp, column::SetType{{"f"}, ParseTypeName("double")},
                         column::SetType{{"u"}, MapType(FixedType(1), FixedType(1))}});
  EXPECT_EQ(table.schema().fields[0].initial_default, R"("2017-11-16T00:00:00")");
  EXPECT_EQ(table.schema().fields[0].write_default, "");
  EXPECT_EQ(WriteDefault(table.schema().fields[1]), double{0.1F});
  EXPECT_EQ(Describe(table.schema()), "1 d, 2 f, 3 u, 4 u.key, 5 u.value");
}

TEST(Schema, PropertiesAndTheNameMappingFollowTheirColumns) {
  const std::string prefix = "write.metadata.metrics.column.";
  TableMetadata table =
      MakeTable({Column("s", StructType({Column("x", "int")})), Column("v", "int")}, {},
                {{prefix + "s.x", "full"},
                 {prefix + "v", "none"},
                 {"schema.name-mapping.default",
                  R"([{"field-id":1,"names":["s"]},{"field-id":2,"names":["v"]}])"}});
  table = Evolve(table, {column::Rename{{"s"}, "t"}, column::Drop{{"v"}},
                         column::Add{{}, Column("v", "int")}});
  EXPECT_EQ(table.properties.at(prefix + "t.x"), "full");
  EXPECT_EQ(table.properties.count(prefix + "s.x") + table.properties.count(prefix + "v"), 0);
  EXPECT_EQ(NameMappingToJson(NameMappingOf(table.properties).value()),
            R"([{"field-id":1,"names":["s","t"]},)"
            R"({"field-id":2,"names":["v"]},{"field-id":4,"names":[]}])");
}

TableMetadata PartitionedByTwo(const char* version) {
  return MakeTable({Column("p", "int"), Column("q", "int")}, {By("p"), By("q")},
                   {{"format-version", version}});
}

TEST(Spec, VersionOneKeepsADroppedFieldAsVoid) {
  const TableMetadata table = Evolve(PartitionedByTwo("1"), {.drop = By("p")});
  EXPECT_EQ(Describe(table.spec()), "1000 p void, 1001 q identity");
  EXPECT_FALSE(table.spec().is_unpartitioned());
  EXPECT_TRUE(Evolve(table, {.drop = By("q")}).spec().is_unpartitioned());
  EXPECT_EQ(Describe(Evolve(table, {.add = By("p")}).spec()),
            "1000 p_1000 void, 1001 q identity, 1002 p identity");
}

TEST(Spec, VersionTwoRemovesADroppedFieldAndReusesItsId) {
  const TableMetadata table = Evolve(PartitionedByTwo("2"), {.drop = By("p")});
  EXPECT_EQ(Describe(table.spec()), "1001 q identity");
  EXPECT_EQ(Describe(Evolve(table, {.add = By("p")}).spec()), "1001 q identity, 1000 p identity");
  EXPECT_EQ(Evolve(Evolve(table, {.add = By("p")}), {.drop = By("p")}).spec().id, table.spec().id);
  EXPECT_EQ(UnifiedPartition(table, UnifiedPartitionFields(table), {1, {5}}), Nested({{}, 5}));
  EXPECT_ERROR(Evolve(table, {.drop = By("p")}), kNotFound, "not partitioned by p");
  EXPECT_ERROR(Evolve(table, {.add = By("q")}), kAlreadyExists, "already partitioned by q");
  EXPECT_ERROR(Evolve(table, {.add = By("q", "day")}), kInvalid, "does not apply to type int");
}

TEST(Spec, OldPartitionsKeepTheirTypesAfterTheirColumnIsDropped) {
  for (const char* version : {"1", "2"}) {
    TableMetadata table = Evolve(PartitionedByTwo(version), {.drop = By("p")});
    table = Evolve(table, {column::Drop{{"p"}}});
    EXPECT_EQ(ToString(StructType(PartitionFields(table, table.spec(0)))),
              "struct<p: int, q: int>");
    EXPECT_EQ(ToString(StructType(UnifiedPartitionFields(table))), "struct<q: int>");
  }
}

TEST(Spec, ATransformOfSeveralColumnsIsKept) {
  const Json json =
      ParseJson(R"([{"name":"z","transform":"zorder","field-id":1000,"source-ids":[1,2]}])");
  EXPECT_EQ(PartitionFieldsToJson(PartitionFieldsFromJson(json)), json);
}

}  // namespace
}  // namespace bergy
