#pragma once

#include <functional>
#include <string>

#include "exec/session/statement.h"

namespace bergy::sql {

// Parses the constant after DEFAULT. The result gives it as the default of a field, in the spec's
// JSON or empty for NULL, and throws kInvalid unless the field's type holds it exactly.
std::function<std::string(const Field&)> ParseDefault(Statement& statement);

// What follows a column's name: as ParseField, with DEFAULT, which sets the default for writes.
Field ParseColumnDefinition(Statement& statement, std::string name);

}  // namespace bergy::sql
