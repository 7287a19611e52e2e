#include "iceberg/scan/column_range.h"

#include <algorithm>
#include <limits>
#include <utility>

#include "base/calendar.h"
#include "base/decimal_text.h"
#include "base/text.h"
#include "iceberg/spec/file_formats.h"

namespace bergy {
namespace {

using enum Predicate::Op;

// Whether a test may be true, and whether it may fail to be, of some rows.
struct Outcomes {
  bool may_hold = false;
  bool may_fail = false;
};

Outcomes Swapped(Outcomes outcomes) { return {outcomes.may_fail, outcomes.may_hold}; }

// An unknown bound is null, which the total order puts first: right for a lower bound only.
Outcomes OverValues(Predicate::Op op, const std::vector<Literal>& values, const Literal& lower,
                    const Literal& upper) {
  const auto lower_vs = [&](const Literal& value) { return CompareAsSql(lower, value); };
  const auto upper_vs = [&](const Literal& value) {
    return upper.is_null() ? std::strong_ordering::greater : CompareAsSql(upper, value);
  };
  switch (op) {
    case kNotNull:
      return {true, false};
    case kLess:
      return {lower_vs(values[0]) < 0, upper_vs(values[0]) >= 0};
    case kLessOrEqual:
      return {lower_vs(values[0]) <= 0, upper_vs(values[0]) > 0};
    case kIn: {
      const auto first = std::ranges::partition_point(
          values, [&](const Literal& value) { return lower_vs(value) > 0; });
      const bool inside = first != values.end() && upper_vs(*first) >= 0;
      return {inside, !inside || lower_vs(*first) != 0 || upper_vs(*first) != 0};
    }
    case kStartsWith: {
      const std::string& prefix = values[0].bytes();
      const auto start_vs = [&](const Literal& bound, int if_unknown) {
        return bound.is_null() ? if_unknown : bound.bytes().compare(0, prefix.size(), prefix);
      };
      const int low = start_vs(lower, -1);
      const int high = start_vs(upper, 1);
      return {low <= 0 && high >= 0, low != 0 || high != 0};
    }
    default:
      return Swapped(OverValues(Opposite(op), values, lower, upper));
  }
}

void SetBounds(ColumnRange& range, const std::optional<std::string>& lower,
               const std::optional<std::string>& upper, const Type& type) {
  if (lower) range.lower = FromBytes(*lower, type);
  if (upper) range.upper = FromBytes(*upper, type);
  // Early writers let a NaN spoil either bound, and some order bytes as if they had signs.
  if (range.lower.is_nan() || range.upper.is_nan() ||
      (!range.upper.is_null() && CompareAsSql(range.lower, range.upper) > 0)) {
    range.lower = range.upper = {};
  }
}

// The first day, microsecond or nanosecond of a unit of time, plus `shift`; null if that is out of
// range.
Literal StartOf(int64_t unit, const Transform& transform, const Type& source, int64_t shift) {
  using enum Transform::Kind;
  Int128 start = unit;
  if (transform.kind == kYear) start = DaysFromCivil({1970 + unit});
  if (transform.kind == kMonth) {
    start = DaysFromCivil({1970 + FloorDiv<int64_t>(unit, 12),
                           static_cast<unsigned>(FloorMod<int64_t>(unit, 12) + 1)});
  }
  if (source.kind != Type::Kind::kDate) {
    start *= transform.kind == kHour ? kMicrosPerHour : kMicrosPerDay;
  }
  if (source.needs_v3()) start *= 1000;
  start += shift;
  return start == static_cast<int64_t>(start) ? static_cast<int64_t>(start) : Literal();
}

void WidenTimeUnits(ColumnRange& range, const Transform& transform, const Type& source) {
  // Java has at times put a value from before 1970 in the unit after the right one, or before it.
  const auto unit = [](const Literal& bound) {
    const int64_t* number = bound.If<int64_t>();
    return number != nullptr && std::in_range<int32_t>(*number) ? std::optional(*number)
                                                                : std::nullopt;
  };
  const std::optional<int64_t> first = unit(range.lower);
  const std::optional<int64_t> last = unit(range.upper);
  range.lower = first ? StartOf(*first - (*first <= 0 ? 1 : 0), transform, source, 0) : Literal();
  range.upper = last ? StartOf(*last + (*last < -1 ? 2 : 1), transform, source, -1) : Literal();
}

void WidenTruncated(ColumnRange& range, int32_t width, const Type& source) {
  if (const auto* text = range.upper.If<std::string>()) {
    // No byte of UTF-8 is as great as FF.
    range.upper = source.kind == Type::Kind::kString ? Literal(*text + '\xFF')
                                                     : NextAfterPrefix(*text, false);
  } else if (const auto* unscaled = range.upper.If<Int128>()) {
    range.upper = *unscaled < PowerOfTen(kMostDigits) ? *unscaled + (width - 1) : Literal();
  } else if (source.is_counted()) {
    // Java wraps the least values around to just under the greatest, of an int or of a long.
    const int64_t* upper = range.upper.If<int64_t>();
    const auto just_under = [&](int64_t most) { return *upper <= most && *upper > most - width; };
    if (upper == nullptr || just_under(std::numeric_limits<int32_t>::max()) ||
        just_under(std::numeric_limits<int64_t>::max())) {
      range.lower = range.upper = {};
    } else {
      range.upper = *upper + (width - 1);
    }
  }
}

// Java takes the bounds of an ORC file's timestamps from ORC's statistics. Those may stop at
// milliseconds, and it has recorded them in microseconds for a column of nanoseconds.
void WidenOrcTimestamps(ColumnRange& range, const Type& type) {
  constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
  const int64_t* lower = range.lower.If<int64_t>();
  const int64_t* upper = range.upper.If<int64_t>();
  const int64_t millisecond = type.needs_v3() ? 1'000'000 : 1000;
  const auto may_be_micros = [&](const int64_t* bound) {
    return bound == nullptr || (*bound <= kMost / 1000 && *bound >= -kMost / 1000 - 1);
  };
  if (type.needs_v3() && may_be_micros(lower) && may_be_micros(upper)) {
    range.lower = range.upper = {};
  } else if (upper != nullptr && *upper % millisecond == 0 && *upper <= kMost - millisecond) {
    range.upper = *upper + (millisecond - 1);
  }
}

}  // namespace

Match Evaluate(const Predicate& test, const ColumnRange& range) {
  Outcomes all;
  const auto add = [&](Outcomes more) {
    all = {all.may_hold || more.may_hold, all.may_fail || more.may_fail};
  };
  if (range.nulls) add({test.op == kIsNull, test.op != kIsNull});
  if (range.nans) {
    const Literal nan = std::numeric_limits<double>::quiet_NaN();
    add(OverValues(test.op, test.values, nan, nan));
  }
  if (range.values) add(OverValues(test.op, test.values, range.lower, range.upper));
  return !all.may_hold ? Match::kNone : all.may_fail ? Match::kSome : Match::kAll;
}

ColumnRange RangeOfMetrics(const ColumnMetrics* metrics, const Type& type) {
  ColumnRange range{.nans = type.is_floating()};
  if (metrics == nullptr) return range;
  range.nulls = metrics->nulls != 0;
  range.nans = range.nans && metrics->nans != 0;
  SetBounds(range, metrics->lower, metrics->upper, type);
  if (metrics->values > 0 && metrics->nulls >= 0 && metrics->nulls <= metrics->values &&
      !metrics->lower && !metrics->upper) {
    const int64_t present = *metrics->values - *metrics->nulls;
    range.nans = range.nans && present != 0;
    range.values = present != 0 && !(type.is_floating() && present == metrics->nans);
  }
  return range;
}

ColumnRange RangeInFile(const ContentFile& file, FieldId column, const Type& type) {
  const ColumnMetrics* metrics = file.FindMetrics(column);
  ColumnRange range = RangeOfMetrics(metrics, type);
  // A writer may count a field only in the rows where the struct around it is not null.
  if (metrics != nullptr && metrics->values && metrics->values < file.record_count) {
    range.nulls = true;
  }
  if (type.is_counted() && type.kind >= Type::Kind::kTimestamp && file.format == kOrc) {
    WidenOrcTimestamps(range, type);
  }
  return range;
}

ColumnRange RangeOfSummary(const PartitionSummary& summary, const Type& type) {
  ColumnRange range{summary.contains_null, type.is_floating() && summary.contains_nan != false};
  // No bounds means no values, unless that would leave the manifest with no partitions at all.
  range.values = summary.lower || summary.upper || !(range.nulls || summary.contains_nan == true);
  SetBounds(range, summary.lower, summary.upper, type);
  return range;
}

ColumnRange RangeOfValue(const Literal& value) {
  if (value.is_null() || value.is_nan()) return {value.is_null(), value.is_nan(), false};
  return {false, false, true, value, value};
}

ColumnRange RangeOfSource(ColumnRange partition, const Transform& transform, const Type& source) {
  using enum Transform::Kind;
  if (transform.kind == kVoid || !CanTransform(transform, source)) {
    return {.nans = source.is_floating()};
  }
  if (transform.kind == kBucket) partition.lower = partition.upper = {};
  if (transform.kind == kTruncate) WidenTruncated(partition, transform.width, source);
  if (transform.is_temporal()) WidenTimeUnits(partition, transform, source);
  return partition;
}

}  // namespace bergy
