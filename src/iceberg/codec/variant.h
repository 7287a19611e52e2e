#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/spec/type.h"

// Parquet's binary encoding of a variant: a dictionary of keys, called its metadata, and a value.
// Bergy passes one around as the first followed by the second. Bad bytes throw kCorrupt.
namespace bergy {

inline constexpr int kDeepestVariant = 1000;

struct Variant {
  // kUnknown is a null, kStruct an object and kList an array. Every integer is a kLong.
  Type::Kind kind = Type::Kind::kUnknown;
  Literal value;                  // of a primitive
  int32_t scale = 0;              // of a decimal
  std::vector<Variant> items;     // an array's elements, or an object's values
  std::vector<std::string> keys;  // of an object
};

// Where the value starts.
size_t VariantMetadataSize(std::string_view bytes);

// An object's keys come in the order of their bytes.
Variant DecodeVariant(std::string_view metadata, std::string_view value);
Variant DecodeVariant(std::string_view bytes);

// An object's keys may be in any order. Throws kInvalid if one repeats.
std::string EncodeVariant(const Variant& variant);

}  // namespace bergy
