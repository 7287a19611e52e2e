#include "../unit/random_tables.h"
#include "built_table.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy {
namespace {

using PrunedScan = BuiltTable;

TEST_F(PrunedScan, NeverOpensWhatItPrunes) {
  Run("CREATE TABLE t (x INT, at TIMESTAMP) PARTITIONED BY (day(at));"
      "INSERT INTO t VALUES (1, TIMESTAMP '2024-01-01 12:00:00');"
      "INSERT INTO t VALUES (2, TIMESTAMP '2024-01-05 12:00:00'),"
      " (3, TIMESTAMP '2024-01-09 12:00:00')");
  EXPECT_EQ(Report("SELECT * FROM t"), "read 2 of 2 manifests, 3 of 3 data files, 0 delete files");
  const auto data = DataFiles();
  const auto io = LocalFileIO();
  io->Delete(data[0].path);
  io->Delete(data[2].path);
  EXPECT_EQ(Run("SELECT x FROM t WHERE x = 2"), Lines{"2"});
  EXPECT_EQ(Report("SELECT * FROM t WHERE x = 2"),
            "read 2 of 2 manifests, 1 of 3 data files, 0 delete files");

  io->Delete(ReadManifestList(table(), table().metadata->Head()).back().path);
  Run("SET TIME ZONE 'America/Los_Angeles'");
  for (const std::string test : {
           "at BETWEEN '2024-01-04' AND '2024-01-06'",
           "NOT (at < DATE '2024-01-04' OR at > DATE '2024-01-06')",
           "CAST(at AS DATE) = DATE '2024-01-05'",
           "date(at) IN ('2024-01-05', '2024-01-07')",
           "to_date(at) <=> '2024-01-05'",
           "at > '2024-01-04' AND x < 2.5",
           "at > '2024-01-04' AND x IN (2L, 5000000000)",
       }) {
    SCOPED_TRACE(test);
    EXPECT_EQ(Run("SELECT x FROM t WHERE " + test), Lines{"2"});
    EXPECT_EQ(Report("SELECT * FROM t WHERE " + test),
              "read 1 of 2 manifests, 1 of 3 data files, 0 delete files");
  }
  EXPECT_ERROR(Run("SELECT * FROM t WHERE at > '2024-01-04'"), kNotFound, FileName(data[2].path));
}

TEST_F(PrunedScan, LearnsFromTheOtherSideOfAJoin) {
  Run("CREATE TABLE t (k INT, x BIGINT) PARTITIONED BY (k);"
      "INSERT INTO t SELECT id % 10, id FROM range(1000);"
      "CREATE TABLE u (k INT, name STRING); INSERT INTO u VALUES (2, 'a'), (7, 'a'), (9, 'b')");
  const std::string join = "SELECT count(x) FROM t JOIN u USING (k) WHERE name = 'a'";
  EXPECT_EQ(Run(join), Lines{"200"});
  EXPECT_EQ(Report(join), "read 1 of 1 manifests, 2 of 10 data files, 0 delete files");
  EXPECT_EQ(Run("SELECT count(x) FROM t LEFT JOIN u ON t.k = u.k AND t.k = 2"), Lines{"1000"});
  EXPECT_EQ(Run("SELECT count(x) FROM t WHERE k NOT IN (SELECT k FROM u)"), Lines{"700"});
}

TEST_F(PrunedScan, KeepsTheFiltersOfTwoScansOfOneTableApart) {
  Run("CREATE TABLE t (k INT) PARTITIONED BY (k); INSERT INTO t VALUES (1), (2), (3)");
  EXPECT_EQ(Run("SELECT (SELECT sum(k) FROM t WHERE k = 1), (SELECT sum(k) FROM t WHERE k > 1)"),
            Lines{"1,5"});
  EXPECT_EQ(Run("WITH c AS (SELECT * FROM t) SELECT a.k, b.k FROM c a, c b WHERE a.k = 1"
                " AND b.k = 3"),
            Lines{"1,3"});
}

TEST_F(PrunedScan, FindsNanAndNegativeZeroEvenWithABloomFilter) {
  for (const char* bloom : {"false", "true"}) {
    Run(
        fmt::format("CREATE OR REPLACE TABLE t (d DOUBLE) TBLPROPERTIES"
                    " ('write.parquet.bloom-filter-enabled.column.d' = '{}')",
                    bloom));
    Append(table(), WriteRows(*table().metadata, files_, {{3.0}, {std::nan("")}}));
    Append(table(), WriteRows(*table().metadata, files_, {{-0.0}}));
    EXPECT_EQ(Run("SELECT d FROM t WHERE d > 5"), Lines{"NaN"});
    EXPECT_EQ(Run("SELECT d FROM t WHERE d <> 3"), (Lines{"NaN", "-0.0"}));
    EXPECT_EQ(Run("SELECT d FROM t WHERE d = 0.0"), Lines{"-0.0"});
    EXPECT_EQ(Run("SELECT count(*) FROM t WHERE d >= 0.0"), Lines{"3"});
    EXPECT_EQ(Run("SELECT max(d) FROM t"), Lines{"NaN"});
  }
}

TEST_F(PrunedScan, TakesNullForDistinctFromAValue) {
  Run("CREATE TABLE t (id INT, x INT); INSERT INTO t VALUES (1, NULL);"
      "INSERT INTO t VALUES (2, NULL), (3, 3)");
  EXPECT_EQ(Run("SELECT id FROM t WHERE NOT (x <=> 3) OR x <= 1"), (Lines{"1", "2"}));
}

TEST_F(PrunedScan, FindsBytesThatABloomFilterHolds) {
  Run("CREATE TABLE t (b BINARY) TBLPROPERTIES ('write.parquet.bloom-filter-enabled.column.b' = "
      "'true');"
      "INSERT INTO t VALUES (X'00'), (X'01FF'), (X'FF')");
  EXPECT_EQ(Run("SELECT b FROM t WHERE b = X'01FF'"), Lines{"01FF"});
}

TEST_F(PrunedScan, TakesARequiredFieldOfANullStructForNull) {
  Run("CREATE TABLE t (id INT, s STRUCT<v: DOUBLE NOT NULL>);"
      "INSERT INTO t VALUES (1, NULL), (2, named_struct('v', 1))");
  EXPECT_EQ(Run("SELECT id FROM t WHERE s.v IS NULL"), Lines{"1"});
}

TEST_F(PrunedScan, AnswersNoAggregateFromBounds) {
  Run("CREATE TABLE t (s STRING); INSERT INTO t VALUES ('abcdefghijklmnopqrst')");
  EXPECT_EQ(Run("SELECT min(s), max(s) FROM t"),
            Lines{"abcdefghijklmnopqrst,abcdefghijklmnopqrst"});
}

// The statement generator cannot write this kind of delete.
TEST_F(PrunedScan, AppliesEqualityDeletesToSkippedPagesAndCachedColumns) {
  Run("CREATE TABLE t (id BIGINT, k STRING) TBLPROPERTIES ('write.parquet.page-row-limit' = '50');"
      "INSERT INTO t SELECT id, string(id % 10) FROM range(5000)");
  const auto expect = [&](const char* result) {
    for (int run = 0; run < 3; ++run)
      EXPECT_EQ(sql_.Value("SELECT count(*), sum(id) FROM t WHERE id BETWEEN 3000 AND 3099"),
                result);
  };
  expect("100,304950");
  CommitDeletes({EqualityDeletes({"k"}, {{"7"}})});
  expect("90,274430");
  CommitDeletes({EqualityDeletes({"id"}, {{3000}, {3007}, {4000}})});
  expect("89,271430");
}

// Conditions in Spark's SQL on the columns of a random table.
class Conditions {
 public:
  Conditions(RandomTables& random, const TableMetadata& table) : random_(random), table_(table) {}

