#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "duck/engine.h"
#include "iceberg/io/file_io.h"
#include "ingest/file.h"
#include "ingest/options.h"

namespace bergy::ingest {

// What every step of reading is given. Rows may be read after the statement has ended, on another
// engine, so that last step uses only the options.
struct Context {
  const ReadOptions& options;
  Engine& engine;
  std::shared_ptr<FileIO> io;
  std::function<void(const std::string&)> note;  // tells the user of an assumption, once
  std::function<void(const std::string&)> warn;  // the same, of what may well be a mistake
  std::function<void(std::string_view activity, int64_t done, int64_t total)> progress;
};

// The files that the options name.
class Files {
 public:
  explicit Files(const Context& context);
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;

  const std::vector<File>& all() const { return files_; }
  bool has_pipe() const { return has_pipe_; }

 private:
  using Append = std::function<void(std::string_view)>;

  void Add(const std::string& location);
  void Fetch(File& file);
  void MakeUtf8(File& file);
  void Replace(File& file, const std::function<void(const Append&)>& write);

  const Context& context_;
  const ReadOptions& options_;
  bool has_pipe_ = false;
  std::vector<File> files_;
};

// A value for a message: in quotes, on one line and not too long.
std::string Shown(std::string_view text);

}  // namespace bergy::ingest
