// Puts operators in the place of calls of Python, once the plan is otherwise final.

#include <algorithm>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/parallel/meta_pipeline.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/column_binding_map.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_unnest_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_extension_operator.hpp>
#include <duckdb/planner/operator/logical_filter.hpp>
#include <duckdb/planner/operator/logical_limit.hpp>
#include <duckdb/planner/operator/logical_unnest.hpp>
#include <ranges>

#include "duck/python/exchange.h"

namespace bergy {
namespace {

using Plan = duckdb::unique_ptr<duckdb::LogicalOperator>;
using Computation = duckdb::unique_ptr<duckdb::Expression>;
using TaskCount = std::shared_ptr<std::atomic<size_t>>;
using enum duckdb::LogicalOperatorType;

class PhysicalPython final : public duckdb::PhysicalOperator {
 public:
  PhysicalPython(duckdb::PhysicalPlan& plan, const duckdb::LogicalOperator& node, PythonStep step)
      : PhysicalOperator(plan, duckdb::PhysicalOperatorType::EXTENSION, node.types,
                         node.estimated_cardinality),
        step_(std::move(step)) {}

  std::string GetName() const override { return "PYTHON"; }

  // Rows come out long after they went in, so a sink could not tell where each thread's belong.
  void BuildPipelines(duckdb::Pipeline& current, duckdb::MetaPipeline& all) override {
    needs_order_ = !all.GetSink() || all.GetSink()->RequiredPartitionInfo().AnyRequired();
    PhysicalOperator::BuildPipelines(current, all);
  }

  bool ParallelOperator() const override { return !needs_order_ && !step_.binding.has_groups; }
  bool RequiresFinalExecute() const override { return true; }

  duckdb::unique_ptr<duckdb::OperatorState> GetOperatorState(
      duckdb::ExecutionContext& context) const override {
    return duckdb::make_uniq<PythonExchange>(context.client, step_);
  }

  duckdb::OperatorResultType Execute(duckdb::ExecutionContext& /*context*/,
                                     duckdb::DataChunk& input, duckdb::DataChunk& out,
                                     duckdb::GlobalOperatorState& /*all*/,
                                     duckdb::OperatorState& own) const override {
    return Guarded([&] { return own.Cast<PythonExchange>().Pass(input, out); })
               ? duckdb::OperatorResultType::HAVE_MORE_OUTPUT
               : duckdb::OperatorResultType::NEED_MORE_INPUT;
  }

  duckdb::OperatorFinalizeResultType FinalExecute(duckdb::ExecutionContext& /*context*/,
                                                  duckdb::DataChunk& out,
                                                  duckdb::GlobalOperatorState& /*all*/,
                                                  duckdb::OperatorState& own) const override {
    return Guarded([&] { return own.Cast<PythonExchange>().Finish(out); })
               ? duckdb::OperatorFinalizeResultType::HAVE_MORE_OUTPUT
               : duckdb::OperatorFinalizeResultType::FINISHED;
  }

 private:
  PythonStep step_;
  bool needs_order_ = true;
};

// It has the columns of its input, and then the result.
class LogicalPython final : public duckdb::LogicalExtensionOperator {
 public:
  LogicalPython(duckdb::Expression& call, duckdb::TableIndex index, LogicalType type, Plan input)
      : result(index, duckdb::ProjectionIndex(0)), type_(std::move(type)) {
    step.binding = *PythonBinding::Of(call);
    expressions = std::move(call.Cast<duckdb::BoundFunctionExpression>().GetChildrenMutable());
    expressions.erase(expressions.begin());
    children.push_back(std::move(input));
  }

  std::string GetExtensionName() const override { return kPythonName; }
  bool SupportSerialization() const override { return false; }

  duckdb::vector<duckdb::ColumnBinding> GetColumnBindings() override {
    duckdb::vector<duckdb::ColumnBinding> all = children[0]->GetColumnBindings();
    all.push_back(result);
    return all;
  }

  duckdb::PhysicalOperator& CreatePlan(duckdb::ClientContext& /*context*/,
                                       duckdb::PhysicalPlanGenerator& planner) override {
    duckdb::PhysicalOperator& input = planner.CreatePlan(*children[0]);
    step.operands = std::move(expressions);
    for (const idx_t column : step.kept) step.kept_types.push_back(types[column]);
    duckdb::PhysicalOperator& made = planner.Make<PhysicalPython>(*this, std::move(step));
    made.children.push_back(input);
    return made;
  }

  // Null for all of them.
  void Keep(const duckdb::column_binding_set_t* used) {
    const duckdb::vector<duckdb::ColumnBinding> all = children[0]->GetColumnBindings();
    for (idx_t i = 0; i < all.size(); ++i) {
      if (used == nullptr || used->contains(all[i])) step.kept.push_back(i);
    }
  }

  PythonStep step;
  const duckdb::ColumnBinding result;

 private:
  void ResolveTypes() override {
    types = children[0]->types;
    types.push_back(type_);
  }

