#pragma once

#include <memory>
#include <set>
#include <string>

#include "iceberg/io/pending_files.h"

namespace bergy {

// A file that is seen only once it is whole, and that is deleted unless it is published.
//
// A local one is written in a hidden folder, and then takes the place of any file of its name. An
// object store shows a file only when its upload ends, but cannot replace one, so there the name
// must be free.
class DraftFile {
 public:
  // Throws if the target cannot be written or replaced.
  DraftFile(const std::shared_ptr<FileIO>& io, const std::string& target);
  DraftFile(const DraftFile&) = delete;
  DraftFile& operator=(const DraftFile&) = delete;
  ~DraftFile();

  // Make the file at `location` through `files`. To start again, discard those first.
  PendingFiles& files() { return files_; }
  const std::string& location() const { return location_; }

  // Makes the target's missing folders. A file that is replaced passes on its permissions.
  void Publish();

  // The same, but it adds the folders that must yet be synced to `changed`.
  void Publish(std::set<std::string>& changed);

 private:
  PendingFiles files_;
  std::string target_;
  std::string hidden_folder_;  // empty on an object store
  std::string location_;
};

}  // namespace bergy
