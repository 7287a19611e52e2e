#include "base/text.h"
#include "exec/dml/write_target.h"
#include "exec/procedures/procedure.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/io/location.h"
#include "iceberg/io/real_paths.h"
#include "iceberg/spec/properties.h"
#include "iceberg/write/adoption.h"
#include "upkeep/import/import.h"
#include "upkeep/move_table.h"
#include "upkeep/partition_stats.h"
#include "upkeep/table_stats.h"

namespace bergy::exec {
namespace {

using enum Type::Kind;

std::optional<std::string> NonEmpty(const ProcedureCall& call, const std::string& parameter) {
  std::optional<std::string> text = call.Text(parameter);
  if (text && Trim(*text).empty()) throw Invalid("{} cannot be empty", parameter);
  return text;
}

// The location in an argument of the form `parquet`.`PATH`.
std::string Source(const ProcedureCall& call, const std::string& parameter) {
  if (call.Integer("parallelism").value_or(1) < 1) throw Invalid("parallelism must be at least 1");
  call.NoteSparkTuning({"parallelism"});
  const std::vector<std::string> parts = call.Parsing(
      parameter, [](TokenStream& in) { return in.DottedName("`parquet`.`PATH`").parts; });
  if (parts.size() != 2 || Lower(parts[0]) != "parquet" || parts[1].empty()) {
    throw Unsupported("cannot import {}: only Parquet files are supported, by their path",
                      *call.Text(parameter))
        .WithHint(fmt::format("give {} as '`parquet`.`PATH`'", parameter));
  }
  return AbsoluteLocation(parts[1]);
}

Relation AddFilesTo(ProcedureCall& call) {
  const Table table = call.Target();
  RefuseIfAudited(call.statement.session, *table.metadata, "add_files");
  const Imported added = AddFiles(
      call.host, call.engine, table,
      {Source(call, "source_table"), call.Map("partition_filter"), call.Flag("check_rows", true)});
  return {{Required("added_files_count", kLong), Optional("changed_partition_count", kLong)},
          {{added.files, added.partitions}}};
}

NewTableRequest RequestFor(const ProcedureCall& call, const std::string& source_parameter) {
  return {.source = Source(call, source_parameter),
          .properties = call.Map("properties"),
          .ignore_missing_files = call.Flag("ignore_missing_files"),
          .check_rows = call.Flag("check_rows", true)};
}

int64_t Create(const ProcedureCall& call, const Table& table, NewTableRequest request) {
  RequireWritable(table);
  request.properties =
      call.statement.session.catalogs.NewTableProperties(table.catalog->name(), request.properties);
  if (!request.owns_files && GetBoolean(request.properties, property::kGcEnabled)) {
    throw Invalid("a snapshot table cannot have gc.enabled=true: it does not own its files");
  }
  return CreateFromFiles(call.host, call.engine, table, request).files;
}

Relation SnapshotFolder(ProcedureCall& call) {
  NewTableRequest request = RequestFor(call, "source_table");
  const Table table = call.statement.FindTable(call.TableName("table"));
  if (const auto location = NonEmpty(call, "location"))
    request.location = AbsoluteLocation(*location);
  request.properties.try_emplace(std::string(property::kGcEnabled.name), "false");
  request.properties["snapshot"] = "true";
  return {{Required("imported_files_count", kLong)}, {{Create(call, table, request)}}};
}

// The folder's own name, in the procedure's catalog, and in the current namespace if that is there.
Name NameForFolder(const ProcedureCall& call, const std::string& folder) {
  const Position& position = call.statement.session.position;
  Name name = call.TableName("table");
  name.parts.resize(1);
  if (name.parts[0] == position.catalog) {
    name.parts.insert(name.parts.end(), position.space.begin(), position.space.end());
  }
  name.parts.push_back(FileName(folder));
  return name;
}

Relation Migrate(ProcedureCall& call) {
  NewTableRequest request = RequestFor(call, "table");
  if (call.Text("backup_table_name")) {
    throw Unsupported("backup_table_name is not supported: a folder has no name in a catalog");
  }
  const auto location = request.properties.extract("location");
  request.location = location ? AbsoluteLocation(location.mapped()) : request.source;
  request.owns_files = true;
  request.properties["migrated"] = "true";
  const Table table = call.statement.FindTable(NameForFolder(call, request.source));
  const int64_t files = Create(call, table, request);
  call.statement.out.Status("Created table " + table.FullName());
  return {{Required("migrated_files_count", kLong)}, {{files}}};
}

Relation RegisterTable(ProcedureCall& call) {
  const Table table = call.statement.Identify(call.TableName("table"));
  RequireWritable(table);
  const std::string file = AbsoluteLocation(*NonEmpty(call, "metadata_file"));
  const TableState state = RegisterCopy(*table.catalog, table.name, file, call.host.workers,
                                        std::bind_front(&Host::Report, &call.host));
  if (!IsWithin(state.metadata_location, MetadataFolder(*state.metadata))) {
    call.host.Warn(fmt::format(
        "the table's files are read from {}, and will be written there; to move a table, use "
        "rewrite_table_path",
        state.metadata->location));
  }
  const Snapshot* head = state.metadata->Head();
  const auto total = [&](const char* name) {
    return head != nullptr ? head->Metric(name) : std::nullopt;
  };
  return {{Optional("current_snapshot_id", kLong), Optional("total_records_count", kLong),
           Optional("total_data_files_count", kLong)},
          {{IdOf(head), total("total-records"), total("total-data-files")}}};
}

Relation RewriteTablePath(ProcedureCall& call) {
  const StagedMove staged =
      StageMove(call.host, call.Target(),
                {*NonEmpty(call, "source_prefix"), *NonEmpty(call, "target_prefix"),
                 NonEmpty(call, "start_version"), NonEmpty(call, "end_version"),
                 NonEmpty(call, "staging_location"), call.Flag("create_file_list", true)});
  return {{Optional("latest_version", kString), Optional("file_list_location", kString),
           Optional("rewritten_manifest_file_paths_count", kInt),
           Optional("rewritten_delete_file_paths_count", kInt)},
          {{staged.latest_version, staged.file_list.value_or("N/A"), staged.manifests,
            staged.delete_files}}};
}

Relation ComputeSketches(ProcedureCall& call) {
  std::vector<ColumnName> columns;
  for (const Literal& name : call.List("columns")) columns.push_back(Split(name.bytes(), '.'));
  Relation result{{Optional("statistics_file", kString)}};
  if (const auto file = ComputeTableStats(call.host, call.engine, call.Target(),
                                          {call.Integer("snapshot_id"), columns})) {
    result.rows.push_back({*file});
  }
  return result;
}

Relation ComputeStats(ProcedureCall& call) {
  Relation result{{Optional("partition_statistics_file", kString)}};
  if (const auto file =
          ComputePartitionStats(call.host, call.Target(), call.Integer("snapshot_id"))) {
    result.rows.push_back({*file});
  }
  return result;
}

}  // namespace

std::vector<Procedure> ImportProcedures() {
  const Field table = Required("table", kString);
  const Field source = Required("source_table", kString);
  const Field properties = OptionalMap("properties");
  const Field parallelism = Optional("parallelism", kInt);
  const Field ignore_missing = Optional("ignore_missing_files", kBoolean);
  const Field check_rows = Optional("check_rows", kBoolean);
  return {
      {"add_files",
       {table, source, OptionalMap("partition_filter"), Optional("check_duplicate_files", kBoolean),
        parallelism, check_rows},
       AddFilesTo},
      {"snapshot",
       {source, table, Optional("location", kString), properties, parallelism, ignore_missing,
        check_rows},
       SnapshotFolder},
      {"migrate",
       {table, properties, Optional("drop_backup", kBoolean),
        Optional("backup_table_name", kString), parallelism, ignore_missing, check_rows},
       Migrate},
      {"register_table", {table, Required("metadata_file", kString)}, RegisterTable},
      {"rewrite_table_path",
       {table, Required("source_prefix", kString), Required("target_prefix", kString),
        Optional("start_version", kString), Optional("end_version", kString),
        Optional("staging_location", kString), Optional("create_file_list", kBoolean)},
       RewriteTablePath},
      {"compute_partition_stats", {table, Optional("snapshot_id", kLong)}, ComputeStats},
      {"compute_table_stats",
       {table, Optional("snapshot_id", kLong), OptionalList("columns", kString)},
       ComputeSketches},
  };
}

}  // namespace bergy::exec
