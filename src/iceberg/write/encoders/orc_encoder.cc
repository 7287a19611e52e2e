#include "iceberg/write/encoders/orc_encoder.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <functional>
#include <optional>
#include <utility>

#include "base/calendar.h"
#include "base/error.h"
#include "iceberg/codec/compression.h"
#include "iceberg/io/reading/orc_streams.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/spec/file_formats.h"
#include "iceberg/write/encoders/array_values.h"

namespace bergy {
namespace {

using enum Type::Kind;
using Batch = orc::ColumnVectorBatch;

// How much of a group is encoded on trial, to learn its size.
constexpr int64_t kSampleBytes = 1 << 20;

struct Mapping {
  Type::Kind kind;
  orc::TypeKind stored;
  const char* attribute = nullptr;
  const char* value = nullptr;
};

constexpr const char* kLongType = "iceberg.long-type";
constexpr const char* kBinaryType = "iceberg.binary-type";

constexpr auto kMappings = std::to_array<Mapping>({
    {kBoolean, orc::BOOLEAN},
    {kInt, orc::INT},
    {kLong, orc::LONG, kLongType, "LONG"},
    {kFloat, orc::FLOAT},
    {kDouble, orc::DOUBLE},
    {kDecimal, orc::DECIMAL},
    {kDate, orc::DATE},
    {kTime, orc::LONG, kLongType, "TIME"},
    {kTimestamp, orc::TIMESTAMP, kOrcUnitKey, "MICROS"},
    {kTimestampTz, orc::TIMESTAMP_INSTANT, kOrcUnitKey, "MICROS"},
    {kTimestampNs, orc::TIMESTAMP, kOrcUnitKey, "NANOS"},
    {kTimestampTzNs, orc::TIMESTAMP_INSTANT, kOrcUnitKey, "NANOS"},
    {kString, orc::STRING},
    {kUuid, orc::BINARY, kBinaryType, "UUID"},
    {kFixed, orc::BINARY, kBinaryType, "FIXED"},
    {kBinary, orc::BINARY, kBinaryType, "BINARY"},
    {kGeometry, orc::BINARY, kBinaryType, "GEOMETRY"},
    {kGeography, orc::BINARY, kBinaryType, "GEOGRAPHY"},
    {kVariant, orc::STRUCT, "iceberg.struct-type", "VARIANT"},
    {kStruct, orc::STRUCT},
    {kList, orc::LIST},
    {kMap, orc::MAP},
});

const Mapping& MappingOf(const Type& type) {
  return *std::ranges::find(kMappings, type.kind, &Mapping::kind);
}

std::unique_ptr<orc::Type> ToOrc(const Field& field);

std::unique_ptr<orc::Type> StructOf(const std::vector<Field>& fields) {
  std::unique_ptr<orc::Type> type = orc::createStructType();
  for (const Field& field : fields) type->addStructField(field.name, ToOrc(field));
  return type;
}

std::unique_ptr<orc::Type> BareType(const Type& type) {
  if (type.kind == kDecimal) return orc::createDecimalType(type.width, type.scale);
  if (type.kind == kStruct) return StructOf(type.fields);
  if (type.kind == kList) return orc::createListType(ToOrc(type.fields[0]));
  if (type.kind == kMap) return orc::createMapType(ToOrc(type.fields[0]), ToOrc(type.fields[1]));
  if (type.kind != kVariant) return orc::createPrimitiveType(MappingOf(type).stored);
  std::unique_ptr<orc::Type> parts = orc::createStructType();
  for (const char* name : {"metadata", "value"}) {
    parts->addStructField(name, orc::createPrimitiveType(orc::BINARY));
  }
  return parts;
}

std::unique_ptr<orc::Type> ToOrc(const Field& field) {
  std::unique_ptr<orc::Type> type = BareType(field.type);
  if (const Mapping& mapping = MappingOf(field.type); mapping.attribute != nullptr) {
    type->setAttribute(mapping.attribute, mapping.value);
  }
  if (field.type.kind == kFixed) {
    type->setAttribute("iceberg.length", std::to_string(field.type.width));
  }
  // Outside a table, Spark reads an instant only with this.
  if (field.type.kind == kTimestampTz) type->setAttribute("spark.sql.catalyst.type", "timestamp");
  type->setAttribute(kOrcIdKey, std::to_string(Number(field.id)));
  type->setAttribute("iceberg.required", field.required ? "true" : "false");
  return type;
}

// Fills one of ORC's batches with some rows of an array. Strings are lent, not copied.
class Filler {
 public:
  // `parents`, unless null, says in which rows the struct around the field is not null.
  Filler(const Field& field, const arrow::ArrayData& array, int64_t first, int64_t count,
         const char* parents, Batch& out)
      : field_(field), array_(array), first_(first), count_(count), out_(out) {
    out.resize(count);
    out.numElements = count;
    for (int64_t i = 0; i < count; ++i) {
      out.notNull[i] =
          static_cast<char>((parents == nullptr || parents[i] != 0) && !IsNullAt(array, first + i));
    }
    out.hasNulls = std::count(out.notNull.data(), out.notNull.data() + count, 0) > 0;
  }

