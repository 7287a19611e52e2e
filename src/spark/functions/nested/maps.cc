#include <array>

#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/nested/items.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

void PairTypes(Binding& call) {
  if (call.types.size() % 2 != 0)
    throw Invalid("map takes its arguments in pairs").As("WRONG_NUM_ARGS.WITHOUT_SUGGESTION");
  std::array<std::vector<DataType>, 2> sides;
  for (size_t i = 0; i < call.types.size(); ++i) sides[i % 2].push_back(call.types[i]);
  call.result = MapOf(Widest(sides[0]), Widest(sides[1]));
  for (size_t i = 0; i < call.types.size(); ++i) call.types[i] = call.result.children[i % 2];
}

template <bool LastWins>
void MakeMap(Others sides, Call& call, ListWriter& out) {
  for (size_t i = 0; i < sides.size(); ++i) out.Add(sides[i]);
  SettleKeys(out, call, LastWins);
}

void AddEntries(const MapView& map, ListWriter& out) {
  for (int64_t i = 0; i < map.keys.size(); ++i) {
    out.Add(map.keys[i]);
    out.Add(map.values[i]);
  }
}

template <bool LastWins>
void FromArrays(const ListView& keys, const ListView& values, Call& call, ListWriter& out) {
  if (keys.size() != values.size()) throw Invalid("a map needs as many values as keys");
  AddEntries({keys, values}, out);
  SettleKeys(out, call, LastWins);
}

void FromEntriesType(Binding& call) {
  const DataType& entry = call.types[0].children[0];
  if (entry.kind != kStruct || entry.children.size() != 2) throw call.Mismatch();
  call.result = MapOf(entry.children[0], entry.children[1]);
}

template <bool LastWins>
void FromEntries(const ListView& entries, Call& call, ListWriter& out) {
  for (int64_t i = 0; i < entries.size(); ++i) {
    const Item entry = entries[i];
    if (entry.is_null()) return out.SetNull();
    out.Add(entry.part(0));
    out.Add(entry.part(1));
  }
  SettleKeys(out, call, LastWins);
}

template <bool LastWins>
void Concatenate(Others maps, Call& call, ListWriter& out) {
  for (size_t i = 0; i < maps.size(); ++i)
    AddEntries({maps[i].list(0, 2), maps[i].list(1, 2)}, out);
  SettleKeys(out, call, LastWins);
}

void EntriesType(Binding& call) {
  call.result = ArrayOf(StructOf({"key", "value"}, call.types[0].children));
}

void Entries(const MapView& map, ListWriter& out) {
  out.UseFields();
  AddEntries(map, out);
}

bool HasKey(const MapView& map, Item key) noexcept { return PlaceOf(key, map.keys) >= 0; }

Item ValueOf(const MapView& map, Item key) noexcept {
  const int64_t place = PlaceOf(key, map.keys);
  return place < 0 ? Item() : map.values[place];
}

// A subscript takes the type of the keys, even a narrower one.
void KeyType(Binding& call) {
  const DataType& key = call.types[0].children[0];
  if (key.kind != kNull && !CanCoerce(call.types[1], key)) throw call.Mismatch();
  if (key.kind != kNull) call.types[1] = key;
}

void ZippedType(Binding& call) {
  call.result = ArrayOf(
      StructOf({"key", "left", "right"},
               {call.types[0].children[0], call.types[0].children[1], call.types[1].children[1]}));
}

void Zipped(const MapView& left, const MapView& right, ListWriter& out) {
  out.UseFields();
  for (const MapView* side : {&left, &right}) {
    for (int64_t i = 0; i < side->keys.size(); ++i) {
      const Item key = side->keys[i];
      if (side == &right && HasKey(left, key)) continue;
      for (const Item field : {key, ValueOf(left, key), ValueOf(right, key)}) out.Add(field);
    }
  }
}

// clang-format off
constexpr auto kMaps = std::to_array<Function>({
    Typed<MakeMap<false>>("map", "any... -> void", {.refine = PairTypes, .nulls = Nulls::kSeen}),
    Typed<MakeMap<true>>("_last_map", "any... -> void", {.refine = PairTypes, .nulls = Nulls::kSeen}),
    Typed<FromArrays<false>>("map_from_arrays", "array<K>, array<V> -> map<K, V>"),
    Typed<FromArrays<true>>("_last_map_from_arrays", "array<K>, array<V> -> map<K, V>"),
    Typed<FromEntries<false>>("map_from_entries", "array<T> -> void", {.refine = FromEntriesType}),
    Typed<FromEntries<true>>("_last_map_from_entries", "array<T> -> void", {.refine = FromEntriesType}),
    Typed<Concatenate<false>>("map_concat", "map<K, V>, map<K, V>... -> map<K, V>"),
    Typed<Concatenate<true>>("_last_map_concat", "map<K, V>, map<K, V>... -> map<K, V>"),
    Typed<Entries>("map_entries", "map<K, V> -> void", {.shortcut = "map_entries", .refine = EntriesType}),
    {"map_keys", "map<K, V> -> array<K>", nullptr, "map_keys"},
    {"map_values", "map<K, V> -> array<V>", nullptr, "map_values"},
    Typed<HasKey>("map_contains_key", "map<E, V>, E -> boolean"),
    {"size cardinality", "map<K, V> -> int", nullptr, "cardinality"},
    Typed<ValueOf>("element_at try_element_at", "map<E, V>, E -> V"),
    Typed<ValueOf>("_subscript", "map<K, V>, any -> V", {.refine = KeyType}),
    Typed<Zipped>("_map_zip_with", "map<E, V>, map<E, U> -> void", {.refine = ZippedType}),
});
// clang-format on

}  // namespace

std::span<const Function> Maps() { return kMaps; }

}  // namespace bergy::spark
