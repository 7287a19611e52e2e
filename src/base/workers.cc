#include "base/workers.h"

#include <algorithm>
#include <deque>
#include <utility>

namespace bergy {

struct Job::State {
  std::function<void()> work;
  std::atomic<bool> claimed = false;
  std::atomic<bool> done = false;
  std::exception_ptr failure;

  bool Run() {
    if (claimed.exchange(true)) return false;
    try {
      std::exchange(work, nullptr)();
    } catch (...) {
      failure = std::current_exception();
    }
    done = true;
    done.notify_all();
    return true;
  }
};

Job::Job(const Workers& workers, std::function<void()> work) : state_(std::make_shared<State>()) {
  state_->work = std::move(work);
  if (workers.count > 1) workers.offer([state = state_] { state->Run(); });
}

Job::~Job() {
  if (state_->claimed.exchange(true)) {
    state_->done.wait(false);
  } else {
    state_->work = nullptr;
  }
}

bool Job::RunIfIdle() { return state_->Run(); }

bool Job::done() const { return state_->done; }

void Job::Wait() {
  RunIfIdle();
  state_->done.wait(false);
  if (state_->failure) std::rethrow_exception(state_->failure);
}

void ParallelFor(const Workers& workers, size_t count, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) work(i);
    } catch (...) {
      next = count;
      throw;
    }
  };
  std::deque<Job> helpers;
  while (helpers.size() + 1 < std::min(workers.count, count)) helpers.emplace_back(workers, drain);
  drain();
  for (Job& helper : helpers) helper.Wait();
}

}  // namespace bergy
