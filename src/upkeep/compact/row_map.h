#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "iceberg/io/pending_files.h"

// Where each row that a rewrite read has gone. A row's old number counts through the input files in
// order, deleted rows included, and its new number counts through the output files.
namespace bergy {

// A small map is its bytes, and a large one is a file.
struct RowMap {
  std::string bytes;
  std::string location;

  bool operator==(const RowMap&) const = default;
};

// Rows come in their new order, and are looked up by their old numbers. So they are dealt, as runs,
// into buckets of old numbers, which are written out as pieces whenever they take too much memory.
// A lookup then reads only the pieces of its buckets.
class RowMapWriter {
 public:
  // `files`, which must outlive the writer, gets a file at `location` if one is needed.
  RowMapWriter(int64_t old_rows, PendingFiles& files, std::string location, size_t memory_bytes);

  // The old numbers of the next rows.
  void Add(std::span<const int64_t> old_numbers);

  RowMap Finish();

 private:
  struct Bucket {
    std::string runs;
    int64_t new_end = 0;  // of its last run
  };

  void EndRun();
  std::string TakePieces();
  void Spill(std::string_view bytes);

  PendingFiles& files_;
  std::string location_;
  size_t memory_bytes_;
  int shift_;  // from an old number to its bucket
  std::vector<Bucket> buckets_;
  size_t held_ = 0;
  int64_t run_old_ = 0;
  int64_t run_new_ = 0;
  int64_t run_length_ = 0;
  std::string index_;
  std::unique_ptr<OutputFile> file_;
};

// Calls `visit` with the new number of each of `old_numbers`, which ascend, that the rewrite kept.
// Throws kCorrupt for a damaged map.
void LookUpRows(FileIO& io, const RowMap& map, std::span<const int64_t> old_numbers,
                const std::function<void(int64_t)>& visit);

}  // namespace bergy
