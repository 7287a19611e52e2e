#include "upkeep/compact/file_groups.h"

#include <algorithm>
#include <limits>

#include "base/error.h"

namespace bergy {
namespace {

constexpr int64_t kNoLimit = std::numeric_limits<int64_t>::max();

int64_t Percent(int64_t size, int percent) {
  return static_cast<int64_t>(std::min<Int128>(Int128{size} * percent / 100, kNoLimit));
}

}  // namespace

std::vector<Property> GroupingOptions(std::vector<Property> more) {
  using namespace option;  // NOLINT(google-build-using-namespace): this lists all of it
  more.insert(more.begin(), {kTargetSize, kMinSize, kMaxSize, kMinInputFiles, kRewriteAll,
                             kMaxGroupSize, kMaxGroupFiles, kMaxFiles, kJobOrder, kPartialProgress,
                             kMaxCommits, kConcurrentGroups});
  return more;
}

void NoteSparkTuning(const Host& host, const Options& options,
                     const std::vector<Property>& tuning) {
  for (const Property& each : tuning) {
    if (options.has(each))
      host.Warn(fmt::format("{} tunes Spark, and has no effect here", each.name));
  }
}

int64_t SizeOf(const FileGroup& group) {
  int64_t size = 0;
  for (const Candidate& file : group) size += file.size;
  return size;
}

GroupingRules::GroupingRules(const Options& options, int64_t default_target)
    : options_(options),
      target_(options.Integer(option::kTargetSize).value_or(default_target)),
      min_(options.Integer(option::kMinSize).value_or(Percent(target_, 75))),
      max_(options.Integer(option::kMaxSize).value_or(Percent(target_, 180))) {
  if (min_ >= target_) {
    throw Invalid("min-file-size-bytes ({}) must be less than target-file-size-bytes ({})", min_,
                  target_);
  }
  if (max_ <= target_ && options.has(option::kMaxSize)) {
    throw Invalid("max-file-size-bytes ({}) must be more than target-file-size-bytes ({})", max_,
                  target_);
  }
}

void GroupingRules::Choose(FileGroup files, std::vector<FileGroup>& groups) const {
  if (options_.Flag(option::kRewriteAll)) return Pack(files, groups);
  std::erase_if(files, [&](const Candidate& file) {
    return !file.urgent && file.size >= min_ && file.size <= max_;
  });
  std::vector<FileGroup> packed;
  Pack(files, packed);
  for (FileGroup& group : packed) {
    const int64_t size = SizeOf(group);
    const bool merges_enough =
        group.size() > 1 &&
        (std::ssize(group) >= options_.Integer(option::kMinInputFiles) || size > target_);
    if (merges_enough || size > max_ || std::ranges::any_of(group, &Candidate::urgent)) {
      groups.push_back(std::move(group));
    }
  }
}

void GroupingRules::Pack(const FileGroup& files, std::vector<FileGroup>& groups) const {
  const int64_t most_bytes = options_.Integer(option::kMaxGroupSize).value();
  const int64_t most_files = options_.Integer(option::kMaxGroupFiles).value_or(kNoLimit);
  std::optional<int64_t> room;
  for (const Candidate& file : files) {
    if (room < file.size || std::ssize(groups.back()) == most_files) {
      groups.emplace_back();
      room = most_bytes;
    }
    groups.back().push_back(file);
    *room -= file.size;
  }
}

void GroupingRules::Schedule(std::vector<FileGroup>& groups) const {
  if (const std::string order = options_.Text(option::kJobOrder); order != "none") {
    std::ranges::stable_sort(groups, {}, [&](const FileGroup& group) {
      const int64_t amount = order.starts_with("bytes") ? SizeOf(group) : std::ssize(group);
      return order.ends_with("asc") ? amount : -amount;
    });
  }
  int64_t allowed = options_.Integer(option::kMaxFiles).value_or(kNoLimit);
  for (FileGroup& group : groups) {
    group.resize(std::min<int64_t>(std::ssize(group), allowed));
    allowed -= std::ssize(group);
  }
  std::erase_if(groups, [](const FileGroup& group) { return group.empty(); });
}

size_t GroupingRules::GroupsPerCommit(size_t groups) const {
  const size_t commits =
      options_.Flag(option::kPartialProgress) ? options_.Integer(option::kMaxCommits).value() : 1;
  return std::max<size_t>((groups + commits - 1) / commits, 1);
}

}  // namespace bergy
