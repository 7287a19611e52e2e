#include "duck/readers/file_cache.h"

#include <malloc.h>

#include <algorithm>
#include <atomic>
#include <duckdb/main/client_context.hpp>
#include <duckdb/main/database.hpp>
#include <list>
#include <mutex>
#include <unordered_map>

#include "base/fork.h"

namespace bergy {
namespace {

// What the cache spends on an item beside its key, and on remembering one that it does not have.
constexpr int64_t kItemBytes = 200;
constexpr int64_t kHistoryBytes = 64;
constexpr int64_t kHistoryShare = 32;  // of the limit, as a divisor

// An item may outgrow its estimate by this and a quarter.
constexpr int64_t kSpareBytes = 1 << 20;

constexpr double kWorthKeeping = 0.5;

std::atomic<int64_t> statements = 0;
std::atomic<int64_t> kept_bytes = 0;  // all that the allocator looks at, as a rule

struct Item {
  std::string key;
  std::shared_ptr<const void> value;
  int64_t bytes = 0;
  int64_t used_by = 0;
};

struct History {
  double share = 0;
  int64_t decoded_by = 0;
  int64_t bytes = 0;  // if it has turned out larger than was expected
};

struct Cache {
  Cache() { kept_bytes = 0; }  // a forked process starts anew

  // What it drops is freed when the result is, which need not be under the lock.
  std::list<Item> Shrink(int64_t bytes) {
    std::list<Item> dropped;
    while (kept_bytes > bytes && !items.empty()) {
      kept_bytes -= items.back().bytes;
      places.erase(items.back().key);
      dropped.splice(dropped.end(), items, std::prev(items.end()));
    }
    return dropped;
  }

