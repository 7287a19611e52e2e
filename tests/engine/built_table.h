#pragma once

#include "../unit/tables.h"
#include "base/text.h"
#include "iceberg/write/delete_writer.h"
#include "support.h"

namespace bergy {

inline const Literal kNull;

// Table `t`, which both SQL and the library can change.
class BuiltTable : public testing::Test {
 protected:
  Lines Run(std::string_view script) { return sql_.Run(script); }
  Table table() const { return LoadTable(catalog_, {{"default"}, "t"}); }

  // The live data files, oldest first.
  std::vector<ContentFile> DataFiles() const {
    std::vector<ManifestEntry> entries = ReadLiveEntries(table(), table().metadata->Head());
    std::ranges::stable_sort(entries, {}, &ManifestEntry::sequence_number);
    std::vector<ContentFile> files;
    for (ManifestEntry& entry : entries) {
      if (entry.file.content == FileContent::kData) files.push_back(std::move(entry.file));
    }
    return files;
  }

  void CommitDeletes(std::vector<ContentFile> added, std::vector<ContentFile> removed = {}) {
    Submit(table(), {Intent::kRowDelete, std::move(added), std::move(removed)});
  }

  ContentFile PositionDeletes(
      const std::vector<std::pair<ContentFile, std::vector<int64_t>>>& deletes) {
    std::map<std::string, PositionSet> positions;
    for (const auto& [file, places] : deletes) positions[file.path] = Positions(places);
    return WritePositionDeletes(*table().metadata, files_, deletes[0].first.partition, positions);
  }

  std::vector<ContentFile> Vectors(
      const std::vector<std::pair<ContentFile, std::vector<int64_t>>>& deletes) {
    std::vector<DeletedRows> rows;
    for (const auto& [file, places] : deletes) {
      rows.push_back({file.path, file.partition, Positions(places)});
    }
    return WriteDeletionVectors(*table().metadata, files_, rows);
  }

  ContentFile EqualityDeletes(const std::vector<std::string>& columns, const std::vector<Row>& keys,
                              const Partition& partition = {}) {
    const auto metadata = table().metadata;
    std::vector<FieldId> ids;
    for (const std::string& column : columns) ids.push_back(IdOfColumn(*metadata, column));
    return WriteEqualityDeletes(*metadata, files_, partition, ids,
                                MakeBatch(EqualityFields(*metadata, ids), keys));
  }

  // What EXPLAIN ANALYZE says was read of `t`.
  std::string Report(const std::string& query) {
    const std::string text = Join(Run("EXPLAIN ANALYZE " + query), "\n");
    const std::string_view label = "local.default.t: ";
    const size_t start = text.find(label) + label.size();
    return text.substr(start, text.find_first_of("\"\n", start) - start);
  }

  TestSession sql_;
  std::shared_ptr<Catalog> catalog_ = CatalogIn(sql_.warehouse());
  PendingFiles files_{LocalFileIO()};
};

}  // namespace bergy
