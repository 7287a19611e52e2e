#include "commit/purge.h"

#include <set>

#include "commit/file_walk.h"
#include "format/properties.h"
#include "util/error.h"
#include "util/text.h"

namespace bergy {

void PurgeTable(const Table& table) {
  RequireWritable(table);
  if (!GetBoolean(table.metadata->properties, property::kGcEnabled)) {
    throw Invalid("cannot purge {}: it has gc.enabled=false, so other tables may use its files",
                  table.FullName())
        .WithHint("DROP TABLE without PURGE leaves the files");
  }
  if (table.catalog->DropWithFiles(table.name)) return;
  std::set<std::string> files;
  FileWalk([&](FileKind /*kind*/, const std::string& location) { files.insert(location); })
      .WithDeleted()
      .Whole(table);
  table.catalog->DropTable(table.name);
  const std::vector<std::string> left =
      table.io->DeleteAll(std::vector(files.begin(), files.end()));
  if (!left.empty()) {
    throw Error(ErrorCode::kIo, "table {} was dropped, but {} could not be deleted, such as {}",
                table.FullName(), Count(std::ssize(left), "file"), left[0]);
  }
}

}  // namespace bergy
