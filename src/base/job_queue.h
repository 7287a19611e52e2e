#pragma once

#include <functional>
#include <list>
#include <optional>
#include <utility>

#include "base/workers.h"

namespace bergy {

// Jobs whose results are taken in order.
template <typename Result>
class JobQueue {
 public:
  explicit JobQueue(Workers workers) : workers_(std::move(workers)) {}

  size_t size() const { return entries_.size(); }
  bool empty() const { return entries_.empty(); }

  void Add(std::function<Result()> work) { Start(entries_.emplace_back(), std::move(work)); }
  void AddFirst(std::function<Result()> work) { Start(entries_.emplace_front(), std::move(work)); }

  // Gives the first result, or throws what its job threw. Meanwhile it does later jobs.
  Result Take() {
    std::list<Entry> first;
    first.splice(first.end(), entries_, entries_.begin());
    Job& job = *first.front().job;
    job.RunIfIdle();
    for (auto later = entries_.begin(); later != entries_.end() && !job.done(); ++later)
      later->job->RunIfIdle();
    job.Wait();
    return *std::move(first.front().result);
  }

 private:
  struct Entry {
    std::optional<Result> result;
    std::optional<Job> job;  // last, so that it ends before what it uses
  };

  void Start(Entry& entry, std::function<Result()> work) {
    entry.job.emplace(workers_, [&entry, work = std::move(work)] { entry.result = work(); });
  }

  Workers workers_;
  std::list<Entry> entries_;
};

}  // namespace bergy
