#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace bergy {

// A JSON value. All that it holds lies straight after it.
struct JsonNode {
  enum Kind : uint8_t { kNull, kBoolean, kNumber, kString, kArray, kObject };

  Kind kind = kNull;
  std::string_view key;   // if it is a member of an object
  std::string_view text;  // as written, but a string has no quotes or escapes
  size_t span = 1;        // how many nodes it takes, with this one

  template <typename Visit>
  void ForEach(const Visit& visit) const {
    for (const JsonNode* item = this + 1; item < this + span; item += item->span) visit(*item);
  }

  // With no white space.
  std::string ToJson() const;
};

// DuckDB's JSON parser, set to keep every digit of a number. It takes NaN, Infinity and a comma
// after the last item.
class JsonDocument {
 public:
  struct Fault {
    size_t offset = 0;
    std::string message;
  };

  std::optional<Fault> Parse(std::string_view text);

  // It lasts until the next Parse.
  const JsonNode& root() const { return nodes_[0]; }

 private:
  std::vector<char> memory_;
  std::shared_ptr<void> large_;  // a document that is not in that memory
  std::vector<JsonNode> nodes_;
};

}  // namespace bergy
