// A session's variables, and EXECUTE IMMEDIATE.

#include <algorithm>

#include "base/text.h"
#include "exec/session/handlers.h"
#include "spark/analyzer/user_functions.h"
#include "spark/parser/markers.h"
#include "spark/parser/statement.h"
#include "spark/types/cast.h"
#include "spark/types/table_types.h"

namespace bergy::exec {
namespace {

using spark::Kind;

constexpr int kDeepestExecution = 32;

// Empty if no variable can have the name.
std::string VariableKey(const Name& name) {
  return spark::SessionParts(name) + 1 == name.parts.size() ? Lower(name.parts.back()) : "";
}

Error Missing(const Name& name) {
  return NotFound("variable {} does not exist", name.ToString())
      .WithHint(VariableKey(name).empty() ? "a variable's name is NAME or session.NAME"
                                          : "DECLARE makes one")
      .As("UNRESOLVED_VARIABLE")
      .At(name.offset);
}

void RequireDistinct(const std::vector<Name>& names, std::string_view condition) {
  std::set<std::string> seen;
  for (const Name& name : names) {
    if (VariableKey(name).empty()) throw Missing(name);
    if (!seen.insert(VariableKey(name)).second)
      throw Invalid("variable {} is named twice", name.ToString()).As(condition).At(name.offset);
  }
}

std::vector<SessionVariable*> Targets(Statement& statement, const std::vector<Name>& names) {
  RequireDistinct(names, "DUPLICATE_ASSIGNMENTS");
  std::vector<SessionVariable*> targets;
  auto& variables = statement.session.temporaries.variables;
  for (const Name& name : names) {
    const auto found = variables.find(VariableKey(name));
    if (found == variables.end()) throw Missing(name);
    targets.push_back(&found->second);
  }
  return targets;
}

Literal Computed(spark::Analyzer& analyzer, const Expr& value, const spark::DataType& type,
                 size_t offset) {
  return Placed(offset,
                [&] { return analyzer.Evaluate(bound::At(bound::Cast(value, type), offset)); });
}

Literal DefaultOf(Statement& statement, const SessionVariable& variable, size_t offset) {
  if (!variable.default_value) return {};
  spark::Analyzer analyzer(statement, offset);
  try {
    return Computed(analyzer, analyzer.Value(*variable.default_value, {"a default"}), variable.type,
                    offset);
  } catch (const Error& error) {
    throw error.Within("in the default").At(offset);
  }
}

// The query's one row, in the variables' types. If it has none, they are all NULL.
Literal::List RowFor(Statement& statement, const std::vector<SessionVariable*>& targets,
                     const plan::Relation& source) {
  const bound::Query query = statement.analyzer.Query(source);
  if (query.columns.size() != targets.size()) {
    throw Invalid("the query has {} for {}", Count(std::ssize(query.columns), "column"),
                  Count(std::ssize(targets), "variable"))
        .As("ASSIGNMENT_ARITY_MISMATCH");
  }
  std::vector<Expr> values;
  for (const bound::Column& column : query.columns)
    values.push_back(bound::Cast(bound::Ref(column), targets[values.size()]->type));
  std::vector<Literal::List> rows;
  statement.session.engine.ForEachRow(bound::Select(bound::First(query.rows, 2), values),
                                      [&](const Literal::List& row) { rows.push_back(row); });
  if (rows.size() > 1)
    throw Invalid("the query gave more than one row").As("ROW_SUBQUERY_TOO_MANY_ROWS");
  return rows.empty() ? Literal::List(targets.size()) : std::move(rows[0]);
}

void Assign(const std::vector<SessionVariable*>& targets, Literal::List values) {
  for (size_t i = 0; i < targets.size(); ++i) targets[i]->value = std::move(values[i]);
}

// A constant of exactly this value and type. Empty for a type whose text may not give it back.
std::string SqlOf(const Literal& value, const spark::DataType& type) {
  if (type.kind == Kind::kNull) return "NULL";
  if (value.is_null()) return fmt::format("CAST(NULL AS {})", ToSql(type));
  if (type.kind == Kind::kString) return spark::StringLiteral(value.bytes());
  if (type.kind == Kind::kBinary) return "X'" + ToHex(value.bytes()) + '\'';
  if (type.kind >= Kind::kCalendar) return "";
  std::string text = ToText(value, type, {});
  if (type.kind == Kind::kInt || type.kind == Kind::kBoolean) return text;
  if (type.kind == Kind::kLong) return text + 'L';
  const bool has_zone = type.kind == Kind::kInstant || type.kind == Kind::kInstantNs;
  return fmt::format("CAST({} AS {})", spark::StringLiteral(text + (has_zone ? "Z" : "")),
                     ToSql(type));
}

// A value after USING. A variable goes by its own name.
struct Given {
  std::string name;
  plan::Constant constant;
};

std::vector<Given> GivenValues(Statement& statement, const plan::ExecuteImmediate& command) {
  std::vector<Given> all;
  for (const plan::Expression& argument : command.arguments) {
    const Expr value = statement.analyzer.Value(argument, {"USING"});
    if (value->has_subquery) {
      throw Invalid("a parameter cannot be a subquery")
          .As("UNSUPPORTED_EXPR_FOR_PARAMETER")
          .At(argument.offset);
    }
    const auto* alias = argument.If<plan::Alias>();
    const auto* variable = argument.If<plan::Column>();
    const std::string name = alias != nullptr      ? alias->names[0]
                             : variable != nullptr ? variable->parts.back()
                                                   : "";
    if (alias != nullptr && std::ranges::count(all, name, &Given::name) > 0) {
      throw Invalid("two parameters are called {}", name)
          .As("EXEC_IMMEDIATE_DUPLICATE_ARGUMENT_ALIASES")
          .At(argument.offset);
    }
    all.push_back({name, {statement.analyzer.Evaluate(value), value->type}});
  }
  return all;
}

spark::Arguments BindMarkers(const std::string& text, const std::vector<Given>& given) {
  const std::vector<spark::Marker> markers = spark::FindMarkers(text);
  const auto unnamed = std::ranges::count(markers, "", &spark::Marker::name);
  if (unnamed > 0 && unnamed < std::ssize(markers))
    throw Invalid("? and :name cannot be mixed").As("INVALID_QUERY_MIXED_QUERY_PARAMETERS");
  if (unnamed < std::ssize(markers) && std::ranges::count(given, "", &Given::name) > 0) {
    throw Invalid("the markers have names, so each value after USING needs one")
        .As("ALL_PARAMETERS_MUST_BE_NAMED");
  }
  spark::Arguments arguments;
  for (const spark::Marker& marker : markers) {
    const size_t place = unnamed > 0
                             ? arguments.by_start.size()
                             : std::ranges::find(given, marker.name, &Given::name) - given.begin();
    if (place >= given.size()) continue;  // the parser reports it
    const plan::Constant& constant = given[place].constant;
    arguments.by_start[marker.start] = {marker, plan::Expression{constant, {}, marker.start},
                                        SqlOf(constant.value, constant.type)};
  }
  return arguments;
}

std::string TextToRun(Statement& statement, const plan::Expression& written) {
  const Expr value = statement.analyzer.Value(written, {"EXECUTE IMMEDIATE"});
  if (value->type.kind != Kind::kString || value->has_subquery) {
    throw Invalid("EXECUTE IMMEDIATE takes a string, with no subquery")
        .As("INVALID_EXPR_TYPE_FOR_QUERY_EXECUTE_IMMEDIATE");
  }
  const Literal text = statement.analyzer.Evaluate(value);
  if (text.is_null())
    throw Invalid("the statement to execute is NULL").As("NULL_QUERY_STRING_EXECUTE_IMMEDIATE");
  return text.bytes();
}

}  // namespace

void RefuseVariable(const SessionState& session, const std::string& setting) {
  if (!session.temporaries.variables.contains(VariableKey({Split(setting, '.')}))) return;
  throw Unsupported("{} is a variable, not a setting", setting)
      .WithHint("use SET VAR")
      .As("UNSUPPORTED_FEATURE.SET_VARIABLE_USING_SET");
}

void Run(Statement& statement, const plan::Declare& command) {
  RequireDistinct(command.names, "DUPLICATE_VARIABLE_NAME_INSIDE_DECLARE");
  auto& variables = statement.session.temporaries.variables;
  for (const Name& name : command.names) {
    if (command.replaces || !variables.contains(VariableKey(name))) continue;
    throw Error(ErrorCode::kAlreadyExists, "variable {} already exists", name.ToString())
        .WithHint("use DECLARE OR REPLACE, or SET VAR")
        .As("VARIABLE_ALREADY_EXISTS")
        .At(name.offset);
  }
  const std::optional<plan::Expression>& written = command.default_value;
  const size_t offset = written ? written->offset : 0;
  const Expr value = written ? statement.analyzer.Value(*written, {"a default"}) : bound::Null();
  if (value->has_subquery) {
    throw Invalid("a variable's default cannot have a subquery")
        .WithHint("give it the value with SET VAR")
        .As("INVALID_DEFAULT_VALUE.SUBQUERY_EXPRESSION")
        .At(offset);
  }
  const spark::DataType type = AsNullable(command.type.value_or(value->type));
  const SessionVariable variable{Computed(statement.analyzer, value, type, offset), type, written};
  for (const Name& name : command.names) variables[VariableKey(name)] = variable;
}

void Run(Statement& statement, const plan::SetVariables& command) {
  const std::vector<SessionVariable*> targets = Targets(statement, command.names);
  if (const auto* query = std::get_if<plan::Relation>(&command.values))
    return Assign(targets,
                  Placed(query->offset, [&] { return RowFor(statement, targets, *query); }));
  Literal::List values;
  for (const plan::Expression& value : std::get<std::vector<plan::Expression>>(command.values)) {
    const SessionVariable& variable = *targets[values.size()];
    values.push_back(value.IsWord("default")
                         ? DefaultOf(statement, variable, value.offset)
                         : Computed(statement.analyzer,
                                    statement.analyzer.Value(value, {"SET VAR"}), variable.type,
                                    value.offset));
  }
  Assign(targets, std::move(values));
}

void Run(Statement& statement, const plan::DropVariable& command) {
  if (statement.session.temporaries.variables.erase(VariableKey(command.name)) == 0 &&
      !command.if_exists)
    throw Missing(command.name).As("VARIABLE_NOT_FOUND");
}

void Run(Statement& statement, const plan::ExecuteImmediate& command) {
  const size_t offset = command.text.offset;
  const std::string text = Placed(offset, [&] { return TextToRun(statement, command.text); });
  const std::vector<Given> given = GivenValues(statement, command);
  const std::vector<SessionVariable*> targets = Targets(statement, command.into);
  if (++statement.executions > kDeepestExecution)
    throw Invalid("EXECUTE IMMEDIATE nests deeper than {}", kDeepestExecution);
  statement.PointAt(offset);
  try {
    const spark::Arguments arguments = BindMarkers(text, given);
    const plan::Statement inner = spark::TokenStream::Whole(
        text,
        [&](spark::TokenStream& in) {
          statement.ComputeNames(in);
          return spark::ParseStatement(in);
        },
        &arguments);
    if (targets.empty()) return Dispatch(statement, inner);
    const auto* query = std::get_if<plan::Relation>(&inner.command);
    if (query == nullptr)
      throw Invalid("INTO takes the row of a query").As("INVALID_STATEMENT_FOR_EXECUTE_INTO");
    Assign(targets, RowFor(statement, targets, *query));
  } catch (Error& error) {
    throw std::move(error).At(offset);
  }
}

}  // namespace bergy::exec
