#include "iceberg/codec/json.h"

#include <algorithm>
#include <array>

namespace bergy {
namespace {

constexpr size_t kDeepestNesting = 256;

// Json finds a key by looking at each, so it would take quadratic time to read a large object.
constexpr size_t kMostOrderedMembers = 256;

// Returns the most members that an object has.
size_t CheckShape(std::string_view text) {
  std::array<size_t, kDeepestNesting + 1> members{};
  size_t most = 0;
  size_t depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == ':') {
      most = std::max(most, ++members[depth]);
    } else if (c == '{' || c == '[') {
      if (++depth > kDeepestNesting) throw Corrupt("JSON nests deeper than {}", kDeepestNesting);
      members[depth] = 0;
    } else if ((c == '}' || c == ']') && depth > 0) {
      --depth;
    }
  }
  return most;
}

}  // namespace

Json ParseJson(std::string_view text) {
  try {
    if (CheckShape(text) > kMostOrderedMembers) return Json(nlohmann::json::parse(text));
    return Json::parse(text);
  } catch (const Json::parse_error& error) {
    if (error.byte > text.size()) throw Corrupt("the JSON is cut short");
    throw Corrupt("invalid JSON at byte {}", error.byte);
  } catch (const Json::out_of_range&) {
    throw Corrupt("a number in the JSON is too large");
  }
}

std::string Dump(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Invalid("a name, path or property is not valid UTF-8");
  }
}

const Json& AsArray(const Json& json, std::string_view what) {
  if (!json.is_array()) throw Corrupt("{} is not a list", what);
  return json;
}

JsonObject::JsonObject(const Json& json, std::string_view what) : json_(json), what_(what) {
  if (!json.is_object()) throw Corrupt("{} is not a JSON object", what);
}

const Json* JsonObject::Find(const char* key) {
  asked_.emplace_back(key);
  const auto found = json_.find(key);
  return found == json_.end() || found->is_null() ? nullptr : &*found;
}

const Json& JsonObject::Member(const char* key) {
  const Json* member = Find(key);
  if (member == nullptr) throw Corrupt("{} has no {}", what_, key);
  return *member;
}

Properties JsonObject::StringMap(const char* key) {
  Properties map;
  const Json* member = Find(key);
  if (member == nullptr) return map;
  if (!member->is_object()) throw Corrupt("{} is not a JSON object", key);
  for (const auto& [name, value] : member->items()) {
    // Some writers leave numbers and booleans unquoted.
    if (!value.is_null()) map[name] = value.is_string() ? value.get<std::string>() : value.dump();
  }
  return map;
}

Extras JsonObject::Rest() const {
  Extras extras;
  for (const auto& [key, value] : json_.items()) {
    if (std::ranges::find(asked_, key) == asked_.end()) extras.members[key] = value.dump();
  }
  return extras;
}

Json WithExtras(Json object, const Extras& extras) {
  auto& members = object.get_ref<Json::object_t&>();
  const auto own = std::ssize(members);
  for (const auto& [key, text] : extras.members) {
    const auto is_same = [&](const auto& member) { return member.first == key; };
    if (std::none_of(members.begin(), members.begin() + own, is_same)) {
      members.emplace_back(key, ParseJson(text));
    }
  }
  return object;
}

}  // namespace bergy
