// The arithmetic that is too common to run a value at a time.

#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression.hpp>

#include "duck/functions/functions.h"
#include "duck/spark_values.h"
#include "spark/types/rounding.h"

namespace bergy {
namespace {

using duckdb::hugeint_t;
using duckdb::Vector;
using Id = LogicalTypeId;

using spark::IsLong;
using spark::kLongDigits;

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
int64_t Low(int64_t value) { return value; }
int64_t Low(hugeint_t value) { return static_cast<int64_t>(value.lower); }
bool IsShort(int64_t /*value*/) { return true; }
bool IsShort(hugeint_t value) { return value.upper == Low(value) >> 63; }

// The operands of a sum or a difference are first multiplied by their units.
template <Step How>
[[gnu::noinline]] hugeint_t CombineLarge(Int128 a, Int128 left_unit, Int128 b, Int128 right_unit,
                                         const LogicalType& type) {
  const bool overflows = How == Step::kMultiply ? __builtin_mul_overflow(a, b, &a)
                                                : __builtin_mul_overflow(a, left_unit, &a) ||
                                                      __builtin_mul_overflow(b, right_unit, &b) ||
                                                      __builtin_add_overflow(a, b, &a);
  const Int128 limit = spark::Ten(kMostDigits);
  if (overflows || a >= limit || a <= -limit) spark::ThrowOverflow(ToDataType(type));
  return ToHugeint(a);
}

// Spark's result type has room for all values unless it has 38 digits. Even then it has room for
// what comes of operands that fit in 64 bits, as most do.
template <Step How, typename Left, typename Right>
void Calculate(duckdb::DataChunk& input, Vector& result) {
  const LogicalType& type = result.GetType();
  const auto unit = [&](const Vector& operand) {
    return spark::Ten(duckdb::DecimalType::GetScale(type) -
                      duckdb::DecimalType::GetScale(operand.GetType()));
  };
  const Int128 left_unit = How == Step::kMultiply ? 1 : unit(input.data[0]);
  const Int128 right_unit =
      How == Step::kMultiply ? 1 : unit(input.data[2]) * (How == Step::kAdd ? 1 : -1);
  const auto left = static_cast<int64_t>(left_unit);
  const auto right = static_cast<int64_t>(right_unit);
  if (type.InternalType() != duckdb::PhysicalType::INT128) {
    return duckdb::BinaryExecutor::Execute<int64_t, int64_t, int64_t>(
        input.data[0], input.data[2], result, [=](int64_t a, int64_t b) {
          return How == Step::kMultiply ? a * b : a * left + b * right;
        });
  }
  const bool has_short_units = How == Step::kMultiply || (IsLong(left_unit) && IsLong(right_unit));
  duckdb::BinaryExecutor::Execute<Left, Right, hugeint_t>(
      input.data[0], input.data[2], result, [=, &type](Left a, Right b) {
        if (!IsShort(a) || !IsShort(b) || (How != Step::kMultiply && !has_short_units)) [[unlikely]]
          return CombineLarge<How>(Unscaled(a), left_unit, Unscaled(b), right_unit, type);
        return ToHugeint(How == Step::kMultiply ? Int128{Low(a)} * Low(b)
                                                : Int128{Low(a)} * left + Int128{Low(b)} * right);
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
      return is_wide(2) ? Calculate<How, hugeint_t, hugeint_t>(input, result)
                        : Calculate<How, hugeint_t, int64_t>(input, result);
    return is_wide(2) ? Calculate<How, int64_t, hugeint_t>(input, result)
                      : Calculate<How, int64_t, int64_t>(input, result);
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
    // A result of 64 bits has room for all. So the optimiser may move the call, and run it once for
    // each entry of a dictionary.
    if (function.GetReturnType().InternalType() != duckdb::PhysicalType::INT128)
      function.SetErrorMode(duckdb::FunctionErrors::CANNOT_ERROR);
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
