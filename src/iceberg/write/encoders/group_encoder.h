#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/io/pending_files.h"
#include "iceberg/write/encoders/metrics.h"
#include "iceberg/write/rows.h"

namespace parquet {
class FileMetaData;
}

// Writing a file of any format: groups of rows are encoded apart, on any thread, and then appended.
namespace bergy {

// Some columns of one group.
struct EncodedPiece {
  std::shared_ptr<arrow::Buffer> bytes;
  std::string_view body;                          // the part of `bytes` that goes in the file
  std::shared_ptr<parquet::FileMetaData> footer;  // in Parquet, where a piece is a file of its own
  std::string seal_entries;                       // of `body`, in Parquet
  std::vector<LeafSummary> summaries;             // one for each leaf
  int64_t size = 0;  // about what it adds to a file, the footer's growth included
};

struct EncodedGroup {
  int64_t size() const;

  std::vector<EncodedPiece> pieces;  // in the order of the columns
};

class GroupFile;

// Encodes groups of one schema as a table's properties ask. Thread-safe.
class GroupEncoder {
 public:
  virtual ~GroupEncoder() = default;

  // Throws kInvalid unless rows with this schema can be encoded.
  void CheckSchema(const arrow::Schema& schema) const;

  // `rows` is not empty.
  EncodedGroup Encode(const Rows& rows) const { return {{EncodePiece(rows, 0, 1)}}; }

  // The same in pieces, for several threads. How many there are makes no difference to the file.
  virtual size_t CountPieces(const Rows& /*rows*/) const { return 1; }
  virtual EncodedPiece EncodePiece(const Rows& rows, size_t number, size_t count) const = 0;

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
  const std::shared_ptr<arrow::Schema>& arrow_schema() const { return arrow_schema_; }

  // Of the leaves from `first` up to `end`, with no sizes.
  std::vector<LeafSummary> Summaries(const Rows& rows, size_t first, size_t end) const;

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

  // `group` is the encoding of `rows`.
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
  std::vector<LeafSummary> summaries_;
  ContentFile entry_;
  int64_t expected_size_;
};

}  // namespace bergy
