#include "iceberg/codec/snapshot_json.h"

#include <algorithm>

#include "base/text.h"

namespace bergy {
namespace {

void PrintString(std::string& out, std::string_view text) {
  const auto is_plain = [](uint8_t byte) {
    return byte >= ' ' && byte < 0x7F && byte != '"' && byte != '\\';
  };
  if (std::ranges::all_of(text, is_plain)) {
    out.append(1, '"').append(text).append(1, '"');
  } else {
    out += Dump(text);
  }
}

// Starts a member of the object that `out` has open.
std::string& PrintKey(std::string& out, std::string_view key) {
  if (out.back() != '{') out += ',';
  PrintString(out, key);
  return out += ':';
}

}  // namespace

// Some writers make up ids of 64 unsigned bits. Those that are too large wrap to negative ones.
SnapshotId IdFromJson(const Json& json, std::string_view what) {
  return json.is_number_unsigned() ? json.get<SnapshotId>() : As<SnapshotId>(json, what);
}

std::optional<SnapshotId> OptionalId(JsonObject& object, const char* key) {
  const Json* id = object.Find(key);
  if (id == nullptr) return std::nullopt;
  return IdFromJson(*id, key);
}

SnapshotId RequiredId(JsonObject& object) {
  return IdFromJson(object.Member("snapshot-id"), "snapshot-id");
}

Snapshot SnapshotFromJson(const Json& json) {
  JsonObject object(json, "a snapshot");
  Snapshot snapshot;
  snapshot.id = RequiredId(object);
  snapshot.parent_id = OptionalId(object, "parent-snapshot-id");
  snapshot.sequence_number = object.Optional<int64_t>("sequence-number").value_or(0);
  snapshot.timestamp_ms = object.Get<int64_t>("timestamp-ms");
  if (object.Find("manifests") == nullptr || object.Find("manifest-list") != nullptr) {
    snapshot.manifest_list = object.Get<std::string>("manifest-list");
    if (snapshot.manifest_list.empty()) throw Corrupt("a snapshot's manifest-list is empty");
  } else {
    snapshot.manifests =
        object.List("manifests", [](const Json& path) { return As<std::string>(path, "a path"); });
  }
  snapshot.summary = object.StringMap("summary");
  if (const auto operation = snapshot.summary.extract("operation")) {
    snapshot.operation = operation.mapped();
  }
  snapshot.schema_id = object.Optional<int32_t>("schema-id");
  snapshot.first_row_id = object.Optional<int64_t>("first-row-id");
  snapshot.added_rows = object.Optional<int64_t>("added-rows");
  snapshot.extras = object.Rest();
  return snapshot;
}

Json SnapshotToJson(const Snapshot& snapshot, int format_version) {
  std::string text;
  PrintSnapshot(text, snapshot, format_version);
  return ParseJson(text);
}

void PrintSnapshot(std::string& out, const Snapshot& snapshot, int format_version) {
  const auto number = [&](std::string_view key, std::optional<int64_t> value) {
    if (value) PrintKey(out, key) += fmt::format_int(*value).c_str();
  };
  out += '{';
  if (format_version > 1) number("sequence-number", snapshot.sequence_number);
  number("snapshot-id", snapshot.id);
  number("parent-snapshot-id", snapshot.parent_id);
  number("timestamp-ms", snapshot.timestamp_ms);
  if (!snapshot.operation.empty() || !snapshot.summary.empty()) {
    PrintKey(out, "summary") += '{';
    if (!snapshot.operation.empty()) PrintString(PrintKey(out, "operation"), snapshot.operation);
    for (const auto& [key, value] : snapshot.summary) PrintString(PrintKey(out, key), value);
    out += '}';
  }
  if (snapshot.manifest_list.empty()) {
    PrintKey(out, "manifests") += Dump(snapshot.manifests);
  } else {
    PrintString(PrintKey(out, "manifest-list"), snapshot.manifest_list);
  }
  number("schema-id", snapshot.schema_id);
  number("first-row-id", snapshot.first_row_id);
  number("added-rows", snapshot.added_rows);
  for (const auto& [key, text] : snapshot.extras.members) PrintKey(out, key) += text;
  out += '}';
}

SnapshotRef RefFromJson(const Json& json) {
  JsonObject object(json, "a snapshot reference");
  const std::string type = Lower(object.Get<std::string>("type"));
  if (type != "branch" && type != "tag") throw Corrupt("{} is not a type of reference", type);
  return {RequiredId(object),
          type == "tag",
          object.Optional<int32_t>("min-snapshots-to-keep"),
          object.Optional<int64_t>("max-snapshot-age-ms"),
          object.Optional<int64_t>("max-ref-age-ms"),
          object.Rest()};
}

Json RefToJson(const SnapshotRef& ref) {
  Json json = {{"snapshot-id", ref.snapshot_id}, {"type", ref.is_tag ? "tag" : "branch"}};
  SetIfPresent(json, "min-snapshots-to-keep", ref.min_snapshots_to_keep);
  SetIfPresent(json, "max-snapshot-age-ms", ref.max_snapshot_age_ms);
  SetIfPresent(json, "max-ref-age-ms", ref.max_ref_age_ms);
  return WithExtras(std::move(json), ref.extras);
}

StatisticsFile StatisticsFromJson(const Json& json) {
  JsonObject object(json, "a statistics file");
  return {RequiredId(object), object.Get<std::string>("statistics-path"),
          object.Get<int64_t>("file-size-in-bytes"), object.Rest()};
}

Json StatisticsToJson(const StatisticsFile& file) {
  return WithExtras({{"snapshot-id", file.snapshot_id},
                     {"statistics-path", file.path},
                     {"file-size-in-bytes", file.size}},
                    file.extras);
}

}  // namespace bergy
