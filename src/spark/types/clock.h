#pragma once

#include <cstdint>
#include <optional>

#include "spark/types/times.h"

namespace bergy::spark {

// LocalTime and its inverse for the values of one type, which cost no call where the clocks show
// UTC. The type and the zone must outlive it.
class Clock {
 public:
  Clock(const DataType& type, const Zone& zone)
      : type_(type),
        zone_(zone),
        is_plain_(type.kind != Kind::kDate && !type.is_nanoseconds() &&
                  (!type.is_zoned() || IsUtc(zone))) {}

  // Whether a value is the local time itself, in microseconds.
  bool is_plain() const { return is_plain_; }

  // Whether a time is so far from the limits that adding two such cannot overflow.
  static bool IsModerate(int64_t micros) {
    return micros < (int64_t{1} << 61) && micros > -(int64_t{1} << 61);
  }

  int64_t Local(int64_t value) const { return is_plain_ ? value : LocalTime(value, type_, zone_); }

  // For a type that has a zone. See Zone::ToInstant.
  int64_t Instant(int64_t local, std::optional<int64_t> offset = std::nullopt) const {
    return is_plain_ && IsModerate(local) ? local : zone_.ToInstant(local, offset);
  }

 private:
  // That name is the zone of most servers.
  static bool IsUtc(const Zone& zone) {
    return zone.is_fixed() ? zone.OffsetAt(0) == 0 : zone.name() == "Etc/UTC";
  }

  const DataType& type_;
  const Zone& zone_;
  bool is_plain_;
};

// As a kernel's parameter: the clock of an argument.
template <size_t Argument>
struct ClockOf : Clock {
  template <typename Call>
    requires requires(const Call& call) { call.zone; }
  explicit ClockOf(const Call& call) : Clock(call.types[Argument], call.zone) {}
};

}  // namespace bergy::spark