  void Fill() const {
    const Type& type = field_.type;
    switch (MappingOf(type).stored) {
      case orc::BOOLEAN:
        return Copy(As<orc::LongVectorBatch>().data,
                    [&](int64_t row) { return BitAt(array_, 1, row); });
      case orc::FLOAT:
        return Copy(As<orc::DoubleVectorBatch>().data,
                    [&](int64_t row) { return array_.GetValues<float>(1)[row]; });
      case orc::DOUBLE:
        return Copy(As<orc::DoubleVectorBatch>().data,
                    [&](int64_t row) { return array_.GetValues<double>(1)[row]; });
      case orc::DECIMAL:
        return Decimals();
      case orc::TIMESTAMP:
      case orc::TIMESTAMP_INSTANT:
        return Timestamps();
      case orc::STRING:
      case orc::BINARY:
        return Strings();
      case orc::STRUCT:
        return Fields();
      case orc::LIST:
      case orc::MAP:
        return Entries();
      default:
        Copy(As<orc::LongVectorBatch>().data,
             [&](int64_t row) { return CountAt(array_, type, row); });
    }
  }

 private:
  template <typename T>
  T& As() const {
    return static_cast<T&>(out_);
  }

  void Copy(auto& values, const auto& value_at) const {
    for (int64_t i = 0; i < count_; ++i) values[i] = value_at(first_ + i);
  }

  void Decimals() const {
    const auto fill = [&](auto& batch, const auto& convert) {
      batch.precision = field_.type.width;
      batch.scale = field_.type.scale;
      Copy(batch.values, [&](int64_t row) { return convert(DecimalAt(array_, row)); });
    };
    if (field_.type.width <= 18) {
      fill(As<orc::Decimal64VectorBatch>(), [](Int128 it) { return static_cast<int64_t>(it); });
    } else {
      fill(As<orc::Decimal128VectorBatch>(), [](Int128 it) {
        return orc::Int128(static_cast<int64_t>(it >> 64), static_cast<uint64_t>(it));
      });
    }
  }

  void Timestamps() const {
    auto& batch = As<orc::TimestampVectorBatch>();
    const int64_t nanos_per_unit = field_.type.needs_v3() ? 1 : 1000;
    const int64_t per_second = 1000 * kMicrosPerSecond / nanos_per_unit;
    for (int64_t i = 0; i < count_; ++i) {
      const int64_t time = out_.notNull[i] != 0 ? CountAt(array_, field_.type, first_ + i) : 0;
      batch.data[i] = FloorDiv(time, per_second);
      batch.nanoseconds[i] = FloorMod(time, per_second) * nanos_per_unit;
      // ORC stores whole seconds rounded towards 1970, and so has no sign to give these.
      if (batch.data[i] == -1 && batch.nanoseconds[i] >= 1'000'000) {
        throw Unsupported(
            "cannot write {} to column {}: ORC cannot hold a time within the last second of 1969",
            ToText(time, field_.type), field_.name)
            .WithHint("set table property write.format.default to 'parquet' or 'avro'");
      }
    }
  }

  void Strings() const {
    auto& batch = As<orc::StringVectorBatch>();
    const int32_t width = FixedWidth(field_.type);
    for (int64_t i = 0; i < count_; ++i) {
      const std::string_view bytes =
          width > 0 ? FixedAt(array_, width, first_ + i) : BytesAt(array_, first_ + i);
      // ORC only reads them, and its statistics take a null pointer for no value.
      batch.data[i] = const_cast<char*>(bytes.empty() ? "" : bytes.data());
      batch.length[i] = std::ssize(bytes);
    }
  }

