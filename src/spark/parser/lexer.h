#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bergy::spark {

struct Token {
  enum class Kind : uint8_t {
    kWord,  // a keyword or a plain name
    kQuotedName,
    kString,
    kBinary,
    kNumber,  // with its suffix, if it has one
    kSymbol,
    kArgument,  // a marker whose value no other token spells
    kEnd,
  };

  Kind kind = Kind::kEnd;
  std::string text;  // with quotes and escapes resolved
  size_t offset = 0;
  size_t end = 0;
};

// The tokens of the statement that starts at `offset`. The last is of kind kEnd, and covers the
// semicolon if there is one. Throws kInvalid for a string, name or comment that is not closed.
std::vector<Token> LexStatement(std::string_view script, size_t offset);

// Whether `script` could be run as it is: it has no statement that lacks its semicolon.
bool IsComplete(std::string_view script);

}  // namespace bergy::spark
