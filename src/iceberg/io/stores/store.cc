#include "iceberg/io/stores/store.h"

#include <arrow/util/io_util.h>
#include <arrow/util/thread_pool.h>

#include <cerrno>
#include <mutex>

#include "base/error.h"
#include "base/fork.h"
#include "base/lru_cache.h"
#include "base/text.h"
#include "iceberg/io/interruption.h"

namespace bergy {
namespace {

using arrow::internal::ThreadPool;

constexpr int kFetchers = 64;
constexpr int kMostConnections = 32;

// For a static. Arrow's tasks use statics of its tracing, even after their results are taken. A
// first task makes those now, so that at exit they go after the pool has joined its threads.
std::shared_ptr<ThreadPool> LastingPool(int threads) {
  std::shared_ptr<ThreadPool> pool = Take(ThreadPool::MakeEternal(threads));
  Check(pool->Spawn([] {}));
  pool->WaitForIdle();
  return pool;
}

// Arrow uploads parts and lists folders here, and sizes S3's pool of sockets by it. Fetchers wait
// for that work, so they cannot share its threads.
arrow::io::IOContext ArrowThreads() {
  static const auto pool = LastingPool(2 * kFetchers);
  return arrow::io::IOContext(pool.get());
}

Store NewStore(const ObjectName& name, const Properties& properties) {
  switch (name.cloud) {
    case Cloud::kS3:
      return ConnectS3(name, properties, ArrowThreads());
    case Cloud::kGcs:
      return ConnectGcs(properties, ArrowThreads());
    default:
      return ConnectAzure(name, properties, ArrowThreads());
  }
}

}  // namespace

std::shared_ptr<const Store> Connect(const ObjectName& name, const Properties& properties,
                                     const std::function<void()>& check_cancelled) {
  // Never destroyed, since at exit the SDKs may have gone first.
  struct Connections {
    LruCache<const Store> open{kMostConnections};
    std::mutex connecting;
  };
  auto* all = &OfThisProcess<Connections>();

  std::string key = fmt::format("{} {} {}", static_cast<int>(name.cloud), name.bucket, name.host);
  for (const auto& [property, value] : properties) key += JsonString(property) + JsonString(value);
  if (auto store = all->open.Find(key)) return store;
  // It may ask the network for a region or for credentials.
  return Await(check_cancelled, [all, key, name, properties] {
    const std::scoped_lock lock(all->connecting);
    if (auto store = all->open.Find(key)) return store;
    auto store = std::make_shared<const Store>(NewStore(name, properties));
    all->open.Put(key, store, 1);
    return store;
  });
}

Workers FetcherThreads() {
  return {kFetchers, [](std::function<void()> work) {
            static const auto pool = LastingPool(kFetchers);
            // If it is refused, its owner does the work.
            (void)pool->Spawn(std::move(work));
          }};
}

void RefuseFeatures(const Properties& properties, SettingNames features) {
  if (const std::string key = FirstEnabled(properties, features); !key.empty()) {
    throw Unsupported("property {} is not supported", key);
  }
}

void Check(const arrow::Status& status) {
  if (status.ok()) return;
  if (arrow::internal::ErrnoFromStatus(status) == ENOENT) throw NotFound("there is no such file");
  throw Error(ErrorCode::kIo, "{}", status.message());
}

}  // namespace bergy
