#include "exec/session/statement.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "duck/scan/changelog.h"
#include "duck/scan/deleted_positions.h"
#include "duck/scan/metadata_feed.h"
#include "exec/dml/write_target.h"
#include "exec/session/adoption.h"
#include "exec/session/read_options.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/scan/file_changes.h"
#include "iceberg/scan/metadata_tables.h"
#include "iceberg/scan/snapshot_range.h"
#include "iceberg/scan/time_travel.h"
#include "spark/parser/grammar.h"
#include "spark/types/table_types.h"
#include "upkeep/compact/redirect.h"
#include "upkeep/publish.h"
#include "upkeep/sql_name.h"

namespace bergy::exec {

namespace {

// The columns by which a scan of given tasks tells its rows apart are not for users.
spark::Source SourceOf(TableScan scan, std::vector<std::string> full_name) {
  const size_t shown = MetadataColumns(*scan.table.metadata).size();
  bound::TableRows table = bound::ScanOf(std::move(scan));
  table.metadata.resize(shown);
  return {{table.rows, std::move(table.columns)}, std::move(table.metadata), std::move(full_name)};
}

}  // namespace

Statement::Statement(SessionState& state, Output& sink, KeptInput& input)
    : session(state), out(sink), kept(input), analyzer(*this), position_(state.position) {
  last_key_wins = state.last_key_wins;
}

Statement::~Statement() = default;

NamespaceName Statement::ResolveNamespace(const Name& name, bool creating) {
  CatalogRegistry& catalogs = session.catalogs;
  const std::vector<std::string>& parts = name.parts;
  // Only to Spark's clients is spark_catalog the default one. Elsewhere it may mean another's.
  const auto find = [&](const std::string& own) {
    std::shared_ptr<Catalog> found = catalogs.Find(own);
    return found && found->name() != own && !session.client_settings ? nullptr : found;
  };
  if (!parts.empty()) {
    if (auto catalog = find(parts[0]))
      return {std::move(catalog), {parts.begin() + 1, parts.end()}};
  }
  const std::shared_ptr<Catalog> current = find(position_.catalog);
  // Another engine may have stored a view from anywhere.
  if (!current) {
    throw NotFound("catalog {} does not exist", position_.catalog)
        .WithHint("the catalogs are " + Join(catalogs.Names(), ", "));
  }
  if (parts.empty() && position_.space.empty())
    throw Unsupported("tables that are in no namespace are not supported");
  if (parts.empty()) return {current, position_.space};
  if (!creating || parts.size() < 2 || parts[0] == "default" ||
      current->LoadNamespace({parts[0]})) {
    return {current, parts};
  }
  if (!session.may_make_catalogs) {
    throw NotFound("{} is neither a catalog nor a namespace of {}", parts[0], current->name())
        .WithHint("the catalogs are " + Join(catalogs.Names(), ", "))
        .At(name.offset);
  }
  return {catalogs.Embedded(parts[0]), {parts.begin() + 1, parts.end()}, true};
}

NamespaceName Statement::ExistingNamespace(const Name& name) {
  NamespaceName found = ResolveNamespace(name);
  // Every session starts in `default`, so it is there even while it holds nothing.
  if (found.space.empty() || found.space == Position().space ||
      found.catalog->LoadNamespace(found.space)) {
    return found;
  }
  throw NotFound("namespace {} does not exist", found.ToString())
      .As("SCHEMA_NOT_FOUND")
      .At(name.offset);
}

bool Statement::IsPath(const Name& name) {
  if (name.parts.size() != 2 || !EqualsIgnoreCase(name.parts[0], "iceberg")) return false;
  if (name.parts[1].find('/') != std::string::npos) return true;
  const NamespaceName other = ResolveNamespace(name.parent());
  return !other.space.empty() && !other.catalog->LoadNamespace(other.space);
}

Table Statement::Identify(const Name& name) {
  if (IsPath(name)) return {{}, nullptr, {{}, name.parts.back()}};
  const NamespaceName parent = ResolveNamespace(name.parent());
  return {{},
          parent.catalog,
          {parent.space.empty() ? Position().space : parent.space, name.parts.back()}};
}

Table Statement::FindTable(const Name& name) {
  Table table = Identify(name);
  const std::string key = table.FullName();
  if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
  const auto keep = [&](const Table& found) {
    RefuseCutTimestamp(found);
    return tables_[key] = found;
  };
  Transaction* transaction = session.transaction.get();
  if (const Table* seen = transaction != nullptr ? transaction->Find(table) : nullptr) {
    return keep(*seen);
  }
  // The transaction may go on to change the table as it now sees it.
  if (transaction != nullptr) PrepareToChange(*this, {{}, table.catalog});
  table = table.catalog ? LoadTable(table.catalog, table.name)
                        : OpenTableByPath(session.catalogs.io(), table.name.name);
  return keep(transaction != nullptr && table.exists() ? transaction->View(table) : table);
}

Table Statement::ExistingTable(const Name& name) {
  if (FindView(name) != nullptr) {
    throw Invalid("{} is a temporary view, not a table", name.ToString()).At(name.offset);
  }
  Table table = FindTable(name);
  if (!table.exists()) ThrowMissing(name, table);
  return table;
}

WriteTarget Statement::WritableTable(const Name& name) {
  if (PrepareToChange(*this, Identify(name))) tables_.clear();
  const std::optional<std::string> branch = name.parts.size() > 1 && !IsPath(name) && !IsTable(name)
                                                ? BranchToWrite(name.parts.back())
                                                : std::nullopt;
  if (branch && PrepareToChange(*this, Identify(name.parent()))) tables_.clear();
  const Table table = ExistingTable(branch ? name.parent() : name);
  RequireWritable(table);
  return Placed(name.offset, [&] { return ChooseBranch(session, table, branch); });
}

const TableMetadata& Statement::Committed(const Table& table) const {
  return session.transaction ? *session.transaction->Original(table) : *table.metadata;
}

void Statement::Commit(const WriteTarget& target, Change change, PendingFiles& files) {
  Table table = target;
  changed.insert(table.metadata->uuid);
  if (target.stored) table.metadata = target.stored;
  change.summary.insert(target.summary.begin(), target.summary.end());
  // What it read may be told by columns that other commits do not have.
  if (target.evolution && change.read) change.read->scope = Predicate();
  change.branch = target.branch;
  change.may_create_branch = target.branch == session.wap_branch;
  change.stage_only = !target.wap_id.empty();
  if (change.stage_only) change.summary[kWapId] = target.wap_id;
  const bool has_read = change.read.has_value();
  bergy::Commit step{target.evolution, std::move(change), &files, RedirectorOn(session.engine)};
  if (session.transaction) return session.transaction->Stage(table, std::move(step));
  try {
    CommitTo(table, step, [&] { session.engine.ThrowIfInterrupted(); });
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kConflict && has_read) conflicted_ = table.metadata->properties;
    throw;
  }
}

