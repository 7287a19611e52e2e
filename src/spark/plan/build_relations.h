#pragma once

#include "iceberg/scan/relation.h"
#include "spark/plan/build.h"

// Makes bound relations and queries.
namespace bergy::bound {

// A scan, with its columns at hand.
struct TableRows {
  Rel rows;
  std::vector<Column> columns;  // of its schema
  std::vector<Column> metadata;

  // A metadata column, such as kTaskColumn.
  const Column& Metadata(std::string_view name) const;

  // A field that is in no array or map.
  Expr Value(FieldId id) const;

  // Another scan of the same table and schema, whose columns have the same ids.
  Rel Again(TableScan scan) const;
};

TableRows ScanOf(TableScan scan);

std::vector<Column> ColumnsFor(const std::vector<Field>& fields);
Query RowsOf(bergy::Relation rows);

// Columns like these, with ids of their own.
std::vector<Column> Copies(std::vector<Column> columns);

// A column with this value. `input` gains it, unless the value is just a column.
Column Compute(Rel& input, const Expr& value, std::string name = "value");

// The same for many values, and gives a query of them.
Query Select(Rel input, const std::vector<Expr>& values);
Query Select(const Expr& value);

Rel Where(Rel input, Expr condition);
Rel JoinOf(Rel left, Join::Kind kind, Rel right, Expr condition = nullptr);
Rel Sorted(Rel input, std::vector<SortKey> keys);
Rel First(Rel input, int64_t count);

// A call of one of the engine's own aggregates.
Summary SummaryOf(std::string function, std::vector<Expr> arguments, DataType type);
Summary CountRows();

// The keys, and then the results of the calls.
Query Grouped(Rel input, const std::vector<Expr>& keys, std::vector<Summary> calls);

// The terms must have the same types. It has the names of the first.
Query UnionAll(std::vector<Query> terms);
Query Combined(SetOperation::Kind kind, bool keeps_duplicates, std::vector<Query> terms);

}  // namespace bergy::bound
