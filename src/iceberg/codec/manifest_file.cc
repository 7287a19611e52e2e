#include <algorithm>
#include <array>

#include "base/text.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/manifest_fields.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/manifest.h"

namespace bergy {
namespace {

using namespace avro;  // NOLINT(google-build-using-namespace): the vocabulary of the tables below

constexpr size_t kBlockSize = size_t{64} << 10;

constexpr auto kAlways = [](const auto& /*record*/) { return true; };

ColumnMetrics& MetricsFor(std::vector<ColumnMetrics>& metrics, FieldId id) {
  const auto place = std::ranges::lower_bound(metrics, id, {}, &ColumnMetrics::id);
  return place != metrics.end() && place->id == id ? *place : *metrics.insert(place, {id});
}

// A manifest has a map by column for each metric, where ContentFile has the metrics by column.
template <auto Metric, int32_t KeyId>
constexpr FieldCodec<ContentFile> MetricMap(int32_t id, const char* name) {
  using Value = std::remove_reference_t<decltype(ColumnMetrics().*Metric)>::value_type;
  const auto type = [](const RecordContext&) {
    return IntMapType(KeyId, std::is_integral_v<Value> ? "long" : "bytes");
  };
  const auto has_value = [](const ContentFile& file) {
    return std::ranges::any_of(file.metrics, [](const auto& m) { return (m.*Metric).has_value(); });
  };
  const auto write = [](std::string& out, const ContentFile& file, const RecordContext&) {
    PutLong(out, std::ranges::count_if(file.metrics,
                                       [](const auto& m) { return (m.*Metric).has_value(); }));
    for (const ColumnMetrics& column : file.metrics) {
      if (!(column.*Metric)) continue;
      Write(out, column.id);
      Write(out, column.*Metric);
    }
    PutLong(out, 0);
  };
  const auto read = [](Decoder& in, const Node& node, ContentFile& file,
                       const RecordContext& context) {
    Expect(node, Node::Kind::kArray);
    constexpr Node::Kind kKind = std::is_integral_v<Value> ? Node::Kind::kLong : Node::Kind::kBytes;
    // Planning spends most of its time here, passing over the columns that it does not test.
    if (const Node& usual = node.children[0];
        context.selection && usual.kind == Node::Kind::kRecord && usual.children.size() == 2 &&
        usual.children[0].kind == Node::Kind::kLong && usual.children[1].kind == kKind) {
      const std::vector<FieldId>& wanted = *context.selection;
      in.Items([&] {
        const int64_t column = in.Long();
        const auto found = std::ranges::lower_bound(
            wanted, column, {}, [](FieldId each) { return int64_t{Number(each)}; });
        if (found != wanted.end() && Number(*found) == column) {
          Read(in, usual.children[1], MetricsFor(file.metrics, *found).*Metric);
        } else if (kKind == Node::Kind::kLong) {
          in.Long();
        } else {
          in.Bytes();
        }
      });
      return;
    }
    in.Items([&] {
      const Node& pair = in.Branch(node.children[0]);
      if (pair.kind != Node::Kind::kRecord || pair.children.size() != 2) ThrowWrongType();
      FieldId column{};
      Read(in, in.Branch(pair.children[0]), column);
      const Node& value = in.Branch(pair.children[1]);
      if (value.kind != Node::Kind::kNull &&
          (!context.selection || std::ranges::binary_search(*context.selection, column))) {
        Read(in, value, MetricsFor(file.metrics, column).*Metric);
      } else {
        in.Skip(value);
      }
    });
  };
  return {{id, name, "ooo", type}, has_value, write, read};
}

constexpr std::array<FieldCodec<ContentFile>, 21> kFileFields = {
    Member<&ContentFile::content>({134, "content", "-rr", IntType}),
    Member<&ContentFile::path>({100, "file_path", "rrr", StringType}),
    Member<&ContentFile::format>({101, "file_format", "rrr", StringType}),
    {{102, "partition", "www", PartitionType},
     kAlways,
     [](std::string& out, const ContentFile& file, const RecordContext& context) {
       WritePartition(out, file.partition, context);
     },
     [](Decoder& in, const Node& node, ContentFile& file, const RecordContext& context) {
       ReadPartition(in, node, file.partition, context);
     }},
    Member<&ContentFile::record_count>({103, "record_count", "rrr", LongType}),
    Member<&ContentFile::size>({104, "file_size_in_bytes", "rrr", LongType}),
    {{105, "block_size_in_bytes", "r--", LongType},
     kAlways,
     [](std::string& out, const ContentFile&, const RecordContext&) { PutLong(out, 64 << 20); },
     nullptr},
    MetricMap<&ColumnMetrics::size, 117>(108, "column_sizes"),
    MetricMap<&ColumnMetrics::values, 119>(109, "value_counts"),
    MetricMap<&ColumnMetrics::nulls, 121>(110, "null_value_counts"),
    MetricMap<&ColumnMetrics::nans, 138>(137, "nan_value_counts"),
    MetricMap<&ColumnMetrics::lower, 126>(125, "lower_bounds"),
    MetricMap<&ColumnMetrics::upper, 129>(128, "upper_bounds"),
    Member<&ContentFile::key_metadata>({131, "key_metadata", "ooo", BytesType}),
    Member<&ContentFile::split_offsets>(
        {132, "split_offsets", "ooo", [](const RecordContext&) { return ArrayType(133, "long"); }}),
    Member<&ContentFile::equality_ids>(
        {135, "equality_ids", "-oo", [](const RecordContext&) { return ArrayType(136, "int"); }}),
    Member<&ContentFile::sort_order_id>({140, "sort_order_id", "ooo", IntType}),
    Member<&ContentFile::first_row_id>({142, "first_row_id", "--o", LongType}),
    Member<&ContentFile::referenced_data_file>({143, "referenced_data_file", "-oo", StringType}),
    Member<&ContentFile::content_offset>({144, "content_offset", "--o", LongType}),
    Member<&ContentFile::content_size>({145, "content_size_in_bytes", "--o", LongType}),
};

constexpr std::array<FieldCodec<ManifestEntry>, 5> kEntryFields = {
    Member<&ManifestEntry::status>({0, "status", "rrr", IntType}),
    Member<&ManifestEntry::snapshot_id>({1, "snapshot_id", "roo", LongType}),
    Member<&ManifestEntry::sequence_number>({3, "sequence_number", "-oo", LongType}),
    Member<&ManifestEntry::file_sequence_number>({4, "file_sequence_number", "-oo", LongType}),
    {{2, "data_file", "rrr",
      [](const RecordContext& context) {
        return RecordType("r2", Shapes<ContentFile>(kFileFields), context);
      }},
     kAlways,
     [](std::string& out, const ManifestEntry& entry, const RecordContext& context) {
       WriteRecord<ContentFile>(out, kFileFields, entry.file, context);
     },
     [](Decoder& in, const Node& node, ManifestEntry& entry, const RecordContext& context) {
       ReadRecord<ContentFile>(in, node, kFileFields, entry.file, context);
     }},
};

// `code` says whose fault it is: a stored manifest's, or that of the caller who is writing one.
void Check(const ManifestEntry& entry, const ManifestFile& manifest, size_t partition_fields,
           ErrorCode code) {
  const ContentFile& file = entry.file;
  const auto refuse = [&](std::string_view fault) {
    return Error(code, "the entry for {} {}", file.path, fault);
  };
  if (entry.status > EntryStatus::kDeleted) throw refuse("has an unknown status");
  if (file.content > FileContent::kEqualityDeletes ||
      (file.content == FileContent::kData) != (manifest.content == ManifestContent::kData)) {
    throw refuse("has the wrong kind of content");
  }
  if (file.partition.spec_id != manifest.spec_id ||
      file.partition.values.size() != partition_fields) {
    throw refuse("has no partition of the manifest's spec");
  }
  if (file.content == FileContent::kEqualityDeletes && file.equality_ids.empty()) {
    throw refuse("has no equality ids");
  }
  if (file.is_deletion_vector() &&
      !(file.referenced_data_file && file.content_offset && file.content_size)) {
    throw refuse("does not say where its deletion vector is, or which file it is for");
  }
}

void Inherit(ManifestEntry& entry, const ManifestFile& manifest,
             std::optional<int64_t>& next_row_id) {
  if (!entry.snapshot_id) entry.snapshot_id = manifest.added_snapshot_id;
  // Sequence number 0 marks a v1 manifest, where no entry has numbers.
  if (entry.status == EntryStatus::kAdded || manifest.sequence_number == 0) {
    if (!entry.sequence_number) entry.sequence_number = manifest.sequence_number;
    if (!entry.file_sequence_number) entry.file_sequence_number = manifest.sequence_number;
  }
  if (!entry.is_live()) return;
  if (!entry.sequence_number) {
    throw Corrupt("the entry for {} has no sequence number", entry.file.path);
  }
  if (next_row_id && !entry.file.first_row_id) {
    entry.file.first_row_id = next_row_id;
    if (__builtin_add_overflow(*next_row_id, entry.file.record_count, &*next_row_id)) {
      throw Corrupt("its row ids overflow");
    }
  }
}

// Keeps the memory that every entry needs.
void Clear(ManifestEntry& entry) {
  ManifestEntry blank;
  const auto keep = [](auto& from, auto& to) {
    to.swap(from);
    to.clear();
  };
  keep(entry.file.path, blank.file.path);
  keep(entry.file.metrics, blank.file.metrics);
  keep(entry.file.partition.values, blank.file.partition.values);
  keep(entry.file.split_offsets, blank.file.split_offsets);
  entry = std::move(blank);
}

// Gathers the summary of one partition field.
struct ValueRange {
  bool nulls = false;
  bool nans = false;
  Literal lower;
  Literal upper;

