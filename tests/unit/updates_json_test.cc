#include "iceberg/codec/updates_json.h"

#include "support.h"

namespace bergy {
namespace {

TEST(UpdatesJson, EveryUpdateComesBackAsTheSpecWritesIt) {
  const Json all = ParseJson(R"([
    {"action": "assign-uuid", "uuid": "u"},
    {"action": "upgrade-format-version", "format-version": 3},
    {"action": "add-schema", "schema": {"type": "struct", "schema-id": 1,
      "fields": [{"id": 1, "name": "a", "required": true, "type": "int"}]}},
    {"action": "set-current-schema", "schema-id": -1},
    {"action": "add-spec", "spec": {"spec-id": 2,
      "fields": [{"name": "p", "transform": "bucket[4]", "source-id": 1, "field-id": 1000}]}},
    {"action": "set-default-spec", "spec-id": 2},
    {"action": "add-sort-order", "sort-order": {"order-id": 0, "fields": []}},
    {"action": "set-default-sort-order", "sort-order-id": 0},
    {"action": "add-snapshot", "snapshot": {"sequence-number": 4, "snapshot-id": 9007199254740993,
      "timestamp-ms": 5, "summary": {"operation": "append"}, "manifest-list": "m"}},
    {"action": "set-snapshot-ref", "ref-name": "b", "snapshot-id": 7, "type": "branch",
      "min-snapshots-to-keep": 2},
    {"action": "remove-snapshot-ref", "ref-name": "b"},
    {"action": "set-location", "location": "s3://b/t"},
    {"action": "set-properties", "updates": {"k": "v"}},
    {"action": "remove-properties", "removals": ["k", "l"]},
    {"action": "remove-snapshots", "snapshot-ids": [7, 9007199254740993]},
    {"action": "remove-partition-specs", "spec-ids": [0]},
    {"action": "remove-schemas", "schema-ids": []},
    {"action": "set-statistics", "snapshot-id": 7, "statistics": {"snapshot-id": 7,
      "statistics-path": "s", "file-size-in-bytes": 9, "blob-metadata": []}},
    {"action": "remove-statistics", "snapshot-id": 7},
    {"action": "set-partition-statistics",
      "partition-statistics": {"snapshot-id": 7, "statistics-path": "s", "file-size-in-bytes": 9}},
    {"action": "remove-partition-statistics", "snapshot-id": 7}])");
  ASSERT_EQ(all.size(), std::variant_size_v<Update>);
  for (size_t i = 0; i < all.size(); ++i) {
    const Update update = UpdateFromJson(all[i]);
    EXPECT_EQ(update.index(), i);
    EXPECT_EQ(Dump(UpdateToJson(update)), Dump(all[i]));
  }
}

TEST(UpdatesJson, EveryRequirementComesBackAsTheSpecWritesIt) {
  const Json all = ParseJson(R"([
    {"type": "assert-create"},
    {"type": "assert-table-uuid", "uuid": "u"},
    {"type": "assert-ref-snapshot-id", "ref": "b", "snapshot-id": null},
    {"type": "assert-last-assigned-field-id", "last-assigned-field-id": 1},
    {"type": "assert-current-schema-id", "current-schema-id": 2},
    {"type": "assert-last-assigned-partition-id", "last-assigned-partition-id": 3},
    {"type": "assert-default-spec-id", "default-spec-id": 4},
    {"type": "assert-default-sort-order-id", "default-sort-order-id": 5}])");
  ASSERT_EQ(all.size(), std::variant_size_v<Requirement>);
  for (size_t i = 0; i < all.size(); ++i) {
    const Requirement requirement = RequirementFromJson(all[i]);
    EXPECT_EQ(requirement.index(), i);
    EXPECT_EQ(Dump(RequirementToJson(requirement)), Dump(all[i]));
  }
}

TEST(UpdatesJson, WhatIsUnknownOrMalformedIsNamed) {
  const auto read = [](const char* text) { UpdateFromJson(ParseJson(text)); };
  EXPECT_ERROR(read(R"({"action": "add-encryption-key"})"), kUnsupported, "add-encryption-key");
  EXPECT_ERROR(read(R"({"action": "set-location"})"), kCorrupt, "has no location");
  EXPECT_ERROR(read(R"({"action": "remove-schemas", "schema-ids": ["1"]})"), kCorrupt,
               "schema-ids");
  EXPECT_ERROR(read("[]"), kCorrupt, "not a JSON object");
}

}  // namespace
}  // namespace bergy
