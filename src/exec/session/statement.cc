#include "exec/session/statement.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "duck/scan/changelog.h"
#include "duck/scan/deleted_positions.h"
#include "exec/dml/write_target.h"
#include "exec/session/adoption.h"
#include "exec/session/nanoseconds.h"
#include "exec/session/time_travel.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/scan/file_changes.h"
#include "iceberg/scan/metadata_tables.h"
#include "iceberg/scan/snapshot_range.h"
#include "upkeep/publish.h"

namespace bergy::sql {
namespace {

Name WithoutLast(Name name) {
  name.parts.pop_back();
  return name;
}

}  // namespace

KeptInput::~KeptInput() { engine.DropScratch(); }

Statement::Statement(SessionState& state, TokenStream& parser, Output& sink, KeptInput& input)
    : session(state),
      in(parser),
      out(sink),
      kept(input),
      translator(parser, *this),
      position_(state.position),
      cut_timestamp_(FindCutTimestamp(parser)) {}

Statement::~Statement() { session.engine.Release(); }

NamespaceName Statement::ResolveNamespace(const Name& name, bool creating) {
  CatalogRegistry& catalogs = session.catalogs;
  const std::vector<std::string>& parts = name.parts;
  if (!parts.empty()) {
    if (auto catalog = catalogs.Find(parts[0]))
      return {std::move(catalog), {parts.begin() + 1, parts.end()}};
  }
  const std::shared_ptr<Catalog> current = catalogs.Find(position_.catalog);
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
  throw NotFound("namespace {} does not exist", found.ToString()).At(name.offset);
}

bool Statement::IsPath(const Name& name) {
  if (name.parts.size() != 2 || !EqualsIgnoreCase(name.parts[0], "iceberg")) return false;
  if (name.parts[1].find('/') != std::string::npos) return true;
  const NamespaceName other = ResolveNamespace(WithoutLast(name));
  return !other.space.empty() && !other.catalog->LoadNamespace(other.space);
}

Table Statement::Identify(const Name& name) {
  if (IsPath(name)) return {{}, nullptr, {{}, name.parts.back()}};
  const NamespaceName parent = ResolveNamespace(WithoutLast(name));
  return {{},
          parent.catalog,
          {parent.space.empty() ? Position().space : parent.space, name.parts.back()}};
}

Table Statement::FindTable(const Name& name) {
  Table table = Identify(name);
  const std::string key = table.FullName();
  if (const auto found = tables_.find(key); found != tables_.end()) return found->second;
  const auto keep = [&](const Table& found) {
    if (cut_timestamp_ && found.exists())
      RefuseCutTimestamp(*cut_timestamp_, found.metadata->schema());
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
  if (branch && PrepareToChange(*this, Identify(WithoutLast(name)))) tables_.clear();
  const Table table = ExistingTable(branch ? WithoutLast(name) : name);
  RequireWritable(table);
  return Placed(name.offset, [&] { return ChooseBranch(session, table, branch); });
}

const TableMetadata& Statement::Committed(const Table& table) const {
  return session.transaction ? *session.transaction->Original(table) : *table.metadata;
}

void Statement::Commit(const WriteTarget& target, Change change, PendingFiles& files) {
  const Table& table = target;
  change.branch = target.branch;
  change.may_create_branch = target.branch == session.wap_branch;
  change.stage_only = !target.wap_id.empty();
  if (change.stage_only) change.summary[kWapId] = target.wap_id;
  const bool has_read = change.read.has_value();
  bergy::Commit step{nullptr, std::move(change), &files};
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
    if (name.parts.size() > 1 && IsTable(WithoutLast(name))) {
      hint = name.parts.back().starts_with("branch_")
                 ? "this takes a table, not one of its branches"
                 : "a table's metadata tables include snapshots, history, files and partitions";
    }
  }
  throw NotFound("table {} does not exist", table.FullName()).WithHint(hint).At(name.offset);
}

bool Statement::IsTable(const Name& name) { return !IsPath(name) && FindTable(name).exists(); }

std::string Statement::Now() const {
  const auto micros = std::chrono::floor<std::chrono::microseconds>(kept.start.time_since_epoch());
  return engine_sql::Constant(micros.count(), {Type::Kind::kTimestampTz});
}

std::string Statement::CurrentCatalog() const { return session.position.catalog; }
std::string Statement::CurrentNamespace() const { return Join(session.position.space, "."); }

std::optional<std::vector<TypedColumn>> Statement::ColumnsOf(const std::string& query) {
  try {
    std::vector<TypedColumn> columns;
    for (QueryColumn& column : session.engine.Describe(query))
      columns.push_back({std::move(column.name), std::move(column.engine_type)});
    return columns;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kNotFound && error.code() != ErrorCode::kInvalid) throw;
    return std::nullopt;
  }
}

