#include "iceberg/codec/variant.h"

#include <algorithm>
#include <array>
#include <cstring>
#include <numeric>
#include <span>
#include <utility>

#include "base/decimal_text.h"
#include "base/error.h"
#include "base/utf8_check.h"

namespace bergy {
namespace {

using enum Type::Kind;

enum Basic : uint8_t { kPrimitive, kShortString, kBasicObject, kBasicArray };

struct Primitive {
  Type::Kind kind;
  size_t size;  // of what follows the header, and a decimal's scale; of a length for bytes
};

// By the id in a value's header.
constexpr auto kPrimitives = std::to_array<Primitive>(
    {{kUnknown, 0},          {kBoolean, 0},          {kBoolean, 0},
     {Type::Kind::kLong, 1}, {Type::Kind::kLong, 2}, {Type::Kind::kLong, 4},
     {Type::Kind::kLong, 8}, {kDouble, 8},           {kDecimal, 4},
     {kDecimal, 8},          {kDecimal, 16},         {kDate, 4},
     {kTimestampTz, 8},      {kTimestamp, 8},        {kFloat, 4},
     {kBinary, 4},           {kString, 4},           {kTime, 8},
     {kTimestampTzNs, 8},    {kTimestampNs, 8},      {kUuid, 16}});
constexpr uint8_t kTrueId = 1;
constexpr uint8_t kFalseId = 2;
constexpr uint8_t kFirstIntegerId = 3;
constexpr uint8_t kStringId = 16;
constexpr size_t kLongestShortString = 63;
constexpr size_t kSlack = 16;  // after a writer's buffers, so that short copies have one size

const Primitive& PrimitiveOf(size_t id) {
  if (id >= kPrimitives.size()) throw Unsupported("variant type {} is not supported", id);
  return kPrimitives[id];
}

std::string_view Slice(std::string_view bytes, size_t start, size_t size) {
  if (start > bytes.size() || size > bytes.size() - start) throw Corrupt("a variant is cut short");
  return bytes.substr(start, size);
}

size_t Unsigned(std::string_view bytes, size_t start, size_t size) {
  const std::string_view digits = Slice(bytes, start, size);
  size_t value = 0;
  for (size_t i = size; i-- > 0;) value = value << 8 | static_cast<uint8_t>(digits[i]);
  return value;
}

Int128 Signed(std::string_view bytes) {
  Int128 value = static_cast<int8_t>(bytes.back()) < 0 ? -1 : 0;
  std::memcpy(&value, bytes.data(), bytes.size());
  return value;
}

void Append(std::string& out, Int128 value, size_t size) {
  out.append(reinterpret_cast<const char*>(&value), size);
}

char* Put(char* out, size_t value, size_t size) {
  for (; size > 0; --size, value >>= 8) *out++ = static_cast<char>(value);
  return out;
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

  std::string_view Key(size_t id) const {
    if (id >= count_) throw Corrupt("a variant has a key that its dictionary lacks");
    return Slice(bytes_, Offset(id), Offset(id + 1) - Offset(id));
  }

 private:
  size_t Offset(size_t id) const {
    return 1 + (count_ + 2) * width_ + Unsigned(bytes_, 1 + (id + 1) * width_, width_);
  }

  std::string_view bytes_;
  size_t width_ = 1;
  size_t count_ = 0;
};

// The layout of an object or an array.
class Container {
 public:
  explicit Container(std::string_view value) : bytes_(value.substr(1)) {
    const size_t header = Unsigned(value, 0, 1);
    const size_t flags = header >> 2;
    const bool is_object = (header & 3) == kBasicObject;
    ids_ = (flags >> (is_object ? 4 : 2) & 1) != 0 ? 4 : 1;
    id_width_ = is_object ? (flags >> 2 & 3) + 1 : 0;
    offset_width_ = (flags & 3) + 1;
    count_ = Unsigned(bytes_, 0, ids_);
    offsets_ = ids_ + count_ * id_width_;
    values_ = Slice(bytes_, offsets_ + (count_ + 1) * offset_width_, Offset(count_));
  }