  void Fields() const {
    const Field part{.type = {kBinary}};
    for (size_t i = 0; i < array_.child_data.size(); ++i) {
      Filler(field_.type.kind == kVariant ? part : field_.type.fields[i], *array_.child_data[i],
             array_.offset + first_, count_, out_.notNull.data(),
             *As<orc::StructVectorBatch>().fields[i])
          .Fill();
    }
  }

  void Entries() const {
    const int64_t start = OffsetAt(array_, first_);
    const int64_t total = OffsetAt(array_, first_ + count_) - start;
    const bool is_list = field_.type.kind == kList;
    auto& offsets =
        is_list ? As<orc::ListVectorBatch>().offsets : As<orc::MapVectorBatch>().offsets;
    for (int64_t i = 0; i <= count_; ++i) offsets[i] = OffsetAt(array_, first_ + i) - start;
    for (int64_t i = 0; i < count_; ++i) {
      // ORC would write them, and give them to the rows that follow.
      if (out_.notNull[i] == 0 && offsets[i] != offsets[i + 1]) {
        throw Invalid("cannot write to column {}: a NULL has entries", field_.name);
      }
    }
    const std::vector<Field>& fields = field_.type.fields;
    const arrow::ArrayData& entries = *array_.child_data[0];
    if (is_list) {
      return Filler(fields[0], entries, start, total, nullptr, *As<orc::ListVectorBatch>().elements)
          .Fill();
    }
    const auto& maps = As<orc::MapVectorBatch>();
    for (size_t i = 0; i < 2; ++i) {
      Filler(fields[i], *entries.child_data[i], entries.offset + start, total, nullptr,
             i == 0 ? *maps.keys : *maps.elements)
          .Fill();
    }
  }

  const Field& field_;
  const arrow::ArrayData& array_;
  int64_t first_;
  int64_t count_;
  Batch& out_;
};

orc::WriterOptions OptionsOf(const Properties& properties) {
  using Choice = std::pair<std::string_view, orc::CompressionKind>;
  constexpr auto kCodecs = std::to_array<Choice>({{"none", orc::CompressionKind_NONE},
                                                  {"zlib", orc::CompressionKind_ZLIB},
                                                  {"snappy", orc::CompressionKind_SNAPPY},
                                                  {"lz4", orc::CompressionKind_LZ4},
                                                  {"zstd", orc::CompressionKind_ZSTD}});
  const std::string name = GetText(properties, property::kOrcCodec);
  const auto* codec = std::ranges::find(kCodecs, name, &Choice::first);
  if (codec == kCodecs.end()) {
    throw Unsupported("table property {} cannot be '{}': that codec is only read",
                      property::kOrcCodec.name, name);
  }
  orc::WriterOptions options;
  options.setCompression(codec->second)
      .setCompressionStrategy(GetText(properties, property::kOrcStrategy) == "speed"
                                  ? orc::CompressionStrategy_SPEED
                                  : orc::CompressionStrategy_COMPRESSION)
      .setStripeSize(GetInteger(properties, property::kOrcStripeSize))
      .setDictionaryKeySizeThreshold(0.8);
  return options;
}

// Gives the bytes of one ORC file to `append`, with a seal whose spans are of one size.
class OrcWriter {
 public:
  OrcWriter(const std::vector<Field>& fields, const orc::WriterOptions& options,
            std::function<void(std::string_view)> append)
      : fields_(fields),
        append_(std::move(append)),
        type_(StructOf(fields)),
        output_(MakeOrcOutput([this](std::string_view bytes) {
          if (!end_) return PutData(bytes);
          end_->append(bytes);
        })) {
    Guard([&] {
      writer_ = orc::createWriter(*type_, output_.get(), options);
      batch_ = writer_->createRowBatch(1);
    });
  }

  void Write(const Rows& rows) {
    auto& root = static_cast<orc::StructVectorBatch&>(*batch_);
    for (const auto& batch : rows.batches()) {
      const int64_t count = batch->num_rows();
      root.resize(count);
      root.numElements = count;
      std::fill_n(root.notNull.data(), count, 1);
      for (int i = 0; i < batch->num_columns(); ++i) {
        Filler(fields_[i], *batch->column_data(i), 0, count, nullptr, *root.fields[i]).Fill();
      }
      Guard([&] { writer_->add(root); });
    }
  }

