#pragma once

#include <set>
#include <string>
#include <vector>

#include "upkeep/host.h"

namespace bergy {

// Those of main's data files that are among `locations`, under any spelling.
std::set<std::string> LiveAmong(const Host& host, const TableState& table,
                                const std::vector<std::string>& locations);

}  // namespace bergy
