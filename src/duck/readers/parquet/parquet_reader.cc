#include <algorithm>
#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <map>
#include <mutex>
#include <parquet_reader.hpp>
#include <span>

#include "duck/readers/file_system.h"
#include "duck/readers/format_reader.h"
#include "duck/readers/parquet/page_index.h"
#include "duck/readers/parquet/schema.h"
#include "duck/readers/parquet/slice_reader.h"
#include "iceberg/io/reading/parquet_pages.h"
#include "iceberg/io/reading/planned_input.h"
#include "iceberg/io/reading/read_ahead.h"

namespace bergy {
namespace {

using duckdb::ParquetColumnSchema;

using Ranges = std::vector<RowRange>;  // in order

Ranges Intersect(const Ranges& left, const Ranges& right) {
  Ranges both;
  for (auto a = left.begin(), b = right.begin(); a != left.end() && b != right.end();) {
    const RowRange common{std::max(a->first, b->first), std::min(a->end, b->end)};
    if (common.first < common.end) both.push_back(common);
    ++(a->end < b->end ? a : b);
  }
  return both;
}

bool HasList(const ParquetColumnSchema& column) {
  return column.max_repeat > 0 || std::ranges::any_of(column.children, HasList);
}

// Roughly, once it is parsed.
int64_t BytesOf(const duckdb::ParquetFileMetadataCache& footer) {
  const size_t rows = footer.metadata->row_groups.size() + 1;
  return static_cast<int64_t>(rows * footer.metadata->schema.size() *
                                  sizeof(duckdb_parquet::ColumnChunk) +
                              3 * footer.footer_size);
}

// Finds the rows that may pass the filters, and hands them out in slices.
class ParquetReader final : public FormatReader {
 public:
  explicit ParquetReader(FormatSource source)
      : open_{source.context, FileCache(source.context, source.path, *source.file), source.counts} {
    const int64_t size = source.file->size();
    if (source.fetchers.count > 1 && FirstRead(source.path, size) < size) {
      planned_ = std::make_shared<PlannedInput>(source.file, std::move(source.fetchers));
      near_from_ = size - FirstRead(source.path, size);
    }
    file_ = std::make_unique<CheckedParquet>(planned_ ? planned_ : source.file);
    OpenDecoder(source.path);
    const duckdb_parquet::FileMetaData& footer = *open_.decoder->GetFileMetadata();
    for (const duckdb_parquet::RowGroup& group : groups()) {
      if (group.num_rows < 0 || group.num_rows > footer.num_rows - row_count_) {
        throw Corrupt("its row groups have more rows than the file");
      }
      if (group.columns.size() != groups()[0].columns.size()) {
        throw Corrupt("its row groups have different columns");
      }
      open_.group_starts.push_back(row_count_);
      row_count_ += group.num_rows;
    }
    RequireRows(row_count_, source.recorded_rows);
  }

  std::vector<FileColumn> Columns() const override {
    std::vector<FileColumn> columns;
    for (const ParquetColumnSchema& column : open_.decoder->root_schema->children) {
      columns.push_back(Describe(column, *open_.decoder->GetFileMetadata()));
    }
    return columns;
  }

  void Select(const std::vector<duckdb::ColumnIndex>& columns) override {
    duckdb::ParquetReader& decoder = *open_.decoder;
    decoder.AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
    for (const duckdb::ColumnIndex& column : columns) {
      decoder.column_ids.emplace_back(column.GetPrimaryIndex());
      decoder.column_indexes.push_back(column);
      selected_.push_back(&decoder.root_schema->children[column.GetPrimaryIndex()]);
    }
    for (const duckdb_parquet::RowGroup& group : groups()) {
      std::vector<ByteRange> ranges;
      for (size_t slot = 0; slot < columns.size(); ++slot)
        AddChunks(*selected_[slot], columns[slot], group, ranges);
      file_->AddChunks(ranges);
    }
  }

  bool TryFilter(size_t slot, const duckdb::TableFilter& filter) override {
    if (!CanTrustStatistics(*selected_[slot])) return false;
    auto& filters = open_.decoder->filters;
    if (!filters) filters = duckdb::make_uniq<duckdb::TableFilterSet>();
    const duckdb::ProjectionIndex place(slot);
    if (filters->HasFilter(place)) return false;
    filters->SetFilterByColumnIndex(place, filter.Cast<duckdb::ExpressionFilter>().Copy());
    open_.decoder->filter_global_indices.emplace_back(slot);
    return true;
  }

  void Skip(PositionSet positions, const PositionSet* only) override {
    std::vector<uint64_t>& hidden = open_.deleted = positions.ToBits(row_count_);
    if (only != nullptr) {
      std::ranges::transform(hidden, only->ToBits(row_count_), hidden.begin(),
                             [](uint64_t skipped, uint64_t wanted) { return skipped | ~wanted; });
    }
  }

