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

// The engine alone computes these for rows, but constants in filters often have them.
std::optional<Literal> FoldShortcut(const Node& node, const spark::Zone& zone) {
  const std::string_view name = node.If<Call>() != nullptr ? node.If<Call>()->shortcut : "";
  if (name == "-" && node.operands.size() == 1 && node.type.is_integral()) {
    std::optional<Literal> number = Fold(node.operands[0], zone);
    if (!number || number->is_null()) return number;
    return spark::Checked(-Int128{number->integer()}, node.type);
  }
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
