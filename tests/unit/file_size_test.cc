#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/size_plan.h"
#include "iceberg/write/table_writer.h"
#include "support.h"

namespace bergy {
namespace {

constexpr int64_t kMegabyte = 1 << 20;

// Storage that keeps nothing but the size of each file.
class CountingIO : public FileIO {
 public:
  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    return std::make_unique<Output>(sizes[location]);
  }
  std::shared_ptr<InputFile> Open(const std::string& location) override {
    throw NotFound("{}", location);
  }
  void Delete(const std::string& location) override { sizes.erase(location); }
  std::vector<std::string> List(const std::string& /*folder*/) override { return {}; }

  std::map<std::string, int64_t> sizes;

 private:
  struct Output : OutputFile {
    explicit Output(int64_t& size) : size(size) {}
    void Append(std::string_view bytes) override { size += std::ssize(bytes); }
    void Close() override {}
    int64_t& size;
  };
};

using Batch = std::shared_ptr<arrow::RecordBatch>;

class FileSize : public testing::Test {
 protected:
  void Define(int64_t target, int columns, std::string_view type = "long") {
    target_ = target;
    std::vector<Field> fields;
    for (int i = 0; i < columns; ++i) fields.push_back(Column(fmt::format("c{}", i), type));
    table_ = MakeTable(fields, {}, {{"write.target-file-size-bytes", std::to_string(target)}});
    schema_ = ToArrowSchema(table_.schema().fields);
  }

  void SortBy(const std::vector<SortTerm>& terms) {
    table_ = Apply(table_, ReplaceSortOrder(table_, terms));
    options_.sorted = true;
  }

  // Values of a fixed width, from random bytes of which all but one in `sparseness` are zero.
  std::shared_ptr<arrow::ArrayData> Noise(int64_t rows, int64_t sparseness) {
    const auto& type = schema_->field(0)->type();
    std::vector<uint64_t> words(rows * type->byte_width() / 8);
    for (size_t i = 0; i < words.size(); i += sparseness) words[i] = random_();
    return arrow::ArrayData::Make(type, rows, {nullptr, arrow::Buffer::FromVector(words)}, 0);
  }

  // The first columns have the values of `keys`, and the others noise.
  Batch Make(int64_t rows, int64_t sparseness = 1,
             const std::vector<std::function<int64_t(int64_t)>>& keys = {}) {
    arrow::ArrayDataVector columns;
    for (const auto& key : keys) {
      std::vector<int64_t> values(rows);
      for (int64_t i = 0; i < rows; ++i) values[i] = key(made_ + i);
      columns.push_back(arrow::Int64Array(rows, arrow::Buffer::FromVector(values)).data());
    }
    while (std::ssize(columns) < schema_->num_fields()) columns.push_back(Noise(rows, sparseness));
    made_ += rows;
    return arrow::RecordBatch::Make(schema_, rows, columns);
  }

  // Checks that no row is lost, and that all but a partition's last file are near the target.
  std::vector<ContentFile> Write(int batches, const std::function<Batch(int)>& batch) {
    PendingFiles pending(io_);
    TableWriter writer(table_, pending, options_);
    int64_t rows = 0;
    made_ = 0;
    for (int i = 0; i < batches; ++i) {
      const Batch next = batch(i);
      rows += next->num_rows();
      writer.Write(next);
    }
    std::vector<ContentFile> files = writer.Finish();
    for (size_t i = 0; i < files.size(); ++i) {
      rows -= files[i].record_count;
      EXPECT_EQ(files[i].size, io_->sizes.at(files[i].path));
      EXPECT_LE(files[i].size, target_ * 5 / 4) << "file " << i;
      if (i + 1 < files.size() && files[i + 1].partition == files[i].partition) {
        EXPECT_GE(files[i].size, target_ * 3 / 4) << "file " << i;
      }
    }
    EXPECT_EQ(rows, 0);
    return files;
  }

