#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace bergy {

// The newest sequence number of each of many keys. Most keys that are looked up are absent, and
// their hashes alone show that, from a filter that is small enough to stay in the processor's
// cache.
class KeyTable {
 public:
  // Equal keys must have equal hashes. A key may be added more than once.
  void Add(uint64_t hash, std::string_view key, int64_t sequence_number) {
    entries_.push_back({hash, bytes_.size(), key.size(), sequence_number});
    bytes_ += key;
  }

  // Comes after the last Add, and before any look-up.
  void Seal() {
    slots_.assign(std::bit_ceil(2 * entries_.size() + 2), kFree);
    filter_.assign(std::max<size_t>(slots_.size() / 16, 1), 0);
    for (size_t i = 0; i < entries_.size(); ++i) {
      const Entry& entry = entries_[i];
      filter_[Word(entry.hash)] |= Bits(entry.hash);
      size_t& slot = slots_[Place(entry.hash, KeyOf(entry))];
      if (slot == kFree || entries_[slot].sequence_number < entry.sequence_number) slot = i;
    }
  }

  bool MayHold(uint64_t hash) const { return (filter_[Word(hash)] & Bits(hash)) == Bits(hash); }

  // Starts to fetch what Newest will need.
  void Prefetch(uint64_t hash) const { __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]); }

  // -1 for a key that is absent.
  int64_t Newest(uint64_t hash, std::string_view key) const {
    const size_t slot = slots_[Place(hash, key)];
    return slot == kFree ? -1 : entries_[slot].sequence_number;
  }

 private:
  static constexpr size_t kFree = ~size_t{0};

  struct Entry {
    uint64_t hash = 0;
    size_t offset = 0;
    size_t size = 0;
    int64_t sequence_number = 0;
  };

  static uint64_t Bits(uint64_t hash) {
    const auto bit = [&](int shift) { return uint64_t{1} << (hash >> shift & 63); };
    return bit(58) | bit(52) | bit(46);
  }

  size_t Word(uint64_t hash) const { return hash & (filter_.size() - 1); }
  std::string_view KeyOf(const Entry& entry) const { return {&bytes_[entry.offset], entry.size}; }

  // Where the key is, or would go.
  size_t Place(uint64_t hash, std::string_view key) const {
    for (size_t place = hash;; ++place) {
      const size_t slot = slots_[place &= slots_.size() - 1];
      if (slot == kFree || (entries_[slot].hash == hash && KeyOf(entries_[slot]) == key))
        return place;
    }
  }

  std::vector<Entry> entries_;
  std::string bytes_;
  std::vector<size_t> slots_;  // positions in `entries_`; a power of two, and at most half full
  std::vector<uint64_t> filter_;
};

}  // namespace bergy
