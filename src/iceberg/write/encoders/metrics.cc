#include "iceberg/write/encoders/metrics.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <set>

#include "base/bytes.h"
#include "base/text.h"
#include "iceberg/write/encoders/array_values.h"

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

// The least and greatest of some values, kept as integers that order as they do.
template <typename Value>
class Extremes {
 public:
  explicit Extremes(const arrow::Array& /*array*/) {}

  void Add(Value value) {
    Key key{};
    if constexpr (std::is_same_v<Value, double>) {
      if (std::isnan(value)) return void(++nans_);
      key = Flipped(std::bit_cast<int64_t>(value));
    } else {
      key = value;
    }
    least_ = std::min(least_, key);
    greatest_ = std::max(greatest_, key);
  }

  void Report(LeafSummary& summary) const {
    summary.nans = nans_;
    if (least_ > greatest_) return;
    summary.least = ValueOf(least_);
    summary.greatest = ValueOf(greatest_);
  }

 private:
  using Key = std::conditional_t<std::is_same_v<Value, double>, int64_t, Value>;

  static int64_t Flipped(int64_t bits) { return bits ^ ((bits >> 63) & INT64_MAX); }

  static Literal ValueOf(Key key) {
    if constexpr (std::is_same_v<Value, double>) return std::bit_cast<double>(Flipped(key));
    return Literal(key);
  }

  Key least_ = std::numeric_limits<Key>::max();
  Key greatest_ = std::numeric_limits<Key>::min();
  int64_t nans_ = 0;
};

// Most values are ruled out by their first 16 bytes, as one number, with no call of memcmp.
template <>
class Extremes<std::string_view> {
 public:
  explicit Extremes(const arrow::Array& array) {
    if (const auto& bytes = array.data()->buffers.back()) end_ = std::string_view(*bytes).end();
  }

  void Add(std::string_view value) {
    const UInt128 start = StartOf(value);
    if (start > least_start_ && start < greatest_start_) return;
    if (!found_ || value < least_) std::tie(least_, least_start_) = std::pair(value, start);
    if (!found_ || value > greatest_)
      std::tie(greatest_, greatest_start_) = std::pair(value, start);
    found_ = true;
  }

  void Report(LeafSummary& summary) const {
    if (!found_) return;
    summary.least = least_;
    summary.greatest = greatest_;
  }

 private:
  UInt128 StartOf(std::string_view value) const {
    if (value.empty()) return 0;
    const size_t size = std::min<size_t>(value.size(), 16);
    std::array<uint64_t, 2> words{};
    end_ - value.data() >= 16 ? std::memcpy(words.data(), value.data(), 16)
                              : std::memcpy(words.data(), value.data(), size);
    const UInt128 all = UInt128{__builtin_bswap64(words[0])} << 64 | __builtin_bswap64(words[1]);
    return all & (~UInt128{0} << (128 - (8 * size)));
  }

  const char* end_ = nullptr;  // of the buffer that holds the values
  bool found_ = false;
  std::string_view least_;
  std::string_view greatest_;
  UInt128 least_start_ = 0;
  UInt128 greatest_start_ = 0;
};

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

std::vector<FieldId> MetricsForCopying(const Schema& schema) {
  std::vector<FieldId> ids;
  ForEachField(schema.fields, [&](const FieldPath& path) {
    if (path.back()->type.is_floating() && !IsRepeated(path)) ids.push_back(path.back()->id);
  });
  return ids;
}

LeafSummary Summarize(const arrow::Array& array, int64_t first, int64_t end) {
  return WithValues(array, [&](const auto& value_at) {
    Extremes<decltype(value_at(0))> extremes(array);
    int64_t nulls = 0;
    if (array.null_count() == 0) {
      for (int64_t row = first; row < end; ++row) extremes.Add(value_at(row));
    } else {
      for (int64_t row = first; row < end; ++row)
        IsNullAt(*array.data(), row) ? void(++nulls) : extremes.Add(value_at(row));
    }
    LeafSummary summary{.values = end - first, .nulls = nulls};
    extremes.Report(summary);
    return summary;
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
