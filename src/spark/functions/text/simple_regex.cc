#include "spark/functions/text/simple_regex.h"

#include <algorithm>
#include <string>
#include <utility>

#include "base/scanner.h"
#include "spark/functions/text/characters.h"

namespace bergy::spark {
namespace {

constexpr size_t kMostSimpleSteps = 500;
constexpr size_t kLongestPattern = 500;
constexpr int kDeepest = 200;
constexpr size_t kEndless = SIZE_MAX / 2;

bool IsWord(char c) {
  return (c >= '0' && c <= '9') || ((c | 32) >= 'a' && (c | 32) <= 'z') || c == '_';
}

}  // namespace

class SimpleRegex::Compiler {
 public:
  Compiler(std::string_view pattern, const BytesOf& bytes_of) : in_{pattern}, bytes_of_(bytes_of) {}

  std::optional<SimpleRegex> Compile() {
    if (!IsAscii(in_.rest) || in_.rest.size() > kLongestPattern) return std::nullopt;
    if (in_.rest.starts_with("(?i)")) flags_ = in_.Take(4);
    const Part whole = Choices();
    if (!is_simple_ || !in_.done()) return std::nullopt;
    made_.steps_ = whole.steps;
    made_.steps_.push_back({Step::kDone});
    made_.first_ = whole.first;
    made_.may_be_empty_ = whole.may_be_empty;
    made_.needs_ascii_ = made_.needs_ascii_ || whole.may_be_empty || !flags_.empty();
    made_.marks_.resize(marks_);
    return std::move(made_);
  }

 private:
  struct Part {
    std::vector<Step> steps;
    Bytes first{};
    bool may_be_empty = true;

    int32_t size() const { return static_cast<int32_t>(steps.size()); }
  };

  Part Decline() {
    is_simple_ = false;
    in_.rest = {};
    return {};
  }

  static void Unite(Bytes& bytes, const Bytes& more) {
    for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = bytes[i] || more[i];
  }

  void Append(Part& part, const Part& next) {
    if (part.steps.size() + next.steps.size() > kMostSimpleSteps) return void(Decline());
    part.steps.insert(part.steps.end(), next.steps.begin(), next.steps.end());
    if (part.may_be_empty) Unite(part.first, next.first);
    part.may_be_empty = part.may_be_empty && next.may_be_empty;
  }

  static Part Only(Step step) { return {std::vector{step}}; }

  // `a`, or else `b`.
  static Part Either(Part a, const Part& b) {
    a.steps.insert(a.steps.begin(), {Step::kFork, a.size() + 2});
    a.steps.push_back({Step::kJump, b.size() + 1});
    a.steps.insert(a.steps.end(), b.steps.begin(), b.steps.end());
    Unite(a.first, b.first);
    a.may_be_empty = a.may_be_empty || b.may_be_empty;
    return a;
  }

  Part Choices() {
    Part sequence;
    while (!in_.done() && in_.rest[0] != '|' && in_.rest[0] != ')') Append(sequence, Term());
    return in_.Accept("|") ? Either(std::move(sequence), Choices()) : sequence;
  }

  Part Term() {
    if (in_.Accept("^")) return Only({Step::kStart});
    if (in_.Accept("$")) {
      made_.has_end_ = true;
      return Only({Step::kEnd});
    }
    if (in_.rest.starts_with("\\b")) {
      in_.Take(2);
      made_.needs_ascii_ = true;
      return Only({Step::kBoundary});
    }
    const bool is_group = in_.Accept("(");
    Part part = is_group ? Group() : Character();
    const auto [least, most] = Repeats();
    const bool is_lazy = in_.Accept("?");
    if (!is_simple_ || (is_group && is_lazy)) return Decline();
    if (is_group) return least == 1 && most == 1 ? part : Repeated(part, least, most);
    part.steps[0] = {is_lazy ? Step::kLazyRun : Step::kRun, part.steps[0].operand, least, most};
    part.may_be_empty = least == 0;
    return part;
  }

  std::pair<size_t, size_t> Repeats() {
    if (in_.Accept("*")) return {0, kEndless};
    if (in_.Accept("+")) return {1, kEndless};
    if (in_.Accept("?")) return {0, 1};
    if (!in_.Accept("{")) return {1, 1};
    const std::optional<size_t> least = in_.Number(1, 3);
    const std::optional<size_t> most = !in_.Accept(",") ? least
                                       : in_.rest.starts_with('}')
                                           ? kEndless
                                           : std::optional<size_t>(in_.Number(1, 3));
    if (least && most > size_t{0} && in_.Accept("}")) return {*least, *most};
    Decline();
    return {1, 1};
  }

  // Engines differ on a repeat of nothing.
  Part Repeated(const Part& once, size_t least, size_t most) {
    if (once.may_be_empty) return Decline();
    Part all;
    for (size_t i = 0; i < least && is_simple_; ++i) Append(all, once);
    Part more;
    if (most == kEndless) {
      more = Either(once, {});
      more.steps.back().operand = 1 - more.size();
    }
    for (size_t i = least; most != kEndless && i < most && is_simple_; ++i) {
      Part longer = once;
      Append(longer, more);
      more = Either(std::move(longer), {});
    }
    Append(all, more);
    return all;
  }

