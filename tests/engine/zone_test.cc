#include "spark/types/zone.h"

#include <gtest/gtest.h>

#include <latch>
#include <thread>

#include "base/calendar.h"

namespace bergy::spark {
namespace {

TEST(Zone, CopiesMayBeFirstUsedOnTwoThreadsAtOnce) {
  for (int round = 0; round < 2000; ++round) {
    const Zone shared = Zone::Named("America/Los_Angeles");
    std::latch start(2);
    const auto use = [&start](const Zone& zone) {
      start.arrive_and_wait();
      EXPECT_EQ(zone.OffsetAt(0), -8 * kMicrosPerHour);
    };
    const std::jthread one(use, shared);
    const std::jthread other(use, shared);
  }
}

}  // namespace
}  // namespace bergy::spark
