#include "spark/plan/build_relations.h"

#include <algorithm>

#include "base/error.h"
#include "base/overloaded.h"
#include "iceberg/scan/table_scan.h"
#include "spark/types/table_types.h"

namespace bergy::bound {
namespace {

constexpr int kDeepest = 1'000;

// Of what it holds beside its inputs.
int InnerDepth(const Relation::Operation& operation) {
  const auto deepest = [](const auto& all, const auto& depth_of) {
    int depth = 0;
    for (const auto& each : all) depth = std::max(depth, depth_of(each));
    return depth;
  };
  const auto of_subqueries = [](const Expr& value) {
    return value->has_subquery ? value->depth : 0;
  };
  return std::visit(
      Overloaded{[&](const Project& project) {
                   return deepest(project.items,
                                  [&](const Item& item) { return of_subqueries(item.value); });
                 },
                 [&](const Filter& filter) { return of_subqueries(filter.condition); },
                 [&](const SetOperation& all) {
                   return deepest(all.terms, [](const Query& term) { return term.rows->depth; });
                 },
                 [](const CommonRows& rows) { return rows.table->query.rows->depth; },
                 [](const Recursion& loop) {
                   return std::max(loop.first.rows->depth, loop.step.rows->depth);
                 },
                 [](const auto& /*other*/) { return 0; }},
      operation);
}

Column ColumnFor(const Expr& value, std::string name, std::vector<Item>& items) {
  if (const auto* column = value->If<Reference>()) return {column->id, column->name, value->type};
  return items.emplace_back(NewColumn(std::move(name), value->type), value).column;
}

Rel WithItems(Rel input, std::vector<Item> items) {
  if (items.empty()) return input;
  return MakeRelation(Project{std::move(items)}, {std::move(input)});
}

}  // namespace

void RequireShallow(int depth) {
  if (depth > kDeepest)
    throw Invalid("the statement nests too deeply: more than {} steps", kDeepest);
}

std::shared_ptr<Relation> MakeRelation(Relation::Operation operation, std::vector<Rel> inputs) {
  int depth = InnerDepth(operation);
  for (const Rel& input : inputs) depth = std::max(depth, input->depth);
  RequireShallow(++depth);
  return std::make_shared<Relation>(std::move(operation), std::move(inputs), depth);
}

void Summary::ForEachOperand(const std::function<void(Expr&)>& visit) {
  std::ranges::for_each(arguments, visit);
  if (filter) visit(filter);
  for (SortKey& key : order) visit(key.value);
  if (!over) return;
  std::ranges::for_each(over->partitions, visit);
  for (SortKey& key : over->order) visit(key.value);
}

const Column& TableRows::Metadata(std::string_view name) const {
  return *std::ranges::find(metadata, name, &Column::name);
}

Expr TableRows::Value(FieldId id) const {
  const std::vector<Field>& fields = rows->If<Scan>()->table->columns();
  const FieldPath path = FindPath(fields, id);
  return MemberAt(Ref(columns[path[0] - fields.data()]), path);
}

Rel TableRows::Again(TableScan scan) const {
  return MakeRelation(
      Scan{std::make_shared<TableScan>(std::move(scan)), rows->If<Scan>()->columns});
}

TableRows ScanOf(TableScan scan) {
  TableRows table{nullptr, ColumnsFor(scan.columns()), ColumnsFor(scan.MetadataColumns())};
  std::vector<Column> all = table.columns;
  all.insert(all.end(), table.metadata.begin(), table.metadata.end());
  table.rows = MakeRelation(Scan{std::make_shared<TableScan>(std::move(scan)), std::move(all)});
  return table;
}

std::vector<Column> ColumnsFor(const std::vector<Field>& fields) {
  std::vector<Column> columns;
  columns.reserve(fields.size());
  for (const Field& field : fields) columns.push_back(NewColumn(field.name, spark::TypeOf(field)));
  return columns;
}

Query RowsOf(bergy::Relation rows) {
  std::vector<Column> columns = ColumnsFor(rows.columns);
  for (Column& column : columns) column.type = spark::AsNullable(column.type);
  return {MakeRelation(Literals{
              columns, std::make_shared<std::vector<Literal::List>>(std::move(rows.rows))}),
          columns};
}

std::vector<Column> Copies(std::vector<Column> columns) {
  for (Column& column : columns) column = NewColumn(std::move(column.name), std::move(column.type));
  return columns;
}

Column Compute(Rel& input, const Expr& value, std::string name) {
  std::vector<Item> items;
  Column column = ColumnFor(value, std::move(name), items);
  input = WithItems(std::move(input), std::move(items));
  return column;
}

Query Select(Rel input, const std::vector<Expr>& values) {
  std::vector<Item> items;
  std::vector<Column> columns;
  columns.reserve(values.size());
  for (const Expr& value : values) columns.push_back(ColumnFor(value, "value", items));
  return {WithItems(std::move(input), std::move(items)), std::move(columns)};
}

Query Select(const Expr& value) { return Select(MakeRelation(OneRow{}), {value}); }

Rel Where(Rel input, Expr condition) {
  return MakeRelation(Filter{std::move(condition)}, {std::move(input)});
}

Rel JoinOf(Rel left, Join::Kind kind, Rel right, Expr condition) {
  return MakeRelation(Join{kind, std::move(condition)}, {std::move(left), std::move(right)});
}

Rel Sorted(Rel input, std::vector<SortKey> keys) {
  if (keys.empty()) return input;
  return MakeRelation(Sort{std::move(keys)}, {std::move(input)});
}

Rel First(Rel input, int64_t count) { return MakeRelation(Limit{count}, {std::move(input)}); }

Summary SummaryOf(std::string function, std::vector<Expr> arguments, DataType type) {
  Column result = NewColumn(function, spark::AsNullable(std::move(type)));
  return {std::move(result), std::move(function), std::move(arguments)};
}

Summary CountRows() { return SummaryOf("count_star", {}, {spark::Kind::kLong}); }

Query Grouped(Rel input, const std::vector<Expr>& keys, std::vector<Summary> calls) {
  Query query = Select(std::move(input), keys);
  Aggregate aggregate{query.columns};
  for (const Summary& call : calls) query.columns.push_back(call.result);
  aggregate.calls = std::move(calls);
  query.rows = MakeRelation(std::move(aggregate), {query.rows});
  return query;
}

Query UnionAll(std::vector<Query> terms) {
  return Combined(SetOperation::Kind::kUnion, true, std::move(terms));
}

Query Combined(SetOperation::Kind kind, bool keeps_duplicates, std::vector<Query> terms) {
  if (terms.size() == 1) return std::move(terms[0]);
  std::vector<Column> columns = Copies(terms[0].columns);
  for (size_t i = 0; i < columns.size(); ++i) {
    DataType& type = columns[i].type;
    for (const Query& term : terms) {
      if (kind == SetOperation::Kind::kUnion) spark::AllowNullsOf(term.columns[i].type, type);
      if (kind == SetOperation::Kind::kIntersect && !term.columns[i].type.nullable)
        type.nullable = false;
    }
  }
  return {MakeRelation(SetOperation{kind, keeps_duplicates, std::move(terms), columns}), columns};
}

}  // namespace bergy::bound
