#include "frontends/connect/python/pool.h"

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/dictionary.h>
#include <arrow/ipc/reader.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.h"
#include "exec/session/settings.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy::connect {
namespace {

// The kinds of message that follow those of PythonTask::Request, and the kinds of reply.
enum Order : uint8_t { kDrop = 4, kGreet };
enum Answer : uint8_t { kReady, kHasMore, kRaised };

constexpr const char* kMostRowsKey = "spark.sql.execution.arrow.maxRecordsPerBatch";

std::string JsonList(const std::vector<std::string>& items) { return '[' + Join(items, ",") + ']'; }

std::string Serialized(const arrow::Schema& schema) {
  return CheckArrow(arrow::ipc::SerializeSchema(schema))->ToString();
}

}  // namespace

class PythonPool::Task final : public PythonTask {
 public:
  Task(PythonPool& pool, std::shared_ptr<const PythonJob> job)
      : pool_(pool), job_(std::move(job)), worker_(pool.Lease(*job_)) {}

  // A worker that is in the midst of a call is given a moment, since a new one takes longer.
  ~Task() override {
    constexpr std::chrono::milliseconds kGrace(200);
    try {
      PythonProcess& process = worker_->process;
      if (is_spoilt_ || (sent_ && !process.IsReadyBy(*sent_ + kGrace))) return;
      if (sent_) process.Receive([] {});
      if (!is_over_) process.Send(kDrop);
      const std::scoped_lock lock(pool_.mutex_);
      pool_.idle_.push_back(std::move(worker_));
    } catch (const Error&) {
      return;
    }
  }

  void Send(Request request, const std::shared_ptr<arrow::RecordBatch>& rows) override {
    is_spoilt_ = true;
    rows ? worker_->process.AddPart(*rows) : worker_->process.AddPart("");
    if (!std::exchange(has_begun_, true)) Introduce();
    worker_->process.Send(static_cast<int64_t>(request));
    is_spoilt_ = false;
    is_last_ = is_last_ || request == Request::kLastRows;
    sent_ = std::chrono::steady_clock::now();
  }

  Reply Receive() override {
    const std::string& name = job_->call.name;
    const auto [kind, bytes] =
        Within("in function " + name, [&] { return worker_->process.Receive(job_->poll); });
    sent_.reset();
    is_over_ = kind == kRaised || (is_last_ && kind == kReady);
    if (kind == kRaised) {
      std::erase_if(worker_->jobs, [&](const auto& entry) { return entry.second.lock() == job_; });
      throw Invalid("function {} raised an exception.\n{}", name, std::string_view(*bytes))
          .As("PYTHON_EXCEPTION");
    }
    if (bytes->size() == 0) return {nullptr, kind == kHasMore};
    arrow::io::BufferReader in(bytes);
    const arrow::ipc::DictionaryMemo none;
    const auto rows = CheckArrow(arrow::ipc::ReadRecordBatch(
        job_->output, &none, arrow::ipc::IpcReadOptions::Defaults(), &in));
    Within("in the result of " + name, [&] { CheckArrow(rows->ValidateFull()); });
    return {rows, kind == kHasMore};
  }

 private:
  // The first message says which job it is for, and brings that along if the worker lacks it.
  void Introduce() {
    auto& jobs = worker_->jobs;
    std::erase_if(jobs, [](const auto& entry) { return entry.second.expired(); });
    const auto known =
        std::ranges::find(jobs, job_, [](const auto& entry) { return entry.second.lock(); });
    const bool is_new = known == jobs.end();
    const int64_t id = is_new ? ++worker_->last_job : known->first;
    jobs[id] = job_;
    std::vector<std::string> live;
    for (const auto& [each, job] : jobs) live.push_back(std::to_string(each));
    std::unique_lock lock(pool_.mutex_);
    std::string text = fmt::format(R"({{"job":{},"live":{},"task":{},"settings":{})", id,
                                   JsonList(live), pool_.tasks_++, pool_.settings_);
    lock.unlock();
    PythonProcess& process = worker_->process;
    if (!is_new) return process.AddPart(text + '}');
    const spark::PythonFunction& function = *job_->call.python;
    std::vector<std::string> labels;
    for (const std::string& label : job_->call.labels) labels.push_back(JsonString(label));
    process.AddPart(
        text +
        fmt::format(R"(,"eval_type":{},"is_outer":{},"analyzes":{},"labels":{},"table":{}}})",
                    function.eval_type, function.is_outer,
                    function.kind == spark::PythonFunction::Kind::kAnalysis, JsonList(labels),
                    function.table_argument ? std::to_string(*function.table_argument) : "null"));
    process.AddPart(*function.pickle);
    process.AddPart(function.analysis);
    process.AddPart(Serialized(*job_->input));
    process.AddPart(Serialized(*job_->output));
  }

