#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "iceberg/spec/table_metadata.h"

namespace bergy {

// Reads a metadata file's bytes, gzipped or not. Throws kCorrupt, or kUnsupported for a newer
// format version.
TableMetadata ParseTableMetadata(std::string_view bytes);

std::string TableMetadataToJson(const TableMetadata& metadata);

// The same text, in pieces. It prints only the snapshots that no earlier version has printed.
using TextSink = std::function<void(std::string_view)>;
void PrintTableMetadata(const TableMetadata& metadata, const TextSink& write);

}  // namespace bergy
