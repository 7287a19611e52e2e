#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/write/encoders/metrics.h"
#include "upkeep/compact/file_groups.h"
#include "upkeep/compact/overlaps.h"
#include "upkeep/compact/rewrite.h"
#include "upkeep/compact/rewrite_layout.h"

namespace bergy {
namespace {

using enum Property::Kind;

// clang-format off
constexpr Property
  kDeleteFiles{"delete-file-threshold", kCount},
  kDeleteRatio{"delete-ratio-threshold", kText, "0.3"},
  kOutputSpec{"output-spec-id", kInteger},
  kIncremental{"incremental", kBoolean, "false"},
  kKeepSequence{"use-starting-sequence-number", kBoolean, "true"},
  kRemoveDangling{"remove-dangling-deletes", kBoolean, "false"},
  kMaxFailedCommits{"partial-progress.max-failed-commits", kCount},
  kCompressionFactor{"compression-factor"},
  kShufflePartitions{"shuffle-partitions-per-file", kPositive},
  kZOrderPrefix{"var-length-contribution", kPositive},
  kZOrderSize{"max-output-size", kPositive};
// clang-format on

std::vector<FieldId> ResolveZOrder(const Schema& schema, const std::vector<ColumnName>& names) {
  if (names.size() > kMostZOrderColumns) {
    throw Invalid("zorder takes at most {} columns", kMostZOrderColumns);
  }
  std::vector<FieldId> ids;
  for (const ColumnName& name : names) {
    const FieldPath path = ResolvePath(schema, name);
    if (path.back()->type.is_nested() || IsRepeated(path)) {
      throw Invalid("cannot zorder by {}: it is not one primitive value", DottedName(path));
    }
    ids.push_back(path.back()->id);
  }
  return ids;
}

class Planner {
 public:
  Planner(const Host& host, const Table& table, const RewriteRequest& request)
      : host_(host),
        table_(table),
        metadata_(*table.metadata),
        request_(request),
        options_(
            request.options,
            GroupingOptions({kDeleteFiles, kDeleteRatio, kOutputSpec, kIncremental, kKeepSequence,
                             kRemoveDangling, kMaxFailedCommits, kCompressionFactor,
                             kShufflePartitions, kZOrderPrefix, kZOrderSize})),
        rules_(options_, GetInteger(metadata_.properties, property::kTargetFileSize)),
        incremental_(options_.Flag(kIncremental)),
        delete_ratio_(ParseDouble(options_.Text(kDeleteRatio)).value_or(0)) {
    if (!(delete_ratio_ > 0 && delete_ratio_ <= 1)) {
      throw Invalid("option {} cannot be '{}': it must be above 0, and at most 1",
                    kDeleteRatio.name, options_.Text(kDeleteRatio));
    }
    NoteSparkTuning(host, options_,
                    {option::kConcurrentGroups, kCompressionFactor, kShufflePartitions,
                     kZOrderPrefix, kZOrderSize});
  }

  RewritePlan Plan() {
    const RewriteRecipe recipe = Recipe();
    const TableMetadata layout = LayoutFor(metadata_, recipe);
    std::vector<FieldId> ranged = MetricsForCopying(layout.schema());
    if (incremental_) FindOverlaps(layout, recipe.order, {});
    for (const SortField& field : recipe.order) ranged.push_back(field.source_id);
    host_.Report("Planning", 0);
    tasks_ =
        PlanScan(table_, metadata_.Head(request_.branch), request_.filter, host_.workers, ranged)
            .tasks;
    std::erase_if(tasks_, [&](const ScanTask& task) {
      return request_.picks && !request_.picks(task.data.file.partition);
    });

    std::vector<FileGroup> groups;
    for (auto& [partition, files] : ByPartition(recipe.spec_id)) {
      incremental_ ? ChooseOverlaps(layout, recipe, files, groups)
                   : rules_.Choose(std::move(files), groups);
    }
    rules_.Schedule(groups);

    const size_t per_commit = rules_.GroupsPerCommit(groups.size());
    RewritePlan plan{
        {},
        options_.Flag(option::kPartialProgress),
        per_commit,
        options_.Integer(kMaxFailedCommits).value_or(*options_.Integer(option::kMaxCommits)),
        options_.Flag(kRemoveDangling)};
    for (const FileGroup& files : groups) plan.groups.push_back(TakeGroup(recipe, files));
    return plan;
  }

