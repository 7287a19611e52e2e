#include "duck/readers/file_reader.h"

#include <algorithm>

#include "duck/readers/file_system.h"
#include "duck/readers/format_reader.h"
#include "iceberg/spec/file_formats.h"

namespace bergy {
namespace {

bool AnyColumn(const std::vector<FileColumn>& columns, const auto& test) {
  return std::ranges::any_of(columns, [&](const FileColumn& column) {
    return test(column) || AnyColumn(column.children, test);
  });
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

auto OpenerOf(const ContentFile& file) {
  if (file.key_metadata && !file.key_metadata->empty()) {
    throw Unsupported("{} is encrypted, which is not supported", file.path);
  }
  if (file.format == kParquet) return OpenParquet;
  if (file.format == kOrc) return OpenOrc;
  if (file.format == kAvro) return OpenAvro;
  throw Unsupported("cannot read {}: {} files are not supported", file.path, file.format);
}

}  // namespace

struct FileReader::Impl {
  duckdb::ClientContext& context;
  std::string path;
  ReadCounts unreported;
  std::unique_ptr<FormatReader> format;
  bool is_prepared = false;
  std::vector<FileColumn> columns;  // the format's, and then the position

  std::vector<size_t> read;  // the positions in `columns` of those that are decoded
  std::vector<Projection> projections;
  duckdb::vector<LogicalType> types;

  // The place of a column among those that are decoded.
  size_t Slot(size_t column) const { return std::ranges::find(read, column) - read.begin(); }

  void Project(const std::vector<Field>& fields, const Constants& constants,
               const NameMapping* mapping) {
    columns = format->Columns();
    if (mapping == nullptr &&
        !AnyColumn(columns, [](const FileColumn& c) { return c.id.has_value(); })) {
      throw Invalid("its columns have no field ids, and the table has no name mapping")
          .WithHint("set table property schema.name-mapping.default");
    }
    columns.push_back({kPositionId, "", LogicalType::BIGINT});
    std::vector<duckdb::ColumnIndex> needed;
    for (const Field& field : fields) {
      types.push_back(ToDuck(field.type));
      const Projection& projection = projections.emplace_back(field, columns, constants, mapping);
      const std::optional<size_t> source = projection.source();
      if (!source) continue;
      if (Slot(*source) < read.size()) {
        needed[Slot(*source)] = duckdb::ColumnIndex(*source);
      } else {
        read.push_back(*source);
        needed.push_back(projection.Needs(columns));
      }
    }
    // With no column to read, positions are the cheapest way to count the rows.
    if (read.empty()) needed.emplace_back(read.emplace_back(columns.size() - 1));
    format->Select(needed);
  }
};

FileReader::FileReader(duckdb::ClientContext& context, FileIO& io, const ContentFile& file,
                       const std::vector<Field>& fields, const Constants& constants,
                       const NameMapping* mapping, ReadCounts* counts)
    : impl_(std::make_unique<Impl>(context, file.path)) {
  const auto open = OpenerOf(file);
  FormatSource source{context,
                      file.path,
                      io.OpenWithHint(file.path, file.size),
                      io.Fetchers(file.path),
                      file.record_count,
                      counts != nullptr ? *counts : impl_->unreported};
  Reading(file.path, [&] {
    impl_->format = open(std::move(source));
    impl_->Project(fields, constants, mapping);
  });
}

FileReader::~FileReader() = default;

bool FileReader::Stores(FieldId id) const {
  return AnyColumn(impl_->columns, [&](const FileColumn& column) { return column.id == id; });
}

bool FileReader::TryFilter(size_t index, const duckdb::TableFilter& filter) {
  const Projection& projection = impl_->projections[index];
  return projection.is_exact() && !impl_->types[index].IsNested() &&
         impl_->format->TryFilter(impl_->Slot(*projection.source()), filter);
}

void FileReader::Skip(PositionSet positions, const PositionSet* only) {
  impl_->format->Skip(std::move(positions), only);
}

idx_t FileReader::parts() const {
  if (!impl_->is_prepared) {
    Reading(impl_->path, [&] { impl_->format->Prepare(); });
    impl_->is_prepared = true;
  }
  return impl_->format->parts();
}

idx_t FileReader::PartAt(int64_t row) const { return impl_->format->PartAt(row); }

struct FileReader::Cursor::State {
  Impl& file;
  std::unique_ptr<FormatReader::Cursor> cursor;
  duckdb::DataChunk decoded;
  duckdb::DataChunk rows;

  bool Decode() {
    do {
      if (file.context.IsInterrupted()) throw Error(ErrorCode::kCancelled, "interrupted");
      decoded.Reset();
      if (!cursor->Decode(decoded)) return false;
    } while (decoded.size() == 0);
    return true;
  }
};

FileReader::Cursor::Cursor(FileReader& reader, idx_t first_part, idx_t end_part)
    : state_(std::make_unique<State>(*reader.impl_)) {
  Impl& file = state_->file;
  duckdb::vector<LogicalType> decoded_types;
  for (const size_t column : file.read) decoded_types.push_back(file.columns[column].type);
  state_->decoded.Initialize(file.context, decoded_types);
  state_->rows.Initialize(file.context, file.types);
  Reading(file.path, [&] { state_->cursor = file.format->Start(first_part, end_part); });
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
    rows.SetChildCardinality(decoded.size());
    return &rows;
  });
}

}  // namespace bergy
