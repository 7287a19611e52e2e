#include <algorithm>
#include <set>

#include "base/random.h"
#include "base/text.h"
#include "frontends/rest/creation.h"
#include "frontends/rest/review.h"
#include "frontends/rest/routes.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/catalog/registry.h"
#include "iceberg/codec/json.h"
#include "iceberg/commit/file_walk.h"
#include "iceberg/commit/purge.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy::server {
namespace {

std::string Spell(const Call& call, const TableName& name) {
  return Table{{}, call.service.catalog, name}.FullName();
}

Refusal NoSuchTable(const Call& call, const TableName& name) {
  return {404, "NoSuchTableException", "table {} does not exist", Spell(call, name)};
}

Error NameTaken(const Call& call, const TableName& name) {
  return {ErrorCode::kAlreadyExists, "table {} already exists", Spell(call, name)};
}

// It reads no metadata, so it works for a table that is damaged or lies outside the warehouse.
bool Exists(const Call& call, const TableName& name) {
  return std::ranges::count(call.catalog.ListTables(name.space), name.name) > 0;
}

void RequireTable(const Call& call, const TableName& name) {
  if (!Exists(call, name)) throw NoSuchTable(call, name);
}

Table LoadExisting(const Call& call) {
  Table table = LoadTable(call.service.catalog, call.name);
  if (!table.exists()) throw NoSuchTable(call, call.name);
  // That of a copy which could not be adopted would send clients to the original.
  call.service.confinement.Require(table.metadata_location);
  return table;
}

Reply Loaded(const TableState& state) {
  return Ok(rest::LoadedTable{state.metadata_location, state.metadata});
}

bool Creates(const TableCommit& commit) {
  return std::ranges::any_of(commit.requirements, [](const Requirement& requirement) {
    return std::holds_alternative<require::Absent>(requirement);
  });
}

// Does for a commit all that does not depend on the table's state.
void Prepare(const Call& call, TableCommit& commit) {
  ValidateName(commit.table);
  if (Creates(commit)) {
    RequireNamespace(call.catalog, commit.table.space);
    commit.updates = WithDefaults(std::move(commit.updates),
                                  [&] { return DefaultLocation(call.catalog, commit.table); });
  }
  for (const Update& update : commit.updates) call.service.confinement.Require(update);
}

// Returns the table's state, and adds to the commit's requirements what its review took for
// granted: the layout and the refs, as for the removal of a spec.
TableState ReviewAndPin(const Call& call, TableCommit& commit) {
  TableState base = call.catalog.LoadTable(commit.table);
  if (base.metadata->is_blank() && !Creates(commit)) throw NoSuchTable(call, commit.table);
  Check(commit.requirements, *base.metadata);
  Review(base, commit.updates);
  for (Requirement& pin : RequirementsFor(*base.metadata, {update::RemoveSpecs{}})) {
    commit.requirements.push_back(std::move(pin));
  }
  return base;
}

// A commit that another process overtakes is tried again for as long as its own requirements hold.
std::vector<TableState> CommitAll(const Call& call, std::vector<TableCommit> commits) {
  for (TableCommit& commit : commits) Prepare(call, commit);
  const bool changes_nothing =
      std::ranges::all_of(commits, [](const TableCommit& each) { return each.updates.empty(); });
  return Retry({}, [&](Try& attempt) {
    const std::scoped_lock turn(call.service.committing);
    std::vector<TableCommit> pinned = commits;
    std::vector<TableState> bases;
    bases.reserve(pinned.size());
    for (TableCommit& commit : pinned) bases.push_back(ReviewAndPin(call, commit));
    if (changes_nothing) return bases;
    RepeatIfOvertaken(attempt);
    return call.catalog.Commit(pinned);
  });
}

bool WantsPurge(const Request& request) {
  // Python spells it True.
  const std::string value = Lower(Lookup(request.query, "purgeRequested").value_or("false"));
  if (value != "true" && value != "false") throw Invalid("purgeRequested must be true or false");
  return value == "true";
}

}  // namespace

void RepeatIfOvertaken(Try& attempt) {
  // What Apply does not find was removed since the review, and the next review will say so.
  const auto is_overtaken = [](const Error& error) {
    return error.code() == ErrorCode::kStale || error.code() == ErrorCode::kNotFound;
  };
  attempt.RepeatIf(is_overtaken, {{std::string(property::kRetryMaxWait.name), "100"},
                                  {std::string(property::kRetryTimeout.name), "20000"}});
}

