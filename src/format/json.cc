#include "format/json.h"

#include <algorithm>

namespace bergy {
namespace {

constexpr int kDeepestNesting = 256;

void CheckNesting(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      in_string = !in_string;
    } else if (in_string) {
      if (c == '\\') ++i;
    } else if (c == '{' || c == '[') {
      if (++depth > kDeepestNesting) throw Corrupt("JSON nests deeper than {}", kDeepestNesting);
    } else if (c == '}' || c == ']') {
      --depth;
    }
  }
}

}  // namespace

Json ParseJson(std::string_view text) {
  CheckNesting(text);
  try {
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
  for (const auto& [key, text] : extras.members) {
    if (!object.contains(key)) object[key] = ParseJson(text);
  }
  return object;
}

}  // namespace bergy
