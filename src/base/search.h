#pragma once

#include <cstdint>

namespace bergy {

// The first number from `first` up to `end` for which `holds` is false, or else `end`. Once false,
// it must stay false.
template <typename Predicate>
int64_t FirstWhereNot(int64_t first, int64_t end, const Predicate& holds) {
  while (first < end) {
    const int64_t middle = first + (end - first) / 2;
    if (holds(middle)) {
      first = middle + 1;
    } else {
      end = middle;
    }
  }
  return first;
}

}  // namespace bergy
