#pragma once

#include <memory>
#include <string>

#include "iceberg/catalog/catalog.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/io/pending_files.h"

// A table's numbered metadata files, for catalogs that only keep a pointer to the current one.
namespace bergy {

// By its name.
bool IsMetadataFile(std::string_view name);

TableState ReadMetadataFile(const std::shared_ptr<FileIO>& io, const std::string& location);

// Where a table's manifests and metadata files go.
std::string MetadataFolder(const TableMetadata& metadata);

// Where its data and delete files go.
std::string DataFolder(const TableMetadata& metadata);

// Puts `base`, unless it is a blank, in the metadata log of the version that follows it.
void LogPreviousVersion(const TableState& base, TableMetadata& next);

struct EncodedMetadata {
  std::string suffix;  // of the file's name
  std::string bytes;
};

// Compressed if the table properties in `settings` ask for that.
EncodedMetadata EncodeMetadata(const TableMetadata& metadata, const Properties& settings);

// "00003-<uuid>", to start the name of the file that follows version 2. `previous` may be empty.
std::string NextMetadataStem(const std::string& previous);

// Writes the version that follows `base`, with `base` in its metadata log.
TableState WriteMetadataFile(const TableState& base, TableMetadata next, PendingFiles& files);

// Writes `next` as it is, under the number that follows that of `previous`. Returns its location.
std::string WriteMetadataAfter(const std::string& previous, const TableMetadata& next,
                               PendingFiles& files);

// Does `commit`, which points at `files`, and keeps them unless it surely failed.
void CommitFiles(PendingFiles& files, const std::function<void()>& commit);

// After a commit, deletes the versions that it took out of the log, if the table asks for that.
// It leaves those that are `in_use`, as the current one of another table.
void DeleteUnloggedMetadata(const TableState& base, const TableState& committed,
                            const std::function<bool(const std::string&)>& in_use = nullptr);

// The table's folder as its metadata records it, and as the metadata file's own location shows it.
// Nothing if they are one folder.
std::optional<MovedFolder> FindMove(const TableState& table);

// Opens a table, read-only, by its folder or by one of its metadata files. If it was moved, the
// files under its recorded location are read from where it is now.
Table OpenTableByPath(const std::shared_ptr<FileIO>& io, const std::string& path);

}  // namespace bergy
