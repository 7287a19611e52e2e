#include "iceberg/spec/manifest.h"

#include <filesystem>
#include <limits>

#include "iceberg/codec/avro.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/metadata_json.h"
#include "iceberg/evolve/schema_change.h"
#include "iceberg/io/file_io.h"
#include "iceberg/io/location.h"
#include "support.h"

namespace bergy {
namespace {

using enum EntryStatus;
using Entries = std::vector<ManifestEntry>;
using Encoded = ManifestEncoder::Encoded;
using Totals = std::vector<std::optional<int64_t>>;

constexpr SnapshotId kSnapshot = 77;

TableMetadata Table(int version, std::vector<Field> columns = {Column("p", "int")}) {
  std::vector<Term> terms;
  for (const Field& column : columns) terms.push_back({{column.name}});
  return MakeTable(std::move(columns), terms, {{"format-version", std::to_string(version)}});
}

ContentFile File(Row partition = {1}) {
  return {
      .path = "file:///f", .partition = {0, std::move(partition)}, .record_count = 10, .size = 99};
}

// As a commit with this sequence number would list it.
Encoded Encode(const TableMetadata& table, const Entries& entries, int64_t sequence = 7,
               ManifestContent content = ManifestContent::kData) {
  ManifestEncoder encoder(table, 0, content, kSnapshot);
  for (const ManifestEntry& entry : entries) encoder.Add(entry);
  Encoded encoded = encoder.Finish();
  ManifestFile& manifest = encoded.manifest;
  manifest.path = "file:///m.avro";
  manifest.sequence_number = table.format_version == 1 ? 0 : sequence;
  if (manifest.min_sequence_number == kUnassignedSequence) {
    manifest.min_sequence_number = manifest.sequence_number;
  }
  return encoded;
}

Entries Decode(const TableMetadata& table, const Encoded& encoded,
               const MetricsSelection& selection = {}) {
  Entries entries;
  ParseManifest(encoded.bytes, encoded.manifest, table, selection,
                [&](ManifestEntry& entry) { entries.push_back(std::move(entry)); });
  return entries;
}

// The Avro field with this id, at any depth.
Json AvroField(const Json& type, int id) {
  if (type.is_object() && type.value("field-id", -1) == id) return type;
  if (!type.is_structured()) return {};
  for (const Json& part : type) {
    if (Json found = AvroField(part, id); !found.is_null()) return found;
  }
  return {};
}

Json AvroSchema(const std::string& bytes) {
  return ParseJson(avro::FileReader(bytes).metadata().at("avro.schema"));
}

// An uncompressed Avro file with a block for each record.
std::string AvroFile(std::string_view schema, const std::vector<std::string>& records) {
  const std::string sync(16, 's');
  std::string file = "Obj\x01\x02";
  avro::PutBytes(file, "avro.schema");
  avro::PutBytes(file, schema);
  file += '\0' + sync;
  for (const std::string& record : records) {
    avro::PutLong(file, 1);
    avro::PutBytes(file, record);
    file += sync;
  }
  return file;
}

// A v1 manifest as another writer might make it, with one entry for each of `partitions`.
Encoded ForeignManifest(std::string_view partition_fields,
                        const std::vector<const char*>& partitions) {
  std::vector<std::string> records;
  for (const char* hex : partitions)
    records.push_back(Bytes("02 02 66 02 70") + Bytes(hex) + Bytes("14 14"));
  const std::string schema =
      R"({"type":"record","name":"e","fields":[{"name":"status","type":"int"},
      {"name":"data_file","type":{"type":"record","name":"f","fields":[
      {"name":"file_path","type":"string"},{"name":"file_format","type":"string"},
      {"name":"partition","type":{"type":"record","name":"p","fields":[)" +
      std::string(partition_fields) + R"(]}},
      {"name":"record_count","type":"long"},{"name":"file_size_in_bytes","type":"long"}]}}]})";
  const std::string bytes = AvroFile(schema, records);
  return {bytes, {.length = std::ssize(bytes)}};
}

class Manifest : public testing::TestWithParam<int> {};
INSTANTIATE_TEST_SUITE_P(Versions, Manifest, testing::Values(1, 2, 3));

TEST_P(Manifest, EntriesComeBackAndAddedOnesInheritTheirNumbers) {
  const TableMetadata table = Table(GetParam());
  ContentFile file = File();
  file.metrics = {{FieldId{1}, 5, 10, 1, 0, "", "z"}, {.id = FieldId{4}, .upper = "u"}};
  file.key_metadata = "key";
  file.split_offsets = {4, 50};
  file.sort_order_id = 0;
  const int64_t old = GetParam() == 1 ? 0 : 3;
  const int64_t now = GetParam() == 1 ? 0 : 7;
  const Encoded encoded = Encode(
      table,
      {{.file = file}, {kExisting, 5, old, old, File()}, {kDeleted, kSnapshot, 0, 0, File()}});
  EXPECT_EQ(Decode(table, encoded), (Entries{{kAdded, kSnapshot, now, now, file},
                                             {kExisting, 5, old, old, File()},
                                             {kDeleted, kSnapshot, 0, 0, File()}}));
  EXPECT_EQ(Decode(table, encoded, std::vector{FieldId{4}})[0].file.metrics,
            std::vector{file.metrics[1]});
  const ManifestFile& manifest = encoded.manifest;
  EXPECT_EQ(manifest.min_sequence_number, old);
  EXPECT_EQ((Totals{manifest.added_files, manifest.existing_files, manifest.deleted_files,
                    manifest.added_rows, manifest.existing_rows, manifest.deleted_rows}),
            (Totals{1, 1, 1, 10, 10, 10}));
}

TEST_P(Manifest, ListsComeBackWithTheFieldsOfTheirVersion) {
  const int version = GetParam();
  ManifestFile manifest = Encode(Table(version), {{.file = File()}, {.file = File({{}})}}).manifest;
  if (version == 3) manifest.first_row_id = 100;
  const std::string bytes = EncodeManifestList({manifest, manifest}, {.id = 9}, version);
  EXPECT_EQ(ParseManifestList(bytes), std::vector(2, manifest));
  EXPECT_EQ(AvroField(AvroSchema(bytes), 515).is_null(), version == 1);
  EXPECT_EQ(AvroField(AvroSchema(bytes), 520).is_null(), version < 3);
  EXPECT_TRUE(ParseManifestList(EncodeManifestList({}, {}, version)).empty());
}

TEST_P(Manifest, EveryTruncationIsCorruptAndNoDamageCrashes) {
  const TableMetadata table = Table(GetParam());
  ContentFile file = File();
  file.metrics = {{FieldId{1}, 5, 10, 1, 0, "a", "z"}};
  // Enough for several blocks.
  file.path.resize(30'000, 'f');
  const Encoded encoded = Encode(table, Entries(7, {.file = file}));
  const auto parse = [&](std::string_view bytes) {
    Decode(table, {std::string(bytes), encoded.manifest});
  };
  ExpectEveryTruncationIsCorrupt(encoded.bytes, parse);
  EXPECT_GT(CountRefusedDamage(encoded.bytes, 2000, parse), 500);

  const std::string list = EncodeManifestList(std::vector(3, encoded.manifest), {}, GetParam());
  ExpectEveryTruncationIsCorrupt(list, ParseManifestList);
  EXPECT_GT(CountRefusedDamage(list, 2000, ParseManifestList), 500);
}

TEST(Entries, ARewrittenOneKeepsItsSnapshotAndNumbers) {
  const TableMetadata table = Table(2);
  ManifestEntry entry = Decode(table, Encode(table, {{.file = File()}}, 7)).at(0);
  entry.status = kExisting;
  Encoded rewritten = Encode(table, {entry}, 9);
  rewritten.manifest.added_snapshot_id = 78;
  EXPECT_EQ(Decode(table, rewritten), (Entries{{kExisting, kSnapshot, 7, 7, File()}}));
  EXPECT_EQ(rewritten.manifest.min_sequence_number, 7);
  EXPECT_EQ(Encode(table, {entry, {kExisting, 1, 0, 0, File()}}, 9).manifest.min_sequence_number,
            0);
}

TEST(Entries, OnlyLiveOnesWithoutRowIdsInheritThem) {
  const TableMetadata table = Table(3);
  Entries entries = {{kExisting, 1, 1, 1, File()},
                     {kDeleted, 1, 1, 1, File()},
                     {.file = File()},
                     {.file = File()}};
  entries[0].file.first_row_id = 20;
  Encoded encoded = Encode(table, entries);
  const auto row_ids = [&] {
    Totals ids;
    for (const ManifestEntry& entry : Decode(table, encoded))
      ids.push_back(entry.file.first_row_id);
    return ids;
  };
  EXPECT_EQ(row_ids(), (Totals{20, {}, {}, {}}));
  encoded.manifest.first_row_id = 100;
  EXPECT_EQ(row_ids(), (Totals{20, {}, 100, 110}));
}

TEST(Entries, DeleteFilesComeBackAndGetNoRowIds) {
  const TableMetadata table = Table(3);
  ContentFile keys = File();
  keys.content = FileContent::kEqualityDeletes;
  keys.equality_ids = {FieldId{1}};
  ContentFile vector = File();
  vector.content = FileContent::kPositionDeletes;
  vector.format = kPuffin;
  vector.referenced_data_file = "file:///d";
  vector.content_offset = 4;
  vector.content_size = 40;
  Encoded encoded = Encode(table, {{.file = keys}, {.file = vector}}, 7, ManifestContent::kDeletes);
  encoded.manifest.first_row_id = 100;
  EXPECT_EQ(Decode(table, encoded),
            (Entries{{kAdded, kSnapshot, 7, 7, keys}, {kAdded, kSnapshot, 7, 7, vector}}));
  encoded.manifest.content = ManifestContent::kData;
  EXPECT_ERROR(Decode(table, encoded), kCorrupt, "wrong kind of content");

  EXPECT_ERROR(Encode(Table(2), {{.file = vector}}, 7, ManifestContent::kDeletes), kInvalid,
               "format version 3");
  EXPECT_ERROR(Encode(Table(1), {{.file = keys}}, 7, ManifestContent::kDeletes), kInvalid,
               "format version 2");
}

TEST(Entries, OnesThatCouldNotBeReadBackAreNotWritten) {
  const TableMetadata table = Table(2);
  ContentFile deletes = File();
  deletes.content = FileContent::kPositionDeletes;
  ContentFile elsewhere = File();
  elsewhere.partition.spec_id = 1;
  EXPECT_ERROR(Encode(table, {{.file = deletes}}), kInvalid, "wrong kind of content");
  EXPECT_ERROR(Encode(table, {{.file = elsewhere}}), kInvalid, "partition");
  EXPECT_ERROR(Encode(table, {{.file = File({})}}), kInvalid, "partition");
  EXPECT_ERROR(Encode(table, {{.status = kExisting, .file = File()}}), kInvalid, "sequence number");
}

TEST(Partitions, EveryTypeComesBackEvenAfterPromotion) {
  std::vector<Field> columns;
  for (const char* type :
       {"int", "float", "decimal(10,2)", "boolean", "long", "double", "date", "time", "timestamp",
        "timestamptz", "string", "uuid", "fixed[2]", "binary"}) {
    columns.push_back(Column(type, type));
  }
  TableMetadata table = Table(2, columns);
  const Row values = {-1, 1.5, Int128{-1}, Literal(true),           -2,   -0.0, -3, 4,
                      -5, -6,  "é",        std::string(16, '\xF0'), "ab", ""};
  const Encoded encoded =
      Encode(table, {{.file = File(values)}, {.file = File(Row(values.size()))}});
  table =
      Apply(table, EvolveSchema(table, {column::SetType{{"int"}, ParseTypeName("long")},
                                        column::SetType{{"float"}, ParseTypeName("double")},
                                        column::SetType{{"decimal(10,2)"}, DecimalType(30, 2)}}));
  EXPECT_EQ(Decode(table, encoded).at(0).file.partition.values, values);
  EXPECT_EQ(Decode(table, encoded).at(1).file.partition.values, Row(values.size()));
}

TEST(Partitions, ADecimalIsSignExtendedToItsFewestFixedBytes) {
  const Encoded encoded =
      Encode(Table(2, {Column("d", "decimal(10,2)")}), {{.file = File({Int128{-1}})}});
  EXPECT_EQ(AvroField(AvroSchema(encoded.bytes), 1000)["type"][1]["size"], 5);
  std::string record;
  avro::FileReader(encoded.bytes).ForEachRecord([&](avro::Decoder& in) {
    record = in.Fixed(in.remaining());
  });
  EXPECT_NE(record.find("PARQUET" + Bytes("02 FF FF FF FF FF 14")), std::string::npos);
}

TEST(Partitions, SummariesEncloseEveryValue) {
  const std::string text = "aaaaaaaaaaaaaaaaz";
  const double nan = std::numeric_limits<double>::quiet_NaN();
  const Encoded encoded =
      Encode(Table(2, {Column("s", "string"), Column("d", "double"), Column("n", "int")}),
             {{.file = File({text, 0.0, {}})},
              {.file = File({{}, nan, {}})},
              {kDeleted, 1, 1, 1, File({"a", -0.0, {}})}});
  EXPECT_EQ(
      encoded.manifest.partitions,
      (std::vector<PartitionSummary>{{true, false, "a", text},
                                     {false, true, LittleEndianBytes(-0.0), LittleEndianBytes(0.0)},
                                     {true, false}}));
}

TEST(Avro, TheSchemaHasIdsAndOnlyNamesThatAvroAllows) {
  const Json schema =
      AvroSchema(Encode(Table(2, {Column("a.b", "int"), Column("9c", "date")}), {}).bytes);
  EXPECT_EQ(AvroField(schema, 1000)["name"], "a_x2Eb");
  EXPECT_EQ(AvroField(schema, 1000)["iceberg-field-name"], "a.b");
  EXPECT_EQ(AvroField(schema, 1001)["name"], "_9c");
  EXPECT_EQ(AvroField(schema, 135)["type"][1],
            ParseJson(R"({"type":"array","items":"int","element-id":136})"));
  const Json bounds = AvroField(schema, 125)["type"][1];
  EXPECT_EQ(bounds["logicalType"], "map");
  EXPECT_EQ(AvroField(bounds, 126)["type"], "int");
  EXPECT_EQ(AvroField(bounds, 127)["type"], "bytes");
}

TEST(Avro, FieldsAreReadByIdAndAnAbsentCountIsUnknown) {
  const std::string bytes =
      AvroFile(R"({"type":"record","name":"m","fields":[
      {"name":"added_data_files_count","field-id":504,"type":["int","null"]},
      {"name":"manifest_path","field-id":999,"type":{"type":"map","values":"double"}},
      {"name":"existing_data_files_count","field-id":505,"type":["null","int"]},
      {"name":"path","field-id":500,"type":"string"},{"name":"manifest_length","type":"long"},
      {"name":"partition_spec_id","field-id":502,"type":"int"}]})",
               {Bytes("00 06  01 14 02 6B 0000000000000000 00  00  02 6D  12 02")});
  const ManifestFile manifest = ParseManifestList(bytes).at(0);
  EXPECT_EQ(manifest, (ManifestFile{.path = "m", .length = 9, .spec_id = 1, .added_files = 3}));
  EXPECT_EQ(manifest.live_files(), std::nullopt);
  EXPECT_GT(CountRefusedDamage(bytes, 2000, ParseManifestList), 1000);
}

