// INSERT OVERWRITE DIRECTORY.

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/random.h"
#include "base/text.h"
#include "duck/export/result_file.h"
#include "exec/files/overwrite_guard.h"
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

}  // namespace

void Run(Statement& statement, const plan::InsertDirectory& command) {
  if (command.mode != plan::SaveMode::kOverwrite || !command.partitions.empty())
    throw Unsupported("writing files in this way is not supported");
  Properties options = command.options;
  const std::string path = TakeFolder(command, options);
  const ResultFormat format(command.format, options);
  const bound::Query query = statement.analyzer.Query(command.source);
  const std::vector<std::string> old = FilesToOverwrite(statement, query, path);

  const std::string folder = RealLocation(path);
  const std::string file = JoinPath(folder, "part-00000-" + RandomUuid() + format.Extension());
  const std::shared_ptr<FileIO>& io = statement.session.catalogs.io();
  Engine& engine = statement.session.engine;
  DraftFile draft(io, file);
  const int64_t rows = format.Write(engine, query, draft.files(), draft.location());
  engine.ThrowIfInterrupted();
  draft.Publish();

  // The marker is missing for as long as old rows may be beside the new.
  Within(fmt::format("{} is complete, but its directory is not", file), [&] {
    const std::string marker = JoinPath(folder, "_SUCCESS");
    if (std::ranges::count(old, marker) > 0) io->Delete(marker);
    DeleteOld(*io, folder, old);
    io->Create(marker)->Close();
  });
  statement.out.Status(fmt::format("Wrote {} to {}", Count(rows, "row"), path));
}

}  // namespace bergy::exec
