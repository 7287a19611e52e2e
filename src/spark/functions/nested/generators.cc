// Each gives its rows as an array of structs, which the engine unnests.

#include <algorithm>
#include <array>

#include "iceberg/codec/variant.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/functions/nested/items.h"
#include "spark/types/json.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using List = Literal::List;

template <bool Numbers>
void ItemType(Binding& call) {
  const DataType& given = call.types[0];
  DataType row = StructOf({"key", "value"}, given.children);
  if (given.kind == kArray) row.names = {"col"};
  if (Numbers) {
    row.names.insert(row.names.begin(), "pos");
    row.children.insert(row.children.begin(), DataType{kInt});
  }
  call.result = ArrayOf(std::move(row));
}

template <bool Numbers>
void Items(Item collection, Call& call, ListWriter& out) {
  out.UseFields();
  const size_t sides = call.types[0].children.size();
  const ListView first = collection.list(0, sides);
  for (int64_t i = 0; i < first.size(); ++i) {
    if (Numbers) out.Add(Item(i));
    out.Add(first[i]);
    if (sides == 2) out.Add(collection.list(1, sides)[i]);
  }
}

void InlineType(Binding& call) {
  if (call.result.children[0].kind != kStruct) throw call.Mismatch();
}

void StackType(Binding& call) {
  const Literal height = call.RequiredConstant(0);
  if (height < Literal(1)) throw Invalid("stack needs a positive number of rows");
  const size_t width = (call.types.size() - 2) / height.integer() + 1;
  DataType row{kStruct};
  for (size_t column = 0; column < width; ++column) {
    std::vector<DataType> types;
    for (size_t i = column + 1; i < call.types.size(); i += width) types.push_back(call.types[i]);
    row.names.push_back(fmt::format("col{}", column));
    row.children.push_back(Widest(types));
  }
  for (size_t i = 1; i < call.types.size(); ++i) call.types[i] = row.children[(i - 1) % width];
  call.result = ArrayOf(std::move(row));
}

Literal Stack(Call& call) {
  RequireBuildable(call.integer(0));
  List rows;
  for (size_t next = 1; std::ssize(rows) < call.integer(0);) {
    List row(call.result.children[0].children.size());
    for (Literal& value : row) value = next < call.size() ? call.values[next++] : Literal();
    rows.emplace_back(std::move(row));
  }
  return Literal(std::move(rows));
}

void TupleType(Binding& call) {
  DataType row{kStruct};
  for (size_t i = 1; i < call.types.size(); ++i) {
    row.names.push_back(fmt::format("c{}", i - 1));
    row.children.push_back({kString});
  }
  call.result = ArrayOf(std::move(row));
}

void Tuple(std::optional<std::string_view> text, Others keys, TextWriter& kept, ListWriter& out) {
  out.UseFields();
  Item* row = out.Extend(keys.size());
  std::fill_n(row, keys.size(), Item());
  const ParsedJson json(text.value_or(""));
  if (!json || json->kind != JsonNode::kObject) return;
  json->ForEach([&](const JsonNode& member) {
    for (size_t i = 0; i < keys.size(); ++i) {
      if (IsSame(keys[i], Item(member.key)) && member.kind != JsonNode::kNull)
        row[i] = Item(kept.Keep(Unquoted(member)));
    }
  });
}

void MemberType(Binding& call) {
  call.result = ArrayOf(StructOf({"pos", "key", "value"}, {{kInt}, {kString}, {kVariant}}));
}

Literal Members(Call& call) {
  const Variant variant = DecodeVariant(call.text(0));
  List rows;
  for (size_t i = 0; i < variant.items.size(); ++i) {
    rows.emplace_back(List{std::ssize(rows), variant.keys.empty() ? Literal() : variant.keys[i],
                           EncodeVariant(variant.items[i])});
  }
  return Literal(std::move(rows));
}

// One row of NULLs in place of none.
void Outer(std::optional<ListView> rows, ListWriter& out) {
  rows && rows->size() > 0 ? AddAll(*rows, out) : out.Add(Item());
}

constexpr std::string_view kCollection = "array<T> -> void; map<K, V> -> void";

constexpr auto kGenerators = std::to_array<Function>({
    Typed<Items<false>>("explode", kCollection, {.refine = ItemType<false>}),
    Typed<Items<true>>("posexplode", kCollection, {.refine = ItemType<true>}),
    {"inline", "array<T> -> array<T>", nullptr, kFirstArgument, InlineType},
    {"stack", "int, any, any... -> void", Stack, "", StackType, Nulls::kSeen},
    Typed<Tuple>("json_tuple", "string, string, string... -> void",
                 {.refine = TupleType, .nulls = Nulls::kSeen}),
    {"variant_explode", "variant -> void", Members, "", MemberType},
    Typed<Outer>("_outer", "array<T> -> array<T>", {.nulls = Nulls::kSeen}),
});

}  // namespace

std::span<const Function> Generators() { return kGenerators; }

}  // namespace bergy::spark
