#include "exec/ddl/defaults.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/ddl/definitions.h"
#include "iceberg/evolve/default_value.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy::sql {
namespace {

using enum Type::Kind;

struct Constant {
  std::string text;  // the user's
  std::string sql;
  size_t second_digits = 0;  // the most that a string in it has after a point, less trailing zeros
};

size_t FractionDigits(std::string_view text) {
  const size_t point = text.find('.');
  if (point == std::string_view::npos) return 0;
  text.remove_prefix(point + 1);
  return text.substr(0, text.find_first_not_of("0123456789")).find_last_not_of('0') + 1;
}

// Literals, operators and casts: what names no column and calls no function is the same for every
// row and at any time.
Constant ParseConstant(Statement& statement) {
  TokenStream& in = statement.in;
  const size_t start = in.offset();
  Constant constant;
  for (int depth = 0; !in.AtEnd();) {
    if (depth == 0 && in.AtAny(",|)|NOT NULL|COMMENT|FIRST|AFTER|DEFAULT")) break;
    if (in.AcceptAny("AS|::")) {
      ParseType(in);
      continue;
    }
    const bool is_typed = in.Peek(1).kind == Token::Kind::kString;
    if (in.AtIdentifier() && !is_typed && !in.AtAny("NULL|TRUE|FALSE|CAST (")) {
      throw Invalid("a default must be a constant, so it cannot use {}", in.Peek().text)
          .WithHint("it may have literals, operators and CAST")
          .At(in.offset());
    }
    depth += in.At("(") ? 1 : in.At(")") ? -1 : 0;
    if (const Token& token = in.Take(); token.kind == Token::Kind::kString) {
      constant.second_digits = std::max(constant.second_digits, FractionDigits(token.text));
    }
  }
  constant.text = in.TextFrom(start);
  if (constant.text.empty()) throw in.Expected("a constant");
  try {
    TokenStream alone(constant.text, 0);
    constant.sql = Translator(alone, statement, false).Expr().sql;
    alone.ExpectEnd();
  } catch (Error& error) {
    const size_t within = error.offset().value_or(0);
    throw std::move(error).At(start + within);
  }
  return constant;
}

// Whether `value`, which is the constant as a `type`, has all its digits.
bool IsExact(Engine& engine, const Constant& constant, const Literal& value, const Type& type) {
  const auto as = [&](const char* other) {
    return engine.Evaluate(engine_sql::Cast(constant.sql, other));
  };
  const auto digits = [&] { return std::string(Trim(as("VARCHAR").bytes())); };
  switch (type.kind) {
    case kInt:
    case kLong:
      return ParseDecimal(digits(), 38, 0) == Int128{value.integer()};
    case kDecimal:
      return ParseDecimal(digits(), type.width, type.scale) == value.unscaled();
    case kFloat:
    case kDouble: {
      // 0.1 is not exact in binary, but it is what the stored number prints as.
      const std::string given = digits();
      const std::string stored = ToText(value, type);
      const std::optional<Int128> whole = ParseDecimal(given, 38, 18);
      return ParseDouble(given) == ParseDouble(stored) &&
             (!whole || whole == ParseDecimal(stored, 38, 18));
    }
    case kDate:
      return as("TIMESTAMP").integer() == value.integer() * kMicrosPerDay;
    case kTime:
    case kTimestamp:
    case kTimestampTz:
      return constant.second_digits <= 6;
    case kTimestampNs:
    case kTimestampTzNs:
      return constant.second_digits <= 9;
    default:
      return true;
  }
}

std::string DefaultOf(Engine& engine, const Constant& constant, const Field& field) {
  if (engine.Evaluate('(' + constant.sql + ") IS NULL").boolean()) {
    if (!field.required) return "";
    throw Invalid("column {} is NOT NULL, so its default cannot be NULL", field.name);
  }
  RequireDefaultable(field);
  const Literal value = engine.Evaluate(engine_sql::Store(constant.sql, field));
  if (!value.is_null()) {
    std::string json = DefaultToJson(value, field);
    if (IsExact(engine, constant, value, field.type)) return json;
  }
  throw Invalid("column {} has type {}, which cannot hold the default {} exactly", field.name,
                SqlTypeName(field.type), constant.text);
}

}  // namespace

std::function<std::string(const Field&)> ParseDefault(Statement& statement) {
  const size_t start = statement.in.offset();
  return [&engine = statement.session.engine, start,
          constant = ParseConstant(statement)](const Field& field) {
    return Placed(start, [&] { return DefaultOf(engine, constant, field); });
  };
}

Field ParseColumnDefinition(Statement& statement, std::string name) {
  TokenStream& in = statement.in;
  Field field{{}, std::move(name), ParseType(in)};
  ParseFieldOptions(in, field);
  if (!in.Accept("DEFAULT")) return field;
  const auto value = ParseDefault(statement);
  ParseFieldOptions(in, field);
  field.write_default = value(field);
  return field;
}

}  // namespace bergy::sql
