// Sorts arrays by a lambda. It is a quicksort, since that can ask for all the comparisons of a
// round at once, for all rows.

#include <algorithm>
#include <duckdb/common/types/hash.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/function/lambda_functions.hpp>
#include <duckdb/main/client_context.hpp>

#include "duck/functions/functions.h"

namespace bergy {
namespace {

using duckdb::ListVector;
using duckdb::sel_t;
using duckdb::SelectionVector;
using duckdb::Vector;

// The arguments after the array and the lambda are the values that the lambda captures.
constexpr size_t kFirstCapture = 2;

// Asks whether the later of two items belongs before the earlier. That alone is asked, so that a
// comparator which never gives 0 still orders the items.
class Comparisons {
 public:
  Comparisons(duckdb::DataChunk& input, duckdb::ExpressionState& state)
      : input_(input),
        executor_(state.GetContext(), *state.expr.Cast<duckdb::BoundFunctionExpression>()
                                           .BindInfo()
                                           ->Cast<duckdb::ListLambdaBindData>()
                                           .lambda_expr) {}

  void Ask(sel_t row, sel_t earlier, sel_t later) {
    rows_.set_index(count_, row);
    earlier_.set_index(count_, earlier);
    later_.set_index(count_, later);
    if (++count_ == STANDARD_VECTOR_SIZE) Run();
  }

  // In the order of the questions since the last call.
  std::vector<bool> Answers() {
    if (count_ > 0) Run();
    return std::exchange(answers_, {});
  }

 private:
  void Run() {
    executor_.GetContext().InterruptCheck();
    const Vector& items = ListVector::GetChildMutable(input_.data[0]);
    // A lambda finds its parameters last first.
    duckdb::DataChunk pairs;
    pairs.data.emplace_back(items, earlier_, count_);
    pairs.data.emplace_back(items, later_, count_);
    for (size_t i = kFirstCapture; i < input_.ColumnCount(); ++i)
      pairs.data.emplace_back(input_.data[i], rows_, count_);
    pairs.SetChildCardinality(count_);
    Vector orders(LogicalType::INTEGER);
    executor_.ExecuteExpression(pairs, orders);
    duckdb::UnifiedVectorFormat format;
    orders.ToUnifiedFormat(format);
    for (idx_t i = 0; i < count_; ++i) {
      const idx_t place = format.sel->get_index(i);
      if (!format.validity.RowIsValid(place))
        throw Invalid("the comparator of array_sort gave NULL").As("COMPARATOR_RETURNS_NULL");
      answers_.push_back(duckdb::UnifiedVectorFormat::GetData<int32_t>(format)[place] < 0);
    }
    count_ = 0;
  }

  duckdb::DataChunk& input_;
  duckdb::ExpressionExecutor executor_;
  SelectionVector rows_{STANDARD_VECTOR_SIZE};
  SelectionVector earlier_{STANDARD_VECTOR_SIZE};
  SelectionVector later_{STANDARD_VECTOR_SIZE};
  idx_t count_ = 0;
  std::vector<bool> answers_;
};

// Items of one row that are yet to be sorted. They are in the order that they came in.
struct Stretch {
  sel_t row = 0;
  std::span<sel_t> items;

  sel_t pivot() const { return items[duckdb::Hash<uint64_t>(items.size()) % items.size()]; }
};

// Puts each pivot in its place, and gives what is left to sort on either side.
std::vector<Stretch> Partition(const std::vector<Stretch>& stretches, Comparisons& comparisons) {
  for (const Stretch& stretch : stretches) {
    const sel_t pivot = stretch.pivot();
    for (const sel_t item : stretch.items) {
      if (item != pivot) comparisons.Ask(stretch.row, std::min(item, pivot), std::max(item, pivot));
    }
  }
  const std::vector<bool> swaps = comparisons.Answers();
  size_t answer = 0;
  std::vector<Stretch> rest;
  std::vector<sel_t> after;
  for (const Stretch& stretch : stretches) {
    const sel_t pivot = stretch.pivot();
    size_t before = 0;
    after.assign({pivot});
    for (const sel_t item : stretch.items) {
      if (item == pivot) continue;
      if ((item < pivot) == swaps[answer++]) {
        after.push_back(item);
      } else {
        stretch.items[before++] = item;
      }
    }
    std::ranges::copy(after, stretch.items.subspan(before).begin());
    for (const auto side : {stretch.items.first(before), stretch.items.subspan(before + 1)}) {
      if (side.size() > 1) rest.push_back({stretch.row, side});
    }
  }
  return rest;
}

void RunSort(duckdb::DataChunk& input, duckdb::ExpressionState& state, Vector& result) {
  duckdb::UnifiedVectorFormat arrays;
  input.data[0].ToUnifiedFormat(arrays);
  auto* sorted = duckdb::FlatVector::GetDataMutable<duckdb::list_entry_t>(result);
  std::vector<sel_t> order;
  for (sel_t row = 0; row < input.size(); ++row) {
    const idx_t place = arrays.sel->get_index(row);
    sorted[row] = {order.size(), 0};
    if (!arrays.validity.RowIsValid(place)) {
      duckdb::FlatVector::SetNull(result, row, true);
      continue;
    }
    const auto& given = duckdb::UnifiedVectorFormat::GetData<duckdb::list_entry_t>(arrays)[place];
    sorted[row].length = given.length;
    for (idx_t i = 0; i < given.length; ++i) order.push_back(static_cast<sel_t>(given.offset + i));
  }
  if (order.empty()) return;
  std::vector<Stretch> stretches;
  for (sel_t row = 0; row < input.size(); ++row) {
    if (sorted[row].length > 1)
      stretches.push_back({row, std::span(order).subspan(sorted[row].offset, sorted[row].length)});
  }
  Comparisons comparisons(input, state);
  while (!stretches.empty()) stretches = Partition(stretches, comparisons);
  ListVector::Append(result, ListVector::GetChildMutable(input.data[0]),
                     SelectionVector(order.data(), order.size()), order.size());
}

duckdb::unique_ptr<duckdb::FunctionData> BindComparator(duckdb::BindScalarFunctionInput& input) {
  const Arguments& arguments = input.GetArguments();
  const auto& body = arguments[1]->Cast<duckdb::BoundLambdaExpression>().LambdaExpr();
  input.GetBoundFunction().SetReturnType(arguments[0]->GetReturnType());
  if (body->IsVolatile()) input.GetBoundFunction().SetVolatile();
  return duckdb::make_uniq<duckdb::ListLambdaBindData>(arguments[0]->GetReturnType(), body->Copy());
}

}  // namespace

duckdb::ScalarFunction ComparatorFunction() {
  duckdb::ScalarFunction function = GenericFunction("bergy_sort", 1, RunSort, BindComparator);
  function.GetSignature().AddParameter("comparator", LogicalType::LAMBDA);
  function.SetBindLambdaCallback([](auto&, const auto& types, auto, auto) -> LogicalType {
    return duckdb::ListType::GetChildType(types[0]);
  });
  // DuckDB binds the call again, with its captures, when it copies a plan.
  return Variadic(std::move(function));
}

}  // namespace bergy
