#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/sql/sql_layout.h"
#include "iceberg/catalog/sql/sqlite.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/io/location.h"
#include "tables.h"

namespace bergy {
namespace {

using Texts = std::vector<std::string>;

class SqlCatalog : public testing::Test {
 protected:
  Table Create(const TableName& name, Properties properties = {}) {
    return CreateTable(catalog_, name,
                       {.columns = {Column("x", "int")}, .properties = std::move(properties)});
  }

  void Sql(const std::string& sql) const {
    OpenSqlite(folder_.path() + "/catalog.db")->Run(sql, {});
  }

  Texts MetadataFiles() const {
    Texts files = folder_.Files();
    std::erase_if(files, [](const std::string& file) { return !file.ends_with(".metadata.json"); });
    return files;
  }

  TempFolder folder_;
  std::shared_ptr<Catalog> catalog_ = CatalogIn(folder_.path());
  const TableName t_{{"db"}, "t"};
};

TEST_F(SqlCatalog, ReadingMakesNoFile) {
  EXPECT_FALSE(LoadTable(catalog_, t_).exists());
  EXPECT_TRUE(catalog_->ListNamespaces({}).empty());
  EXPECT_EQ(catalog_->ListTables({"db"}), Texts{});
  EXPECT_EQ(folder_.Files(), Texts{});
}

TEST_F(SqlCatalog, WorksWithoutTheTypeColumnAndNoticesWhenItComes) {
  catalog_->CreateNamespace({"db"}, {});
  Sql("ALTER TABLE iceberg_tables DROP COLUMN iceberg_type");
  SetProperties(Create(t_), {{"k", "v"}});
  EXPECT_EQ(catalog_->ListTables({"db"}), Texts{"t"});

  Sql("ALTER TABLE iceberg_tables ADD COLUMN iceberg_type VARCHAR(5)");
  Sql("INSERT INTO iceberg_tables VALUES ('local', 'db', 'v', 'x', NULL, 'VIEW')");
  EXPECT_EQ(catalog_->ListTables({"db"}), Texts{"t"});
  EXPECT_EQ(LoadTable(catalog_, t_).metadata->properties.at("k"), "v");
}

TEST_F(SqlCatalog, AViewIsNoTableButTakesItsName) {
  Create(t_);
  const TableName view{{"db"}, "v"};
  Sql("INSERT INTO iceberg_tables VALUES ('local', 'db', 'v', 'x', NULL, 'VIEW')");
  const Texts before = folder_.Files();
  EXPECT_FALSE(LoadTable(catalog_, view).exists());
  EXPECT_ERROR(Create(view), kAlreadyExists, "view");
  EXPECT_ERROR(catalog_->RenameTable(t_, view), kAlreadyExists, "view");
  EXPECT_ERROR(catalog_->DropTable(view), kNotFound, "local.db.v");
  EXPECT_EQ(folder_.Files(), before);
  catalog_->DropTable(t_);
  EXPECT_ERROR(catalog_->DropNamespace({"db"}), kInvalid, "not empty");
}

TEST_F(SqlCatalog, NamespacesMatchByTheirExactLevels) {
  Create({{"axb", "c"}, "t"});
  for (const char* other : {"a_b", "a%", "ax", "AXB"}) {
    EXPECT_FALSE(catalog_->LoadNamespace({other})) << other;
  }
  catalog_->CreateNamespace({"a_b"}, {{"owner", "me"}});
  EXPECT_EQ(catalog_->LoadNamespace({"a_b"}), (Properties{{"owner", "me"}}));
  EXPECT_EQ(catalog_->ListNamespaces({}), (std::vector<Namespace>{{"a_b"}, {"axb"}}));
  EXPECT_TRUE(catalog_->ListNamespaces({"a_b"}).empty());
  EXPECT_ERROR(catalog_->DropNamespace({"axb"}), kInvalid, "not empty");
  catalog_->DropNamespace({"a_b"});
  EXPECT_EQ(catalog_->ListNamespaces({}), (std::vector<Namespace>{{"axb"}}));
}

TEST_F(SqlCatalog, ALevelWithADotIsNotTwoLevels) {
  Create({{"a", "b"}, "t"});
  const TableName dotted{{"a.b"}, "t"};
  EXPECT_FALSE(catalog_->LoadNamespace(dotted.space));
  EXPECT_FALSE(LoadTable(catalog_, dotted).exists());
  EXPECT_ERROR(catalog_->DropTable(dotted), kNotFound, "");
  EXPECT_ERROR(Create({{"a.b"}, "u"}), kInvalid, "dot");
}

TEST_F(SqlCatalog, CatalogsThatShareAFileKeepApart) {
  Create(t_);
  const std::string file = folder_.path() + "/catalog.db";
  const auto other = OpenSqlCatalog("other", file, folder_.location() + "/other", LocalFileIO());
  EXPECT_FALSE(LoadTable(other, t_).exists());
  CreateTable(other, t_, {{Column("y", "int")}});
  EXPECT_EQ(ListSqlCatalogs(*OpenSqlite(file)), (Texts{"local", "other"}));
  other->DropTable(t_);
  EXPECT_TRUE(LoadTable(catalog_, t_).exists());
}

TEST_F(SqlCatalog, ASwapThatChangesNoRowIsAConflict) {
  const Table table = SetProperties(Create(t_), {{"commit.retry.num-retries", "0"}});
  Sql("CREATE TRIGGER lose BEFORE UPDATE ON iceberg_tables BEGIN SELECT RAISE(IGNORE); END");
  const Texts before = folder_.Files();
  EXPECT_ERROR(Append(table, {DataFile("a", 1)}), kConflict, "another commit changed");
  EXPECT_EQ(folder_.Files(), before);
}

TEST_F(SqlCatalog, OldMetadataFilesGoOnlyIfTheTableAsks) {
  Table table = Create(t_, {{"write.metadata.previous-versions-max", "2"}});
  for (int i = 0; i < 3; ++i) table = Append(table, {DataFile(std::to_string(i), 1)});
  EXPECT_EQ(table.metadata->metadata_log.size(), 2);
  EXPECT_EQ(MetadataFiles().size(), 4);

  Texts expected = {MetadataFiles()[0]};  // It left the log before the table asked.
  table = SetProperties(table, {{"write.metadata.delete-after-commit.enabled", "true"}});
  table = Append(table, {DataFile("3", 1)});
  for (const auto& entry : table.metadata->metadata_log) expected.push_back(NormalForm(entry.file));
  expected.push_back(NormalForm(table.metadata_location));
  EXPECT_EQ(MetadataFiles(), expected);
  EXPECT_EQ(expected.size(), 4);
  EXPECT_EQ(table.metadata->snapshots.size(), 4);
}

TEST_F(SqlCatalog, MetadataMayBeGzipped) {
  const Table table =
      Append(Create(t_, {{"write.metadata.compression-codec", "gzip"}}), {DataFile("a", 1)});
  EXPECT_TRUE(FileName(table.metadata_location).starts_with("00001-"));
  EXPECT_TRUE(table.metadata_location.ends_with(".gz.metadata.json"));
  EXPECT_TRUE(table.io->ReadFile(table.metadata_location).starts_with(Bytes("1F 8B")));
  EXPECT_EQ(*LoadTable(CatalogIn(folder_.path()), t_).metadata, *table.metadata);
  EXPECT_EQ(*OpenTableByPath(table.io, table.metadata->location).metadata, *table.metadata);
}

TEST_F(SqlCatalog, UnknownMembersSurviveACommit) {
  const Table created = Append(Create(t_), {DataFile("a", 1)});
  TableMetadata edited = *created.metadata;
  edited.extras.members["from-the-future"] = "[1,2]";
  edited.snapshots.Edit(
      [](std::vector<Snapshot>& all) { all[0].extras.members["mood"] = "\"fine\""; });
  created.io->Delete(created.metadata_location);
  PendingFiles files(created.io);
  files.WriteFile(created.metadata_location, TableMetadataToJson(edited));

  const Table table = Append(LoadTable(CatalogIn(folder_.path()), t_), {DataFile("b", 1)});
  const auto stored = ReadMetadataFile(table.io, table.metadata_location).metadata;
  EXPECT_EQ(stored->extras.members.at("from-the-future"), "[1,2]");
  EXPECT_EQ(stored->snapshots.front().extras.members.at("mood"), "\"fine\"");
}

TEST_F(SqlCatalog, AFolderThatTwoTablesHaveUsedIsNotGuessedAt) {
  const Table old = Append(Create(t_), {DataFile("a", 1)});
  catalog_->DropTable(t_);
  const Table again = Create(t_);
  EXPECT_EQ(OpenTableByPath(old.io, old.metadata->location).metadata->uuid, again.metadata->uuid);
  catalog_->DropTable(t_);
  EXPECT_ERROR(OpenTableByPath(old.io, old.metadata->location), kInvalid, "cannot tell");
  EXPECT_ERROR(Append(OpenTableByPath(old.io, old.metadata_location), {}), kUnsupported,
               "read-only");
}

}  // namespace
}  // namespace bergy
