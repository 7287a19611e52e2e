#pragma once

#include "base/workers.h"

namespace bergy {

inline constexpr int kFetchers = 64;

// Threads that mostly wait for stores. Each starts when it is first needed.
Workers FetcherThreads();

}  // namespace bergy