  LogicalType type_;
};

bool CallsPython(const Computation& value) {
  bool calls = false;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundFunctionExpression>(
      *value, [&](const auto& call) { calls = calls || PythonBinding::Of(call) != nullptr; });
  return calls;
}

// Whether it may skip its operands after the first, for some rows.
bool IsConditional(const duckdb::Expression& value) {
  return value.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CASE ||
         value.GetExpressionClass() == duckdb::ExpressionClass::BOUND_CONJUNCTION ||
         value.GetExpressionType() == duckdb::ExpressionType::OPERATOR_COALESCE;
}

void NoteUses(duckdb::LogicalOperator& node, duckdb::column_binding_set_t& used) {
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(node, [&](Computation* value) {
    duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(
        **value, [&](const auto& column) { used.insert(column.Binding()); });
  });
}

idx_t WantedOfInput(const duckdb::LogicalOperator& node, idx_t wanted) {
  using enum duckdb::LimitNodeType;
  if (node.type != LOGICAL_LIMIT) return node.type == LOGICAL_PROJECTION ? wanted : UINT64_MAX;
  const auto& limit = node.Cast<duckdb::LogicalLimit>();
  if (limit.limit_val.Type() != CONSTANT_VALUE) return UINT64_MAX;
  return std::min(wanted, limit.limit_val.GetConstantValue()) +
         (limit.offset_val.Type() == UNSET ? 0 : limit.offset_val.GetConstantValue());
}

class Planter {
 public:
  explicit Planter(duckdb::OptimizerExtensionInput& input) : input_(input) {}

  // At most `wanted` of its rows will be used.
  void Visit(Plan& node, idx_t wanted = UINT64_MAX) {
    for (Plan& child : node->children) Visit(child, WantedOfInput(*node, wanted));
    if (node->type == LOGICAL_UNNEST) return ReplaceUnnest(node, wanted);
    if (node->type == LOGICAL_FILTER) return HoistFrom(node->Cast<duckdb::LogicalFilter>());
    if (node->type != LOGICAL_PROJECTION && node->type != LOGICAL_AGGREGATE_AND_GROUP_BY) return;
    std::vector<LogicalPython*> added;
    duckdb::LogicalOperatorVisitor::EnumerateExpressions(
        *node, [&](Computation* value) { Hoist(*value, node->children[0], added); });
    if (added.empty()) return;
    duckdb::column_binding_set_t used;
    NoteUses(*node, used);
    for (LogicalPython* each : std::views::reverse(added)) {
      each->Keep(&used);
      NoteUses(*each, used);
    }
  }

 private:
  LogicalPython& Plant(duckdb::Expression& call, duckdb::TableIndex index, const LogicalType& type,
                       Plan& rows) const {
    rows = duckdb::make_uniq<LogicalPython>(call, index, type, std::move(rows));
    auto& node = static_cast<LogicalPython&>(*rows);
    node.step.tasks = node.step.binding.function().has_state()
                          ? std::make_shared<std::atomic<size_t>>()
                          : stateless_tasks_;
    return node;
  }

  // Has `rows` compute the calls that `value` makes for every row.
  void Hoist(Computation& value, Plan& rows, std::vector<LogicalPython*>& added) const {
    if (value->GetExpressionType() == duckdb::ExpressionType::OPERATOR_TRY) return;
    bool is_first = true;
    duckdb::ExpressionIterator::EnumerateChildren(*value, [&](Computation& operand) {
      if (std::exchange(is_first, false) || !IsConditional(*value)) Hoist(operand, rows, added);
    });
    const PythonBinding* binding = PythonBinding::Of(*value);
    if (binding == nullptr || binding->function().gives_rows()) return;
    const LogicalType type = value->GetReturnType();
    added.push_back(&Plant(*value, input_.optimizer.binder.GenerateTableIndex(), type, rows));
    value = duckdb::make_uniq<duckdb::BoundColumnRefExpression>(value->GetName(), type,
                                                                added.back()->result);
  }

  // The other tests come first, since they are cheaper, and may be there to guard the function.
  void HoistFrom(duckdb::LogicalFilter& filter) const {
    if (std::ranges::none_of(filter.expressions, CallsPython)) return;
    Plan& rows = filter.children[0];
    if (filter.projection_map.empty()) {
      for (const size_t i : std::views::iota(size_t{0}, rows->GetColumnBindings().size()))
        filter.projection_map.emplace_back(i);
    }
    auto others = duckdb::make_uniq<duckdb::LogicalFilter>();
    for (Computation& test : std::exchange(filter.expressions, {}))
      (CallsPython(test) ? filter.expressions : others->expressions).push_back(std::move(test));
    if (!others->expressions.empty()) {
      others->children.push_back(std::move(rows));
      rows = std::move(others);
    }
    std::vector<LogicalPython*> added;
    Hoist(filter.expressions[0], rows, added);
    for (LogicalPython* each : added) each->Keep(nullptr);
  }

  void ReplaceUnnest(Plan& node, idx_t wanted) const {
    auto& unnest = node->expressions[0]->Cast<duckdb::BoundUnnestExpression>();
    const PythonBinding* binding = PythonBinding::Of(*unnest.Child());
    if (binding == nullptr || !binding->function().gives_rows()) return;
    Plan& rows = node->children[0];
    LogicalPython& made =
        Plant(*unnest.ChildMutable(), node->Cast<duckdb::LogicalUnnest>().unnest_index,
              unnest.GetReturnType(), rows);
    made.step.most_results = wanted;
    if (binding->has_groups)
      made.expressions.push_back(OrderKey(input_.context, made.expressions[0]->Copy()));
    if (binding->function().kind == spark::PythonFunction::Kind::kTable) made.Keep(nullptr);
    node = Plan(std::move(rows));
  }

  duckdb::OptimizerExtensionInput& input_;
  TaskCount stateless_tasks_ = std::make_shared<std::atomic<size_t>>();
};

}  // namespace

duckdb::OptimizerExtension PythonOperators() {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = [](duckdb::OptimizerExtensionInput& input, Plan& plan) {
    Planter(input).Visit(plan);
  };
  return extension;
}

}  // namespace bergy
