#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

// Ending a wait for a store or a database that does not answer.
namespace bergy {

// A request that is interrupted gets this long from its start, so that clean-up still works where
// the server does, and the outcome of a commit is known.
inline constexpr std::chrono::milliseconds kInterruptionGrace{1000};

// Whether the user has asked for a session's work to stop. Safe in threads and signal handlers.
class Interruption {
 public:
  void Request() { requested_ = true; }
  void Clear() { requested_ = false; }

  // Throws kCancelled if it is requested.
  void Check() const;

 private:
  std::atomic<bool> requested_ = false;
};

// Await, for work with no result.
void AwaitDone(const std::function<void()>& check_cancelled, std::function<void()> work);

// Runs `work`, a call into a library that cannot be interrupted, on a thread of its own. If
// `check_cancelled` throws, the work is left to end alone, so it must own all that it uses. With no
// `check_cancelled`, it runs on this thread.
template <typename Work>
auto Await(const std::function<void()>& check_cancelled, Work work) {
  const auto result = std::make_shared<std::optional<std::invoke_result_t<Work&>>>();
  AwaitDone(check_cancelled, [result, work = std::move(work)] { result->emplace(work()); });
  return std::move(**result);
}

}  // namespace bergy
