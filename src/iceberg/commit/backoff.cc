#include "iceberg/commit/backoff.h"

#include <algorithm>
#include <thread>

#include "base/random.h"
#include "iceberg/spec/properties.h"

namespace bergy {

bool Backoff::Wait(const Properties& properties, const CancelCheck& check_cancelled) {
  using std::chrono::milliseconds;
  constexpr int64_t kLongestNap = 50;
  const std::optional<int64_t> most_retries = FindInteger(properties, property::kRetries);
  const auto elapsed = duration_cast<milliseconds>(std::chrono::steady_clock::now() - start_);
  if ((most_retries && retries_ >= *most_retries) ||
      elapsed.count() >= GetInteger(properties, property::kRetryTimeout)) {
    return false;
  }
  const Int128 doubled = Int128{GetInteger(properties, property::kRetryMinWait)}
                         << std::min<int64_t>(retries_++, 30);
  const auto longest = static_cast<int64_t>(
      std::min<Int128>(doubled, GetInteger(properties, property::kRetryMaxWait)));
  for (int64_t left = longest - RandomPositiveLong() % (longest / 2 + 1); left > 0;
       left -= kLongestNap) {
    if (check_cancelled) check_cancelled();
    std::this_thread::sleep_for(milliseconds(std::min(left, kLongestNap)));
  }
  return true;
}

}  // namespace bergy
