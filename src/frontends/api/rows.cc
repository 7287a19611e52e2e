#include "frontends/api/rows.h"

#include <arrow/type.h>
#include <arrow/util/iterator.h>

#include <chrono>
#include <condition_variable>
#include <deque>
#include <future>
#include <utility>

#include "base/aside.h"
#include "iceberg/io/secrets.h"
#include "iceberg/write/arrow_schema.h"

namespace bergy::api {
namespace {

using Batch = std::shared_ptr<arrow::RecordBatch>;
using namespace std::chrono_literals;

constexpr size_t kBatchesAhead = 2;
constexpr auto kPollEvery = 20ms;

// An engine forgets an interruption that comes between two of its queries, so this repeats it.
void Stop(Engine& engine, const std::future<void>& work) {
  while (work.wait_for(0ms) != std::future_status::ready) {
    engine.Interrupt();
    work.wait_for(kPollEvery);
  }
}

void CheckInterruptions(const EnginePool& engines, uint64_t at_start, const Poll& poll) {
  try {
    if (poll) poll();
    if (engines.interruptions() != at_start) throw Error(ErrorCode::kCancelled, "interrupted");
  } catch (...) {
    engines.waits().Request();
    throw;
  }
}

std::shared_ptr<arrow::Schema> WithLayout(std::shared_ptr<arrow::Schema> schema,
                                          TextLayout layout) {
  if (layout == TextLayout::kUsual) return schema;
  const bool views = layout == TextLayout::kViews;
  arrow::FieldVector fields = schema->fields();
  for (auto& field : fields) {
    if (field->type()->id() == arrow::Type::STRING)
      field = field->WithType(views ? arrow::utf8_view() : arrow::large_utf8());
    if (field->type()->id() == arrow::Type::BINARY)
      field = field->WithType(views ? arrow::binary_view() : arrow::large_binary());
  }
  return arrow::schema(std::move(fields));
}

struct Collector final : ResultSink {
  CellFormat format() const override { return CellFormat::kText; }
  void Begin(const std::vector<ResultColumn>& /*columns*/) override {}
  void Row(Cells cells) override { rows.push_back(std::move(cells)); }
  void End() override {}

  std::vector<Cells> rows;
};

}  // namespace

void EnginePool::RequireSameProcess(const char* what) const {
  if (is_forked())
    throw Invalid("{} does not survive a fork", what).WithHint("connect in each process");
}

std::shared_ptr<Engine> EnginePool::Lend(const EngineSettings& settings) {
  RequireSameProcess("a result");
  std::unique_lock lock(mutex_);
  // Starting and ending threads takes longer than a small query does.
  std::unique_ptr<Engine>& spare = spares_[settings.threads == 1 ? 1 : 0];
  std::unique_ptr<Engine> engine = std::move(spare ? spare : spares_[0]);
  lock.unlock();
  if (!engine) engine = std::make_unique<Engine>();
  engine->Resume();
  engine->Use(settings);
  engine->BeginStatement();
  return {engine.release(), [this, &spare](Engine* used) {
            std::unique_ptr<Engine> back(used);
            const std::scoped_lock guard(mutex_);
            spare.swap(back);
          }};
}

// The query runs on a thread of its own, a few batches ahead of the reader.
class Rows::Run final : public Cursor {
 public:
  explicit Run(std::shared_ptr<const Rows> rows) : rows_(std::move(rows)) {}

  ~Run() override {
    {
      const std::scoped_lock lock(mutex_);
      abandoned_ = true;
    }
    changed_.notify_all();
    if (work_.valid()) Stop(*engine_, work_);
  }

  // A store that does not answer must not hold up whoever leaves the rows unread.
  static void Drop(Run* run) {
    const auto drop = [run] { delete run; };
    if (!run->work_.valid()) return drop();
    try {
      AwaitDone([] { throw Error(ErrorCode::kCancelled, "abandoned"); }, drop);
    } catch (const Error&) {
      return;
    }
  }

