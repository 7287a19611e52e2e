#include "ingest/files.h"

#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/text.h"
#include "iceberg/io/location.h"
#include "iceberg/io/temporary_file.h"
#include "ingest/decoding.h"
#include "ingest/paths.h"

namespace bergy::ingest {
namespace {

namespace fs = std::filesystem;

constexpr int64_t kHead = 4096;
constexpr const char* kStandardInput = "standard input";

constexpr auto kOtherFormats = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"PK\x03\x04", "a zip archive or an Excel workbook"},
    {"\xD0\xCF\x11\xE0", "an Excel workbook"},
    {"BZh91AY", "compressed with bzip2"},
    {"\xFD\x37zXZ", "compressed with xz"},
    {"Obj\x01", "an Avro file"},
    {"ORC\x11", "an ORC file"},
    {"ARROW1", "an Arrow file"},
    {"%PDF-", "a PDF document"},
});

Error CannotRead(const std::string& name) {
  return {ErrorCode::kIo, "cannot read {}: {}", name, std::generic_category().message(errno)};
}

// It waits a little at a time, so that a silent pipe can be interrupted.
void Drain(int descriptor, const std::string& name,
           const std::function<void(std::string_view)>& append) {
  std::string buffer(1 << 16, '\0');
  for (pollfd wanted{descriptor, POLLIN, 0};;) {
    ssize_t count = 0;
    if (poll(&wanted, 1, 100) > 0) {
      count = read(descriptor, buffer.data(), buffer.size());
      if (count == 0) return;
      if (count < 0 && errno != EINTR && errno != EAGAIN) throw CannotRead(name);
    }
    append({buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))});
  }
}

InputFormat TextFormat(const File& file) {
  std::string name = Lower(file.name);
  if (name.ends_with(".gz") || name.ends_with(".zst")) name.erase(name.rfind('.'));
  const std::string extension = fs::path(name).extension();
  if (extension == ".json" || extension == ".jsonl" || extension == ".ndjson")
    return InputFormat::kJson;
  const std::string head = file.Read(file.start, kHead);
  std::string_view rest = Trim(head);
  // A header may be [id],[name].
  if (rest.starts_with('[')) rest = Trim(rest.substr(1));
  const bool is_json =
      rest == "]" || (rest.starts_with('{') && Trim(rest.substr(1)).starts_with('"'));
  return is_json ? InputFormat::kJson : InputFormat::kCsv;
}

void UseLocal(File& file, const std::string& path) {
  std::error_code failure;
  file.path = fs::absolute(path);
  file.start = 0;
  file.modified = fs::last_write_time(file.path, failure);
  if (!failure) file.size = static_cast<int64_t>(fs::file_size(file.path, failure));
  if (failure) throw Error(ErrorCode::kIo, "cannot read {}: {}", file.name, failure.message());
}

// Rather than being found by it, as a glob or a folder.
bool IsNamedBy(const std::string& location, const std::string& pattern) {
  return location == pattern || location == NormalForm(pattern) ||
         (pattern.starts_with("~/") && location.ends_with(pattern.substr(1)));
}

// In CSV with no header, an empty line may be a row.
bool HoldsNothing(const File& file, const ReadOptions& options) {
  if (file.format == InputFormat::kParquet || file.size > kHead) return false;
  const std::string text = file.Read(file.start, kHead);
  const bool has_header = options.header.value_or(options.columns.empty());
  return (has_header || file.format == InputFormat::kJson ? Trim(text) : std::string_view(text))
      .empty();
}

}  // namespace

Files::Files(const Context& context) : context_(context), options_(context.options) {
  if (options_.are_listed) {
    for (const std::string& location : options_.files) Add(location);
    return;
  }
  if (options_.files.empty()) throw Invalid("there is no file to read");
  const Host host{{}, [&] { context.engine.ThrowIfInterrupted(); }, context.progress};
  std::set<std::string> seen;
  std::string empty;
  for (const std::string& pattern : options_.files) {
    for (const std::string& location : FindFiles(pattern, *context.io, host)) {
      std::error_code failure;
      const std::string real = fs::canonical(location, failure);
      if (!seen.insert(failure ? location : real).second) {
        context.warn(fmt::format("{} is named twice, and read once", location));
        continue;
      }
      Add(location);
      const File& file = files_.back();
      if (!HoldsNothing(file, options_)) continue;
      if (!IsNamedBy(location, pattern)) {
        // Spark writes a part even for a task with no rows.
        empty = location;
        files_.pop_back();
      } else if (file.size == 0) {
        throw Invalid("{} is empty", file.name);
      }
    }
  }
  if (files_.empty()) throw Invalid("{} is empty, and no other file has rows", empty);
}

