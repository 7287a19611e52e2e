#include "spark/functions/text/regex.h"

#include <unicode/regex.h>
#include <unicode/utf8.h>

#include <algorithm>
#include <array>
#include <numeric>

#include "base/error.h"
#include "base/scanner.h"
#include "spark/functions/text/characters.h"

namespace bergy::spark {
namespace {

// ICU's steps, of about a millisecond. A match cannot be interrupted.
constexpr int32_t kMostSteps = 60'000;

// A pattern is worth making simple once it has been used on this many texts.
constexpr int64_t kTextsBeforeSimple = 32;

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

}  // namespace

// ICU's matcher, which takes UTF-16.
class Regex::Full {
 public:
  explicit Full(std::string_view pattern)
      // ICU has no empty pattern.
      : matcher_(
            icu::UnicodeString::fromUTF8(pattern.empty() ? "(?:)" : Respeller(pattern).Pattern()),
            0, status_) {
    matcher_.setTimeLimit(kMostSteps, status_);
    if (U_FAILURE(status_)) {
      throw Invalid("'{}' is not a valid regular expression ({})", pattern, u_errorName(status_))
          .As("INVALID_PARAMETER_VALUE.PATTERN");
    }
  }

  const icu::RegexMatcher& matcher() const { return matcher_; }

  // The first match is to start at the byte `from`, or later.
  void Start(std::string_view text, size_t from) {
    text_ = icu::UnicodeString::fromUTF8(text);
    matcher_.reset(text_);
    offsets_.clear();
    if (!IsAscii(text)) {
      for (size_t at = 0; at < text.size();) {
        const size_t start = at;
        UChar32 c = 0;
        U8_NEXT(text, at, text.size(), c);
        offsets_.insert(offsets_.end(), c > 0xFFFF ? 2 : 1, start);
      }
      offsets_.push_back(text.size());
      from = std::ranges::lower_bound(offsets_, from) - offsets_.begin();
    }
    from_ = static_cast<int64_t>(from);
  }

  bool Next(std::vector<size_t>& places) {
    UErrorCode status = U_ZERO_ERROR;
    const int64_t from = std::exchange(from_, 0);
    const bool found = from == 0 ? matcher_.find(status) : matcher_.find(from, status);
    if (U_FAILURE(status))
      throw Unsupported("a regular expression backtracks too much ({})", u_errorName(status));
    for (size_t i = 0; found && i < places.size(); ++i) {
      const auto group = static_cast<int32_t>(i / 2);
      const int32_t unit =
          std::max(i % 2 == 0 ? matcher_.start(group, status) : matcher_.end(group, status), 0);
      places[i] = offsets_.empty() ? unit : offsets_[unit];
    }
    return found;
  }

 private:
  UErrorCode status_ = U_ZERO_ERROR;
  icu::UnicodeString text_;
  icu::RegexMatcher matcher_;
  std::vector<size_t> offsets_;  // of each unit, unless the text is ASCII
  int64_t from_ = 0;
};

Regex::Regex(std::string_view pattern)
    : pattern_(pattern),
      is_literal_(!pattern.empty() &&
                  pattern.find_first_of(kRegexSigns) == std::string_view::npos) {
  if (is_literal_) return;
  full_ = std::make_unique<Full>(pattern);
  places_.resize(2 * (static_cast<size_t>(full_->matcher().groupCount()) + 1));
}

Regex::~Regex() = default;

void Regex::Choose() {
  if (++texts_ == kTextsBeforeSimple) {
    simple_ = SimpleRegex::Of(pattern_, [](std::string_view one_character) {
      std::string ascii(128, '\0');
      std::iota(ascii.begin(), ascii.end(), '\0');
      SimpleRegex::Bytes bytes{};
      Full full(one_character);
      full.Start(ascii, 0);
      for (std::vector<size_t> match(2); full.Next(match);) bytes[match[0]] = true;
      return bytes;
    });
  }
  uses_simple_ = simple_ && simple_->Start(text_);
  if (!uses_simple_) full_->Start(text_, 0);
}

bool Regex::Search() {
  const size_t end = places_[1];
  std::optional<bool> found;
  if (uses_simple_) {
    if (next_ > text_.size()) return false;
    found = simple_->Find(next_, places_);
    uses_simple_ = found.has_value();
    if (!uses_simple_) full_->Start(text_, next_);
  }
  if (!(found ? *found : full_->Next(places_))) return false;
  previous_end_ = end;
  next_ = places_[1] + (places_[0] == places_[1] ? 1 : 0);
  return true;
}

std::string_view Regex::Group(int64_t number) const {
  if (number < 0 || number > groups())
    throw Invalid("the regular expression has {}, and no group {}", Count(groups(), "group"),
                  number)
        .As("INVALID_PARAMETER_VALUE.REGEX_GROUP_INDEX");
  return text_.substr(places_[2 * number], places_[2 * number + 1] - places_[2 * number]);
}

std::string_view Regex::NamedGroup(std::string_view name) const {
  UErrorCode status = U_ZERO_ERROR;
  const int32_t number = is_literal_ ? 0
                                     : full_->matcher().pattern().groupNumberFromName(
                                           icu::UnicodeString::fromUTF8(name), status);
  if (is_literal_ || U_FAILURE(status))
    throw Invalid("the regular expression has no group {}", name);
  return Group(number);
}

int64_t Regex::start() const { return CountUtf16(text_.substr(0, places_[0])); }

}  // namespace bergy::spark
