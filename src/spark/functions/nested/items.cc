#include "spark/functions/nested/items.h"

#include <algorithm>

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

void SettleKeys(ListWriter& map, const Call& call) {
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
