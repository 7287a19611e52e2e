#include "duck/arrow/arrow_collector.h"

#include <duckdb/execution/operator/helper/physical_result_collector.hpp>
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/main/prepared_statement_data.hpp>
#include <utility>

#include "duck/arrow/batch_joiner.h"

namespace bergy {

using duckdb::ClientContext;
using duckdb::ExecutionContext;
using duckdb::PhysicalPlanGenerator;
using duckdb::unique_ptr;

class ArrowCollector::Operator final : public duckdb::PhysicalResultCollector {
 public:
  Operator(duckdb::PhysicalPlan& whole, duckdb::PreparedStatementData& data, ArrowCollector& owner)
      : PhysicalResultCollector(whole, data),
        owner_(owner),
        has_order_(PhysicalPlanGenerator::PreserveInsertionOrder(owner.context_, plan)),
        has_places_(has_order_ && PhysicalPlanGenerator::UseBatchIndex(owner.context_, plan)) {}

  bool ParallelSink() const override { return !has_order_ || has_places_; }
  bool SinkOrderDependent() const override { return !has_places_; }

  duckdb::OperatorPartitionInfo RequiredPartitionInfo() const override {
    return has_places_ ? duckdb::OperatorPartitionInfo::BatchIndex()
                       : duckdb::OperatorPartitionInfo::NoPartitionInfo();
  }

  unique_ptr<duckdb::LocalSinkState> GetLocalSinkState(ExecutionContext& /*run*/) const override {
    return duckdb::make_uniq<Part>(owner_);
  }

  duckdb::SinkResultType Sink(ExecutionContext& run, duckdb::DataChunk& rows,
                              duckdb::OperatorSinkInput& input) const override {
    auto& part = input.local_state.Cast<Part>();
    const idx_t place = has_places_ ? part.partition_info.batch_index.GetIndex() : 0;
    Guarded([&] {
      if (place != part.place) part.joiner.Flush();
      part.place = place;
      if (rows.size() > 0) part.joiner.Add(owner_.form_.Convert(run.client, rows));
    });
    return duckdb::SinkResultType::NEED_MORE_INPUT;
  }

  duckdb::SinkCombineResultType Combine(ExecutionContext& /*run*/,
                                        duckdb::OperatorSinkCombineInput& input) const override {
    Guarded([&] { input.local_state.Cast<Part>().joiner.Flush(); });
    return duckdb::SinkCombineResultType::FINISHED;
  }

  // DuckDB's own result has no rows.
  unique_ptr<duckdb::QueryResult> GetResult(duckdb::GlobalSinkState& /*state*/) const override {
    return duckdb::make_uniq<duckdb::QueryResult>(
        statement_type, properties, names,
        duckdb::make_uniq<duckdb::ColumnDataCollection>(owner_.context_, types),
        owner_.context_.GetClientProperties());
  }

 private:
  struct Part final : duckdb::LocalSinkState {
    explicit Part(ArrowCollector& owner)
        : joiner([this, &owner](BatchJoiner::Batch batch) {
            const std::scoped_lock lock(owner.mutex_);
            owner.parts_[place].push_back(std::move(batch));
          }) {}

    idx_t place = 0;
    BatchJoiner joiner;
  };

  ArrowCollector& owner_;
  bool has_order_;
  bool has_places_;
};

ArrowCollector::ArrowCollector(ClientContext& context, ArrowResult form)
    : context_(context), form_(std::move(form)) {
  context.config.get_result_collector = [this](ClientContext& /*context*/,
                                               duckdb::PreparedStatementData& data) {
    return duckdb::make_uniq<Operator>(*data.physical_plan, data, *this);
  };
}

ArrowCollector::~ArrowCollector() { context_.config.get_result_collector = nullptr; }

arrow::RecordBatchVector ArrowCollector::batches() const {
  arrow::RecordBatchVector all;
  for (const auto& [place, part] : parts_) all.insert(all.end(), part.begin(), part.end());
  return all;
}

}  // namespace bergy
