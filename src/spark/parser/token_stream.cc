#include "spark/parser/token_stream.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "iceberg/io/secrets.h"
#include "spark/parser/markers.h"

namespace bergy::spark {
namespace {

constexpr int kDeepestNesting = 200;
constexpr size_t kLongestChain = 500;

// Removes and returns what comes before the first `separator`.
std::string_view Pop(std::string_view& text, char separator) {
  const std::string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(first.size() + 1, text.size()));
  return first;
}

Token TokenOf(const MarkerValue& argument) {
  const auto* constant = argument.value.If<plan::Constant>();
  const auto& [start, end, name] = argument.marker;
  if (const std::string* text = argument.value.text())
    return {Token::Kind::kString, *text, start, end};
  const bool is_plain = constant != nullptr && !constant->value.is_null();
  if (is_plain && constant->type.kind == Kind::kBoolean)
    return {Token::Kind::kWord, argument.sql, start, end};
  const bool is_count = is_plain &&
                        (constant->type.kind == Kind::kInt || constant->type.kind == Kind::kLong) &&
                        constant->value.integer() >= 0;
  return is_count ? Token{Token::Kind::kNumber, argument.sql, start, end}
                  : Token{Token::Kind::kArgument, "", start, end};
}

}  // namespace

TokenStream::TokenStream(std::string_view script, size_t offset, const Arguments* arguments)
    : script_(script), arguments_(arguments), tokens_(LexStatement(script, offset)) {
  if (arguments == nullptr || arguments->by_start.empty()) return;
  for (Token& token : std::exchange(tokens_, {})) {
    if (!tokens_.empty() && token.offset < tokens_.back().end) continue;  // a marker's name
    const auto found = arguments->by_start.find(token.offset);
    tokens_.push_back(found != arguments->by_start.end() ? TokenOf(found->second)
                                                         : std::move(token));
  }
}

const MarkerValue& TokenStream::TakeArgument() { return arguments_->by_start.at(Take().offset); }

std::optional<std::string> TokenStream::Spelled(std::string_view text) const {
  if (arguments_ == nullptr || text.empty()) return std::string(text);
  size_t copied = text.data() - script_.data();
  const size_t end = copied + text.size();
  std::string spelled;
  const auto& all = arguments_->by_start;
  for (const auto& [start, argument] :
       std::ranges::subrange(all.lower_bound(copied), all.lower_bound(end))) {
    if (argument.sql.empty()) return std::nullopt;
    spelled += fmt::format("{} {} ", script_.substr(copied, start - copied), argument.sql);
    copied = argument.marker.end;
  }
  return spelled += script_.substr(copied, end - copied);
}

std::string TokenStream::Kept(std::string_view text) const {
  if (std::optional<std::string> spelled = Spelled(text)) return *std::move(spelled);
  throw Unsupported("a parameter of this type is not supported in text that is stored")
      .At(text.data() - script_.data());
}

const Token& TokenStream::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::Take() { return AtEnd() ? Peek() : tokens_[next_++]; }

std::string_view TokenStream::TextFrom(size_t offset) const {
  const size_t end = next_ == 0 ? 0 : tokens_[next_ - 1].end;
  return script_.substr(offset, end > offset ? end - offset : 0);
}

std::string_view TokenStream::Rest() const {
  return AtEnd() ? "" : script_.substr(offset(), tokens_[tokens_.size() - 2].end - offset());
}

size_t TokenStream::Match(std::string_view phrase, size_t ahead) const {
  size_t count = 0;
  while (!phrase.empty()) {
    const Token& token = Peek(ahead + count++);
    if (token.kind != Token::Kind::kWord && token.kind != Token::Kind::kSymbol) return 0;
    if (!EqualsIgnoreCase(token.text, Pop(phrase, ' '))) return 0;
  }
  return count;
}

bool TokenStream::At(std::string_view phrase, size_t ahead) const {
  return Match(phrase, ahead) > 0;
}

bool TokenStream::Accept(std::string_view phrase) {
  const size_t count = Match(phrase, 0);
  next_ += count;
  return count > 0;
}

void TokenStream::Expect(std::string_view phrase) {
  while (!phrase.empty()) {
    const std::string_view word = Pop(phrase, ' ');
    if (!Accept(word)) throw Expected(word.size() == 1 ? Quote(word, '\'') : std::string(word));
  }
}

void TokenStream::ExpectEnd() {
  if (!AtEnd()) throw Expected("the end of the statement");
}

bool TokenStream::AtAny(std::string_view phrases, size_t ahead) const {
  while (!phrases.empty()) {
    if (At(Pop(phrases, '|'), ahead)) return true;
  }
  return false;
}

std::optional<std::string> TokenStream::AcceptAny(std::string_view phrases) {
  while (!phrases.empty()) {
    if (const std::string_view phrase = Pop(phrases, '|'); Accept(phrase))
      return std::string(phrase);
  }
  return std::nullopt;
}