  size_t count() const { return count_; }
  size_t size() const { return 1 + (values_.end() - bytes_.begin()); }
  size_t Id(size_t i) const { return Unsigned(bytes_, ids_ + i * id_width_, id_width_); }

  // With any that follow it.
  std::string_view Value(size_t i) const {
    return values_.substr(std::min(Offset(i), values_.size()));
  }

 private:
  size_t Offset(size_t i) const {
    return Unsigned(bytes_, offsets_ + i * offset_width_, offset_width_);
  }

  std::string_view bytes_;
  std::string_view values_;
  size_t count_ = 0;
  size_t ids_ = 0;  // where they start
  size_t offsets_ = 0;
  size_t id_width_ = 0;
  size_t offset_width_ = 0;
};

class VariantDecoder {
 public:
  VariantDecoder(std::string_view metadata, size_t size) : dictionary_(metadata), unread_(size) {}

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
        return Nested((header & 3) == kBasicObject, Container(bytes), depth);
    }
  }

  void Shape(std::string_view bytes, int depth, std::string& out) {
    if (depth <= kDeepestVariant && IsVariantContainer(bytes)) {
      Spend(1);
      const bool is_object = (bytes[0] & 3) == kBasicObject;
      const Container container(bytes);
      out += static_cast<char>(is_object ? kStruct : kList);
      Append(out, container.count(), 4);
      for (size_t i = 0; i < container.count(); ++i) {
        if (is_object) Append(out, container.Id(i), 4);
        Shape(container.Value(i), depth + 1, out);
      }
      return;
    }
    const Variant value = Value(bytes, depth);
    out += static_cast<char>(value.kind);
    if (value.kind != kDecimal) return;
    const std::string digits = FormatDecimal(value.value.unscaled(), 0);
    Append(out, value.scale, 1);
    out += digits[0] == '-' ? '-' : '+';
    Append(out, digits.size(), 1);
    Append(out, digits.find_last_not_of('0'), 1);
  }

 private:
  // Offsets that point at one value many times could make a small variant endless.
  void Spend(size_t bytes) {
    if (bytes > unread_) throw Corrupt("a variant's values overlap, or are cut short");
    unread_ -= bytes;
  }

