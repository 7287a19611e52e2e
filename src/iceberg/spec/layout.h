#pragma once

#include <compare>
#include <string>
#include <vector>

#include "iceberg/spec/schema.h"
#include "iceberg/spec/transform.h"

// How a table's rows are divided among files, and ordered within them.
namespace bergy {

struct PartitionField {
  FieldId source_id{};  // 0 for an unknown transform of several columns
  FieldId id{};
  std::string name;
  Transform transform;
  Extras extras;

  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  int32_t id = 0;
  std::vector<PartitionField> fields;
  Extras extras;

  // A spec whose fields are all void divides nothing.
  bool is_unpartitioned() const;
  bool operator==(const PartitionSpec&) const = default;
};

// A partition's values mean nothing without the spec that they belong to.
struct Partition {
  int32_t spec_id = 0;
  std::vector<Literal> values;  // one for each field of the spec

  std::strong_ordering operator<=>(const Partition&) const = default;
};

struct SortField {
  FieldId source_id{};
  Transform transform;
  bool descending = false;
  bool nulls_first = true;
  Extras extras;

  bool operator==(const SortField&) const = default;
};

struct SortOrder {
  int32_t id = 0;  // 0 is the order with no fields
  std::vector<SortField> fields;
  Extras extras;

  bool operator==(const SortOrder&) const = default;
};

// These throw kInvalid unless rows of `schema` can be written in this layout.
void Validate(const PartitionSpec& spec, const Schema& schema);
void Validate(const SortOrder& order, const Schema& schema);

}  // namespace bergy
