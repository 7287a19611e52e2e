#include "base/pause.h"

#include <algorithm>
#include <chrono>
#include <thread>

#include "base/bytes.h"
#include "base/random.h"

namespace bergy {

int64_t PauseBeforeRetry(int64_t retries, int64_t first, int64_t longest) {
  const Int128 doubled = Int128{first} << std::min<int64_t>(retries, 30);
  const auto most = static_cast<int64_t>(std::min<Int128>(doubled, longest));
  return most - RandomPositiveLong() % (most / 2 + 1);
}

void Sleep(int64_t millis, const std::function<void()>& check_cancelled) {
  constexpr int64_t kLongestNap = 50;
  for (; millis > 0; millis -= kLongestNap) {
    if (check_cancelled) check_cancelled();
    std::this_thread::sleep_for(std::chrono::milliseconds(std::min(millis, kLongestNap)));
  }
}

}  // namespace bergy