  void Add(const Literal& value) {
    if (value.is_null()) {
      nulls = true;
    } else if (value.is_nan()) {
      nans = true;
    } else {
      if (lower.is_null() || value < lower) lower = value;
      if (value > upper) upper = value;
    }
  }

  PartitionSummary Summary(const Type& type) const {
    if (lower.is_null()) return {nulls, nans};
    return {nulls, nans, ToBytes(lower, type), ToBytes(upper, type)};
  }
};

}  // namespace

void ParseManifest(std::string_view bytes, const ManifestFile& manifest,
                   const TableMetadata& metadata, const MetricsSelection& selection,
                   const std::function<void(ManifestEntry&)>& visit) {
  const FileReader file(bytes);
  const RecordContext context{0, PartitionFields(metadata, metadata.spec(manifest.spec_id)),
                              selection};
  std::optional<int64_t> next_row_id;
  if (manifest.content == ManifestContent::kData) next_row_id = manifest.first_row_id;
  int64_t live = 0;
  int64_t all = 0;
  ManifestEntry entry;
  file.ForEachRecord([&](Decoder& in) {
    Clear(entry);
    entry.file.partition.spec_id = manifest.spec_id;
    ReadRecord<ManifestEntry>(in, file.schema(), kEntryFields, entry, context);
    if (entry.file.format != kParquet) entry.file.format = Upper(entry.file.format);
    Check(entry, manifest, context.partition_fields.size(), ErrorCode::kCorrupt);
    Inherit(entry, manifest, next_row_id);
    live += entry.is_live() ? 1 : 0;
    ++all;
    visit(entry);
  });

  // A file that is cut between two blocks is still valid Avro. The recorded length is often wrong,
  // so it only counts when there is nothing better.
  const std::optional<int64_t> expected = manifest.live_files();
  if (expected ? live < *expected || all < *expected + manifest.deleted_files.value_or(0)
               : std::ssize(bytes) < manifest.length) {
    throw Corrupt("it is cut short: it has fewer entries than the manifest list records");
  }
}

struct ManifestEncoder::State {
  RecordContext context;
  FileWriter file;
  ManifestFile manifest;
  std::vector<ValueRange> ranges;
};

ManifestEncoder::ManifestEncoder(const TableMetadata& metadata, int32_t spec_id,
                                 ManifestContent content, SnapshotId snapshot_id) {
  if (content == ManifestContent::kDeletes && metadata.format_version < 2) {
    throw Invalid("delete files need format version 2");
  }
  const PartitionSpec& spec = metadata.spec(spec_id);
  const RecordContext context{metadata.format_version, PartitionFields(metadata, spec)};

  // Readers bind the spec to this schema, so it must have the spec's columns, dropped ones too.
  const auto has_sources = [&](const Schema& schema) {
    return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
      return FindField(schema.fields, field.source_id) != nullptr;
    });
  };
  const auto older = std::find_if(metadata.schemas.rbegin(), metadata.schemas.rend(), has_sources);
  const bool use_current = has_sources(metadata.schema()) || older == metadata.schemas.rend();
  const Schema& schema = use_current ? metadata.schema() : *older;

  Properties header = {{"schema", Dump(SchemaToJson(schema))},
                       {"schema-id", std::to_string(schema.id)},
                       {"partition-spec", Dump(PartitionFieldsToJson(spec.fields))},
                       {"partition-spec-id", std::to_string(spec_id)},
                       {"format-version", std::to_string(metadata.format_version)}};
  if (metadata.format_version > 1) {
    header["content"] = content == ManifestContent::kData ? "data" : "deletes";
  }
  const Json type = RecordType("manifest_entry", Shapes<ManifestEntry>(kEntryFields), context);
  state_ = std::make_unique<State>(State{context,
                                         FileWriter(Dump(type), std::move(header), kBlockSize),
                                         {"", 0, spec_id, content, kUnassignedSequence,
                                          kUnassignedSequence, snapshot_id, 0, 0, 0, 0, 0, 0},
                                         std::vector<ValueRange>(spec.fields.size())});
}

