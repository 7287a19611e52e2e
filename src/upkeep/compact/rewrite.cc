#include "upkeep/compact/rewrite.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/job_queue.h"
#include "base/text.h"
#include "iceberg/commit/commit.h"
#include "upkeep/compact/busy_table.h"
#include "upkeep/compact/delete_files.h"
#include "upkeep/compact/file_groups.h"
#include "upkeep/compact/rewrite_files.h"

namespace bergy {
namespace {

int64_t FilesOf(std::span<const RewriteGroup> groups) {
  int64_t files = 0;
  for (const RewriteGroup& group : groups) files += std::ssize(group.inputs);
  return files;
}

// Does a plan's groups, some to a commit.
class Driver {
 public:
  Driver(const Host& host, Engine& engine, const Table& table, const RewritePlan& plan,
         RemoteRewriter* remote)
      : host_(host), engine_(engine), table_(table), plan_(plan), remote_(remote) {
    for (const RewriteGroup& group : plan.groups) all_rows_ += group.rows();
  }

  RewriteCounts Run() {
    if (remote_ != nullptr) remote_->Start(table_, plan_.groups);
    int64_t failed_commits = 0;
    for (std::span rest(plan_.groups); !rest.empty();) {
      const auto batch = rest.first(std::min(rest.size(), plan_.groups_per_commit));
      rest = rest.subspan(batch.size());
      const int64_t settled = counts_.rewritten_files + counts_.failed_files + FilesOf(batch);
      if (Attempt([&] { RewriteAndCommit(batch); })) continue;
      counts_.failed_files = settled - counts_.rewritten_files;
      if (++failed_commits > plan_.most_failed_commits) {
        throw Error(ErrorCode::kConflict,
                    "{} failed, which is more than "
                    "partial-progress.max-failed-commits; {} had been rewritten",
                    Count(failed_commits, "commit"), Count(counts_.rewritten_files, "file"));
      }
    }
    return counts_;
  }

 private:
  // With partial progress, most failures are only warnings, and return false.
  bool Attempt(const std::function<void()>& work) const {
    try {
      work();
      return true;
    } catch (const Error& error) {
      if (!plan_.partial_progress || error.code() == ErrorCode::kCancelled ||
          error.code() == ErrorCode::kCommitUnknown) {
        throw;
      }
      host_.Warn(std::string("some files were left as they are: ") + error.what());
      return false;
    }
  }

  RewrittenGroup Rewrite(const Host& host, const RewriteGroup& group) {
    if (remote_ == nullptr) return RewriteFiles(host, engine_, table_, group);
    while (true) {
      host.Report("Rewriting data files", 0);
      if (auto done = remote_->Wait(&group - plan_.groups.data())) return *std::move(done);
    }
  }

  void RewriteAndCommit(std::span<const RewriteGroup> batch) {
    PendingFiles outputs(table_.io);
    PendingFiles maps(table_.io);
    std::vector<RewrittenGroup> done;
    Host overall = host_;
    overall.on_progress = [&](std::string_view activity, int64_t rows, int64_t /*total*/) {
      host_.Report(activity, rows_done_ + rows, all_rows_);
    };
    const auto adopt = [&](RewrittenGroup rewritten) {
      for (const ContentFile& file : rewritten.outputs) outputs.Adopt(file.path);
      if (!rewritten.rows.location.empty()) maps.Adopt(rewritten.rows.location);
      return rewritten;
    };
    const auto collect = [&](const RewriteGroup& group, const auto& result) {
      if (!Attempt([&] { done.push_back(result()); }))
        counts_.failed_files += std::ssize(group.inputs);
      rows_done_ += group.rows();
      overall.Report("Rewriting data files", 0);
    };
    std::vector<const RewriteGroup*> small;
    for (const RewriteGroup& group : batch) {
      if (remote_ == nullptr && batch.size() > 1 && CanRewriteBesideOthers(table_, group)) {
        small.push_back(&group);
      } else {
        collect(group, [&] { return adopt(Rewrite(overall, group)); });
      }
    }
    engine_.OnWait(nullptr);
    const Workers workers = RewritersOf(engine_, table_);
    JobQueue<RewrittenGroup> jobs(workers);
    for (size_t next = 0; const RewriteGroup* oldest : small) {
      for (; next < small.size() && jobs.size() < workers.count; ++next)
        jobs.Add([&, next] { return adopt(RewriteBesideOthers(engine_, table_, *small[next])); });
      collect(*oldest, [&] { return jobs.Take(); });
    }
    if (done.empty()) throw Error(ErrorCode::kConflict, "there was nothing to commit");
    try {
      CommitRewrite(host_, engine_, table_, done, counts_);
    } catch (const Error& error) {
      if (error.code() == ErrorCode::kCommitUnknown) outputs.Keep();
      throw;
    } catch (...) {
      outputs.Keep();
      throw;
    }
    outputs.Keep();
  }

  const Host& host_;
  Engine& engine_;
  const Table& table_;
  const RewritePlan& plan_;
  RemoteRewriter* remote_;
  int64_t all_rows_ = 0;
  int64_t rows_done_ = 0;
  RewriteCounts counts_;
};

}  // namespace

RewriteCounts RunRewrite(const Host& host, Engine& engine, const Table& table,
                         const RewritePlan& plan, RemoteRewriter* remote) {
  return Driver(host, engine, table, plan, remote).Run();
}

RewriteCounts RewriteDataFiles(const Host& host, Engine& engine, const Table& table,
                               const RewriteRequest& request, RemoteRewriter* remote) {
  const RewritePlan plan = PlanRewrite(host, table, request);
  RewriteCounts counts = RunRewrite(host, engine, table, plan, remote);
  const auto plan_again = [&](const Table& current, RewriteRequest narrow) {
    RewriteRequest again = request;
    again.picks = std::move(narrow.picks);
    // A sort in smaller groups would leave ranges that overlap.
    if (!request.sort) again.options.merge(narrow.options);
    if (const auto most = again.options.find(option::kMaxFiles.name); most != again.options.end()) {
      const int64_t left = FilesOf(plan.groups) - counts.rewritten_files;
      if (left <= 0) return RewritePlan{};
      most->second = std::to_string(left);
    }
    return PlanRewrite(host, current, again);
  };
  RewriteOvertaken(host, engine, table, plan_again, counts);
  if (plan.remove_dangling_deletes) {
    counts.removed_delete_files +=
        RemoveDanglingDeletes(host, engine, Reload(table), request.branch);
  }
  return counts;
}

}  // namespace bergy
