#include "spark/functions/nested/items.h"

#include <algorithm>
#include <map>

#include "spark/functions/batch.h"
#include "spark/types/cast.h"

namespace bergy::spark {

std::strong_ordering CompareAny(Item a, Item b) {
  if (a.is_null() || b.is_null()) return b.is_null() <=> a.is_null();
  if (a.tag() == Item::Tag::kText) return a.text() <=> b.text();
  if (a.tag() == Item::Tag::kReal) {
    if (std::isnan(a.real()) || std::isnan(b.real()))
      return std::isnan(a.real()) <=> std::isnan(b.real());
    return (a.real() > b.real()) <=> (a.real() < b.real());
  }
  if (!a.has_parts()) return a.unscaled() <=> b.unscaled();
  for (size_t i = 0, both = std::min(a.parts(), b.parts()); i < both; ++i) {
    if (const auto order = CompareAny(a.part(i), b.part(i)); order != 0) return order;
  }
  return a.parts() <=> b.parts();
}

// Each key keeps its first place.
static void KeepLastValues(ListWriter& map) {
  const std::span<Item> items = map.items();
  const auto is_before = [](Item a, Item b) { return IsBefore(a, b); };
  std::map<Item, size_t, decltype(is_before)> places;
  for (size_t i = 0; i < items.size(); i += 2) {
    if (items[i].is_null()) throw Invalid("a map's key cannot be NULL").As("NULL_MAP_KEY");
    const size_t place = places.try_emplace(items[i], 2 * places.size()).first->second;
    items[place] = items[i];
    items[place + 1] = items[i + 1];
  }
  map.Truncate(2 * places.size());
}

void SettleKeys(ListWriter& map, const Call& call, bool last_wins) {
  if (last_wins) KeepLastValues(map);
  ItemSet keys;
  for (int64_t i = 0; i < map.size(); i += 2) {
    Item& key = map.items()[i];
    if (key.is_null()) throw Invalid("a map's key cannot be NULL").As("NULL_MAP_KEY");
    if (key.tag() == Item::Tag::kReal) key = Item(key.real() + 0.0);
    if (keys.Add(key)) continue;
    const DataType& type = call.result.children[0];
    throw Invalid("a map has the key {} twice", ToText(Boxed(key, type), type, call.zone))
        .As("DUPLICATED_MAP_KEY");
  }
}

}  // namespace bergy::spark
