#include "engine/file_reader.h"

#include <algorithm>
#include <bit>
#include <duckdb/common/multi_file/multi_file_reader.hpp>
#include <duckdb/planner/filter/conjunction_filter.hpp>
#include <duckdb/planner/filter/constant_filter.hpp>
#include <duckdb/planner/filter/optional_filter.hpp>
#include <numeric>
#include <parquet_reader.hpp>

#include "engine/file_system.h"
#include "io/planned_input.h"
#include "io/read_ahead.h"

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

FileColumn Describe(const ParquetColumnSchema& schema, const duckdb_parquet::FileMetaData& footer) {
  // DuckDB folds the groups that wrap a list or a map into one; the outermost has the name and id.
  const auto index =
      schema.parent_schema_index.IsValid() ? schema.parent_schema_index : schema.schema_index;
  const duckdb_parquet::SchemaElement& element = footer.schema[index.GetIndex()];
  FileColumn column{std::nullopt, element.name, schema.type,
                    schema.type_info == duckdb::ParquetExtraTypeInfo::UNIT_NS};
  if (element.__isset.field_id) column.id = FieldId{element.field_id};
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

bool AnyColumn(const std::vector<FileColumn>& columns, const auto& test) {
  return std::ranges::any_of(columns, [&](const FileColumn& column) {
    return test(column) || AnyColumn(column.children, test);
  });
}

// Adds where a row group stores the leaves of `column`.
void AddChunks(const ParquetColumnSchema& column, const duckdb_parquet::RowGroup& group,
               std::vector<ByteRange>& ranges) {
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

// DuckDB forgets about NULLs when it tests IS DISTINCT FROM against a row group's statistics.
bool HasDistinctFrom(const duckdb::TableFilter& filter) {
  switch (filter.filter_type) {
    case duckdb::TableFilterType::CONSTANT_COMPARISON:
      return filter.Cast<duckdb::ConstantFilter>().comparison_type ==
             duckdb::ExpressionType::COMPARE_DISTINCT_FROM;
    case duckdb::TableFilterType::OPTIONAL_FILTER:
      return HasDistinctFrom(*filter.Cast<duckdb::OptionalFilter>().child_filter);
    case duckdb::TableFilterType::CONJUNCTION_AND:
    case duckdb::TableFilterType::CONJUNCTION_OR:
      return std::ranges::any_of(
          static_cast<const duckdb::ConjunctionFilter&>(filter).child_filters,
          [](const auto& child) { return HasDistinctFrom(*child); });
    default:
      return false;
  }
}

// Puts the file's path in whatever `work` throws, if the file is the cause.
template <typename Work>
decltype(auto) Reading(const std::string& path, const Work& work) {
  const std::string context = "cannot read " + path;
  try {
    return work();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kCancelled) throw;
    throw error.Within(context);
  } catch (const std::exception& exception) {
    const duckdb::ErrorData data(exception);
    if (data.Type() == duckdb::ExceptionType::OUT_OF_MEMORY ||
        data.Type() == duckdb::ExceptionType::INTERRUPT)
      throw;
    const Error error = FromDuck(data);
    const ErrorCode code = error.code() == ErrorCode::kInvalid ? ErrorCode::kCorrupt : error.code();
    throw Error(code, "{}: {}", context, WithLocations(error.what()));
  }
}

}  // namespace

struct FileReader::Impl {
  duckdb::ClientContext& context;
  std::string path;
  std::shared_ptr<InputFile> file;
  std::shared_ptr<PlannedInput> planned;  // `file` again, if reading it takes requests
  std::unique_ptr<duckdb::ParquetReader> parquet;
  std::vector<FileColumn> columns;
  int64_t row_count = 0;

  std::vector<size_t> read;  // the positions in `columns` of those that are decoded
  std::vector<Projection> projections;
  duckdb::vector<LogicalType> types;

  // The place of a column among those that are decoded.
  size_t Slot(size_t column) const { return std::ranges::find(read, column) - read.begin(); }

