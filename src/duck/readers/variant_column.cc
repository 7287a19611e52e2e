#include "duck/readers/variant_column.h"

#include <algorithm>

namespace bergy {
namespace {

using duckdb::FlatVector;
using duckdb::string_t;
using Kind = Type::Kind;

std::optional<size_t> Find(const FileColumn& group, std::string_view name) {
  const auto found = std::ranges::find(group.children, name, &FileColumn::name);
  if (group.type.id() != LogicalTypeId::STRUCT || found == group.children.end()) return {};
  if (name != "typed_value" && found->type.id() != LogicalTypeId::BLOB) {
    throw Corrupt("the {} of a variant is not bytes", name);
  }
  return found - group.children.begin();
}

size_t MetadataOf(const FileColumn& column) {
  if (const std::optional<size_t> place = Find(column, "metadata")) return *place;
  throw Corrupt("it is a variant in the table, but a {} in the file", SparkTypeName(column.type));
}

Type ShreddedType(const FileColumn& column) {
  const LogicalTypeId id = column.type.id();
  if (id == LogicalTypeId::STRUCT) return {Kind::kStruct};
  if (id == LogicalTypeId::LIST) return {Kind::kList};
  if (id == LogicalTypeId::TIMESTAMP_NS && column.is_utc) return {Kind::kTimestampTzNs};
  const std::optional<Type> type = FromDuck(column.type);
  if (!type || type->is_nested() || type->kind == Kind::kUnknown || column.type.IsUnsigned() ||
      (column.is_nanoseconds && id != LogicalTypeId::TIMESTAMP_NS)) {
    throw Corrupt("a variant cannot be shredded as a {}", SparkTypeName(column.type));
  }
  return type->kind == Kind::kInt ? Type{Kind::kLong} : *type;
}

// The group's child at `place`, if it has one and that is not null.
duckdb::Vector* Present(duckdb::Vector& group, std::optional<size_t> place, idx_t row) {
  if (!place || FlatVector::IsNull(group, row)) return nullptr;
  duckdb::Vector& child = Child(group, *place);
  return FlatVector::IsNull(child, row) ? nullptr : &child;
}

std::string_view BytesAt(duckdb::Vector& flat, idx_t row) {
  const string_t& bytes = FlatVector::GetData<string_t>(flat)[row];
  return {bytes.GetData(), bytes.GetSize()};
}

void FlattenAll(duckdb::Vector& vector) {
  vector.Flatten();
  const size_t children = ChildTypes(vector.GetType()).size();
  for (size_t i = 0; i < children; ++i) FlattenAll(Child(vector, i));
}

}  // namespace

VariantColumn::Shredded::Shredded(const FileColumn& group)
    : name(group.name), value(Find(group, "value")), typed(Find(group, "typed_value")) {
  if (!value && !typed) throw Corrupt("a variant has neither a value nor a typed_value");
  if (!typed) return;
  const FileColumn& column = group.children[*typed];
  type = ShreddedType(column);
  for (const FileColumn& child : column.children) children.emplace_back(child);
}

Variant VariantColumn::Shredded::TypedAt(duckdb::Vector& values, idx_t row,
                                         std::string_view metadata) const {
  Variant variant{.kind = type.kind, .scale = type.scale};
  if (type.kind == Kind::kList) {
    const auto& list = FlatVector::GetData<duckdb::list_entry_t>(values)[row];
    for (idx_t i = list.offset; i < list.offset + list.length; ++i) {
      variant.items.push_back(children[0].At(Child(values, 0), i, metadata).value_or(Variant()));
    }
  } else if (type.kind == Kind::kStruct) {
    for (size_t i = 0; i < children.size(); ++i) {
      std::optional<Variant> field = children[i].At(Child(values, i), row, metadata);
      if (!field) continue;
      variant.keys.push_back(children[i].name);
      variant.items.push_back(*std::move(field));
    }
  } else if (values.GetType().id() == LogicalTypeId::TINYINT) {
    variant.value = int64_t{FlatVector::GetData<int8_t>(values)[row]};
  } else {
    duckdb::UnifiedVectorFormat format;
    values.ToUnifiedFormat(format);
    variant.value = LiteralAt(format, values.GetType(), row);
  }
  return variant;
}

std::optional<Variant> VariantColumn::Shredded::At(duckdb::Vector& group, idx_t row,
                                                   std::string_view metadata) const {
  std::optional<Variant> rest;
  if (duckdb::Vector* bytes = Present(group, value, row)) {
    rest = DecodeVariant(metadata, BytesAt(*bytes, row));
  }
  duckdb::Vector* values = Present(group, typed, row);
  if (values == nullptr) return rest;
  Variant variant = TypedAt(*values, row, metadata);
  if (!rest) return variant;
  if (variant.kind != Kind::kStruct || rest->kind != Kind::kStruct) {
    throw Corrupt("a variant that is not an object has both a value and a typed_value");
  }
  for (size_t i = 0; i < rest->keys.size(); ++i) {
    // A field that is shredded is only there, even where it is missing.
    if (std::ranges::count(children, rest->keys[i], &Shredded::name) > 0) continue;
    variant.keys.push_back(std::move(rest->keys[i]));
    variant.items.push_back(std::move(rest->items[i]));
  }
  return variant;
}

VariantColumn::VariantColumn(const FileColumn& column)
    : metadata_(MetadataOf(column)), root_(column) {}

void VariantColumn::Assemble(duckdb::Vector& source, duckdb::Vector& target, idx_t count) const {
  FlattenAll(source);
  FlatVector::SetSize(target, count);
  std::string bytes;
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::IsNull(source, row)) {
      FlatVector::SetNull(target, row, true);
      continue;
    }
    duckdb::Vector* dictionary = Present(source, metadata_, row);
    if (dictionary == nullptr) throw Corrupt("a variant has no metadata");
    std::string_view metadata = BytesAt(*dictionary, row);
    // Early writers left the one offset out of a dictionary with no keys.
    if (metadata == std::string_view("\1\0", 2)) metadata = std::string_view("\1\0\0", 3);

    duckdb::Vector* value = Present(source, root_.value, row);
    if (value != nullptr && Present(source, root_.typed, row) == nullptr) {
      bytes.assign(metadata.substr(0, VariantMetadataSize(metadata))).append(BytesAt(*value, row));
    } else {
      bytes = EncodeVariant(root_.At(source, row, metadata).value_or(Variant()));
    }
    FlatVector::GetDataMutable<string_t>(target)[row] =
        duckdb::StringVector::AddStringOrBlob(target, bytes.data(), bytes.size());
  }
}

}  // namespace bergy
