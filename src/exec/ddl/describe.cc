#include <algorithm>

#include "base/text.h"
#include "exec/ddl/describe_view.h"
#include "exec/ddl/show.h"
#include "exec/session/handlers.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/io/secrets.h"
#include "iceberg/spec/properties.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy::exec {
namespace {

Relation ColumnTable() { return TextColumns({"col_name", "data_type", "comment"}); }

Literal::List ColumnRow(const std::string& name, const Field& field) {
  return {name, SqlTypeName(field.type), field.doc.empty() ? Literal() : MaskUrls(field.doc)};
}

Relation DescribeQuery(const bound::Query& query) {
  Relation result = ColumnTable();
  for (const bound::Column& column : query.columns) {
    result.rows.push_back({column.name, ToString(column.type), {}});
  }
  return result;
}

// The catalog is asked only if no table has the name.
const StoredView* StoredViewAt(Statement& statement, const Name& name) {
  const bool is_other = statement.FindView(name) != nullptr || statement.IsTable(name);
  return is_other ? nullptr : statement.FindStoredView(name);
}

// The columns of a table, a view or a metadata table.
Relation DescribeColumns(Statement& statement, const Name& name, bool extended = false) {
  if (const StoredView* view = StoredViewAt(statement, name)) {
    Relation result =
        view->evolves() ? DescribeQuery(statement.Read({name}, std::nullopt).query) : ColumnTable();
    const std::vector<Literal::List> stored = DescribeView(*view, extended);
    const auto outdated = view->evolves() ? std::ssize(view->metadata.schema().fields) : 0;
    result.rows.insert(result.rows.end(), stored.begin() + outdated, stored.end());
    return result;
  }
  if (statement.FindView(name) != nullptr || !statement.FindTable(name).exists()) {
    return DescribeQuery(statement.Read({name}, std::nullopt).query);
  }
  Relation result = ColumnTable();
  for (const Field& column : statement.FindTable(name).metadata->schema().fields) {
    result.rows.push_back(ColumnRow(column.name, column));
  }
  return result;
}

std::vector<PartitionField> LiveFields(const TableMetadata& table) {
  std::vector<PartitionField> fields = table.spec().fields;
  std::erase_if(fields, [](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::kVoid;
  });
  return fields;
}

// The stored properties, with the facts about the table that Spark shows among them.
Properties ShownProperties(const TableMetadata& table) {
  Properties shown = Redacted(table.properties);
  for (const char* hidden : {"comment", "owner"}) shown.erase(hidden);
  shown["current-snapshot-id"] =
      table.Head() != nullptr ? std::to_string(table.Head()->id) : "none";
  shown["format"] = "iceberg/" + GetText(table.properties, property::kFileFormat);
  shown["format-version"] = std::to_string(table.format_version);
  std::vector<std::string> keys;
  for (const SortField& field : table.sort_order().fields) {
    keys.push_back(fmt::format(
        "{} {} NULLS {}", TermToString(table.schema(), field.source_id, field.transform),
        field.descending ? "DESC" : "ASC", field.nulls_first ? "FIRST" : "LAST"));
  }
  if (!keys.empty()) shown["sort-order"] = Join(keys, ", ");
  std::vector<std::string> identifiers;
  for (const FieldId id : table.schema().identifier_ids) {
    identifiers.push_back(DottedName(FindPath(table.schema().fields, id)));
  }
  if (!identifiers.empty()) shown["identifier-fields"] = '[' + Join(identifiers, ",") + ']';
  return shown;
}

void AddHeading(Relation& result, const char* title) {
  result.rows.insert(result.rows.end(), {{"", "", ""}, {title, "", ""}});
}

void AddPartitioning(Relation& result, const TableMetadata& table) {
  const std::vector<PartitionField> fields = LiveFields(table);
  if (fields.empty()) return;
  const bool all_identity = std::ranges::all_of(fields, [&](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::kIdentity &&
           FindField(table.schema().fields, field.source_id) != nullptr;
  });
  if (all_identity) {
    result.rows.insert(result.rows.end(), {{"# Partition Information", "", ""},
                                           {"# col_name", "data_type", "comment"}});
  } else {
    AddHeading(result, "# Partitioning");
  }
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string term = TermToString(table.schema(), fields[i].source_id, fields[i].transform);
    result.rows.push_back(
        all_identity ? ColumnRow(term, *FindField(table.schema().fields, fields[i].source_id))
                     : Literal::List{fmt::format("Part {}", i), term, ""});
  }
}

