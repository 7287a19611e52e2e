// What every Catalog does. It runs on SQLite and on a Hadoop catalog, and on any other with:
//
//   BERGY_TEST_CATALOG=$'type=rest\nuri=http://127.0.0.1:8181' core_tests
//   --gtest_filter='Outside/*'
//
// Each test keeps to a new top-level namespace, and leaves it behind.

#include <atomic>
#include <ranges>
#include <set>
#include <thread>

#include "base/random.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/catalog/view_catalog.h"
#include "iceberg/io/location.h"
#include "outside.h"
#include "tables.h"
#include "views.h"

namespace bergy {
namespace {

using Texts = std::vector<std::string>;
using Namespaces = std::vector<Namespace>;

class CatalogContract : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override { catalog_->CreateNamespace(space_, {}); }

  Properties Configuration() const {
    if (GetParam() == "outside") return OutsideCatalog().value_or(Properties{});
    if (GetParam() == "hadoop") return {{"type", "hadoop"}, {"warehouse", folder_.path() + "/w"}};
    return {{"uri", "sqlite:///" + folder_.path() + "/c.db"}, {"warehouse", folder_.path() + "/w"}};
  }

  // As another process would have it.
  std::shared_ptr<Catalog> Connect() const { return OpenCatalog("lake", Configuration()); }

  bool IsHadoop() const { return Configuration()["type"] == "hadoop"; }

  Namespace Inner(const std::string& level) const { return {space_[0], level}; }

  Table Create(const TableName& name) const {
    return CreateTable(catalog_, name, {{Column("x", "int")}});
  }

  Table Load(const TableName& name) const { return LoadTable(Connect(), name); }

  static ContentFile FileOf(const Table& table, const std::string& name) {
    return DataFile(JoinPath(table.metadata->location, name), 1);
  }

  // A commit that holds only while main is where `table` has it.
  static TableCommit Tagged(const Table& table, const std::string& value) {
    return {
        table.name,
        {require::Uuid{table.metadata->uuid}, require::RefAt{"main", IdOf(table.metadata->Head())}},
        {update::SetProperties{{{"tag", value}}}}};
  }

  // Runs `work` on several threads at once, each with a catalog of its own. Returns how many threw
  // `allowed`.
  int Race(int count, std::optional<ErrorCode> allowed,
           const std::function<void(const std::shared_ptr<Catalog>&, int)>& work) const {
    std::atomic<int> refused = 0;
    std::vector<std::jthread> threads;
    threads.reserve(count);
    for (int i = 0; i < count; ++i) {
      threads.emplace_back([&, i] {
        try {
          work(Connect(), i);
        } catch (const Error& error) {
          EXPECT_EQ(error.code(), allowed) << error.what();
          ++refused;
        }
      });
    }
    threads.clear();
    return refused;
  }

