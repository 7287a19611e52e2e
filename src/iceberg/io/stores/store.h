#pragma once

#include <arrow/filesystem/filesystem.h>

#include <functional>
#include <memory>
#include <string>

#include "base/workers.h"
#include "iceberg/io/stores/store_settings.h"

// Connections to object stores, through Arrow's file systems.
namespace bergy {

struct Store {
  std::shared_ptr<arrow::fs::FileSystem> files;
  // With a bucket and a key, it tells an object from all others. Empty for a cloud's own service.
  std::string endpoint;
  // Whether Arrow takes its caller's word for a file's size, and so saves a request.
  bool takes_sizes = true;
  // A property that asks of writes, or of deletes, what cannot be done. They are then refused.
  std::string bars_writes;
  std::string bars_deletes;
  std::string access_hint;  // what to check when a request fails
};

// The process shares connections, so a table that is loaded again does not connect again.
// `properties` are as CloudProperties gives them.
std::shared_ptr<const Store> Connect(const ObjectName& name, const Properties& properties,
                                     const std::function<void()>& check_cancelled);

// Threads that mostly wait for stores. They start when they are first needed.
Workers FetcherThreads();

// Each cloud's part of Connect.
Store ConnectS3(const ObjectName& name, const Properties& properties,
                const arrow::io::IOContext& context);
Store ConnectGcs(const Properties& properties, const arrow::io::IOContext& context);
Store ConnectAzure(const ObjectName& name, const Properties& properties,
                   const arrow::io::IOContext& context);

// Throws kUnsupported if any of `features` is on; see FirstEnabled.
void RefuseFeatures(const Properties& properties, SettingNames features);

// These throw kNotFound or kIo with Arrow's message, which may hold secrets.
void Check(const arrow::Status& status);

template <typename Value>
Value Take(arrow::Result<Value> result) {
  Check(result.status());
  return result.MoveValueUnsafe();
}

}  // namespace bergy
