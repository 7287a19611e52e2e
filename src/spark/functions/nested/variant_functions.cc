#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "spark/functions/aggregates/accumulator.h"
#include "spark/functions/formats/inference.h"
#include "spark/functions/groups.h"
#include "spark/types/cast.h"
#include "spark/types/stored_view.h"
#include "spark/types/variants.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Stored = Type::Kind;

Literal Parse(Call& call) {
  const std::optional<Json> json = ParseJson(call.text(0), JsonRules::kStrict);
  if (!json)
    throw Invalid("'{}' is not valid JSON", Utf8Prefix(call.text(0), 200))
        .As("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION");
  return EncodeVariant(ToVariant(*json));
}

// A third argument is a NULL of the type that is wanted.
void WantedType(Binding& call) {
  if (call.types.size() > 2) call.result = call.types[2];
  call.types.resize(2);
  if (!CanCast({kVariant}, call.result)) throw call.Mismatch();
}

std::vector<PathStep> PathOf(std::string_view text) {
  const auto steps = ParseJsonPath(text);
  if (!steps || std::ranges::any_of(*steps, [](const PathStep& s) { return !s.key && !s.index; }))
    throw Invalid("'{}' is not a valid path", text)
        .WithHint("a path is like $.a['b'][0]")
        .As("INVALID_VARIANT_GET_PATH");
  return *steps;
}

template <bool Tries>
Literal Get(Call& call) {
  const Variant whole = DecodeVariant(call.text(0));
  const Variant* part = &whole;
  for (const PathStep& step : call.Prepared(call.text(1), PathOf)) {
    if (part->kind != (step.key ? Stored::kStruct : Stored::kList)) return {};
    const int64_t index =
        step.key ? std::ranges::find(part->keys, *step.key) - part->keys.begin() : *step.index;
    if (index >= std::ssize(part->items)) return {};
    part = &part->items[index];
  }
  std::optional<Literal> value = FromVariant(*part, call.result, call.zone);
  if (value || Tries) return std::move(value).value_or(Literal());
  throw Invalid("{} is not a valid {}", Utf8Prefix(ToJsonText(*part, call.zone), 200),
                ToString(call.result))
      .WithHint("try_variant_get gives NULL instead")
      .As("INVALID_VARIANT_CAST");
}

DataType WiderOrVariant(const DataType& a, const DataType& b) {
  const bool widens = (a.is_numeric() && b.is_numeric()) || (a.is_datetime() && b.is_datetime());
  return widens ? Widest({a, b}) : DataType{kVariant};
}

DataType SchemaOf(const Variant& variant) {
  if (variant.kind != Stored::kStruct && variant.kind != Stored::kList) return TypeOf(variant);
  DataType type = variant.kind == Stored::kList ? ArrayOf({}) : StructOf(variant.keys, {});
  for (const Variant& item : variant.items) {
    DataType& child = type.kind == kArray ? type.children[0] : type.children.emplace_back();
    child = Merged(std::move(child), SchemaOf(item), WiderOrVariant);
  }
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

Literal IsNull(Call& call) {
  return Literal(!call.values[0].is_null() && DecodeVariant(call.text(0)).kind == Stored::kUnknown);
}

constexpr std::string_view kGet = "variant, string, any? -> variant";

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"parse_json", "string -> variant", Parse},
    {"try_parse_json", "string -> variant", Parse, "", nullptr, Nulls::kAlsoOnError},
    {"variant_get", kGet, Get<false>, "", WantedType},
    {"try_variant_get", kGet, Get<true>, "", WantedType},
    {"is_variant_null", "variant -> boolean", IsNull, "", nullptr, Nulls::kSeen},
    {"to_variant_object", "any -> variant", [](Call& call) -> Literal { return EncodeVariant(ToVariant(call.values[0], call.types[0])); }, "", NestedOnly},
    {"schema_of_variant", "variant -> string", [](Call& call) -> Literal { return SchemaText(SchemaOf(DecodeVariant(call.text(0))), "OBJECT"); }},
    Accumulated<SchemaOfAll>("schema_of_variant_agg", "variant -> string"),
});
// clang-format on

}  // namespace

std::span<const Function> VariantFunctions() { return kFunctions; }

}  // namespace bergy::spark
