#include "iceberg/commit/backoff.h"

#include "base/pause.h"
#include "iceberg/spec/properties.h"

namespace bergy {

bool Backoff::Wait(const Properties& properties, const CancelCheck& check_cancelled) {
  using std::chrono::milliseconds;
  const std::optional<int64_t> most_retries = FindInteger(properties, property::kRetries);
  const auto elapsed = duration_cast<milliseconds>(std::chrono::steady_clock::now() - start_);
  if ((most_retries && retries_ >= *most_retries) ||
      elapsed.count() >= GetInteger(properties, property::kRetryTimeout)) {
    return false;
  }
  Sleep(PauseBeforeRetry(retries_++, GetInteger(properties, property::kRetryMinWait),
                         GetInteger(properties, property::kRetryMaxWait)),
        check_cancelled);
  return true;
}

}  // namespace bergy
