#pragma once

#include <string>
#include <vector>

#include "exec/session/statement.h"
#include "spark/plan/definitions.h"

namespace bergy::exec {

// Throws kInvalid unless the command lists no columns, or `width` of them.
void RequireWidth(const plan::CreateView& view, size_t width);

// Properties that describe a stored view, which SHOW CREATE TABLE prints and none may set.
Properties DerivedProperties(const ViewMetadata& view);

// Whether a property is one in which engines leave notes about a view, and which is not listed.
bool IsHiddenViewProperty(const std::string& key);

inline constexpr const char* kQueryColumnsKey = "spark.query-column-names";
inline constexpr const char* kCreatedByKey = "create_engine_version";

void CreateStoredView(Statement& statement, const plan::CreateView& command);
void DropStoredView(Statement& statement, const Name& name, bool if_exists);

}  // namespace bergy::exec
