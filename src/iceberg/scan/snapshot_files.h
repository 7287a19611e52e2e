#pragma once

#include <functional>
#include <vector>

#include "iceberg/catalog/catalog.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/spec/manifest.h"

// Reading the files that a snapshot is made of. Errors name the file.
namespace bergy {

// None for a null snapshot.
std::vector<ManifestFile> ReadManifestList(const TableState& table, const Snapshot* snapshot);

// See ParseManifest.
void ReadManifest(const TableState& table, const ManifestFile& manifest,
                  const MetricsSelection& selection,
                  const std::function<void(ManifestEntry&)>& visit);

// `table` for reading `manifests` in about that order; see ReadingAhead.
TableState WithReadAhead(TableState table, const std::vector<ManifestFile>& manifests);

// ReadManifest for each in turn, reading ahead.
void ReadManifests(const TableState& table, const std::vector<ManifestFile>& manifests,
                   const MetricsSelection& selection,
                   const std::function<void(ManifestEntry&)>& visit);

// Every entry that is not deleted, with all its metrics.
std::vector<ManifestEntry> ReadLiveEntries(const TableState& table, const Snapshot* snapshot);

// The live entries of delete manifests, with no metrics but what ReferencedDataFile needs.
std::vector<ManifestEntry> ReadLiveDeletes(const TableState& table, const Snapshot* snapshot);

// Visits the entries that `snapshot` itself added or deleted.
void ReadChangedEntries(const TableState& table, const Snapshot& snapshot,
                        const std::function<void(ManifestEntry&)>& visit);

PositionSet ReadDeletionVector(FileIO& io, const ContentFile& vector);

}  // namespace bergy
