#pragma once

#include <compare>
#include <string>

#include "iceberg/spec/literal.h"

// Spark's order of the values of one type. NULL comes first, inside arrays and structs too, NaN
// comes last, and -0.0 equals 0.0.
namespace bergy::spark {

std::strong_ordering Compare(const Literal& a, const Literal& b);

struct Before {
  bool operator()(const Literal& a, const Literal& b) const { return Compare(a, b) < 0; }
};

// Bytes that order as the value does.
std::string OrderKey(const Literal& value);

}  // namespace bergy::spark
