#include "spark/functions/nested/maps.h"

#include <array>
#include <set>

#include "spark/functions/groups.h"
#include "spark/types/cast.h"
#include "spark/types/order.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using List = Literal::List;

void PairTypes(Binding& call) {
  if (call.types.size() % 2 != 0)
    throw Invalid("map takes its arguments in pairs").As("WRONG_NUM_ARGS.WITHOUT_SUGGESTION");
  std::array<std::vector<DataType>, 2> sides;
  for (size_t i = 0; i < call.types.size(); ++i) sides[i % 2].push_back(call.types[i]);
  call.result = MapOf(Widest(sides[0]), Widest(sides[1]));
  for (size_t i = 0; i < call.types.size(); ++i) call.types[i] = call.result.children[i % 2];
}

Literal FromArrays(Call& call) {
  if (call.list(0).size() != call.list(1).size())
    throw Invalid("a map needs as many values as keys");
  List entries;
  for (size_t i = 0; i < call.list(0).size(); ++i)
    entries.insert(entries.end(), {call.list(0)[i], call.list(1)[i]});
  return MakeMap(std::move(entries), call);
}

void FromEntriesType(Binding& call) {
  const DataType& entry = call.types[0].children[0];
  if (entry.kind != kStruct || entry.children.size() != 2) throw call.Mismatch();
  call.result = MapOf(entry.children[0], entry.children[1]);
}

// Each of `parts` holds keys and values in turn.
Literal Joined(const List& parts, const Call& call) {
  List entries;
  for (const Literal& part : parts) {
    if (part.is_null()) return {};
    entries.insert(entries.end(), part.list().begin(), part.list().end());
  }
  return MakeMap(std::move(entries), call);
}

void EntriesType(Binding& call) {
  call.result = ArrayOf(StructOf({"key", "value"}, call.types[0].children));
}

Literal Entries(Call& call) {
  List entries;
  for (size_t i = 0; i < call.list(0).size(); i += 2)
    entries.emplace_back(List{call.list(0)[i], call.list(0)[i + 1]});
  return Literal(std::move(entries));
}

const Literal* Find(const List& entries, const Literal& key) {
  for (size_t i = 0; i < entries.size(); i += 2) {
    if (Compare(entries[i], key) == 0) return &entries[i + 1];
  }
  return nullptr;
}

Literal ValueOf(const List& entries, const Literal& key) {
  const Literal* value = Find(entries, key);
  return value == nullptr ? Literal() : *value;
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

Literal Zipped(Call& call) {
  List rows;
  for (size_t side = 0; side < 2; ++side) {
    for (size_t i = 0; i < call.list(side).size(); i += 2) {
      const Literal& key = call.list(side)[i];
      if (side == 1 && Find(call.list(0), key) != nullptr) continue;
      rows.emplace_back(List{key, ValueOf(call.list(0), key), ValueOf(call.list(1), key)});
    }
  }
  return Literal(std::move(rows));
}

// clang-format off
constexpr auto kFunctions = std::to_array<Function>({
    {"map", "any... -> void", [](Call& call) { return MakeMap(call.values, call); }, "", PairTypes, Nulls::kSeen},
    {"map_from_arrays", "array<K>, array<V> -> map<K, V>", FromArrays},
    {"map_from_entries", "array<T> -> void", [](Call& call) { return Joined(call.list(0), call); }, "", FromEntriesType},
    {"map_concat", "map<K, V>, map<K, V>... -> map<K, V>", [](Call& call) { return Joined(call.values, call); }},
    {"map_entries", "map<K, V> -> void", Entries, "", EntriesType},
    {"map_keys", "map<K, V> -> array<K>", nullptr, "map_keys"},
    {"map_values", "map<K, V> -> array<V>", nullptr, "map_values"},
    {"map_contains_key", "map<E, V>, E -> boolean", [](Call& call) { return Literal(Find(call.list(0), call.values[1]) != nullptr); }},
    {"size cardinality", "map<K, V> -> int", nullptr, "cardinality"},
    {"element_at try_element_at", "map<E, V>, E -> V", [](Call& call) { return ValueOf(call.list(0), call.values[1]); }},
    {"_subscript", "map<K, V>, any -> V", [](Call& call) { return ValueOf(call.list(0), call.values[1]); }, "", KeyType},
    {"_map_zip_with", "map<E, V>, map<E, U> -> void", Zipped, "", ZippedType},
});
// clang-format on

}  // namespace

Literal MakeMap(Literal::List entries, const Call& call) {
  std::set<Literal, Before> keys;
  for (size_t i = 0; i < entries.size(); i += 2) {
    Literal& key = entries[i];
    if (key.is_null()) throw Invalid("a map's key cannot be NULL").As("NULL_MAP_KEY");
    if (key.If<double>() != nullptr) key = key.real() + 0.0;
    if (!keys.insert(key).second) {
      throw Invalid("a map has the key {} twice", ToText(key, call.result.children[0], call.zone))
          .As("DUPLICATED_MAP_KEY");
    }
  }
  return Literal(std::move(entries));
}

std::span<const Function> Maps() { return kFunctions; }

}  // namespace bergy::spark
