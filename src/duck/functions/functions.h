#pragma once

#include <duckdb/function/scalar_function.hpp>
#include <string>
#include <vector>

#include "duck/duck.h"

// The functions that give Spark's answer where it depends on types, which only the engine knows.
namespace bergy {

using Arguments = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

// A function of `count` arguments of any types, NULL included, that may fail.
duckdb::ScalarFunction GenericFunction(const std::string& name, size_t count,
                                       duckdb::scalar_function_t run,
                                       duckdb::bind_scalar_function_t bind);

// A function that is replaced by another expression as soon as its arguments' types are known.
duckdb::ScalarFunction Macro(const char* name, size_t count,
                             duckdb::function_bind_expression_t expand);

duckdb::ScalarFunction Variadic(duckdb::ScalarFunction function);

// A `bind` for a function whose second argument is a NULL of its result's type.
duckdb::unique_ptr<duckdb::FunctionData> TypedAsSecond(duckdb::BindScalarFunctionInput& input);

template <typename... Each>
Arguments ArgumentsOf(Each... each) {
  Arguments arguments;
  (arguments.push_back(std::move(each)), ...);
  return arguments;
}

duckdb::unique_ptr<duckdb::Expression> Constant(duckdb::Value value);

// A cast and a call by DuckDB's rules, and by Spark's.
duckdb::unique_ptr<duckdb::Expression> DuckCast(duckdb::ClientContext& context,
                                                duckdb::unique_ptr<duckdb::Expression> value,
                                                const LogicalType& type);
duckdb::unique_ptr<duckdb::Expression> DuckCall(duckdb::ClientContext& context,
                                                std::string_view name, Arguments arguments);
duckdb::unique_ptr<duckdb::Expression> SparkCast(duckdb::ClientContext& context,
                                                 duckdb::unique_ptr<duckdb::Expression> value,
                                                 const LogicalType& type);
duckdb::unique_ptr<duckdb::Expression> SparkCall(duckdb::ClientContext& context,
                                                 const std::string& name, Arguments arguments);

// Bytes that order as Spark orders the value.
duckdb::unique_ptr<duckdb::Expression> OrderKey(duckdb::ClientContext& context,
                                                duckdb::unique_ptr<duckdb::Expression> value);

// What a CAST converts. Null for a TRY_CAST, and for any other expression.
const duckdb::Expression* CastOperand(const duckdb::Expression& expression);

// The value of an argument that is a string constant.
std::string ConstantText(const duckdb::Expression& argument);

// Of a whole number that was written out, and otherwise 0. Beside a decimal, it has just those.
int LiteralDigits(const duckdb::Expression& argument);

// As Guarded, and the error points at this place in the query.
duckdb::unique_ptr<duckdb::Expression> Placing(
    duckdb::QueryLocation place,
    const std::function<duckdb::unique_ptr<duckdb::Expression>()>& bind);

// bergy_cast(value, NULL::type, mode, column): see engine_sql::Cast and engine_sql::Store.
duckdb::ScalarFunction CastFunction();

// bergy_sort_key(value, transform): see engine_sql::SortKey.
duckdb::ScalarFunction SortKeyFunction();

// bergy_rank_bits(bytes, bounds, stride): how many of the constant, ascending `bounds` are below
// `bytes`, with the bits of that number `stride` places apart.
duckdb::ScalarFunction RankBitsFunction();

// bergy_arrival(): a number that rises with each row that one thread sees, and that no two threads
// share.
duckdb::ScalarFunction ArrivalFunction();

// bergy_call(name, argument, ...), for any function in spark/functions/function.h.
std::vector<duckdb::ScalarFunction> CallFunctions();

// bergy_subscript(container, key), bergy_typeof(value), and what bergy_call is made of.
std::vector<duckdb::ScalarFunction> OperatorFunctions();

// bergy_compare(test, operand, ...), bergy_in_query(test, value, ...) and bergy_condition(value).
std::vector<duckdb::ScalarFunction> ComparisonFunctions();

}  // namespace bergy
