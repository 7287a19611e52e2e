#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <string>

#include "iceberg/io/file_io.h"
#include "iceberg/spec/literal.h"
#include "ingest/options.h"

namespace bergy::ingest {

// How much of a file is read at a time.
inline constexpr int64_t kFileBlock = 1 << 20;

// A file to read. One of text is local, uncompressed and valid UTF-8, and so may be a copy.
struct File {
  std::string name;  // for messages
  std::string path;
  InputFormat format = InputFormat::kCsv;
  int64_t start = 0;  // after any byte-order mark
  int64_t size = 0;
  std::filesystem::file_time_type modified;
  std::shared_ptr<const InputFile> copy;  // which lasts while it is held
  Literal::List last_values;              // of the last columns that are asked of Parquet or ORC

  bool is_columnar() const {
    return format == InputFormat::kParquet || format == InputFormat::kOrc;
  }

  // Fewer bytes if the file ends first. Throws kIo if it has changed, as rows would be torn.
  std::string Read(int64_t offset, int64_t length) const;

  // Counts from 1. It reads all that comes before.
  int64_t LineAt(int64_t offset) const;

  // Such as "a.csv, line 3". In Parquet, `offset` counts rows.
  std::string Place(int64_t offset) const;
};

}  // namespace bergy::ingest
