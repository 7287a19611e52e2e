#include <algorithm>
#include <duckdb/parser/common_table_expression_info.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/constant_expression.hpp>
#include <duckdb/parser/expression/star_expression.hpp>
#include <duckdb/parser/query_node/recursive_cte_node.hpp>
#include <duckdb/parser/query_node/set_operation_node.hpp>
#include <duckdb/parser/tableref/basetableref.hpp>
#include <duckdb/parser/tableref/emptytableref.hpp>
#include <duckdb/parser/tableref/expressionlistref.hpp>
#include <duckdb/parser/tableref/joinref.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>
#include <set>

#include "duck/print/printer.h"
#include "duck/print/rewrites.h"
#include "duck/scan/frame.h"
#include "duck/spark_values.h"
#include "spark/plan/build_relations.h"
#include "spark/plan/ranges/plain_ranges.h"

namespace bergy {
namespace {

using bound::ColumnId;
using duckdb::ConstantExpression;
using duckdb::Identifier;
using duckdb::make_uniq;
using duckdb::unique_ptr;

// A table of a WITH clause is written out for each use, if it depends on the query around it.
constexpr int64_t kMostBlocks = 1'000'000;

constexpr auto kJoinTypes =
    std::to_array({duckdb::JoinType::INNER, duckdb::JoinType::LEFT, duckdb::JoinType::RIGHT,
                   duckdb::JoinType::OUTER, duckdb::JoinType::SEMI, duckdb::JoinType::ANTI});
constexpr auto kSetOperations =
    std::to_array({duckdb::SetOperationType::UNION, duckdb::SetOperationType::INTERSECT,
                   duckdb::SetOperationType::EXCEPT});

unique_ptr<duckdb::SelectStatement> StatementOf(unique_ptr<duckdb::QueryNode> node) {
  auto statement = make_uniq<duckdb::SelectStatement>();
  statement->node = std::move(node);
  return statement;
}

unique_ptr<duckdb::TableRef> Subquery(unique_ptr<duckdb::QueryNode> query,
                                      duckdb::vector<Identifier> names = {}) {
  auto table = make_uniq<duckdb::SubqueryRef>(StatementOf(std::move(query)));
  table->column_name_alias = std::move(names);
  return table;
}

unique_ptr<duckdb::TableRef> Calling(Printer::Parsed function) {
  auto table = make_uniq<duckdb::TableFunctionRef>();
  table->function = std::move(function);
  return table;
}

unique_ptr<duckdb::TableRef> Named(const Identifier& name, duckdb::vector<Identifier> columns) {
  auto table = make_uniq<duckdb::BaseTableRef>();
  table->SetTable(name);
  table->column_name_alias = std::move(columns);
  return table;
}

void Define(duckdb::CommonTableExpressionMap& tables, const Identifier& name,
            unique_ptr<duckdb::QueryNode> query) {
  auto table = make_uniq<duckdb::CommonTableExpressionInfo>();
  table->query_node = std::move(query);
  tables.map[name] = std::move(table);
}

bool CallsPython(const bound::Expr& value) {
  const auto* native = value->If<bound::Native>();
  return (native != nullptr && native->python) || std::ranges::any_of(value->operands, CallsPython);
}

// A HAVING names the aggregates, and DuckDB then binds each again.
bool TakesHaving(const bound::Relation& relation) {
  const auto is_plain = [](const bound::Expr& value) {
    return !value->is_random && !value->has_subquery && !CallsPython(value);
  };
  const auto* groups = relation.If<bound::Aggregate>();
  return groups != nullptr && std::ranges::all_of(groups->calls, [&](const bound::Summary& call) {
           return std::holds_alternative<std::string>(call.function) && !call.filter &&
                  call.order.empty() && std::ranges::all_of(call.arguments, is_plain);
         });
}

Identifier RecursionName(ColumnId first) {
  return Identifier(fmt::format("recursion {}", static_cast<int64_t>(first)));
}

}  // namespace

unique_ptr<duckdb::SelectStatement> Printer::Statement(const bound::Query& query) {
  Select node = Query(query);
  node->cte_map = std::move(common_tables_);
  return StatementOf(std::move(node));
}

unique_ptr<duckdb::SelectStatement> Printer::AllColumnsOf(const bound::TableFunction& call) {
  Select node = make_uniq<duckdb::SelectNode>();
  node->from_table = CallOf(call);
  node->select_list.push_back(make_uniq<duckdb::StarExpression>());
  return StatementOf(std::move(node));
}

Printer::Select Printer::Query(const bound::Query& query) {
  std::vector<ColumnId> ids;
  for (const bound::Column& column : query.columns) {
    Use(column.id, column.name);
    ids.push_back(column.id);
  }
  // A column that comes twice must still be computed once.
  const bool repeats = std::set(ids.begin(), ids.end()).size() < ids.size();
  Block block = Rows(*query.rows);
  return Closed(repeats && !block.computed.empty() ? Nested(std::move(block)) : std::move(block),
                ids);
}

// Gives a block that has come no further than `latest`.
Printer::Block Printer::Rows(const bound::Relation& relation, Block::Stage latest) {
  if (++blocks_ > kMostBlocks) throw Invalid("the statement has more than {} steps", kMostBlocks);
  const size_t uses = first_uses_.size();
  Block block =
      std::visit([&](const auto& node) { return Of(node, relation); }, relation.operation);
  std::erase_if(block.passed,
                [&](ColumnId id) { return !IsUsed(id) || first_uses_.at(id) >= uses; });
  return block.stage > latest ? Nested(std::move(block)) : std::move(block);
}

Printer::Block Printer::Reading(Table table, const std::vector<bound::Column>& columns) {
  Block block;
  table->alias = Identifier(fmt::format("t{}", ++blocks_));
  block.node->from_table = std::move(table);
  for (const bound::Column& column : columns) block.passed.push_back(column.id);
  return block;
}

Printer::Block Printer::Nested(Block block) {
  std::vector<ColumnId> all = block.passed;
  for (const auto& [id, value] : block.computed) all.push_back(id);
  Block outer = Reading(Subquery(Closed(std::move(block), all)), {});
  outer.passed = std::move(all);
  return outer;
}

Printer::Table Printer::AsTable(Block block) {
  if (block.node->from_table->type == duckdb::TableReferenceType::EMPTY_FROM)
    block = Nested(std::move(block));
  return std::move(block.node->from_table);
}

Printer::Select Printer::Closed(Block block, const std::vector<ColumnId>& columns) {
  std::unordered_map<ColumnId, Parsed> computed;
  for (auto& [id, value] : block.computed) computed.emplace(id, std::move(value));
  auto& list = block.node->select_list;
  for (const ColumnId id : columns) {
    const auto found = computed.find(id);
    if (found == computed.end()) {
      list.push_back(make_uniq<duckdb::ColumnRefExpression>(NameOf(id)));
    } else {
      list.emplace_back(std::move(found->second))->SetAlias(NameOf(id));
    }
  }
  if (list.empty()) list.push_back(ConstantExpression::Boolean(true));
  return std::move(block.node);
}

Printer::Block Printer::Attached(const char* function, const bound::Relation& relation,
                                 const std::vector<bound::Column>& columns) {
  AttachedRows& rows = sources_.rows.emplace_back(relation);
  rows.names = NamesOf(columns);
  for (const bound::Column& column : columns) rows.types.push_back(ToDuck(column.type));
  if (columns.empty()) {
    rows.names.emplace_back("nothing");
    rows.types.emplace_back(LogicalType::BOOLEAN);
  }
  return Reading(
      Calling(Function(function, ConstantExpression::Integer(std::ssize(sources_.rows) - 1))),
      columns);
}

Printer::Block Printer::Computing(const bound::Relation& input, Computed computed) {
  if (computed.empty()) return Rows(input);
  Block block = Rows(input, Block::Stage::kWhere);
  block.computed = std::move(computed);
  block.stage = Block::Stage::kComputed;
  return block;
}

Printer::Table Printer::CallOf(const bound::TableFunction& call) {
  duckdb::vector<Parsed> arguments;
  for (const bound::Expr& argument : call.arguments) arguments.push_back(ForDuck(argument));
  return Calling(Function(call.name, std::move(arguments)));
}

Printer::Block Printer::Of(const bound::OneRow& /*node*/, const bound::Relation& /*relation*/) {
  Block block;
  block.node->from_table = make_uniq<duckdb::EmptyTableRef>();
  return block;
}

Printer::Block Printer::Of(const bound::Scan& node, const bound::Relation& /*relation*/) {
  sources_.tables.emplace_back(*node.table, node.table->MetadataColumns(), NamesOf(node.columns));
  return Reading(Calling(Function(kTableScanName,
                                  ConstantExpression::Integer(std::ssize(sources_.tables) - 1))),
                 node.columns);
}

Printer::Block Printer::Of(const bound::Literals& node, const bound::Relation& relation) {
  return Attached(kLiteralsScanName, relation, node.columns);
}

Printer::Block Printer::Of(const bound::Values& node, const bound::Relation& /*relation*/) {
  auto table = make_uniq<duckdb::ExpressionListRef>();
  for (const std::vector<bound::Expr>& row : node.rows) {
    auto& cells = table->values.emplace_back();
    for (const bound::Expr& cell : row) cells.push_back(Value(cell));
  }
  table->expected_names = NamesOf(node.columns);
  Block block = Reading(std::move(table), node.columns);
  block.stage = Block::Stage::kWhere;  // it cannot be a side of a join by itself
  return block;
}

Printer::Block Printer::Of(const bound::External& node, const bound::Relation& relation) {
  const bound::RowSource* source = node.source.get();
  return Attached(dynamic_cast<const Scratch*>(source) != nullptr ? kScratchScanName
                  : dynamic_cast<const Frame*>(source) != nullptr ? kFrameScanName
                                                                  : kFeedScanName,
                  relation, node.columns);
}

Printer::Block Printer::Of(const bound::TableFunction& node, const bound::Relation& /*relation*/) {
  Table table = CallOf(node);
  table->column_name_alias = NamesOf(node.columns);
  Block block = Reading(std::move(table), node.columns);
  if (node.name == "range") return block;
  // The others may give types that Spark lacks.
  block.passed.clear();
  for (const bound::Column& column : node.columns) {
    if (IsUsed(column.id))
      block.computed.emplace_back(column.id, Typed(Use(column.id, column.name), column.type));
  }
  block.stage = Block::Stage::kComputed;
  return block;
}

Printer::Block Printer::Of(const bound::Project& node, const bound::Relation& relation) {
  Computed computed;
  for (const auto& [column, value] : node.items) {
    if (IsUsed(column.id)) computed.emplace_back(column.id, Value(value));
  }
  return Computing(*relation.inputs[0], std::move(computed));
}

Printer::Block Printer::Of(const bound::Filter& node, const bound::Relation& relation) {
  if (node.condition->is_random) return Rows(*DrawnFirst(relation.inputs[0], node.condition));
  bound::Expr test = node.condition;
  bound::Rel input = relation.inputs[0];
  if (optimizes_) {
    test = bound::WithPlainRanges(test, {input}, *sources_.zone);
    input = bound::WithInnerRanges(input, test, *sources_.zone);
  }
  Parsed condition = Value(test, true);
  Block block = Rows(*input);
  // DuckDB plans as if a WHERE that can fail kept all the rows of a subquery, but not so a HAVING.
  if (optimizes_ && block.stage == Block::Stage::kComputed && TakesHaving(*input) &&
      !test->has_subquery) {
    block.node->having = std::move(condition);
    return Nested(std::move(block));
  }
  if (block.stage > Block::Stage::kFrom) block = Nested(std::move(block));
  block.node->where_clause = std::move(condition);
  block.stage = Block::Stage::kWhere;
  return block;
}

Printer::Block Printer::Of(const bound::Join& node, const bound::Relation& relation) {
  const bool is_cross = node.kind == bound::Join::Kind::kInner && !node.condition;
  auto join = make_uniq<duckdb::JoinRef>(is_cross ? duckdb::JoinRefType::CROSS
                                                  : duckdb::JoinRefType::REGULAR);
  join->type = kJoinTypes[static_cast<size_t>(node.kind)];
  if (!is_cross) join->condition = ConstantExpression::Boolean(true);
  if (const bound::Expr& on = node.condition) {
    join->condition =
        Value(optimizes_ ? bound::WithPlainRanges(on, relation.inputs, *sources_.zone) : on, true);
  }
  // The right side comes first, since it may use columns of the left.
  Block right = Rows(*relation.inputs[1], Block::Stage::kFrom);
  Block left = Rows(*relation.inputs[0], Block::Stage::kFrom);
  if (node.is_lateral && right.node->from_table->type != duckdb::TableReferenceType::SUBQUERY)
    right = Nested(std::move(right));
  Block block;
  block.passed = left.passed;
  if (node.kind < bound::Join::Kind::kSemi)
    block.passed.insert(block.passed.end(), right.passed.begin(), right.passed.end());
  join->left = AsTable(std::move(left));
  join->right = AsTable(std::move(right));
  block.node->from_table = std::move(join);
  return block;
}

Printer::Block Printer::Of(const bound::Aggregate& node, const bound::Relation& relation) {
  // The distinct rows of a recursion end as soon as a step gives no new one.
  const auto* loop = relation.inputs[0]->If<bound::Recursion>();
  if (loop != nullptr && node.calls.empty() && node.keys.size() == loop->columns.size())
    return Loop(*loop, false);
  Computed computed = Results(node.calls);
  duckdb::GroupByNode groups;
  for (const bound::Column& key : node.keys)
    groups.group_expressions.push_back(Use(key.id, key.name));
  for (const std::vector<size_t>& set : node.sets) {
    duckdb::GroupingSet& keys = groups.grouping_sets.emplace_back();
    for (const size_t key : set) keys.emplace(key);
  }
  if (node.sets.empty() && !node.keys.empty()) groups.grouping_sets.emplace_back();
  for (size_t key = 0; node.sets.empty() && key < node.keys.size(); ++key)
    groups.grouping_sets[0].emplace(key);
  Block block = Rows(*relation.inputs[0], Block::Stage::kWhere);
  block.node->groups = std::move(groups);
  block.computed = std::move(computed);
  block.passed.clear();
  for (const bound::Column& key : node.keys) block.passed.push_back(key.id);
  block.stage = Block::Stage::kComputed;
  if (!node.keys.empty()) return block;
  // Without an aggregate in its list, DuckDB would give a row for each of the input's.
  if (block.computed.empty())
    block.computed.emplace_back(bound::NewColumn("rows", {}).id,
                                Function("count_star", duckdb::vector<Parsed>()));
  return Nested(std::move(block));
}

Printer::Block Printer::Of(const bound::Window& node, const bound::Relation& relation) {
  // DuckDB refuses a volatile function among the keys.
  bound::Rel input = relation.inputs[0];
  std::vector<bound::Summary> calls = node.calls;
  const auto compute = [&](bound::Expr& key) {
    if (CallsPython(key)) key = bound::Ref(bound::Compute(input, key));
  };
  for (bound::Summary& call : calls) {
    std::ranges::for_each(call.over->partitions, compute);
    std::ranges::for_each(call.over->order, compute, &bound::SortKey::value);
  }
  return Computing(*input, Results(calls));
}

Printer::Block Printer::Of(const bound::Unnest& node, const bound::Relation& relation) {
  Computed computed;
  NameOf(node.item.id, node.item.name);
  computed.emplace_back(node.item.id, Function("unnest", Value(node.array)));
  // The call must stay in a select list, even if nothing uses the item.
  return Nested(Computing(*relation.inputs[0], std::move(computed)));
}

Printer::Block Printer::Of(const bound::Sort& node, const bound::Relation& relation) {
  auto order = make_uniq<duckdb::OrderModifier>();
  order->orders = Keys(node.keys);
  Block block = Rows(*relation.inputs[0], Block::Stage::kWhere);
  block.node->modifiers.push_back(std::move(order));
  block.stage = Block::Stage::kSorted;
  return block;
}

Printer::Block Printer::Of(const bound::Limit& node, const bound::Relation& relation) {
  auto limit = make_uniq<duckdb::LimitModifier>();
  constexpr int64_t kMostRows = int64_t{1} << 61;  // DuckDB refuses far more
  if (node.count) limit->limit = ConstantExpression::Integer(std::min(*node.count, kMostRows));
  if (node.skipped > 0)
    limit->offset = ConstantExpression::Integer(std::min(node.skipped, kMostRows));
  Block block = Rows(*relation.inputs[0], Block::Stage::kSorted);
  block.node->modifiers.push_back(std::move(limit));
  block.stage = Block::Stage::kLimited;
  return block;
}

Printer::Block Printer::Of(const bound::Sample& node, const bound::Relation& relation) {
  Block block = Rows(*relation.inputs[0], Block::Stage::kFrom);
  auto& sample = block.node->sample = make_uniq<duckdb::SampleOptions>(1);
  sample->sample_size = duckdb::Value::BIGINT(node.count);
  sample->is_percentage = false;
  sample->method = duckdb::SampleMethod::RESERVOIR_SAMPLE;
  sample->repeatable = true;
  block.stage = Block::Stage::kWhere;
  return block;
}

Printer::Block Printer::Of(const bound::SetOperation& node, const bound::Relation& /*relation*/) {
  const bool appends = node.kind == bound::SetOperation::Kind::kUnion && node.keeps_duplicates;
  const auto needed = [&](const std::vector<bound::Column>& columns) {
    std::vector<bound::Column> some;
    for (size_t i = 0; i < columns.size(); ++i) {
      if (!appends || IsUsed(node.columns[i].id)) some.push_back(columns[i]);
    }
    return some;
  };
  auto all = make_uniq<duckdb::SetOperationNode>();
  all->setop_type = kSetOperations[static_cast<size_t>(node.kind)];
  all->setop_all = node.keeps_duplicates;
  for (const bound::Query& term : node.terms)
    all->children.push_back(Query({term.rows, needed(term.columns)}));
  const std::vector<bound::Column> columns = needed(node.columns);
  return Reading(Subquery(std::move(all), NamesOf(columns)), columns);
}

Printer::Block Printer::Of(const bound::CommonRows& node, const bound::Relation& /*relation*/) {
  const bound::CommonTable& table = *node.table;
  if (table.uses <= 1 || table.is_correlated) {
    bound::Query used{table.query.rows};
    std::vector<bound::Column> columns;
    for (size_t i = 0; i < node.columns.size(); ++i) {
      if (!IsUsed(node.columns[i].id)) continue;
      used.columns.push_back(table.query.columns[i]);
      columns.push_back(node.columns[i]);
    }
    return Reading(Subquery(Query(used), NamesOf(columns)), columns);
  }
  if (!common_names_.contains(&table)) {
    Select query = Query(table.query);
    const Identifier name(fmt::format("common {}", common_names_.size()));
    Define(common_tables_, common_names_[&table] = name, std::move(query));
  }
  return Reading(Named(common_names_.at(&table), NamesOf(node.columns)), node.columns);
}

Printer::Block Printer::Of(const bound::Recursion& node, const bound::Relation& /*relation*/) {
  return Loop(node, true);
}

Printer::Block Printer::Loop(const bound::Recursion& node, bool keeps_duplicates) {
  const Identifier name = RecursionName(node.columns[0].id);
  auto loop = make_uniq<duckdb::RecursiveCTENode>();
  loop->ctename = name;
  loop->union_all = keeps_duplicates;
  loop->aliases = NamesOf(node.columns);
  loop->left = Query(node.first);
  loop->right = Query(node.step);
  Block block = Reading(Named(name, NamesOf(node.columns)), node.columns);
  Define(block.node->cte_map, name, std::move(loop));
  return Nested(std::move(block));
}

Printer::Block Printer::Of(const bound::Recurrence& node, const bound::Relation& /*relation*/) {
  return Reading(Named(RecursionName(node.recursion), NamesOf(node.columns)), node.columns);
}

}  // namespace bergy
