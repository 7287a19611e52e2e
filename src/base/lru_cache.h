#pragma once

#include <cstdint>
#include <list>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>

namespace bergy {

// Holds values up to a total weight, and drops those that were used longest ago. Thread-safe.
template <typename Value>
class LruCache {
 public:
  explicit LruCache(int64_t capacity) : room_(capacity) {}

  // Null if it is not there.
  std::shared_ptr<Value> Find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = places_.find(key);
    if (found == places_.end()) return nullptr;
    entries_.splice(entries_.begin(), entries_, found->second);
    return found->second->value;
  }

  void Put(const std::string& key, std::shared_ptr<Value> value, int64_t weight) {
    const std::scoped_lock lock(mutex_);
    Drop(key);
    entries_.push_front({key, std::move(value), weight});
    places_[key] = entries_.begin();
    room_ -= weight;
    while (room_ < 0) Drop(entries_.back().key);
  }

  void Erase(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    Drop(key);
  }

 private:
  struct Entry {
    std::string key;
    std::shared_ptr<Value> value;
    int64_t weight = 0;
  };

  void Drop(const std::string& key) {
    const auto place = places_.extract(key);
    if (!place) return;
    room_ += place.mapped()->weight;
    entries_.erase(place.mapped());
  }

  std::mutex mutex_;
  int64_t room_;
  std::list<Entry> entries_;  // the most recently used first
  std::unordered_map<std::string, typename std::list<Entry>::iterator> places_;
};

}  // namespace bergy