TEST(Avro, ADayPartitionMayBeADateOrAPlainInt) {
  const TableMetadata table = MakeTable({Column("at", "timestamp")}, {By("at", "day")});
  for (const char* type : {R"("int")", R"({"type":"int","logicalType":"date"})"}) {
    const Encoded encoded =
        ForeignManifest(fmt::format(R"({{"name":"d","type":{}}})", type), {"01"});
    EXPECT_EQ(Decode(table, encoded).at(0).file.partition.values, Row{-1});
  }
  EXPECT_ERROR(Decode(table, ForeignManifest(R"({"name":"d","type":"string"})", {"00"})), kCorrupt,
               "at_day");
}

TEST(Avro, PartitionFieldsMatchByIdOnlyIfAllOfThemDo) {
  const TableMetadata table = Table(1, {Column("a", "int"), Column("b", "int")});
  const auto values = [&](int first, int second) {
    const std::string fields = fmt::format(
        R"({{"name":"x","type":"int","field-id":{}}},{{"name":"y","type":"int","field-id":{}}})",
        first, second);
    return Decode(table, ForeignManifest(fields, {"02 04"})).at(0).file.partition.values;
  };
  EXPECT_EQ(values(1001, 1000), (Row{2, 1}));
  EXPECT_EQ(values(1001, 1002), (Row{1, 2}));
  EXPECT_EQ(values(1000, 1000), (Row{1, 2}));
}

