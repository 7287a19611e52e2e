// The keys by which rows are sorted on their way into files.

#include <algorithm>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "duck/functions/functions.h"
#include "iceberg/spec/transform.h"

namespace bergy {
namespace {

using duckdb::FlatVector;

Transform TransformOf(const duckdb::Expression& argument) {
  return ParseTransform(argument.Cast<duckdb::BoundConstantExpression>().GetValue().ToString());
}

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
    const Transform transform = TransformOf(*arguments[1]);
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
  const Transform transform = TransformOf(*arguments[1]);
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

duckdb::ScalarFunction RankBitsFunction() {
  return {"bergy_rank_bits",
          {LogicalType::BLOB, LogicalType::LIST(LogicalType::BLOB), LogicalType::INTEGER},
          LogicalType::BIGINT,
          RunRankBits};
}

}  // namespace

std::vector<duckdb::ScalarFunction> SortingFunctions() {
  return {GenericFunction("bergy_sort_key", 2, RunSortKey, BindSortKey), RankBitsFunction(),
          FingerprintFunction()};
}

}  // namespace bergy
