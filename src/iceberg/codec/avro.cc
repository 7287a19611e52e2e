#include "iceberg/codec/avro.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <map>

#include "base/bytes.h"
#include "base/fork.h"
#include "base/lru_cache.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/codec/json.h"

namespace bergy::avro {
namespace {

using enum Node::Kind;

constexpr std::string_view kMagic("Obj\x01", 4);

using CodecName = std::pair<std::string_view, std::optional<Codec>>;
constexpr auto kCodecs = std::to_array<CodecName>({{"null", std::nullopt},
                                                   {"deflate", Codec::kDeflate},
                                                   {"snappy", Codec::kSnappy},
                                                   {"zstandard", Codec::kZstd}});

// A file's sync marker may be any 16 bytes. Ours are this tag, a checksum of the header, and random
// ones. Every block repeats the marker, so damage to the tag cannot pass for another's file.
constexpr std::string_view kSyncTag =
    "\x89"
    "Bergy";

std::string SyncStart(std::string_view header) {
  return std::string(kSyncTag) + LittleEndianBytes(Crc32(header));
}

// Avro's deflate has no checksum. So ours starts with empty stored blocks, in each of which
// inflaters ignore five bits of padding (RFC 1951, 3.2.4). Those hold a checksum of the rest, and
// its count.
constexpr size_t kDeflateStartSize = 35;

std::string DeflateStart(std::string_view rest, size_t count) {
  std::string start;
  for (uint32_t crc = Crc32(rest, count); start.size() < kDeflateStartSize; crc >>= 5) {
    start += static_cast<char>(crc << 3);
    start.append("\0\0\xFF\xFF", 4);
  }
  return start;
}

Error DamagedBlock() { return Corrupt("it is damaged: an Avro block fails its checksum"); }

bool TakesNoBytes(const Node& node) {
  return node.kind == kNull || (node.kind == kFixed && node.size == 0) ||
         (node.kind == kRecord && node.children.empty());
}

class SchemaParser {
 public:
  Node Parse(const Json& json, int depth = 0) {
    if (++nodes_ > kMostNodes || depth > kDeepest) throw Corrupt("its Avro schema is too large");
    if (json.is_string()) return Named(json.get<std::string>(), depth);
    if (json.is_array()) {
      Node node{kUnion};
      for (const Json& branch : json) {
        if (branch.is_array()) throw Corrupt("its Avro schema has a union of unions");
        node.children.push_back(Parse(branch, depth + 1));
      }
      return node;
    }
    JsonObject object(json, "an Avro type");
    Node node = Defined(json, object, depth);
    // Avro's rule is to ignore a logical type that is not well formed.
    if (const Json* logical = object.Find("logicalType"); logical && logical->is_string()) {
      node.logical_type = Name(*logical);
    }
    if (node.logical_type == "decimal") {
      node.precision = object.Optional<int32_t>("precision").value_or(0);
      node.scale = object.Optional<int32_t>("scale").value_or(0);
    }
    return node;
  }

  // About as many bytes as the parsed schema takes.
  int64_t weight() const { return static_cast<int64_t>(nodes_ * sizeof(Node) + text_); }

 private:
  // A use of a named type is expanded, so the size of the text does not bound the tree.
  static constexpr int kMostNodes = 100'000;
  static constexpr int kDeepest = 64;
  static constexpr size_t kMostText = 16 << 20;
  // Each record spends time on these, which the size of the data does not bound.
  static constexpr int kMostEmptyFields = 256;

  std::string Name(const Json& json) {
    auto name = As<std::string>(json, "an Avro name");
    text_ += name.size() + sizeof(std::string);
    if (text_ > kMostText) throw Corrupt("its Avro schema is too large");
    return name;
  }

  Node Defined(const Json& json, JsonObject& object, int depth) {
    const Json& type = object.Member("type");
    if (type == "array") return {kArray, 0, {Parse(object.Member("items"), depth + 1)}};
    if (type == "map") return {kMap, 0, {Parse(object.Member("values"), depth + 1)}};
    if (type != "record" && type != "fixed" && type != "enum") return Parse(type, depth + 1);

    Node node{type == "record" ? kRecord : type == "fixed" ? kFixed : kLong};
    node.type_name = type;
    if (node.kind == kFixed) node.size = object.Get<uint32_t>("size");
    node.symbols = object.List("symbols", [&](const Json& symbol) { return Name(symbol); });
    node.children = object.List("fields", [&](const Json& field_json) {
      JsonObject field(field_json, "an Avro field");
      Node child = Parse(field.Member("type"), depth + 1);
      child.field_id = field.Optional<FieldId>("field-id");
      child.field_name = Name(field.Member("name"));
      if (TakesNoBytes(child) && ++empty_fields_ > kMostEmptyFields) {
        throw Corrupt("its Avro schema is too large: it has many fields that hold nothing");
      }
      return child;
    });
    definitions_.try_emplace(ShortName(object.Optional<std::string>("name").value_or("")), &json);
    return node;
  }

