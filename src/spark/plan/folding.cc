#include "spark/plan/folding.h"

#include "spark/functions/function.h"
#include "spark/types/numbers.h"

namespace bergy::bound {
namespace {

bool CanFold(const Node& node) {
  if (const auto* call = node.If<Call>()) {
    const spark::Function& function = spark::FunctionAt(call->function);
    return function.run != nullptr || function.kernel.loop != nullptr;
  }
  if (node.If<spark::Conversion>() != nullptr)
    return !node.type.is_nested() || !node.operands[0]->type.is_nested();
  return node.Is(Operator::kStruct);
}

// AND or OR, which ends at the first operand that decides it.
std::optional<Literal> FoldJunction(const Node& node, const spark::Zone& zone) {
  const bool decisive = node.Is(Operator::kOr);
  Literal result(!decisive);
  for (const Expr& operand : node.operands) {
    std::optional<Literal> truth = Fold(operand, zone);
    if (!truth || *truth == Literal(decisive)) return truth;
    if (truth->is_null()) result = {};
  }
  return result;
}

// A comparison of two values. Only for types whose literals are in SQL's order.
std::optional<Literal> FoldComparison(const Node& node, Operator op, const spark::Zone& zone) {
  using enum Operator;
  const DataType& type = node.operands[0]->type;
  if (!type.is_integral() && !type.is_datetime() && type.kind != spark::Kind::kString)
    return std::nullopt;
  const std::optional<Literal> a = Fold(node.operands[0], zone);
  const std::optional<Literal> b = Fold(node.operands[1], zone);
  if (!a || !b) return std::nullopt;
  if (op == kSame || op == kDistinct) return Literal((*a == *b) == (op == kSame));
  if (a->is_null() || b->is_null()) return Literal();
  if (*a == *b) return Literal(op == kEqual || op == kLessOrEqual || op == kGreaterOrEqual);
  return Literal(op == kNotEqual || (*a < *b ? op == kLess || op == kLessOrEqual
                                             : op == kGreater || op == kGreaterOrEqual));
}

std::optional<Literal> FoldOperator(const Node& node, Operator op, const spark::Zone& zone) {
  using enum Operator;
  if (op == kAnd || op == kOr) return FoldJunction(node, zone);
  if (op <= kDistinct) return FoldComparison(node, op, zone);
  if (op != kNot && op != kIsNull && op != kIsNotNull) return std::nullopt;
  std::optional<Literal> value = Fold(node.operands[0], zone);
  if (!value) return std::nullopt;
  if (op != kNot) return Literal(value->is_null() == (op == kIsNull));
  if (!value->is_null()) value = Literal(!value->boolean());
  return value;
}

std::optional<Literal> FoldCase(const std::vector<Expr>& parts, const spark::Zone& zone) {
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    const std::optional<Literal> holds = Fold(parts[i], zone);
    if (!holds) return std::nullopt;
    if (*holds == Literal(true)) return Fold(parts[i + 1], zone);
  }
  if (parts.size() % 2 == 0) return Literal();
  return Fold(parts.back(), zone);
}

// The engine alone computes these for rows, but constants in filters often have them.
std::optional<Literal> FoldShortcut(const Node& node, const spark::Zone& zone) {
  if (const auto* op = node.If<Operator>()) return FoldOperator(node, *op, zone);
  const std::string_view name = node.If<Call>() != nullptr ? node.If<Call>()->shortcut : "";
  if (name == "-" && node.operands.size() == 1 && node.type.is_integral()) {
    std::optional<Literal> number = Fold(node.operands[0], zone);
    if (!number || number->is_null()) return number;
    return spark::Checked(-Int128{number->integer()}, node.type);
  }
  if (name == "case") return FoldCase(node.operands, zone);
  if (name != "coalesce") return std::nullopt;
  for (const Expr& operand : node.operands) {
    if (auto first = Fold(operand, zone); !first || !first->is_null()) return first;
  }
  return Literal();
}

}  // namespace

std::optional<Literal> Fold(const Expr& value, const spark::Zone& zone) {
  if (const auto* constant = value->If<Constant>()) return constant->value;
  if (!value->is_constant) return std::nullopt;
  if (!CanFold(*value)) return FoldShortcut(*value, zone);
  Literal::List operands;
  for (const Expr& operand : value->operands) {
    std::optional<Literal> folded = Fold(operand, zone);
    if (!folded) return std::nullopt;
    operands.push_back(*std::move(folded));
  }
  if (value->Is(Operator::kStruct)) return Literal(std::move(operands));
  if (const auto* conversion = value->If<spark::Conversion>()) {
    const auto apply = [&] {
      return conversion->Apply(operands[0], value->operands[0]->type, value->type, zone);
    };
    return conversion->is_store() ? Within(conversion->Context(), apply) : apply();
  }
  spark::Call call;
  call.values = std::move(operands);
  for (const Expr& operand : value->operands) call.types.push_back(operand->type);
  call.result = value->type;
  call.zone = zone;
  return spark::Run(spark::FunctionAt(value->If<Call>()->function), call);
}

std::optional<Literal> TryFold(const Expr& value, const spark::Zone& zone) {
  try {
    return Fold(value, zone);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalid) throw;
    return std::nullopt;
  }
}

}  // namespace bergy::bound
