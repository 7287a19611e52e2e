#include <array>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "duck/functions/functions.h"
#include "duck/functions/kernels.h"
#include "duck/functions/map_keys.h"
#include "duck/spark_values.h"
#include "spark/functions/casts.h"

namespace bergy {
namespace {

using duckdb::Vector;
using spark::DataType;
using enum spark::DataType::Kind;

class Caster {
 public:
  Caster(duckdb::ClientContext& context, const bound::Node& node, spark::Zone zone)
      : context_(context), conversion_(*node.If<spark::Conversion>()), zone_(std::move(zone)) {}

  void Convert(Vector& source, const DataType& from, Vector& target, const DataType& to,
               idx_t count) const {
    if (DuckAgrees(from, to)) {
      try {
        if (!ByKernel(source, from, target, to, count)) ByDuck(source, from, target, to, count);
        return;
      } catch (Error& error) {
        if (!conversion_.is_store()) throw;
        throw std::move(error).As("CAST_OVERFLOW_IN_TABLE_INSERT");
      }
    }
    if (from.is_nested() && from.kind == to.kind) {
      ConvertNested(source, target, count, [&](size_t i, Vector& child, idx_t size) {
        const size_t place = conversion_.SourceChild(from, to, i);
        Convert(Child(source, place), from.children[place], child, to.children[i], size);
      });
      if (to.kind == kMap && from.children[0] != to.children[0]) RequireDistinctKeys(target, count);
      return;
    }
    if (ByKernel(source, from, target, to, count)) return;
    const ValueReader reader(source);
    for (idx_t row = 0; row < count; ++row)
      WriteValue(conversion_.Apply(reader.At(row), from, to, zone_), target, row);
  }

 private:
  // Returns whether there is one for these types.
  bool ByKernel(const Vector& source, const DataType& from, Vector& target, const DataType& to,
                idx_t count) const {
    const spark::Function function{.kernel = {spark::FindCastLoop(from, to)}};
    if (function.kernel.loop == nullptr || (conversion_.is_store() && from.is_nanoseconds()))
      return false;
    if (count == 0) return true;
    spark::Call call;
    call.types = {from};
    call.result = to;
    call.zone = zone_;
    RunOnVectors(function, call, std::array{&source}, count, target);
    const duckdb::ValidityMask& converted = duckdb::FlatVector::Validity(target);
    if (conversion_.mode == spark::Conversion::Mode::kTryCast || !converted.CanHaveNull())
      return true;
    // A value that became NULL gives its error, if it has one, when it is converted by itself.
    const ValueReader reader(source);
    for (idx_t row = 0; row < count; ++row) {
      if (!converted.RowIsValid(row)) conversion_.Apply(reader.At(row), from, to, zone_);
    }
    return true;
  }

  void ByDuck(Vector& source, const DataType& from, Vector& target, const DataType& to,
              idx_t count) const {
    std::string failure;
    if (duckdb::VectorOperations::TryCast(context_, source, target, count, &failure) ||
        conversion_.mode == spark::Conversion::Mode::kTryCast) {
      return;
    }
    // One of the values does not fit, and gives the error when it is converted by itself.
    const ValueReader reader(source);
    for (idx_t row = 0; row < count; ++row) conversion_.Apply(reader.At(row), from, to, zone_);
    throw Invalid("a value is out of range for {}", ToString(to)).As("CAST_OVERFLOW");
  }

  duckdb::ClientContext& context_;
  const spark::Conversion& conversion_;
  spark::Zone zone_;
};

void RunCast(duckdb::DataChunk& input, duckdb::ExpressionState& state, Vector& result) {
  const auto& operation =
      state.expr.Cast<duckdb::BoundFunctionExpression>().BindInfo()->Cast<Operation>();
  CastVector(state.GetContext(), *operation.node, operation.zone, input.data[1], result,
             input.size());
}

// The optimiser may move a cast that cannot fail, and run it once for each entry of a dictionary.
duckdb::unique_ptr<duckdb::FunctionData> BindCast(duckdb::BindScalarFunctionInput& input) {
  duckdb::unique_ptr<duckdb::FunctionData> operation = Operation::Bind(input);
  const bound::Node& node = *operation->Cast<Operation>().node;
  const DataType& from = node.operands[0]->type;
  const DataType& to = node.type;
  const bool is_plain = from.is_numeric() || from.kind == kBoolean;
  const bool tries = node.If<spark::Conversion>()->mode == spark::Conversion::Mode::kTryCast;
  if ((is_plain && (to.is_floating() || to.kind == kBoolean)) ||
      ((is_plain || from.kind == kDate) && to.kind == kString) ||
      (tries && from.kind == kString && (to.is_numeric() || to.kind == kDate)))
    input.GetBoundFunction().SetErrorMode(duckdb::FunctionErrors::CANNOT_ERROR);
  return operation;
}

duckdb::unique_ptr<duckdb::FunctionData> TypedAsSecond(duckdb::BindScalarFunctionInput& input) {
  input.GetBoundFunction().SetReturnType(input.GetArguments()[1]->GetReturnType());
  return nullptr;
}

void RunRelabel(duckdb::DataChunk& input, duckdb::ExpressionState& /*state*/, Vector& result) {
  Reinterpret(input.data[0], result, input.size());
}

}  // namespace

void CastVector(duckdb::ClientContext& context, const bound::Node& node, const spark::Zone& zone,
                Vector& source, Vector& target, idx_t count) {
  const auto convert = [&] {
    Caster(context, node, zone).Convert(source, node.operands[0]->type, target, node.type, count);
  };
  const spark::Conversion& conversion = *node.If<spark::Conversion>();
  conversion.is_store() ? Within(conversion.Context(), convert) : convert();
}

bool DuckAgrees(const DataType& from, const DataType& to) {
  if (from == to || from.kind == kNull) return true;
  if (from.is_integral()) return to.is_numeric() || to.kind == kString;
  switch (from.kind) {
    case kFloat:
      return to.kind == kDouble;
    case kDecimal:
      return to.kind == kDecimal;
    case kDate:
      return to.kind == kLocal;
    case kLocal:
    case kInstant:
      return to.kind == kDate || to.kind == kLocal;
    default:
      return false;
  }
}

std::vector<duckdb::ScalarFunction> CastFunctions() {
  return {GenericFunction("bergy_cast", 2, RunCast, BindCast),
          GenericFunction("bergy_relabel", 2, RunRelabel, TypedAsSecond)};
}

}  // namespace bergy
