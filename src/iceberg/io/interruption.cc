#include "iceberg/io/interruption.h"

#include <pthread.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <future>
#include <iostream>
#include <thread>

#include "base/error.h"

namespace bergy {
namespace {

constexpr std::chrono::milliseconds kCheckEvery{20};

std::atomic<int> running = 0;

// The SDKs' own handlers would wait for a request that was left behind, or free what it uses.
void LeaveIfWorkRemains(int status, void* /*argument*/) {
  if (running == 0) return;
  std::cout.flush();
  (void)std::fflush(nullptr);
  _exit(status);
}

}  // namespace

void Interruption::Check() const {
  if (requested_) throw Error(ErrorCode::kCancelled, "interrupted");
}

void AwaitDone(const std::function<void()>& check_cancelled, std::function<void()> work) {
  if (!check_cancelled) return work();
  // A forked process has the locks of the requests that were under way, but not their threads.
  [[maybe_unused]] static const int watches_forks = pthread_atfork(nullptr, nullptr, [] {
    if (running > 0) on_exit(LeaveIfWorkRemains, nullptr);
  });
  // What the work owns is freed on its thread too, since freeing may also wait for the server.
  std::packaged_task<void()> task(
      [work = std::move(work)]() mutable { std::exchange(work, nullptr)(); });
  std::future<void> done = task.get_future();
  std::thread thread([task = std::move(task)]() mutable {
    ++running;
    task();
    --running;
  });
  try {
    for (auto wait = kInterruptionGrace; done.wait_for(wait) != std::future_status::ready;
         wait = kCheckEvery) {
      check_cancelled();
    }
  } catch (...) {
    thread.detach();
    // Each time, so that it runs before those of any library that has started since.
    on_exit(LeaveIfWorkRemains, nullptr);
    throw;
  }
  thread.join();
  done.get();
}

}  // namespace bergy