  static std::string ShortName(const std::string& name) { return Split(name, '.').back(); }

  Node Named(const std::string& name, int depth) {
    static const std::map<std::string_view, Node::Kind> primitives = {
        {"null", kNull},   {"boolean", kBoolean}, {"int", kLong},    {"long", kLong},
        {"float", kFloat}, {"double", kDouble},   {"bytes", kBytes}, {"string", kBytes}};
    if (const auto found = primitives.find(name); found != primitives.end())
      return {.kind = found->second, .type_name = name};
    const auto found = definitions_.find(ShortName(name));
    if (found == definitions_.end()) throw Corrupt("unknown Avro type {}", name);
    return Parse(*found->second, depth + 1);
  }

  std::map<std::string, const Json*> definitions_;
  int nodes_ = 0;
  int empty_fields_ = 0;
  size_t text_ = 0;
};

// A table's manifests share a few schemas, each of which takes longer to parse than a small file.
Node ParseSchema(const std::string& text) {
  struct Schemas {
    LruCache<const Node> cache{4 << 20};
  };
  LruCache<const Node>& cache = OfThisProcess<Schemas>().cache;
  if (const auto known = cache.Find(text)) return *known;
  SchemaParser parser;
  const auto parsed = std::make_shared<const Node>(parser.Parse(ParseJson(text)));
  cache.Put(text, parsed, parser.weight() + 2 * std::ssize(text));
  return *parsed;
}

std::string DecompressBlock(Codec codec, std::string_view block) {
  if (codec != Codec::kSnappy) return Decompress(codec, block, kLargestBlock);
  if (block.size() < 4) throw Corrupt("an Avro block is cut short");
  std::string data = Decompress(Codec::kSnappy, block.substr(0, block.size() - 4), kLargestBlock);
  if (!block.ends_with(BigEndianBytes(Crc32(data), 4))) throw DamagedBlock();
  return data;
}

}  // namespace

void Decoder::Fail() { throw Corrupt("its Avro data is damaged or cut short"); }

size_t Decoder::BlockCount() {
  const int64_t count = Long();
  if (count < 0) Long();  // the block's size in bytes
  const size_t items = count < 0 ? -static_cast<size_t>(count) : count;
  if (items > std::min(rest_.size(), items_left_)) Fail();
  items_left_ -= items;
  return items;
}

void Decoder::Skip(const Node& node) {
  switch (node.kind) {
    case kNull:
      break;
    case kBoolean:
      Fixed(1);
      break;
    case kLong:
      Long();
      break;
    case kFloat:
      Fixed(4);
      break;
    case kDouble:
      Fixed(8);
      break;
    case kBytes:
      Bytes();
      break;
    case kFixed:
      Fixed(node.size);
      break;
    case kRecord:
      for (const Node& field : node.children) Skip(field);
      break;
    case kArray:
    case kMap:
      Items([&] {
        if (node.kind == kMap) Bytes();
        Skip(node.children[0]);
      });
      break;
    case kUnion:
      Skip(Branch(node));
      break;
  }
}

FileReader::FileReader(std::string_view bytes) {
  if (!bytes.starts_with(kMagic)) throw Corrupt("it is not an Avro file");
  Decoder header(bytes.substr(kMagic.size()));
  header.Items([&] {
    const std::string key(header.Bytes());
    metadata_[key] = header.Bytes();
  });
  sync_ = header.Fixed(kSyncSize);
  header_size_ = bytes.size() - header.remaining();
  if (sync_.starts_with(kSyncTag) &&
      !sync_.starts_with(SyncStart(bytes.substr(0, header_size_ - kSyncSize)))) {
    throw Corrupt("it is damaged: its Avro header fails its checksum");
  }
  blocks_ = header.Fixed(header.remaining());
  metadata_.try_emplace("avro.codec", "null");
  schema_ = ParseSchema(metadata_["avro.schema"]);
}

void FileReader::CheckEndMarker(std::string_view marker) const {
  if (marker != sync_) throw Corrupt("an Avro block lacks its end marker");
}

std::string_view FileReader::Unpack(std::string_view stored, size_t count,
                                    std::string& space) const {
  const std::string& name = metadata_.at("avro.codec");
  const auto* codec = std::ranges::find(kCodecs, name, &CodecName::first);
  if (codec == kCodecs.end()) throw Unsupported("Avro codec {} is not supported", name);
  if (codec->second == Codec::kDeflate && sync_.starts_with(kSyncTag)) {
    const std::string_view rest = stored.substr(std::min(kDeflateStartSize, stored.size()));
    if (!stored.starts_with(DeflateStart(rest, count))) throw DamagedBlock();
    stored = rest;
  }
  if (const std::optional<Codec> used = codec->second) {
    space = DecompressBlock(*used, stored);
    stored = space;
  }
  if (count > stored.size()) throw Corrupt("an Avro block has the wrong count of records");
  return stored;
}

void FileReader::ForEachRecord(const std::function<void(Decoder&)>& read) const {
  std::string inflated;
  for (Decoder file(blocks_); file.remaining() > 0;) {
    const auto count = static_cast<size_t>(file.Long());
    const std::string_view stored = file.Bytes();
    CheckEndMarker(file.Fixed(kSyncSize));
    Decoder block(Unpack(stored, count, inflated));
    for (size_t i = 0; i < count; ++i) read(block);
    if (block.remaining() > 0) throw Corrupt("an Avro block has the wrong count of records");
  }
}

void PutLong(std::string& out, int64_t value) {
  uint64_t zigzag = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) out += static_cast<char>(zigzag | 0x80);
  out += static_cast<char>(zigzag);
}

