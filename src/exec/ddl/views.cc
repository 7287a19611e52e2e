#include "exec/ddl/views.h"

#include <utility>

#include "base/text.h"
#include "exec/ddl/stored_views.h"
#include "exec/session/handlers.h"

namespace bergy::exec {
namespace {

// Returns the count of the query's columns.
size_t NoteSources(Statement& statement, TemporaryView& view) {
  const spark::Setting describing(statement.only_describes, true);
  const bound::Query query = statement.analyzer.Query(*view.query);
  if (statement.read_pipe()) throw Invalid("a view cannot read a pipe, whose rows come only once");
  std::set<std::string> distinct;
  for (const bound::Column& column : query.columns) {
    view.sources.push_back(column.name);
    distinct.insert(Lower(column.name));
  }
  const size_t width = view.sources.size();
  if (distinct.size() < width) view.sources.clear();
  return width;
}

void RefuseExisting(const Statement& statement, const Name& name) {
  if (statement.FindView(name) == nullptr) return;
  throw Error(ErrorCode::kAlreadyExists, "view {} already exists", name.ToString())
      .As("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS")
      .At(name.offset);
}

void CreateTemporary(Statement& statement, const plan::CreateView& command) {
  const Name& name = command.name;
  TemporaryView view{std::make_shared<plan::Relation>(command.query.tree)};
  for (const Field& column : command.columns) view.columns.push_back(column.name);
  const size_t width = NoteSources(statement, view);

  if (command.creation != plan::Creation::kCreateOrReplace) RefuseExisting(statement, name);
  if (statement.UsedView(statement.FindView(name)))
    throw Invalid("view {} would refer to itself", name.ToString()).At(name.offset);
  RequireWidth(command, width);
  DefineView(statement.session, ViewKey(name), std::move(view));
}

}  // namespace

void DefineView(SessionState& session, const std::string& name, TemporaryView view) {
  const auto [place, is_new] = session.views.try_emplace(Lower(name));
  view.position = session.position;
  view.sees = session.view_definitions++;
  view.order = is_new ? view.sees : place->second.order;
  place->second = std::move(view);
}

void DefinePinnedView(Statement& statement, const Name& name, plan::Relation query, bool replaces) {
  if (!replaces) RefuseExisting(statement, name);
  TemporaryView view{std::make_shared<plan::Relation>(std::move(query))};
  NoteSources(statement, view);
  auto pinned = std::make_shared<std::map<std::string, TemporaryView>>();
  for (const auto& entry : statement.session.views) {
    if (statement.UsedView(&entry.second)) pinned->insert(entry);
  }
  view.pinned = std::move(pinned);
  view.temporaries = std::make_shared<Temporaries>(statement.session.temporaries);
  DefineView(statement.session, ViewKey(name), std::move(view));
}

void Run(Statement& statement, const plan::CreateView& command) {
  (command.is_temporary ? CreateTemporary : CreateStoredView)(statement, command);
}

void Run(Statement& statement, const plan::DropView& command) {
  const auto& [name, if_exists] = command;
  if (statement.FindView(name) == nullptr) return DropStoredView(statement, name, if_exists);
  statement.session.views.erase(ViewKey(name));
}

}  // namespace bergy::exec