std::string Statement::Source(const Name& name, const TimeTravel& travel) {
  const bool travels = travel.any();
  const auto view_source = [&](const auto& view) {
    if (travels) throw Invalid("{} is a view, so it has no earlier versions", name.ToString());
    return ViewSource(name, view);
  };
  if (const TemporaryView* view = FindView(name)) return view_source(*view);
  const Table table = FindTable(name);
  if (table.exists()) return TableSource(table, "", travel);

  // Views come after all that is a table's, so that reading one costs no request for them.
  const std::string& suffix = name.parts.back();
  const bool has_suffix =
      name.parts.size() > 1 && (FindMetadataTable(suffix) != nullptr || IsSnapshotSuffix(suffix));
  const StoredView* view =
      has_suffix && FindTable(WithoutLast(name)).exists() ? nullptr : FindStoredView(name);
  if (view != nullptr) return view_source(*view);
  if (has_suffix) return TableSource(ExistingTable(WithoutLast(name)), suffix, travel);
  if (std::string file = travels ? "" : FileSource(name); !file.empty()) return file;
  ThrowMissing(name, table);
}

std::string Statement::TableSource(const Table& table, const std::string& suffix,
                                   const TimeTravel& travel) {
  if (!table.catalog) RequireStorable("a table by its path");
  reads_.insert(table.metadata->uuid);
  const MetadataTable* metadata_table = FindMetadataTable(suffix);
  if (!travel.options.empty() && (travel.version || travel.timestamp))
    throw Invalid("a range of snapshots cannot be combined with AS OF");
  std::optional<int64_t> time;
  if (travel.timestamp) {
    const bergy::Literal value =
        session.engine.Evaluate(engine_sql::Cast(*travel.timestamp, "TIMESTAMPTZ"));
    if (value.is_null()) throw Invalid("TIMESTAMP AS OF cannot be NULL");
    time = value.integer();
  }
  TableScan scan =
      ChooseSnapshot(table, metadata_table != nullptr ? "" : suffix, travel.version, time);
  if (suffix.empty() && !travel.version && !time) {
    scan.snapshot_id = IdOf(table.metadata->Head(SessionBranch(session, *table.metadata)));
  }
  if (metadata_table != nullptr && !metadata_table->depends_on_snapshot &&
      (travel.version || time)) {
    throw Unsupported("metadata table {} has no earlier versions", suffix);
  }
  const Snapshot* snapshot = table.metadata->FindSnapshot(scan.snapshot_id);
  const auto range = [&] {
    return SnapshotsIn(*table.metadata, SnapshotRange::FromOptions(travel.options), snapshot);
  };
  if (metadata_table == nullptr) {
    if (!travel.options.empty()) scan.tasks = PlanAppends(table, range());
    return session.engine.Attach(std::move(scan));
  }
  if (metadata_table->name == "changes") return AttachChanges(session.engine, table, range());
  if (!travel.options.empty()) throw Invalid("metadata table {} takes no read options", suffix);
  if (metadata_table->read == nullptr)
    return AttachDeletedPositions(session.engine, table, snapshot);
  return session.engine.Attach(metadata_table->read(table, snapshot));
}

bergy::Literal Statement::Evaluate(const Expression& expression, const Type& type) {
  if (type.kind == Type::Kind::kString && expression.string_value) return *expression.string_value;
  const std::string value = engine_sql::Cast(expression.sql, engine_sql::TypeName(type));
  if (!type.is_nested()) return session.engine.Evaluate(value);
  if (session.engine.Evaluate(value + " IS NULL").boolean()) return {};
  const char* items = type.kind == Type::Kind::kMap
                          ? "unnest(map_keys(whole)), unnest(map_values(whole))"
                          : "unnest(whole)";
  bergy::Literal::List all;
  session.engine.ForEachRow(
      fmt::format("SELECT {} FROM (SELECT {} AS whole)", items, value),
      [&](const bergy::Literal::List& row) { all.insert(all.end(), row.begin(), row.end()); });
  return bergy::Literal(std::move(all));
}

void Statement::Answer(const std::string& query) {
  if (!out.Take(*this, query)) session.engine.Run(query, out);
}

void Statement::Show(bergy::Relation relation) {
  Answer("SELECT * FROM " + session.engine.Attach(std::move(relation)));
}

}  // namespace bergy::sql
