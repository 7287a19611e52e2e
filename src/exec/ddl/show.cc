#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "exec/session/handlers.h"
#include "spark/analyzer/functions/calls.h"

namespace bergy::exec {
namespace {

using enum plan::ShowAll::Kind;

bool Matches(const plan::ShowAll& command, const std::string& name) {
  return std::ranges::any_of(
      Split(Trim(command.pattern), '|'), [&](const std::string& alternative) {
        return fnmatch(alternative.c_str(), name.c_str(), FNM_CASEFOLD | FNM_NOESCAPE) == 0;
      });
}

Relation Objects(Statement& statement, const plan::ShowAll& command) {
  NamespaceName parent = statement.ExistingNamespace(command.within.value_or(Name{}));
  if (parent.space.empty()) parent.space = Position().space;
  const bool of_views = command.kind == kViews;
  Relation result = TextColumns({"namespace", of_views ? "viewName" : "tableName"});
  result.columns.push_back({{}, "isTemporary", {Type::Kind::kBoolean}});
  for (const std::string& name : of_views ? ListViews(*parent.catalog, parent.space)
                                          : parent.catalog->ListTables(parent.space)) {
    if (Matches(command, name))
      result.rows.push_back({Name{parent.space}.ToString(), name, Literal(false)});
  }
  for (const auto& [name, view] : statement.session.views) {
    // A host gives such names to the rows that it lends for its own statements.
    if (of_views && !name.starts_with("bergy ") && Matches(command, name))
      result.rows.push_back({"", name, Literal(true)});
  }
  return result;
}

std::vector<std::string> Names(Statement& statement, const plan::ShowAll& command) {
  if (command.kind == kCatalogs) return statement.session.catalogs.Names();
  if (command.kind == kFunctions) {
    std::set<std::string> names;
    for (auto& [title, group] : spark::SupportedFunctions()) names.merge(group);
    return {names.begin(), names.end()};
  }
  const NamespaceName parent = statement.ExistingNamespace(
      command.within.value_or(Name{{statement.session.position.catalog}}));
  std::vector<std::string> names;
  for (const Namespace& space : parent.catalog->ListNamespaces(parent.space))
    names.push_back(Name{space}.ToString());
  return names;
}

}  // namespace

void Run(Statement& statement, const plan::ShowAll& command) {
  if (command.kind == kTables || command.kind == kViews)
    return statement.Show(Objects(statement, command));
  Relation result = TextColumns({command.kind == kCatalogs    ? "catalog"
                                 : command.kind == kFunctions ? "function"
                                                              : "namespace"});
  for (const std::string& name : Names(statement, command)) {
    if (Matches(command, name)) result.rows.push_back({name});
  }
  statement.Show(std::move(result));
}

void Run(Statement& statement, const plan::ShowCurrentNamespace& /*command*/) {
  const Position& position = statement.session.position;
  Relation result = TextColumns({"catalog", "namespace"});
  result.rows.push_back({position.catalog, Name{position.space}.ToString()});
  statement.Show(std::move(result));
}

}  // namespace bergy::exec
