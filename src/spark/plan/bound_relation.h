#pragma once

#include "spark/plan/bound_expression.h"

namespace bergy {
struct TableScan;
}

// A relation has all the columns of its inputs and its own, unless it says otherwise. What no one
// uses is never computed.
namespace bergy::bound {

struct OneRow {};

// `columns` are those of the scan's schema, and then its metadata columns.
struct Scan {
  std::shared_ptr<const TableScan> table;
  std::vector<Column> columns;
};

struct Literals {
  std::vector<Column> columns;
  std::shared_ptr<const std::vector<Literal::List>> rows;
};

struct Values {
  std::vector<Column> columns;
  std::vector<std::vector<Expr>> rows;
};

// Rows that only the engine knows how to read: a host's, a file's, or an earlier query's.
class RowSource {
 public:
  virtual ~RowSource() = default;
};

struct External {
  std::shared_ptr<RowSource> source;
  std::vector<Column> columns;
};

// One of the engine's own, by its name there.
struct TableFunction {
  std::string name;
  std::vector<Expr> arguments;
  std::vector<Column> columns;
};

struct Item {
  Column column;
  Expr value;
};

// Its items do not see each other.
struct Project {
  std::vector<Item> items;
};

struct Filter {
  Expr condition;
};

// A semi or an anti join has only the columns of its first input.
struct Join {
  enum class Kind : uint8_t { kInner, kLeft, kRight, kFull, kSemi, kAnti };

  Kind kind = Kind::kInner;
  Expr condition;           // null is true
  bool is_lateral = false;  // the second input uses columns of the first
};

struct SortKey {
  Expr value;
  bool descending = false;
  bool nulls_first = true;
};

struct FrameBound {
  enum class Kind : uint8_t { kFirstRow, kPreceding, kCurrentRow, kFollowing, kLastRow };

  Kind kind = Kind::kCurrentRow;
  Expr distance;  // a constant that is not negative
};

struct Over {
  std::vector<Expr> partitions;
  std::vector<SortKey> order;
  bool counts_rows = false;
  FrameBound start{FrameBound::Kind::kFirstRow};
  FrameBound end;
};

// A call of an aggregate or a window function.
struct Summary {
  Column result;
  // The engine's own function, whose result is cast to the column's type, or else a row of the
  // tables in spark/functions that has an accumulator.
  std::variant<std::string, size_t> function;
  std::vector<Expr> arguments;
  Expr filter;  // null is true
  std::vector<SortKey> order;
  bool distinct = false;
  bool ignores_nulls = false;
  std::optional<Over> over;

  // Visits the arguments, the filter, and the keys of its order and its window.
  void ForEachOperand(const std::function<void(Expr&)>& visit);
};

// It has only its keys and the results. Each of `sets` lists some keys by position; with none, all
// the keys make one set.
struct Aggregate {
  std::vector<Column> keys;
  std::vector<std::vector<size_t>> sets;
  std::vector<Summary> calls;
};

struct Window {
  std::vector<Summary> calls;
};

// Each row of the input, once for each item of the array.
struct Unnest {
  Expr array;
  Column item;
};

struct Sort {
  std::vector<SortKey> keys;
};

struct Limit {
  std::optional<int64_t> count;
  int64_t skipped = 0;
};

// The same `count` rows each time, if one thread reads the input.
struct Sample {
  int64_t count = 0;
};

// The terms have the types of its columns.
struct SetOperation {
  enum class Kind : uint8_t { kUnion, kIntersect, kExcept };

  Kind kind = Kind::kUnion;
  bool keeps_duplicates = true;
  std::vector<Query> terms;
  std::vector<Column> columns;
};

// A table of a WITH clause.
struct CommonTable {
  Query query;
  bool is_correlated = false;
  int uses = 0;
};

struct CommonRows {
  std::shared_ptr<const CommonTable> table;
  std::vector<Column> columns;
};

// The rows of `first`, and then of `step` for as long as it gives any.
struct Recursion {
  Query first;
  Query step;
  std::vector<Column> columns;
};

// Within a step: the rows of the one before.
struct Recurrence {
  ColumnId recursion{};  // its first column
  std::vector<Column> columns;
};

struct Relation {
  using Operation = std::variant<OneRow, Scan, Literals, Values, External, TableFunction, Project,
                                 Filter, Join, Aggregate, Window, Unnest, Sort, Limit, Sample,
                                 SetOperation, CommonRows, Recursion, Recurrence>;

  Operation operation;
  std::vector<Rel> inputs;
  int depth = 1;

  template <typename T>
  const T* If() const {
    return std::get_if<T>(&operation);
  }
};

// Throws kInvalid if the tree would be too deep.
std::shared_ptr<Relation> MakeRelation(Relation::Operation operation, std::vector<Rel> inputs = {});

// As far as its shape shows.
bool HasOneRowAtMost(const Relation& rows);

// Whether something that it computes is drawn by chance.
bool IsRandom(const Relation& relation);

// Throws kInvalid for a tree so deep that walking it could use up the stack.
void RequireShallow(int depth);

}  // namespace bergy::bound
