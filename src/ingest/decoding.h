#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/file.h"

// From a file's bytes to UTF-8 text, a block at a time.
namespace bergy::ingest {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";

// With gzip or zstd, by its first bytes.
bool IsCompressed(const File& file);

// Throws kCorrupt for a file that is damaged or cut short.
void Unpack(const File& file, const std::function<void(std::string_view)>& append);

// What a byte-order mark says.
std::optional<std::string> MarkedEncoding(std::string_view head);

// These throw kInvalid, with the line, for text that is not in the encoding.
void RequireUtf8(const File& file);
void Transcode(const File& file, const std::string& encoding,
               const std::function<void(std::string_view)>& append);

}  // namespace bergy::ingest
