#include "duck/scan/pushdown.h"

#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/table_filter_functions.hpp>
#include <limits>

#include "duck/functions/functions.h"
#include "iceberg/spec/schema.h"

namespace bergy {
namespace {

using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::Value;
using enum Predicate::Op;

std::optional<Predicate::Op> OpOf(ExpressionType comparison) {
  switch (comparison) {
    case ExpressionType::COMPARE_EQUAL:
    case ExpressionType::COMPARE_IN:
      return kIn;
    case ExpressionType::COMPARE_NOTEQUAL:
    case ExpressionType::COMPARE_NOT_IN:
      return kNotIn;
    case ExpressionType::COMPARE_LESSTHAN:
      return kLess;
    case ExpressionType::COMPARE_LESSTHANOREQUALTO:
      return kLessOrEqual;
    case ExpressionType::COMPARE_GREATERTHAN:
      return kGreater;
    case ExpressionType::COMPARE_GREATERTHANOREQUALTO:
      return kGreaterOrEqual;
    case ExpressionType::OPERATOR_IS_NULL:
      return kIsNull;
    case ExpressionType::OPERATOR_IS_NOT_NULL:
      return kNotNull;
    default:
      return std::nullopt;
  }
}

const Value* ConstantOf(const Expression& expression) {
  return expression.GetExpressionClass() == ExpressionClass::BOUND_CONSTANT
             ? &expression.Cast<duckdb::BoundConstantExpression>().GetValue()
             : nullptr;
}

// Whether a cast keeps every value as it is. One that may overflow is not DuckDB's, so it never
// comes here.
bool Widens(const LogicalType& from, const LogicalType& to) {
  const auto scale = [](const LogicalType& type) {
    if (type.id() == LogicalTypeId::DECIMAL) return int{duckdb::DecimalType::GetScale(type)};
    return type.IsIntegral() ? 0 : -1;
  };
  return (scale(from) >= 0 && scale(to) >= scale(from)) ||
         (to.id() == LogicalTypeId::DOUBLE &&
          (from.id() == LogicalTypeId::FLOAT || from.id() == LogicalTypeId::INTEGER));
}

// With `negated`, each function here gives the rows where its expression is false.
class Translator {
 public:
  Translator(const ColumnResolver& resolve, bool strict) : resolve_(resolve), strict_(strict) {}

  Predicate Translate(const Expression& expression, bool negated) const {
    switch (expression.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONSTANT:
        return FromDuck(*ConstantOf(expression)) == Literal(!negated) ? AllOf({}) : AnyOf({});
      case ExpressionClass::BOUND_CONJUNCTION: {
        std::vector<Predicate> operands;
        for (const auto& child :
             expression.Cast<duckdb::BoundConjunctionExpression>().GetChildren()) {
          operands.push_back(Translate(*child, negated));
        }
        const bool all =
            (expression.GetExpressionType() == ExpressionType::CONJUNCTION_AND) != negated;
        return all ? AllOf(std::move(operands)) : AnyOf(std::move(operands));
      }
      case ExpressionClass::BOUND_OPERATOR: {
        const auto& children = expression.Cast<duckdb::BoundOperatorExpression>().GetChildren();
        if (expression.GetExpressionType() == ExpressionType::OPERATOR_NOT)
          return Translate(*children[0], !negated);
        if (expression.GetExpressionType() == ExpressionType::OPERATOR_COALESCE &&
            children.size() == 1)
          return Translate(*children[0], negated);
        return Call(OpOf(expression.GetExpressionType()), children, negated);
      }
      case ExpressionClass::BOUND_FUNCTION:
        return Function(expression.Cast<duckdb::BoundFunctionExpression>(), negated);
      default:
        return Leaf(expression, kIn, {Value::BOOLEAN(true)}, negated);
    }
  }

 private:
  Predicate Unknown() const { return strict_ ? AnyOf({}) : AllOf({}); }

  Predicate Function(const duckdb::BoundFunctionExpression& call, bool negated) const {
    const Arguments& operands = call.GetChildren();
    const duckdb::Identifier& name = call.Function().GetName();
    if (duckdb::BoundComparisonExpression::IsComparison(call))
      return Comparison(*operands[0], call.GetExpressionType(), *operands[1], negated);
    if (call.GetExpressionType() == ExpressionType::COMPARE_BETWEEN) {
      using Between = duckdb::BoundBetweenExpression;
      std::vector<Predicate> ends = {
          Comparison(*operands[0], Between::LowerComparisonType(call), *operands[1], negated),
          Comparison(*operands[0], Between::UpperComparisonType(call), *operands[2], negated)};
      return negated ? AnyOf(std::move(ends)) : AllOf(std::move(ends));
    }
    // A scan may leave out the rows that fail an optional filter, or keep them.
    if (const auto optional = duckdb::ExpressionFilter::GetOptionalFilterChild(call))
      return Translate(*optional, negated);
    // How far the rows that an ORDER BY with a LIMIT has found so far reach.
    if (name == duckdb::DynamicFilterScalarFun::NAME) {
      const auto& bound = call.BindInfo()->Cast<duckdb::DynamicFilterFunctionData>().filter_data;
      return bound && bound->initialized ? Translate(*bound->ToExpression(*operands[0]), negated)
                                         : Unknown();
    }
    if (name == "prefix" || name == "starts_with") return Call(kStartsWith, operands, negated);
    if (name == "isnan") {
      const Value nan = Value::DOUBLE(std::numeric_limits<double>::quiet_NaN());
      return Leaf(*operands[0], kIn, {nan.DefaultCastAs(operands[0]->GetReturnType())}, negated);
    }
    return Leaf(call, kIn, {Value::BOOLEAN(true)}, negated);
  }

