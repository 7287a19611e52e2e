#pragma once

#include "iceberg/codec/json.h"
#include "iceberg/spec/table_metadata.h"

// Table metadata as part of a larger JSON document. See metadata_json.h for the errors.
namespace bergy {

TableMetadata MetadataFromTree(const Json& json);
Json MetadataToTree(const TableMetadata& metadata);

}  // namespace bergy