  std::string Next() {
    if (random_.OneIn(5)) return "NOT (" + Next() + ")";
    if (!random_.OneIn(4)) return OnOneColumn();
    const std::string first = Next();
    const char* op = random_.OneIn(2) ? "AND" : "OR";
    return fmt::format("({}) {} ({})", first, op, Next());
  }

 private:
  using enum Type::Kind;

  std::string Pick(const std::vector<std::string>& words) { return random_.Pick(words); }

  static bool IsNumber(const Type& type) { return type.kind >= kInt && type.kind <= kDecimal; }
  static bool IsDay(const Type& type) {
    return type.kind == kDate || type.kind == kTimestamp || type.kind == kTimestampTz;
  }

  // Mostly the type itself, and otherwise one that it can be compared with.
  Type Comparable(const Type& type) {
    if (!random_.OneIn(3)) return type;
    if (IsDay(type)) return ParseTypeName(Pick({"date", "timestamp", "timestamptz"}));
    if (!IsNumber(type)) return type;
    return ParseTypeName(Pick({"int", "long", "float", "double", "decimal(9,2)", "decimal(5,3)"}));
  }

  std::string Constant(const Type& type) {
    if (random_.OneIn(30)) return "NULL";
    const std::string text = ToText(random_.Pick(EdgeValues(type)), type);
    if (type.kind == kBinary || type.kind == kFixed) return "X'" + text + "'";
    return fmt::format("CAST('{}' AS {})", text, SqlTypeName(type));
  }

