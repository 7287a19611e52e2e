#pragma once

#include <nlohmann/json_fwd.hpp>

#include "iceberg/spec/layout.h"
#include "iceberg/spec/schema.h"

// The spec's JSON for schemas, partition specs and sort orders. Readers throw kCorrupt.
namespace bergy {

using Json = nlohmann::ordered_json;

Json SchemaToJson(const Schema& schema);
Schema SchemaFromJson(const Json& json);

// Just the list of fields, as v1 metadata and manifests have it.
Json PartitionFieldsToJson(const std::vector<PartitionField>& fields);
std::vector<PartitionField> PartitionFieldsFromJson(const Json& json);

Json SpecToJson(const PartitionSpec& spec);
PartitionSpec SpecFromJson(const Json& json);

Json SortOrderToJson(const SortOrder& order);
SortOrder SortOrderFromJson(const Json& json);

// A field's defaults as values; null if it has none.
Literal InitialDefault(const Field& field);
Literal WriteDefault(const Field& field);

}  // namespace bergy
