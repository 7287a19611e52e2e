#include "spark/types/conversion.h"

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "spark/types/cast.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// A column takes any value of its own kind, and text. Text that is meant for a variant is JSON, so
// it is not cast to one.
bool CanStore(const DataType& from, const DataType& to) {
  return CanCoerce(from, to) ||
         (CanCast(from, to) && (from.kind == kBinary || to.kind == kBinary) &&
          from.kind != kVariant && to.kind != kVariant);
}

}  // namespace

void Conversion::Check(const DataType& from, const DataType& to) const {
  if (mode == Mode::kTryCast && from.kind == kMap && to.kind == kMap &&
      from.children[0] != to.children[0]) {
    throw Unsupported("TRY_CAST is not supported for the keys of a map");
  }
  if (from.is_nested() && from.kind == to.kind && from.children.size() == to.children.size()) {
    for (size_t i = 0; i < to.children.size(); ++i)
      Check(from.children[SourceChild(from, to, i)], to.children[i]);
    return;
  }
  if (is_store() ? CanStore(from, to) : CanCast(from, to)) return;
  throw Invalid("type {} does not convert to {}", ToString(from), ToString(to))
      .WithHint(to.kind == kVariant ? "use parse_json, to_variant_object or CAST" : "")
      .As(is_store() ? "INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_SAFELY_CAST"
                     : "DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION");
}

// A struct whose fields were given no names, such as struct(1, 2), still goes by position.
size_t Conversion::SourceChild(const DataType& from, const DataType& to, size_t child) const {
  if (mode != Mode::kStoreByName || to.kind != kStruct) return child;
  const auto find = [&](size_t target) -> size_t {
    if (EqualsIgnoreCase(from.names[target], to.names[target])) return target;
    const auto same = [&](const std::string& name) {
      return EqualsIgnoreCase(name, to.names[target]);
    };
    return std::ranges::find_if(from.names, same) - from.names.begin();
  };
  const size_t count = from.names.size();
  if (const size_t found = find(child); found < count) return found;
  for (size_t i = 0; i < count; ++i) {
    if (from.names[i] != fmt::format("col{}", i + 1) || find(i) < count) {
      throw Invalid("the struct has no field {}", to.names[child])
          .As("INCOMPATIBLE_DATA_FOR_TABLE.CANNOT_FIND_DATA");
    }
  }
  return child;
}

Literal Conversion::Apply(const Literal& value, const DataType& from, const DataType& to,
                          const Zone& zone) const {
  if (value.is_null()) return {};
  if (mode == Mode::kTryCast) return TryCast(value, from, to, zone).value_or(Literal());
  if (is_store() && from.is_nanoseconds() && to.is_datetime() && !to.is_nanoseconds() &&
      value.integer() % kNanosPerMicro != 0) {
    throw Invalid("a timestamp has nanoseconds, which would be lost")
        .WithHint("CAST it AS TIMESTAMP_NTZ to drop them");
  }
  // A CAST makes NULL of these.
  if (is_store() && from.is_floating() && to.kind == kDecimal && !std::isfinite(value.real())) {
    throw Invalid("{} is out of range for {}", ToText(value, from, zone), ToString(to))
        .As("CAST_OVERFLOW_IN_TABLE_INSERT");
  }
  return Cast(value, from, to, zone);
}

}  // namespace bergy::spark
