#pragma once

#include "exec/session/statement.h"
#include "spark/plan/requests.h"

// The answers of spark.catalog, with the columns that its clients expect.
namespace bergy::exec {

// For catalogs, namespaces, tables (views among them) or functions.
Relation CatalogListing(Statement& statement, const plan::ShowAll& command);

// One row of such a listing. These throw kNotFound unless it exists.
Relation NamespaceEntry(Statement& statement, const Name& name);
Relation TableEntry(Statement& statement, const Name& name);
Relation FunctionEntry(Statement& statement, const Name& name);

Relation ColumnEntries(Statement& statement, const Name& table);

bool NamespaceExists(Statement& statement, const Name& name);
bool TableOrViewExists(Statement& statement, const Name& name);
bool FunctionExists(Statement& statement, const Name& name);

}  // namespace bergy::exec
