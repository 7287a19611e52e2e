#include "spark/functions/signature.h"

#include <algorithm>
#include <map>

#include "base/scanner.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

constexpr std::string_view kArrow = " -> ";

struct Pattern {
  std::string_view name;
  std::vector<Pattern> children;
  bool is_optional = false;
  bool repeats = false;
  bool is_strict = false;
};

std::vector<Pattern> ParsePatterns(Scanner& in) {
  std::vector<Pattern> patterns;
  while (!in.done() && !in.Accept(">")) {
    Pattern& pattern = patterns.emplace_back(in.Until("<>,?.!"));
    if (in.Accept("<")) pattern.children = ParsePatterns(in);
    pattern.is_strict = in.Accept("!");
    pattern.repeats = in.Accept("...");
    pattern.is_optional = pattern.repeats || in.Accept("?");
    in.Accept(", ");
  }
  return patterns;
}

std::vector<Pattern> ParsePatterns(std::string_view text) {
  Scanner in{text};
  return ParsePatterns(in);
}

// What a type that is not of a variable's class is coerced to, which is also that of a NULL.
DataType DefaultOf(char variable) {
  if (variable == 'Y') return IntervalOf(Unit::kYear, Unit::kMonth);
  if (variable == 'H' || variable == 'L') return IntervalOf(Unit::kDay, Unit::kSecond);
  return {variable == 'N'   ? kDouble
          : variable == 'I' ? kInt
          : variable == 'S' ? kString
          : variable == 'D' ? kInstant
                            : kNull};
}

bool IsOfClass(char variable, const DataType& type) {
  switch (variable) {
    case 'N':
      return type.is_numeric();
    case 'I':
      return type.is_integral();
    case 'S':
      return type.kind == kString || type.kind == kBinary;
    case 'D':
      return type.is_datetime() && type.kind != kDate;
    case 'L':
      return type.kind == kMonths || type.kind == kDuration;
    case 'W':
      return type.is_datetime() || type.is_interval();
    case 'Y':
      return type.kind == kMonths;
    case 'H':
      return type.kind == kDuration;
    default:
      return true;
  }
}

bool MixesText(const DataType& a, const DataType& b) {
  for (size_t i = 0; i < a.children.size() && i < b.children.size(); ++i) {
    if (MixesText(a.children[i], b.children[i])) return true;
  }
  return a.kind != kNull && b.kind != kNull && (a.kind == kString) != (b.kind == kString);
}

class Matcher {
 public:
  explicit Matcher(Coercion coercion) : coercion_(coercion) {}

  // Why Match failed.
  Fit miss() const { return miss_; }

  bool Match(const Pattern& pattern, const DataType& type) {
    if (type.kind == kNull || pattern.name == "any") return true;
    const bool coerce = coercion_ >= (pattern.is_strict ? Coercion::kLoose : Coercion::kSparks);
    if (pattern.name.size() == 1) return MatchVariable(pattern.name[0], type, coerce);
    if (pattern.children.empty()) {
      const DataType wanted = Resolve(pattern, type);
      return type.kind == wanted.kind || (coerce && CanCoerce(type, wanted));
    }
    if (type.kind != (pattern.name == "map" ? kMap : kArray)) return false;
    return std::ranges::equal(pattern.children, type.children,
                              [&](const Pattern& p, const DataType& t) { return Match(p, t); });
  }

  // Once all arguments are matched. `given` is the argument's own type.
  DataType Resolve(const Pattern& pattern, const DataType& given = {}) const {
    if (pattern.name == "any") return given;
    if (pattern.name.size() == 1) {
      const auto found = variables_.find(pattern.name[0]);
      return found == variables_.end() ? DefaultOf(pattern.name[0]) : found->second;
    }
    if (pattern.name == "decimal") return AsDecimal(given);
    if (pattern.children.empty()) return SimpleTypeNamed(pattern.name).value();
    DataType type{pattern.name == "map" ? kMap : kArray};
    for (size_t i = 0; i < pattern.children.size(); ++i) {
      type.children.push_back(
          Resolve(pattern.children[i], i < given.children.size() ? given.children[i] : DataType()));
    }
    return type;
  }

 private:
  bool MatchVariable(char variable, DataType type, bool coerce) {
    if (!IsOfClass(variable, type)) {
      const bool is_text_for_integer = variable == 'I' && type.kind == kString;
      const DataType coerced = is_text_for_integer ? DataType{kLong} : DefaultOf(variable);
      if (!coerce || !CanCoerce(type, coerced) || coerced.is_interval() ||
          (variable == 'I' && !is_text_for_integer)) {
        return false;
      }
      type = coerced;
    }
    DataType& known = variables_[variable];
    const bool mixes_text = variable == 'S' && known.kind != kNull && known != type;
    const std::optional<DataType> wider = mixes_text ? DataType{kString} : Wider(known, type);
    if (!wider || (variable == 'E' && coercion_ != Coercion::kLoose && MixesText(known, type))) {
      miss_ = variable == 'E' ? Fit::kUnlikeElements : Fit::kUnlikeTypes;
      return false;
    }
    known = *wider;
    return true;
  }

  Coercion coercion_;
  Fit miss_ = Fit::kWrongType;
  std::map<char, DataType> variables_;
};

}  // namespace

Fit MatchSignature(std::string_view signature, Coercion coercion, Binding& binding) {
  const size_t arrow = signature.find(kArrow);
  const std::vector<Pattern> parameters = ParsePatterns(signature.substr(0, arrow));
  const std::span<const Argument> given = binding.given;
  if (given.size() < parameters.size() && !parameters[given.size()].is_optional)
    return Fit::kWrongCount;
  if (given.size() > parameters.size() && (parameters.empty() || !parameters.back().repeats))
    return Fit::kWrongCount;
  const auto parameter = [&](size_t i) -> const Pattern& {
    return parameters[std::min(i, parameters.size() - 1)];
  };
  Matcher matcher(coercion);
  for (size_t i = 0; i < given.size(); ++i) {
    if (!matcher.Match(parameter(i), given[i].type)) return matcher.miss();
  }
  for (size_t i = 0; i < given.size(); ++i)
    binding.types.push_back(matcher.Resolve(parameter(i), given[i].type));
  binding.result = matcher.Resolve(ParsePatterns(signature.substr(arrow + kArrow.size()))[0]);
  return Fit::kFits;
}

std::string DescribeParameters(std::string_view signature) {
  std::string text;
  for (const char c : signature.substr(0, signature.find(kArrow))) {
    if (c == '!') continue;
    text += c == 'N'                           ? "number"
            : c == 'I'                         ? "integer"
            : c == 'S'                         ? "string"
            : c == 'D'                         ? "timestamp"
            : c == 'W'                         ? "date, timestamp or interval"
            : c == 'L' || c == 'Y' || c == 'H' ? "interval"
                                               : std::string(1, c);
  }
  return text;
}

}  // namespace bergy::spark
