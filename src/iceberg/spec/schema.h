#pragma once

#include <functional>
#include <string>
#include <vector>

#include "iceberg/spec/type.h"

namespace bergy {

struct Schema {
  int32_t id = 0;
  std::vector<Field> fields;
  std::vector<FieldId> identifier_ids;
  Extras extras;

  bool operator==(const Schema&) const = default;
};

// A column's name, and those of the fields that lead from it to a nested field.
using ColumnName = std::vector<std::string>;

// A top-level field, then each field down to the one that is meant. It points into a schema.
using FieldPath = std::vector<const Field*>;

// Visits every field at any depth, parents first.
void ForEachField(const std::vector<Field>& fields,
                  const std::function<void(const FieldPath&)>& visit);

// These return an empty path if there is no such field. Names match in any letter case, but an
// exact match wins. `list.x` stands for `list.element.x`, and `map.x` for `map.value.x`.
FieldPath FindPath(const std::vector<Field>& fields, FieldId id);
FieldPath FindPath(const std::vector<Field>& fields, const ColumnName& name);

// Like FindPath, but throws kNotFound with the name.
FieldPath ResolvePath(const Schema& schema, const ColumnName& name);

const Field* FindField(const std::vector<Field>& fields, FieldId id);

// The field with this name among `fields` themselves, or null.
const Field* FindChild(const std::vector<Field>& fields, std::string_view name);

ColumnName Names(const FieldPath& path);
std::string DottedName(const FieldPath& path);

// Whether the field has many values in a row, being inside a list or a map.
bool IsRepeated(const FieldPath& path);

// The path's top-level field, less all that is not on the way to its last one.
Field PruneTo(const FieldPath& path);

// Numbers `fields` and all within them from `last_id` + 1, each level before those inside it, and
// advances `last_id`. A field that `reuse` has under the same name gets the id that it has there.
void AssignIds(std::vector<Field>& fields, int32_t& last_id, const std::vector<Field>& reuse = {});

int32_t HighestId(const std::vector<Field>& fields);

// Throws kInvalid unless a table of this format version may have the schema.
void Validate(const Schema& schema, int format_version);

// Throws kUnsupported if the field holds a type that Bergy cannot read or write.
void RequireSupportedType(const Field& field);

}  // namespace bergy
