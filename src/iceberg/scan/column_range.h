#pragma once

#include <cstdint>

#include "iceberg/scan/predicate.h"
#include "iceberg/spec/manifest.h"

namespace bergy {

// Which rows of a set match. kNone and kAll are proven; kSome only means that neither is.
enum class Match : uint8_t { kNone, kSome, kAll };

// What one column may hold in a set of rows. The default knows nothing.
struct ColumnRange {
  bool nulls = true;
  bool nans = true;
  bool values = true;  // any but NULL and NaN
  Literal lower;       // of those values; null if unknown
  Literal upper;
};

// `test` is not an AND or an OR.
Match Evaluate(const Predicate& test, const ColumnRange& range);

ColumnRange RangeOfMetrics(const ColumnMetrics* metrics, const Type& type);
ColumnRange RangeInFile(const ContentFile& file, FieldId column, const Type& type);
ColumnRange RangeOfSummary(const PartitionSummary& summary, const Type& type);
ColumnRange RangeOfValue(const Literal& value);

// What a source column may hold, given the range of a partition field that is made from it.
ColumnRange RangeOfSource(ColumnRange partition, const Transform& transform, const Type& source);

}  // namespace bergy
