#include <array>
#include <limits>

#include "base/text.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/manifest_fields.h"
#include "iceberg/spec/manifest.h"

namespace bergy {
namespace {

using namespace avro;  // NOLINT(google-build-using-namespace): the vocabulary of the tables below

// Avro has no end marker, so a file that is cut between two blocks looks whole, and nothing records
// how long a manifest list is. Ours say so in their header, under a key that others ignore.
constexpr const char* kCountKey = "bergy.manifest-count";

constexpr std::array kSummaryFields = {
    Member<&PartitionSummary::contains_null>({509, "contains_null", "rrr", BooleanType}),
    Member<&PartitionSummary::contains_nan>({518, "contains_nan", "ooo", BooleanType}),
    Member<&PartitionSummary::lower>({510, "lower_bound", "ooo", BytesType}),
    Member<&PartitionSummary::upper>({511, "upper_bound", "ooo", BytesType}),
};

constexpr FieldCodec<ManifestFile> kPartitionsField = {
    {507, "partitions", "ooo",
     [](const RecordContext& context) {
       return ArrayType(508, RecordType("r508", Shapes<PartitionSummary>(kSummaryFields), context));
     }},
    [](const ManifestFile& manifest) { return manifest.partitions.has_value(); },
    [](std::string& out, const ManifestFile& manifest, const RecordContext& context) {
      PutLong(out, std::ssize(*manifest.partitions));
      for (const PartitionSummary& summary : *manifest.partitions) {
        WriteRecord<PartitionSummary>(out, kSummaryFields, summary, context);
      }
      if (!manifest.partitions->empty()) PutLong(out, 0);
    },
    [](Decoder& in, const Node& node, ManifestFile& manifest, const RecordContext& context) {
      Expect(node, Node::Kind::kArray);
      manifest.partitions.emplace();
      in.Items([&] {
        ReadRecord<PartitionSummary>(in, in.Branch(node.children[0]), kSummaryFields,
                                     manifest.partitions->emplace_back(), context);
      });
    }};

constexpr std::array kListFields = {
    Member<&ManifestFile::path>({500, "manifest_path", "rrr", StringType}),
    Member<&ManifestFile::length>({501, "manifest_length", "rrr", LongType}),
    Member<&ManifestFile::spec_id>({502, "partition_spec_id", "rrr", IntType}),
    Member<&ManifestFile::content>({517, "content", "-rr", IntType}),
    Member<&ManifestFile::sequence_number>({515, "sequence_number", "-rr", LongType}),
    Member<&ManifestFile::min_sequence_number>({516, "min_sequence_number", "-rr", LongType}),
    Member<&ManifestFile::added_snapshot_id>({503, "added_snapshot_id", "wrr", LongType}),
    Member<&ManifestFile::added_files>({504, "added_files_count", "orr", IntType}),
    Member<&ManifestFile::existing_files>({505, "existing_files_count", "orr", IntType}),
    Member<&ManifestFile::deleted_files>({506, "deleted_files_count", "orr", IntType}),
    Member<&ManifestFile::added_rows>({512, "added_rows_count", "orr", LongType}),
    Member<&ManifestFile::existing_rows>({513, "existing_rows_count", "orr", LongType}),
    Member<&ManifestFile::deleted_rows>({514, "deleted_rows_count", "orr", LongType}),
    kPartitionsField,
    Member<&ManifestFile::key_metadata>({519, "key_metadata", "ooo", BytesType}),
    Member<&ManifestFile::first_row_id>({520, "first_row_id", "--o", LongType}),
};

}  // namespace

std::optional<int64_t> ManifestFile::live_files() const {
  if (!added_files || !existing_files) return std::nullopt;
  return *added_files + *existing_files;
}

bool ManifestFile::has_counts() const {
  return added_files && existing_files && deleted_files && added_rows && existing_rows &&
         deleted_rows;
}

std::vector<ManifestFile> ParseManifestList(std::string_view bytes) {
  const FileReader file(bytes);
  const RecordContext context;
  std::vector<ManifestFile> manifests;
  file.ForEachRecord([&](Decoder& in) {
    ManifestFile& manifest = manifests.emplace_back();
    ReadRecord<ManifestFile>(in, file.schema(), kListFields, manifest, context);
    if (manifest.content > ManifestContent::kDeletes) {
      throw Corrupt("manifest {} has an unknown kind of content", manifest.path);
    }
    for (const auto& count :
         {manifest.added_files, manifest.existing_files, manifest.deleted_files}) {
      if (count && (*count < 0 || !std::in_range<int32_t>(*count))) ThrowWrongType();
    }
  });
  const auto count = file.metadata().find(kCountKey);
  if (count != file.metadata().end() && ParseInteger(count->second) != std::ssize(manifests)) {
    throw Corrupt("it is cut short: it has fewer manifests than its header records");
  }
  return manifests;
}

std::string EncodeManifestList(const std::vector<ManifestFile>& manifests, const Snapshot& snapshot,
                               int format_version) {
  const RecordContext context{format_version};
  Properties header = {
      {"snapshot-id", std::to_string(snapshot.id)},
      {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
      {"format-version", std::to_string(format_version)},
      {kCountKey, std::to_string(manifests.size())}};
  if (format_version > 1) header["sequence-number"] = std::to_string(snapshot.sequence_number);
  if (snapshot.first_row_id) header["first-row-id"] = std::to_string(*snapshot.first_row_id);

  // A single block, so that other readers too see a cut anywhere but at its start.
  FileWriter file(Dump(RecordType("manifest_file", Shapes<ManifestFile>(kListFields), context)),
                  std::move(header), std::numeric_limits<size_t>::max());
  for (const ManifestFile& manifest : manifests) {
    WriteRecord<ManifestFile>(file.NextRecord(), kListFields, manifest, context);
  }
  return std::move(file).Finish();
}

ManifestFile DescribeUnlistedManifest(std::string path, std::string_view bytes) {
  const FileReader file(bytes);
  ManifestFile manifest{std::move(path), std::ssize(bytes)};
  if (const auto id = file.metadata().find("partition-spec-id"); id != file.metadata().end()) {
    manifest.spec_id = static_cast<int32_t>(ParseInteger(id->second).value_or(0));
  }
  return manifest;
}

}  // namespace bergy
