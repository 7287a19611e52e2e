#include "spark/functions/text/regex.h"

#include <unicode/regex.h>

#include <algorithm>
#include <array>

#include "base/error.h"
#include "base/scanner.h"
#include "spark/functions/text/characters.h"

namespace bergy::spark {
namespace {

// ICU's steps, of about a millisecond. A match cannot be interrupted.
constexpr int32_t kMostSteps = 60'000;

// In Java these hold only ASCII.
constexpr auto kClasses = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"d", "0-9"},
    {"w", "a-zA-Z0-9_"},
    {"s", R"(\x09-\x0D\x20)"},
    {"p{Lower}", "a-z"},
    {"p{Upper}", "A-Z"},
    {"p{Alpha}", "a-zA-Z"},
    {"p{Digit}", "0-9"},
    {"p{Alnum}", "a-zA-Z0-9"},
    {"p{Punct}", R"(\x21-\x2F\x3A-\x40\x5B-\x60\x7B-\x7E)"},
    {"p{Graph}", R"(\x21-\x7E)"},
    {"p{Print}", R"(\x20-\x7E)"},
    {"p{Blank}", R"(\x09\x20)"},
    {"p{Cntrl}", R"(\x00-\x1F\x7F)"},
    {"p{XDigit}", "0-9a-fA-F"},
    {"p{Space}", R"(\x09-\x0D\x20)"},
});

// Writes a pattern of Java's as ICU's, whose syntax is nearly the same.
class Respeller {
 public:
  explicit Respeller(std::string_view pattern) : in_{pattern} {
    for (size_t at = 0; (at = pattern.find("(?", at)) != std::string_view::npos;)
      flags_ += Scanner{pattern.substr(at += 2)}.While("idmsuxU");
    if (Has('U')) throw Unsupported("the flag U of a regular expression is not supported");
    if (Has('i') && !Has('u') && !IsAscii(pattern)) {
      throw Unsupported("(?i) is not supported in a pattern with letters beyond ASCII")
          .WithHint("(?iu) ignores their case too");
    }
  }

  std::string Pattern() {
    while (!in_.done()) {
      const char c = in_.Take(1)[0];
      if (c == '\\') {
        Escape();
      } else if (c == '[') {
        Class();
      } else if (c == '{') {
        out_.append("{").append(in_.Until("}")).append(in_.Take(1));
      } else if (c == '.' && !Has('s') && !Has('d')) {
        out_ += R"([^\n\r\x85\u2028\u2029])";
      } else {
        out_ += c == '}' ? "\\}" : std::string(1, c);
      }
    }
    return out_;
  }

 private:
  bool Has(char flag) const { return flags_.find(flag) != std::string::npos; }

  // Returns whether it stands for a class.
  bool Escape() {
    if (in_.rest.starts_with('Q')) {
      out_.append("\\").append(in_.Take(in_.rest.find("\\E")));
      return false;
    }
    const bool has_braces = in_.rest.find('{') == 1 && in_.rest.find_first_of("pPxN") == 0;
    const std::string_view body = in_.Take(has_braces ? in_.rest.find('}') + 1 : 1);
    const std::string name =
        Lower(body.substr(0, 1)).append(body.substr(std::min<size_t>(1, body.size())));
    const auto* found = std::ranges::find(kClasses, name, &decltype(kClasses)::value_type::first);
    if (found == kClasses.end()) {
      out_.append("\\").append(body);
      return name.starts_with('p') || name == "h" || name == "v";
    }
    out_.append(name == body ? "[" : "[^").append(found->second).append("]");
    return true;
  }

