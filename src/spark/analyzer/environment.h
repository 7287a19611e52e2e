#pragma once

#include <optional>
#include <string>
#include <vector>

#include "spark/plan/bound_relation.h"
#include "spark/plan/relation.h"

namespace bergy::spark {

class Analyzer;
struct UserFunction;

// A table or a view, as a query sees it.
struct Source {
  bound::Query query;
  std::vector<bound::Column> metadata;  // which a star leaves out
  std::vector<std::string> full_name;
};

struct NamedValue {
  std::string name;  // in lower case; empty for an argument that goes by position
  bound::Expr value;
  size_t offset = 0;
};

enum class EngineFunction : uint8_t { kScalar, kRandom, kAggregate, kWindow };

// All that the analyzer asks of the catalog, the session and the engine.
class Environment {
 public:
  virtual ~Environment() = default;

  // `time` is the value of TIMESTAMP AS OF, in microseconds.
  virtual Source Read(const plan::Read& read, std::optional<int64_t> time) = 0;

  // For read_csv and its like, or FROM 'PATH', whose name is empty. Nothing for other names.
  virtual std::optional<bound::Query> ReadFiles(const std::string& function,
                                                const std::vector<NamedValue>& arguments) = 0;

  // Its last column is _file, the location of each row's file.
  virtual bound::Query ReadFiles(const plan::ReadFiles& files) = 0;

  // The value of a session's variable, or null.
  virtual bound::Expr Variable(const std::string& name) = 0;

  // What CREATE FUNCTION has defined under the name of a call, or null.
  virtual std::shared_ptr<const UserFunction> FindFunction(const std::string& name) = 0;

  // Runs `work` with an analyzer that looks names up from where the function was defined. `offset`
  // is the place of its call.
  virtual void Enter(const UserFunction& function, size_t offset,
                     const std::function<void(Analyzer&)>& work) = 0;

  // The one instant that is "now" throughout the statement, in microseconds.
  virtual int64_t Now() const = 0;
  virtual Zone SessionZone() const = 0;
  virtual std::string CurrentCatalog() const = 0;
  virtual std::string CurrentNamespace() const = 0;

  // The value of an expression that uses no row.
  virtual Literal Evaluate(const bound::Expr& value) = 0;

  // Runs a query whose result decides the shape of another.
  virtual std::vector<Literal::List> RowsOf(const bound::Query& query) = 0;

  // Runs a query, and gives its rows as they are kept for later statements, with any more columns
  // after its own. Nothing if the statement only asks what columns there are.
  virtual std::optional<bound::Query> Keep(const bound::Query& query) = 0;

  // Called for df.observe, with the query of its one row.
  virtual void Observe(const std::string& name, plan::FrameId frame,
                       const bound::Query& metrics) = 0;

  // A name that Spark lacks may be one of the engine's functions.
  virtual std::optional<EngineFunction> FindEngineFunction(const std::string& name) = 0;

  // The type that the engine gives the one column, which calls such a function. Nothing if the
  // function takes no such arguments.
  virtual std::optional<DataType> EngineType(const bound::Query& call) = 0;
  virtual std::optional<std::vector<bound::Column>> EngineColumns(
      const bound::TableFunction& call) = 0;

  // Called for a hint /*+ REPARTITION(count) */, after the rest of its SELECT.
  virtual void Repartition(int64_t count) = 0;

  // Called for a literal TIMESTAMP '...' that has more than the microseconds that it keeps.
  virtual void NoteCutTimestamp(size_t offset) = 0;

  bool last_key_wins = false;  // in a map that is given one twice

  // What the analysis has come by so far, within views too.
  std::vector<std::string> sources;  // each table, view and file, as it is apart from its name
  bool has_clusters = false;         // some rows were put in one partition, or in one for each key
};

}  // namespace bergy::spark
