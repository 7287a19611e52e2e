#include "spark/types/zone.h"

#include <unicode/basictz.h>
#include <unicode/strenum.h>
#include <unicode/tzfmt.h>
#include <unicode/tznames.h>
#include <unicode/tztrans.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <vector>

#include "base/calendar.h"
#include "base/scanner.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

constexpr int64_t kMicrosPerMilli = 1000;
constexpr int64_t kFarthestOffset = 18 * kMicrosPerHour;

int64_t ToMicros(UDate millis) {
  constexpr double kFarthest = 9e15;
  return static_cast<int64_t>(std::clamp(millis, -kFarthest, kFarthest)) * kMicrosPerMilli;
}

int64_t Shifted(int64_t time, int64_t offset) {
  int64_t sum = 0;
  return __builtin_add_overflow(time, offset, &sum) ? CheckedLong(Int128{time} + offset) : sum;
}

std::string ToUtf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

// ICU's names of zones in English. Loading them is slow, so each thread does it once.
struct Titles {
  UErrorCode status = U_ZERO_ERROR;
  std::unique_ptr<icu::TimeZoneFormat> format{
      icu::TimeZoneFormat::createInstance(icu::Locale::getUS(), status)};
  // English itself abbreviates only the American zones.
  std::unique_ptr<icu::TimeZoneNames> abbreviations{
      icu::TimeZoneNames::createTZDBInstance(icu::Locale::getUS(), status)};

  static const Titles& Get() {
    thread_local const Titles titles;
    if (U_FAILURE(titles.status))
      throw Unsupported("the names of time zones cannot be loaded: {}", u_errorName(titles.status));
    return titles;
  }
};

}  // namespace

struct Zone::Rules {
  // An offset, and the instants at which it holds.
  struct Period {
    int64_t offset = 0;
    int64_t since = 0;
    int64_t until = 0;
  };

  explicit Rules(icu::TimeZone* owned) : zone(static_cast<icu::BasicTimeZone*>(owned)) {}

  // ICU is slow to ask, so a zone that is asked often lists its periods. One thread does that, and
  // the others go on asking meanwhile.
  Period At(int64_t instant) const {
    constexpr int kAsksWorthAList = 100;
    constexpr int64_t kListedUntil = kMicrosPerDay * 365 * 130;
    if (is_listed.load(std::memory_order_acquire)) {
      if (instant >= periods.back().until) return Ask(instant);
      const Period* first = periods.data();
      for (size_t count = periods.size(); count > 1; count -= count / 2)
        first += first[count / 2].since <= instant ? count / 2 : 0;
      return *first;
    }
    if (++asks == kAsksWorthAList) {
      periods.push_back(Ask(INT64_MIN / 2));
      while (periods.back().until < kListedUntil) periods.push_back(Ask(periods.back().until));
      is_listed.store(true, std::memory_order_release);
    }
    return Ask(instant);
  }

  Period Ask(int64_t instant) const {
    const auto millis = static_cast<UDate>(FloorDiv(instant, kMicrosPerMilli));
    int32_t standard = 0;
    int32_t daylight = 0;
    UErrorCode status = U_ZERO_ERROR;
    zone->getOffset(millis, false, standard, daylight, status);
    Period period{(standard + daylight) * kMicrosPerMilli, INT64_MIN, INT64_MAX};
    icu::TimeZoneTransition change;
    if (zone->getPreviousTransition(millis, true, change))
      period.since = ToMicros(change.getTime());
    if (zone->getNextTransition(millis, false, change)) period.until = ToMicros(change.getTime());
    return period;
  }

