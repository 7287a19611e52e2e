#include "iceberg/io/stores/fetchers.h"

#include <condition_variable>
#include <deque>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "base/fork.h"

namespace bergy {
namespace {

// Not Arrow's pool, so that a read need not load Arrow. Its threads last as long as the process.
class Pool {
 public:
  void Offer(std::function<void()> work) {
    const std::scoped_lock lock(mutex_);
    queue_.push_back(std::move(work));
    offered_.notify_one();
    if (threads_ == kFetchers || std::ssize(queue_) <= threads_ - busy_) return;
    try {
      std::thread([this] { Serve(); }).detach();
      ++threads_;
    } catch (const std::system_error&) {
      queue_.pop_back();  // its owner does the work
    }
  }

 private:
  [[noreturn]] void Serve() {
    std::unique_lock lock(mutex_);
    while (true) {
      offered_.wait(lock, [&] { return !queue_.empty(); });
      std::function<void()> work = std::move(queue_.front());
      queue_.pop_front();
      ++busy_;
      lock.unlock();
      std::exchange(work, nullptr)();
      lock.lock();
      --busy_;
    }
  }

  std::mutex mutex_;
  std::condition_variable offered_;
  std::deque<std::function<void()>> queue_;
  int threads_ = 0;
  int busy_ = 0;
};

}  // namespace

Workers FetcherThreads() {
  return {kFetchers,
          [](std::function<void()> work) { OfThisProcess<Pool>().Offer(std::move(work)); }};
}

}  // namespace bergy
