#include "iceberg/write/parquet/encoder.h"

#include <arrow/record_batch.h>

#include <optional>
#include <utility>

#include "iceberg/write/parquet/chunk_encoder.h"
#include "iceberg/write/parquet/file.h"
#include "iceberg/write/parquet/shredding.h"
#include "iceberg/write/parquet/stored_groups.h"

namespace bergy {
namespace {

class ParquetEncoder final : public GroupEncoder {
 public:
  ParquetEncoder(const Schema& schema, const Properties& properties, const MetricsModes& modes)
      : GroupEncoder(kParquet, schema, modes),
        plain_(schema, properties, modes),
        empty_file_size_(ParquetFile::EmptySize(plain_)) {
    if (!GetBoolean(properties, property::kShredVariants)) return;
    for (size_t i = 0; i < fields().size(); ++i) {
      if (fields()[i].type.kind == Type::Kind::kVariant) variants_.push_back(i);
    }
    shred_ = [=, this](const arrow::RecordBatchVector& batches) {
      std::map<size_t, Type> layouts;
      for (const size_t place : variants_) {
        arrow::ArrayDataVector values;
        for (const auto& batch : batches) values.push_back(batch->column_data()[place]);
        const int64_t count = GetInteger(properties, property::kShreddingSample);
        if (auto chosen = ChooseShredding(values, count)) layouts[place] = *std::move(chosen);
      }
      shredded_.emplace(schema, properties, modes, std::move(layouts));
    };
  }

  void Prepare(const Rows& first) override {
    if (!variants_.empty() && !shredded_) shred_(first.batches());
  }

  size_t pieces() const override { return plain_.columns.size(); }

  EncodedPiece EncodePiece(const Rows& rows, size_t number) const override {
    // With one page, the footer says all that an index would.
    const bool has_page_bounds = rows.count() > layout().properties->max_rows_per_page() ||
                                 rows.bytes() > layout().properties->data_pagesize();
    arrow::RecordBatchVector batches = rows.batches();
    const auto shredding = layout().shredding.find(number);
    const bool is_shredded = shredding != layout().shredding.end();
    for (size_t i = 0; is_shredded && i < batches.size(); ++i) {
      arrow::ArrayDataVector columns = batches[i]->column_data();
      columns[number] = Shred(*columns[number], shredding->second,
                              layout().arrow_schema->fields()[number]->type());
      batches[i] = arrow::RecordBatch::Make(layout().arrow_schema, batches[i]->num_rows(), columns);
    }
    EncodedPiece piece;
    for (const ParquetLayout::StoredLeaf& leaf : layout().columns[number]) {
      LeafSummary summary;
      ParquetChunk chunk = EncodeChunk(layout(), leaf, batches, has_page_bounds, summary);
      AddChunk(piece, std::move(chunk), std::move(summary), *leaf.descriptor);
    }
    // To the table, a variant has two leaves.
    for (; is_shredded && piece.summaries.size() > 2; piece.summaries.pop_back())
      piece.summaries[1].size += piece.summaries.back().size;
    return piece;
  }

  std::vector<StoredGroup> StoredGroups(FileIO& io, const ContentFile& file) const override {
    std::vector<StoredGroup> groups = ParquetGroups(plain_, io, file);
    // How these will be shredded is not known yet.
    for (StoredGroup& group : groups) {
      for (const size_t place : variants_) group.columns[place].can_be_copied = false;
    }
    return groups;
  }

  int64_t empty_file_size() const override { return empty_file_size_; }

  std::unique_ptr<GroupFile> NewFile(PendingFiles& files, const std::string& location,
                                     Partition partition) const override {
    return std::make_unique<ParquetFile>(*this, layout(), files, location, std::move(partition));
  }

 private:
  const ParquetLayout& layout() const { return shredded_ ? *shredded_ : plain_; }

  ParquetLayout plain_;
  std::vector<size_t> variants_;  // the columns to shred
  std::function<void(const arrow::RecordBatchVector&)> shred_;
  std::optional<ParquetLayout> shredded_;
  int64_t empty_file_size_;
};

}  // namespace

std::unique_ptr<GroupEncoder> MakeParquetEncoder(const Schema& schema, const Properties& properties,
                                                 const MetricsModes& modes) {
  return std::make_unique<ParquetEncoder>(schema, properties, modes);
}

}  // namespace bergy
