#include "duck/scan/scan_statistics.h"

#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_dummy_scan.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <utility>

#include "duck/scan/pushdown.h"
#include "duck/scan/scan_binding.h"
#include "iceberg/scan/file_filter.h"
#include "iceberg/scan/task_summary.h"

namespace bergy {
namespace {

using duckdb::Expression;
using duckdb::LogicalOperator;
using duckdb::unique_ptr;
using enum duckdb::LogicalOperatorType;

// Bounds take a plan of their own, which must cost little beside the query.
constexpr int64_t kMostSurveyedFiles = 2000;

// Whether DuckDB holds it as a finite value of the type.
bool IsOrdinary(const Literal& bound, const Type& type) {
  if (const auto* unscaled = bound.If<Int128>()) {
    return *unscaled < PowerOfTen(type.width) && *unscaled > -PowerOfTen(type.width);
  }
  const int64_t* number = bound.If<int64_t>();
  if (number == nullptr || type.kind == Type::Kind::kLong) return number != nullptr;
  if (type.kind == Type::Kind::kInt) return std::in_range<int32_t>(*number);
  const int64_t limit = type.kind == Type::Kind::kDate ? 100'000'000 : int64_t{1} << 62;
  return *number < limit && *number > -limit;
}

bool HasOrdinaryBounds(const ColumnRange& range, const Type& type) {
  return IsOrdinary(range.lower, type) && IsOrdinary(range.upper, type);
}

bool IsWholeNumber(const Type& type) {
  return type.is_counted() || type.kind == Type::Kind::kDecimal;
}

const std::vector<ScanTask>& Survey(const ScanBinding& binding) {
  AttachedTable& table = binding.attached();
  const auto [place, is_new] = table.surveys.try_emplace(binding.filter);
  const Snapshot* snapshot = binding.snapshot();
  if (is_new && !table.scan.tasks && snapshot != nullptr &&
      snapshot->Metric("total-data-files").value_or(kMostSurveyedFiles) < kMostSurveyedFiles) {
    std::vector<FieldId> columns;
    for (const Field& column : binding.columns()) {
      if (IsWholeNumber(column.type)) columns.push_back(column.id);
    }
    place->second = binding.Plan(table.filters[binding.filter], std::move(columns)).tasks;
  }
  return place->second;
}

// Its distinct count is a guess from the bounds: keys are mostly dense.
unique_ptr<duckdb::BaseStatistics> Bounds(const ScanBinding& binding, const Field& column) {
  if (!IsWholeNumber(column.type)) return nullptr;
  const std::vector<ScanTask>& tasks = Survey(binding);
  const ColumnRange range = EnclosingRange(tasks, column);
  if (!HasOrdinaryBounds(range, column.type)) return nullptr;
  duckdb::BaseStatistics statistics = duckdb::NumericStats::CreateUnknown(ToDuck(column.type));
  duckdb::NumericStats::SetMin(statistics, ToDuck(range.lower, column.type));
  duckdb::NumericStats::SetMax(statistics, ToDuck(range.upper, column.type));
  if (!range.nulls) statistics.Set(duckdb::StatsInfo::CANNOT_HAVE_NULL_VALUES);
  if (range.lower.If<int64_t>() != nullptr) {
    Int128 rows = 0;
    for (const ScanTask& task : tasks) rows += task.data.file.record_count;
    const Int128 span = Int128{range.upper.integer()} - range.lower.integer() + 1;
    statistics.SetDistinctCount(static_cast<idx_t>(std::clamp<Int128>(rows, 1, span)));
  }
  return statistics.ToUnique();
}

// What the table's sketches say, which is nothing of a scan of given files.
std::optional<int64_t> SketchedCount(const ScanBinding& binding, const Field& column) {
  if (!binding.distinct_counts) {
    const Snapshot* snapshot = binding.attached().scan.tasks ? nullptr : binding.snapshot();
    binding.distinct_counts =
        snapshot != nullptr ? EstimateDistinct(binding.metadata(), *snapshot) : DistinctCounts();
  }
  const auto found = binding.distinct_counts->find(column.id);
  if (found == binding.distinct_counts->end() || column.type.is_nested() ||
      column.type.kind >= Type::Kind::kUnknown) {
    return std::nullopt;
  }
  return found->second;
}

// The rows of a table, on their way to an aggregate through nothing but projections.
class Input {
 public:
  explicit Input(LogicalOperator& top) : top_(top) {
    LogicalOperator* node = &top;
    while (node->type == LOGICAL_PROJECTION) node = node->children[0].get();
    if (node->type != LOGICAL_GET) return;
    auto& get = node->Cast<duckdb::LogicalGet>();
    if (get.function.GetName() != kTableScanName || get.extra_info.sample_options) return;
    if (!get.bind_data->Cast<ScanBinding>().attached().scan.tasks) get_ = &get;
  }

