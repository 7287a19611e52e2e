// The run-time half of cmake/Defer.cmake.

#include <dlfcn.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <future>
#include <thread>

namespace {

// Arrow's allocator takes the thread that loads it for the main one, and crashes in a later thread
// if that one has ended. So only a thread that lasts may load a library.
void LoadOnLastingThread(const char* library) {
  if (gettid() == getpid() || dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != nullptr) return;
  std::promise<void> loaded;
  const std::future<void> done = loaded.get_future();
  std::thread([library, loaded = std::move(loaded)]() mutable {
    dlopen(library, RTLD_LAZY);
    loaded.set_value();
    while (true) pause();
  }).detach();
  done.wait();
}

}  // namespace

// As scripts/deferred-stubs.sh lays it out.
struct BergySlot {
  std::atomic<void*> function;
  const char* library;
  const char* name;
};

// No exception could pass the caller, so a failure ends the program, as it would have at its start.
extern "C" void* BergyFillSlot(BergySlot* slot) noexcept {
  LoadOnLastingThread(slot->library);
  void* library = dlopen(slot->library, RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, slot->name) : nullptr;
  if (function == nullptr) {
    (void)std::fprintf(stderr, "error: cannot load a library: %s\n", dlerror());
    std::_Exit(127);
  }
  slot->function = function;
  return function;
}
