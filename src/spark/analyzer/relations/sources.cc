#include <algorithm>
#include <set>

#include "base/text.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

std::optional<int64_t> TimeOf(Analyzer& analyzer, const plan::Read& read) {
  if (!read.timestamp) return std::nullopt;
  const Setting alone(analyzer.outer, {});
  const Expr value = analyzer.Value(*read.timestamp, {"TIMESTAMP AS OF"});
  const Literal time = analyzer.Evaluate(bound::Cast(value, {Kind::kInstant}));
  if (time.is_null())
    throw Invalid("TIMESTAMP AS OF cannot be NULL").As("INVALID_TIME_TRAVEL_TIMESTAMP_EXPR.INPUT");
  return time.integer();
}

// A column that comes again, and may then have another name, becomes a column of its own.
void SeparateRepeats(bound::Rel& rows, std::vector<bound::Column>& columns) {
  std::set<bound::ColumnId> seen;
  bound::Project copies;
  for (bound::Column& column : columns) {
    if (!seen.insert(column.id).second)
      column =
          copies.items.emplace_back(bound::NewColumn(column.name, column.type), bound::Ref(column))
              .column;
  }
  if (!copies.items.empty()) rows = bound::MakeRelation(std::move(copies), {rows});
}

}  // namespace

Resolved Analyze(Analyzer& /*analyzer*/, const plan::OneRow& /*node*/, Inputs /*inputs*/) {
  return {bound::MakeRelation(bound::OneRow{})};
}

Resolved Analyze(Analyzer& analyzer, const plan::Read& node, Inputs /*inputs*/) {
  if (std::optional<Resolved> common = ReadCommonTable(analyzer, node)) return *std::move(common);
  Source source = analyzer.env.Read(node, TimeOf(analyzer, node));
  SeparateRepeats(source.query.rows, source.query.columns);
  Resolved table{source.query.rows, Scope(source.query.columns, source.full_name)};
  for (const bound::Column& column : source.metadata)
    table.scope.Add({column, source.full_name, Attribute::Role::kMetadata});
  return table;
}

Resolved Analyze(Analyzer& /*analyzer*/, const plan::KnownRows& node, Inputs /*inputs*/) {
  return {node.query->rows, Scope(node.query->columns)};
}

Resolved Analyze(Analyzer& /*analyzer*/, const plan::Analyzed& node, Inputs /*inputs*/) {
  return *node.rows;
}

Resolved Analyze(Analyzer& analyzer, const plan::ReadFiles& node, Inputs /*inputs*/) {
  bound::Query files = analyzer.env.ReadFiles(node);
  // The last column is the name of each row's file.
  const bound::Column name = files.columns.back();
  files.columns.pop_back();
  Resolved rows{files.rows, Scope(files.columns)};
  rows.scope.Add({name, {}, Attribute::Role::kMetadata});
  return rows;
}

Resolved Renamed(Resolved input, const plan::Renamed& names) {
  std::vector<bound::Column> columns = input.scope.Shown();
  if (!names.columns.empty() && names.columns.size() != columns.size()) {
    RefuseLikeSpark(Invalid("{} names {}, but has {}", names.name.empty() ? "toDF" : names.name,
                            Count(std::ssize(names.columns), "column"), columns.size())
                        .As("ASSIGNMENT_ARITY_MISMATCH"));
  }
  for (size_t i = 0; i < std::min(names.columns.size(), columns.size()); ++i)
    columns[i].name = names.columns[i];
  if (!names.columns.empty()) SeparateRepeats(input.rows, columns);
  const auto qualifier = names.name.empty() ? std::vector<std::string>() : std::vector{names.name};
  Resolved renamed{std::move(input.rows), Scope(columns, qualifier)};
  for (const Attribute& each : input.scope.all()) {
    if (each.role == Attribute::Role::kMetadata)
      renamed.scope.Add({each.column, qualifier, each.role});
  }
  return renamed;
}

Resolved Analyze(Analyzer& analyzer, const plan::Renamed& node, Inputs inputs) {
  return Renamed(analyzer.Resolve(inputs[0]), node);
}

Resolved Analyze(Analyzer& analyzer, const plan::WithWindows& node, Inputs inputs) {
  auto clauses = analyzer.window_clauses;
  clauses.push_back(&node);
  const Setting within(analyzer.window_clauses, std::move(clauses));
  return analyzer.Resolve(inputs[0]);
}

Resolved Analyze(Analyzer& analyzer, const plan::Repartition& node, Inputs inputs) {
  Resolved input = analyzer.Resolve(inputs[0]);
  analyzer.env.Repartition(node.count);
  if (node.count == 1) analyzer.env.has_clusters = true;
  return input;
}

}  // namespace bergy::spark