  bool is_table() const { return get_ != nullptr; }
  const ScanBinding& binding() const { return get_->bind_data->Cast<ScanBinding>(); }

  // Null unless the value is a column of the table, as it is.
  const Field* Column(const Expression& value) const {
    const Expression* expression = &value;
    for (LogicalOperator* node = &top_;; node = node->children[0].get()) {
      if (expression->GetExpressionClass() != duckdb::ExpressionClass::BOUND_COLUMN_REF)
        return nullptr;
      if (node == get_) return ResolverFor(*get_, binding().columns())(*expression);
      const auto& column = expression->Cast<duckdb::BoundColumnRefExpression>();
      expression = node->expressions[column.Binding().column_index].get();
    }
  }

  // The files, unless the scan's filters may leave out only some rows of one.
  std::optional<std::vector<ScanTask>> WholeFiles(std::vector<FieldId> metrics) const {
    std::vector<Predicate> parts;
    for (const auto& entry : get_->table_filters) {
      const Field* column =
          binding().TableColumn(get_->GetColumnIndex(entry.GetIndex()).GetPrimaryIndex());
      if (column == nullptr) return std::nullopt;
      parts.push_back(ToPredicate(entry.Filter(), *column, /*strict=*/true));
    }
    const Predicate proof = AllOf(std::move(parts));
    if (proof.is_false()) return std::nullopt;
    std::ranges::copy(ColumnsOf(proof), std::back_inserter(metrics));
    const AttachedTable& table = binding().attached();
    std::vector<ScanTask> tasks =
        binding().Plan(table.filters[binding().filter], std::move(metrics)).tasks;
    const TableState state = WithSchema(table.scan.table, table.scan.schema_id);
    const FileFilter filter(proof, *state.metadata);
    const auto is_whole = [&](const ScanTask& task) {
      return filter.Test(task.data.file) == Match::kAll;
    };
    return std::ranges::all_of(tasks, is_whole) ? std::optional(std::move(tasks)) : std::nullopt;
  }

