#include "base/utf8_check.h"

#include "base/text.h"

namespace bergy {

bool IsUtf8(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::string_view first = Utf8Prefix(bytes, 1);
    bytes.remove_prefix(first.size());
    std::string copy(first);
    const char32_t code_point = PopUtf8(copy);
    const bool is_surrogate = code_point >= 0xD800 && code_point <= 0xDFFF;
    if (!copy.empty() || is_surrogate || code_point > 0x10FFFF) return false;
    AppendUtf8(copy, code_point);
    if (copy != first) return false;
  }
  return true;
}

}  // namespace bergy
