#pragma once

#include <string>
#include <string_view>

#include "iceberg/spec/table_metadata.h"

namespace bergy {

// Reads a metadata file's bytes, gzipped or not. Throws kCorrupt, or kUnsupported for a newer
// format version.
TableMetadata ParseTableMetadata(std::string_view bytes);

std::string TableMetadataToJson(const TableMetadata& metadata);

}  // namespace bergy
