#pragma once

#include <arrow/filesystem/filesystem.h>

#include <functional>
#include <memory>
#include <string>

#include "iceberg/io/stores/store_settings.h"

// Connections to object stores, mostly through Arrow's file systems.
namespace bergy {

class S3Reader;

using ArrowFiles = std::shared_ptr<arrow::fs::FileSystem>;

struct Store {
  // Arrow's client, which may start on the first call.
  std::function<ArrowFiles()> files;
  std::shared_ptr<S3Reader> reader;  // if objects can be read without it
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

// The threads on which Arrow uploads parts and lists folders.
arrow::io::IOContext ArrowThreads();

// Each cloud's part of Connect.
Store ConnectS3(const ObjectName& name, const Properties& properties);
Store ConnectGcs(const Properties& properties);
Store ConnectAzure(const ObjectName& name, const Properties& properties);

// These throw kNotFound or kIo with Arrow's message, which may hold secrets.
void Check(const arrow::Status& status);

template <typename Value>
Value Take(arrow::Result<Value> result) {
  Check(result.status());
  return result.MoveValueUnsafe();
}

}  // namespace bergy