  Batch Next(const Poll& poll) override {
    rows_->engines_->RequireSameProcess("a result");
    rows_->engines_->waits().Clear();
    if (!started_) {
      interruptions_ = rows_->engines_->interruptions();
      engine_ = rows_->engines_->Lend(rows_->settings_);
      work_ = Aside([this] { Produce(); });
      started_ = true;
    }
    std::unique_lock lock(mutex_, std::defer_lock);
    while (true) {
      CheckInterruptions(*rows_->engines_, interruptions_, poll);
      lock.lock();
      if (changed_.wait_for(lock, kPollEvery, [&] { return ended_ || !ready_.empty(); })) break;
      lock.unlock();
    }
    if (!ready_.empty()) {
      Batch batch = std::move(ready_.front());
      ready_.pop_front();
      changed_.notify_all();
      return batch;
    }
    lock.unlock();
    if (work_.valid()) work_.get();
    engine_ = nullptr;
    if (failure_) std::rethrow_exception(failure_);
    return nullptr;
  }

 private:
  void Produce() {
    try {
      engine_->ExportResult(
          rows_->query_, [&](const Batch& batch) { Offer(batch); }, rows_->dialect_);
    } catch (const Error& error) {
      failure_ = std::make_exception_ptr(MaskUrls(error));
    } catch (...) {
      failure_ = std::current_exception();
    }
    const std::scoped_lock lock(mutex_);
    ended_ = true;
    changed_.notify_all();
  }

  void Offer(Batch batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return abandoned_ || ready_.size() < kBatchesAhead; });
    if (abandoned_) throw Error(ErrorCode::kCancelled, "interrupted");
    ready_.push_back(std::move(batch));
    changed_.notify_all();
  }

  std::shared_ptr<const Rows> rows_;
  std::shared_ptr<Engine> engine_;
  bool started_ = false;
  uint64_t interruptions_ = 0;  // when it started
  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Batch> ready_;
  bool abandoned_ = false;
  bool ended_ = false;
  std::exception_ptr failure_;  // set before `ended_`
  std::future<void> work_;
};

std::shared_ptr<Cursor> Rows::Open() const {
  return FreedByMaker(std::shared_ptr<Run>(new Run(shared_from_this()), &Run::Drop));
}

std::shared_ptr<arrow::RecordBatchReader> Rows::Reader(Poll poll) const {
  auto batches = arrow::MakeFunctionIterator(
      [cursor = Open(), poll = std::move(poll)]() -> arrow::Result<Batch> {
        try {
          return cursor->Next(poll);
        } catch (const Error& error) {
          const auto code = error.code() == ErrorCode::kInvalid ? arrow::StatusCode::Invalid
                                                                : arrow::StatusCode::IOError;
          return arrow::Status(code, error.what());
        } catch (const std::exception& error) {
          return arrow::Status::IOError(error.what());
        }
      });
  return CheckArrow(arrow::RecordBatchReader::MakeFromIterator(std::move(batches), schema_));
}

std::shared_ptr<arrow::RecordBatchReader> Rows::Collect(TextLayout layout, const Poll& poll) const {
  const std::shared_ptr<arrow::Schema> schema = WithLayout(schema_, layout);
  arrow::RecordBatchVector batches;
  Await([&](Engine& engine) { batches = engine.CollectResult(query_, schema); }, poll);
  return CheckArrow(arrow::RecordBatchReader::Make(std::move(batches), schema));
}

std::vector<Literal::List> Rows::Values(const Poll& poll) const {
  std::vector<Literal::List> rows;
  const auto add = [&](const Literal::List& row) { rows.push_back(row); };
  Await([&](Engine& engine) { engine.ForEachRow(query_, add); }, poll);
  return rows;
}

std::vector<Cells> Rows::Preview(int64_t count, const Poll& poll) const {
  const bound::Query first{bound::First(query_.rows, count), query_.columns};
  Collector collector;
  Await([&](Engine& engine) { engine.Run(first, collector); }, poll);
  return std::move(collector.rows);
}

void Rows::Await(const std::function<void(Engine&)>& run, const Poll& poll) const {
  engines_->waits().Clear();
  const uint64_t interruptions = engines_->interruptions();
  const std::shared_ptr<Engine> engine = engines_->Lend(settings_);
  std::future<void> work = Aside([&] { run(*engine); });
  try {
    while (work.wait_for(kPollEvery) != std::future_status::ready) {
      CheckInterruptions(*engines_, interruptions, poll);
    }
  } catch (...) {
    Stop(*engine, work);
    throw;
  }
  try {
    work.get();
  } catch (const Error& error) {
    throw MaskUrls(error);
  }
}

}  // namespace bergy::api
