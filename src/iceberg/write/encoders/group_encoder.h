#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/io/pending_files.h"
#include "iceberg/write/encoders/metrics.h"
#include "iceberg/write/rows.h"

// Writing a file of any format: groups of rows are encoded apart, on any thread, and then appended.
namespace bergy {

struct ParquetChunk;

// Some columns of one group.
struct EncodedPiece {
  std::string blocks;                                       // in Avro
  std::vector<std::shared_ptr<const ParquetChunk>> chunks;  // in Parquet, one for each leaf
  std::vector<LeafSummary> summaries;                       // one for each leaf
  int64_t size = 0;  // about what it adds to a file, the footer's growth included
};

struct EncodedGroup {
  int64_t size() const;

  int64_t rows = 0;
  std::vector<EncodedPiece> pieces;  // in the order of the columns
};

// A row group of a data file, whose columns may be as a new file would have them.
struct StoredGroup {
  struct Column {
    bool can_be_copied = false;
    bool may_have_nulls = false;
    int64_t decoded_size = 0;  // roughly; 0 if the file lacks it
  };

  int64_t rows = 0;
  int64_t size = 0;
  std::vector<Column> columns;  // for each of the StoredFields of the table

  // Reads a column that can be copied. Throws kCorrupt if it is damaged. Thread-safe.
  std::function<EncodedPiece(size_t column)> copy;
};

class GroupFile;

// Encodes groups of one schema as a table's properties ask. Thread-safe.
class GroupEncoder {
 public:
  virtual ~GroupEncoder() = default;

  // Throws kInvalid unless rows with this schema can be encoded.
  void CheckSchema(const arrow::Schema& schema) const;

  // Settles what depends on the data. It must be given each group before that is encoded, but may
  // look at just the first. Unlike the rest, it is for one thread.
  virtual void Prepare(const Rows& /*first*/) {}

  // `rows` is not empty.
  EncodedGroup Encode(const Rows& rows) const;

  // The same in pieces, for several threads. A piece is either a column or all of them.
  virtual size_t pieces() const { return 1; }
  virtual EncodedPiece EncodePiece(const Rows& rows, size_t number) const = 0;

  // All the groups of a file, or none if nothing can be copied from it. `file` should have the
  // MetricsForCopying. The encoder must outlive them.
  virtual std::vector<StoredGroup> StoredGroups(FileIO& /*io*/, const ContentFile& /*file*/) const {
    return {};
  }

  // The size of a file with no groups.
  virtual int64_t empty_file_size() const = 0;

  // The encoder must outlive the file.
  virtual std::unique_ptr<GroupFile> NewFile(PendingFiles& files, const std::string& location,
                                             Partition partition) const = 0;

  const char* format() const { return format_; }
  std::string extension() const;  // such as ".parquet"
  const std::vector<Leaf>& leaves() const { return leaves_; }
  MetricsMode mode(const Leaf& leaf) const { return modes_.at(leaf.id); }

 protected:
  GroupEncoder(const char* format, const Schema& schema, MetricsModes modes);

  const std::vector<Field>& fields() const { return fields_; }  // see StoredFields

  // Of all the leaves, with no sizes.
  std::vector<LeafSummary> Summaries(const Rows& rows) const;

 private:
  const char* format_;
  std::vector<Field> fields_;
  std::vector<Leaf> leaves_;
  MetricsModes modes_;
  std::shared_ptr<arrow::Schema> arrow_schema_;
};

class GroupFile {
 public:
  virtual ~GroupFile() = default;

  // `group` is the encoding of `rows`, where it has not been copied.
  void Append(const Rows& rows, EncodedGroup group);

  // About the size that the file would have if it were closed now.
  int64_t size() const { return expected_size_; }
  const Partition& partition() const { return entry_.partition; }

  // Describes it as a data file with no sort order.
  ContentFile Close();

 protected:
  GroupFile(const GroupEncoder& encoder, PendingFiles& files, const std::string& location,
            Partition partition);

  void Put(std::string_view bytes);
  ContentFile& entry() { return entry_; }

 private:
  virtual void PutGroup(const Rows& rows, const EncodedGroup& group) = 0;
  virtual void PutEnd() {}

  const GroupEncoder& encoder_;
  std::unique_ptr<OutputFile> output_;
  std::string unwritten_;
  std::vector<LeafSummary> summaries_;
  ContentFile entry_;
  int64_t expected_size_;
};

}  // namespace bergy
