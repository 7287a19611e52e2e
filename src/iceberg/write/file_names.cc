#include "iceberg/write/file_names.h"

#include <fmt/format.h>

#include "base/random.h"
#include "iceberg/catalog/metadata_files.h"
#include "iceberg/evolve/safeguards.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

// File systems allow 255 bytes.
constexpr size_t kLongestFolderName = 200;

// Empty, or ending in a slash.
std::string PartitionFolders(const TableMetadata& metadata, const Partition& partition) {
  const PartitionSpec& spec = metadata.spec(partition.spec_id);
  if (spec.is_unpartitioned()) return "";
  const std::vector<Field> fields = PartitionFields(metadata, spec);
  std::string folders;
  for (size_t i = 0; i < fields.size(); ++i) {
    const std::string value =
        ToText(spec.fields[i].transform, partition.values.at(i), fields[i].type);
    std::string name = EscapeForPath(fields[i].name) + '=' + EscapeForPath(value);
    if (name.size() > kLongestFolderName) {
      // Half an escape would trip readers that take a location for a URI.
      name.resize(std::min(name.find('%', kLongestFolderName - 2), kLongestFolderName));
    }
    folders += name + '/';
  }
  return folders;
}

// Twenty bits of a hash, laid out as other engines' orphan removal expects.
std::string HashFolders(const std::string& name) {
  const auto hash = static_cast<uint32_t>(BucketHash(name, {Type::Kind::kString}));
  return fmt::format("{:04b}/{:04b}/{:04b}/{:08b}", (hash >> 16) & 0xF, (hash >> 12) & 0xF,
                     (hash >> 8) & 0xF, hash & 0xFF);
}

}  // namespace

FileNames::FileNames(const TableMetadata& metadata)
    : metadata_(metadata),
      root_(DataFolder(metadata)),
      hashed_(GetBoolean(metadata.properties, property::kObjectStorage)),
      partitioned_(!hashed_ || GetBoolean(metadata.properties, property::kPartitionedPaths)),
      uuid_(RandomUuid()) {
  RequireStandardLocations(metadata.properties);
}

std::string FileNames::Next(const Partition* partition, std::string_view ending) {
  std::string name = fmt::format("{}-{:05}{}", uuid_, ++count_, ending);
  if (partition != nullptr && partitioned_) name = PartitionFolders(metadata_, *partition) + name;
  if (!hashed_) return JoinPath(root_, name);

  const std::string hashed = JoinPath(root_, HashFolders(name));
  const std::string table = NormalForm(metadata_.location);
  if (JoinPath(NormalForm(root_), "").starts_with(JoinPath(table, ""))) {
    return hashed + (partitioned_ ? '/' : '-') + name;
  }
  // Tables may share a data path, so say whose file this is.
  return JoinPath(JoinPath(JoinPath(hashed, FileName(ParentOf(table))), FileName(table)), name);
}

}  // namespace bergy
