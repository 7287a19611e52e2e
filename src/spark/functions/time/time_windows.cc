// The edges of the windows of time that window() puts rows in.

#include <array>

#include "base/calendar.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

int64_t Later(int64_t time, int64_t micros) { return CheckedLong(Int128{time} + micros); }

// Windows start each `slide` microseconds, counted from `origin`.
int64_t LastStart(int64_t time, int64_t slide, int64_t origin) {
  return Later(time, -FloorMod(Later(time, -origin), slide));
}

constexpr auto kTimeWindows = std::to_array<Function>({
    Typed<Later>("_micros_later",
                 "timestamp_ntz!, bigint -> timestamp_ntz; timestamp, bigint -> timestamp"),
    Typed<LastStart>("_window_start", "D, bigint, bigint -> D"),
});

}  // namespace

std::span<const Function> TimeWindows() { return kTimeWindows; }

}  // namespace bergy::spark
