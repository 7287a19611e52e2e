#pragma once

#include <bit>
#include <cstdint>
#include <cstring>
#include <span>
#include <string_view>
#include <type_traits>

#include "iceberg/spec/literal.h"

// A kernel's arguments, where the engine keeps them.
namespace bergy::spark {

// How values lie in memory.
enum class Form : uint8_t {
  kBoolean,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kInt128,
  kFloat,
  kDouble,
  kText,    // TextCells
  kList,    // the Parts of arrays or maps
  kStruct,  // the Parts of structs
  kBoxed,   // Literals
};

template <typename T>
inline constexpr Form kFormOf = std::is_same_v<T, bool>      ? Form::kBoolean
                                : std::is_same_v<T, int8_t>  ? Form::kInt8
                                : std::is_same_v<T, int16_t> ? Form::kInt16
                                : std::is_same_v<T, int32_t> ? Form::kInt32
                                : std::is_same_v<T, int64_t> ? Form::kInt64
                                : std::is_same_v<T, Int128>  ? Form::kInt128
                                : std::is_same_v<T, float>   ? Form::kFloat
                                : std::is_same_v<T, double>  ? Form::kDouble
                                                             : Form::kBoxed;

// These take the elements of an array of T, which need not be aligned.
template <typename T>
T LoadAt(const void* values, size_t at) {
  T value;
  std::memcpy(&value, static_cast<const char*>(values) + at * sizeof(T), sizeof(T));
  return value;
}
template <typename T>
void StoreAt(void* values, size_t at, T value) {
  std::memcpy(static_cast<char*>(values) + at * sizeof(T), &value, sizeof(T));
}

// Copies up to 16 bytes with no call.
inline void CopyShort(char* to, const char* from, size_t size) {
  if (size >= 8) {
    std::memcpy(to, from, 8);
    std::memcpy(to + size - 8, from + size - 8, 8);
  } else if (size >= 4) {
    std::memcpy(to, from, 4);
    std::memcpy(to + size - 4, from + size - 4, 4);
  } else if (size > 0) {
    to[0] = from[0];
    to[size / 2] = from[size / 2];
    to[size - 1] = from[size - 1];
  }
}

// Short text and then zeros, or else the first 4 bytes and a pointer.
struct TextCell {
  static constexpr size_t kInline = 12;

  std::string_view text() const {
    return {size <= kInline ? bytes : LoadAt<const char*>(bytes + 4, 0), size};
  }

  // Text that is not short must outlive the cell.
  void Set(std::string_view text) {
    size = static_cast<uint32_t>(text.size());
    if (text.size() <= kInline) {
      std::memset(bytes, 0, kInline);
      CopyShort(bytes, text.data(), text.size());
    } else {
      std::memcpy(bytes, text.data(), 4);
      StoreAt(bytes + 4, 0, text.data());
    }
  }

  uint32_t size;
  char bytes[kInline];
};

struct ListCell {
  uint64_t first;
  uint64_t size;
};

struct ListView;
struct Parts;

// A value of any type, which owns nothing. Its type is kept elsewhere.
class Item {
 public:
  // Booleans, dates, times and narrow decimals are integers too.
  enum class Tag : uint8_t { kNull, kInteger, kWide, kReal, kText, kNested, kBoxed };

  Item() = default;
  explicit Item(int64_t value) : Item(value, Tag::kInteger) {}
  explicit Item(double value) : Item(std::bit_cast<int64_t>(value), Tag::kReal) {}
  explicit Item(std::string_view text) : Item(text.data(), Tag::kText, text.size()) {}
  Item(const Parts& parts, size_t at) : Item(&parts, Tag::kNested, at) {}
  static Item Of(const Literal& value);
  static Item OfWide(const void* value) { return {value, Tag::kWide}; }

  Tag tag() const { return static_cast<Tag>(size_and_tag_); }
  bool is_null() const { return tag() == Tag::kNull; }
  int64_t integer() const { return value_; }
  Int128 unscaled() const { return tag() == Tag::kWide ? LoadAt<Int128>(As<void>(), 0) : value_; }
  double real() const { return std::bit_cast<double>(value_); }
  std::string_view text() const { return {As<char>(), size()}; }

  // An array has one side, and a map two: its keys and its values.
  ListView list(size_t side = 0, size_t sides = 1) const;

