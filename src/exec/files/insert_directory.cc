// INSERT OVERWRITE DIRECTORY, and df.write.save.

#include <algorithm>
#include <deque>
#include <filesystem>
#include <utility>

#include "base/random.h"
#include "base/text.h"
#include "duck/export/result_file.h"
#include "exec/ddl/cache.h"
#include "exec/files/overwrite_guard.h"
#include "exec/files/partitioned_rows.h"
#include "exec/session/client_settings.h"
#include "exec/session/handlers.h"
#include "iceberg/io/draft_file.h"
#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"

namespace bergy::exec {
namespace {

// Takes the path out of the options, if it is there.
std::string TakeFolder(const plan::InsertDirectory& command, Properties& options) {
  std::vector<std::string> paths;
  if (command.path) paths.push_back(*command.path);
  std::erase_if(options, [&](const auto& option) {
    if (!EqualsIgnoreCase(option.first, "path")) return false;
    paths.push_back(option.second);
    return true;
  });
  if (paths.size() != 1)
    throw Invalid("give the path once: after DIRECTORY, or as the option path");
  const std::string& path = paths[0];
  if (Trim(path).empty() || path.find('\0') != std::string::npos)
    throw Invalid("the directory's path cannot be empty, or hold a NUL byte");
  if (command.is_local && !Scheme(NormalForm(path)).empty())
    throw Invalid("{} is not a LOCAL directory", path).As("LOCAL_MUST_WITH_SCHEMA_FILE");
  return path;
}

// The local folders within `folder` that held these files, and now hold nothing.
void RemoveEmptied(const std::string& folder, const std::vector<std::string>& files) {
  if (!Scheme(folder).empty()) return;
  std::error_code not_empty;
  for (const std::string& file : files) {
    std::string parent = ParentOf(file);
    while (parent != folder && std::filesystem::remove(parent, not_empty))
      parent = ParentOf(parent);
  }
}

void DeleteOld(FileIO& io, const std::string& folder, const std::vector<std::string>& files) {
  const std::vector<std::string> left = io.DeleteAll(files);
  RemoveEmptied(folder, files);
  if (!left.empty()) {
    throw Error(ErrorCode::kIo, "cannot delete {}, such as {}", Count(std::ssize(left), "old file"),
                left[0]);
  }
}

std::optional<std::string> TakeFrom(Properties& options, std::string_view name) {
  const auto found =
      std::ranges::find(options, Lower(name), [](const auto& each) { return Lower(each.first); });
  if (found == options.end()) return std::nullopt;
  return std::move(options.extract(found).mapped());
}

// The option, or else the setting of a Spark client.
std::optional<std::string> TakeOrSetting(const SessionState& session, Properties& options,
                                         std::string_view name, const std::string& setting) {
  if (auto given = TakeFrom(options, name)) return given;
  return session.client_settings ? ClientSettingOf(session, setting) : std::nullopt;
}

int64_t TakeMostRows(const SessionState& session, Properties& options) {
  const std::string text =
      TakeOrSetting(session, options, "maxRecordsPerFile", "spark.sql.files.maxRecordsPerFile")
          .value_or("0");
  const std::optional<int64_t> most = ParseInteger(text);
  if (!most) throw Invalid("maxRecordsPerFile must be a number, not '{}'", text);
  return *most > 0 ? *most : INT64_MAX;
}

bool TakeDynamic(const SessionState& session, Properties& options) {
  const std::string mode = Lower(TakeFrom(options, "partitionOverwriteMode")
                                     .value_or(session.dynamic_overwrite ? "dynamic" : "static"));
  if (mode != "static" && mode != "dynamic")
    throw Invalid("partitionOverwriteMode must be static or dynamic, not '{}'", mode);
  return mode == "dynamic";
}

ResultFormat FormatOf(const SessionState& session, const std::string& name, Properties options) {
  if (const auto codec = TakeOrSetting(session, options, "compression",
                                       fmt::format("spark.sql.{}.compression.codec", name)))
    options["compression"] = *codec;
  if (session.client_settings) {
    // Programs pass these out of habit, and Spark writes the same with or without them.
    for (const char* option : {"inferSchema", "multiLine", "mergeSchema", "overwriteSchema"})
      TakeFrom(options, option);
    if (name != "csv") TakeFrom(options, "header");
  }
  return {name, options};
}

// On an object store, a folder exists if it holds anything.
bool Exists(FileIO& io, const std::string& folder) {
  if (std::error_code ignored; Scheme(folder).empty())
    return std::filesystem::exists(folder, ignored);
  bool found = false;
  io.Walk(folder, [&](const StoredFile& /*file*/) { found = true; });
  return found;
}

// The new files of a folder. Readers see them only once all are whole, where storage allows that.
class DraftFolder {
 public:
  DraftFolder(std::shared_ptr<FileIO> io, std::string folder, std::string extension)
      : io_(std::move(io)),
        folder_(std::move(folder)),
        ending_(RandomUuid() + std::move(extension)) {}

