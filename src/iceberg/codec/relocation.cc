#include "iceberg/codec/relocation.h"

#include <algorithm>

#include "iceberg/codec/avro.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/codec/json.h"
#include "iceberg/codec/manifest_fields.h"

namespace bergy {
namespace {

using avro::Decoder;
using avro::Node;

constexpr size_t kRelocatedBlockSize = size_t{64} << 10;

// Copies Avro values from a decoder to a block, or puts others in their place.
struct Copier {
  Decoder& in;
  std::string& out;

  void Keep(const Node& node) const {
    Decoder start = in;
    in.Skip(node);
    out += start.Fixed(start.remaining() - in.remaining());
  }

  // Copies a union's choice of branch, and returns the type of what follows.
  const Node& Branch(const Node& node) const {
    const Node& branch = in.Branch(node);
    if (&branch != &node) avro::PutLong(out, &branch - node.children.data());
    return branch;
  }

  // Whether there is a value, and not a null. If so it is passed over, to be replaced.
  bool Drop(const Node& node, Node::Kind kind) const {
    const Node& value = Branch(node);
    if (value.kind == Node::Kind::kNull) return false;
    avro::Expect(value, kind);
    in.Skip(value);
    return true;
  }

  void Set(const Node& node, int64_t number) const {
    if (Drop(node, Node::Kind::kLong)) avro::PutLong(out, number);
  }

  void Set(const Node& node, const std::string& text) const {
    if (Drop(node, Node::Kind::kBytes)) avro::PutBytes(out, text);
  }

  void ClearArray(const Node& node) const {
    const auto null = std::ranges::find(node.children, Node::Kind::kNull, &Node::kind);
    in.Skip(node);
    avro::PutLong(out, null == node.children.end() ? 0 : null - node.children.begin());
  }

  void SetPathBound(const Node& node, const std::string& bound) const {
    const Node& map = Branch(node);
    if (map.kind == Node::Kind::kNull) return;
    in.Items([&] {
      avro::PutLong(out, 1);
      const Node& pair = Branch(map.children.at(0));
      Branch(pair.children.at(0));
      const int64_t column = in.Long();
      avro::PutLong(out, column);
      if (column == Number(kDeletedFileId)) return Set(pair.children.at(1), bound);
      Keep(pair.children.at(1));
    });
    avro::PutLong(out, 0);
  }
};

bool Is(const Node& field, int32_t id, std::string_view name) {
  return field.field_id ? Number(*field.field_id) == id : field.field_name == name;
}

// Calls `copy` for each field of each record, with the record's item.
template <typename Item, typename Copy>
std::string CopyRecords(std::string_view bytes, const std::vector<Item>& items, const Copy& copy) {
  const avro::FileReader file(bytes);
  avro::FileWriter result(file.metadata().at("avro.schema"), file.metadata(), kRelocatedBlockSize);
  size_t next = 0;
  file.ForEachRecord([&](Decoder& in) {
    const Copier copier{in, result.NextRecord()};
    const Item& item = items.at(next++);
    for (const Node& field : file.schema().children) copy(copier, field, item);
  });
  return std::move(result).Finish();
}

void CopyFileField(const Copier& copier, const Node& field, const ContentFile& file) {
  if (Is(field, 100, "file_path")) return copier.Set(field, file.path);
  if (file.content != FileContent::kPositionDeletes) return copier.Keep(field);
  const ColumnMetrics* paths = file.FindMetrics(kDeletedFileId);
  if (Is(field, 104, "file_size_in_bytes")) {
    copier.Set(field, file.size);
  } else if (Is(field, 108, "column_sizes") || Is(field, 132, "split_offsets")) {
    copier.ClearArray(field);
  } else if (Is(field, 125, "lower_bounds") && paths != nullptr && paths->lower) {
    copier.SetPathBound(field, *paths->lower);
  } else if (Is(field, 128, "upper_bounds") && paths != nullptr && paths->upper) {
    copier.SetPathBound(field, *paths->upper);
  } else if (Is(field, 143, "referenced_data_file") && file.referenced_data_file) {
    copier.Set(field, *file.referenced_data_file);
  } else {
    copier.Keep(field);
  }
}

}  // namespace

std::string RelocateManifest(std::string_view bytes, const std::vector<ContentFile>& files) {
  return CopyRecords(bytes, files, [](const Copier& copier, const Node& field, const auto& file) {
    if (!Is(field, 2, "data_file")) return copier.Keep(field);
    for (const Node& inner : copier.Branch(field).children) CopyFileField(copier, inner, file);
  });
}

std::string RelocateManifestList(std::string_view bytes,
                                 const std::vector<ManifestFile>& manifests) {
  return CopyRecords(bytes, manifests,
                     [](const Copier& copier, const Node& field, const ManifestFile& manifest) {
                       if (Is(field, 500, "manifest_path")) return copier.Set(field, manifest.path);
                       if (!Is(field, 501, "manifest_length")) return copier.Keep(field);
                       copier.Set(field, manifest.length);
                     });
}

std::string RelocatePuffin(std::string_view bytes,
                           const std::function<std::string(const std::string&)>& move) {
  // Some writers have stored a bare vector, which names no file.
  if (!bytes.starts_with(kPuffinMagic)) return std::string(bytes);
  constexpr size_t kTail = 12;  // the footer's size, its flags and the magic bytes
  const size_t frame = kTail + 2 * kPuffinMagic.size();
  const std::string_view tail = bytes.substr(bytes.size() - std::min(kTail, bytes.size()));
  if (bytes.size() < frame || !bytes.ends_with(kPuffinMagic) ||
      LoadLittleEndian<uint32_t>(tail) > bytes.size() - frame) {
    throw Corrupt("it is damaged or cut short");
  }
  if ((tail[4] & 1) != 0) throw Unsupported("a compressed Puffin footer is not supported");
  const size_t size = LoadLittleEndian<uint32_t>(tail);
  const size_t start = bytes.size() - kTail - size;
  Json footer = ParseJson(bytes.substr(start, size));
  AsArray(JsonObject(footer, "its footer").Member("blobs"), "blobs");
  for (Json& blob : footer["blobs"]) {
    constexpr const char* kKey = "referenced-data-file";
    const Properties properties = JsonObject(blob, "a blob").StringMap("properties");
    if (properties.contains(kKey)) blob["properties"][kKey] = move(properties.at(kKey));
  }
  const std::string json = Dump(footer);
  return fmt::format("{}{}{}{}", bytes.substr(0, start), json,
                     LittleEndianBytes(static_cast<int32_t>(json.size())), tail.substr(4));
}

}  // namespace bergy