// Titles and their values.
std::vector<std::pair<std::string, std::string>> Details(const TableMetadata& metadata) {
  std::vector<std::pair<std::string, std::string>> details;
  const auto add = [&](const char* title, const std::string& value) {
    details.emplace_back(title, value);
  };
  const auto add_property = [&](const char* title) {
    const auto found = metadata.properties.find(Lower(title));
    if (found != metadata.properties.end()) add(title, MaskUrls(found->second));
  };
  add("Type", "MANAGED");
  add_property("Comment");
  add("Location", MaskUrls(metadata.location));
  add("Provider", "iceberg");
  add_property("Owner");
  std::vector<std::string> pairs;
  for (const auto& [key, value] : ShownProperties(metadata))
    pairs.push_back(fmt::format("{}={}", key, value));
  add("Table Properties", '[' + Join(pairs, ",") + ']');
  return details;
}

std::string ShownName(Statement& statement, const Table& table) {
  if (!table.catalog) return table.FullName();
  const std::string& catalog = table.catalog->name();
  const std::string shown = ShownCatalog(statement.session, catalog);
  return shown == catalog ? table.FullName() : shown + table.FullName().substr(catalog.size());
}

void AddDetails(Relation& result, const Table& table, const std::string& name) {
  AddHeading(result, "# Metadata Columns");
  for (const Field& column : MetadataColumns(*table.metadata))
    result.rows.push_back({column.name, SqlTypeName(column.type), ""});
  AddHeading(result, "# Detailed Table Information");
  result.rows.push_back({"Name", name, ""});
  for (const auto& [title, value] : Details(*table.metadata))
    result.rows.push_back({title, value, ""});
}

// As a DataFrame's printSchema has them. `parent` is the kind of type that they are the fields of.
std::string SchemaTree(const std::vector<Field>& fields, Type::Kind parent,
                       const std::string& margin) {
  using enum Type::Kind;
  std::string tree;
  for (const Field& field : fields) {
    const Type& type = field.type;
    const std::string name = type.kind == kInt    ? "integer"
                             : type.kind == kLong ? "long"
                                                  : SqlTypeName(type);
    tree += fmt::format("{}-- {}: {}", margin, field.name, name.substr(0, name.find('<')));
    if (parent != kMap || &field != fields.data()) {
      tree += fmt::format(" ({} = {})",
                          parent == kList  ? "containsNull"
                          : parent == kMap ? "valueContainsNull"
                                           : "nullable",
                          !field.required);
    }
    tree += '\n' + SchemaTree(type.fields, type.kind, margin + "    |");
  }
  return tree;
}

Field WithMaskedComments(Field field) {
  field.doc = MaskUrls(std::move(field.doc));
  for (Field& inner : field.type.fields) inner = WithMaskedComments(std::move(inner));
  return field;
}

std::string CreateTableText(const Table& table) {
  const TableMetadata& metadata = *table.metadata;

  std::vector<std::string> lines;
  for (const Field& column : metadata.schema().fields)
    lines.push_back(QuoteName(column.name) + ' ' + SqlColumnDefinition(WithMaskedComments(column)));
  std::string text = fmt::format("CREATE TABLE {} (\n  {})\nUSING iceberg\n", table.FullName(),
                                 Join(lines, ",\n  "));
  lines.clear();
  for (const PartitionField& field : LiveFields(metadata)) {
    lines.push_back(TermToString(metadata.schema(), field.source_id, field.transform));
  }
  if (!lines.empty()) text += fmt::format("PARTITIONED BY ({})\n", Join(lines, ", "));
  if (const auto comment = metadata.properties.find("comment");
      comment != metadata.properties.end()) {
    text += fmt::format("COMMENT {}\n", SqlString(MaskUrls(comment->second)));
  }
  lines.clear();
  for (const auto& [key, value] : ShownProperties(metadata))
    lines.push_back(SqlString(key) + " = " + SqlString(value));
  text += fmt::format("LOCATION {}\nTBLPROPERTIES (\n  {})\n",
                      SqlString(MaskUrls(metadata.location)), Join(lines, ",\n  "));
  return text;
}

