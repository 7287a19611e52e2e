#include "iceberg/codec/variant.h"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include "base/error.h"
#include "base/utf8_check.h"

namespace bergy {
namespace {

using enum Type::Kind;

enum Basic : uint8_t { kPrimitive, kShortString, kObject, kArray };

struct Primitive {
  Type::Kind kind;
  size_t size;  // of what follows the header, and a decimal's scale; of a length for bytes
};

// By the id in a value's header.
constexpr auto kPrimitives = std::to_array<Primitive>(
    {{kUnknown, 0},  {kBoolean, 0}, {kBoolean, 0},     {kLong, 1},          {kLong, 2},
     {kLong, 4},     {kLong, 8},    {kDouble, 8},      {kDecimal, 4},       {kDecimal, 8},
     {kDecimal, 16}, {kDate, 4},    {kTimestampTz, 8}, {kTimestamp, 8},     {kFloat, 4},
     {kBinary, 4},   {kString, 4},  {kTime, 8},        {kTimestampTzNs, 8}, {kTimestampNs, 8},
     {kUuid, 16}});
constexpr uint8_t kTrueId = 1;
constexpr uint8_t kFalseId = 2;
constexpr size_t kLongestShortString = 63;

std::string_view Slice(std::string_view bytes, size_t start, size_t size) {
  if (start > bytes.size() || size > bytes.size() - start) throw Corrupt("a variant is cut short");
  return bytes.substr(start, size);
}

size_t Unsigned(std::string_view bytes, size_t start, size_t size) {
  uint32_t value = 0;
  std::memcpy(&value, Slice(bytes, start, size).data(), size);
  return value;
}

Int128 Signed(std::string_view bytes) {
  return LoadBigEndian(std::string(bytes.rbegin(), bytes.rend()));
}

void Append(std::string& out, Int128 value, size_t size) {
  out += LittleEndianBytes(value).substr(0, size);
}

size_t WidthOf(size_t value) {
  if (!std::in_range<uint32_t>(value)) throw Invalid("a variant is larger than 4 GB");
  return std::max<size_t>((std::bit_width(value) + 7) / 8, 1);
}

std::string Text(std::string_view bytes) {
  if (!IsUtf8(bytes)) throw Corrupt("a variant holds text that is not UTF-8");
  return std::string(bytes);
}

class Dictionary {
 public:
  explicit Dictionary(std::string_view bytes) : bytes_(bytes) {
    const size_t header = Unsigned(bytes, 0, 1);
    if ((header & 0xF) != 1) throw Unsupported("variant version {} is not supported", header & 0xF);
    width_ = (header >> 6) + 1;
    count_ = Unsigned(bytes, 1, width_);
  }

  size_t size() const { return Slice(bytes_, 0, Offset(count_)).size(); }

  std::string Key(size_t id) const {
    if (id >= count_) throw Corrupt("a variant has a key that its dictionary lacks");
    return Text(Slice(bytes_, Offset(id), Offset(id + 1) - Offset(id)));
  }

 private:
  size_t Offset(size_t id) const {
    return 1 + (count_ + 2) * width_ + Unsigned(bytes_, 1 + (id + 1) * width_, width_);
  }

  std::string_view bytes_;
  size_t width_ = 1;
  size_t count_ = 0;
};

std::vector<size_t> KeyOrder(const Variant& variant) {
  std::vector<size_t> order(variant.items.size());
  std::iota(order.begin(), order.end(), 0);
  if (variant.kind == kStruct)
    std::ranges::sort(order, {}, [&](size_t i) -> const std::string& { return variant.keys[i]; });
  return order;
}

class Decoder {
 public:
  Decoder(std::string_view metadata, size_t size) : dictionary_(metadata), unread_(size) {}

  Variant Value(std::string_view bytes, int depth) {
    if (depth > kDeepestVariant) throw Corrupt("a variant nests deeper than {}", kDeepestVariant);
    const size_t header = Unsigned(bytes, 0, 1);
    Spend(1);
    switch (header & 3) {
      case kPrimitive:
        return Scalar(header >> 2, bytes.substr(1));
      case kShortString:
        Spend(header >> 2);
        return {kString, Text(Slice(bytes, 1, header >> 2))};
      default:
        return Container((header & 3) == kObject, header >> 2, bytes.substr(1), depth);
    }
  }