  PythonPool& pool_;  // which the job keeps alive
  std::shared_ptr<const PythonJob> job_;
  std::unique_ptr<Worker> worker_;
  std::optional<std::chrono::steady_clock::time_point> sent_;  // while a reply is awaited
  bool has_begun_ = false;
  bool is_last_ = false;
  bool is_over_ = false;
  bool is_spoilt_ = false;  // by half of a message
};

void PythonPool::Follow(exec::SessionState& session, const std::filesystem::path& artifacts) {
  const Properties& given = *session.client_settings;
  const auto found = given.find(kMostRowsKey);
  std::optional<int64_t> rows = found != given.end() ? ParseInteger(found->second) : std::nullopt;
  // In Spark that means no limit.
  if (rows && (*rows <= 0 || *rows > INT32_MAX)) rows = INT32_MAX;
  const auto is_on = [&](const char* key) {
    const auto setting = given.find(key);
    return setting == given.end() || !EqualsIgnoreCase(setting->second, "false");
  };
  std::string settings = fmt::format(
      R"({{"zone":{},"artifacts":{},"most_rows":{},"safe":{},"as_bytes":{}}})",
      JsonString(session.engine.time_zone()), JsonString(artifacts.string()),
      rows.value_or(INT32_MAX), is_on("spark.sql.execution.pandas.convertToArrowArraySafely"),
      is_on("spark.sql.execution.pyspark.binaryAsBytes"));
  const std::scoped_lock lock(mutex_);
  settings_ = std::move(settings);
  most_rows_ = rows;
}

std::shared_ptr<const spark::PythonFunction> PythonPool::Shared(spark::PythonFunction function) {
  const auto identity = [](const spark::PythonFunction& each) {
    return std::tie(each.name, each.eval_type, each.is_deterministic, each.python_version,
                    each.result, *each.pickle);
  };
  const std::scoped_lock lock(mutex_);
  std::erase_if(functions_, [](const auto& each) { return each.expired(); });
  for (const auto& each : functions_) {
    if (auto known = each.lock(); known && identity(*known) == identity(function)) return known;
  }
  auto added = std::make_shared<const spark::PythonFunction>(std::move(function));
  functions_.push_back(added);
  return added;
}

std::optional<int64_t> PythonPool::most_rows() const {
  const std::scoped_lock lock(mutex_);
  return most_rows_;
}

std::unique_ptr<PythonTask> PythonPool::Start(std::shared_ptr<const PythonJob> job) {
  return std::make_unique<Task>(*this, std::move(job));
}

std::unique_ptr<PythonPool::Worker> PythonPool::Lease(const PythonJob& job) {
  const std::string& version = job.call.python->python_version;
  std::unique_lock lock(mutex_);
  for (size_t i = idle_.size(); i-- > 0;) {
    if (idle_[i]->version != version) continue;
    std::unique_ptr<Worker> worker = std::move(idle_[i]);
    idle_.erase(idle_.begin() + static_cast<ptrdiff_t>(i));
    if (!worker->process.HasEnded()) return worker;
  }
  const std::string program = programs_[version];
  lock.unlock();
  if (program.empty()) return FirstWorker(job);
  return Within("cannot start " + program,
                [&] { return std::make_unique<Worker>(program, version); });
}

// Tries each Python that might do.
std::unique_ptr<PythonPool::Worker> PythonPool::FirstWorker(const PythonJob& job) {
  const std::string& version = job.call.python->python_version;
  if (version.empty() || version.find_first_not_of("0123456789.") != std::string::npos)
    throw Invalid("{} is not a version of Python", version);
  std::vector<std::string> programs = {"python3", "python" + version, "python"};
  if (const char* chosen = std::getenv("PYSPARK_PYTHON"); chosen != nullptr && *chosen != '\0')
    programs = {chosen};
  std::vector<std::string> problems;
  for (const std::string& program : programs) {
    try {
      auto worker = std::make_unique<Worker>(program, version);
      worker->process.AddPart(version);
      worker->process.Send(kGreet);
      const auto [kind, text] = worker->process.Receive(job.poll);
      if (kind != kReady) throw Invalid("{}", std::string_view(*text));
      const std::scoped_lock lock(mutex_);
      programs_[version] = program;
      return worker;
    } catch (const Error& error) {
      problems.push_back(fmt::format("{}: {}", program, error.what()));
    }
  }
  throw Error(ErrorCode::kIo, "found no Python {} with PySpark to run function {} ({})", version,
              job.call.name, Join(problems, "; "))
      .WithHint("start the server with PYSPARK_PYTHON set to a Python like the client's");
}

}  // namespace bergy::connect
