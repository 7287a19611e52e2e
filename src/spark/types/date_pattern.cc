#include "spark/types/date_pattern.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <ranges>
#include <span>
#include <utility>

#include "base/calendar.h"
#include "base/scanner.h"
#include "spark/types/numbers.h"
#include "spark/types/rounding.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using Part = DatePattern::Part;

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
constexpr auto kWeekdayNames = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});

// The letters, and how many times each may come in a row.
constexpr std::string_view kLetters = "GyMLdDQqEFahKkHmsSVXxZzO";
constexpr std::string_view kLongest = "464423444112222229255544";

constexpr auto kPlaceOfLetter = [] {
  std::array<uint8_t, 128> places{};
  for (size_t i = 0; i < kLetters.size(); ++i) places[kLetters[i]] = static_cast<uint8_t>(i);
  return places;
}();

constexpr std::string_view kBadPattern = "INVALID_DATETIME_PATTERN.WITH_SUGGESTION";
constexpr std::string_view kOnlyInOldSpark =
    "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_PATTERN_RECOGNITION";

bool IsNumber(const Part& part) {
  return std::string_view("ydDFhKkHmsS").find(part.letter) != std::string_view::npos ||
         (std::string_view("MLQq").find(part.letter) != std::string_view::npos && part.count <= 2);
}

bool IsFixed(const Part& part) {
  return IsNumber(part) && (part.count > 1 || part.letter == 'S') &&
         (part.letter != 'y' || part.count == 2) && (part.letter != 'D' || part.count == 3);
}

constexpr std::string_view kFixedLetters = "yMdHms";

// Empty unless each part is one of those letters, once and at its usual width, or is a separator.
std::string LayoutOf(std::span<const Part> parts) {
  std::string layout;
  for (const Part& part : parts) {
    const size_t field = kFixedLetters.find(part.letter);
    const auto is_separator = [](char c) { return c >= ' ' && (c < '0' || c > '9'); };
    if (part.letter == 0 && std::ranges::all_of(part.text, is_separator)) {
      layout += part.text;
    } else if (field != std::string_view::npos && part.count == (field == 0 ? 4 : 2) &&
               layout.find(static_cast<char>(field)) == std::string::npos) {
      layout.append(part.count, static_cast<char>(field));
    } else {
      return {};
    }
  }
  return layout;
}

// A value that is not negative, with zeros before it up to `width` digits.
inline char* PutDigits(char* out, uint64_t value, size_t width) {
  if (width == 2 && value < 100) {
    out[0] = static_cast<char>('0' + static_cast<uint8_t>(value) / 10);
    out[1] = static_cast<char>('0' + static_cast<uint8_t>(value) % 10);
    return out + 2;
  }
  while (value >= kPowersOfTen<uint64_t, 20>[width]) ++width;
  for (size_t i = width; i-- > 0; value /= 10) out[i] = static_cast<char>('0' + value % 10);
  return out + width;
}

std::string_view Name(std::string_view full, const Part& part) {
  return part.count < 4 ? full.substr(0, 3) : full;
}

// As X would have it. Z with one to three letters is xx, and with five is XXXXX.
size_t OffsetStyle(const Part& part) {
  return part.letter == 'Z' && part.count < 4 ? 2 : part.count;
}

bool HasLetterForZero(const Part& part) {
  return part.letter == 'X' || (part.letter == 'Z' && part.count == 5);
}

bool StartsWithGmt(const Part& part) {
  return part.letter == 'O' || (part.letter == 'Z' && part.count == 4);
}

// GMT-08:00, or for one letter GMT-8.
std::string FormatAfterGmt(int64_t micros, const Part& part) {
  if (micros == 0) return "GMT";
  std::string text = OffsetText(micros);
  if (part.count == 1 && micros % kMicrosPerHour == 0) text.resize(3);
  if (part.count == 1 && text[1] == '0') text.erase(1, 1);
  return "GMT" + text;
}

