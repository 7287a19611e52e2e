#include "spark/types/json.h"

#include <algorithm>
#include <cmath>

#include "base/scanner.h"
#include "spark/types/numbers.h"

namespace bergy::spark {
namespace {

constexpr int kDeepestJson = 1000;
constexpr std::string_view kEscapes = "\"\\bfnrt";
constexpr std::string_view kEscaped = "\"\\\b\f\n\r\t";

bool IsNonFinite(std::string_view word) {
  return word == "NaN" || word == "Infinity" || word == "-Infinity" || word == "+Infinity" ||
         word == "+INF" || word == "-INF";
}

// A document keeps the memory that its longest text needed, so only those of short ones are reused.
constexpr size_t kLongestReused = 1 << 16;
thread_local std::unique_ptr<JsonDocument> spare;

void Append(const JsonNode& json, std::string& out) {
  if (json.kind == JsonNode::kString) return AppendQuoted(json.text, out);
  if (json.kind == JsonNode::kNumber && !IsInteger(json)) {
    out += RealJson(ReadReal(json.text).value_or(0));
  } else if (json.kind < JsonNode::kArray) {
    out += json.text == "-0" ? "0" : json.text;
  } else {
    const bool is_object = json.kind == JsonNode::kObject;
    out += is_object ? '{' : '[';
    json.ForEach([&](const JsonNode& item) {
      if (&item != &json + 1) out += ',';
      if (is_object) AppendQuoted(item.key, out);
      if (is_object) out += ':';
      Append(item, out);
    });
    out += is_object ? '}' : ']';
  }
}

}  // namespace

ParsedJson::ParsedJson(std::string_view text, JsonRules rules)
    : is_reused_(text.size() <= kLongestReused) {
  if (is_reused_) document_ = std::move(spare);
  if (!document_) document_ = std::make_unique<JsonDocument>();
  const std::optional<JsonDocument::Fault> fault = document_->Parse(
      text, {.deepest = kDeepestJson,
             .single_quotes = rules != JsonRules::kStrict,
             .bare_controls = rules == JsonRules::kPaths,
             .lone_surrogates = true,
             .trailing_text = true,
             .is_non_finite = rules == JsonRules::kRecords ? IsNonFinite : nullptr});
  if (fault && fault->is_too_deep)
    throw Unsupported("JSON that nests deeper than {} is not supported", kDeepestJson);
  if (!fault) root_ = &document_->root();
}

ParsedJson::~ParsedJson() {
  if (is_reused_) spare = std::move(document_);
}

bool IsInteger(const JsonNode& json) {
  return json.kind == JsonNode::kNumber &&
         std::ranges::all_of(json.text, [](char c) { return c == '-' || (c >= '0' && c <= '9'); });
}

std::string ToString(const JsonNode& json) {
  std::string text;
  Append(json, text);
  return text;
}

std::string Unquoted(const JsonNode& json) {
  return json.kind == JsonNode::kString ? std::string(json.text) : ToString(json);
}

void AppendQuoted(std::string_view text, std::string& out) {
  const auto is_special = [](char c) {
    return static_cast<uint8_t>(c) < ' ' || c == '"' || c == '\\';
  };
  for (out += '"';; text.remove_prefix(1)) {
    const size_t plain = std::ranges::find_if(text, is_special) - text.begin();
    out += text.substr(0, plain);
    text.remove_prefix(plain);
    if (text.empty()) break;
    const size_t known = kEscaped.find(text[0]);
    out += '\\';
    known != std::string_view::npos ? out += kEscapes[known]
                                    : out += "u00" + ToHex(text.substr(0, 1));
  }
  out += '"';
}

std::string QuoteJson(std::string_view text) {
  std::string quoted;
  AppendQuoted(text, quoted);
  return quoted;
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
