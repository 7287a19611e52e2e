#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "spark/functions/text/characters.h"
#include "spark/functions/text/simple_regex.h"

namespace bergy::spark {

// A regular expression in Java's syntax, and its place in one text.
class Regex {
 public:
  // Throws kInvalid.
  explicit Regex(std::string_view pattern);
  ~Regex();

  bool is_empty() const { return pattern_.empty(); }

  // The text must outlast the use of its matches, which are parts of it.
  void Start(std::string_view text) {
    text_ = text;
    previous_end_ = next_ = places_[0] = places_[1] = 0;
    if (!is_literal_) Choose();
  }

  // Moves to the next match, if there is one.
  bool Next() {
    if (!is_literal_) return Search();
    const size_t at = Find(text_, pattern_, places_[1]);
    if (at == std::string_view::npos) return false;
    places_[0] = at;
    previous_end_ = std::exchange(places_[1], at + pattern_.size());
    return true;
  }

  int64_t groups() const { return std::ssize(places_) / 2 - 1; }

  // Of the match. Group 0 is all of it, and one that took no part is empty.
  std::string_view Group(int64_t number) const;
  std::string_view NamedGroup(std::string_view name) const;

  // In UTF-16 units, as Java counts.
  int64_t start() const;

  // The text between the last two matches, and after the last.
  std::string_view Before() const {
    return {text_.data() + previous_end_, places_[0] - previous_end_};
  }
  std::string_view After() const { return {text_.data() + places_[1], text_.size() - places_[1]}; }

 private:
  class Full;

  void Choose();
  bool Search();

  std::string pattern_;
  bool is_literal_;
  std::unique_ptr<Full> full_;  // unless it is literal
  std::optional<SimpleRegex> simple_;
  int64_t texts_ = 0;
  bool uses_simple_ = false;

  // These count bytes.
  std::string_view text_;
  std::vector<size_t> places_ = {0, 0};  // where each group starts and ends
  size_t previous_end_ = 0;
  size_t next_ = 0;  // where the next match may start
};

}  // namespace bergy::spark
