#include <chrono>
#include <deque>
#include <duckdb/common/serializer/deserializer.hpp>
#include <duckdb/common/serializer/serializer.hpp>
#include <duckdb/execution/execution_context.hpp>
#include <duckdb/execution/partition_info.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/operator/logical_get.hpp>

#include "duck/scan/pushdown.h"
#include "duck/scan/scan_binding.h"
#include "duck/scan/scan_memory.h"
#include "duck/scan/scan_statistics.h"
#include "duck/scan/task_reader.h"
#include "iceberg/io/reading/read_ahead.h"
#include "iceberg/scan/file_filter.h"
#include "iceberg/scan/task_summary.h"
#include "iceberg/spec/schema.h"

namespace bergy {
namespace {

using duckdb::ClientContext;
using duckdb::column_t;
using duckdb::unique_ptr;

// A file with fewer rows is read by one thread; the others open further files meanwhile.
constexpr int64_t kSharedFileRows = 100'000;

// DuckDB orders results by batch index: here, the file's number and then the part's.
constexpr idx_t kBatchesPerFile = 1 << 16;

// Of files in an object store. Each starts to fetch its first columns as it is opened.
constexpr size_t kMostOpenAhead = 16;

// A data file that some threads are reading.
struct OpenTask {
  size_t index = 0;
  std::mutex mutex;
  std::shared_ptr<TaskReader> reader;
  std::atomic<idx_t> next_part = 0;
};

struct ScanState final : duckdb::GlobalTableFunctionState {
  ScanState(ClientContext& context, ScanShape wanted, std::vector<ScanTask> planned,
            ScanReport& log)
      : shape(std::move(wanted)),
        tasks(std::move(planned)),
        deletes(context, shape.table, tasks),
        report(log),
        limits(context, shape.fields) {}

  bool IsShared(size_t task) const { return tasks[task].data.file.record_count >= kSharedFileRows; }

  idx_t MaxThreads() const override {
    return tasks.size() == 1 && !IsShared(0) ? 1 : limits.threads;
  }

  // Files are handed out in order, since a thread's batch index must only ever rise. `finished`,
  // which may be null, is the one that the caller has found nothing more to do in.
  std::shared_ptr<OpenTask> NextTask(const std::shared_ptr<OpenTask>& finished) {
    const std::scoped_lock lock(mutex);
    if (current && current != finished && IsShared(current->index)) return current;
    if (latest_filter) {
      const FileFilter pruner(latest_filter(), *shape.table.metadata);
      while (next_task < tasks.size() && pruner.Test(tasks[next_task].data.file) == Match::kNone)
        ++next_task;
    }
    if (next_task == tasks.size()) return current = nullptr;
    const auto opened = ahead.extract(next_task);
    current = opened ? opened.mapped() : std::make_shared<OpenTask>(next_task.load());
    ++next_task;
    return current;
  }

  void Open(ClientContext& context, OpenTask& task) {
    const std::scoped_lock lock(task.mutex);
    if (task.reader) return;
    task.reader =
        std::make_shared<TaskReader>(context, shape, tasks[task.index], deletes, report.read);
    ++report.data_files_read;
  }

  // The further the scan has come, the more it opens, so one that stops early wastes little.
  void OpenAhead(ClientContext& context, const Workers& fetchers) {
    const std::scoped_lock lock(mutex);
    const size_t end = std::min(next_task + std::min(4 * next_task, kMostOpenAhead), tasks.size());
    for (size_t next = next_task + ahead.size(); next < end && !latest_filter; ++next) {
      const std::weak_ptr<OpenTask> task = ahead[next] = std::make_shared<OpenTask>(next);
      // If it fails, it fails again when the scan gets there.
      openings.emplace_back(fetchers, [this, &context, task] {
        if (const auto wanted = task.lock()) Open(context, *wanted);
      });
    }
  }

  const ScanShape shape;
  const std::vector<ScanTask> tasks;
  DeleteLoader deletes;
  ScanReport& report;
  const ScanLimits limits;
  duckdb::vector<idx_t> outputs;             // positions in the shape's fields
  std::function<Predicate()> latest_filter;  // if it narrows as the query finds its first rows

  std::mutex mutex;
  std::atomic<size_t> next_task = 0;
  std::shared_ptr<OpenTask> current;
  std::map<size_t, std::shared_ptr<OpenTask>> ahead;  // those from `next_task` on
  std::deque<Job> openings;                           // goes first, since they use the rest
};

struct ThreadState final : duckdb::LocalTableFunctionState {
  ThreadState(duckdb::ExecutionContext& context, const ScanState& scan)
      : unfilled(context, scan.shape.fields, scan.outputs) {}

