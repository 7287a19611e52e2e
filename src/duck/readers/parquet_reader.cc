#include <algorithm>
#include <bit>
#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/parallel/async_result.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <parquet_multi_file_info.hpp>
#include <parquet_reader.hpp>

#include "duck/readers/file_system.h"
#include "duck/readers/format_reader.h"
#include "iceberg/io/reading/parquet_pages.h"
#include "iceberg/io/reading/planned_input.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/spec/limits.h"

namespace bergy {
namespace {

using duckdb::ParquetColumnSchema;

// Hides deleted rows before any column is decoded.
class BitmapFilter final : public duckdb::DeleteFilter {
 public:
  explicit BitmapFilter(std::vector<uint64_t> deleted) : deleted_(std::move(deleted)) {}

  idx_t Filter(duckdb::row_t start, idx_t count, duckdb::SelectionVector& kept) override {
    const auto first = static_cast<idx_t>(start);
    idx_t row = 0;
    while (row < count && BitsFrom(first + row, count - row) == 0) row += 64;
    if (row >= count) return count;

    kept.Initialize(STANDARD_VECTOR_SIZE);
    duckdb::sel_t* out = kept.data();
    for (row = 0; row < count; row += 64) {
      uint64_t live = ~BitsFrom(first + row, count - row) & LowBits(count - row);
      for (; live != 0; live &= live - 1) *out++ = row + std::countr_zero(live);
    }
    return out - kept.data();
  }

 private:
  static uint64_t LowBits(idx_t count) {
    return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
  }

  uint64_t Word(idx_t index) const { return index < deleted_.size() ? deleted_[index] : 0; }

  uint64_t BitsFrom(idx_t position, idx_t count) const {
    const UInt128 pair = (UInt128{Word(position / 64 + 1)} << 64) | Word(position / 64);
    return static_cast<uint64_t>(pair >> (position % 64)) & LowBits(count);
  }

