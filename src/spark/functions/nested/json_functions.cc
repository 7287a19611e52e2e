#include <array>

#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/json.h"

namespace bergy::spark {
namespace {

using PathSteps = std::span<const PathStep>;

// How get_json_object writes what a path ends at.
enum class Style : uint8_t { kBare, kQuoted, kFlattened };

// Adds the values that `path` leads to, and says if there were any.
bool Select(const JsonNode& json, PathSteps path, Style style, std::vector<std::string>& out);

bool SelectAll(const JsonNode& array, PathSteps rest, Style style, std::vector<std::string>& out) {
  const auto is_all = [](PathSteps path) {
    return !path.empty() && !path[0].key && !path[0].index;
  };
  const bool flattens = is_all(rest);
  const Style inner = flattens || style == Style::kFlattened ? Style::kFlattened : Style::kQuoted;
  std::vector<std::string> values;
  int64_t hits = 0;
  array.ForEach([&](const JsonNode& item) {
    hits += Select(item, rest.subspan(flattens ? 1 : 0), inner, values) ? 1 : 0;
  });
  if (hits > 1 || flattens || style == Style::kQuoted) {
    out.push_back('[' + Join(values, ",") + ']');
  } else if (hits == 1) {
    out.push_back(Join(values, ","));
  }
  return hits > 0;
}

bool Select(const JsonNode& json, PathSteps path, Style style, std::vector<std::string>& out) {
  if (path.empty()) {
    if (style == Style::kFlattened && json.kind == JsonNode::kArray) {
      bool has_any = false;
      json.ForEach([&](const JsonNode& item) { has_any |= Select(item, path, style, out); });
      return has_any;
    }
    out.push_back(style == Style::kBare ? Unquoted(json) : ToString(json));
    return true;
  }
  const PathSteps rest = path.subspan(1);
  if (json.kind != (path[0].key ? JsonNode::kObject : JsonNode::kArray)) return false;
  if (!path[0].key && !path[0].index) return SelectAll(json, rest, style, out);
  if (!path[0].key && !rest.empty() && !rest[0].key && !rest[0].index) style = Style::kQuoted;
  bool found = false;
  int64_t index = 0;
  json.ForEach([&](const JsonNode& item) {
    const bool is_named = path[0].key ? item.key == *path[0].key && item.kind != JsonNode::kNull
                                      : index++ == path[0].index;
    found = found || (is_named && Select(item, rest, style, out));
  });
  return found;
}

struct Selector {
  // Only a variant's path may have a key in double quotes.
  explicit Selector(std::string_view text)
      : path(text.find("[\"") == std::string::npos ? ParseJsonPath(text) : std::nullopt) {}

  std::optional<std::vector<PathStep>> path;
  std::vector<std::string> values;
};

std::optional<std::string_view> GetObject(std::string_view text, Selector& selector,
                                          TextWriter& out) {
  if (!selector.path) return std::nullopt;
  const ParsedJson json(text);
  selector.values.clear();
  if (!json || !Select(*json, *selector.path, Style::kBare, selector.values)) return std::nullopt;
  for (const std::string& value : selector.values)
    (out += &value == selector.values.data() ? "" : " ") += value;
  return out;
}

std::optional<int32_t> ArrayLength(std::string_view text) {
  const ParsedJson json(text);
  if (!json || json->kind != JsonNode::kArray) return std::nullopt;
  int32_t length = 0;
  json->ForEach([&](const JsonNode& /*item*/) { ++length; });
  return length;
}

void ObjectKeys(std::string_view text, TextWriter& kept, ListWriter& keys) {
  const ParsedJson json(text);
  if (!json || json->kind != JsonNode::kObject) return keys.SetNull();
  json->ForEach([&](const JsonNode& member) { keys.Add(kept.Keep(member.key)); });
}

// clang-format off
constexpr auto kJsonFunctions = std::to_array<Function>({
    Typed<GetObject>("get_json_object", "string, string -> string"),
    Typed<ArrayLength>("json_array_length", "string! -> int"),
    Typed<ObjectKeys>("json_object_keys", "string! -> array<string>"),
});
// clang-format on

}  // namespace

std::span<const Function> JsonFunctions() { return kJsonFunctions; }

}  // namespace bergy::spark
