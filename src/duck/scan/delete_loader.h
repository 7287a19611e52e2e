#pragma once

#include <duckdb/main/client_context.hpp>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "duck/duck.h"
#include "duck/scan/key_table.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/scan/planner.h"

namespace bergy {

// The keys of all equality delete files that have the same columns and the same scope.
class EqualityKeys {
 public:
  EqualityKeys(const TableMetadata& metadata, const std::vector<FieldId>& ids);

  // What to read, from data files and delete files alike: for each key, the column that holds it.
  // They come from the newest schema that has them, so keys compare in their widest type.
  const std::vector<Field>& fields() const { return fields_; }

  // Drops the rows of a data file that a later commit deleted. `rows` has fields() from `first` on.
  void Filter(duckdb::DataChunk& rows, size_t first, int64_t data_sequence_number) const;

 private:
  friend class DeleteLoader;

  void ReferToKeys(duckdb::DataChunk& rows, size_t first, duckdb::DataChunk& keys) const;
  void Load(duckdb::ClientContext& context, const std::shared_ptr<FileIO>& io);

  std::vector<FieldId> ids_;
  std::vector<Field> fields_;
  std::set<SharedEntry> files_;
  std::mutex mutex_;
  bool loaded_ = false;
  KeyTable keys_;
};

// `table` for reading `tasks` in order, with their position deletes; see ReadingAhead.
TableState WithReadAhead(TableState table, const std::vector<ScanTask>& tasks);

// Reads each delete file of a scan once, when a data file first needs it. Thread-safe.
class DeleteLoader {
 public:
  // `table` must outlive the loader.
  DeleteLoader(duckdb::ClientContext& context, const TableState& table,
               const std::vector<ScanTask>& tasks);

  // Nothing if no position deletes apply.
  std::optional<PositionSet> Positions(const ScanTask& task);

  std::vector<const EqualityKeys*> Equalities(const ScanTask& task);

 private:
  struct PositionFile {
    std::mutex mutex;
    bool loaded = false;
    std::map<std::string, PositionSet, std::less<>> by_data_file;
  };

  using Group = std::pair<std::vector<FieldId>, Partition>;

  void Load(const ContentFile& file, PositionFile& positions);

  duckdb::ClientContext& context_;
  const TableState& table_;
  std::map<SharedEntry, PositionFile> position_files_;
  std::map<Group, EqualityKeys> equalities_;
};

}  // namespace bergy
