#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/placement.h"

namespace bergy::spark {
namespace {

bound::Query OnlyRow(const bound::Query& query) {
  if (bound::HasOneRowAtMost(*query.rows)) return query;
  const DataType& type = query.columns[0].type;
  const bound::Query counted = bound::Grouped(
      query.rows, {},
      {bound::CountRows(), bound::SummaryOf("first", {bound::Ref(query.columns[0])}, type)});
  const Expr is_many =
      bound::Compare(bound::Operator::kGreater, {bound::Ref(counted.columns[0]), bound::Long(1)});
  const Expr failure =
      bound::Failure("a subquery that is used as a value returned more than one row",
                     "SCALAR_SUBQUERY_TOO_MANY_ROWS", type);
  return bound::Select(counted.rows,
                       {bound::Case({is_many, failure, bound::Ref(counted.columns[1])})});
}

// Casts both sides to the types in which they are compared.
void MatchColumns(std::vector<Expr>& values, bound::Query& query) {
  std::vector<Expr> columns = bound::Refs(query.columns);
  if (values.size() == 1 && columns.size() > 1 && values[0]->Is(bound::Operator::kStruct))
    values = std::vector(values[0]->operands);
  if (values.size() != columns.size()) {
    throw Invalid("IN has {} on its left, but its subquery has {}",
                  Count(std::ssize(values), "value"), Count(std::ssize(columns), "column"))
        .As("DATATYPE_MISMATCH.IN_SUBQUERY_LENGTH_MISMATCH");
  }
  for (size_t i = 0; i < values.size(); ++i) {
    try {
      const Expr equal = bound::Equal(values[i], columns[i]);
      values[i] = equal->operands[0];
      columns[i] = equal->operands[1];
    } catch (Error& error) {
      throw std::move(error).As("DATATYPE_MISMATCH.IN_SUBQUERY_DATA_TYPE_MISMATCH");
    }
  }
  query = bound::Select(query.rows, columns);
}

}  // namespace

Expr AnalyzeSubquery(Analyzer& analyzer, const plan::Expression& subquery, const Site& site) {
  using enum plan::Subquery::Kind;
  const plan::Subquery& written = *subquery.If<plan::Subquery>();
  if (written.kind == kTable) throw Invalid("a table can be an argument only of a table function");
  if (!analyzer.lambdas.empty()) {
    throw BadSubquery("HIGHER_ORDER_FUNCTION", "a subquery in a lambda is not supported");
  }
  std::vector<Expr> values;
  for (const plan::Expression& child : subquery.children)
    values.push_back(analyzer.Value(child, site));
  bound::Query query;
  Correlation correlation =
      analyzer.Correlated(site, [&] { query = analyzer.Query(*written.query); });
  DataType type{.kind = Kind::kBoolean, .nullable = written.kind == kIn};
  bound::Subquery::Kind kind = bound::Subquery::Kind::kExists;
  if (written.kind == kScalar) {
    if (query.columns.size() != 1) {
      throw Invalid("a subquery that is used as a value has {}",
                    Count(std::ssize(query.columns), "column"))
          .As("INVALID_SUBQUERY_EXPRESSION.SCALAR_SUBQUERY_RETURN_MORE_THAN_ONE_OUTPUT_COLUMN");
    }
    kind = bound::Subquery::Kind::kScalar;
    type = query.columns[0].type;
    type.nullable = true;
    query = OnlyRow(query);
  } else if (written.kind == kIn) {
    kind = bound::Subquery::Kind::kIn;
    MatchColumns(values, query);
  } else {
    query.columns.clear();
  }
  std::vector<std::string> names;
  for (const bound::Column& column : correlation.columns) names.push_back(column.name);
  analyzer.spellings[subquery.offset] = Join(names, ", ");
  const bool gives_null = site.clause == "ON" && correlation.columns.empty();
  return bound::Make(bound::Subquery{kind, std::move(query), std::move(correlation.columns),
                                     written.spelling, gives_null},
                     std::move(values), std::move(type));
}

}  // namespace bergy::spark
