#include "upkeep/compact/rewrite.h"

#include <algorithm>
#include <memory>

#include "base/error.h"
#include "base/text.h"
#include "duck/write_query.h"
#include "iceberg/commit/commit.h"
#include "iceberg/write/file_names.h"
#include "upkeep/compact/delete_files.h"
#include "upkeep/compact/rewrite_layout.h"

namespace bergy {
namespace {

int64_t RowsOf(const RewriteGroup& group) {
  return group.inputs.back().number + group.inputs.back().data.file.record_count;
}

int64_t FilesOf(std::span<const RewriteGroup> groups) {
  int64_t files = 0;
  for (const RewriteGroup& group : groups) files += std::ssize(group.inputs);
  return files;
}

// Errs on the large side.
double SortedBytes(const RewriteGroup& group, const Schema& schema) {
  double row_size = 32;
  ForEachField(schema.fields, [&](const FieldPath& /*path*/) { row_size += 16; });
  double bytes = row_size * static_cast<double>(RowsOf(group));
  for (const ScanTask& task : group.inputs) bytes += 2 * static_cast<double>(task.data.file.size);
  return bytes;
}

// Does a plan's groups, some to a commit.
class Driver {
 public:
  Driver(const Host& host, Engine& engine, const Table& table, const RewritePlan& plan,
         RemoteRewriter* remote)
      : host_(host), engine_(engine), table_(table), plan_(plan), remote_(remote) {
    for (const RewriteGroup& group : plan.groups) all_rows_ += RowsOf(group);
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
    for (const RewriteGroup& group : batch) {
      if (Attempt([&] { done.push_back(Rewrite(overall, group)); })) {
        for (const ContentFile& file : done.back().outputs) outputs.Adopt(file.path);
        if (!done.back().rows.location.empty()) maps.Adopt(done.back().rows.location);
      } else {
        counts_.failed_files += std::ssize(group.inputs);
      }
      rows_done_ += RowsOf(group);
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

RewrittenGroup RewriteFiles(const Host& host, Engine& engine, const Table& table,
                            const RewriteGroup& group) {
  const RewriteRecipe& recipe = group.recipe;
  if (table.metadata->uuid != recipe.table_uuid || group.inputs.empty()) {
    throw Invalid("this is not a group of files of {}", table.FullName());
  }
  const TableMetadata layout = WithLineage(LayoutFor(*table.metadata, recipe));
  const auto finish = [](Engine* used) {
    used->OnWait(nullptr);
    used->UseAllThreads();
  };
  const std::unique_ptr<Engine, decltype(finish)> guard(&engine);

  MovedRows rows{bound::ScanOf({table, recipe.snapshot_id, recipe.schema_id, group.inputs}),
                 !recipe.order.empty()};
  if (!recipe.z_order.empty()) {
    rows.keys = {{ZOrderKey(engine, recipe.z_order, rows.from)}};
  }
  const Partition& first = group.inputs[0].data.file.partition;
  rows.one_partition = first.spec_id == recipe.spec_id &&
                       std::ranges::all_of(group.inputs, [&](const ScanTask& task) {
                         return task.data.file.partition == first;
                       });

  if (rows.sorted || !rows.keys.empty() ||
      (!rows.one_partition && !layout.spec().is_unpartitioned())) {
    engine.FitThreadsToSort(SortedBytes(group, layout.schema()));
  }

  // Reading a row is half of the work on it, and writing it is the other.
  int64_t work = -engine.rows_scanned();
  const auto report = [&] {
    host.Report("Rewriting data files", (work + engine.rows_scanned()) / 2, RowsOf(group));
  };
  engine.OnWait(report);
  PendingFiles files(table.io);
  RowMapWriter map(RowsOf(group), files, FileNames(layout).Next(nullptr, ".rowmap"),
                   std::min<int64_t>(engine.writer_memory() / 24, 16 << 20));

  rows.trace = [&](std::span<const int64_t> old_numbers) {
    // Version 1 has no deletes to carry over.
    if (recipe.format_version > 1) map.Add(old_numbers);
    work += std::ssize(old_numbers);
    report();
  };
  RewrittenGroup result{group, WriteMovedRows(engine, layout, rows, files), map.Finish()};
  files.Keep();
  return result;
}

RewriteCounts RunRewrite(const Host& host, Engine& engine, const Table& table,
                         const RewritePlan& plan, RemoteRewriter* remote) {
  return Driver(host, engine, table, plan, remote).Run();
}

RewriteCounts RewriteDataFiles(const Host& host, Engine& engine, const Table& table,
                               const RewriteRequest& request, RemoteRewriter* remote) {
  const RewritePlan plan = PlanRewrite(host, table, request);
  RewriteCounts counts = RunRewrite(host, engine, table, plan, remote);
  if (plan.remove_dangling_deletes) {
    counts.removed_delete_files +=
        RemoveDanglingDeletes(host, engine, Reload(table), request.branch);
  }
  return counts;
}

}  // namespace bergy
