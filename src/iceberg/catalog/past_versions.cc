#include "iceberg/catalog/past_versions.h"

#include "base/error.h"
#include "iceberg/catalog/metadata_files.h"

namespace bergy {

std::optional<TableState> FindVersionBetween(
    const TableState& base, const TableState& current,
    const std::function<bool(const TableMetadata&)>& wanted) {
  if (current.metadata_location == base.metadata_location) return std::nullopt;
  const std::vector<MetadataLogEntry>& log = current.metadata->metadata_log;
  auto entry = std::ranges::find(log, base.metadata_location, &MetadataLogEntry::file);
  for (entry = entry == log.end() ? log.begin() : entry + 1; entry != log.end(); ++entry) {
    try {
      TableState version = ReadMetadataFile(current.io, entry->file);
      if (wanted(*version.metadata)) return version;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kNotFound) throw;
    }
  }
  return std::nullopt;
}

}  // namespace bergy
