#include <algorithm>
#include <array>

#include "base/text.h"
#include "spark/functions/groups.h"
#include "spark/types/json.h"

namespace bergy::spark {
namespace {

using List = Literal::List;
using Path = std::span<const PathStep>;

// How get_json_object writes what a path ends at.
enum class Style : uint8_t { kBare, kQuoted, kFlattened };

// Adds the values that `path` leads to, and says if there were any.
bool Select(const Json& json, Path path, Style style, std::vector<std::string>& out);

bool SelectAll(const Json& array, Path rest, Style style, std::vector<std::string>& out) {
  const auto is_all = [](Path path) { return !path.empty() && !path[0].key && !path[0].index; };
  const bool flattens = is_all(rest);
  const Style inner = flattens || style == Style::kFlattened ? Style::kFlattened : Style::kQuoted;
  std::vector<std::string> values;
  int64_t hits = 0;
  for (const Json& item : array.items)
    hits += Select(item, rest.subspan(flattens ? 1 : 0), inner, values) ? 1 : 0;
  if (hits > 1 || flattens || style == Style::kQuoted) {
    out.push_back('[' + Join(values, ",") + ']');
  } else if (hits == 1) {
    out.push_back(Join(values, ","));
  }
  return hits > 0;
}

bool Select(const Json& json, Path path, Style style, std::vector<std::string>& out) {
  if (path.empty()) {
    if (style == Style::kFlattened && json.kind == Json::kArray) {
      return std::ranges::count_if(
                 json.items, [&](const Json& item) { return Select(item, path, style, out); }) > 0;
    }
    out.push_back(style == Style::kBare ? Unquoted(json) : ToString(json));
    return true;
  }
  const Path rest = path.subspan(1);
  for (size_t i = 0; i < json.keys.size(); ++i) {
    if (json.keys[i] == path[0].key && json.items[i].kind != Json::kNull &&
        Select(json.items[i], rest, style, out)) {
      return true;
    }
  }
  if (path[0].key || json.kind != Json::kArray) return false;
  if (!path[0].index) return SelectAll(json, rest, style, out);
  const bool then_all = !rest.empty() && !rest[0].key && !rest[0].index;
  return path[0].index < std::ssize(json.items) &&
         Select(json.items[*path[0].index], rest, then_all ? Style::kQuoted : style, out);
}

Literal GetObject(Call& call) {
  // Only a variant's path may have a key in double quotes.
  if (call.text(1).find("[\"") != std::string::npos) return {};
  const auto& path = call.Prepared(call.text(1), ParseJsonPath);
  const std::optional<Json> json = path ? ParseJson(call.text(0)) : std::nullopt;
  std::vector<std::string> values;
  return json && Select(*json, *path, Style::kBare, values) ? Join(values, " ") : Literal();
}

Literal ArrayLength(Call& call) {
  const Json json = ParseJson(call.text(0)).value_or(Json());
  return json.kind == Json::kArray ? std::ssize(json.items) : Literal();
}

Literal ObjectKeys(Call& call) {
  const Json json = ParseJson(call.text(0)).value_or(Json());
  return json.kind == Json::kObject ? Literal(List(json.keys.begin(), json.keys.end())) : Literal();
}

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"get_json_object", "string, string -> string", GetObject},
    {"json_array_length", "string! -> int", ArrayLength},
    {"json_object_keys", "string! -> array<string>", ObjectKeys},
});
// clang-format on

}  // namespace

std::span<const Function> JsonFunctions() { return kFunctions; }

}  // namespace bergy::spark