std::string_view EraName(bool is_common, const Part& part) {
  if (part.count < 4) return is_common ? "AD" : "BC";
  return is_common ? "Anno Domini" : "Before Christ";
}

std::string FormatOffset(int64_t micros, const Part& part) {
  if (StartsWithGmt(part)) return FormatAfterGmt(micros, part);
  const size_t style = OffsetStyle(part);
  const int64_t seconds = std::abs(micros) / kMicrosPerSecond;
  if (HasLetterForZero(part) && seconds / (style < 4 ? 60 : 1) == 0) return "Z";
  const char* colon = style == 3 || style == 5 ? ":" : "";
  std::string text = fmt::format("{}{:02}", micros < 0 ? '-' : '+', seconds / 3600);
  if (style > 1 || seconds / 60 % 60 != 0) text += fmt::format("{}{:02}", colon, seconds / 60 % 60);
  if (style > 3 && seconds % 60 != 0) text += fmt::format("{}{:02}", colon, seconds % 60);
  return text;
}

class Printer {
 public:
  Printer(int64_t instant, const Zone& zone, bool has_era)
      : zone_(zone),
        instant_(instant),
        local_(zone.ToLocal(instant)),
        days_(FloorDiv(local_, kMicrosPerDay)),
        time_(FloorMod(local_, kMicrosPerDay)),
        date_(CivilFromDays(days_)),
        year_(has_era && date_.year < 1 ? 1 - date_.year : date_.year) {}

  char* PutNumber(char* out, const Part& part) const {
    if (part.letter == 'S') {
      constexpr size_t kDigits = 9;
      PutDigits(out, time_ % kMicrosPerSecond * kNanosPerMicro, kDigits);
      return out + part.count;
    }
    if (part.letter != 'y') return PutDigits(out, Number(part.letter), part.count);
    if (part.count == 2) return PutDigits(out, std::abs(year_) % 100, 2);
    if (year_ < 0) *out++ = '-';
    if (part.count >= 4 && year_ >= kPowersOfTen<int64_t, 19>[part.count]) *out++ = '+';
    return PutDigits(out, std::abs(year_), part.count);
  }

  std::string Words(const Part& part) const {
    const int64_t quarter = Number('Q');
    switch (part.letter) {
      case 'G':
        return std::string(EraName(date_.year > 0, part));
      case 'M':
      case 'L':
        return std::string(Name(MonthName(date_.month), part));
      case 'E':
        return std::string(Name(WeekdayName(Weekday(days_)), part));
      case 'Q':
      case 'q':
        if (part.count == 3) return fmt::format("Q{}", quarter);
        return fmt::format("{}{} quarter", quarter,
                           std::array{"st", "nd", "rd", "th"}[quarter - 1]);
      case 'a':
        return Number('H') < 12 ? "AM" : "PM";
      case 'V':
        return zone_.Id();
      case 'z':
        return zone_.Title(instant_, part.count == 4);
      case 'O':
      case 'X':
      case 'x':
      case 'Z':
        return FormatOffset(local_ - instant_, part);
      default:
        return part.text;
    }
  }

 private:
  int64_t Number(char letter) const {
    const int64_t hour = time_ / kMicrosPerHour;
    switch (letter) {
      case 'd':
        return date_.day;
      case 'D':
        return days_ - DaysFromCivil({date_.year}) + 1;
      case 'F':
        return (date_.day - 1) % 7 + 1;
      case 'Q':
      case 'q':
        return (date_.month + 2) / 3;
      case 'H':
        return hour;
      case 'k':
        return (hour + 23) % 24 + 1;
      case 'K':
        return hour % 12;
      case 'h':
        return (hour + 11) % 12 + 1;
      case 'm':
        return time_ / kMicrosPerSecond / 60 % 60;
      case 's':
        return time_ / kMicrosPerSecond % 60;
      default:
        return date_.month;
    }
  }

  const Zone& zone_;
  int64_t instant_;
  int64_t local_;
  int64_t days_;
  int64_t time_;
  CivilDate date_;
  int64_t year_;
};

