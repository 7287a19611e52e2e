#include "spark/types/base64.h"

#include <cstdint>

namespace bergy::spark {
namespace {

constexpr std::string_view kAlphabet =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

}  // namespace

std::string ToBase64(std::string_view bytes) {
  std::string text;
  uint32_t bits = 0;
  int count = 0;
  for (const char byte : bytes) {
    bits = bits << 8 | static_cast<uint8_t>(byte);
    for (count += 8; count >= 6;) text += kAlphabet[bits >> (count -= 6) & 63];
  }
  if (count > 0) text += kAlphabet[bits << (6 - count) & 63];
  return text.append((4 - text.size() % 4) % 4, '=');
}

std::optional<std::string> FromBase64(std::string_view text) {
  const size_t end = std::min(text.find('='), text.size());
  std::string bytes;
  uint32_t bits = 0;
  int count = 0;
  for (const char c : text.substr(0, end)) {
    const size_t digit = kAlphabet.find(c);
    if (digit == std::string_view::npos) continue;
    bits = bits << 6 | digit;
    if ((count += 6) >= 8) bytes += static_cast<char>(bits >> (count -= 8));
  }
  const std::string_view rest = text.substr(end);
  const bool is_padded = count > 0 && rest.starts_with(std::string(count / 2, '=')) &&
                         rest.find_first_of(kAlphabet) == std::string_view::npos;
  if (count == 6 || (!rest.empty() && !is_padded)) return std::nullopt;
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
