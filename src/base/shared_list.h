#pragma once

#include <algorithm>
#include <atomic>
#include <compare>
#include <cstddef>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace bergy {

// A list that mostly grows at its end. Its copies share their items, a block at a time, so a long
// one is cheap to copy, to add to, and to print again. Any change invalidates references.
template <typename T>
class SharedList {
 public:
  // NOLINTBEGIN(readability-identifier-naming): the names that the standard library seeks
  class const_iterator {
   public:
    using iterator_category = std::random_access_iterator_tag;
    using value_type = T;
    using difference_type = std::ptrdiff_t;
    using pointer = const T*;
    using reference = const T&;

    const_iterator() = default;
    const_iterator(const SharedList* list, difference_type place) : list_(list), place_(place) {}

    const T& operator*() const { return (*list_)[place_]; }
    const T* operator->() const { return &**this; }
    const T& operator[](difference_type step) const { return *(*this + step); }

    const_iterator operator+(difference_type step) const { return {list_, place_ + step}; }
    const_iterator operator-(difference_type step) const { return *this + -step; }
    friend const_iterator operator+(difference_type step, const_iterator at) { return at + step; }
    difference_type operator-(const_iterator other) const { return place_ - other.place_; }
    const_iterator& operator+=(difference_type step) { return *this = *this + step; }
    const_iterator& operator-=(difference_type step) { return *this += -step; }
    const_iterator& operator++() { return *this += 1; }
    const_iterator& operator--() { return *this -= 1; }
    const_iterator operator++(int) { return std::exchange(*this, *this + 1); }
    const_iterator operator--(int) { return std::exchange(*this, *this - 1); }
    std::strong_ordering operator<=>(const const_iterator&) const = default;

   private:
    const SharedList* list_ = nullptr;
    difference_type place_ = 0;
  };
  // NOLINTEND(readability-identifier-naming)

  SharedList() = default;

  // NOLINTNEXTLINE(google-explicit-constructor): it stands in for a vector
  SharedList(std::vector<T> items) {
    for (size_t first = 0; first < items.size(); first += kBlockSize) {
      const auto from = std::make_move_iterator(items.begin() + static_cast<ptrdiff_t>(first));
      const auto count = static_cast<ptrdiff_t>(std::min(kBlockSize, items.size() - first));
      blocks_.push_back(std::make_shared<const Block>(std::vector<T>(from, from + count)));
    }
  }

  // NOLINTNEXTLINE(google-explicit-constructor): likewise
  operator std::vector<T>() const { return {begin(), end()}; }

  bool empty() const { return blocks_.empty(); }
  size_t size() const {
    return empty() ? 0 : (blocks_.size() - 1) * kBlockSize + blocks_.back()->items.size();
  }

  const T& operator[](size_t place) const {
    return blocks_[place / kBlockSize]->items[place % kBlockSize];
  }
  const T& front() const { return blocks_.front()->items.front(); }
  const T& back() const { return blocks_.back()->items.back(); }
  const_iterator begin() const { return {this, 0}; }
  const_iterator end() const { return {this, static_cast<ptrdiff_t>(size())}; }

  void Append(T item) {
    const bool starts_block = size() % kBlockSize == 0;
    std::vector<T> items = starts_block ? std::vector<T>() : blocks_.back()->items;
    items.push_back(std::move(item));
    auto block = std::make_shared<const Block>(std::move(items));
    (starts_block ? blocks_.emplace_back() : blocks_.back()) = std::move(block);
  }

  // Any other change: `edit` is given a copy of all the items, as a vector.
  template <typename Editor>
  void Edit(const Editor& edit) {
    std::vector<T> items = *this;
    edit(items);
    *this = std::move(items);
  }

  // Gives `use` the text of all the items, in pieces. `print(text, item)` appends one's text, and
  // is not called again for a block that any copy has printed in the same `style`.
  template <typename Printer, typename User>
  void Print(int style, const Printer& print, const User& use) const {
    for (const std::shared_ptr<const Block>& block : blocks_) {
      std::shared_ptr<const Printed> printed = block->printed.load();
      if (!printed || printed->style != style) {
        std::string text;
        for (const T& item : block->items) print(text, item);
        text.shrink_to_fit();
        block->printed = printed = std::make_shared<const Printed>(style, std::move(text));
      }
      use(printed->text);
    }
  }

  bool operator==(const SharedList& other) const {
    return std::ranges::equal(blocks_, other.blocks_, [](const auto& ours, const auto& theirs) {
      return ours == theirs || ours->items == theirs->items;
    });
  }

 private:
  static constexpr size_t kBlockSize = 32;

  struct Printed {
    int style = 0;
    std::string text;
  };

  struct Block {
    explicit Block(std::vector<T> all) : items(std::move(all)) {}

    std::vector<T> items;
    mutable std::atomic<std::shared_ptr<const Printed>> printed;
  };

  std::vector<std::shared_ptr<const Block>> blocks_;  // all but the last are full
};

}  // namespace bergy
