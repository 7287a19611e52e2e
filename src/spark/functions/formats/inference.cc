#include "spark/functions/formats/inference.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/evolve/layout_change.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// Returns whether anything is left of it.
bool Settle(DataType& type, bool drops_void) {
  if (type.kind == kNull) {
    type = {kString};
    return !drops_void;
  }
  if (type.kind == kArray) return Settle(type.children[0], drops_void);
  if (type.kind != kStruct) return true;
  DataType kept{kStruct};
  for (size_t i = 0; i < type.children.size(); ++i) {
    if (!Settle(type.children[i], drops_void)) continue;
    kept.names.push_back(std::move(type.names[i]));
    kept.children.push_back(std::move(type.children[i]));
  }
  type = std::move(kept);
  return !type.children.empty();
}

void AppendSchema(const DataType& type, std::string_view struct_word, std::string& out) {
  if (!type.is_nested()) {
    out += Upper(ToString(type));
    return;
  }
  out.append(type.kind == kStruct ? struct_word : "ARRAY") += '<';
  for (size_t i = 0; i < type.children.size(); ++i) {
    if (i > 0) out += ", ";
    if (type.kind == kStruct) out.append(QuoteName(type.names[i])) += ": ";
    AppendSchema(type.children[i], struct_word, out);
  }
  out += '>';
}

}  // namespace

DataType& FieldOf(DataType& record, const std::string& name) {
  const auto place = std::ranges::lower_bound(record.names, name) - record.names.begin();
  if (place == std::ssize(record.names) || record.names[place] != name) {
    record.names.insert(record.names.begin() + place, name);
    record.children.emplace(record.children.begin() + place);
  }
  return record.children[place];
}

DataType Merged(DataType a, const DataType& b,
                DataType (*unlike)(const DataType&, const DataType&)) {
  if (a.kind == kNull) return b;
  if (a.kind == b.kind && a.is_nested()) {
    for (size_t i = 0; i < b.children.size(); ++i) {
      DataType& part = a.kind == kStruct ? FieldOf(a, b.names[i]) : a.children[i];
      part = Merged(std::move(part), b.children[i], unlike);
    }
    return a;
  }
  return b.kind == kNull || a == b ? a : unlike(a, b);
}

DataType WiderOrString(const DataType& a, const DataType& b) {
  if (!(a.is_numeric() && b.is_numeric()) && !(a.is_datetime() && b.is_datetime()))
    return {kString};
  const DataType wider = Widest({a, b});
  const bool loses_digits = wider.kind == kDecimal && wider.scale < std::max(a.scale, b.scale);
  return loses_digits ? DataType{kDouble} : wider;
}

std::string SchemaText(const DataType& type, std::string_view struct_word) {
  std::string text;
  AppendSchema(type, struct_word, text);
  return text;
}

DataType SettledType(DataType type, bool drops_void) {
  Settle(type, drops_void);
  return type;
}

std::optional<DataType> DecimalTypeOf(std::string_view number) {
  const size_t end = std::min(number.find_first_of("eE"), number.size());
  const std::optional<int64_t> exponent =
      end == number.size() ? 0 : ParseInteger(number.substr(end + 1));
  if (!exponent || !std::in_range<int32_t>(*exponent)) return std::nullopt;
  const size_t point = number.find('.');
  const int64_t scale = static_cast<int64_t>(point < end ? end - point - 1 : 0) - *exponent;
  if (scale < 0 || scale > kMostDigits) return std::nullopt;
  const std::optional<Int128> value = ReadDecimal(number, static_cast<int>(scale));
  if (!value) return std::nullopt;
  const int64_t digits = std::ssize(FormatDecimal(std::max(*value, -*value), 0));
  return DecimalOf(static_cast<int>(std::max(digits, scale)), static_cast<int>(scale));
}

}  // namespace bergy::spark
