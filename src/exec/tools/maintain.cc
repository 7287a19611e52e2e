#include "exec/tools/maintain.h"

#include <algorithm>
#include <set>

#include "base/calendar.h"
#include "base/text.h"
#include "exec/procedures/procedure.h"
#include "exec/procedures/table_neighbours.h"
#include "exec/session/adoption.h"
#include "exec/tools/named_table.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/commit/commit.h"
#include "iceberg/io/moved_folder.h"
#include "iceberg/spec/properties.h"
#include "upkeep/compact/busy_table.h"
#include "upkeep/compact/delete_files.h"
#include "upkeep/compact/rewrite.h"
#include "upkeep/compact/rewrite_layout.h"
#include "upkeep/compact/rewrite_manifests.h"
#include "upkeep/expire/expire.h"
#include "upkeep/expire/orphans.h"
#include "upkeep/survey.h"

namespace bergy {
namespace {

// As many as rewrite_data_files waits for.
constexpr int64_t kEnough = 5;

class Upkeep {
 public:
  Upkeep(exec::Statement& statement, const Table& table, const MaintainOptions& options,
         Neighbours& neighbours, MaintainReport& report)
      : host_(statement.host()),
        engine_(statement.session.engine),
        options_(options),
        neighbours_(neighbours),
        report_(report),
        survey_(std::make_unique<Survey>(host_, table)) {}

  void Run() {
    report_.before = Measures();
    if (!options_.dry_run && IsReadOnly(*table().io)) {
      report_.after = report_.before;
      return host_.Warn(table().FullName() + " is read-only here, so it is left as it is");
    }
    const bool deletes_files = GetBoolean(metadata().properties, property::kGcEnabled);
    // A compaction would make a second history of a table whose catalog is behind.
    if (deletes_files) RequireCurrent(table(), neighbours_);
    if (const std::optional<std::string> branch = BranchAhead()) {
      host_.Warn(fmt::format(
          "{} is not compacted, so that branch {} can still be published by fast_forward",
          table().FullName(), *branch));
    } else {
      Deletes();
      DataFiles();
      Manifests();
    }
    if (deletes_files) {
      DeleteFiles();
    } else {
      host_.Warn(table().FullName() + " has gc.enabled = false, so its history and files stay");
    }
    if (!options_.dry_run) report_.after = Measures();
  }

 private:
  const Table& table() const { return survey_->table; }
  const TableMetadata& metadata() const { return survey_->metadata(); }

  TableMeasures Measures() const {
    return {std::ssize(survey_->tasks), survey_->delete_files, std::ssize(survey_->manifests),
            std::ssize(metadata().snapshots), survey_->bytes};
  }

  // One that has all of main's commits, and more.
  std::optional<std::string> BranchAhead() const {
    const Snapshot* head = metadata().Head();
    for (const auto& [name, ref] : metadata().refs) {
      if (ref.is_tag || head == nullptr || ref.snapshot_id == head->id) continue;
      if (std::ranges::count(Ancestry(metadata(), metadata().FindSnapshot(ref.snapshot_id)), head) >
          0)
        return name;
    }
    return std::nullopt;
  }

  void Refresh() { survey_ = std::make_unique<Survey>(host_, Reload(table())); }

  void Step(std::string description, const std::function<void()>& work) {
    if (options_.dry_run) return report_.steps.push_back(std::move(description));
    work();
    report_.steps.push_back(std::move(description));
    Refresh();
  }

  void Deletes() {
    if (const int64_t files = survey_->deletes.equality_files; files > 0) {
      Step("convert " + Count(files, "equality delete file"),
           [&] { ConvertEqualityDeletes(host_, engine_, table()); });
    }
    const DeleteLoad& load = survey_->deletes;
    if (load.position_files > 0 &&
        (metadata().format_version >= 3 || load.most_on_one_file >= kEnough)) {
      Step("rewrite " + Count(load.position_files, "position delete file"),
           [&] { RewritePositionDeletes(host_, engine_, table(), {}, {{"rewrite-all", "true"}}); });
    }
  }

  bool IsDue(const RewriteGroup& group, bool any_deletes) const {
    int64_t bytes = 0;
    for (const ScanTask& task : group.inputs) {
      bytes += task.data.file.size;
      int64_t deleted = 0;
      for (const SharedEntry& entry : task.deletes)
        deleted += ReferencedDataFile(entry->file) ? entry->file.record_count : 0;
      if (any_deletes ? !task.deletes.empty()
                      : deleted > 0 && static_cast<double>(deleted) /
                                               static_cast<double>(task.data.file.record_count) >=
                                           kHeavyDeletes) {
        return true;
      }
    }
    return std::ssize(group.inputs) >= kEnough &&
           IsWorthMerging(std::ssize(group.inputs), bytes, group.recipe.target_size);
  }

  // Files stay in the spec that they were written in: another might scatter their rows.
  RewritePlan Plan(const Table& state, RewriteRequest request) const {
    std::set<int32_t> specs;
    for (const auto& [partition, files] : survey_->partitions) specs.insert(partition.spec_id);
    const bool any_deletes = survey_->IsHeavy(survey_->deletes.unscoped_rows);
    request.options["delete-ratio-threshold"] = fmt::format("{}", kHeavyDeletes);
    if (any_deletes) request.options["delete-file-threshold"] = "1";
    RewritePlan due;
    for (const int32_t spec : specs) {
      if (!CanWrite(metadata(), metadata().spec(spec))) continue;
      request.options["output-spec-id"] = std::to_string(spec);
      for (RewriteGroup& group : PlanRewrite(host_, state, request).groups) {
        if (group.inputs[0].data.file.partition.spec_id == spec && IsDue(group, any_deletes))
          due.groups.push_back(std::move(group));
      }
    }
    due.groups_per_commit = due.groups.size();
    return due;
  }

