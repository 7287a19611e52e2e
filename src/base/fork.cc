#include "base/fork.h"

#include <pthread.h>

#include <shared_mutex>

namespace bergy {
namespace {

std::shared_mutex& Gate() { return OfThisProcess<std::shared_mutex>(); }

thread_local int depth = 0;

}  // namespace

NoFork::NoFork() {
  [[maybe_unused]] static const int registered =
      pthread_atfork([] { Gate().lock(); }, [] { Gate().unlock(); }, nullptr);
  if (depth++ == 0) Gate().lock_shared();
}

NoFork::~NoFork() {
  if (--depth == 0) Gate().unlock_shared();
}

}  // namespace bergy
