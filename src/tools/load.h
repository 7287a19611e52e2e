#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sql/session.h"

namespace bergy {

enum class InputFormat : uint8_t { kCsv, kJson, kParquet };
enum class DecimalMark : uint8_t { kPoint, kComma };
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };

// What is optional here is otherwise worked out from each file, or else is an error.
struct LoadOptions {
  std::string table;               // as in SQL
  std::vector<std::string> files;  // paths, locations and globs; "-" is standard input

  // As in SQL: "days(seen), region", "id DESC" and "zip STRING, total DECIMAL(9, 2)". They shape
  // what is new, and must agree with what exists.
  std::optional<std::string> partition_by;
  std::optional<std::string> sort_by;
  std::optional<std::string> types;

  std::vector<std::string> merge_on;
  bool evolve_schema = false;

  std::optional<InputFormat> format;
  std::optional<std::string> encoding;
  std::optional<DecimalMark> decimal_mark;
  std::optional<DateOrder> date_order;
  std::vector<std::string> nulls;  // texts that stand for NULL

  // For CSV.
  std::optional<char> delimiter;
  std::optional<int64_t> skip;         // lines
  std::optional<int64_t> skip_footer;  // rows
  std::vector<std::string> columns;    // of files that have no header
};

struct LoadResult {
  std::string table;  // in full
  bool created = false;
  int64_t files = 0;
  int64_t inserted = 0;
  int64_t updated = 0;
  std::vector<std::string> new_columns;  // a nested one has a dotted name
};

// Puts the files' rows in a table, which is made if need be, in one commit. A value is stored
// exactly, or else nothing is. `output` is told what was done, and what was assumed.
LoadResult Load(Session& session, const LoadOptions& options, Output& output);

}  // namespace bergy
