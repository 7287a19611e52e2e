#include "ingest/file.h"

#include <algorithm>

#include "base/error.h"

namespace bergy::ingest {

std::string File::Read(int64_t offset, int64_t length) const {
  const std::shared_ptr<InputFile> file = LocalFileIO()->Open(path);
  std::string bytes =
      file->size() == size ? file->Read(offset, std::clamp<int64_t>(size - offset, 0, length)) : "";
  std::error_code ignored;
  if (file->size() != size ||
      (!copy && std::filesystem::last_write_time(path, ignored) != modified))
    throw Error(ErrorCode::kIo, "{} changed while it was being read", name);
  return bytes;
}

int64_t File::LineAt(int64_t offset) const {
  int64_t line = 1;
  char previous = 0;
  for (int64_t done = 0; done < offset; done += kFileBlock) {
    for (const char c : Read(done, std::min(kFileBlock, offset - done))) {
      if (c == '\r' || (c == '\n' && previous != '\r')) ++line;
      previous = c;
    }
  }
  return line;
}

std::string File::Place(int64_t offset) const {
  if (is_columnar()) return fmt::format("{}, row {}", name, offset + 1);
  return fmt::format("{}, line {}", name, LineAt(offset));
}

}  // namespace bergy::ingest
