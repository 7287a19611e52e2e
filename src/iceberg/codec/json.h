#pragma once

#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/error.h"
#include "iceberg/spec/ids.h"

// Checked access to JSON. Everything here throws kCorrupt.
namespace bergy {

using Json = nlohmann::ordered_json;

// Refuses nesting deeper than 256, so that code may recurse over the result.
Json ParseJson(std::string_view text);

// Throws kInvalid if a string is not UTF-8.
std::string Dump(const Json& json);

// `json` as a bool, an integer, a string or a FieldId. `what` names it in the error.
template <typename T>
T As(const Json& json, std::string_view what) {
  if constexpr (std::is_same_v<T, FieldId>) {
    return FieldId{As<int32_t>(json, what)};
  } else if constexpr (std::is_same_v<T, bool>) {
    if (!json.is_boolean()) throw Corrupt("{} is not true or false", what);
    return json.get<bool>();
  } else if constexpr (std::is_integral_v<T>) {
    const bool fits = json.is_number_unsigned()
                          ? std::in_range<T>(json.get<uint64_t>())
                          : json.is_number_integer() && std::in_range<T>(json.get<int64_t>());
    if (!fits) throw Corrupt("{} is not a {}-bit integer", what, sizeof(T) * 8);
    return json.get<T>();
  } else {
    if (!json.is_string()) throw Corrupt("{} is not a string", what);
    return json.get<std::string>();
  }
}

const Json& AsArray(const Json& json, std::string_view what);

// Reads an object's members, and remembers which, so that the others can be kept. A member that is
// null counts as absent. The object and the keys must outlive the reader.
class JsonObject {
 public:
  JsonObject(const Json& json, std::string_view what);

  const Json* Find(const char* key);
  const Json& Member(const char* key);

  template <typename T>
  T Get(const char* key) {
    return As<T>(Member(key), key);
  }

  template <typename T>
  std::optional<T> Optional(const char* key) {
    const Json* member = Find(key);
    return member == nullptr ? std::nullopt : std::optional(As<T>(*member, key));
  }

  // `parse` of each element of an array, which may be absent.
  template <typename Parse>
  auto List(const char* key, const Parse& parse) {
    std::vector<std::invoke_result_t<Parse, const Json&>> items;
    if (const Json* member = Find(key)) {
      items.reserve(member->size());
      for (const Json& element : AsArray(*member, key)) items.push_back(parse(element));
    }
    return items;
  }

  Properties StringMap(const char* key);

  // The members that nothing has asked for.
  Extras Rest() const;

 private:
  const Json& json_;
  std::string_view what_;
  std::vector<std::string_view> asked_;
};

// `object`, with `extras` as further members.
Json WithExtras(Json object, const Extras& extras);

template <typename T>
void SetIfPresent(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

template <typename Items, typename Convert>
Json JsonList(const Items& items, const Convert& convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

}  // namespace bergy
