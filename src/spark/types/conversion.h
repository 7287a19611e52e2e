#pragma once

#include <string>

#include "spark/types/data_type.h"
#include "spark/types/zone.h"

namespace bergy::spark {

// One of the ways in which a value changes its type.
struct Conversion {
  enum class Mode : uint8_t {
    kCast,
    kTryCast,
    kStore,        // into a column, which refuses to lose what a CAST would
    kStoreByName,  // the same, with the fields of structs matched by name
  };

  Mode mode = Mode::kCast;
  std::string column;  // that is stored into, for messages

  bool is_store() const { return mode >= Mode::kStore; }
  bool operator==(const Conversion&) const = default;

  // Throws unless some values of the one type convert to the other.
  void Check(const DataType& from, const DataType& to) const;

  // For two nested types of one kind: which child of `from` becomes this one of `to`.
  size_t SourceChild(const DataType& from, const DataType& to, size_t child) const;

  // Converts a value, unless both types are nested.
  Literal Apply(const Literal& value, const DataType& from, const DataType& to,
                const Zone& zone) const;

  // What to put before the text of an error. Empty for a cast.
  std::string Context() const { return is_store() ? "cannot write to column " + column : ""; }
};

}  // namespace bergy::spark
