#include "duck/readers/parquet/packed_filter.h"

#include <algorithm>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/storage/table/column_segment.hpp>

namespace bergy {
namespace {

using duckdb::BoundConjunctionExpression;
using duckdb::Expression;
using duckdb::ExpressionFilter;
using duckdb::ExpressionType;

// As it is stored, if that is as a signed integer that orders as the value does.
std::optional<int64_t> IntegerOf(const duckdb::Value& value) {
  if (value.IsNull() || value.type().id() == LogicalTypeId::TIME_TZ) return std::nullopt;
  switch (value.type().InternalType()) {
    case duckdb::PhysicalType::INT16:
      return value.GetValueUnsafe<int16_t>();
    case duckdb::PhysicalType::INT32:
      return value.GetValueUnsafe<int32_t>();
    case duckdb::PhysicalType::INT64:
      return value.GetValueUnsafe<int64_t>();
    default:
      return std::nullopt;
  }
}

std::optional<IntegerRange> RangeOf(ExpressionType comparison, int64_t value) {
  const auto [least, greatest] = IntegerRange();
  switch (comparison) {
    case ExpressionType::COMPARE_EQUAL:
      return IntegerRange{value, value};
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      return IntegerRange{value, greatest};
    case ExpressionType::COMPARE_LESSTHANOREQUALTO:
      return IntegerRange{least, value};
    case ExpressionType::COMPARE_GREATERTHAN:
      return value < greatest ? std::optional(IntegerRange{value + 1, greatest}) : std::nullopt;
    case ExpressionType::COMPARE_LESSTHAN:
      return value > least ? std::optional(IntegerRange{least, value - 1}) : std::nullopt;
    default:
      return std::nullopt;
  }
}

}  // namespace

PackedFilter::PackedFilter(duckdb::ClientContext& context, const ExpressionFilter& filter,
                           const LogicalType& type)
    : type_(type) {
  auto all = duckdb::make_uniq<BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND);
  auto& others = all->GetChildrenMutable();
  Split(*filter.expr, others);
  if (others.empty()) return;
  rest_ = others.size() == 1 ? std::move(others[0]) : std::move(all);
  rest_state_ = duckdb::make_uniq<duckdb::ExpressionFilterState>(context, *rest_);
}

void PackedFilter::Split(const Expression& test,
                         duckdb::vector<duckdb::unique_ptr<Expression>>& others) {
  if (test.GetExpressionType() == ExpressionType::CONJUNCTION_AND) {
    for (const auto& part : test.Cast<BoundConjunctionExpression>().GetChildren())
      Split(*part, others);
  } else if (!AddToRange(test) &&
             !ExpressionFilter::IsRootNonSelectivityOptionalFilter(ExpressionFilter(test.Copy()))) {
    others.push_back(test.Copy());
  }
}

bool PackedFilter::AddToRange(const Expression& test) {
  if (const auto wrapped = ExpressionFilter::GetOptionalFilterChild(test))
    return AddToRange(*wrapped);
  if (!duckdb::BoundComparisonExpression::IsComparison(test)) return false;
  ExpressionType comparison{};
  const auto constant = ExpressionFilter::TryGetColumnConstantComparison(
      test.Cast<duckdb::BoundFunctionExpression>(), comparison);
  if (!constant || constant->GetValue().type() != type_) return false;
  const std::optional<int64_t> value = IntegerOf(constant->GetValue());
  const std::optional<IntegerRange> range = value ? RangeOf(comparison, *value) : std::nullopt;
  if (!range) return false;
  const IntegerRange before = range_.value_or(IntegerRange());
  range_ = {std::max(before.least, range->least), std::min(before.greatest, range->greatest)};
  return true;
}

// A filter that can fail must not see the values of rows that are deleted or filtered out.
void PackedFilter::Begin(duckdb::DictionaryEntry* dictionary, idx_t rows) {
  passes_.clear();
  if (dictionary == nullptr || !rest_state_ || rest_state_->can_throw) return;
  const idx_t size = dictionary->data.size();
  if (size > rows / 2) return;
  duckdb::SelectionVector passed;
  idx_t count = size;
  duckdb::ColumnSegment::FilterSelection(passed, dictionary->data, *rest_state_, size, count);
  passes_.resize(size);
  for (idx_t i = 0; i < count; ++i) passes_[passed.get_index(i)] = 1;
}

duckdb::TableFilterState* PackedFilter::Narrow(const PackedColumn& column, RowRange rows,
                                               RowBits& bits) const {
  if (range_) column.KeepWithin(rows, *range_, bits);
  if (passes_.empty() || !column.IsCoded(rows)) return rest_state_.get();
  column.KeepCodes(rows, passes_, bits);
  return nullptr;
}

}  // namespace bergy
