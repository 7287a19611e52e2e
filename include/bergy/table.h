#pragma once

#include <bergy/exception.h>
#include <bergy/options.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

// Arrow's C data interface. Its definitions come from the Arrow library of your choice.
struct ArrowArrayStream;
struct ArrowSchema;

// bergy::core: the table format, for a program that has its own way to read files.
namespace bergy {

// A test of a column, by SQL's rules: NULL passes only kIsNull.
struct ColumnFilter {
  enum class Op : uint8_t {
    kIsNull,
    kNotNull,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kIn,
    kNotIn,
  };

  std::vector<std::string> column;  // a name, or the names that lead to a field of a struct
  Op op = Op::kIn;
  std::vector<std::string> values;  // in the spec's JSON for single values: 7, "2026-03-01"
};

struct PlannedDeletes {
  enum class Kind : uint8_t { kPositions, kEquality, kVector };

  Kind kind = Kind::kPositions;
  std::string path;
  std::string format;                 // PARQUET, ORC, AVRO or PUFFIN
  std::vector<int32_t> equality_ids;  // of the fields that are compared
  int64_t offset = 0;                 // of a vector, within its file
  int64_t length = 0;
};

// A data file. Its rows are the table's only once all of `deletes` are applied.
struct PlannedFile {
  std::string path;
  std::string format;
  int64_t size = 0;
  int64_t rows = 0;
  int32_t spec_id = 0;
  // For each field of that spec: ISO 8601 for times, hex digits for bytes, nothing for NULL.
  std::vector<std::optional<std::string>> partition;
  std::vector<PlannedDeletes> deletes;
};

// One state of a table. It never changes, so threads may share it.
class IcebergTable {
 public:
  // `name` is the catalog's, then the namespace's parts, then the table's.
  static IcebergTable Load(const ConnectOptions& options, const std::vector<std::string>& name);

  // By its folder or one of its metadata files, to be read only.
  static IcebergTable Open(const ConnectOptions& options, const std::string& path);

  std::string MetadataJson() const;
  std::optional<int64_t> snapshot_id() const;

  // The files that may have rows that pass all the filters, in the current snapshot or another.
  std::vector<PlannedFile> Plan(const std::vector<ColumnFilter>& filters = {},
                                std::optional<int64_t> snapshot = std::nullopt) const;

  // The columns as Append takes them.
  void ExportSchema(ArrowSchema* out) const;

  // Takes over the stream, commits its rows as one snapshot, and returns the state after that. It
  // does not sort: each change of partition starts a file, so bring each partition's rows together.
  IcebergTable Append(ArrowArrayStream* rows) const;

 private:
  struct State;
  explicit IcebergTable(std::shared_ptr<const State> state);

  std::shared_ptr<const State> state_;
};

}  // namespace bergy
