#pragma once

#include <functional>

#include "upkeep/compact/rewrite.h"

namespace bergy {

// Plans a compaction on some state of a table. It adds its own choices to the request.
using RewritePlanner = std::function<RewritePlan(const Table&, RewriteRequest)>;

// Plans and compacts again the partitions of `counts.overtaken`, and adds to `counts`. It does a
// little at a time, and each part in a turn, so Bergy's writers wait for it and then have as long
// to themselves. The files that another engine's writer keeps replacing are left, and count as
// failed.
void RewriteOvertaken(const Host& host, Engine& engine, const Table& table,
                      const RewritePlanner& planner, RewriteCounts& counts);

}  // namespace bergy
