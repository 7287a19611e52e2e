#include "iceberg/codec/updates_json.h"

#include <algorithm>
#include <array>

#include "iceberg/codec/schema_json.h"
#include "iceberg/codec/snapshot_json.h"

namespace bergy {
namespace {

// One member of a message: Write and Read for each type that a member can have.
Json Write(const std::string& text) { return text; }
Json Write(int32_t number) { return number; }
Json Write(SnapshotId id) { return id; }
Json Write(const Schema& schema) { return SchemaToJson(schema); }
Json Write(const PartitionSpec& spec) { return SpecToJson(spec); }
Json Write(const SortOrder& order) { return SortOrderToJson(order); }
Json Write(const Properties& values) { return PropertiesToJson(values); }
Json Write(const StatisticsFile& file) { return StatisticsToJson(file); }

// Only the snapshots of v1 tables have the sequence number 0, and they must not state it.
Json Write(const Snapshot& snapshot) {
  return SnapshotToJson(snapshot, snapshot.sequence_number == 0 ? 1 : kNewestFormatVersion);
}

template <typename T>
Json Write(const std::vector<T>& items) {
  return items;
}

using Key = const char*;
void Read(const Json& json, Key key, std::string& out) { out = As<std::string>(json, key); }
void Read(const Json& json, Key key, int32_t& out) { out = As<int32_t>(json, key); }
void Read(const Json& json, Key key, SnapshotId& out) { out = IdFromJson(json, key); }
void Read(const Json& json, Key /*key*/, Schema& out) { out = SchemaFromJson(json); }
void Read(const Json& json, Key /*key*/, PartitionSpec& out) { out = RequestedSpecFromJson(json); }
void Read(const Json& json, Key /*key*/, SortOrder& out) { out = RequestedOrderFromJson(json); }
void Read(const Json& json, Key /*key*/, Snapshot& out) { out = SnapshotFromJson(json); }
void Read(const Json& json, Key /*key*/, StatisticsFile& out) { out = StatisticsFromJson(json); }

void Read(const Json& json, Key key, Properties& out) {
  const Json holder = {{key, json}};
  out = JsonObject(holder, key).StringMap(key);
}

template <typename T>
void Read(const Json& json, Key key, std::vector<T>& out) {
  for (const Json& element : AsArray(json, key)) Read(element, key, out.emplace_back());
}

// One alternative of a variant, with its name in the protocol and the key of its one member.
template <typename Variant>
struct Alternative {
  std::string_view name;
  Key key;
  bool (*holds)(const Variant&);
  void (*write)(const Variant&, Key, Json&);
  Variant (*read)(const Json&, Key);
};

template <typename Message>
void WriteMembers(const Message& message, Key key, Json& json) {
  const auto& [member] = message;
  json[key] = Write(member);
}

template <typename Message>
void ReadMembers(const Json& json, Key key, Message& message) {
  auto& [member] = message;
  Read(JsonObject(json, "it").Member(key), key, member);
}

void WriteMembers(const require::Absent& /*message*/, Key /*key*/, Json& /*json*/) {}
void ReadMembers(const Json& /*json*/, Key /*key*/, require::Absent& /*message*/) {}

void WriteMembers(const update::SetRef& message, Key key, Json& json) {
  SnapshotRef ref = message.ref;
  ref.extras = {};
  json[key] = message.name;
  json.update(RefToJson(ref));
}

void ReadMembers(const Json& json, Key key, update::SetRef& message) {
  message = {JsonObject(json, "it").Get<std::string>(key), RefFromJson(json)};
  message.ref.extras = {};
}

// The null that says "no such ref" is not left out.
void WriteMembers(const require::RefAt& message, Key key, Json& json) {
  json[key] = message.name;
  json["snapshot-id"] = message.snapshot_id ? Json(*message.snapshot_id) : Json();
}

void ReadMembers(const Json& json, Key key, require::RefAt& message) {
  JsonObject object(json, "it");
  message = {object.Get<std::string>(key), OptionalId(object, "snapshot-id")};
}

// Older servers need the id beside the file.
void WriteMembers(const update::SetStatistics& message, Key key, Json& json) {
  json["snapshot-id"] = message.file.snapshot_id;
  json[key] = Write(message.file);
}

template <typename Variant, typename Message>
constexpr Alternative<Variant> AlternativeOf(std::string_view name, Key key) {
  return {name, key, [](const Variant& value) { return std::holds_alternative<Message>(value); },
          [](const Variant& value, Key member, Json& json) {
            WriteMembers(std::get<Message>(value), member, json);
          },
          [](const Json& json, Key member) -> Variant {
            Message message{};
            ReadMembers(json, member, message);
            return message;
          }};
}

// clang-format off
constexpr std::array kUpdates = {
    AlternativeOf<Update, update::AssignUuid>("assign-uuid", "uuid"),
    AlternativeOf<Update, update::UpgradeFormatVersion>("upgrade-format-version", "format-version"),
    AlternativeOf<Update, update::AddSchema>("add-schema", "schema"),
    AlternativeOf<Update, update::SetCurrentSchema>("set-current-schema", "schema-id"),
    AlternativeOf<Update, update::AddSpec>("add-spec", "spec"),
    AlternativeOf<Update, update::SetDefaultSpec>("set-default-spec", "spec-id"),
    AlternativeOf<Update, update::AddSortOrder>("add-sort-order", "sort-order"),
    AlternativeOf<Update, update::SetDefaultSortOrder>("set-default-sort-order", "sort-order-id"),
    AlternativeOf<Update, update::AddSnapshot>("add-snapshot", "snapshot"),
    AlternativeOf<Update, update::SetRef>("set-snapshot-ref", "ref-name"),
    AlternativeOf<Update, update::RemoveRef>("remove-snapshot-ref", "ref-name"),
    AlternativeOf<Update, update::SetLocation>("set-location", "location"),
    AlternativeOf<Update, update::SetProperties>("set-properties", "updates"),
    AlternativeOf<Update, update::RemoveProperties>("remove-properties", "removals"),
    AlternativeOf<Update, update::RemoveSnapshots>("remove-snapshots", "snapshot-ids"),
    AlternativeOf<Update, update::RemoveSpecs>("remove-partition-specs", "spec-ids"),
    AlternativeOf<Update, update::RemoveSchemas>("remove-schemas", "schema-ids"),
    AlternativeOf<Update, update::SetStatistics>("set-statistics", "statistics"),
    AlternativeOf<Update, update::RemoveStatistics>("remove-statistics", "snapshot-id"),
    AlternativeOf<Update, update::SetPartitionStatistics>("set-partition-statistics", "partition-statistics"),
    AlternativeOf<Update, update::RemovePartitionStatistics>("remove-partition-statistics", "snapshot-id"),
};

constexpr std::array kRequirements = {
    AlternativeOf<Requirement, require::Absent>("assert-create", ""),
    AlternativeOf<Requirement, require::Uuid>("assert-table-uuid", "uuid"),
    AlternativeOf<Requirement, require::RefAt>("assert-ref-snapshot-id", "ref"),
    AlternativeOf<Requirement, require::LastColumnId>("assert-last-assigned-field-id", "last-assigned-field-id"),
    AlternativeOf<Requirement, require::CurrentSchema>("assert-current-schema-id", "current-schema-id"),
    AlternativeOf<Requirement, require::LastPartitionId>("assert-last-assigned-partition-id", "last-assigned-partition-id"),
    AlternativeOf<Requirement, require::DefaultSpec>("assert-default-spec-id", "default-spec-id"),
    AlternativeOf<Requirement, require::DefaultSortOrder>("assert-default-sort-order-id", "default-sort-order-id"),
};
// clang-format on

static_assert(kUpdates.size() == std::variant_size_v<Update>);
static_assert(kRequirements.size() == std::variant_size_v<Requirement>);

template <typename Variant, size_t N>
Json ToJson(const std::array<Alternative<Variant>, N>& kinds, Key tag, const Variant& value) {
  const auto kind = std::ranges::find_if(
      kinds, [&](const Alternative<Variant>& each) { return each.holds(value); });
  Json json = {{tag, kind->name}};
  kind->write(value, kind->key, json);
  return json;
}

template <typename Variant, size_t N>
Variant FromJson(const std::array<Alternative<Variant>, N>& kinds, Key tag, const std::string& noun,
                 const Json& json) {
  const std::string what = "a table " + noun;
  const auto name = JsonObject(json, what).Get<std::string>(tag);
  const auto kind = std::ranges::find(kinds, name, &Alternative<Variant>::name);
  if (kind == kinds.end()) throw Unsupported("the {} {} is not supported", noun, name);
  return Within(noun + ' ' + name, [&] { return kind->read(json, kind->key); });
}

Json WithId(Json json, Key key) {
  if (json.is_object() && json[key].is_null()) json[key] = 0;
  return json;
}

}  // namespace

Json UpdateToJson(const Update& update) { return ToJson(kUpdates, "action", update); }
Update UpdateFromJson(const Json& json) { return FromJson(kUpdates, "action", "update", json); }

Json RequirementToJson(const Requirement& requirement) {
  return ToJson(kRequirements, "type", requirement);
}

Requirement RequirementFromJson(const Json& json) {
  return FromJson(kRequirements, "type", "requirement", json);
}

PartitionSpec RequestedSpecFromJson(Json json) {
  return SpecFromJson(WithId(std::move(json), "spec-id"));
}

SortOrder RequestedOrderFromJson(Json json) {
  return SortOrderFromJson(WithId(std::move(json), "order-id"));
}

Json PropertiesToJson(const Properties& properties) { return properties; }

std::vector<std::string> StringsFromJson(const Json& json, std::string_view what) {
  std::vector<std::string> strings;
  for (const Json& element : AsArray(json, what)) {
    strings.push_back(As<std::string>(element, fmt::format("an element of {}", what)));
  }
  return strings;
}

}  // namespace bergy