  // A column, or a field within structs.
  const Field* Column(const Expression& expression) const {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION)
      return resolve_(expression);
    const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
    if (call.Function().GetName() != "struct_extract") return nullptr;
    const Field* parent = Column(*call.GetChildren()[0]);
    const Value* key = ConstantOf(*call.GetChildren()[1]);
    if (parent == nullptr || key == nullptr || key->type().id() != LogicalTypeId::VARCHAR)
      return nullptr;
    return FindChild(parent->type.fields, duckdb::StringValue::Get(*key));
  }

  Predicate Call(std::optional<Predicate::Op> op, const Arguments& arguments, bool negated) const {
    if (!op) return Unknown();
    std::vector<Value> values;
    for (size_t i = 1; i < arguments.size(); ++i) {
      const Value* value = ConstantOf(*arguments[i]);
      if (value == nullptr) return Unknown();
      values.push_back(*value);
    }
    return Leaf(*arguments[0], *op, values, negated);
  }

  Predicate Comparison(const Expression& left, ExpressionType type, const Expression& right,
                       bool negated) const {
    const Value* value = ConstantOf(right);
    if (value == nullptr) {
      if (ConstantOf(left) == nullptr) return Unknown();
      return Comparison(right, duckdb::FlipComparisonExpression(type), left, negated);
    }
    if (const std::optional<Predicate::Op> op = OpOf(type))
      return Leaf(left, *op, {*value}, negated);
    if (type != ExpressionType::COMPARE_DISTINCT_FROM &&
        type != ExpressionType::COMPARE_NOT_DISTINCT_FROM) {
      return Unknown();
    }
    const bool distinct = (type == ExpressionType::COMPARE_DISTINCT_FROM) != negated;
    if (value->IsNull()) return Leaf(left, kIsNull, {}, distinct);
    const Predicate compared = Leaf(left, kIn, {*value}, distinct);
    return distinct ? AnyOf({compared, Leaf(left, kIsNull, {}, false)}) : compared;
  }

  Predicate Leaf(const Expression& subject, Predicate::Op op, const std::vector<Value>& values,
                 bool negated) const {
    if (negated) op = Opposite(op);
    const bool is_cast = CastOperand(subject) != nullptr;
    const Expression& inner = is_cast ? *CastOperand(subject) : subject;
    const Field* column = Column(inner);
    if (column == nullptr || column->type.is_nested()) return Unknown();
    for (const Value& value : values) {
      if (value.type() != subject.GetReturnType()) return Unknown();
    }
    if (is_cast && !Widens(inner.GetReturnType(), subject.GetReturnType())) return Unknown();
    return Narrowed(*column, inner.GetReturnType(), op, values);
  }

  // Casts the constants to the column's type. One that has to be rounded lies between two of the
  // column's values: it equals neither, and as a bound the one that it rounds to will do.
  Predicate Narrowed(const Field& column, const LogicalType& type, Predicate::Op op,
                     const std::vector<Value>& values) const {
    std::vector<Literal> literals;
    for (const Value& value : values) {
      std::string failure;
      const std::optional<Value> narrow = value.DefaultTryCastAs(type, &failure);
      if (!narrow) {
        if (op == kIn || op == kNotIn) continue;
        return Unknown();
      }
      const Value back = narrow->DefaultTryCastAs(value.type(), &failure).value_or(Value());
      if (value.type() != type && !Value::NotDistinctFrom(back, value)) {
        if (op == kIn || op == kNotIn) continue;
        if (back.IsNull()) return Unknown();
        const Predicate::Op below = back > value ? kLess : kLessOrEqual;
        op = op == kLess || op == kLessOrEqual ? below : Opposite(below);
      }
      literals.push_back(FromDuck(*narrow));
    }
    return Test(column.id, op, std::move(literals));
  }

  const ColumnResolver& resolve_;
  bool strict_;
};

}  // namespace

ColumnResolver ResolverFor(const duckdb::LogicalGet& scan, const std::vector<Field>& columns) {
  return [&](const Expression& expression) -> const Field* {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_COLUMN_REF) return nullptr;
    const auto& column = expression.Cast<duckdb::BoundColumnRefExpression>();
    if (column.Depth() > 0 || column.Binding().table_index != scan.table_index) return nullptr;
    const idx_t position = scan.GetColumnIds()[column.Binding().column_index].GetPrimaryIndex();
    return position < columns.size() ? &columns[position] : nullptr;
  };
}

Predicate ToPredicate(const Expression& filter, const ColumnResolver& resolve) {
  return Translator(resolve, false).Translate(filter, false);
}

Predicate ToPredicate(const duckdb::TableFilter& filter, const Field& column, bool strict) {
  const ColumnResolver resolve = [&](const Expression& expression) {
    return expression.GetExpressionClass() == ExpressionClass::BOUND_REF ? &column : nullptr;
  };
  const auto test = filter.ToExpression(duckdb::BoundReferenceExpression(ToDuck(column.type), 0));
  return Translator(resolve, strict).Translate(*test, false);
}

Predicate ToStrictPredicate(const Expression& filter, const ColumnResolver& resolve) {
  return Translator(resolve, true).Translate(filter, false);
}

}  // namespace bergy