void Statement::ThrowMissing(const Name& name, const Table& table) {
  if (FindStoredView(name) != nullptr) {
    throw Invalid("{} is a view, not a table", table.FullName()).At(name.offset);
  }
  std::string hint = Suggestion(table.name.name, table.catalog->ListTables(table.name.space));
  if (!table.catalog->LoadNamespace(table.name.space) && table.name.space != Position().space) {
    hint = fmt::format("there is no namespace {}; the catalogs are {}",
                       FullName(*table.catalog, table.name.space),
                       Join(session.catalogs.Names(), ", "));
    if (name.parts.size() > 1 && IsTable(name.parent())) {
      hint = name.parts.back().starts_with("branch_")
                 ? "this takes a table, not one of its branches"
                 : "a table's metadata tables include snapshots, history, files and partitions";
    }
  }
  throw NotFound("table {} does not exist", table.FullName())
      .WithHint(hint)
      .As("TABLE_OR_VIEW_NOT_FOUND")
      .At(name.offset);
}

bool Statement::IsTable(const Name& name) { return !IsPath(name) && FindTable(name).exists(); }

int64_t Statement::Now() const {
  return std::chrono::floor<std::chrono::microseconds>(kept.start.time_since_epoch()).count();
}

std::string ShownCatalog(SessionState& session, const std::string& name) {
  const bool is_sparks = session.client_settings && name == kDefaultCatalog &&
                         !session.client_settings->contains("spark.sql.catalog." + name) &&
                         session.catalogs.Find(kSessionCatalog)->name() == name;
  return is_sparks ? kSessionCatalog : name;
}

