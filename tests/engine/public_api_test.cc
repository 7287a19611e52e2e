// What include/bergy offers.

#include <arrow/api.h>
#include <arrow/c/bridge.h>
#include <bergy/connection.h>
#include <bergy/table.h>
#include <gmock/gmock.h>

#include <filesystem>

#include "../unit/support.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;
using Op = ColumnFilter::Op;

class PublicApi : public testing::Test {
 protected:
  PublicApi() {
    db.Sql(R"(CREATE TABLE t (id BIGINT NOT NULL, s STRUCT<site: STRING, tags: ARRAY<INT>>)
              PARTITIONED BY (s.site)
              TBLPROPERTIES ('format-version' = '3', 'write.delete.mode' = 'merge-on-read');
              INSERT INTO t VALUES (1, ('a', array(1))), (2, ('a', NULL)), (3, NULL))");
  }

  IcebergTable Load() const { return IcebergTable::Load(options, {"local", "default", "t"}); }

  ArrowArrayStream* StreamOf(const std::string& query) {
    db.Sql(query).Export(&stream_);
    return &stream_;
  }

  int64_t Number(const std::string& query, const Parameters& parameters = {}) {
    db.Sql(query, parameters).Export(&stream_);
    const auto batch = CheckArrow(CheckArrow(arrow::ImportRecordBatchReader(&stream_))->Next());
    return batch->column_data(0)->GetValues<int64_t>(1)[0];
  }

  TempFolder folder;
  ConnectOptions options{folder.path()};
  Connection db{options};

 private:
  ArrowArrayStream stream_{};
};

TEST_F(PublicApi, RunsSqlOnStreams) {
  EXPECT_EQ(Number("SELECT max(id) FROM t WHERE s.site = :site", Named{{"site", "a"}}), 2);
  db.Register("copy", StreamOf("SELECT * FROM t"));
  const Result inserted = db.Sql("INSERT INTO t SELECT id + ?, s FROM copy", Positional{10});
  EXPECT_FALSE(inserted.has_rows());
  EXPECT_THAT(inserted.messages(), ElementsAre(HasSubstr("3 rows")));
  EXPECT_EQ(Number("SELECT sum(t.id) FROM t JOIN copy ON t.id = copy.id + 10"), 36);
}

TEST_F(PublicApi, BindsParametersWhereverALiteralMayStand) {
  db.Sql(
      "CREATE VIEW IDENTIFIER(?) COMMENT ? AS SELECT id - ? AS n FROM t WHERE s.site = ?; ALTER "
      "TABLE t SET TBLPROPERTIES ('write.wap.enabled' = ?)",
      Positional{"v", "it's", -10, "a", true});
  EXPECT_EQ(Number("SELECT sum(n) FROM v"), 23);
  EXPECT_EQ(
      Number("SELECT count(*) FROM t VERSION AS OF :ref WHERE array_contains(:ids, id) LIMIT :n",
             Named{{"ref", "main"}, {"ids", Parameter::Array({1, 3})}, {"n", 1}}),
      2);
  EXPECT_EQ(Number("SELECT sum((SELECT ?)) - sum((SELECT ?)) FROM t", Positional{5, -1}), 18);
  EXPECT_THROW(db.Sql("SELECT ?", Positional{Parameter(1).As("INT), CAST(2 AS INT")}), Exception);
}

TEST_F(PublicApi, PlansFilesWithTheirDeletes) {
  const IcebergTable before = Load();
  db.Sql("DELETE FROM t WHERE id = 1");
  const IcebergTable table = Load();
  const std::vector<PlannedFile> files = table.Plan({{{"s", "site"}, Op::kIn, {R"("a")"}}});
  ASSERT_THAT(files, SizeIs(1));
  EXPECT_EQ(files[0].rows, 2);
  EXPECT_THAT(files[0].partition, ElementsAre("a"));
  ASSERT_THAT(files[0].deletes, SizeIs(1));
  EXPECT_EQ(files[0].deletes[0].kind, PlannedDeletes::Kind::kVector);
  EXPECT_GT(files[0].deletes[0].length, 0);

  EXPECT_THAT(table.Plan({{{"id"}, Op::kLess, {"2"}}}, before.snapshot_id()).at(0).deletes,
              SizeIs(0));
  EXPECT_THAT(table.Plan({{{"id"}, Op::kGreaterOrEqual, {"3"}}}).at(0).partition,
              ElementsAre(std::nullopt));
  EXPECT_THAT(IcebergTable::Open({}, folder.path() + "/local/default/t").Plan(), SizeIs(2));
  EXPECT_THAT(table.MetadataJson(), HasSubstr(std::to_string(*table.snapshot_id())));

  for (const char* value : {"1.5", "\"x\"", "{", "", "null"})
    EXPECT_THROW(table.Plan({{{"id"}, Op::kLess, {value}}}), Exception) << value;
  EXPECT_THROW(table.Plan({{{"id"}, Op::kLess}}), Exception);
  EXPECT_THROW(table.Plan({{{"s"}, Op::kIsNull}}), Exception);
  EXPECT_THROW(table.Plan({}, 1), Exception);
}

TEST_F(PublicApi, AppendsWithNoEngine) {
  ArrowSchema schema{};
  Load().ExportSchema(&schema);
  EXPECT_THAT(CheckArrow(arrow::ImportSchema(&schema))->field_names(), ElementsAre("id", "s"));

  EXPECT_THAT(Load().Append(StreamOf("SELECT * FROM t")).Plan(), SizeIs(4));
  EXPECT_EQ(Number("SELECT sum(id + s.tags[0]) FROM t WHERE s.site = 'a'"), 4);

  EXPECT_THROW(Load().Append(StreamOf("SELECT nullif(id, 3) AS id, s FROM t")), Exception);
  EXPECT_THROW(Load().Append(StreamOf("SELECT int(id) AS id, s FROM t")), Exception);
  EXPECT_THROW(Load().Append(StreamOf("SELECT s, id FROM t")), Exception);
  EXPECT_EQ(Number("SELECT count(_pos) FROM t"), 6);
}

TEST_F(PublicApi, PlansAndAppendsInACopyOfTheWarehouse) {
  db.Sql(R"(CREATE TABLE u TBLPROPERTIES ('write.delete.mode' = 'merge-on-read')
            AS SELECT * FROM range(3); DELETE FROM u WHERE id = 1)");
  const TempFolder copy;
  std::filesystem::copy(folder.path(), copy.path(), std::filesystem::copy_options::recursive);
  const auto before = folder.Files();
  const IcebergTable table = IcebergTable::Load({copy.path()}, {"local", "default", "t"});
  EXPECT_THAT(table.Plan().at(0).path, testing::StartsWith(copy.location()));
  const auto other = [&] { return IcebergTable::Load({copy.path()}, {"local", "default", "u"}); };
  EXPECT_ERROR(other().Plan(), kUnsupported, "position deletes");
  EXPECT_THAT(table.Append(StreamOf("SELECT * FROM t")).Plan(), SizeIs(4));
  EXPECT_THAT(other().Plan().at(0).deletes.at(0).path, testing::StartsWith(copy.location()));
  EXPECT_EQ(folder.Files(), before);
}

}  // namespace
}  // namespace bergy