  void Prepare() override {
    // To skip the rows of a list takes as long as to read them.
    const bool is_shared =
        std::ranges::none_of(selected_, [](auto* each) { return HasList(*each); });
    for (idx_t group = 0; group < groups().size(); ++group) {
      const size_t first = slices_.size();
      const Ranges wanted = RowsThatMayPass(group);
      const auto rows = static_cast<idx_t>(groups()[group].num_rows);
      for (idx_t row = 0; row < rows && !wanted.empty(); row += kSliceRows) {
        const RowRange range{row, std::min(row + kSliceRows, rows)};
        Ranges within = Intersect(wanted, {range});
        if (within.empty()) continue;
        if (is_shared || slices_.size() == first) part_starts_.push_back(slices_.size());
        slices_.push_back({group, range, std::move(within)});
      }
      ++open_.counts.row_groups;
      if (slices_.size() == first) ++open_.counts.row_groups_skipped;
      if (planned_ && slices_.size() > first) PlanFetch(std::span(slices_).subspan(first));
    }
    part_starts_.push_back(slices_.size());
  }

  idx_t parts() const override { return part_starts_.size() - 1; }

  idx_t PartAt(int64_t row) const override {
    const auto is_before = [&](size_t slice) {
      return slice < slices_.size() && std::cmp_less(open_.group_starts[slices_[slice].group], row);
    };
    return std::ranges::partition_point(part_starts_, is_before) - part_starts_.begin();
  }

  std::unique_ptr<Cursor> Start(idx_t first_part, idx_t end_part) override {
    return std::make_unique<Slices>(*this, part_starts_[first_part], part_starts_[end_part]);
  }

 private:
  class Slices final : public Cursor {
   public:
    Slices(ParquetReader& file, size_t first, size_t end) : file_(file), next_(first), end_(end) {}

    bool Decode(duckdb::DataChunk& rows) override {
      if (!reader_ && next_ == end_) return false;
      if (!reader_) reader_ = file_.BeginSlice(file_.slices_[next_]);
      if (!reader_->Next(rows)) file_.EndSlice(file_.slices_[next_++], std::move(reader_));
      return true;
    }

   private:
    ParquetReader& file_;
    size_t next_;
    size_t end_;
    std::unique_ptr<SliceReader> reader_;
  };

  // A row group's part of `planned_`.
  struct Fetched {
    size_t part = 0;
    size_t unread_slices = 0;
  };

  const std::vector<duckdb_parquet::RowGroup>& groups() const {
    return open_.decoder->GetFileMetadata()->row_groups;
  }

  void OpenDecoder(const std::string& path) {
    using Footer = duckdb::shared_ptr<duckdb::ParquetFileMetadataCache>;
    constexpr std::string_view kName = "footer";
    duckdb::ParquetOptions options;
    options.can_have_nan = true;
    const auto known = open_.cache.Find<Footer>(kName);
    open_.decoder = std::make_unique<duckdb::ParquetReader>(open_.context, LendFile(*file_, path),
                                                            options, known ? *known : nullptr);
    const Footer& footer = open_.decoder->metadata;
    if (!known) open_.cache.Offer(kName, {std::make_shared<Footer>(footer), BytesOf(*footer)});
    ReadAsStored(*open_.decoder->root_schema);
  }

  Ranges RowsThatMayPass(idx_t group) const {
    Ranges rows = {{0, static_cast<idx_t>(groups()[group].num_rows)}};
    if (!open_.decoder->filters || rows[0].size() == 0) return rows;
    std::vector<std::pair<const ParquetColumnSchema*, BoundsTest>> undecided;
    for (const auto& entry : *open_.decoder->filters) {
      const ParquetColumnSchema& column = *selected_[entry.GetIndex()];
      const BoundsTest test(open_.context, entry.Filter().Cast<duckdb::ExpressionFilter>(),
                            column.type);
      const auto bounds = column.Stats(*open_.decoder->GetFileMetadata(), duckdb::ParquetOptions(),
                                       group, groups()[group].columns);
      const BoundsTest::Rows passing = bounds ? test.Test(*bounds) : BoundsTest::Rows::kAll;
      if (passing == BoundsTest::Rows::kNone) return {};
      if (passing == BoundsTest::Rows::kSome) undecided.emplace_back(&column, test);
    }
    for (const auto& [column, test] : undecided) {
      if (const auto index = PageIndexOf(group, *column))
        rows = Intersect(rows, PagesThatMayPass(*index, test));
    }
    return rows;
  }

