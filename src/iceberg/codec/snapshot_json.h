#pragma once

#include "iceberg/codec/json.h"
#include "iceberg/spec/table_metadata.h"

// The spec's JSON for snapshots and what points at them. Readers throw kCorrupt.
namespace bergy {

std::optional<SnapshotId> OptionalId(JsonObject& object, const char* key);
SnapshotId RequiredId(JsonObject& object);  // of the member "snapshot-id"
SnapshotId IdFromJson(const Json& json, std::string_view what);

Snapshot SnapshotFromJson(const Json& json);
Json SnapshotToJson(const Snapshot& snapshot, int format_version);

// The same as text. Each commit prints every snapshot, which through a tree took most of its time.
void PrintSnapshot(std::string& out, const Snapshot& snapshot, int format_version);

SnapshotRef RefFromJson(const Json& json);
Json RefToJson(const SnapshotRef& ref);

StatisticsFile StatisticsFromJson(const Json& json);
Json StatisticsToJson(const StatisticsFile& file);

}  // namespace bergy
