// Numbers laid out as Java's formatters do.

#include <unicode/decimfmt.h>

#include <array>
#include <charconv>
#include <cmath>
#include <memory>

#include "base/scanner.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/text/characters.h"
#include "spark/types/cast.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

constexpr int64_t kMostPlaces = 300;

std::string Grouped(std::string number) {
  const size_t start = number.starts_with('-') ? 1 : 0;
  for (size_t at = std::min(number.find('.'), number.size()); at > start + 3;)
    number.insert(at -= 3, ",");
  return number;
}

// The size of `value`, with exactly `places` digits after the point.
std::string Fixed(Decimal value, int places, Rounding rounding) {
  if (value.scale > places) value = {*Rescale(value, places, rounding), places};
  const int scale = std::max(value.scale, 0);
  return FormatDecimal(std::max(value.unscaled, -value.unscaled), scale) +
         std::string(value.unscaled == 0 ? 0 : scale - value.scale, '0') +
         (scale == 0 && places > 0 ? "." : "") + std::string(places - scale, '0');
}

bool IsNegative(const Literal& value, const DataType& type) {
  return type.is_floating() ? std::signbit(value.real()) : ExactValue(value, type).unscaled < 0;
}

// A double rounds by its exact binary value.
std::optional<std::string> FormatNumber(const Literal& value, int32_t places, Call& call) {
  if (places < 0) return std::nullopt;
  if (places > kMostPlaces)
    throw Unsupported("format_number is not supported with more than {} places", kMostPlaces);
  // With under 15 digits, its shortest form rounds in the same way.
  if (const auto* real = value.If<double>();
      real != nullptr && places <= 5 && std::abs(*real) < 1e9) {
    std::array<char, 24> text{};
    return Grouped(
        {text.data(),
         std::to_chars(text.begin(), text.end(), *real, std::chars_format::fixed, places).ptr});
  }
  if (value.is_nan()) return "NaN";
  const std::string sign = IsNegative(value, call.types[0]) ? "-" : "";
  if (!call.types[0].is_floating())
    return sign + Grouped(Fixed(ExactValue(value, call.types[0]), places, Rounding::kHalfEven));
  if (std::isinf(value.real())) return sign + "∞";
  const Decimal digits = ShortestDecimal(value.real());
  return sign + Grouped(digits.scale <= places
                            ? Fixed(digits, places, Rounding::kHalfEven)
                            : fmt::format("{:.{}f}", std::abs(value.real()), places));
}

// One of Java's DecimalFormat, such as #,##0.00;(#).
class NumberPattern {
 public:
  explicit NumberPattern(std::string_view text) {
    // ICU gives these a meaning, and Java does not.
    if (const size_t at = text.find_first_of("123456789@*"); at != std::string_view::npos)
      throw Unsupported("format_number does not support {} in a pattern", text[at]);
    UErrorCode status = U_ZERO_ERROR;
    const icu::DecimalFormatSymbols symbols(icu::Locale::getUS(), status);
    format_ = std::make_unique<icu::DecimalFormat>(
        icu::UnicodeString::fromUTF8(text.empty() ? "#,##0" : text), symbols, status);
    if (U_FAILURE(status)) throw Invalid("'{}' is not a valid pattern for a number", text);
    format_->setSecondaryGroupingSize(0);
  }

  // A double rounds by its exact binary value.
  std::string Format(const Literal& value, const DataType& type) const {
    icu::UnicodeString out;
    std::string text;
    if (!type.is_floating()) {
      const Decimal exact = ExactValue(value, type);
      text = FormatDecimal(exact.unscaled, exact.scale);
    } else if (std::isfinite(value.real()) &&
               ShortestDecimal(value.real()).scale > format_->getMaximumFractionDigits()) {
      text = fmt::format("{:.40e}", value.real());
    }
    UErrorCode status = U_ZERO_ERROR;
    text.empty() ? format_->format(value.real(), out) : format_->format(text, out, nullptr, status);
    text.clear();
    return out.toUTF8String(text);
  }

 private:
  std::unique_ptr<icu::DecimalFormat> format_;
};

std::string FormatByPattern(const Literal& value, const NumberPattern& pattern, Call& call) {
  return pattern.Format(value, call.types[0]);
}

// %[index$][flags][width][.precision]letter
struct Directive {
  std::string_view flags;
  int64_t width = 0;
  std::optional<int64_t> precision;
  char letter = 0;

  bool Has(char flag) const { return flags.find(flag) != std::string_view::npos; }
};