 private:
  // Offsets that point at one value many times could make a small variant endless.
  void Spend(size_t bytes) {
    if (bytes > unread_) throw Corrupt("a variant's values overlap, or are cut short");
    unread_ -= bytes;
  }

  Variant Scalar(size_t id, std::string_view bytes) {
    if (id >= kPrimitives.size()) throw Unsupported("variant type {} is not supported", id);
    const auto [kind, size] = kPrimitives[id];
    const std::string_view data = Slice(bytes, kind == kDecimal ? 1 : 0, size);
    switch (kind) {
      case kUnknown:
        return {};
      case kBoolean:
        return {kind, Literal(id == kTrueId)};
      case kFloat:
        return {kind, double{LoadLittleEndian<float>(data)}};
      case kDouble:
        return {kind, LoadLittleEndian<double>(data)};
      case kDecimal: {
        const auto scale = static_cast<int32_t>(Unsigned(bytes, 0, 1));
        if (scale > 38 || Signed(data) >= PowerOfTen(38) || Signed(data) <= -PowerOfTen(38))
          throw Corrupt("a variant holds a decimal of more than 38 digits");
        return {kind, Signed(data), scale};
      }
      case kUuid:
        return {kind, data};
      case kBinary:
      case kString: {
        const std::string_view text = Slice(bytes, size, Unsigned(data, 0, size));
        Spend(text.size());
        return {kind, kind == kString ? Text(text) : std::string(text)};
      }
      default:
        return {kind, static_cast<int64_t>(Signed(data))};
    }
  }

  Variant Container(bool is_object, size_t flags, std::string_view bytes, int depth) {
    const size_t count_width = (flags >> (is_object ? 4 : 2) & 1) != 0 ? 4 : 1;
    const size_t id_width = is_object ? (flags >> 2 & 3) + 1 : 0;
    const size_t offset_width = (flags & 3) + 1;
    const size_t count = Unsigned(bytes, 0, count_width);
    const size_t offsets = count_width + count * id_width;
    const auto offset = [&](size_t i) {
      return Unsigned(bytes, offsets + i * offset_width, offset_width);
    };
    const std::string_view values =
        Slice(bytes, offsets + (count + 1) * offset_width, offset(count));
    Variant stored{is_object ? kStruct : kList};
    for (size_t i = 0; i < count; ++i) {
      if (is_object)
        stored.keys.push_back(
            dictionary_.Key(Unsigned(bytes, count_width + i * id_width, id_width)));
      stored.items.push_back(Value(values.substr(std::min(offset(i), values.size())), depth + 1));
    }
    if (std::ranges::is_sorted(stored.keys)) return stored;
    Variant sorted{kStruct};
    for (const size_t i : KeyOrder(stored)) {
      sorted.items.push_back(std::move(stored.items[i]));
      sorted.keys.push_back(std::move(stored.keys[i]));
    }
    return sorted;
  }

  Dictionary dictionary_;
  size_t unread_;
};

class Encoder {
 public:
  explicit Encoder(const Variant& root) {
    AddKeys(root, 0);
    size_t next = 0;
    for (auto& [key, id] : ids_) id = next++;
  }

  std::string Metadata() const {
    std::string keys;
    for (const auto& [key, id] : ids_) keys += key;
    const size_t width = WidthOf(std::max(keys.size(), ids_.size()));
    constexpr size_t kSorted = 1 << 4;
    std::string out(1, static_cast<char>(1 | (ids_.empty() ? 0 : kSorted) | (width - 1) << 6));
    Append(out, ids_.size(), width);
    size_t offset = 0;
    Append(out, offset, width);
    for (const auto& [key, id] : ids_) Append(out, offset += key.size(), width);
    return out + keys;
  }

