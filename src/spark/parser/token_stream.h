#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/error.h"
#include "iceberg/spec/ids.h"
#include "spark/parser/lexer.h"
#include "spark/plan/name.h"

namespace bergy::spark {

using plan::Name;

struct MarkerValue;
struct Arguments;

// A cursor over one statement's tokens. A phrase is keywords and symbols, in upper case and
// separated by spaces, such as "IF NOT EXISTS". Errors carry their place in the script.
class TokenStream {
 public:
  // `script` and `arguments` must outlive the parser. A marker that has an argument is one token,
  // so a string or a number may stand wherever its literal may.
  TokenStream(std::string_view script, size_t offset, const Arguments* arguments = nullptr);

  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();
  size_t offset() const { return Peek().offset; }
  bool AtEnd() const { return Peek().kind == Token::Kind::kEnd; }

  // Where the next statement starts.
  size_t end() const { return tokens_.back().end; }

  // The user's text from `offset` to the last token taken, or to the statement's last token.
  std::string_view TextFrom(size_t offset) const;
  std::string_view Rest() const;

  // What one of those two gave, with each argument's SQL in the place of its marker. Nothing if one
  // has no SQL.
  std::optional<std::string> Spelled(std::string_view text) const;

  // The same for text that is to be stored, so that it throws kUnsupported instead.
  std::string Kept(std::string_view text) const;

  // Takes a token of kind kArgument.
  const MarkerValue& TakeArgument();

  bool At(std::string_view phrase, size_t ahead = 0) const;
  bool Accept(std::string_view phrase);
  void Expect(std::string_view phrase);
  void ExpectEnd();

  // The same for several phrases, which are separated by '|'. Returns the one that was taken.
  bool AtAny(std::string_view phrases, size_t ahead = 0) const;
  std::optional<std::string> AcceptAny(std::string_view phrases);

  // Throws kUnsupported if any of the phrases comes next.
  void Refuse(std::string_view phrases) const;

  // Reads what is in the parentheses of IDENTIFIER(...), and gives its text. Without one, a name
  // cannot be computed.
  std::function<std::string(TokenStream&)> compute_name;

  bool AtIdentifier(size_t ahead = 0) const;
  bool AtComputedName() const { return compute_name && At("IDENTIFIER ("); }
  std::string Identifier(std::string_view what = "a name");
  Name DottedName(std::string_view what = "a name");
  std::string String(std::string_view what = "a string");
  int64_t Integer(std::string_view what = "an integer");

  // `item`, and again after each comma.
  template <typename Item>
  auto List(const Item& item) {
    std::vector<decltype(item())> items;
    do {
      items.push_back(item());
    } while (Accept(","));
    return items;
  }

  template <typename Item>
  auto ParenthesizedList(const Item& item) {
    Expect("(");
    auto items = List(item);
    Expect(")");
    return items;
  }

  // A property's key, as a string or a dotted name, and ('key' = 'value', ...).
  std::string PropertyKey();
  Properties PropertyList();

  Error Expected(std::string_view what) const;

  // Held while parsing something that may hold itself, to refuse nesting that would use up the
  // stack.
  class Nesting {
   public:
    explicit Nesting(TokenStream& parser);
    ~Nesting() { --parser_.depth_; }

   private:
    TokenStream& parser_;
  };

  // Throws kInvalid for the next link of a chain such as 1 + 2 + 3, if it has too many. It makes a
  // tree as deep as it is long.
  void RequireShortChain(size_t links, std::string_view what) const;

  // What `parse` makes of all of `text`.
  template <typename Parse>
  static auto Whole(std::string_view text, const Parse& parse,
                    const Arguments* arguments = nullptr) {
    TokenStream in(text, 0, arguments);
    auto result = parse(in);
    in.ExpectEnd();
    if (!TokenStream(text, in.end()).AtEnd()) throw Invalid("there is more after the semicolon");
    return result;
  }

 private:
  // The count of tokens in `phrase`, or 0 if they do not come next.
  size_t Match(std::string_view phrase, size_t ahead) const;
  std::vector<std::string> ComputedName();

  std::string_view script_;
  const Arguments* arguments_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace bergy::spark
