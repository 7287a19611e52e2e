#include "duck/scan/row_feed.h"

#include <atomic>
#include <deque>
#include <duckdb/execution/partition_info.hpp>
#include <optional>

#include "duck/scan/sources.h"
#include "duck/spark_values.h"

namespace bergy {
namespace {

using duckdb::ClientContext;
using duckdb::unique_ptr;

struct FeedBinding final : duckdb::TableFunctionData {
  const RowFeed* feed = nullptr;
  duckdb::vector<LogicalType> types;
};

struct FeedProgress final : duckdb::GlobalTableFunctionState {
  idx_t MaxThreads() const override { return threads; }

  idx_t threads = 1;
  std::atomic<size_t> next_part = 0;
};

// The rows of one part.
class Chunks final : public duckdb::LocalTableFunctionState, public RowSink {
 public:
  Chunks(const FeedBinding& binding, const duckdb::vector<duckdb::column_t>& wanted)
      : binding_(binding), places_(binding.types.size()) {
    for (const duckdb::column_t column : wanted) {
      places_.at(column) = types_.size();
      types_.push_back(binding.types[column]);
    }
  }

  bool Wants(size_t column) const override { return places_[column].has_value(); }

  void Set(size_t column, const Literal& value) override { WriteValue(value, Open(column), row_); }

  void SetString(size_t column, std::string_view utf8) override {
    duckdb::Vector& vector = Open(column);
    duckdb::FlatVector::GetDataMutable<duckdb::string_t>(vector)[row_] =
        duckdb::StringVector::AddStringOrBlob(vector, utf8.data(), utf8.size());
  }

  void EndRow() override {
    if (++row_ == STANDARD_VECTOR_SIZE) Close();
  }

  // Leaves `output` empty if there are no more parts.
  void Next(std::atomic<size_t>& next_part, duckdb::DataChunk& output) {
    while (chunks_.empty()) {
      const size_t next = next_part++;
      if (next >= binding_.feed->parts) return;
      part = next;
      Guarded([&] { binding_.feed->read(part, *this); });
      Close();
    }
    output.Reference(chunks_.front());
    chunks_.pop_front();
  }

  size_t part = 0;

 private:
  duckdb::Vector& Open(size_t column) {
    if (open_ == nullptr) {
      open_ = &chunks_.emplace_back();
      open_->Initialize(duckdb::Allocator::DefaultAllocator(), types_);
      vectors_ = open_->data.data();
    }
    return vectors_[*places_[column]];
  }

  void Close() {
    if (open_ != nullptr) open_->SetChildCardinality(row_);
    open_ = nullptr;
    row_ = 0;
  }

  const FeedBinding& binding_;
  std::vector<std::optional<size_t>> places_;  // of the columns in a chunk
  duckdb::vector<LogicalType> types_;
  std::deque<duckdb::DataChunk> chunks_;
  duckdb::DataChunk* open_ = nullptr;
  duckdb::Vector* vectors_ = nullptr;
  idx_t row_ = 0;
};

unique_ptr<duckdb::FunctionData> BindFeed(ClientContext& /*context*/,
                                          duckdb::TableFunctionBindInput& input,
                                          duckdb::vector<LogicalType>& types,
                                          duckdb::vector<duckdb::Identifier>& names) {
  auto binding = duckdb::make_uniq<FeedBinding>();
  binding->feed = &Sources::Bind(input, types, names).As<RowFeed>();
  binding->types = types;
  return binding;
}

unique_ptr<duckdb::GlobalTableFunctionState> StartFeed(ClientContext& /*context*/,
                                                       duckdb::TableFunctionInitInput& input) {
  auto progress = duckdb::make_uniq<FeedProgress>();
  progress->threads = std::max<idx_t>(input.bind_data->Cast<FeedBinding>().feed->parts, 1);
  return progress;
}

void ScanFeed(ClientContext& /*context*/, duckdb::TableFunctionInput& input,
              duckdb::DataChunk& output) {
  input.local_state->Cast<Chunks>().Next(input.global_state->Cast<FeedProgress>().next_part,
                                         output);
}

}  // namespace

duckdb::TableFunction FeedScanFunction() {
  duckdb::TableFunction function(kFeedScanName, {LogicalType::INTEGER}, ScanFeed, BindFeed,
                                 StartFeed);
  function.init_local = [](duckdb::ExecutionContext&, duckdb::TableFunctionInitInput& input,
                           auto*) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<Chunks>(input.bind_data->Cast<FeedBinding>(), input.column_ids);
  };
  function.projection_pushdown = true;
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    return duckdb::make_uniq<duckdb::NodeStatistics>(data->Cast<FeedBinding>().feed->rows);
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<Chunks>().part);
  };
  return function;
}

}  // namespace bergy
