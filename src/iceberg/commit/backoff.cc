#include "iceberg/commit/backoff.h"

#include "base/pause.h"
#include "iceberg/spec/properties.h"

namespace bergy {

bool Backoff::Wait(const Properties& properties, const CancelCheck& check_cancelled) {
  using std::chrono::milliseconds;
  const std::optional<int64_t> most_retries = FindInteger(properties, property::kRetries);
  const auto elapsed = duration_cast<milliseconds>(Clock::now() - start_);
  if ((most_retries && retries_ >= *most_retries) ||
      elapsed.count() >= GetInteger(properties, property::kRetryTimeout)) {
    return false;
  }
  Sleep(PauseBeforeRetry(retries_++, GetInteger(properties, property::kRetryMinWait),
                         GetInteger(properties, property::kRetryMaxWait)),
        check_cancelled);
  last_wait_ = Clock::now();
  return true;
}

void Backoff::Rewind(const Backoff& earlier) {
  const Clock::duration spent = earlier.last_wait_ - earlier.start_;
  retries_ = earlier.retries_;
  last_wait_ = Clock::now();
  start_ = last_wait_ - spent;
}

}  // namespace bergy
