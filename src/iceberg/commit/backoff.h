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

  // Takes back the tries, and the time, since `earlier` was copied from this.
  void Rewind(const Backoff& earlier);

  int64_t tries() const { return retries_ + 1; }

 private:
  using Clock = std::chrono::steady_clock;

  Clock::time_point start_ = Clock::now();
  Clock::time_point last_wait_ = start_;  // when it ended
  int64_t retries_ = 0;
};

}  // namespace bergy
