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
std::optional<std::string> FromBase64(std::string_view text) {
  const auto is_digit = [](char c) { return simdutf::base64_valid(c); };
  const std::string_view padding = text.substr(std::min(text.find('='), text.size()));
  text.remove_suffix(padding.size());
  std::string clean;
  std::ranges::copy_if(text, std::back_inserter(clean), is_digit);
  const bool is_padded =
      clean.size() % 4 == 3 || (clean.size() % 4 == 2 && padding.starts_with("=="));
  if (!padding.empty() && (!is_padded || std::ranges::any_of(padding, is_digit)))
    return std::nullopt;
  std::string bytes(clean.size(), '\0');
  const simdutf::result result =
      simdutf::base64_to_binary(clean.data(), clean.size(), bytes.data());
  if (result.is_err()) return std::nullopt;
  bytes.resize(result.count);
  return bytes;
}

std::string ToMimeBase64(std::string_view bytes) {
  constexpr size_t kLine = 76;
  const std::string text = ToBase64(bytes);
  std::string lines;
  for (size_t at = 0; at < text.size(); at += kLine)
    lines.append(at == 0 ? "" : "\r\n").append(text, at, kLine);
  return lines;
}

}  // namespace bergy::spark
