#pragma once

#include <duckdb/function/aggregate_function.hpp>
#include <duckdb/function/scalar_function.hpp>
#include <string>
#include <vector>

#include "duck/duck.h"
#include "spark/plan/bound_expression.h"

// The functions that Bergy adds to DuckDB, and the means to write them.
namespace bergy {

using Arguments = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

// Runs `work` within a query. Its errors have this place in the user's text.
template <typename Work>
void RunAt(std::optional<size_t> offset, const Work& work) {
  Guarded([&] { offset ? Placed(*offset, work) : work(); });
}

// A function of `count` arguments of any types, NULL included, that may fail. Its errors have its
// place in the user's text.
duckdb::ScalarFunction GenericFunction(const std::string& name, size_t count,
                                       duckdb::scalar_function_t run,
                                       duckdb::bind_scalar_function_t bind);

duckdb::ScalarFunction Variadic(duckdb::ScalarFunction function);

// The expression in Sources whose position is this constant.
bound::Expr ExpressionAt(duckdb::ClientContext& context, const duckdb::Expression& position);

// What a function knows of itself, if its first argument is such a position.
struct Operation final : duckdb::FunctionData {
  Operation(bound::Expr value, spark::Zone session_zone)
      : node(std::move(value)), zone(std::move(session_zone)) {}

  static duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::BindScalarFunctionInput& input);

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<Operation>(node, zone);
  }
  bool Equals(const duckdb::FunctionData& other) const override {
    return node == other.Cast<Operation>().node;
  }

  bound::Expr node;
  spark::Zone zone;  // to copy, since it is for one thread
};

template <typename... Each>
Arguments ArgumentsOf(Each... each) {
  Arguments arguments;
  (arguments.push_back(std::move(each)), ...);
  return arguments;
}

duckdb::unique_ptr<duckdb::Expression> Constant(duckdb::Value value);

// A cast and a call by DuckDB's rules.
duckdb::unique_ptr<duckdb::Expression> DuckCast(duckdb::ClientContext& context,
                                                duckdb::unique_ptr<duckdb::Expression> value,
                                                const LogicalType& type);
duckdb::unique_ptr<duckdb::Expression> DuckCall(duckdb::ClientContext& context,
                                                std::string_view name, Arguments arguments);

// Whether DuckDB's cast gives Spark's answer. Then it stays in the plan as it is, so that the
// optimiser and pruning can see through it.
bool DuckAgrees(const spark::DataType& from, const spark::DataType& to);

// Computes `node`, which is a conversion. `target` must be flat.
void CastVector(duckdb::ClientContext& context, const bound::Node& node, const spark::Zone& zone,
                duckdb::Vector& source, duckdb::Vector& target, idx_t count);

// Bytes that order as Spark orders the value.
duckdb::unique_ptr<duckdb::Expression> OrderKey(duckdb::ClientContext& context,
                                                duckdb::unique_ptr<duckdb::Expression> value);

// What a CAST converts. Null for a TRY_CAST, and for any other expression.
const duckdb::Expression* CastOperand(const duckdb::Expression& expression);

// See duck/functions/building.h.
duckdb::ScalarFunction BuildFunction();

// bergy_cast(position, value), and bergy_relabel(value, NULL::type), which keeps its bits.
std::vector<duckdb::ScalarFunction> CastFunctions();

// bergy_run(position, argument, ...) for a function in spark/functions, and kAccumulateName for an
// aggregate.
duckdb::ScalarFunction RunFunction();
duckdb::AggregateFunction AccumulateFunction();

// bergy_sort(array, (a, b) -> int): a stable sort.
duckdb::ScalarFunction ComparatorFunction();

// The shortcuts that the tables in spark/functions name.
std::vector<duckdb::ScalarFunction> ArithmeticFunctions();

// bergy_wide_sum(decimal), for those of more than 18 digits.
duckdb::AggregateFunction WideSumFunction();

// bergy_fingerprint(value, ...): see Fingerprinted. It is one of SortingFunctions.
duckdb::ScalarFunction FingerprintFunction();

// bergy_sort_key(value, transform): see SortKeyOf.
// bergy_rank_bits(bytes, bounds, stride): how many of the constant, ascending `bounds` are below
// `bytes`, with the bits of that number `stride` places apart.
std::vector<duckdb::ScalarFunction> SortingFunctions();

}  // namespace bergy
