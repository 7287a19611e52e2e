#include <arrow/util/decimal.h>

#include <duckdb/common/vector_operations/binary_executor.hpp>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>

#include "engine/functions.h"

namespace bergy {
namespace {

using duckdb::BinaryExecutor;
using duckdb::Expression;
using duckdb::hugeint_t;
using duckdb::unique_ptr;
using duckdb::Vector;
using Id = LogicalTypeId;

template <typename... Children>
unique_ptr<Expression> Call(duckdb::ClientContext& context, const char* name,
                            Children... children) {
  Arguments arguments;
  (arguments.push_back(std::move(children)), ...);
  const duckdb::optional_idx place = arguments[0]->GetQueryLocation();
  duckdb::ErrorData failure;
  auto call = duckdb::FunctionBinder(context).BindScalarFunction(DEFAULT_SCHEMA, name,
                                                                 std::move(arguments), failure);
  if (call) return call;
  failure.AddQueryLocation(place);
  failure.Throw();
}

unique_ptr<Expression> Constant(duckdb::Value value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
}

[[noreturn]] void ThrowDivisionByZero() {
  throw Invalid("division by zero").WithHint("try_divide(a, b) gives NULL instead");
}

struct Digits {
  int precision = 0;
  int scale = 0;
};

// The decimal type that Spark takes an operand for, if it is exact.
std::optional<Digits> DigitsOf(const Expression& operand) {
  const LogicalType& type = operand.return_type;
  if (type.id() == Id::DECIMAL) {
    return Digits{duckdb::DecimalType::GetWidth(type), duckdb::DecimalType::GetScale(type)};
  }
  if (!type.IsIntegral()) return std::nullopt;
  if (operand.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONSTANT) {
    const std::string digits = ConstantText(operand);
    return Digits{static_cast<int>(digits.size()) - (digits.starts_with('-') ? 1 : 0)};
  }
  return Digits{type.id() == Id::TINYINT    ? 3
                : type.id() == Id::SMALLINT ? 5
                : type.id() == Id::INTEGER  ? 10
                                            : 20};
}

// Spark keeps at least 6 digits of fraction, and gives up the others when 38 are not enough.
Digits QuotientDigits(Digits a, Digits b) {
  const int whole = a.precision - a.scale + b.scale;
  const int scale = std::max(6, a.scale + b.precision + 1);
  if (whole + scale <= 38) return {whole + scale, scale};
  return {38, std::max(38 - whole, 6)};
}

unique_ptr<duckdb::FunctionData> BindDivide(duckdb::ClientContext& /*context*/,
                                            duckdb::ScalarFunction& function,
                                            Arguments& arguments) {
  const std::optional<Digits> a = DigitsOf(*arguments[0]);
  const std::optional<Digits> b = DigitsOf(*arguments[1]);
  const bool has_decimal = arguments[0]->return_type.id() == Id::DECIMAL ||
                           arguments[1]->return_type.id() == Id::DECIMAL;
  if (a && b && has_decimal) {
    const Digits result = QuotientDigits(*a, *b);
    function.return_type = LogicalType::DECIMAL(result.precision, result.scale);
    // The arguments keep their precision, since a copy of the plan binds this again.
    function.arguments = {LogicalType::DECIMAL(a->precision, a->scale),
                          LogicalType::DECIMAL(b->precision, b->scale)};
  } else {
    function.return_type = LogicalType::DOUBLE;
    function.arguments[1] = LogicalType::DOUBLE;
    if (arguments[0]->return_type.id() != Id::INTERVAL) function.arguments[0] = LogicalType::DOUBLE;
  }
  return nullptr;
}

void DivideDecimals(duckdb::DataChunk& input, Vector& result) {
  const auto scale_of = [](const Vector& vector) {
    return int{duckdb::DecimalType::GetScale(vector.GetType())};
  };
  const auto widen = [&](Vector& narrow) {
    Vector wide(LogicalType::DECIMAL(38, scale_of(narrow)));
    duckdb::VectorOperations::DefaultCast(narrow, wide, input.size());
    return wide;
  };
  const auto big = [](hugeint_t value) {
    return arrow::BasicDecimal256(arrow::BasicDecimal128(value.upper, value.lower));
  };
  Vector left = widen(input.data[0]);
  Vector right = widen(input.data[1]);
  const int shift = scale_of(result) - scale_of(left) + scale_of(right);
  Vector quotients(LogicalType::DECIMAL(38, scale_of(result)));
  BinaryExecutor::Execute<hugeint_t, hugeint_t, hugeint_t>(
      left, right, quotients, input.size(), [&](hugeint_t a, hugeint_t b) {
        if (b == 0) ThrowDivisionByZero();
        // A dividend that needs more than 76 digits would give a quotient of more than 38.
        const bool fits = big(a).FitsInPrecision(std::min(76 - shift, 76));
        const arrow::BasicDecimal256 dividend =
            arrow::BasicDecimal256::Abs(big(a)).IncreaseScaleBy(std::max(shift, 0));
        const arrow::BasicDecimal256 divisor =
            arrow::BasicDecimal256::Abs(big(b)).IncreaseScaleBy(std::max(-shift, 0));
        arrow::BasicDecimal256 quotient = (dividend + divisor / 2) / divisor;
        if (!fits || !quotient.FitsInPrecision(38)) {
          throw Invalid("a quotient does not fit in {}", SparkTypeName(result.GetType()));
        }
        if ((a < 0) != (b < 0)) quotient.Negate();
        const auto& words = quotient.little_endian_array();
        return hugeint_t(static_cast<int64_t>(words[1]), words[0]);
      });
  duckdb::VectorOperations::DefaultCast(quotients, result, input.size());
}

void Divide(duckdb::DataChunk& input, duckdb::ExpressionState& /*state*/, Vector& result) {
  if (result.GetType().id() == Id::DECIMAL) return DivideDecimals(input, result);
  BinaryExecutor::Execute<double, double, double>(input.data[0], input.data[1], result,
                                                  input.size(), [](double a, double b) {
                                                    if (b == 0) ThrowDivisionByZero();
                                                    return a / b;
                                                  });
}

duckdb::ScalarFunction DivideFunction() {
  duckdb::ScalarFunction function = GenericFunction("bergy_divide", 2, Divide, BindDivide);
  function.bind_expression =
      [](duckdb::FunctionBindExpressionInput& input) -> unique_ptr<Expression> {
    if (input.children[0]->return_type.id() != Id::INTERVAL) return nullptr;
    return Call(input.context, "/", std::move(input.children[0]),
                Call(input.context, "bergy_divisor", std::move(input.children[1])));
  };
  return function;
}

// From a sum, a count and any one of the values. The average of decimals has four more digits.
duckdb::ScalarFunction AverageFunction() {
  const auto bind = [](duckdb::ClientContext&, duckdb::ScalarFunction& function,
                       Arguments& arguments) -> unique_ptr<duckdb::FunctionData> {
    const Digits value = DigitsOf(*arguments[2]).value_or(Digits{});
    function.return_type =
        LogicalType::DECIMAL(std::min(value.precision + 4, 38), std::min(value.scale + 4, 38));
    function.arguments[1] = LogicalType::DECIMAL(20, 0);
    return nullptr;
  };
  duckdb::ScalarFunction function = GenericFunction("bergy_average", 3, Divide, bind);
  function.bind_expression =
      [](duckdb::FunctionBindExpressionInput& input) -> unique_ptr<Expression> {
    if (input.children[2]->return_type.id() == Id::DECIMAL) return nullptr;
    return Call(input.context, "bergy_divide",
                DuckCast(input.context, std::move(input.children[0]), Id::DOUBLE),
                std::move(input.children[1]));
  };
  return function;
}

// Its argument, unless that is zero.
duckdb::ScalarFunction DivisorFunction() {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState&, Vector& result) {
    Vector zero(duckdb::Value::INTEGER(0).DefaultCastAs(result.GetType()));
    duckdb::SelectionVector matches(input.size());
    if (duckdb::VectorOperations::Equals(input.data[0], zero, nullptr, input.size(), &matches,
                                         nullptr) > 0) {
      ThrowDivisionByZero();
    }
    result.Reference(input.data[0]);
  };
  const auto bind = [](duckdb::ClientContext&, duckdb::ScalarFunction& function,
                       Arguments& arguments) -> unique_ptr<duckdb::FunctionData> {
    const LogicalType& type = arguments[0]->return_type;
    function.return_type = function.arguments[0] = type.IsNumeric() ? type : LogicalType::DOUBLE;
    return nullptr;
  };
  return GenericFunction("bergy_divisor", 1, run, bind);
}

// Checks an index against an array's length, and gives DuckDB's for it. That counts from 1, and
// from the end if negative, as element_at does; a subscript counts from 0.
template <bool FromOne>
duckdb::ScalarFunction IndexFunction(const char* name) {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState&, Vector& result) {
    BinaryExecutor::Execute<int64_t, int64_t, int64_t>(
        input.data[0], input.data[1], result, input.size(), [](int64_t length, int64_t index) {
          if (FromOne ? index == 0 || index > length || index < -length
                      : index < 0 || index >= length) {
            throw Invalid("index {} is outside an array of length {}", index, length)
                .WithHint("get(array, index) gives NULL instead");
          }
          return FromOne ? index : index + 1;
        });
  };
  duckdb::ScalarFunction function = GenericFunction(name, 2, run, nullptr);
  function.arguments = {LogicalType::BIGINT, LogicalType::BIGINT};
  function.return_type = LogicalType::BIGINT;
  return function;
}

