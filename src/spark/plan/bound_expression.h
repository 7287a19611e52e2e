#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spark/types/conversion.h"

namespace bergy::spark {
struct PythonFunction;
}

// A plan after analysis. Columns are known by id, every value has its type, and every cast is
// explicit. Its nodes never change, so they are shared freely.
namespace bergy::bound {

using spark::DataType;

enum class ColumnId : int64_t {};

struct Column {
  ColumnId id{};
  std::string name;
  DataType type;
};

// With an id that no other column has.
Column NewColumn(std::string name, DataType type);

struct Node;
struct Relation;
using Expr = std::shared_ptr<const Node>;
using Rel = std::shared_ptr<const Relation>;

// Some columns of a relation, in order. One may come twice.
struct Query {
  Rel rows;
  std::vector<Column> columns;
};

struct Constant {
  Literal value;
  bool is_written = false;  // a literal in the user's text, which has just its own digits

  bool operator==(const Constant& other) const { return value == other.value; }
};

struct Reference {
  ColumnId id{};
  std::string name;

  bool operator==(const Reference& other) const { return id == other.id; }
};

// A row of the tables in spark/functions.
struct Call {
  size_t function = 0;
  std::string_view shortcut;  // see spark::Binding

  bool operator==(const Call&) const = default;
};

// One of the engine's own functions, by its name there.
struct Native {
  std::string name;
  bool is_random = false;
  std::vector<std::string> labels;  // the names of its last arguments, as in f(1, unit := 'day')
  std::shared_ptr<const spark::PythonFunction> python;  // if that is what it runs

  bool operator==(const Native&) const = default;
};

// The operands of a comparison have one type, which is not nested.
enum class Operator : uint8_t {
  kEqual,
  kNotEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
  kSame,  // <=>
  kDistinct,
  kIn,
  kBetween,
  kAnd,
  kOr,
  kNot,
  kIsNull,
  kIsNotNull,
  kStruct,
};

// Of the one operand, which is a struct.
struct Member {
  size_t index = 0;

  bool operator==(const Member&) const = default;
};

// The one operand is its body. `depth` counts the lambdas around it.
struct Lambda {
  size_t depth = 0;
  size_t parameters = 1;

  bool operator==(const Lambda&) const = default;
};

// A parameter of the lambda at that depth.
struct Parameter {
  size_t depth = 0;
  size_t index = 0;

  bool operator==(const Parameter&) const = default;
};

// As in Spark, IN and NOT IN give false where SQL's rules give NULL.
struct Subquery {
  enum class Kind : uint8_t { kScalar, kExists, kIn, kNotIn };

  Kind kind = Kind::kScalar;
  Query query;                // a scalar one has at most one row
  std::vector<Column> outer;  // the columns that it takes from the queries around it
  std::string spelling;       // as in plan::Subquery, so that GROUP BY can repeat one
  bool gives_null = false;    // by SQL's rules, which Spark follows in a join's condition

  bool operator==(const Subquery& other) const {
    const bool is_repeated = !spelling.empty() && spelling == other.spelling &&
                             gives_null == other.gives_null &&
                             std::ranges::equal(outer, other.outer, {}, &Column::id, &Column::id);
    return kind == other.kind && (query.rows == other.query.rows || is_repeated);
  }
};

struct Node {
  using Operation = std::variant<Constant, Reference, Call, Native, Operator, spark::Conversion,
                                 Member, Lambda, Parameter, Subquery>;

  Operation operation;
  std::vector<Expr> operands;
  DataType type;
  std::optional<size_t> offset;  // in the user's text, for errors while it runs

  // These follow from the above: see Make.
  bool is_constant = false;  // it has one value, which needs no row
  bool is_random = false;
  bool has_subquery = false;
  int depth = 1;
  int64_t size = 1;  // with an operand counted each time that it is used
  size_t hash = 0;

  template <typename T>
  const T* If() const {
    return std::get_if<T>(&operation);
  }

  bool Is(Operator op) const { return If<Operator>() != nullptr && *If<Operator>() == op; }
};

// Checks nothing about types. Throws kInvalid if the tree would be too deep or too large.
Expr Make(Node::Operation operation, std::vector<Expr> operands, DataType type,
          std::optional<size_t> offset = std::nullopt);

// Whether they always have the same value, as far as their shapes show: a + b is b + a.
bool Same(const Expr& a, const Expr& b);

// For hash tables whose keys are Same.
struct ByShape {
  size_t operator()(const Expr& value) const { return value->hash; }
  bool operator()(const Expr& a, const Expr& b) const { return Same(a, b); }
};

// Puts what `replace` gives in the place of the outermost parts for which that is not null.
Expr Substitute(const Expr& value, const std::function<Expr(const Expr&)>& replace);

// Visits each use of a column, those that subqueries make of outer ones too.
void ForEachColumn(const Expr& value, const std::function<void(ColumnId)>& visit);

// The parts of a condition that AND joins.
std::vector<Expr> Conjuncts(const Expr& condition);

}  // namespace bergy::bound