Reply CreateTable(const Call& call) {
  const auto request = BodyOf<rest::CreateTable>(call);
  TableCommit commit{
      TableName{call.name.space, request.name}, {require::Absent{}}, CreationUpdates(request)};
  try {
    if (!request.stage) return Loaded(CommitAll(call, {commit})[0]);
    Prepare(call, commit);
    const TableState base = call.catalog.LoadTable(commit.table);
    Check(commit.requirements, *base.metadata);
    const auto staged = std::make_shared<TableMetadata>(Review(base, commit.updates));
    // DuckDB writes manifests there without making the folder, which a file that is not kept does.
    PendingFiles(base.io).Create(JoinPath(MetadataFolder(*staged), RandomUuid()));
    return Loaded({"", staged});
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kStale) throw NameTaken(call, commit.table);
    throw;
  }
}

Reply RegisterTable(const Call& call) {
  const auto request = BodyOf<rest::RegisterTable>(call);
  const TableName name{call.name.space, request.name};
  ValidateName(name);
  RequireNamespace(call.catalog, name.space);
  if (Exists(call, name)) {
    if (!request.overwrite) throw NameTaken(call, name);
    throw Refusal(406, "UnsupportedOperationException",
                  "registering over table {} is not supported: drop it first", Spell(call, name));
  }
  const Confinement& confinement = call.service.confinement;
  const TableState stored = BlamingClient(
      [&] { return ReadMetadataFile(confinement.OpenStorage(), request.metadata_location); });
  confinement.Require(*stored.metadata);
  return Loaded(call.catalog.RegisterTable(name, request.metadata_location));
}

Reply GetTable(const Call& call) {
  const std::string which = Lower(Lookup(call.request.query, "snapshots").value_or("all"));
  if (which != "all" && which != "refs") throw Invalid("snapshots must be all or refs");
  const Table table = LoadExisting(call);
  if (which == "all") return Loaded(table);
  std::set<SnapshotId> heads;
  for (const auto& [name, ref] : table.metadata->refs) heads.insert(ref.snapshot_id);
  const auto pruned = std::make_shared<TableMetadata>(*table.metadata);
  pruned->snapshots.Edit([&](std::vector<Snapshot>& all) {
    std::erase_if(all, [&](const Snapshot& each) { return !heads.contains(each.id); });
  });
  return Loaded({table.metadata_location, pruned});
}

Reply TableExists(const Call& call) {
  RequireTable(call, call.name);
  return {};
}

Reply UpdateTable(const Call& call) {
  auto commit = BodyOf<TableCommit>(call);
  if (commit.table != TableName{} && commit.table != call.name) {
    throw Invalid("the path names table {}, but the body names {}", Spell(call, call.name),
                  Spell(call, commit.table));
  }
  commit.table = call.name;
  return Loaded(CommitAll(call, {std::move(commit)})[0]);
}

Reply CommitTransaction(const Call& call) {
  auto request = BodyOf<rest::CommitTables>(call);
  std::set<std::pair<std::string, std::string>> seen;
  for (const TableCommit& commit : request.commits) {
    if (!seen.emplace(Join(commit.table.space, "."), commit.table.name).second) {
      throw Invalid("table {} comes twice in the transaction", Spell(call, commit.table));
    }
  }
  CommitAll(call, std::move(request.commits));
  return {};
}

Reply DropTable(const Call& call) {
  if (WantsPurge(call.request)) {
    const Table table = LoadExisting(call);
    // Its storage would refuse such a file too, but only when the table is gone.
    FileWalk([&](FileKind, const std::string& file) { call.service.confinement.Require(file); })
        .WithDeleted()
        .Whole(table);
    // A table that lies outside the warehouse may still use these files.
    const CatalogRegistry wider(call.service.warehouse, {},
                                call.service.confinement.OpenStorage(/*reads_any_metadata=*/true));
    PurgeTable(table, Neighbours({}, nullptr, {wider.Embedded(call.catalog.name())}));
    return {};
  }
  try {
    call.catalog.DropTable(call.name);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) throw NoSuchTable(call, call.name);
    throw;
  }
  return {};
}

Reply RenameTable(const Call& call) {
  const auto [from, to] = BodyOf<rest::RenameTable>(call);
  ValidateName(from);
  ValidateName(to);
  RequireTable(call, from);
  RequireNamespace(call.catalog, to.space);
  try {
    call.catalog.RenameTable(from, to);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kNotFound) throw NoSuchTable(call, from);
    throw;
  }
  return {};
}

Reply ReportMetrics(const Call& call) {
  BlamingClient([&] {
    const Json report = ParseJson(call.request.body);
    JsonObject(report, "a report").Get<std::string>("report-type");
  });
  return TableExists(call);
}

}  // namespace bergy::server