std::string Signed(const Directive& how, bool negative, std::string digits) {
  if (how.Has(',')) digits = Grouped(std::move(digits));
  const std::string sign = negative ? "-" : how.Has('+') ? "+" : how.Has(' ') ? " " : "";
  const int64_t zeros = how.Has('0') ? how.width - std::ssize(sign + digits) : 0;
  return sign + std::string(std::max<int64_t>(zeros, 0), '0') + digits;
}

std::string Directed(const Directive& how, const Literal& value, const DataType& type,
                     const Zone& zone) {
  const bool is_plain = type.kind == kString || type.kind == kBoolean || type.is_numeric();
  if (value.is_null() || (how.letter == 's' && is_plain)) {
    const std::string text = value.is_null() ? "null" : ToText(value, type, zone);
    return std::string(Utf8Prefix(text, how.precision.value_or(INT32_MAX)));
  }
  if (how.letter == 'd' && type.is_integral() && !how.precision)
    return Signed(how, value.integer() < 0, Fixed({value.integer()}, 0, Rounding::kDown));
  if ((how.letter == 'x' || how.letter == 'X') && type.is_integral() && value.integer() >= 0) {
    const std::string hex = fmt::format("{:x}", value.integer());
    return Signed(how, false, how.letter == 'X' ? Upper(hex) : hex);
  }
  if (how.letter == 'f' && type.is_floating()) {
    if (std::isnan(value.real())) return "NaN";
    // It gets a sign, but no zeros or commas.
    if (std::isinf(value.real())) return Signed({how.flags}, value.real() < 0, "") + "Infinity";
    const auto places = static_cast<int>(how.precision.value_or(6));
    return Signed(how, IsNegative(value, type),
                  Fixed(ShortestDecimal(value.real()), places, Rounding::kHalfUp));
  }
  throw Unsupported("format_string does not support %{} of {} {}", how.letter, ToString(type),
                    ToText(value, type, zone));
}

struct Format {
  struct Part {
    std::string before;
    size_t argument;  // after the format, from 0
    Directive how;
  };

  Format(std::string_view text, const Call& call) : source(text) {
    size_t next = 1;
    for (Scanner in{source}; after += in.Until("%"), in.Accept("%");) {
      if (in.rest.starts_with('%') || in.rest.starts_with('n')) {
        after += in.Take(1) == "n" ? '\n' : '%';
        continue;
      }
      const bool has_index = in.rest.substr(in.CountDigits()).starts_with('$');
      const size_t index = has_index ? in.Number(1, 9).value_or(0) : next++;
      in.Accept("$");
      Directive how{in.While("-+ 0,"), in.Number(1, 3).value_or(0)};
      if (in.Accept(".")) how.precision = in.Number(1, 2);
      if (has_index && index == 0) {
        throw Invalid("the format '{}' must count its arguments from 1", text)
            .As("INVALID_PARAMETER_VALUE.ZERO_INDEX");
      }
      if (in.done() || index < 1 || index >= call.size())
        throw Invalid("the format '{}' does not fit its arguments", text);
      how.letter = in.Take(1)[0];
      if (std::string_view("sdxXf").find(how.letter) == std::string_view::npos)
        throw Unsupported("format_string supports %s, %d, %x and %f, and not '{}'", text);
      parts.push_back({std::exchange(after, {}), index - 1, how});
    }
  }

  std::string source;
  std::vector<Part> parts;
  std::string after;
};

std::string_view FormatString(const Format& format, Others values, Call& call, TextWriter& out) {
  for (const auto& [before, argument, how] : format.parts) {
    out += before;
    const Item value = values[argument];
    const DataType& type = call.types[argument + 1];
    const bool is_bare = how.flags.empty() && how.width == 0 && !how.precision && !value.is_null();
    if (is_bare && how.letter == 's' && type.kind == kString) {
      out += value.text();
    } else if (is_bare && (how.letter == 'd' || how.letter == 's') && type.is_integral()) {
      const fmt::format_int digits(value.integer());
      out += {digits.data(), digits.size()};
    } else {
      const std::string text = Directed(how, Boxed(value, type), type, call.zone);
      const std::string padding(std::max<int64_t>(how.width - CountUtf16(text), 0), ' ');
      out += how.Has('-') ? text + padding : padding + text;
    }
  }
  return out += format.after;
}

constexpr auto kFormatting = std::to_array<Function>({
    Typed<FormatByPattern>("format_number", "N, string! -> string"),
    Typed<FormatNumber>("format_number", "N, int -> string"),
    Typed<FormatString>("format_string printf", "string, any... -> string",
                        {.nulls = Nulls::kSeen}),
});

}  // namespace

std::span<const Function> Formatting() { return kFormatting; }

}  // namespace bergy::spark
