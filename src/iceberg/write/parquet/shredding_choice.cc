// ChooseShredding.

#include <algorithm>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "base/decimal_text.h"
#include "base/text.h"
#include "iceberg/codec/variant.h"
#include "iceberg/write/encoders/array_values.h"
#include "iceberg/write/parquet/shredding.h"

namespace bergy {
namespace {

constexpr FieldId kNoId{-1};
constexpr int kDeepestShredding = 8;
constexpr int kMostShreddedValues = 300;
constexpr size_t kMostCountedKeys = 1000;  // in one object
constexpr int kLongDigits = 18;

// What a sample has at one place within its variants.
class Tally {
 public:
  void Add(std::string_view metadata, std::string_view value, int depth) {
    ++count_;
    const Type::Kind kind = VariantKind(value);
    if (kind == Type::Kind::kDecimal) {
      const Variant decimal = DecodeVariant(metadata, value);
      const Int128 unscaled = decimal.value.unscaled();
      has_wide_decimals_ = has_wide_decimals_ || decimal.scale > kLongDigits ||
                           std::max(unscaled, -unscaled) >= PowerOfTen(kLongDigits);
      ++types_[{kind, decimal.scale}];
    } else if (!IsVariantContainer(value)) {
      // Arrow has no builder for a uuid.
      if (kind != Type::Kind::kUnknown && kind != Type::Kind::kUuid) ++types_[{kind, 0}];
    } else if (depth < kDeepestShredding) {
      ++types_[{kind, 0}];
      std::vector<VariantItem> items;
      ListVariantItems(metadata, value, items);
      auto& parts = kind == Type::Kind::kList ? element_ : members_;
      for (const VariantItem& item : items) {
        const std::string key(item.key);
        if (parts.size() < kMostCountedKeys || parts.contains(key))
          parts[key].Add(metadata, item.value, depth + 1);
      }
    }
  }

  // A `value`, and a `typed_value` of the commonest type. Nothing if there is none, or no `room`.
  std::optional<Type> Group(int& room) const {
    if (types_.empty() || room <= 0) return std::nullopt;
    const auto& [type, count] =
        *std::ranges::max_element(types_, {}, [](const auto& each) { return each.second; });
    Type typed{.kind = type.first, .scale = type.second};
    --room;
    if (typed.kind == Type::Kind::kDecimal)
      typed.width = has_wide_decimals_ ? kMostDigits : kLongDigits;
    if (typed.kind == Type::Kind::kStruct) typed.fields = CommonMembers(count, room);
    if (typed.kind == Type::Kind::kList && !element_.empty()) {
      if (auto element = element_.at("").Group(room))
        typed.fields.push_back({kNoId, "element", *std::move(element), true});
    }
    if (typed.is_nested() && typed.fields.empty()) return std::nullopt;
    return Type{.kind = Type::Kind::kStruct,
                .fields = {Field{kNoId, "value", Type{Type::Kind::kBinary}},
                           Field{kNoId, "typed_value", std::move(typed)}}};
  }

 private:
  // Those that a tenth of the objects have, in the order of their keys.
  std::vector<Field> CommonMembers(int64_t objects, int& room) const {
    std::multimap<int64_t, std::string_view> commonest;
    for (const auto& [key, member] : members_) {
      if (10 * member.count_ >= objects) commonest.emplace(-member.count_, key);
    }
    // Some readers take no empty name, and tell no names apart by their case.
    std::set<std::string> names = {""};
    std::vector<Field> fields;
    for (const auto& [count, key] : commonest) {
      if (!names.insert(Lower(key)).second) continue;
      if (auto group = members_.at(std::string(key)).Group(room))
        fields.push_back({kNoId, std::string(key), *std::move(group), true});
    }
    std::ranges::sort(fields, {}, &Field::name);
    return fields;
  }

  int64_t count_ = 0;
  std::map<std::pair<Type::Kind, int32_t>, int64_t> types_;  // with a decimal's scale
  bool has_wide_decimals_ = false;
  std::map<std::string, Tally> members_;
  std::map<std::string, Tally> element_;  // under an empty key
};

}  // namespace

std::optional<Type> ChooseShredding(const arrow::ArrayDataVector& variants, int64_t count) {
  Tally tally;
  for (const auto& array : variants) {
    for (int64_t row = 0; row < array->length && count > 0; ++row) {
      if (IsNullAt(*array, row)) continue;
      tally.Add(BytesAt(*array->child_data[0], array->offset + row),
                BytesAt(*array->child_data[1], array->offset + row), 0);
      --count;
    }
  }
  int room = kMostShreddedValues;
  std::optional<Type> layout = tally.Group(room);
  if (layout) {
    layout->fields.insert(layout->fields.begin(),
                          Field{kNoId, "metadata", Type{Type::Kind::kBinary}, true});
  }
  return layout;
}

}  // namespace bergy
