#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/io/pending_files.h"
#include "iceberg/spec/manifest.h"

namespace bergy {

// Writes entries of one spec and one kind of content as manifests of `snapshot`, each of about
// commit.manifest.target-size-bytes at most. All arguments must outlive it.
class ManifestWriter {
 public:
  ManifestWriter(const TableMetadata& metadata, const Snapshot& snapshot, int32_t spec_id,
                 ManifestContent content, PendingFiles& files);

  // With no `sequence_number`, the file gets the snapshot's.
  void Add(const ContentFile& file, std::optional<int64_t> sequence_number = std::nullopt);
  void Delete(ManifestEntry entry);

  // Carries an entry over from another manifest. What earlier snapshots deleted is left behind.
  void Keep(ManifestEntry entry);

  std::vector<ManifestFile> Finish();

 private:
  void Write(const ManifestEntry& entry);
  void Close();

  const TableMetadata& metadata_;
  const Snapshot& snapshot_;
  int32_t spec_id_;
  ManifestContent content_;
  PendingFiles& files_;
  size_t target_size_;
  std::unique_ptr<ManifestEncoder> encoder_;
  std::vector<ManifestFile> written_;
};

// Merges small manifests as the table's properties ask, deciding from the list alone. `manifests`
// are newest first, and so is the result.
std::vector<ManifestFile> MergeManifests(const TableState& table, const Snapshot& snapshot,
                                         const std::vector<ManifestFile>& manifests,
                                         PendingFiles& files);

}  // namespace bergy
