#include "base/text.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/types/stored_view.h"
#include "spark/types/table_types.h"

namespace bergy::spark {

void RequireComparable(const std::vector<bound::Column>& columns) {
  for (const bound::Column& column : columns) {
    const bool has_map = Holds(column.type, Kind::kMap);
    if (!has_map && !Holds(column.type, Kind::kVariant)) continue;
    RefuseLikeSpark(
        Unsupported("DISTINCT and set operations are not supported for column {}, of type {}",
                    column.name, ToString(column.type))
            .As(has_map ? "UNSUPPORTED_FEATURE.SET_OPERATION_ON_MAP_TYPE"
                        : "UNSUPPORTED_FEATURE.SET_OPERATION_ON_VARIANT_TYPE"));
  }
}

// The terms meet two at a time, from the left, so a type that widens does so in steps.
Resolved Analyze(Analyzer& analyzer, const plan::SetOperation& node, Inputs inputs) {
  const auto kind = static_cast<bound::SetOperation::Kind>(node.kind);
  const auto cast = [](const bound::Query& term, const std::vector<DataType>& types) {
    std::vector<Expr> values = bound::Refs(term.columns);
    for (size_t i = 0; i < values.size(); ++i) values[i] = bound::Cast(values[i], types[i]);
    bound::Query typed = bound::Select(term.rows, values);
    for (size_t i = 0; i < values.size(); ++i) typed.columns[i].name = term.columns[i].name;
    return typed;
  };
  std::vector<bound::Query> terms = {analyzer.Query(inputs[0])};
  const std::vector<bound::Column> first = terms[0].columns;
  std::vector<DataType> types;
  for (const bound::Column& column : first) types.push_back(column.type);
  for (const plan::Relation& input : std::span(inputs).subspan(1)) {
    const bound::Query term = analyzer.Query(input);
    if (term.columns.size() != types.size()) {
      throw Invalid("this query has {}, but the first has {}",
                    Count(std::ssize(term.columns), "column"), types.size())
          .As("NUM_COLUMNS_MISMATCH")
          .At(input.offset);
    }
    bool widens = false;
    for (size_t i = 0; i < types.size(); ++i) {
      const std::optional<DataType> wider = Wider(types[i], term.columns[i].type);
      if (!wider) {
        throw Invalid("in column {}, type {} cannot be mixed with {}", i + 1, ToString(types[i]),
                      ToString(term.columns[i].type))
            .As("INCOMPATIBLE_COLUMN_TYPE")
            .At(input.offset);
      }
      widens = widens || types[i] != *wider;
      types[i] = *wider;
    }
    if (widens)
      terms = {cast(bound::Combined(kind, node.keeps_duplicates, std::move(terms)), types)};
    terms.push_back(cast(term, types));
  }
  if (kind != bound::SetOperation::Kind::kUnion || !node.keeps_duplicates)
    RequireComparable(terms[0].columns);
  const bound::Query all = bound::Combined(kind, node.keeps_duplicates, std::move(terms));
  for (size_t i = 0; i < first.size(); ++i) analyzer.frames.Follow(first[i].id, all.columns[i].id);
  return {all.rows, Scope(all.columns)};
}

}  // namespace bergy::spark
