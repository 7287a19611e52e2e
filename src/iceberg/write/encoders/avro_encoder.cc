#include "iceberg/write/encoders/avro_encoder.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>

#include "iceberg/codec/avro.h"
#include "iceberg/codec/avro_schema.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/file_formats.h"
#include "iceberg/write/encoders/array_values.h"

namespace bergy {
namespace {

using enum Type::Kind;

constexpr size_t kBlockSize = 64 << 10;

avro::Compression CompressionOf(const Properties& properties) {
  struct Choice {
    std::string_view name;
    std::optional<Codec> codec;
    int most_level = 0;
  };
  constexpr auto kChoices = std::to_array<Choice>({{"gzip", Codec::kDeflate, 9},
                                                   {"zstd", Codec::kZstd, 22},
                                                   {"snappy", Codec::kSnappy},
                                                   {"uncompressed"}});
  const Choice& choice =
      *std::ranges::find(kChoices, GetText(properties, property::kAvroCodec), &Choice::name);
  const std::optional<int64_t> level = FindInteger(properties, property::kAvroLevel);
  if (!level || choice.most_level == 0) return {choice.codec};
  if (*level < 1 || *level > choice.most_level) {
    throw Invalid("table property {} cannot be '{}': the levels of {} are 1 to {}",
                  property::kAvroLevel.name, *level, choice.name, choice.most_level);
  }
  return {choice.codec, static_cast<int>(*level)};
}

// Encodes the values of one field.
class FieldWriter {
 public:
  explicit FieldWriter(const Field& field)
      : field_(field),
        null_branch_(avro::NullBranch(field)),
        width_(field.type.kind == kDecimal ? DecimalSize(field.type.width)
                                           : FixedWidth(field.type)),
        children_(field.type.fields.begin(), field.type.fields.end()) {}

  void Put(std::string& out, const arrow::ArrayData& array, int64_t row) const {
    if (!field_.required) {
      const bool is_null = IsNullAt(array, row);
      avro::PutLong(out, is_null ? null_branch_ : 1 - null_branch_);
      if (is_null) return;
    }
    switch (field_.type.kind) {
      case kBoolean:
        out += BitAt(array, 1, row) ? '\1' : '\0';
        break;
      case kFloat:
      case kDouble:
        out += FixedAt(array, field_.type.kind == kFloat ? 4 : 8, row);
        break;
      case kDecimal:
        out += BigEndianBytes(DecimalAt(array, row), width_);
        break;
      case kUuid:
      case kFixed:
        out += FixedAt(array, width_, row);
        break;
      case kVariant:
        for (const auto& part : array.child_data) {
          avro::PutBytes(out, BytesAt(*part, array.offset + row));
        }
        break;
      case kStruct:
        PutFields(out, array, row);
        break;
      case kList:
      case kMap:
        PutEntries(out, *array.child_data[0], OffsetAt(array, row), OffsetAt(array, row + 1));
        break;
      default:
        field_.type.is_counted() ? avro::PutLong(out, CountAt(array, field_.type, row))
                                 : avro::PutBytes(out, BytesAt(array, row));
    }
  }

 private:
  void PutFields(std::string& out, const arrow::ArrayData& structs, int64_t row) const {
    for (size_t i = 0; i < children_.size(); ++i) {
      children_[i].Put(out, *structs.child_data[i], structs.offset + row);
    }
  }

  // Avro's own map is encoded just as an array of keys and values is.
  void PutEntries(std::string& out, const arrow::ArrayData& entries, int64_t first,
                  int64_t end) const {
    if (first < end) avro::PutLong(out, end - first);
    for (int64_t i = first; i < end; ++i) {
      field_.type.kind == kMap ? PutFields(out, entries, i) : children_[0].Put(out, entries, i);
    }
    avro::PutLong(out, 0);
  }

  const Field& field_;
  int null_branch_;
  int32_t width_;
  std::vector<FieldWriter> children_;
};

class AvroFile final : public GroupFile {
 public:
  AvroFile(const GroupEncoder& encoder, PendingFiles& files, const std::string& location,
           Partition partition, std::string_view header)
      : GroupFile(encoder, files, location, std::move(partition)) {
    Put(header);
  }

 private:
  void PutGroup(const Rows& /*rows*/, const EncodedGroup& group) override {
    Put(group.pieces[0].blocks);
  }
};

// A group is a run of blocks.
class AvroEncoder final : public GroupEncoder {
 public:
  AvroEncoder(const Schema& schema, const Properties& properties, MetricsModes modes)
      : GroupEncoder(kAvro, schema, std::move(modes)),
        columns_(fields().begin(), fields().end()),
        empty_(Dump(avro::RecordOf("table", fields())),
               {{"iceberg.schema", Dump(SchemaToJson(schema))}}, kBlockSize,
               CompressionOf(properties)),
        header_(avro::FileWriter(empty_).Finish()) {}

  EncodedPiece EncodePiece(const Rows& rows, size_t /*number*/) const override {
    avro::FileWriter writer = empty_;
    for (const auto& batch : rows.batches()) {
      const arrow::ArrayDataVector& arrays = batch->column_data();
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        std::string& out = writer.NextRecord();
        for (size_t i = 0; i < columns_.size(); ++i) columns_[i].Put(out, *arrays[i], row);
      }
    }
    EncodedPiece piece{.blocks = std::move(writer).Finish(), .summaries = Summaries(rows)};
    piece.size = std::ssize(piece.blocks.erase(0, header_.size()));
    return piece;
  }

  int64_t empty_file_size() const override { return std::ssize(header_); }

  std::unique_ptr<GroupFile> NewFile(PendingFiles& files, const std::string& location,
                                     Partition partition) const override {
    return std::make_unique<AvroFile>(*this, files, location, std::move(partition), header_);
  }

 private:
  std::vector<FieldWriter> columns_;
  avro::FileWriter empty_;  // its copies end their blocks with the same marker
  std::string header_;
};

}  // namespace

std::unique_ptr<GroupEncoder> MakeAvroEncoder(const Schema& schema, const Properties& properties,
                                              MetricsModes modes) {
  return std::make_unique<AvroEncoder>(schema, properties, std::move(modes));
}

}  // namespace bergy
