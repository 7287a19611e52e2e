#pragma once

#include <chrono>
#include <cstdint>
#include <functional>

#include "iceberg/spec/ids.h"

namespace bergy {

// Throws kCancelled if the user has asked for the work to stop. It may be empty.
using CancelCheck = std::function<void()>;

// Paces the tries of one piece of work, by a table's commit.retry.* properties. Each wait is a
// random part of a time that doubles, so that racing writers fall out of step.
class Backoff {
 public:
  // Returns false, at once, if no further try is allowed.
  bool Wait(const Properties& properties, const CancelCheck& check_cancelled);

  int64_t tries() const { return retries_ + 1; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  int64_t retries_ = 0;
};

}  // namespace bergy
