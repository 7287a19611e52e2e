// Runs the functions in spark/functions, once for each entry of a dictionary.

#include <algorithm>
#include <duckdb/common/vector/dictionary_vector.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <optional>

#include "duck/functions/functions.h"
#include "duck/functions/kernels.h"
#include "spark/functions/function.h"

namespace bergy {
namespace {

using duckdb::DictionaryVector;
using duckdb::Vector;
using duckdb::VectorType;

// A function's results for the entries of one dictionary that rows have used so far. No other entry
// is computed, since the function may fail on it, or take long.
class Answers {
 public:
  Answers(const Vector& dictionary, const LogicalType& type)
      : id_(DictionaryVector::DictionaryId(dictionary)),
        ranks_(DictionaryVector::DictionarySize(dictionary).GetIndex(), kUnseen),
        all_(type, 0) {}

  bool Serves(const Vector& dictionary) const {
    return !id_.empty() && id_ == DictionaryVector::DictionaryId(dictionary) &&
           ranks_.size() == DictionaryVector::DictionarySize(dictionary).GetIndex() &&
           bytes_ < kMostBytes;
  }

  // `compute(entries, count, results)` runs the function.
  template <typename Compute>
  void Give(const Vector& dictionary, idx_t size, Vector& result, const Compute& compute) {
    const duckdb::SelectionVector& entries = DictionaryVector::SelVector(dictionary);
    duckdb::SelectionVector unseen(size);
    duckdb::SelectionVector answers(size);
    const idx_t known = all_.size();
    idx_t count = 0;
    for (idx_t row = 0; row < size; ++row) {
      uint32_t& rank = ranks_[entries.get_index(row)];
      if (rank == kUnseen) [[unlikely]] {
        rank = static_cast<uint32_t>(known + count);
        unseen.set_index(count++, entries.get_index(row));
      }
      answers.set_index(row, rank);
    }
    if (count > 0) {
      // If that throws, the ranks are of no answers.
      bytes_ = kMostBytes;
      Vector computed(all_.GetType(), count);
      compute(Vector(DictionaryVector::Child(dictionary), unseen, count), count, computed);
      all_.Append(computed, count, duckdb::VectorAppendMode::ALLOW_RESIZE);
      bytes_ = all_.GetAllocationSize();
      named_.reset();
    } else if (!named_ && known <= STANDARD_VECTOR_SIZE &&
               all_.GetType().InternalType() != duckdb::PhysicalType::STRUCT) {
      named_ = DictionaryVector::CreateReusableDictionary(all_.GetType(), known);
      duckdb::VectorOperations::Copy(all_, named_->data, known, 0, 0);
    }
    named_ ? result.Dictionary(named_, answers, size) : result.Slice(all_, answers, size);
  }

 private:
  static constexpr uint32_t kUnseen = UINT32_MAX;
  static constexpr idx_t kMostBytes = idx_t{8} << 20;

  std::string id_;
  std::vector<uint32_t> ranks_;  // of each entry's answer
  Vector all_;
  idx_t bytes_ = 0;
  // A copy with an id, once no more are added, so that what comes next can also work on entries.
  duckdb::buffer_ptr<duckdb::DictionaryEntry> named_;
};

struct Running final : duckdb::FunctionLocalState {
  const spark::Function* function = nullptr;
  spark::Call call;
  bool has_one_variable = false;  // the other arguments are the same in every chunk
  std::optional<Answers> answers;
};

duckdb::unique_ptr<duckdb::FunctionLocalState> StartRunning(
    duckdb::ExpressionState& /*state*/, const duckdb::BoundFunctionExpression& bound,
    duckdb::FunctionData* data) {
  const auto& operation = data->Cast<Operation>();
  auto running = duckdb::make_uniq<Running>();
  running->function = &spark::FunctionAt(operation.node->If<bound::Call>()->function);
  running->call = CallFor(*operation.node, operation.zone);
  running->has_one_variable = std::ranges::count_if(bound.GetChildren(), [](const auto& argument) {
                                return !argument->IsFoldable();
                              }) == 1;
  return running;
}

// Whether few entries serve many rows: those of this chunk, or else of later ones too.
bool RepeatsEntries(const Vector& vector, idx_t rows, bool may_remember) {
  constexpr idx_t kMostEntries = 20'000;
  if (vector.GetVectorType() != VectorType::DICTIONARY_VECTOR) return false;
  const duckdb::optional_idx size = DictionaryVector::DictionarySize(vector);
  const bool recurs = may_remember && !DictionaryVector::DictionaryId(vector).empty();
  return size.IsValid() && size.GetIndex() <= (recurs ? kMostEntries : rows / 2);
}

void RunRows(duckdb::DataChunk& input, duckdb::ExpressionState& state, Vector& result) {
  const idx_t size = input.size();
  if (size == 0) return;
  auto& running = duckdb::ExecuteFunctionState::GetFunctionState(state)->Cast<Running>();
  std::vector<const Vector*> arguments = ArgumentVectors(input);
  const auto varies = [](const Vector* argument) {
    return argument->GetVectorType() != VectorType::CONSTANT_VECTOR;
  };
  // Where all are constant, DuckDB itself asks for just one row.
  const auto varying = std::ranges::find_if(arguments, varies);
  if (std::ranges::count_if(arguments, varies) != 1 ||
      !RepeatsEntries(**varying, size, running.has_one_variable))
    return RunOnVectors(*running.function, running.call, arguments, size, result);
  const Vector& dictionary = **varying;
  if (!running.has_one_variable || !running.answers || !running.answers->Serves(dictionary))
    running.answers.emplace(dictionary, result.GetType());
  running.answers->Give(dictionary, size, result,
                        [&](const Vector& entries, idx_t count, Vector& computed) {
                          *varying = &entries;
                          RunOnVectors(*running.function, running.call, arguments, count, computed);
                        });
}

duckdb::unique_ptr<duckdb::FunctionData> BindCall(duckdb::BindScalarFunctionInput& input) {
  duckdb::unique_ptr<duckdb::FunctionData> operation = Operation::Bind(input);
  if (spark::FunctionAt(operation->Cast<Operation>().node->If<bound::Call>()->function).never_fails)
    input.GetBoundFunction().SetErrorMode(duckdb::FunctionErrors::CANNOT_ERROR);
  return operation;
}

}  // namespace

duckdb::ScalarFunction RunFunction() {
  duckdb::ScalarFunction function = Variadic(GenericFunction("bergy_run", 1, RunRows, BindCall));
  function.SetInitStateCallback(StartRunning);
  return function;
}

}  // namespace bergy
