#include "iceberg/evolve/view.h"

#include "iceberg/catalog/registry.h"
#include "iceberg/catalog/sql/sqlite.h"
#include "iceberg/catalog/view_catalog.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/view_json.h"
#include "tables.h"
#include "views.h"

namespace bergy {
namespace {

using Ids = std::vector<int32_t>;

ViewMetadata Defined(const ViewMetadata& view, ViewDefinition definition) {
  definition.location = "file:///v";
  return ApplyToView(view, DefineView(view, definition));
}

Ids Versions(const ViewMetadata& view) {
  Ids ids;
  for (const ViewVersion& version : view.versions) ids.push_back(version.id);
  return ids;
}

Ids Log(const ViewMetadata& view) {
  Ids ids;
  for (const ViewLogEntry& entry : view.log) ids.push_back(entry.version_id);
  return ids;
}

TEST(View, ADefinitionThatComesBackIsTheSameVersion) {
  ViewMetadata view;
  for (const char* column : {"a", "b", "b", "a"}) view = Defined(view, ViewOf(column));
  EXPECT_EQ(Versions(view), (Ids{1, 2}));
  EXPECT_EQ(Log(view), (Ids{1, 2, 1}));
  EXPECT_EQ(view.schemas.size(), 2);
  EXPECT_EQ(view.schema().fields[0].name, "a");
}

TEST(View, HistoryKeepsTheCurrentVersionAndTheNewest) {
  ViewMetadata view;
  for (int i = 1; i <= 12; ++i) view = Defined(view, ViewOf(fmt::format("c{}", i)));
  EXPECT_EQ(Versions(view), (Ids{3, 4, 5, 6, 7, 8, 9, 10, 11, 12}));
  view = ApplyToView(view, {update::SetCurrentViewVersion{4},
                            update::SetProperties{{{"version.history.num-entries", "2"}}}});
  EXPECT_EQ(Versions(view), (Ids{4, 12}));
  EXPECT_EQ(Log(view), (Ids{12, 4}));
  EXPECT_ERROR(ApplyToView(view, {update::SetCurrentViewVersion{5}}), kInvalid, "no version 5");
}

TEST(View, ADialectIsLostOnlyIfThatIsAllowed) {
  ViewDefinition both = ViewOf("a");
  both.version.representations.push_back({"Trino", "SELECT 2"});
  const ViewMetadata view = Defined({}, both);
  ViewDefinition one = ViewOf("b");
  EXPECT_ERROR(Defined(view, one), kInvalid, "lose its query in dialect trino");
  one.properties["replace.drop-dialect.allowed"] = "true";
  EXPECT_EQ(Defined(view, one).version().Dialects(), std::vector<std::string>{"spark"});
  both.version.representations.push_back({"trino", "SELECT 3"});
  EXPECT_ERROR(Defined({}, both), kInvalid, "two queries in dialect trino");
}

TEST(View, JsonKeepsWhatIsUnknownAndRefusesDamage) {
  Json json = ViewToTree(Defined({}, ViewOf("a")));
  json["later"] = 1;
  json["versions"][0]["representations"].push_back({{"type", "plan"}, {"bytes", "00"}});
  const ViewMetadata view = ParseViewMetadata(Dump(json));
  EXPECT_EQ(view.version().Dialects(), std::vector<std::string>{"spark"});
  EXPECT_EQ(ViewMetadataToJson(view), Dump(json));
  ExpectEveryTruncationIsCorrupt(Dump(json), ParseViewMetadata);
  json["versions"][0]["schema-id"] = 9;
  EXPECT_ERROR(ViewFromTree(json), kCorrupt, "no schema 9");
  json["format-version"] = 2;
  EXPECT_ERROR(ViewFromTree(json), kUnsupported, "version 2");
}

TEST(View, ManyPropertiesAreReadAndWritten) {
  ViewMetadata view = Defined({}, ViewOf("a"));
  for (int i = 0; i < 30'000; ++i) view.properties[fmt::format("key{:06}", i)] = "v";
  EXPECT_TRUE(ParseViewMetadata(ViewMetadataToJson(view)) == view);
}

TEST(View, AnOlderDatabaseGetsItsTypeColumnOnlyIfAsked) {
  const TempFolder folder;
  Properties settings = {{"uri", "sqlite:///" + folder.path() + "/c.db"},
                         {"warehouse", folder.path()}};
  const TableName t{{"db"}, "t"};
  const TableName v{{"db"}, "v"};
  CreateTable(OpenCatalog("c", settings), t, {{Column("x", "int")}});
  const auto database = OpenSqlite(folder.path() + "/c.db");
  database->Transaction(
      [&] { database->Run("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type", {}); });

  const auto old = OpenCatalog("c", settings);
  EXPECT_FALSE(LoadView(*old, t));
  EXPECT_TRUE(ListViews(*old, t.space).empty());
  EXPECT_ERROR(ViewsOf(*old).DropView(t), kNotFound, "view c.db.t");
  EXPECT_ERROR(ViewsOf(*old).CreateView(v, ViewOf("a")), kUnsupported, "iceberg_type");
  settings["jdbc.schema-version"] = "V1";
  ViewsOf(*OpenCatalog("c", settings)).CreateView(v, ViewOf("a"));
  EXPECT_EQ(ListViews(*old, t.space), std::vector<std::string>{"v"});
  EXPECT_EQ(old->ListTables(t.space), std::vector<std::string>{"t"});
}

}  // namespace
}  // namespace bergy
