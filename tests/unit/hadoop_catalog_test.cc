#include "iceberg/catalog/hadoop/hadoop_catalog.h"

#include <filesystem>

#include "iceberg/io/location.h"
#include "tables.h"

namespace bergy {
namespace {

using Texts = std::vector<std::string>;

// Local files, with something done just before the next is published.
class HookedIO final : public FileIO {
 public:
  std::function<void()> before_publish;

  void Publish(const std::string& location, std::string_view bytes) override {
    if (const auto hook = std::exchange(before_publish, nullptr)) hook();
    io_->Publish(location, bytes);
  }
  std::shared_ptr<InputFile> Open(const std::string& file) override { return io_->Open(file); }
  std::unique_ptr<OutputFile> Create(const std::string& file) override { return io_->Create(file); }
  void Delete(const std::string& file) override { io_->Delete(file); }
  Texts List(const std::string& folder) override { return io_->List(folder); }

 private:
  std::shared_ptr<FileIO> io_ = LocalFileIO();
};

class HadoopCatalog : public testing::Test {
 protected:
  std::shared_ptr<Catalog> Open(const std::string& folder, std::shared_ptr<FileIO> io) const {
    return OpenHadoopCatalog("h", folder_.location() + folder, std::move(io));
  }

  Table Create(const TableName& name, Properties properties = {}) const {
    return CreateTable(catalog_, name,
                       {.columns = {Column("x", "int")}, .properties = std::move(properties)});
  }

  static Table Advance(Table table, int commits) {
    for (int i = 0; i < commits; ++i) table = SetProperties(table, {{"n", std::to_string(i)}});
    return table;
  }

  // Sets a property through a catalog of its own, while `rival` commits first.
  void CommitAfter(const std::function<void()>& rival) const {
    const auto io = std::make_shared<HookedIO>();
    io->before_publish = rival;
    Open("/w", io)->Commit({{t_, {}, {update::SetProperties{{{"late", "yes"}}}}}});
  }

  std::string Current() const { return FileName(LoadTable(catalog_, t_).metadata_location); }

