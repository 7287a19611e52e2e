#include "exec/dml/insert.h"

#include <algorithm>

#include "base/text.h"
#include "exec/dml/row_change.h"
#include "exec/dml/schema_evolution.h"
#include "exec/dml/write_options.h"
#include "exec/session/handlers.h"
#include "spark/analyzer/relations/relations.h"

namespace bergy::exec {
namespace {

// A column that PARTITION (...) gives a value.
struct StaticValue {
  const Field* column = nullptr;
  Literal value;
};

const Field& TopLevelColumn(const Schema& schema, const Name& name) {
  const FieldPath path = Placed(name.offset, [&] { return ResolvePath(schema, name.parts); });
  if (path.size() > 1)
    throw Invalid("INSERT takes whole columns, not {}", DottedName(path)).At(name.offset);
  return *path[0];
}

std::vector<StaticValue> StaticValues(Statement& statement, const plan::Insert& command,
                                      const TableMetadata& table) {
  std::vector<StaticValue> values;
  for (const auto& [name, value] : command.partitions) {
    const Field& column = TopLevelColumn(table.schema(), name);
    if (std::ranges::none_of(table.spec().fields, [&](const PartitionField& field) {
          return field.source_id == column.id && field.transform.kind == Transform::Kind::kIdentity;
        })) {
      throw Invalid("PARTITION cannot name {}: it is not an identity partition column", column.name)
          .As("NON_PARTITION_COLUMN")
          .At(name.offset);
    }
    if (value) values.push_back({&column, statement.ValueOf(*value, column.type)});
  }
  return values;
}

// Under a list of columns, Spark matches a struct's fields by name only within an array or a map.
bool IsByPosition(const Field& column) { return column.type.kind == Type::Kind::kStruct; }

bool HasDefault(const plan::Values& values) {
  return std::ranges::any_of(values.rows, [](const auto& row) {
    return std::ranges::any_of(row,
                               [](const plan::Expression& cell) { return cell.IsWord("default"); });
  });
}

void RequireWidth(const Table& table, const std::vector<const Field*>& targets, size_t given,
                  size_t offset) {
  if (targets.size() == given) return;
  std::vector<std::string> names(targets.size());
  std::ranges::transform(targets, names.begin(), &Field::name);
  throw Invalid("cannot write {} to {} of {}", Count(static_cast<int64_t>(given), "value"),
                Count(std::ssize(targets), "column"), table.FullName())
      .WithHint("the columns are " + Join(names, ", "))
      .As(given < targets.size() ? "INSERT_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS"
                                 : "INSERT_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS")
      .At(offset);
}

// Each value is cast to its column by itself, since a default has the column's type already.
bound::Query ValuesWithDefault(Statement& statement, const Table& table, const plan::Values& values,
                               const std::vector<const Field*>& targets, bool by_name) {
  std::vector<std::vector<Expr>> rows;
  for (const std::vector<plan::Expression>& written : values.rows) {
    RequireWidth(table, targets, written.size(), written[0].offset);
    std::vector<Expr>& row = rows.emplace_back();
    for (const plan::Expression& cell : written) {
      const Field& column = *targets[row.size()];
      row.push_back(Placed(cell.offset, [&] {
        if (cell.IsWord("default")) return DefaultValue(column);
        return bound::At(bound::Store(statement.analyzer.Value(cell, {"VALUES"}), column,
                                      by_name && !IsByPosition(column)),
                         cell.offset);
      }));
    }
  }
  return spark::RowsOf(statement.analyzer, std::move(rows));
}

// Says where each column of the table gets its value. `analyzed` is the command's query, if known.
WriteSource SourceOf(Statement& statement, const Table& table, const plan::Insert& command,
                     const std::vector<StaticValue>& fixed,
                     const std::optional<bound::Query>& analyzed = {}) {
  const Schema& schema = table.metadata->schema();
  const bool by_name = command.by_name || !command.columns.empty();
  std::vector<const Field*> targets;
  for (const Name& name : command.columns) targets.push_back(&TopLevelColumn(schema, name));
  for (const Field& column : schema.fields) {
    if (!by_name && std::ranges::count(fixed, &column, &StaticValue::column) == 0)
      targets.push_back(&column);
  }
  const auto* values = command.source.If<plan::Values>();
  const bound::Query query = analyzed ? *analyzed
                             : values != nullptr && !targets.empty() && HasDefault(*values)
                                 ? ValuesWithDefault(statement, table, *values, targets, by_name)
                                 : statement.analyzer.Query(command.source);
  for (size_t i = 0; command.by_name && i < query.columns.size(); ++i)
    targets.push_back(ResolvePath(schema, {query.columns[i].name})[0]);
  RequireWidth(table, targets, query.columns.size(), command.source.offset);

  WriteSource source{query.rows, std::vector<Expr>(schema.fields.size()), by_name,
                     statement.shares()};
  const auto assign = [&](const Field* column, Expr value) {
    if (std::exchange(source.values[column - schema.fields.data()], std::move(value)))
      throw Invalid("column {} is given more than one value", column->name)
          .As("COLUMN_ALREADY_EXISTS");
  };
  for (size_t i = 0; i < targets.size(); ++i) {
    const Expr value = bound::Ref(query.columns[i]);
    assign(targets[i], !command.by_name && IsByPosition(*targets[i])
                           ? bound::Store(value, *targets[i])
                           : value);
  }
  for (const auto& [column, value] : fixed) assign(column, bound::ConstantOf(value, column->type));
  for (size_t i = 0; i < schema.fields.size(); ++i) {
    if (!source.values[i]) source.values[i] = DefaultValue(schema.fields[i]);
  }
  return source;
}

Predicate StaticScope(const std::vector<StaticValue>& fixed) {
  std::vector<Predicate> tests;
  tests.reserve(fixed.size());
  for (const auto& [column, value] : fixed) {
    tests.push_back(value.is_null() ? Test(column->id, Predicate::Op::kIsNull)
                                    : Test(column->id, Predicate::Op::kIn, {value}));
  }
  return AllOf(std::move(tests));
}

// The partitions that were written to. With none, there is just the one whole table.
Scope DynamicScope(const TableMetadata& table, const std::vector<ContentFile>& written) {
  if (table.spec().is_unpartitioned()) return Predicate();
  std::set<Partition> partitions;
  for (const ContentFile& file : written) partitions.insert(file.partition);
  return partitions;
}

}  // namespace

std::vector<ContentFile> WriteInserted(Statement& statement, const Table& table,
                                       const plan::Relation& source, PendingFiles& files) {
  return WriteQuery(statement.session.engine, *table.metadata,
                    SourceOf(statement, table, {.by_name = true, .source = source}, {}), files);
}

void CommitInserted(Statement& statement, const WriteTarget& table, InsertMode mode,
                    std::vector<ContentFile> added, PendingFiles& files,
                    std::optional<SnapshotId> read, const Predicate& scope,
                    const Properties& options) {
  Change change{.added = std::move(added)};
  const std::string written = DescribeFiles(change.added);
  int64_t rows = 0;
  for (const ContentFile& file : change.added) rows += file.record_count;
  if (mode != InsertMode::kAppend) {
    const bool dynamic = mode == InsertMode::kOverwritePartitions;
    if (dynamic && change.added.empty())
      return statement.out.Status("No rows, so no partition was overwritten");
    if (dynamic) change.summary["replace-partitions"] = "true";
    change.intent = Intent::kOverwrite;
    change.remove_matching = dynamic ? DynamicScope(*table.metadata, change.added) : scope;
    change.read = {read, *change.remove_matching};
    RequireIsolated(options, table, *change.remove_matching);
  }
  statement.Commit(table, std::move(change), files);
  statement.out.Changed(rows);
  statement.out.Status(mode == InsertMode::kAppend
                           ? fmt::format("Appended {} to {}", written, table.Describe())
                           : fmt::format("Overwrote {} with {}", table.Describe(), written));
}

void Run(Statement& statement, const plan::Insert& command) {
  WriteTarget table = TargetOf(statement, command.target);
  std::optional<bound::Query> query;
  if (command.by_name && MergesSchema(statement.session, command.target)) {
    query = statement.analyzer.Query(command.source);
    EvolveForInsert(table, query->columns);
  }
  const TableMetadata& metadata = *table.metadata;
  const std::vector<StaticValue> fixed = StaticValues(statement, command, metadata);
  const WriteSource source = SourceOf(statement, table, command, fixed, query);
  if (command.replaced) {
    RowChange target(statement, kDeletion, command.target, table);
    target.Insert(source);
    const Expr condition =
        statement.analyzer.Condition(*command.replaced, {"WHERE", &target.scope()});
    return target.Commit({.deleted = target.Delete(condition)});
  }

  PendingFiles files(table.io);
  const InsertMode how = !command.overwrites ? InsertMode::kAppend
                         : OverwritesDynamically(statement.session, command.target)
                             ? InsertMode::kOverwritePartitions
                             : InsertMode::kOverwrite;
  CommitInserted(statement, table, how,
                 WriteQuery(statement.session.engine, metadata, source, files), files,
                 IdOf(table.head()), StaticScope(fixed), command.target.options);
}

}  // namespace bergy::exec