void PutBytes(std::string& out, std::string_view bytes) {
  PutLong(out, std::ssize(bytes));
  out += bytes;
}

FileWriter::FileWriter(const std::string& schema_json, Properties metadata, size_t block_size,
                       Compression compression)
    : block_size_(block_size), compression_(compression), file_(kMagic) {
  metadata["avro.schema"] = schema_json;
  metadata["avro.codec"] = std::ranges::find(kCodecs, compression.codec, &CodecName::second)->first;
  PutLong(file_, std::ssize(metadata));
  for (const auto& [key, value] : metadata) {
    PutBytes(file_, key);
    PutBytes(file_, value);
  }
  PutLong(file_, 0);
  sync_ = SyncStart(file_);
  sync_ += RandomBytes(kSyncSize - sync_.size());
  file_ += sync_;
}

std::string& FileWriter::NextRecord() {
  if (block_.size() >= block_size_) EndBlock();
  ++block_records_;
  return block_;
}

void FileWriter::EndBlock() {
  if (block_records_ == 0) return;
  const int64_t count = std::exchange(block_records_, 0);
  PutLong(file_, count);
  const std::optional<Codec> codec = compression_.codec;
  std::string stored = codec ? Compress(*codec, block_, compression_.level) : block_;
  if (codec == Codec::kDeflate) stored.insert(0, DeflateStart(stored, count));
  if (codec == Codec::kSnappy) stored += BigEndianBytes(Crc32(block_), 4);
  if (std::max(block_.size(), stored.size()) > kLargestBlock) {
    throw Unsupported("cannot write a row of {} MB to an Avro file", block_.size() >> 20);
  }
  PutBytes(file_, stored);
  file_ += sync_;
  block_.clear();
}

std::string FileWriter::Finish() && {
  EndBlock();
  return std::move(file_);
}

std::string SanitizeName(std::string_view name) {
  std::string result;
  while (!name.empty()) {
    std::string letter(Utf8Prefix(name, 1));
    name.remove_prefix(letter.size());
    const char32_t c = PopUtf8(letter);
    if (c < 0x80 && (std::isalnum(static_cast<int>(c)) != 0 || c == '_')) {
      if (result.empty() && c >= '0' && c <= '9') result += '_';
      result += static_cast<char>(c);
    } else {
      result += fmt::format("_x{:X}", static_cast<uint32_t>(c));
    }
  }
  return result;
}

}  // namespace bergy::avro