  void Open(int64_t recorded_rows) {
    duckdb::ParquetOptions options;
    options.can_have_nan = true;
    parquet = std::make_unique<duckdb::ParquetReader>(context, LendFile(*file, path), options);
    const duckdb_parquet::FileMetaData& footer = *parquet->GetFileMetadata();
    for (const ParquetColumnSchema& column : parquet->root_schema->children) {
      columns.push_back(Describe(column, footer));
    }
    for (const duckdb_parquet::RowGroup& group : footer.row_groups) {
      if (group.num_rows < 0 || group.num_rows > footer.num_rows - row_count) {
        throw Corrupt("its row groups have more rows than the file");
      }
      if (group.columns.size() != footer.row_groups[0].columns.size()) {
        throw Corrupt("its row groups have different columns");
      }
      row_count += group.num_rows;
    }
    if (row_count < recorded_rows) {
      throw Corrupt("it has {} of the {} rows that its manifest records", row_count, recorded_rows);
    }
  }

  void Project(const std::vector<Field>& fields, const Constants& constants,
               const NameMapping* mapping) {
    if (mapping == nullptr &&
        !AnyColumn(columns, [](const FileColumn& c) { return c.id.has_value(); })) {
      throw Invalid("its columns have no field ids, and the table has no name mapping")
          .WithHint("set table property schema.name-mapping.default");
    }
    parquet->AddVirtualColumn(duckdb::MultiFileReader::COLUMN_IDENTIFIER_FILE_ROW_NUMBER);
    columns.push_back({kPositionId, "", LogicalType::BIGINT});
    for (const Field& field : fields) {
      types.push_back(ToDuck(field.type));
      const Projection& projection = projections.emplace_back(field, columns, constants, mapping);
      if (projection.source() && Slot(*projection.source()) == read.size()) {
        read.push_back(*projection.source());
      }
    }
    // With no column to read, positions are the cheapest way to count the rows.
    if (read.empty()) read.push_back(columns.size() - 1);
    for (const size_t column : read) {
      parquet->column_ids.emplace_back(column);
      parquet->column_indexes.emplace_back(column);
    }
  }

  void PlanReads() const {
    for (const duckdb_parquet::RowGroup& group : parquet->GetFileMetadata()->row_groups) {
      std::vector<ByteRange> ranges;
      for (const size_t column : read) {
        AddChunks(parquet->root_schema->children[column], group, ranges);
      }
      planned->AddPart(std::move(ranges));
    }
  }

  // DuckDB would trust statistics that Iceberg's rules do not.
  bool CanTrustStatistics(size_t column) const {
    const ParquetColumnSchema& schema = parquet->root_schema->children[column];
    if (schema.schema_type != duckdb::ParquetColumnSchemaType::COLUMN) return true;
    if (schema.type_info == duckdb::ParquetExtraTypeInfo::IMPALA_TIMESTAMP) return false;
    // A Bloom filter tells -0.0 from 0.0, and DuckDB looks bytes up by their escaped text.
    const bool misses_in_bloom =
        schema.type.IsFloating() || schema.type.id() == LogicalTypeId::BLOB;
    return std::ranges::none_of(parquet->GetFileMetadata()->row_groups, [&](const auto& group) {
      const duckdb_parquet::ColumnMetaData& chunk = group.columns[schema.column_index].meta_data;
      // The old fields for bounds order bytes as if signed.
      const bool old_bounds = chunk.statistics.__isset.min && !chunk.statistics.__isset.min_value;
      return (misses_in_bloom && chunk.__isset.bloom_filter_offset) ||
             (old_bounds && schema.parquet_type >= duckdb_parquet::Type::BYTE_ARRAY);
    });
  }
};

FileReader::FileReader(duckdb::ClientContext& context, FileIO& io, const ContentFile& file,
                       const std::vector<Field>& fields, const Constants& constants,
                       const NameMapping* mapping) {
  if (file.format != kParquet) {
    throw Unsupported("cannot read {}: {} files are not supported", file.path, file.format);
  }
  if (file.key_metadata && !file.key_metadata->empty()) {
    throw Unsupported("{} is encrypted, which is not supported", file.path);
  }
  impl_ = std::make_unique<Impl>(context, file.path, io.OpenWithHint(file.path, file.size));
  const int64_t size = impl_->file->size();
  if (Workers fetchers = io.Fetchers(file.path);
      fetchers.count > 1 && FirstRead(file.path, size) < size) {
    impl_->file = impl_->planned = std::make_shared<PlannedInput>(impl_->file, std::move(fetchers));
  }
  Reading(file.path, [&] {
    impl_->Open(file.record_count);
    impl_->Project(fields, constants, mapping);
    if (impl_->planned) impl_->PlanReads();
  });
}

