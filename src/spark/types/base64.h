#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace bergy::spark {

// On one line, with padding.
std::string ToBase64(std::string_view bytes);

// In MIME's lines.
std::string ToMimeBase64(std::string_view bytes);

// As in MIME, characters outside the alphabet are skipped.
std::optional<std::string> FromBase64(std::string_view text);

}  // namespace bergy::spark
