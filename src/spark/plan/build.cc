#include "spark/plan/build.h"

#include <algorithm>

#include "spark/functions/function.h"
#include "spark/plan/folding.h"
#include "spark/plan/nullability.h"
#include "spark/types/stored_view.h"
#include "spark/types/table_types.h"

namespace bergy::bound {
namespace {

using enum DataType::Kind;
using spark::Conversion;

bool AnyNullable(const std::vector<Expr>& values) {
  return std::ranges::any_of(values, [](const Expr& value) { return value->type.nullable; });
}

DataType Typed(spark::Kind kind, bool nullable) { return {.kind = kind, .nullable = nullable}; }

// Of a whole number that was written out, and otherwise 0. Beside a decimal, it has just those.
int LiteralDigits(const Node& value) {
  const auto* constant = value.If<Constant>();
  if (constant == nullptr || !constant->is_written || !value.type.is_integral() ||
      value.type.kind == kByte) {
    return 0;
  }
  const int64_t number = constant->value.integer();
  return static_cast<int>(std::to_string(number).size()) - (number < 0 ? 1 : 0);
}

Expr Converted(Expr value, const DataType& type, Conversion conversion) {
  if (value->type == type) return value;
  if (conversion.is_store()) {
    Within(conversion.Context(), [&] { conversion.Check(value->type, type); });
  } else {
    conversion.Check(value->type, type);
  }
  // A column of this type must still be computed, as it may be one that raises an error.
  if (value->type.kind == kNull && value->operands.empty() && !value->has_subquery &&
      value->If<Reference>() == nullptr)
    return Null(type);
  DataType result = spark::AsNullable(type);
  result.nullable =
      conversion.mode == Conversion::Mode::kTryCast || CastMayBeNull(value->type, type);
  const std::optional<size_t> offset = value->offset;
  return Make(std::move(conversion), {std::move(value)}, std::move(result), offset);
}

// A float that is compared with a constant that a float holds stays bare, so that it prunes.
bool FitsFloat(const Expr& operand) {
  const DataType& type = operand->type;
  if (type.kind == kDouble || type.kind == kString) return false;
  if (!type.is_numeric() || type.is_floating()) return true;
  const std::optional<Literal> value = TryFold(Cast(operand, {kDouble}), {});
  return value && (value->is_null() || static_cast<float>(value->real()) == value->real());
}

Expr Joined(Operator op, std::vector<Expr> conditions) {
  if (conditions.empty()) return Boolean(op == Operator::kAnd);
  for (Expr& condition : conditions) condition = AsCondition(std::move(condition));
  if (conditions.size() == 1) return conditions[0];
  const bool nullable = AnyNullable(conditions);
  return Make(op, std::move(conditions), Typed(kBoolean, nullable));
}

// Whether negating the condition must reach an IN, for which NULL has become false.
bool HasInQuery(const Expr& condition) {
  if (const auto* subquery = condition->If<Subquery>())
    return subquery->kind >= Subquery::Kind::kIn;
  return condition->has_subquery &&
         (condition->Is(Operator::kAnd) || condition->Is(Operator::kOr)) &&
         std::ranges::any_of(condition->operands, HasInQuery);
}

bool UsesPlace(const Expr& value, size_t depth) {
  const auto* parameter = value->If<Parameter>();
  if (parameter != nullptr) return parameter->depth == depth && parameter->index == 1;
  return std::ranges::any_of(value->operands,
                             [&](const Expr& operand) { return UsesPlace(operand, depth); });
}

// `result` gives the type of what the engine's function makes, from that of the lambda's body.
Expr OverItems(const char* function, const Expr& array, size_t depth, const ItemFunction& body,
               const std::function<DataType(const DataType&)>& result) {
  const Expr number = Make(Parameter{depth, 1}, {}, Typed(kLong, false));
  const Expr value = body(Make(Parameter{depth, 0}, {}, array->type.children[0]),
                          Cast(CallOf("-", {number, Long(1)}), {kInt}));
  DataType type = result(value->type);
  type.nullable = array->type.nullable;
  // The engine is slow to number the items.
  const size_t parameters = UsesPlace(value, depth) ? 2 : 1;
  return NativeCall(function, {array, Make(Lambda{depth, parameters}, {value}, value->type)},
                    std::move(type));
}

}  // namespace

Expr ConstantOf(Literal value, DataType type) {
  type.nullable = value.is_null();
  return Make(Constant{std::move(value)}, {}, std::move(type));
}

Expr ConstantOf(Literal value, const Type& type) {
  const bool is_empty = type.is_nested() && type.fields.empty();
  return ConstantOf(is_empty ? Literal() : std::move(value), spark::TypeOf(type));
}

Expr Null(DataType type) { return ConstantOf({}, spark::AsNullable(std::move(type))); }
Expr Boolean(bool value) { return ConstantOf(Literal(value), DataType{kBoolean}); }
Expr Int(int32_t value) { return ConstantOf(value, DataType{kInt}); }
Expr Long(int64_t value) { return ConstantOf(value, DataType{kLong}); }
Expr Text(std::string value) { return ConstantOf(std::move(value), DataType{kString}); }

Expr Ref(const Column& column) { return Make(Reference{column.id, column.name}, {}, column.type); }

std::vector<Expr> Refs(const std::vector<Column>& columns) {
  std::vector<Expr> values(columns.size());
  std::ranges::transform(columns, values.begin(), Ref);
  return values;
}

Expr Cast(Expr value, const DataType& type, bool is_try) {
  return Converted(std::move(value), type,
                   {is_try ? Conversion::Mode::kTryCast : Conversion::Mode::kCast});
}

Expr Store(Expr value, const Field& column, bool by_name) {
  return Converted(
      std::move(value), spark::TypeOf(column.type),
      {by_name ? Conversion::Mode::kStoreByName : Conversion::Mode::kStore, column.name});
}

Expr CallOf(std::string_view name, std::vector<Expr> arguments, const Evaluator& evaluate) {
  auto [call, result] = BindCall(name, arguments, evaluate);
  if (call.shortcut == spark::kFirstArgument) return Cast(arguments[0], result);
  result = WithNullability(std::move(result), name, arguments);
  return Make(call, std::move(arguments), std::move(result));
}

std::pair<Call, DataType> BindCall(std::string_view name, std::vector<Expr>& arguments,
                                   const Evaluator& evaluate) {
  std::vector<spark::Argument> given;
  given.reserve(arguments.size());
  for (const Expr& argument : arguments) {
    const auto constant = [&](const DataType& type) -> std::optional<Literal> {
      if (!argument->is_constant) return std::nullopt;
      if (!evaluate) return TryFold(Cast(argument, type), {});
      try {
        return evaluate(Cast(argument, type));
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kInvalid) throw;
        return std::nullopt;
      }
    };
    given.push_back({argument->type, LiteralDigits(*argument), constant});
  }
  spark::Binding binding = spark::Bind(name, given);
  arguments.resize(binding.types.size());
  for (size_t i = 0; i < arguments.size(); ++i) arguments[i] = Cast(arguments[i], binding.types[i]);
  return {{binding.function, binding.shortcut}, std::move(binding.result)};
}