  TempFolder folder_;
  std::shared_ptr<Catalog> catalog_ = Connect();
  const Namespace space_ = {"n" + RandomUuid().substr(0, 8)};
  const TableName t_{space_, "t"};
  const TableName u_{space_, "u"};
};

TEST_P(CatalogContract, NamespacesNestAndAreListedInOrder) {
  for (const char* level : {"b", "a", "C"}) catalog_->CreateNamespace(Inner(level), {});
  catalog_->CreateNamespace({space_[0], "a", "deep"}, {});
  Create(t_);
  EXPECT_EQ(std::ranges::count(Connect()->ListNamespaces({}), space_), 1);
  EXPECT_EQ(Connect()->ListNamespaces(space_), (Namespaces{Inner("C"), Inner("a"), Inner("b")}));
  EXPECT_EQ(catalog_->ListNamespaces(Inner("a")), (Namespaces{{space_[0], "a", "deep"}}));
  EXPECT_EQ(catalog_->ListNamespaces(Inner("b")), Namespaces{});
  EXPECT_ERROR(catalog_->CreateNamespace(Inner("a"), {}), kAlreadyExists, "");
  EXPECT_FALSE(catalog_->LoadNamespace(Inner("t")));
}

TEST_P(CatalogContract, AMissingNamespaceHoldsNothing) {
  const Namespace missing = Inner("missing");
  EXPECT_FALSE(catalog_->LoadNamespace(missing));
  EXPECT_EQ(catalog_->ListNamespaces(missing), Namespaces{});
  EXPECT_EQ(catalog_->ListTables(missing), Texts{});
  EXPECT_FALSE(Load({missing, "t"}).exists());
  EXPECT_ERROR(catalog_->DropNamespace(missing), kNotFound, "");
  EXPECT_ERROR(catalog_->UpdateNamespace(missing, {{"k", "v"}}, {}), kNotFound, "");
  EXPECT_FALSE(catalog_->LoadNamespace(missing));
}

TEST_P(CatalogContract, NamespacesKeepTheirProperties) {
  const Namespace space = Inner("p");
  const auto create = [&] {
    catalog_->CreateNamespace(space, {{"a", "1"}, {"b", "2"}, {"c", "é'"}});
  };
  if (IsHadoop()) {
    EXPECT_ERROR(create(), kUnsupported, "properties");
    EXPECT_ERROR(catalog_->UpdateNamespace(space_, {{"k", "v"}}, {}), kUnsupported, "properties");
    EXPECT_FALSE(catalog_->LoadNamespace(space));
    return;
  }
  create();
  catalog_->UpdateNamespace(space, {{"a", "one"}, {"d", "4"}}, {"b", "never set"});
  Properties properties = Connect()->LoadNamespace(space).value_or(Properties{});
  properties.erase("location");  // which a server may add
  EXPECT_EQ(properties, (Properties{{"a", "one"}, {"c", "é'"}, {"d", "4"}}));
}

TEST_P(CatalogContract, OnlyAnEmptyNamespaceIsDropped) {
  Create(t_);
  EXPECT_ERROR(catalog_->DropNamespace(space_), kInvalid, "not empty");
  EXPECT_TRUE(Load(t_).exists());
  catalog_->DropTable(t_);
  EXPECT_TRUE(catalog_->LoadNamespace(space_));
  catalog_->DropNamespace(space_);
  EXPECT_FALSE(Connect()->LoadNamespace(space_));
}

TEST_P(CatalogContract, NoCharacterOfANameIsAWildcard) {
  catalog_->CreateNamespace(Inner("axb"), {});
  catalog_->CreateNamespace({space_[0], "axb", "c"}, {});
  Create({{space_[0], "axb", "c"}, "txu"});
  for (const char* other : {"a_b", "ax"})
    EXPECT_FALSE(catalog_->LoadNamespace(Inner(other))) << other;
  EXPECT_FALSE(Load({{space_[0], "axb", "c"}, "t_u"}).exists());
  EXPECT_EQ(catalog_->ListTables(Inner("axb")), Texts{});
  catalog_->CreateNamespace(Inner("a_b"), {});
  EXPECT_EQ(catalog_->ListNamespaces(Inner("a_b")), Namespaces{});
}

TEST_P(CatalogContract, ATableIsBlankUntilItIsCreated) {
  const Table blank = LoadTable(catalog_, t_);
  EXPECT_FALSE(blank.exists());
  EXPECT_EQ(blank.metadata_location, "");
  EXPECT_NE(blank.io, nullptr);

  const Table created =
      CreateTable(catalog_, t_,
                  {.columns = {Required(Column("id", "long")), Column("at", "date")},
                   .partitioning = {By("at", "month")},
                   .properties = {{"k", "v"}}});
  const Table loaded = Load(t_);
  EXPECT_EQ(loaded.metadata_location, created.metadata_location);
  EXPECT_EQ(loaded.metadata->uuid, created.metadata->uuid);
  EXPECT_EQ(loaded.metadata->schema(), created.metadata->schema());
  EXPECT_EQ(loaded.metadata->spec().fields.at(0).name, "at_month");
  EXPECT_EQ(loaded.metadata->properties.at("k"), "v");
  EXPECT_FALSE(loaded.io->ReadFile(loaded.metadata_location).empty());
}

TEST_P(CatalogContract, EachFormatVersionIsCreatedAndAppendedTo) {
  for (const int version : {1, 2, 3}) {
    const TableName name{space_, fmt::format("v{}", version)};
    const Table table = CreateTable(catalog_, name,
                                    {.columns = {Column("x", "int")},
                                     .properties = {{"format-version", std::to_string(version)}}});
    Append(Append(table, {FileOf(table, "a")}), {FileOf(table, "b")});
    const Table loaded = Load(name);
    EXPECT_EQ(loaded.metadata->format_version, version);
    ASSERT_EQ(loaded.metadata->snapshots.size(), 2);
    EXPECT_EQ(loaded.metadata->Head()->summary.at("total-records"), "2");
  }
}

TEST_P(CatalogContract, TablesAreListedInOrderAndByTheirExactNames) {
  const Texts names = {"T", "a b", "it's", "t", "名"};
  for (const std::string& name : names | std::views::reverse) Create({space_, name});
  EXPECT_EQ(Connect()->ListTables(space_), names);
  std::set<std::string> uuids;
  for (const std::string& name : names) uuids.insert(Load({space_, name}).metadata->uuid);
  EXPECT_EQ(uuids.size(), names.size());
}

// A catalog may refuse such a name, or else escape it.
TEST_P(CatalogContract, NoNameLeavesItsFolder) {
  const std::string parent = ParentOf(Create(t_).metadata->location);
  const auto try_name = [&](const Namespace& space, const std::string& name) {
    try {
      if (space != space_) catalog_->CreateNamespace(space, {});
      const std::string location = Create({space, name}).metadata->location;
      EXPECT_TRUE(location.starts_with(parent + '/')) << location;
      EXPECT_EQ(std::ranges::count(Split(location, '/'), ".."), 0) << location;
      EXPECT_EQ(std::ranges::count(Split(location, '/'), "."), 0) << location;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalid) << error.what();
    }
  };
  for (const char* name : {"..", ".", "../../x", "a/b", "/x"}) {
    SCOPED_TRACE(name);
    try_name(space_, name);
    try_name(Inner(name), "x");
  }
  EXPECT_TRUE(Load(t_).exists());
}

