#include "ingest/wording.h"

#include <array>
#include <string_view>
#include <utility>

#include "ingest/text/numbers.h"

namespace bergy::ingest {
namespace {

// The longer of two that start alike comes first.
constexpr auto kInSql = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"--date-order dmy, mdy or ymd", "dateformat = '%d/%m/%Y' or '%m/%d/%Y'"},
    {"--date-order", "dateformat"},
    {"--decimal point or --decimal comma", "decimal_separator = '.' or ','"},
    {"--decimal", "decimal_separator"},
    {"--encoding windows-1252, utf-16le or shift_jis", "encoding = 'windows-1252'"},
    {"--encoding", "encoding"},
    {"--columns, and leave the header out with --skip", "names = array(...), and header = true"},
    {"--delimiter", "delim"},
    {"--first-year", "first_year"},
    {"--header", "header = true"},
    {"--null", "nullstr"},
    {"--skip-footer", "skip_footer"},
    {"--skip", "skip"},
    {"--types", "types"},
});

}  // namespace

std::string Reworded(std::string message, const ReadOptions& options) {
  if (!options.is_query) return message;
  for (const auto& [flag, name] : kInSql) {
    for (size_t at = 0; (at = message.find(flag, at)) != std::string::npos; at += name.size()) {
      const std::string_view rest = std::string_view(message).substr(at + flag.size());
      const bool has_value =
          rest.size() > 1 && rest[0] == ' ' && (IsDigit(rest[1]) || rest[1] == '\'');
      message.replace(at, flag.size(), fmt::format("{}{}", name, has_value ? " =" : ""));
    }
  }
  return message;
}

Error Reworded(const Error& error, const ReadOptions& options) {
  Error worded = error;
  // Other texts hold users' values, and no option.
  if (const std::string text = error.what(); text.starts_with("--"))
    worded = Error(error.code(), "{}", Reworded(text, options));
  return std::move(worded).WithHint(Reworded(error.hint(), options));
}

}  // namespace bergy::ingest
