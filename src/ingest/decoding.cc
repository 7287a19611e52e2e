#include "ingest/decoding.h"

#include <arrow/result.h>
#include <arrow/util/compression.h>
#include <simdutf.h>
#include <unicode/ucnv.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/error.h"
#include "iceberg/codec/compression.h"

namespace bergy::ingest {
namespace {

constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";
constexpr const char* kEncodingHint =
    "give its encoding, as with --encoding windows-1252, utf-16le or shift_jis";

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

bool IsCompressed(const File& file) {
  const std::string head = file.Read(0, std::ssize(kZstdMagic));
  return IsGzip(head) || head == kZstdMagic;
}

// A file may be several streams, one after another. The last must reach its end.
void Unpack(const File& file, const std::function<void(std::string_view)>& append) {
  const auto format = IsGzip(file.Read(0, 2)) ? arrow::Compression::GZIP : arrow::Compression::ZSTD;
  const auto codec =
      arrow::util::Codec::Create(format, arrow::util::kUseDefaultCompressionLevel).ValueOrDie();
  const auto stream = codec->MakeDecompressor().ValueOrDie();
  std::string text(kFileBlock, '\0');
  for (int64_t offset = 0; offset < file.size; offset += kFileBlock) {
    const std::string block = file.Read(offset, kFileBlock);
    std::string_view rest = block;
    for (bool has_more = true; has_more;) {
      if (stream->IsFinished() && !stream->Reset().ok()) throw std::bad_alloc();
      const auto step =
          stream->Decompress(std::ssize(rest), reinterpret_cast<const uint8_t*>(rest.data()),
                             kFileBlock, reinterpret_cast<uint8_t*>(text.data()));
      if (!step.ok()) throw Corrupt("{} is damaged", file.name);
      append({text.data(), static_cast<size_t>(step->bytes_written)});
      rest.remove_prefix(step->bytes_read);
      has_more = !rest.empty() || (step->bytes_written == kFileBlock && !stream->IsFinished());
    }
  }
  if (!stream->IsFinished()) throw Corrupt("{} is cut short", file.name);
}

std::optional<std::string> MarkedEncoding(std::string_view head) {
  UErrorCode status = U_ZERO_ERROR;
  const char* name =
      ucnv_detectUnicodeSignature(head.data(), static_cast<int32_t>(head.size()), nullptr, &status);
  // The mark of UTF-7 is plain text.
  return name == nullptr || head.starts_with('+') ? std::nullopt : std::optional<std::string>(name);
}

void RequireUtf8(const File& file) {
  const auto refusal = [&](int64_t offset) {
    return Invalid("{}: the text is not UTF-8", file.Place(offset)).WithHint(kEncodingHint);
  };
  // UTF-16 with no mark may be valid UTF-8, with a zero beside each letter.
  if (file.Read(0, 2).find('\0') != std::string::npos) throw refusal(0);
  for (int64_t offset = 0; offset < file.size;) {
    const std::string block = file.Read(offset, kFileBlock);
    const size_t whole = offset + kFileBlock < file.size
                             ? simdutf::trim_partial_utf8(block.data(), block.size())
                             : block.size();
    const simdutf::result result = simdutf::validate_utf8_with_errors(block.data(), whole);
    offset += static_cast<int64_t>(result.count);
    if (result.is_err()) throw refusal(offset);
  }
}

void Transcode(const File& file, const std::string& encoding,
               const std::function<void(std::string_view)>& append) {
  const Converter from = OpenConverter(encoding);
  const Converter to = OpenConverter("UTF-8");
  std::array<UChar, 1024> pivot{};
  UChar* pivot_read = pivot.data();
  UChar* pivot_written = pivot.data();
  std::string text(kFileBlock, '\0');
  int64_t line = 1;
  for (int64_t offset = 0; offset < file.size; offset += kFileBlock) {
    const std::string block = file.Read(offset, kFileBlock);
    const char* source = block.data();
    for (UErrorCode status = U_BUFFER_OVERFLOW_ERROR; status == U_BUFFER_OVERFLOW_ERROR;) {
      status = U_ZERO_ERROR;
      char* end = text.data();
      ucnv_convertEx(to.get(), from.get(), &end, text.data() + text.size(), &source,
                     block.data() + block.size(), pivot.data(), &pivot_read, &pivot_written,
                     pivot.data() + pivot.size(), 0, offset + kFileBlock >= file.size ? 1 : 0,
                     &status);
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