  // `within` is empty, or ends in a slash.
  FileSeries::Place Add(const std::string& within) {
    targets_.push_back(
        JoinPath(folder_, fmt::format("{}part-{:05}-{}", within, drafts_.size(), ending_)));
    DraftFile& draft = drafts_.emplace_back(io_, targets_.back());
    return {draft.files(), draft.location()};
  }

  // Of all the files, or of none.
  void Publish() {
    try {
      std::set<std::string> changed;
      for (DraftFile& draft : drafts_) draft.Publish(changed);
      const std::vector<std::string> folders(changed.begin(), changed.end());
      ParallelFor(io_->Closers(folder_), folders.size(), [&](size_t i) { SyncFolder(folders[i]); });
    } catch (...) {
      io_->DeleteAll(targets_);
      RemoveEmptied(folder_, targets_);
      throw;
    }
  }

  // Leaves in `files` those that are in the folders of the new ones.
  void KeepNeighbours(std::vector<std::string>& files) const {
    std::set<std::string> folders;
    for (const std::string& target : targets_) folders.insert(ParentOf(target));
    std::erase_if(files, [&](std::string path) {
      while (path.size() > folder_.size() && !folders.contains(path)) path = ParentOf(path);
      return !folders.contains(path);
    });
  }

 private:
  std::shared_ptr<FileIO> io_;
  std::string folder_;
  std::string ending_;
  std::vector<std::string> targets_;
  std::deque<DraftFile> drafts_;
};

void MarkSuccess(FileIO& io, const std::string& marker) {
  try {
    io.Create(marker)->Close();
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kAlreadyExists) throw;
  }
}

}  // namespace

void Run(Statement& statement, const plan::InsertDirectory& command) {
  using enum plan::SaveMode;
  SessionState& session = statement.session;
  if (command.format == "noop") {
    return session.engine.ExportResult(
        statement.analyzer.Query(command.source), [](const auto& /*rows*/) {},
        ArrowDialect::kSpark);
  }
  Properties options = command.options;
  const std::string path = TakeFolder(command, options);
  statement.changed.insert(FolderSource(path));
  const bool is_dynamic = TakeDynamic(session, options) && !command.partitions.empty();
  const int64_t most_rows = TakeMostRows(session, options);
  const ResultFormat format = FormatOf(session, Lower(command.format), options);
  const PartitionedRows rows(statement.analyzer.Query(command.source), command.partitions);

  const std::string folder = RealLocation(path);
  const std::shared_ptr<FileIO>& io = session.catalogs.io();
  if ((command.mode == kFail || command.mode == kIgnore) && Exists(*io, folder)) {
    if (command.mode == kIgnore) return;
    throw Error(ErrorCode::kAlreadyExists, "path {} already exists", path)
        .WithHint("give the mode overwrite, append or ignore")
        .As("PATH_ALREADY_EXISTS");
  }
  if (command.mode != kOverwrite) RequireNoTableFolder(statement, path);
  std::vector<std::string> old;
  if (command.mode == kOverwrite) old = FilesToOverwrite(statement, rows.query, path);

  DraftFolder draft(io, folder, format.Extension());
  const int64_t count = format.Write(session.engine, rows.query,
                                     {rows.keys, most_rows, [&](const Literal::List& keys) {
                                        return draft.Add(rows.Folder(keys));
                                      }});
  session.engine.ThrowIfInterrupted();
  draft.Publish();
  if (is_dynamic) draft.KeepNeighbours(old);

  // The marker is missing for as long as old rows may be beside the new.
  Within(fmt::format("the new files in {} are complete, but the directory is not", folder), [&] {
    const std::string marker = JoinPath(folder, "_SUCCESS");
    if (!old.empty()) io->Delete(marker);
    DeleteOld(*io, folder, old);
    MarkSuccess(*io, marker);
  });
  statement.out.Status(fmt::format("Wrote {} to {}", Count(count, "row"), path));
}

}  // namespace bergy::exec