void TokenStream::Refuse(std::string_view phrases) const {
  while (!phrases.empty()) {
    std::string_view phrase = Pop(phrases, '|');
    if (!At(phrase)) continue;
    if (phrase.ends_with(" (")) phrase.remove_suffix(2);
    throw Unsupported("{} is not supported", phrase).At(offset());
  }
}

bool TokenStream::AtIdentifier(size_t ahead) const {
  return Peek(ahead).kind == Token::Kind::kWord || Peek(ahead).kind == Token::Kind::kQuotedName;
}

std::string TokenStream::Identifier(std::string_view what) {
  if (AtComputedName()) {
    const size_t start = offset();
    std::vector<std::string> parts = ComputedName();
    if (parts.size() == 1) return std::move(parts[0]);
    throw Invalid("this name cannot have several parts")
        .As("IDENTIFIER_TOO_MANY_NAME_PARTS")
        .At(start);
  }
  if (!AtIdentifier() || Peek().text.empty()) throw Expected(what);
  return Take().text;
}

Name TokenStream::DottedName(std::string_view what) {
  Name name{{}, offset()};
  do {
    if (std::ssize(name.parts) == kDeepestNesting) {
      throw Invalid("the name has more than {} parts", kDeepestNesting).At(name.offset);
    }
    if (AtComputedName()) {
      std::ranges::move(ComputedName(), std::back_inserter(name.parts));
    } else {
      name.parts.push_back(Identifier(what));
    }
  } while (AtIdentifier(1) && Accept("."));
  return name;
}

std::vector<std::string> TokenStream::ComputedName() {
  const size_t start = offset();
  Expect("IDENTIFIER (");
  const std::string text = Placed(start, [&] { return compute_name(*this); });
  Expect(")");
  try {
    return Whole(text, [](TokenStream& in) { return in.DottedName().parts; });
  } catch (const Error&) {
    throw Invalid("'{}' is not a name", text).As("PARSE_SYNTAX_ERROR").At(start);
  }
}

void TokenStream::RequireShortChain(size_t links, std::string_view what) const {
  if (links <= kLongestChain) return;
  throw Invalid("there are more than {} {} in a row", kLongestChain, what)
      .WithHint("group them in parentheses")
      .At(offset());
}

std::string TokenStream::String(std::string_view what) {
  if (Peek().kind != Token::Kind::kString) throw Expected(what);
  std::string text;
  while (Peek().kind == Token::Kind::kString) text += Take().text;
  return text;
}

int64_t TokenStream::Integer(std::string_view what) {
  const std::string sign = Accept("-") ? "-" : "";
  std::string digits = Peek().text;
  if (digits.ends_with('L') || digits.ends_with('l')) digits.pop_back();
  const std::optional<int64_t> value = ParseInteger(sign + digits);
  if (Peek().kind != Token::Kind::kNumber || !value) throw Expected(what);
  Take();
  return *value;
}

std::string TokenStream::PropertyKey() {
  return Peek().kind == Token::Kind::kString ? Take().text
                                             : Join(DottedName("a property's key").parts, ".");
}

Properties TokenStream::PropertyList() {
  Properties properties;
  ParenthesizedList([&] {
    const size_t start = offset();
    const std::string key = PropertyKey();
    Accept("=");
    std::string value = AcceptAny("TRUE|FALSE").value_or("");
    value = !value.empty()                        ? Lower(value)
            : Peek().kind == Token::Kind::kNumber ? Take().text
                                                  : String("the property's value, in quotes");
    if (value == kRedacted) {
      throw Invalid("property {} has the mark that hides a secret, and not its value", key)
          .WithHint("give the real value, or leave the property out")
          .At(start);
    }
    if (!properties.try_emplace(key, value).second) {
      throw Invalid("property {} is given twice", key).As("DUPLICATE_KEY").At(start);
    }
    return true;
  });
  return properties;
}

Error TokenStream::Expected(std::string_view what) const {
  if (AtEnd()) {
    const size_t place = tokens_.size() > 1 ? tokens_[tokens_.size() - 2].end : offset();
    return Invalid("syntax error: expected {}, but the statement ends", what)
        .As("PARSE_SYNTAX_ERROR")
        .At(place);
  }
  // Whether the token is a secret depends on what leads up to it.
  const size_t lead =
      offset() - std::max(tokens_[0].offset, offset() - std::min<size_t>(offset(), 200));
  const std::string found =
      MaskSecrets(script_.substr(offset() - lead, lead + Peek().end - offset())).substr(lead);
  return Invalid("syntax error: expected {}, but found {}", what, Utf8Prefix(found, 40))
      .As("PARSE_SYNTAX_ERROR")
      .At(offset());
}

TokenStream::Nesting::Nesting(TokenStream& parser) : parser_(parser) {
  if (parser.depth_ >= kDeepestNesting) {
    throw Invalid("the statement nests deeper than {}", kDeepestNesting).At(parser.offset());
  }
  ++parser.depth_;
}

}  // namespace bergy::spark