  TempFolder folder_;
  std::shared_ptr<FileIO> io_ = LocalFileIO();
  std::shared_ptr<Catalog> catalog_ = Open("/w", io_);
  const TableName t_{{"db"}, "t"};
  const std::string metadata_ = folder_.path() + "/w/db/t/metadata";
  const std::string hint_ = metadata_ + "/version-hint.text";
};

TEST_F(HadoopCatalog, TheNewestVersionWinsWhateverTheHintSays) {
  Advance(Create(t_), 3);
  EXPECT_EQ(io_->ReadFile(hint_), "4");
  for (const char* hint : {"3", "1", "9", "", "three"}) {
    io_->Delete(hint_);
    io_->Publish(hint_, hint);
    EXPECT_EQ(Current(), "v4.metadata.json") << hint;
  }
  io_->Delete(hint_);
  EXPECT_EQ(Current(), "v4.metadata.json");
  Advance(LoadTable(catalog_, t_), 7);
  EXPECT_EQ(Current(), "v11.metadata.json");
  EXPECT_EQ(io_->ReadFile(hint_), "11");
}

TEST_F(HadoopCatalog, JavasUncommittedFileIsNoVersion) {
  Create(t_);
  io_->Publish(metadata_ + "/12345678-1234-1234-1234-123456789012.metadata.json", "{");
  io_->Publish(metadata_ + "/v2.old.metadata.json", "{");
  EXPECT_EQ(Current(), "v1.metadata.json");
}

TEST_F(HadoopCatalog, OfTwoWritersOfOneVersionExactlyOneWins) {
  const Table table = Advance(Create(t_), 3);
  // Even if they would name it differently.
  const auto rival = [&] { SetProperties(table, {{"write.metadata.compression-codec", "gzip"}}); };
  EXPECT_ERROR(CommitAfter(rival), kStale, "another commit");
  EXPECT_EQ(Current(), "v5.metadata.json");
  EXPECT_FALSE(LoadTable(catalog_, t_).metadata->properties.contains("late"));
  CommitAfter([] {});
  EXPECT_EQ(Current(), "v6.gz.metadata.json");
  EXPECT_EQ(io_->List(metadata_).size(), 7);
}

TEST_F(HadoopCatalog, TakingTheNameOfADeletedVersionIsNoCommit) {
  const Table table = Create(t_, {{"write.metadata.delete-after-commit.enabled", "true"},
                                  {"write.metadata.previous-versions-max", "1"}});
  EXPECT_ERROR(CommitAfter([&] { Advance(table, 5); }), kCommitUnknown, "v2.metadata.json");
  EXPECT_EQ(Current(), "v6.metadata.json");
  EXPECT_EQ(io_->ReadFile(hint_), "6");
}

TEST_F(HadoopCatalog, NoTableLiesWithinAnother) {
  Create(t_);
  Create({{"db", "inner"}, "t"});
  const Texts before = folder_.Files();
  EXPECT_ERROR(Create({{"db", "t"}, "data"}), kInvalid, "a table's");
  EXPECT_ERROR(catalog_->CreateNamespace({"db", "t", "x"}, {}), kInvalid, "a table's");
  EXPECT_ERROR(Create({{"db"}, "inner"}), kInvalid, "holds another table");
  EXPECT_ERROR(catalog_->DropTable({{"db"}, "inner"}), kNotFound, "");
  EXPECT_ERROR(catalog_->DropNamespace({"db", "t", "metadata"}), kNotFound, "");
  EXPECT_EQ(folder_.Files(), before);

  std::filesystem::rename(folder_.path() + "/w/db/inner", folder_.path() + "/w/db/t/inner");
  EXPECT_ERROR(catalog_->DropTable(t_), kInvalid, "holds another table");
  EXPECT_EQ(folder_.Files().size(), before.size());
}

TEST_F(HadoopCatalog, NoNameReachesATableOutsideTheWarehouse) {
  CreateTable(Open("/other", io_), t_, {{Column("x", "int")}});
  Create(t_);
  const Texts before = folder_.Files();
  for (const TableName& name : {TableName{{"..", "other", "db"}, "t"},
                                {{"db"}, "../../other/db/t"},
                                {{"../other/db"}, "t"},
                                {{"db", "t"}, "."}}) {
    EXPECT_FALSE(LoadTable(catalog_, name).exists());
    EXPECT_ERROR(catalog_->DropTable(name), kNotFound, "");
  }
  EXPECT_TRUE(catalog_->ListNamespaces({".."}).empty());
  EXPECT_EQ(catalog_->ListTables({"..", "other", "db"}), Texts{});
  EXPECT_EQ(folder_.Files(), before);
}

TEST_F(HadoopCatalog, DroppingDeletesTheFolderUnlessItsFilesMayBeShared) {
  const Table table = Append(Create(t_, {{"gc.enabled", "false"}}), {DataFile("a", 1)});
  EXPECT_ERROR(catalog_->DropTable(t_), kInvalid, "gc.enabled");
  SetProperties(table, {{"gc.enabled", "true"}});
  io_->Publish(metadata_ + "/v9.metadata.json", "damaged");
  catalog_->DropTable(t_);
  EXPECT_EQ(folder_.Files(), Texts{});
  EXPECT_TRUE(catalog_->ListNamespaces({"db"}).empty());
}

TEST_F(HadoopCatalog, AnotherCatalogsTableIsNeitherReplacedNorDropped) {
  CreateTable(OpenSqlCatalog("s", folder_.path() + "/c.db", folder_.location() + "/w", io_), t_,
              {{Column("x", "int")}});
  EXPECT_ERROR(Create(t_), kInvalid, "another kind of catalog");
  EXPECT_ERROR(catalog_->DropTable(t_), kInvalid, "another kind of catalog");
}

TEST_F(HadoopCatalog, ATableStaysInItsFolder) {
  const Table table = Create(t_);
  EXPECT_ERROR(catalog_->Commit({{t_, {}, {update::SetLocation{folder_.location()}}}}),
               kUnsupported, "anywhere but");
  EXPECT_ERROR(SetProperties(table, {{"write.metadata.path", folder_.location()}}), kUnsupported,
               "write.metadata.path");
}

TEST_F(HadoopCatalog, ACopyIsReadWhereItLiesAndALinkIsNoCopy) {
  const Table table = Append(Create(t_), {DataFile("a", 1)});
  std::filesystem::create_directory_symlink(folder_.path() + "/w", folder_.path() + "/link");
  SetProperties(LoadTable(Open("/link", io_), t_), {{"k", "v"}});

  std::filesystem::rename(folder_.path() + "/w", folder_.path() + "/moved");
  const Table moved = LoadTable(Open("/moved", io_), t_);
  EXPECT_EQ(moved.metadata->properties.at("k"), "v");
  EXPECT_FALSE(moved.io->ReadFile(table.metadata->Head()->manifest_list).empty());
  EXPECT_ERROR(SetProperties(moved, {{"k", "w"}}), kUnsupported, "records the location");
  EXPECT_ERROR(Append(moved, {DataFile("b", 1)}), kUnsupported, "read-only");
}

}  // namespace
}  // namespace bergy
