#include "duck/python/exchange.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/type.h>

#include <algorithm>
#include <duckdb/common/vector/constant_vector.hpp>

#include "duck/arrow/arrow_import.h"
#include "duck/scan/sources.h"

namespace bergy {
namespace {

using PythonKind = spark::PythonFunction::Kind;

constexpr int64_t kUsualMostRows = 128 << 10;

// The first batches are small, so that a slow function of few rows is on all cores too.
idx_t LeastRows(const PythonBinding& binding) {
  const PythonKind kind = binding.function().kind;
  if (binding.has_groups || kind == PythonKind::kAggregate) return 1;
  return kind == PythonKind::kRowByRow || kind == PythonKind::kTable ? 100
                                                                     : 5 * STANDARD_VECTOR_SIZE;
}

void AddSlice(duckdb::DataChunk& chunk, const duckdb::Vector& values, idx_t start, idx_t end) {
  duckdb::Vector& slice = chunk.data.emplace_back(values.GetType(), 0);
  start == 0 && end == values.size() ? slice.Reference(values) : slice.Slice(values, start, end);
  chunk.SetCardinalityUnsafe(end - start);
}

}  // namespace

PythonExchange::PythonExchange(duckdb::ClientContext& context, const PythonStep& step)
    : context_(context),
      step_(step),
      threads_(Sources::Of(context).workers.count),
      has_state_(step.binding.function().has_state()),
      most_rows_(step.binding.function().host->most_rows().value_or(kUsualMostRows)),
      least_rows_(std::min(LeastRows(step.binding), most_rows_)),
      executor_(context, step.operands),
      builder_(context, step.binding.form) {
  duckdb::vector<LogicalType> types;
  for (const auto& operand : step.operands) types.push_back(operand->GetReturnType());
  if (!types.empty()) operands_.Initialize(context, types);
}

bool PythonExchange::Pass(duckdb::DataChunk& input, duckdb::DataChunk& out) {
  if (starts_.empty()) Compute(input);
  while (!Give(out)) {
    if (Advance()) continue;
    if (taken_ == input.size()) {
      starts_.clear();
      return false;
    }
    Take(input);
  }
  return true;
}

bool PythonExchange::Finish(duckdb::DataChunk& out) {
  // Once the input has ended, DuckDB goes on asking for rows that nothing wants.
  if (all_given_ >= step_.most_results) return false;
  if (rows_ > 0) due_ = Request::kRows;
  while (!Give(out)) {
    if (Advance()) continue;
    for (Lane& lane : std::exchange(idle_, {})) {
      lane.task->Send(lane.request = Request::kLastRows);
      busy_.push_back(std::move(lane));
    }
    if (busy_.empty()) return false;
    ReceiveNext();
  }
  return true;
}

void PythonExchange::Compute(duckdb::DataChunk& input) {
  taken_ = 0;
  starts_.assign(input.size(), 0);
  if (step_.operands.empty()) return;
  operands_.Reset();
  executor_.Execute(input, operands_);
  if (!step_.binding.has_groups) return;
  operands_.data.back().Flatten();
  const auto* keys = duckdb::FlatVector::GetData<duckdb::string_t>(operands_.data.back());
  for (idx_t row = 0; row < input.size(); ++row) {
    const std::string_view key(keys[row].GetData(), keys[row].GetSize());
    if (last_key_ == key) continue;
    starts_[row] = 1;
    last_key_ = key;
  }
}

// A small share of the work so far, so that the workers end at about the same time.
idx_t PythonExchange::WantedRows() const {
  if (is_open_) return 1;
  idx_t share = rows_sent_ / (4 * threads_);
  if (share > STANDARD_VECTOR_SIZE) share -= share % STANDARD_VECTOR_SIZE;
  return std::clamp(share, least_rows_, most_rows_);
}

// Adds rows to the batch, up to where it should end.
void PythonExchange::Take(duckdb::DataChunk& input) {
  const idx_t wanted = WantedRows();
  idx_t end = std::min(input.size(), taken_ + wanted - std::min(wanted, rows_));
  const bool has_groups = step_.binding.has_groups;
  while (has_groups && end < input.size() && starts_[end] == 0) ++end;
  if (end > taken_) {
    duckdb::DataChunk piece;
    for (idx_t i = 0; i + (has_groups ? 1 : 0) < operands_.ColumnCount(); ++i)
      AddSlice(piece, operands_.data[i], taken_, end);
    if (step_.binding.function().gives_rows())
      piece.data.emplace_back(LogicalType::BOOLEAN, &starts_[taken_], end - taken_);
    piece.SetCardinalityUnsafe(end - taken_);
    builder_.Append(piece);
    duckdb::DataChunk beside;
    for (const idx_t column : step_.kept) AddSlice(beside, input.data[column], taken_, end);
    if (!kept_ && !step_.kept.empty())
      (kept_ = std::make_shared<duckdb::DataChunk>())->Initialize(context_, step_.kept_types);
    if (kept_) kept_->Append(beside, duckdb::VectorAppendMode::ALLOW_RESIZE);
  }
  rows_ += end - std::exchange(taken_, end);
  const bool is_full =
      rows_ >= most_rows_ ||
      builder_.bytes() + (kept_ ? kept_->GetAllocationSize() : 0) >= kPythonBatchBytes;
  if (end < input.size() || (!has_groups && rows_ >= wanted)) {
    due_ = Request::kRows;
  } else if (is_full) {
    due_ = has_groups ? Request::kOpenRows : Request::kRows;
  }
}

// Takes a step towards sending the batch. Returns false if none is due.
bool PythonExchange::Advance() {
  if (!due_) return false;
  if (!TrySend()) {
    ReceiveNext();
    // The worker need not wait while its last results are used.
    TrySend();
  } else if (!has_state_ && busy_.size() == 1 && *step_.tasks > threads_) {
    // Or else a query of many functions would have many workers for each thread.
    ReceiveNext();
  }
  return true;
}

bool PythonExchange::TrySend() {
  if (!busy_.empty() && busy_.front().request == Request::kOpenRows) return false;
  if (idle_.empty()) {
    if (!busy_.empty() && *step_.tasks >= threads_) return false;
    ++*step_.tasks;
    std::shared_ptr<void> count(nullptr, [tasks = step_.tasks](void*) { --*tasks; });
    idle_.emplace_back(step_.binding.Start(), std::move(count));
  }
  // A lane with an open group is heard first, and so is the last idle one when the rest is due.
  is_open_ = due_ == Request::kOpenRows;
  const auto place = is_open_ ? busy_.begin() : busy_.end();
  Lane& lane = *busy_.insert(place, std::move(idle_.back()));
  idle_.pop_back();
  lane.kept = std::exchange(kept_, nullptr);
  rows_sent_ += lane.rows = std::exchange(rows_, 0);
  lane.request = has_state_ ? *due_ : Request::kLastRows;
  due_.reset();
  lane.task->Send(lane.request, builder_.Finish());
  return true;
}

void PythonExchange::ReceiveNext() {
  Lane& lane = busy_.front();
  const PythonTask::Reply reply = lane.task->Receive();
  const bool is_end = has_state_ && lane.request == Request::kLastRows;
  if (!step_.binding.function().gives_rows() && (!is_end || reply.rows))
    step_.binding.Results(reply, is_end ? 0 : lane.rows);
  results_ = reply.rows;
  beside_ = lane.kept;
  given_ = 0;
  if (reply.has_more) return lane.task->Send(Request::kNext);
  if (lane.request != Request::kLastRows) idle_.push_back(std::move(lane));
  busy_.pop_front();
}

bool PythonExchange::Give(duckdb::DataChunk& out) {
  if (!results_ || given_ == results_->num_rows()) return false;
  const idx_t count = std::min<idx_t>(results_->num_rows() - given_, STANDARD_VECTOR_SIZE);
  ArrowImporter().Import(*results_->column(0), given_, count, out.data.back());
  duckdb::SelectionVector parents(count);
  const int32_t* named =
      results_->num_columns() > 1 ? results_->column_data(1)->GetValues<int32_t>(1) : nullptr;
  for (idx_t row = 0; beside_ && row < count; ++row) {
    const idx_t parent = named != nullptr ? named[given_ + row] : given_ + row;
    if (parent >= beside_->size()) throw Corrupt("a Python worker named a row that it never had");
    parents.set_index(row, parent);
  }
  for (idx_t column = 0, next = 0; column + 1 < out.ColumnCount(); ++column) {
    if (next < step_.kept.size() && step_.kept[next] == column) {
      out.data[column].Slice(beside_->data[next++], parents, count);
    } else {
      duckdb::ConstantVector::SetNull(out.data[column], duckdb::count_t(count));
    }
  }
  out.SetChildCardinality(count);
  all_given_ += count;
  given_ += static_cast<int64_t>(count);
  return true;
}

}  // namespace bergy
