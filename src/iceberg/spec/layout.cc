#include "iceberg/spec/layout.h"

#include <algorithm>
#include <set>

#include "base/error.h"

namespace bergy {
namespace {

void ValidateSource(const Schema& schema, FieldId source_id, const Transform& transform,
                    std::string_view verb) {
  if (transform.kind == Transform::Kind::kVoid || transform.kind == Transform::Kind::kUnknown)
    return;
  const FieldPath path = FindPath(schema.fields, source_id);
  if (path.empty())
    throw Invalid("cannot {} by field {}: it is not in the schema", verb, source_id);
  if (IsRepeated(path)) {
    throw Invalid("cannot {} by {}: it is inside an array or a map", verb, DottedName(path));
  }
  if (!CanTransform(transform, path.back()->type)) {
    throw Invalid("cannot {} by {}: the {} transform does not apply to type {}", verb,
                  DottedName(path), ToString(transform), ToString(path.back()->type));
  }
}

}  // namespace

bool PartitionSpec::is_unpartitioned() const {
  return std::ranges::all_of(
      fields, [](const PartitionField& f) { return f.transform.kind == Transform::Kind::kVoid; });
}

void Validate(const PartitionSpec& spec, const Schema& schema) {
  std::set<std::string> names;
  std::set<FieldId> ids;
  for (const PartitionField& field : spec.fields) {
    ValidateSource(schema, field.source_id, field.transform, "partition");
    if (field.name.empty()) throw Invalid("a partition field's name cannot be empty");
    if (!names.insert(field.name).second || !ids.insert(field.id).second) {
      throw Invalid("partition field {} already exists", field.name);
    }
    const bool may_share_name = field.transform.kind == Transform::Kind::kIdentity ||
                                field.transform.kind == Transform::Kind::kVoid;
    ForEachField(schema.fields, [&](const FieldPath& path) {
      if (DottedName(path) == field.name &&
          !(may_share_name && path.back()->id == field.source_id)) {
        throw Invalid("{} cannot name both a column and a partition field", field.name);
      }
    });
  }
}

void Validate(const SortOrder& order, const Schema& schema) {
  for (const SortField& field : order.fields) {
    ValidateSource(schema, field.source_id, field.transform, "sort");
  }
}

}  // namespace bergy
