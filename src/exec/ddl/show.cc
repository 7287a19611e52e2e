#include "exec/ddl/show.h"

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

// Unlike an Iceberg catalog, Spark's own always lists `default`, and lists views among its tables.
bool IsSparksOwn(SessionState& session, const NamespaceName& name) {
  return session.client_settings && ShownCatalog(session, name.catalog->name()) == kSessionCatalog;
}

Relation Objects(Statement& statement, const plan::ShowAll& command) {
  const bool of_views = command.kind == kViews;
  Relation result = TextColumns({"namespace", of_views ? "viewName" : "tableName"});
  result.columns.push_back({{}, "isTemporary", {Type::Kind::kBoolean}});
  if (command.kind == kTableDetails)
    result.columns.push_back({{}, "information", {Type::Kind::kString}});
  const bool with_views =
      of_views ||
      IsSparksOwn(statement.session, statement.ResolveNamespace(command.within.value_or(Name{})));
  for (const ShownObject& object : ShownObjects(statement, command, !of_views, with_views)) {
    const auto& [space, name] = object.place.name;
    Literal::List row = {Name{space}.ToString(), name, Literal(!object.place.catalog)};
    if (command.kind == kTableDetails &&
        row.emplace_back(InformationOn(statement, object)).is_null())
      continue;
    result.rows.push_back(std::move(row));
  }
  return result;
}

}  // namespace

std::vector<std::string> ShownCatalogs(Statement& statement, const plan::ShowAll& command) {
  SessionState& session = statement.session;
  std::set<std::string> names;
  if (session.client_settings) names.insert(kSessionCatalog);
  for (const std::string& name : session.catalogs.Names())
    names.insert(ShownCatalog(session, name));
  std::erase_if(names, [&](const std::string& name) { return !Matches(command, name); });
  return {names.begin(), names.end()};
}

std::vector<NamespaceName> ShownNamespaces(Statement& statement, const plan::ShowAll& command) {
  const NamespaceName parent = statement.ExistingNamespace(
      command.within.value_or(Name{{statement.session.position.catalog}}));
  std::vector<Namespace> spaces = parent.catalog->ListNamespaces(parent.space);
  if (const Namespace usual = Position().space; parent.space.empty() &&
                                                IsSparksOwn(statement.session, parent) &&
                                                std::ranges::count(spaces, usual) == 0) {
    spaces.push_back(usual);
    std::ranges::sort(spaces);
  }
  std::vector<NamespaceName> names;
  for (const Namespace& space : spaces) {
    if (Matches(command, Name{space}.ToString())) names.push_back({parent.catalog, space});
  }
  return names;
}

std::vector<Name> ShownFunctions(Statement& statement, const plan::ShowAll& command) {
  std::map<std::string, Name> all;
  const auto add = [&](const Name& name) {
    const std::string text = Join(name.parts, ".");
    if (Matches(command, text) || Matches(command, name.parts.back())) all[text] = name;
  };
  if (command.kind != kUserFunctions) {
    for (const auto& [title, group] : spark::SupportedFunctions()) {
      for (const std::string& name : group) add({{name}});
    }
  }
  if (command.kind != kSystemFunctions) {
    for (const auto& [name, function] : statement.session.temporaries.functions) add({{name}});
    const NamespaceName parent = ParentOf(statement, command);
    for (const std::string& name : ListFunctions(parent)) {
      Name full{parent.space};
      full.parts.insert(full.parts.begin(),
                        ShownCatalog(statement.session, parent.catalog->name()));
      full.parts.push_back(name);
      add(full);
    }
  }
  std::vector<Name> names;
  for (auto& [text, name] : all) names.push_back(std::move(name));
  return names;
}

std::vector<ShownObject> ShownObjects(Statement& statement, const plan::ShowAll& command,
                                      bool with_tables, bool with_views) {
  std::vector<ShownObject> objects;
  const auto add = [&](const NamespaceName& parent, const std::vector<std::string>& names,
                       bool is_view) {
    for (const std::string& name : names) {
      if (Matches(command, name))
        objects.push_back({{{}, parent.catalog, {parent.space, name}}, is_view});
    }
  };
  const bool is_global =
      command.within && EqualsIgnoreCase(command.within->ToString(), plan::kGlobalViews);
  // A catalog may have a namespace of that name too.
  const NamespaceName named =
      is_global ? statement.ResolveNamespace(*command.within) : NamespaceName();
  if (!is_global || named.catalog->LoadNamespace(named.space)) {
    const NamespaceName parent = ParentOf(statement, command);
    if (with_tables) add(parent, parent.catalog->ListTables(parent.space), false);
    if (with_views) add(parent, ListViews(*parent.catalog, parent.space), true);
  }
  if (!with_views && !is_global) return objects;
  for (const auto& [key, view] : statement.session.views) {
    if (key.starts_with(kGlobalMark)) {
      if (is_global) add({nullptr, {plan::kGlobalViews}}, {key.substr(1)}, true);
    } else if (!key.starts_with("bergy ")) {
      // A host gives such names to the rows that it lends for its own statements.
      add({}, {key}, true);
    }
  }
  return objects;
}

void Run(Statement& statement, const plan::ShowAll& command) {
  if (command.kind >= kTables && command.kind < kFunctions)
    return statement.Show(Objects(statement, command));
  Relation result = TextColumns({command.kind == kCatalogs     ? "catalog"
                                 : command.kind == kNamespaces ? "namespace"
                                                               : "function"});
  if (command.kind == kCatalogs) {
    for (const std::string& name : ShownCatalogs(statement, command)) result.rows.push_back({name});
  } else if (command.kind == kNamespaces) {
    for (const NamespaceName& name : ShownNamespaces(statement, command))
      result.rows.push_back({Name{name.space}.ToString()});
  } else {
    for (const Name& name : ShownFunctions(statement, command))
      result.rows.push_back({name.parts.size() > 1 ? name.ToString() : name.parts[0]});
  }
  statement.Show(std::move(result));
}

void Run(Statement& statement, const plan::ShowCurrentNamespace& /*command*/) {
  Relation result = TextColumns({"catalog", "namespace"});
  result.rows.push_back(
      {statement.CurrentCatalog(), Name{statement.session.position.space}.ToString()});
  statement.Show(std::move(result));
}

}  // namespace bergy::exec
