#pragma once

#include <duckdb/function/scalar_function.hpp>
#include <string>
#include <vector>

#include "engine/duck.h"

// The functions that give Spark's answer where it depends on types, which only the engine knows.
namespace bergy {

using Arguments = duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>;

// A function of `count` arguments of any types, NULL included, that may fail.
duckdb::ScalarFunction GenericFunction(const std::string& name, size_t count,
                                       duckdb::scalar_function_t run,
                                       duckdb::bind_scalar_function_t bind);

// The value of an argument that is a string constant.
std::string ConstantText(const duckdb::Expression& argument);

// bergy_cast(value, NULL::type, mode, column): see engine_sql::Cast and engine_sql::Store.
duckdb::ScalarFunction CastFunction();

// bergy_sort_key(value, transform): see engine_sql::SortKey.
duckdb::ScalarFunction SortKeyFunction();

// bergy_divide(a, b), bergy_divisor(b), bergy_subscript(container, key) and their helpers.
std::vector<duckdb::ScalarFunction> OperatorFunctions();

}  // namespace bergy
