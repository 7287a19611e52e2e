#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "iceberg/spec/properties.h"

namespace bergy {

// The options of a procedure, checked against a table of those that it has.
class Options {
 public:
  // Throws kInvalid for an unknown option, with the nearest known one, or for a bad value.
  Options(const Properties& given, std::span<const Property> known);

  bool has(const Property& option) const { return values_.contains(option.name); }

  // The value, else the default; an option with neither is empty, or nothing.
  std::string Text(const Property& option) const;
  std::optional<int64_t> Integer(const Property& option) const;
  bool Flag(const Property& option) const { return Text(option) == "true"; }

 private:
  Properties values_;
};

}  // namespace bergy
