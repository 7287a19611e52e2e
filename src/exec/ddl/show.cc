#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "exec/session/functions.h"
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

NamespaceName ParentOf(Statement& statement, const plan::ShowAll& command) {
  NamespaceName parent = statement.ExistingNamespace(command.within.value_or(Name{}));
  if (parent.space.empty()) parent.space = Position().space;
  return parent;
}

Relation Objects(Statement& statement, const plan::ShowAll& command) {
  const bool of_views = command.kind == kViews;
  Relation result = TextColumns({"namespace", of_views ? "viewName" : "tableName"});
  result.columns.push_back({{}, "isTemporary", {Type::Kind::kBoolean}});
  if (command.kind == kTableDetails)
    result.columns.push_back({{}, "information", {Type::Kind::kString}});
  const bool is_global =
      command.within && EqualsIgnoreCase(command.within->ToString(), plan::kGlobalViews);
  // A catalog may have a namespace of that name too.
  const NamespaceName named =
      is_global ? statement.ResolveNamespace(*command.within) : NamespaceName();
  if (!is_global || named.catalog->LoadNamespace(named.space)) {
    const NamespaceName parent = ParentOf(statement, command);
    for (const std::string& name : of_views ? ListViews(*parent.catalog, parent.space)
                                            : parent.catalog->ListTables(parent.space)) {
      if (!Matches(command, name)) continue;
      Literal::List row = {Name{parent.space}.ToString(), name, Literal(false)};
      if (command.kind == kTableDetails) {
        const Table table = LoadTable(parent.catalog, {parent.space, name});
        if (!table.exists()) continue;
        row.emplace_back(TableInformation(table));
      }
      result.rows.push_back(std::move(row));
    }
  }
  if (!of_views && (!is_global || command.kind == kTableDetails)) return result;
  for (const auto& [key, view] : statement.session.views) {
    const bool is_shared = key.starts_with(kGlobalMark);
    const std::string name = key.substr(is_shared ? 1 : 0);
    // A host gives such names to the rows that it lends for its own statements.
    if ((is_global || !is_shared) && !name.starts_with("bergy ") && Matches(command, name))
      result.rows.push_back({is_shared ? plan::kGlobalViews : "", name, Literal(true)});
  }
  return result;
}

Relation Functions(Statement& statement, const plan::ShowAll& command) {
  std::set<std::string> names;
  if (command.kind != kUserFunctions) {
    for (auto& [title, group] : spark::SupportedFunctions()) names.merge(group);
  }
  if (command.kind != kSystemFunctions) {
    for (const auto& [name, function] : statement.session.temporaries.functions) names.insert(name);
    const NamespaceName parent = ParentOf(statement, command);
    for (const std::string& name : ListFunctions(parent))
      names.insert(parent.ToString() + '.' + name);
  }
  Relation result = TextColumns({"function"});
  for (const std::string& name : names) {
    if (Matches(command, name) || Matches(command, name.substr(name.rfind('.') + 1)))
      result.rows.push_back({name});
  }
  return result;
}

std::vector<std::string> Names(Statement& statement, const plan::ShowAll& command) {
  if (command.kind == kCatalogs) return statement.session.catalogs.Names();
  const NamespaceName parent = statement.ExistingNamespace(
      command.within.value_or(Name{{statement.session.position.catalog}}));
  std::vector<std::string> names;
  for (const Namespace& space : parent.catalog->ListNamespaces(parent.space))
    names.push_back(Name{space}.ToString());
  return names;
}

}  // namespace

void Run(Statement& statement, const plan::ShowAll& command) {
  if (command.kind >= kFunctions) return statement.Show(Functions(statement, command));
  if (command.kind >= kTables) return statement.Show(Objects(statement, command));
  Relation result = TextColumns({command.kind == kCatalogs ? "catalog" : "namespace"});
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