  void Close() {
    const std::string& held = end_.emplace();
    Guard([&] { writer_->close(); });
    const std::string_view end = held;
    const std::string_view tail = end.substr(end.size() - OrcTailSize(end));
    PutData(end.substr(0, end.size() - tail.size()));
    append_(MakeSeal(seal_entries_ + SealEntry(span_size_, span_crc_), tail).append(tail));
  }

 private:
  static constexpr size_t kSpanSize = 64 << 10;

  void PutData(std::string_view bytes) {
    append_(bytes);
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, kSpanSize - span_size_);
      bytes.remove_prefix(part.size());
      span_crc_ = Crc32(part, span_crc_);
      span_size_ += part.size();
      if (span_size_ == kSpanSize) {
        seal_entries_ += SealEntry(std::exchange(span_size_, 0), std::exchange(span_crc_, 0));
      }
    }
  }

  static void Guard(const std::function<void()>& work) {
    try {
      work();
    } catch (const Error&) {
      throw;
    } catch (const std::exception& failure) {
      throw Error(ErrorCode::kIo, "cannot write an ORC file: {}", failure.what());
    }
  }

  const std::vector<Field>& fields_;
  std::function<void(std::string_view)> append_;
  std::string seal_entries_;
  size_t span_size_ = 0;  // of the span that has no entry yet
  uint32_t span_crc_ = 0;
  std::optional<std::string> end_;  // what closing writes: the last stripe, and the tail
  std::unique_ptr<orc::Type> type_;
  std::unique_ptr<orc::OutputStream> output_;
  std::unique_ptr<orc::Writer> writer_;
  std::unique_ptr<Batch> batch_;
};

class OrcFile final : public GroupFile {
 public:
  OrcFile(const GroupEncoder& encoder, PendingFiles& files, const std::string& location,
          Partition partition, const std::vector<Field>& fields, const orc::WriterOptions& options)
      : GroupFile(encoder, files, location, std::move(partition)),
        writer_(fields, options, [this](std::string_view bytes) { Put(bytes); }) {}

 private:
  void PutGroup(const Rows& rows, const EncodedGroup& /*group*/) override { writer_.Write(rows); }
  void PutEnd() override { writer_.Close(); }

  OrcWriter writer_;
};

// The library cannot join stripes that were encoded apart. So a piece is only summaries and an
// estimate of size, and the file encodes the rows as they are appended.
class OrcEncoder final : public GroupEncoder {
 public:
  OrcEncoder(const Schema& schema, const Properties& properties, MetricsModes modes)
      : GroupEncoder(kOrc, schema, std::move(modes)),
        options_(OptionsOf(properties)),
        empty_size_(SizeOf({})) {}

  EncodedPiece EncodePiece(const Rows& rows, size_t /*number*/) const override {
    const Rows sample = Rows(rows).TakeFront(std::max<int64_t>(rows.CountWithin(kSampleBytes), 1));
    const Int128 size = Int128{SizeOf(sample) - empty_size_} * rows.bytes() / sample.bytes();
    return {.summaries = Summaries(rows), .size = std::max<int64_t>(static_cast<int64_t>(size), 1)};
  }

  int64_t empty_file_size() const override { return empty_size_; }

  std::unique_ptr<GroupFile> NewFile(PendingFiles& files, const std::string& location,
                                     Partition partition) const override {
    return std::make_unique<OrcFile>(*this, files, location, std::move(partition), fields(),
                                     options_);
  }

 private:
  int64_t SizeOf(const Rows& rows) const {
    int64_t size = 0;
    OrcWriter writer(fields(), options_,
                     [&](std::string_view bytes) { size += std::ssize(bytes); });
    writer.Write(rows);
    writer.Close();
    return size;
  }

  orc::WriterOptions options_;
  int64_t empty_size_;
};

}  // namespace

std::unique_ptr<GroupEncoder> MakeOrcEncoder(const Schema& schema, const Properties& properties,
                                             MetricsModes modes) {
  return std::make_unique<OrcEncoder>(schema, properties, std::move(modes));
}

}  // namespace bergy
