#pragma once

#include <vector>

#include "sql/procedure.h"

namespace bergy::sql {

std::vector<Procedure> ChangelogProcedures();

}  // namespace bergy::sql
