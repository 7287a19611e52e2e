// Filters on functions of a column skip what the plain range does, and change no answer.

#include "built_table.h"

namespace bergy {
namespace {

// Has a row every six hours of 2023 and 2024, and a file for each month.
class PlainRanges : public BuiltTable {
 protected:
  void SetUp() override {
    Run("CREATE TABLE t (id BIGINT, ts TIMESTAMP, ntz TIMESTAMP_NTZ, d DATE, ns TIMESTAMP_NS,"
        " zoned TIMESTAMPTZ_NS, s STRUCT<at: TIMESTAMP>) PARTITIONED BY (months(ts))"
        " TBLPROPERTIES ('format-version' = '3');"
        "INSERT INTO t SELECT id, ts, ts, date(ts), ts, ts, struct(ts) FROM"
        " (SELECT id, timestamp_seconds(1672531200 + 21600 * id) ts FROM range(2924))");
  }

  std::string Unoptimized(const std::string& query) {
    Run("SET optimizer = false");
    std::string value = sql_.Value(query);
    Run("SET optimizer = true");
    return value;
  }

  void ExpectFiles(const std::string& rows, int files) {
    SCOPED_TRACE(rows);
    const std::string query = "SELECT count(*), sum(id) FROM " + rows;
    EXPECT_EQ(sql_.Value(query), Unoptimized(query));
    const std::string report = Report(query);
    EXPECT_NE(report.find(fmt::format(" {} of 24 data", files)), std::string::npos) << report;
  }
};

TEST_F(PlainRanges, SkipFilesForEachTypeAndForm) {
  const std::vector<std::pair<std::string, int>> tests = {
      {"year({0}) = 2024", 12},
      {"month({0}) = 2 AND year({0}) = 2024", 1},
      {"year({0}) = 2024 AND quarter({0}) <> 2", 9},
      {"hour({0}) < 1 AND day({0}) = 29 AND year({0}) IN (2023, 2024) AND month({0}) = 2", 1},
      {"year({0}) BETWEEN 2020 AND 2030 AND month({0}) IN (1, 7, NULL)", 4},
      {"year({0}) > 2024 OR year({0}) = 2024 AND month({0}) >= 11", 2},
      {"NOT (2023 < year({0}) OR year({0}) < 2023 OR month({0}) > 3)", 3},
      {"year({0}) = 2023 AND id < 9 OR year({0}) = 2024 AND month({0}) = 5", 2},
      {"{0} >= '2024-01-01' AND {0} < '2025-01-01' AND extract(MONTH FROM {0}) = 3", 1},
      {"date_trunc('month', {0}) = '2024-02-01'", 1},
      {"trunc({0}, 'quarter') = '2024-04-01'", 3},
      {"date_format({0}, 'yyyy-MM') IN ('2023-03', '2024-11')", 2},
      {"date_format({0}, \"yyyyMMdd'T'HH\") < '202303'", 2},
      {"CAST({0} AS STRING) >= '2024-12'", 1},
      {"to_date({0}) <=> '2024-02-29'", 1},
      {"date_add({0}, 31) < '2023-03-01'", 1},
      {"datediff('2025-01-01', {0}) <= 31", 1},
      {"to_date({0}) = coalesce(NULL, add_months('2024-03-05', -(1 + 1)))", 1},
      {"last_day(add_months({0}, -1)) = '2024-02-29'", 1},
      {"{0} + INTERVAL 2 DAYS < '2023-02-02'", 1},
      {"unix_timestamp({0}) >= 1733011200", 1},
      {"CAST({0} AS TIMESTAMP) < TIMESTAMP '2023-03-01'", 2},
      {"CAST({0} AS TIMESTAMP_NTZ) < TIMESTAMP_NTZ '2023-03-01'", 2},
      {"CAST({0} AS TIMESTAMP_NS) < TIMESTAMP_NS '2023-03-01'", 2},
      {"month({0}) = 2", 24},
      {"date_format({0}, 'MM-yyyy') = '02-2024'", 24},
  };
  for (const char* column : {"ts", "ntz", "d", "ns", "zoned", "s.at"}) {
    for (const auto& [test, files] : tests)
      ExpectFiles("t WHERE " + fmt::format(fmt::runtime(test), column), files);
  }
  // Each other function that the rule knows.
  for (const std::string form :
       {"to_char({}, 'yyyy-MM')", "date_sub({}, 1)", "next_day({}, 'MO')", "{} - INTERVAL 1 HOUR",
        "from_utc_timestamp({}, 'Asia/Tokyo')", "to_utc_timestamp({}, 'Europe/Berlin')",
        "date_from_unix_date(unix_date(date({})))", "timestamp_seconds(unix_seconds({}))",
        "timestamp_millis(unix_millis({}))", "timestamp_micros(unix_micros({}))",
        "system.months({})", "system.days({})", "system.hours({})", "weekofyear({})",
        "dayofyear({})"}) {
    ExpectFiles(
        fmt::format("t WHERE year(ts) = 2024 AND {} = {}", fmt::format(fmt::runtime(form), "ts"),
                    fmt::format(fmt::runtime(form), "TIMESTAMP '2024-05-15'")),
        1);
  }
  ExpectFiles("t WHERE CAST(id AS SMALLINT) = 7", 1);
  ExpectFiles("t WHERE timestamp_seconds(id) < '1970-01-01 00:01:00'", 1);
  ExpectFiles("t WHERE weekday(ts) = 0 AND ts BETWEEN '2024-01-01' AND '2024-03-03'", 2);

  Run("SET optimizer = false");
  EXPECT_NE(Report("SELECT id FROM t WHERE year(ts) = 2024").find("24 of 24"), std::string::npos);
}

TEST_F(PlainRanges, TakeConstantsThatAreChosen) {
  const std::vector<std::pair<std::string, bool>> choices = {
      {"1 < 2 AND 'b' >= 'a' AND 1 <> 2 AND 2 <= 2", true},
      {"1 > 2 OR 'a' = 'b' OR 2 < 2 OR 1 <=> NULL", false},
      {"NOT (1 = NULL AND true)", false},
      {"NOT (1 = NULL AND false)", true},
      {"(1 = NULL OR false) IS NULL", true},
  };
  for (const auto& [choice, holds] : choices) {
    ExpectFiles(fmt::format("t WHERE date(ts) < if({}, DATE '2023-02-01', '2023-03-01')", choice),
                holds ? 1 : 2);
  }
  ExpectFiles("t WHERE year(ts) = CASE 2 WHEN 1 THEN 1 WHEN 2 THEN 2024 END", 12);
}

TEST_F(PlainRanges, TakeLongLists) {
  std::string test = "CAST(ts AS DATE) IN (DATE '2023-03-09'";
  for (int year = 1000; year < 2023; ++year) test += fmt::format(", DATE '{}-01-01'", year);
  test += ')';
  ExpectFiles("t WHERE " + test, 3);
  ExpectFiles("t WHERE NOT " + test, 24);
  // A compaction picks its files exactly.
  for (const std::string& where :
       {test, std::string("date(ts) = if(size(array(1)) > 0.5, DATE '2023-03-09', NULL)")}) {
    const std::string result = sql_.Value(
        "CALL system.rewrite_data_files('t', options => map('rewrite-all', 'true'),"
        " where => \"" +
        where + "\")");
    EXPECT_TRUE(result.starts_with("1,1,")) << result;
  }
}

TEST_F(PlainRanges, ReachThroughViewsAndJoins) {
  Run("CREATE VIEW v AS SELECT id, year(ts) y, month(ts) m, to_date(ts) day FROM t");
  ExpectFiles("v WHERE y = 2024 AND m = 2", 1);
  ExpectFiles("v WHERE year(day) = 2024 AND m = 2", 1);
  ExpectFiles("(SELECT y, m, max(id) id FROM v GROUP BY y, m) WHERE y = 2024 AND m = 2", 1);
  ExpectFiles("(WITH c AS (SELECT * FROM v) SELECT * FROM c WHERE y = 2024 AND m = 2)", 1);
  ExpectFiles("(SELECT id, day FROM v UNION SELECT 1, NULL) WHERE year(day) = 2023", 12);
  ExpectFiles("VALUES (2) k(n) LEFT JOIN v ON y = 2024 AND m = 2", 1);
  ExpectFiles("(SELECT * FROM v ORDER BY id + 1 LIMIT 9) WHERE y = 2024", 24);
  ExpectFiles("(SELECT y, max(id) id FROM v GROUP BY ROLLUP (y)) WHERE NOT y <=> 2024", 24);
}

TEST_F(PlainRanges, SpareChangesTheOtherFiles) {
  for (const ContentFile& file : DataFiles()) {
    if (file.path.find("2024-03") == std::string::npos) LocalFileIO()->Delete(file.path);
  }
  const std::string march = "year(ts) = 2024 AND month(ts) = 3";
  Run("DELETE FROM t WHERE date_format(ts, 'yyyy') = '2023'");
  EXPECT_EQ(DataFiles().size(), 12);
  Run("UPDATE t SET id = -1 WHERE day(ts) = 5 AND " + march);
  Run("MERGE INTO t USING VALUES (5) k(n) ON day(ts) = n + 1 AND " + march +
      " WHEN MATCHED THEN DELETE");
  EXPECT_EQ(sql_.Value("SELECT count(*), count_if(id < 0) FROM t WHERE " + march), "120,4");
}

TEST_F(PlainRanges, AreExactWhereClocksGoBackOverMidnight) {
  Run("SET TIME ZONE 'America/St_Johns';"
      "CREATE OR REPLACE TABLE t (ts TIMESTAMP) PARTITIONED BY (ts);"
      "INSERT INTO t SELECT timestamp('2009-11-01 ' || col1 || 'Z') FROM VALUES ('02:29:59'),"
      " ('02:30:00'), ('02:30:59'), ('02:31:00'), ('03:29:59'), ('03:30:00')");
  for (const std::string test : {"to_date(ts) = '2009-11-01'", "year(ts) = 2009 AND month(ts) = 10",
                                 "date_format(ts, 'yyyy-MM') > '2009-10'"}) {
    const std::string query = "SELECT count(_pos) FROM t WHERE " + test;
    EXPECT_EQ(sql_.Value(query), "3") << test;
    EXPECT_NE(Report(query).find("3 of 6 data"), std::string::npos) << test;
  }
}

}  // namespace
}  // namespace bergy
