#include "iceberg/spec/literal.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <limits>

#include "base/calendar.h"
#include "base/decimal_text.h"
#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/spec/type.h"

namespace bergy {
namespace {

using enum Type::Kind;

Literal TimestampFromBytes(std::string_view bytes, int64_t units_per_day) {
  if (bytes.size() == 8) return LoadLittleEndian<int64_t>(bytes);
  int64_t promoted = 0;
  if (bytes.size() != 4 ||
      __builtin_mul_overflow(LoadLittleEndian<int32_t>(bytes), units_per_day, &promoted)) {
    return {};
  }
  return promoted;
}

std::string FormatNanoseconds(int64_t nanos) {
  constexpr int64_t kPerSecond = 1000 * kMicrosPerSecond;
  std::string fraction = fmt::format(".{:09}", FloorMod(nanos, kPerSecond));
  fraction.erase(fraction.find_last_not_of('0') + 1);
  return FormatTimestamp(FloorDiv(nanos, kPerSecond) * kMicrosPerSecond, 'T') +
         (fraction == "." ? "" : fraction);
}

}  // namespace

bool Literal::is_nan() const {
  const double* real = If<double>();
  return real != nullptr && std::isnan(*real);
}

std::strong_ordering Literal::operator<=>(const Literal& other) const {
  if (value_.index() != other.value_.index()) return value_.index() <=> other.value_.index();
  return std::visit(
      [&]<typename T>(const T& mine) -> std::strong_ordering {
        const T& theirs = *other.If<T>();
        if constexpr (std::is_same_v<T, double>) {
          return TotalOrderKey(mine) <=> TotalOrderKey(theirs);
        } else {
          return mine <=> theirs;
        }
      },
      value_);
}

int64_t TotalOrderKey(double value) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  if (std::isnan(value)) return kMost;
  const auto bits = std::bit_cast<int64_t>(value);
  return bits < 0 ? bits ^ kMost : bits;
}

std::strong_ordering CompareAsSql(const Literal& a, const Literal& b) {
  const double* x = a.If<double>();
  const double* y = b.If<double>();
  return x != nullptr && y != nullptr && *x == *y ? std::strong_ordering::equal : a <=> b;
}

std::string ToBytes(const Literal& value, const Type& type) {
  switch (type.kind) {
    case kBoolean:
      return LittleEndianBytes(value.boolean());
    case kInt:
    case kDate:
      return LittleEndianBytes(static_cast<int32_t>(value.integer()));
    case kFloat:
      return LittleEndianBytes(static_cast<float>(value.real()));
    case kDouble:
      return LittleEndianBytes(value.real());
    case kDecimal:
      return ShortestDecimalBytes(value.unscaled());
    default:
      return value.If<int64_t>() != nullptr ? LittleEndianBytes(value.integer()) : value.bytes();
  }
}

Literal FromBytes(std::string_view bytes, const Type& type) {
  switch (type.kind) {
    case kBoolean:
      return bytes.size() == 1 ? Literal(bytes[0] != 0) : Literal();
    case kInt:
    case kLong:
    case kDate:
      if (bytes.size() == 4) return LoadLittleEndian<int32_t>(bytes);
      [[fallthrough]];
    case kTime:
    case kTimestampTz:
    case kTimestampTzNs:
      return bytes.size() == 8 ? LoadLittleEndian<int64_t>(bytes) : Literal();
    case kTimestamp:
      return TimestampFromBytes(bytes, kMicrosPerDay);
    case kTimestampNs:
      return TimestampFromBytes(bytes, kMicrosPerDay * 1000);
    case kFloat:
    case kDouble:
      if (bytes.size() == 4) return double{LoadLittleEndian<float>(bytes)};
      return bytes.size() == 8 ? LoadLittleEndian<double>(bytes) : Literal();
    case kDecimal:
      return !bytes.empty() && bytes.size() <= 16 ? LoadBigEndian(bytes) : Literal();
    case kUuid:
      return bytes.size() == 16 ? bytes : Literal();
    case kString:
    case kFixed:
    case kBinary:
      return bytes;
    default:
      return {};
  }
}

std::string ShortestDecimalBytes(Int128 unscaled) {
  size_t size = 1;
  for (Int128 rest = unscaled >> 7; rest != 0 && rest != -1; rest >>= 8) ++size;
  return BigEndianBytes(unscaled, size);
}

