#include <fnmatch.h>

#include <algorithm>
#include <set>

#include "base/text.h"
#include "exec/session/handlers.h"
#include "exec/translator/spark_functions.h"

namespace bergy::sql {
namespace {

// [IN namespace] [[LIKE] 'pattern'], where a pattern has * for any text and | between alternatives.
struct Listing {
  std::optional<Name> within;
  std::string pattern = "*";

  explicit Listing(TokenStream& in) {
    if (in.AcceptAny("IN|FROM")) within = in.DottedName("a namespace");
    if (in.Accept("LIKE") || !in.AtEnd()) pattern = in.String("a pattern, in quotes");
    in.ExpectEnd();
  }

  bool Matches(const std::string& name) const {
    return std::ranges::any_of(Split(Trim(pattern), '|'), [&](const std::string& alternative) {
      return fnmatch(alternative.c_str(), name.c_str(), FNM_CASEFOLD | FNM_NOESCAPE) == 0;
    });
  }
};

Relation Objects(Statement& statement, const Listing& listing, const std::string& name_column,
                 const std::function<std::vector<std::string>(Catalog&, const Namespace&)>& list) {
  NamespaceName parent = statement.ExistingNamespace(listing.within.value_or(Name{}));
  if (parent.space.empty()) parent.space = Position().space;
  Relation result = TextColumns({"namespace", name_column});
  result.columns.push_back({{}, "isTemporary", {Type::Kind::kBoolean}});
  for (const std::string& name : list(*parent.catalog, parent.space)) {
    if (listing.Matches(name))
      result.rows.push_back({Name{parent.space}.ToString(), name, Literal(false)});
  }
  return result;
}

}  // namespace

void ShowCatalogs(Statement& statement) {
  if (statement.in.AtAny("IN|FROM")) statement.in.ExpectEnd();
  const Listing listing(statement.in);
  Relation result = TextColumns({"catalog"});
  for (const std::string& name : statement.session.catalogs.Names()) {
    if (listing.Matches(name)) result.rows.push_back({name});
  }
  statement.Show(std::move(result));
}

void ShowFunctions(Statement& statement) {
  if (statement.in.AtAny("IN|FROM")) statement.in.ExpectEnd();
  const Listing listing(statement.in);
  std::set<std::string> names;
  for (auto& [title, group] : SupportedFunctions()) names.merge(group);
  Relation result = TextColumns({"function"});
  for (const std::string& name : names) {
    if (listing.Matches(name)) result.rows.push_back({name});
  }
  statement.Show(std::move(result));
}

void ShowNamespaces(Statement& statement) {
  const Listing listing(statement.in);
  const NamespaceName parent = statement.ExistingNamespace(
      listing.within.value_or(Name{{statement.session.position.catalog}}));
  Relation result = TextColumns({"namespace"});
  for (const Namespace& space : parent.catalog->ListNamespaces(parent.space)) {
    if (const std::string name = Name{space}.ToString(); listing.Matches(name))
      result.rows.push_back({name});
  }
  statement.Show(std::move(result));
}

void ShowCurrentNamespace(Statement& statement) {
  statement.in.ExpectEnd();
  const Position& position = statement.session.position;
  Relation result = TextColumns({"catalog", "namespace"});
  result.rows.push_back({position.catalog, Name{position.space}.ToString()});
  statement.Show(std::move(result));
}

void ShowTables(Statement& statement) {
  const Listing listing(statement.in);
  statement.Show(Objects(statement, listing, "tableName", &Catalog::ListTables));
}

void ShowViews(Statement& statement) {
  const Listing listing(statement.in);
  Relation result = Objects(statement, listing, "viewName", ListViews);
  for (const auto& [name, view] : statement.session.views) {
    // A host gives such names to the rows that it lends for its own statements.
    if (name.starts_with("bergy ") || !listing.Matches(name)) continue;
    result.rows.push_back({"", name, Literal(true)});
  }
  statement.Show(std::move(result));
}

}  // namespace bergy::sql
