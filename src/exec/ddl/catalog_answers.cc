#include "exec/ddl/catalog_answers.h"

#include <algorithm>

#include "base/text.h"
#include "exec/ddl/show.h"
#include "exec/session/functions.h"
#include "exec/session/handlers.h"
#include "iceberg/io/secrets.h"
#include "iceberg/scan/metadata_tables.h"

namespace bergy::exec {
namespace {

Literal PropertyOrNull(const Properties& properties, const char* key) {
  const auto found = properties.find(key);
  return found == properties.end() ? Literal() : MaskUrls(found->second);
}

Literal PartsOf(const Namespace& space) {
  return Literal(Literal::List(space.begin(), space.end()));
}

Relation NoNamespaces() { return TextColumns({"name", "catalog", "description", "locationUri"}); }

// Those of tables and of functions differ in one column.
Relation NoEntries(const char* own_column) {
  Relation result =
      TextColumns({"name", "catalog", "namespace", "description", own_column, "isTemporary"});
  result.columns[2].type = ListType({Type::Kind::kString});
  result.columns[5].type = {Type::Kind::kBoolean};
  return result;
}

Literal::List NamespaceRow(Statement& statement, const NamespaceName& name) {
  Properties properties = ShownProperties(name);
  if (name.space == Position().space) properties.emplace("comment", "default database");
  return {Name{name.space}.ToString(), ShownCatalog(statement.session, name.catalog->name()),
          PropertyOrNull(properties, "comment"), PropertyOrNull(properties, "location")};
}

// Adds nothing if it has just been dropped.
void AddObject(Statement& statement, const ShownObject& object, Relation& result) {
  const Table& place = object.place;
  Literal::List row = {place.name.name, {},           PartsOf(place.name.space), {},
                       "TEMPORARY",     Literal(true)};
  if (place.catalog) {
    if (object.is_view) {
      const std::optional<ViewState> view = LoadView(*place.catalog, place.name);
      if (!view) return;
      row[3] = PropertyOrNull(view->metadata.properties, "comment");
    } else if (const Table table = LoadTable(place.catalog, place.name); table.exists()) {
      row[3] = PropertyOrNull(table.metadata->properties, "comment");
    } else {
      return;
    }
    row[1] = ShownCatalog(statement.session, place.catalog->name());
    row[4] = object.is_view ? "VIEW" : "MANAGED";
    row[5] = Literal(false);
  }
  result.rows.push_back(std::move(row));
}

bool IsUnstored(const Statement& statement, const Name& name) {
  const std::string own = Lower(name.parts.back());
  return name.parts.size() == 1 &&
         (statement.session.temporaries.functions.contains(own) || IsBuiltIn(own));
}

// As in Spark, a built-in function counts as a temporary one.
Literal::List FunctionRow(Statement& statement, const Name& name, bool is_stored) {
  Literal::List row = {Lower(name.parts.back()), {}, {}, {}, {}, Literal(!is_stored)};
  if (!is_stored) return row;
  const Table place = statement.Identify(name);
  row[1] = ShownCatalog(statement.session, place.catalog->name());
  row[2] = PartsOf(place.name.space);
  const std::shared_ptr<const Routine> function = statement.FindRoutine(name);
  if (function && !function->definition.comment.empty())
    row[3] = MaskUrls(function->definition.comment);
  return row;
}

bool IsMetadataTable(Statement& statement, const Name& name) {
  return name.parts.size() > 1 && FindMetadataTable(name.parts.back()) != nullptr &&
         statement.IsTable(name.parent());
}

}  // namespace

Relation CatalogListing(Statement& statement, const plan::ShowAll& command) {
  using enum plan::ShowAll::Kind;
  Relation result;
  if (command.kind == kCatalogs) {
    result = TextColumns({"name", "description"});
    for (const std::string& name : ShownCatalogs(statement, command))
      result.rows.push_back({name, Literal()});
  } else if (command.kind == kNamespaces) {
    result = NoNamespaces();
    for (const NamespaceName& name : ShownNamespaces(statement, command))
      result.rows.push_back(NamespaceRow(statement, name));
  } else if (command.kind == kTables) {
    result = NoEntries("tableType");
    for (const ShownObject& object : ShownObjects(statement, command, true, true))
      AddObject(statement, object, result);
  } else {
    result = NoEntries("className");
    for (const Name& name : ShownFunctions(statement, command))
      result.rows.push_back(FunctionRow(statement, name, name.parts.size() > 1));
  }
  return result;
}

Relation NamespaceEntry(Statement& statement, const Name& name) {
  if (!NamespaceExists(statement, name))
    throw NotFound("namespace {} does not exist", name.ToString()).As("SCHEMA_NOT_FOUND");
  Relation result = NoNamespaces();
  result.rows.push_back(NamespaceRow(statement, statement.ResolveNamespace(name)));
  return result;
}

Relation TableEntry(Statement& statement, const Name& name) {
  Relation result = NoEntries("tableType");
  if (statement.FindView(name) != nullptr) {
    AddObject(statement, {{{}, nullptr, {name.parent().parts, name.parts.back()}}, true}, result);
  } else if (const Table place = statement.Identify(name); place.catalog) {
    AddObject(statement, {place, !statement.IsTable(name)}, result);
  }
  if (result.rows.empty()) {
    throw NotFound("table or view {} does not exist", name.ToString())
        .As("TABLE_OR_VIEW_NOT_FOUND");
  }
  return result;
}

Relation FunctionEntry(Statement& statement, const Name& name) {
  if (!FunctionExists(statement, name))
    throw NotFound("function {} does not exist", name.ToString()).As("UNRESOLVED_ROUTINE");
  Relation result = NoEntries("className");
  result.rows.push_back(FunctionRow(statement, name, !IsUnstored(statement, name)));
  return result;
}

Relation ColumnEntries(Statement& statement, const Name& table) {
  Relation result = TextColumns({"name", "description", "dataType"});
  for (const char* flag : {"nullable", "isPartition", "isBucket", "isCluster"})
    result.columns.push_back({{}, flag, {Type::Kind::kBoolean}});
  const spark::Setting describing(statement.only_describes, true);
  const bound::Query query = statement.Read({table}, std::nullopt).query;
  const bool is_table = statement.FindView(table) == nullptr && statement.IsTable(table);
  const auto metadata = is_table ? statement.FindTable(table).metadata : nullptr;
  for (const bound::Column& column : query.columns) {
    const auto goes_into = [&](Transform::Kind kind) {
      const auto is_of_it = [&](const PartitionField& part) {
        const Field* source = FindField(metadata->schema().fields, part.source_id);
        return source != nullptr && source->name == column.name && part.transform.kind == kind;
      };
      return Literal(is_table && std::ranges::any_of(metadata->spec().fields, is_of_it));
    };
    const std::string& comment = column.type.comment;
    result.rows.push_back({column.name, comment.empty() ? Literal() : MaskUrls(comment),
                           ToString(column.type), Literal(column.type.nullable),
                           goes_into(Transform::Kind::kIdentity),
                           goes_into(Transform::Kind::kBucket), Literal(false)});
  }
  return result;
}

bool NamespaceExists(Statement& statement, const Name& name) {
  const NamespaceName found = statement.ResolveNamespace(name);
  return found.space == Position().space ||
         (!found.space.empty() && found.catalog->LoadNamespace(found.space));
}

bool TableOrViewExists(Statement& statement, const Name& name) {
  return statement.FindView(name) != nullptr || statement.IsTable(name) ||
         statement.FindStoredView(name) != nullptr || IsMetadataTable(statement, name);
}

bool FunctionExists(Statement& statement, const Name& name) {
  return IsUnstored(statement, name) || statement.FindRoutine(name) != nullptr;
}

}  // namespace bergy::exec