FileReader::~FileReader() = default;

bool FileReader::Stores(FieldId id) const {
  return AnyColumn(impl_->columns, [&](const FileColumn& column) { return column.id == id; });
}

bool FileReader::TryFilter(size_t index, const duckdb::TableFilter& filter) {
  const Projection& projection = impl_->projections[index];
  if (!projection.is_exact() || impl_->types[index].IsNested() || HasDistinctFrom(filter) ||
      !impl_->CanTrustStatistics(*projection.source())) {
    return false;
  }
  auto& filters = impl_->parquet->filters;
  if (!filters) filters = duckdb::make_uniq<duckdb::TableFilterSet>();
  return filters->filters.try_emplace(impl_->Slot(*projection.source()), filter.Copy()).second;
}

void FileReader::Skip(const PositionSet& positions, const PositionSet* only) {
  std::vector<uint64_t> hidden = positions.ToBits(impl_->row_count);
  if (only != nullptr) {
    std::ranges::transform(hidden, only->ToBits(impl_->row_count), hidden.begin(),
                           [](uint64_t skipped, uint64_t wanted) { return skipped | ~wanted; });
  }
  impl_->parquet->deletion_filter = duckdb::make_uniq<BitmapFilter>(std::move(hidden));
}

idx_t FileReader::parts() const { return impl_->parquet->NumRowGroups(); }

struct FileReader::Cursor::State {
  Impl& file;
  duckdb::ParquetReaderScanState scan;
  duckdb::DataChunk decoded;
  duckdb::DataChunk rows;
  idx_t part = 0;
  idx_t end_part = 0;

  // A scan is of one row group. If it went on to the next, DuckDB would skip there the rows that it
  // had yet to skip at the end of this one.
  void StartPart() {
    if (part < end_part) file.parquet->InitializeScan(file.context, scan, {part});
  }

  bool Decode() {
    while (part < end_part) {
      if (file.context.interrupted) throw Error(ErrorCode::kCancelled, "interrupted");
      file.parquet->Scan(file.context, scan, decoded);
      if (!scan.finished && decoded.size() > 0) return true;
      if (!scan.finished) continue;
      if (file.planned) file.planned->Release(part);
      ++part;
      StartPart();
    }
    return false;
  }
};

FileReader::Cursor::Cursor(FileReader& reader, idx_t first_part, idx_t end_part)
    : state_(std::make_unique<State>(*reader.impl_)) {
  Impl& file = state_->file;
  duckdb::vector<LogicalType> decoded_types;
  for (const size_t column : file.read) decoded_types.push_back(file.columns[column].type);
  state_->decoded.Initialize(file.context, decoded_types);
  state_->rows.Initialize(file.context, file.types);
  state_->part = first_part;
  state_->end_part = end_part;
  Reading(file.path, [&] { state_->StartPart(); });
}

FileReader::Cursor::~Cursor() = default;

duckdb::DataChunk* FileReader::Cursor::Next() {
  Impl& file = state_->file;
  duckdb::DataChunk& decoded = state_->decoded;
  duckdb::DataChunk& rows = state_->rows;
  return Reading(file.path, [&]() -> duckdb::DataChunk* {
    if (!state_->Decode()) return nullptr;
    rows.Reset();
    for (size_t i = 0; i < file.projections.size(); ++i) {
      const std::optional<size_t> source = file.projections[i].source();
      file.projections[i].Apply(source ? &decoded.data[file.Slot(*source)] : nullptr, rows.data[i],
                                decoded.size());
    }
    rows.SetCardinality(decoded.size());
    return &rows;
  });
}

}  // namespace bergy