std::string Statement::CurrentCatalog() const {
  return ShownCatalog(session, session.position.catalog);
}

std::string Statement::CurrentNamespace() const { return Join(session.position.space, "."); }

std::vector<Literal::List> Statement::RowsOf(const bound::Query& query) {
  std::vector<Literal::List> rows;
  session.engine.ForEachRow(query, [&](const Literal::List& row) { rows.push_back(row); });
  return rows;
}

std::optional<bound::Query> Statement::Keep(const bound::Query& query) {
  if (only_describes) return std::nullopt;
  return session.engine.Materialize(query);
}

void Statement::Observe(const std::string& name, plan::FrameId frame, const bound::Query& metrics) {
  if (!only_describes) observations.push_back({name, frame, metrics});
}

std::optional<spark::EngineFunction> Statement::FindEngineFunction(const std::string& name) {
  return session.engine.FindFunction(name);
}

std::optional<spark::DataType> Statement::EngineType(const bound::Query& call) {
  return session.engine.TypeOf(call);
}

std::optional<std::vector<bound::Column>> Statement::EngineColumns(
    const bound::TableFunction& call) {
  return session.engine.ColumnsOf(call);
}

void Statement::NoteCutTimestamp(size_t offset) {
  if (cut_timestamp_ || open_views_.size() > (storing_ == "view" ? 1 : 0) ||
      open_functions_.size() > (defining_ != nullptr ? 1 : 0))
    return;
  cut_timestamp_ = offset;
  for (const auto& [name, table] : tables_) RefuseCutTimestamp(table);
}

// As in Spark, TIMESTAMP '...' keeps only microseconds. Beside a column that has nanoseconds, it
// would store another value than it shows, or match other rows.
void Statement::RefuseCutTimestamp(const Table& table) const {
  if (!cut_timestamp_ || !table.exists()) return;
  ForEachField(table.metadata->schema().fields, [&](const FieldPath& path) {
    const Type::Kind kind = path.back()->type.kind;
    if (kind != Type::Kind::kTimestampNs && kind != Type::Kind::kTimestampTzNs) return;
    throw Invalid("this literal keeps only microseconds, but column {} has nanoseconds",
                  path.front()->name)
        .WithHint("write TIMESTAMP_NS '...' or TIMESTAMPTZ_NS '...'")
        .At(*cut_timestamp_);
  });
}

spark::Source Statement::Read(const plan::Read& read, std::optional<int64_t> time) {
  const Name& name = read.name;
  reads_data_ = true;
  if (share) return SourceOf(*share, name.parts);
  const auto view_source = [&](const auto& view) {
    if (read.travels())
      throw Invalid("{} is a view, so it has no earlier versions", name.ToString())
          .As("UNSUPPORTED_FEATURE.TIME_TRAVEL");
    return ViewSource(name, view);
  };
  if (plan::Read plain = read; TakeTravelOptions(plain, time, SessionZone()))
    return Read(plain, time);
  if (const TemporaryView* view = FindView(name)) return view_source(*view);
  const Table table = FindTable(name);
  if (table.exists()) return TableSource(table, "", read, time);

  // Views come after all that is a table's, so that reading one costs no request for them.
  const std::string& suffix = name.parts.back();
  const bool has_suffix =
      name.parts.size() > 1 && (FindMetadataTable(suffix) != nullptr || IsSnapshotSuffix(suffix));
  const StoredView* view =
      has_suffix && FindTable(name.parent()).exists() ? nullptr : FindStoredView(name);
  if (view != nullptr) return view_source(*view);
  if (has_suffix) return TableSource(ExistingTable(name.parent()), suffix, read, time);
  if (const auto file = read.travels() ? std::nullopt : FileSource(name))
    return {*file, {}, name.parts};
  ThrowMissing(name, table);
}

