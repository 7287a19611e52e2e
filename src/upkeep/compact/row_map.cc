#include "upkeep/compact/row_map.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "base/bytes.h"
#include "base/error.h"
#include "iceberg/codec/avro.h"
#include "iceberg/codec/compression.h"

// A map is its pieces, an index of them, and a trailer with the index's size and checksum. Numbers
// are Avro's. A piece is runs of: the old number within the bucket, the gap since the last run in
// new numbers, and the length.
namespace bergy {
namespace {

constexpr int kLeastShift = 16;
constexpr int kBucketBits = 10;
constexpr size_t kLargestInline = 16 << 10;
constexpr int64_t kTrailerSize = 8;

}  // namespace

RowMapWriter::RowMapWriter(int64_t old_rows, PendingFiles& files, std::string location,
                           size_t memory_bytes)
    : files_(files),
      location_(std::move(location)),
      memory_bytes_(memory_bytes),
      shift_(
          std::max(static_cast<int>(std::bit_width(static_cast<uint64_t>(old_rows))) - kBucketBits,
                   kLeastShift)),
      buckets_((old_rows >> shift_) + 1) {
  avro::PutLong(index_, shift_);
}

void RowMapWriter::Add(std::span<const int64_t> old_numbers) {
  for (const int64_t old : old_numbers) {
    if (old != run_old_ + run_length_ || (old >> shift_) != (run_old_ >> shift_)) {
      EndRun();
      run_old_ = old;
    }
    ++run_length_;
  }
  if (held_ > memory_bytes_) Spill(TakePieces());
}

void RowMapWriter::EndRun() {
  if (run_length_ == 0) return;
  Bucket& bucket = buckets_.at(run_old_ >> shift_);
  held_ -= bucket.runs.size();
  avro::PutLong(bucket.runs, run_old_ & ((int64_t{1} << shift_) - 1));
  avro::PutLong(bucket.runs, run_new_ - bucket.new_end);
  avro::PutLong(bucket.runs, run_length_);
  held_ += bucket.runs.size();
  bucket.new_end = run_new_ += std::exchange(run_length_, 0);
}

std::string RowMapWriter::TakePieces() {
  std::string pieces;
  pieces.reserve(std::exchange(held_, 0));
  for (size_t i = 0; i < buckets_.size(); ++i) {
    const std::string runs = std::exchange(buckets_[i], {}).runs;
    if (runs.empty()) continue;
    avro::PutLong(index_, static_cast<int64_t>(i));
    avro::PutLong(index_, std::ssize(runs));
    avro::PutLong(index_, Crc32(runs));
    pieces += runs;
  }
  return pieces;
}

void RowMapWriter::Spill(std::string_view bytes) {
  if (!file_) file_ = files_.Create(location_);
  file_->Append(bytes);
}

RowMap RowMapWriter::Finish() {
  EndRun();
  std::string rest = TakePieces();
  rest += index_ + LittleEndianBytes(static_cast<uint32_t>(index_.size())) +
          LittleEndianBytes(Crc32(index_));
  if (!file_ && rest.size() <= kLargestInline) return {.bytes = std::move(rest)};
  Spill(rest);
  file_->Close();
  return {.location = location_};
}

void LookUpRows(FileIO& io, const RowMap& map, std::span<const int64_t> old_numbers,
                const std::function<void(int64_t)>& visit) {
  const std::shared_ptr<InputFile> file = map.location.empty() ? nullptr : io.Open(map.location);
  const int64_t size = file ? file->size() : std::ssize(map.bytes);
  const auto read = [&](int64_t offset, int64_t length, std::optional<int64_t> checksum) {
    std::string bytes;
    if (offset >= 0 && length <= size - offset) {
      bytes = file ? file->Read(offset, length) : map.bytes.substr(offset, length);
    }
    if (std::ssize(bytes) != length || (checksum && Crc32(bytes) != checksum)) {
      throw Corrupt("the row map {} is damaged", map.location);
    }
    return bytes;
  };
  const std::string trailer = read(size - kTrailerSize, kTrailerSize, std::nullopt);
  const int64_t index_size = LoadLittleEndian<uint32_t>(trailer);
  const std::string index_bytes = read(size - kTrailerSize - index_size, index_size,
                                       LoadLittleEndian<uint32_t>(trailer.substr(4)));
  avro::Decoder index(index_bytes);
  const int64_t shift = index.Long();
  for (int64_t offset = 0; index.remaining() > 0;) {
    const int64_t first = index.Long() << shift;
    const int64_t length = index.Long();
    const int64_t checksum = index.Long();
    const std::span wanted(std::ranges::lower_bound(old_numbers, first),
                           std::ranges::lower_bound(old_numbers, first + (int64_t{1} << shift)));
    const std::string piece = wanted.empty() ? "" : read(offset, length, checksum);
    offset += length;
    int64_t new_number = 0;
    for (avro::Decoder runs(piece); runs.remaining() > 0;) {
      const int64_t old = first + runs.Long();
      new_number += runs.Long();
      const int64_t count = runs.Long();
      for (auto hit = std::ranges::lower_bound(wanted, old);
           hit != wanted.end() && *hit < old + count; ++hit) {
        visit(new_number + (*hit - old));
      }
      new_number += count;
    }
  }
}

}  // namespace bergy
