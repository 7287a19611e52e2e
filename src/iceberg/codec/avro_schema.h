#pragma once

#include <string_view>
#include <vector>

#include "iceberg/codec/json.h"
#include "iceberg/spec/type.h"

// Iceberg's types as Avro schemas, with their field ids.
namespace bergy::avro {

// The type of the field's values that are not null.
Json ValueType(const Field& field);

// The branch of an optional field's union that is null. It is the first, unless the field has a
// default, which Avro takes to be of the first branch.
int NullBranch(const Field& field);

// `type` is the field's ValueType, or what stands in for it.
Json RecordField(const Field& field, Json type);

Json RecordOf(std::string_view name, const std::vector<Field>& fields);

}  // namespace bergy::avro
