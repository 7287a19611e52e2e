#include "frontends/rest/review.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/calendar.h"
#include "base/text.h"
#include "frontends/rest/exchange.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/evolve/safeguards.h"
#include "iceberg/scan/snapshot_files.h"
#include "iceberg/spec/name_mapping.h"

namespace bergy::server {
namespace {

// The spec reserves those above it.
constexpr int32_t kHighestFieldId = 2147483447;

// Java refuses to commit to a table whose last change is further ahead of its clock.
constexpr int64_t kMostClockSkewMs = 60'000;

template <typename Item, typename Id>
bool HasId(const std::vector<Item>& items, Id id) {
  return std::ranges::count(items, id, &Item::id) > 0;
}

template <typename Item>
std::vector<Item> Added(const std::vector<Item>& before, std::vector<Item> after) {
  std::erase_if(after, [&](const Item& item) { return std::ranges::count(before, item) > 0; });
  return after;
}

bool IsUuid(const std::string& text) {
  const auto is_hex = [](const std::string& group, size_t digits) {
    return group.size() == digits && FromHex(group).has_value();
  };
  return std::ranges::equal(Split(text, '-'), std::array<size_t, 5>{8, 4, 4, 4, 12}, is_hex);
}

// Bergy reads a default in other spellings too, but Java then will not open the table.
bool IsSpeltForJava(const Json& value, const Type& type) {
  using enum Type::Kind;
  if (type.kind == kBoolean || type.kind == kInt || type.kind == kLong) return true;
  if (type.is_floating()) return value.is_number_float();
  if (!value.is_string() || type.is_nested() || type.kind >= kUnknown) return false;
  const auto text = value.get<std::string>();
  const auto from = [&](char c) { return text.substr(std::min(text.find(c), text.size())); };
  switch (type.kind) {
    case kDecimal:
      return std::ssize(from('.')) == (type.scale == 0 ? 0 : type.scale + 1);
    case kUuid:
      return IsUuid(text);
    case kFixed:
    case kBinary:
      return FromHex(text).has_value();
    case kTimestamp:
    case kTimestampNs:
      return !from('T').empty() && from('T').find_first_of("+-Z") == std::string::npos;
    case kTimestampTz:
    case kTimestampTzNs:
      return from('T').ends_with("+00:00") || from('T').ends_with('Z');
    default:
      return true;
  }
}

void ReviewColumn(const FieldPath& path, int format_version) {
  const Field& field = *path.back();
  const auto refuse = [&](const std::string& what) {
    return Invalid("column {} cannot have {}", DottedName(path), what);
  };
  if (Number(field.id) < 0 || Number(field.id) > kHighestFieldId) {
    throw refuse(fmt::format("id {}", field.id));
  }
  if (field.required && field.type.kind == Type::Kind::kUnknown) {
    throw refuse("type unknown and be required");
  }
  if (!field.initial_default.empty() && format_version < 3) {
    throw refuse("an initial default before format version 3");
  }
  for (const std::string& json : {field.initial_default, field.write_default}) {
    if (!json.empty() && !IsSpeltForJava(ParseJson(json), field.type)) {
      throw refuse(fmt::format("default {} for type {}", json, ToString(field.type)));
    }
  }
  InitialDefault(field);
  WriteDefault(field);
}

void ReviewSchema(const Schema& schema, const TableMetadata& base, int format_version) {
  if (schema.fields.empty()) throw Invalid("a table needs at least one column");
  ForEachField(schema.fields, [&](const FieldPath& path) {
    const Field* old = base.is_blank() ? nullptr : FindField(base.schema().fields, path.back()->id);
    if (old == nullptr || *old != *path.back()) ReviewColumn(path, format_version);
  });
}

// Replacing a table may give a column any type, but then main starts afresh.
void ReviewTypeChanges(const TableMetadata& base, const TableMetadata& next) {
  if (base.Head() == nullptr || base.schema() == next.schema()) return;
  if (std::ranges::count(Ancestry(next, next.Head()), base.Head()->id, &Snapshot::id) == 0) return;
  ForEachField(next.schema().fields, [&](const FieldPath& path) {
    const FieldPath old = FindInAnySchema(base, path.back()->id);
    if (old.empty()) return;
    const Type& from = old.back()->type;
    const Type& to = path.back()->type;
    const bool same = to.is_nested() ? from.kind == to.kind : from == to;
    if (!same && !CanPromote(from, to, next.format_version)) {
      throw Invalid("column {} cannot be {}: its id, {}, is that of {} in the table's files",
                    DottedName(path), ToString(to), path.back()->id, ToString(from));
    }
  });
}

// One commit may add a spec or an order, replace it, and drop its columns, so any schema will do.
template <typename Layout>
void ReviewLayout(const Layout& layout, const TableMetadata& table) {
  for (const auto& field : layout.fields) {
    if (field.transform.kind == Transform::Kind::kUnknown) {
      throw Invalid("{} is not a transform that Bergy knows", field.transform.unknown_name);
    }
  }
  const auto fits = [&](const Schema& schema) {
    try {
      Validate(layout, schema);
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  if (std::ranges::none_of(table.schemas, fits)) Validate(layout, table.schema());
}

void ReviewPartitionIds(const PartitionSpec& spec, const TableMetadata& table) {
  int32_t by_position = kFirstPartitionFieldId;
  for (const PartitionField& field : spec.fields) {
    const int32_t id = Number(field.id);
    if (id < kFirstPartitionFieldId || id > kHighestFieldId) {
      throw Invalid("partition field {} cannot have id {}", field.name, id);
    }
    if (table.format_version == 1 && id != by_position++) {
      throw Invalid("in format version 1, the ids of partition fields must count up from {}",
                    kFirstPartitionFieldId);
    }
    for (const PartitionSpec& other_spec : table.specs) {
      const auto other = std::ranges::find(other_spec.fields, field.id, &PartitionField::id);
      if (other == other_spec.fields.end()) continue;
      const bool voided = field.transform.kind == Transform::Kind::kVoid ||
                          other->transform.kind == Transform::Kind::kVoid;
      if (other->source_id != field.source_id || !(voided || other->transform == field.transform)) {
        throw Invalid("partition fields {} and {} differ, but both have id {}", other->name,
                      field.name, id);
      }
    }
  }
}

void ReviewLayouts(const TableMetadata& base, const TableMetadata& next) {
  if (!HasId(next.schemas, next.current_schema_id)) {
    throw Invalid("a new table must add and set a schema");
  }
  for (const Schema& schema : Added(base.schemas, next.schemas)) {
    ReviewSchema(schema, base, next.format_version);
  }
  for (const PartitionSpec& spec : Added(base.specs, next.specs)) {
    ReviewLayout(spec, next);
    ReviewPartitionIds(spec, next);
  }
  for (const SortOrder& order : Added(base.sort_orders, next.sort_orders)) {
    ReviewLayout(order, next);
    for (const SortField& field : order.fields) {
      if (FindInAnySchema(next, field.source_id).empty()) {
        throw Invalid("cannot sort by field {}: it is not in the schema", field.source_id);
      }
    }
  }
  ReviewTypeChanges(base, next);
}

void ReviewProperties(const Properties& values, int format_version) {
  NameMappingOf(values);
  RequireUnencrypted(values);
  const std::optional<std::string> version = Lookup(values, "format-version");
  if (version && ParseInteger(*version) != format_version) {
    throw Invalid("format-version is not a property: send upgrade-format-version");
  }
}

// Java reads these members, which Bergy only keeps.
void ReviewStatistics(const StatisticsFile& file) {
  const Json json = WithExtras(Json::object(), file.extras);
  JsonObject object(json, "a statistics file");
  object.Get<int64_t>("file-footer-size-in-bytes");
  for (const Json& each : AsArray(object.Member("blob-metadata"), "blob-metadata")) {
    JsonObject blob(each, "a blob's metadata");
    blob.Get<std::string>("type");
    blob.Get<int64_t>("snapshot-id");
    blob.Get<int64_t>("sequence-number");
    const auto as_id = [](const Json& id) { return As<FieldId>(id, "a field id"); };
    if (blob.List("fields", as_id).empty()) throw Invalid("a blob's metadata has no fields");
    if (const Json* properties = blob.Find("properties")) {
      blob.StringMap("properties");
      for (const Json& value : *properties) As<std::string>(value, "a blob's property");
    }
  }
}

void ReviewSnapshot(const Snapshot& snapshot, const TableMetadata& base,
                    const TableMetadata& next) {
  const auto refuse = [&](std::string_view reason) {
    return Invalid("cannot add snapshot {}: {}", snapshot.id, reason);
  };
  constexpr std::array<std::string_view, 4> kOperations = {"append", "overwrite", "delete",
                                                           "replace"};
  const bool is_v1 = next.format_version == 1;
  // The table may have been upgraded after the snapshot was added.
  if (snapshot.sequence_number > (is_v1 ? 0 : next.last_sequence_number)) {
    throw refuse("format version 1 has no sequence numbers");
  }
  if (!is_v1 && snapshot.manifest_list.empty()) throw refuse("it has no manifest-list");
  if (std::ranges::count(kOperations, snapshot.operation) == 0 &&
      !(is_v1 && snapshot.operation.empty() && snapshot.summary.empty())) {
    throw refuse("its operation must be append, overwrite, delete or replace");
  }
  if (snapshot.first_row_id && !snapshot.added_rows) throw refuse("it has no added-rows");
  if (snapshot.timestamp_ms < 0) throw refuse("its time is before 1970");
  if (snapshot.timestamp_ms - kMostClockSkewMs > std::max(NowMillis(), base.last_updated_ms)) {
    throw refuse("its time is more than a minute ahead of the server's clock");
  }
  const std::vector<const Snapshot*> line = Ancestry(next, &snapshot);
  if (!line.empty() && next.FindSnapshot(line.back()->parent_id) != nullptr) {
    throw refuse("it would be its own ancestor");
  }
}

void RequireSchemaOf(const Snapshot& snapshot, const TableMetadata& next) {
  if (snapshot.schema_id && !HasId(next.schemas, *snapshot.schema_id)) {
    throw Error(ErrorCode::kStale, "snapshot {} needs schema {}, which the table would lack",
                snapshot.id, *snapshot.schema_id);
  }
}

// `gone` are the ids that no longer mean the spec that the snapshot's writer took them for.
void RequireSpecsOf(const Snapshot& snapshot, const std::vector<ManifestFile>& manifests,
                    const TableMetadata& next, const std::set<int32_t>& gone) {
  for (const ManifestFile& manifest : manifests) {
    if (gone.contains(manifest.spec_id) || !HasId(next.specs, manifest.spec_id)) {
      throw Error(ErrorCode::kStale,
                  "snapshot {} needs partition spec {}, which the table would lack", snapshot.id,
                  manifest.spec_id);
    }
  }
}

// Otherwise the next commit would give out the same row ids again.
void RequireRowIdsCounted(const Snapshot& snapshot, const std::vector<ManifestFile>& manifests) {
  if (!snapshot.first_row_id) return;
  const Int128 end = Int128{*snapshot.first_row_id} + snapshot.added_rows.value_or(0);
  for (const ManifestFile& manifest : manifests) {
    if (manifest.content == ManifestContent::kData &&
        manifest.first_row_id >= snapshot.first_row_id &&
        Int128{*manifest.first_row_id} + manifest.added_rows.value_or(0) > end) {
      throw Invalid("cannot add snapshot {}: it gives out more row ids than its added-rows, {}",
                    snapshot.id, snapshot.added_rows.value_or(0));
    }
  }
}

void RequireOneVectorEach(const TableState& table, const Snapshot& snapshot,
                          std::vector<ManifestFile> manifests) {
  std::erase_if(manifests, [](const auto& each) { return each.content == ManifestContent::kData; });
  const auto adds = [&](const ManifestFile& each) {
    return each.added_snapshot_id == snapshot.id && each.added_files != 0;
  };
  if (table.metadata->format_version < 3 || std::ranges::none_of(manifests, adds)) return;
  std::set<std::optional<std::string>> vectored;
  ReadManifests(table, manifests, std::vector<FieldId>{}, [&](const ManifestEntry& entry) {
    if (entry.is_live() && entry.file.is_deletion_vector() &&
        !vectored.insert(entry.file.referenced_data_file).second) {
      throw Invalid("snapshot {} has two deletion vectors for data file {}", snapshot.id,
                    entry.file.referenced_data_file.value_or(""));
    }
  });
}

void ReviewUpdates(const TableState& base, const Updates& updates, const TableMetadata& next) {
  // 0 is also what a client sends that leaves the choice of an id to the server.
  std::set<int32_t> taken_spec_ids;
  for (const Update& update : updates) {
    if (const auto* set = std::get_if<update::SetProperties>(&update)) {
      ReviewProperties(set->values, next.format_version);
    } else if (const auto* statistics = std::get_if<update::SetStatistics>(&update)) {
      ReviewStatistics(statistics->file);
    } else if (const auto* layout = std::get_if<update::AddSpec>(&update)) {
      const PartitionSpec& spec = layout->spec;
      if (spec.id != 0 && HasId(next.specs, spec.id) && next.spec(spec.id).fields != spec.fields) {
        taken_spec_ids.insert(spec.id);
      }
    } else if (const auto* add = std::get_if<update::AddSnapshot>(&update)) {
      ReviewSnapshot(add->snapshot, *base.metadata, next);
      RequireSchemaOf(add->snapshot, next);
      const std::vector<ManifestFile> manifests = ReadManifestList(base, &add->snapshot);
      RequireSpecsOf(add->snapshot, manifests, next, taken_spec_ids);
      RequireRowIdsCounted(add->snapshot, manifests);
      RequireOneVectorEach({"", {std::shared_ptr<void>(), &next}, base.io}, add->snapshot,
                           manifests);
    }
  }
}

void ReviewRemovals(const TableState& base, const TableMetadata& next) {
  const TableMetadata& before = *base.metadata;
  const std::vector<Schema> schemas = Added(next.schemas, before.schemas);
  std::set<int32_t> specs;
  for (const PartitionSpec& spec : Added(next.specs, before.specs)) specs.insert(spec.id);
  for (const Snapshot& snapshot : next.snapshots) {
    if (HasId(schemas, snapshot.schema_id)) RequireSchemaOf(snapshot, next);
    if (!specs.empty()) RequireSpecsOf(snapshot, ReadManifestList(base, &snapshot), next, specs);
  }
}

}  // namespace

TableMetadata Review(const TableState& base, const Updates& updates) {
  return BlamingClient([&] {
    TableMetadata next = Apply(*base.metadata, updates);
    if (next.uuid != base.metadata->uuid && !IsUuid(next.uuid)) {
      throw Invalid("'{}' is not a UUID", next.uuid);
    }
    if (next.uuid.empty() && next.format_version > 1) {
      throw Invalid("a table of format version {} needs a UUID", next.format_version);
    }
    ReviewLayouts(*base.metadata, next);
    ReviewUpdates(base, updates, next);
    ReviewRemovals(base, next);
    ParseTableMetadata(TableMetadataToJson(next));
    return next;
  });
}

void ReviewViewSchema(const Schema& schema) {
  if (schema.fields.empty()) throw Invalid("a view needs at least one column");
  BlamingClient([&] { ReviewSchema(schema, {}, kNewestFormatVersion); });
}

}  // namespace bergy::server
