#include "iceberg/write/parquet/shredding.h"

#include <arrow/builder.h>

#include <algorithm>
#include <string>
#include <vector>

#include "base/error.h"
#include "iceberg/codec/variant.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/encoders/array_values.h"

namespace bergy {
namespace {

// Fills a group whose last two fields are `value` and `typed_value`.
class Shredder {
 public:
  Shredder(const Type& group, arrow::ArrayBuilder& builder)
      : type_(group.fields.back().type),
        group_(static_cast<arrow::StructBuilder&>(builder)),
        value_(static_cast<arrow::BinaryBuilder&>(*builder.child(builder.num_children() - 2))),
        typed_(*builder.child(builder.num_children() - 1)) {
    for (const Field& field : type_.fields) {
      children_.emplace_back(field.type, type_.kind == Type::Kind::kList
                                             ? *As<arrow::ListBuilder>().value_builder()
                                             : *typed_.child(static_cast<int>(children_.size())));
    }
  }

  // With no `value`, it is a member that its object lacks.
  void Add(std::string_view metadata, std::string_view value) {
    CheckArrow(group_.Append());
    const bool is_alike = !value.empty() && VariantKind(value) == type_.kind;
    if (is_alike && type_.kind == Type::Kind::kStruct) {
      value = AddObject(metadata, value);
    } else if (is_alike && type_.kind == Type::Kind::kList) {
      CheckArrow(As<arrow::ListBuilder>().Append());
      ListVariantItems(metadata, std::exchange(value, {}), items_);
      for (const VariantItem& item : items_) children_[0].Add(metadata, item.value);
    } else if (is_alike && AddPrimitive(DecodeVariant(metadata, value))) {
      value = {};
    } else {
      CheckArrow(typed_.AppendNull());
    }
    CheckArrow(value.empty() ? value_.AppendNull() : value_.Append(value));
  }

 private:
  template <typename Builder>
  Builder& As() {
    return static_cast<Builder&>(typed_);
  }

  // Returns an object of the members that have no field, if there are any.
  std::string_view AddObject(std::string_view metadata, std::string_view object) {
    CheckArrow(As<arrow::StructBuilder>().Append());
    ListVariantItems(metadata, object, items_);
    members_.assign(children_.size(), {});
    std::erase_if(items_, [&](const VariantItem& item) {
      const auto field = std::ranges::lower_bound(type_.fields, item.key, {}, &Field::name);
      if (field == type_.fields.end() || field->name != item.key) return false;
      if (!std::exchange(members_[field - type_.fields.begin()], item.value).empty())
        throw Invalid("a variant's object has the key '{}' twice", item.key);
      return true;
    });
    for (size_t i = 0; i < children_.size(); ++i) children_[i].Add(metadata, members_[i]);
    if (items_.empty()) return {};
    return rest_ = VariantObjectOf(items_);
  }

  // Returns false if the column cannot hold it just as it is.
  bool AddPrimitive(const Variant& primitive) {
    const Literal& value = primitive.value;
    switch (type_.kind) {
      case Type::Kind::kBoolean:
        return Put<arrow::BooleanBuilder>(value.boolean());
      case Type::Kind::kLong:
        return Put<arrow::Int64Builder>(value.integer());
      case Type::Kind::kFloat:
        return Put<arrow::FloatBuilder>(static_cast<float>(value.real()));
      case Type::Kind::kDouble:
        return Put<arrow::DoubleBuilder>(value.real());
      case Type::Kind::kDate:
        return Put<arrow::Date32Builder>(static_cast<int32_t>(value.integer()));
      case Type::Kind::kTime:
        return Put<arrow::Time64Builder>(value.integer());
      case Type::Kind::kString:
      case Type::Kind::kBinary:
        return Put<arrow::BinaryBuilder>(std::string_view(value.bytes()));
      case Type::Kind::kDecimal:
        return primitive.scale == type_.scale &&
               std::max(value.unscaled(), -value.unscaled()) < PowerOfTen(type_.width) &&
               Put<arrow::FixedSizeBinaryBuilder>(LittleEndianBytes(value.unscaled()));
      default:
        return Put<arrow::TimestampBuilder>(value.integer());
    }
  }

  template <typename Builder>
  bool Put(const auto& value) {
    CheckArrow(As<Builder>().Append(value));
    return true;
  }

  const Type& type_;  // of `typed_value`
  arrow::StructBuilder& group_;
  arrow::BinaryBuilder& value_;
  arrow::ArrayBuilder& typed_;
  std::vector<Shredder> children_;

  // Of the value at hand.
  std::vector<VariantItem> items_;
  std::vector<std::string_view> members_;
  std::string rest_;
};

}  // namespace

std::shared_ptr<arrow::ArrayData> Shred(const arrow::ArrayData& variants, const Type& layout,
                                        const std::shared_ptr<arrow::DataType>& form) {
  const auto builder = CheckArrow(arrow::MakeBuilder(form, WriterPool()));
  auto& dictionaries = static_cast<arrow::BinaryBuilder&>(*builder->child(0));
  Shredder shredder(layout, *builder);
  for (int64_t row = 0; row < variants.length; ++row) {
    if (IsNullAt(variants, row)) {
      CheckArrow(builder->AppendNull());
      continue;
    }
    const std::string_view metadata = BytesAt(*variants.child_data[0], variants.offset + row);
    CheckArrow(dictionaries.Append(metadata));
    shredder.Add(metadata, BytesAt(*variants.child_data[1], variants.offset + row));
  }
  return CheckArrow(builder->Finish())->data();
}

}  // namespace bergy
