#pragma once

#include <cstdint>
#include <cstring>
#include <list>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include "spark/functions/column.h"

// Where a kernel's results go.
namespace bergy::spark {

// A column of the engine's, in which nothing is NULL at first.
class Results {
 public:
  virtual ~Results() = default;

  virtual void Set(size_t row, const Literal& value) = 0;

  // Sets each of the first `size` rows whose bit is clear to NULL.
  virtual void SetNulls(const uint64_t* present, size_t size) = 0;

  // Memory for text. It lasts as long as the results, and so does the text of the arguments that
  // are not boxed.
  virtual char* Allocate(size_t size) = 0;

  // A field of kStruct, or the elements of kList, with room for `size`. Those of a map are structs.
  virtual Results& Child(size_t index, size_t size) = 0;

  // Values of this form are stored straight into `values`: ListCells for kList, and none for
  // kStruct.
  Form form = Form::kBoxed;
  void* values = nullptr;
};

// Builds text in the results' own memory. It is empty at the start of each row.
class TextWriter {
 public:
  explicit TextWriter(Results& results) : results_(results) {}
  TextWriter(const TextWriter&) = delete;

  // Valid until more is written.
  operator std::string_view() const { return {start_, size()}; }
  size_t size() const { return at_ - start_; }
  char* data() { return start_; }

  // Makes room for `most` more bytes, and returns the first. They count once EndAt has passed them.
  char* Reserve(size_t most) {
    if (static_cast<size_t>(end_ - at_) < most) [[unlikely]]
      Grow(most);
    return at_;
  }
  void EndAt(char* end) { at_ = end; }

  // Adds `size` bytes, for the caller to fill.
  char* Extend(size_t size) {
    char* first = Reserve(size);
    at_ = first + size;
    return first;
  }

  TextWriter& operator+=(char c) {
    *Extend(1) = c;
    return *this;
  }
  TextWriter& operator+=(std::string_view text) {
    char* to = Extend(text.size());
    text.size() <= 16 ? CopyShort(to, text.data(), text.size())
                      : void(std::memcpy(to, text.data(), text.size()));
    return *this;
  }

  // Returns what was written, which then lasts as long as the results, and starts again.
  std::string_view Take() {
    const std::string_view text = *this;
    start_ = at_;
    return text;
  }
  void Clear() { at_ = start_; }

  // Returns the same text, lasting as long as the results, and starts again.
  std::string_view Keep(std::string_view text) {
    if (!IsPart(text, *this)) {
      Clear();
      *this += text;
      text = *this;
    }
    Take();
    return text;
  }

  static bool IsPart(std::string_view part, std::string_view whole) {
    return reinterpret_cast<uintptr_t>(part.data()) - reinterpret_cast<uintptr_t>(whole.data()) <
           whole.size();
  }

 private:
  void Grow(size_t more);

  Results& results_;
  char* start_ = nullptr;
  char* at_ = nullptr;
  char* end_ = nullptr;
  size_t block_ = 2048;
};

// Builds an array, a struct, or a map of keys and values in turn. It is empty at the start of each
// row. An item must be a number or part of an argument, or come from TextWriter's Take or Keep.
class ListWriter {
 public:
  void Add(Item item) { *Extend(1) = item; }
  void Add(std::string_view text) { Add(Item(text)); }
  void AddBoxed(Literal value) { Add(Item::Of(kept_.emplace_back(std::move(value)))); }

  // For an array of structs: the items of every row are their fields, in turn.
  void UseFields() { has_fields_ = true; }

  // Adds `size` items, for the caller to fill.
  Item* Extend(size_t size) {
    if (static_cast<size_t>(end_ - at_) < size) [[unlikely]]
      Grow(size);
    at_ += size;
    return at_ - size;
  }

  // Valid until more is added.
  std::span<Item> items() { return {start_, at_}; }
  int64_t size() const { return at_ - start_; }
  void Truncate(size_t size) { at_ = start_ + size; }

  // Makes the row's result NULL.
  void SetNull() { is_null_ = true; }

 private:
  friend class Batch;

  void Grow(size_t more);

  std::vector<Item> all_;
  Item* start_ = nullptr;
  Item* at_ = nullptr;
  Item* end_ = nullptr;
  bool is_null_ = false;
  bool has_fields_ = false;
  std::list<Literal> kept_;
};

}  // namespace bergy::spark
