#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "exec/session/statement.h"
#include "spark/parser/token_stream.h"
#include "spark/plan/requests.h"

// What CALL runs. Each procedure is a row of a table, with a function that turns its arguments into
// a call of the library.
namespace bergy::exec {

using spark::TokenStream;

class ProcedureCall;

struct Procedure {
  std::string name;
  std::vector<Field> parameters;
  Relation (*run)(ProcedureCall&);
};

// For parameters, and for the columns of results.
Field Required(std::string name, Type::Kind kind);
Field Optional(std::string name, Type::Kind kind);
Field OptionalList(std::string name, Type::Kind element);
Field OptionalMap(std::string name);  // of strings

// One call, with its arguments by name. An optional one that was not given is null.
class ProcedureCall {
 public:
  // Computes the arguments.
  ProcedureCall(Statement& running, const plan::CallProcedure& call, const Procedure& procedure);
  ProcedureCall(const ProcedureCall&) = delete;
  ProcedureCall& operator=(const ProcedureCall&) = delete;
  ~ProcedureCall();

  const Literal& operator[](const std::string& parameter) const { return values_.at(parameter); }

  std::optional<std::string> Text(const std::string& parameter) const;
  std::optional<int64_t> Integer(const std::string& parameter) const;
  bool Flag(const std::string& parameter, bool fallback = false) const;

  // These are empty if the argument was not given, and refuse a NULL within it.
  Literal::List List(const std::string& parameter) const;
  Properties Map(const std::string& parameter) const;

  // The name in an argument, with all its parts. The table must be in the procedure's catalog.
  Name TableName(const std::string& parameter) const;

  // That table, which must exist.
  Table Target(const std::string& parameter = "table") const;

  // What `parse` makes of an argument that is itself SQL, which it must use up.
  template <typename Parse>
  auto Parsing(const std::string& parameter, const Parse& parse) const {
    const std::string& text = values_.at(parameter).bytes();
    try {
      return TokenStream::Whole(text, parse);
    } catch (const Error& error) {
      throw error.Within("in " + parameter).At(name_.offset);
    }
  }

  // Warns of those of these arguments that were given.
  void NoteSparkTuning(const std::vector<std::string>& parameters) const;

  Statement& statement;
  Engine& engine;
  const Host host;

 private:
  void Evaluate(const std::vector<plan::Expression>& arguments, const Procedure& procedure);

  Name name_;
  std::map<std::string, Literal> values_;
};

std::vector<Procedure> HistoryProcedures();
std::vector<Procedure> RewriteProcedures();
std::vector<Procedure> CleanupProcedures();
std::vector<Procedure> ImportProcedures();

}  // namespace bergy::exec
