// The run-time half of cmake/Defer.cmake.

#include <dlfcn.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>

// As scripts/deferred-stubs.sh lays it out.
struct BergySlot {
  std::atomic<void*> function;
  const char* library;
  const char* name;
};

// No exception could pass the caller, so a failure ends the program, as it would have at its start.
extern "C" void* BergyFillSlot(BergySlot* slot) noexcept {
  void* library = dlopen(slot->library, RTLD_LAZY);
  void* function = library != nullptr ? dlsym(library, slot->name) : nullptr;
  if (function == nullptr) {
    (void)std::fprintf(stderr, "error: cannot load a library: %s\n", dlerror());
    std::_Exit(127);
  }
  slot->function = function;
  return function;
}