int DecimalSize(int precision) {
  return static_cast<int>(ShortestDecimalBytes(PowerOfTen(precision) - 1).size());
}

Int128 PowerOfTen(int exponent) {
  Int128 power = 1;
  while (exponent-- > 0) power *= 10;
  return power;
}

std::string FormatDecimal(Int128 unscaled, int scale) {
  const auto bits = static_cast<UInt128>(unscaled);
  const UInt128 size = unscaled < 0 ? -bits : bits;
  if (size >> 64 != 0 || scale < 0 || scale > kMostDigits) {
    std::string digits = fmt::format("{:0{}}", size, scale + 1);
    if (scale > 0) digits.insert(digits.size() - scale, 1, '.');
    return unscaled < 0 ? '-' + digits : digits;
  }
  std::array<char, 48> text;
  char* first = text.end();
  auto rest = static_cast<uint64_t>(size);
  for (int place = 0; rest != 0 || place <= scale; ++place, rest /= 10) {
    if (place == scale && scale > 0) *--first = '.';
    *--first = static_cast<char>('0' + rest % 10);
  }
  if (unscaled < 0) *--first = '-';
  return {first, text.end()};
}

std::optional<Int128> ParseDecimal(std::string_view text, int precision, int scale) {
  const std::optional<ScaledNumber> number = ParseScaled(text, scale);
  if (!number || !number->is_exact || number->unscaled / PowerOfTen(precision) != 0)
    return std::nullopt;
  return number->unscaled;
}

std::string FormatReal(double value, bool is_float) {
  if (std::isnan(value)) return "NaN";
  if (std::isinf(value)) return value > 0 ? "Infinity" : "-Infinity";
  const double size = std::abs(value);
  const bool plain = size == 0 || (size >= 1e-3 && size < 1e7);
  const auto layout = plain ? std::chars_format::fixed : std::chars_format::scientific;
  std::array<char, 48> buffer{};
  const std::to_chars_result end =
      is_float ? std::to_chars(buffer.begin(), buffer.end(), static_cast<float>(value), layout)
               : std::to_chars(buffer.begin(), buffer.end(), value, layout);
  const std::string_view text(buffer.data(), end.ptr);
  const size_t e = text.find('e');
  std::string result(text.substr(0, e));
  if (result.find('.') == std::string::npos) result += ".0";
  if (!plain) result += fmt::format("E{}", ParseInteger(text.substr(e + 1)).value_or(0));
  return result;
}

std::string ToText(const Literal& value, const Type& type) {
  if (value.is_null()) return "null";
  switch (type.kind) {
    case kBoolean:
      return value.boolean() ? "true" : "false";
    case kFloat:
    case kDouble:
      return FormatReal(value.real(), type.kind == kFloat);
    case kDecimal:
      return FormatDecimal(value.unscaled(), type.scale);
    case kDate:
      return FormatDate(value.integer());
    case kTime:
      return FormatTime(value.integer());
    case kTimestamp:
      return FormatTimestamp(value.integer(), 'T');
    case kTimestampTz:
      return FormatTimestamp(value.integer(), 'T') + "+00:00";
    case kTimestampNs:
      return FormatNanoseconds(value.integer());
    case kTimestampTzNs:
      return FormatNanoseconds(value.integer()) + "+00:00";
    case kString:
      return value.bytes();
    case kUuid:
      return FormatUuid(value.bytes());
    default:
      return value.If<int64_t>() != nullptr ? std::to_string(value.integer())
                                            : ToHex(value.bytes());
  }
}

std::optional<std::string> NextAfterPrefix(std::string prefix, bool is_utf8) {
  while (!prefix.empty()) {
    if (is_utf8) {
      const char32_t last = PopUtf8(prefix);
      if (last >= 0x10FFFF) continue;
      AppendUtf8(prefix, last == 0xD7FF ? 0xE000 : last + 1);  // surrogates are not characters
      return prefix;
    }
    if (const auto last = static_cast<uint8_t>(prefix.back()); last != 0xFF) {
      prefix.back() = static_cast<char>(last + 1);
      return prefix;
    }
    prefix.pop_back();
  }
  return std::nullopt;
}

}  // namespace bergy