  std::string OnOneColumn() {
    const FieldPath leaf = random_.Leaf(table_);
    std::string column = DottedName(leaf);
    Type type = leaf.back()->type;
    if (type.kind == kString && random_.OneIn(3)) {
      const std::string prefix = random_.Pick(EdgeValues(type)).bytes();
      return random_.OneIn(3) ? fmt::format("startswith({}, '{}')", column, prefix)
                              : fmt::format("{} LIKE '{}%'", column, prefix);
    }
    if (type.kind == kBoolean && random_.OneIn(2)) return column;
    if (type.is_floating() && random_.OneIn(8)) return "isnan(" + column + ")";
    if (random_.OneIn(IsDay(type) ? 2 : 6)) {
      type = IsDay(type) && !random_.OneIn(4) ? Type{kDate} : Comparable(type);
      column = fmt::format("CAST({} AS {})", column, SqlTypeName(type));
    }
    const Type other = Comparable(type);
    const std::string a = Constant(other);
    const std::string b = Constant(other);
    const std::string op = Pick({"=", "<>", "<", "<=", ">", ">=", "<=>"});
    const std::string maybe_not = Pick({"", "NOT "});
    // clang-format off
    switch (random_.Below(10)) {
      case 0: return fmt::format("{} IS {}NULL", column, maybe_not);
      case 1: return fmt::format("{} {}IN ({}, {})", column, maybe_not, a, b);
      case 2: return fmt::format("{} {}BETWEEN {} AND {}", column, maybe_not, a, b);
      case 3: return fmt::format("{} {} {}", a, op, column);
      case 4: return fmt::format("{} {}IN (SELECT {} UNION SELECT {})", column, maybe_not, a, b);
      case 5: return fmt::format("{0} {1} {2} OR {3}({0} <=> {4})", column, op, a, maybe_not, b);
      default: return fmt::format("{} {} {}", column, op, a);
    }
    // clang-format on
  }

  RandomTables& random_;
  const TableMetadata& table_;
};

TEST_F(PrunedScan, EqualsAnUnprunedOneOnRandomTables) {
  int compared = 0;
  int explained = 0;
  int pruned = 0;
  const std::vector<uint64_t> seeds = Seeds(25);
  for (const uint64_t seed : seeds) {
    SCOPED_TRACE("BERGY_SEED=" + std::to_string(seed));
    RandomTables random(seed);
    Table built = CreateTable(catalog_, {{"default"}, "t"}, random.Definition());
    for (int commit = 0; commit < 5; ++commit) {
      Updates updates = random.Evolution(*built.metadata);
      built = Alter(built, [&](const TableMetadata& /*base*/) { return updates; });
      std::vector<ContentFile> files;
      for (const auto& [partition, rows] : random.Rows(*built.metadata)) {
        files.push_back(WriteRows(*built.metadata, files_, rows).at(0));
      }
      built = Append(built, files);
    }
    const std::string zone =
        random.Pick<std::string>({"UTC", "America/Sao_Paulo", "America/Los_Angeles"});
    Run("SET TIME ZONE '" + zone + "'");

    Conditions conditions(random, *built.metadata);
    for (int i = 0; i < 40; ++i) {
      const std::string condition = conditions.Next();
      SCOPED_TRACE(zone + ": " + condition);
      Lines judged;
      try {
        judged = Run("SELECT id, " + condition + " FROM t ORDER BY id");
      } catch (const Error& error) {
        // A value does not fit a cast, so there is no answer to compare with.
        ASSERT_EQ(error.code(), ErrorCode::kInvalid) << error.what();
        continue;
      }
      ASSERT_EQ(judged.size(), random.row_count());
      Lines expected;
      for (const std::string& row : judged) {
        if (row.ends_with(",true")) expected.push_back(row.substr(0, row.find(',')));
      }
      const std::string query = "SELECT id FROM t WHERE " + condition + " ORDER BY id";
      Lines actual;
      EXPECT_NO_THROW(actual = Run(query));
      EXPECT_EQ(actual, expected);
      EXPECT_EQ(sql_.Value("SELECT count(*) FROM t WHERE " + condition),
                std::to_string(expected.size()));
      ++compared;
      if (i % 4 != 0 || expected.empty()) continue;
      ++explained;
      pruned += Report(query).find(fmt::format(" {0} of {0} data", DataFiles().size())) ==
                std::string::npos;
    }
    // A sort with a limit passes the last value that it holds to the scan.
    for (const char* order : {"", "DESC", "NULLS LAST", "DESC NULLS FIRST"}) {
      const std::string sorted = fmt::format("SELECT id FROM t ORDER BY {} {}, id",
                                             DottedName(random.Leaf(*built.metadata)), order);
      Lines first = Run(sorted);
      first.resize(std::min<size_t>(first.size(), 2));
      EXPECT_EQ(Run(sorted + " LIMIT 2"), first) << sorted;
    }
    // Metadata may answer the first. A filter on the aggregate makes the second read the rows.
    for (int i = 0; i < 4; ++i) {
      const std::string column = DottedName(random.Leaf(*built.metadata));
      const auto ends = [&](const char* filter) {
        return Run(fmt::format("SELECT min({0}) {1}, max({0}) {1} FROM t", column, filter));
      };
      if (column.find('.') == std::string::npos &&
          !FindChild(built.metadata->schema().fields, column)->type.is_floating()) {
        EXPECT_EQ(ends(""), ends("FILTER (WHERE _pos >= 0)")) << column;
      }
    }
    catalog_->DropTable(built.name);
  }
  EXPECT_GT(compared, seeds.size() * 30);
  EXPECT_GT(pruned, explained / 2);
}

}  // namespace
}  // namespace bergy
