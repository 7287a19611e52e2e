// Deletion vectors, and the footers of Puffin files.

#include "base/bytes.h"
#include "harness.h"
#include "iceberg/codec/compression.h"
#include "iceberg/codec/deletion_vector.h"
#include "iceberg/codec/relocation.h"

namespace bergy::fuzz {
namespace {

constexpr int64_t kMostListed = 1 << 16;

void Use(const PositionSet& positions) {
  positions.ToBits(5000);
  PositionSet more;
  more.Add(3);
  more.AddAll(positions);
  Expect("a union holds both",
         [&] { return more.size() == positions.size() + (positions.Contains(3) ? 0 : 1); });
  if (positions.size() > kMostListed) return;
  PuffinEncoder file;
  file.Add("data", positions);
  const PuffinEncoder::Blob& blob = file.blobs()[0];
  Expect("a vector reads back as it was written", [&] {
    return PositionSet::FromBlob(file.Finish().substr(blob.offset, blob.size)).ToVector() ==
           positions.ToVector();
  });
}

}  // namespace

std::vector<std::string> Seeds() {
  std::vector<std::string> seeds;
  // Roaring has arrays, runs and bitmaps, and a bitmap for each value of the upper 32 bits.
  for (const auto& [count, step] : {std::pair<int64_t, int64_t>{0, 1},
                                    {5, 3},
                                    {70000, 1},
                                    {5000, 2},
                                    {6, 40000},
                                    {4, int64_t{1} << 33}}) {
    PositionSet positions;
    for (int64_t i = 0; i < count; ++i) positions.Add(i * step);
    const std::string blob = positions.ToBlob();
    seeds.push_back(blob);
    seeds.push_back(blob.substr(4, blob.size() - 8));
  }
  PuffinEncoder file;
  file.Add("file:///t/a.parquet", {});
  seeds.push_back(file.Finish());
  return seeds;
}

void Parse(std::string_view input) {
  MayRefuse([&] { RelocatePuffin(input, [](const std::string& path) { return path + 'x'; }); });
  MayRefuse([&] { Use(PositionSet::FromBlob(input)); });
  // A mutation would seldom get past the length and the checksum.
  Use(PositionSet::FromBlob(BigEndianBytes(std::ssize(input), 4) + std::string(input) +
                            BigEndianBytes(Crc32(input), 4)));
}

}  // namespace bergy::fuzz