// It is copied at the start of an optional section, and put back if that fails.
class Reader {
 public:
  explicit Reader(std::string_view text) : in_{text} { fields_.fill(kAbsent); }

  // Reads to the end of a section, and removes it from `parts`.
  bool Section(std::span<const Part>& parts) {
    bool fits = true;
    for (; !parts.empty() && parts[0].letter != ']'; parts = parts.subspan(parts.empty() ? 0 : 1)) {
      if (parts[0].letter != '[') {
        fits = fits && Take(parts[0]);
        continue;
      }
      Reader trial = *this;
      parts = parts.subspan(1);
      if (trial.Section(parts)) *this = trial;
    }
    return fits;
  }

  std::optional<DatePattern::Parsed> Result() const {
    const int64_t year = Get('G', 1) == 0 && Has('y') ? 1 - Get('y') : Get('y', 1970);
    std::optional<int64_t> days = MakeDate(year, Get('M', 1), Get('d', 1));
    if (days && Has('D')) {
      days = DaysFromCivil({year}) + Get('D') - 1;
      const CivilDate date = CivilFromDays(*days);
      if (date.year != year || date.month != Get('M', date.month) || date.day != Get('d', date.day))
        return std::nullopt;
    }
    const int64_t hour = Get('H', Get('K', 0) + Get('a', 0) * 12);
    const std::optional<int64_t> time = MakeTime(hour, Get('m', 0), Get('s', 0));
    if (!in_.done() || !days || !time || Get('K', hour % 12) != hour % 12 ||
        Get('a', hour / 12) != hour / 12) {
      return std::nullopt;
    }
    return {{CheckedLong(Int128{*days} * kMicrosPerDay + *time + Get('S', 0)), zone_}};
  }

 private:
  static constexpr int64_t kAbsent = INT64_MIN;

  bool Has(char letter) const { return Get(letter) != kAbsent; }

  int64_t Get(char letter, int64_t otherwise = kAbsent) const {
    const int64_t value = fields_[kPlaceOfLetter[letter]];
    return value == kAbsent ? otherwise : value;
  }

  // A field that comes twice must have one value.
  bool Set(char letter, int64_t value) {
    if (Get(letter, value) != value) return false;
    fields_[kPlaceOfLetter[letter]] = value;
    return true;
  }

  bool Take(const Part& part) {
    if (part.letter == 0) return in_.Accept(part.text);
    if (part.letter == 'S')
      return in_.CountDigits() > 0 && Set('S', in_.Billionths(part.count) / kNanosPerMicro);
    if (part.is_number) return TakeNumber(part);
    if (part.letter == 'a') return in_.Accept("AM") ? Set('a', 0) : in_.Accept("PM") && Set('a', 1);
    if (part.letter == 'G') {
      return in_.Accept(EraName(true, part)) ? Set('G', 1)
                                             : in_.Accept(EraName(false, part)) && Set('G', 0);
    }
    if (part.letter == 'M' || part.letter == 'L') {
      for (int64_t month = 1; month <= 12; ++month) {
        if (in_.Accept(Name(MonthName(month), part))) return Set('M', month);
      }
      return false;
    }
    zone_ = part.letter == 'V'    ? Zone::Find(in_.Until(" ]),"))
            : part.letter == 'z'  ? Zone::TakeTitle(in_.rest)
            : StartsWithGmt(part) ? TakeAfterGmt()
                                  : TakeOffset(part);
    return zone_.has_value();
  }

