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
#include "spark/plan/definitions.h"
#include "upkeep/host.h"

namespace bergy {
class Frame;
class RemoteRewriter;
namespace spark {
class TokenStream;
}
}  // namespace bergy

namespace bergy::exec {

using bound::Expr;
using plan::Name;

// Where names that are not fully given are looked up.
struct Position {
  std::string catalog = kDefaultCatalog;
  Namespace space = {"default"};
};

struct SessionVariable {
  Literal value;
  spark::DataType type;
  std::optional<plan::Expression> default_value;
};

struct Routine;

// A session's variables and temporary functions, by name in lower case.
struct Temporaries {
  std::map<std::string, SessionVariable> variables;
  std::map<std::string, std::shared_ptr<const Routine>> functions;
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
  std::shared_ptr<const Temporaries> temporaries;  // likewise
};

// What the keys of global temporary views start with. No name in UTF-8 has it.
inline constexpr char kGlobalMark = '\xFF';

// The key in SessionState::views of a temporary view's name. Empty if none can have that name.
std::string ViewKey(const Name& name);

// That of the SQL in the views that Bergy stores.
inline constexpr const char* kDialect = "spark";

struct StoredView {
  std::string name;  // in full
  std::string catalog;
  ViewMetadata metadata;

  // As in Spark, the first if none is in its own dialect. Throws kUnsupported if there is none.
  const ViewRepresentation& Sql() const;

  // Empty if it has none.
  std::string Property(const std::string& key) const;

  // Whether its columns have the types that its query gives them now.
  bool evolves() const { return Property(plan::kSchemaModeKey).ends_with("evolution"); }
};

struct SessionState {
  CatalogRegistry catalogs;
  bool may_make_catalogs = false;
  Engine engine;
  Position position;
  std::map<std::string, TemporaryView> views;  // by ViewKey
  size_t view_definitions = 0;
  bool dynamic_overwrite = false;
  bool last_key_wins = false;
  bool autocommits = true;                   // or else a change of rows begins a transaction
  std::string wap_id;                        // spark.wap.id
  std::string wap_branch;                    // spark.wap.branch
  std::unique_ptr<Transaction> transaction;  // from BEGIN to COMMIT or ROLLBACK
  RemoteRewriter* rewriter = nullptr;        // if not null, rewrite_data_files has it do the groups
  Temporaries temporaries;
  // Only a session of Spark's clients has these: the settings that they gave, and that Bergy does
  // not keep itself.
  std::optional<Properties> client_settings;
  std::set<std::string> cached;  // the tables and views that CACHE TABLE has named
};

// What the session calls a catalog. To Spark's clients the default one is spark_catalog.
std::string ShownCatalog(SessionState& session, const std::string& name);

// What df.observe asks for.
struct Observation {
  std::string name;
  plan::FrameId frame{};
  bound::Query metrics;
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
  Properties summary;  // to record with the snapshot
  // If not null, it is what the catalog has, and `metadata` is what this one write goes by.
  std::shared_ptr<const TableMetadata> stored;
  UpdatePlanner evolution;  // if not empty, its updates are committed with the rows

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

  // A temporary function hides a stored one. Null if there is neither.
  std::shared_ptr<const Routine> FindRoutine(const Name& name);

  // Has the statement compute what the stream finds in IDENTIFIER(...).
  void ComputeNames(spark::TokenStream& in);
  plan::Relation ParseQuery(const std::string& text);

  // For a plan that is not the user's text: from now on, errors while it runs point here.
  void PointAt(size_t offset);

  // Analyzes the query of a view that is to be stored. From then on it is an error to read that
  // view, which is given by its full name, a file, or anything that only this session has.
  bound::Query QueryToStore(const std::string& view, const plan::Written<plan::Relation>& query);

  // Throws if the function could not be called, or could not be stored though it is to be.
  void CheckFunction(const Routine& function);