ManifestEncoder::~ManifestEncoder() = default;

void ManifestEncoder::Add(const ManifestEntry& entry) {
  ManifestFile& manifest = state_->manifest;
  const int version = state_->context.format_version;
  Check(entry, manifest, state_->ranges.size(), ErrorCode::kInvalid);
  if (entry.file.is_deletion_vector() && version < 3) {
    throw Invalid("deletion vectors need format version 3");
  }
  if (entry.status == EntryStatus::kExisting && !entry.sequence_number && version > 1) {
    throw Invalid("the entry for {} has no sequence number", entry.file.path);
  }
  if (!entry.snapshot_id && version == 1) {
    // Inheritance came with version 2.
    ManifestEntry numbered = entry;
    numbered.snapshot_id = manifest.added_snapshot_id;
    Add(numbered);
    return;
  }
  WriteRecord<ManifestEntry>(state_->file.NextRecord(), kEntryFields, entry, state_->context);
  const auto count = [&](std::optional<int64_t>& files, std::optional<int64_t>& rows) {
    ++*files;
    *rows += entry.file.record_count;
  };
  if (entry.status == EntryStatus::kAdded) count(manifest.added_files, manifest.added_rows);
  if (entry.status == EntryStatus::kExisting)
    count(manifest.existing_files, manifest.existing_rows);
  if (entry.status == EntryStatus::kDeleted) count(manifest.deleted_files, manifest.deleted_rows);
  if (entry.is_live() && entry.sequence_number &&
      (manifest.min_sequence_number == kUnassignedSequence ||
       *entry.sequence_number < manifest.min_sequence_number)) {
    manifest.min_sequence_number = *entry.sequence_number;
  }
  for (size_t i = 0; i < state_->ranges.size(); ++i) {
    state_->ranges[i].Add(entry.file.partition.values[i]);
  }
}

size_t ManifestEncoder::size() const { return state_->file.size(); }

ManifestEncoder::Encoded ManifestEncoder::Finish() {
  Encoded encoded{std::move(state_->file).Finish(), std::move(state_->manifest)};
  encoded.manifest.length = std::ssize(encoded.bytes);
  std::vector<PartitionSummary>& summaries = encoded.manifest.partitions.emplace();
  for (size_t i = 0; i < state_->ranges.size(); ++i) {
    summaries.push_back(state_->ranges[i].Summary(state_->context.partition_fields[i].type));
  }
  return encoded;
}

}  // namespace bergy
