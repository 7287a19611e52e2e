#include "spark/plan/folding.h"

#include "spark/functions/function.h"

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

}  // namespace

std::optional<Literal> Fold(const Expr& value, const spark::Zone& zone) {
  if (const auto* constant = value->If<Constant>()) return constant->value;
  if (!value->is_constant || !CanFold(*value)) return std::nullopt;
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
