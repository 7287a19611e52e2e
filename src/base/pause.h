#pragma once

#include <cstdint>
#include <functional>

// Waiting between the tries of some work.
namespace bergy {

// A random part of a time that doubles from `first` to `longest`, so that rivals fall out of step.
int64_t PauseBeforeRetry(int64_t retries, int64_t first, int64_t longest);

// `check_cancelled`, which may be empty, is called often, and ends the wait by throwing.
void Sleep(int64_t millis, const std::function<void()>& check_cancelled);

}  // namespace bergy