TEST_P(CatalogContract, ANameIsCreatedOnce) {
  const TableMetadata blank;
  const TableDefinition definition{.columns = {Column("y", "int")},
                                   .location = DefaultLocation(*catalog_, t_)};
  const int refused = Race(4, ErrorCode::kStale, [&](const auto& catalog, int) {
    catalog->Commit({{t_, {require::Absent{}}, DefineTable(blank, definition)}});
  });
  EXPECT_EQ(refused, 3);
  EXPECT_EQ(catalog_->ListTables(space_), Texts{"t"});
}

TEST_P(CatalogContract, ACommitReturnsWhatOthersThenLoad) {
  const Table created = Create(t_);
  const std::vector<TableState> states = catalog_->Commit({Tagged(created, "1")});
  ASSERT_EQ(states.size(), 1);
  const Table loaded = Load(t_);
  EXPECT_NE(loaded.metadata_location, created.metadata_location);
  EXPECT_EQ(states[0].metadata_location, loaded.metadata_location);
  EXPECT_EQ(states[0].metadata->properties, loaded.metadata->properties);
  EXPECT_EQ(loaded.metadata->properties.at("tag"), "1");
  ASSERT_EQ(loaded.metadata->metadata_log.size(), 1);
  EXPECT_EQ(loaded.metadata->metadata_log[0].file, created.metadata_location);
}