  // A struct's fields, an array's elements, or a map's keys and values in turn.
  bool has_parts() const { return tag() >= Tag::kNested; }
  size_t parts() const;
  Item part(size_t i) const;

 private:
  Item(int64_t value, Tag tag) : value_(value), size_and_tag_(static_cast<uint64_t>(tag)) {}
  Item(const void* pointer, Tag tag, size_t size = 0)
      : value_(reinterpret_cast<int64_t>(pointer)),
        size_and_tag_(size << 8 | static_cast<uint64_t>(tag)) {}

  template <typename T>
  const T* As() const {
    return reinterpret_cast<const T*>(value_);
  }
  size_t size() const { return size_and_tag_ >> 8; }  // of text, or the position among Parts

  // Two whole words stay in registers. A copy of narrower members would wait for their stores.
  int64_t value_ = 0;
  uint64_t size_and_tag_ = 0;
};

// One argument's values.
struct Column {
  Form form = Form::kBoxed;
  const void* values = nullptr;
  const uint32_t* positions = nullptr;  // of each row among the values; null if they are in order
  const uint64_t* validity = nullptr;   // a bit for each value; null if none is NULL, or if boxed
  bool is_constant = false;             // all rows have position 0

  size_t Position(size_t row) const { return positions == nullptr ? row : positions[row]; }

  // These take a position.
  const Literal& Boxed(size_t at) const { return static_cast<const Literal*>(values)[at]; }

  bool IsNull(size_t at) const {
    if (validity != nullptr) return (validity[at / 64] >> (at % 64) & 1) == 0;
    return form == Form::kBoxed && Boxed(at).is_null();
  }

  std::string_view Text(size_t at) const {
    if (form == Form::kBoxed) [[unlikely]]
      return Boxed(at).bytes();
    return static_cast<const TextCell*>(values)[at].text();
  }

  template <typename T>
  T Number(size_t at) const {
    if (form == kFormOf<T>) return LoadAt<T>(values, at);
    if constexpr (std::is_floating_point_v<T>) return static_cast<T>(AnyReal(form, values, at));
    return static_cast<T>(AnyInteger(form, values, at));
  }

  [[gnu::always_inline]] Item ItemAt(size_t at) const {
    if (validity != nullptr && IsNull(at)) return {};
    if (form == Form::kText) return Item(Text(at));
    if (form == Form::kInt64) return Item(LoadAt<int64_t>(values, at));
    if (form == Form::kInt32) return Item(int64_t{LoadAt<int32_t>(values, at)});
    if (form == Form::kDouble) return Item(LoadAt<double>(values, at));
    if (form == Form::kList || form == Form::kStruct)
      return {*static_cast<const Parts*>(values), at};
    return AnyItem(form, values, at);
  }

  static Int128 AnyInteger(Form form, const void* values, size_t at);
  static double AnyReal(Form form, const void* values, size_t at);
  static Item AnyItem(Form form, const void* values, size_t at);
};

struct Parts {
  const ListCell* cells = nullptr;   // null for structs
  std::span<const Column> children;  // the elements, the keys and the values, or the fields
};

// An array, or one side of a map.
struct ListView {
  int64_t size() const { return count; }
  [[gnu::always_inline]] Item operator[](int64_t i) const {
    return elements.ItemAt(elements.Position(first + i * step));
  }

  Column elements;
  size_t first;
  size_t step;
  int64_t count;
};

inline ListView Item::list(size_t side, size_t sides) const {
  if (tag() == Tag::kBoxed) [[unlikely]] {
    const Literal::List& all = As<Literal>()->list();
    return {Column{Form::kBoxed, all.data()}, side, sides,
            static_cast<int64_t>(all.size() / sides)};
  }
  const auto& parts = *As<Parts>();
  const ListCell cell = parts.cells[size()];
  return {parts.children[side], cell.first, 1, static_cast<int64_t>(cell.size)};
}

struct MapView {
  ListView keys;
  ListView values;
};

// One row of all the arguments that are left.
struct Others {
  size_t size() const { return columns.size(); }
  [[gnu::always_inline]] Item operator[](size_t i) const {
    return columns[i].ItemAt(columns[i].Position(row));
  }

  std::span<const Column> columns;
  size_t row;
};

}  // namespace bergy::spark
