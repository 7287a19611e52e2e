#include "spark/types/json.h"

#include <array>
#include <cmath>

#include "base/json_document.h"
#include "base/scanner.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

constexpr int kDeepest = 1000;
constexpr std::string_view kEscapes = "\"\\bfnrt/";
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t/";

bool IsNonFinite(std::string_view word) {
  return word == "NaN" || word == "Infinity" || word == "-Infinity" || word == "+Infinity" ||
         word == "+INF" || word == "-INF";
}

Json Copied(const JsonNode& node) {
  constexpr std::array kKinds = {Json::kNull,   Json::kBoolean, Json::kReal,
                                 Json::kString, Json::kArray,   Json::kObject};
  Json json{kKinds[node.kind], std::string(node.text)};
  if (json.kind == Json::kReal && json.text.find_first_of(".eEIN") == std::string::npos)
    json.kind = Json::kInteger;
  node.ForEach([&](const JsonNode& item) {
    if (json.kind == Json::kObject) json.keys.emplace_back(item.key);
    json.items.push_back(Copied(item));
  });
  return json;
}

}  // namespace

std::optional<Json> ParseJson(std::string_view text, JsonRules rules) {
  // A document keeps the memory that its longest text needed.
  constexpr size_t kLongestShared = 1 << 16;
  thread_local JsonDocument shared;
  std::optional<JsonDocument> own;
  JsonDocument& document = text.size() <= kLongestShared ? shared : own.emplace();
  const std::optional<JsonDocument::Fault> fault =
      document.Parse(text, {.deepest = kDeepest,
                            .single_quotes = rules != JsonRules::kStrict,
                            .bare_controls = rules == JsonRules::kPaths,
                            .lone_surrogates = true,
                            .trailing_text = true,
                            .is_non_finite = rules == JsonRules::kRecords ? IsNonFinite : nullptr});
  if (fault && fault->is_too_deep)
    throw Unsupported("JSON that nests deeper than {} is not supported", kDeepest);
  return fault ? std::nullopt : std::optional(Copied(document.root()));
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