  // Null if there is none, or it would take a request of its own.
  std::shared_ptr<const PageIndex> PageIndexOf(idx_t group,
                                               const ParquetColumnSchema& column) const {
    if (column.schema_type != duckdb::ParquetColumnSchemaType::COLUMN) return nullptr;
    const duckdb_parquet::ColumnChunk& chunk = groups()[group].columns[column.column_index];
    if (!PageIndex::IsIn(chunk) || chunk.column_index_offset < near_from_) return nullptr;
    const std::string name = fmt::format("index {} {}", group, column.column_index);
    if (auto known = open_.cache.Find<PageIndex>(name)) return known;
    auto index = std::make_shared<PageIndex>(*file_, column, chunk, groups()[group].num_rows);
    open_.cache.Offer(name, {index, index->bytes()});
    return index;
  }

  Ranges PagesThatMayPass(const PageIndex& index, const BoundsTest& test) const {
    Ranges rows;
    int64_t skipped = 0;
    for (const PageIndex::Page& page : index.pages()) {
      if (test.Test(page.bounds) == BoundsTest::Rows::kNone) {
        ++skipped;
      } else if (!rows.empty() && rows.back().end == page.rows.first) {
        rows.back().end = page.rows.end;
      } else {
        rows.push_back(page.rows);
      }
    }
    open_.counts.pages += std::ssize(index.pages());
    open_.counts.pages_skipped += skipped;
    return rows;
  }

  // For the slices of one row group.
  void PlanFetch(std::span<const Slice> slices) {
    std::vector<ByteRange> ranges;
    for (size_t slot = 0; slot < selected_.size(); ++slot) {
      const duckdb::ColumnIndex& needed = open_.decoder->column_indexes[slot];
      const auto is_cached = [&](const Slice& slice) {
        return open_.cache.Find<PackedColumn>(slice.Name(needed)) != nullptr;
      };
      if (!std::ranges::all_of(slices, is_cached))
        AddChunks(*selected_[slot], needed, groups()[slices[0].group], ranges);
    }
    fetched_.emplace(slices[0].group, Fetched{fetched_.size(), slices.size()});
    planned_->AddPart(std::move(ranges));
  }

  // A reader that has been in the row group has its dictionaries already.
  std::unique_ptr<SliceReader> BeginSlice(const Slice& slice) {
    std::unique_ptr<SliceReader> reader;
    if (const std::scoped_lock lock(mutex_); !idle_.empty()) {
      std::ranges::partition(idle_, [&](const auto& each) { return !each->IsBefore(slice); });
      reader = std::move(idle_.back());
      idle_.pop_back();
    }
    if (!reader) reader = std::make_unique<SliceReader>(open_);
    reader->Start(slice);
    return reader;
  }

  void EndSlice(const Slice& slice, std::unique_ptr<SliceReader> reader) {
    std::unique_lock lock(mutex_);
    idle_.push_back(std::move(reader));
    if (!planned_ || --fetched_.at(slice.group).unread_slices > 0) return;
    lock.unlock();
    planned_->Release(fetched_.at(slice.group).part);
  }

  // DuckDB would trust statistics that Iceberg's rules do not.
  bool CanTrustStatistics(const ParquetColumnSchema& schema) const {
    if (schema.schema_type != duckdb::ParquetColumnSchemaType::COLUMN) return true;
    // A Bloom filter tells -0.0 from 0.0, and DuckDB looks bytes up by their escaped text.
    const bool misses_in_bloom =
        schema.type.IsFloating() || schema.type.id() == LogicalTypeId::BLOB;
    return std::ranges::none_of(groups(), [&](const auto& group) {
      const duckdb_parquet::ColumnMetaData& chunk = group.columns[schema.column_index].meta_data;
      // The old fields for bounds order bytes as if signed.
      const bool old_bounds = chunk.statistics.__isset.min && !chunk.statistics.__isset.min_value;
      return (misses_in_bloom && chunk.__isset.bloom_filter_offset) ||
             (old_bounds && schema.parquet_type >= duckdb_parquet::Type::BYTE_ARRAY);
    });
  }

  std::unique_ptr<CheckedParquet> file_;
  std::shared_ptr<PlannedInput> planned_;  // under `file_`, if reading it takes requests
  int64_t near_from_ = 0;                  // the bytes from here on take none
  OpenParquetFile open_;
  int64_t row_count_ = 0;
  std::vector<const ParquetColumnSchema*> selected_;
  std::vector<Slice> slices_;
  std::vector<size_t> part_starts_;  // among the slices, and then their number

  std::mutex mutex_;
  std::map<idx_t, Fetched> fetched_;  // by row group
  std::vector<std::unique_ptr<SliceReader>> idle_;
};

}  // namespace

std::unique_ptr<FormatReader> OpenParquet(FormatSource source) {
  return std::make_unique<ParquetReader>(std::move(source));
}

}  // namespace bergy
