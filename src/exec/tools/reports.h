#pragma once

#include "exec/session/session.h"
#include "upkeep/advise/advise.h"
#include "upkeep/check/check.h"
#include "upkeep/inspect/inspect.h"

// The reports on a table, which is named as in WithTable.
namespace bergy {

CheckReport CheckTable(Session& session, const std::string& table, const CheckOptions& options,
                       Output& output);
Inspection Inspect(Session& session, const std::string& table, const InspectOptions& options,
                   Output& output);
std::vector<Finding> Advise(Session& session, const std::string& table,
                            const std::optional<std::string>& queries, Output& output);

}  // namespace bergy
