#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <unordered_set>
#include <vector>

#include "base/error.h"
#include "base/workers.h"
#include "iceberg/catalog/catalog.h"
#include "iceberg/spec/manifest.h"

namespace bergy {

// The first three are as in FileContent.
enum class FileKind : uint8_t {
  kData,
  kPositionDeletes,
  kEqualityDeletes,
  kManifest,
  kManifestList,
  kStatistics,
  kMetadata,
};

// Finds the files that a table's metadata reaches. A walk reads no manifest or manifest list twice,
// however often it is used. Everything that decides to delete a table's files rests on it.
class FileWalk {
 public:
  // It is called on the caller's thread, and perhaps more than once for a file.
  using Visit = std::function<void(FileKind, const std::string& location)>;

  explicit FileWalk(Visit visit, Workers workers = {});

  // Also visits the files that manifests list as deleted.
  FileWalk& WithDeleted();

  // Passes over a manifest or list that is missing or damaged, after telling `report`.
  FileWalk& Tolerating(std::function<void(const Error&)> report);

  // `report` is told how many files have been read. It may throw, to stop the walk.
  FileWalk& Reporting(std::function<void(int64_t)> report);

  // Visits the snapshots' manifest lists and manifests, and returns the manifests that are new to
  // the walk.
  std::vector<ManifestFile> Lists(const TableState& table,
                                  const std::vector<const Snapshot*>& snapshots);

  // Visits the data and delete files.
  void Entries(const TableState& table, const std::vector<ManifestFile>& manifests);

  // All the files of all the snapshots, with statistics and logged metadata files.
  void Whole(const TableState& table);

 private:
  template <typename Item, typename Read, typename Use>
  void ReadAll(const TableState& table, const std::vector<Item>& items, const Read& read,
               const Use& use);

  Visit visit_;
  Workers workers_;
  bool with_deleted_ = false;
  std::function<void(const Error&)> report_damage_;
  std::function<void(int64_t)> report_progress_;
  std::unordered_set<std::string> seen_;
  int64_t files_read_ = 0;
};

}  // namespace bergy