  UnfilledVectors unfilled;
  std::shared_ptr<OpenTask> task;
  std::optional<TaskReader::Cursor> cursor;
  idx_t batch = 0;
  duckdb::DataChunk* rows = nullptr;  // the cursor's last, of which `passed` have been passed on
  idx_t passed = 0;

  bool Advance(ClientContext& context, ScanState& scan) {
    if (cursor) {
      cursor.reset();
      scan.limits.AfterPart();
    }
    while (!(task && ClaimPart(context, scan))) {
      task = scan.NextTask(task);
      if (!task) return false;
    }
    return true;
  }

  bool ClaimPart(ClientContext& context, ScanState& scan) {
    const ContentFile& file = scan.tasks[task->index].data.file;
    if (FirstRead(file.path, file.size) < file.size) {
      const Workers fetchers = scan.shape.table.io->Fetchers(file.path);
      if (fetchers.count > 1 && scan.limits.threads > kMostOpenAhead)
        scan.OpenAhead(context, fetchers);
    }
    scan.Open(context, *task);
    const idx_t parts = task->reader->parts();
    const idx_t step = scan.IsShared(task->index) ? parts / kBatchesPerFile + 1 : parts;
    const idx_t first = task->next_part.fetch_add(step);
    if (first >= parts) return false;
    batch = task->index * kBatchesPerFile + first / step;
    cursor.emplace(task->reader, first, std::min(first + step, parts));
    return true;
  }
};

unique_ptr<duckdb::FunctionData> Bind(ClientContext& /*context*/,
                                      duckdb::TableFunctionBindInput& input,
                                      duckdb::vector<LogicalType>& types,
                                      duckdb::vector<duckdb::Identifier>& names) {
  auto binding = duckdb::make_uniq<ScanBinding>(static_cast<Sources&>(*input.info),
                                                input.inputs[0].GetValue<int32_t>(), 0);
  for (const Field& column : binding->columns()) {
    types.push_back(Guarded([&] { return ToDuck(column.type); }));
    names.push_back(binding->attached().names[names.size()]);
  }
  return binding;
}

duckdb::virtual_column_map_t VirtualColumns(ClientContext& /*context*/,
                                            duckdb::optional_ptr<duckdb::FunctionData> data) {
  const auto& binding = data->Cast<ScanBinding>();
  duckdb::virtual_column_map_t columns = {
      {duckdb::COLUMN_IDENTIFIER_EMPTY, duckdb::TableColumn("", LogicalType::BOOLEAN)}};
  column_t id = duckdb::VIRTUAL_COLUMN_START;
  for (const Field& column : binding.attached().metadata_columns) {
    const size_t place = binding.columns().size() + id - duckdb::VIRTUAL_COLUMN_START;
    columns[id] = {binding.attached().names[place], ToDuck(column.type)};
    ++id;
  }
  return columns;
}

// The filters stay in the plan: this only learns from them which files cannot matter.
void NoteFilters(ClientContext& /*context*/, duckdb::LogicalGet& get, duckdb::FunctionData* data,
                 duckdb::vector<unique_ptr<duckdb::Expression>>& filters) {
  auto& binding = data->Cast<ScanBinding>();
  const ColumnResolver resolve = ResolverFor(get, binding.columns());
  std::deque<Predicate>& known = binding.attached().filters;
  std::vector<Predicate> parts = {known[binding.filter]};
  for (const auto& filter : filters) parts.push_back(ToPredicate(*filter, resolve));
  Predicate all = AllOf(std::move(parts));
  binding.filter = std::ranges::find(known, all) - known.begin();
  if (binding.filter == known.size()) known.push_back(std::move(all));
}

// Whether to apply a filter on one column that is no mere comparison. A test for NULL skips pages,
// and one of text is made once for each value of a dictionary. One that can fail must wait until
// deleted rows are gone.
bool TakesFilter(ClientContext& /*context*/, const duckdb::LogicalGet& /*get*/,
                 duckdb::Expression& filter) {
  using enum duckdb::ExpressionType;
  if (filter.GetExpressionType() == OPERATOR_IS_NULL ||
      filter.GetExpressionType() == OPERATOR_IS_NOT_NULL) {
    const auto& operand = filter.Cast<duckdb::BoundOperatorExpression>().GetChildren()[0];
    if (operand->GetExpressionType() == BOUND_COLUMN_REF) return true;
  }
  bool is_text = false;
  duckdb::ExpressionIterator::VisitExpression<duckdb::BoundColumnRefExpression>(
      filter,
      [&](const auto& column) { is_text = column.GetReturnType() == LogicalType::VARCHAR; });
  return is_text && !filter.CanThrow();
}

// The filters include what joins have learnt from their other sides, and how far the rows that an
// ORDER BY with a LIMIT has found so far reach.
Predicate RuntimeFilter(const ScanBinding& binding, const duckdb::vector<column_t>& columns,
                        duckdb::optional_ptr<duckdb::TableFilterSet> filters) {
  std::vector<Predicate> parts;
  if (!filters) return {};
  for (const auto& entry : *filters) {
    const Field* column = binding.TableColumn(columns[entry.GetIndex()]);
    if (column != nullptr) parts.push_back(ToPredicate(entry.Filter(), *column, /*strict=*/false));
  }
  return AllOf(std::move(parts));
}

ScanPlan PlanTasks(const ScanBinding& binding, const Predicate& filter) {
  const TableScan& scan = binding.attached().scan;
  if (!scan.tasks) {
    if (!binding.order) return binding.Plan(filter, {});
    const Field& column = binding.columns()[binding.order->column];
    ScanPlan plan = binding.Plan(filter, {column.id});
    OrderTasks(plan.tasks, column, binding.order->descending, binding.order->nulls_first);
    return plan;
  }
  const FileFilter pruner(filter, binding.metadata());
  ScanPlan plan{.data_files = std::ssize(*scan.tasks)};
  std::ranges::copy_if(*scan.tasks, std::back_inserter(plan.tasks), [&](const ScanTask& task) {
    return pruner.Test(task.data.file) != Match::kNone;
  });
  return plan;
}

void NoteOrder(unique_ptr<duckdb::RowGroupOrderOptions> options,
               duckdb::optional_ptr<duckdb::FunctionData> data) {
  auto& binding = data->Cast<ScanBinding>();
  const column_t id = options->column_idx.GetPrimaryIndex();
  const Field* column = binding.TableColumn(id);
  if (column == nullptr || column->type.is_nested()) return;
  binding.order = {id, options->order_type == duckdb::OrderType::DESCENDING,
                   options->null_order == duckdb::OrderByNullType::NULLS_FIRST};
}

std::optional<int64_t> EstimateRows(const ScanBinding& binding) {
  const TableScan& scan = binding.attached().scan;
  if (!scan.tasks)
    return binding.snapshot() != nullptr ? binding.snapshot()->Metric("total-records") : 0;
  int64_t rows = 0;
  for (const ScanTask& task : *scan.tasks)
    rows += task.only ? task.only->size() : task.data.file.record_count;
  return rows;
}

// Gives the fields of a struct that the query does not use an id that no file has, so that they
// read as NULL.
void HideUnused(Field& field, const duckdb::ColumnIndex& used) {
  if (field.type.kind != Type::Kind::kStruct || !used.HasChildren()) return;
  const auto& parts = used.GetChildIndexes();
  for (size_t i = 0; i < field.type.fields.size(); ++i) {
    Field& child = field.type.fields[i];
    if (const auto part = std::ranges::find(parts, i, &duckdb::ColumnIndex::GetPrimaryIndex);
        part != parts.end()) {
      HideUnused(child, *part);
    } else {
      child = Field{FieldId{-1}, child.name, child.type};
    }
  }
}

unique_ptr<duckdb::GlobalTableFunctionState> Start(ClientContext& context,
                                                   duckdb::TableFunctionInitInput& input) {
  return Guarded([&] {
    const auto& binding = input.bind_data->Cast<ScanBinding>();
    AttachedTable& attached = binding.attached();
    const auto begun = std::chrono::steady_clock::now();
    const auto runtime = [&binding, columns = input.column_ids, filters = input.filters] {
      return RuntimeFilter(binding, columns, filters);
    };
    ScanPlan plan = PlanTasks(binding, AllOf({attached.filters[binding.filter], runtime()}));
    ScanShape shape{WithReadAhead(attached.scan.table, plan.tasks),
                    NameMappingOf(binding.metadata().properties),
                    {},
                    input.filters};
    for (const duckdb::ColumnIndex& column : input.column_indexes)
      HideUnused(shape.fields.emplace_back(binding.Column(column.GetPrimaryIndex())), column);

    std::set<SharedEntry> deletes;
    for (const ScanTask& task : plan.tasks) {
      deletes.insert(task.deletes.begin(), task.deletes.end());
      binding.sources.rows_planned += task.data.file.record_count;
    }
    const std::scoped_lock lock(attached.mutex);
    ScanReport& report = attached.reports.emplace_back(plan.manifests_read, plan.manifests,
                                                       plan.data_files, std::ssize(deletes),
                                                       std::chrono::steady_clock::now() - begun);
    auto state =
        duckdb::make_uniq<ScanState>(context, std::move(shape), std::move(plan.tasks), report);
    if (binding.order) state->latest_filter = runtime;
    state->outputs = input.projection_ids;
    for (idx_t i = 0; input.projection_ids.empty() && i < input.column_ids.size(); ++i) {
      state->outputs.push_back(i);
    }
    return state;
  });
}

void Scan(ClientContext& context, duckdb::TableFunctionInput& input, duckdb::DataChunk& output) {
  auto& scan = input.global_state->Cast<ScanState>();
  auto& thread = input.local_state->Cast<ThreadState>();
  Guarded([&] {
    thread.unfilled.Free(context, output);
    while (thread.rows == nullptr || thread.passed == thread.rows->size()) {
      thread.passed = 0;
      thread.rows = thread.cursor ? thread.cursor->Next() : nullptr;
      if (thread.rows == nullptr && !thread.Advance(context, scan)) return;
    }
    const idx_t count = std::min(thread.rows->size() - thread.passed, scan.limits.rows);
    output.ReferenceColumns(*thread.rows, scan.outputs);
    if (count < thread.rows->size()) output.Slice(thread.passed, count);
    thread.passed += count;
    input.bind_data->Cast<ScanBinding>().sources.rows_scanned += static_cast<int64_t>(count);
  });
}

}  // namespace

duckdb::TableFunction TableScanFunction() {
  duckdb::TableFunction function(kTableScanName, {LogicalType::INTEGER}, Scan, Bind, Start);
  function.projection_pushdown = true;
  function.filter_pushdown = true;
  function.filter_prune = true;
  function.pushdown_expression = TakesFilter;
  function.is_repeatable = [](auto) { return true; };
  function.pushdown_complex_filter = NoteFilters;
  function.get_virtual_columns = VirtualColumns;
  function.set_scan_order = NoteOrder;
  function.statistics = ColumnStatistics;
  function.init_local =
      [](duckdb::ExecutionContext& context, auto&,
         duckdb::GlobalTableFunctionState* shared) -> unique_ptr<duckdb::LocalTableFunctionState> {
    return duckdb::make_uniq<ThreadState>(context, shared->Cast<ScanState>());
  };
  function.get_partition_data = [](ClientContext&, duckdb::TableFunctionGetPartitionInput& input) {
    return duckdb::OperatorPartitionData(input.local_state->Cast<ThreadState>().batch);
  };
  function.cardinality = [](ClientContext&, const duckdb::FunctionData* data) {
    const std::optional<int64_t> rows = EstimateRows(data->Cast<ScanBinding>());
    return rows >= 0 ? duckdb::make_uniq<duckdb::NodeStatistics>(*rows) : nullptr;
  };
  function.to_string = [](duckdb::TableFunctionToStringInput& input) {
    duckdb::InsertionOrderPreservingMap<std::string> lines;
    lines["Table"] = std::to_string(input.bind_data->Cast<ScanBinding>().index);
    return lines;
  };
  // The optimiser copies and compares parts of a plan by serialising them.
  function.serialize = [](duckdb::Serializer& out, duckdb::optional_ptr<duckdb::FunctionData> data,
                          const duckdb::BoundTableFunction&) {
    out.WriteProperty(100, "table", data->Cast<ScanBinding>().index);
    out.WriteProperty(101, "filter", data->Cast<ScanBinding>().filter);
  };
  function.deserialize = [](duckdb::Deserializer& in,
                            duckdb::BoundTableFunction& self) -> unique_ptr<duckdb::FunctionData> {
    const auto index = in.ReadProperty<idx_t>(100, "table");
    const auto filter = in.ReadProperty<idx_t>(101, "filter");
    return duckdb::make_uniq<ScanBinding>(static_cast<Sources&>(*self.function_info), index,
                                          filter);
  };
  return function;
}

}  // namespace bergy
