#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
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

// These find a part of a value, without decoding the others. Nothing if it has no such part.
std::optional<std::string_view> VariantMember(std::string_view metadata, std::string_view value,
                                              std::string_view key);
std::optional<std::string_view> VariantElement(std::string_view value, size_t index);

bool IsVariantContainer(std::string_view value);
Type::Kind VariantKind(std::string_view value);

// A member of an object, or an element of an array.
struct VariantItem {
  std::string_view key;
  size_t key_id = 0;
  std::string_view value;  // and no more
};

void ListVariantItems(std::string_view metadata, std::string_view container,
                      std::vector<VariantItem>& items);

// The value of an object of some members of another, with the same metadata.
std::string VariantObjectOf(const std::vector<VariantItem>& members);

// Appends bytes that are the same for two variants only if they have the same keys and types, and
// their decimals have the same scales, numbers of digits and trailing zeros.
void AppendVariantShape(std::string_view bytes, std::string& out);

// An object's keys may be in any order. Throws kInvalid if one repeats.
std::string EncodeVariant(const Variant& variant);

// Encodes in the same way, from values in the order of a walk, and can be used again. A key counts
// only within an object, and must last until Finish.
class VariantWriter {
 public:
  void Add(std::string_view key, const Variant& variant);
  void AddText(std::string_view key, std::string_view text);
  void AddInteger(std::string_view key, int64_t value);
  void Open(std::string_view key, bool is_object);
  void Close();

  // The bytes last until the next Finish.
  std::string_view Finish();
  void Clear();

 private:
  struct Node {
    std::string_view key;
    bool is_container = false;
    bool is_object = false;
    char integer_header = 0;
    uint8_t id_width = 0;
    uint8_t offset_width = 0;
    int64_t integer = 0;  // if there is such a header
    size_t span = 1;      // how many nodes it takes, with this one
    size_t start = 0;     // of any other primitive, in `primitives_`
    size_t size = 0;      // once encoded
    size_t id = 0;        // of the key
    size_t count = 0;
  };

  Node& AddNode(std::string_view key);
  void Measure(Node& container);
  char* Write(const Node& node, char* out);

  std::vector<Node> nodes_;
  std::vector<size_t> open_;
  std::vector<size_t> order_;  // of nodes: first all that have keys, and later a stack of members
  std::string primitives_;
  std::string bytes_;
};

}  // namespace bergy
