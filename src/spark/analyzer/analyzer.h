#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/error.h"
#include "spark/analyzer/environment.h"
#include "spark/analyzer/frame_columns.h"
#include "spark/analyzer/scope.h"
#include "spark/plan/build_relations.h"

namespace bergy::spark {

using bound::Expr;

class Aggregation;
struct Selection;
struct CommonName;

// Where an expression stands, which decides what it may use.
struct Site {
  std::string_view clause;         // such as "WHERE", for messages
  const Scope* columns = nullptr;  // null if there are none
  // What a select list has made. Within an aggregate, `columns` come first whatever this says.
  const Scope* results = nullptr;
  enum class Order : uint8_t {
    kColumnsFirst,
    kResultsFirst,
    kKeysFirst
  } order = Order::kColumnsFirst;
  Aggregation* aggregation = nullptr;              // takes its aggregates, if it may have any
  std::vector<bound::Summary>* windows = nullptr;  // the same for window functions
};

// A relation, and the names of its columns.
struct Resolved {
  bound::Rel rows;
  Scope scope;
  // If it is a select list, what that read, which ORDER BY may still use.
  std::shared_ptr<const Selection> selection;

  bound::Query query() const { return {rows, scope.Shown()}; }
};

// The columns that a subquery takes from the queries around it.
struct Correlation {
  std::vector<bound::Column> columns;
  bool uses_nearest = false;
};

// Gives a plan Spark's meaning. It is the only code that knows how names are found, how types meet,
// and what is an error. Its errors have their place in the user's text.
class Analyzer {
 public:
  // With `place`, the plan is not the user's text, and errors while it runs point there instead.
  explicit Analyzer(Environment& environment, std::optional<size_t> place = std::nullopt)
      : env(environment), place_(place) {}

  bound::Query Query(const plan::Relation& relation) { return Resolve(relation).query(); }
  Resolved Resolve(const plan::Relation& relation);

  // Its tables stay in scope for later calls.
  void Define(const plan::With& with);

  Expr Value(const plan::Expression& expression, const Site& site);
  Expr Condition(const plan::Expression& expression, const Site& site);

  // The value of an expression that uses no row.
  Literal Evaluate(const Expr& value);

  // The same for one that has no subquery either. Throws kInvalid for any other.
  Literal Constant(const Expr& value, std::string_view what);

  // A function in spark/functions.
  Expr Call(std::string_view name, std::vector<Expr> arguments);

  // What `body` makes of a value that it uses many times, and that must be computed once.
  Expr Once(const Expr& value, const std::function<Expr(const Expr&)>& body) const;

  // Runs `work`, which analyzes a query that may use the columns of `site`.
  Correlation Correlated(const Site& site, const std::function<void()>& work);

  const Zone& zone();
  // Makes `offset` the constructor's `place` from now on.
  void PointAt(size_t offset) { place_ = offset; }

  // The rest is for the analyzer's own files.

  struct OuterUse {
    size_t level = 0;  // in `outer`
    bound::Column column;
  };

  Environment& env;
  std::vector<const Site*> outer;  // where the subqueries around this place stand, outermost first
  std::vector<OuterUse> outer_uses;
  std::vector<std::shared_ptr<CommonName>> common_names;  // in scope, innermost last
  std::vector<const plan::WithWindows*> window_clauses;
  std::vector<std::map<std::string, Expr>> lambdas;  // their parameters, by name in lower case
  std::string function;                   // whose body this is: the last part of its name
  std::map<std::string, Expr> constants;  // its constant arguments, by name in lower case
  bool in_aggregate = false;
  FrameColumns frames;
  // How a result's name spells the column at an offset, if not as the last part of what is there.
  std::unordered_map<size_t, std::string> spellings;

 private:
  std::optional<size_t> place_;
  std::optional<Zone> zone_;
  int depth_ = 0;
};

// Sets a variable until the end of the scope.
template <typename T>
class Setting {
 public:
  Setting(T& variable, T value)
      : variable_(variable), old_(std::exchange(variable, std::move(value))) {}
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;
  ~Setting() { variable_ = std::move(old_); }

 private:
  T& variable_;
  T old_;
};

}  // namespace bergy::spark
