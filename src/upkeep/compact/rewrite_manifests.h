#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "upkeep/host.h"

namespace bergy {

struct ManifestCounts {
  int64_t removed = 0;
  int64_t added = 0;
};

// Lists the files of one spec, by default the current one, in as few manifests as the target size
// allows, and in order of partition, so that a filter can skip most manifests. `sort_by` names the
// partition fields that count most.
ManifestCounts RewriteManifests(const Host& host, const Table& table,
                                std::optional<int32_t> spec_id,
                                const std::vector<std::string>& sort_by);

}  // namespace bergy
