#include "spark/types/base64.h"

#include <simdutf.h>

#include <algorithm>
#include <iterator>

namespace bergy::spark {

std::string ToBase64(std::string_view bytes) {
  std::string text(simdutf::base64_length_from_binary(bytes.size()), '\0');
  simdutf::binary_to_base64(bytes.data(), bytes.size(), text.data());
  return text;
}

// Padding is as Java takes it: none, or at least what is needed.
std::optional<size_t> ReadBase64(std::string_view text, char* out) {
  // Text of just this size has nothing but digits and all its padding.
  if (const simdutf::result read = simdutf::base64_to_binary(text.data(), text.size(), out);
      read.is_ok() && (read.count + 2) / 3 * 4 == text.size() &&
      (read.count % 3 == 0 || text.ends_with(read.count % 3 == 1 ? "==" : "=")))
    return read.count;
  const auto is_digit = [](char c) { return simdutf::base64_valid(c); };
  const std::string_view padding = text.substr(std::min(text.find('='), text.size()));
  text.remove_suffix(padding.size());
  std::string clean;
  std::ranges::copy_if(text, std::back_inserter(clean), is_digit);
  const bool is_padded =
      clean.size() % 4 == 3 || (clean.size() % 4 == 2 && padding.starts_with("=="));
  if (!padding.empty() && (!is_padded || std::ranges::any_of(padding, is_digit)))
    return std::nullopt;
  const simdutf::result read = simdutf::base64_to_binary(clean.data(), clean.size(), out);
  return read.is_ok() ? std::optional(read.count) : std::nullopt;
}

std::optional<std::string> FromBase64(std::string_view text) {
  std::string bytes(text.size(), '\0');
  const std::optional<size_t> size = ReadBase64(text, bytes.data());
  return size ? std::optional(bytes.substr(0, *size)) : std::nullopt;
}

void WriteMimeBase64(std::string_view bytes, char* out) {
  for (size_t at = 0; at < bytes.size(); at += kMimeLineBytes) {
    if (at > 0) out = std::copy_n("\r\n", 2, out);
    const std::string_view line = bytes.substr(at, kMimeLineBytes);
    out += simdutf::binary_to_base64(line.data(), line.size(), out);
  }
}

std::string ToMimeBase64(std::string_view bytes) {
  std::string lines(MimeBase64Size(bytes.size()), '\0');
  WriteMimeBase64(bytes, lines.data());
  return lines;
}

}  // namespace bergy::spark
