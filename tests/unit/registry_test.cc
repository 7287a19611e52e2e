#include "iceberg/catalog/registry.h"

#include "iceberg/catalog/sql/postgres.h"
#include "tables.h"

namespace bergy {
namespace {

Properties Parameters(const std::string& uri, Properties more = {}) {
  more["uri"] = uri;
  return PostgresParameters(more);
}

TEST(PostgresUri, EachToolsSpellingGivesTheSameParameters) {
  const Properties expected = {
      {"user", "me"}, {"password", "p@s/s%:"}, {"host", "h"}, {"port", "5"}, {"dbname", "d b"}};
  for (const char* uri :
       {"postgresql+psycopg2://me:p%40s%2Fs%25:@h:5/d%20b", "postgres://me:p@s/s%:@h:5/d%20b",
        "jdbc:postgresql://h:5/d%20b?user=me&password=p@s/s%25:"}) {
    EXPECT_EQ(Parameters(uri), expected) << uri;
  }
  EXPECT_EQ(Parameters("jdbc:postgresql://h:5/d%20b?user=me", {{"jdbc.user", "other"},
                                                               {"jdbc.password", "p@s/s%:"},
                                                               {"jdbc.schema-version", "V1"}}),
            expected);
}

TEST(PostgresUri, SettingsAreTranslatedOrRefused) {
  EXPECT_EQ(Parameters("postgresql:///d?host=/run/db"),
            (Properties{{"dbname", "d"}, {"host", "/run/db"}}));
  EXPECT_EQ(Parameters("jdbc:postgresql://a:1,[::1]:2/?ssl&currentSchema=a+b&connectTimeout=3"),
            (Properties{{"host", "a,::1"},
                        {"port", "1,2"},
                        {"sslmode", "verify-full"},
                        {"options", "-csearch_path=a\\ b"},
                        {"connect_timeout", "3"}}));
  EXPECT_EQ(Parameters("jdbc:postgresql://h?ssl=true&sslmode=require").at("sslmode"), "require");
  EXPECT_ERROR(Parameters("jdbc:postgresql://h?sslfactory=x"), kUnsupported, "sslfactory");
}

TEST(OpenCatalog, NoErrorShowsAPassword) {
  for (const char* uri :
       {"postgresql://me:hunter2", "postgresql://me:hunter2?x@h/d", "postgresql://me:1?hunter2@h/d",
        "postgresql://me:hunter2@[h/d", "postgresql://h/d?password=a&hunter2",
        "postgresql:me:hunter2@h", "mysql://me:hunter2@h/d", "jdbc:mysql://h/d?password=hunter2",
        "thrift://me:hunter2@h", "sqlite://me:hunter2@/d", "sqlite:///d?password=hunter2"}) {
    try {
      OpenCatalog("c", {{"uri", uri}});
      ADD_FAILURE() << uri;
    } catch (const Error& error) {
      EXPECT_EQ((error.what() + error.hint()).find("hunter2"), std::string::npos) << error.what();
    }
  }
}

TEST(OpenCatalog, WhatIsUnsupportedIsNamed) {
  const auto open = [](const Properties& properties) { OpenCatalog("c", properties); };
  EXPECT_ERROR(open({{"type", "HIVE"}}), kUnsupported, "catalog c: hive catalogs");
  EXPECT_ERROR(open({{"uri", "thrift://h"}}), kUnsupported, "hive catalogs");
  EXPECT_ERROR(open({{"catalog-impl", "org.apache.iceberg.aws.glue.GlueCatalog"}}), kUnsupported,
               "glue");
  EXPECT_ERROR(open({{"py-catalog-impl", "my.Own"}}), kUnsupported, "my.Own");
  EXPECT_ERROR(open({{"type", "hadoop"}, {"py-catalog-impl", "pyiceberg.catalog.sql.SqlCatalog"}}),
               kInvalid, "both hadoop and sql");
  EXPECT_ERROR(open({{"type", "hadoop"}}), kInvalid, "catalog.c.warehouse");
  EXPECT_ERROR(open({{"type", "jdbc"}}), kInvalid, "catalog.c.uri");
  EXPECT_ERROR(open({{"uri", "sqlite:///:memory:"}}), kUnsupported, "must name a file");
}

TEST(OpenCatalog, ASqlCatalogMayBeToldToMakeNothingUnasked) {
  const TempFolder folder;
  const auto create = [&](const char* key, const char* value) {
    CreateTable(OpenCatalog("c", {{"uri", "jdbc:sqlite:" + folder.path() + "/c.db"},
                                  {"warehouse", folder.path()},
                                  {key, value}}),
                {{"db"}, "t"}, {{Column("x", "int")}});
  };
  EXPECT_ERROR(create("init_catalog_tables", "False"), kNotFound, "lacks Iceberg's tables");
  EXPECT_EQ(folder.Files(), std::vector<std::string>{});
  EXPECT_ERROR(create("jdbc.strict-mode", "true"), kNotFound, "namespace c.db");
  EXPECT_ERROR(create("jdbc.strict-mode", "maybe"), kInvalid, "true or false");
  create("jdbc.strict-mode", "false");
}

TEST(CatalogRegistry, FindsACatalogThatAnotherProcessHasSinceMade) {
  const TempFolder folder;
  CatalogRegistry registry(folder.path(), {});
  for (const char* name : {"first", "second"}) {
    EXPECT_EQ(registry.Find(name), nullptr);
    CatalogRegistry(folder.path(), {}).Embedded(name)->CreateNamespace({"db"}, {});
    EXPECT_NE(registry.Find(name), nullptr);
  }
}

TEST(CatalogRegistry, ACatalogsNameNeverLeavesTheWarehouse) {
  const TempFolder folder;
  const CatalogRegistry registry(folder.path(), {});
  EXPECT_EQ(DefaultLocation(*registry.Embedded(".."), {{"a/b"}, ".."}),
            folder.location() + "/%2E%2E/a%2Fb/%2E%2E");
}

}  // namespace
}  // namespace bergy
