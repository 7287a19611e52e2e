#include "spark/types/variants.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"
#include "iceberg/spec/sql_spelling.h"
#include "spark/types/base64.h"
#include "spark/types/cast.h"
#include "spark/types/date_pattern.h"
#include "spark/types/numbers.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Stored = Type::Kind;

// Of a number that is no bigint.
Variant NumberVariant(std::string_view text) {
  const auto scale = static_cast<int>(text.size() - std::min(text.find('.'), text.size() - 1) - 1);
  if (std::ranges::all_of(text, [](char c) { return c <= '9'; }) && scale <= kMostDigits) {
    if (const std::optional<Int128> digits = ReadDecimal(text, scale))
      return {Stored::kDecimal, *digits, scale};
  }
  return {Stored::kDouble, ReadReal(text)};
}

// A decimal shows no trailing zeros.
Variant Trimmed(Variant variant) {
  for (; variant.scale > 0 && variant.value.unscaled() % 10 == 0; --variant.scale)
    variant.value = variant.value.unscaled() / 10;
  return variant;
}

std::optional<Literal> FromContainer(const Variant& variant, const DataType& type,
                                     const Zone& zone) {
  if (!type.is_nested() || (variant.kind == Stored::kList) != (type.kind == kArray))
    return std::nullopt;
  Literal::List values(type.kind == kStruct ? type.children.size() : 0);
  for (size_t i = 0; i < variant.items.size(); ++i) {
    const size_t field = type.kind == kStruct
                             ? std::ranges::find(type.names, variant.keys[i]) - type.names.begin()
                             : type.children.size() - 1;
    if (field == type.children.size()) continue;
    std::optional<Literal> value = FromVariant(variant.items[i], type.children[field], zone);
    if (!value) return std::nullopt;
    if (type.kind == kMap) values.emplace_back(variant.keys[i]);
    (type.kind == kStruct ? values[field] : values.emplace_back()) = *std::move(value);
  }
  return Literal(std::move(values));
}

}  // namespace

void AddJson(const JsonNode& json, VariantWriter& out) {
  switch (json.kind) {
    case JsonNode::kNull:
      return out.Add(json.key, {});
    case JsonNode::kBoolean:
      return out.Add(json.key, {Stored::kBoolean, Literal(json.text == "true")});
    case JsonNode::kNumber:
      if (const std::optional<int64_t> integer = ParseInteger(json.text))
        return out.AddInteger(json.key, *integer);
      return out.Add(json.key, NumberVariant(json.text));
    case JsonNode::kString:
      return out.AddText(json.key, json.text);
    default:
      out.Open(json.key, json.kind == JsonNode::kObject);
      json.ForEach([&](const JsonNode& item) { AddJson(item, out); });
      out.Close();
  }
}

std::string EncodeJson(const JsonNode& json) {
  VariantWriter writer;
  AddJson(json, writer);
  return std::string(writer.Finish());
}

Variant ToVariant(const Literal& value, const DataType& type) {
  if (value.is_null()) return {};
  if (type.kind == kVariant) return DecodeVariant(value.bytes());
  if (!type.is_nested()) {
    const std::optional<Type> stored = ToTableType(type);
    if (!stored) throw Invalid("a variant cannot hold type {}", ToString(type));
    return {type.is_integral() ? Stored::kLong : stored->kind, value, type.scale};
  }
  if (type.kind == kMap && type.children[0].kind != kString)
    throw Invalid("a variant cannot hold type {}", ToString(type));
  Variant variant{.kind = type.kind == kArray ? Stored::kList : Stored::kStruct,
                  .keys = type.names};
  for (size_t i = 0; i < value.list().size(); ++i) {
    if (type.kind == kMap) variant.keys.push_back(value.list()[i++].bytes());
    variant.items.push_back(ToVariant(value.list()[i], type.children[i % type.children.size()]));
  }
  return variant;
}

DataType TypeOf(const Variant& variant) {
  if (variant.kind == Stored::kLong) return {kLong};
  if (variant.kind == Stored::kString) return {kString};
  if (variant.kind != Stored::kDecimal)
    return SimpleTypeNamed(SqlTypeName({variant.kind})).value_or(DataType());
  const Variant trimmed = Trimmed(variant);
  const Int128 unscaled = trimmed.value.unscaled();
  const auto digits = static_cast<int>(FormatDecimal(std::max(unscaled, -unscaled), 0).size());
  return DecimalOf(std::max(digits, trimmed.scale), trimmed.scale);
}

std::optional<Literal> FromVariant(const Variant& variant, const DataType& type, const Zone& zone) {
  if (type.kind == kVariant) return Literal(EncodeVariant(variant));
  if (variant.kind == Stored::kUnknown) return Literal();
  if (variant.kind == Stored::kList || variant.kind == Stored::kStruct) {
    if (type.kind == kString) return Literal(ToJsonText(variant, zone));
    return FromContainer(variant, type, zone);
  }
  if (variant.kind == Stored::kLong && type.is_integral())
    return Fitted(variant.value.integer(), type);
  const DataType from = TypeOf(variant);
  return CanCast(from, type) ? TryCast(Trimmed(variant).value, from, type, zone) : std::nullopt;
}

std::string ToJsonText(const Variant& variant, const Zone& zone) {
  static const DatePattern offset("xxx");
  if (variant.kind == Stored::kUnknown) return "null";
  if (variant.kind == Stored::kList || variant.kind == Stored::kStruct) {
    std::vector<std::string> items;
    for (size_t i = 0; i < variant.items.size(); ++i) {
      items.push_back((variant.keys.empty() ? "" : QuoteJson(variant.keys[i]) + ':') +
                      ToJsonText(variant.items[i], zone));
    }
    return variant.kind == Stored::kList ? '[' + Join(items, ",") + ']'
                                         : '{' + Join(items, ",") + '}';
  }
  const DataType type = TypeOf(variant);
  if (type.is_floating()) return RealJson(variant.value.real(), type.kind == kFloat);
  if (type.kind == kBinary) return QuoteJson(ToBase64(variant.value.bytes()));
  std::string text = ToText(Trimmed(variant).value, type, zone);
  if (type.is_zoned()) {
    text += offset.Format(
        FloorDiv(variant.value.integer(), type.is_nanoseconds() ? kNanosPerMicro : 1), zone);
  }
  return type.kind <= kDecimal ? text : QuoteJson(text);
}

}  // namespace bergy::spark
