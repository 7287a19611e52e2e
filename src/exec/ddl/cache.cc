#include "exec/ddl/cache.h"

#include "exec/session/handlers.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"
#include "spark/plan/frames.h"

namespace bergy::exec {
namespace {

// One that takes its name later has another key. Throws unless it exists.
std::string CacheKey(Statement& statement, const Name& name) {
  if (const TemporaryView* view = statement.FindView(name)) return std::to_string(view->sees);
  if (const Table table = statement.FindTable(name); table.exists()) return table.metadata->uuid;
  if (const StoredView* view = statement.FindStoredView(name)) return view->metadata.uuid;
  Placed(name.offset, [&] { statement.Read({name}, std::nullopt); });
  return name.ToString();
}

// Null unless it is a temporary view of a DataFrame that was cached.
plan::KeptRows* RowsKeptFor(const Statement& statement, const Name& name) {
  const TemporaryView* view = statement.FindView(name);
  const auto* step = view != nullptr && view->query ? view->query->If<plan::Step>() : nullptr;
  const auto* kept = step != nullptr ? std::get_if<plan::Kept>(&step->step->node) : nullptr;
  return kept != nullptr ? kept->rows.get() : nullptr;
}

}  // namespace

std::string FolderSource(const std::string& path) {
  const size_t glob = path.find_first_of("*?[{");
  const std::string whole =
      glob == std::string::npos ? path : path.substr(0, path.rfind('/', glob) + 1);
  return JoinPath(RealLocation(whole.empty() ? "." : whole), "");
}

bool IsCached(Statement& statement, const Name& name) {
  const plan::KeptRows* rows = RowsKeptFor(statement, name);
  return statement.session.cached.contains(CacheKey(statement, name)) ||
         (rows != nullptr && rows->is_wanted);
}

void Run(Statement& statement, const plan::Cache& command) {
  using enum plan::Cache::Kind;
  const Name& name = command.name;
  SessionState& session = statement.session;
  if (command.kind == kReleaseAll) return session.cached.clear();
  if (command.query)
    Run(statement, plan::CreateView{.name = name, .is_temporary = true, .query = {*command.query}});
  if (command.if_exists && statement.FindView(name) == nullptr && !statement.IsTable(name) &&
      statement.FindStoredView(name) == nullptr)
    return;
  const std::string key = CacheKey(statement, name);
  if (command.kind == kKeep) {
    session.cached.insert(key);
    if (!command.query && !session.client_settings)
      statement.out.Warn("CACHE TABLE tunes Spark, and has no effect here");
  } else if (command.kind == kRelease) {
    session.cached.erase(key);
    if (plan::KeptRows* rows = RowsKeptFor(statement, name)) *rows = {.is_wanted = false};
  } else {
    const spark::Setting describing(statement.only_describes, true);
    Placed(name.offset, [&] { statement.Read({name}, std::nullopt); });
    statement.changed.insert(statement.sources.begin(), statement.sources.end());
  }
}

}  // namespace bergy::exec
