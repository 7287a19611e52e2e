#include "spark/types/cast.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/function/cast/default_casts.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "base/text.h"
#include "duck/functions/functions.h"
#include "duck/functions/map_keys.h"
#include "duck/spark_values.h"
#include "spark/types/times.h"

namespace bergy {
namespace {

using duckdb::Vector;
using spark::DataType;
using spark::Kind;
using Id = LogicalTypeId;

// Where DuckDB's cast gives Spark's answer it stays in the plan as it is, so that the optimiser and
// pruning can see through it.
enum class Route : uint8_t { kDuck, kNested, kDialect };

bool Agrees(const LogicalType& from, const LogicalType& to) {
  if (from.IsIntegral()) return to.IsNumeric() || to.id() == Id::VARCHAR;
  switch (from.id()) {
    case Id::FLOAT:
      return to.id() == Id::DOUBLE;
    case Id::DECIMAL:
      return to.id() == Id::DECIMAL;
    case Id::DATE:
      return to.id() == Id::TIMESTAMP;
    case Id::TIMESTAMP:
    case Id::TIMESTAMP_TZ:
      return to.id() == Id::DATE || to.id() == Id::TIMESTAMP;
    default:
      return from.IsJSONType() && to.IsNested();
  }
}

bool NestAlike(const LogicalType& from, const LogicalType& to) {
  return !ChildTypes(from).empty() &&
         (from.id() == to.id() || (from.id() == Id::TUPLE && to.id() == Id::STRUCT));
}

Route RouteOf(const LogicalType& from, const LogicalType& to) {
  if (from == to || from.id() == Id::SQLNULL || Agrees(from, to)) return Route::kDuck;
  if (NestAlike(from, to)) return Route::kNested;
  return FindDataType(from) ? Route::kDialect : Route::kDuck;
}

bool ChangesKeys(const LogicalType& from, const LogicalType& to) {
  return from.id() == Id::MAP && to.id() == Id::MAP &&
         duckdb::MapType::KeyType(from) != duckdb::MapType::KeyType(to);
}

// A column takes any value of its own kind, and text. Text that is meant for a variant is JSON, so
// it is not cast to one.
bool CanStore(const DataType& from, const DataType& to) {
  return spark::CanCoerce(from, to) ||
         (spark::CanCast(from, to) && (from.kind == Kind::kBinary || to.kind == Kind::kBinary) &&
          from.kind != Kind::kVariant && to.kind != Kind::kVariant);
}

// Spark gives these a meaning, but only in a constant.
void RefuseWordsForTimes(const duckdb::Expression& value, const LogicalType& to) {
  constexpr auto kWords =
      std::to_array<std::string_view>({"epoch", "now", "today", "yesterday", "tomorrow"});
  if (value.GetExpressionClass() != duckdb::ExpressionClass::BOUND_CONSTANT || !to.IsTemporal())
    return;
  const std::string word = Lower(Trim(ConstantText(value)));
  if (std::ranges::count(kWords, word) > 0) {
    throw Unsupported("'{}' is not supported as a date or timestamp", word)
        .WithHint("use current_date or current_timestamp");
  }
}

class Caster {
 public:
  Caster(duckdb::ClientContext& context, const Arguments& arguments)
      : context_(context),
        mode_(ConstantText(*arguments[2])),
        column_(ConstantText(*arguments[3])) {}

  bool is_store() const { return mode_.starts_with("store"); }
  bool is_try() const { return mode_ == "try"; }

  // Throws if no value of the one type may be cast to, or stored as, the other.
  void Check(const LogicalType& from, const LogicalType& to) const {
    Named([&] { CheckTypes(from, to); });
  }

  void Run(Vector& source, Vector& target, idx_t count) const {
    Named([&] { Convert(source, target, count); });
  }

 private:
  template <typename Work>
  void Named(const Work& work) const {
    is_store() ? Within("cannot write to column " + column_, work) : work();
  }

  void CheckTypes(const LogicalType& from, const LogicalType& to) const {
    const std::vector<LogicalType> sources = ChildTypes(from);
    const std::vector<LogicalType> targets = ChildTypes(to);
    if (is_try() && ChangesKeys(from, to))
      throw Unsupported("TRY_CAST is not supported for the keys of a map");
    if (NestAlike(from, to) && sources.size() == targets.size()) {
      for (size_t i = 0; i < targets.size(); ++i)
        CheckTypes(sources[SourceChild(from, to, i)], targets[i]);
      return;
    }
    const std::optional<DataType> source = FindDataType(from);
    const DataType target = ToDataType(to);
    if (!source || Agrees(from, to) || (is_store() ? CanStore : spark::CanCast)(*source, target))
      return;
    throw Invalid("type {} does not convert to {}", ToString(*source), ToString(target))
        .WithHint(target.kind == Kind::kVariant ? "use parse_json, to_variant_object or CAST" : "");
  }

