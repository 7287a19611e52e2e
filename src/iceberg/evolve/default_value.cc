#include "iceberg/evolve/default_value.h"

#include <cmath>

#include "base/calendar.h"
#include "base/text.h"
#include "iceberg/codec/json.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy {
namespace {

using Kind = Type::Kind;

std::string NanosecondText(int64_t nanos) {
  constexpr int64_t kPerSecond = 1'000'000'000;
  return fmt::format("{}.{:09}", FormatTimestamp(FloorDiv(nanos, kPerSecond) * 1'000'000, 'T'),
                     FloorMod(nanos, kPerSecond));
}

}  // namespace

void RequireDefaultable(const Field& field) {
  // The spec allows nested defaults, but Java cannot load a table that has one.
  if (field.type.is_nested() || field.type.kind >= Kind::kUnknown) {
    throw Invalid("column {} has type {}, whose default can only be NULL", field.name,
                  SqlTypeName(field.type));
  }
}

std::string DefaultToJson(const Literal& value, const Field& field) {
  RequireDefaultable(field);
  const Type& type = field.type;
  std::string text = ToText(value, type);
  const auto refuse = [&](std::string_view reason) {
    return Invalid("column {} cannot have the default {}: {}", field.name, text, reason);
  };
  switch (type.kind) {
    case Kind::kFloat:
    case Kind::kDouble:
      if (!std::isfinite(value.real())) throw refuse("table metadata has no such number");
      return Dump(ParseJson(text));
    case Kind::kBoolean:
    case Kind::kInt:
    case Kind::kLong:
      return text;
    case Kind::kDate:
    case Kind::kTimestamp:
    case Kind::kTimestampTz:
      if (text.find('-') != 4) throw refuse("its year must be from 0 to 9999");
      break;
    case Kind::kTimestampNs:
    case Kind::kTimestampTzNs:
      return Dump(NanosecondText(value.integer()) +
                  (type.kind == Kind::kTimestampTzNs ? "+00:00" : ""));
    case Kind::kFixed:
      if (std::ssize(value.bytes()) != type.width) {
        throw refuse("it must have " + Count(type.width, "byte"));
      }
      break;
    default:
      break;
  }
  return Dump(text);
}

}  // namespace bergy
