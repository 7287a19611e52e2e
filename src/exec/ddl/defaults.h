#pragma once

#include <string>

#include "exec/session/statement.h"
#include "spark/plan/definitions.h"

namespace bergy::exec {

// The spec's JSON for the default of `field`, or nothing for NULL. Throws kInvalid unless it is a
// constant that the field holds exactly.
std::string DefaultOf(Statement& statement, const plan::Written<plan::Expression>& written,
                      const Field& field);

// With its write default.
Field FieldOf(Statement& statement, const plan::ColumnDefinition& column);

}  // namespace bergy::exec
