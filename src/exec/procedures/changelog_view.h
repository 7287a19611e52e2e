#pragma once

#include <vector>

#include "exec/procedures/procedure.h"

namespace bergy::exec {

std::vector<Procedure> ChangelogProcedures();

}  // namespace bergy::exec
