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
#include "iceberg/io/stores/fetchers.h"

namespace bergy {
namespace {

using arrow::internal::ThreadPool;

constexpr int kMostConnections = 32;

// For a static. Arrow's tasks use statics of its tracing, even after their results are taken. A
// first task makes those now, so that at exit they go after the pool has joined its threads.
std::shared_ptr<ThreadPool> LastingPool(int threads) {
  std::shared_ptr<ThreadPool> pool = Take(ThreadPool::MakeEternal(threads));
  Check(pool->Spawn([] {}));
  pool->WaitForIdle();
  return pool;
}

Store NewStore(const ObjectName& name, const Properties& properties) {
  switch (name.cloud) {
    case Cloud::kS3:
      return ConnectS3(name, properties);
    case Cloud::kGcs:
      return ConnectGcs(properties);
    default:
      return ConnectAzure(name, properties);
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

// Arrow sizes S3's pool of sockets by it. Fetchers wait for its work, so they cannot share it.
arrow::io::IOContext ArrowThreads() {
  static const auto pool = LastingPool(2 * kFetchers);
  return arrow::io::IOContext(pool.get());
}

void Check(const arrow::Status& status) {
  if (status.ok()) return;
  if (arrow::internal::ErrnoFromStatus(status) == ENOENT) throw NotFound("there is no such file");
  throw Error(ErrorCode::kIo, "{}", status.message());
}

}  // namespace bergy
