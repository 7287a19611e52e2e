#include "iceberg/write/encoders/metrics.h"

#include <algorithm>
#include <cmath>
#include <set>

#include "base/bytes.h"
#include "base/text.h"

namespace bergy {
namespace {

using Kind = MetricsMode::Kind;

// Takes the primitives of each level before any that lie deeper within it.
void TakeLeaves(const std::vector<Field>& fields, size_t limit, std::set<FieldId>& taken) {
  for (const Field& field : fields) {
    if (!field.type.is_nested() && taken.size() < limit) taken.insert(field.id);
  }
  for (const Field& field : fields) TakeLeaves(field.type.fields, limit, taken);
}

bool IsSortedBy(const SortOrder& order, FieldId id) {
  return std::ranges::any_of(order.fields, [&](const SortField& field) {
    const Transform& transform = field.transform;
    return field.source_id == id &&
           (transform.kind == Transform::Kind::kIdentity ||
            transform.kind == Transform::Kind::kTruncate || transform.is_temporal());
  });
}

// For short strings, a call of memcmp costs more than its work.
inline bool Precedes(std::string_view a, std::string_view b) {
  const size_t common = std::min(a.size(), b.size());
  if (common < 8 || common > 32) return a < b;
  // The last word may overlap the one before it.
  for (size_t i = 0;; i = std::min(i + 8, common - 8)) {
    const auto ours = LoadLittleEndian<uint64_t>({&a[i], 8});
    const auto theirs = LoadLittleEndian<uint64_t>({&b[i], 8});
    if (ours != theirs) return __builtin_bswap64(ours) < __builtin_bswap64(theirs);
    if (i == common - 8) return a.size() < b.size();
  }
}

template <typename T>
bool Precedes(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) {
    if (a == b) return std::signbit(a) && !std::signbit(b);
  }
  return a < b;
}

}  // namespace

MetricsModes MetricsModesOf(const TableMetadata& metadata) {
  const Properties& properties = metadata.properties;
  const std::vector<Field>& fields = metadata.schema().fields;
  const MetricsMode usual =
      ParseMetricsMode(GetText(properties, property::kDefaultMetrics)).value();
  const MetricsMode for_sorting =
      usual.kind >= Kind::kTruncate ? usual : MetricsMode{Kind::kTruncate, 16};
  const bool applies_to_all = properties.contains(property::kDefaultMetrics.name);
  std::set<FieldId> inferred;
  TakeLeaves(fields, GetInteger(properties, property::kInferredMetrics), inferred);

  MetricsModes modes;
  for (const Leaf& leaf : Leaves(fields)) {
    if (const auto chosen = FindText(properties, property::kColumnMetrics, leaf.name)) {
      modes[leaf.id] = ParseMetricsMode(*chosen).value();
    } else if (IsSortedBy(metadata.sort_order(), leaf.id)) {
      modes[leaf.id] = for_sorting;
    } else {
      modes[leaf.id] = applies_to_all || inferred.contains(leaf.id) ? usual : MetricsMode{};
    }
  }
  return modes;
}

LeafSummary Summarize(const arrow::Array& array) {
  return WithValues(array, [&](const auto& value_at) {
    using Value = decltype(value_at(0));
    const int64_t count = array.length();
    const int64_t nulls = array.null_count();
    int64_t nans = 0;
    bool found = false;
    Value least{};
    Value greatest{};
    for (int64_t row = 0; row < count; ++row) {
      if (nulls > 0 && array.IsNull(row)) continue;
      const Value value = value_at(row);
      if constexpr (std::is_same_v<Value, double>) {
        if (std::isnan(value)) {
          ++nans;
          continue;
        }
      }
      if (!found || Precedes(value, least)) least = value;
      if (!found || Precedes(greatest, value)) greatest = value;
      found = true;
    }
    return LeafSummary{.values = count,
                       .nulls = nulls,
                       .nans = nans,
                       .least = found ? Literal(least) : Literal(),
                       .greatest = found ? Literal(greatest) : Literal()};
  });
}

void Merge(LeafSummary& into, LeafSummary other) {
  into.size += other.size;
  into.values += other.values;
  into.nulls += other.nulls;
  into.nans += other.nans;
  if (other.least.is_null()) return;
  if (into.least.is_null() || other.least < into.least) into.least = std::move(other.least);
  if (other.greatest > into.greatest) into.greatest = std::move(other.greatest);
}

ColumnMetrics ToMetrics(const Leaf& leaf, const LeafSummary& summary, MetricsMode mode) {
  ColumnMetrics metrics{.id = leaf.id};
  if (summary.size > 0) metrics.size = summary.size;
  if (leaf.repeated) return metrics;
  metrics.values = summary.values;
  metrics.nulls = summary.nulls;
  if (leaf.type.is_floating()) metrics.nans = summary.nans;
  // The bounds of a variant or a shape are not those of its bytes.
  if (mode.kind == Kind::kCounts || summary.least.is_null() ||
      leaf.type.kind >= Type::Kind::kVariant) {
    return metrics;
  }

  const bool is_string = leaf.type.kind == Type::Kind::kString;
  const bool truncates =
      mode.kind == Kind::kTruncate && (is_string || leaf.type.kind == Type::Kind::kBinary);
  const auto prefix = [&](std::string_view bytes) {
    if (!truncates) return std::string(bytes);
    return std::string(is_string ? Utf8Prefix(bytes, mode.length) : bytes.substr(0, mode.length));
  };
  metrics.lower = prefix(ToBytes(summary.least, leaf.type));
  const std::string greatest = ToBytes(summary.greatest, leaf.type);
  metrics.upper = prefix(greatest);
  if (metrics.upper != greatest) metrics.upper = NextAfterPrefix(*metrics.upper, is_string);
  return metrics;
}

}  // namespace bergy
