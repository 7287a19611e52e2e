#include <algorithm>

#include "base/text.h"
#include "duck/write/write_query.h"
#include "exec/ddl/defaults.h"
#include "exec/dml/write_options.h"
#include "exec/dml/write_target.h"
#include "exec/procedures/table_neighbours.h"
#include "exec/session/adoption.h"
#include "exec/session/handlers.h"
#include "iceberg/commit/commit.h"
#include "iceberg/commit/purge.h"
#include "iceberg/evolve/definition.h"
#include "iceberg/io/secrets.h"
#include "iceberg/spec/properties.h"
#include "spark/types/table_types.h"

namespace bergy::exec {
namespace {

using enum plan::Creation;

// Storing a value checks that this drops no digit.
void UseMicroseconds(Type& type) {
  if (type.kind == Type::Kind::kTimestampNs) type.kind = Type::Kind::kTimestamp;
  if (type.kind == Type::Kind::kTimestampTzNs) type.kind = Type::Kind::kTimestampTz;
  for (Field& field : type.fields) UseMicroseconds(field.type);
}

// A new table has no rows from before a column was added.
void ClearInitialDefaults(std::vector<Field>& fields) {
  for (Field& field : fields) {
    field.initial_default.clear();
    ClearInitialDefaults(field.type.fields);
  }
}

WriteSource DefineFromQuery(const bound::Query& query, TableDefinition& definition) {
  const auto version = definition.properties.find("format-version");
  const bool is_third =
      version != definition.properties.end() && ParseInteger(version->second) >= 3;
  for (const bound::Column& column : query.columns) {
    std::optional<Field> field = spark::ToField(column.name, spark::AsNullable(column.type));
    if (!field || (!is_third && spark::Holds(column.type, spark::Kind::kNull)))
      throw Unsupported("column {} has type {}, which a table cannot hold", column.name,
                        ToString(column.type));
    if (!is_third) UseMicroseconds(field->type);
    definition.columns.push_back(*std::move(field));
  }
  return {query.rows, bound::Refs(query.columns)};
}

// Its columns, its layout, and the formats of its metadata and its files.
void DefineLike(Statement& statement, const Name& name, TableDefinition& definition) {
  if (statement.FindView(name) != nullptr || !statement.IsTable(name)) {
    DefineFromQuery(statement.analyzer.Query({plan::Read{name}, {}, name.offset}), definition);
    return;
  }
  const Table table = statement.FindTable(name);
  const TableMetadata& model = *table.metadata;
  definition.columns = model.schema().fields;
  ClearInitialDefaults(definition.columns);
  const auto name_of = [&](FieldId id) {
    ColumnName parts;
    for (const Field* field : FindPath(model.schema().fields, id)) parts.push_back(field->name);
    return parts;
  };
  const bool is_partitioned = !definition.partitioning.empty();
  for (const PartitionField& field : model.spec().fields) {
    if (!is_partitioned && field.transform.kind != Transform::Kind::kVoid)
      definition.partitioning.push_back({name_of(field.source_id), field.transform});
  }
  const bool is_ordered = !definition.order.empty();
  for (const SortField& field : model.sort_order().fields) {
    if (!is_ordered)
      definition.order.push_back(
          {{name_of(field.source_id), field.transform}, field.descending, field.nulls_first});
  }
  if (definition.identifiers.empty()) {
    std::ranges::transform(model.schema().identifier_ids,
                           std::back_inserter(definition.identifiers), name_of);
  }
  definition.properties.emplace("format-version", std::to_string(model.format_version));
  const auto format = model.properties.find(std::string(property::kFileFormat.name));
  if (format != model.properties.end()) definition.properties.insert(*format);
}

// Returns the updates that create `table`, and gives it the storage for its first files. If another
// writer has made it meanwhile, it becomes that table.
Updates Stage(Table& table, const TableDefinition& definition, bool has_query) {
  try {
    return StageNewTable(table, DefineTable({}, definition), has_query);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kAlreadyExists) throw;
    table = Reload(table);
    if (!table.exists()) throw;
    return {};
  }
}

// To Spark, USING parquet with a LOCATION is a table of the files there. Here it would be empty.
void RefuseLooseFiles(const Table& table, const TableDefinition& definition) {
  const std::string& folder = definition.location;
  if (table.exists() || !table.io || folder.empty() ||
      !definition.properties.contains(std::string(property::kFileFormat.name)))
    return;
  table.io->Walk(folder, [&](const StoredFile& file) {
    if (file.location.starts_with(JoinPath(folder, "data/")) ||
        file.location.starts_with(JoinPath(folder, "metadata/")))
      return;
    throw Unsupported("a table of the files that are already in {} is not supported",
                      MaskUrls(folder))
        .WithHint("create an Iceberg table elsewhere, and CALL system.add_files");
  });
}

// As in Spark, the rows must not ask for other partitions than the table has.
void AppendInstead(Statement& statement, const plan::CreateTable& request) {
  const TableMetadata& table = *statement.FindTable(request.name).metadata;
  const auto is_same = [&](const Term& term, const PartitionField& field) {
    return term.transform == field.transform &&
           ResolvePath(table.schema(), term.column).back()->id == field.source_id;
  };
  const std::vector<Term>& asked = request.definition.partitioning;
  if (!asked.empty() && !std::ranges::equal(asked, table.spec().fields, is_same))
    throw Invalid("table {} has other partitions than partitionBy gives", request.name.ToString());
  Run(statement, plan::Insert{.target = plan::Target{request.name, {}, request.write_options},
                              .by_name = true,
                              .source = *request.query});
}

}  // namespace

