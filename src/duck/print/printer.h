#pragma once

#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <map>
#include <unordered_map>

#include "duck/scan/sources.h"

namespace bergy {

// Turns one bound query into DuckDB's parse tree, with no text between them. Every column gets a
// name that no other has, so DuckDB's rules for finding names play no part. It leaves out the
// columns that nothing uses, and writes the shapes that DuckDB gets wrong in another way.
class Printer {
 public:
  using Parsed = duckdb::unique_ptr<duckdb::ParsedExpression>;

  // The query must outlive what `sources` then hold. With `untyped`, a call of DuckDB's own that
  // has the type of NULL keeps the type that DuckDB gives it.
  Printer(Sources& sources, bool optimizes, bool untyped)
      : sources_(sources), optimizes_(optimizes), untyped_(untyped) {}

  duckdb::unique_ptr<duckdb::SelectStatement> Statement(const bound::Query& query);

  // For a call whose columns are not known yet.
  duckdb::unique_ptr<duckdb::SelectStatement> AllColumnsOf(const bound::TableFunction& call);

 private:
  using Select = duckdb::unique_ptr<duckdb::SelectNode>;
  using Table = duckdb::unique_ptr<duckdb::TableRef>;
  using Computed = std::vector<std::pair<bound::ColumnId, Parsed>>;

  // A SELECT that has no list yet, and may take more clauses.
  struct Block {
    enum class Stage : uint8_t { kFrom, kWhere, kComputed, kSorted, kLimited };

    Select node = duckdb::make_uniq<duckdb::SelectNode>();
    Stage stage = Stage::kFrom;
    std::vector<bound::ColumnId> passed;  // from its FROM clause
    Computed computed;
  };

  // relations.cc
  Select Query(const bound::Query& query);
  Block Rows(const bound::Relation& relation, Block::Stage latest = Block::Stage::kLimited);
  Block Reading(Table table, const std::vector<bound::Column>& columns);
  Block Nested(Block block);
  Table AsTable(Block block);
  Select Closed(Block block, const std::vector<bound::ColumnId>& columns);
  Block Attached(const char* function, const bound::Relation& relation,
                 const std::vector<bound::Column>& columns);
  Block Loop(const bound::Recursion& node, bool keeps_duplicates);
  Block Computing(const bound::Relation& input, Computed computed);
  Table CallOf(const bound::TableFunction& call);

  Block Of(const bound::OneRow& node, const bound::Relation& relation);
  Block Of(const bound::Scan& node, const bound::Relation& relation);
  Block Of(const bound::Literals& node, const bound::Relation& relation);
  Block Of(const bound::Values& node, const bound::Relation& relation);
  Block Of(const bound::External& node, const bound::Relation& relation);
  Block Of(const bound::TableFunction& node, const bound::Relation& relation);
  Block Of(const bound::Project& node, const bound::Relation& relation);
  Block Of(const bound::Filter& node, const bound::Relation& relation);
  Block Of(const bound::Join& node, const bound::Relation& relation);
  Block Of(const bound::Aggregate& node, const bound::Relation& relation);
  Block Of(const bound::Window& node, const bound::Relation& relation);
  Block Of(const bound::Unnest& node, const bound::Relation& relation);
  Block Of(const bound::Sort& node, const bound::Relation& relation);
  Block Of(const bound::Limit& node, const bound::Relation& relation);
  Block Of(const bound::Sample& node, const bound::Relation& relation);
  Block Of(const bound::SetOperation& node, const bound::Relation& relation);
  Block Of(const bound::CommonRows& node, const bound::Relation& relation);
  Block Of(const bound::Recursion& node, const bound::Relation& relation);
  Block Of(const bound::Recurrence& node, const bound::Relation& relation);

  // expressions.cc. A filter may give NULL for false.
  Parsed Value(const bound::Expr& value, bool is_filter = false);
  void AddLeaves(const bound::Expr& value, bool is_filter, duckdb::vector<Parsed>& leaves);
  Parsed Leaf(const bound::Expr& value, bool is_filter);
  Parsed ForDuck(const bound::Expr& value);
  Parsed Typed(Parsed value, const spark::DataType& type);
  Parsed SubqueryOf(const bound::Node& node, bool is_filter);
  Parsed SummaryOf(const bound::Summary& call);
  Parsed WindowOf(const bound::Summary& call, const std::string& name,
                  duckdb::vector<Parsed> arguments);
  Computed Results(const std::vector<bound::Summary>& calls);
  duckdb::vector<duckdb::OrderByNode> Keys(const std::vector<bound::SortKey>& keys);
  static Parsed Function(const std::string& name, duckdb::vector<Parsed> arguments);
  static Parsed Function(const std::string& name, Parsed argument);

  // A parent is printed before its inputs, so by then it has said which columns it uses.
  const duckdb::Identifier& NameOf(bound::ColumnId id, const std::string& name = "");
  duckdb::vector<duckdb::Identifier> NamesOf(const std::vector<bound::Column>& columns);
  Parsed Use(bound::ColumnId id, const std::string& name);
  bool IsUsed(bound::ColumnId id) const { return first_uses_.contains(id); }

  Sources& sources_;
  bool optimizes_;
  bool untyped_;
  std::unordered_map<bound::ColumnId, duckdb::Identifier> names_;
  std::unordered_map<bound::ColumnId, size_t> first_uses_;  // by how many others came before
  std::map<const bound::CommonTable*, duckdb::Identifier> common_names_;
  duckdb::CommonTableExpressionMap common_tables_;
  int64_t blocks_ = 0;
};

}  // namespace bergy
