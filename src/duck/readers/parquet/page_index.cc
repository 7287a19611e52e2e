#include "duck/readers/parquet/page_index.h"

#include <thrift/protocol/TCompactProtocol.h>
#include <thrift/transport/TBufferTransports.h>

#include <duckdb/storage/statistics/numeric_stats.hpp>
#include <parquet_statistics.hpp>

namespace bergy {
namespace {

using duckdb::StatsInfo;

template <typename Struct>
Struct ReadStruct(const InputFile& file, int64_t offset, int32_t length) {
  using Buffer = duckdb_apache::thrift::transport::TMemoryBuffer;
  if (offset < 0 || length <= 0 || length > file.size() - offset)
    throw Corrupt("a page index lies outside it");
  std::string bytes = file.Read(offset, length);
  duckdb_apache::thrift::protocol::TCompactProtocolT<Buffer> protocol(
      std::make_shared<Buffer>(duckdb::data_ptr_cast(bytes.data()), length),
      /*string_limit=*/length, /*container_limit=*/length);
  Struct value;
  value.read(&protocol);
  return value;
}

duckdb::BaseStatistics BoundsOf(const duckdb::ParquetColumnSchema& column,
                                const duckdb_parquet::ColumnIndex& index, size_t page, idx_t rows) {
  const int64_t nulls = page < index.null_counts.size() ? index.null_counts[page] : -1;
  if (index.null_pages[page]) {
    auto bounds = duckdb::BaseStatistics::CreateUnknown(column.type);
    // Some writers call a page null when they only have no bounds for it.
    if (std::cmp_equal(nulls, rows)) bounds.Set(StatsInfo::CANNOT_HAVE_VALID_VALUES);
    return bounds;
  }
  duckdb_parquet::Statistics stored;
  stored.__set_min_value(index.min_values[page]);
  stored.__set_max_value(index.max_values[page]);
  const auto bounds = duckdb::ParquetStatisticsUtils::TransformParquetStatistics(
      column.type, column, stored, /*can_have_nan=*/false);
  bounds->Set(StatsInfo::CAN_HAVE_NULL_AND_VALID_VALUES);
  if (nulls == 0) bounds->Set(StatsInfo::CANNOT_HAVE_NULL_VALUES);
  return std::move(*bounds);
}

}  // namespace

BoundsTest::BoundsTest(duckdb::ClientContext& context, const duckdb::ExpressionFilter& filter,
                       const LogicalType& type)
    : context_(context), filter_(filter) {
  if (!type.IsFloating()) return;
  of_nan_ = Ask(duckdb::BaseStatistics::FromConstant(duckdb::Value("nan").DefaultCastAs(type)));
}

BoundsTest::Rows BoundsTest::Test(const duckdb::BaseStatistics& bounds) const {
  const Rows rows = Ask(bounds);
  return rows == of_nan_.value_or(rows) ? rows : Rows::kSome;
}

BoundsTest::Rows BoundsTest::Ask(const duckdb::BaseStatistics& bounds) const {
  using enum duckdb::FilterPropagateResult;
  const duckdb::FilterPropagateResult result = filter_.CheckStatistics(context_, bounds);
  if (result == FILTER_ALWAYS_FALSE || result == FILTER_FALSE_OR_NULL) return Rows::kNone;
  return result == FILTER_ALWAYS_TRUE ? Rows::kAll : Rows::kSome;
}

bool PageIndex::IsIn(const duckdb_parquet::ColumnChunk& chunk) {
  return chunk.__isset.column_index_offset && chunk.__isset.offset_index_offset &&
         chunk.meta_data.statistics.__isset.min_value;
}

PageIndex::PageIndex(const InputFile& file, const duckdb::ParquetColumnSchema& column,
                     const duckdb_parquet::ColumnChunk& chunk, idx_t rows) {
  const auto index = ReadStruct<duckdb_parquet::ColumnIndex>(file, chunk.column_index_offset,
                                                             chunk.column_index_length);
  const auto places = ReadStruct<duckdb_parquet::OffsetIndex>(file, chunk.offset_index_offset,
                                                              chunk.offset_index_length)
                          .page_locations;
  const size_t count = places.size();
  const auto misfit = [] { return Corrupt("a page index does not fit its row group"); };
  if (count == 0 || places[0].first_row_index != 0 || index.null_pages.size() != count ||
      index.min_values.size() != count || index.max_values.size() != count) {
    throw misfit();
  }
  pages_.reserve(count);
  for (size_t i = 0; i < count; ++i) {
    const RowRange range{static_cast<idx_t>(places[i].first_row_index),
                         i + 1 < count ? places[i + 1].first_row_index : rows};
    if (range.first > range.end) throw misfit();
    pages_.push_back({range, BoundsOf(column, index, i, range.size())});
  }
  bytes_ = static_cast<int64_t>(count * sizeof(Page)) + chunk.column_index_length;
}

}  // namespace bergy