  Variant Scalar(size_t id, std::string_view bytes) {
    const auto [kind, size] = PrimitiveOf(id);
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
        if (scale > kMostDigits || Signed(data) >= PowerOfTen(kMostDigits) ||
            Signed(data) <= -PowerOfTen(kMostDigits))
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

  Variant Nested(bool is_object, const Container& container, int depth) {
    Variant stored{is_object ? kStruct : kList};
    stored.items.reserve(std::min<size_t>(container.count(), 16));
    stored.keys.reserve(is_object ? stored.items.capacity() : 0);
    for (size_t i = 0; i < container.count(); ++i) {
      if (is_object) stored.keys.push_back(Text(dictionary_.Key(container.Id(i))));
      stored.items.push_back(Value(container.Value(i), depth + 1));
    }
    if (std::ranges::is_sorted(stored.keys)) return stored;
    std::vector<size_t> order(stored.items.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, {}, [&](size_t i) -> const std::string& { return stored.keys[i]; });
    Variant sorted{kStruct};
    for (const size_t i : order) {
      sorted.items.push_back(std::move(stored.items[i]));
      sorted.keys.push_back(std::move(stored.keys[i]));
    }
    return sorted;
  }

  Dictionary dictionary_;
  size_t unread_;
};

bool Holds(const Primitive& form, const Variant& variant) {
  if (form.kind != variant.kind) return false;
  if (form.kind == kDecimal) {
    const int digits = form.size == 4 ? 9 : form.size == 8 ? 18 : kMostDigits;
    const Int128 unscaled = variant.value.unscaled();
    return variant.scale <= digits && std::max(unscaled, -unscaled) < PowerOfTen(digits);
  }
  return true;
}

char Header(size_t id, Basic basic) { return static_cast<char>(id << 2 | basic); }

// Of any kind but a string or an integer.
void AppendPrimitive(const Variant& variant, std::string& out) {
  const Literal& value = variant.value;
  if (variant.kind == kBoolean) {
    out += Header(value.boolean() ? kTrueId : kFalseId, kPrimitive);
    return;
  }
  const auto* form = std::ranges::find_if(
      kPrimitives, [&](const Primitive& candidate) { return Holds(candidate, variant); });
  if (form == kPrimitives.end())
    throw Invalid("a variant cannot hold this {}", ToString(Type{variant.kind}));
  out += Header(form - kPrimitives.begin(), kPrimitive);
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

size_t CountWidth(size_t count) { return count > UINT8_MAX ? 4 : 1; }

// Writes the header and the count of an object or an array.
char* StartContainer(char* out, size_t count, size_t id_width, size_t offset_width) {
  const size_t large = CountWidth(count) / 4;
  const size_t flags = id_width > 0 ? large << 4 | (id_width - 1) << 2 : large << 2;
  *out++ = Header(flags | (offset_width - 1), id_width > 0 ? kBasicObject : kBasicArray);
  return Put(out, count, CountWidth(count));
}

// Of the value that these bytes start with.
size_t ValueSize(std::string_view bytes) {
  if (IsVariantContainer(bytes)) return Container(bytes).size();
  const size_t header = Unsigned(bytes, 0, 1);
  if ((header & 3) == kShortString) return 1 + (header >> 2);
  const auto [kind, size] = PrimitiveOf(header >> 2);
  return 1 + size + (kind == kDecimal ? 1 : 0) +
         (kind == kString || kind == kBinary ? Unsigned(bytes, 1, size) : 0);
}

}  // namespace

size_t VariantMetadataSize(std::string_view bytes) { return Dictionary(bytes).size(); }

Variant DecodeVariant(std::string_view metadata, std::string_view value) {
  return VariantDecoder(metadata, value.size()).Value(value, 0);
}

Variant DecodeVariant(std::string_view bytes) {
  const size_t size = VariantMetadataSize(bytes);
  return DecodeVariant(bytes.substr(0, size), bytes.substr(size));
}

std::optional<std::string_view> VariantMember(std::string_view metadata, std::string_view value,
                                              std::string_view key) {
  if ((Unsigned(value, 0, 1) & 3) != kBasicObject) return std::nullopt;
  const Dictionary dictionary(metadata);
  const Container object(value);
  // Not every writer sorts them.
  for (size_t i = 0; i < object.count(); ++i) {
    if (dictionary.Key(object.Id(i)) == key) return object.Value(i);
  }
  return std::nullopt;
}

std::optional<std::string_view> VariantElement(std::string_view value, size_t index) {
  if ((Unsigned(value, 0, 1) & 3) != kBasicArray) return std::nullopt;
  const Container array(value);
  return index < array.count() ? std::optional(array.Value(index)) : std::nullopt;
}

bool IsVariantContainer(std::string_view value) {
  return (Unsigned(value, 0, 1) & 3) >= kBasicObject;
}

Type::Kind VariantKind(std::string_view value) {
  const size_t header = Unsigned(value, 0, 1);
  if ((header & 3) == kPrimitive) return PrimitiveOf(header >> 2).kind;
  return (header & 3) == kShortString ? kString : (header & 3) == kBasicObject ? kStruct : kList;
}

void ListVariantItems(std::string_view metadata, std::string_view container,
                      std::vector<VariantItem>& items) {
  const Dictionary dictionary(metadata);
  const Container layout(container);
  const bool is_object = VariantKind(container) == kStruct;
  items.clear();
  size_t size = 0;
  for (size_t i = 0; i < layout.count(); ++i) {
    const std::string_view value = layout.Value(i);
    items.push_back({is_object ? dictionary.Key(layout.Id(i)) : "", layout.Id(i),
                     Slice(value, 0, ValueSize(value))});
    size += items.back().value.size();
  }
  if (size > container.size()) throw Corrupt("a variant's values overlap, or are cut short");
}

std::string VariantObjectOf(const std::vector<VariantItem>& members) {
  size_t last_id = 0;
  size_t size = 0;
  for (const VariantItem& member : members) {
    last_id = std::max(last_id, member.key_id);
    size += member.value.size();
  }
  const size_t count = members.size();
  const size_t id_width = WidthOf(last_id);
  const size_t offset_width = WidthOf(size);
  std::string bytes(1 + CountWidth(count) + count * id_width + (count + 1) * offset_width + size,
                    0);
  char* ids = StartContainer(bytes.data(), count, id_width, offset_width);
  char* offsets = Put(ids + count * id_width, 0, offset_width);
  char* const values = offsets + count * offset_width;
  for (char* out = values; const VariantItem& member : members) {
    out = std::ranges::copy(member.value, out).out;
    ids = Put(ids, member.key_id, id_width);
    offsets = Put(offsets, out - values, offset_width);
  }
  return bytes;
}

void AppendVariantShape(std::string_view bytes, std::string& out) {
  const std::string_view metadata = bytes.substr(0, VariantMetadataSize(bytes));
  out += metadata;
  VariantDecoder(metadata, bytes.size() - metadata.size())
      .Shape(bytes.substr(metadata.size()), 0, out);
}

std::string EncodeVariant(const Variant& variant) {
  VariantWriter writer;
  writer.Add("", variant);
  return std::string(writer.Finish());
}

VariantWriter::Node& VariantWriter::AddNode(std::string_view key) {
  if (open_.size() > kDeepestVariant)
    throw Invalid("a variant nests deeper than {}", kDeepestVariant);
  if (!open_.empty() && nodes_[open_.back()].is_object) order_.push_back(nodes_.size());
  Node& node = nodes_.emplace_back();
  node.key = key;
  node.start = primitives_.size();
  return node;
}

void VariantWriter::Add(std::string_view key, const Variant& variant) {
  if (variant.kind == kString) return AddText(key, variant.value.bytes());
  if (variant.kind == Type::Kind::kLong) return AddInteger(key, variant.value.integer());
  if (variant.kind == kStruct || variant.kind == kList) {
    Open(key, variant.kind == kStruct);
    for (size_t i = 0; i < variant.items.size(); ++i)
      Add(variant.kind == kStruct ? variant.keys[i] : std::string_view(), variant.items[i]);
    return Close();
  }
  Node& node = AddNode(key);
  AppendPrimitive(variant, primitives_);
  node.size = primitives_.size() - node.start;
}

void VariantWriter::AddText(std::string_view key, std::string_view text) {
  Node& node = AddNode(key);
  const bool is_short = text.size() <= kLongestShortString;
  primitives_ += is_short ? Header(text.size(), kShortString) : Header(kStringId, kPrimitive);
  if (!is_short) Append(primitives_, text.size(), kPrimitives[kStringId].size);
  primitives_ += text;
  node.size = primitives_.size() - node.start;
}

void VariantWriter::AddInteger(std::string_view key, int64_t value) {
  const size_t id = kFirstIntegerId + (std::in_range<int8_t>(value)    ? 0
                                       : std::in_range<int16_t>(value) ? 1
                                       : std::in_range<int32_t>(value) ? 2
                                                                       : 3);
  Node& node = AddNode(key);
  node.size = 1 + kPrimitives[id].size;
  node.integer_header = Header(id, kPrimitive);
  node.integer = value;
}

void VariantWriter::Open(std::string_view key, bool is_object) {
  Node& node = AddNode(key);
  node.is_container = true;
  node.is_object = is_object;
  open_.push_back(nodes_.size() - 1);
}

void VariantWriter::Close() {
  nodes_[open_.back()].span = nodes_.size() - open_.back();
  open_.pop_back();
}

void VariantWriter::Clear() {
  nodes_.clear();
  open_.clear();
  order_.clear();
  primitives_.clear();
}

void VariantWriter::Measure(Node& container) {
  size_t last_id = 0;
  for (const Node* item = &container + 1; item < &container + container.span; item += item->span) {
    ++container.count;
    container.size += item->size;
    last_id = std::max(last_id, item->id);
  }
  container.id_width = container.is_object ? WidthOf(last_id) : 0;
  container.offset_width = WidthOf(container.size);
  container.size += 1 + CountWidth(container.count) + container.count * container.id_width +
                    (container.count + 1) * container.offset_width;
}

char* VariantWriter::Write(const Node& node, char* out) {
  if (node.integer_header != 0) {
    *out = node.integer_header;
    std::memcpy(out + 1, &node.integer, sizeof(node.integer));
    return out + node.size;
  }
  if (!node.is_container) {
    const char* bytes = &primitives_[node.start];
    node.size <= kSlack ? std::memcpy(out, bytes, kSlack) : std::memcpy(out, bytes, node.size);
    return out + node.size;
  }
  const size_t first = order_.size();
  for (const Node* item = &node + 1; item < &node + node.span; item += item->span)
    order_.push_back(item - nodes_.data());
  if (node.is_object) {
    const auto id = [&](size_t i) { return nodes_[i].id; };
    const std::span members = std::span(order_).subspan(first);
    std::ranges::sort(members, {}, id);
    if (const auto twice = std::ranges::adjacent_find(members, {}, id); twice != members.end())
      throw Invalid("an object has the key '{}' twice", nodes_[*twice].key);
  }
  char* ids = StartContainer(out, node.count, node.id_width, node.offset_width);
  char* offsets = Put(ids + node.count * node.id_width, 0, node.offset_width);
  char* const values = out = offsets + node.count * node.offset_width;
  for (size_t i = 0; i < node.count; ++i) {
    const Node& item = nodes_[order_[first + i]];
    out = Write(item, out);
    ids = Put(ids, item.id, node.id_width);
    offsets = Put(offsets, out - values, node.offset_width);
  }
  order_.resize(first);
  return out;
}

std::string_view VariantWriter::Finish() {
  std::ranges::sort(order_, {}, [&](size_t i) { return nodes_[i].key; });
  size_t keys = 0;
  size_t key_bytes = 0;
  // The first of each key stays in `order_`.
  for (const size_t i : order_) {
    if (keys == 0 || nodes_[i].key != nodes_[order_[keys - 1]].key) {
      order_[keys++] = i;
      key_bytes += nodes_[i].key.size();
    }
    nodes_[i].id = keys - 1;
  }
  for (size_t i = nodes_.size(); i-- > 0;) {
    if (nodes_[i].is_container) Measure(nodes_[i]);
  }
  const size_t width = WidthOf(std::max(key_bytes, keys));
  const size_t size = 1 + (keys + 2) * width + key_bytes + nodes_[0].size;
  if (bytes_.size() < size + kSlack) bytes_.resize(size + kSlack);
  primitives_.append(kSlack, '\0');
  constexpr size_t kSorted = 1 << 4;
  char* offsets = Put(bytes_.data(), 1 | (keys == 0 ? 0 : kSorted) | (width - 1) << 6, 1);
  offsets = Put(Put(offsets, keys, width), 0, width);
  char* const first_key = offsets + keys * width;
  char* out = first_key;
  for (size_t id = 0; id < keys; ++id) {
    out = std::ranges::copy(nodes_[order_[id]].key, out).out;
    offsets = Put(offsets, out - first_key, width);
  }
  Write(nodes_[0], out);
  Clear();
  return {bytes_.data(), size};
}

}  // namespace bergy
