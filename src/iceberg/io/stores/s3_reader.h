#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "iceberg/io/http.h"
#include "iceberg/io/stores/s3_settings.h"

namespace bergy {

// Reads a bucket's objects with plain signed GETs. Arrow's client hides a reply's headers, so it
// needs another request for an object's size or ETag, and it takes longer to load than a small
// query takes to run. Thread-safe.
class S3Reader {
 public:
  struct Piece {
    std::string bytes;
    int64_t offset = 0;
    int64_t object_size = 0;
    std::string etag;
  };

  // Null where only AWS's SDK knows the address or the keys.
  static std::shared_ptr<S3Reader> For(const std::string& bucket, const S3Settings& settings);

  S3Reader(std::string url, const S3Settings& settings);

  // Up to `length` of an object's last bytes, in one try. Nothing after any failure, which is left
  // to the SDK to overcome or to explain.
  std::optional<Piece> Tail(const std::string& key, int64_t length);

  // Tries again as the settings say. Throws kIo if the object no longer has this ETag.
  std::string Read(const std::string& key, const std::string& etag, int64_t offset, int64_t length);

 private:
  HttpReply Get(const std::string& key, Properties headers);

  const std::string url_;  // the bucket's
  const S3Settings settings_;
  Http http_;
  std::atomic<bool> has_worked_ = false;
  std::atomic<int> failures_ = 0;
};

}  // namespace bergy
