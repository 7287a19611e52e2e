#include "spark/parser/lexer.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <optional>

#include "base/error.h"
#include "base/text.h"
#include "base/utf8_check.h"

namespace bergy::spark {
namespace {

// Longest first.
constexpr auto kLongSymbols = std::to_array<std::string_view>(
    {"<=>", "<=", ">=", "<>", "!=", "==", "||", "::", ":=", "=>", "->", "<<"});

bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordPart(char c) {
  return std::isalnum(static_cast<uint8_t>(c)) != 0 || c == '_' || (c & 0x80) != 0;
}

// The lexer's only error with a hint.
Error Unclosed(std::string_view what, std::string_view closer, size_t offset) {
  return Invalid("syntax error: this {} is never closed", what)
      .WithHint(fmt::format("end it with {}", closer))
      .As("PARSE_SYNTAX_ERROR")
      .At(offset);
}

class Lexer {
 public:
  Lexer(std::string_view script, size_t offset) : script_(script), place_(offset) {}

  Token Next() {
    SkipSpace();
    Token token{Token::Kind::kEnd, "", place_};
    const char c = Peek();
    const bool prefixed = Peek(1) == '\'' || Peek(1) == '"';
    if (place_ == script_.size()) {
      // The end of the script ends the statement.
    } else if (c == ';') {
      ++place_;
    } else if (c == '`') {
      token = {Token::Kind::kQuotedName, Quoted(false), token.offset};
    } else if (c == '\'' || c == '"') {
      token = {Token::Kind::kString, Quoted(true), token.offset};
    } else if (prefixed && (c == 'r' || c == 'R')) {
      ++place_;
      token = {Token::Kind::kString, Quoted(false), token.offset};
    } else if (prefixed && (c == 'x' || c == 'X')) {
      token = {Token::Kind::kBinary, Binary(), token.offset};
    } else {
      token.kind = SkipNumber()    ? Token::Kind::kNumber
                   : IsWordPart(c) ? Token::Kind::kWord
                                   : Token::Kind::kSymbol;
      if (token.kind == Token::Kind::kWord) SkipWhile(IsWordPart);
      if (token.kind == Token::Kind::kSymbol) SkipSymbol();
      token.text = script_.substr(token.offset, place_ - token.offset);
    }
    token.end = place_;
    if (token.kind != Token::Kind::kBinary && !IsUtf8(token.text)) {
      throw Invalid("syntax error: this text is not valid UTF-8").At(token.offset);
    }
    return token;
  }

 private:
  char Peek(size_t ahead = 0) const {
    return place_ + ahead < script_.size() ? script_[place_ + ahead] : '\0';
  }
  bool At(std::string_view text) const { return script_.substr(place_).starts_with(text); }

  template <typename Test>
  void SkipWhile(const Test& test) {
    while (place_ < script_.size() && test(script_[place_])) ++place_;
  }

  void SkipSpace() {
    for (size_t before = std::string_view::npos; before != place_;) {
      before = place_;
      SkipWhile([](char c) { return std::isspace(static_cast<uint8_t>(c)) != 0; });
      if (At("\xC2\xA0")) place_ += 2;  // a no-break space, as pasted from a web page
      if (At("--")) SkipWhile([](char c) { return c != '\n' && c != '\r'; });
      if (At("/*")) SkipComment();
    }
  }

  void SkipComment() {
    const size_t start = place_;
    int depth = 0;
    do {
      if (place_ >= script_.size()) throw Unclosed("comment", "*/", start);
      const int change = At("/*") ? 1 : At("*/") ? -1 : 0;
      depth += change;
      place_ += change == 0 ? 1 : 2;
    } while (depth > 0);
  }

  void SkipSymbol() {
    const auto* found =
        std::ranges::find_if(kLongSymbols, [&](std::string_view symbol) { return At(symbol); });
    place_ += found == kLongSymbols.end() ? 1 : found->size();
  }

