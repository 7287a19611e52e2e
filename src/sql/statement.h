#pragma once

#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "catalog/registry.h"
#include "engine/engine.h"
#include "sql/parser.h"
#include "sql/session.h"
#include "sql/translator.h"

namespace bergy::sql {

// Where names that are not fully given are looked up.
struct Position {
  std::string catalog = kDefaultCatalog;
  Namespace space = {"default"};
};

// A view is its text, so that each use sees the tables as they are then.
struct TemporaryView {
  std::string query;
  std::vector<std::string> columns;  // if they were renamed
  Position position;
  size_t order = 0;  // when its name was first defined, counting definitions
  size_t sees = 0;   // when it was last defined
};

struct SessionState {
  CatalogRegistry catalogs;
  bool may_make_catalogs = false;
  Engine engine;
  Position position;
  std::map<std::string, TemporaryView> views;  // by name in lower case
  size_t view_definitions = 0;
  bool dynamic_overwrite = false;
};

struct NamespaceName {
  std::shared_ptr<Catalog> catalog;
  Namespace space;
  bool is_new_catalog = false;

  std::string ToString() const { return FullName(*catalog, space); }
};

// One statement while it runs. It loads each table once, and so sees one state of it throughout.
class Statement final : public Resolver {
 public:
  Statement(SessionState& state, Parser& parser, Output& sink);
  ~Statement() override;

  // With `creating`, a first part that is neither a catalog nor a namespace may name a new catalog.
  NamespaceName ResolveNamespace(const Name& name, bool creating = false);

  // The same, and throws kNotFound unless it exists.
  NamespaceName ExistingNamespace(const Name& name);

  // A table's catalog and name, with nothing loaded.
  Table Identify(const Name& name);

  // The table, which may not exist.
  Table FindTable(const Name& name);

  // Throws kNotFound unless it exists.
  Table ExistingTable(const Name& name);

  // Null if there is no such view.
  const TemporaryView* FindView(const Name& name) const;

  // What the statement's queries have read so far.
  bool UsedView(const TemporaryView* view) const { return used_views_.contains(view); }
  bool read_pipe() const { return !spooled_.empty(); }

  std::string Source(const Name& name, const TimeTravel& travel) override;
  bool IsTable(const Name& name) override;
  std::string FilePath(const std::string& path) override;

  // The value of an expression, as a value of a primitive type.
  bergy::Literal Evaluate(const Expression& expression, const Type& type);

  void Show(bergy::Relation relation);

  SessionState& session;
  Parser& in;
  Output& out;
  Translator translator;

 private:
  bool IsPath(const Name& name);
  std::string ViewSource(const Name& name, const TemporaryView& view);
  std::string FileSource(const Name& name);
  std::string TableSource(const Table& table, const std::string& suffix, const TimeTravel& travel);
  [[noreturn]] void ThrowMissing(const Name& name, const Table& table);

  Position position_;
  std::set<const TemporaryView*> used_views_;
  size_t view_depth_ = 0;
  size_t visible_views_ = std::numeric_limits<size_t>::max();
  std::map<std::string, Table> tables_;
  std::map<std::string, std::string> spooled_;  // copies of pipes, by the pipe's path
};

}  // namespace bergy::sql
