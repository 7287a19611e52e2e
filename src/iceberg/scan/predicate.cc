#include "iceberg/scan/predicate.h"

#include <algorithm>
#include <array>
#include <set>
#include <utility>

namespace bergy {
namespace {

using enum Predicate::Op;

Predicate Combine(Predicate::Op op, std::vector<Predicate> operands) {
  Predicate result{op};
  for (Predicate& operand : operands) {
    if (operand.op == Opposite(op) && operand.operands.empty()) return std::move(operand);
    if (operand.op == op) {
      std::ranges::move(operand.operands, std::back_inserter(result.operands));
    } else {
      result.operands.push_back(std::move(operand));
    }
  }
  return result.operands.size() == 1 ? std::move(result.operands[0]) : std::move(result);
}

void CollectColumns(const Predicate& predicate, std::set<FieldId>& columns) {
  if (predicate.op != kAnd && predicate.op != kOr) columns.insert(predicate.column);
  for (const Predicate& operand : predicate.operands) CollectColumns(operand, columns);
}

}  // namespace

Predicate AllOf(std::vector<Predicate> operands) { return Combine(kAnd, std::move(operands)); }
Predicate AnyOf(std::vector<Predicate> operands) { return Combine(kOr, std::move(operands)); }

Predicate Test(FieldId column, Predicate::Op op, std::vector<Literal> values) {
  const bool had_null = std::erase(values, Literal()) > 0;
  if (op == kIn ? values.empty() : had_null) return AnyOf({});
  std::ranges::sort(values);
  return {op, column, std::move(values)};
}

Predicate::Op Opposite(Predicate::Op op) {
  constexpr auto kPairs = std::to_array<std::pair<Predicate::Op, Predicate::Op>>({
      {kAnd, kOr},
      {kIsNull, kNotNull},
      {kLess, kGreaterOrEqual},
      {kLessOrEqual, kGreater},
      {kIn, kNotIn},
      {kStartsWith, kNotStartsWith},
  });
  for (const auto& [one, other] : kPairs) {
    if (op == one) return other;
    if (op == other) return one;
  }
  return op;
}

std::vector<FieldId> ColumnsOf(const Predicate& predicate) {
  std::set<FieldId> columns;
  CollectColumns(predicate, columns);
  return {columns.begin(), columns.end()};
}

}  // namespace bergy
