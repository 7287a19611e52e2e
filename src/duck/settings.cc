// The part of Engine that says how queries run.

#include <malloc.h>

#include <algorithm>
#include <cmath>

#include "base/error.h"
#include "base/text.h"
#include "duck/database.h"
#include "duck/engine.h"
#include "duck/optimizer.h"

namespace bergy {
namespace {

constexpr int64_t kMostWriterMemory = int64_t{1} << 30;
// The program itself, and what nothing counts.
constexpr int64_t kMostOverhead = 100'000'000;
constexpr int64_t kMemoryPerWritingThread = 128'000'000;
constexpr int64_t kLeastMemory = 32'000'000;
constexpr int64_t kMostThreads = 1024;

std::string DuckZoneName(const spark::Zone& zone) {
  if (!zone.is_fixed()) return zone.name();
  return zone.OffsetAt(0) == 0 ? "UTC" : "GMT" + spark::OffsetText(zone.OffsetAt(0));
}

std::optional<int64_t> ParseSize(const std::string& text) {
  if (text == "0") return 0;
  try {
    return static_cast<int64_t>(duckdb::DBConfig::ParseMemoryLimit(text).GetIndex());
  } catch (const duckdb::Exception&) {
    return std::nullopt;
  }
}

std::string SizeText(int64_t bytes) {
  return duckdb::StringUtil::BytesToHumanReadableString(bytes, 1000);
}

}  // namespace

EngineSettings Engine::settings() {
  return {time_zone(), workers().count, database_->memory_limit, optimizes(),
          database_->cache_limit};
}

void Engine::Use(const EngineSettings& settings) {
  if (time_zone() != settings.time_zone) SetTimeZone(settings.time_zone);
  database_->UseThreads(settings.threads);
  if (optimizes() != settings.optimizes) SetOptimizer(settings.optimizes);
  database_->cache_limit = settings.cache_limit;
  if (database_->memory_limit != settings.memory_limit)
    SetMemoryLimit(fmt::format("{}B", settings.memory_limit));
}

void Engine::BeginStatement() {
  database_->cache->BeginStatement(optimizes() ? database_->CacheLimit() : 0);
}

void Engine::SetTimeZone(const std::string& zone) {
  std::optional<spark::Zone> found;
  if (!zone.empty()) found = spark::Zone::ForSession(zone);
  if (!database_->Set("TimeZone", found ? DuckZoneName(*found) : ""))
    throw Unsupported("time zone '{}' is not supported as the session's", zone);
  database_->sources->zone = std::move(found);
}

void Engine::SetOptimizer(bool on) {
  database_->config().options.disabled_optimizers = DisabledPasses(on);
  database_->optimizes = on;
}

bool Engine::optimizes() const { return database_->optimizes; }

void Engine::SetThreads(int64_t count) {
  if (count < 1 || count > kMostThreads)
    throw Invalid("threads must be from 1 to {}, not {}", kMostThreads, count);
  database_->UseThreads(count);
}

// Each thread spills runs the size of its share of memory, and to merge them holds some blocks of
// every run. So the square of that share bounds what can be sorted.
std::shared_ptr<void> Engine::FitThreadsToWrite(double sorted_bytes) {
  constexpr double kHeldPerRun = 2e6;
  const auto memory = static_cast<double>(database_->config().options.maximum_memory);
  const double sorting = std::max(memory / std::sqrt(kHeldPerRun * (sorted_bytes + 1)), 1.0);
  const int64_t writing = std::max<int64_t>(database_->memory_limit / kMemoryPerWritingThread, 2);
  const size_t usual = workers().count;
  const double fitting = std::min(sorting, static_cast<double>(writing));
  if (fitting >= static_cast<double>(usual)) return nullptr;
  database_->UseThreads(static_cast<size_t>(fitting));
  return {database_.get(), [usual](DuckDatabase* database) { database->UseThreads(usual); }};
}

void Engine::SetMemoryLimit(const std::string& limit) {
  const int64_t bytes = ParseSize(limit).value_or(0);
  if (bytes < kLeastMemory)
    throw Invalid("memory_limit must be a size of 32MB or more, not '{}'", limit);
  database_->memory_limit = bytes;
  const int64_t for_queries = bytes - writer_memory() - std::min(bytes / 5, kMostOverhead);
  if (!database_->Set("memory_limit", fmt::format("{}B", for_queries)))
    throw Invalid("memory_limit cannot be {} while so much memory is in use", limit);
  ShrinkCache(database_->CacheLimit());
  database_->context().config.max_streaming_buffer_size = std::min(bytes / 64, kMostStreamMemory);
#ifdef __GLIBC__
  // Otherwise freed blocks stay in each thread's heap. This is slower, and lasts for the process.
  if (database_->IsShortOfMemory()) {
    for (const int option : {M_MMAP_THRESHOLD, M_TRIM_THRESHOLD, M_TOP_PAD})
      mallopt(option, 128 << 10);
  }
#endif
}

void Engine::SetCacheLimit(const std::string& limit) {
  const std::optional<int64_t> bytes = limit.empty() ? std::nullopt : ParseSize(limit);
  if (!limit.empty() && bytes.value_or(-1) < 0)
    throw Invalid("cache_limit must be a size such as 2GB, or 0, not '{}'", limit);
  database_->cache_limit = bytes;
  ShrinkCache(database_->CacheLimit());
}

std::string Engine::time_zone() {
  // DuckDB spells an offset in its own way.
  if (database_->sources->zone) return database_->sources->zone->name();
  duckdb::Value zone;
  database_->context().TryGetCurrentSetting("TimeZone", zone);
  return zone.ToString();
}

spark::Zone Engine::zone() { return database_->zone(); }

std::string Engine::memory_limit() const { return SizeText(database_->memory_limit); }

std::string Engine::cache_limit() const { return SizeText(database_->CacheLimit()); }

Workers Engine::workers() const { return database_->sources->workers; }

int64_t Engine::writer_memory() const {
  return std::min(database_->memory_limit / 4, kMostWriterMemory);
}

}  // namespace bergy
