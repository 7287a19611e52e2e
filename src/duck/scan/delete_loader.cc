#include "duck/scan/delete_loader.h"

#include <algorithm>
#include <duckdb/function/create_sort_key.hpp>

#include "duck/readers/file_reader.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/scan/snapshot_files.h"

namespace bergy {
namespace {

using duckdb::FlatVector;

std::string_view View(const duckdb::string_t& text) { return {text.GetData(), text.GetSize()}; }

// Bytes for each row that are equal exactly when the keys are, with NULL equal to NULL.
duckdb::Vector Encode(duckdb::DataChunk& keys) {
  const duckdb::OrderModifiers any(duckdb::OrderType::ASCENDING,
                                   duckdb::OrderByNullType::NULLS_FIRST);
  duckdb::Vector encoded(LogicalType::BLOB);
  duckdb::CreateSortKeyHelpers::CreateSortKey(
      keys, duckdb::vector<duckdb::OrderModifiers>(keys.ColumnCount(), any), encoded);
  encoded.Flatten();
  return encoded;
}

duckdb::Vector HashesOf(duckdb::DataChunk& keys) {
  duckdb::Vector hashes(LogicalType::HASH);
  keys.Hash(hashes);
  hashes.Flatten();
  return hashes;
}

}  // namespace

EqualityKeys::EqualityKeys(const TableMetadata& metadata, const std::vector<FieldId>& ids)
    : ids_(ids) {
  for (const FieldId id : ids) {
    const FieldPath path = FindInAnySchema(metadata, id);
    if (path.empty() || IsRepeated(path)) {
      throw Corrupt("an equality delete is keyed by field {}, which is not a column of the table",
                    id);
    }
    fields_.push_back(PruneTo(path));
  }
}

void EqualityKeys::ReferToKeys(duckdb::DataChunk& rows, size_t first,
                               duckdb::DataChunk& keys) const {
  for (size_t i = 0; i < fields_.size(); ++i) {
    duckdb::Vector* key = &rows.data[first + i];
    for (const Field* field = &fields_[i]; field->id != ids_[i];
         field = field->type.fields.data()) {
      key->Flatten();
      key = &Child(*key, 0);
    }
    keys.data.push_back(duckdb::Vector::Ref(*key));
  }
}

void EqualityKeys::Load(duckdb::ClientContext& context, const std::shared_ptr<FileIO>& io) {
  const std::scoped_lock lock(mutex_);
  if (loaded_) return;
  std::vector<WantedFile> wanted;
  wanted.reserve(files_.size());
  for (const SharedEntry& entry : files_) wanted.push_back({entry->file.path, entry->file.size});
  const std::shared_ptr<FileIO> ahead = ReadingAhead(io, std::move(wanted));
  for (const SharedEntry& entry : files_) {
    FileReader reader(context, *ahead, entry->file, fields_, {}, nullptr);
    for (const FieldId id : ids_) {
      if (!reader.Stores(id))
        throw Corrupt("{} lacks field {}, which is its key", entry->file.path, id);
    }
    FileReader::Cursor cursor(reader, 0, reader.parts());
    while (duckdb::DataChunk* rows = cursor.Next()) {
      duckdb::DataChunk keys;
      ReferToKeys(*rows, 0, keys);
      duckdb::Vector hashes = HashesOf(keys);
      duckdb::Vector encoded = Encode(keys);
      for (idx_t row = 0; row < rows->size(); ++row) {
        keys_.Add(FlatVector::GetData<uint64_t>(hashes)[row],
                  View(FlatVector::GetData<duckdb::string_t>(encoded)[row]),
                  *entry->sequence_number);
      }
    }
  }
  keys_.Seal();
  loaded_ = true;
}

void EqualityKeys::Filter(duckdb::DataChunk& rows, size_t first,
                          int64_t data_sequence_number) const {
  if (rows.size() == 0) return;
  duckdb::DataChunk keys;
  ReferToKeys(rows, first, keys);
  duckdb::Vector hash_vector = HashesOf(keys);
  const auto* hashes = FlatVector::GetData<uint64_t>(hash_vector);
  duckdb::SelectionVector suspects(rows.size());
  idx_t count = 0;
  for (idx_t row = 0; row < rows.size(); ++row) {
    suspects.set_index(count, row);
    count += keys_.MayHold(hashes[row]) ? 1 : 0;
  }
  if (count == 0) return;
  for (idx_t i = 0; i < count; ++i) keys_.Prefetch(hashes[suspects[i]]);

  keys.Slice(suspects, count);
  duckdb::Vector encoded = Encode(keys);
  const auto* bytes = FlatVector::GetData<duckdb::string_t>(encoded);
  std::vector<char> deleted(rows.size());
  for (idx_t i = 0; i < count; ++i) {
    deleted[suspects[i]] =
        static_cast<char>(keys_.Newest(hashes[suspects[i]], View(bytes[i])) > data_sequence_number);
  }
  duckdb::SelectionVector kept(rows.size());
  count = 0;
  for (idx_t row = 0; row < rows.size(); ++row) {
    kept.set_index(count, row);
    count += deleted[row] == 0 ? 1 : 0;
  }
  if (count < rows.size()) rows.Slice(kept, count);
}

TableState WithReadAhead(TableState table, const std::vector<ScanTask>& tasks) {
  if (tasks.empty() || table.io->Fetchers(tasks[0].data.file.path).count == 1) return table;
  std::vector<WantedFile> files;
  std::set<SharedEntry> seen;
  for (const ScanTask& task : tasks) {
    files.push_back({task.data.file.path, task.data.file.size});
    for (const SharedEntry& entry : task.deletes) {
      if (entry->file.content == FileContent::kPositionDeletes && seen.insert(entry).second) {
        files.push_back({entry->file.path, entry->file.size});
      }
    }
  }
  table.io = ReadingAhead(std::move(table.io), std::move(files));
  return table;
}

DeleteLoader::DeleteLoader(duckdb::ClientContext& context, const TableState& table,
                           const std::vector<ScanTask>& tasks)
    : context_(context), table_(table) {
  std::set<SharedEntry> entries;
  for (const ScanTask& task : tasks) entries.insert(task.deletes.begin(), task.deletes.end());
  for (const SharedEntry& entry : entries) {
    const ContentFile& file = entry->file;
    if (file.content == FileContent::kEqualityDeletes) {
      equalities_
          .try_emplace({file.equality_ids, file.partition}, *table.metadata, file.equality_ids)
          .first->second.files_.insert(entry);
    } else if (!ReferencedDataFile(file)) {
      position_files_.try_emplace(entry);
    }
  }
}

void DeleteLoader::Load(const ContentFile& file, PositionFile& positions) {
  const std::scoped_lock lock(positions.mutex);
  if (positions.loaded) return;
  const std::vector<Field> fields = {{kDeletedFileId, "file_path", {Type::Kind::kString}},
                                     {kDeletedPositionId, "pos", {Type::Kind::kLong}}};
  const NameMapping by_name = {{kDeletedFileId, {"file_path"}}, {kDeletedPositionId, {"pos"}}};
  FileReader reader(context_, *table_.io, file, fields, {}, &by_name);
  FileReader::Cursor cursor(reader, 0, reader.parts());
  auto current = positions.by_data_file.end();
  while (duckdb::DataChunk* rows = cursor.Next()) {
    rows->Flatten();
    const auto* paths = FlatVector::GetData<duckdb::string_t>(rows->data[0]);
    const auto* places = FlatVector::GetData<int64_t>(rows->data[1]);
    for (idx_t row = 0; row < rows->size(); ++row) {
      if (FlatVector::IsNull(rows->data[0], row) || FlatVector::IsNull(rows->data[1], row) ||
          places[row] < 0) {
        throw Corrupt("{} has a row with no file or no position", file.path);
      }
      if (current == positions.by_data_file.end() || current->first != View(paths[row])) {
        current = positions.by_data_file.try_emplace(paths[row].GetString()).first;
      }
      current->second.Add(places[row]);
    }
  }
  positions.loaded = true;
}

std::optional<PositionSet> DeleteLoader::Positions(const ScanTask& task) {
  std::optional<PositionSet> deleted;
  for (const SharedEntry& entry : task.deletes) {
    if (entry->file.content != FileContent::kPositionDeletes) continue;
    if (entry->file.is_deletion_vector()) return ReadDeletionVector(*table_.io, entry->file);
    // A file that serves only this task is not kept.
    PositionFile own;
    const auto shared = position_files_.find(entry);
    PositionFile& file = shared != position_files_.end() ? shared->second : own;
    Load(entry->file, file);
    const auto found = file.by_data_file.find(task.data.file.path);
    if (found == file.by_data_file.end()) continue;
    if (!deleted) deleted.emplace();
    deleted->AddAll(found->second);
  }
  return deleted;
}

std::vector<const EqualityKeys*> DeleteLoader::Equalities(const ScanTask& task) {
  std::vector<const EqualityKeys*> groups;
  for (const SharedEntry& entry : task.deletes) {
    if (entry->file.content != FileContent::kEqualityDeletes) continue;
    EqualityKeys& keys = equalities_.at({entry->file.equality_ids, entry->file.partition});
    if (std::ranges::count(groups, &keys) > 0) continue;
    keys.Load(context_, table_.io);
    groups.push_back(&keys);
  }
  return groups;
}

}  // namespace bergy
