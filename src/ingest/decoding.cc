#include "ingest/decoding.h"

#include <unicode/ucnv.h>
#include <unicode/utf8.h>
#include <zlib.h>
#include <zstd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>

namespace bergy::ingest {
namespace {

using namespace std::string_view_literals;

constexpr int64_t kBlock = 1 << 20;
constexpr const char* kEncodingHint =
    "give its encoding, as with --encoding windows-1252, windows-1251 or shift_jis";

constexpr auto kMarks = std::to_array<std::pair<std::string_view, const char*>>({
    {kUtf8Mark, "UTF-8"},
    {"\xFF\xFE\0\0"sv, "UTF-32LE"},
    {"\0\0\xFE\xFF"sv, "UTF-32BE"},
    {"\xFF\xFE", "UTF-16LE"},
    {"\xFE\xFF", "UTF-16BE"},
});

// What a file has beyond ASCII.
struct HighBytes {
  std::optional<int64_t> first_invalid;
  int64_t valid = 0;    // sequences of UTF-8
  int64_t invalid = 0;  // other bytes
  int64_t crowded = 0;  // those of them that come just after two more that are not ASCII
};

bool AreAscii(const uint8_t* eight) {
  uint64_t word = 0;
  std::memcpy(&word, eight, sizeof word);
  return (word & 0x8080808080808080) == 0;
}

HighBytes CountHighBytes(const File& file) {
  HighBytes found;
  for (int64_t offset = 0; offset < file.size;) {
    const std::string block = file.Read(offset, kBlock + U8_MAX_LENGTH);
    const auto* bytes = reinterpret_cast<const uint8_t*>(block.data());
    const int64_t size = std::ssize(block);
    int64_t next = 0;
    while (next < std::min(size, kBlock)) {
      if (next + 8 <= size && AreAscii(bytes + next)) {
        next += 8;
        continue;
      }
      const int64_t start = next;
      UChar32 code_point = 0;
      U8_NEXT(bytes, next, size, code_point);
      if (code_point >= 0x80) ++found.valid;
      if (code_point >= 0) continue;
      if (found.invalid++ == 0) found.first_invalid = offset + start;
      if (start >= 2 && bytes[start - 1] >= 0x80 && bytes[start - 2] >= 0x80) ++found.crowded;
    }
    offset += next;
  }
  return found;
}

Error NotUtf8(const File& file, const HighBytes& found) {
  return Invalid("{}: the text is not UTF-8{}", file.Place(*found.first_invalid),
                 found.valid >= found.invalid ? ", though other parts of the file are" : "")
      .WithHint(kEncodingHint);
}

using Converter = std::unique_ptr<UConverter, decltype(&ucnv_close)>;

Converter OpenConverter(const std::string& encoding) {
  UErrorCode status = U_ZERO_ERROR;
  Converter converter(ucnv_open(encoding.c_str(), &status), &ucnv_close);
  ucnv_setToUCallBack(converter.get(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (encoding.empty() || U_FAILURE(status) != 0)
    throw Invalid("unknown encoding '{}'", encoding).WithHint(kEncodingHint);
  return converter;
}

}  // namespace

// gzread would ignore whatever follows a member, and can take a file that is cut short for whole.
void Gunzip(const File& file, const std::function<void(std::string_view)>& append) {
  constexpr int kGzipOnly = 16;
  z_stream stream{};
  if (inflateInit2(&stream, MAX_WBITS + kGzipOnly) != Z_OK) throw std::bad_alloc();
  const std::unique_ptr<z_stream, decltype(&inflateEnd)> guard(&stream, &inflateEnd);
  std::string text(kBlock, '\0');
  int status = Z_OK;
  for (int64_t offset = 0; offset < file.size; offset += kBlock) {
    std::string block = file.Read(offset, kBlock);
    stream.next_in = reinterpret_cast<Bytef*>(block.data());
    stream.avail_in = block.size();
    while (stream.avail_in > 0 || (status == Z_OK && stream.avail_out == 0)) {
      if (status == Z_STREAM_END) inflateReset(&stream);
      stream.next_out = reinterpret_cast<Bytef*>(text.data());
      stream.avail_out = text.size();
      status = inflate(&stream, Z_NO_FLUSH);
      if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        throw Corrupt("{} is damaged", file.name);
      append({text.data(), text.size() - stream.avail_out});
    }
  }
  if (status != Z_STREAM_END) throw Corrupt("{} is cut short", file.name);
}

void Unzstd(const File& file, const std::function<void(std::string_view)>& append) {
  const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> stream(ZSTD_createDCtx(),
                                                                    &ZSTD_freeDCtx);
  if (!stream) throw std::bad_alloc();
  std::string text(kBlock, '\0');
  size_t wanted = 0;  // it is 0 between frames
  for (int64_t offset = 0; offset < file.size; offset += kBlock) {
    const std::string block = file.Read(offset, kBlock);
    ZSTD_inBuffer in{block.data(), block.size(), 0};
    for (bool has_more = true; has_more;) {
      ZSTD_outBuffer out{text.data(), text.size(), 0};
      wanted = ZSTD_decompressStream(stream.get(), &out, &in);
      if (ZSTD_isError(wanted) != 0) throw Corrupt("{} is damaged", file.name);
      append({text.data(), out.pos});
      has_more = in.pos < in.size || (wanted > 0 && out.pos == out.size);
    }
  }
  if (wanted > 0) throw Corrupt("{} is cut short", file.name);
}

std::optional<std::string> MarkedEncoding(std::string_view head) {
  for (const auto& [mark, encoding] : kMarks) {
    if (head.starts_with(mark)) return encoding;
  }
  if (head.size() < 4 || (head[0] == 0) != (head[2] == 0) || (head[1] == 0) != (head[3] == 0) ||
      (head[0] == 0) == (head[1] == 0)) {
    return std::nullopt;
  }
  return head[0] == 0 ? "UTF-16BE" : "UTF-16LE";
}

void RequireUtf8(const File& file) {
  const HighBytes found = CountHighBytes(file);
  if (found.first_invalid) throw NotUtf8(file, found);
}

// Western languages have their accents far apart, and so these seldom make UTF-8 by chance.
bool NeedsWindows1252(const File& file) {
  const HighBytes found = CountHighBytes(file);
  if (!found.first_invalid) return false;
  if (found.valid > 0 || found.crowded * 10 > found.invalid) throw NotUtf8(file, found);
  return true;
}

void Transcode(const File& file, const std::string& encoding,
               const std::function<void(std::string_view)>& append) {
  const Converter from = OpenConverter(encoding);
  const Converter to = OpenConverter("UTF-8");
  std::array<UChar, 1024> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_written = pivot.data();
  std::string text(kBlock, '\0');
  int64_t line = 1;
  for (int64_t offset = 0; offset < file.size; offset += kBlock) {
    const std::string block = file.Read(offset, kBlock);
    const char* source = block.data();
    for (UErrorCode status = U_BUFFER_OVERFLOW_ERROR; status == U_BUFFER_OVERFLOW_ERROR;) {
      status = U_ZERO_ERROR;
      char* end = text.data();
      ucnv_convertEx(to.get(), from.get(), &end, text.data() + text.size(), &source,
                     block.data() + block.size(), pivot.data(), &pivot_read, &pivot_written,
                     pivot.data() + pivot.size(), 0, offset + kBlock >= file.size ? 1 : 0, &status);
      line += std::count(text.data(), end, '\n');
      if (U_FAILURE(status) != 0 && status != U_BUFFER_OVERFLOW_ERROR) {
        throw Invalid("{}, line {}: the text is not {}", file.name, line, encoding)
            .WithHint(kEncodingHint);
      }
      append({text.data(), end});
    }
  }
}

}  // namespace bergy::ingest