  // Merged files shrink, so what one pass leaves may be worth another. One that a writer got in the
  // way of is the last, since that writer may make new work for ever.
  void DataFiles() {
    constexpr int kMostPasses = 4;
    bool is_busy = false;
    for (int pass = 0; pass < kMostPasses && !is_busy; ++pass) {
      const RewritePlan plan = Plan(table(), {});
      int64_t files = 0;
      for (const RewriteGroup& group : plan.groups) files += std::ssize(group.inputs);
      if (files == 0) break;
      try {
        if (!options_.dry_run) {
          RewriteCounts counts = RunRewrite(host_, engine_, table(), plan);
          is_busy = !counts.overtaken.empty();
          RewriteOvertaken(host_, engine_, table(), std::bind_front(&Upkeep::Plan, this), counts);
          files = counts.rewritten_files;
        }
        if (files > 0) report_.steps.push_back("compact " + Count(files, "data file"));
      } catch (const Error& error) {
        if (error.code() != ErrorCode::kConflict) throw;
        host_.Warn(error.what());
      }
      if (options_.dry_run) break;
      Refresh();
    }
    if (const int64_t files = survey_->deletes.dangling; files > 0) {
      Step("drop " + Count(files, "dangling delete file"),
           [&] { RemoveDanglingDeletes(host_, engine_, table(), kMainBranch); });
    }
  }

  void Manifests() {
    for (const auto& [spec, count] : survey_->CrowdedSpecs(kEnough))
      Step("merge " + Count(count, "manifest"),
           [&] { RewriteManifests(host_, table(), spec, {}); });
  }

  // Another table's damage is not this one's failure.
  void DeleteFiles() {
    neighbours_.TakeFailure();
    try {
      Snapshots();
      Orphans();
    } catch (const Error& error) {
      if (!neighbours_.TakeFailure()) throw;
      host_.Warn(fmt::format("{}; {}", error.what(), error.hint()));
    }
  }

  void Snapshots() {
    ExpiryRequest request{.keep_imports = true};
    if (std::optional<int64_t> age = options_.keep_snapshots_ms) {
      const Properties& properties = metadata().properties;
      if (properties.contains(std::string(property::kMaxSnapshotAge.name)) &&
          GetInteger(properties, property::kMaxSnapshotAge) > age) {
        age = GetInteger(properties, property::kMaxSnapshotAge);
        host_.Warn(fmt::format("{} keeps its snapshots for longer, by its own {}",
                               table().FullName(), property::kMaxSnapshotAge.name));
      }
      // Commits in quick succession are dated a little ahead.
      request.older_than_ms = std::max(NowMillis(), metadata().last_updated_ms) - *age;
    }
    if (const int64_t count = CountExpiring(metadata(), request); count > 0)
      Step("expire " + Count(count, "snapshot"),
           [&] { ExpireSnapshots(host_, table(), request, neighbours_); });
  }

  void Orphans() {
    // A table that sets the property to false has asked to keep its old versions.
    const Properties& properties = metadata().properties;
    const bool keeps_versions = properties.contains(property::kDeleteAfterCommit.name) &&
                                !GetBoolean(properties, property::kDeleteAfterCommit);
    const auto files = RemoveOrphanFiles(host_, table(),
                                         {.dry_run = options_.dry_run,
                                          .only_writer_files = true,
                                          .unlogged_versions = !keeps_versions},
                                         neighbours_);
    const int64_t versions = std::ranges::count_if(files, IsMetadataFile);
    if (versions > 0) report_.steps.push_back("remove " + Count(versions, "old metadata file"));
    if (std::ssize(files) > versions)
      report_.steps.push_back("remove " + Count(std::ssize(files) - versions, "orphan file"));
  }

  const Host host_;
  Engine& engine_;
  const MaintainOptions& options_;
  Neighbours& neighbours_;
  MaintainReport& report_;
  std::unique_ptr<Survey> survey_;
};

// By name only: each is loaded in its turn.
std::vector<Table> Targets(exec::Statement& statement, const std::string& target) {
  const plan::Name name = target.empty() ? plan::Name{{statement.CurrentCatalog()}}
                                         : ParseName(target, "a table or a namespace");
  const exec::NamespaceName space = statement.ResolveNamespace(name);
  const bool is_space = space.space.empty() || space.catalog->LoadNamespace(space.space);
  if (!space.space.empty() && (!is_space || statement.FindTable(name).exists())) {
    const Table table = statement.ExistingTable(name);
    RequireWritable(table);
    return {table};
  }
  return ListAllTables(space.catalog, space.space);
}

}  // namespace

void Maintain(Session& session, const MaintainOptions& options, Output& output,
              const std::function<void(const MaintainReport&)>& report) {
  if (options.target && IsPath(*options.target)) {
    throw Invalid("a table is read-only by its path").WithHint("give its name in its catalog");
  }
  session.Perform(output, [&](exec::Statement& statement) {
    std::optional<Neighbours> neighbours;
    for (const Table& named : Targets(statement, options.target.value_or(""))) {
      MaintainReport result{named.FullName()};
      try {
        if (!options.dry_run) PrepareToChange(statement, named);
        const Table table = LoadTable(named.catalog, named.name);
        if (!table.exists()) continue;  // it was dropped meanwhile
        if (!neighbours) neighbours = exec::NeighboursOf(statement, table);
        Upkeep(statement, table, options, *neighbours, result).Run();
      } catch (const Error& error) {
        if (error.code() == ErrorCode::kCancelled) throw;
        result.failure = error;
      }
      output.Progress("", 0, 0);
      report(result);
    }
  });
}

}  // namespace bergy
