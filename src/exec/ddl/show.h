#pragma once

#include <string>
#include <vector>

#include "exec/session/statement.h"
#include "spark/plan/requests.h"

// What SHOW and DESCRIBE have in common with spark.catalog.
namespace bergy::exec {

// These give the names that match the command's pattern.
std::vector<std::string> ShownCatalogs(Statement& statement, const plan::ShowAll& command);
std::vector<NamespaceName> ShownNamespaces(Statement& statement, const plan::ShowAll& command);

// A stored function's name is in full. Any other has one part.
std::vector<Name> ShownFunctions(Statement& statement, const plan::ShowAll& command);

struct ShownObject {
  Table place;  // with nothing loaded. A temporary view's has no catalog.
  bool is_view = false;
};

// Tables, and then stored and temporary views, for those kinds that are wanted.
std::vector<ShownObject> ShownObjects(Statement& statement, const plan::ShowAll& command,
                                      bool with_tables, bool with_views);

// A namespace's properties, its location among them, with no secret shown.
Properties ShownProperties(const NamespaceName& name);

// The last column of SHOW TABLE EXTENDED. Nothing if it has just been dropped.
std::optional<std::string> InformationOn(Statement& statement, const ShownObject& object);

// `name` is in lower case.
bool IsBuiltIn(const std::string& name);

}  // namespace bergy::exec