Expr NativeCall(std::string name, std::vector<Expr> arguments, DataType type) {
  return Make(Native{std::move(name)}, std::move(arguments), std::move(type));
}

DataType ComparedType(const std::vector<Expr>& operands) {
  const auto has = [&](spark::Kind kind) {
    return std::ranges::any_of(operands, [&](const Expr& each) { return each->type.kind == kind; });
  };
  const bool narrows = operands.size() == 2 && has(kDecimal);
  DataType common;
  for (const Expr& operand : operands) {
    const int digits = narrows ? LiteralDigits(*operand) : 0;
    std::optional<DataType> wider =
        spark::Wider(common, digits > 0 ? spark::DecimalOf(digits, 0) : operand->type);
    if (!wider || wider->kind == kVariant ||
        (!spark::in_stored_view &&
         (spark::Holds(*wider, kVariant) || spark::Holds(*wider, kMap)))) {
      throw Invalid("type {} cannot be compared with {}", ToString(operands[0]->type),
                    ToString(operand->type))
          .As(wider                  ? "DATATYPE_MISMATCH.INVALID_ORDERING_TYPE"
              : operands.size() == 2 ? "DATATYPE_MISMATCH.BINARY_OP_DIFF_TYPES"
                                     : "DATATYPE_MISMATCH.DATA_DIFF_TYPES");
    }
    common = *std::move(wider);
  }
  return has(kFloat) && std::ranges::all_of(operands, FitsFloat) ? DataType{kFloat} : common;
}

Expr Compare(Operator test, std::vector<Expr> operands) {
  const DataType common = ComparedType(operands);
  const bool nullable =
      test != Operator::kSame && test != Operator::kDistinct && AnyNullable(operands);
  for (Expr& operand : operands) {
    operand = Cast(std::move(operand), common);
    if (common.is_nested()) operand = CallOf("_order", {operand});
  }
  return Make(test, std::move(operands), Typed(kBoolean, nullable));
}

Expr Equal(Expr a, Expr b) { return Compare(Operator::kEqual, {std::move(a), std::move(b)}); }