  // A number of any length leaves the digits that fixed ones just after it need.
  bool TakeNumber(const Part& part) {
    const bool is_year = part.letter == 'y';
    const bool has_plus = is_year && part.count >= 4 && in_.Accept("+");
    const int sign = is_year && part.count != 2 && !has_plus && in_.Accept("-") ? -1 : 1;
    const size_t digits = in_.CountDigits();
    const size_t spare = digits - std::min(digits, part.reserved);
    const size_t width = part.width > 0 ? part.width : std::max(spare, part.count);
    if (width > digits || width > 9) return false;
    if (is_year && part.count >= 4 && sign > 0 && has_plus != (width > part.count)) return false;
    int64_t value = 0;
    for (const char digit : in_.Take(width)) value = value * 10 + (digit - '0');
    value *= sign;
    switch (part.letter) {
      case 'y':
        return Set('y', part.count == 2 ? 2000 + value : value);
      case 'k':
        return value >= 1 && value <= 24 && Set('H', value % 24);
      case 'h':
        return value >= 1 && value <= 12 && Set('K', value % 12);
      default:
        return Set(part.letter == 'L' ? 'M' : part.letter, value);
    }
  }

  std::optional<Zone> TakeAfterGmt() {
    if (!in_.Accept("GMT")) return std::nullopt;
    if (!in_.rest.starts_with('+') && !in_.rest.starts_with('-')) return Zone();
    const std::string sign(in_.Take(1));
    return Zone::Find(sign + std::string(in_.While("0123456789:")));
  }

  std::optional<Zone> TakeOffset(const Part& part) {
    if (HasLetterForZero(part) && in_.Accept("Z")) return Zone();
    const size_t style = OffsetStyle(part);
    const std::string_view colon = style == 3 || style == 5 ? ":" : "";
    std::string text(in_.Take(1));
    size_t count = 0;
    for (Scanner next = in_; count < (style > 3 ? 3U : 2U); ++count, in_ = next) {
      if ((count > 0 && !next.Accept(colon)) || next.CountDigits() < 2) break;
      text += next.Take(2);
    }
    return count >= (style == 1 ? 1U : 2U) && ReadOffset(text) ? Zone::Find(text) : std::nullopt;
  }

  Scanner in_;
  std::array<int64_t, kLetters.size()> fields_{};
  std::optional<Zone> zone_;
};

// Of a letter that no pattern has, or that comes too many times.
std::string_view ConditionOfLetter(char letter) {
  const auto among = [&](std::string_view letters) {
    return letters.find(letter) != std::string_view::npos;
  };
  if (among("ABNnp")) return "INVALID_DATETIME_PATTERN.ILLEGAL_CHARACTER";
  if (among("Qq")) return "INVALID_DATETIME_PATTERN.LENGTH";
  if (among("ce")) return "INCONSISTENT_BEHAVIOR_CROSS_VERSION.DATETIME_WEEK_BASED_PATTERN";
  return among("GyYMLwWDdFEuaHkKhmsSzZ") ? kOnlyInOldSpark : kBadPattern;
}

Part TakeLetters(Scanner& in, std::string_view pattern) {
  const char letter = in.rest[0];
  const size_t count = in.While({&letter, 1}).size();
  const size_t known = kLetters.find(letter);
  if (known == std::string_view::npos || std::cmp_greater(count, kLongest[known] - '0') ||
      (letter == 'V' && count != 2) || (letter == 'O' && count != 1 && count != 4)) {
    throw Invalid("the pattern '{}' cannot have {}", pattern, std::string(count, letter))
        .WithHint("a pattern is like yyyy-MM-dd HH:mm:ss.SSS, with other letters in quotes")
        .As(ConditionOfLetter(letter));
  }
  return {letter, count};
}

std::string TakeQuoted(Scanner& in, std::string_view pattern) {
  if (in.Accept("'")) return "'";
  std::string text;
  do {
    text += in.Until("'");
    if (!in.Accept("'"))
      throw Invalid("the pattern '{}' has a quote that is not closed", pattern).As(kBadPattern);
  } while (in.Accept("'") && !(text += '\'').empty());
  return text;
}

}  // namespace

std::string_view MonthName(int64_t month) { return kMonthNames.at(month - 1); }
std::string_view WeekdayName(int64_t weekday) { return kWeekdayNames.at(weekday); }
int64_t Weekday(int64_t days) { return FloorMod<int64_t>(days + 3, 7); }

