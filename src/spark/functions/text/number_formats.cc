// to_number and to_char, with formats such as S$9,999.99.

#include <algorithm>
#include <array>

#include "base/scanner.h"
#include "base/text.h"
#include "base/utf8_check.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/base64.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// [MI | S] [$] digits and commas [. digits] [PR | MI | S]
class NumberFormat {
 public:
  // Throws kInvalid.
  explicit NumberFormat(std::string_view text) : text_(Upper(text)) {
    std::string format = text_;
    std::ranges::replace(format, 'G', ',');
    std::ranges::replace(format, 'D', '.');
    CheckMarks(format);
    Scanner in{format};
    before_ = TakeSign(in);
    has_dollar_ = in.Accept("$");
    if (const std::string_view whole = in.While("09,"); !whole.empty()) {
      for (const std::string& group : Split(whole, ',')) {
        if (group.empty()) throw Bad("a comma needs digits on both sides", "CONT_THOUSANDS_SEPS");
        groups_.push_back({group.size(), group[0] == '0'});
        whole_digits_ += group.size();
      }
    }
    has_point_ = in.Accept(".");
    if (has_point_) places_ = in.While("09").size();
    if (in.Accept(",")) throw Bad("a comma follows the point", "THOUSANDS_SEPS_MUST_BEFORE_DEC");
    after_ = in.Accept("PR") ? Sign::kBrackets : TakeSign(in);
    if (!in.done()) throw Bad(fmt::format("'{}' is out of place", in.rest), "UNEXPECTED_TOKEN");
  }

  DataType type() const {
    if (whole_digits_ + places_ > kMostDigits) {
      throw Invalid("the format '{}' has more than {} digits", text_, kMostDigits)
          .As("DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION");
    }
    return DecimalOf(static_cast<int>(whole_digits_ + places_), static_cast<int>(places_));
  }

  Error Mismatch(std::string_view input) const {
    return Invalid("'{}' does not fit the format '{}'", Utf8Prefix(input, 200), text_)
        .WithHint("try_to_number gives NULL instead")
        .As("INVALID_FORMAT.MISMATCH_INPUT");
  }

  // Unscaled, for type().
  std::optional<Int128> Read(std::string_view input) const {
    Scanner in{input};
    const bool has_bracket = after_ == Sign::kBrackets && in.Accept("<");
    bool negative = ReadSign(before_, in) != has_bracket;
    if (has_dollar_ && !in.Accept("$")) return std::nullopt;
    const std::optional<std::string> whole = groups_.empty() ? "" : ReadWhole(in);
    const std::string fraction = has_point_ && in.Accept(".") ? Unspaced(in, "") : "";
    negative = negative != ReadSign(after_, in);
    if (!whole || fraction.size() > places_ || (has_bracket && !in.Accept(">")) || !in.done())
      return std::nullopt;
    return ReadDecimal((negative ? "-" : "") + *whole + '.' + fraction, static_cast<int>(places_));
  }

  // A number with too many digits, on either side of its point, shows # for each.
  std::string Write(Decimal value) const {
    const bool negative = value.unscaled < 0;
    const std::string digits =
        FormatDecimal(negative ? -value.unscaled : value.unscaled, value.scale);
    Scanner in{digits};
    in.While("0");
    std::string whole(in.Until("."));
    in.Accept(".");
    std::string fraction(in.rest.substr(0, in.rest.find_last_not_of('0') + 1));
    if (whole.size() > whole_digits_ || fraction.size() > places_) {
      whole.assign(whole_digits_, '#');
      fraction.assign(places_, '#');
    }
    fraction.resize(places_, '0');

    // A sign stays next to the first digit.
    std::string sign = SignText(before_, negative);
    if (after_ == Sign::kBrackets && negative) sign.insert(0, "<");
    std::string text = (has_dollar_ ? "$" : "") + Grouped(whole);
    text.insert(std::min(text.find_first_not_of(' '), text.size()), sign);
    if (has_point_ && text.ends_with(' ')) text.back() = '0';
    if (has_point_) text += places_ > 0 ? '.' + fraction : " ";
    const std::string end = SignText(after_, negative);
    text.insert(end.starts_with(' ') ? text.size() : text.find_last_not_of(' ') + 1, end);
    return text;
  }

 private:
  enum class Sign : uint8_t { kNone, kEither, kMinus, kBrackets };

  struct Group {
    size_t size;
    bool is_full;  // it starts with 0, and not 9
  };

  Error Bad(std::string_view why, std::string_view condition) const {
    return Invalid("'{}' is not a valid format for numbers: {}", text_, why)
        .As(fmt::format("INVALID_FORMAT.{}", condition));
  }

