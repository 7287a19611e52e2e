#include "iceberg/write/parquet/statistics.h"

#include <parquet/schema.h>

#include <cmath>

#include "base/text.h"

namespace bergy {
namespace {

constexpr size_t kCutLength = 64;  // in characters, or bytes

// Only a decimal's are not the spec's bytes.
std::string PlainBytes(const Literal& value, const Type& type,
                       const parquet::ColumnDescriptor& column) {
  if (type.kind != Type::Kind::kDecimal) return ToBytes(value, type);
  if (column.physical_type() == parquet::Type::FIXED_LEN_BYTE_ARRAY)
    return BigEndianBytes(value.unscaled(), column.type_length());
  return LittleEndianBytes(value.unscaled()).substr(0, GetTypeByteSize(column.physical_type()));
}

Literal FromPlainBytes(std::string bytes, const Type& type,
                       const parquet::ColumnDescriptor& column) {
  if (type.kind == Type::Kind::kDecimal &&
      column.physical_type() != parquet::Type::FIXED_LEN_BYTE_ARRAY) {
    std::ranges::reverse(bytes);
  }
  return FromBytes(bytes, type);
}

bool IsZero(const Literal& value) { return value.If<double>() != nullptr && value.real() == 0; }

// Whether a bound that was cut short is cut shorter still in the manifest.
bool OutlastsMode(const Literal& bound, const Leaf& leaf, MetricsMode mode) {
  if (mode.kind != MetricsMode::Kind::kTruncate) return false;
  if (leaf.type.kind == Type::Kind::kBinary)
    return std::cmp_greater(bound.bytes().size(), mode.length);
  return leaf.type.kind == Type::Kind::kString &&
         std::cmp_greater(Utf8Length(bound.bytes()), mode.length);
}

}  // namespace

parquet::EncodedStatistics ToStatistics(const LeafSummary& summary, const Leaf& leaf,
                                        const parquet::ColumnDescriptor& column) {
  parquet::EncodedStatistics statistics;
  statistics.set_null_count(summary.nulls);
  statistics.set_is_signed(column.sort_order() == parquet::SortOrder::SIGNED);
  statistics.all_null_value = summary.nulls == summary.values;
  // Bounds leave NaN out, so readers that rank it highest would skip it under `x > 5`. And those of
  // a variant or a shape are not those of its bytes.
  if (summary.least.is_null() || summary.nans > 0 || leaf.type.kind >= Type::Kind::kVariant)
    return statistics;

  // Parquet asks for bounds that hold both zeros.
  std::string least = PlainBytes(IsZero(summary.least) ? -0.0 : summary.least, leaf.type, column);
  std::string greatest =
      PlainBytes(IsZero(summary.greatest) ? 0.0 : summary.greatest, leaf.type, column);
  const bool is_string = leaf.type.kind == Type::Kind::kString;
  const auto cut = [&](std::string& bytes) {
    if (bytes.size() <= kLongestStatistic || column.physical_type() != parquet::Type::BYTE_ARRAY)
      return false;
    bytes.resize(is_string ? Utf8Prefix(bytes, kCutLength).size() : kCutLength);
    return true;
  };
  const bool is_least_cut = cut(least);
  const bool is_greatest_cut = cut(greatest);
  const auto upper = is_greatest_cut ? NextAfterPrefix(greatest, is_string) : greatest;
  if (!upper || upper->size() > kLongestStatistic) return statistics;
  statistics.set_min(std::move(least)).set_max(*upper);
  statistics.is_min_value_exact = !is_least_cut;
  statistics.is_max_value_exact = !is_greatest_cut;
  return statistics;
}

parquet::EncodedStatistics StatisticsOf(const parquet::ColumnChunkMetaData& chunk,
                                        const parquet::ColumnDescriptor& column) {
  const std::shared_ptr<parquet::EncodedStatistics> found = chunk.encoded_statistics();
  parquet::EncodedStatistics statistics = found ? *found : parquet::EncodedStatistics();
  statistics.set_is_signed(column.sort_order() == parquet::SortOrder::SIGNED);
  return statistics;
}

std::optional<LeafSummary> ToSummary(const parquet::EncodedStatistics& statistics, int64_t rows,
                                     const Leaf& leaf, MetricsMode mode,
                                     const parquet::ColumnDescriptor& column,
                                     const ColumnMetrics* of_file) {
  LeafSummary summary{.values = rows, .nulls = statistics.null_count};
  if (mode.kind == MetricsMode::Kind::kNone) return summary;
  if (!statistics.has_null_count || summary.nulls < 0 || summary.nulls > rows) return std::nullopt;
  if (summary.nulls == rows) return summary;
  // Parquet does not count NaNs.
  if (leaf.type.is_floating() && (of_file == nullptr || of_file->nans != 0)) return std::nullopt;
  if (mode.kind == MetricsMode::Kind::kCounts || leaf.type.kind >= Type::Kind::kVariant)
    return summary;

  if (!statistics.has_min || !statistics.has_max) return std::nullopt;
  summary.least = FromPlainBytes(statistics.min(), leaf.type, column);
  summary.greatest = FromPlainBytes(statistics.max(), leaf.type, column);
  if (summary.least.is_null() || summary.greatest < summary.least ||
      (statistics.is_min_value_exact == false && !OutlastsMode(summary.least, leaf, mode)) ||
      (statistics.is_max_value_exact == false && !OutlastsMode(summary.greatest, leaf, mode))) {
    return std::nullopt;
  }
  // Nor does it tell which zero there is, unless the file has nothing as low as -0.0.
  for (Literal* bound : {&summary.least, &summary.greatest}) {
    if (!IsZero(*bound)) continue;
    if (!of_file->lower || FromBytes(*of_file->lower, leaf.type) < Literal(0.0))
      return std::nullopt;
    *bound = 0.0;
  }
  return summary;
}

}  // namespace bergy