  static size_t MostGroups(const std::vector<ContentFile>& files) {
    size_t most = 0;
    for (const ContentFile& file : files) most = std::max(most, file.split_offsets.size());
    return most;
  }

  // How many neighbouring files have a value of the column in common.
  int Overlaps(const std::vector<ContentFile>& files, std::string_view column) const {
    const FieldId id = IdOfColumn(table_, column);
    const auto bound = [&](size_t i, auto member) {
      return LoadLittleEndian<int64_t>((files[i].FindMetrics(id)->*member).value());
    };
    int overlaps = 0;
    for (size_t i = 1; i < files.size(); ++i) {
      overlaps += bound(i - 1, &ColumnMetrics::upper) >= bound(i, &ColumnMetrics::lower) &&
                  bound(i - 1, &ColumnMetrics::lower) <= bound(i, &ColumnMetrics::upper);
    }
    return overlaps;
  }

  TableMetadata table_;
  WriteOptions options_{Threads(3)};

 private:
  std::shared_ptr<CountingIO> io_ = std::make_shared<CountingIO>();
  std::shared_ptr<arrow::Schema> schema_;
  std::mt19937_64 random_{1};
  int64_t target_ = 0;
  int64_t made_ = 0;
};

TEST_F(FileSize, IncompressibleRows) {
  Define(kMegabyte, 2);
  const auto files = Write(200, [&](int) { return Make(2048); });
  EXPECT_EQ(files.size(), 7);
  EXPECT_LE(MostGroups(files), 7);
}

TEST_F(FileSize, VeryCompressibleRows) {
  Define(kMegabyte, 1, "fixed[1024]");
  const auto files = Write(150, [&](int) { return Make(2048, 128); });
  EXPECT_GE(files.size(), 3);
  EXPECT_LE(MostGroups(files), 8);
}

TEST_F(FileSize, RowsOfAFifthOfAFile) {
  Define(kMegabyte, 1, "fixed[200000]");
  EXPECT_EQ(Write(1, [&](int) { return Make(40); }).size(), 8);
}

TEST_F(FileSize, AThousandColumns) {
  Define(kMegabyte, 1000);
  const auto files = Write(1, [&](int) { return Make(400); });
  EXPECT_GE(files.size(), 4);
  EXPECT_LE(files.size(), 10);
}

TEST_F(FileSize, CompressionThatChangesAbruptly) {
  Define(kMegabyte, 1, "fixed[1024]");
  const auto files = Write(63, [&](int i) { return Make(2048, i % 20 == 2 ? 1 : 128); });
  EXPECT_GE(files.size(), 8);
  EXPECT_LE(MostGroups(files), 40);
}

TEST_F(FileSize, TheDefaultTarget) {
  Define(512 * kMegabyte, 1, "fixed[1024]");
  table_.properties = {{"write.parquet.compression-codec", "uncompressed"}};
  Batch batch = Make(8192);
  const auto files = Write(90, [&](int) { return batch; });
  EXPECT_EQ(files.size(), 2);
  EXPECT_LE(MostGroups(files), 9);
}

TEST_F(FileSize, ATargetBelowAFootersSizeIsRaised) {
  const SizePlan plan = PlanSizes({{"write.target-file-size-bytes", "1"}}, {}, 2, 500);
  EXPECT_GT(plan.target, 1000);
  Define(plan.target, 2);
  EXPECT_LE(Write(1, [&](int) { return Make(1000); }).size(), 20);
}

TEST_F(FileSize, TheLastGroupTakesInRowsThatAreTooFewForAnother) {
  Define(512 * kMegabyte, 1);
  Batch batch = Make(1 << 16, 1 << 16);
  // Two groups of 480,000 leave 88,576, and then 154,112.
  EXPECT_EQ(MostGroups(Write(16, [&](int) { return batch; })), 2);
  EXPECT_EQ(MostGroups(Write(17, [&](int) { return batch; })), 3);
}

TEST_F(FileSize, RowsAreHeldOnlyWithinTheMemoryBudget) {
  Define(512 * kMegabyte, 1, "fixed[1024]");
  options_ = {Threads(8), 8 * kMegabyte};
  std::vector<std::weak_ptr<arrow::Buffer>> buffers;
  int64_t most_held = 0;
  Write(200, [&](int) {
    std::erase_if(buffers, [](const auto& buffer) { return buffer.expired(); });
    most_held = std::max(most_held, std::ssize(buffers) * kMegabyte / 4);
    Batch batch = Make(256, 64);
    buffers.push_back(batch->column_data(0)->buffers[1]);
    return batch;
  });
  EXPECT_LE(most_held, 6 * kMegabyte);
}

TEST_F(FileSize, WorkersThatNeverComeChangeNothing) {
  Define(kMegabyte / 4, 2);
  Batch batch = Make(100'000);
  const auto counts = [&] {
    std::vector<int64_t> rows;
    for (const auto& file : Write(1, [&](int) { return batch; })) rows.push_back(file.record_count);
    return rows;
  };
  const std::vector<int64_t> with_workers = counts();
  options_.workers.offer = [](const std::function<void()>&) {};
  EXPECT_EQ(counts(), with_workers);
}

TEST_F(FileSize, SortedFilesAreDisjointWithRunsOfAnyLengthUpToHalfAFile) {
  Define(kMegabyte / 4, 2);
  SortBy({{By("c0"), true}});
  for (const int64_t run : {1, 100, 3000, 5500, 9000, 14000}) {
    SCOPED_TRACE(run);
    const auto key = [&](int64_t row) { return -(row / run); };
    const auto files = Write(100, [&](int) { return Make(2048, 1, {key}); });
    EXPECT_GE(files.size(), 6);
    EXPECT_EQ(Overlaps(files, "c0"), 0);
    EXPECT_EQ(files.at(0).sort_order_id, 1);
  }
}

TEST_F(FileSize, SortedFilesStayDisjointWhenGroupsAreSplit) {
  Define(kMegabyte / 4, 2);
  SortBy({{By("c0")}});
  // Long runs and short ones take turns, as do rows that compress and rows that do not.
  const auto key = [](int64_t row) {
    return row / 9000 % 2 == 0 ? row / 9000 * 9000 : row / 3 * 3;
  };
  const auto files = Write(400, [&](int i) { return Make(2048, i / 50 % 2 == 0 ? 64 : 1, {key}); });
  EXPECT_GE(files.size(), 10);
  EXPECT_EQ(Overlaps(files, "c0"), 0);
}

TEST_F(FileSize, OnlyARunThatOutgrowsAFileIsCut) {
  Define(kMegabyte / 4, 2);
  SortBy({{By("c0")}});
  const auto key = [](int64_t row) { return std::max<int64_t>(row, 50'000); };
  const auto files = Write(100, [&](int) { return Make(2048, 1, {key}); });
  EXPECT_GE(files.size(), 6);
  EXPECT_EQ(Overlaps(files, "c0"), 1);
}

TEST_F(FileSize, ASortKeyThatThePartitionFixesIsPassedOver) {
  Define(kMegabyte / 4, 3);
  table_ = Apply(table_, EvolveSpec(table_, {.add = By("c0")}));
  SortBy({{By("c0")}, {By("c1", "truncate[1000]")}});
  const auto files = Write(100, [&](int) {
    return Make(2048, 1,
                {[](int64_t row) { return row / 100'000; }, [](int64_t row) { return row; }});
  });
  EXPECT_GE(files.size(), 7);
  for (const ContentFile& file : files) {
    EXPECT_EQ(LoadLittleEndian<int64_t>(file.metrics.at(1).lower.value()) % 1000, 0);
  }
}

}  // namespace
}  // namespace bergy
