#pragma once

#include <cstdint>
#include <duckdb/common/allocator.hpp>
#include <duckdb/main/client_context_state.hpp>
#include <duckdb/storage/buffer/buffer_pool.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "iceberg/io/file_io.h"

// What has been decoded from files, which never change, kept for all the sessions of a process.
//
// Nothing is kept until a later statement wants what an earlier one decoded. Even then it takes the
// place only of what has lain unused since before that earlier statement. So a statement that is
// run once costs nothing, and scans of more than fits leave what is in use alone.
namespace bergy {

// How one engine uses the cache.
struct CacheUser final : duckdb::ClientContextState {
  static constexpr const char* kKey = "bergy_cache";

  void BeginStatement(int64_t most_bytes);

  int64_t limit = 0;  // of bytes; with 0 it neither finds nor keeps anything
  int64_t statement = 0;
};

// The cache's items for one file, each of which has a name.
class FileCache {
 public:
  struct Made {
    std::shared_ptr<const void> item;  // null if it would have been too large
    int64_t bytes = 0;
  };

  FileCache(duckdb::ClientContext& context, const std::string& location, const InputFile& file);

  // Null if it is not there.
  template <typename T>
  std::shared_ptr<const T> Find(std::string_view name) const {
    return std::static_pointer_cast<const T>(FindAny(name));
  }

  // This share of the item was decoded, and not kept.
  void NoteDecoded(std::string_view name, double share = 1) const;

  // If the item is wanted, and there is room for about this many bytes, makes it and keeps it.
  // `make` is given the most that it may take. Returns whether it was called.
  bool KeepIfWanted(std::string_view name, int64_t bytes,
                    const std::function<Made(int64_t)>& make) const;

  // For what is decoded whole in any case.
  void Offer(std::string_view name, const Made& made) const;

 private:
  std::shared_ptr<const void> FindAny(std::string_view name) const;
  std::string Key(std::string_view name) const { return prefix_ + std::string(name); }
  int64_t Limit() const;
  std::optional<int64_t> Reserve(const std::string& key, int64_t bytes) const;
  void Keep(std::string key, Made made) const;

  const CacheUser& user_;
  const duckdb::BufferPool& pool_;
  std::string prefix_;  // empty if the cache is not used
};

// Gives up the items that were used longest ago, until the rest take no more than this.
void ShrinkCache(int64_t bytes);

// For an instance of DuckDB. Once YieldCacheTo has it, the cache shrinks as its queries grow, so
// that together they stay within its memory limit.
duckdb::unique_ptr<duckdb::Allocator> MakeWatchedAllocator();
void YieldCacheTo(duckdb::DatabaseInstance& instance);

}  // namespace bergy
