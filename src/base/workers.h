#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>
#include <memory>

namespace bergy {

// Threads that the host lends to the library, which starts none itself. The default is to do all
// work on the calling thread.
struct Workers {
  // How many threads may work at once, the caller's included.
  size_t count = 1;
  // Offers a function to another thread. It may run late or never. Unused when `count` is 1.
  std::function<void(std::function<void()>)> offer;
};

// Work that is done once, by a lent thread or else by the owner. Since the owner never waits for
// work that has not started, busy workers cannot cause a deadlock.
class Job {
 public:
  Job(const Workers& workers, std::function<void()> work);
  Job(const Job&) = delete;
  Job& operator=(const Job&) = delete;

  // Drops the work if it has not started, and waits for it if it has.
  ~Job();

  // Does the work here unless it has started. Returns whether it did.
  bool RunIfIdle();

  bool done() const;

  // Returns when the work is done, or throws what it threw.
  void Wait();

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Calls `work` for each index below `count`, on several threads. Stops at the first exception.
void ParallelFor(const Workers& workers, size_t count, const std::function<void(size_t)>& work);

}  // namespace bergy