  std::vector<uint64_t> deleted_;
};

// DuckDB would turn nanoseconds in UTC, variants and shapes into types of its own, and cut INT96 to
// microseconds. This has it give them as they are stored. Returns whether the column's type
// changed.
bool ReadAsStored(ParquetColumnSchema& column) {
  using Kind = duckdb::ParquetColumnSchemaType;
  if (column.schema_type == Kind::GEOMETRY) {
    column.children.clear();
    column.parquet_type = duckdb_parquet::Type::BYTE_ARRAY;
    column.schema_type = Kind::COLUMN;
    column.type = LogicalType::BLOB;
    return true;
  }
  if (column.type.id() == LogicalTypeId::TIMESTAMP_TZ_NS) {
    column.type = LogicalType::TIMESTAMP_NS;
    return true;
  }
  if (column.type_info == duckdb::ParquetExtraTypeInfo::IMPALA_TIMESTAMP) {
    column.type = LogicalType::BLOB;
    return true;
  }
  bool changed = column.schema_type == Kind::VARIANT;
  for (ParquetColumnSchema& child : column.children) changed = ReadAsStored(child) || changed;
  if (!changed) return false;
  column.schema_type = Kind::COLUMN;
  if (column.type.id() == LogicalTypeId::LIST) {
    column.type = LogicalType::LIST(column.children[0].type);
  } else if (column.type.id() == LogicalTypeId::MAP) {
    column.type = LogicalType::MAP(column.children[0].type);
  } else {
    duckdb::child_list_t<LogicalType> fields;
    for (const ParquetColumnSchema& child : column.children)
      fields.emplace_back(duckdb::Identifier(child.name), child.type);
    column.type = LogicalType::STRUCT(std::move(fields));
  }
  return true;
}

FileColumn Describe(const ParquetColumnSchema& schema, const duckdb_parquet::FileMetaData& footer) {
  // DuckDB folds the groups that wrap a list or a map into one; the outermost has the name and id.
  const auto index =
      schema.parent_schema_index.IsValid() ? schema.parent_schema_index : schema.schema_index;
  const duckdb_parquet::SchemaElement& element = footer.schema[index.GetIndex()];
  FileColumn column{std::nullopt, element.name, schema.type,
                    schema.type_info == duckdb::ParquetExtraTypeInfo::UNIT_NS};
  column.is_utc = element.logicalType.TIMESTAMP.isAdjustedToUTC;
  column.is_int96 = schema.type_info == duckdb::ParquetExtraTypeInfo::IMPALA_TIMESTAMP;
  if (element.__isset.field_id && element.field_id >= 0) column.id = FieldId{element.field_id};
  const bool is_map = schema.type.id() == LogicalTypeId::MAP;
  for (const ParquetColumnSchema& child : is_map ? schema.children[0].children : schema.children) {
    column.children.push_back(Describe(child, footer));
  }
  if (schema.type.id() == LogicalTypeId::LIST) {
    // By Parquet's rules for old lists, this repeated group is no wrapper but the element itself.
    const duckdb_parquet::SchemaElement& group = footer.schema[schema.schema_index.GetIndex()];
    column.children[0].is_sole_field =
        group.num_children == 1 && !group.__isset.converted_type &&
        (&group == &element || group.name == "array" || group.name == element.name + "_tuple");
  }
  return column;
}

// Adds where a row group stores the leaves of `column`.
void AddChunks(const ParquetColumnSchema& column, const duckdb_parquet::RowGroup& group,
               std::vector<ByteRange>& ranges) {
  if (column.max_repeat > kMostNestedLists)
    throw Unsupported("a column has arrays or maps more than {} deep", kMostNestedLists);
  for (const ParquetColumnSchema& child : column.children) AddChunks(child, group, ranges);
  if (!column.children.empty() || column.schema_type != duckdb::ParquetColumnSchemaType::COLUMN ||
      column.column_index >= group.columns.size()) {
    return;
  }
  const duckdb_parquet::ColumnMetaData& chunk = group.columns[column.column_index].meta_data;
  // Some writers put 0 for no dictionary.
  const bool has_dictionary =
      chunk.__isset.dictionary_page_offset && chunk.dictionary_page_offset > 0;
  ranges.push_back({has_dictionary ? chunk.dictionary_page_offset : chunk.data_page_offset,
                    chunk.total_compressed_size});
}

// Drives DuckDB's reader. A part is a row group.
class ParquetReader final : public FormatReader {
 public:
  explicit ParquetReader(FormatSource source) : context_(source.context) {
    const int64_t size = source.file->size();
    if (source.fetchers.count > 1 && FirstRead(source.path, size) < size) {
      planned_ = std::make_shared<PlannedInput>(source.file, std::move(source.fetchers));
    }
    file_ = std::make_unique<CheckedParquet>(planned_ ? planned_ : source.file);
    duckdb::ParquetOptions options;
    options.can_have_nan = true;
    parquet_ =
        std::make_unique<duckdb::ParquetReader>(context_, LendFile(*file_, source.path), options);
    ReadAsStored(*parquet_->root_schema);
    const duckdb_parquet::FileMetaData& footer = *parquet_->GetFileMetadata();
    for (const duckdb_parquet::RowGroup& group : footer.row_groups) {
      if (group.num_rows < 0 || group.num_rows > footer.num_rows - row_count_) {
        throw Corrupt("its row groups have more rows than the file");
      }
      if (group.columns.size() != footer.row_groups[0].columns.size()) {
        throw Corrupt("its row groups have different columns");
      }
      row_count_ += group.num_rows;
    }
    RequireRows(row_count_, source.recorded_rows);
  }

  std::vector<FileColumn> Columns() const override {
    std::vector<FileColumn> columns;
    for (const ParquetColumnSchema& column : parquet_->root_schema->children) {
      columns.push_back(Describe(column, *parquet_->GetFileMetadata()));
    }
    return columns;
  }

  void Select(const std::vector<size_t>& columns) override {
    parquet_->AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
    for (const size_t column : columns) {
      parquet_->column_ids.emplace_back(column);
      parquet_->column_indexes.emplace_back(column);
    }
    for (const duckdb_parquet::RowGroup& group : parquet_->GetFileMetadata()->row_groups) {
      std::vector<ByteRange> ranges;
      for (const size_t column : columns) {
        AddChunks(parquet_->root_schema->children[column], group, ranges);
      }
      file_->AddChunks(ranges);
      if (planned_) planned_->AddPart(std::move(ranges));
    }
  }

