// Each gives its rows as an array of structs, which the engine unnests.

#include <array>

#include "iceberg/codec/variant.h"
#include "spark/functions/groups.h"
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
Literal Items(Call& call) {
  const auto width = std::ssize(call.types[0].children);
  List rows;
  for (auto item = call.list(0).begin(); item != call.list(0).end(); item += width) {
    List row(item, item + width);
    if (Numbers) row.insert(row.begin(), std::ssize(rows));
    rows.emplace_back(std::move(row));
  }
  return Literal(std::move(rows));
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

Literal Tuple(Call& call) {
  List row(call.size() - 1);
  const Json json = call.values[0].is_null() ? Json() : ParseJson(call.text(0)).value_or(Json());
  for (size_t member = 0; member < json.keys.size(); ++member) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (call.values[i + 1] == json.keys[member] && json.items[member].kind != Json::kNull)
        row[i] = Unquoted(json.items[member]);
    }
  }
  return Literal(List{Literal(std::move(row))});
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
Literal Outer(Call& call) {
  return call.values[0] > Literal(List()) ? call.values[0] : Literal(List(1));
}

constexpr std::string_view kCollection = "array<T> -> void; map<K, V> -> void";

constexpr auto kFunctions = std::to_array<Function>({
    {"explode", kCollection, Items<false>, "", ItemType<false>},
    {"posexplode", kCollection, Items<true>, "", ItemType<true>},
    {"inline", "array<T> -> array<T>", nullptr, kFirstArgument, InlineType},
    {"stack", "int, any, any... -> void", Stack, "", StackType, Nulls::kSeen},
    {"json_tuple", "string, string, string... -> void", Tuple, "", TupleType, Nulls::kSeen},
    {"variant_explode", "variant -> void", Members, "", MemberType},
    {"_outer", "array<T> -> array<T>", Outer, "", nullptr, Nulls::kSeen},
});

}  // namespace

std::span<const Function> Generators() { return kFunctions; }

}  // namespace bergy::spark
