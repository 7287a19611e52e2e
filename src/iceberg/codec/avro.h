#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/codec/compression.h"
#include "iceberg/spec/ids.h"

// As much of Avro as Iceberg's files use. Readers throw kCorrupt, whatever the bytes.
namespace bergy::avro {

inline constexpr size_t kSyncSize = 16;
inline constexpr size_t kLargestBlock = 256 << 20;  // compressed or not

// A writer's schema.
struct Node {
  enum class Kind : uint8_t {
    kNull,
    kBoolean,
    kLong,  // int and enum too, which are encoded alike
    kFloat,
    kDouble,
    kBytes,  // string too
    kFixed,
    kRecord,
    kArray,
    kMap,
    kUnion,
  };

  Kind kind = Kind::kNull;
  size_t size = 0;                  // of a fixed
  std::vector<Node> children;       // fields, branches, or the one type of items
  std::optional<FieldId> field_id;  // of a record's field
  std::string field_name;

  // What the values mean, which makes no difference to their encoding.
  std::string type_name;  // of a primitive, a fixed or an enum
  std::string logical_type;
  int32_t precision = 0;
  int32_t scale = 0;
  std::vector<std::string> symbols;  // of an enum
};

class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes), items_left_(bytes.size()) {}

  size_t remaining() const { return rest_.size(); }

  int64_t Long() {
    if (!rest_.empty() && static_cast<uint8_t>(rest_[0]) < 0x80) {
      const int64_t byte = static_cast<uint8_t>(rest_[0]);
      rest_.remove_prefix(1);
      return (byte >> 1) ^ -(byte & 1);
    }
    uint64_t zigzag = 0;
    for (size_t i = 0; i < rest_.size() && i < 10; ++i) {
      const auto byte = static_cast<uint8_t>(rest_[i]);
      zigzag |= static_cast<uint64_t>(byte & 0x7F) << (7 * i);
      if (byte < 0x80) {
        rest_.remove_prefix(i + 1);
        return static_cast<int64_t>((zigzag >> 1) ^ -(zigzag & 1));
      }
    }
    Fail();
  }

  std::string_view Fixed(size_t size) {
    if (size > rest_.size()) Fail();
    const std::string_view bytes = rest_.substr(0, size);
    rest_.remove_prefix(size);
    return bytes;
  }

  std::string_view Bytes() { return Fixed(static_cast<size_t>(Long())); }

  // The type of the value that follows: `node`, or for a union the branch that is taken.
  const Node& Branch(const Node& node) {
    if (node.kind != Node::Kind::kUnion) return node;
    const auto index = static_cast<size_t>(Long());
    if (index >= node.children.size()) Fail();
    return node.children[index];
  }

  // Calls `read` to consume each item of an array or a map.
  template <typename Read>
  void Items(const Read& read) {
    while (const size_t count = BlockCount()) {
      for (size_t i = 0; i < count; ++i) read();
    }
  }

  void Skip(const Node& node);

 private:
  size_t BlockCount();
  [[noreturn]] static void Fail();

  std::string_view rest_;
  size_t items_left_;  // of all arrays and maps: items that take no bytes must not take forever
};

// An object container file, or at least its header. The bytes must outlive the reader.
class FileReader {
 public:
  explicit FileReader(std::string_view bytes);

  const Node& schema() const { return schema_; }
  const Properties& metadata() const { return metadata_; }

  // Calls `read` to consume each record.
  void ForEachRecord(const std::function<void(Decoder&)>& read) const;

  // For a caller that fetches the blocks itself.
  size_t header_size() const { return header_size_; }
  void CheckEndMarker(std::string_view marker) const;

  // The encoding of a block's `count` records, which is `stored` itself or else is put in `space`.
  std::string_view Unpack(std::string_view stored, size_t count, std::string& space) const;

 private:
  size_t header_size_ = 0;
  Properties metadata_;
  Node schema_;
  std::string_view sync_;
  std::string_view blocks_;
};

void PutLong(std::string& out, int64_t value);
void PutBytes(std::string& out, std::string_view bytes);

struct Compression {
  std::optional<Codec> codec = Codec::kDeflate;  // never kGzip
  std::optional<int> level;
};

// Builds an object container file in memory. Its header and compressed blocks get checksums, which
// FileReader verifies.
class FileWriter {
 public:
  // A block ends with the first record that takes it past `block_size` bytes.
  FileWriter(const std::string& schema_json, Properties metadata, size_t block_size,
             Compression compression = {});

  // Where to encode the next record.
  std::string& NextRecord();

  // The file's size so far, with the open block at its uncompressed size.
  size_t size() const { return file_.size() + block_.size(); }

  std::string Finish() &&;

 private:
  void EndBlock();

  size_t block_size_;
  Compression compression_;
  std::string file_;
  std::string sync_;
  std::string block_;
  int64_t block_records_ = 0;
};

// `name` in the letters that Avro allows, as Iceberg's Java library spells it.
std::string SanitizeName(std::string_view name);

}  // namespace bergy::avro
