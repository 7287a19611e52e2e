#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json_document.h"

// JSON as Spark's functions see it.
namespace bergy::spark {

enum class JsonRules : uint8_t {
  kStrict,
  kPaths,    // single quotes and bare control characters
  kRecords,  // single quotes, NaN and Infinity
};

// The first value in a text, unless that is malformed.
class ParsedJson {
 public:
  // Throws kUnsupported if it nests more than 1000 deep.
  explicit ParsedJson(std::string_view text, JsonRules rules = JsonRules::kPaths);
  ~ParsedJson();

  explicit operator bool() const { return root_ != nullptr; }
  const JsonNode& operator*() const { return *root_; }
  const JsonNode* operator->() const { return root_; }

 private:
  std::unique_ptr<JsonDocument> document_;
  bool is_reused_;
  const JsonNode* root_ = nullptr;
};

// A number with no fraction or exponent.
bool IsInteger(const JsonNode& json);

// With no white space, and with fractions as Java prints doubles.
std::string ToString(const JsonNode& json);

// The same, but a string is its own text.
std::string Unquoted(const JsonNode& json);

void AppendQuoted(std::string_view text, std::string& out);
std::string QuoteJson(std::string_view text);

// A double, in quotes if JSON lacks it.
std::string RealJson(double value, bool is_float = false);

// One step of a path such as $.a['b'][0][*].
struct PathStep {
  std::optional<std::string> key;
  std::optional<int64_t> index;  // with neither, it is [*]
};

std::optional<std::vector<PathStep>> ParseJsonPath(std::string_view path);

}  // namespace bergy::spark
