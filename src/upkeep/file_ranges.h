#pragma once

#include <cstdint>
#include <vector>

#include "iceberg/scan/column_range.h"
#include "iceberg/spec/manifest.h"

namespace bergy {

// Where each data file lies on the axis of one column.
struct FileRanges {
  static constexpr int32_t kUnknown = -1;   // the file lacks a bound, so it may hold any value
  static constexpr int32_t kNoValues = -2;  // it has only NULL and NaN

  struct Span {
    int32_t lower = kUnknown;  // an index into `values`, or else both are one of the above
    int32_t upper = kUnknown;
  };

  std::vector<Literal> values;  // every bound, once, in order
  std::vector<double> places;   // of those values, to scale, from 0 to 1
  std::vector<Span> files;
  int64_t unknown_files = 0;
  // How many files may hold a value, on average over the middle of each file's range.
  double lookup_files = 0;

  // The spans of the files that have bounds, in order of the lower.
  std::vector<Span> InOrder() const;
};

// Whether files can have bounds for the field.
bool CanHaveBounds(const FieldPath& path);

struct FileRange {
  ColumnRange range;
  double share = 1;  // of the values in the range, those that the file's buckets let it hold
};

// By the file's statistics or, if they do not say, by its partition.
FileRange RangeOfFile(const TableMetadata& metadata, const ContentFile& file, const Field& field);

FileRanges PlaceRanges(std::vector<FileRange> files);

}  // namespace bergy