Expr AsCondition(Expr value) {
  if (value->type.kind != kBoolean && value->type.kind != kNull) {
    throw Invalid("a condition must be boolean, not {}", ToString(value->type))
        .As("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE");
  }
  return Cast(std::move(value), {kBoolean});
}

Expr And(std::vector<Expr> conditions) { return Joined(Operator::kAnd, std::move(conditions)); }
Expr Or(std::vector<Expr> conditions) { return Joined(Operator::kOr, std::move(conditions)); }

Expr Not(const Expr& condition) {
  if (!HasInQuery(condition))
    return Make(Operator::kNot, {AsCondition(condition)},
                Typed(kBoolean, condition->type.nullable));
  if (const auto* subquery = condition->If<Subquery>()) {
    Subquery opposite = *subquery;
    opposite.kind =
        subquery->kind == Subquery::Kind::kIn ? Subquery::Kind::kNotIn : Subquery::Kind::kIn;
    return Make(std::move(opposite), condition->operands, condition->type, condition->offset);
  }
  std::vector<Expr> opposites(condition->operands.size());
  std::ranges::transform(condition->operands, opposites.begin(), Not);
  return Joined(condition->Is(Operator::kAnd) ? Operator::kOr : Operator::kAnd,
                std::move(opposites));
}

Expr IsNull(Expr value) {
  return Make(Operator::kIsNull, {std::move(value)}, Typed(kBoolean, false));
}

Expr IsNotNull(Expr value) {
  return Make(Operator::kIsNotNull, {std::move(value)}, Typed(kBoolean, false));
}

Expr Case(std::vector<Expr> parts) {
  for (size_t i = 0; i + 1 < parts.size(); i += 2) parts[i] = AsCondition(parts[i]);
  return CallOf("_case", std::move(parts));
}

Expr Struct(std::vector<std::string> names, std::vector<Expr> fields) {
  if (fields.empty()) throw Unsupported("a struct with no fields is not supported");
  DataType type{.kind = kStruct, .names = std::move(names), .nullable = false};
  for (const Expr& field : fields) type.children.push_back(field->type);
  return Make(Operator::kStruct, std::move(fields), std::move(type));
}

Expr MemberOf(const Expr& value, size_t index) {
  if (value->Is(Operator::kStruct)) return value->operands[index];
  DataType type = value->type.children[index];
  type.nullable = type.nullable || value->type.nullable;
  return Make(Member{index}, {value}, std::move(type));
}

Expr MemberAt(Expr column, const FieldPath& path) {
  for (size_t i = 1; i < path.size(); ++i)
    column = MemberOf(column, path[i] - path[i - 1]->type.fields.data());
  return column;
}

Expr Failure(const std::string& message, std::string_view condition, const DataType& type) {
  return CallOf("_fail", {Text(message), Text(std::string(condition)), Null(type)});
}

Expr MapItems(const Expr& array, size_t depth, const ItemFunction& body) {
  return OverItems("list_transform", array, depth, body, spark::ArrayOf);
}

Expr FilterItems(const Expr& array, size_t depth, const ItemFunction& body) {
  return OverItems(
      "list_filter", array, depth,
      [&](const Expr& item, const Expr& place) { return AsCondition(body(item, place)); },
      [&](const DataType& /*body*/) { return array->type; });
}

// It is the one item of an array. A lambda can hold no subquery, so those go into the item too.
Expr Let(const Expr& value, size_t depth, const std::function<Expr(const Expr&)>& body) {
  const Expr stand_in = Ref(NewColumn("value", value->type));
  const Expr result = body(stand_in);
  std::vector<Expr> fields = {value};
  Substitute(result, [&](const Expr& part) {
    return part->If<Subquery>() != nullptr ? fields.emplace_back(part) : nullptr;
  });
  std::vector<std::string> names;
  for (size_t i = 0; i < fields.size(); ++i) names.push_back(fmt::format("field{}", i));
  const Expr one =
      MapItems(CallOf("array", {Struct(std::move(names), fields)}), depth,
               [&](const Expr& item, const Expr& /*place*/) {
                 size_t subqueries = 0;
                 return Substitute(result, [&](const Expr& part) -> Expr {
                   if (Same(part, stand_in)) return MemberOf(item, 0);
                   return part->If<Subquery>() != nullptr ? MemberOf(item, ++subqueries) : nullptr;
                 });
               });
  return NativeCall("list_extract", {one, Long(1)}, result->type);
}

Expr At(const Expr& value, std::optional<size_t> offset) {
  if (value->operands.empty() || value->offset == offset) return value;
  Node placed = *value;
  placed.offset = offset;
  return std::make_shared<const Node>(std::move(placed));
}

}  // namespace bergy::bound
