#include <algorithm>

#include "base/text.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/plan/folding.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

using Rows = std::vector<std::vector<Expr>>;

// Unlike UNION, VALUES makes a float of floats and integers, and does not mix strings with numbers.
DataType ColumnType(const Rows& rows, size_t column) {
  DataType common;
  bool has_text = false;
  bool fits_float = true;
  for (const std::vector<Expr>& row : rows) {
    const DataType& type = row[column]->type;
    has_text = has_text || type.kind == Kind::kString;
    fits_float =
        fits_float && (type.kind == Kind::kNull || type.kind == Kind::kFloat || type.is_integral());
    if (type == common) continue;
    std::optional<DataType> wider = Wider(common, type);
    if (!wider || (has_text && wider->is_numeric())) {
      throw Invalid("a column of VALUES cannot mix {}",
                    wider ? "strings and numbers" : ToString(common) + " and " + ToString(type))
          .As("INVALID_INLINE_TABLE.INCOMPATIBLE_TYPES_IN_INLINE_TABLE");
    }
    common = *std::move(wider);
  }
  return common.kind == Kind::kDouble && fits_float ? DataType{Kind::kFloat} : common;
}

// Null if it takes the engine to compute some of them.
std::shared_ptr<std::vector<Literal::List>> Folded(Analyzer& analyzer, const Rows& rows) {
  auto all = std::make_shared<std::vector<Literal::List>>();
  all->reserve(rows.size());
  for (const std::vector<Expr>& row : rows) {
    Literal::List& values = all->emplace_back();
    for (const Expr& cell : row) {
      const auto fold = [&] { return bound::Fold(cell, analyzer.zone()); };
      std::optional<Literal> value = cell->offset ? Placed(*cell->offset, fold) : fold();
      if (!value) return nullptr;
      values.push_back(*std::move(value));
    }
  }
  return all;
}

}  // namespace

bound::Query RowsOf(Analyzer& analyzer, Rows rows) {
  std::vector<bound::Column> columns;
  for (size_t i = 0; i < rows[0].size(); ++i) {
    DataType type = rows[0][i]->type;
    for (const std::vector<Expr>& row : rows) AllowNullsOf(row[i]->type, type);
    columns.push_back(bound::NewColumn(fmt::format("col{}", i + 1), std::move(type)));
  }
  if (auto literals = Folded(analyzer, rows))
    return {bound::MakeRelation(bound::Literals{columns, std::move(literals)}), columns};
  return {bound::MakeRelation(bound::Values{columns, std::move(rows)}), columns};
}

Resolved Analyze(Analyzer& analyzer, const plan::Values& node, Inputs /*inputs*/) {
  const size_t width = node.rows[0].size();
  Rows rows;
  rows.reserve(node.rows.size());
  for (const std::vector<plan::Expression>& row : node.rows) {
    if (row.size() != width) {
      throw Invalid("this row has {}, but the first has {}", Count(std::ssize(row), "value"), width)
          .As("INVALID_INLINE_TABLE.NUM_COLUMNS_MISMATCH")
          .At(row[0].offset);
    }
    std::vector<Expr>& cells = rows.emplace_back();
    for (const plan::Expression& cell : row) cells.push_back(analyzer.Value(cell, {"VALUES"}));
  }
  for (size_t i = 0; i < width; ++i) {
    const DataType type = ColumnType(rows, i);
    for (std::vector<Expr>& row : rows) row[i] = bound::Cast(std::move(row[i]), type);
  }
  bound::Query query = RowsOf(analyzer, std::move(rows));
  for (size_t i = 0; i < width; ++i) {
    if (const auto* alias = node.rows[0][i].If<plan::Alias>())
      query.columns[i].name = alias->names[0];
  }
  return {query.rows, Scope(query.columns)};
}

}  // namespace bergy::spark
