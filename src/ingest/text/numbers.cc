#include "ingest/text/numbers.h"

#include <fmt/format.h>

#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/text.h"

namespace bergy::ingest {
namespace {

constexpr int kLongDigits = 18;
constexpr std::string_view kNoBreakSpace = "\u00A0";
constexpr auto kOtherGroupMarks =
    std::to_array<std::string_view>({" ", "'", kNoBreakSpace, "\u202F", "\u2019"});

bool Accept(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

// Most numbers are short, and 64 bits are much faster than 128.
class DigitReader {
 public:
  explicit DigitReader(Number& number) : number_(number) {}

  // Returns how many it took.
  size_t Take(std::string_view& text, bool is_fraction) {
    size_t taken = 0;
    for (int zeros = 0; taken < text.size() && IsDigit(text[taken]); ++taken) {
      const int digit = text[taken] - '0';
      if (is_fraction && digit == 0) {
        ++zeros;
        continue;
      }
      if (is_fraction) number_.scale += zeros + 1;
      for (; zeros > 0; --zeros) Add(0);
      Add(digit);
    }
    text.remove_prefix(taken);
    return taken;
  }

  bool Finish() {
    if (number_.count <= kLongDigits) number_.digits = short_;
    return number_.count <= kMostDigits;
  }

 private:
  void Add(int digit) {
    if (digit == 0 && number_.count == 0) return;
    if (++number_.count <= kLongDigits) {
      short_ = short_ * 10 + digit;
    } else if (number_.count <= kMostDigits) {
      number_.digits = (number_.count == kLongDigits + 1 ? short_ : number_.digits) * 10 + digit;
    }
  }

  Number& number_;
  int64_t short_ = 0;
};

// Returns whether the sign was one that a code may have too.
bool TakeSign(std::string_view& text, Number& number) {
  if (IsDigit(text.front()) && IsDigit(text.back())) return false;
  number.negative = Accept(text, "-") || Accept(text, "\u2212");
  if (number.negative) return false;
  if (Accept(text, "+")) return true;
  number.negative = text.ends_with('-') || (text.ends_with(')') && Accept(text, "("));
  if (number.negative) text.remove_suffix(1);
  return number.negative;
}

std::string_view GroupMark(std::string_view text, DecimalMark mark) {
  const std::string_view usual = mark == DecimalMark::kPoint ? "," : ".";
  if (text.starts_with(usual)) return usual;
  for (const std::string_view other : kOtherGroupMarks) {
    if (text.starts_with(other)) return other;
  }
  return {};
}

// The digits of a number in scientific notation.
std::string Mantissa(std::string_view scientific) {
  std::string digits(scientific.substr(0, scientific.find('e')));
  std::erase(digits, '.');
  return digits;
}

template <typename Real>
std::optional<double> Exactly(const Number& number) {
  std::array<char, 64> text{};
  char* digits_end = fmt::format_to(text.data(), "{}", number.digits);
  const char* end = fmt::format_to(digits_end, "e{}", -number.scale);
  Real value = 0;
  if (std::from_chars(text.data(), end, value).ec != std::errc()) return std::nullopt;
  if (number.count > std::numeric_limits<Real>::digits10 || !std::isnormal(value)) {
    // It must print as it was written, by the shortest digits or by as many.
    std::string_view written(text.data(), digits_end);
    written = written.substr(0, std::max<size_t>(written.find_last_not_of('0') + 1, 1));
    std::array<char, 64> printed{};
    const auto prints = [&](auto... precision) {
      const auto result = std::to_chars(printed.begin(), printed.end(), value,
                                        std::chars_format::scientific, precision...);
      return Mantissa({printed.data(), result.ptr}) == written;
    };
    if (!prints() && !prints(static_cast<int>(written.size()) - 1)) return std::nullopt;
  }
  return number.negative ? -value : value;
}

}  // namespace

std::optional<int64_t> Number::ToLong() const {
  const std::optional<Int128> value = ToDecimal(kLongDigits + 1, 0);
  if (!value || *value < INT64_MIN || *value > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(*value);
}

std::optional<Int128> Number::ToDecimal(int precision, int decimal_scale) const {
  if (digits == 0) return 0;
  int shift = decimal_scale - scale;
  if (count + shift > precision) return std::nullopt;
  Int128 value = digits;
  for (; shift > 0; --shift) value *= 10;
  for (; shift < 0; ++shift, value /= 10) {
    if (value % 10 != 0) return std::nullopt;
  }
  return negative ? -value : value;
}

std::optional<double> Number::ToReal(bool is_float) const {
  // Both operands are exact, so the quotient is rightly rounded.
  if (constexpr int kExact = 15; !is_float && count <= kExact && scale >= 0 && scale <= kExact) {
    double divisor = 1;
    for (int i = 0; i < scale; ++i) divisor *= 10;
    return static_cast<double>(static_cast<int64_t>(digits)) / (negative ? -divisor : divisor);
  }
  return is_float ? Exactly<float>(*this) : Exactly<double>(*this);
}

bool Number::FitsDouble() const {
  return (count <= std::numeric_limits<double>::digits10 && std::abs(scale) < 200) ||
         ToReal(false).has_value();
}

std::optional<Number> ReadNumber(std::string_view text, DecimalMark mark) {
  if (text.empty()) return std::nullopt;
  Number number;
  bool odd_if_whole = TakeSign(text, number);
  DigitReader reader(number);
  const bool zero_first = text.starts_with('0');
  const size_t whole = reader.Take(text, false);
  number.zero_led = zero_first && whole > 1;
  const char point = mark == DecimalMark::kPoint ? '.' : ',';
  if (whole > 0 && whole <= 3 && !zero_first && !text.empty() && text[0] != point) {
    const std::string_view group = GroupMark(text, mark);
    int groups = 1;
    for (; !group.empty() && Accept(text, group); ++groups) {
      if (reader.Take(text, false) != 3) return std::nullopt;
    }
    number.has_mark = group == "," || group == ".";
    // A telephone number, or an address on the internet.
    odd_if_whole = odd_if_whole || group == " " || (group == "." && groups == 4);
  }
  if (text.starts_with(point)) {
    text.remove_prefix(1);
    number.has_mark = true;
    number.written_scale = static_cast<int>(reader.Take(text, true));
    if (number.written_scale == 0) return std::nullopt;
  }
  if (whole == 0 && number.written_scale == 0) return std::nullopt;
  if (!text.empty()) {
    const bool is_exponent = (text[0] == 'e' || text[0] == 'E') && text.size() <= 5;
    const auto exponent = is_exponent ? ParseInteger(text.substr(1)) : std::nullopt;
    if (!exponent) return std::nullopt;
    number.has_exponent = true;
    number.scale -= static_cast<int>(*exponent);
    odd_if_whole = odd_if_whole || IsDigit(text[1]);
  }
  number.like_code = number.zero_led || (odd_if_whole && number.written_scale == 0);
  if (!reader.Finish()) return std::nullopt;
  return number;
}

std::optional<double> ReadNonFinite(std::string_view text) {
  if (text.size() > 9) return std::nullopt;
  if (EqualsIgnoreCase(text, "nan")) return std::numeric_limits<double>::quiet_NaN();
  const bool negative = Accept(text, "-");
  if (!negative) Accept(text, "+");
  if (!EqualsIgnoreCase(text, "inf") && !EqualsIgnoreCase(text, "infinity")) return std::nullopt;
  return (negative ? -1 : 1) * std::numeric_limits<double>::infinity();
}

std::string_view Bare(std::string_view text) {
  // Where char has a sign, the bytes of a no-break space are below that of a space.
  const auto is_plain = [](char c) { return static_cast<signed char>(c) > ' '; };
  while (!text.empty() && !(is_plain(text.front()) && is_plain(text.back()))) {
    const size_t before = text.size();
    text = Trim(text);
    Accept(text, kNoBreakSpace);
    if (text.ends_with(kNoBreakSpace)) text.remove_suffix(kNoBreakSpace.size());
    if (text.size() == before) break;
  }
  return text;
}

}  // namespace bergy::ingest