TEST_P(CatalogContract, ACommitNeedsItsRequirementsAndNoMore) {
  const Table old = Create(t_);
  SetProperties(Load(t_), {{"other", "kept"}});
  catalog_->Commit({Tagged(old, "1")});
  EXPECT_EQ(Load(t_).metadata->properties.at("other"), "kept");

  const Table moved = Append(Load(t_), {FileOf(old, "a")});
  EXPECT_ERROR(catalog_->Commit({Tagged(old, "2")}), kStale, "");
  EXPECT_EQ(Load(t_).metadata_location, moved.metadata_location);
  EXPECT_EQ(Load(t_).metadata->properties.at("tag"), "1");
}

TEST_P(CatalogContract, RacingAppendsAllLandOnce) {
  const Table created = Create(t_);
  Race(4, std::nullopt, [&](const auto& catalog, int writer) {
    for (int i = 0; i < 3; ++i)
      Append(LoadTable(catalog, t_), {FileOf(created, fmt::format("{}-{}", writer, i))});
  });
  const Table table = Load(t_);
  EXPECT_EQ(table.metadata->snapshots.size(), 12);
  EXPECT_EQ(table.metadata->Head()->summary.at("total-records"), "12");
}

TEST_P(CatalogContract, SeveralTablesCommitTogetherOrNotAtAll) {
  const Table t = Create(t_);
  const Table u = Create(u_);
  if (IsHadoop()) {
    EXPECT_ERROR(catalog_->Commit({Tagged(t, "1"), Tagged(u, "1")}), kUnsupported, "several");
    EXPECT_EQ(Load(t_).metadata_location, t.metadata_location);
    return;
  }
  const std::vector<TableState> states = catalog_->Commit({Tagged(t, "1"), Tagged(u, "2")});
  ASSERT_EQ(states.size(), 2);
  EXPECT_EQ(states[0].metadata_location, Load(t_).metadata_location);
  EXPECT_EQ(states[1].metadata->properties.at("tag"), "2");

  Append(Load(u_), {FileOf(u, "a")});
  EXPECT_ERROR(catalog_->Commit({Tagged(t, "3"), Tagged(u, "3")}), kStale, "");
  EXPECT_EQ(Load(t_).metadata->properties.at("tag"), "1");
  EXPECT_EQ(Load(u_).metadata->properties.at("tag"), "2");
}

TEST_P(CatalogContract, ADroppedTablesWriterCannotTouchItsSuccessor) {
  const Table old = Create(t_);
  Connect()->DropTable(t_);
  EXPECT_FALSE(LoadTable(catalog_, t_).exists());
  EXPECT_EQ(catalog_->ListTables(space_), Texts{});
  EXPECT_ERROR(catalog_->DropTable(t_), kNotFound, "");
  EXPECT_ERROR(SetProperties(old, {{"k", "v"}}), kConflict, "dropped");
  EXPECT_FALSE(Load(t_).exists());

  const Table successor = CreateTable(Connect(), t_, {{Column("y", "int")}});
  EXPECT_EQ(LoadTable(catalog_, t_).metadata->uuid, successor.metadata->uuid);
  EXPECT_ERROR(Append(old, {FileOf(old, "a")}), kConflict, "dropped");
  EXPECT_EQ(Load(t_).metadata_location, successor.metadata_location);
}

TEST_P(CatalogContract, ADroppedTableIsRegisteredAgainFromItsFiles) {
  const Table created = Create(t_);
  const Table table = Append(created, {FileOf(created, "a")});
  if (IsHadoop()) {
    EXPECT_ERROR(catalog_->RegisterTable(u_, table.metadata_location), kUnsupported, "register");
    return;
  }
  EXPECT_ERROR(catalog_->RegisterTable(t_, table.metadata_location), kAlreadyExists, "");
  catalog_->DropTable(t_);
  EXPECT_EQ(catalog_->RegisterTable(u_, table.metadata_location).metadata->uuid,
            table.metadata->uuid);
  EXPECT_EQ(Append(Load(u_), {FileOf(table, "b")}).metadata->Head()->summary.at("total-records"),
            "2");
}

