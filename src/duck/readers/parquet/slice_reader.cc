#include "duck/readers/parquet/slice_reader.h"

#include <algorithm>
#include <duckdb/storage/buffer_manager.hpp>
#include <duckdb/storage/table/column_segment.hpp>
#include <parquet_multi_file_info.hpp>
#include <utility>

#include "duck/readers/parquet/faster_decoders.h"
#include "duck/readers/parquet/schema.h"
#include "duck/readers/parquet/staged_columns.h"

namespace bergy {
namespace {

// Even one row costs a page or two, and a dictionary.
constexpr double kLeastShare = 0.2;

// Long values are given fewer rows at a time.
constexpr idx_t kMostBlockBytes = 8 << 20;

std::string NameOf(const duckdb::ColumnIndex& column) {
  std::string name = std::to_string(column.GetPrimaryIndex()) + '(';
  for (const duckdb::ColumnIndex& field : column.GetChildIndexes()) name += NameOf(field);
  return name + ')';
}

}  // namespace

std::string Slice::Name(const duckdb::ColumnIndex& column) const {
  return fmt::format("{} {} {}", group, rows.first, NameOf(column));
}

// DuckDB's readers of the columns of one row group. Each only moves forward.
class SliceReader::Decoders {
 public:
  Decoders(const OpenParquetFile& file, idx_t group) : places_(file.decoder->column_ids.size()) {
    file.decoder->InitializeScan(file.context, state(), group);
    UseFasterDecoders(*file.decoder, state());
    // Prefetching is off, so this has no I/O for us to run or wait for.
    duckdb::ParquetReadGlobalState whole(nullptr);
    file.decoder->ScheduleIO(file.context, whole, scan_);
    for (const duckdb::ParquetScanFilter& each : state().scan_filters) {
      const duckdb::Value null(state().GetColumnReader(each.filter_idx).Type());
      drops_null_.push_back(
          !each.filter.Cast<duckdb::ExpressionFilter>().EvaluateWithConstant(file.context, null));
    }
  }

  // Whether a Bloom filter, or what the query has found so far, rules the group out. Then there is
  // nothing to read.
  bool is_excluded() const { return scan_.scan_state.row_groups_skipped > 0; }

  // These give a value for each of `rows`, but only the chosen ones need be right.
  void Select(size_t slot, RowRange rows, const duckdb::SelectionVector& chosen, idx_t count,
              duckdb::Vector& values) {
    duckdb::ColumnReaderInput input = MoveTo(slot, rows, values);
    if (count < rows.size())
      return state().GetColumnReader(slot).Select(input, values, chosen, count);
    if (const idx_t read = state().GetColumnReader(slot).Read(input, values); read != count)
      throw Corrupt("a column has {} values where its row group has {} rows", read, count);
  }

  void Filter(size_t slot, RowRange rows, duckdb::SelectionVector& chosen, idx_t& count,
              duckdb::Vector& values) {
    const auto filter = std::ranges::find(state().scan_filters, duckdb::ProjectionIndex(slot),
                                          &duckdb::ParquetScanFilter::filter_idx);
    // A first filter may skip a page by its header or its dictionary, and then sees NULLs for it.
    const bool is_first = !chosen.IsSet() && drops_null_[filter - state().scan_filters.begin()];
    duckdb::ColumnReaderInput input = MoveTo(slot, rows, values);
    state().GetColumnReader(slot).Filter(input, values, filter->filter, *filter->filter_state,
                                         chosen, count, is_first);
  }

 private:
  duckdb::ParquetReaderScanState& state() { return scan_.scan_state; }

  duckdb::ColumnReaderInput MoveTo(size_t slot, RowRange rows, duckdb::Vector& values) {
    if (const idx_t place = std::exchange(places_[slot], rows.end); place < rows.first)
      state().GetColumnReader(slot).Skip(rows.first - place);
    duckdb::FlatVector::SetSize(values, rows.size());
    state().define_buf.zero();
    state().repeat_buf.zero();
    return {rows.size(), state().define_buf.ptr, state().repeat_buf.ptr};
  }

  duckdb::ParquetReadLocalState scan_;
  std::vector<idx_t> places_;     // the next row of each
  std::vector<bool> drops_null_;  // for each filter
};

struct SliceReader::Column {
  bool is_stored() const { return schema.schema_type == duckdb::ParquetColumnSchemaType::COLUMN; }

  const duckdb::ColumnIndex& needed;
  const duckdb::ParquetColumnSchema& schema;
  const duckdb::ExpressionFilter* filter = nullptr;
  std::optional<PackedFilter> packed_filter;

  // Of the slice.
  std::shared_ptr<const PackedColumn> packed;
  duckdb::buffer_ptr<duckdb::DictionaryEntry> dictionary;
  bool is_staged = false;
  idx_t rows_read = 0;

