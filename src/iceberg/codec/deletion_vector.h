#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

struct roaring64_bitmap_s;

namespace bergy {

// Positions of rows in one data file, which are never negative.
class PositionSet {
 public:
  PositionSet();

  bool Add(int64_t position);  // false if it was there already
  void AddAll(std::span<const int64_t> positions);
  void AddAll(const PositionSet& other);
  bool Contains(int64_t position) const;
  bool HasAnyIn(int64_t first, int64_t end) const;
  int64_t size() const;

  // In ascending order.
  std::vector<int64_t> ToVector() const;

  // A bit for each position below `count`, 64 to a word, lowest first.
  std::vector<uint64_t> ToBits(int64_t count) const;

  // As a `deletion-vector-v1` blob of a Puffin file.
  std::string ToBlob() const;
  static PositionSet FromBlob(std::string_view blob);

 private:
  struct Free {
    void operator()(roaring64_bitmap_s* bitmap) const;
  };
  std::unique_ptr<roaring64_bitmap_s, Free> bitmap_;
};

inline constexpr std::string_view kPuffinMagic = "PFA1";

// Builds a Puffin file of deletion vectors in memory.
class PuffinEncoder {
 public:
  struct Blob {
    std::string data_file;
    int64_t offset = 0;
    int64_t size = 0;
    int64_t cardinality = 0;
  };

  void Add(const std::string& data_file, const PositionSet& positions);
  const std::vector<Blob>& blobs() const { return blobs_; }
  size_t size() const { return file_.size(); }
  std::string Finish() const;

 private:
  std::string file_{kPuffinMagic};
  std::vector<Blob> blobs_;
};

}  // namespace bergy
