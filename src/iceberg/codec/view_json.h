#pragma once

#include <string>
#include <string_view>

#include "iceberg/codec/schema_json.h"
#include "iceberg/evolve/view.h"

// The JSON of views. Readers throw kCorrupt, or kUnsupported for a newer format version or an
// update that a view cannot have.
namespace bergy {

// Reads a metadata file's bytes, gzipped or not.
ViewMetadata ParseViewMetadata(std::string_view bytes);
std::string ViewMetadataToJson(const ViewMetadata& view);

ViewMetadata ViewFromTree(const Json& json);
Json ViewToTree(const ViewMetadata& view);

ViewVersion ViewVersionFromJson(const Json& json);
Json ViewVersionToJson(const ViewVersion& version);

ViewUpdate ViewUpdateFromJson(const Json& json);
Json ViewUpdateToJson(const ViewUpdate& update);

}  // namespace bergy