Relation DescribeColumn(Statement& statement, const Name& name, const Name& column) {
  const Table table = statement.ExistingTable(name);
  const FieldPath path =
      Placed(column.offset, [&] { return ResolvePath(table.metadata->schema(), column.parts); });
  const Literal::List row = ColumnRow(DottedName(path), *path.back());
  Relation result = TextColumns({"info_name", "info_value"});
  result.rows = {{"col_name", row[0]},
                 {"data_type", row[1]},
                 {"comment", row[2].is_null() ? Literal("NULL") : row[2]}};
  return result;
}

Relation Describe(Statement& statement, const Name& name, bool extended) {
  Relation result = DescribeColumns(statement, name, extended);
  if (statement.FindView(name) == nullptr && statement.FindTable(name).exists()) {
    const Table table = statement.FindTable(name);
    AddPartitioning(result, *table.metadata);
    if (extended) AddDetails(result, table, ShownName(statement, table));
  }
  return result;
}

Relation ShowCreation(Statement& statement, const Name& name) {
  const StoredView* view = StoredViewAt(statement, name);
  if (view != nullptr && !EqualsIgnoreCase(view->Sql().dialect, kDialect)) {
    statement.out.Warn(
        fmt::format("this query is written for {}, and not in Spark's SQL", view->Sql().dialect));
  }
  Relation result = TextColumns({"createtab_stmt"});
  // A view's query and a column's default are not masked, since that would change their meaning.
  result.rows.push_back(
      {view != nullptr ? CreateViewText(*view) : CreateTableText(statement.ExistingTable(name))});
  return result;
}

Relation ShowProperties(Statement& statement, const Name& name,
                        const std::optional<std::string>& wanted) {
  const StoredView* view = StoredViewAt(statement, name);
  const Table table = view != nullptr ? statement.Identify(name) : statement.ExistingTable(name);
  Relation result = TextColumns({"key", "value"});
  for (const auto& [key, value] :
       view != nullptr ? ShownProperties(*view) : ShownProperties(*table.metadata)) {
    if (wanted.value_or(key) == key) result.rows.push_back({key, value});
  }
  if (result.rows.empty()) {
    result.rows.push_back(
        {wanted, fmt::format("{} {} does not have property: {}", view != nullptr ? "View" : "Table",
                             table.FullName(), *wanted)});
  }
  return result;
}

}  // namespace

std::optional<std::string> InformationOn(Statement& statement, const ShownObject& object) {
  const Table& place = object.place;
  if (!place.catalog) return fmt::format("Table: {}\nType: VIEW\n", place.name.name);
  std::string text = fmt::format("Catalog: {}\nNamespace: {}\nTable: {}\n",
                                 ShownCatalog(statement.session, place.catalog->name()),
                                 Name{place.name.space}.ToString(), place.name.name);
  const auto with_tree = [&](const Schema& schema) {
    return text + "Schema: root\n" + SchemaTree(schema.fields, Type::Kind::kStruct, " |");
  };
  if (object.is_view) {
    const std::optional<ViewState> view = LoadView(*place.catalog, place.name);
    text += "Type: VIEW\n";
    return view ? std::optional(with_tree(view->metadata.schema())) : std::nullopt;
  }
  const Table table = LoadTable(place.catalog, place.name);
  if (!table.exists()) return std::nullopt;
  for (const auto& [title, value] : Details(*table.metadata))
    text += fmt::format("{}: {}\n", title, value);
  return with_tree(table.metadata->schema());
}

void Run(Statement& statement, const plan::DescribeQuery& command) {
  statement.Show(DescribeQuery(statement.analyzer.Query(command.query)));
}

void Run(Statement& statement, const plan::ShowTable& command) {
  using enum plan::ShowTable::Kind;
  const Name& name = command.name;
  if (command.column) return statement.Show(DescribeColumn(statement, name, *command.column));
  if (command.kind == kCreation) return statement.Show(ShowCreation(statement, name));
  if (command.kind == kProperties)
    return statement.Show(ShowProperties(statement, name, command.key));
  if (command.kind != kColumnNames)
    return statement.Show(Describe(statement, name, command.kind == kDetails));
  Relation result = DescribeColumns(statement, name);
  result.columns.resize(1);
  statement.Show(std::move(result));
}

}  // namespace bergy::exec
