// Findings about what piles up: files, manifests, history and deletes.

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "iceberg/commit/other_versions.h"
#include "iceberg/spec/properties.h"
#include "upkeep/advise/advice.h"
#include "upkeep/amounts.h"
#include "upkeep/compact/file_groups.h"
#include "upkeep/expire/expire.h"
#include "upkeep/sql_name.h"

namespace bergy {
namespace {

// Fewer than this many of anything cost too little to speak of.
constexpr int64_t kMany = 10;

void SmallFiles(Advice& advice) {
  const Options defaults({}, GroupingOptions());
  const GroupingRules rules(defaults,
                            GetInteger(advice.metadata.properties, property::kTargetFileSize));
  std::vector<FileGroup> groups;
  for (const auto& [partition, files] : advice.survey.partitions) {
    FileGroup candidates;
    for (const ContentFile* file : files) candidates.push_back({.size = file->size});
    rules.Choose(std::move(candidates), groups);
  }
  int64_t files = 0;
  int64_t bytes = 0;
  int64_t after = 0;
  for (const FileGroup& group : groups) {
    if (!IsWorthMerging(std::ssize(group), SizeOf(group), rules.target_size())) continue;
    files += std::ssize(group);
    bytes += SizeOf(group);
    after += FilesFor(SizeOf(group), rules.target_size());
  }
  if (files < kMany || files * kMany < std::ssize(advice.survey.tasks)) return;
  advice.findings.push_back(
      {"small-files",
       fmt::format("{} of {} data files average {}, against a target of {}. They would fit in {}, "
                   "and a scan opens every one.",
                   files, advice.survey.tasks.size(), Bytes(bytes / files),
                   Bytes(rules.target_size()), Count(after, "file")),
       {advice.Call("rewrite_data_files")}});
}

void Manifests(Advice& advice) {
  Finding finding{"many-manifests"};
  for (const auto& [spec, count] : advice.survey.CrowdedSpecs(kMany)) {
    finding.sql.push_back(advice.Call(
        "rewrite_manifests",
        spec == advice.metadata.default_spec_id ? "" : fmt::format("spec_id => {}", spec)));
  }
  if (finding.sql.empty()) return;
  finding.evidence =
      fmt::format("{} manifests list {}. Each is a file to read when a query is planned.",
                  advice.survey.manifests.size(),
                  Count(std::ssize(advice.survey.tasks) + advice.survey.delete_files, "file"));
  advice.findings.push_back(std::move(finding));
}

void Snapshots(Advice& advice) {
  constexpr int64_t kLongHistory = 100;
  const TableMetadata& table = advice.metadata;
  if (!GetBoolean(table.properties, property::kGcEnabled)) return;
  const std::string cost =
      "Each keeps its files stored, and every commit writes out the whole list.";
  if (const int64_t due = CountExpiring(table, {}); due >= kMany) {
    advice.findings.push_back(
        {"unexpired-snapshots",
         fmt::format("{} of {} snapshots are past the table's own retention, which nothing applies "
                     "by itself. {}",
                     due, table.snapshots.size(), cost),
         {advice.Call("expire_snapshots")}});
    return;
  }
  const std::vector<const Snapshot*> history = Ancestry(table, table.Head());
  const bool chose_retention =
      table.properties.contains(std::string(property::kMaxSnapshotAge.name)) ||
      table.properties.contains(std::string(property::kMinSnapshots.name));
  if (chose_retention || std::ssize(history) < kLongHistory || history.back()->parent_id ||
      CountExpiring(table, {INT64_MAX, kLongHistory / 2}) < kMany) {
    return;
  }
  advice.findings.push_back(
      {"unexpired-snapshots",
       fmt::format("None of {} snapshots has ever been expired. {} This keeps the last {}, and "
                   "gives up time travel to the others.",
                   table.snapshots.size(), cost, kLongHistory / 2),
       {advice.Call("expire_snapshots",
                    fmt::format("older_than => now(), retain_last => {}", kLongHistory / 2))}});
}

void MetadataFiles(Advice& advice) {
  const TableMetadata& table = advice.metadata;
  const int64_t logged = std::ssize(table.metadata_log);
  if (logged == 0 || logged < GetInteger(table.properties, property::kPreviousVersions) ||
      !GetBoolean(table.properties, property::kGcEnabled)) {
    return;
  }
  std::vector<StoredFile> left;
  try {
    left = UnloggedVersions(advice.survey.table);
  } catch (const Error& error) {
    // Whoever may read a table need not be allowed to list its folder.
    if (error.code() == ErrorCode::kCancelled) throw;
  }
  const bool grows = !GetBoolean(table.properties, property::kDeleteAfterCommit);
  if (!grows && std::ssize(left) < kMany) return;
  Finding finding{"unexpired-metadata-files",
                  fmt::format("The log of metadata files is full, at {}.", logged)};
  if (grows) {
    finding.evidence += " Each commit now leaves behind a file that nothing tracks.";
    finding.sql = {
        advice.SetProperties({{std::string(property::kDeleteAfterCommit.name), "true"}})};
  }
  int64_t bytes = 0;
  for (const StoredFile& file : left) bytes += file.size;
  if (!left.empty()) {
    finding.evidence += fmt::format(" It has dropped {}, of {}, that nothing has deleted.",
                                    Count(std::ssize(left), "file"), Bytes(bytes));
  }
  finding.sql.push_back(
      advice.Call("remove_orphan_files", left.empty() ? "" : "unlogged_metadata => true"));
  advice.findings.push_back(std::move(finding));
}

void Deletes(Advice& advice) {
  constexpr int64_t kManyOnOneFile = 5;
  const Survey& survey = advice.survey;
  const DeleteLoad& load = survey.deletes;
  const std::string rewrite = advice.Call(
      "rewrite_data_files",
      "options => map('delete-file-threshold', '1', 'remove-dangling-deletes', 'true')");
  if (survey.IsHeavy(load.rows)) {
    advice.findings.push_back(
        {"heavy-deletes",
         fmt::format(
             "The table has {}, against {} in the data files. Every scan reads those rows and "
             "then drops them.",
             Count(load.rows, "delete"), Count(survey.rows, "row")),
         {rewrite}});
  } else if (load.equality_files >= kManyOnOneFile) {
    advice.findings.push_back(
        {"heavy-deletes",
         fmt::format("Every scan joins its rows against {} equality delete files.",
                     load.equality_files),
         {advice.Call("convert_equality_deletes")}});
  } else if (load.most_on_one_file >= kManyOnOneFile) {
    advice.findings.push_back(
        {"heavy-deletes",
         fmt::format("One data file has {} position delete files, and a scan of it opens them all.",
                     load.most_on_one_file),
         {advice.Call("rewrite_position_delete_files", "options => map('rewrite-all', 'true')")}});
  }
  if (load.position_files == 0) return;
  Finding finding{"position-deletes",
                  fmt::format("The table has {}. Version 3 keeps one small bitmap for each data "
                              "file instead, which is faster to read.",
                              Count(load.position_files, "position delete file"))};
  if (advice.metadata.format_version < 3) {
    finding.evidence += " There is no way back, so see first that all your engines read version 3.";
    finding.sql.push_back(advice.SetProperties({{"format-version", "3"}}));
  }
  finding.sql.push_back(advice.Call("rewrite_position_delete_files"));
  advice.findings.push_back(std::move(finding));
}

bool ReplacesAllRows(const Snapshot& snapshot) {
  const int64_t added = snapshot.Metric("added-records").value_or(0);
  // A small change to a table of one file rewrites all of it too.
  const bool changes_rows = std::ranges::any_of(snapshot.summary, [](const auto& pair) {
    return pair.first == kChangedRows || pair.first.starts_with("spark.merge-into.");
  });
  const bool removes = snapshot.Metric("deleted-records") > 0 || !snapshot.parent_id;
  return added > 0 && added == snapshot.Metric("total-records") && removes && !changes_rows;
}

// The MERGE that leaves the same rows as an overwrite from new_rows.
std::string MergeFor(const Advice& advice, std::vector<FieldId> keys) {
  std::vector<std::string> tests;
  for (const FieldId key : keys)
    tests.push_back(fmt::format("t.{0} = s.{0}", advice.ColumnName(key)));
  std::vector<std::string> unchanged;
  bool compares = true;
  ForEachField(advice.metadata.schema().fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    compares = compares && field.type.kind != Type::Kind::kMap &&
               (field.type.is_nested() || CanHaveBounds({&field}));
    if (path.size() == 1 && std::ranges::count(keys, field.id) == 0)
      unchanged.push_back(fmt::format("t.{0} <=> s.{0}", advice.ColumnName(field.id)));
  });
  const std::string condition = compares ? " AND NOT (" + Join(unchanged, " AND ") + ')' : "";
  return fmt::format(
      "MERGE INTO {} t USING new_rows s ON {}{} WHEN NOT MATCHED THEN INSERT * WHEN NOT MATCHED BY "
      "SOURCE THEN DELETE",
      SqlName(advice.survey.table), Join(tests, " AND "),
      unchanged.empty() ? "" : " WHEN MATCHED" + condition + " THEN UPDATE SET *");
}

void Overwrites(Advice& advice) {
  constexpr int64_t kRepeated = 3;
  const TableMetadata& table = advice.metadata;
  // The log also has the states that CREATE OR REPLACE cut off.
  int64_t count = 0;
  int64_t bytes = 0;
  for (const SnapshotLogEntry& entry : table.snapshot_log | std::views::reverse) {
    const Snapshot* snapshot = table.FindSnapshot(entry.snapshot_id);
    if (snapshot != nullptr && snapshot->operation == "replace") continue;
    if (snapshot == nullptr || snapshot == &table.snapshots.front() || !ReplacesAllRows(*snapshot))
      break;
    ++count;
    bytes += snapshot->Metric("added-files-size").value_or(0);
  }
  std::vector<FieldId> keys = table.schema().identifier_ids;
  if (const auto key = advice.BusinessKey(); key && keys.empty()) keys = {*key};
  // Once the table is ready for the MERGE, only a further overwrite shows that it was not taken up.
  const bool is_ready = table.format_version > 1 &&
                        GetText(table.properties, property::kMergeMode) == "merge-on-read";
  if (count < kRepeated || keys.empty() ||
      (is_ready && table.last_updated_ms > table.snapshot_log.back().timestamp_ms)) {
    return;
  }
  Finding finding{
      "repeated-overwrites",
      fmt::format("The last {} writes each replaced the whole table, {} in all. A MERGE "
                  "from the same rows, here called new_rows, writes only what changed.",
                  count, Bytes(bytes))};
  if (is_ready) {
    finding.sql = {MergeFor(advice, keys)};
    finding.is_for_a_job = true;
  } else {
    Properties settings = {{std::string(property::kMergeMode.name), "merge-on-read"}};
    if (table.format_version == 1) settings["format-version"] = "2";
    finding.evidence +=
        " Change the table as below, and have the job run: " + MergeFor(advice, keys);
    finding.sql = {advice.SetProperties(settings)};
  }
  advice.findings.push_back(std::move(finding));
}

}  // namespace

void AdviseOnUpkeep(Advice& advice) {
  for (const auto rule : {Overwrites, Deletes, SmallFiles, Manifests, Snapshots, MetadataFiles})
    rule(advice);
}

}  // namespace bergy
