#include "iceberg/spec/name_mapping.h"

#include <algorithm>

#include "iceberg/codec/json.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

MappedField MappedFromJson(const Json& json) {
  JsonObject object(json, "a mapped field");
  return {object.Optional<FieldId>("field-id"),
          object.List("names", [](const Json& name) { return As<std::string>(name, "a name"); }),
          object.List("fields", MappedFromJson)};
}

Json MappedToJson(const MappedField& field) {
  Json json = Json::object();
  if (field.id) json["field-id"] = Number(*field.id);
  json["names"] = field.names;
  if (!field.fields.empty()) json["fields"] = JsonList(field.fields, MappedToJson);
  return json;
}

}  // namespace

std::optional<NameMapping> NameMappingOf(const Properties& properties) {
  const auto found = properties.find(property::kNameMapping.name);
  if (found == properties.end()) return std::nullopt;
  return Within("cannot read table property " + found->first, [&] {
    const Json json = ParseJson(found->second);
    NameMapping mapping;
    for (const Json& field : AsArray(json, "it")) mapping.push_back(MappedFromJson(field));
    return mapping;
  });
}

std::string NameMappingToJson(const NameMapping& mapping) {
  return Dump(JsonList(mapping, MappedToJson));
}

void UpdateNameMapping(NameMapping& mapping, const std::vector<Field>& fields,
                       const Schema& before) {
  for (const Field& field : fields) {
    auto mapped = std::ranges::find(mapping, std::optional(field.id), &MappedField::id);
    const Field* old = FindField(before.fields, field.id);
    if (old == nullptr || old->name != field.name) {
      const bool is_taken = std::ranges::any_of(mapping, [&](const MappedField& other) {
        return std::ranges::count(other.names, field.name) > 0;
      });
      if (mapped == mapping.end()) mapped = mapping.insert(mapped, {field.id});
      if (!is_taken) mapped->names.push_back(field.name);
    }
    if (mapped != mapping.end()) UpdateNameMapping(mapped->fields, field.type.fields, before);
  }
}

}  // namespace bergy
