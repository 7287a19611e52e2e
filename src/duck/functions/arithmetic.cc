// The arithmetic that is too common to run a value at a time.

#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression.hpp>

#include "duck/functions/functions.h"
#include "duck/spark_values.h"
#include "spark/types/numbers.h"

namespace bergy {
namespace {

using duckdb::hugeint_t;
using duckdb::Vector;
using Id = LogicalTypeId;

constexpr int kLongDigits = 18;

duckdb::ScalarFunction DivideFunction() {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState&, Vector& result) {
    duckdb::BinaryExecutor::Execute<double, double, double>(input.data[0], input.data[1], result,
                                                            [](double a, double b) {
                                                              if (b == 0)
                                                                throw spark::DivisionByZero();
                                                              return a / b;
                                                            });
  };
  duckdb::ScalarFunction function = GenericFunction("bergy_divide", 2, run, nullptr);
  function.SetReturnType(Id::DOUBLE);
  return function;
}

enum class Step : uint8_t { kAdd, kSubtract, kMultiply };

Int128 Unscaled(int64_t value) { return value; }
Int128 Unscaled(hugeint_t value) { return FromHugeint(value); }

// Spark's result type has room for all values unless it has 38 digits.
template <Step How, typename Left, typename Right>
void Combine(duckdb::DataChunk& input, Vector& result) {
  const auto unit = [&](const Vector& operand) {
    return PowerOfTen(duckdb::DecimalType::GetScale(result.GetType()) -
                      duckdb::DecimalType::GetScale(operand.GetType()));
  };
  const Int128 left_unit = How == Step::kMultiply ? 1 : unit(input.data[0]);
  const Int128 right_unit =
      How == Step::kMultiply ? 1 : unit(input.data[2]) * (How == Step::kAdd ? 1 : -1);
  if (result.GetType().InternalType() != duckdb::PhysicalType::INT128) {
    const auto left = static_cast<int64_t>(left_unit);
    const auto right = static_cast<int64_t>(right_unit);
    return duckdb::BinaryExecutor::Execute<int64_t, int64_t, int64_t>(
        input.data[0], input.data[2], result, [&](int64_t a, int64_t b) {
          return How == Step::kMultiply ? a * b : a * left + b * right;
        });
  }
  const Int128 limit = PowerOfTen(spark::kMostDigits);
  duckdb::BinaryExecutor::Execute<Left, Right, hugeint_t>(
      input.data[0], input.data[2], result, [&](Left left, Right right) {
        Int128 a = Unscaled(left);
        Int128 b = Unscaled(right);
        if (How == Step::kMultiply && a == static_cast<int64_t>(a) && b == static_cast<int64_t>(b))
          return ToHugeint(Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b));
        const bool overflows = How == Step::kMultiply
                                   ? __builtin_mul_overflow(a, b, &a)
                                   : __builtin_mul_overflow(a, left_unit, &a) ||
                                         __builtin_mul_overflow(b, right_unit, &b) ||
                                         __builtin_add_overflow(a, b, &a);
        if (overflows || a >= limit || a <= -limit)
          spark::Checked(std::nullopt, ToDataType(result.GetType()));
        return ToHugeint(a);
      });
}

// name(a, NULL::result, b), for decimals whose result needs no rounding. What is narrower than 64
// bits is widened to that, the result too.
template <Step How>
duckdb::ScalarFunction DecimalFunction(const char* name) {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState&, Vector& result) {
    const auto is_wide = [&](size_t i) {
      return input.data[i].GetType().InternalType() == duckdb::PhysicalType::INT128;
    };
    if (is_wide(0))
      return is_wide(2) ? Combine<How, hugeint_t, hugeint_t>(input, result)
                        : Combine<How, hugeint_t, int64_t>(input, result);
    return is_wide(2) ? Combine<How, int64_t, hugeint_t>(input, result)
                      : Combine<How, int64_t, int64_t>(input, result);
  };
  const auto resolve = [](duckdb::ResolveScalarFunctionTypesInput& input) {
    const Arguments& arguments = input.GetArguments();
    auto& function = input.GetBoundFunction();
    for (size_t i = 0; i < arguments.size(); ++i) {
      const LogicalType& type = arguments[i]->GetReturnType();
      const bool is_narrow = duckdb::GetTypeIdSize(type.InternalType()) < sizeof(int64_t);
      function.GetArguments()[i] =
          is_narrow ? LogicalType::DECIMAL(kLongDigits, duckdb::DecimalType::GetScale(type)) : type;
    }
    function.SetReturnType(function.GetArguments()[1]);
  };
  duckdb::ScalarFunction function = GenericFunction(name, 3, run, nullptr);
  function.SetResolveTypesCallback(resolve);
  return function;
}

}  // namespace

std::vector<duckdb::ScalarFunction> ArithmeticFunctions() {
  return {DivideFunction(), DecimalFunction<Step::kAdd>("bergy_decimal_add"),
          DecimalFunction<Step::kSubtract>("bergy_decimal_subtract"),
          DecimalFunction<Step::kMultiply>("bergy_decimal_multiply")};
}

}  // namespace bergy
