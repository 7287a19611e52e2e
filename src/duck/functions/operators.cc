// The arithmetic that is too common to run a value at a time, and the operators that work on types.

#include <pwd.h>
#include <unistd.h>

#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression.hpp>

#include "duck/functions/functions.h"
#include "duck/spark_values.h"
#include "spark/types/numbers.h"

namespace bergy {
namespace {

using duckdb::Expression;
using duckdb::hugeint_t;
using duckdb::unique_ptr;
using duckdb::Vector;
using Id = LogicalTypeId;

constexpr int kLongDigits = 18;

// `resolve` gives the types of the result, and those that the arguments are cast to.
duckdb::ScalarFunction Resolving(duckdb::ScalarFunction function,
                                 duckdb::resolve_scalar_types_t resolve) {
  function.SetResolveTypesCallback(resolve);
  return function;
}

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

enum class Operation : uint8_t { kAdd, kSubtract, kMultiply };

Int128 Unscaled(int64_t value) { return value; }
Int128 Unscaled(hugeint_t value) { return FromHugeint(value); }

// Spark's result type has room for all values unless it has 38 digits.
template <Operation How, typename Left, typename Right>
void Combine(duckdb::DataChunk& input, Vector& result) {
  const auto unit = [&](const Vector& operand) {
    return PowerOfTen(duckdb::DecimalType::GetScale(result.GetType()) -
                      duckdb::DecimalType::GetScale(operand.GetType()));
  };
  const Int128 left_unit = How == Operation::kMultiply ? 1 : unit(input.data[0]);
  const Int128 right_unit =
      How == Operation::kMultiply ? 1 : unit(input.data[2]) * (How == Operation::kAdd ? 1 : -1);
  if (result.GetType().InternalType() != duckdb::PhysicalType::INT128) {
    const auto left = static_cast<int64_t>(left_unit);
    const auto right = static_cast<int64_t>(right_unit);
    return duckdb::BinaryExecutor::Execute<int64_t, int64_t, int64_t>(
        input.data[0], input.data[2], result, [&](int64_t a, int64_t b) {
          return How == Operation::kMultiply ? a * b : a * left + b * right;
        });
  }
  const Int128 limit = PowerOfTen(spark::kMostDigits);
  duckdb::BinaryExecutor::Execute<Left, Right, hugeint_t>(
      input.data[0], input.data[2], result, [&](Left left, Right right) {
        Int128 a = Unscaled(left);
        Int128 b = Unscaled(right);
        if (How == Operation::kMultiply && a == static_cast<int64_t>(a) &&
            b == static_cast<int64_t>(b))
          return ToHugeint(Int128{static_cast<int64_t>(a)} * static_cast<int64_t>(b));
        const bool overflows = How == Operation::kMultiply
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
template <Operation How>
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
  return Resolving(GenericFunction(name, 3, run, nullptr), resolve);
}

unique_ptr<Expression> Subscript(duckdb::FunctionBindExpressionInput& input) {
  if (input.children[0]->GetReturnType().id() == Id::STRUCT)
    return DuckCall(input.context, "struct_extract", std::move(input.children));
  return Guarded([&] {
    const LogicalType& type = input.children[0]->GetReturnType();
    if (type.id() == Id::LIST && duckdb::ListType::GetChildType(type).id() == Id::STRUCT &&
        input.children[1]->GetReturnType().id() == Id::VARCHAR) {
      throw Unsupported("a field of an array of structs is not supported")
          .WithHint("use transform(items, x -> x.field)");
    }
    return SparkCall(input.context, "_subscript", std::move(input.children));
  });
}

unique_ptr<Expression> TypeOf(duckdb::FunctionBindExpressionInput& input) {
  const LogicalType& type = input.children[0]->GetReturnType();
  const std::optional<spark::DataType> known = FindDataType(type);
  return Constant(known ? spark::ToString(*known) : SparkTypeName(type));
}

// bergy_rename(rows, name, ...): an array of structs with other names for their fields.
unique_ptr<Expression> Rename(duckdb::FunctionBindExpressionInput& input) {
  return Guarded([&] {
    spark::DataType rows = ToDataType(input.children[0]->GetReturnType());
    std::vector<std::string>& names = rows.children[0].names;
    if (names.size() + 1 != input.children.size())
      throw Invalid("the function gives {} columns, not {}", names.size(),
                    input.children.size() - 1);
    for (size_t i = 0; i < names.size(); ++i) names[i] = ConstantText(*input.children[i + 1]);
    return SparkCast(input.context, std::move(input.children[0]), ToDuck(rows));
  });
}

// The same for types that DuckDB widens to one another as Spark does.
std::string Family(const LogicalType& type) {
  if (type.IsIntegral() && !type.HasAlias()) return "an integer";
  // Any two of these fit in 38 digits.
  const bool is_short =
      type.id() == Id::DECIMAL && duckdb::DecimalType::GetScale(type) <= 10 &&
      duckdb::DecimalType::GetWidth(type) <= duckdb::DecimalType::GetScale(type) + 28;
  return is_short ? "a short decimal" : type.ToString();
}

// bergy_tag(value): a struct whose one field is named for its type's family. A set operation on
// these keeps the families apart, each in a field of its own.
unique_ptr<Expression> Tag(duckdb::FunctionBindExpressionInput& input) {
  input.children[0]->SetAlias(duckdb::Identifier(Family(input.children[0]->GetReturnType())));
  return DuckCall(input.context, "struct_pack", std::move(input.children));
}

// bergy_untag(tagged, may_mix): the value again, in the widest of those types.
unique_ptr<Expression> Untag(duckdb::FunctionBindExpressionInput& input) {
  return Guarded([&] {
    const Expression& tagged = *input.children[0];
    const auto& fields = duckdb::StructType::GetChildTypes(tagged.GetReturnType());
    if (fields.size() > 1 && ConstantText(*input.children[1]) == "0") {
      throw Unsupported("unlike types are not supported in a correlated set operation")
          .WithHint("CAST its columns to one type");
    }
    Arguments values;
    for (const auto& [name, type] : fields) {
      values.push_back(
          name == LogicalType(Id::SQLNULL).ToString()
              ? Constant(duckdb::Value())
              : DuckCall(input.context, "struct_extract",
                         ArgumentsOf(tagged.Copy(), Constant(name.GetIdentifierName()))));
    }
    return values.size() == 1 ? std::move(values[0])
                              : SparkCall(input.context, "coalesce", std::move(values));
  });
}

unique_ptr<Expression> User(duckdb::FunctionBindExpressionInput& /*input*/) {
  const passwd* account = getpwuid(geteuid());
  return Constant(account != nullptr ? account->pw_name : std::to_string(geteuid()));
}

// bergy_relabel(value, NULL::type): the same bits as another type.
duckdb::ScalarFunction RelabelFunction() {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState&, Vector& result) {
    Reinterpret(input.data[0], result, input.size());
  };
  const auto resolve = [](duckdb::ResolveScalarFunctionTypesInput& input) {
    const Arguments& arguments = input.GetArguments();
    auto& function = input.GetBoundFunction();
    function.SetReturnType(arguments[1]->GetReturnType());
    if (arguments[0]->GetReturnType().id() != function.GetReturnType().id())
      function.GetArguments()[0] = function.GetReturnType().id();
  };
  return Resolving(GenericFunction("bergy_relabel", 2, run, nullptr), resolve);
}

}  // namespace

std::vector<duckdb::ScalarFunction> OperatorFunctions() {
  return {DivideFunction(),
          DecimalFunction<Operation::kAdd>("bergy_decimal_add"),
          DecimalFunction<Operation::kSubtract>("bergy_decimal_subtract"),
          DecimalFunction<Operation::kMultiply>("bergy_decimal_multiply"),
          Macro("bergy_subscript", 2, Subscript),
          Macro("bergy_typeof", 1, TypeOf),
          Macro("bergy_tag", 1, Tag),
          Macro("bergy_untag", 2, Untag),
          Macro("bergy_user", 0, User),
          Variadic(Macro("bergy_rename", 1, Rename)),
          RelabelFunction()};
}

}  // namespace bergy
