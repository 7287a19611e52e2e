#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "upkeep/host.h"
#include "upkeep/options.h"

// What rewriting data files and rewriting delete files have in common: which files are worth it,
// how they are grouped, and when groups are committed.
namespace bergy {

namespace option {

using enum Property::Kind;

// clang-format off
inline constexpr Property
  kTargetSize{"target-file-size-bytes", kPositive},
  kMinSize{"min-file-size-bytes", kCount},
  kMaxSize{"max-file-size-bytes", kPositive},
  kMinInputFiles{"min-input-files", kPositive, "5"},
  kRewriteAll{"rewrite-all", kBoolean, "false"},
  kMaxGroupSize{"max-file-group-size-bytes", kPositive, "107374182400"},
  kMaxGroupFiles{"max-file-group-input-files", kPositive},
  kMaxFiles{"max-files-to-rewrite", kPositive},
  kJobOrder{"rewrite-job-order", kChoice, "none", "none,bytes-asc,bytes-desc,files-asc,files-desc"},
  kPartialProgress{"partial-progress.enabled", kBoolean, "false"},
  kMaxCommits{"partial-progress.max-commits", kPositive, "10"},
  kConcurrentGroups{"max-concurrent-file-group-rewrites", kPositive};
// clang-format on

}  // namespace option

// The options above, and `more`.
std::vector<Property> GroupingOptions(std::vector<Property> more = {});

// Warns of those of `tuning` that were given.
void NoteSparkTuning(const Host& host, const Options& options, const std::vector<Property>& tuning);

// A file, to the rules below.
struct Candidate {
  size_t index = 0;  // the caller's name for it
  int64_t size = 0;
  bool urgent = false;  // it is worth rewriting whatever its size
};

using FileGroup = std::vector<Candidate>;

int64_t SizeOf(const FileGroup& group);

class GroupingRules {
 public:
  // Throws kInvalid for sizes that are out of order. `options` must outlive the rules.
  GroupingRules(const Options& options, int64_t default_target);

  int64_t target_size() const { return target_; }

  // Adds the groups that are worth rewriting, from the files of one partition.
  void Choose(FileGroup files, std::vector<FileGroup>& groups) const;

  // Adds groups that hold all of `files`.
  void Pack(const FileGroup& files, std::vector<FileGroup>& groups) const;

  // Keeps to the most files that may be rewritten, and puts the groups in the order of their work.
  void Schedule(std::vector<FileGroup>& groups) const;

  // How many of that many groups go in one commit.
  size_t GroupsPerCommit(size_t groups) const;

 private:
  const Options& options_;
  int64_t target_;
  int64_t min_;
  int64_t max_;
};

}  // namespace bergy
