#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bergy::spark {

inline constexpr size_t kMimeLineBytes = 57;

// On one line, with padding.
std::string ToBase64(std::string_view bytes);

// In MIME's lines.
std::string ToMimeBase64(std::string_view bytes);

// As in MIME, characters outside the alphabet are skipped.
std::optional<std::string> FromBase64(std::string_view text);

// The same two, into memory that has room for MimeBase64Size, or for as much as `text`.
inline size_t MimeBase64Size(size_t bytes) {
  return bytes == 0 ? 0 : (bytes + 2) / 3 * 4 + (bytes - 1) / kMimeLineBytes * 2;
}
void WriteMimeBase64(std::string_view bytes, char* out);
std::optional<size_t> ReadBase64(std::string_view text, char* out);

}  // namespace bergy::spark
