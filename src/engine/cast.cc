#include <cmath>
#include <duckdb/common/vector_operations/unary_executor.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>

#include "engine/functions.h"
#include "engine/render.h"
#include "util/calendar.h"
#include "util/text.h"

namespace bergy {
namespace {

using duckdb::UnaryExecutor;
using duckdb::Vector;
using Id = LogicalTypeId;

// How a cast between two types is done. Most of DuckDB's casts give Spark's answer, and those stay
// in the plan as they are, where the optimiser and pruning can see through them.
enum class Route : uint8_t {
  kDuck,
  kNested,        // DuckDB matches a struct's fields by name
  kToText,        // it spells many values otherwise
  kBytes,         // it escapes bytes
  kTruncate,      // it rounds
  kParseInteger,  // it accepts fractions
  kThroughText,   // it rounds a double's binary value, and not its shortest digits
  kToSeconds,     // it has no cast between times and numbers
  kFromSeconds,
  kFromNanoseconds,  // it drops them silently
};

Route RouteOf(const LogicalType& from, const LogicalType& to) {
  if (from == to || from.id() == Id::SQLNULL) return Route::kDuck;
  if (from.id() == to.id() && !ChildTypes(from).empty()) return Route::kNested;
  if (from.id() == Id::VARCHAR && to.id() == Id::BLOB) return Route::kBytes;
  if (to.id() == Id::VARCHAR) {
    const bool plain = from.IsIntegral() || from.id() == Id::BOOLEAN || from.id() == Id::VARCHAR;
    return plain ? Route::kDuck : Route::kToText;
  }
  if (to.IsIntegral() && (from.IsFloating() || from.id() == Id::DECIMAL)) return Route::kTruncate;
  if (to.IsIntegral() && from.id() == Id::VARCHAR) return Route::kParseInteger;
  if (to.id() == Id::DECIMAL && from.IsFloating()) return Route::kThroughText;
  if (to.IsNumeric() && from.id() == Id::TIMESTAMP_TZ) return Route::kToSeconds;
  if (to.id() == Id::TIMESTAMP_TZ && from.IsNumeric()) return Route::kFromSeconds;
  return from.id() == Id::TIMESTAMP_NS ? Route::kFromNanoseconds : Route::kDuck;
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
    if (from.id() == Id::SQLNULL) return;
    const std::vector<LogicalType> sources = ChildTypes(from);
    const std::vector<LogicalType> targets = ChildTypes(to);
    bool allowed = true;
    if (!sources.empty() || !targets.empty()) {
      allowed = (from.id() == to.id() && sources.size() == targets.size()) ||
                (to.id() == Id::VARCHAR && !is_store()) || from.IsJSONType() ||
                from.id() == Id::ARRAY;
    } else if (is_store() && from.id() != Id::VARCHAR && to.id() != Id::VARCHAR) {
      allowed =
          from.IsNumeric() == to.IsNumeric() && (from.id() == Id::TIME) == (to.id() == Id::TIME);
    }
    if (!allowed)
      throw Invalid("type {} does not convert to {}", SparkTypeName(from), SparkTypeName(to));
    for (size_t i = 0; from.id() == to.id() && i < targets.size(); ++i) {
      CheckTypes(sources[SourceChild(from, to, i)], targets[i]);
    }
  }

