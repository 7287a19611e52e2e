#include <algorithm>
#include <set>

#include "base/text.h"
#include "duck/write_query.h"
#include "exec/ddl/defaults.h"
#include "exec/ddl/definitions.h"
#include "exec/ddl/stored_views.h"
#include "exec/dml/write_target.h"
#include "exec/procedures/table_neighbours.h"
#include "exec/session/adoption.h"
#include "exec/session/handlers.h"
#include "iceberg/commit/commit.h"
#include "iceberg/commit/purge.h"
#include "iceberg/evolve/definition.h"
#include "iceberg/spec/properties.h"

namespace bergy::sql {
namespace {

enum class Mode : uint8_t { kCreate, kCreateOrReplace, kReplace };

struct Request {
  Name name;
  bool if_not_exists = false;
  TableDefinition definition;
  std::optional<std::string> query;
};

void ParseProvider(TokenStream& in, Properties& properties) {
  const size_t start = in.offset();
  const std::string provider = Lower(in.Identifier("iceberg"));
  if (provider == "parquet" || provider == "orc" || provider == "avro") {
    properties[std::string(property::kFileFormat.name)] = provider;
  } else if (provider != "iceberg") {
    throw Unsupported("USING {} is not supported: Bergy makes Iceberg tables", provider).At(start);
  }
}

// Hive's way is to define a partition column here, and not among the others.
Term ParsePartitioning(TokenStream& in, std::vector<Field>& columns) {
  if (!in.AtIdentifier(1)) return ParseTerm(in);
  std::string name = in.Identifier();
  columns.push_back(ParseField(in, name));
  return {{std::move(name)}};
}

// SHOW CREATE TABLE prints these among the properties, and what it prints can be run again.
void TakeShownProperties(TableDefinition& definition) {
  Properties& properties = definition.properties;
  for (const char* shown : {"current-snapshot-id", "format"}) properties.erase(shown);
  if (const auto order = properties.extract("sort-order")) {
    try {
      TokenStream in(order.mapped(), 0);
      definition.order = in.List([&] { return ParseSortTerm(in); });
      in.ExpectEnd();
    } catch (const Error& error) {
      throw Invalid("table property sort-order cannot be '{}': {}", order.mapped(), error.what());
    }
  }
  if (const auto identifiers = properties.extract("identifier-fields")) {
    std::string list = identifiers.mapped();
    if (list.starts_with('[') && list.ends_with(']')) list = list.substr(1, list.size() - 2);
    for (const std::string& name : Split(list, ','))
      definition.identifiers.push_back(Split(Trim(name), '.'));
  }
}

Request ParseRequest(Statement& statement, Mode mode) {
  TokenStream& in = statement.in;
  Request request;
  request.if_not_exists = mode == Mode::kCreate && in.Accept("IF NOT EXISTS");
  request.name = in.DottedName("a table's name");
  TableDefinition& definition = request.definition;
  if (in.At("(") && !in.AtAny("SELECT|WITH|(", 1)) {
    definition.columns = in.ParenthesizedList([&] {
      in.Refuse("PRIMARY KEY|FOREIGN KEY");
      return ParseColumnDefinition(statement, in.Identifier("a column's name"));
    });
  }
  std::set<std::string> seen;
  while (true) {
    in.Refuse("LIKE|CLUSTERED BY|CLUSTER BY|STORED AS|STORED BY|ROW FORMAT|OPTIONS|SKEWED BY");
    const size_t start = in.offset();
    const std::optional<std::string> clause =
        in.AcceptAny("USING|PARTITIONED BY|LOCATION|COMMENT|TBLPROPERTIES");
    if (!clause) break;
    if (!seen.insert(*clause).second) throw Invalid("{} is given twice", *clause).At(start);
    if (clause == "USING") ParseProvider(in, definition.properties);
    if (clause == "LOCATION") definition.location = ParseLocation(in);
    if (clause == "COMMENT") definition.properties["comment"] = in.String();
    if (clause == "TBLPROPERTIES") definition.properties.merge(in.PropertyList());
    if (clause == "PARTITIONED BY") {
      definition.partitioning =
          in.ParenthesizedList([&] { return ParsePartitioning(in, definition.columns); });
    }
  }
  if (in.Accept("AS") || statement.translator.AtQuery() || in.At("(")) {
    if (!definition.columns.empty()) {
      throw Invalid(
          "a table that is made AS a query takes its columns from it, so they cannot be listed")
          .At(in.offset());
    }
    request.query = statement.translator.Query();
  }
  in.ExpectEnd();
  TakeShownProperties(definition);
  return request;
}

// Storing a value checks that this drops no digit.
void UseMicroseconds(Type& type) {
  if (type.kind == Type::Kind::kTimestampNs) type.kind = Type::Kind::kTimestamp;
  if (type.kind == Type::Kind::kTimestampTzNs) type.kind = Type::Kind::kTimestampTz;
  for (Field& field : type.fields) UseMicroseconds(field.type);
}

WriteSource DefineFromQuery(Engine& engine, const std::string& query, TableDefinition& definition) {
  WriteSource source{query};
  const auto version = definition.properties.find("format-version");
  const bool is_third =
      version != definition.properties.end() && ParseInteger(version->second) >= 3;
  for (const QueryColumn& column : engine.Describe(query)) {
    const std::optional<Type> type = is_third ? TypeInView(column) : column.type;
    if (!type) {
      throw Unsupported("column {} has type {}, which a table cannot hold", column.name,
                        column.type_name);
    }
    definition.columns.push_back({{}, column.name, *type});
    if (!is_third) UseMicroseconds(definition.columns.back().type);
    source.values.push_back(SourceColumn(source.columns++));
  }
  return source;
}

// Returns the updates that create `table`, and gives it the storage for its first files. If another
// writer has made it meanwhile, it becomes that table.
Updates Stage(Table& table, const Request& request) {
  try {
    return StageNewTable(table, DefineTable({}, request.definition), request.query.has_value());
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kAlreadyExists) throw;
    table = Reload(table);
    if (!table.exists()) throw;
    return {};
  }
}

void Create(Statement& statement, Mode mode) {
  Request request = ParseRequest(statement, mode);
  TableDefinition& definition = request.definition;
  const Name& name = request.name;
  const NamespaceName parent = statement.ResolveNamespace(
      {{name.parts.begin(), name.parts.end() - 1}, name.offset}, mode != Mode::kReplace);
  if (!parent.is_new_catalog) PrepareToChange(statement, statement.Identify(name));
  Table table = parent.is_new_catalog ? LoadTable(parent.catalog, {parent.space, name.parts.back()})
                : mode == Mode::kReplace ? statement.ExistingTable(name)
                                         : statement.FindTable(name);
  RequireWritable(table);
  definition.properties =
      statement.session.catalogs.NewTableProperties(table.catalog->name(), definition.properties);
  if (mode != Mode::kCreate)
    RefuseIfAudited(statement.session, *table.metadata, "replacing a table");
  Updates creation;
  const auto plan = [&](const TableMetadata& base) {
    if (mode == Mode::kCreate && !base.is_blank()) {
      throw Error(ErrorCode::kAlreadyExists, "table {} already exists", table.FullName())
          .At(name.offset);
    }
    return base.is_blank() ? creation : DefineTable(base, definition);
  };

  std::string status =
      fmt::format("{} table {}", table.exists() ? "Replaced" : "Created", table.FullName());
  try {
    WriteSource source = request.query
                             ? DefineFromQuery(statement.session.engine, *request.query, definition)
                             : WriteSource{};
    source.shares = statement.shares();
    if (!table.exists()) creation = Stage(table, request);
    if (!request.query) {
      CommitTo(table, {plan});
    } else {
      const TableMetadata staged = Apply(*table.metadata, plan(*table.metadata));
      RefuseIfAudited(statement.session, staged, "making a table AS a query");
      PendingFiles files(table.io);
      Change change{mode == Mode::kCreate ? Intent::kAppend : Intent::kOverwrite,
                    WriteQuery(statement.session.engine, staged, source, files)};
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
    if (!request.if_not_exists || error.code() != ErrorCode::kAlreadyExists ||
        !LoadTable(table.catalog, table.name).exists()) {
      throw;
    }
    status = fmt::format("Table {} already exists", table.FullName());
  }
  AnnounceCatalog(statement, parent);
  statement.out.Status(status);
}

}  // namespace

void CreateTable(Statement& statement) { Create(statement, Mode::kCreate); }
void CreateOrReplaceTable(Statement& statement) { Create(statement, Mode::kCreateOrReplace); }
void ReplaceTable(Statement& statement) { Create(statement, Mode::kReplace); }

void DropTable(Statement& statement) {
  TokenStream& in = statement.in;
  const bool if_exists = in.Accept("IF EXISTS");
  const Name name = in.DottedName("a table");
  const bool purge = in.Accept("PURGE");
  in.ExpectEnd();
  if (statement.FindView(name) != nullptr) {
    throw Invalid("{} is a temporary view", name.ToString())
        .WithHint("use DROP VIEW")
        .At(name.offset);
  }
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

}  // namespace bergy::sql