TEST_P(CatalogContract, RenamingKeepsTheTableAndTakesOnlyAFreeName) {
  const Table table = Create(t_);
  const TableName moved{Inner("other"), "moved"};
  if (IsHadoop()) {
    EXPECT_ERROR(catalog_->RenameTable(t_, u_), kUnsupported, "rename");
    return;
  }
  Create(u_);
  catalog_->CreateNamespace(moved.space, {});
  EXPECT_ERROR(catalog_->RenameTable(t_, u_), kAlreadyExists, "");
  EXPECT_ERROR(catalog_->RenameTable({space_, "missing"}, moved), kNotFound, "");
  EXPECT_ERROR(catalog_->RenameTable(t_, {Inner("missing"), "t"}), kNotFound, "");
  catalog_->RenameTable(t_, moved);
  EXPECT_EQ(Load(moved).metadata_location, table.metadata_location);
  EXPECT_EQ(catalog_->ListTables(space_), Texts{"u"});
}

TEST_P(CatalogContract, ViewsShareTheirNamesWithTables) {
  const TableName v{space_, "v"};
  EXPECT_FALSE(LoadView(*catalog_, v));
  if (IsHadoop()) {
    EXPECT_ERROR(ViewsOf(*catalog_), kUnsupported, "cannot store views");
    return;
  }
  ViewCatalog& views = ViewsOf(*catalog_);
  const ViewState made = views.CreateView(v, ViewOf("a"));
  EXPECT_ERROR(catalog_->DropNamespace(space_), kInvalid, "not empty");
  Create(t_);
  EXPECT_TRUE(LoadView(*Connect(), v)->metadata == made.metadata);
  EXPECT_EQ(views.ListViews(space_), Texts{"v"});
  EXPECT_EQ(catalog_->ListTables(space_), Texts{"t"});
  EXPECT_FALSE(Load(v).exists() || views.LoadView(t_));
  for (const TableName& taken : {t_, v}) {
    EXPECT_ERROR(views.CreateView(taken, ViewOf("a")), kAlreadyExists, "");
  }
  EXPECT_ERROR(Create(v), kAlreadyExists, "");
  EXPECT_ERROR(views.RenameView(v, t_), kAlreadyExists, "");
  EXPECT_ERROR(views.DropView(t_), kNotFound, "");
  EXPECT_ERROR(catalog_->DropTable(v), kNotFound, "");

  const ViewUpdates updates = DefineView(made.metadata, ViewOf("b"));
  EXPECT_ERROR(views.UpdateView(v, RandomUuid(), updates), kStale, "");
  EXPECT_ERROR(views.UpdateView(u_, made.metadata.uuid, updates), kNotFound, "");
  const ViewState replaced = views.UpdateView(v, made.metadata.uuid, updates);
  EXPECT_EQ(replaced.metadata.schema().fields[0].name, "b");
  views.RenameView(v, u_);
  EXPECT_EQ(views.LoadView(u_)->metadata_location, replaced.metadata_location);
  EXPECT_TRUE(views.RegisterView(v, made.metadata_location).metadata == made.metadata);
  views.DropView(u_);
  EXPECT_EQ(views.ListViews(space_), Texts{"v"});
}

std::string NameOf(const testing::TestParamInfo<std::string>& info) { return info.param; }

INSTANTIATE_TEST_SUITE_P(Local, CatalogContract, testing::Values("sqlite", "hadoop"), NameOf);
INSTANTIATE_TEST_SUITE_P(Outside, CatalogContract,
                         testing::ValuesIn(OutsideCatalog() ? Texts{"outside"} : Texts{}), NameOf);

}  // namespace
}  // namespace bergy
