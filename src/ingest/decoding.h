#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "ingest/files.h"

// From a file's bytes to UTF-8 text, a block at a time.
namespace bergy::ingest {

inline constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
inline constexpr std::string_view kZstdMagic = "\x28\xB5\x2F\xFD";

// Both throw kCorrupt for a file that is damaged or cut short.
void Gunzip(const File& file, const std::function<void(std::string_view)>& append);
void Unzstd(const File& file, const std::function<void(std::string_view)>& append);

// What a file's first bytes prove: by a byte-order mark, or by the zeros in UTF-16.
std::optional<std::string> MarkedEncoding(std::string_view head);

void RequireUtf8(const File& file);

// False for UTF-8. Throws kInvalid for a file that does not look like either.
bool NeedsWindows1252(const File& file);

void Transcode(const File& file, const std::string& encoding,
               const std::function<void(std::string_view)>& append);

}  // namespace bergy::ingest
