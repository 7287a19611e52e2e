#pragma once

#include <algorithm>
#include <cmath>
#include <compare>
#include <set>
#include <span>

#include "spark/functions/function.h"
#include "spark/functions/results.h"

// Items of one type, in the order of spark/types/order.h.
namespace bergy::spark {

std::strong_ordering CompareAny(Item a, Item b);

inline bool AreIntegers(Item a, Item b) {
  return a.tag() == Item::Tag::kInteger && b.tag() == Item::Tag::kInteger;
}

inline bool IsBefore(Item a, Item b) {
  return AreIntegers(a, b) ? a.integer() < b.integer() : CompareAny(a, b) < 0;
}

inline bool IsSame(Item a, Item b) {
  if (AreIntegers(a, b)) return a.integer() == b.integer();
  if (a.tag() != Item::Tag::kText || b.tag() != Item::Tag::kText) return CompareAny(a, b) == 0;
  const std::string_view x = a.text();
  const std::string_view y = b.text();
  return x.size() == y.size() && (x.empty() || (x.back() == y.back() && (x.size() == 1 || x == y)));
}

// Calls `visit(index, item)`. The commonest forms have loops of their own, in which the compiler
// knows what each item is.
template <typename Visit>
[[gnu::always_inline]] inline void ForEachItem(const ListView& items, const Visit& visit) {
  const Column& column = items.elements;
  const auto each = [&](const auto& load) __attribute__((always_inline)) {
    for (int64_t i = 0; i < items.size(); ++i) {
      const size_t at = column.Position(items.first + i);
      column.validity != nullptr&& column.IsNull(at) ? visit(i, Item()) : visit(i, load(at));
    }
  };
  if (column.form == Form::kInt32) {
    each([&](size_t at) { return Item(int64_t{LoadAt<int32_t>(column.values, at)}); });
  } else if (column.form == Form::kInt64) {
    each([&](size_t at) { return Item(LoadAt<int64_t>(column.values, at)); });
  } else {
    for (int64_t i = 0; i < items.size(); ++i) visit(i, items[i]);
  }
}

// From 0, or -1 if it is not there.
inline int64_t PlaceOf(Item value, const ListView& items) {
  for (int64_t i = 0; i < items.size(); ++i) {
    if (IsSame(items[i], value)) return i;
  }
  return -1;
}

inline void AddAll(const ListView& items, ListWriter& out) {
  ForEachItem(items, [to = out.Extend(items.size())](int64_t i, Item item) { to[i] = item; });
}

// It allocates nothing while it is small.
class ItemSet {
 public:
  ItemSet() {}  // leaves `few_` unfilled

  bool Has(Item item) const {
    for (size_t i = 0; i < size_; ++i) {
      if (IsSame(few_[i], item)) return true;
    }
    return size_ == kFew && others_.contains(item);
  }

  // Returns whether it is new.
  bool Add(Item item) {
    if (Has(item)) return false;
    size_ < kFew ? void(few_[size_++] = item) : void(others_.insert(item));
    return true;
  }

 private:
  static constexpr size_t kFew = 16;

  union {
    Item few_[kFew];
  };
  size_t size_ = 0;
  struct Before {
    bool operator()(Item a, Item b) const { return IsBefore(a, b); }
  };
  std::set<Item, Before> others_;
};

// Ends a map of the call's result type. Throws kInvalid if a key is NULL, or comes twice, unless
// its last value wins.
void SettleKeys(ListWriter& map, const Call& call, bool last_wins);

}  // namespace bergy::spark
