#pragma once

#include <unistd.h>

#include <atomic>
#include <memory>
#include <utility>

// A forked process has copies of its parent's objects, but none of their threads. Their locks may
// be held for ever, and their files and sockets are still the parent's.
namespace bergy {

// The same object, which a forked process never frees.
template <typename T>
std::shared_ptr<T> FreedByMaker(std::shared_ptr<T> value) {
  T* const pointer = value.get();
  return {pointer,
          [owner = new std::shared_ptr<T>(std::move(value)), maker = getpid()](T* /*value*/) {
            if (getpid() == maker) delete owner;
          }};
}

// The one T of this process, which is never freed. A forked process gets a new one.
template <typename T>
T& OfThisProcess() {
  struct Owned {
    pid_t maker = getpid();
    T value;
  };
  static std::atomic<Owned*> current = nullptr;
  Owned* seen = current;
  if (seen != nullptr && seen->maker == getpid()) return seen->value;
  auto made = std::make_unique<Owned>();
  return current.compare_exchange_strong(seen, made.get()) ? made.release()->value : seen->value;
}

// While one lives, fork() waits. They may nest.
class NoFork {
 public:
  NoFork();
  NoFork(const NoFork&) = delete;
  NoFork& operator=(const NoFork&) = delete;
  ~NoFork();
};

}  // namespace bergy
