#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/types/base64.h"
#include "spark/types/cast.h"
#include "spark/types/date_pattern.h"
#include "spark/types/json.h"
#include "spark/types/numbers.h"
#include "spark/types/times.h"
#include "spark/types/variants.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using List = Literal::List;
using Path = std::span<const PathStep>;

// How get_json_object writes what a path ends at.
enum class Style : uint8_t { kBare, kQuoted, kFlattened };

// Adds the values that `path` leads to, and says if there were any.
bool Select(const Json& json, Path path, Style style, std::vector<std::string>& out);

bool SelectAll(const Json& array, Path rest, Style style, std::vector<std::string>& out) {
  const auto is_all = [](Path path) { return !path.empty() && !path[0].key && !path[0].index; };
  const bool flattens = is_all(rest);
  const Style inner = flattens || style == Style::kFlattened ? Style::kFlattened : Style::kQuoted;
  std::vector<std::string> values;
  int64_t hits = 0;
  for (const Json& item : array.items)
    hits += Select(item, rest.subspan(flattens ? 1 : 0), inner, values) ? 1 : 0;
  if (hits > 1 || flattens || style == Style::kQuoted) {
    out.push_back('[' + Join(values, ",") + ']');
  } else if (hits == 1) {
    out.push_back(Join(values, ","));
  }
  return hits > 0;
}

bool Select(const Json& json, Path path, Style style, std::vector<std::string>& out) {
  if (path.empty()) {
    if (style == Style::kFlattened && json.kind == Json::kArray) {
      return std::ranges::count_if(
                 json.items, [&](const Json& item) { return Select(item, path, style, out); }) > 0;
    }
    out.push_back(style == Style::kBare ? Unquoted(json) : ToString(json));
    return true;
  }
  const Path rest = path.subspan(1);
  for (size_t i = 0; i < json.keys.size(); ++i) {
    if (json.keys[i] == path[0].key && json.items[i].kind != Json::kNull &&
        Select(json.items[i], rest, style, out)) {
      return true;
    }
  }
  if (path[0].key || json.kind != Json::kArray) return false;
  if (!path[0].index) return SelectAll(json, rest, style, out);
  const bool then_all = !rest.empty() && !rest[0].key && !rest[0].index;
  return path[0].index < std::ssize(json.items) &&
         Select(json.items[*path[0].index], rest, then_all ? Style::kQuoted : style, out);
}

Literal GetObject(Call& call) {
  // Only a variant's path may have a key in double quotes.
  if (call.text(1).find("[\"") != std::string::npos) return {};
  const auto& path = call.Prepared(call.text(1), ParseJsonPath);
  const std::optional<Json> json = path ? ParseJson(call.text(0)) : std::nullopt;
  std::vector<std::string> values;
  return json && Select(*json, *path, Style::kBare, values) ? Join(values, " ") : Literal();
}

Literal ArrayLength(Call& call) {
  const Json json = ParseJson(call.text(0)).value_or(Json());
  return json.kind == Json::kArray ? std::ssize(json.items) : Literal();
}

Literal ObjectKeys(Call& call) {
  const Json json = ParseJson(call.text(0)).value_or(Json());
  return json.kind == Json::kObject ? Literal(List(json.keys.begin(), json.keys.end())) : Literal();
}

// In the scientific form if Java's BigDecimal prints it so.
std::string DecimalJson(Int128 unscaled, int scale) {
  std::string digits = FormatDecimal(std::max(unscaled, -unscaled), 0);
  const int64_t exponent = std::ssize(digits) - 1 - scale;
  if (exponent >= -6) return FormatDecimal(unscaled, scale);
  if (digits.size() > 1) digits.insert(1, ".");
  return fmt::format("{}{}E{}", unscaled < 0 ? "-" : "", digits, exponent);
}

std::string ToJson(const Literal& value, const DataType& type, const Zone& zone);

std::string NestedJson(const List& values, const DataType& type, const Zone& zone) {
  std::vector<std::string> items;
  for (size_t i = 0; i < values.size(); ++i) {
    if (type.kind == kStruct && values[i].is_null()) continue;
    std::string key = type.kind == kStruct ? QuoteJson(type.names[i]) + ':' : "";
    if (type.kind == kMap) {
      const DataType& keys = type.children[0];
      if (keys.kind > kString)
        throw Unsupported("to_json does not support keys of type {}", ToString(keys));
      key = QuoteJson(ToText(values[i++], keys, zone)) + ':';
    }
    items.push_back(key + ToJson(values[i], type.children[i % type.children.size()], zone));
  }
  return type.kind == kArray ? '[' + Join(items, ",") + ']' : '{' + Join(items, ",") + '}';
}

