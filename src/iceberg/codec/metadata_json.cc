#include "iceberg/codec/metadata_json.h"

#include <algorithm>
#include <utility>

#include "iceberg/codec/compression.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/metadata_tree.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/codec/snapshot_json.h"

namespace bergy {
namespace {

// Version 1 may have a single schema and spec in place of the lists, and no sort order.
void ReadLayout(JsonObject& object, TableMetadata& table) {
  const auto has = [&](const char* key) {
    if (table.format_version > 1) object.Member(key);
    return object.Find(key) != nullptr;
  };
  if (has("schemas")) {
    object.Find("schema");
    table.schemas = object.List("schemas", SchemaFromJson);
    table.current_schema_id = object.Get<int32_t>("current-schema-id");
  } else {
    table.schemas = {SchemaFromJson(object.Member("schema"))};
    table.current_schema_id = table.schemas[0].id;
  }
  if (has("partition-specs")) {
    object.Find("partition-spec");
    table.specs = object.List("partition-specs", SpecFromJson);
    table.default_spec_id = object.Get<int32_t>("default-spec-id");
  } else {
    table.specs = {{0, PartitionFieldsFromJson(object.Member("partition-spec"))}};
    table.default_spec_id = 0;
  }
  if (has("last-partition-id")) table.last_partition_id = object.Get<int32_t>("last-partition-id");
  if (has("sort-orders")) table.sort_orders = object.List("sort-orders", SortOrderFromJson);
  if (table.sort_orders.empty()) table.sort_orders.emplace_back();
  table.default_sort_order_id = object.Optional<int32_t>("default-sort-order-id").value_or(0);

  // An id must never be given out twice, whatever the recorded counters say.
  table.last_column_id = object.Get<int32_t>("last-column-id");
  for (const Schema& schema : table.schemas) {
    table.last_column_id = std::max(table.last_column_id, HighestId(schema.fields));
  }
  for (const PartitionSpec& spec : table.specs) {
    for (const PartitionField& field : spec.fields) {
      table.last_partition_id = std::max(table.last_partition_id, Number(field.id));
    }
  }
}

void ReadHistory(JsonObject& object, TableMetadata& table) {
  table.snapshots = object.List("snapshots", SnapshotFromJson);
  // As with field ids, so with sequence numbers and row ids.
  for (const Snapshot& snapshot : table.snapshots) {
    table.last_sequence_number = std::max(table.last_sequence_number, snapshot.sequence_number);
    int64_t end = 0;
    if (__builtin_add_overflow(snapshot.first_row_id.value_or(0), snapshot.added_rows.value_or(0),
                               &end)) {
      throw Corrupt("the row ids of snapshot {} overflow", snapshot.id);
    }
    table.next_row_id = std::max(table.next_row_id, end);
  }
  if (const Json* refs = object.Find("refs")) {
    if (!refs->is_object()) throw Corrupt("refs is not a JSON object");
    for (const auto& [name, ref] : refs->items()) table.refs[name] = RefFromJson(ref);
  }
  const int64_t current = OptionalId(object, "current-snapshot-id").value_or(-1);
  if (current != -1) {
    const SnapshotRef& main =
        table.refs.try_emplace(kMainBranch, SnapshotRef{current}).first->second;
    if (main.snapshot_id != current) {
      throw Corrupt("the current snapshot is {}, but main is at {}", current, main.snapshot_id);
    }
  }
  table.snapshot_log = object.List("snapshot-log", [](const Json& json) -> SnapshotLogEntry {
    JsonObject entry(json, "a snapshot log entry");
    return {entry.Get<int64_t>("timestamp-ms"), RequiredId(entry), entry.Rest()};
  });
  table.metadata_log = object.List("metadata-log", [](const Json& json) -> MetadataLogEntry {
    JsonObject entry(json, "a metadata log entry");
    return {entry.Get<int64_t>("timestamp-ms"), entry.Get<std::string>("metadata-file"),
            entry.Rest()};
  });
}

void CheckReferences(const TableMetadata& table) {
  try {
    table.schema();
    table.spec();
    table.sort_order();
    for (const auto& [name, ref] : table.refs) table.snapshot(ref.snapshot_id);
  } catch (const Error& error) {
    throw Corrupt("{}", error.what());
  }
}

Json LogEntryToJson(const SnapshotLogEntry& entry) {
  return WithExtras({{"timestamp-ms", entry.timestamp_ms}, {"snapshot-id", entry.snapshot_id}},
                    entry.extras);
}

// Writes the items of a JSON list. `print` appends the text of one.
template <typename Item, typename Print>
void PrintItems(const SharedList<Item>& items, int format_version, const Print& print,
                const TextSink& write) {
  size_t skipped = 1;  // the first comma
  items.Print(
      format_version, [&](std::string& text, const Item& item) { print(text += ',', item); },
      [&](std::string_view text) { write(text.substr(std::exchange(skipped, 0))); });
}

Json AllButHistory(const TableMetadata& metadata) {
  const int version = metadata.format_version;
  Json json = {{"format-version", version}};
  if (!metadata.uuid.empty()) json["table-uuid"] = metadata.uuid;
  json["location"] = metadata.location;
  if (version > 1) json["last-sequence-number"] = metadata.last_sequence_number;
  json["last-updated-ms"] = metadata.last_updated_ms;
  json["last-column-id"] = metadata.last_column_id;
  if (version == 1) json["schema"] = SchemaToJson(metadata.schema());
  json["current-schema-id"] = metadata.current_schema_id;
  json["schemas"] = JsonList(metadata.schemas, SchemaToJson);
  if (version == 1) json["partition-spec"] = PartitionFieldsToJson(metadata.spec().fields);
  json["default-spec-id"] = metadata.default_spec_id;
  json["partition-specs"] = JsonList(metadata.specs, SpecToJson);
  json["last-partition-id"] = metadata.last_partition_id;
  json["default-sort-order-id"] = metadata.default_sort_order_id;
  json["sort-orders"] = JsonList(metadata.sort_orders, SortOrderToJson);
  json["properties"] = metadata.properties;
  // Older readers need the member, and take -1 for no snapshot.
  const Json no_snapshot = version < 3 ? Json(-1) : Json();
  json["current-snapshot-id"] =
      metadata.Head() != nullptr ? Json(metadata.Head()->id) : no_snapshot;
  if (version >= 3) json["next-row-id"] = metadata.next_row_id;
  Json::object_t refs;
  for (const auto& [name, ref] : metadata.refs) refs.emplace_back(name, RefToJson(ref));
  json["refs"] = std::move(refs);
  json["statistics"] = JsonList(metadata.statistics, StatisticsToJson);
  json["partition-statistics"] = JsonList(metadata.partition_statistics, StatisticsToJson);
  json["metadata-log"] = JsonList(metadata.metadata_log, [](const MetadataLogEntry& entry) {
    return WithExtras({{"timestamp-ms", entry.timestamp_ms}, {"metadata-file", entry.file}},
                      entry.extras);
  });
  return WithExtras(std::move(json), metadata.extras);
}

}  // namespace

TableMetadata ParseTableMetadata(std::string_view bytes) {
  return MetadataFromTree(IsGzip(bytes) ? ParseJson(Decompress(Codec::kGzip, bytes))
                                        : ParseJson(bytes));
}

void PrintTableMetadata(const TableMetadata& metadata, const TextSink& write) {
  const int version = metadata.format_version;
  std::string start = Dump(AllButHistory(metadata));
  start.pop_back();
  write(start + R"(,"snapshot-log":[)");
  PrintItems(
      metadata.snapshot_log, version,
      [](std::string& text, const SnapshotLogEntry& entry) { text += Dump(LogEntryToJson(entry)); },
      write);
  write(R"(],"snapshots":[)");
  PrintItems(
      metadata.snapshots, version,
      [&](std::string& text, const Snapshot& snapshot) { PrintSnapshot(text, snapshot, version); },
      write);
  write("]}");
}

std::string TableMetadataToJson(const TableMetadata& metadata) {
  std::string text;
  PrintTableMetadata(metadata, [&](std::string_view piece) { text += piece; });
  return text;
}

TableMetadata MetadataFromTree(const Json& json) {
  JsonObject object(json, "the table metadata");
  TableMetadata table;
  table.format_version = object.Get<int32_t>("format-version");
  if (table.format_version < 1 || table.format_version > kNewestFormatVersion) {
    throw Unsupported("format version {} is not supported; Bergy reads versions 1 to {}",
                      table.format_version, kNewestFormatVersion);
  }
  table.uuid = object.Optional<std::string>("table-uuid").value_or("");
  table.location = object.Get<std::string>("location");
  table.last_updated_ms = object.Get<int64_t>("last-updated-ms");
  if (table.format_version > 1) object.Member("last-sequence-number");
  table.last_sequence_number = object.Optional<int64_t>("last-sequence-number").value_or(0);
  table.next_row_id = object.Optional<int64_t>("next-row-id").value_or(0);
  table.properties = object.StringMap("properties");
  ReadLayout(object, table);
  ReadHistory(object, table);
  table.statistics = object.List("statistics", StatisticsFromJson);
  table.partition_statistics = object.List("partition-statistics", StatisticsFromJson);
  table.extras = object.Rest();
  CheckReferences(table);
  return table;
}

Json MetadataToTree(const TableMetadata& metadata) {
  Json json = AllButHistory(metadata);
  json["snapshot-log"] = JsonList(metadata.snapshot_log, LogEntryToJson);
  json["snapshots"] = JsonList(metadata.snapshots, [&](const Snapshot& snapshot) {
    return SnapshotToJson(snapshot, metadata.format_version);
  });
  return json;
}

}  // namespace bergy
