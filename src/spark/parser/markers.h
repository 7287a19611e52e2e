#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "spark/plan/expression.h"

// The places of parameters in SQL, and the values that they are given.
namespace bergy::spark {

// ? or :name.
struct Marker {
  size_t start = 0;
  size_t end = 0;
  std::string name;  // empty for ?
};

std::vector<Marker> FindMarkers(std::string_view script);

struct MarkerValue {
  Marker marker;
  plan::Expression value;  // which takes the marker's place in the plan
  std::string sql;         // for text that is kept, such as a view's; empty if there is none
};

struct Arguments {
  std::map<size_t, MarkerValue> by_start;
};

// Gives each marker its value. `count` is how many go by position, or nothing if they have names.
// `value_of` takes a marker and its position, and gives nothing for a name that has no value.
Arguments BindMarkers(
    std::string_view script, std::optional<size_t> count,
    const std::function<std::optional<MarkerValue>(const Marker&, size_t)>& value_of);

// A literal that the lexer reads as exactly this text.
std::string StringLiteral(std::string_view text);

}  // namespace bergy::spark
