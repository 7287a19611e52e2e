#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/schema.h"
#include "spark/plan/bound_relation.h"

// Makes bound expressions, with Spark's rules for types. These throw kInvalid where it has none.
namespace bergy::bound {

// Gives the value of an expression that is_constant.
using Evaluator = std::function<Literal(const Expr&)>;

Expr ConstantOf(Literal value, DataType type);
Expr ConstantOf(Literal value, const Type& type);
Expr Null(DataType type = {});
Expr Boolean(bool value);
Expr Int(int32_t value);
Expr Long(int64_t value);
Expr Text(std::string value);

Expr Ref(const Column& column);
std::vector<Expr> Refs(const std::vector<Column>& columns);

// The value itself, if it has the type already.
Expr Cast(Expr value, const DataType& type, bool is_try = false);

// The cast that puts a value in a column. Its errors name the column. The fields of structs are
// matched by position, unless `by_name`.
Expr Store(Expr value, const Field& column, bool by_name = false);

// A function in spark/functions. Without `evaluate`, only literals count as constants.
Expr CallOf(std::string_view name, std::vector<Expr> arguments, const Evaluator& evaluate = {});

// The same in parts: it casts the arguments, and gives the function and the result's type.
std::pair<Call, DataType> BindCall(std::string_view name, std::vector<Expr>& arguments,
                                   const Evaluator& evaluate);

Expr NativeCall(std::string name, std::vector<Expr> arguments, DataType type);

// The operands meet in a type that holds them all, so that no rounding makes them equal.
Expr Compare(Operator test, std::vector<Expr> operands);
Expr Equal(Expr a, Expr b);
DataType ComparedType(const std::vector<Expr>& operands);

// These take booleans, or NULL.
Expr AsCondition(Expr value);
Expr And(std::vector<Expr> conditions);
Expr Or(std::vector<Expr> conditions);
Expr Not(const Expr& condition);

Expr IsNull(Expr value);
Expr IsNotNull(Expr value);

// Conditions and their results in turn, and then maybe one more result.
Expr Case(std::vector<Expr> parts);

Expr Struct(std::vector<std::string> names, std::vector<Expr> fields);
Expr MemberOf(const Expr& value, size_t index);

// The last field of `path`, given the value of its first.
Expr MemberAt(Expr column, const FieldPath& path);

// Fails with this message, and Spark's condition, when it is computed.
Expr Failure(const std::string& message, std::string_view condition, const DataType& type);

// What `body` makes of each item of an array and its place from 0. `depth` counts the lambdas
// around it.
using ItemFunction = std::function<Expr(const Expr& item, const Expr& place)>;
Expr MapItems(const Expr& array, size_t depth, const ItemFunction& body);
Expr FilterItems(const Expr& array, size_t depth, const ItemFunction& body);

// What `body` makes of a value that is computed once, however often it is used.
Expr Let(const Expr& value, size_t depth, const std::function<Expr(const Expr&)>& body);

// The same value, whose errors point at this place in the user's text.
Expr At(const Expr& value, std::optional<size_t> offset);

}  // namespace bergy::bound