template <bool FromOne>
unique_ptr<Expression> Subscript(duckdb::FunctionBindExpressionInput& input) {
  unique_ptr<Expression> container = std::move(input.children[0]);
  unique_ptr<Expression> key = std::move(input.children[1]);
  const Id kind = container->return_type.id();
  if (kind == Id::LIST || kind == Id::ARRAY) {
    key = Call(input.context, FromOne ? "bergy_position" : "bergy_index",
               Call(input.context, "len", container->Copy()), std::move(key));
  } else if (kind != Id::MAP && kind != Id::STRUCT) {
    ThrowInDuck(Invalid("type {} has no subscripts", SparkTypeName(container->return_type)));
  }
  const char* name = kind == Id::MAP      ? "map_extract_value"
                     : kind == Id::STRUCT ? "struct_extract"
                                          : "list_extract";
  return Call(input.context, name, std::move(container), std::move(key));
}

unique_ptr<Expression> Length(duckdb::FunctionBindExpressionInput& input) {
  const Id kind = input.children[0]->return_type.id();
  const char* name = kind == Id::BLOB ? "octet_length" : kind == Id::MAP ? "cardinality" : "length";
  return DuckCast(input.context, Call(input.context, name, std::move(input.children[0])),
                  Id::INTEGER);
}

