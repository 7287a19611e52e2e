#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bergy {

enum class InputFormat : uint8_t { kCsv, kJson, kParquet, kOrc };
enum class DecimalMark : uint8_t { kPoint, kComma };
enum class DateOrder : uint8_t { kDayFirst, kMonthFirst, kYearFirst };

inline constexpr int64_t kLatestFirstYear = 9900;

// Which files to read, and how. What is optional here is otherwise worked out from each file, or
// else is an error.
struct ReadOptions {
  std::vector<std::string> files;  // paths, locations, folders and globs; "-" is standard input
  std::optional<InputFormat> format;
  bool are_listed = false;           // `files` are just files, and may be empty
  bool ignore_folder_names = false;  // otherwise day=2026-03-04/ gives a column
  bool adds_file_name = false;       // as a column

  // For CSV and JSON.
  std::optional<std::string> encoding;
  std::optional<DecimalMark> decimal_mark;
  std::optional<DateOrder> date_order;
  std::optional<int64_t> first_year;  // of the hundred that a year of two digits may be
  std::vector<std::string> nulls;     // texts that stand for NULL
  bool keeps_strings = false;         // no text is taken for a number or a date
  bool skips_malformed_rows = false;

  // For CSV. If `header` is given, nothing about the rows is guessed: each line after any header is
  // a row, be it empty, a total or the header again.
  std::optional<bool> header;
  std::optional<char> delimiter;
  std::optional<int64_t> skip;         // lines
  std::optional<int64_t> skip_footer;  // rows
  std::vector<std::string> columns;    // names, in place of a header's
  bool may_have_header = false;        // in spite of those
  std::string unnamed_prefix =
      "_c";  // before their positions, names the columns if there is no header

  // For a query, messages name SQL's options and not the command's, and a Parquet column of a type
  // that Bergy lacks is an error only if it is used.
  bool is_query = false;
};

}  // namespace bergy
