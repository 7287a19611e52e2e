#include "exec/dml/insert.h"

#include <algorithm>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/session/handlers.h"

namespace bergy::sql {
namespace {

// A column that PARTITION (...) gives a value.
struct StaticValue {
  const Field* column = nullptr;
  Literal value;
};

const Field& TopLevelColumn(TokenStream& in, const Schema& schema) {
  const size_t start = in.offset();
  const std::string name = in.Identifier("a column");
  return *Placed(start, [&] { return ResolvePath(schema, {name}); })[0];
}

std::vector<StaticValue> ParsePartition(Statement& statement, const TableMetadata& table) {
  TokenStream& in = statement.in;
  std::vector<StaticValue> values;
  if (!in.Accept("PARTITION")) return values;
  in.ParenthesizedList([&] {
    const size_t start = in.offset();
    const Field& column = TopLevelColumn(in, table.schema());
    if (std::ranges::none_of(table.spec().fields, [&](const PartitionField& field) {
          return field.source_id == column.id && field.transform.kind == Transform::Kind::kIdentity;
        })) {
      throw Invalid("PARTITION cannot name {}: it is not an identity partition column", column.name)
          .At(start);
    }
    if (in.Accept("="))
      values.push_back({&column, statement.Evaluate(statement.translator.Expr(), column.type)});
    return true;
  });
  return values;
}

// Says where each column of the table gets its value. `targets` are those that the query's go to.
std::vector<std::string> AssignColumns(const Schema& schema,
                                       const std::vector<const Field*>& targets,
                                       const std::vector<StaticValue>& fixed) {
  std::vector<std::string> values(schema.fields.size());
  const auto assign = [&](const Field* column, std::string value) {
    std::string& slot = values[column - schema.fields.data()];
    if (!slot.empty()) throw Invalid("column {} is given more than one value", column->name);
    slot = std::move(value);
  };
  for (size_t i = 0; i < targets.size(); ++i) assign(targets[i], SourceColumn(i));
  for (const auto& [column, value] : fixed)
    assign(column, engine_sql::Constant(value, column->type));
  for (size_t i = 0; i < values.size(); ++i) {
    if (values[i].empty()) values[i] = DefaultValue(schema.fields[i]);
  }
  return values;
}

// Under a list of columns, Spark matches a struct's fields by name only within an array or a map.
bool IsByPosition(const Field& column) { return column.type.kind == Type::Kind::kStruct; }

bool AtDefault(const TokenStream& in, size_t ahead = 0) {
  return in.At("DEFAULT", ahead) && in.AtAny(",|)", ahead + 1);
}

bool AtValuesWithDefault(const TokenStream& in) {
  if (!in.At("VALUES (")) return false;
  for (size_t i = 1; in.Peek(i).kind != Token::Kind::kEnd; ++i) {
    if (AtDefault(in, i) && in.AtAny("(|,", i - 1)) return true;
  }
  return false;
}

// Each value is cast to its column by itself, since a default has the column's type already.
std::string ParseValuesWithDefault(Statement& statement, const std::vector<const Field*>& targets,
                                   bool by_name) {
  TokenStream& in = statement.in;
  in.Expect("VALUES");
  const std::vector<std::string> rows = in.List([&] {
    std::vector<std::string> row;
    for (const Field* column : targets) {
      if (!in.Accept(row.empty() ? "(" : ",")) throw in.Expected("a value for " + column->name);
      const size_t start = in.offset();
      const bool is_default = AtDefault(in) && in.Accept("DEFAULT");
      row.push_back(engine_sql::Mark(start) +
                    (is_default ? Placed(start, [&] { return DefaultValue(*column); })
                                : engine_sql::Store(statement.translator.Expr().sql, *column,
                                                    by_name && !IsByPosition(*column))));
    }
    in.Expect(")");
    return '(' + Join(row, ", ") + ')';
  });
  return "SELECT * FROM (VALUES " + Join(rows, ", ") + ')';
}

WriteSource ParseSource(Statement& statement, const Table& table, const std::string& with,
                        const std::vector<StaticValue>& fixed) {
  TokenStream& in = statement.in;
  const Schema& schema = table.metadata->schema();
  std::vector<const Field*> targets;
  if (in.At("(") && in.AtIdentifier(1) && in.AtAny(",|)", 2)) {
    targets = in.ParenthesizedList([&] { return &TopLevelColumn(in, schema); });
  }
  const bool named_by_query = targets.empty() && in.Accept("BY NAME");
  in.Refuse("REPLACE WHERE|IF NOT EXISTS");
  WriteSource source{.by_name = named_by_query || !targets.empty()};
  const size_t start = in.offset();
  for (const Field& column : schema.fields) {
    if (!source.by_name && std::ranges::count(fixed, &column, &StaticValue::column) == 0)
      targets.push_back(&column);
  }
  source.query = !targets.empty() && AtValuesWithDefault(in)
                     ? ParseValuesWithDefault(statement, targets, source.by_name)
                     : statement.translator.Query();
  source.query = statement.translator.Under(with, source.query);
  in.ExpectEnd();

  const std::vector<QueryColumn> given = statement.session.engine.Describe(source.query);
  source.columns = given.size();
  source.shares = statement.shares();
  if (named_by_query) {
    for (const QueryColumn& column : given)
      targets.push_back(ResolvePath(schema, {column.name})[0]);
  }
  if (targets.size() != given.size()) {
    std::vector<std::string> names(targets.size());
    std::ranges::transform(targets, names.begin(), &Field::name);
    throw Invalid("cannot write {} to {} of {}", Count(std::ssize(given), "value"),
                  Count(std::ssize(targets), "column"), table.FullName())
        .WithHint("the columns are " + Join(names, ", "))
        .At(start);
  }
  source.values = AssignColumns(schema, targets, fixed);
  for (const Field* column : targets) {
    std::string& value = source.values[column - schema.fields.data()];
    if (!named_by_query && IsByPosition(*column)) value = engine_sql::Store(value, *column);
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
                                       PendingFiles& files) {
  return WriteQuery(statement.session.engine, *table.metadata,
                    ParseSource(statement, table, "", {}), files);
}

void CommitInserted(Statement& statement, const WriteTarget& table, InsertMode mode,
                    std::vector<ContentFile> added, PendingFiles& files,
                    std::optional<SnapshotId> read, const Predicate& scope) {
  Change change{.added = std::move(added)};
  const std::string written = DescribeFiles(change.added);
  if (mode != InsertMode::kAppend) {
    const bool dynamic = mode == InsertMode::kOverwritePartitions;
    if (dynamic && change.added.empty())
      return statement.out.Status("No rows, so no partition was overwritten");
    if (dynamic) change.summary["replace-partitions"] = "true";
    change.intent = Intent::kOverwrite;
    change.remove_matching = dynamic ? DynamicScope(*table.metadata, change.added) : scope;
    change.read = {read, *change.remove_matching};
  }
  statement.Commit(table, std::move(change), files);
  statement.out.Status(mode == InsertMode::kAppend
                           ? fmt::format("Appended {} to {}", written, table.Describe())
                           : fmt::format("Overwrote {} with {}", table.Describe(), written));
}

void Insert(Statement& statement, const std::string& with) {
  TokenStream& in = statement.in;
  const std::optional<std::string> mode = in.AcceptAny("INTO|OVERWRITE");
  if (!mode) throw in.Expected("INTO or OVERWRITE");
  in.Refuse("DIRECTORY|LOCAL DIRECTORY");
  in.Accept("TABLE");
  const WriteTarget table = statement.WritableTable(in.DottedName("a table"));
  const TableMetadata& metadata = *table.metadata;
  const std::vector<StaticValue> fixed = ParsePartition(statement, metadata);
  const WriteSource source = ParseSource(statement, table, with, fixed);

  PendingFiles files(table.io);
  const InsertMode how = mode == "INTO"                        ? InsertMode::kAppend
                         : statement.session.dynamic_overwrite ? InsertMode::kOverwritePartitions
                                                               : InsertMode::kOverwrite;
  CommitInserted(statement, table, how,
                 WriteQuery(statement.session.engine, metadata, source, files), files,
                 IdOf(table.head()), StaticScope(fixed));
}

}  // namespace bergy::sql