  // A struct whose names are all foreign, such as struct(1, 2), still goes by position.
  size_t SourceChild(const LogicalType& from, const LogicalType& to, size_t child) const {
    if (mode_ != "store by name" || to.id() != Id::STRUCT) return child;
    const auto& sources = duckdb::StructType::GetChildTypes(from);
    const auto& targets = duckdb::StructType::GetChildTypes(to);
    const auto find = [&](const auto& target) -> size_t {
      const auto same = [&](const auto& source) {
        return EqualsIgnoreCase(source.first, target.first);
      };
      return std::ranges::find_if(sources, same) - sources.begin();
    };
    if (find(targets[child]) < sources.size()) return find(targets[child]);
    if (std::ranges::any_of(targets,
                            [&](const auto& other) { return find(other) < sources.size(); })) {
      throw Invalid("the struct has no field {}", targets[child].first);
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

  Vector DuckCast(Vector& source, const LogicalType& type, idx_t count) const {
    Vector target(type, count);
    DuckCast(source, target, count);
    return target;
  }

  // Applies `step` to each value, giving `type`, and lets DuckDB cast that to the target.
  template <typename From, typename To, typename Step>
  void Through(Vector& source, const LogicalType& type, Vector& target, idx_t count,
               const Step& step) const {
    source.Flatten(count);
    Vector middle(type, count);
    UnaryExecutor::ExecuteWithNulls<From, To>(
        source, middle, count, [&](From value, duckdb::ValidityMask& validity, idx_t row) {
          const std::optional<To> result = step(value);
          if (!result) validity.SetInvalid(row);
          return result.value_or(To());
        });
    DuckCast(middle, target, count);
  }

  std::optional<int64_t> Parse(const duckdb::string_t& text, const LogicalType& to) const {
    const std::optional<int64_t> value = ParseInteger(Trim({text.GetData(), text.GetSize()}));
    if (!value && !is_try())
      throw Invalid("'{}' is not a valid {}", text.GetString(), SparkTypeName(to));
    return value;
  }

  void Truncate(Vector& source, Vector& target, idx_t count) const {
    if (source.GetType().IsFloating()) {
      Vector wide = DuckCast(source, LogicalType::DOUBLE, count);
      Through<double, double>(wide, wide.GetType(), target, count,
                              [](double x) { return std::trunc(x); });
      return;
    }
    const int scale = duckdb::DecimalType::GetScale(source.GetType());
    const duckdb::hugeint_t unit = ToHugeint(PowerOfTen(scale));
    Vector wide = DuckCast(source, LogicalType::DECIMAL(38, scale), count);
    Through<duckdb::hugeint_t, duckdb::hugeint_t>(wide, LogicalType::HUGEINT, target, count,
                                                  [&](duckdb::hugeint_t x) { return x / unit; });
  }

  void ToText(Vector& source, Vector& target, idx_t count) const {
    const Cells cells = RenderForCast(context_, source, count);
    for (idx_t row = 0; row < count; ++row) {
      if (!cells[row]) {
        duckdb::FlatVector::SetNull(target, row, true);
        continue;
      }
      duckdb::FlatVector::GetData<duckdb::string_t>(target)[row] =
          duckdb::StringVector::AddString(target, *cells[row]);
    }
  }

  void Convert(Vector& source, Vector& target, idx_t count) const {
    const LogicalType& from = source.GetType();
    const LogicalType& to = target.GetType();
    const LogicalType seconds = LogicalType::DECIMAL(18, 6);
    switch (RouteOf(from, to)) {
      case Route::kDuck:
        return DuckCast(source, target, count);
      case Route::kNested:
        return ConvertNested(source, target, count, [&](size_t i, Vector& child, idx_t size) {
          Convert(Child(source, SourceChild(from, to, i)), child, size);
        });
      case Route::kToText:
        return ToText(source, target, count);
      case Route::kBytes:
        return Reinterpret(source, target, count);
      case Route::kTruncate:
        return Truncate(source, target, count);
      case Route::kParseInteger:
        return Through<duckdb::string_t, int64_t>(
            source, LogicalType::BIGINT, target, count,
            [&](const duckdb::string_t& text) { return Parse(text, to); });
      case Route::kThroughText: {
        Vector wide = DuckCast(source, LogicalType::DOUBLE, count);
        Vector text(LogicalType::VARCHAR, count);
        ToText(wide, text, count);
        return DuckCast(text, target, count);
      }
      case Route::kToSeconds:
        return Through<int64_t, int64_t>(
            source, to.IsIntegral() ? LogicalType::BIGINT : seconds, target, count,
            [&](int64_t micros) {
              return to.IsIntegral() ? FloorDiv(micros, kMicrosPerSecond) : micros;
            });
      case Route::kFromSeconds: {
        Vector micros = DuckCast(source, seconds, count);
        return Reinterpret(micros, target, count);
      }
      case Route::kFromNanoseconds:
        return Through<int64_t, int64_t>(
            source, LogicalType::TIMESTAMP, target, count, [&](int64_t nanos) {
              if (is_store() && nanos % 1000 != 0) {
                throw Invalid("a timestamp has nanoseconds, which would be lost")
                    .WithHint("CAST it AS TIMESTAMP_NTZ to drop them");
              }
              return FloorDiv<int64_t>(nanos, 1000);
            });
    }
  }

  duckdb::ClientContext& context_;
  std::string mode_;
  std::string column_;
};

}  // namespace

duckdb::ScalarFunction CastFunction() {
  const auto run = [](duckdb::DataChunk& input, duckdb::ExpressionState& state, Vector& result) {
    Caster(state.GetContext(), state.expr.Cast<duckdb::BoundFunctionExpression>().children)
        .Run(input.data[0], result, input.size());
  };
  const auto bind = [](duckdb::ClientContext& context, duckdb::ScalarFunction& function,
                       Arguments& arguments) -> duckdb::unique_ptr<duckdb::FunctionData> {
    function.return_type = arguments[1]->return_type;
    Guarded(
        [&] { Caster(context, arguments).Check(arguments[0]->return_type, function.return_type); });
    return nullptr;
  };
  duckdb::ScalarFunction function = GenericFunction("bergy_cast", 4, run, bind);
  function.bind_expression =
      [](duckdb::FunctionBindExpressionInput& input) -> duckdb::unique_ptr<duckdb::Expression> {
    const Caster caster(input.context, input.children);
    const LogicalType& from = input.children[0]->return_type;
    const LogicalType& to = input.children[1]->return_type;
    // A cast into a column stays ours if it can fail, so that the error names the column.
    if (RouteOf(from, to) != Route::kDuck || (caster.is_store() && from != to)) return nullptr;
    return duckdb::BoundCastExpression::AddCastToType(input.context, std::move(input.children[0]),
                                                      to, caster.is_try());
  };
  return function;
}

}  // namespace bergy
