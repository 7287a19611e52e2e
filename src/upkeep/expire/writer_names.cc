#include "upkeep/expire/writer_names.h"

#include <regex>

#include "iceberg/io/location.h"
#include "iceberg/io/moved_folder.h"

namespace bergy {
namespace {

constexpr const char* kUuid = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}";

// No file system allows a longer name, and matching takes stack for each character.
constexpr size_t kLongestName = 255;

// `pattern` has {0} for a UUID.
std::regex Pattern(std::string_view pattern) {
  return std::regex(fmt::format(fmt::runtime(pattern), kUuid), std::regex::nosubs);
}

bool NameMatches(const std::string& location, const std::regex& pattern) {
  const std::string name = FileName(location);
  return name.size() <= kLongestName && std::regex_match(name, pattern);
}

// A partition's folder, or a part of the hash that spreads files over an object store.
bool IsWriterFolder(const std::string& name) {
  return name.find('=') != std::string::npos ||
         ((name.size() == 4 || name.size() == 8) && name.find_first_not_of("01") == name.npos);
}

}  // namespace

bool HasWriterName(const std::string& location) {
  static const std::regex pattern =
      Pattern(R"(([01]{{8}}-)?({0}-\d{{5,}}|\d{{5,}}-\d+-{0}(-\d+)*)(-deletes)?)"
              R"(\.(parquet|orc|avro|puffin|rowmap))");
  return NameMatches(location, pattern);
}

bool IsWriterFile(const std::string& location, const TableFolders& folders) {
  static const std::regex metadata = Pattern(
      R"((\d{{5,}}-{0}|v\d+)(\.gz)?\.metadata\.json(\.gz)?|({0}-m\d+|snap-\d+-\d+-{0})\.avro|)"
      R"(\d+-{0}\.stats|partition-stats-\d+-{0}\.(parquet|orc|avro))");
  std::string folder = NormalForm(ParentOf(location));
  if (folder == NormalForm(folders.metadata) && NameMatches(location, metadata)) return true;
  const std::string data = NormalForm(folders.data);
  if (!PathWithin(folder, data)) return false;
  while (folder != data && IsWriterFolder(FileName(folder))) folder = ParentOf(folder);
  return folder == data && HasWriterName(location);
}

}  // namespace bergy
