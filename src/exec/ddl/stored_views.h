#pragma once

#include <string>
#include <vector>

#include "exec/session/statement.h"

namespace bergy::sql {

// What follows a view's name in CREATE VIEW, up to its query.
struct ViewHeading {
  std::vector<Field> columns;  // their names and comments, if they are listed
  Properties properties;       // the comment too
};

ViewHeading ParseViewHeading(TokenStream& in);

// Throws kInvalid unless the heading lists no columns, or `width` of them.
void RequireWidth(const ViewHeading& heading, const Name& view, size_t width);

// The type that a stored view gives the column, if there is one. That of a bare NULL is unknown.
std::optional<Type> TypeInView(const QueryColumn& column);

// Properties that describe a stored view, which SHOW CREATE TABLE prints and none may set.
Properties DerivedProperties(const ViewMetadata& view);

// Whether a property is one in which engines leave notes about a view, and which is not listed.
bool IsHiddenViewProperty(const std::string& key);

inline constexpr const char* kQueryColumnsKey = "spark.query-column-names";
inline constexpr const char* kCreatedByKey = "create_engine_version";

void DropStoredView(Statement& statement, const Name& name, bool if_exists);

}  // namespace bergy::sql