std::string ToJson(const Literal& value, const DataType& type, const Zone& zone) {
  static const DatePattern instant("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
  static const DatePattern local("yyyy-MM-dd'T'HH:mm:ss.SSS");
  if (value.is_null()) return "null";
  if (type.is_nested()) return NestedJson(value.list(), type, zone);
  if (type.is_floating()) return RealJson(value.real(), type.kind == kFloat);
  switch (type.kind) {
    case kDecimal:
      return DecimalJson(value.unscaled(), type.scale);
    case kBinary:
      return QuoteJson(ToBase64(value.bytes()));
    case kInstant:
      return QuoteJson(instant.Format(value.integer(), zone));
    case kLocal:
      return QuoteJson(local.Format(value.integer(), Zone()));
    case kInstantNs:
    case kLocalNs:
      return ToJson(FloorDiv(value.integer(), kNanosPerMicro),
                    {type.is_zoned() ? kInstant : kLocal}, zone);
    default:
      const std::string text = ToText(value, type, zone);
      return type.kind <= kLong || type.kind == kVariant ? text : QuoteJson(text);
  }
}

// Of a timestamp: whether anything but digits follows its seconds.
bool HasZone(std::string_view text) {
  return Trim(text).find_first_not_of("0123456789:.", Trim(text).find(':')) != std::string::npos;
}

// A value that does not fit its type makes NULL of the nearest field of a struct around it.
class RecordReader {
 public:
  explicit RecordReader(const Zone& zone) : zone_(zone) {}

  std::optional<Literal> Read(const Json& json, const DataType& type) const {
    if (type.kind == kVariant) return Literal(EncodeVariant(ToVariant(json)));
    if (json.kind == Json::kNull) return Literal();
    if (type.kind == kString) return Literal(Unquoted(json));
    if (!type.is_nested()) return Scalar(json, type);
    if (json.kind != (type.kind == kArray ? Json::kArray : Json::kObject)) return std::nullopt;
    List values(type.kind == kStruct ? type.children.size() : 0);
    for (size_t i = 0; i < json.items.size(); ++i) {
      if (type.kind == kStruct) {
        const size_t field = std::ranges::find(type.names, json.keys[i]) - type.names.begin();
        if (field == values.size()) continue;
        if (auto value = Read(json.items[i], type.children[field]))
          values[field] = *std::move(value);
        continue;
      }
      std::optional<Literal> value = Read(json.items[i], type.children.back());
      if (!value) return std::nullopt;
      if (type.kind == kMap && std::ranges::count(json.keys, json.keys[i]) > 1)
        throw Unsupported("from_json does not support a map with the key '{}' twice", json.keys[i]);
      if (type.kind == kMap) values.emplace_back(json.keys[i]);
      values.push_back(*std::move(value));
    }
    return Literal(std::move(values));
  }

 private:
  std::optional<Literal> Scalar(const Json& json, const DataType& type) const {
    const bool is_number = json.kind == Json::kInteger || json.kind == Json::kReal;
    const bool is_text = json.kind == Json::kString;
    const bool is_special = json.text == "NaN" || json.text.ends_with("Infinity") ||
                            json.text == "+INF" || json.text == "-INF";
    if (type.kind == kInstant && json.kind == Json::kInteger)
      return TryCast(ParseInteger(json.text), {kLong}, type, zone_);
    if (type.kind == kBinary)
      return is_text ? std::optional(Literal(FromBase64(json.text))) : std::nullopt;
    const bool fits = type.kind == kBoolean   ? json.kind == Json::kBoolean
                      : type.is_integral()    ? json.kind == Json::kInteger
                      : type.is_floating()    ? is_number || (is_text && is_special)
                      : type.kind == kDecimal ? is_number || is_text
                                              : is_text;
    if (type.kind == kLocal && HasZone(json.text)) return std::nullopt;
    std::string text = json.text;
    if (type.kind == kDecimal) std::erase(text, ',');
    return fits ? TryCast(text, {kString}, type, zone_) : std::nullopt;
  }

  const Zone& zone_;
};

// The second argument is a NULL of the schema's type.
void RecordType(Binding& call) {
  call.result = call.types[1];
  call.types.resize(1);
  if (!call.result.is_nested() && call.result.kind != kVariant)
    throw Invalid("the schema of from_json must be a struct, an array or a map");
}

Literal FromJson(Call& call) {
  if (Trim(call.text(0)).empty()) return {};
  const DataType& type = call.result;
  std::optional<Json> json = ParseJson(call.text(0), JsonRules::kRecords);
  if (json && json->kind == Json::kObject && type.kind == kArray &&
      type.children[0].kind == kStruct)
    json = Json{Json::kArray, "", {*json}};
  Literal value = json ? RecordReader(call.zone).Read(*json, type).value_or(Literal()) : Literal();
  return value.is_null() && type.kind == kStruct ? Literal(List(type.children.size())) : value;
}

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"get_json_object", "string, string -> string", GetObject},
    {"json_array_length", "string -> int", ArrayLength},
    {"json_object_keys", "string -> array<string>", ObjectKeys},
    {"to_json", "any -> string", [](Call& call) -> Literal { return ToJson(call.values[0], call.types[0], call.zone); }},
    {"from_json", "string, any -> void", FromJson, "", RecordType},
});
// clang-format on

}  // namespace

std::span<const Function> JsonFunctions() { return kFunctions; }

}  // namespace bergy::spark
