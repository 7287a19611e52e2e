#pragma once

#include <arrow/record_batch.h>

#include <any>
#include <array>
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "base/fork.h"
#include "duck/engine.h"
#include "iceberg/io/interruption.h"

namespace bergy::api {

// The engines that results run on, so that a result that is half read holds up no statement.
// Thread-safe.
class EnginePool {
 public:
  // `waits` is what ends their waits for a store.
  EnginePool(Interruption& waits, std::unique_ptr<Engine> first)
      : waits_(waits), spares_{std::move(first)} {}

  // One that has these settings. It comes back when it is let go, and the pool must be
  // there.
  std::shared_ptr<Engine> Lend(const EngineSettings& settings);

  // Fails the readings that have begun. A signal handler may call it.
  void Interrupt() { ++interruptions_; }
  uint64_t interruptions() const { return interruptions_; }
  Interruption& waits() const { return waits_; }

  bool is_forked() const { return getpid() != maker_; }
  // Throws kInvalid in a forked process. `what` is the thing that was to be used there.
  void RequireSameProcess(const char* what) const;

 private:
  pid_t maker_ = getpid();
  Interruption& waits_;
  std::mutex mutex_;
  std::array<std::unique_ptr<Engine>, 2> spares_;  // the second is for the queries of one thread
  std::atomic<uint64_t> interruptions_ = 0;
};

// Called often on the thread that waits for rows. It throws to stop waiting.
using Poll = std::function<void()>;

// How the columns of strings and bytes are laid out. Arrow's usual offsets have 32 bits.
enum class TextLayout : uint8_t { kUsual, kLargeOffsets, kViews };

// One reading of a result. Letting it go stops the query.
class Cursor {
 public:
  virtual ~Cursor() = default;

  // Null at the end. After a failure, it throws the same again.
  virtual std::shared_ptr<arrow::RecordBatch> Next(const Poll& poll) = 0;
};

// A query that has been bound, and can be run any number of times. Thread-safe.
class Rows : public std::enable_shared_from_this<Rows> {
 public:
  // `engines` also keeps alive the session whose tables the query reads, and `inputs` its files.
  Rows(std::shared_ptr<EnginePool> engines, bound::Query query, EngineSettings settings,
       ArrowDialect dialect, std::any inputs)
      : engines_(std::move(engines)),
        query_(std::move(query)),
        settings_(std::move(settings)),
        dialect_(dialect),
        schema_(ResultSchema(query_.columns, dialect)),
        inputs_(std::move(inputs)) {}

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  const std::vector<bound::Column>& columns() const { return query_.columns; }

  // The query starts when the first batch is asked for.
  std::shared_ptr<Cursor> Open() const;

  // The same, for Arrow's callers, to whom an Error is a Status.
  std::shared_ptr<arrow::RecordBatchReader> Reader(Poll poll) const;

  // All the rows at once, in memory. Their dialect must be the hosts'.
  std::shared_ptr<arrow::RecordBatchReader> Collect(TextLayout layout, const Poll& poll) const;

  // For a result that is small.
  std::vector<Literal::List> Values(const Poll& poll) const;

  // The first rows, as the command prints them.
  std::vector<Cells> Preview(int64_t count, const Poll& poll) const;

 private:
  class Run;

  // Runs that on another thread, with an engine that is ready for the query.
  void Await(const std::function<void(Engine&)>& run, const Poll& poll) const;

  std::shared_ptr<EnginePool> engines_;
  bound::Query query_;
  EngineSettings settings_;
  ArrowDialect dialect_;
  std::shared_ptr<arrow::Schema> schema_;
  std::any inputs_;
};

}  // namespace bergy::api
