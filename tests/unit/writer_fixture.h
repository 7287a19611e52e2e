#pragma once

#include <arrow/table.h>
#include <parquet/arrow/reader.h>
#include <parquet/file_reader.h>
#include <parquet/statistics.h>

#include <filesystem>

#include "iceberg/io/location.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/table_writer.h"
#include "support.h"

// Writes tables in a temporary folder, and reads their files back with Arrow.
namespace bergy {

inline const Literal kNull;

inline std::unique_ptr<parquet::ParquetFileReader> OpenParquet(const ContentFile& file) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  return parquet::ParquetFileReader::OpenFile(NormalForm(file.path), false, properties);
}

inline std::shared_ptr<parquet::FileMetaData> Footer(const ContentFile& file) {
  return OpenParquet(file)->metadata();
}

inline void ExpectRows(const ContentFile& file, const std::vector<Field>& fields,
                       const std::vector<Row>& rows) {
  parquet::ArrowReaderProperties properties;
  properties.set_arrow_extensions_enabled(true);
  const auto reader = CheckArrow(parquet::arrow::FileReader::Make(arrow::default_memory_pool(),
                                                                  OpenParquet(file), properties));
  const auto actual = CheckArrow(CheckArrow(reader->ReadTable())->CombineChunksToBatch());
  const auto expected = MakeBatch(fields, rows);
  EXPECT_TRUE(actual->Equals(*expected)) << actual->ToString() << expected->ToString();
  EXPECT_EQ(file.record_count, std::ssize(rows));
  EXPECT_EQ(file.size, std::filesystem::file_size(NormalForm(file.path)));
}

// One column, with `count` rows that take `distinct` values in turn.
inline std::vector<Row> Numbers(int64_t count, int64_t distinct) {
  std::vector<Row> rows;
  for (int64_t i = 0; i < count; ++i) rows.push_back({i % distinct});
  return rows;
}

class Writer : public testing::Test {
 protected:
  void Define(std::vector<Field> columns, std::vector<Term> partitioning = {},
              Properties properties = {}) {
    table_ = MakeTable(std::move(columns), std::move(partitioning), std::move(properties),
                       folder_.location() + "/db/t");
  }

  const std::vector<Field>& fields() const { return table_.schema().fields; }

  // Feeds slices of one batch, so that every array has an offset.
  std::vector<ContentFile> Write(const std::vector<Row>& rows, int64_t batch_rows = 2048) {
    const auto batch = MakeBatch(fields(), rows);
    TableWriter writer(table_, files_, {Threads(2)});
    for (int64_t i = 0; i < batch->num_rows(); i += batch_rows) {
      writer.Write(batch->Slice(i, batch_rows));
    }
    return writer.Finish();
  }

  // The file of a table with one column, `c`.
  ContentFile WriteColumn(std::string_view type, const std::vector<Row>& rows,
                          Properties properties = {}) {
    Define({Column("c", type)}, {}, std::move(properties));
    return Write(rows).at(0);
  }

  using Bounds = std::pair<std::optional<std::string>, std::optional<std::string>>;
  Bounds BoundsOf(std::string_view type, const std::vector<Row>& rows, const std::string& mode) {
    const ColumnMetrics metrics =
        WriteColumn(type, rows, {{"write.metadata.metrics.default", mode}}).metrics.at(0);
    return {metrics.lower, metrics.upper};
  }

  ColumnMetrics MetricsOf(const ContentFile& file, std::string_view column) const {
    const ColumnMetrics* metrics = file.FindMetrics(IdOfColumn(table_, column));
    return metrics == nullptr ? ColumnMetrics{} : *metrics;
  }

  // The file's folder, from the temporary one on.
  std::string FolderOf(const ContentFile& file) const {
    return ParentOf(file.path).substr(folder_.location().size());
  }

  TempFolder folder_;
  PendingFiles files_{LocalFileIO()};
  TableMetadata table_;
};

}  // namespace bergy
