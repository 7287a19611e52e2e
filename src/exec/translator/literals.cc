#include <algorithm>
#include <array>
#include <utility>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/translator/cast_type.h"
#include "exec/translator/translator.h"
#include "spark/types/interval.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;
using enum Token::Kind;

constexpr auto kTypedLiterals = std::to_array<std::pair<const char*, const char*>>({
    {"DATE", "DATE"},
    {"TIME", "TIME"},
    {"TIMESTAMP|TIMESTAMP_LTZ", "TIMESTAMPTZ"},
    {"TIMESTAMP_NTZ", "TIMESTAMP"},
    {"TIMESTAMP_NS", "TIMESTAMP_NS"},
    {"TIMESTAMPTZ_NS", "bergy_type('timestamptz_ns')"},
    {"UUID", "UUID"},
});

constexpr auto kSuffixes = std::to_array<std::pair<std::string_view, const char*>>(
    {{"L", "BIGINT"}, {"S", "SMALLINT"}, {"Y", "TINYINT"}, {"D", "DOUBLE"}, {"F", "FLOAT"}});

constexpr std::string_view kUnits =
    "YEAR|YEARS|MONTH|MONTHS|WEEK|WEEKS|DAY|DAYS|HOUR|HOURS|MINUTE|MINUTES|SECOND|SECONDS|"
    "MILLISECOND|MILLISECONDS|MICROSECOND|MICROSECONDS";

// The narrowest decimal type that has all the digits as written.
std::string DecimalTypeOf(const std::string& number) {
  const size_t exponent_at = std::min(number.find('E'), number.size());
  const size_t point = std::min(number.find('.'), exponent_at);
  const int64_t exponent =
      exponent_at == number.size()
          ? 0
          : std::clamp<int64_t>(ParseInteger(number.substr(exponent_at + 1)).value_or(99), -99, 99);
  const auto fraction = static_cast<int64_t>(exponent_at > point ? exponent_at - point - 1 : 0);
  const auto whole = static_cast<int64_t>(point - std::min(number.find_first_not_of('0'), point));
  const int64_t scale = std::max<int64_t>(fraction - exponent, 0);
  const int64_t precision = std::max<int64_t>(std::max<int64_t>(whole + exponent, 0) + scale, 1);
  if (precision > 38) throw Invalid("{} has more than 38 digits", number);
  return fmt::format("DECIMAL({}, {})", precision, scale);
}

}  // namespace

std::optional<Expression> Translator::Literal() {
  const size_t start = in_.offset();
  if (in_.Peek().kind == kNumber) return Number("");
  if (in_.Peek().kind == kString) {
    const std::string text = in_.String();
    return Expression{Mark(start) + out::String(text), text, true, text, "VARCHAR"};
  }
  if (in_.Peek().kind == kBinary) {
    const std::string hex = ToHex(in_.Take().text);
    return Expression{
        .sql = "unhex('" + hex + "')", .name = "X'" + hex + "'", .literal_type = "BLOB"};
  }
  if (const auto word = in_.AcceptAny("NULL|TRUE|FALSE")) {
    if (word == "NULL") return Expression{*word, *word};
    return Expression{.sql = *word, .name = Lower(*word), .literal_type = "BOOLEAN"};
  }
  const Token::Kind next = in_.Peek(in_.AtAny("-|+", 1) ? 2 : 1).kind;
  if (in_.At("INTERVAL") && (next == kString || next == kNumber)) return Interval();
  for (const auto& [keywords, type] : kTypedLiterals) {
    if (in_.Peek(1).kind != kString || !in_.AcceptAny(keywords)) continue;
    const std::string sql = Mark(start) + out::Cast(out::String(in_.String()), type);
    return Expression{.sql = sql, .name = std::string(in_.TextFrom(start)), .literal_type = type};
  }
  return std::nullopt;
}

Expression Translator::Number(const std::string& sign) {
  const size_t start = in_.offset();
  const std::string text = Upper(in_.Take().text);
  const std::string digits = text.substr(0, text.find_last_of("0123456789.") + 1);
  const std::string suffix = text.substr(digits.size());
  const bool is_whole = digits.find_first_of(".E") == std::string::npos;
  Expression number{"", sign + digits};
  std::string& type = number.literal_type;

  if (const auto value = ParseInteger(sign + digits); value && suffix.empty()) {
    type = std::in_range<int32_t>(*value) ? "INT" : "BIGINT";
    // The engine takes a bare integer in ORDER BY or GROUP BY for a position, as Spark does.
    number.sql = sign.empty() ? digits : "(-" + digits + ')';
    if (*value != INT32_MIN) return number;
  }
  if (suffix.empty() && digits.find('E') != std::string::npos) type = "DOUBLE";
  for (const auto& [letter, name] : kSuffixes) {
    if (suffix == letter) type = name;
  }
  if (!is_whole && type.ends_with("INT")) throw Invalid("{} is not an integer", text).At(start);
  if (type.empty()) type = Placed(start, [&] { return DecimalTypeOf(digits); });
  number.sql = fmt::format("{}CAST('{}{}' AS {})", Mark(start), sign, digits, type);
  return number;
}

Expression Translator::Interval() {
  const size_t start = in_.offset();
  in_.Expect("INTERVAL");
  const auto at_amount = [&] {
    const size_t place = in_.AtAny("-|+") ? 1 : 0;
    const Token::Kind kind = in_.Peek(place).kind;
    return (kind == kNumber || kind == kString) && in_.AtAny(kUnits, place + 1);
  };
  std::string text = at_amount() ? "" : in_.String("an amount and a unit of time");
  std::optional<spark::Interval> interval;
  while (!interval && at_amount()) {
    const bool negated = in_.AcceptAny("-|+") == "-";
    std::string amount(Trim(in_.Take().text));
    if (negated) amount = amount.starts_with('-') ? amount.substr(1) : '-' + amount;
    if (!text.empty() || !in_.At("TO", 1)) {
      text += ' ' + amount + ' ' + in_.Take().text;
      continue;
    }
    const spark::DataType type = ParseIntervalFields(in_);
    const std::optional<int64_t> size = spark::ReadFields(amount, type);
    if (!size) throw Invalid("'{}' is not a valid {}", amount, ToString(type)).At(start);
    interval = {type, *size};
  }
  if (!interval) interval = Placed(start, [&] { return spark::ReadUnits(text); });
  const std::string name = spark::FormatInterval(interval->amount, interval->type);
  const std::string type = ToString(interval->type);
  return {.sql = Mark(start) + out::Cast(out::String(name), out::LabelledType(type)),
          .name = name,
          .literal_type = type};
}

}  // namespace bergy::sql
