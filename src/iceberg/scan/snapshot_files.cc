#include "iceberg/scan/snapshot_files.h"

#include "base/error.h"
#include "iceberg/io/reading/read_ahead.h"

namespace bergy {
namespace {

void RefuseEncryption(bool is_encrypted, const std::string& path) {
  if (is_encrypted) throw Unsupported("{} is encrypted, which is not supported", path);
}

// An Avro file that is cut between two blocks looks whole. Only the snapshot's totals can show
// that manifests are missing; as some writers get one of them wrong, both must.
void CheckWhole(const std::vector<ManifestFile>& manifests, const Snapshot& snapshot) {
  int64_t files = 0;
  Int128 rows = 0;
  for (const ManifestFile& manifest : manifests) {
    if (!manifest.has_counts()) return;
    if (manifest.content != ManifestContent::kData) continue;
    files += *manifest.live_files();
    rows += Int128{*manifest.added_rows} + *manifest.existing_rows;
  }
  const int64_t expected = snapshot.Metric("total-data-files").value_or(0);
  if (files < expected && rows < snapshot.Metric("total-records").value_or(0)) {
    throw Corrupt("it is cut short: it lists {} of the {} data files of snapshot {}", files,
                  expected, snapshot.id);
  }
}

std::vector<ManifestEntry> LiveEntries(const TableState& table,
                                       const std::vector<ManifestFile>& manifests,
                                       const MetricsSelection& selection) {
  std::vector<ManifestEntry> entries;
  ReadManifests(table, manifests, selection, [&](ManifestEntry& entry) {
    if (entry.is_live()) entries.push_back(std::move(entry));
  });
  return entries;
}

}  // namespace

std::vector<ManifestFile> ReadManifestList(const TableState& table, const Snapshot* snapshot) {
  std::vector<ManifestFile> manifests;
  if (snapshot == nullptr) return manifests;
  for (const std::string& path : snapshot->manifests) {
    const std::string bytes = table.io->ReadFile(path);
    manifests.push_back(Within("cannot read manifest " + path,
                               [&] { return DescribeUnlistedManifest(path, bytes); }));
  }
  const std::string& path = snapshot->manifest_list;
  if (path.empty()) return manifests;
  RefuseEncryption(snapshot->extras.members.contains("key-id") &&
                       snapshot->extras.members.at("key-id") != "null",
                   path);
  const std::string bytes = table.io->ReadFile(path);
  return Within("cannot read manifest list " + path, [&] {
    manifests = ParseManifestList(bytes);
    CheckWhole(manifests, *snapshot);
    return std::move(manifests);
  });
}

TableState WithReadAhead(TableState table, const std::vector<ManifestFile>& manifests) {
  std::vector<WantedFile> files;
  files.reserve(manifests.size());
  for (const ManifestFile& manifest : manifests) files.push_back({manifest.path, manifest.length});
  table.io = ReadingAhead(std::move(table.io), std::move(files));
  return table;
}

void ReadManifest(const TableState& table, const ManifestFile& manifest,
                  const MetricsSelection& selection,
                  const std::function<void(ManifestEntry&)>& visit) {
  RefuseEncryption(manifest.key_metadata && !manifest.key_metadata->empty(), manifest.path);
  const std::string bytes = table.io->ReadFile(manifest.path, manifest.length);
  // An error from `visit` is not about the manifest.
  bool visiting = false;
  try {
    ParseManifest(bytes, manifest, *table.metadata, selection, [&](ManifestEntry& entry) {
      visiting = true;
      visit(entry);
      visiting = false;
    });
  } catch (const Error& error) {
    if (visiting) throw;
    throw error.Within("cannot read manifest " + manifest.path);
  }
}

void ReadManifests(const TableState& table, const std::vector<ManifestFile>& manifests,
                   const MetricsSelection& selection,
                   const std::function<void(ManifestEntry&)>& visit) {
  const TableState ahead = WithReadAhead(table, manifests);
  for (const ManifestFile& manifest : manifests) ReadManifest(ahead, manifest, selection, visit);
}

std::vector<ManifestEntry> ReadLiveEntries(const TableState& table, const Snapshot* snapshot) {
  return LiveEntries(table, ReadManifestList(table, snapshot), std::nullopt);
}

std::vector<ManifestEntry> ReadLiveDeletes(const TableState& table, const Snapshot* snapshot) {
  std::vector<ManifestFile> manifests = ReadManifestList(table, snapshot);
  std::erase_if(manifests, [](const ManifestFile& manifest) {
    return manifest.content != ManifestContent::kDeletes;
  });
  return LiveEntries(table, manifests, std::vector{kDeletedFileId});
}

void ReadChangedEntries(const TableState& table, const Snapshot& snapshot,
                        const std::function<void(ManifestEntry&)>& visit) {
  std::vector<ManifestFile> manifests = ReadManifestList(table, &snapshot);
  std::erase_if(manifests, [&](const ManifestFile& manifest) {
    return manifest.added_snapshot_id.value_or(snapshot.id) != snapshot.id;
  });
  ReadManifests(table, manifests, std::nullopt, [&](ManifestEntry& entry) {
    if (entry.status != EntryStatus::kExisting && entry.snapshot_id == snapshot.id) visit(entry);
  });
}

PositionSet ReadDeletionVector(FileIO& io, const ContentFile& vector) {
  RefuseEncryption(vector.key_metadata && !vector.key_metadata->empty(), vector.path);
  const std::shared_ptr<InputFile> file = io.OpenWithHint(vector.path, vector.size);
  return Within("cannot read Puffin file " + vector.path, [&] {
    PositionSet positions = PositionSet::FromBlob(
        file->Read(vector.content_offset.value(), vector.content_size.value()));
    const int64_t magic_size = std::ssize(kPuffinMagic);
    // Some writers have stored a bare vector, at offset 0, with no Puffin file around it.
    if (vector.content_offset > 0 &&
        (file->Read(0, magic_size) != kPuffinMagic ||
         file->Read(file->size() - magic_size, magic_size) != kPuffinMagic)) {
      throw Corrupt("it is damaged or cut short: its magic bytes are missing");
    }
    if (positions.size() != vector.record_count) {
      throw Corrupt("a deletion vector has {} positions, but its manifest records {}",
                    positions.size(), vector.record_count);
    }
    return positions;
  });
}

}  // namespace bergy
