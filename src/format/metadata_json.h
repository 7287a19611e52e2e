#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/table_metadata.h"

namespace bergy {

// Reads a metadata file's bytes, gzipped or not. Throws kCorrupt, or kUnsupported for a newer
// format version.
TableMetadata ParseTableMetadata(std::string_view bytes);

std::string TableMetadataToJson(const TableMetadata& metadata);

// The table's statistics files. Bergy does not read them, but they are the table's to delete.
std::vector<std::string> StatisticsFiles(const TableMetadata& metadata);

}  // namespace bergy
