#include "base/aside.h"

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "base/fork.h"

namespace bergy {
namespace {

constexpr std::chrono::seconds kLongestIdle{1};

// A new thread costs a short query more than all else, as the allocators have nothing ready for it.
class Threads {
 public:
  void Start(std::function<void()> work) {
    std::unique_lock lock(mutex_);
    if (idle_.empty()) return std::thread(&Threads::Serve, this, std::move(work)).detach();
    const std::shared_ptr<Idle> thread = std::move(idle_.back());
    idle_.pop_back();
    thread->work = std::move(work);
    lock.unlock();
    thread->woken.notify_one();
  }

 private:
  struct Idle {
    std::condition_variable woken;
    std::function<void()> work;
  };

  void Serve(std::function<void()> work) {
    const auto self = std::make_shared<Idle>();
    while (work) {
      std::exchange(work, nullptr)();
      std::unique_lock lock(mutex_);
      idle_.push_back(self);
      if (!self->woken.wait_for(lock, kLongestIdle, [&] { return self->work != nullptr; }))
        std::erase(idle_, self);
      work = std::exchange(self->work, nullptr);
    }
  }

  std::mutex mutex_;
  std::vector<std::shared_ptr<Idle>> idle_;
};

}  // namespace

void StartAside(std::function<void()> work) { OfThisProcess<Threads>().Start(std::move(work)); }

}  // namespace bergy