DatePattern::DatePattern(std::string_view pattern) : text_(pattern) {
  constexpr int kDeepest = 20;
  int depth = 0;
  for (Scanner in{pattern}; !in.done();) {
    const char c = in.rest[0];
    if (std::isalpha(static_cast<uint8_t>(c)) != 0) {
      parts_.push_back(TakeLetters(in, pattern));
      continue;
    }
    in.Take(1);
    depth += c == '[' ? 1 : c == ']' ? -1 : 0;
    if (depth < 0 || depth > kDeepest || c == '#' || c == '{' || c == '}')
      throw Invalid("the pattern '{}' cannot have {} there", pattern, c).As(kBadPattern);
    parts_.push_back(c == '[' || c == ']'
                         ? Part{c}
                         : Part{0, 1, c == '\'' ? TakeQuoted(in, pattern) : std::string(1, c)});
  }
  layout_ = LayoutOf(parts_);
  size_t reserved = 0;
  for (Part& part : std::views::reverse(parts_)) {
    part.is_number = IsNumber(part);
    part.width = IsFixed(part) ? part.count : 0;
    part.reserved = reserved;
    reserved = part.width > 0 && part.letter != 'S' ? reserved + part.width : 0;
    has_era_ = has_era_ || part.letter == 'G';
    if (std::string_view("EFQq").find(part.letter) != std::string_view::npos)
      only_for_printing_ = part.letter;
  }
}

std::string DatePattern::Format(int64_t instant, const Zone& zone) const {
  std::string text;
  Append(instant, zone, text);
  return text;
}

void DatePattern::Append(int64_t instant, const Zone& zone, std::string& text) const {
  const Printer printer(instant, zone, has_era_);
  constexpr ptrdiff_t kLongestNumber = 16;
  std::array<char, 64> piece;
  char* end = piece.data();
  for (const Part& part : parts_) {
    const bool is_byte = part.text.size() == 1;
    if ((!is_byte && !part.is_number) || piece.end() - end < kLongestNumber)
      text.append(piece.data(), std::exchange(end, piece.data()) - piece.data());
    if (is_byte) {
      *end++ = part.text[0];
    } else if (part.is_number) {
      end = printer.PutNumber(end, part);
    } else {
      text += printer.Words(part);
    }
  }
  text.append(piece.data(), end - piece.data());
}

std::optional<int64_t> DatePattern::ParseFixed(std::string_view text) const {
  if (text.size() != layout_.size() || text.empty()) return std::nullopt;
  std::array<int64_t, kFixedLetters.size()> fields = {1970, 1, 1};
  for (size_t i = 0; i < text.size();) {
    const auto field = static_cast<size_t>(static_cast<uint8_t>(layout_[i]));
    if (field >= fields.size()) {
      if (text[i] != layout_[i]) return std::nullopt;
      ++i;
      continue;
    }
    int64_t value = 0;
    for (const size_t end = i + (field == 0 ? 4 : 2); i < end; ++i) {
      if (text[i] < '0' || text[i] > '9') return std::nullopt;
      value = value * 10 + (text[i] - '0');
    }
    fields[field] = value;
  }
  std::optional<int64_t> days = MakeDate(fields[0], fields[1], fields[2]);
  std::optional<int64_t> time = MakeTime(fields[3], fields[4], fields[5]);
  if (!days || !time) return std::nullopt;
  return *days * kMicrosPerDay + *time;
}

std::optional<DatePattern::Parsed> DatePattern::Parse(std::string_view text) const {
  if (const char letter = only_for_printing_; letter != 0) {
    throw Unsupported("the letter {} is not supported in a pattern for parsing", letter)
        .As(letter == 'E' || letter == 'F' ? kOnlyInOldSpark : kBadPattern);
  }
  Reader reader(text);
  std::span<const Part> parts = parts_;
  return reader.Section(parts) ? reader.Result() : std::nullopt;
}

}  // namespace bergy::spark
