#pragma once

#include <duckdb/execution/adaptive_filter.hpp>
#include <memory>
#include <optional>
#include <parquet_reader.hpp>
#include <string>
#include <vector>

#include "duck/readers/file_cache.h"
#include "duck/readers/parquet/packed_filter.h"
#include "duck/readers/read_counts.h"

namespace bergy {

// A row group is read, and cached, in slices of this many rows, so that threads can share it. It is
// a multiple of the usual length of a page, so that as a rule no page is decoded twice.
inline constexpr idx_t kSliceRows = 240'000;

struct Slice {
  // Of its values of a column, in the cache.
  std::string Name(const duckdb::ColumnIndex& column) const;

  idx_t group = 0;
  RowRange rows;                 // in the group
  std::vector<RowRange> wanted;  // of those, in order: the ones that may pass the filters
};

// What the threads that read a file share.
struct OpenParquetFile {
  duckdb::ClientContext& context;
  FileCache cache;
  ReadCounts& counts;
  std::unique_ptr<duckdb::ParquetReader> decoder;  // which has the columns to read, and the filters
  std::vector<idx_t> group_starts;                 // positions in the file
  std::vector<uint64_t> deleted;                   // a bitmap of positions
};

// Gives the rows of slices that are not deleted and that pass the filters. Each column comes from
// the cache, or else is decoded, and then only where the filters before it have left rows.
class SliceReader {
 public:
  explicit SliceReader(const OpenParquetFile& file);
  ~SliceReader();

  // Whether it would go on from where it is.
  bool IsBefore(const Slice& slice) const;

  // `slice` must outlive the reading of it.
  void Start(const Slice& slice);

  // Fills `rows`, which must be empty, with some. False at the end of the slice.
  bool Next(duckdb::DataChunk& rows);

 private:
  class Decoders;
  struct Column;
  struct Chosen;

  Decoders& DecodersIn(std::unique_ptr<Decoders>& place) const;
  void FindOrPack(size_t slot);
  FileCache::Made Pack(size_t slot, int64_t most_bytes);
  void Stage();
  void Finish();

  // False if none of the rows is left.
  bool Read(RowRange rows, duckdb::DataChunk& out);
  static void Unpack(Column& column, RowRange rows, const Chosen& chosen, duckdb::Vector& values);

  const OpenParquetFile& file_;
  std::vector<Column> columns_;
  std::vector<size_t> filtered_;  // slots
  std::optional<duckdb::AdaptiveFilter> filter_order_;
  duckdb::SelectionVector listed_{kBlockRows + RowBits::kWordRows};

  // One that has filtered may give NULLs for pages that it skips, so those that pack are others.
  std::unique_ptr<Decoders> decoders_;
  std::unique_ptr<Decoders> packers_;

  const Slice* slice_ = nullptr;
  idx_t most_rows_ = 0;  // to give at once
  std::vector<std::pair<std::vector<size_t>, std::unique_ptr<class StagedColumns>>> stages_;
  size_t range_ = 0;  // among those wanted
  idx_t row_ = 0;
};

}  // namespace bergy
