#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

#include "base/lru_cache.h"
#include "iceberg/scan/predicate.h"
#include "iceberg/spec/manifest.h"

namespace bergy {

// Remembers what the last few plans found in each manifest. Manifests never change, so a plan that
// is made again, even after other commits, reads only those that are new. Thread-safe.
class PlanCache {
 public:
  // All that decides which entries a plan keeps, and what they hold.
  struct Question {
    std::string table_uuid;
    int32_t schema_id = 0;
    Predicate filter;
    std::vector<FieldId> metrics;

    bool operator==(const Question&) const = default;
  };

  struct Finding {
    ManifestFile manifest;  // its entries inherit from this, which may differ between lists
    int64_t live_files = 0;
    std::vector<ManifestEntry> kept;
  };
  using Findings = std::unordered_map<std::string, std::shared_ptr<const Finding>>;  // by path

  // More entries than this are not worth their memory: reading their files will take far longer.
  static constexpr int64_t kMostEntries = 20'000;

  // Never null.
  std::shared_ptr<const Findings> Find(const Question& question);
  void Put(Question question, Findings findings);

  // The manifests of snapshots, weighed by their number.
  LruCache<const std::vector<ManifestFile>> lists{kMostEntries};

 private:
  static constexpr size_t kMostQuestions = 16;

  struct Answer {
    Question question;
    std::shared_ptr<const Findings> findings;
    int64_t entries = 0;
  };

  std::mutex mutex_;
  std::list<Answer> answers_;  // the latest first
};

}  // namespace bergy