  Part Group() {
    const bool captures = !in_.Accept("?:");
    const int32_t mark = marks_;
    marks_ += captures ? 2 : 0;
    Part group = captures ? Only({Step::kMark, mark}) : Part();
    Append(group, Choices());
    if (captures) Append(group, Only({Step::kMark, mark + 1}));
    return in_.Accept(")") ? group : Decline();
  }

  // How many bytes the pattern of one character that comes next takes, or 0.
  size_t CharacterSize() const {
    const std::string_view rest = in_.rest;
    const auto is_known_escape = [&](size_t at) {
      return at < rest.size() &&
             (!IsWord(rest[at]) || std::string_view("dDwWsStnrf").find(rest[at]) != rest.npos);
    };
    if (rest[0] == '\\') return is_known_escape(1) ? 2 : 0;
    if (rest[0] != '[') return rest[0] == '.' || kRegexSigns.find(rest[0]) == rest.npos ? 1 : 0;
    const size_t first = rest.starts_with("[^") ? 2 : 1;
    for (size_t at = first; at < rest.size() && rest[at] != '['; ++at) {
      if (rest[at] == ']') return at == first ? 0 : at + 1;
      if (rest[at] == '\\' && !is_known_escape(++at)) break;
    }
    return 0;
  }

  Part Character() {
    const std::string_view text = in_.Take(CharacterSize());
    if (text.empty()) return Decline();
    const bool has_escape = text.find('\\') != text.npos;
    made_.needs_ascii_ = made_.needs_ascii_ || text == "." || text.starts_with("[^") ||
                         (has_escape && text.find_first_of("DWS") != text.npos);
    Bytes bytes{};
    if (text.size() == 1 && text != "." && flags_.empty()) {
      bytes[text[0]] = true;
    } else {
      bytes = bytes_of_(std::string(flags_).append(text));
    }
    made_.sets_.push_back(bytes);
    return {std::vector{Step{Step::kRun, static_cast<int32_t>(made_.sets_.size() - 1)}}, bytes,
            false};
  }

  Scanner in_;
  const BytesOf& bytes_of_;
  std::string_view flags_;
  SimpleRegex made_;
  int32_t marks_ = 2;
  bool is_simple_ = true;
};

std::optional<SimpleRegex> SimpleRegex::Of(std::string_view pattern, const BytesOf& bytes_of) {
  return Compiler(pattern, bytes_of).Compile();
}

bool SimpleRegex::Start(std::string_view text) {
  text_ = text;
  budget_ = 1000 + 100 * std::ssize(text);
  // $ also matches before a last line break.
  if (has_end_ && !text.empty() && static_cast<int8_t>(text.back()) < ' ') return false;
  return !needs_ascii_ || IsAscii(text);
}

bool SimpleRegex::IsBoundary(size_t at) const {
  return (at > 0 && IsWord(text_[at - 1])) != (at < text_.size() && IsWord(text_[at]));
}

// Once the budget is spent it returns true, so as to stop at once.
bool SimpleRegex::Matches(const Step* step, size_t at, int depth) {
  if (depth > kDeepest) budget_ = 0;
  if (--budget_ < 0) return true;
  const auto* text = reinterpret_cast<const uint8_t*>(text_.data());
  for (;; ++step) {
    switch (step->kind) {
      case Step::kRun:
      case Step::kLazyRun: {
        const Bytes& bytes = sets_[step->operand];
        const size_t least = at + step->least;
        const size_t most = std::min(at + step->most, text_.size());
        const size_t start = at;
        for (const size_t end = step->kind == Step::kRun ? most : std::min(least, most);
             at < end && bytes[text[at]];)
          ++at;
        budget_ -= static_cast<int64_t>(at - start) / 8;
        if (at < least) return false;
        if (step[1].kind == Step::kDone) break;
        for (; at > least; --at) {
          if (Matches(step + 1, at, depth + 1)) return true;
        }
        for (; step->kind == Step::kLazyRun && at < most && bytes[text[at]]; ++at) {
          if (Matches(step + 1, at, depth + 1)) return true;
        }
        break;
      }
      case Step::kFork:
        if (Matches(step + 1, at, depth + 1)) return true;
        [[fallthrough]];
      case Step::kJump:
        step += step->operand - 1;
        break;
      case Step::kMark: {
        const size_t before = std::exchange(marks_[step->operand], at);
        if (Matches(step + 1, at, depth + 1)) return true;
        marks_[step->operand] = before;
        return false;
      }
      case Step::kStart:
      case Step::kEnd:
        if (at != (step->kind == Step::kStart ? 0 : text_.size())) return false;
        break;
      case Step::kBoundary:
        if (!IsBoundary(at)) return false;
        break;
      case Step::kDone:
        marks_[1] = at;
        return true;
    }
  }
}

std::optional<bool> SimpleRegex::Find(size_t from, std::span<size_t> places) {
  const size_t last = steps_[0].kind == Step::kStart ? 0 : text_.size();
  for (size_t at = from; at <= last; ++at) {
    if (!may_be_empty_ && (at == text_.size() || !first_[static_cast<uint8_t>(text_[at])]))
      continue;
    if (!Matches(steps_.data(), at, 0)) continue;
    marks_[0] = at;
    for (size_t i = 0; i < marks_.size(); ++i) {
      const size_t mark = std::exchange(marks_[i], 0);
      if (budget_ >= 0) places[i] = mark;
    }
    return budget_ >= 0 ? std::optional(true) : std::nullopt;
  }
  return false;
}

}  // namespace bergy::spark
