#include <array>

#include "base/text.h"
#include "spark/analyzer/functions/calls.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

using bound::MemberOf;

Expr Collection(const Invocation& call, size_t i, Kind kind) {
  Expr value = call[i];
  if (value->type.kind == Kind::kNull)
    return bound::Null(kind == Kind::kMap ? MapOf({}, {}) : ArrayOf({}));
  if (value->type.kind != kind) throw call.Mismatch({value});
  return value;
}

size_t Depth(const Invocation& call) { return call.analyzer.lambdas.size(); }

template <auto Over>
Expr OverArray(const Invocation& call) {
  return Over(
      Collection(call, 0, Kind::kArray), Depth(call),
      [&](const Expr& item, const Expr& place) { return ApplyLambda(call, 1, {item, place}, 1); });
}

Expr Quantify(const Invocation& call) {
  const Expr tests = bound::MapItems(Collection(call, 0, Kind::kArray), Depth(call),
                                     [&](const Expr& item, const Expr& /*place*/) {
                                       return bound::AsCondition(ApplyLambda(call, 1, {item}, 1));
                                     });
  return call.analyzer.Call('_' + call.name, {tests});
}

// The last argument, of all the fields of a struct.
Expr OfFields(const Invocation& call, const Expr& row) {
  std::vector<Expr> fields;
  for (size_t i = 0; i < row->type.children.size(); ++i) fields.push_back(MemberOf(row, i));
  return ApplyLambda(call, call.size() - 1, fields, fields.size());
}

Expr ZipWith(const Invocation& call) {
  const Expr pairs = call.analyzer.Call(
      "_arrays_zip", {Collection(call, 0, Kind::kArray), Collection(call, 1, Kind::kArray)});
  return bound::MapItems(pairs, Depth(call), [&](const Expr& pair, const Expr& /*place*/) {
    return OfFields(call, pair);
  });
}

Expr OverMap(const Invocation& call) {
  Analyzer& analyzer = call.analyzer;
  const Expr map = Collection(call, 0, Kind::kMap);
  const Expr entries = call.name == "map_zip_with"
                           ? analyzer.Call("_map_zip_with", {map, Collection(call, 1, Kind::kMap)})
                           : analyzer.Call("map_entries", {map});
  const auto changed = [&](const Expr& entry, const Expr& /*place*/) {
    Expr made = OfFields(call, entry);
    if (call.name == "map_filter") return made;
    return bound::Struct({"key", "value"}, call.name == "transform_keys"
                                               ? std::vector{made, MemberOf(entry, 1)}
                                               : std::vector{MemberOf(entry, 0), made});
  };
  const auto over = call.name == "map_filter" ? bound::FilterItems : bound::MapItems;
  return analyzer.Call("map_from_entries", {over(entries, Depth(call), changed)});
}

// The engine's fold has one type for its items and its result, so where those differ, each is a
// pair of the two.
Expr Reduce(const Invocation& call) {
  const Expr array = Collection(call, 0, Kind::kArray);
  const Expr start = call[1];
  const DataType sum = AsNullable(start->type);
  const size_t depth = Depth(call);
  if (call.size() == 3 && (sum.is_numeric() || sum.kind == Kind::kString) &&
      sum == AsNullable(array->type.children[0])) {
    const auto parameter = [&](size_t i) {
      return bound::Make(bound::Parameter{depth, i}, {}, sum);
    };
    const Expr next = bound::Cast(ApplyLambda(call, 2, {parameter(0), parameter(1)}, 2), sum);
    return bound::NativeCall(
        "list_reduce", {array, bound::Make(bound::Lambda{depth, 2}, {next}, sum), start}, sum);
  }
  const auto pair = [](const Expr& total, const Expr& item) {
    return bound::Struct({"sum", "item"}, {total, item});
  };
  const Expr pairs = bound::MapItems(array, depth, [&](const Expr& item, const Expr& /*place*/) {
    return pair(bound::Null(sum), item);
  });
  const DataType both = AsNullable(pairs->type.children[0]);
  const Expr item = MemberOf(bound::Make(bound::Parameter{depth, 1}, {}, both), 1);
  const Expr next = ApplyLambda(
      call, 2, {MemberOf(bound::Make(bound::Parameter{depth, 0}, {}, both), 0), item}, 2);
  const Expr step =
      bound::Make(bound::Lambda{depth, 2}, {pair(bound::Cast(next, sum), item)}, both);
  const Expr last =
      bound::NativeCall("list_reduce", {pairs, step, pair(start, bound::Null(item->type))}, both);
  if (call.size() == 3) return MemberOf(last, 0);
  // The fold is NULL only for a NULL array, since each of its steps gives a pair.
  const Expr finished = bound::MapItems(
      bound::FilterItems(
          call.analyzer.Call("array", {last}), depth,
          [](const Expr& each, const Expr& /*place*/) { return bound::IsNotNull(each); }),
      depth, [&](const Expr& each, const Expr& /*place*/) {
        return ApplyLambda(call, 3, {MemberOf(each, 0)}, 1);
      });
  return bound::NativeCall("list_extract", {finished, bound::Long(1)},
                           AsNullable(finished->type.children[0]));
}

constexpr auto kLambdaForms = std::to_array<CallForm>({
    {"transform", 2, 2, OverArray<bound::MapItems>},
    {"filter", 2, 2, OverArray<bound::FilterItems>},
    {"exists forall", 2, 2, Quantify},
    {"zip_with", 3, 3, ZipWith},
    {"aggregate reduce", 3, 4, Reduce},
    {"map_filter transform_keys transform_values", 2, 2, OverMap},
    {"map_zip_with", 3, 3, OverMap},
});

}  // namespace

std::span<const CallForm> LambdaForms() { return kLambdaForms; }

void RefuseParameters(const Invocation& call, const Expr& operand) {
  if (Depth(call) == 0) return;
  const auto* parameter = operand->If<bound::Parameter>();
  if (parameter != nullptr && parameter->depth < Depth(call)) {
    throw Invalid("{} works on rows, so it cannot use the parameter of a lambda", call.name)
        .WithHint("aggregate(array, start, (total, item) -> ...) sums up the items of an array")
        .As("UNSUPPORTED_EXPR_FOR_OPERATOR");
  }
  for (const Expr& part : operand->operands) RefuseParameters(call, part);
}

// As in Spark, any other expression is a lambda that uses no parameter.
Expr ApplyLambda(const Invocation& call, size_t argument, const std::vector<Expr>& values,
                 size_t least) {
  const plan::Expression& written = call.written[argument];
  const auto* lambda = written.If<plan::Lambda>();
  auto lambdas = call.analyzer.lambdas;
  auto& parameters = lambdas.emplace_back();
  const size_t count = lambda != nullptr ? lambda->parameters.size() : 0;
  if (lambda != nullptr && (count < least || count > values.size())) {
    throw Invalid("the lambda of {} has too {} parameters", call.name,
                  count < least ? "few" : "many")
        .As("INVALID_LAMBDA_FUNCTION_CALL.NUM_ARGS_MISMATCH")
        .At(written.offset);
  }
  for (size_t i = 0; i < count; ++i) {
    if (parameters.emplace(Lower(lambda->parameters[i]), values[i]).second) continue;
    throw Invalid("the lambda has two parameters called {}", lambda->parameters[i])
        .As("INVALID_LAMBDA_FUNCTION_CALL.DUPLICATE_ARG_NAMES")
        .At(written.offset);
  }
  const Setting within(call.analyzer.lambdas, std::move(lambdas));
  return call.analyzer.Value(lambda != nullptr ? written.children[0] : written, call.site);
}

}  // namespace bergy::spark
