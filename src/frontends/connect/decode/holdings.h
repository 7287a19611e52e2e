#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "frontends/connect/decode/protocol.h"
#include "spark/plan/frames.h"

namespace bergy::connect {

// What a client has sent ahead of its plans. Thread-safe.
class Artifacts {
 public:
  Artifacts() = default;
  Artifacts(const Artifacts&) = delete;
  Artifacts& operator=(const Artifacts&) = delete;
  ~Artifacts();

  // A name such as cache/HASH is kept in memory, and one such as pyfiles/a.py in the folder.
  void Add(const std::string& name, std::string bytes);

  // Null if there is no such thing in memory.
  std::shared_ptr<const std::string> Find(const std::string& name) const;

  // Empty until there is a file.
  std::filesystem::path folder() const;

 private:
  mutable std::mutex mutex_;
  std::map<std::string, std::shared_ptr<const std::string>> cached_;
  std::filesystem::path folder_;
};

struct CachedFrame {
  proto::Relation relation;
  proto::StorageLevel level;
  std::shared_ptr<plan::KeptRows> rows = std::make_shared<plan::KeptRows>();
};

// What a session's plans may refer to. But for the artifacts, it is for the running statement.
struct Holdings {
  // Null unless df.cache() was called on it.
  CachedFrame* FindCached(const proto::Relation& relation);

  // After a statement: as in Spark, what is cached of a table that the session has changed is read
  // again.
  void Refresh(const std::set<std::string>& changed);

  void ClearCache();

  Artifacts artifacts;
  std::shared_ptr<class PythonPool> python;  // null until a plan has a function
  std::map<int64_t, CachedFrame> cached;     // by the DataFrame's id
  std::map<std::string, plan::LocalRows> checkpoints;
  std::map<std::string, plan::LocalRows> uploads;  // by their artifacts' names
  std::set<std::string> creations;                 // each createTable that has been done
};

}  // namespace bergy::connect