// A date that moves by months or days is still a date. By anything else, it is a timestamp.
template <bool Subtracts>
unique_ptr<Expression> Add(duckdb::FunctionBindExpressionInput& input) {
  duckdb::ClientContext& context = input.context;
  Arguments& operands = input.children;
  const auto is = [&](size_t side, Id kind) { return operands[side]->return_type.id() == kind; };
  if (Subtracts && is(0, Id::DATE) && is(1, Id::DATE)) {
    ThrowInDuck(Unsupported("subtracting a date from a date is not supported")
                    .WithHint("datediff(a, b) gives the number of days"));
  }
  if (!Subtracts && is(0, Id::INTERVAL) && is(1, Id::DATE)) std::swap(operands[0], operands[1]);
  bool stays_date = false;
  if (is(0, Id::DATE) && is(1, Id::INTERVAL)) {
    duckdb::Value step;
    stays_date = operands[1]->IsFoldable() &&
                 duckdb::ExpressionExecutor::TryEvaluateScalar(context, *operands[1], step) &&
                 (step.IsNull() || step.GetValue<duckdb::interval_t>().micros == 0);
    if (!stays_date) operands[0] = DuckCast(context, std::move(operands[0]), Id::TIMESTAMP_TZ);
  }
  auto result =
      Call(context, Subtracts ? "-" : "+", std::move(operands[0]), std::move(operands[1]));
  return stays_date ? DuckCast(context, std::move(result), Id::DATE) : std::move(result);
}