  // A struct whose fields were given no names, such as struct(1, 2), still goes by position.
  size_t SourceChild(const LogicalType& from, const LogicalType& to, size_t child) const {
    if (mode_ != "store by name" || to.id() != Id::STRUCT) return child;
    const auto& sources = duckdb::StructType::GetChildTypes(from);
    const auto& targets = duckdb::StructType::GetChildTypes(to);
    const auto find = [&](const auto& target) -> size_t {
      const auto same = [&](const auto& source) { return source.first == target.first; };
      return std::ranges::find_if(sources, same) - sources.begin();
    };
    if (find(targets[child]) < sources.size()) return find(targets[child]);
    for (size_t i = 0; i < sources.size(); ++i) {
      const bool is_named = FieldName(from, i) != fmt::format("col{}", i + 1);
      if (is_named || find(targets[i]) < sources.size())
        throw Invalid("the struct has no field {}", FieldName(to, child));
    }
    return child;
  }

  void DuckCast(Vector& source, Vector& target, idx_t count) const {
    std::string failure;
    if (!duckdb::VectorOperations::TryCast(context_, source, target, count, &failure) &&
        !is_try()) {
      throw Invalid("{}", failure);
    }
  }

  void ByDialect(Vector& given, Vector& target, idx_t count) const {
    const DataType from = ToDataType(given.GetType());
    const DataType to = ToDataType(target.GetType());
    if (ToDuck(from) != given.GetType()) {
      Vector usual = NewVector(ToDuck(from), count);
      DuckCast(given, usual, count);
      return Convert(usual, target, count);
    }
    const bool drops_nanos =
        is_store() && from.is_nanoseconds() && to.is_datetime() && !to.is_nanoseconds();
    const bool checks_finite = is_store() && from.is_floating() && to.kind == Kind::kDecimal;
    const spark::Zone zone = SessionZone(context_);
    const ValueReader reader(given);
    const bool tries = is_try();
    for (idx_t row = 0; row < count; ++row) {
      const Literal value = reader.At(row);
      if (drops_nanos && !value.is_null() && value.integer() % spark::kNanosPerMicro != 0) {
        throw Invalid("a timestamp has nanoseconds, which would be lost")
            .WithHint("CAST it AS TIMESTAMP_NTZ to drop them");
      }
      // A CAST makes NULL of these.
      if (checks_finite && !value.is_null() && !std::isfinite(value.real()))
        throw Invalid("{} is out of range for {}", spark::ToText(value, from, zone), ToString(to));
      WriteValue(tries ? spark::TryCast(value, from, to, zone).value_or(Literal())
                       : spark::Cast(value, from, to, zone),
                 target, row);
    }
  }

  void Convert(Vector& source, Vector& target, idx_t count) const {
    const LogicalType& from = source.GetType();
    const LogicalType& to = target.GetType();
    switch (RouteOf(from, to)) {
      case Route::kDuck:
        return DuckCast(source, target, count);
      case Route::kNested:
        ConvertNested(source, target, count, [&](size_t i, Vector& child, idx_t size) {
          Convert(Child(source, SourceChild(from, to, i)), child, size);
        });
        if (ChangesKeys(from, to)) RequireDistinctKeys(target, count);
        return;
      case Route::kDialect:
        return ByDialect(source, target, count);
    }
  }

  duckdb::ClientContext& context_;
  std::string mode_;
  std::string column_;
};

}  // namespace

duckdb::ScalarFunction CastFunction() {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState& state, Vector& result) {
    Caster(state.GetContext(), state.expr.Cast<duckdb::BoundFunctionExpression>().GetChildren())
        .Run(input.data[0], result, input.size());
  };
  const auto bind = [](duckdb::BindScalarFunctionInput& input) {
    const Arguments& arguments = input.GetArguments();
    const LogicalType& to = arguments[1]->GetReturnType();
    Guarded([&] {
      RefuseWordsForTimes(*arguments[0], to);
      Caster(input.GetClientContext(), arguments).Check(arguments[0]->GetReturnType(), to);
    });
    return TypedAsSecond(input);
  };
  duckdb::ScalarFunction function = GenericFunction("bergy_cast", 4, run, bind);
  function.SetBindExpressionCallback(
      [](duckdb::FunctionBindExpressionInput& input) -> duckdb::unique_ptr<duckdb::Expression> {
        const Caster caster(input.context, input.children);
        const LogicalType& from = input.children[0]->GetReturnType();
        const LogicalType& to = input.children[1]->GetReturnType();
        // A cast into a column stays ours if it can fail, so that the error names the column.
        if (RouteOf(from, to) != Route::kDuck || (caster.is_store() && from != to)) return nullptr;
        // A number that is cast is no longer one that was written out.
        if (from == to && LiteralDigits(*input.children[0]) > 0) {
          return duckdb::BoundCastExpression::Create(std::move(input.children[0]), to,
                                                     duckdb::DefaultCasts::NopCast);
        }
        return duckdb::BoundCastExpression::AddCastToType(
            input.context, std::move(input.children[0]), to, caster.is_try());
      });
  return function;
}

}  // namespace bergy
