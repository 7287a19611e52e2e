#include "iceberg/codec/view_json.h"

#include "base/overloaded.h"
#include "base/text.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/updates_json.h"

namespace bergy {
namespace {

constexpr const char* kAddVersion = "add-view-version";
constexpr const char* kSetVersion = "set-current-view-version";

ViewRepresentation RepresentationFromJson(const Json& json) {
  JsonObject object(json, "a view's representation");
  const auto type = object.Get<std::string>("type");
  if (!EqualsIgnoreCase(type, kSqlRepresentation)) return {"", "", type, object.Rest()};
  return {object.Get<std::string>("dialect"), object.Get<std::string>("sql"), kSqlRepresentation,
          object.Rest()};
}

Json RepresentationToJson(const ViewRepresentation& representation) {
  Json json = {{"type", representation.type}};
  if (representation.type == kSqlRepresentation) {
    json["sql"] = representation.sql;
    json["dialect"] = representation.dialect;
  }
  return WithExtras(std::move(json), representation.extras);
}

}  // namespace

ViewMetadata ParseViewMetadata(std::string_view bytes) {
  return ViewFromTree(IsGzip(bytes) ? ParseJson(Decompress(Codec::kGzip, bytes))
                                    : ParseJson(bytes));
}

std::string ViewMetadataToJson(const ViewMetadata& view) { return Dump(ViewToTree(view)); }

ViewMetadata ViewFromTree(const Json& json) {
  JsonObject object(json, "the view metadata");
  const auto uuid = object.Get<std::string>("view-uuid");
  if (const auto format = object.Get<int32_t>("format-version"); format != kViewFormatVersion) {
    throw Unsupported("view format version {} is not supported; Bergy reads version {}", format,
                      kViewFormatVersion);
  }
  const auto log_entry = [](const Json& element) -> ViewLogEntry {
    JsonObject entry(element, "a version log entry");
    return {entry.Get<int64_t>("timestamp-ms"), entry.Get<int32_t>("version-id"), entry.Rest()};
  };
  ViewMetadata view{uuid,
                    object.Get<std::string>("location"),
                    object.List("schemas", SchemaFromJson),
                    object.Get<int32_t>("current-version-id"),
                    object.List("versions", ViewVersionFromJson),
                    object.List("version-log", log_entry),
                    object.StringMap("properties"),
                    object.Rest()};
  try {
    view.schema();
  } catch (const Error& error) {
    throw Corrupt("{}", error.what());
  }
  return view;
}

Json ViewToTree(const ViewMetadata& view) {
  const auto log_entry = [](const ViewLogEntry& entry) {
    return WithExtras({{"timestamp-ms", entry.timestamp_ms}, {"version-id", entry.version_id}},
                      entry.extras);
  };
  return WithExtras({{"view-uuid", view.uuid},
                     {"format-version", kViewFormatVersion},
                     {"location", view.location},
                     {"properties", PropertiesToJson(view.properties)},
                     {"schemas", JsonList(view.schemas, SchemaToJson)},
                     {"current-version-id", view.current_version_id},
                     {"versions", JsonList(view.versions, ViewVersionToJson)},
                     {"version-log", JsonList(view.log, log_entry)}},
                    view.extras);
}

ViewVersion ViewVersionFromJson(const Json& json) {
  JsonObject object(json, "a view's version");
  object.Member("representations");
  return {object.Get<int32_t>("version-id"),
          object.Get<int32_t>("schema-id"),
          object.Get<int64_t>("timestamp-ms"),
          object.StringMap("summary"),
          object.List("representations", RepresentationFromJson),
          object.Optional<std::string>("default-catalog"),
          StringsFromJson(object.Member("default-namespace"), "default-namespace"),
          object.Rest()};
}

Json ViewVersionToJson(const ViewVersion& version) {
  Json json = {{"version-id", version.id},
               {"timestamp-ms", version.timestamp_ms},
               {"schema-id", version.schema_id},
               {"summary", PropertiesToJson(version.summary)}};
  SetIfPresent(json, "default-catalog", version.default_catalog);
  json["default-namespace"] = version.default_namespace;
  json["representations"] = JsonList(version.representations, RepresentationToJson);
  return WithExtras(std::move(json), version.extras);
}

ViewUpdate ViewUpdateFromJson(const Json& json) {
  JsonObject object(json, "a view's update");
  const auto action = object.Get<std::string>("action");
  if (action == kAddVersion) {
    return update::AddViewVersion{ViewVersionFromJson(object.Member("view-version"))};
  }
  if (action == kSetVersion) {
    return update::SetCurrentViewVersion{object.Get<int32_t>("view-version-id")};
  }
  return std::visit(
      [&]<typename Kind>(const Kind& shared) -> ViewUpdate {
        if constexpr (std::is_constructible_v<ViewUpdate, Kind>) {
          return shared;
        } else {
          throw Unsupported("the update {} is only for tables", action);
        }
      },
      UpdateFromJson(json));
}

Json ViewUpdateToJson(const ViewUpdate& update) {
  return std::visit(Overloaded{[](const update::AddViewVersion& add) -> Json {
                                 return {{"action", kAddVersion},
                                         {"view-version", ViewVersionToJson(add.version)}};
                               },
                               [](const update::SetCurrentViewVersion& set) -> Json {
                                 return {{"action", kSetVersion}, {"view-version-id", set.id}};
                               },
                               [](const auto& shared) { return UpdateToJson(shared); }},
                    update);
}

}  // namespace bergy
