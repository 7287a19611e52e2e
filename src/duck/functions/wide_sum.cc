// The sum of decimals of more than 18 digits. DuckDB's own makes a call for each value.

#include <duckdb/common/clustered_aggregate.hpp>
#include <duckdb/function/aggregate_function.hpp>

#include "duck/functions/functions.h"

namespace bergy {
namespace {

using duckdb::AggregateInputData;
using duckdb::hugeint_t;

struct Total {
  // With this, DuckDB makes the subtotals of a ROLLUP from one another.
  using STATE_TYPE = duckdb::OptionalStateType<hugeint_t>;

  hugeint_t sum;  // since a state is not aligned for an Int128
  bool has_values;
};

[[noreturn]] void Overflow() { throw duckdb::OutOfRangeException("a sum of decimals overflows"); }

Int128 Plus(Int128 sum, hugeint_t value) {
  if (__builtin_add_overflow(sum, FromHugeint(value), &sum)) [[unlikely]]
    Overflow();
  return sum;
}

// As DuckDB's templates want it.
struct Summing {
  static bool IgnoreNull() { return true; }

  static void Add(Total& total, hugeint_t value) {
    total = {ToHugeint(Plus(FromHugeint(total.sum), value)), true};
  }

  template <typename Input, typename State, typename Self>
  static void Operation(Total& total, const hugeint_t& value, duckdb::AggregateUnaryInput&) {
    Add(total, value);
  }

  template <typename Input, typename State, typename Self>
  static void ConstantOperation(Total& total, const hugeint_t& value, duckdb::AggregateUnaryInput&,
                                idx_t count) {
    while (count-- > 0) Add(total, value);
  }

  template <typename State, typename Self>
  static void Combine(const Total& source, Total& target, AggregateInputData&) {
    if (source.has_values) Add(target, source.sum);
  }

  template <typename Result, typename State>
  static void Finalize(Total& total, hugeint_t& result, duckdb::AggregateFinalizeData& row) {
    if (!total.has_values) return row.ReturnNull();
    const Int128 limit = PowerOfTen(kMostDigits);
    if (FromHugeint(total.sum) >= limit || FromHugeint(total.sum) <= -limit) Overflow();
    result = total.sum;
  }
};

// Adds with no test for each value. It returns false, and adds nothing, unless all are too small to
// overflow. `rows` is null if they are in order.
bool AddSmall(const hugeint_t* values, const duckdb::sel_t* rows, idx_t count, Int128& sum) {
  constexpr uint64_t kSmall = uint64_t{1} << 48;  // for the upper half
  auto next = static_cast<UInt128>(sum);
  uint64_t sizes = static_cast<uint64_t>(sum >> 64) + kSmall;
  const auto add = [&](const hugeint_t& value) {
    next += static_cast<UInt128>(FromHugeint(value));
    sizes |= static_cast<uint64_t>(value.upper) + kSmall;
  };
  if (rows == nullptr) {
    for (idx_t i = 0; i < count; ++i) add(values[i]);
  } else {
    for (idx_t i = 0; i < count; ++i) add(values[rows[i]]);
  }
  if (sizes >= 2 * kSmall || count > STANDARD_VECTOR_SIZE) return false;
  sum = static_cast<Int128>(next);
  return true;
}

// Takes the rows of one group after another.
void AddRuns(duckdb::Vector* inputs, AggregateInputData& /*input*/, idx_t /*width*/,
             const duckdb::ClusteredAggr& groups, idx_t /*count*/) {
  duckdb::UnifiedVectorFormat given;
  inputs[0].ToUnifiedFormat(given);
  const auto* values = duckdb::UnifiedVectorFormat::GetData<hugeint_t>(given);
  const bool is_plain = !given.sel->IsSet() && !given.validity.CanHaveNull();
  for (const auto& [state, rows, group, count] : groups.runs()) {
    auto& total = *reinterpret_cast<Total*>(state);
    Int128 sum = FromHugeint(total.sum);
    bool has_values = count > 0;
    if (!is_plain || !AddSmall(values, rows, count, sum)) {
      has_values = false;
      for (idx_t i = 0; i < count; ++i) {
        const idx_t place = given.sel->get_index(rows == nullptr ? i : rows[i]);
        if (!given.validity.RowIsValid(place)) continue;
        sum = Plus(sum, values[place]);
        has_values = true;
      }
    }
    if (has_values) total = {ToHugeint(sum), true};
  }
}

duckdb::unique_ptr<duckdb::FunctionData> BindWideSum(duckdb::BindAggregateFunctionInput& input) {
  const LogicalType& type = input.GetArguments()[0]->GetReturnType();
  input.GetBoundFunction().GetArguments()[0] = type;
  input.GetBoundFunction().SetReturnType(
      LogicalType::DECIMAL(kMostDigits, duckdb::DecimalType::GetScale(type)));
  return nullptr;
}

}  // namespace

duckdb::AggregateFunction WideSumFunction() {
  auto function = duckdb::AggregateFunction::UnaryAggregate<Total, hugeint_t, hugeint_t, Summing>(
      LogicalType::ANY, LogicalType::ANY);
  function.SetName("bergy_wide_sum");
  function.SetBindCallback(BindWideSum);
  function.SetStateClusterUpdateCallback(AddRuns);
  function.SetOrderDependent(duckdb::AggregateOrderDependent::NOT_ORDER_DEPENDENT);
  function.SetFallible();
  return function;
}

}  // namespace bergy
