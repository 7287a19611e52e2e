#pragma once

#include <cstdint>
#include <duckdb/common/column_index.hpp>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "duck/duck.h"
#include "iceberg/spec/name_mapping.h"

namespace bergy {

// A column of a data file, in any file format.
struct FileColumn {
  std::optional<FieldId> id;
  std::string name;
  LogicalType type;
  bool is_nanoseconds = false;
  std::vector<FileColumn> children;  // as in Type::fields
  bool is_sole_field = false;  // of a struct that is never null, and that the reader leaves out
  bool is_utc = false;         // of a TIMESTAMP_NS in Parquet
  bool is_int96 = false;       // its type is then that of the bytes
};

class VariantColumn;

// Values that hold for every row of a file, such as those of identity partitions.
using Constants = std::map<FieldId, Literal>;

// How to get a table's field from a file that may have been written under another schema.
class Projection {
 public:
  // By the spec, the field is: the one of `columns` with its id; else its constant; else the column
  // that `mapping`, which may be null, names; else its initial default. Throws if that column
  // cannot be read as the field's type.
  Projection(const Field& field, const std::vector<FileColumn>& columns, const Constants& constants,
             const NameMapping* mapping);

  // The position in `columns`, or nothing if the value is constant.
  std::optional<size_t> source() const { return source_; }

  // That column, with the fields of structs that it takes, or with none if it takes all.
  duckdb::ColumnIndex Needs(const std::vector<FileColumn>& columns) const;

  // Whether the file's values are the field's as they stand.
  bool is_exact() const { return step_ == Step::kNone; }

  // `source` holds that column, and may be null if there is none.
  void Apply(duckdb::Vector* source, duckdb::Vector& target, idx_t count) const;

 private:
  enum class Step : uint8_t {
    kConstant,
    kNone,
    kReinterpret,
    kCast,
    kNested,
    kWrap,
    kVariant,
    kInt96
  };

  Projection() = default;
  void Bind(const Field& field, const FileColumn& column, const Constants& constants,
            const NameMapping* mapping);

  Step step_ = Step::kConstant;
  std::optional<size_t> source_;
  duckdb::Value constant_;
  std::shared_ptr<const VariantColumn> variant_;
  std::shared_ptr<const Field> int96_;
  std::vector<Projection> children_;
};

}  // namespace bergy
