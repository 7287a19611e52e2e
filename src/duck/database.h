#pragma once

#include <atomic>
#include <duckdb.hpp>
#include <duckdb/parallel/task_scheduler.hpp>
#include <functional>
#include <optional>

#include "duck/readers/file_cache.h"
#include "duck/scan/sources.h"

namespace bergy {

inline constexpr int64_t kMostStreamMemory = 8 << 20;

// An instance of DuckDB that has Bergy's functions, with its one connection. It is what the files
// that make up Engine share.
class DuckDatabase {
 public:
  DuckDatabase();

  duckdb::ClientContext& context() const { return *connection.context; }
  duckdb::DBConfig& config() const { return instance.instance->config; }

  // DuckDB forgets an interruption when its next query starts.
  void ThrowIfInterrupted() const;

  // Runs SET, and returns false if it fails. It works after an interruption too.
  bool Set(const char* name, const std::string& value);
  void UseThreads(size_t count);
  int64_t CacheLimit() const;

  // Whether freed memory must go back to the system at once, though that is slower.
  bool IsShortOfMemory() const { return memory_limit < 2'000'000'000; }

  const spark::Zone& zone();

  duckdb::shared_ptr<Sources> sources = duckdb::make_shared_ptr<Sources>();
  duckdb::shared_ptr<CacheUser> cache = duckdb::make_shared_ptr<CacheUser>();
  duckdb::DuckDB instance;
  duckdb::Connection connection;
  int64_t memory_limit = 0;
  std::optional<int64_t> cache_limit;
  bool optimizes = true;
  std::atomic<bool> interrupted = false;
  std::function<void()> tick;

 private:
  duckdb::TaskScheduler& scheduler() const;

  duckdb::unique_ptr<duckdb::ProducerToken> producer_;
};

}  // namespace bergy