  void CheckMarks(std::string_view format) const {
    if (format.empty()) throw Bad("it is empty", "EMPTY");
    const size_t digit = format.find_first_of("09,");
    if (digit == std::string_view::npos) throw Bad("it has no 0 or 9", "WRONG_NUM_DIGIT");
    if (const size_t dollar = format.find('$'); dollar != std::string_view::npos) {
      if (dollar > digit) throw Bad("$ must come before the digits", "CUR_MUST_BEFORE_DIGIT");
      if (dollar > format.find('.'))
        throw Bad("$ must come before the point", "CUR_MUST_BEFORE_DEC");
    }
    for (const std::string_view mark : {".", "S", "MI", "$", "PR"}) {
      if (format.find(mark) != format.rfind(mark))
        throw Bad(fmt::format("it has {} twice", mark), "WRONG_NUM_TOKEN");
    }
  }

  static Sign TakeSign(Scanner& in) {
    return in.Accept("S") ? Sign::kEither : in.Accept("MI") ? Sign::kMinus : Sign::kNone;
  }

  // Returns whether it is a minus.
  static bool ReadSign(Sign sign, Scanner& in) {
    return sign == Sign::kEither ? in.Sign() < 0 : sign == Sign::kMinus && in.Accept("-");
  }

  static std::string SignText(Sign sign, bool negative) {
    if (sign == Sign::kNone) return "";
    if (sign == Sign::kBrackets) return negative ? ">" : "  ";
    return negative ? "-" : sign == Sign::kEither ? "+" : " ";
  }

  // Takes digits and `marks`, and any white space among them.
  static std::string Unspaced(Scanner& in, const std::string& marks) {
    std::string text(in.While("0123456789 \t\r\n" + marks));
    std::erase_if(text, [](char c) { return c <= ' '; });
    return text;
  }

  // The groups are matched from the right.
  std::optional<std::string> ReadWhole(Scanner& in) const {
    std::vector<std::string> given = Split(Unspaced(in, ","), ',');
    if (given.size() > groups_.size()) return std::nullopt;
    given.insert(given.begin(), groups_.size() - given.size(), "");
    for (size_t i = 0; i < given.size(); ++i) {
      const auto [size, is_full] = groups_[i];
      if (is_full ? given[i].size() != size : given[i].size() > size) return std::nullopt;
    }
    return Join(given, "");
  }

  std::string Grouped(const std::string& whole) const {
    const std::string padded = std::string(whole_digits_ - whole.size(), ' ') + whole;
    Scanner in{padded};
    std::string text;
    for (const auto [size, is_full] : groups_) {
      if (!text.empty()) text += text.back() == ' ' || text.back() == '#' ? ' ' : ',';
      for (const char digit : in.Take(size)) text += digit == ' ' && is_full ? '0' : digit;
    }
    return text;
  }

  std::string text_;
  Sign before_ = Sign::kNone;
  Sign after_ = Sign::kNone;
  bool has_dollar_ = false;
  bool has_point_ = false;
  std::vector<Group> groups_;
  size_t whole_digits_ = 0;
  size_t places_ = 0;
};

void BindToNumber(Binding& call) {
  const Literal format = call.RequiredConstant(1);
  call.result = format.is_null() ? DecimalOf(10, 0) : NumberFormat(format.bytes()).type();
}

std::optional<Int128> TryToNumber(std::string_view text, const NumberFormat& format) {
  return format.Read(text);
}

Int128 ToNumber(std::string_view text, const NumberFormat& format) {
  const std::optional<Int128> value = format.Read(text);
  if (!value) throw format.Mismatch(text);
  return *value;
}

void BindNumberText(Binding& call) {
  call.types[0] = AsDecimal(call.given[0].type);
  const Literal format = call.RequiredConstant(1);
  if (!format.is_null()) NumberFormat{format.bytes()};
}

std::string NumberText(Decimal value, const NumberFormat& format) { return format.Write(value); }

std::string BinaryText(std::string_view bytes, std::string_view format) {
  if (EqualsIgnoreCase(Trim(format), "hex")) return ToHex(bytes);
  if (EqualsIgnoreCase(Trim(format), "base64")) return ToMimeBase64(bytes);
  if (!EqualsIgnoreCase(Trim(format), "utf-8")) {
    throw Invalid("the format of a binary value is hex, base64 or utf-8, not '{}'", format)
        .As("INVALID_PARAMETER_VALUE.BINARY_FORMAT");
  }
  if (!IsUtf8(bytes)) {
    throw Invalid("X'{}' is not valid UTF-8", ToHex(bytes.substr(0, 40)))
        .As("MALFORMED_CHARACTER_CODING");
  }
  return std::string(bytes);
}

// DateConversions has more rows for to_char.
// clang-format off
constexpr auto kNumberFormats = std::to_array<Function>({
    Typed<ToNumber>("to_number", "string, string -> decimal", {.refine = BindToNumber}),
    Typed<TryToNumber>("try_to_number", "string, string -> decimal", {.refine = BindToNumber}),
    Typed<NumberText>("to_char to_varchar", "N, string -> string; string, string -> string", {.refine = BindNumberText}),
    Typed<BinaryText>("to_char to_varchar", "binary, string -> string"),
});
// clang-format on

}  // namespace

std::span<const Function> NumberFormats() { return kNumberFormats; }

}  // namespace bergy::spark
