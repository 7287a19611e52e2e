#include "iceberg/codec/deletion_vector.h"

#include <roaring/roaring64.h>

#include <limits>

#include "base/bytes.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/puffin.h"

namespace bergy {
namespace {

constexpr std::string_view kVectorMagic = "\xD1\xD3\x39\x64";

}  // namespace

void PositionSet::Free::operator()(roaring64_bitmap_s* bitmap) const {
  roaring64_bitmap_free(bitmap);
}

PositionSet::PositionSet() : bitmap_(roaring64_bitmap_create()) {}

bool PositionSet::Add(int64_t position) {
  return roaring64_bitmap_add_checked(bitmap_.get(), position);
}

void PositionSet::AddAll(const PositionSet& other) {
  roaring64_bitmap_or_inplace(bitmap_.get(), other.bitmap_.get());
}

bool PositionSet::Contains(int64_t position) const {
  return roaring64_bitmap_contains(bitmap_.get(), position);
}

void PositionSet::AddAll(std::span<const int64_t> positions) {
  roaring64_bitmap_add_many(bitmap_.get(), positions.size(),
                            reinterpret_cast<const uint64_t*>(positions.data()));
}

bool PositionSet::HasAnyIn(int64_t first, int64_t end) const {
  return roaring64_bitmap_intersect_with_range(bitmap_.get(), first, end);
}

int64_t PositionSet::size() const {
  return static_cast<int64_t>(roaring64_bitmap_get_cardinality(bitmap_.get()));
}

std::vector<int64_t> PositionSet::ToVector() const {
  std::vector<int64_t> positions(size());
  roaring64_bitmap_to_uint64_array(bitmap_.get(), reinterpret_cast<uint64_t*>(positions.data()));
  return positions;
}

std::vector<uint64_t> PositionSet::ToBits(int64_t count) const {
  struct Target {
    std::vector<uint64_t> words;
    uint64_t count;
  } target{std::vector<uint64_t>((count + 63) / 64), static_cast<uint64_t>(count)};
  const auto set = [](uint64_t position, void* context) {
    Target& bits = *static_cast<Target*>(context);
    if (position >= bits.count) return false;
    bits.words[position / 64] |= uint64_t{1} << (position % 64);
    return true;
  };
  roaring64_bitmap_iterate(bitmap_.get(), set, &target);
  return std::move(target.words);
}

std::string PositionSet::ToBlob() const {
  const std::unique_ptr<roaring64_bitmap_s, Free> packed(roaring64_bitmap_copy(bitmap_.get()));
  roaring64_bitmap_run_optimize(packed.get());
  std::string body(kVectorMagic);
  body.resize(body.size() + roaring64_bitmap_portable_size_in_bytes(packed.get()));
  roaring64_bitmap_portable_serialize(packed.get(), body.data() + kVectorMagic.size());
  return BigEndianBytes(std::ssize(body), 4) + body + BigEndianBytes(Crc32(body), 4);
}

PositionSet PositionSet::FromBlob(std::string_view blob) {
  if (blob.size() < 12 || LoadBigEndian(blob.substr(0, 4)) != std::ssize(blob) - 8) {
    throw Corrupt("a deletion vector has the wrong length");
  }
  std::string_view body = blob.substr(4, blob.size() - 8);
  if (!body.starts_with(kVectorMagic)) throw Corrupt("a deletion vector lacks its magic bytes");
  if (!blob.ends_with(BigEndianBytes(Crc32(body), 4))) {
    throw Corrupt("a deletion vector fails its checksum");
  }
  body.remove_prefix(kVectorMagic.size());
  PositionSet set;
  set.bitmap_.reset(roaring64_bitmap_portable_deserialize_safe(body.data(), body.size()));
  const char* reason = nullptr;
  if (!set.bitmap_ || !roaring64_bitmap_internal_validate(set.bitmap_.get(), &reason) ||
      roaring64_bitmap_maximum(set.bitmap_.get()) > std::numeric_limits<int64_t>::max()) {
    throw Corrupt("a deletion vector's bitmap is not valid");
  }
  return set;
}

void PuffinEncoder::Add(const std::string& data_file, const PositionSet& positions) {
  const std::string blob = positions.ToBlob();
  blobs_.push_back({data_file, std::ssize(file_), std::ssize(blob), positions.size()});
  file_ += blob;
}

std::string PuffinEncoder::Finish() const {
  // A vector's snapshot and sequence number are inherited from its manifest entry, hence the -1s.
  const Json blobs = JsonList(blobs_, [](const Blob& blob) -> Json {
    return {{"type", "deletion-vector-v1"},
            {"fields", Json::array({Number(kPositionId)})},
            {"snapshot-id", -1},
            {"sequence-number", -1},
            {"offset", blob.offset},
            {"length", blob.size},
            {"properties",
             {{"referenced-data-file", blob.data_file},
              {"cardinality", std::to_string(blob.cardinality)}}}};
  });
  return file_ + PuffinFooter(blobs);
}

}  // namespace bergy
