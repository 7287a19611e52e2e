#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "spark/parser/grammar.h"
#include "spark/parser/types.h"
#include "spark/types/cast.h"
#include "spark/types/interval.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using plan::Expression;
using enum DataType::Kind;
using TokenKind = Token::Kind;

constexpr auto kTypedLiterals = std::to_array<std::pair<const char*, Kind>>({
    {"DATE", kDate},
    {"TIME", kTime},
    {"TIMESTAMP|TIMESTAMP_LTZ", kInstant},
    {"TIMESTAMP_NTZ", kLocal},
    {"TIMESTAMP_NS", kLocalNs},
    {"TIMESTAMPTZ_NS", kInstantNs},
    {"UUID", kUuid},
});

constexpr auto kSuffixes = std::to_array<std::pair<std::string_view, Kind>>(
    {{"L", kLong}, {"S", kShort}, {"Y", kByte}, {"D", kDouble}, {"F", kFloat}});

constexpr std::string_view kUnits =
    "YEAR|YEARS|MONTH|MONTHS|WEEK|WEEKS|DAY|DAYS|HOUR|HOURS|MINUTE|MINUTES|SECOND|SECONDS|"
    "MILLISECOND|MILLISECONDS|MICROSECOND|MICROSECONDS";

Expression Constant(Literal value, DataType type, size_t offset) {
  return {plan::Constant{std::move(value), std::move(type)}, {}, offset};
}

// The narrowest decimal type that has all the digits as written.
DataType DecimalTypeOf(const std::string& number) {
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
  if (precision > kMostDigits) {
    throw Invalid("{} has more than {} digits", number, kMostDigits)
        .As("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION");
  }
  return DecimalOf(static_cast<int>(precision), static_cast<int>(scale));
}

Expression ParseInterval(TokenStream& in) {
  const size_t start = in.offset();
  in.Expect("INTERVAL");
  const auto at_amount = [&] {
    const size_t place = in.AtAny("-|+") ? 1 : 0;
    const TokenKind kind = in.Peek(place).kind;
    return (kind == TokenKind::kNumber || kind == TokenKind::kString) &&
           in.AtAny(kUnits, place + 1);
  };
  std::string text = at_amount() ? "" : in.String("an amount and a unit of time");
  while (at_amount()) {
    const bool negated = in.AcceptAny("-|+") == "-";
    std::string amount(Trim(in.Take().text));
    if (negated) amount = amount.starts_with('-') ? amount.substr(1) : '-' + amount;
    if (!text.empty() || !in.At("TO", 1)) {
      if (amount.find_first_not_of("+-. \t\r\n0123456789") != std::string::npos) {
        throw Invalid("'{}' must be a number, as a unit follows it", amount)
            .As("_LEGACY_ERROR_TEMP_0026")
            .At(start);
      }
      text += ' ' + amount + ' ' + in.Take().text;
      continue;
    }
    const DataType type = ParseIntervalFields(in);
    if (const std::optional<int64_t> size = ReadFields(amount, type))
      return Constant(*size, type, start);
    throw Invalid("'{}' is not a valid {}", amount, ToString(type))
        .As(ConditionOfBadFields(type))
        .At(start);
  }
  const Interval interval = Placed(start, [&] { return ReadUnits(text); });
  return Constant(interval.amount, interval.type, start);
}

}  // namespace

std::optional<Expression> ParseLiteral(TokenStream& in) {
  const size_t start = in.offset();
  const TokenKind kind = in.Peek().kind;
  if (kind == TokenKind::kNumber) return ParseNumber(in, "");
  if (kind == TokenKind::kString) return plan::TextOf(in.String(), start);
  if (kind == TokenKind::kBinary) return Constant(in.Take().text, {kBinary}, start);
  if (in.Peek(1).kind == TokenKind::kString && in.Accept("X")) {
    const std::string digits = in.String();
    if (const auto bytes = FromHex(std::string(digits.size() % 2, '0') + digits))
      return Constant(*bytes, {kBinary}, start);
    throw Invalid("syntax error: a binary literal holds only hex digits").At(start);
  }
  if (in.Accept("NULL")) return Constant({}, {}, start);
  if (const auto word = in.AcceptAny("TRUE|FALSE"))
    return Constant(Literal(word == "TRUE"), {kBoolean}, start);
  const TokenKind next = in.Peek(in.AtAny("-|+", 1) ? 2 : 1).kind;
  if (in.At("INTERVAL") && (next == TokenKind::kString || next == TokenKind::kNumber))
    return ParseInterval(in);
  for (const auto& [keywords, type] : kTypedLiterals) {
    if (in.Peek(1).kind == TokenKind::kString && in.AcceptAny(keywords))
      return Expression{
          plan::TypedText{in.String(), type == kTime ? TimeOf() : DataType{type}}, {}, start};
  }
  return std::nullopt;
}

Expression ParseNumber(TokenStream& in, const std::string& sign) {
  const size_t start = in.offset();
  const std::string text = Upper(in.Take().text);
  const std::string digits = text.substr(0, text.find_last_of("0123456789.") + 1);
  const std::string suffix = text.substr(digits.size());
  if (const auto value = ParseInteger(sign + digits); value && suffix.empty())
    return Constant(*value, {std::in_range<int32_t>(*value) ? kInt : kLong}, start);
  DataType type{suffix.empty() && digits.find('E') != std::string::npos ? kDouble : kDecimal};
  for (const auto& [letter, kind] : kSuffixes) {
    if (suffix == letter) type = {kind};
  }
  if (type.is_integral() && digits.find_first_of(".E") != std::string::npos)
    throw Invalid("{} is not an integer", text).As("PARSE_SYNTAX_ERROR").At(start);
  if (type.kind == kDecimal) type = Placed(start, [&] { return DecimalTypeOf(digits); });
  std::optional<Literal> value = TryCast(sign + digits, {kString}, type, {});
  if (!value || (type.is_floating() && std::isinf(value->real()))) {
    throw Invalid("{}{} is out of range for {}", sign, digits, ToString(type))
        .As("INVALID_NUMERIC_LITERAL_RANGE")
        .At(start);
  }
  return Constant(*std::move(value), std::move(type), start);
}

}  // namespace bergy::spark
