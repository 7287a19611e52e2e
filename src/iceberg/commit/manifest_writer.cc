#include "iceberg/commit/manifest_writer.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "base/random.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/io/location.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/spec/properties.h"

namespace bergy {

ManifestWriter::ManifestWriter(const TableMetadata& metadata, const Snapshot& snapshot,
                               int32_t spec_id, ManifestContent content, PendingFiles& files)
    : metadata_(metadata),
      snapshot_(snapshot),
      spec_id_(spec_id),
      content_(content),
      files_(files),
      target_size_(GetInteger(metadata.properties, property::kManifestSize)) {}

void ManifestWriter::Add(const ContentFile& file, std::optional<int64_t> sequence_number) {
  ManifestEntry entry{EntryStatus::kAdded, snapshot_.id, sequence_number, std::nullopt, file};
  entry.file.first_row_id.reset();
  Write(entry);
}

void ManifestWriter::Delete(ManifestEntry entry) {
  entry.status = EntryStatus::kDeleted;
  entry.snapshot_id = snapshot_.id;
  Write(entry);
}

void ManifestWriter::Keep(ManifestEntry entry) {
  if (entry.snapshot_id != snapshot_.id) {
    if (!entry.is_live()) return;
    entry.status = EntryStatus::kExisting;
  } else if (entry.status == EntryStatus::kAdded) {
    entry.file_sequence_number.reset();
    if (entry.sequence_number == snapshot_.sequence_number) entry.sequence_number.reset();
  }
  Write(entry);
}

void ManifestWriter::Write(const ManifestEntry& entry) {
  if (encoder_ && encoder_->size() >= target_size_) Close();
  if (!encoder_) {
    encoder_ = std::make_unique<ManifestEncoder>(metadata_, spec_id_, content_, snapshot_.id);
  }
  encoder_->Add(entry);
}

void ManifestWriter::Close() {
  auto [bytes, manifest] = std::exchange(encoder_, nullptr)->Finish();
  manifest.path = JoinPath(MetadataFolder(metadata_), RandomUuid() + "-m0.avro");
  manifest.sequence_number = snapshot_.sequence_number;
  if (manifest.min_sequence_number == kUnassignedSequence) {
    manifest.min_sequence_number = snapshot_.sequence_number;
  }
  files_.WriteFile(manifest.path, bytes);
  written_.push_back(std::move(manifest));
}

std::vector<ManifestFile> ManifestWriter::Finish() {
  if (encoder_) Close();
  // Like every list of manifests, newest first.
  std::ranges::reverse(written_);
  return std::move(written_);
}

std::vector<ManifestFile> MergeManifests(const TableState& table, const Snapshot& snapshot,
                                         const std::vector<ManifestFile>& manifests,
                                         PendingFiles& files) {
  const Properties& properties = table.metadata->properties;
  if (!GetBoolean(properties, property::kManifestMerge)) return manifests;
  const int64_t target_size = GetInteger(properties, property::kManifestSize);
  const int64_t least_count = GetInteger(properties, property::kManifestMergeCount);

  // Runs of manifests of one kind that fit in the target size together, oldest first.
  struct Bin {
    std::vector<const ManifestFile*> members;
    int64_t size = 0;
    bool full = false;
  };
  std::vector<Bin> bins;
  std::map<std::pair<ManifestContent, int32_t>, size_t> open;
  for (const ManifestFile& manifest : manifests | std::views::reverse) {
    const auto [place, is_first] =
        open.try_emplace({manifest.content, manifest.spec_id}, bins.size());
    const int64_t size = std::clamp<int64_t>(manifest.length, 0, target_size);
    if (!is_first && size > target_size - bins[place->second].size) {
      bins[std::exchange(place->second, bins.size())].full = true;
    }
    if (place->second == bins.size()) bins.emplace_back();
    bins[place->second].members.push_back(&manifest);
    bins[place->second].size += size;
  }

  // A merged manifest takes the place of its newest member. A bin that may still grow waits until
  // it has enough members, so that most commits merge nothing.
  std::map<const ManifestFile*, std::vector<ManifestFile>> replacements;
  for (const Bin& bin : bins) {
    if (bin.members.size() < 2 || (!bin.full && std::ssize(bin.members) < least_count)) continue;
    const ManifestFile& newest = *bin.members.back();
    ManifestWriter writer(*table.metadata, snapshot, newest.spec_id, newest.content, files);
    std::vector<ManifestFile> members;
    for (const ManifestFile* member : bin.members) members.push_back(*member);
    ReadManifests(table, members, std::nullopt,
                  [&](ManifestEntry& entry) { writer.Keep(std::move(entry)); });
    for (const ManifestFile* member : bin.members) {
      replacements.try_emplace(member);
      // This commit wrote it, so nothing will ever list it.
      if (member->added_snapshot_id == snapshot.id) TryDelete(*table.io, member->path);
    }
    replacements[&newest] = writer.Finish();
  }

  std::vector<ManifestFile> merged;
  for (const ManifestFile& manifest : manifests) {
    if (const auto found = replacements.find(&manifest); found != replacements.end()) {
      merged.insert(merged.end(), found->second.begin(), found->second.end());
    } else {
      merged.push_back(manifest);
    }
  }
  return merged;
}

}  // namespace bergy
