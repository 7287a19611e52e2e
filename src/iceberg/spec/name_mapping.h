#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/schema.h"

namespace bergy {

// Gives field ids to the columns of imported files, which have none.
struct MappedField {
  std::optional<FieldId> id;
  std::vector<std::string> names;
  std::vector<MappedField> fields;
};

using NameMapping = std::vector<MappedField>;

// The table's mapping, if it has one.
std::optional<NameMapping> NameMappingOf(const Properties& properties);

std::string NameMappingToJson(const NameMapping& mapping);

// Adds the names of those of `fields` that are new, or renamed, since `before`. A field keeps its
// old names, even once it is dropped, and no other gets them: files hold its values under those.
void UpdateNameMapping(NameMapping& mapping, const std::vector<Field>& fields,
                       const Schema& before);

}  // namespace bergy
