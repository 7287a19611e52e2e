#include "exec/session/functions.h"

#include <algorithm>

#include "base/text.h"
#include "exec/ddl/show.h"
#include "exec/files/file_options.h"
#include "exec/session/handlers.h"
#include "iceberg/io/secrets.h"
#include "spark/analyzer/functions/calls.h"
#include "spark/plan/python.h"
#include "spark/types/table_types.h"

namespace bergy::exec {
namespace {

using enum plan::Creation;

NamespaceName OwnerOf(Statement& statement, const Name& name) {
  NamespaceName owner = statement.ExistingNamespace(name.parent());
  if (owner.space.empty()) owner.space = Position().space;
  return owner;
}

Error NoSuchFunction(const Name& name) {
  return NotFound("function {} does not exist", name.ToString())
      .As("ROUTINE_NOT_FOUND")
      .At(name.offset);
}

void RequireCallable(const Name& name, bool is_temporary) {
  const std::string own = Lower(name.parts.back());
  if (own.starts_with('_') || Name{{own}}.ToString() != own) {
    throw Unsupported("a function's name must be a plain word that starts with no underscore")
        .At(name.offset);
  }
  if (is_temporary && name.parts.size() > 1) {
    throw Invalid("a temporary function's name has only one part")
        .As("INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_DATABASE")
        .At(name.offset);
  }
  if (is_temporary && IsBuiltIn(own)) {
    throw Error(ErrorCode::kAlreadyExists, "{} is a built-in function", own)
        .As("ROUTINE_ALREADY_EXISTS")
        .At(name.offset);
  }
}

// Such as "Input:   a INT", with further lines indented.
void AddLines(Relation& result, std::string title, const std::vector<std::string>& lines) {
  for (const std::string& line : lines)
    result.rows.push_back({fmt::format("{:<10}{}", std::exchange(title, ""), line)});
}

}  // namespace

void RegisterFunction(SessionState& session,
                      std::shared_ptr<const spark::PythonFunction> function) {
  const std::string own = Lower(function->name);
  plan::CreateFunction definition;
  definition.name = {{own}};
  definition.is_temporary = true;
  RequireCallable(definition.name, true);
  session.temporaries.functions[own] =
      std::make_shared<Routine>(Routine{{own, std::move(definition), std::move(function)}});
}

bool IsBuiltIn(const std::string& name) {
  return name == "range" || FormatReadBy(name) ||
         std::ranges::any_of(spark::SupportedFunctions(),
                             [&](const auto& group) { return group.second.contains(name); });
}

void Run(Statement& statement, const plan::CreateFunction& command) {
  SessionState& session = statement.session;
  const Name& name = command.name;
  RequireCallable(name, command.is_temporary);
  const std::string own = Lower(name.parts.back());
  const NamespaceName owner = command.is_temporary ? NamespaceName() : OwnerOf(statement, name);
  const std::string full_name = command.is_temporary ? own : owner.ToString() + '.' + own;
  const bool exists = command.is_temporary ? session.temporaries.functions.contains(own)
                                           : LoadFunction(owner, own).has_value();
  if (exists && command.creation == kIfNotExists)
    return statement.out.Status(fmt::format("Function {} already exists", full_name));
  if (exists && command.creation == kCreate) {
    throw Error(ErrorCode::kAlreadyExists, "function {} already exists", full_name)
        .As("ROUTINE_ALREADY_EXISTS")
        .At(name.offset);
  }
  Routine function{{full_name, command}, session.position, session.view_definitions};
  statement.CheckFunction(function);
  if (command.is_temporary) {
    session.temporaries.functions[own] = std::make_shared<Routine>(std::move(function));
    return;
  }
  StoreFunction(owner, own, {command.text, session.position});
  if (IsBuiltIn(own)) {
    statement.out.Warn(fmt::format("{} is also built in, so call this one by its full name", own));
  } else if (!exists && statement.FindEngineFunction(own)) {
    statement.out.Warn(
        fmt::format("this hides DuckDB's {} in {}, from stored views too", own, owner.ToString()));
  }
  statement.out.Status(fmt::format("{} function {}", exists ? "Replaced" : "Created", full_name));
}

void Run(Statement& statement, const plan::DropFunction& command) {
  const auto& [name, if_exists, is_temporary] = command;
  const std::string own = Lower(name.parts.back());
  auto& temporary = statement.session.temporaries.functions;
  if (is_temporary) {
    if ((name.parts.size() > 1 || temporary.erase(own) == 0) && !if_exists)
      throw NoSuchFunction(name);
    return;
  }
  const Table place = statement.Identify(name);
  const NamespaceName owner{place.catalog, place.name.space};
  if (!owner.catalog || !LoadFunction(owner, own)) {
    if (if_exists) return statement.out.Status("There is no function " + place.FullName());
    throw NoSuchFunction(name).WithHint(temporary.contains(own) ? "use DROP TEMPORARY FUNCTION"
                                                                : "");
  }
  RemoveFunction(owner, own);
  statement.out.Status("Dropped function " + place.FullName());
}

void Run(Statement& statement, const plan::DescribeFunction& command) {
  Relation result = TextColumns({"function_desc"});
  if (const std::string name = Lower(Join(command.name.parts, ".")); IsBuiltIn(name)) {
    AddLines(result, "Function:", {name});
    AddLines(result, "Type:", {"BUILT-IN"});
    return statement.Show(std::move(result));
  }
  const std::shared_ptr<const Routine> function = statement.FindRoutine(command.name);
  if (!function) throw NoSuchFunction(command.name).As("UNRESOLVED_ROUTINE");
  if (function->python) {
    AddLines(result, "Function:", {function->name});
    AddLines(result, "Type:", {"PYTHON"});
    return statement.Show(std::move(result));
  }
  const plan::CreateFunction& definition = function->definition;
  const bool is_table = std::holds_alternative<plan::Relation>(definition.body);
  std::vector<std::string> inputs;
  for (const auto& [name, type, value] : definition.parameters)
    inputs.push_back(name + ' ' + ToSql(type) + (value ? " DEFAULT " + value->text : ""));
  std::vector<std::string> results;
  for (const auto& [name, type, value] : definition.results)
    results.push_back((is_table ? name + ' ' : "") + ToSql(type));
  if (results.empty()) {
    for (const bound::Column& column : spark::ResultOf(statement.analyzer, *function))
      results.push_back((is_table ? column.name + ' ' : "") + ToSql(column.type));
  }
  AddLines(result, "Function:", {function->name});
  AddLines(result, "Type:", {is_table ? "TABLE" : "SCALAR"});
  AddLines(result, "Input:", inputs.empty() ? std::vector<std::string>{"()"} : inputs);
  AddLines(result, "Returns:", results);
  if (command.extended && !definition.comment.empty())
    AddLines(result, "Comment:", {MaskUrls(definition.comment)});
  if (command.extended) AddLines(result, "Body:", {definition.body_text});
  statement.Show(std::move(result));
}

}  // namespace bergy::exec