TEST(Avro, AManifestWithUnknownCountsIsNotTakenForWholeWhenCutBetweenBlocks) {
  const TableMetadata table = Table(1);
  const Encoded encoded = ForeignManifest(R"({"name":"p","type":"int"})", {"02", "04", "06"});
  EXPECT_EQ(Decode(table, encoded).size(), 3);
  const auto parse = [&](std::string_view bytes) {
    Decode(table, {std::string(bytes), encoded.manifest});
  };
  ExpectEveryTruncationIsCorrupt(encoded.bytes, parse);
  EXPECT_GT(CountRefusedDamage(encoded.bytes, 2000, parse), 1000);
}

TEST(Avro, ASchemaCannotExhaustTheStackOrMemory) {
  std::string doubling = R"({"type":"record","name":"t0","fields":[]})";
  for (int i = 1; i < 25; ++i) {
    doubling = fmt::format(
        R"({{"type":"record","name":"t{}","fields":[{{"name":"a","type":{}}},{{"name":"b","type":"t{}"}}]}})",
        i, doubling, i - 1);
  }
  EXPECT_ERROR(ParseManifestList(AvroFile(doubling, {})), kCorrupt, "too large");
  const char* recursive = R"({"type":"record","name":"r","fields":[{"name":"a","type":"r"}]})";
  EXPECT_ERROR(ParseManifestList(AvroFile(recursive, {})), kCorrupt, "unknown Avro type r");
}

