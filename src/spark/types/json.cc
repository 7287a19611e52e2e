#include "spark/types/json.h"

#include <cmath>

#include "spark/types/numbers.h"
#include "spark/types/scanner.h"

namespace bergy::spark {
namespace {

constexpr int kDeepest = 1000;
constexpr std::string_view kEscapes = "\"\\bfnrt/";
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t/";

class Parser {
 public:
  Parser(std::string_view text, JsonRules rules) : in_{text}, rules_(rules) {}

  std::optional<Json> Whole() {
    Json json;
    if (!Value(json, 0)) return std::nullopt;
    return json;
  }

 private:
  char Next() {
    in_.While(" \t\r\n");
    return in_.done() ? '\0' : in_.rest[0];
  }

  bool Accept(char c) { return Next() == c && !in_.Take(1).empty(); }

  bool Value(Json& json, int depth) {
    if (depth > kDeepest)
      throw Unsupported("JSON that nests deeper than {} is not supported", kDeepest);
    const char c = Next();
    if (c == '"' || c == '\'') {
      json.kind = Json::kString;
      return String(json.text);
    }
    if (c != '[' && c != '{') return Word(json);
    in_.Take(1);
    json.kind = c == '[' ? Json::kArray : Json::kObject;
    const char closer = c == '[' ? ']' : '}';
    if (Accept(closer)) return true;
    do {
      if (c == '{' && !(String(json.keys.emplace_back()) && Accept(':'))) return false;
      if (!Value(json.items.emplace_back(), depth + 1)) return false;
    } while (Accept(','));
    return Accept(closer);
  }

  bool Word(Json& json) {
    const std::string_view word = in_.Until(" \t\r\n,]}");
    json.text = word;
    if (word == "null") return true;
    json.kind = word == "true" || word == "false" ? Json::kBoolean : Json::kReal;
    if (json.kind == Json::kBoolean) return true;
    if (word == "NaN" || word == "Infinity" || word == "-Infinity" || word == "+Infinity" ||
        word == "+INF" || word == "-INF") {
      return rules_ == JsonRules::kRecords;
    }
    Scanner number{word};
    const auto digits = [&] { return number.Take(number.CountDigits()); };
    number.Accept("-");
    const std::string_view whole = digits();
    if (whole.empty() || (whole.size() > 1 && whole[0] == '0')) return false;
    if (number.done()) json.kind = Json::kInteger;
    if (number.Accept(".") && digits().empty()) return false;
    if (number.Accept("e") && (number.Sign(), digits().empty())) return false;
    return number.done();
  }

  bool String(std::string& text) {
    const char quote = Next();
    if (quote != '"' && (quote != '\'' || rules_ == JsonRules::kStrict)) return false;
    text.clear();
    for (in_.Take(1); !in_.done();) {
      const char c = in_.Take(1)[0];
      if (c == quote) return true;
      if (static_cast<uint8_t>(c) < ' ' && rules_ != JsonRules::kPaths) return false;
      if (c != '\\') {
        text += c;
      } else if (in_.done() || !Escape(text)) {
        return false;
      }
    }
    return false;
  }

  std::optional<char32_t> CodeUnit() {
    const std::optional<std::string> bytes = FromHex(in_.Take(4));
    if (!bytes || bytes->size() != 2) return std::nullopt;
    return static_cast<uint16_t>(LoadBigEndian(*bytes));
  }

  // Half of a surrogate pair by itself becomes a question mark, as in Java.
  bool Escape(std::string& text) {
    const char c = in_.Take(1)[0];
    if (c != 'u') {
      const size_t known = kEscapes.find(c);
      text += known == std::string_view::npos ? c : kEscaped[known];
      return known != std::string_view::npos || (c == '\'' && rules_ != JsonRules::kStrict);
    }
    const std::optional<char32_t> unit = CodeUnit();
    char32_t code = unit.value_or(0);
    if (const Scanner before = in_; code >> 10 == 0xD800 >> 10 && in_.Accept("\\u")) {
      const char32_t low = CodeUnit().value_or(0);
      if (low >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
      } else {
        in_ = before;
      }
    }
    AppendUtf8(text, code >> 11 == 0xD800 >> 11 ? '?' : code);
    return unit.has_value();
  }

  Scanner in_;
  JsonRules rules_;
};

}  // namespace

std::optional<Json> ParseJson(std::string_view text, JsonRules rules) {
  return Parser(text, rules).Whole();
}

std::string ToString(const Json& json) {
  if (json.kind == Json::kString) return QuoteJson(json.text);
  if (json.kind == Json::kReal) return RealJson(ReadReal(json.text).value_or(0));
  if (json.kind < Json::kArray) return json.text == "-0" ? "0" : json.text;
  std::string text = json.kind == Json::kArray ? "[" : "{";
  for (size_t i = 0; i < json.items.size(); ++i) {
    if (i > 0) text += ',';
    if (json.kind == Json::kObject) text += QuoteJson(json.keys[i]) + ':';
    text += ToString(json.items[i]);
  }
  return text + (json.kind == Json::kArray ? ']' : '}');
}

std::string Unquoted(const Json& json) {
  return json.kind == Json::kString ? json.text : ToString(json);
}

std::string QuoteJson(std::string_view text) {
  std::string quoted = "\"";
  for (const char c : text) {
    if (const size_t known = kEscaped.find(c); known != std::string_view::npos && c != '/') {
      quoted.append({'\\', kEscapes[known]});
    } else {
      quoted += static_cast<uint8_t>(c) < ' ' ? "\\u00" + ToHex({&c, 1}) : std::string(1, c);
    }
  }
  return quoted + '"';
}

std::string RealJson(double value, bool is_float) {
  const std::string text = FormatReal(value, is_float);
  return std::isfinite(value) ? text : QuoteJson(text);
}

std::optional<std::vector<PathStep>> ParseJsonPath(std::string_view path) {
  Scanner in{path};
  if (!in.Accept("$")) return std::nullopt;
  std::vector<PathStep> steps;
  while (!in.done()) {
    PathStep& step = steps.emplace_back();
    if (in.Accept(".")) {
      step.key = in.Until(".[");
      if (step.key->empty()) return std::nullopt;
    } else if (in.rest.starts_with("['") || in.rest.starts_with("[\"")) {
      const std::string_view quote = in.Take(2).substr(1);
      step.key = in.Until(quote);
      if (!in.Accept(quote) || !in.Accept("]")) return std::nullopt;
    } else if (!in.Accept("[*]")) {
      step.index = in.Accept("[") ? in.Number(1, 18) : std::nullopt;
      if (!step.index || !in.Accept("]")) return std::nullopt;
    }
  }
  return steps;
}

}  // namespace bergy::spark
