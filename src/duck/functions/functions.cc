#include "duck/functions/functions.h"

#include <algorithm>
#include <atomic>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "base/text.h"
#include "iceberg/spec/transform.h"

namespace bergy {
namespace {

using duckdb::FlatVector;

Type SourceType(const duckdb::Expression& argument) {
  std::optional<Type> type = FromDuck(argument.GetReturnType());
  if (!type || ToDuck(*type) != argument.GetReturnType()) {
    throw Invalid("cannot sort by a value of type {}", SparkTypeName(argument.GetReturnType()));
  }
  return *std::move(type);
}

duckdb::unique_ptr<duckdb::FunctionData> BindSortKey(duckdb::BindScalarFunctionInput& input) {
  const Arguments& arguments = input.GetArguments();
  auto& function = input.GetBoundFunction();
  return Guarded([&] {
    const Type source = SourceType(*arguments[0]);
    const Transform transform = ParseTransform(ConstantText(*arguments[1]));
    if (!CanTransform(transform, source)) {
      throw Unsupported("transform {} of type {} is not supported", ToString(transform),
                        ToString(source));
    }
    const Type result = ResultType(transform, source);
    function.SetReturnType(result.is_bytes()                     ? LogicalType::BLOB
                           : result.kind == Type::Kind::kDecimal ? LogicalType::HUGEINT
                                                                 : LogicalType::BIGINT);
    return nullptr;
  });
}

void RunSortKey(duckdb::DataChunk& input, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const Arguments& arguments = state.expr.Cast<duckdb::BoundFunctionExpression>().GetChildren();
  const Type source = SourceType(*arguments[0]);
  const Transform transform = ParseTransform(ConstantText(*arguments[1]));
  duckdb::UnifiedVectorFormat values;
  input.data[0].ToUnifiedFormat(values);
  for (idx_t row = 0; row < input.size(); ++row) {
    const Literal key =
        Apply(transform,
              LiteralAt(values, arguments[0]->GetReturnType(), values.sel->get_index(row)), source);
    if (key.is_null()) {
      FlatVector::SetNull(result, row, true);
    } else if (const auto* bytes = key.If<std::string>()) {
      FlatVector::GetDataMutable<duckdb::string_t>(result)[row] =
          duckdb::StringVector::AddStringOrBlob(result, *bytes);
    } else if (const auto* unscaled = key.If<Int128>()) {
      FlatVector::GetDataMutable<duckdb::hugeint_t>(result)[row] = ToHugeint(*unscaled);
    } else {
      FlatVector::GetDataMutable<int64_t>(result)[row] =
          source.is_floating() ? TotalOrderKey(key.real()) : key.integer();
    }
  }
}

void RunRankBits(duckdb::DataChunk& input, duckdb::ExpressionState& /*state*/,
                 duckdb::Vector& result) {
  using duckdb::string_t;
  duckdb::Vector& bounds = duckdb::ListVector::GetChildMutable(input.data[1]);
  const idx_t count = duckdb::ListVector::GetListSize(input.data[1]);
  bounds.Flatten();
  const string_t* first = FlatVector::GetData<string_t>(bounds);
  const auto stride = input.data[2].GetValue(0).GetValue<int32_t>();
  duckdb::UnaryExecutor::Execute<string_t, int64_t>(
      input.data[0], result, [&](const string_t& bytes) {
        int64_t bits = 0;
        int64_t rank = std::lower_bound(first, first + count, bytes) - first;
        for (int place = 0; rank != 0; rank >>= 1, place += stride) bits |= (rank & 1) << place;
        return bits;
      });
}

}  // namespace

duckdb::ScalarFunction GenericFunction(const std::string& name, size_t count,
                                       duckdb::scalar_function_t run,
                                       duckdb::bind_scalar_function_t bind) {
  auto guarded = [run = std::move(run)](duckdb::DataChunk& input, duckdb::ExpressionState& state,
                                        duckdb::Vector& result) {
    Guarded([&] { run(input, state, result); });
  };
  duckdb::ScalarFunction function(duckdb::Identifier(name),
                                  duckdb::vector<LogicalType>(count, LogicalType::ANY),
                                  LogicalType::ANY, std::move(guarded), bind);
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  return function;
}

duckdb::ScalarFunction Macro(const char* name, size_t count,
                             duckdb::function_bind_expression_t expand) {
  duckdb::ScalarFunction function = GenericFunction(name, count, nullptr, nullptr);
  function.SetReturnType(LogicalType::INTEGER);  // never seen
  function.SetBindExpressionCallback(expand);
  return function;
}

duckdb::unique_ptr<duckdb::Expression> DuckCast(duckdb::ClientContext& context,
                                                duckdb::unique_ptr<duckdb::Expression> value,
                                                const LogicalType& type) {
  return duckdb::BoundCastExpression::AddCastToType(context, std::move(value), type);
}

duckdb::ScalarFunction Variadic(duckdb::ScalarFunction function) {
  function.GetSignature().AddArgs("more", LogicalType::ANY);
  return function;
}

duckdb::unique_ptr<duckdb::FunctionData> TypedAsSecond(duckdb::BindScalarFunctionInput& input) {
  input.GetBoundFunction().SetReturnType(input.GetArguments()[1]->GetReturnType());
  return nullptr;
}

duckdb::unique_ptr<duckdb::Expression> Constant(duckdb::Value value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
}

duckdb::unique_ptr<duckdb::Expression> DuckCall(duckdb::ClientContext& context,
                                                std::string_view name, Arguments arguments) {
  const duckdb::QueryLocation place = arguments[0]->GetQueryLocation();
  duckdb::ErrorData failure;
  auto call = duckdb::FunctionBinder(context).BindScalarFunction(
      DEFAULT_SCHEMA, duckdb::Identifier(name), std::move(arguments), failure);
  if (call) return call;
  failure.AddQueryLocation(place);
  failure.Throw();
}

duckdb::unique_ptr<duckdb::Expression> SparkCast(duckdb::ClientContext& context,
                                                 duckdb::unique_ptr<duckdb::Expression> value,
                                                 const LogicalType& type) {
  if (value->GetReturnType() == type && LiteralDigits(*value) == 0) return value;
  return DuckCall(
      context, "bergy_cast",
      ArgumentsOf(std::move(value), Constant(duckdb::Value(type)), Constant("cast"), Constant("")));
}

duckdb::unique_ptr<duckdb::Expression> OrderKey(duckdb::ClientContext& context,
                                                duckdb::unique_ptr<duckdb::Expression> value) {
  return SparkCall(context, "_order", ArgumentsOf(std::move(value)));
}

// The translator writes one with a suffix as a cast of its digits.
int LiteralDigits(const duckdb::Expression& argument) {
  if (!argument.GetReturnType().IsIntegral() || argument.GetReturnType() == LogicalType::TINYINT)
    return 0;
  const bool is_cast = CastOperand(argument) != nullptr;
  const duckdb::Expression& written = is_cast ? *CastOperand(argument) : argument;
  if (written.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT ||
      is_cast != (written.GetReturnType() == LogicalType::VARCHAR)) {
    return 0;
  }
  const std::optional<int64_t> value = ParseInteger(ConstantText(written));
  return value ? static_cast<int>(std::to_string(*value).size()) - (*value < 0 ? 1 : 0) : 0;
}

duckdb::unique_ptr<duckdb::Expression> Placing(
    duckdb::QueryLocation place,
    const std::function<duckdb::unique_ptr<duckdb::Expression>()>& bind) {
  try {
    return Guarded(bind);
  } catch (const duckdb::Exception& exception) {
    duckdb::ErrorData failure(exception);
    if (!failure.ExtraInfo().contains("position")) failure.AddQueryLocation(place);
    failure.Throw();
  }
}

const duckdb::Expression* CastOperand(const duckdb::Expression& expression) {
  using Cast = duckdb::BoundCastExpression;
  if (!Cast::IsCast(expression)) return nullptr;
  const auto& cast = expression.Cast<duckdb::BoundFunctionExpression>();
  return Cast::IsTryCast(cast) ? nullptr : &Cast::Child(cast);
}

std::string ConstantText(const duckdb::Expression& argument) {
  return argument.Cast<duckdb::BoundConstantExpression>().GetValue().ToString();
}

duckdb::ScalarFunction RankBitsFunction() {
  return {"bergy_rank_bits",
          {LogicalType::BLOB, LogicalType::LIST(LogicalType::BLOB), LogicalType::INTEGER},
          LogicalType::BIGINT,
          RunRankBits};
}

duckdb::ScalarFunction ArrivalFunction() {
  struct Counter final : duckdb::FunctionLocalState {
    int64_t next = 0;
  };
  const auto run = [](duckdb::DataChunk& rows, duckdb::ExpressionState& state,
                      duckdb::Vector& result) {
    int64_t& next = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<Counter>().next;
    auto* numbers = duckdb::FlatVector::GetDataMutable<int64_t>(result);
    for (idx_t row = 0; row < rows.size(); ++row) numbers[row] = next++;
  };
  duckdb::ScalarFunction function("bergy_arrival", duckdb::vector<LogicalType>(),
                                  LogicalType::BIGINT, run);
  function.SetVolatile();
  function.SetInitStateCallback(
      [](auto&, auto&, auto*) -> duckdb::unique_ptr<duckdb::FunctionLocalState> {
        static std::atomic<uint16_t> threads = 0;
        auto counter = duckdb::make_uniq<Counter>();
        counter->next = int64_t{threads++} << 44;
        return counter;
      });
  return function;
}

duckdb::ScalarFunction SortKeyFunction() {
  return GenericFunction("bergy_sort_key", 2, RunSortKey, BindSortKey);
}

}  // namespace bergy
