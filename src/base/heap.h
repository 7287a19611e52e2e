#pragma once

#include <malloc.h>

namespace bergy {

// For a program's start. Otherwise each row group's memory goes back to the system, and is faulted
// in again for the next.
inline void KeepFreedMemory() {
#ifdef __GLIBC__
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
#endif
}

}  // namespace bergy
