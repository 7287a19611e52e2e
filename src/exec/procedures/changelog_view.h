#pragma once

#include <vector>

#include "exec/procedures/procedure.h"

namespace bergy::sql {

std::vector<Procedure> ChangelogProcedures();

}  // namespace bergy::sql
