#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace bergy::spark {

// The characters that may not stand for themselves.
inline constexpr std::string_view kRegexSigns = "\\^$.|?*+()[]{}";

// Finds what ICU would, several times sooner, for patterns that have only classes, groups, choices,
// repeats and anchors. It works on bytes, and declines whatever it is not sure of.
class SimpleRegex {
 public:
  using Bytes = std::array<bool, 256>;

  // Gives the ASCII characters that a pattern of one character matches.
  using BytesOf = std::function<Bytes(std::string_view)>;

  // The pattern must be valid.
  static std::optional<SimpleRegex> Of(std::string_view pattern, const BytesOf& bytes_of);

  // Returns whether it takes this text.
  bool Start(std::string_view text);

  // Whether a match starts at `from` or later. If so, `places` gets the start and the end of each
  // group. Nothing if that takes too much backtracking.
  std::optional<bool> Find(size_t from, std::span<size_t> places);

 private:
  class Compiler;

  struct Step {
    enum Kind : uint8_t { kRun, kLazyRun, kFork, kJump, kMark, kStart, kEnd, kBoundary, kDone };

    Kind kind;
    int32_t operand = 0;  // the index of a run's bytes or of a mark, or how far to fork or jump
    size_t least = 1;
    size_t most = 1;
  };

  bool Matches(const Step* step, size_t at, int depth);
  bool IsBoundary(size_t at) const;

  std::vector<Step> steps_;
  std::vector<Bytes> sets_;
  Bytes first_{};  // that a match may start with
  bool may_be_empty_ = false;
  bool needs_ascii_ = false;
  bool has_end_ = false;

  std::string_view text_;
  std::vector<size_t> marks_;
  int64_t budget_ = 0;
};

}  // namespace bergy::spark
