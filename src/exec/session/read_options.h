#pragma once

#include "spark/plan/relation.h"

namespace bergy::spark {
class Zone;
}

namespace bergy::exec {

// Takes out of a read's options those that pick a snapshot, which become its version or `time`, and
// those that only tune Spark. Returns whether there were any.
bool TakeTravelOptions(plan::Read& read, std::optional<int64_t>& time, const spark::Zone& zone);

}  // namespace bergy::exec