spark::Source Statement::TableSource(const Table& table, const std::string& suffix,
                                     const plan::Read& read, std::optional<int64_t> time) {
  if (!table.catalog) RequireStorable("a table by its path");
  reads_.insert(sources.emplace_back(table.metadata->uuid));
  std::vector<std::string> full_name = NameOf(table).parts;
  if (!suffix.empty()) full_name.push_back(suffix);
  const MetadataTable* metadata_table = FindMetadataTable(suffix);
  const bool picks = read.version || time;
  if (!read.options.empty() && picks)
    throw Invalid("a range of snapshots cannot be combined with AS OF");
  TableScan scan =
      ChooseSnapshot(table, metadata_table != nullptr ? "" : suffix, read.version, time);
  if (suffix.empty() && !picks)
    scan.snapshot_id = IdOf(table.metadata->Head(SessionBranch(session, *table.metadata)));
  if (metadata_table != nullptr && !metadata_table->depends_on_snapshot && picks)
    throw Unsupported("metadata table {} has no earlier versions", suffix);
  const Snapshot* snapshot = table.metadata->FindSnapshot(scan.snapshot_id);
  Properties options = read.options;
  const ChangelogForm form = ChangelogForm::TakeFrom(options);
  const auto range = [&] {
    return SnapshotsIn(*table.metadata, SnapshotRange::FromOptions(options), snapshot);
  };
  if (metadata_table == nullptr) {
    if (!read.options.empty()) scan.tasks = PlanAppends(table, range(), session.engine.workers());
    return SourceOf(std::move(scan), full_name);
  }
  if (metadata_table->name == "changes")
    return {ReadChanges(session.engine, table, range(), form), {}, full_name};
  if (!read.options.empty()) throw Invalid("metadata table {} takes no read options", suffix);
  if (metadata_table->read == nullptr)
    return {ReadPositionDeletes(session.engine, table, snapshot), {}, full_name};
  return {Feed(metadata_table->read({table, snapshot, session.engine.workers()})), {}, full_name};
}

void Statement::ComputeNames(spark::TokenStream& in) {
  in.compute_name = [this](spark::TokenStream& inner) {
    spark::Analyzer alone(*this, outermost_view_);
    const Expr value = alone.Value(spark::ParseExpression(inner), {"IDENTIFIER"});
    const Literal text = value->is_constant && value->type.kind == spark::Kind::kString
                             ? alone.Evaluate(value)
                             : Literal();
    if (text.is_null())
      throw Invalid("IDENTIFIER takes a constant string").As("NOT_A_CONSTANT_STRING.NOT_CONSTANT");
    return text.bytes();
  };
}

plan::Relation Statement::ParseQuery(const std::string& text) {
  return spark::TokenStream::Whole(text, [&](spark::TokenStream& in) {
    ComputeNames(in);
    return spark::ParseQuery(in);
  });
}

void Statement::PointAt(size_t offset) {
  if (!outermost_view_) analyzer.PointAt(outermost_view_.emplace(offset));
}

Literal Statement::ValueOf(const plan::Expression& expression, const Type& type) {
  const Expr value = analyzer.Value(expression, {"a constant"});
  return Placed(expression.offset,
                [&] { return analyzer.Evaluate(bound::Cast(value, spark::TypeOf(type))); });
}

Host Statement::host() {
  return {session.engine.workers(), std::bind_front(&Engine::ThrowIfInterrupted, &session.engine),
          std::bind_front(&Output::Progress, &out), std::bind_front(&Output::Warn, &out)};
}

void Statement::Answer(const bound::Query& query) {
  if (!out.Take(*this, query)) session.engine.Run(query, out);
}

void Statement::Show(Relation relation) { Answer(bound::RowsOf(std::move(relation))); }

}  // namespace bergy::exec