// An operand of concatenation, spelt as Spark's cast spells it. Arrays and bytes join as they are.
unique_ptr<Expression> Text(duckdb::FunctionBindExpressionInput& input) {
  unique_ptr<Expression> value = std::move(input.children[0]);
  const Id kind = value->return_type.id();
  if (kind == Id::LIST || kind == Id::BLOB || kind == Id::SQLNULL) return value;
  return SparkCast(input.context, std::move(value), Id::VARCHAR);
}

unique_ptr<Expression> Word(duckdb::FunctionBindExpressionInput& input) {
  if (input.children[0]->return_type.id() == Id::LIST) {
    ThrowInDuck(Unsupported("concat_ws of an array is not supported")
                    .WithHint("array_join(array, separator) joins its elements"));
  }
  return Text(input);
}

unique_ptr<Expression> TypeOf(duckdb::FunctionBindExpressionInput& input) {
  return Constant(SparkTypeName(input.children[0]->return_type));
}

// bergy_relabel(value, NULL::type): the same bits as another type.
duckdb::ScalarFunction RelabelFunction() {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState&, Vector& result) {
    Reinterpret(input.data[0], result, input.size());
  };
  const auto bind = [](duckdb::ClientContext&, duckdb::ScalarFunction& function,
                       Arguments& arguments) -> unique_ptr<duckdb::FunctionData> {
    function.return_type = arguments[1]->return_type;
    if (arguments[0]->return_type.id() != function.return_type.id())
      function.arguments[0] = function.return_type.id();
    return nullptr;
  };
  return GenericFunction("bergy_relabel", 2, run, bind);
}

// Java's replacement text, where $1 is a group and a backslash escapes, as RE2's, where \1 is.
duckdb::ScalarFunction ReplacementFunction() {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState&, Vector& result) {
    duckdb::UnaryExecutor::Execute<duckdb::string_t, duckdb::string_t>(
        input.data[0], result, input.size(), [&](const duckdb::string_t& java) {
          std::string text;
          bool escaped = false;
          for (const char c : java.GetString()) {
            if (escaped || c != '\\')
              text += c == '\\' ? "\\\\" : std::string(1, c == '$' && !escaped ? '\\' : c);
            escaped = !escaped && c == '\\';
          }
          return duckdb::StringVector::AddString(result, text);
        });
  };
  return {"bergy_replacement", {LogicalType::VARCHAR}, LogicalType::VARCHAR, run};
}

}  // namespace

unique_ptr<Expression> SparkCast(duckdb::ClientContext& context, unique_ptr<Expression> value,
                                 const LogicalType& type) {
  return Call(context, "bergy_cast", std::move(value), Constant(duckdb::Value(type)),
              Constant("cast"), Constant(""));
}

std::vector<duckdb::ScalarFunction> OperatorFunctions() {
  return {DivideFunction(),
          DivisorFunction(),
          AverageFunction(),
          Macro("bergy_add", 2, Add<false>),
          Macro("bergy_subtract", 2, Add<true>),
          Macro("bergy_text", 1, Text),
          Macro("bergy_word", 1, Word),
          IndexFunction<false>("bergy_index"),
          IndexFunction<true>("bergy_position"),
          Macro("bergy_subscript", 2, Subscript<false>),
          Macro("bergy_element_at", 2, Subscript<true>),
          Macro("bergy_length", 1, Length),
          Macro("bergy_typeof", 1, TypeOf),
          RelabelFunction(),
          ReplacementFunction()};
}

}  // namespace bergy