  // What the statement's queries have read so far.
  bool UsedView(const TemporaryView* view) const { return used_views_.contains(view); }
  bool read_pipe() const;
  bool used_definitions() const { return used_definitions_; }  // variables, or functions in SQL
  const std::multiset<std::string>& tables_read() const { return reads_; }
  int64_t Reads(const Table& table) const {
    return static_cast<int64_t>(reads_.count(table.metadata->uuid));
  }

  spark::Source Read(const plan::Read& read, std::optional<int64_t> time) override;
  std::optional<bound::Query> ReadFiles(const std::string& function,
                                        const std::vector<spark::NamedValue>& arguments) override;
  bound::Query ReadFiles(const plan::ReadFiles& files) override;
  Expr Variable(const std::string& name) override;
  std::shared_ptr<const spark::UserFunction> FindFunction(const std::string& name) override;
  void Enter(const spark::UserFunction& function, size_t offset,
             const std::function<void(spark::Analyzer&)>& work) override;
  int64_t Now() const override;
  spark::Zone SessionZone() const override { return session.engine.zone(); }
  std::string CurrentCatalog() const override;
  std::string CurrentNamespace() const override;
  Literal Evaluate(const Expr& value) override { return session.engine.Evaluate(value); }
  std::vector<Literal::List> RowsOf(const bound::Query& query) override;
  std::optional<bound::Query> Keep(const bound::Query& query) override;
  void Observe(const std::string& name, plan::FrameId frame, const bound::Query& metrics) override;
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
  int executions = 0;           // of EXECUTE IMMEDIATE, each within the one before
  bool only_describes = false;  // it asks what columns a query has, and not for its rows
  std::vector<Observation> observations;
  std::set<std::string> changed;  // the tables whose rows it may have changed, by uuid

 private:
  bool IsPath(const Name& name);
  spark::Source ViewSource(const Name& name, const TemporaryView& view);
  spark::Source ViewSource(const Name& name, const StoredView& view);
  bound::Query ViewQuery(const Name& name, const std::string& view, const Position& position,
                         size_t sees, const std::function<bound::Query(spark::Analyzer&)>& analyze);
  void Inside(const Routine& function, size_t offset,
              const std::function<void(spark::Analyzer&)>& work);
  void RequireStorable(const std::string& source) const;
  bound::Query OpenedFiles(const struct FileCall& call);
  std::optional<bound::Query> FileSource(const Name& name);
  spark::Source TableSource(const Table& table, const std::string& suffix, const plan::Read& read,
                            std::optional<int64_t> time);
  void RefuseCutTimestamp(const Table& table) const;
  [[noreturn]] void ThrowMissing(const Name& name, const Table& table);

  Position position_;
  const std::map<std::string, TemporaryView>* views_ = &session.views;  // that names now refer to
  const Temporaries* temporaries_ = &session.temporaries;               // likewise
  std::set<const TemporaryView*> used_views_;
  std::map<std::string, StoredView> stored_views_;
  std::vector<std::string> open_views_;   // whose queries are being analyzed, outermost first
  std::optional<size_t> outermost_view_;  // the place in the user's text of it, or of a function
  size_t view_uses_ = 0;
  int64_t shares_ = 1;
  std::string_view storing_;  // "view" or "function", while one is checked that is to be stored
  bool in_stored_ = false;    // within a stored view or function
  std::map<std::string, std::shared_ptr<const Routine>> stored_functions_;  // null if there is none
  std::vector<std::string> open_functions_;                                 // as open_views_
  const Routine* defining_ = nullptr;
  size_t inner_calls_ = 0;
  bool used_definitions_ = false;
  bool reads_data_ = false;
  size_t visible_views_ = std::numeric_limits<size_t>::max();
  std::optional<size_t> cut_timestamp_;  // the place of the first
  std::map<std::string, Table> tables_;
  std::multiset<std::string> reads_;  // by uuid, since a table may also be read by its path
  std::optional<Properties> conflicted_;
};

}  // namespace bergy::exec
