#include "duck/readers/int96.h"

#include "base/bytes.h"
#include "base/calendar.h"
#include "base/error.h"
#include "duck/scan/as_stored.h"

namespace bergy {

int64_t ReadInt96(std::string_view bytes, const Field& field) {
  constexpr int64_t kNanosPerMicro = 1000;
  constexpr int64_t kEpoch = 2'440'588 * kMicrosPerDay;  // from the first Julian day
  const auto nanos = LoadLittleEndian<int64_t>(bytes);
  const auto day = LoadLittleEndian<int32_t>(bytes.substr(sizeof nanos));
  const int64_t rest = nanos % kNanosPerMicro;
  Int128 value = Int128{day} * kMicrosPerDay + nanos / kNanosPerMicro - kEpoch;
  // Spark counts from the first Julian day in 64 bits, which overflow for its latest times.
  if (value < INT64_MIN && value + kEpoch >= INT64_MIN) value += Int128{1} << 64;
  const bool keeps_nanos = field.type.needs_v3();
  if (keeps_nanos) value = value * kNanosPerMicro + rest;
  if (value <= -INT64_MAX || value >= INT64_MAX) {
    throw Invalid("column {}: a time of Julian day {} does not fit in type {}", field.name, day,
                  ToString(field.type));
  }
  if (rest != 0 && !keeps_nanos && IsAsStored(field)) {
    throw Invalid("column {}: a time on {} would lose its nanoseconds", field.name,
                  FormatDate(day - kEpoch / kMicrosPerDay))
        .WithHint(
            "give it type TIMESTAMPTZ_NS, with --types or with read_parquet's types, and CAST "
            "that if microseconds will do");
  }
  return static_cast<int64_t>(value);
}

}  // namespace bergy