  // ICU's sets give a meaning to more characters than Java's do.
  void Class() {
    out_ += in_.Accept("^") ? "[^" : "[";
    bool may_start_range = false;
    for (int depth = 1, first = 1; depth > 0 && !in_.done(); first = 0) {
      const char c = in_.Take(1)[0];
      const bool ends_set = in_.rest.starts_with(']') || in_.rest.starts_with('[');
      if (c == '\\') {
        may_start_range = !Escape();
      } else if (c == '[' || (c == ']' && first == 0)) {
        depth += c == '[' ? 1 : -1;
        out_.append(1, c).append(c == '[' && in_.Accept("^") ? "^" : "");
        may_start_range = false;
      } else if (c == '&' && in_.Accept("&")) {
        out_ += "&&";
      } else if (c == '-' && may_start_range && !ends_set && !in_.done()) {
        out_ += '-';
        in_.Accept("\\") ? void(Escape()) : Literal(Utf8Prefix(in_.rest, 1).size());
        may_start_range = false;
      } else {
        in_.rest = {in_.rest.data() - 1, in_.rest.size() + 1};
        Literal(Utf8Prefix(in_.rest, 1).size());
        may_start_range = true;
      }
    }
  }

  void Literal(size_t size) {
    const std::string_view character = in_.Take(size);
    if (character.find_first_of("-]:&${}^") == 0) out_ += '\\';
    out_ += character;
  }

  Scanner in_;
  std::string flags_;
  std::string out_;
};

std::string ToUtf8(const icu::UnicodeString& text) {
  std::string result;
  return text.toUTF8String(result);
}

}  // namespace

struct Regex::State {
  std::unique_ptr<icu::RegexMatcher> matcher;
  icu::UnicodeString text;
  int32_t previous_end = 0;
  int32_t start = 0;
  int32_t end = 0;
};

Regex::Regex(std::string_view pattern) : state_(std::make_shared<State>()) {
  // ICU has no empty pattern.
  const std::string respelt = pattern.empty() ? "(?:)" : Respeller(pattern).Pattern();
  UErrorCode status = U_ZERO_ERROR;
  state_->matcher =
      std::make_unique<icu::RegexMatcher>(icu::UnicodeString::fromUTF8(respelt), 0, status);
  state_->matcher->setTimeLimit(kMostSteps, status);
  if (U_FAILURE(status)) {
    throw Invalid("'{}' is not a valid regular expression ({})", pattern, u_errorName(status))
        .As("INVALID_PARAMETER_VALUE.PATTERN");
  }
}

void Regex::Start(std::string_view text) {
  state_->text = icu::UnicodeString::fromUTF8(text);
  state_->matcher->reset(state_->text);
  state_->previous_end = state_->start = state_->end = 0;
}

bool Regex::Next() {
  UErrorCode status = U_ZERO_ERROR;
  const bool found = state_->matcher->find(status);
  if (U_FAILURE(status))
    throw Unsupported("a regular expression backtracks too much ({})", u_errorName(status));
  if (!found) return false;
  state_->start = state_->matcher->start(status);
  state_->previous_end = std::exchange(state_->end, state_->matcher->end(status));
  return true;
}

int64_t Regex::groups() const { return state_->matcher->groupCount(); }

std::string Regex::Group(int64_t number) const {
  if (number < 0 || number > groups())
    throw Invalid("the regular expression has {}, and no group {}", Count(groups(), "group"),
                  number)
        .As("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX");
  UErrorCode status = U_ZERO_ERROR;
  return ToUtf8(state_->matcher->group(static_cast<int32_t>(number), status));
}

std::string Regex::NamedGroup(std::string_view name) const {
  UErrorCode status = U_ZERO_ERROR;
  const int32_t number =
      state_->matcher->pattern().groupNumberFromName(icu::UnicodeString::fromUTF8(name), status);
  if (U_FAILURE(status)) throw Invalid("the regular expression has no group {}", name);
  return Group(number);
}

int64_t Regex::start() const { return state_->start; }

std::string Regex::Before() const {
  return ToUtf8(state_->text.tempSubStringBetween(state_->previous_end, state_->start));
}

std::string Regex::After() const { return ToUtf8(state_->text.tempSubString(state_->end)); }

}  // namespace bergy::spark