void Run(Statement& statement, const plan::CreateTable& request) {
  if (request.may_append && statement.IsTable(request.name))
    return AppendInstead(statement, request);
  const plan::Creation mode = request.creation == kIfNotExists ? kCreate : request.creation;
  TableDefinition definition = request.definition;
  if (request.like) DefineLike(statement, *request.like, definition);
  for (const plan::ColumnDefinition& column : request.columns)
    definition.columns.push_back(FieldOf(statement, column));
  const auto query =
      request.query ? std::optional(statement.analyzer.Query(*request.query)) : std::nullopt;
  const Name& name = request.name;
  const NamespaceName parent = statement.ResolveNamespace(name.parent(), mode != kReplace);
  if (!parent.is_new_catalog) PrepareToChange(statement, statement.Identify(name));
  Table table = parent.is_new_catalog ? LoadTable(parent.catalog, {parent.space, name.parts.back()})
                : mode == kReplace    ? statement.ExistingTable(name)
                                      : statement.FindTable(name);
  RequireWritable(table);
  if (table.exists()) statement.changed.insert(table.metadata->uuid);
  definition.properties =
      statement.session.catalogs.NewTableProperties(table.catalog->name(), definition.properties);
  if (mode != kCreate) RefuseIfAudited(statement.session, *table.metadata, "replacing a table");
  Updates creation;
  const auto plan = [&](const TableMetadata& base) {
    if (mode == kCreate && !base.is_blank()) {
      throw Error(ErrorCode::kAlreadyExists, "table {} already exists", table.FullName())
          .As("TABLE_OR_VIEW_ALREADY_EXISTS")
          .At(name.offset);
    }
    return base.is_blank() ? creation : DefineTable(base, definition);
  };

  std::string status =
      fmt::format("{} table {}", table.exists() ? "Replaced" : "Created", table.FullName());
  try {
    WriteSource source = request.query ? DefineFromQuery(*query, definition) : WriteSource{};
    source.shares = statement.shares();
    if (!table.exists()) creation = Stage(table, definition, query.has_value());
    if (statement.session.client_settings) RefuseLooseFiles(table, definition);
    if (!request.query) {
      CommitTo(table, {plan});
    } else {
      const TableMetadata staged = Apply(*table.metadata, plan(*table.metadata));
      RefuseIfAudited(statement.session, staged, "making a table AS a query");
      WriteTarget target{table};
      target.metadata = std::make_shared<TableMetadata>(staged);
      ApplyWriteOptions(statement, request.write_options, target);
      PendingFiles files(table.io);
      Change change{mode == kCreate ? Intent::kAppend : Intent::kOverwrite,
                    WriteQuery(statement.session.engine, *target.metadata, source, files)};
      change.summary.insert(target.summary.begin(), target.summary.end());
      status += " with " + DescribeFiles(change.added);
      // The files hold the ids that were given out on the first state.
      const auto replan = [&](const TableMetadata& base) {
        Updates updates = plan(base);
        const TableMetadata now = Apply(base, updates);
        if (now.schema().fields != staged.schema().fields || now.spec() != staged.spec()) {
          throw Error(ErrorCode::kConflict, "another commit changed the layout of {}",
                      table.FullName());
        }
        return updates;
      };
      CommitTo(table, {replan, std::move(change), &files});
    }
  } catch (const Error& error) {
    if (request.creation != kIfNotExists || error.code() != ErrorCode::kAlreadyExists ||
        !LoadTable(table.catalog, table.name).exists()) {
      throw;
    }
    status = fmt::format("Table {} already exists", table.FullName());
  }
  AnnounceCatalog(statement, parent);
  statement.out.Status(status);
}

void Run(Statement& statement, const plan::DropTable& command) {
  const auto& [name, if_exists, purge] = command;
  if (statement.FindView(name) != nullptr) return Run(statement, plan::DropView{name});
  // A table whose metadata is lost can still be dropped, so this does not load it.
  const Table table = statement.Identify(name);
  RequireWritable(table);
  if (std::ranges::count(table.catalog->ListTables(table.name.space), table.name.name) == 0) {
    if (!if_exists) statement.ExistingTable(name);
    return statement.out.Status(fmt::format("There is no table {}", table.FullName()));
  }
  std::string status = "Dropped table " + table.FullName();
  if (purge) {
    PrepareToChange(statement, {{}, table.catalog});
    const int64_t kept = PurgeTable(statement.ExistingTable(name), NeighboursOf(statement, table));
    status += " and deleted its files";
    if (kept > 0) status += fmt::format(", but for {} that it imported or shares", kept);
  } else {
    Neighbours neighbours;
    DropFromCatalog(table, neighbours);
  }
  statement.out.Status(status);
}

}  // namespace bergy::exec
