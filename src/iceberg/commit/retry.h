#pragma once

#include <functional>
#include <utility>

#include "base/error.h"
#include "iceberg/commit/backoff.h"

namespace bergy {

// One try at work that another commit may overtake.
struct Try {
  using Test = std::function<bool(const Error&)>;

  // From here on, an Error that passes `test` leads to another try, as far as the commit.retry.*
  // among `pace` allow. The test runs after the try has ended, so it must not use the try's locals.
  void RepeatIf(Test test, Properties pace) {
    is_passing = std::move(test);
    properties = std::move(pace);
  }

  int64_t number = 1;
  Test is_passing;
  Properties properties;
  std::function<void(const Error&)> on_giving_up;  // may throw a better error than the last try's
};

// A Test for one code.
template <ErrorCode kCode>
bool HasCode(const Error& error) {
  return error.code() == kCode;
}

// Returns what `work` does, which is given a new Try each time.
template <typename Work>
auto Retry(const CancelCheck& check_cancelled, const Work& work) {
  for (Backoff backoff;;) {
    Try attempt{backoff.tries()};
    try {
      return work(attempt);
    } catch (const Error& error) {
      if (!attempt.is_passing || !attempt.is_passing(error)) throw;
      if (backoff.Wait(attempt.properties, check_cancelled)) continue;
      if (attempt.on_giving_up) attempt.on_giving_up(error);
      throw;
    }
  }
}

}  // namespace bergy
