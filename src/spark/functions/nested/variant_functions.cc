#include <algorithm>
#include <array>
#include <deque>
#include <unordered_map>

#include "base/text.h"
#include "spark/functions/aggregates/accumulator.h"
#include "spark/functions/formats/inference.h"
#include "spark/functions/groups.h"
#include "spark/functions/nested/items.h"
#include "spark/types/cast.h"
#include "spark/types/stored_view.h"
#include "spark/types/variants.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Stored = Type::Kind;

struct Encoder {
  explicit Encoder(const Call& /*call*/) {}

  VariantWriter writer;
  std::deque<Variant> kept;  // whose keys the writer refers to
};

std::string_view Parse(std::string_view text, Encoder& encoder) {
  const ParsedJson json(text, JsonRules::kStrict);
  if (!json)
    throw Invalid("'{}' is not valid JSON", Utf8Prefix(text, 200))
        .As("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION");
  encoder.writer.Clear();
  AddJson(*json, encoder.writer);
  return encoder.writer.Finish();
}

// The commonest types need no Variant between.
void AddValue(std::string_view key, Item value, const DataType& type, Encoder& encoder) {
  VariantWriter& out = encoder.writer;
  if (!value.is_null() && type.kind == kArray) {
    out.Open(key, false);
    ForEachItem(value.list(),
                [&](int64_t /*i*/, Item item) { AddValue("", item, type.children[0], encoder); });
    return out.Close();
  }
  if (!value.is_null() && type.kind == kStruct) {
    out.Open(key, true);
    for (size_t i = 0; i < type.names.size(); ++i)
      AddValue(type.names[i], value.part(i), type.children[i], encoder);
    return out.Close();
  }
  if (!value.is_null() && type.is_integral()) return out.AddInteger(key, value.integer());
  if (!value.is_null() && type.kind == kString) return out.AddText(key, value.text());
  out.Add(key, encoder.kept.emplace_back(ToVariant(Boxed(value, type), type)));
}

std::string_view FromNested(Item value, Call& call, Encoder& encoder) {
  encoder.kept.clear();
  AddValue("", value, call.types[0], encoder);
  return encoder.writer.Finish();
}

// A third argument is a NULL of the type that is wanted.
void WantedType(Binding& call) {
  if (call.types.size() > 2) call.result = call.types[2];
  call.types.resize(2);
  if (!CanCast({kVariant}, call.result)) throw call.Mismatch();
}

struct Path {
  explicit Path(std::string_view text) {
    auto all = ParseJsonPath(text);
    if (!all || std::ranges::any_of(*all, [](const PathStep& s) { return !s.key && !s.index; }))
      throw Invalid("'{}' is not a valid path", text)
          .WithHint("a path is like $.a['b'][0]")
          .As("INVALID_VARIANT_GET_PATH");
    steps = *std::move(all);
  }

  std::vector<PathStep> steps;
};

template <bool Tries>
Literal Get(std::string_view variant, const Path& path, Call& call) {
  const std::string_view metadata = variant.substr(0, VariantMetadataSize(variant));
  std::optional<std::string_view> bytes = variant.substr(metadata.size());
  for (const PathStep& step : path.steps) {
    bytes =
        step.key ? VariantMember(metadata, *bytes, *step.key) : VariantElement(*bytes, *step.index);
    if (!bytes) return {};
  }
  const Variant part = DecodeVariant(metadata, *bytes);
  std::optional<Literal> value = FromVariant(part, call.result, call.zone);
  if (value || Tries) return std::move(value).value_or(Literal());
  throw Invalid("{} is not a valid {}", Utf8Prefix(ToJsonText(part, call.zone), 200),
                ToString(call.result))
      .WithHint("try_variant_get gives NULL instead")
      .As("INVALID_VARIANT_CAST");
}

DataType WiderOrVariant(const DataType& a, const DataType& b) {
  const bool widens = (a.is_numeric() && b.is_numeric()) || (a.is_datetime() && b.is_datetime());
  return widens ? Widest({a, b}) : DataType{kVariant};
}

DataType SchemaOf(Variant&& variant) {
  if (variant.kind != Stored::kStruct && variant.kind != Stored::kList) return TypeOf(variant);
  DataType type{.kind = variant.kind == Stored::kList ? kArray : kStruct};
  type.names = std::move(variant.keys);
  type.children.reserve(std::max<size_t>(type.names.size(), 1));
  for (Variant& item : variant.items) {
    DataType child = SchemaOf(std::move(item));
    if (type.kind == kStruct || type.children.empty()) {
      type.children.push_back(std::move(child));
    } else {
      type.children[0] = Merged(std::move(type.children[0]), child, WiderOrVariant);
    }
  }
  if (type.kind == kArray) type.children.resize(1);
  return type;
}

class SchemaOfAll {
 public:
  void Add(std::string_view variant) { Take(SchemaOf(DecodeVariant(variant))); }
  void Merge(const SchemaOfAll& other) { Take(other.type_); }
  std::string Result(const Call& /*call*/) const { return SchemaText(type_, "OBJECT"); }

 private:
  void Take(const DataType& type) { type_ = Merged(std::move(type_), type, WiderOrVariant); }

  DataType type_;
};

void NestedOnly(Binding& call) {
  if (!call.types[0].is_nested())
    RefuseLikeSpark(call.Mismatch()
                        .WithHint("CAST the value AS VARIANT")
                        .As("DATATYPE_MISMATCH.CAST_WITHOUT_SUGGESTION"));
}

bool IsNull(std::optional<std::string_view> variant) {
  return variant && !IsVariantContainer(variant->substr(VariantMetadataSize(*variant))) &&
         DecodeVariant(*variant).kind == Stored::kUnknown;
}

// The rows of a column mostly share a few shapes.
class Schemas {
 public:
  explicit Schemas(const Call& /*call*/) {}

  std::string_view Of(std::string_view variant) {
    shape_.clear();
    AppendVariantShape(variant, shape_);
    if (const auto known = by_shape_.find(shape_); known != by_shape_.end()) return known->second;
    return by_shape_[shape_] = SchemaText(SchemaOf(DecodeVariant(variant)), "OBJECT");
  }

 private:
  std::string shape_;
  std::unordered_map<std::string, std::string> by_shape_;
};

std::string_view SchemaOfOne(std::string_view variant, Schemas& schemas) {
  return schemas.Of(variant);
}

constexpr std::string_view kGet = "variant, string, any? -> variant";

// clang-format off
constexpr auto kVariantFunctions = std::to_array<Function>({
    Typed<Parse>("parse_json", "string -> variant"),
    Typed<Parse>("try_parse_json", "string -> variant", {.nulls = Nulls::kAlsoOnError}),
    Typed<Get<false>>("variant_get", kGet, {.refine = WantedType}),
    Typed<Get<true>>("try_variant_get", kGet, {.refine = WantedType}),
    Typed<IsNull>("is_variant_null", "variant -> boolean", {.nulls = Nulls::kSeen}),
    Typed<FromNested>("to_variant_object", "any -> variant", {.refine = NestedOnly}),
    Typed<SchemaOfOne>("schema_of_variant", "variant -> string"),
    Accumulated<SchemaOfAll>("schema_of_variant_agg", "variant -> string"),
});
// clang-format on

}  // namespace

std::span<const Function> VariantFunctions() { return kVariantFunctions; }

}  // namespace bergy::spark
