#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/error.h"
#include "iceberg/io/file_io.h"

namespace bergy {

// The part of `location` after `folder`, by their normal forms. It is empty for the folder itself.
std::optional<std::string> PathWithin(const std::string& location, const std::string& folder);

// The location of `path`, which may be empty, within `folder`.
std::string LocationWithin(const std::string& folder, const std::string& path);

// The normal form of a location. A local one has its links followed, as far as it exists.
std::string RealLocation(const std::string& location);

// A folder that was copied or moved, while its files still name the place where they were.
struct MovedFolder {
  std::vector<std::string> origins;  // all that it was called before
  std::string target;                // where it is now
  bool is_copy = true;               // the original may still be in use

  // Where a file of the original is now. Any other location stays as it is.
  std::string Move(const std::string& location) const;

  // Whether a location is in the target, with no link that leads out of it.
  bool Holds(const std::string& location) const;
};

// Reads each file from the place that `move` gives. A change throws `refusal`.
std::shared_ptr<FileIO> ReadOnlyFileIO(std::shared_ptr<FileIO> io,
                                       std::function<std::string(const std::string&)> move,
                                       Error refusal);

// Whether ReadOnlyFileIO made it.
bool IsReadOnly(const FileIO& io);

// The place from which `io` reads a file.
std::string ActualLocation(const FileIO& io, const std::string& location);

}  // namespace bergy
