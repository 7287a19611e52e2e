#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// JSON as Spark's functions see it.
namespace bergy::spark {

struct Json {
  enum Kind : uint8_t { kNull, kBoolean, kInteger, kReal, kString, kArray, kObject };

  Kind kind = kNull;
  std::string text = "null";  // as written; but a string has no quotes or escapes
  std::vector<Json> items;
  std::vector<std::string> keys;
};

enum class JsonRules : uint8_t {
  kStrict,
  kPaths,    // single quotes and bare control characters
  kRecords,  // single quotes, NaN and Infinity
};

// The first value in `text`, or nothing if that is malformed. Throws kUnsupported if it nests more
// than 1000 deep.
std::optional<Json> ParseJson(std::string_view text, JsonRules rules = JsonRules::kPaths);

// With no white space, and with fractions as Java prints doubles.
std::string ToString(const Json& json);

// The same, but a string is its own text.
std::string Unquoted(const Json& json);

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
