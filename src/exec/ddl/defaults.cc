#include "exec/ddl/defaults.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/decimal_text.h"
#include "base/text.h"
#include "iceberg/evolve/default_value.h"
#include "iceberg/spec/sql_spelling.h"
#include "spark/types/table_types.h"

namespace bergy::exec {
namespace {

using enum Type::Kind;

struct Constant {
  Expr value;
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
void RequireConstant(const plan::Expression& written, Constant& constant) {
  const auto* column = written.If<plan::Column>();
  const auto* call = written.If<plan::Call>();
  if (column != nullptr || (call != nullptr && !call->is_operator) ||
      written.If<plan::Subquery>() != nullptr) {
    throw Invalid("a default must be a constant, so it cannot use {}",
                  column != nullptr ? column->parts[0]
                  : call != nullptr ? call->name
                                    : "a subquery")
        .WithHint("it may have literals, operators and CAST")
        .As("INVALID_DEFAULT_VALUE.NOT_CONSTANT")
        .At(written.offset);
  }
  const auto* typed = written.If<plan::TypedText>();
  if (const std::string* text = typed != nullptr ? &typed->text : written.text())
    constant.second_digits = std::max(constant.second_digits, FractionDigits(*text));
  for (const plan::Expression& child : written.children) RequireConstant(child, constant);
}

// Words such as 'today' have become constants in `value`, but would become others on another day.
void RequireTimeless(Statement& statement, const plan::Expression& written, const Expr& value) {
  const spark::Setting later(statement.kept.start, statement.kept.start + std::chrono::weeks(1));
  if (bound::Same(value, statement.analyzer.Value(written, {"a default"}))) return;
  throw Invalid("a default must be a constant, so it cannot depend on the current time")
      .As("INVALID_DEFAULT_VALUE.NOT_CONSTANT");
}

// Whether `value`, which is the constant as a `type`, has all its digits.
bool IsExact(spark::Analyzer& analyzer, const Constant& constant, const Literal& value,
             const Type& type) {
  const auto as = [&](spark::Kind other) {
    return analyzer.Evaluate(bound::Cast(constant.value, {other}));
  };
  const auto digits = [&] { return std::string(Trim(as(spark::Kind::kString).bytes())); };
  switch (type.kind) {
    case kInt:
    case kLong:
      return ParseDecimal(digits(), kMostDigits, 0) == Int128{value.integer()};
    case kDecimal:
      return ParseDecimal(digits(), type.width, type.scale) == value.unscaled();
    case kFloat:
    case kDouble: {
      // 0.1 is not exact in binary, but it is what the stored number prints as.
      const std::string given = digits();
      const std::string stored = ToText(value, type);
      const std::optional<Int128> whole = ParseDecimal(given, kMostDigits, 18);
      return ParseDouble(given) == ParseDouble(stored) &&
             (!whole || whole == ParseDecimal(stored, kMostDigits, 18));
    }
    case kDate:
      return as(spark::Kind::kLocal).integer() == value.integer() * kMicrosPerDay;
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

}  // namespace

std::string DefaultOf(Statement& statement, const plan::Written<plan::Expression>& written,
                      const Field& field) {
  return Placed(written.tree.offset, [&]() -> std::string {
    spark::Analyzer& analyzer = statement.analyzer;
    Constant constant;
    RequireConstant(written.tree, constant);
    constant.value = analyzer.Value(written.tree, {"a default"});
    RequireTimeless(statement, written.tree, constant.value);
    if (analyzer.Evaluate(constant.value).is_null()) {
      if (!field.required) return "";
      throw Invalid("column {} is NOT NULL, so its default cannot be NULL", field.name);
    }
    RequireDefaultable(field);
    const Literal value = analyzer.Evaluate(bound::Store(constant.value, field));
    if (!value.is_null()) {
      std::string json = DefaultToJson(value, field);
      if (IsExact(analyzer, constant, value, field.type)) return json;
    }
    throw Invalid("column {} has type {}, which cannot hold the default {} exactly", field.name,
                  SqlTypeName(field.type), written.text)
        .As("INVALID_DEFAULT_VALUE.DATA_TYPE");
  });
}

Field FieldOf(Statement& statement, const plan::ColumnDefinition& column) {
  Field field = column.field;
  if (column.default_value)
    field.write_default = DefaultOf(statement, *column.default_value, field);
  return field;
}

}  // namespace bergy::exec