  bool TryFilter(size_t slot, const duckdb::TableFilter& filter) override {
    if (!CanTrustStatistics(parquet_->column_indexes[slot].GetPrimaryIndex())) {
      return false;
    }
    auto& filters = parquet_->filters;
    if (!filters) filters = duckdb::make_uniq<duckdb::TableFilterSet>();
    const duckdb::ProjectionIndex place(slot);
    if (filters->HasFilter(place)) return false;
    filters->SetFilterByColumnIndex(place, filter.Cast<duckdb::ExpressionFilter>().Copy());
    parquet_->filter_global_indices.emplace_back(slot);
    return true;
  }

  void Skip(PositionSet positions, const PositionSet* only) override {
    std::vector<uint64_t> hidden = positions.ToBits(row_count_);
    if (only != nullptr) {
      std::ranges::transform(hidden, only->ToBits(row_count_), hidden.begin(),
                             [](uint64_t skipped, uint64_t wanted) { return skipped | ~wanted; });
    }
    parquet_->deletion_filter = duckdb::make_uniq<BitmapFilter>(std::move(hidden));
  }

  idx_t parts() const override { return parquet_->NumRowGroups(); }

  std::unique_ptr<Cursor> Start(idx_t first_part, idx_t end_part) override {
    return std::make_unique<Groups>(*this, first_part, end_part);
  }

 private:
  class Groups final : public Cursor {
   public:
    Groups(ParquetReader& file, idx_t first, idx_t end) : file_(file), group_(first), end_(end) {
      StartGroup();
    }

    bool Decode(duckdb::DataChunk& rows) override {
      while (group_ < end_) {
        const duckdb::AsyncResult result =
            file_.parquet_->Scan(file_.context_, whole_, scan_, rows);
        if (result.GetResultType() != duckdb::AsyncResultType::FINISHED) return true;
        if (file_.planned_) file_.planned_->Release(group_);
        ++group_;
        StartGroup();
      }
      return false;
    }

   private:
    // Prefetching is off, so the reader never has I/O for us to run or wait for.
    void StartGroup() {
      if (group_ == end_) return;
      file_.parquet_->InitializeScan(file_.context_, scan_.scan_state, group_);
      file_.parquet_->ScheduleIO(file_.context_, whole_, scan_);
    }

    ParquetReader& file_;
    duckdb::ParquetReadGlobalState whole_{nullptr};
    duckdb::ParquetReadLocalState scan_;
    idx_t group_;
    idx_t end_;
  };

  // DuckDB would trust statistics that Iceberg's rules do not.
  bool CanTrustStatistics(size_t column) const {
    const ParquetColumnSchema& schema = parquet_->root_schema->children[column];
    if (schema.schema_type != duckdb::ParquetColumnSchemaType::COLUMN) return true;
    // A Bloom filter tells -0.0 from 0.0, and DuckDB looks bytes up by their escaped text.
    const bool misses_in_bloom =
        schema.type.IsFloating() || schema.type.id() == LogicalTypeId::BLOB;
    return std::ranges::none_of(parquet_->GetFileMetadata()->row_groups, [&](const auto& group) {
      const duckdb_parquet::ColumnMetaData& chunk = group.columns[schema.column_index].meta_data;
      // The old fields for bounds order bytes as if signed.
      const bool old_bounds = chunk.statistics.__isset.min && !chunk.statistics.__isset.min_value;
      return (misses_in_bloom && chunk.__isset.bloom_filter_offset) ||
             (old_bounds && schema.parquet_type >= duckdb_parquet::Type::BYTE_ARRAY);
    });
  }

  duckdb::ClientContext& context_;
  std::unique_ptr<CheckedParquet> file_;
  std::shared_ptr<PlannedInput> planned_;  // under `file_`, if reading it takes requests
  std::unique_ptr<duckdb::ParquetReader> parquet_;
  int64_t row_count_ = 0;
};

}  // namespace

std::unique_ptr<FormatReader> OpenParquet(FormatSource source) {
  return std::make_unique<ParquetReader>(std::move(source));
}

}  // namespace bergy