 private:
  LogicalOperator& top_;
  duckdb::LogicalGet* get_ = nullptr;
};

struct Request {
  const Field* column = nullptr;  // null for count(*)
  bool wants_greatest = false;
};

std::optional<Request> RequestOf(const Expression& expression, const Input& input) {
  if (expression.GetExpressionClass() != duckdb::ExpressionClass::BOUND_AGGREGATE)
    return std::nullopt;
  const auto& call = expression.Cast<duckdb::BoundAggregateExpression>();
  const duckdb::Identifier& name = call.Function().GetName();
  if (call.GetFilter()) return std::nullopt;
  if (name == "count_star") return Request{};
  if ((name != "min" && name != "max") || call.GetChildren().size() != 1) return std::nullopt;
  const Field* column = input.Column(*call.GetChildren()[0]);
  if (column == nullptr || !IsWholeNumber(column->type) ||
      call.GetReturnType() != ToDuck(column->type))
    return std::nullopt;
  return Request{column, name == "max"};
}

std::optional<duckdb::Value> Answer(const Request& request, const std::vector<ScanTask>& tasks) {
  if (request.column == nullptr) {
    const std::optional<int64_t> count = ExactRowCount(tasks);
    return count ? std::optional(duckdb::Value::BIGINT(*count)) : std::nullopt;
  }
  const Type& type = request.column->type;
  const std::optional<ColumnRange> range = ExactRange(tasks, *request.column);
  if (!range || (range->values && !HasOrdinaryBounds(*range, type))) return std::nullopt;
  return ToDuck(request.wants_greatest ? range->upper : range->lower, type);
}

// Empty unless every one is known.
duckdb::vector<unique_ptr<Expression>> Answers(duckdb::LogicalAggregate& aggregate) {
  const Input input(*aggregate.children[0]);
  if (!aggregate.groups.empty() || aggregate.grouping_sets.size() > 1 || !input.is_table())
    return {};
  std::vector<Request> requests;
  std::vector<FieldId> metrics;
  for (const auto& expression : aggregate.expressions) {
    const std::optional<Request> request = RequestOf(*expression, input);
    if (!request) return {};
    requests.push_back(*request);
    if (request->column != nullptr) metrics.push_back(request->column->id);
  }
  const std::optional<std::vector<ScanTask>> tasks = input.WholeFiles(std::move(metrics));
  duckdb::vector<unique_ptr<Expression>> answers;
  for (const Request& request : requests) {
    const std::optional<duckdb::Value> answer = tasks ? Answer(request, *tasks) : std::nullopt;
    if (!answer) return {};
    answers.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(*answer));
  }
  return answers;
}

void AnswerAggregates(duckdb::OptimizerExtensionInput& input, unique_ptr<LogicalOperator>& node) {
  if (input.optimizer.OptimizerDisabled(duckdb::OptimizerType::STATISTICS_PROPAGATION)) return;
  for (auto& child : node->children) AnswerAggregates(input, child);
  if (node->type != LOGICAL_AGGREGATE_AND_GROUP_BY) return;
  auto& aggregate = node->Cast<duckdb::LogicalAggregate>();
  auto answers = Guarded([&] { return Answers(aggregate); });
  if (answers.empty()) return;
  auto constants =
      duckdb::make_uniq<duckdb::LogicalProjection>(aggregate.aggregate_index, std::move(answers));
  constants->AddChild(
      duckdb::make_uniq<duckdb::LogicalDummyScan>(input.optimizer.binder.GenerateTableIndex()));
  node = std::move(constants);
}

}  // namespace

unique_ptr<duckdb::BaseStatistics> ColumnStatistics(duckdb::ClientContext& /*context*/,
                                                    const duckdb::FunctionData* data,
                                                    duckdb::column_t id) {
  return Guarded([&]() -> unique_ptr<duckdb::BaseStatistics> {
    const auto& binding = data->Cast<ScanBinding>();
    const Field* column = binding.TableColumn(id);
    if (column == nullptr) return nullptr;
    unique_ptr<duckdb::BaseStatistics> statistics = Bounds(binding, *column);
    // DuckDB trusts bounds. By a distinct count it only chooses among plans that give the same
    // rows: the order of joins and of their conditions, and whether a filter is worth pushing.
    if (const std::optional<int64_t> count = SketchedCount(binding, *column)) {
      if (!statistics)
        statistics = duckdb::BaseStatistics::CreateUnknown(ToDuck(column->type)).ToUnique();
      statistics->SetDistinctCount(*count);
    }
    return statistics;
  });
}

duckdb::OptimizerExtension MetadataAggregates() {
  duckdb::OptimizerExtension extension;
  extension.optimize_function = AnswerAggregates;
  return extension;
}

}  // namespace bergy