  void Value(const Variant& variant, std::string& out) const {
    if (variant.kind == kStruct || variant.kind == kList) return Container(variant, out);
    const Literal& value = variant.value;
    const auto header = [&](size_t id, Basic basic = kPrimitive) {
      out += static_cast<char>(id << 2 | basic);
    };
    if (variant.kind == kBoolean) return header(value.boolean() ? kTrueId : kFalseId);
    if (variant.kind == kString && value.bytes().size() <= kLongestShortString) {
      header(value.bytes().size(), kShortString);
      out += value.bytes();
      return;
    }
    const auto* form = std::ranges::find_if(
        kPrimitives, [&](const Primitive& candidate) { return Holds(candidate, variant); });
    if (form == kPrimitives.end())
      throw Invalid("a variant cannot hold this {}", ToString(Type{variant.kind}));
    header(form - kPrimitives.begin());
    if (const auto* bytes = value.If<std::string>()) {
      if (variant.kind != kUuid) Append(out, bytes->size(), form->size);
      out += *bytes;
    } else if (const auto* real = value.If<double>()) {
      out += variant.kind == kFloat ? LittleEndianBytes(static_cast<float>(*real))
                                    : LittleEndianBytes(*real);
    } else if (variant.kind == kDecimal) {
      Append(out, variant.scale, 1);
      Append(out, value.unscaled(), form->size);
    } else if (variant.kind != kUnknown) {
      Append(out, value.integer(), form->size);
    }
  }

 private:
  static bool Holds(const Primitive& form, const Variant& variant) {
    if (form.kind != variant.kind) return false;
    if (form.kind == kDecimal) {
      const int digits = form.size == 4 ? 9 : form.size == 8 ? 18 : 38;
      const Int128 unscaled = variant.value.unscaled();
      return variant.scale <= digits && std::max(unscaled, -unscaled) < PowerOfTen(digits);
    }
    return form.kind != kLong || ShortestDecimalBytes(variant.value.integer()).size() <= form.size;
  }

  void AddKeys(const Variant& variant, int depth) {
    if (depth > kDeepestVariant) throw Invalid("a variant nests deeper than {}", kDeepestVariant);
    for (const std::string& key : variant.keys) ids_.emplace(key, 0);
    for (const Variant& item : variant.items) AddKeys(item, depth + 1);
  }

  void Container(const Variant& variant, std::string& out) const {
    const bool is_object = variant.kind == kStruct;
    std::string values;
    std::vector<size_t> ids;
    std::vector<size_t> offsets = {0};
    for (const size_t i : KeyOrder(variant)) {
      Value(variant.items[i], values);
      offsets.push_back(values.size());
      if (!is_object) continue;
      const size_t id = ids_.at(variant.keys[i]);
      if (!ids.empty() && ids.back() == id)
        throw Invalid("an object has the key '{}' twice", variant.keys[i]);
      ids.push_back(id);
    }
    const size_t large = variant.items.size() > UINT8_MAX ? 1 : 0;
    const size_t id_width = WidthOf(ids.empty() ? 0 : ids.back());
    const size_t offset_width = WidthOf(values.size());
    const size_t flags = (is_object ? large << 4 | (id_width - 1) << 2 : large << 2);
    out += static_cast<char>((flags | (offset_width - 1)) << 2 | (is_object ? kObject : kArray));
    Append(out, variant.items.size(), large != 0 ? 4 : 1);
    for (const size_t id : ids) Append(out, id, id_width);
    for (const size_t offset : offsets) Append(out, offset, offset_width);
    out += values;
  }

  std::map<std::string_view, size_t> ids_;
};

}  // namespace

size_t VariantMetadataSize(std::string_view bytes) { return Dictionary(bytes).size(); }

Variant DecodeVariant(std::string_view metadata, std::string_view value) {
  return Decoder(metadata, value.size()).Value(value, 0);
}

Variant DecodeVariant(std::string_view bytes) {
  const size_t size = VariantMetadataSize(bytes);
  return DecodeVariant(bytes.substr(0, size), bytes.substr(size));
}

std::string EncodeVariant(const Variant& variant) {
  const Encoder encoder(variant);
  std::string bytes = encoder.Metadata();
  encoder.Value(variant, bytes);
  return bytes;
}

}  // namespace bergy
