#include "spark/functions/casts.h"

#include <cmath>

#include "base/calendar.h"
#include "base/calendar_text.h"
#include "base/text.h"
#include "base/utf8_check.h"
#include "spark/functions/kernel.h"
#include "spark/types/cast.h"
#include "spark/types/clock.h"
#include "spark/types/rounding.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using Loop = decltype(Kernel::loop);

// `Whole` is wide enough for the result's type.
template <typename Whole, typename Given>
[[gnu::always_inline]] inline std::optional<Whole> IfFits(const std::optional<Given>& value,
                                                          const Call& call) {
  if (!value || !Fits(*value, call.result)) return std::nullopt;
  return static_cast<Whole>(*value);
}

std::optional<int64_t> TextToInteger(std::string_view text, Call& call) {
  return IfFits<int64_t>(ParseInteger(TrimAll(text)), call);
}

std::optional<double> TextToReal(std::string_view text, Call& call) {
  return ReadReal(TrimAll(text), call.result.kind == kFloat);
}

std::optional<Int128> TextToDecimal(std::string_view text, Call& call) {
  return IfFits<Int128>(ReadDecimal(TrimAll(text), call.result.scale), call);
}

std::optional<int64_t> TextToTime(std::string_view text, Call& call) {
  std::optional<int64_t> time = ReadTime(text);
  return time ? std::optional(TruncateTime(*time, call.result)) : std::nullopt;
}

std::optional<int64_t> TextToTimestamp(std::string_view text, Call& call) {
  return ReadTimestamp(text, call.result, call.zone);
}

std::string_view TextToBinary(std::string_view text) { return text; }

Loop FromText(const DataType& to) {
  if (to.is_integral()) return RunRows<TextToInteger>;
  if (to.is_floating()) return RunRows<TextToReal>;
  if (to.kind == kDecimal) return RunRows<TextToDecimal>;
  if (to.kind == kDate) return RunRows<ReadDate>;
  if (to.kind == kTime) return RunRows<TextToTime>;
  if (to.is_datetime()) return RunRows<TextToTimestamp>;
  return to.kind == kBinary ? RunRows<TextToBinary> : nullptr;
}

std::string_view BooleanText(bool value) { return value ? "true" : "false"; }

std::string RealText(double value, Call& call) {
  return FormatReal(value, call.types[0].kind == kFloat);
}

std::string DecimalText(Decimal value) { return FormatDecimal(value.unscaled, value.scale); }

template <char* (*Put)(char*, int64_t)>
std::string_view TimeText(int64_t value, TextWriter& out) {
  out.EndAt(Put(out.Reserve(kLongestTimestamp), value));
  return out;
}

std::string_view TimestampText(int64_t value, const ClockOf<0>& clock, TextWriter& out) {
  out.EndAt(PutTimestamp(out.Reserve(kLongestTimestamp), clock.Local(value), ' '));
  return out;
}

std::string_view BinaryText(std::string_view bytes, Call& call) {
  if (!IsUtf8(bytes)) Cast(bytes, call.types[0], call.result, call.zone);  // for its error
  return bytes;
}

Loop ToTextFrom(const DataType& from) {
  if (from.kind == kBoolean) return RunRows<BooleanText>;
  if (from.is_floating()) return RunRows<RealText>;
  if (from.kind == kDecimal) return RunRows<DecimalText>;
  if (from.kind == kDate) return RunRows<TimeText<PutDate>>;
  if (from.kind == kTime) return RunRows<TimeText<PutTime>>;
  if (from.kind == kLocal || from.kind == kInstant) return RunRows<TimestampText>;
  return from.kind == kBinary ? RunRows<BinaryText> : nullptr;
}

bool IsNotZero(double value) { return value != 0; }
double SameReal(double value) { return value; }
int32_t SameInteger(bool value) { return value ? 1 : 0; }

[[gnu::always_inline]] inline std::optional<int64_t> RealToInteger(double value, Call& call) {
  return IfFits<int64_t>(WholePartOf(value), call);
}

