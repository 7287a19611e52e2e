#include "upkeep/compact/remote_values.h"

#include <bit>
#include <map>
#include <type_traits>

#include "base/bytes.h"
#include "base/error.h"
#include "iceberg/codec/avro.h"
#include "iceberg/codec/compression.h"

namespace bergy {
namespace {

constexpr std::string_view kHeader = "bergy task " BERGY_VERSION "\n";

// Each value's members, listed once for both directions. `each` is an Encoder or a Decoder.
template <typename Codec, typename Value>
void Members(Codec& each, Value& v) {
  using T = std::remove_const_t<Value>;
  if constexpr (std::is_same_v<T, ColumnMetrics>) {
    each(v.id, v.size, v.values, v.nulls, v.nans, v.lower, v.upper);
  } else if constexpr (std::is_same_v<T, ContentFile>) {
    each(v.content, v.path, v.format, v.partition.spec_id, v.partition.values, v.record_count,
         v.size, v.metrics, v.key_metadata, v.split_offsets, v.equality_ids, v.sort_order_id,
         v.first_row_id, v.referenced_data_file, v.content_offset, v.content_size);
  } else if constexpr (std::is_same_v<T, ManifestEntry>) {
    each(v.status, v.snapshot_id, v.sequence_number, v.file_sequence_number, v.file);
  } else if constexpr (std::is_same_v<T, ScanTask>) {
    each(v.data, v.deletes, v.number);
  } else if constexpr (std::is_same_v<T, SortField>) {
    each(v.source_id, v.transform.kind, v.transform.width, v.descending, v.nulls_first);
  } else if constexpr (std::is_same_v<T, RewriteRecipe>) {
    each(v.table_uuid, v.format_version, v.branch, v.snapshot_id, v.sequence_number, v.schema_id,
         v.spec_id, v.order, v.z_order, v.target_size);
  } else if constexpr (std::is_same_v<T, RewriteGroup>) {
    each(v.recipe, v.inputs);
  } else if constexpr (std::is_same_v<T, ScanShare>) {
    each(v.table_uuid, v.snapshot_id, v.schema_id, v.columns, v.condition, v.time_zone, v.now,
         v.tasks);
  } else if constexpr (std::is_same_v<T, WrittenShare>) {
    each(v.table_uuid, v.schema_id, v.files);
  } else {
    each(v.group, v.outputs, v.rows.bytes, v.rows.location);
  }
}

enum class LiteralKind : uint8_t { kNull, kBoolean, kInteger, kReal, kDecimal, kBytes };

class Encoder {
 public:
  template <typename... Values>
  void operator()(const Values&... values) {
    (Put(values), ...);
  }

  std::string Finish() const { return out_ + LittleEndianBytes(Crc32(out_)); }

 private:
  template <typename T>
  void Put(const T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      avro::PutLong(out_, static_cast<int64_t>(value));
    } else {
      Members(*this, value);
    }
  }

  template <typename T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }

  template <typename T>
  void Put(const std::vector<T>& values) {
    Put(values.size());
    for (const T& value : values) Put(value);
  }

  void Put(const std::string& bytes) { avro::PutBytes(out_, bytes); }

  // Many tasks share a delete file, and a scan reads it once only if they share its entry.
  void Put(const SharedEntry& entry) {
    const auto [place, is_new] = shared_.try_emplace(entry, shared_.size());
    Put(place->second);
    if (is_new) Put(*entry);
  }

  void Put(const Literal& value) {
    using enum LiteralKind;
    if (value.is_null()) return Put(kNull);
    if (const auto* flag = value.If<bool>()) return (*this)(kBoolean, *flag);
    if (const auto* integer = value.If<int64_t>()) return (*this)(kInteger, *integer);
    if (const auto* real = value.If<double>()) return (*this)(kReal, std::bit_cast<int64_t>(*real));
    if (const auto* unscaled = value.If<Int128>()) {
      return (*this)(kDecimal, ShortestDecimalBytes(*unscaled));
    }
    (*this)(kBytes, value.bytes());
  }

  std::string out_{kHeader};
  std::map<SharedEntry, size_t> shared_;
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : in_(Checked(bytes)) {}

  template <typename... Values>
  void operator()(Values&... values) {
    (Get(values), ...);
  }

  template <typename T>
  T Whole() {
    T value = Next<T>();
    if (in_.remaining() > 0) throw Corrupt("these bytes are another step's value");
    return value;
  }

 private:
  static std::string_view Checked(std::string_view bytes) {
    if (!bytes.starts_with(kHeader) || bytes.size() < kHeader.size() + 4) {
      throw Corrupt("these bytes are not a task's, or are from another release");
    }
    const std::string_view body = bytes.substr(0, bytes.size() - 4);
    if (Crc32(body) != LoadLittleEndian<uint32_t>(bytes.substr(body.size()))) {
      throw Corrupt("these bytes of a task are damaged");
    }
    return body.substr(kHeader.size());
  }

  template <typename T>
  T Next() {
    T value{};
    Get(value);
    return value;
  }

  template <typename T>
  void Get(T& value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(in_.Long());
    } else {
      Members(*this, value);
    }
  }

  template <typename T>
  void Get(std::optional<T>& value) {
    if (Next<bool>()) value = Next<T>();
  }

  template <typename T>
  void Get(std::vector<T>& values) {
    for (auto left = Next<size_t>(); left > 0; --left) values.push_back(Next<T>());
  }

  void Get(std::string& bytes) { bytes = in_.Bytes(); }

  void Get(SharedEntry& entry) {
    const auto index = Next<size_t>();
    if (index > shared_.size()) throw Corrupt("these bytes of a task are damaged");
    if (index == shared_.size()) {
      shared_.push_back(std::make_shared<const ManifestEntry>(Next<ManifestEntry>()));
    }
    entry = shared_[index];
  }

  void Get(Literal& value) {
    using enum LiteralKind;
    const auto kind = Next<LiteralKind>();
    if (kind == kBoolean) value = Literal(Next<bool>());
    if (kind == kInteger) value = Next<int64_t>();
    if (kind == kReal) value = std::bit_cast<double>(Next<int64_t>());
    if (kind == kDecimal) value = LoadBigEndian(Next<std::string>());
    if (kind == kBytes) value = Next<std::string>();
  }

  avro::Decoder in_;
  std::vector<SharedEntry> shared_;
};

template <typename T>
std::string Encode(const T& value) {
  Encoder encoder;
  encoder(value);
  return encoder.Finish();
}

}  // namespace

std::string Serialize(const ScanShare& share) { return Encode(share); }
std::string Serialize(const WrittenShare& share) { return Encode(share); }
std::string Serialize(const RewriteGroup& group) { return Encode(group); }
std::string Serialize(const RewrittenGroup& group) { return Encode(group); }

ScanShare ParseScanShare(std::string_view bytes) { return Decoder(bytes).Whole<ScanShare>(); }

WrittenShare ParseWrittenShare(std::string_view bytes) {
  return Decoder(bytes).Whole<WrittenShare>();
}

RewriteGroup ParseRewriteGroup(std::string_view bytes) {
  return Decoder(bytes).Whole<RewriteGroup>();
}

RewrittenGroup ParseRewrittenGroup(std::string_view bytes) {
  return Decoder(bytes).Whole<RewrittenGroup>();
}

}  // namespace bergy