  // Of the block.
  duckdb::TableFilterState* untested = nullptr;
  duckdb::SelectionVector codes;
};

// Some rows of a block: all, while `rows` is not set.
struct SliceReader::Chosen {
  duckdb::SelectionVector rows;
  idx_t count = 0;
};

SliceReader::SliceReader(const OpenParquetFile& file) : file_(file) {
  const duckdb::ParquetReader& decoder = *file.decoder;
  columns_.reserve(decoder.column_indexes.size());
  for (const duckdb::ColumnIndex& index : decoder.column_indexes)
    columns_.push_back({index, decoder.root_schema->children[index.GetPrimaryIndex()]});
  if (!decoder.filters) return;
  for (const auto& entry : *decoder.filters) {
    filtered_.push_back(entry.GetIndex());
    columns_[entry.GetIndex()].filter = &entry.Filter().Cast<duckdb::ExpressionFilter>();
  }
  filter_order_.emplace(*decoder.filters);
}

SliceReader::~SliceReader() = default;

bool SliceReader::IsBefore(const Slice& slice) const {
  return slice_ != nullptr && slice_->group == slice.group && slice_->rows.end <= slice.rows.first;
}

SliceReader::Decoders& SliceReader::DecodersIn(std::unique_ptr<Decoders>& place) const {
  if (!place) place = std::make_unique<Decoders>(file_, slice_->group);
  return *place;
}

void SliceReader::Start(const Slice& slice) {
  if (!IsBefore(slice)) {
    decoders_.reset();
    packers_.reset();
  }
  slice_ = &slice;
  range_ = row_ = 0;
  idx_t wanted = 0;
  for (const RowRange& range : slice.wanted) wanted += range.size();
  for (size_t slot = 0; slot < columns_.size(); ++slot) {
    Column& column = columns_[slot];
    if (column.is_stored()) FindOrPack(slot);
    if (!column.packed) continue;
    column.dictionary = column.packed->NewDictionary();
    if (column.dictionary && !column.codes.IsSet()) column.codes.Initialize(kBlockRows);
    if (column.filter == nullptr) continue;
    if (!column.packed_filter)
      column.packed_filter.emplace(file_.context, *column.filter, column.schema.type);
    column.packed_filter->Begin(column.dictionary.get(), wanted);
  }
  Stage();
}

void SliceReader::Stage() {
  const duckdb_parquet::RowGroup& group =
      file_.decoder->GetFileMetadata()->row_groups[slice_->group];
  std::vector<const duckdb::ParquetColumnSchema*> decoded;
  int64_t row_bytes = 1;
  for (Column& column : columns_) {
    column.is_staged = false;
    const bool is_decoded = column.is_stored() && !column.packed;
    decoded.push_back(is_decoded && column.filter == nullptr ? &column.schema : nullptr);
    if (is_decoded) row_bytes += DecodedBytes(column.schema, group) / group.num_rows;
  }
  const idx_t memory = duckdb::BufferManager::GetBufferManager(file_.context).GetMaxMemory();
  most_rows_ =
      std::max<idx_t>(std::min(kMostBlockBytes, memory / 64) / row_bytes, RowBits::kWordRows);
  for (std::vector<size_t>& slots : SplitIntoStages(file_.context, decoded, group)) {
    Decoders decoders(file_, slice_->group);
    if (decoders.is_excluded()) return;
    duckdb::vector<LogicalType> types;
    for (const size_t slot : slots) {
      types.push_back(columns_[slot].schema.type);
      columns_[slot].is_staged = true;
    }
    auto staged = std::make_unique<StagedColumns>(
        file_.context, types, slice_->rows, [&](RowRange rows, duckdb::DataChunk& out) {
          for (size_t i = 0; i < slots.size(); ++i)
            decoders.Select(slots[i], rows, {}, rows.size(), out.data[i]);
        });
    stages_.emplace_back(std::move(slots), std::move(staged));
  }
}

void SliceReader::FindOrPack(size_t slot) {
  Column& column = columns_[slot];
  const std::string name = slice_->Name(column.needed);
  column.packed = file_.cache.Find<PackedColumn>(name);
  if (column.packed) return;

  const duckdb_parquet::RowGroup& group =
      file_.decoder->GetFileMetadata()->row_groups[slice_->group];
  const int64_t row_bytes = DecodedBytes(column.schema, group) / group.num_rows + 1;
  file_.cache.KeepIfWanted(name, row_bytes * static_cast<int64_t>(slice_->rows.size()),
                           [&](int64_t most_bytes) { return Pack(slot, most_bytes); });
}

// Text that repeats, or shares its start, may be far longer than the footer suggests.
FileCache::Made SliceReader::Pack(size_t slot, int64_t most_bytes) {
  Decoders& packers = DecodersIn(packers_);
  if (packers.is_excluded()) return {};
  const LogicalType& type = columns_[slot].schema.type;
  duckdb::DataChunk block;
  block.Initialize(file_.context, {type});
  idx_t row = slice_->rows.first;
  const auto next = [&](idx_t count) -> const duckdb::Vector& {
    block.Reset();
    row += count;
    packers.Select(slot, {row - count, row}, {}, count, block.data[0]);
    return block.data[0];
  };
  const idx_t rows = slice_->rows.size();
  const auto packed = std::make_shared<PackedColumn>(type, rows, next, most_bytes);
  if (packed->rows() < rows)
    return {nullptr, static_cast<int64_t>(packed->bytes() * rows / packed->rows())};
  columns_[slot].packed = packed;
  return {packed, packed->bytes()};
}

bool SliceReader::Next(duckdb::DataChunk& rows) {
  while (range_ < slice_->wanted.size()) {
    const RowRange range = slice_->wanted[range_];
    const idx_t first = std::max(row_, range.first);
    row_ = std::min({range.end, first + most_rows_,
                     first + kBlockRows - (first - slice_->rows.first) % kBlockRows});
    if (row_ == range.end) ++range_;
    if (Read({first, row_}, rows)) return true;
  }
  Finish();
  return false;
}

void SliceReader::Finish() {
  stages_.clear();
  for (Column& column : columns_) {
    const idx_t rows = std::exchange(column.rows_read, 0);
    if (column.packed) {
      file_.counts.values_cached += static_cast<int64_t>(rows);
    } else if (column.is_stored() && rows > 0) {
      file_.counts.values_decoded += static_cast<int64_t>(rows);
      const double share = static_cast<double>(rows) / static_cast<double>(slice_->rows.size());
      file_.cache.NoteDecoded(slice_->Name(column.needed), std::max(share, kLeastShare));
    }
    column.packed.reset();
    column.dictionary.reset();
  }
}

bool SliceReader::Read(RowRange rows, duckdb::DataChunk& out) {
  const RowRange in_slice{rows.first - slice_->rows.first, rows.end - slice_->rows.first};
  RowBits bits(rows.size());
  bits.Drop(file_.deleted, file_.group_starts[slice_->group] + rows.first);
  for (const size_t slot : filtered_) {
    Column& column = columns_[slot];
    if (column.packed && column.packed_filter)
      column.untested = column.packed_filter->Narrow(*column.packed, in_slice, bits);
  }
  const auto is_packed = [](const Column& column) { return column.packed != nullptr; };
  if (bits.none() ||
      (!std::ranges::all_of(columns_, is_packed) && DecodersIn(decoders_).is_excluded())) {
    return false;
  }
  Chosen chosen;
  chosen.count = bits.List(listed_, chosen.rows);

  if (filter_order_) {
    const duckdb::AdaptiveFilterState timing = filter_order_->BeginFilter();
    for (const idx_t place : filter_order_->GetPermutation()) {
      const size_t slot = filtered_[place];
      Column& column = columns_[slot];
      if (chosen.count == 0) break;
      if (!column.packed) {
        decoders_->Filter(slot, rows, chosen.rows, chosen.count, out.data[slot]);
        column.rows_read += rows.size();
      } else if (column.untested != nullptr) {
        Unpack(column, in_slice, {{}, rows.size()}, out.data[slot]);
        duckdb::ColumnSegment::FilterSelection(chosen.rows, out.data[slot], *column.untested,
                                               rows.size(), chosen.count);
      }
    }
    filter_order_->EndFilter(timing);
  }
  if (chosen.count == 0) {
    out.Reset();
    return false;
  }

  const bool is_whole = chosen.count == rows.size();
  if (is_whole) chosen.rows = {};
  for (const auto& [slots, staged] : stages_) {
    const duckdb::DataChunk& values = staged->At(in_slice);
    for (size_t i = 0; i < slots.size(); ++i) out.data[slots[i]].Reference(values.data[i]);
  }
  for (size_t slot = 0; slot < columns_.size(); ++slot) {
    Column& column = columns_[slot];
    duckdb::Vector& values = out.data[slot];
    if (column.packed || column.filter == nullptr) column.rows_read += rows.size();
    if (column.packed) {
      if (!is_whole || column.untested == nullptr) Unpack(column, in_slice, chosen, values);
      continue;
    }
    if (column.filter == nullptr && !column.is_staged)
      decoders_->Select(slot, rows, chosen.rows, chosen.count, values);
    if (!is_whole) values.Slice(chosen.rows, chosen.count);
  }
  out.SetChildCardinality(chosen.count);
  return true;
}

void SliceReader::Unpack(Column& column, RowRange rows, const Chosen& chosen,
                         duckdb::Vector& values) {
  if (!column.packed->IsCoded(rows))
    return column.packed->ReadValues(rows, chosen.rows, chosen.count, values);
  column.packed->ReadCodes(rows, chosen.rows, chosen.count, column.codes);
  values.Dictionary(column.dictionary, column.codes, chosen.count);
}

}  // namespace bergy
