#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "iceberg/spec/literal.h"
#include "iceberg/spec/type.h"

namespace bergy {

struct Transform {
  enum class Kind : uint8_t {
    kIdentity,
    kBucket,
    kTruncate,
    kYear,
    kMonth,
    kDay,
    kHour,
    kVoid,
    kUnknown,
  };

  Kind kind = Kind::kIdentity;
  int32_t width = 0;         // buckets, or the truncation width
  std::string unknown_name;  // of a transform from a later spec

  bool is_temporal() const { return kind >= Kind::kYear && kind <= Kind::kHour; }
  bool operator==(const Transform&) const = default;
};

// The spec's spelling, such as "bucket[16]". Any other name parses as an unknown transform.
std::string ToString(const Transform& transform);
Transform ParseTransform(std::string_view name);

bool CanTransform(const Transform& transform, const Type& source);
Type ResultType(const Transform& transform, const Type& source);

// The partition value of `value`, which has type `source`. Null maps to null. Times before 1970
// round down. Throws kInvalid if the result does not fit its type.
Literal Apply(const Transform& transform, const Literal& value, const Type& source);

// The spec's 32-bit hash of a non-null value.
int32_t BucketHash(const Literal& value, const Type& type);

// A partition value as folder names and Spark show it, such as "2026-03" for a month.
std::string ToText(const Transform& transform, const Literal& value, const Type& result_type);

}  // namespace bergy
