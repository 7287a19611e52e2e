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

// What a text may have beyond standard JSON.
struct JsonSyntax {
  int deepest = 64;  // arrays and objects within each other, up to 1000
  bool trailing_commas = false;
  bool single_quotes = false;
  bool bare_controls = false;    // in strings
  bool lone_surrogates = false;  // each of which becomes a question mark, as in Java
  bool trailing_text = false;    // after the first value
  bool (*is_non_finite)(std::string_view word) = nullptr;  // such as NaN, which is then a number
};

// A parsed text, with every digit of its numbers and every repeated key.
class JsonDocument {
 public:
  struct Fault {
    size_t offset = 0;  // exact, unless the syntax let something before it into a string
    std::string message;
    bool is_too_deep = false;
  };

  JsonDocument();
  ~JsonDocument();

  std::optional<Fault> Parse(std::string_view text, const JsonSyntax& syntax);

  // It lasts until the next Parse.
  const JsonNode& root() const { return nodes_[0]; }

 private:
  class Reader;

  std::vector<JsonNode> nodes_;
  std::unique_ptr<Reader> reader_;
};

}  // namespace bergy
