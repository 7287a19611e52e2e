#include "exec/ddl/views.h"

#include <utility>

#include "base/text.h"
#include "exec/ddl/stored_views.h"
#include "exec/session/handlers.h"

namespace bergy::sql {
namespace {

// Returns the count of the query's columns.
size_t NoteSources(Statement& statement, const std::string& query, TemporaryView& view) {
  if (statement.read_pipe()) throw Invalid("a view cannot read a pipe, whose rows come only once");
  std::set<std::string> distinct;
  for (const QueryColumn& column : statement.session.engine.Describe(query)) {
    view.sources.push_back(column.name);
    distinct.insert(Lower(column.name));
  }
  const size_t width = view.sources.size();
  if (distinct.size() < width) view.sources.clear();
  return width;
}

void Create(Statement& statement, bool replace) {
  TokenStream& in = statement.in;
  const Name name = in.DottedName("a view's name");
  if (name.parts.size() > 1)
    throw Invalid("a temporary view's name has only one part").At(name.offset);
  const ViewHeading heading = ParseViewHeading(in);
  TemporaryView view;
  for (const Field& column : heading.columns) view.columns.push_back(column.name);
  view.query = in.Rest();
  const std::string query = statement.translator.Query();
  in.ExpectEnd();

  const TemporaryView* existing = statement.FindView(name);
  if (existing != nullptr && !replace) {
    throw Error(ErrorCode::kAlreadyExists, "view {} already exists", name.ToString())
        .At(name.offset);
  }
  if (statement.UsedView(existing))
    throw Invalid("view {} would refer to itself", name.ToString()).At(name.offset);
  RequireWidth(heading, name, NoteSources(statement, query, view));
  DefineView(statement.session, name.parts[0], std::move(view));
}

}  // namespace

void DefineView(SessionState& session, const std::string& name, TemporaryView view) {
  const auto [place, is_new] = session.views.try_emplace(Lower(name));
  view.position = session.position;
  view.sees = session.view_definitions++;
  view.order = is_new ? view.sees : place->second.order;
  place->second = std::move(view);
}

void DefinePinnedView(Statement& statement, const std::string& name) {
  TemporaryView view{std::string(statement.in.Rest())};
  const std::string query = statement.translator.Query();
  statement.in.ExpectEnd();
  NoteSources(statement, query, view);
  auto pinned = std::make_shared<std::map<std::string, TemporaryView>>();
  for (const auto& entry : statement.session.views) {
    if (statement.UsedView(&entry.second)) pinned->insert(entry);
  }
  view.pinned = std::move(pinned);
  DefineView(statement.session, name, std::move(view));
}

void CreateTemporaryView(Statement& statement) { Create(statement, false); }
void CreateOrReplaceTemporaryView(Statement& statement) { Create(statement, true); }

void DropView(Statement& statement) {
  const bool if_exists = statement.in.Accept("IF EXISTS");
  const Name name = statement.in.DottedName("a view");
  statement.in.ExpectEnd();
  if (statement.FindView(name) == nullptr) return DropStoredView(statement, name, if_exists);
  statement.session.views.erase(Lower(name.parts[0]));
}

}  // namespace bergy::sql
