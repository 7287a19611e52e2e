#include "iceberg/write/delete_writer.h"

#include <arrow/array/util.h>
#include <arrow/record_batch.h>
#include <arrow/scalar.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "iceberg/evolve/safeguards.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/encoders/formats.h"
#include "iceberg/write/file_names.h"
#include "iceberg/write/size_plan.h"

namespace bergy {
namespace {

constexpr int64_t kGroupBytes = 64 << 20;  // in memory
constexpr size_t kPuffinBytes = 64 << 20;
constexpr size_t kBatchRows = 8192;

// Writes one delete file, on the calling thread.
class DeleteFile {
 public:
  DeleteFile(PendingFiles& files, const std::string& location, const Partition& partition,
             const GroupEncoder& encoder)
      : encoder_(encoder), file_(encoder.NewFile(files, location, partition)) {}

  void Write(const std::shared_ptr<arrow::RecordBatch>& batch) {
    rows_.Append(batch);
    while (rows_.bytes() > kGroupBytes || rows_.count() > kMostRowsInGroup) Flush();
  }

  ContentFile Close(FileContent content) {
    while (rows_.count() > 0) Flush();
    ContentFile entry = file_->Close();
    entry.content = content;
    return entry;
  }

 private:
  void Flush() {
    const int64_t count = std::clamp<int64_t>(rows_.CountWithin(kGroupBytes), 1, kMostRowsInGroup);
    const Rows group = rows_.TakeFront(count);
    file_->Append(group, encoder_.Encode(group));
  }

  const GroupEncoder& encoder_;
  std::unique_ptr<GroupFile> file_;
  Rows rows_;
};

std::vector<Field> Prune(std::vector<Field> fields, const std::vector<FieldId>& ids) {
  for (Field& field : fields) field.type.fields = Prune(std::move(field.type.fields), ids);
  std::erase_if(fields, [&](const Field& field) {
    return field.type.fields.empty() && std::ranges::count(ids, field.id) == 0;
  });
  return fields;
}

std::string NewName(const TableMetadata& metadata, const Partition& partition,
                    const std::string& extension) {
  return FileNames(metadata).Next(&partition, "-deletes" + extension);
}

}  // namespace

ContentFile WritePositionDeletes(const TableMetadata& metadata, PendingFiles& files,
                                 const Partition& partition,
                                 const std::map<std::string, PositionSet>& positions) {
  const auto has_any = [](const auto& entry) { return entry.second.size() > 0; };
  const auto data_files = std::ranges::count_if(positions, has_any);
  if (data_files == 0) throw Invalid("a delete file needs at least one position");
  ContentFile entry = WritePositions(
      ForDeleteFiles(metadata.properties), files,
      [&](const std::string& extension) { return NewName(metadata, partition, extension); },
      partition,
      [&](const AddPositions& add) {
        for (const auto& [path, set] : positions) add(path, set.ToVector());
      });
  if (data_files == 1) entry.referenced_data_file = std::ranges::find_if(positions, has_any)->first;
  return entry;
}

ContentFile WritePositions(Properties properties, PendingFiles& files,
                           const std::function<std::string(const std::string&)>& name,
                           const Partition& partition,
                           const std::function<void(const AddPositions&)>& fill) {
  const std::vector<Field> fields = {{kDeletedFileId, "file_path", {Type::Kind::kString}, true},
                                     {kDeletedPositionId, "pos", {Type::Kind::kLong}, true}};
  // Settings by column are for the table's columns, even one that is called `pos`.
  std::erase_if(properties, [](const auto& entry) { return ColumnProperty(entry.first); });
  constexpr MetricsMode kFull{MetricsMode::Kind::kFull};
  const auto encoder = MakeEncoder({.fields = fields}, properties,
                                   {{kDeletedFileId, kFull}, {kDeletedPositionId, kFull}});

  const std::shared_ptr<arrow::Schema> schema = ToArrowSchema(fields);
  DeleteFile file(files, name(encoder->extension()), partition, *encoder);
  fill([&](const std::string& path, std::vector<int64_t> positions) {
    const size_t count = positions.size();
    const arrow::Int64Array numbers(static_cast<int64_t>(count),
                                    arrow::Buffer::FromVector(std::move(positions)));
    const auto paths = CheckArrow(arrow::MakeArrayFromScalar(
        arrow::StringScalar(path), static_cast<int64_t>(std::min(count, kBatchRows))));
    for (int64_t first = 0; first < numbers.length(); first += paths->length()) {
      const auto some = numbers.Slice(first, paths->length());
      file.Write(arrow::RecordBatch::Make(schema, some->length(),
                                          {paths->Slice(0, some->length()), some}));
    }
  });
  return file.Close(FileContent::kPositionDeletes);
}

std::vector<Field> EqualityFields(const TableMetadata& metadata,
                                  const std::vector<FieldId>& equality_ids) {
  if (equality_ids.empty()) throw Invalid("an equality delete needs at least one column");
  for (const FieldId id : equality_ids) {
    const FieldPath path = FindPath(metadata.schema().fields, id);
    if (path.empty()) throw Invalid("cannot delete by field {}: it is not in the schema", id);
    if (path.back()->type.is_nested() || path.back()->type.kind >= Type::Kind::kUnknown ||
        IsRepeated(path)) {
      throw Invalid("cannot delete by {}: it is not one primitive value", DottedName(path));
    }
  }
  return Prune(metadata.schema().fields, equality_ids);
}

ContentFile WriteEqualityDeletes(const TableMetadata& metadata, PendingFiles& files,
                                 const Partition& partition,
                                 const std::vector<FieldId>& equality_ids,
                                 const std::shared_ptr<arrow::RecordBatch>& keys) {
  const auto encoder = MakeEncoder({.fields = EqualityFields(metadata, equality_ids)},
                                   ForDeleteFiles(metadata.properties), MetricsModesOf(metadata));
  encoder->CheckSchema(*keys->schema());
  if (keys->num_rows() == 0) throw Invalid("a delete file needs at least one key");
  DeleteFile file(files, NewName(metadata, partition, encoder->extension()), partition, *encoder);
  file.Write(keys);
  ContentFile entry = file.Close(FileContent::kEqualityDeletes);
  entry.equality_ids = equality_ids;
  return entry;
}

std::vector<ContentFile> WriteDeletionVectors(const TableMetadata& metadata, PendingFiles& files,
                                              const std::vector<DeletedRows>& deletes) {
  RequireUnencrypted(metadata.properties);
  FileNames names(metadata);
  std::vector<ContentFile> entries;
  while (entries.size() < deletes.size()) {
    PuffinEncoder puffin;
    for (const DeletedRows& rows : std::span(deletes).subspan(entries.size())) {
      puffin.Add(rows.data_file, rows.positions);
      if (puffin.size() >= kPuffinBytes) break;
    }
    const std::string location = names.Next(nullptr, "-deletes.puffin");
    const std::string bytes = puffin.Finish();
    files.WriteFile(location, bytes);
    for (const PuffinEncoder::Blob& blob : puffin.blobs()) {
      entries.push_back({.content = FileContent::kPositionDeletes,
                         .path = location,
                         .format = kPuffin,
                         .partition = deletes[entries.size()].partition,
                         .record_count = blob.cardinality,
                         .size = std::ssize(bytes),
                         .referenced_data_file = blob.data_file,
                         .content_offset = blob.offset,
                         .content_size = blob.size});
    }
  }
  return entries;
}

}  // namespace bergy
