#include "iceberg/scan/plan_cache.h"

#include <algorithm>

namespace bergy {

std::shared_ptr<const PlanCache::Findings> PlanCache::Find(const Question& question) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(answers_, question, &Answer::question);
  return found != answers_.end() ? found->findings : std::make_shared<const Findings>();
}

void PlanCache::Put(Question question, Findings findings) {
  int64_t entries = 0;
  for (const auto& [path, finding] : findings) entries += 1 + std::ssize(finding->kept);
  const std::scoped_lock lock(mutex_);
  answers_.remove_if([&](const Answer& answer) { return answer.question == question; });
  if (entries > kMostEntries) return;
  answers_.push_front(
      {std::move(question), std::make_shared<const Findings>(std::move(findings)), entries});
  int64_t total = 0;
  answers_.remove_if(
      [&](const Answer& answer) { return (total += answer.entries) > 2 * kMostEntries; });
  if (answers_.size() > kMostQuestions) answers_.pop_back();
}

}  // namespace bergy
