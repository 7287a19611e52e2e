#include "format/avro.h"

#include <cctype>
#include <map>

#include "format/compression.h"
#include "format/json.h"
#include "util/bytes.h"
#include "util/random.h"
#include "util/text.h"

namespace bergy::avro {
namespace {

using enum Node::Kind;

constexpr std::string_view kMagic("Obj\x01", 4);
constexpr size_t kSyncSize = 16;

class SchemaParser {
 public:
  Node Parse(const Json& json, int depth = 0) {
    if (++nodes_ > kMostNodes || depth > kDeepest) throw Corrupt("its Avro schema is too large");
    if (json.is_string()) return Named(json.get<std::string>(), depth);
    if (json.is_array()) {
      Node node{kUnion};
      for (const Json& branch : json) node.children.push_back(Parse(branch, depth + 1));
      return node;
    }
    JsonObject object(json, "an Avro type");
    const Json& type = object.Member("type");
    if (type == "array") return {kArray, 0, {Parse(object.Member("items"), depth + 1)}};
    if (type == "map") return {kMap, 0, {Parse(object.Member("values"), depth + 1)}};
    if (type != "record" && type != "fixed" && type != "enum") return Parse(type, depth + 1);

    Node node{type == "record" ? kRecord : type == "fixed" ? kFixed : kLong};
    if (node.kind == kFixed) node.size = object.Get<uint32_t>("size");
    node.children = object.List("fields", [&](const Json& field_json) {
      JsonObject field(field_json, "an Avro field");
      Node child = Parse(field.Member("type"), depth + 1);
      child.field_id = field.Optional<FieldId>("field-id");
      child.field_name = field.Get<std::string>("name");
      return child;
    });
    definitions_.try_emplace(ShortName(object.Optional<std::string>("name").value_or("")), &json);
    return node;
  }

 private:
  // A use of a named type is expanded, so the size of the text does not bound the tree.
  static constexpr int kMostNodes = 100'000;
  static constexpr int kDeepest = 64;

  static std::string ShortName(const std::string& name) { return Split(name, '.').back(); }

  Node Named(const std::string& name, int depth) {
    static const std::map<std::string_view, Node::Kind> primitives = {
        {"null", kNull},   {"boolean", kBoolean}, {"int", kLong},    {"long", kLong},
        {"float", kFloat}, {"double", kDouble},   {"bytes", kBytes}, {"string", kBytes}};
    if (const auto found = primitives.find(name); found != primitives.end()) return {found->second};
    const auto found = definitions_.find(ShortName(name));
    if (found == definitions_.end()) throw Corrupt("unknown Avro type {}", name);
    return Parse(*found->second, depth + 1);
  }

  std::map<std::string, const Json*> definitions_;
  int nodes_ = 0;
};

std::string DecompressBlock(std::string_view codec, std::string_view block) {
  if (codec == "deflate") return Decompress(Codec::kDeflate, block);
  if (codec == "zstandard") return Decompress(Codec::kZstd, block);
  if (codec != "snappy") throw Unsupported("Avro codec {} is not supported", codec);
  if (block.size() < 4) throw Corrupt("an Avro block is cut short");
  std::string data = Decompress(Codec::kSnappy, block.substr(0, block.size() - 4));
  if (!block.ends_with(BigEndianBytes(Crc32(data), 4))) {
    throw Corrupt("an Avro block fails its checksum");
  }
  return data;
}

}  // namespace

void Decoder::Fail() { throw Corrupt("its Avro data is damaged or cut short"); }

size_t Decoder::BlockCount() {
  const int64_t count = Long();
  if (count < 0) Long();  // the block's size in bytes
  const size_t items = count < 0 ? -static_cast<size_t>(count) : count;
  if (items > rest_.size()) Fail();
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
  blocks_ = header.Fixed(header.remaining());
  metadata_.try_emplace("avro.codec", "null");
  schema_ = SchemaParser().Parse(ParseJson(metadata_["avro.schema"]));
}

void FileReader::ForEachRecord(const std::function<void(Decoder&)>& read) const {
  const std::string& codec = metadata_.at("avro.codec");
  std::string inflated;
  for (Decoder file(blocks_); file.remaining() > 0;) {
    const auto count = static_cast<size_t>(file.Long());
    std::string_view data = file.Bytes();
    if (file.Fixed(kSyncSize) != sync_) throw Corrupt("an Avro block lacks its end marker");
    if (codec != "null") {
      inflated = DecompressBlock(codec, data);
      data = inflated;
    }
    Decoder block(data);
    if (count > data.size()) throw Corrupt("an Avro block has the wrong count of records");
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

FileWriter::FileWriter(const std::string& schema_json, Properties metadata, size_t block_size)
    : block_size_(block_size), sync_(RandomBytes(kSyncSize)), file_(kMagic) {
  metadata["avro.schema"] = schema_json;
  metadata["avro.codec"] = "deflate";
  PutLong(file_, std::ssize(metadata));
  for (const auto& [key, value] : metadata) {
    PutBytes(file_, key);
    PutBytes(file_, value);
  }
  PutLong(file_, 0);
  file_ += sync_;
}

std::string& FileWriter::NextRecord() {
  if (block_.size() >= block_size_) EndBlock();
  ++block_records_;
  return block_;
}

void FileWriter::EndBlock() {
  if (block_records_ == 0) return;
  PutLong(file_, std::exchange(block_records_, 0));
  PutBytes(file_, Compress(Codec::kDeflate, block_));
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