TEST(Compression, ReadsEachCodecAndNoPartOfAStream) {
  const std::string text(100'000, 'x');
  const std::vector<std::tuple<Codec, std::string, std::string>> cases = {
      {Codec::kDeflate, Compress(Codec::kDeflate, text), text},
      {Codec::kGzip, Compress(Codec::kGzip, text), text},
      {Codec::kSnappy, Bytes("03 08 61 62 63"), "abc"},
      {Codec::kZstd, Bytes("28 B5 2F FD 00 58 03 35 0C 78"), text}};
  for (const auto& [codec, packed, plain] : cases) {
    EXPECT_EQ(Decompress(codec, packed), plain);
    ExpectEveryTruncationIsCorrupt(packed, [&](std::string_view cut) { Decompress(codec, cut); });
  }
  EXPECT_EQ(Crc32("123456789"), 0xCBF43926);
}

TEST(Corpus, TheCurrentManifestsOfOtherEnginesTablesComeBackFromOurEncoding) {
  const std::string index = CorpusPath("index.json");
  if (!std::filesystem::exists(index)) GTEST_SKIP() << "there is no corpus at " << index;
  for (const Json& entry : ParseJson(LocalFileIO()->ReadFile(index))) {
    const std::string name = entry["name"];
    if (name == "bigquery_export") continue;  // it breaks the spec
    SCOPED_TRACE(name);
    const std::string folder = CorpusPath("tables/" + name);
    std::shared_ptr<FileIO> io = LocalFileIO();
    const TableMetadata table = ParseTableMetadata(
        io->ReadFile(JoinPath(folder, entry["metadata_file"].get<std::string>())));
    EXPECT_EQ(ParseTableMetadata(TableMetadataToJson(table)), table);
    for (const std::string prefix : entry["path_prefixes"])
      io = RelocatedFileIO(io, prefix, folder);

    const Snapshot& head = *table.Head();
    std::vector<ManifestFile> manifests;
    if (head.manifests.empty()) manifests = ParseManifestList(io->ReadFile(head.manifest_list));
    for (const std::string& path : head.manifests) {
      manifests.push_back(DescribeUnlistedManifest(path, io->ReadFile(path)));
    }
    int64_t rows = 0;
    for (const ManifestFile& manifest : manifests) {
      const Entries entries = Decode(table, {io->ReadFile(manifest.path), manifest});
      ManifestEncoder encoder(table, manifest.spec_id, manifest.content, kSnapshot);
      for (const ManifestEntry& each : entries) {
        encoder.Add(each);
        if (each.is_live() && each.file.content == FileContent::kData)
          rows += each.file.record_count;
      }
      EXPECT_EQ(Decode(table, {encoder.Finish().bytes,
                               {.spec_id = manifest.spec_id,
                                .content = manifest.content,
                                .sequence_number = manifest.sequence_number}}),
                entries);
    }
    EXPECT_GE(rows, entry["row_count"].get<int64_t>());
  }
}

// A blob around any bytes.
std::string Framed(const std::string& bitmap) {
  const std::string body = Bytes("D1 D3 39 64") + bitmap;
  return BigEndianBytes(std::ssize(body), 4) + body + BigEndianBytes(Crc32(body), 4);
}

TEST(DeletionVector, IsASetOfPositions) {
  PositionSet set = Positions({64, 0, 64});
  set.AddAll(Positions({int64_t{1} << 40, 65}));
  EXPECT_EQ(PositionSet::FromBlob(set.ToBlob()).ToVector(),
            (std::vector<int64_t>{0, 64, 65, int64_t{1} << 40}));
  EXPECT_TRUE(set.Contains(65));
  EXPECT_FALSE(set.Contains(1));
  EXPECT_EQ(set.ToBits(65), (std::vector<uint64_t>{1, 1}));
  EXPECT_EQ(Positions({}).ToBlob(), Framed(std::string(8, '\0')));
}

TEST(DeletionVector, MayHaveEmptyBucketsAsJavasDo) {
  const std::string bitmap = Bytes(
      "0200000000000000 00000000 3A300000 00000000"
      "01000000 3A300000 01000000 00000000 10000000 0700");
  EXPECT_EQ(PositionSet::FromBlob(Framed(bitmap)).ToVector(), std::vector{(int64_t{1} << 32) + 7});
}

TEST(DeletionVector, AnyTruncationOrDamageIsCorrupt) {
  PositionSet set = Positions({1, 70'000, int64_t{1} << 40});
  for (int64_t i = 200'000; i < 200'100; ++i) set.Add(i);
  const std::string blob = set.ToBlob();
  ExpectEveryTruncationIsCorrupt(blob, PositionSet::FromBlob);
  EXPECT_EQ(CountRefusedDamage(blob, 2000, PositionSet::FromBlob), 2000);

  // A writer may also have given a bad bitmap a good checksum.
  const std::string bitmap = blob.substr(8, blob.size() - 12);
  const auto parse = [](std::string_view bytes) {
    const auto positions = PositionSet::FromBlob(Framed(std::string(bytes))).ToVector();
    EXPECT_TRUE(std::ranges::is_sorted(positions));
  };
  ExpectEveryTruncationIsCorrupt(bitmap, parse);
  EXPECT_GT(CountRefusedDamage(bitmap, 2000, parse), 500);
  EXPECT_ERROR(PositionSet::FromBlob(Positions({-1}).ToBlob()), kCorrupt, "not valid");
}

TEST(DeletionVector, ReadsAndWritesIcebergsOwnSamples) {
  const std::string folder = CorpusPath("files/bitmaps/");
  if (!std::filesystem::exists(folder)) GTEST_SKIP() << "there is no corpus at " << folder;
  const auto read = [&](const std::string& name) { return LocalFileIO()->ReadFile(folder + name); };
  const std::map<std::string, std::vector<int64_t>> samples = {
      {"empty", {}},
      {"small-alternating-values", {1, 3, 5, 7, 9}},
      {"small-and-large-values", {100, 101, 2147483747, 2147483748}}};
  for (const auto& [name, positions] : samples) {
    const std::string blob = read(name + "-position-index.bin");
    EXPECT_EQ(PositionSet::FromBlob(blob).ToVector(), positions);
    EXPECT_EQ(Positions(positions).ToBlob(), blob);
  }
  const std::string mixed = read("all-container-types-position-index.bin");
  EXPECT_EQ(PositionSet::FromBlob(mixed).size(), 132561);
  EXPECT_EQ(PositionSet::FromBlob(mixed).ToBlob(), mixed);
  EXPECT_EQ(PositionSet::FromBlob(Framed(read("64mapempty.bin"))).size(), 0);
  EXPECT_EQ(PositionSet::FromBlob(Framed(read("64map32bitvals.bin"))).size(), 10);
  EXPECT_EQ(PositionSet::FromBlob(Framed(read("64mapspreadvals.bin"))).ToVector().back(),
            (int64_t{9} << 32) + 9);
  EXPECT_ERROR(PositionSet::FromBlob(Framed(read("64maphighvals.bin"))), kCorrupt, "not valid");
}

TEST(Puffin, BlobsLieBetweenTheMagicAndAFooterThatDescribesThem) {
  PuffinEncoder encoder;
  encoder.Add("a", Positions({0}));
  encoder.Add("b", Positions({1, 2}));
  const std::string file = encoder.Finish();
  const std::string head = "PFA1" + Positions({0}).ToBlob() + Positions({1, 2}).ToBlob() + "PFA1";
  ASSERT_TRUE(file.starts_with(head));
  const std::string footer = file.substr(head.size(), file.size() - head.size() - 12);
  EXPECT_TRUE(file.ends_with(LittleEndianBytes<uint64_t>(footer.size()) + "PFA1"));
  EXPECT_EQ(encoder.blobs()[0].offset, 4);
  EXPECT_EQ(encoder.blobs()[0].size, 42);
  EXPECT_EQ(ParseJson(footer)["blobs"][1], ParseJson(R"({"type": "deletion-vector-v1",
      "fields": [2147483645], "snapshot-id": -1, "sequence-number": -1, "offset": 46, "length": 44,
      "properties": {"referenced-data-file": "b", "cardinality": "2"}})"));
}

}  // namespace
}  // namespace bergy
