// Runs the aggregates in spark/functions. DuckDB's state for a group is a pointer to its
// accumulator, which is null until the group has a row.

#include <duckdb/common/clustered_aggregate.hpp>
#include <duckdb/function/aggregate_function.hpp>

#include "duck/functions/building.h"
#include "duck/functions/functions.h"
#include "duck/functions/kernels.h"
#include "duck/spark_values.h"
#include "spark/functions/aggregates/accumulator.h"

namespace bergy {
namespace {

using duckdb::AggregateInputData;
using duckdb::Vector;
using Columns = std::span<const spark::Column>;
using State = std::unique_ptr<spark::Accumulator>;

struct Accumulation final : duckdb::FunctionData {
  Accumulation(bound::Expr site, std::shared_ptr<const spark::Call> constants)
      : node(std::move(site)),
        function(spark::FunctionAt(node->If<bound::Call>()->function)),
        call(std::move(constants)) {}

  static const Accumulation& Of(const AggregateInputData& input) {
    return input.bind_data->Cast<Accumulation>();
  }

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<Accumulation>(node, call);
  }
  bool Equals(const duckdb::FunctionData& other) const override {
    return node == other.Cast<Accumulation>().node;
  }

  spark::Accumulator& Started(State& state) const {
    if (!state) state = function.accumulate(*call);
    return *state;
  }

  // Its errors have the place of the call.
  template <typename Work>
  void Run(const Work& work) const {
    RunAt(node->offset, work);
  }

  bound::Expr node;
  const spark::Function& function;
  std::shared_ptr<const spark::Call> call;
};

class States {
 public:
  explicit States(const Vector& pointers) { pointers.ToUnifiedFormat(format_); }

  State& operator[](idx_t row) const {
    return *reinterpret_cast<State* const*>(format_.data)[format_.sel->get_index(row)];
  }

 private:
  duckdb::UnifiedVectorFormat format_;
};

duckdb::unique_ptr<duckdb::FunctionData> BindAccumulate(duckdb::BindAggregateFunctionInput& input) {
  duckdb::ClientContext& context = input.GetClientContext();
  bound::Expr node = ExpressionAt(context, *input.GetArguments()[0]);
  input.GetBoundFunction().SetReturnType(ToDuck(node->type));
  auto call = std::make_shared<const spark::Call>(CallFor(*node, SessionZone(context)));
  return duckdb::make_uniq<Accumulation>(std::move(node), std::move(call));
}

idx_t Size(duckdb::AggregateStateInput& /*input*/) { return sizeof(State); }

void Initialize(duckdb::AggregateStateInput& /*input*/, duckdb::data_ptr_t* states, idx_t count) {
  for (idx_t i = 0; i < count; ++i) new (states[i]) State();
}

// Calls `work(columns, add)`, where `add(state, columns, first, end)` takes some rows of one group.
template <typename Work>
void WithRows(Vector* inputs, const AggregateInputData& input, idx_t width, idx_t count,
              const Work& work) {
  const Accumulation& self = Accumulation::Of(input);
  std::vector<const Vector*> arguments;
  for (idx_t i = 1; i < width; ++i) arguments.push_back(&inputs[i]);
  spark::Call call = *self.call;
  self.Run([&] {
    const ColumnViews views(self.function, arguments, count);
    work(views.columns(), [&](State& state, Columns columns, idx_t first, idx_t end) {
      self.Started(state).Add(call, columns, first, end,
                              self.function.nulls == spark::Nulls::kSeen);
    });
  });
}

void UpdateStates(Vector* inputs, AggregateInputData& input, idx_t width, Vector& pointers,
                  idx_t count) {
  const States states(pointers);
  WithRows(inputs, input, width, count, [&](Columns columns, const auto& add) {
    for (idx_t first = 0, end = 0; first < count; first = end) {
      State& state = states[first];
      while (end < count && &states[end] == &state) ++end;
      add(state, columns, first, end);
    }
  });
}

// The same, where DuckDB has listed the rows of each group.
void UpdateRuns(Vector* inputs, AggregateInputData& input, idx_t width,
                const duckdb::ClusteredAggr& groups, idx_t count) {
  WithRows(inputs, input, width, count, [&](Columns all, const auto& add) {
    std::vector<spark::Column> columns(all.begin(), all.end());
    std::vector<uint32_t> positions;
    for (const auto& run : groups.runs()) {
      if (run.count == 0) continue;
      positions.resize(run.sel == nullptr ? 0 : all.size() * run.count);
      for (size_t i = 0; run.sel != nullptr && i < all.size(); ++i) {
        uint32_t* places = &positions[i * run.count];
        for (idx_t row = 0; row < run.count; ++row) places[row] = all[i].Position(run.sel[row]);
        columns[i].positions = places;
      }
      add(*reinterpret_cast<State*>(run.state), run.sel == nullptr ? all : columns, 0, run.count);
    }
  });
}

void CombineStates(Vector& from, Vector& to, AggregateInputData& input, idx_t count) {
  const Accumulation& self = Accumulation::Of(input);
  const States sources(from);
  const States targets(to);
  const bool may_take = input.combine_type == duckdb::AggregateCombineType::ALLOW_DESTRUCTIVE;
  self.Run([&] {
    for (idx_t i = 0; i < count; ++i) {
      if (may_take && !targets[i]) {
        targets[i] = std::move(sources[i]);
      } else if (sources[i]) {
        self.Started(targets[i]).Merge(*sources[i]);
      }
    }
  });
}

void FinalizeStates(Vector& pointers, duckdb::AggregateFinalizeInputData& input, Vector& result,
                    idx_t count, idx_t offset) {
  const Accumulation& self = Accumulation::Of(input);
  const States states(pointers);
  State of_no_rows;
  self.Run([&] {
    for (idx_t i = 0; i < count; ++i) {
      const spark::Accumulator& group = self.Started(states[i] ? states[i] : of_no_rows);
      WriteValue(group.Result(*self.call), result, offset + i);
    }
  });
}

void Destroy(Vector& pointers, AggregateInputData& /*input*/, idx_t count) {
  const States states(pointers);
  for (idx_t i = 0; i < count; ++i) states[i].reset();
}

}  // namespace

duckdb::AggregateFunction AccumulateFunction() {
  duckdb::AggregateFunction function(
      duckdb::Identifier(kAccumulateName), {LogicalType::ANY}, LogicalType::ANY, Size, Initialize,
      UpdateStates, CombineStates, FinalizeStates, duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.GetSignature().AddArgs("more", LogicalType::ANY);
  function.SetBindCallback(BindAccumulate);
  function.SetStateClusterUpdateCallback(UpdateRuns);
  function.SetStateDestructorCallback(Destroy);
  function.SetFallible();
  return function;
}

}  // namespace bergy
