// Functions whose result's type depends on more than their arguments' types.

#include <array>

#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/calls.h"
#include "spark/parser/types.h"

namespace bergy::spark {
namespace {

// The name that an argument lends to a field.
std::optional<std::string> OwnName(const plan::Expression& argument) {
  if (const auto* alias = argument.If<plan::Alias>()) return alias->names[0];
  if (const auto* column = argument.If<plan::Column>()) return column->parts.back();
  if (const auto* known = argument.If<plan::Known>()) return known->name;
  const bool is_field =
      argument.If<plan::Subscript>() != nullptr && argument.children[1].text() != nullptr;
  return is_field ? std::optional(*argument.children[1].text()) : std::nullopt;
}

Expr Struct(const Invocation& call) {
  std::vector<std::string> names;
  for (const plan::Expression& argument : call.written)
    names.push_back(OwnName(argument).value_or(fmt::format("col{}", names.size() + 1)));
  return bound::Struct(std::move(names), call.arguments());
}

Expr NamedStruct(const Invocation& call) {
  if (call.size() % 2 != 0)
    throw Invalid("named_struct takes its arguments in pairs")
        .As("WRONG_NUM_ARGS.WITHOUT_SUGGESTION");
  std::vector<std::string> names;
  std::vector<Expr> fields;
  for (size_t i = 0; i < call.size(); i += 2) {
    names.push_back(call.ConstantText(i));
    if (names.back().empty())
      throw Unsupported("a column or a field with an empty name is not supported");
    fields.push_back(call[i + 1]);
  }
  return bound::Struct(std::move(names), std::move(fields));
}

Expr ZipArrays(const Invocation& call) {
  const Expr zipped = call.analyzer.Call("_arrays_zip", call.arguments());
  DataType type = zipped->type;
  for (size_t i = 0; i < call.size(); ++i)
    type.children[0].names[i] = OwnName(call.written[i]).value_or(std::to_string(i));
  return bound::Make(zipped->operation, zipped->operands, std::move(type));
}

Expr CastByName(const Invocation& call) {
  return AnalyzeCast(call.analyzer, call[0], {ParseSchema(call.name)});
}

// The argument at `Place` names a type. The function is given a NULL of that type there.
template <size_t Place>
Expr WithSchema(const Invocation& call) {
  std::vector<Expr> arguments;
  for (size_t i = 0; i < call.size(); ++i)
    arguments.push_back(i == Place ? bound::Null(ParseSchema(call.ConstantText(i))) : call[i]);
  return call.analyzer.Call(call.name, std::move(arguments));
}

// With three arguments, the first is a unit such as DAY.
Expr WithUnit(const Invocation& call) {
  const auto* unit = call.written[0].If<plan::Column>();
  if (unit == nullptr || unit->parts.size() != 1)
    throw Invalid("{} takes a unit first, such as DAY", call.name)
        .As("INVALID_PARAMETER_VALUE.DATETIME_UNIT");
  return call.analyzer.Call(call.name, {bound::Text(unit->parts[0]), call[1], call[2]});
}

Expr SortByComparator(const Invocation& call) {
  const Expr array = call[0];
  if (array->type.kind != Kind::kArray) throw call.Mismatch({array});
  const size_t depth = call.analyzer.lambdas.size();
  const auto item = [&](size_t i) {
    return bound::Make(bound::Parameter{depth, i}, {}, array->type.children[0]);
  };
  const Expr order = ApplyLambda(call, 1, {item(0), item(1)}, 2);
  if (order->type.kind != Kind::kInt)
    throw Invalid("a comparator must give an INT, not {}", ToString(order->type))
        .As("DATATYPE_MISMATCH.UNEXPECTED_RETURN_TYPE");
  const Expr comparator = bound::Make(bound::Lambda{depth, 2}, {order}, order->type);
  return bound::NativeCall("bergy_sort", {array, comparator}, array->type);
}

// clang-format off
constexpr auto kCasts = std::to_array<CallForm>({
    {"boolean tinyint smallint int bigint float double decimal string binary date time timestamp", 1, 1, CastByName},
    {"typeof", 1, 1, [](const Invocation& call) { return bound::Text(ToString(call[0]->type)); }},
});

constexpr auto kStructs = std::to_array<CallForm>({
    {"struct", 0, kAnyCount, Struct},
    {"named_struct", 0, kAnyCount, NamedStruct},
});

constexpr auto kTyped = std::to_array<CallForm>({
    {"arrays_zip", 1, kAnyCount, ZipArrays},
    {"array_sort", 2, 2, SortByComparator},
    {"from_json from_csv from_xml", 2, 3, WithSchema<1>},
    {"variant_get try_variant_get", 3, 3, WithSchema<2>},
    {"timestampadd date_add dateadd timestampdiff timediff datediff date_diff", 3, 3, WithUnit},
});
// clang-format on

}  // namespace

std::span<const CallForm> CastForms() { return kCasts; }
std::span<const CallForm> StructForms() { return kStructs; }
std::span<const CallForm> TypedForms() { return kTyped; }

}  // namespace bergy::spark
