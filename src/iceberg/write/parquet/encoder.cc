#include "iceberg/write/parquet/encoder.h"

#include <utility>

#include "iceberg/write/parquet/chunk_encoder.h"
#include "iceberg/write/parquet/file.h"
#include "iceberg/write/parquet/stored_groups.h"

namespace bergy {
namespace {

class ParquetEncoder final : public GroupEncoder {
 public:
  ParquetEncoder(const Schema& schema, const Properties& properties, const MetricsModes& modes)
      : GroupEncoder(kParquet, schema, modes),
        layout_(schema, properties, modes),
        empty_file_size_(ParquetFile::EmptySize(layout_)) {}

  size_t pieces() const override { return layout_.columns.size(); }

  EncodedPiece EncodePiece(const Rows& rows, size_t number) const override {
    // With one page, the footer says all that an index would.
    const bool has_page_index = rows.count() > layout_.properties->max_rows_per_page() ||
                                rows.bytes() > layout_.properties->data_pagesize();
    const arrow::RecordBatchVector batches = rows.batches();
    EncodedPiece piece;
    for (const ParquetLayout::StoredLeaf& leaf : layout_.columns[number]) {
      LeafSummary summary;
      ParquetChunk chunk = EncodeChunk(layout_, leaf, batches, has_page_index, summary);
      AddChunk(piece, std::move(chunk), std::move(summary), *leaf.descriptor);
    }
    return piece;
  }

  std::vector<StoredGroup> StoredGroups(FileIO& io, const ContentFile& file) const override {
    return ParquetGroups(layout_, io, file);
  }

  int64_t empty_file_size() const override { return empty_file_size_; }

  std::unique_ptr<GroupFile> NewFile(PendingFiles& files, const std::string& location,
                                     Partition partition) const override {
    return std::make_unique<ParquetFile>(*this, layout_, files, location, std::move(partition));
  }

 private:
  ParquetLayout layout_;
  int64_t empty_file_size_;
};

}  // namespace

std::unique_ptr<GroupEncoder> MakeParquetEncoder(const Schema& schema, const Properties& properties,
                                                 const MetricsModes& modes) {
  return std::make_unique<ParquetEncoder>(schema, properties, modes);
}

}  // namespace bergy