  std::atomic<int64_t> reserved = 0;  // for the items that are being made
  std::mutex mutex;
  std::list<Item> items;  // the most recently used first
  std::unordered_map<std::string_view, std::list<Item>::iterator> places;
  std::unordered_map<size_t, History> histories;  // by a key's hash
};

size_t HashOf(const std::string& key) { return std::hash<std::string>()(key); }

int64_t RoomBeside(const duckdb::BufferPool& pool) {
  return static_cast<int64_t>(pool.GetMaxMemory() - pool.GetUsedMemory(/*flush=*/false));
}

struct Watch final : duckdb::PrivateAllocatorData {
  const duckdb::BufferPool* pool = nullptr;
};

duckdb::data_ptr_t Allocate(duckdb::PrivateAllocatorData* data, duckdb::idx_t size) {
  if (const duckdb::BufferPool* pool = data->Cast<Watch>().pool;
      kept_bytes > 0 && pool != nullptr && kept_bytes > RoomBeside(*pool)) {
    ShrinkCache(RoomBeside(*pool) / 8 * 7);
  }
  return duckdb::Allocator::DefaultAllocate(data, size);
}

}  // namespace

void CacheUser::BeginStatement(int64_t most_bytes) {
  limit = most_bytes;
  statement = ++statements;
}

FileCache::FileCache(duckdb::ClientContext& context, const std::string& location,
                     const InputFile& file)
    : user_(*context.registered_state->Get<CacheUser>(CacheUser::kKey)),
      pool_(context.db->GetBufferPool()) {
  if (user_.limit == 0) return;
  if (const std::string version = file.Version(); !version.empty())
    prefix_ = location + '\0' + version + '\0';
}

int64_t FileCache::Limit() const { return std::min(user_.limit, RoomBeside(pool_)); }

std::shared_ptr<const void> FileCache::FindAny(std::string_view name) const {
  if (prefix_.empty() || kept_bytes == 0) return nullptr;
  const std::string key = Key(name);
  auto& cache = OfThisProcess<Cache>();
  const std::scoped_lock lock(cache.mutex);
  const auto found = cache.places.find(key);
  if (found == cache.places.end()) return nullptr;
  cache.items.splice(cache.items.begin(), cache.items, found->second);
  found->second->used_by = user_.statement;
  return found->second->value;
}

void FileCache::NoteDecoded(std::string_view name, double share) const {
  if (prefix_.empty()) return;
  const size_t hash = HashOf(Key(name));
  auto& cache = OfThisProcess<Cache>();
  const std::scoped_lock lock(cache.mutex);
  if (std::ssize(cache.histories) > user_.limit / kHistoryShare / kHistoryBytes)
    cache.histories.clear();
  History& history = cache.histories[hash];
  history.share += share;
  history.decoded_by = user_.statement;
}

// Gives the bytes that it has set aside, if the item is wanted.
std::optional<int64_t> FileCache::Reserve(const std::string& key, int64_t bytes) const {
  const size_t hash = HashOf(key);
  auto& cache = OfThisProcess<Cache>();
  const std::scoped_lock lock(cache.mutex);
  const auto found = cache.histories.find(hash);
  if (found == cache.histories.end()) return std::nullopt;
  const auto [share, decoded_by, known_bytes] = found->second;
  if (share < kWorthKeeping || decoded_by == user_.statement) return std::nullopt;
  bytes = std::max(bytes, known_bytes);
  int64_t room = Limit() - kept_bytes - cache.reserved;
  for (auto item = cache.items.rbegin();
       room < bytes && item != cache.items.rend() && item->used_by < decoded_by; ++item) {
    room += item->bytes;
  }
  if (room < bytes) return std::nullopt;
  cache.reserved += bytes;
  return bytes;
}

void FileCache::Keep(std::string key, Made made) const {
  const int64_t bytes = made.bytes + std::ssize(key) + kItemBytes;
  std::list<Item> dropped;
  auto& cache = OfThisProcess<Cache>();
  const std::scoped_lock lock(cache.mutex);
  if (!made.item || bytes > Limit()) {
    cache.histories[HashOf(key)].bytes = bytes;
    return;
  }
  if (cache.places.contains(key)) return;
  cache.histories.erase(HashOf(key));
  cache.items.push_front({std::move(key), std::move(made.item), bytes, user_.statement});
  cache.places[cache.items.front().key] = cache.items.begin();
  kept_bytes += bytes;
  dropped = cache.Shrink(Limit());
}

bool FileCache::KeepIfWanted(std::string_view name, int64_t bytes,
                             const std::function<Made(int64_t)>& make) const {
  const std::optional<int64_t> room = prefix_.empty() ? std::nullopt : Reserve(Key(name), bytes);
  if (!room) return false;
  const auto release = [reserved = *room](Cache* cache) { cache->reserved -= reserved; };
  const std::unique_ptr<Cache, decltype(release)> reservation(&OfThisProcess<Cache>(), release);
  Keep(Key(name), make(*room + *room / 4 + kSpareBytes));
  return true;
}

void FileCache::Offer(std::string_view name, const Made& made) const {
  if (!KeepIfWanted(name, made.bytes, [&](int64_t /*most*/) { return made; })) NoteDecoded(name);
}

void ShrinkCache(int64_t bytes) {
  auto& cache = OfThisProcess<Cache>();
  const std::scoped_lock lock(cache.mutex);
  if (cache.Shrink(bytes).empty()) return;
#ifdef __GLIBC__
  malloc_trim(0);  // DuckDB has a heap of its own, so it could not use what was freed
#endif
}

duckdb::unique_ptr<duckdb::Allocator> MakeWatchedAllocator() {
  return duckdb::make_uniq<duckdb::Allocator>(Allocate, duckdb::Allocator::DefaultFree,
                                              duckdb::Allocator::DefaultReallocate,
                                              duckdb::make_uniq<Watch>());
}

void YieldCacheTo(duckdb::DatabaseInstance& instance) {
  instance.config.allocator->GetPrivateData()->Cast<Watch>().pool = &instance.GetBufferPool();
}

}  // namespace bergy