template <typename Unscaled>
[[gnu::always_inline]] inline std::optional<Unscaled> RealToDecimal(double value, Call& call) {
  if (std::optional<int64_t> quick = QuickRound<Rounding::kHalfUp>(value, call.result.scale))
    return IfFits<Unscaled>(quick, call);
  if (!std::isfinite(value)) return std::nullopt;
  return IfFits<Unscaled>(Rescale(ShortestDecimal(value), call.result.scale), call);
}

Loop FromReal(const DataType& to) {
  if (to.is_integral()) return RunRows<RealToInteger>;
  if (to.is_floating()) return RunRows<SameReal>;
  if (to.kind != kDecimal) return nullptr;
  return to.precision <= kLongDigits ? RunRows<RealToDecimal<int64_t>>
                                     : RunRows<RealToDecimal<Int128>>;
}

template <typename Unscaled>
double DecimalToDouble(Unscaled value, Call& call) {
  return QuickReal({value, call.types[0].scale});
}

double DecimalToFloat(Decimal value) { return ToReal(value, true); }

[[gnu::always_inline]] inline std::optional<int64_t> DecimalToInteger(Decimal value, Call& call) {
  return IfFits<int64_t>(QuickRescale(value, 0, Rounding::kDown), call);
}

template <typename From, typename To>
[[gnu::always_inline]] inline std::optional<To> ExactToDecimal(From value, Call& call) {
  return IfFits<To>(QuickRescale({value, call.types[0].scale}, call.result.scale), call);
}

template <typename From>
Loop ExactToDecimalLoop(const DataType& to) {
  return to.precision <= kLongDigits ? RunRows<ExactToDecimal<From, int64_t>>
                                     : RunRows<ExactToDecimal<From, Int128>>;
}

Loop FromDecimal(const DataType& from, const DataType& to) {
  if (to.is_integral()) return RunRows<DecimalToInteger>;
  if (to.kind == kFloat) return RunRows<DecimalToFloat>;
  if (to.kind != kDouble) return nullptr;
  return from.precision <= kLongDigits ? RunRows<DecimalToDouble<int64_t>>
                                       : RunRows<DecimalToDouble<Int128>>;
}

// Between dates and timestamps.
class TimeConverter {
 public:
  explicit TimeConverter(Call& call)
      : call_(call),
        from_date_(call.types[0].kind == kDate),
        to_date_(call.result.kind == kDate),
        is_plain_((from_date_ || Clock(call.types[0], call.zone).is_plain()) &&
                  (to_date_ || Clock(call.result, call.zone).is_plain())) {}

  [[gnu::always_inline]] std::optional<int64_t> operator()(int64_t value) const {
    constexpr int64_t kModerateDays = 10'000'000;
    if (!is_plain_ || (from_date_ ? std::abs(value) > kModerateDays : !Clock::IsModerate(value)))
      return ConvertTime(value, call_.types[0], call_.result, call_.zone);
    const int64_t micros = from_date_ ? value * kMicrosPerDay : value;
    return to_date_ ? FloorDiv(micros, kMicrosPerDay) : micros;
  }

 private:
  const Call& call_;
  bool from_date_;
  bool to_date_;
  bool is_plain_;
};

[[gnu::always_inline]] inline std::optional<int64_t> TimeToTime(int64_t value,
                                                                const TimeConverter& convert) {
  return convert(value);
}

}  // namespace

Loop FindCastLoop(const DataType& from, const DataType& to) {
  if (from == to) return nullptr;
  if (from.kind == kString) return FromText(to);
  if (to.kind == kString) return ToTextFrom(from);
  if (from.is_numeric() && to.kind == kBoolean) return RunRows<IsNotZero>;
  if (from.kind == kBoolean && (to.is_integral() || to.is_floating())) return RunRows<SameInteger>;
  if (from.is_floating()) return FromReal(to);
  if (from.is_numeric() && to.kind == kDecimal)
    return from.precision <= kLongDigits ? ExactToDecimalLoop<int64_t>(to)
                                         : ExactToDecimalLoop<Int128>(to);
  if (from.kind == kDecimal) return FromDecimal(from, to);
  return from.is_datetime() && to.is_datetime() ? RunRows<TimeToTime> : nullptr;
}

}  // namespace bergy::spark
