// Manifests and manifest lists. An input is a whole file, or else a byte that picks a valid header,
// and one block of records to go with it.

#include "iceberg/codec/avro.h"

#include "harness.h"
#include "iceberg/codec/relocation.h"
#include "iceberg/spec/manifest.h"

namespace bergy::fuzz {
namespace {

constexpr std::string_view kMagic("Obj\x01", 4);
constexpr std::string_view kSync = "0123456789abcdef";

// An uncompressed file, so that mutations reach its records.
struct Sample {
  std::string header;
  std::string block;  // a count in one byte, and the records

  explicit Sample(const std::string& encoded) : header(kMagic) {
    const avro::FileReader file(encoded);
    avro::PutLong(header, 1);
    avro::PutBytes(header, "avro.schema");
    avro::PutBytes(header, file.metadata().at("avro.schema"));
    avro::PutLong(header, 0);
    header += kSync;
    block = {'\0'};
    file.ForEachRecord([&](avro::Decoder& in) {
      avro::Decoder start = in;
      in.Skip(file.schema());
      block += start.Fixed(start.remaining() - in.remaining());
      ++block[0];
    });
  }

  std::string With(std::string_view other_block) const {
    std::string file = header;
    avro::PutLong(file, other_block[0]);
    avro::PutBytes(file, other_block.substr(1));
    return file += kSync;
  }
};

std::vector<std::string> EncodedFiles() {
  std::vector<std::string> files;
  for (const int version : {1, 3}) {
    const TableMetadata table = SampleTable(version);
    ContentFile file{.path = "file:///t/a.parquet",
                     .partition = {0, {1, "ab", 19000, Int128{150}, 1.5, std::string(16, 'u')}},
                     .record_count = 3,
                     .metrics = {{FieldId{1}, 9, 3, 0, 0, "12345678", "22345678"}},
                     .split_offsets = {4}};
    ManifestEncoder encoder(table, 0, ManifestContent::kData, 5);
    encoder.Add({.file = file});
    file.partition.values.assign(file.partition.values.size(), {});
    encoder.Add({EntryStatus::kExisting, 4, 0, 0, file});
    auto [bytes, manifest] = encoder.Finish();
    manifest.sequence_number = manifest.min_sequence_number = 0;
    files.push_back(bytes);
    files.push_back(EncodeManifestList({manifest, manifest}, table.snapshots[0], version));
  }
  return files;
}

const std::vector<Sample>& Samples() {
  static const std::vector<Sample> samples = [] {
    const std::vector<std::string> files = EncodedFiles();
    return std::vector<Sample>(files.begin(), files.end());
  }();
  return samples;
}

void ParseFile(std::string_view bytes) {
  static const TableMetadata table = SampleTable(3);
  const avro::FileReader file(bytes);
  MayRefuse([&] { file.ForEachRecord([&](avro::Decoder& in) { in.Skip(file.schema()); }); });
  MayRefuse([&] { RelocateManifestList(bytes, ParseManifestList(bytes)); });
  ManifestFile manifest{.sequence_number = 1, .first_row_id = 0};
  if (bytes.size() % 4 == 3) manifest.content = ManifestContent::kDeletes;
  const MetricsSelection selection =
      bytes.size() % 2 == 0 ? MetricsSelection() : std::vector{FieldId{1}};
  std::vector<ContentFile> files;
  ParseManifest(bytes, manifest, table, selection, [&](ManifestEntry& entry) {
    files.push_back(entry.file);
    ReferencedDataFile(entry.file);
    for (const ColumnMetrics& column : entry.file.metrics) {
      for (const Field& field : table.schema().fields) {
        if (column.lower && !field.type.is_nested()) FromBytes(*column.lower, field.type);
      }
    }
  });
  RelocateManifest(bytes, files);
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds = EncodedFiles();
  char index = 0;
  for (const Sample& sample : Samples()) {
    seeds.push_back(sample.With(sample.block));
    seeds.push_back(index++ + sample.block);
  }
  return seeds;
}

void Parse(std::string_view input) {
  if (input.size() < 2 || static_cast<uint8_t>(input[0]) >= Samples().size()) {
    return ParseFile(input);
  }
  ParseFile(Samples()[input[0]].With(input.substr(1)));
}

}  // namespace bergy::fuzz
