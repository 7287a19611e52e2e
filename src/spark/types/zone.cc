#include "spark/types/zone.h"

#include <unicode/basictz.h>
#include <unicode/tztrans.h>

#include <algorithm>
#include <array>

#include "base/calendar.h"
#include "spark/types/numbers.h"
#include "spark/types/scanner.h"

namespace bergy::spark {
namespace {

constexpr int64_t kMicrosPerMilli = 1000;
constexpr int64_t kFarthestOffset = 18 * kMicrosPerHour;

int64_t ToMicros(UDate millis) {
  constexpr double kFarthest = 9e15;
  return static_cast<int64_t>(std::clamp(millis, -kFarthest, kFarthest)) * kMicrosPerMilli;
}

}  // namespace

struct Zone::Rules {
  std::unique_ptr<icu::BasicTimeZone> zone;
};

std::optional<int64_t> ReadOffset(std::string_view text) {
  if (text == "Z") return 0;
  if (!text.starts_with('+') && !text.starts_with('-')) return std::nullopt;
  Scanner in{text};
  const int sign = in.Sign();
  const bool is_packed = in.rest.size() == in.CountDigits() && in.rest.size() % 2 == 0;
  std::array<int64_t, 3> parts{};
  for (size_t i = 0; i < parts.size() && (i == 0 || !in.done()); ++i) {
    if (i > 0 && !is_packed && !in.Accept(":")) return std::nullopt;
    parts[i] = (is_packed ? ParseInteger(in.Take(2)) : in.Number(1, 2)).value_or(60);
    if (parts[i] >= 60) return std::nullopt;
  }
  const int64_t size = ((parts[0] * 60 + parts[1]) * 60 + parts[2]) * kMicrosPerSecond;
  return in.done() && size <= kFarthestOffset ? std::optional(sign * size) : std::nullopt;
}

std::optional<Zone> Zone::Find(std::string_view name) {
  Zone zone;
  zone.name_ = name;
  for (const std::string_view prefix : {"", "UTC", "GMT", "UT"}) {
    if (name == prefix && !name.empty()) return zone;
    if (!name.starts_with(prefix)) continue;
    if (const std::optional<int64_t> offset = ReadOffset(name.substr(prefix.size()))) {
      zone.offset_ = *offset;
      return zone;
    }
  }
  const auto id = icu::UnicodeString::fromUTF8(name);
  icu::UnicodeString canonical;
  UBool is_known = false;
  UErrorCode status = U_ZERO_ERROR;
  icu::TimeZone::getCanonicalID(id, canonical, is_known, status);
  if (!is_known) return std::nullopt;
  zone.rules_ = std::make_shared<Rules>(std::unique_ptr<icu::BasicTimeZone>(
      static_cast<icu::BasicTimeZone*>(icu::TimeZone::createTimeZone(id))));
  return zone;
}

Zone Zone::Named(std::string_view name) {
  std::optional<Zone> zone = Find(name);
  if (zone) return *std::move(zone);
  throw Invalid("unknown time zone '{}'", name)
      .WithHint("use a name such as 'UTC' or 'Europe/Berlin'");
}

int64_t Zone::OffsetAt(int64_t instant) const {
  if (!rules_ || (instant >= since_ && instant < until_)) return offset_;
  const auto millis = static_cast<UDate>(FloorDiv(instant, kMicrosPerMilli));
  int32_t standard = 0;
  int32_t daylight = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(millis, false, standard, daylight, status);
  offset_ = (standard + daylight) * kMicrosPerMilli;
  icu::TimeZoneTransition change;
  since_ = rules_->zone->getPreviousTransition(millis, true, change) ? ToMicros(change.getTime())
                                                                     : INT64_MIN;
  until_ = rules_->zone->getNextTransition(millis, false, change) ? ToMicros(change.getTime())
                                                                  : INT64_MAX;
  return offset_;
}

int64_t Zone::ToLocal(int64_t instant) const {
  return CheckedLong(Int128{instant} + OffsetAt(instant));
}

int64_t Zone::ToInstant(int64_t local, std::optional<int64_t> offset) const {
  const auto at = [&](int64_t shift) { return CheckedLong(Int128{local} - shift); };
  const auto holds = [&](int64_t candidate) { return OffsetAt(at(candidate)) == candidate; };
  if (offset && holds(*offset)) return at(*offset);
  const int64_t before = OffsetAt(at(kFarthestOffset));
  if (holds(before)) return at(before);
  const int64_t after = OffsetAt(at(-kFarthestOffset));
  return at(holds(after) ? after : before);
}

}  // namespace bergy::spark
