#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "iceberg/io/file_io.h"
#include "iceberg/spec/type.h"

// What can be learned, and trusted, from the footer of a Parquet file that anyone may have written.
namespace bergy {

// A column, or a field within one.
struct StoredColumn {
  std::string name;
  std::optional<FieldId> id;
  bool required = false;
  Type type;                      // with no fields; unknown unless all engines read it alike
  std::string description;        // of an unknown type
  std::optional<Type> copied_as;  // what Bergy itself can read an unknown type as
  bool is_int96 = false;
  bool is_julian = false;  // early days are numbered as in Spark 2, in the Julian calendar
  std::string
      clock;      // if not empty, a scan gives the time on this zone's clock as if it were UTC's
  int leaf = -1;  // a primitive's place among the file's leaves
  std::vector<StoredColumn> children;

  bool operator==(const StoredColumn&) const = default;
};

// The first day from which Spark 2's values of a type mean what Iceberg's do. Its calendar differs
// before October 1582, and its time zones before 1900.
inline std::string FirstSharedDay(const Type& type) {
  return type.kind == Type::Kind::kDate ? "1582-10-15" : "1900-01-01";
}

// One leaf over all row groups.
struct StoredLeaf {
  int64_t size = 0;
  std::optional<int64_t> nulls;
  // Both are null unless they are known to enclose every value, and `nulls` is known too.
  Literal least;
  Literal greatest;
};

struct ParquetFooter {
  std::shared_ptr<const std::vector<StoredColumn>> columns;
  std::vector<StoredLeaf> leaves;
  int64_t size = 0;
  int64_t rows = 0;
  std::vector<int64_t> split_offsets;
};

// Throws kCorrupt unless it is Parquet, and kUnsupported for a file that Bergy could not read.
ParquetFooter ReadParquetFooter(const InputFile& file);

}  // namespace bergy
