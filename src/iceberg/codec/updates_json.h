#pragma once

#include "iceberg/codec/json.h"
#include "iceberg/evolve/updates.h"

// The REST catalog spec's JSON for updates and requirements. Readers throw kCorrupt, or
// kUnsupported for a kind that Bergy does not know.
namespace bergy {

Json UpdateToJson(const Update& update);
Update UpdateFromJson(const Json& json);

Json RequirementToJson(const Requirement& requirement);
Requirement RequirementFromJson(const Json& json);

// In a request, unlike in metadata, a spec or an order need not have an id.
PartitionSpec RequestedSpecFromJson(Json json);
SortOrder RequestedOrderFromJson(Json json);

Json PropertiesToJson(const Properties& properties);
std::vector<std::string> StringsFromJson(const Json& json, std::string_view what);

}  // namespace bergy
