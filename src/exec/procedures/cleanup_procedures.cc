#include <array>

#include "base/calendar.h"
#include "base/text.h"
#include "exec/procedures/procedure.h"
#include "exec/procedures/table_neighbours.h"
#include "upkeep/expire/expire.h"
#include "upkeep/expire/orphans.h"

namespace bergy::exec {
namespace {

using enum Type::Kind;

std::optional<int64_t> Millis(const ProcedureCall& call, const std::string& parameter) {
  const std::optional<int64_t> micros = call.Integer(parameter);
  return micros ? std::optional(FloorDiv<int64_t>(*micros, 1000)) : std::nullopt;
}

Relation Expire(ProcedureCall& call) {
  call.NoteSparkTuning({"max_concurrent_deletes", "stream_results"});
  ExpiryRequest request{Millis(call, "older_than"),
                        call.Integer("retain_last"),
                        {},
                        call.Flag("clean_expired_metadata"),
                        call.Flag("dry_run")};
  for (const Literal& id : call.List("snapshot_ids")) request.snapshot_ids.push_back(id.integer());
  const Table table = call.Target();
  Neighbours neighbours = NeighboursOf(call.statement, table);
  std::map<FileKind, int64_t> counts = ExpireSnapshots(call.host, table, request, neighbours);

  constexpr auto kColumns = std::to_array<std::pair<FileKind, const char*>>({
      {FileKind::kData, "deleted_data_files_count"},
      {FileKind::kPositionDeletes, "deleted_position_delete_files_count"},
      {FileKind::kEqualityDeletes, "deleted_equality_delete_files_count"},
      {FileKind::kManifest, "deleted_manifest_files_count"},
      {FileKind::kManifestList, "deleted_manifest_lists_count"},
      {FileKind::kStatistics, "deleted_statistics_files_count"},
  });
  Relation result{.rows = {{}}};
  for (const auto& [kind, name] : kColumns) {
    result.columns.push_back(Optional(name, kLong));
    result.rows[0].emplace_back(counts[kind]);
  }
  return result;
}

std::vector<StoredFile> ReadListing(ProcedureCall& call) {
  const bound::Query listing = call.Parsing("file_list_view", [&](TokenStream& in) {
    const auto column = [](const char* name, spark::Kind kind) {
      return plan::Expression{plan::Cast{{kind}}, {{plan::Column{{name}}}}};
    };
    const plan::Select select{{column("file_path", spark::Kind::kString),
                               column("last_modified", spark::Kind::kInstant)}};
    return call.statement.analyzer.Query(
        plan::Above({plan::Read{in.DottedName("a view")}}, select, 0));
  });
  std::vector<StoredFile> files;
  call.engine.ForEachRow(listing, [&](const Literal::List& row) {
    if (row[0].is_null() || row[1].is_null()) throw Invalid("file_list_view cannot hold a NULL");
    files.push_back({row[0].bytes(), 0, FloorDiv<int64_t>(row[1].integer(), 1000)});
  });
  return files;
}

Relation RemoveOrphans(ProcedureCall& call) {
  call.NoteSparkTuning({"max_concurrent_deletes", "prefix_listing", "stream_results"});
  const Table table = call.Target();
  if (call.Text("location") == "") throw Invalid("location cannot be empty");
  OrphanRequest request{.older_than_ms = Millis(call, "older_than"),
                        .folder = call.Text("location").value_or(""),
                        .equal_schemes = call.Map("equal_schemes"),
                        .equal_authorities = call.Map("equal_authorities"),
                        .dry_run = call.Flag("dry_run"),
                        .discard_other_versions = call.Flag("discard_other_versions"),
                        .unlogged_versions = call.Flag("unlogged_metadata")};
  const std::string mode = Upper(call.Text("prefix_mismatch_mode").value_or("ERROR"));
  if (mode == "IGNORE") {
    request.mismatch = OrphanRequest::Mismatch::kIgnore;
  } else if (mode == "DELETE") {
    request.mismatch = OrphanRequest::Mismatch::kDelete;
  } else if (mode != "ERROR") {
    throw Invalid("prefix_mismatch_mode must be ERROR, IGNORE or DELETE, not '{}'", mode);
  }
  if (call.Text("file_list_view")) request.listing = ReadListing(call);

  Relation result{{Required("orphan_file_location", kString)}};
  Neighbours neighbours = NeighboursOf(call.statement, table);
  for (std::string& file : RemoveOrphanFiles(call.host, table, request, neighbours)) {
    result.rows.push_back({std::move(file)});
  }
  return result;
}

}  // namespace

std::vector<Procedure> CleanupProcedures() {
  const Field table = Required("table", kString);
  const Field older_than = Optional("older_than", kTimestampTz);
  const Field concurrency = Optional("max_concurrent_deletes", kInt);
  return {
      {"expire_snapshots",
       {table, older_than, Optional("retain_last", kInt), concurrency,
        Optional("stream_results", kBoolean), OptionalList("snapshot_ids", kLong),
        Optional("clean_expired_metadata", kBoolean), Optional("dry_run", kBoolean)},
       Expire},
      {"remove_orphan_files",
       {table, older_than, Optional("location", kString), Optional("dry_run", kBoolean),
        concurrency, Optional("file_list_view", kString), OptionalMap("equal_schemes"),
        OptionalMap("equal_authorities"), Optional("prefix_mismatch_mode", kString),
        Optional("prefix_listing", kBoolean), Optional("stream_results", kBoolean),
        Optional("discard_other_versions", kBoolean), Optional("unlogged_metadata", kBoolean)},
       RemoveOrphans},
  };
}

}  // namespace bergy::exec