  // Digits that run on into letters, as in 9c, start a name.
  bool SkipNumber() {
    const size_t start = place_;
    const bool follows_name =
        start > 0 && (IsWordPart(script_[start - 1]) || script_[start - 1] == '`');
    if (!IsDigit(Peek()) && !(Peek() == '.' && IsDigit(Peek(1)) && !follows_name)) return false;
    SkipWhile(IsDigit);
    if (Peek() == '.') ++place_;
    SkipWhile(IsDigit);
    const size_t sign = Peek(1) == '+' || Peek(1) == '-' ? 1 : 0;
    if ((Peek() == 'e' || Peek() == 'E') && IsDigit(Peek(1 + sign))) {
      place_ += 1 + sign;
      SkipWhile(IsDigit);
    }
    const size_t digits_end = place_;
    SkipWhile(IsWordPart);
    const std::string suffix = Upper(script_.substr(digits_end, place_ - digits_end));
    if (suffix == "BD" ||
        (suffix.size() <= 1 && std::string_view("LSYDF").find(suffix) != std::string::npos)) {
      return true;
    }
    place_ = start;
    return false;
  }

  std::string Quoted(bool has_escapes) {
    const size_t start = place_;
    const char quote = script_[place_++];
    std::string text;
    while (place_ < script_.size()) {
      const char c = script_[place_++];
      if (c == '\\' && has_escapes && place_ < script_.size()) {
        Unescape(text);
      } else if (c != quote) {
        text += c;
      } else if (Peek() == quote) {
        text += script_[place_++];
      } else {
        return text;
      }
    }
    throw Unclosed(quote == '`' ? "name" : "string", {&quote, 1}, start);
  }

  // Consumes `skip` characters and then a number of exactly `digits` digits, if they are there.
  std::optional<char32_t> Code(size_t skip, size_t digits, int base) {
    const std::string_view text = script_.substr(std::min(place_ + skip, script_.size()), digits);
    uint32_t code = 0;
    if (text.size() != digits ||
        std::from_chars(text.begin(), text.end(), code, base).ptr != text.end()) {
      return std::nullopt;
    }
    place_ += skip + digits;
    return code;
  }

  void Unescape(std::string& text) {
    const size_t start = place_ - 1;
    std::optional<char32_t> code = Peek() == 'u'                    ? Code(1, 4, 16)
                                   : Peek() == 'U'                  ? Code(1, 8, 16)
                                   : Peek() == '0' || Peek() == '1' ? Code(0, 3, 8)
                                                                    : std::nullopt;
    if (code >= 0xD800U && code < 0xDC00U && At("\\u")) {
      const char32_t low = Code(2, 4, 16).value_or(0);
      if (low >= 0xDC00 && low < 0xE000) code = 0x10000 + ((*code - 0xD800) << 10) + (low - 0xDC00);
    }
    if (code) {
      if (*code > 0x10FFFF || (*code >= 0xD800 && *code < 0xE000)) {
        throw Invalid("syntax error: this escape is not a character").At(start);
      }
      return AppendUtf8(text, *code);
    }
    constexpr std::string_view kLetters = "0bnrtZ";
    constexpr std::string_view kMeanings("\0\b\n\r\t\x1A", 6);
    const char c = script_[place_++];
    if (c == '%' || c == '_') text += '\\';  // these stay escaped, for LIKE
    const size_t known = kLetters.find(c);
    text += known == std::string_view::npos ? c : kMeanings[known];
  }

  std::string Binary() {
    const size_t start = place_++;
    const std::string digits = Quoted(false);
    const std::optional<std::string> bytes = FromHex(std::string(digits.size() % 2, '0') + digits);
    if (!bytes) throw Invalid("syntax error: a binary literal holds only hex digits").At(start);
    return *bytes;
  }

  std::string_view script_;
  size_t place_;
};

}  // namespace

std::vector<Token> LexStatement(std::string_view script, size_t offset) {
  Lexer lexer(script, offset);
  std::vector<Token> tokens;
  do {
    tokens.push_back(lexer.Next());
  } while (tokens.back().kind != Token::Kind::kEnd);
  return tokens;
}

bool IsComplete(std::string_view script) {
  try {
    for (size_t offset = 0; offset < script.size();) {
      const std::vector<Token> tokens = LexStatement(script, offset);
      offset = tokens.back().end;
      if (tokens.size() > 1 && tokens.back().offset == offset) return false;
    }
    return true;
  } catch (const Error& error) {
    // More text can close a quote or a comment, but can mend nothing else.
    return error.hint().empty();
  }
}

}  // namespace bergy::spark
