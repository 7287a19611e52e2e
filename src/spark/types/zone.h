#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace bergy::spark {

// A time zone, with Java's rules for changes of the clocks. All times are in microseconds. It
// remembers the last offset that it found, so it is for one thread at a time.
class Zone {
 public:
  Zone() = default;  // UTC

  // By a name such as Europe/Berlin, or an offset such as +02:00 or GMT-8.
  static std::optional<Zone> Find(std::string_view name);

  // The same, and throws kInvalid if there is none.
  static Zone Named(std::string_view name);

  // The same, and takes a name in any letter case.
  static Zone ForSession(std::string_view name);

  // As it was given.
  const std::string& name() const { return name_; }

  // In its usual form: GMT+5:45 is GMT+05:45.
  std::string Id() const;

  // What people call it at this instant, in English: PDT, or in full Pacific Daylight Time.
  std::string Title(int64_t instant, bool in_full) const;

  // Removes such a title, a name or an offset from the start of `text`.
  static std::optional<Zone> TakeTitle(std::string_view& text);

  bool is_fixed() const { return rules_ == nullptr; }

  int64_t OffsetAt(int64_t instant) const;
  int64_t ToLocal(int64_t instant) const;

  // A time that the clocks skip moves on by the length of the gap. One that they repeat takes
  // `offset` if it can, and otherwise is the earlier.
  int64_t ToInstant(int64_t local, std::optional<int64_t> offset = std::nullopt) const;

 private:
  struct Rules;

  std::string name_ = "UTC";
  std::shared_ptr<const Rules> rules_;  // null for a fixed offset
  mutable int64_t offset_ = 0;          // from `since_` until just before `until_`
  mutable int64_t since_ = 0;
  mutable int64_t until_ = 0;
};

// Z, +h, +hh, +hhmm, +hh:mm or with seconds, in microseconds.
std::optional<int64_t> ReadOffset(std::string_view text);

// +hh:mm, and :ss if it has seconds.
std::string OffsetText(int64_t micros);

}  // namespace bergy::spark