void Files::Replace(File& file, const std::function<void(const Append&)>& write) {
  const std::shared_ptr<TemporaryFile> copy = TemporaryFile::Make();
  write([&](std::string_view bytes) {
    context_.engine.ThrowIfInterrupted();
    copy->Append(bytes);
  });
  file = {file.name, copy->location(), file.format, 0, copy->size(), {}, copy};
}

// Text is read several times, so what is remote, or can be read only once, is copied.
void Files::Fetch(File& file) {
  std::error_code ignored;
  if (file.path == "-") {
    has_pipe_ = true;
    Replace(file, [&](const Append& append) { Drain(STDIN_FILENO, file.name, append); });
  } else if (fs::is_regular_file(file.path, ignored)) {
    UseLocal(file, file.path);
  } else if (fs::exists(file.path, ignored)) {
    has_pipe_ = true;
    const auto close = [](FILE* stream) { fclose(stream); };
    const std::unique_ptr<FILE, decltype(close)> pipe(fopen(file.path.c_str(), "rb"));
    if (!pipe) throw CannotRead(file.name);
    Replace(file, [&](const Append& append) { Drain(fileno(pipe.get()), file.name, append); });
  } else {
    const auto remote = context_.io->Open(file.path);
    Replace(file, [&](const Append& append) {
      for (int64_t done = 0; done < remote->size(); done += 8 * kFileBlock)
        append(remote->Read(done, std::min(8 * kFileBlock, remote->size() - done)));
    });
  }
}

void Files::MakeUtf8(File& file) {
  std::optional<std::string> encoding = MarkedEncoding(file.Read(0, kHead));
  if (!encoding) encoding = options_.encoding;
  if (!encoding || encoding == "UTF-8") {
    RequireUtf8(file);
  } else {
    Replace(file, [&](const Append& append) { Transcode(file, *encoding, append); });
  }
  if (file.Read(0, std::ssize(kUtf8Mark)) == kUtf8Mark) file.start = std::ssize(kUtf8Mark);
}

void Files::Add(const std::string& location) {
  context_.engine.ThrowIfInterrupted();
  File& file = files_.emplace_back(location == "-" ? kStandardInput : location, location);
  const bool is_named_parquet = Lower(location).ends_with(".parquet");
  if (!Scheme(location).empty() &&
      (options_.format ? options_.format == InputFormat::kParquet : is_named_parquet)) {
    file.format = InputFormat::kParquet;
    return;
  }
  Fetch(file);
  if (IsCompressed(file)) Replace(file, [&](const Append& append) { Unpack(file, append); });
  if (file.size == 0) return;
  const std::string head = file.Read(0, kHead);
  for (const auto& [magic, what] : kOtherFormats) {
    if (options_.format || !head.starts_with(magic)) continue;
    throw Unsupported("{} is {}, which is not supported", file.name, what)
        .WithHint("unpack it, or save it as CSV, JSON or Parquet");
  }
  const bool is_parquet = head.starts_with("PAR1\x15") || is_named_parquet;
  if (options_.format ? options_.format == InputFormat::kParquet : is_parquet) {
    file.format = InputFormat::kParquet;
    return;
  }
  MakeUtf8(file);
  file.format = options_.format ? *options_.format : TextFormat(file);
}

std::string Shown(std::string_view text) {
  constexpr size_t kLongest = 60;
  const std::string_view start = Utf8Prefix(text, kLongest);
  std::string shown(start);
  std::ranges::replace_if(shown, [](char c) { return static_cast<uint8_t>(c) < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, start.size() < text.size() ? "..." : "");
}

}  // namespace bergy::ingest
