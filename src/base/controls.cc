#include "base/controls.h"

#include <fmt/format.h>

#include <cstdlib>

#include "base/text.h"
#include "base/utf8_check.h"

namespace bergy {
namespace {

bool IsControl(char32_t c) {
  return c < 0x20 || (c >= 0x7F && c <= 0x9F) || (c >= 0x2028 && c <= 0x202E) ||
         (c >= 0x2066 && c <= 0x2069);
}

// `escape` is given each control character, and each stray byte as its negative.
std::string Escaped(std::string_view text, std::string (*escape)(int)) {
  std::string out;
  out.reserve(text.size());
  for (size_t i = 0; i < text.size();) {
    const auto byte = static_cast<uint8_t>(text[i]);
    if (byte >= 0x20 && byte < 0x7F) {
      out += text[i++];
      continue;
    }
    const std::string unit(text.substr(i, byte < 0x80 ? 1 : byte < 0xE0 ? 2 : byte < 0xF0 ? 3 : 4));
    if (!IsUtf8(unit)) {
      out += escape(-int{byte});
      ++i;
      continue;
    }
    std::string rest = unit;
    const char32_t code = PopUtf8(rest);
    out += IsControl(code) ? escape(static_cast<int>(code)) : unit;
    i += unit.size();
  }
  return out;
}

}  // namespace

std::string EscapeControls(std::string_view text) {
  return Escaped(text, [](int code) -> std::string {
    if (code == '\n') return "\\n";
    if (code == '\t') return "\\t";
    return code < 0x100 ? fmt::format("\\x{:02X}", std::abs(code)) : fmt::format("\\u{:04X}", code);
  });
}

std::string EscapedJsonString(std::string_view text) {
  return Escaped(JsonString(text),
                 [](int code) { return fmt::format("\\u{:04x}", code < 0 ? 0xFFFD : code); });
}

}  // namespace bergy
