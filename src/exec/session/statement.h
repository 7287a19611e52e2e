#pragma once

#include <chrono>
#include <limits>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "duck/engine.h"
#include "exec/session/session.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/catalog/view_catalog.h"
#include "iceberg/commit/commit.h"
#include "spark/analyzer/analyzer.h"
#include "upkeep/host.h"

namespace bergy {
class Frame;
class RemoteRewriter;
}  // namespace bergy

namespace bergy::exec {

using bound::Expr;
using plan::Name;

// Where names that are not fully given are looked up.
struct Position {
  std::string catalog = kDefaultCatalog;
  Namespace space = {"default"};
};

// A view is its plan, so that each use sees the tables as they are then.
struct TemporaryView {
  std::shared_ptr<const plan::Relation> query;
  std::vector<std::string> sources;  // the query's columns at first, if their names tell them apart
  std::vector<std::string> columns;  // if they were renamed
  Position position;
  size_t order = 0;              // when its name was first defined, counting definitions
  size_t sees = 0;               // when it was last defined
  std::shared_ptr<Frame> frame;  // a host's rows, in place of a query
  // If not null, the views that the query reads, as they were when it was defined.
  std::shared_ptr<const std::map<std::string, TemporaryView>> pinned;
};

// That of the SQL in the views that Bergy stores.
inline constexpr const char* kDialect = "spark";

struct StoredView {
  std::string name;  // in full
  std::string catalog;
  ViewMetadata metadata;

  // As in Spark, the first if none is in its own dialect. Throws kUnsupported if there is none.
  const ViewRepresentation& Sql() const;
};

struct SessionState {
  CatalogRegistry catalogs;
  bool may_make_catalogs = false;
  Engine engine;
  Position position;
  std::map<std::string, TemporaryView> views;  // by name in lower case
  size_t view_definitions = 0;
  bool dynamic_overwrite = false;
  std::string wap_id;                        // spark.wap.id
  std::string wap_branch;                    // spark.wap.branch
  std::unique_ptr<Transaction> transaction;  // from BEGIN to COMMIT or ROLLBACK
  RemoteRewriter* rewriter = nullptr;        // if not null, rewrite_data_files has it do the groups
};

class OpenFiles;

// What a statement keeps from one try to the next, since it may not be able to read it again.
struct KeptInput {
  // By the call that reads them. A query that runs after its statement must hold on to these.
  std::map<std::string, std::shared_ptr<OpenFiles>> files;
  std::optional<bound::Query> merge_source;  // as Engine::Materialize gives it
  std::chrono::system_clock::time_point start = std::chrono::system_clock::now();
};

struct NamespaceName {
  std::shared_ptr<Catalog> catalog;
  Namespace space;
  bool is_new_catalog = false;

  std::string ToString() const { return FullName(*catalog, space); }
};

// A table, and the branch of it that a statement changes.
struct WriteTarget : Table {
  std::string branch = kMainBranch;
  std::string wap_id;  // if not empty, the change is only staged, under this id

  // The snapshot that the change starts from, or null.
  const Snapshot* head() const;

  // For messages.
  std::string Describe() const;
};

// One statement while it runs. It loads each table once, and so sees one state of it throughout.
class Statement final : public spark::Environment {
 public:
  Statement(SessionState& state, Output& sink, KeptInput& input);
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

  // The same, for a name that may end in branch_NAME. Throws unless Bergy can change its rows.
  WriteTarget WritableTable(const Name& name);

  // The table without the changes of the open transaction, if there is one.
  const TableMetadata& Committed(const Table& table) const;

  // Commits a change, or stages it in the open transaction.
  void Commit(const WriteTarget& target, Change change, PendingFiles& files);

  // Set if the statement failed to commit for a conflict, and may be run again: the table's
  // properties.
  const std::optional<Properties>& conflicted() const { return conflicted_; }

  // Null if there is no such view. A temporary view hides a stored one.
  const TemporaryView* FindView(const Name& name) const;
  const StoredView* FindStoredView(const Name& name);

  // Analyzes the query of a view that is to be stored. From then on it is an error to read that
  // view, which is given by its full name, a temporary view or a file.
  bound::Query QueryToStore(const std::string& view, const plan::Relation& query);

  // What the statement's queries have read so far.
  bool UsedView(const TemporaryView* view) const { return used_views_.contains(view); }
  bool read_pipe() const;
  int64_t Reads(const Table& table) const {
    return static_cast<int64_t>(reads_.count(table.metadata->uuid));
  }

  spark::Source Read(const plan::Read& read, std::optional<int64_t> time) override;
  std::optional<bound::Query> ReadFiles(const std::string& function,
                                        const std::vector<spark::NamedValue>& arguments) override;
  int64_t Now() const override;
  spark::Zone SessionZone() const override { return session.engine.zone(); }
  std::string CurrentCatalog() const override;
  std::string CurrentNamespace() const override;
  Literal Evaluate(const Expr& value) override { return session.engine.Evaluate(value); }
  std::optional<spark::EngineFunction> FindEngineFunction(const std::string& name) override;
  std::optional<spark::DataType> EngineType(const bound::Query& call) override;
  std::optional<std::vector<bound::Column>> EngineColumns(
      const bound::TableFunction& call) override;
  void Repartition(int64_t count) override { shares_ = count; }
  void NoteCutTimestamp(size_t offset) override;

  bool IsTable(const Name& name);

  // What the outermost REPARTITION hint so far asks for, or 1.
  int64_t shares() const { return shares_; }

  // The value of an expression that uses no row, cast to the type.
  Literal ValueOf(const plan::Expression& expression, const Type& type);

  // The session's threads and interruption, and the statement's output.
  Host host();

  // Gives the statement's result.
  void Answer(const bound::Query& query);
  void Show(Relation relation);

  SessionState& session;
  Output& out;
  KeptInput& kept;
  spark::Analyzer analyzer;
  // If set, it is what any table's name stands for: a worker's share of a read.
  std::optional<TableScan> share;

 private:
  bool IsPath(const Name& name);
  spark::Source ViewSource(const Name& name, const TemporaryView& view);
  spark::Source ViewSource(const Name& name, const StoredView& view);
  bound::Query ViewQuery(const Name& name, const std::string& view, const plan::Relation& query,
                         const Position& position, size_t sees);
  void RequireStorable(const std::string& source) const;
  bound::Query OpenedFiles(const struct FileCall& call);
  std::optional<bound::Query> FileSource(const Name& name);
  spark::Source TableSource(const Table& table, const std::string& suffix, const plan::Read& read,
                            std::optional<int64_t> time);
  void RefuseCutTimestamp(const Table& table) const;
  [[noreturn]] void ThrowMissing(const Name& name, const Table& table);

  Position position_;
  const std::map<std::string, TemporaryView>* views_ = &session.views;  // that names now refer to
  std::set<const TemporaryView*> used_views_;
  std::map<std::string, StoredView> stored_views_;
  std::vector<std::string> open_views_;   // whose queries are being analyzed, outermost first
  std::optional<size_t> outermost_view_;  // its place in the user's text
  size_t view_uses_ = 0;
  int64_t shares_ = 1;
  bool storing_ = false;
  size_t visible_views_ = std::numeric_limits<size_t>::max();
  std::optional<size_t> cut_timestamp_;  // the place of the first
  std::map<std::string, Table> tables_;
  std::multiset<std::string> reads_;  // by uuid, since a table may also be read by its path
  std::optional<Properties> conflicted_;
};

}  // namespace bergy::exec