  std::unique_ptr<icu::BasicTimeZone> zone;
  mutable std::atomic<int> asks = 0;
  mutable std::atomic<bool> is_listed = false;
  mutable std::vector<Period> periods;  // in order, from the beginning of time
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

std::string OffsetText(int64_t micros) {
  std::string text = (micros < 0 ? '-' : '+') + FormatTime(std::abs(micros));
  if (text.ends_with(":00")) text.resize(text.size() - 3);
  return text;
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
  zone.rules_ = std::make_shared<Rules>(icu::TimeZone::createTimeZone(id));
  // ICU builds its table of transitions on first use, and crashes if two threads do that at once.
  icu::TimeZoneTransition first;
  zone.rules_->zone->getNextTransition(0, false, first);
  return zone;
}

Zone Zone::Named(std::string_view name) {
  std::optional<Zone> zone = Find(name);
  if (zone) return *std::move(zone);
  throw Invalid("unknown time zone '{}'", name)
      .WithHint("use a name such as 'Europe/Berlin', or an offset such as '+05:30'")
      .As("INVALID_TIMEZONE");
}

Zone Zone::ForSession(std::string_view name) {
  if (std::optional<Zone> zone = Find(name)) return *std::move(zone);
  UErrorCode status = U_ZERO_ERROR;
  const std::unique_ptr<icu::StringEnumeration> known(icu::TimeZone::createEnumeration(status));
  while (const char* id = known ? known->next(nullptr, status) : nullptr) {
    if (EqualsIgnoreCase(id, name)) return Named(id);
  }
  try {
    return Named(name);
  } catch (Error& error) {
    throw std::move(error).As("INVALID_CONF_VALUE.TIME_ZONE");
  }
}

std::string Zone::Id() const {
  const size_t sign = name_.find_first_of("+-");
  if (rules_ || sign == std::string::npos) return name_;
  if (offset_ == 0) return sign == 0 ? "Z" : name_.substr(0, sign);
  return name_.substr(0, sign) + OffsetText(offset_);
}

std::string Zone::Title(int64_t instant, bool in_full) const {
  if (!rules_) {
    const std::string id = Id();
    if (in_full && id == "UTC") return "Coordinated Universal Time";
    return in_full && id == "GMT" ? "Greenwich Mean Time" : id;
  }
  int32_t standard = 0;
  int32_t daylight = 0;
  UErrorCode status = U_ZERO_ERROR;
  rules_->zone->getOffset(static_cast<UDate>(FloorDiv(instant, kMicrosPerMilli)), false, standard,
                          daylight, status);
  const UTimeZoneNameType style =
      in_full ? (daylight != 0 ? UTZNM_LONG_DAYLIGHT : UTZNM_LONG_STANDARD)
              : (daylight != 0 ? UTZNM_SHORT_DAYLIGHT : UTZNM_SHORT_STANDARD);
  icu::UnicodeString id;
  icu::TimeZone::getCanonicalID(icu::UnicodeString::fromUTF8(name_), id, status);
  const Titles& titles = Titles::Get();
  const icu::TimeZoneNames* const abbreviations = titles.abbreviations.get();
  for (const icu::TimeZoneNames* names : {titles.format->getTimeZoneNames(), abbreviations}) {
    // Java gives today's title for any instant.
    icu::UnicodeString title;
    names->getDisplayName(id, style, static_cast<UDate>(NowMillis()), title);
    if (!title.isEmpty()) return ToUtf8(title);
  }
  return "GMT" + OffsetText(OffsetAt(instant));
}

std::optional<Zone> Zone::TakeTitle(std::string_view& text) {
  constexpr size_t kLongestTitle = 64;
  const std::string_view start = Utf8Prefix(text, kLongestTitle);
  const auto wide = icu::UnicodeString::fromUTF8(start);
  std::optional<Zone> zone;
  size_t size = 0;
  for (const auto style : {UTZFMT_STYLE_SPECIFIC_LONG, UTZFMT_STYLE_SPECIFIC_SHORT}) {
    icu::ParsePosition end(0);
    const std::unique_ptr<icu::TimeZone> found(Titles::Get().format->parse(
        style, wide, end, UTZFMT_PARSE_OPTION_TZ_DATABASE_ABBREVIATIONS));
    const size_t taken = ToUtf8(wide.tempSubString(0, end.getIndex())).size();
    if (!found || taken <= size) continue;
    icu::UnicodeString id;
    zone = Find(ToUtf8(found->getID(id)));
    size = zone ? taken : 0;
  }
  // The longest match wins, and a title wins a tie: EST is New York's zone here.
  for (size_t longer = std::min(start.find(' '), start.size()); longer > size; --longer) {
    if (std::optional<Zone> named = Find(start.substr(0, longer))) {
      zone = std::move(named);
      size = longer;
      break;
    }
  }
  text.remove_prefix(size);
  return zone;
}

int64_t Zone::OffsetAt(int64_t instant) const {
  if (!rules_ || (instant >= since_ && instant < until_)) return offset_;
  const Rules::Period period = rules_->At(instant);
  offset_ = period.offset;
  since_ = period.since;
  until_ = period.until;
  return offset_;
}

int64_t Zone::ToLocal(int64_t instant) const { return Shifted(instant, OffsetAt(instant)); }

int64_t Zone::ToInstant(int64_t local, std::optional<int64_t> offset) const {
  const auto at = [&](int64_t shift) { return Shifted(local, -shift); };
  const auto holds = [&](int64_t candidate) { return OffsetAt(at(candidate)) == candidate; };
  if (offset && holds(*offset)) return at(*offset);
  const int64_t before = OffsetAt(at(kFarthestOffset));
  if (!rules_ || holds(before)) return at(before);
  const int64_t after = OffsetAt(at(-kFarthestOffset));
  return at(holds(after) ? after : before);
}

}  // namespace bergy::spark
