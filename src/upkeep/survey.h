#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "iceberg/scan/planner.h"
#include "upkeep/host.h"

// What the metadata says of a table's current snapshot, and the rules for when upkeep is due.
// Advice and upkeep share them, so that the one never asks for what the other would leave.
namespace bergy {

// A file is rewritten once this share of its rows is deleted.
inline constexpr double kHeavyDeletes = 0.1;

struct DeleteLoad {
  int64_t position_files = 0;  // that are not vectors
  int64_t equality_files = 0;
  int64_t rows = 0;              // an equality delete counts as one
  int64_t unscoped_rows = 0;     // of position deletes that do not say which file they are for
  int64_t most_on_one_file = 0;  // position delete files
  int64_t dangling = 0;          // files that apply to no data file
};

struct Survey {
  // The data files have metrics for `columns` alone.
  Survey(const Host& host, const Table& surveyed, std::vector<FieldId> columns = {});

  const TableMetadata& metadata() const { return *table.metadata; }

  // Whether `count` rows are a heavy load of deletes for this table.
  bool IsHeavy(int64_t count) const;

  // The specs whose manifests could be far fewer, of which there are at least `least`, each with
  // their count.
  std::map<int32_t, int64_t> CrowdedSpecs(int64_t least) const;

  Table table;
  std::vector<ManifestFile> manifests;
  std::vector<ScanTask> tasks;
  std::map<Partition, std::vector<const ContentFile*>> partitions;  // into `tasks`
  int64_t bytes = 0;
  int64_t rows = 0;
  int64_t delete_files = 0;
  DeleteLoad deletes;
};

// How many files of the target size hold these bytes.
int64_t FilesFor(int64_t bytes, int64_t target);

// Whether merging them would more than halve their count. The files that a merge writes never pass
// this test, though some may be under the target size.
bool IsWorthMerging(int64_t files, int64_t bytes, int64_t target);

}  // namespace bergy
