#include "spark/plan/bound_expression.h"

#include <algorithm>
#include <atomic>

#include "base/overloaded.h"
#include "spark/functions/function.h"
#include "spark/plan/bound_relation.h"
#include "spark/types/table_types.h"

namespace bergy::bound {
namespace {

constexpr int64_t kLargest = 5'000'000;

size_t HashOf(const Literal& value) {
  if (const auto* number = value.If<int64_t>()) return static_cast<size_t>(*number);
  if (const auto* bytes = value.If<std::string>()) return std::hash<std::string>()(*bytes);
  if (const auto* unscaled = value.If<Int128>()) return static_cast<size_t>(*unscaled);
  return 0;
}

size_t OwnHash(const Node& node) {
  const size_t detail =
      std::visit(Overloaded{[](const Constant& constant) { return HashOf(constant.value); },
                            [](const Reference& column) { return static_cast<size_t>(column.id); },
                            [](const Call& call) { return call.function; },
                            [](Operator op) { return static_cast<size_t>(op); },
                            [](const Member& member) { return member.index; },
                            [](const auto& /*other*/) { return size_t{0}; }},
                 node.operation);
  return detail * 16 + node.operation.index();
}

size_t Mixed(size_t hash) { return (hash ^ hash >> 29) * 0x9E3779B97F4A7C15; }

bool Commutes(const Node& node) {
  if (node.operands.size() != 2) return false;
  if (const auto* call = node.If<Call>()) {
    const std::string_view name = spark::FunctionAt(call->function).names;
    return name == "+" || name == "*";
  }
  return node.Is(Operator::kAnd) || node.Is(Operator::kOr) || node.Is(Operator::kEqual);
}

}  // namespace

Column NewColumn(std::string name, DataType type) {
  static std::atomic<int64_t> last = 0;
  return {ColumnId{++last}, std::move(name), std::move(type)};
}

Expr Make(Node::Operation operation, std::vector<Expr> operands, DataType type,
          std::optional<size_t> offset) {
  Node node{std::move(operation), std::move(operands), std::move(type), offset};
  if (const auto* call = node.If<Call>())
    node.is_random = spark::FunctionAt(call->function).is_random;
  if (const auto* native = node.If<Native>()) node.is_random = native->is_random;
  if (const auto* subquery = node.If<Subquery>()) {
    node.has_subquery = true;
    node.is_random = IsRandom(*subquery->query.rows);
    node.depth += subquery->query.rows->depth;
  }
  node.is_constant = !node.is_random && !node.has_subquery && node.If<Reference>() == nullptr &&
                     node.If<Parameter>() == nullptr;
  node.hash = Mixed(OwnHash(node));
  const bool commutes = Commutes(node);
  for (const Expr& operand : node.operands) {
    node.is_constant = node.is_constant && operand->is_constant;
    node.is_random = node.is_random || operand->is_random;
    node.has_subquery = node.has_subquery || operand->has_subquery;
    node.depth = std::max(node.depth, operand->depth + 1);
    node.size += operand->size;
    node.hash = (commutes ? node.hash : Mixed(node.hash)) + Mixed(operand->hash);
  }
  RequireShallow(node.depth);
  if (node.size > kLargest) throw Invalid("the expression has more than {} parts", kLargest);
  return std::make_shared<const Node>(std::move(node));
}

bool Same(const Expr& a, const Expr& b) {
  if (a == b) return true;
  if (!a || !b || a->hash != b->hash || a->is_random || a->operation != b->operation ||
      a->type != b->type) {
    return false;
  }
  return std::ranges::equal(a->operands, b->operands, Same) ||
         (Commutes(*a) && Commutes(*b) && Same(a->operands[0], b->operands[1]) &&
          Same(a->operands[1], b->operands[0]));
}

Expr Substitute(const Expr& value, const std::function<Expr(const Expr&)>& replace) {
  if (Expr replacement = replace(value)) return replacement;
  std::vector<Expr> operands;
  DataType type = value->type;
  for (const Expr& operand : value->operands) {
    const Expr& now = operands.emplace_back(Substitute(operand, replace));
    if (now->type.nullable && !operand->type.nullable) type = spark::AsNullable(std::move(type));
  }
  if (operands == value->operands) return value;
  return Make(value->operation, std::move(operands), std::move(type), value->offset);
}

void ForEachColumn(const Expr& value, const std::function<void(ColumnId)>& visit) {
  if (const auto* column = value->If<Reference>()) visit(column->id);
  if (const auto* subquery = value->If<Subquery>()) {
    for (const Column& column : subquery->outer) visit(column.id);
  }
  for (const Expr& operand : value->operands) ForEachColumn(operand, visit);
}

std::vector<Expr> Conjuncts(const Expr& condition) {
  if (!condition->Is(Operator::kAnd)) return {condition};
  std::vector<Expr> parts;
  for (const Expr& operand : condition->operands)
    std::ranges::move(Conjuncts(operand), std::back_inserter(parts));
  return parts;
}

}  // namespace bergy::bound
