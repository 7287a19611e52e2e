#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "spark/plan/name.h"
#include "spark/types/data_type.h"

namespace bergy::bound {
struct Node;
}

namespace bergy::spark {
struct PythonFunction;
}

// A statement as it was written: names are not looked up, and types are not known. The nodes are
// those of Spark Connect's expressions.proto and relations.proto.
namespace bergy::plan {

struct Expression;
struct Relation;
struct Clauses;
struct Window;

// What a client calls one of its DataFrames.
enum class FrameId : int64_t {};

struct Constant {
  Literal value;
  spark::DataType type;
};

// Such as DATE '2024-01-31'. Its value may depend on the session's time zone.
struct TypedText {
  std::string text;
  spark::DataType type;
};

// A column, a field within one, or a variable.
struct Column {
  std::vector<std::string> parts;
  std::optional<FrameId> frame;  // df.name, as opposed to col("name")
};

// * or t.*, which stands for many expressions.
struct Star {
  std::vector<std::string> qualifier;
  std::vector<Name> except;
  std::optional<FrameId> frame;
  std::optional<std::string> pattern;  // a regular expression that the names must match
};

// A function or an operator of the children. Operators have the names that Spark Connect gives
// them: "+", "=", "and", "not", "in", "between", "isnull" and so on. "when" takes conditions and
// results in turn, and "case" takes a value before those.
struct Call {
  std::string name;                        // in lower case, with dots between its parts
  std::shared_ptr<const Clauses> clauses;  // may be null
  bool is_operator = false;                // it was not written as name(...)
  std::shared_ptr<const spark::PythonFunction> python;  // if the call brings its function along
};

// Of the one child.
struct Cast {
  spark::DataType type;
  bool is_try = false;
};

// The field, item or map value of the first child that the second names.
struct Subscript {};

// The one child is its body.
struct Lambda {
  std::vector<std::string> parameters;
};

// Names for the one child. Only a generator takes several.
struct Alias {
  std::vector<std::string> names;
  std::optional<std::string> metadata;  // a JSON object
};

// name => child
struct NamedArgument {
  std::string name;
};

struct Subquery {
  // IN looks for the row of the children. A table is an argument of a table function.
  enum class Kind : uint8_t { kScalar, kExists, kIn, kTable };

  Kind kind = Kind::kScalar;
  std::shared_ptr<const Relation> query;
  std::string spelling;  // two queries that have the same, other than none, are the same
  std::shared_ptr<const Window> partitioning;  // of a table; with no keys, it is one partition
};

// An expression that has been analyzed already, such as one of the columns of a star.
struct Known {
  std::shared_ptr<const bound::Node> value;
  std::string name;
};

struct Expression {
  using Node = std::variant<Constant, TypedText, Column, Star, Call, Cast, Subscript, Lambda, Alias,
                            NamedArgument, Subquery, Known>;

  Node node;
  std::vector<Expression> children;
  size_t offset = 0;  // in the user's text

  template <typename T>
  const T* If() const {
    return std::get_if<T>(&node);
  }

  // Null unless it is a string literal.
  const std::string* text() const;

  // Whether it is just this unqualified name, in any letter case.
  bool IsWord(std::string_view word) const;
};

struct SortKey {
  Expression value;
  bool descending = false;
  bool nulls_first = true;
};

struct FrameBound {
  enum class Kind : uint8_t { kFirstRow, kPreceding, kCurrentRow, kFollowing, kLastRow };

  Kind kind = Kind::kCurrentRow;
  std::optional<Expression> distance;
};

struct Frame {
  bool counts_rows = false;
  FrameBound start;
  FrameBound end;
};

struct Window {
  std::string name;  // if not empty, it is the one that a WINDOW clause defines
  std::vector<Expression> partitions;
  std::vector<SortKey> order;
  std::optional<Frame> frame;
  size_t offset = 0;
};

// What a call of an aggregate or a window function may have beside its arguments.
struct Clauses {
  bool distinct = false;
  std::optional<bool> ignores_nulls;
  std::vector<SortKey> order;  // WITHIN GROUP
  std::optional<Expression> filter;
  std::optional<Window> window;
};

// The operands, moved into a list.
template <typename... Each>
std::vector<Expression> Operands(Each... each) {
  std::vector<Expression> all;
  all.reserve(sizeof...(each));
  (all.push_back(std::move(each)), ...);
  return all;
}

Expression Aliased(Expression value, std::string name);
Expression TextOf(std::string text, size_t offset = 0);
Expression Operator(std::string name, std::vector<Expression> operands, size_t offset = 0);
Expression Function(std::string name, std::vector<Expression> arguments, size_t offset = 0);

}  // namespace bergy::plan
