#pragma once

#include <map>
#include <set>
#include <string>

#include "iceberg/spec/manifest.h"

namespace bergy {

// Counts what a snapshot adds and removes, under the spec's names.
class SummaryBuilder {
 public:
  void Added(const ContentFile& file) { Count(file, true); }
  void Removed(const ContentFile& file) { Count(file, false); }

  // A total is left out if `parent`, which may be null, does not have it.
  Properties Build(const Snapshot* parent) const;

 private:
  void Count(const ContentFile& file, bool added);

  std::map<std::string, int64_t> counts_;
  std::set<Partition> partitions_;
};

}  // namespace bergy
