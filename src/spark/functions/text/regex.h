#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace bergy::spark {

// A regular expression in Java's syntax, and its place in one text. Copies share that place.
class Regex {
 public:
  // Throws kInvalid.
  explicit Regex(std::string_view pattern);

  void Start(std::string_view text);

  // Moves to the next match, if there is one.
  bool Next();

  int64_t groups() const;

  // Of the match. Group 0 is all of it, and one that took no part is empty.
  std::string Group(int64_t number) const;
  std::string NamedGroup(std::string_view name) const;

  // In UTF-16 units, as Java counts.
  int64_t start() const;

  // The text between the last two matches, and after the last.
  std::string Before() const;
  std::string After() const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

}  // namespace bergy::spark
