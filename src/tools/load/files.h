#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "tools/load.h"
#include "util/error.h"

namespace bergy::load {

// What every step of a load is given.
struct Context {
  const LoadOptions& options;
  std::function<void()> check_cancelled;
  std::function<void(const std::string&)> note;  // tells the user of an assumption, once
};

// A file to load. One of text is local, uncompressed and valid UTF-8, and so may be a copy.
struct File {
  std::string name;  // for messages
  std::string path;
  InputFormat format = InputFormat::kCsv;
  int64_t start = 0;  // after any byte-order mark
  int64_t size = 0;

  // Fewer bytes if the file ends first.
  std::string Read(int64_t offset, int64_t length) const;

  // Counts from 1. It reads all that comes before.
  int64_t LineAt(int64_t offset) const;

  // Such as "a.csv, line 3". In Parquet, `offset` counts rows.
  std::string Place(int64_t offset) const;
};

// The files that the options name. Copies last as long as this does.
class Files {
 public:
  Files(sql::Statement& statement, const LoadOptions& options);
  Files(const Files&) = delete;
  Files& operator=(const Files&) = delete;

  const std::vector<File>& all() const { return files_; }

 private:
  struct Folder {
    ~Folder();
    std::string path;
  };
  using Append = std::function<void(std::string_view)>;

  std::vector<std::string> Expand(const std::string& pattern) const;
  void Add(const std::string& location);
  void Fetch(File& file);
  void MakeUtf8(File& file);
  void Replace(File& file, const std::function<void(const Append&)>& write);

  sql::Statement& statement_;
  const LoadOptions& options_;
  Folder copies_;
  std::vector<File> files_;
};

// A value for a message: in quotes, on one line and not too long.
std::string Shown(std::string_view text);

}  // namespace bergy::load