 private:
  RewriteRecipe Recipe() const {
    const auto ref = metadata_.refs.find(request_.branch);
    if (ref == metadata_.refs.end() ? request_.branch != kMainBranch : ref->second.is_tag) {
      throw NotFound("table {} has no branch {}", table_.FullName(), request_.branch);
    }
    RewriteRecipe recipe{.table_uuid = metadata_.uuid,
                         .format_version = metadata_.format_version,
                         .branch = request_.branch,
                         .schema_id = metadata_.current_schema_id,
                         .target_size = rules_.target_size()};
    if (const Snapshot* head = metadata_.Head(request_.branch)) {
      recipe.snapshot_id = head->id;
      if (options_.Flag(kKeepSequence)) recipe.sequence_number = head->sequence_number;
    }
    const int64_t spec_id = options_.Integer(kOutputSpec).value_or(metadata_.default_spec_id);
    recipe.spec_id = metadata_.spec(static_cast<int32_t>(spec_id)).id;
    recipe.z_order = ResolveZOrder(metadata_.schema(), request_.z_order);
    if (recipe.z_order.empty()) {
      recipe.order = request_.order.empty()
                         ? metadata_.sort_order().fields
                         : BuildSortOrder(metadata_.schema(), request_.order).fields;
    }
    if (request_.sort && recipe.order.empty() && recipe.z_order.empty()) {
      throw Invalid("cannot sort {}: it has no sort order", table_.FullName())
          .WithHint("give sort_order, or ALTER TABLE ... WRITE ORDERED BY");
    }
    if (incremental_ && (!request_.sort || recipe.order.empty())) {
      throw Invalid("option incremental needs strategy 'sort', with an order that is not zorder");
    }
    for (const Property& other : {kOutputSpec, option::kRewriteAll}) {
      if (incremental_ && options_.has(other) && options_.Text(other) != "false") {
        throw Invalid("option incremental cannot be combined with {}", other.name);
      }
    }
    return recipe;
  }

  // Files of other specs go together, since their rows are dealt out afresh. An incremental sort
  // leaves rows in their partitions, so that it makes no new overlaps.
  std::map<Partition, FileGroup> ByPartition(int32_t output_spec_id) const {
    const std::optional<int64_t> most_deletes = options_.Integer(kDeleteFiles);
    std::map<Partition, FileGroup> partitions;
    for (size_t i = 0; i < tasks_.size(); ++i) {
      const ScanTask& task = tasks_[i];
      const ContentFile& file = task.data.file;
      int64_t deleted = 0;
      for (const SharedEntry& entry : task.deletes) {
        if (ReferencedDataFile(entry->file)) deleted += entry->file.record_count;
      }
      const bool urgent =
          (most_deletes && std::ssize(task.deletes) >= most_deletes) ||
          (deleted > 0 &&
           static_cast<double>(deleted) / static_cast<double>(file.record_count) >= delete_ratio_);
      const bool stays = incremental_ || file.partition.spec_id == output_spec_id;
      partitions[stays ? file.partition : Partition{-1}].push_back({i, file.size, urgent});
    }
    return partitions;
  }

  void ChooseOverlaps(const TableMetadata& layout, const RewriteRecipe& recipe,
                      const FileGroup& files, std::vector<FileGroup>& groups) const {
    std::vector<const ContentFile*> entries;
    entries.reserve(files.size());
    for (const Candidate& file : files) entries.push_back(&tasks_[file.index].data.file);
    for (const std::vector<size_t>& members : FindOverlaps(layout, recipe.order, entries)) {
      FileGroup overlapping;
      for (const size_t member : members) overlapping.push_back(files[member]);
      rules_.Pack(overlapping, groups);
    }
  }

  RewriteGroup TakeGroup(const RewriteRecipe& recipe, const FileGroup& files) {
    RewriteGroup group{recipe};
    int64_t rows = 0;
    for (const Candidate& file : files) {
      ScanTask& task = group.inputs.emplace_back(std::move(tasks_[file.index]));
      task.number = rows;
      rows += task.data.file.record_count;
    }
    const PartitionSpec& own = metadata_.spec(group.inputs[0].data.file.partition.spec_id);
    if (incremental_ && CanWrite(metadata_, own)) group.recipe.spec_id = own.id;
    return group;
  }

  const Host& host_;
  const Table& table_;
  const TableMetadata& metadata_;
  const RewriteRequest& request_;
  const Options options_;
  const GroupingRules rules_;
  const bool incremental_;
  const double delete_ratio_;
  std::vector<ScanTask> tasks_;
};

}  // namespace

RewritePlan PlanRewrite(const Host& host, const Table& table, const RewriteRequest& request) {
  RequireWritable(table);
  return Planner(host, table, request).Plan();
}

}  // namespace bergy
