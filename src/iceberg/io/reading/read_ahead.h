#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/io/file_io.h"

// Hiding an object store's latency from a reader of many files.
namespace bergy {

// A longer read is split into requests that run at once.
inline constexpr int64_t kRequestSize = int64_t{4} << 20;
inline constexpr int64_t kLargestWholeRead = int64_t{12} << 20;

// Whether a file is metadata, of which readers want every byte.
bool IsReadWhole(std::string_view location);

// How many bytes from its end an object store fetches as it opens a file: all of a small one or of
// metadata, and otherwise enough for most footers.
int64_t FirstRead(std::string_view location, int64_t size);

// The threads on which to read many files that lie with `location`: the store's, or else the
// host's.
Workers ReadersOf(FileIO& io, const std::string& location, const Workers& host);

struct WantedFile {
  std::string location;
  int64_t size_hint = 0;
};

// A view of `io` for a reader that will open `files` in about this order, each as often as it is
// listed. It opens a bounded number before they are asked for, and an error waits until then. For a
// store with no Fetchers it is `io` itself.
std::shared_ptr<FileIO> ReadingAhead(std::shared_ptr<FileIO> io, std::vector<WantedFile> files);

}  // namespace bergy
