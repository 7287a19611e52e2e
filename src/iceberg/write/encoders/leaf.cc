#include "iceberg/write/encoders/leaf.h"

#include <arrow/extension_type.h>
#include <arrow/record_batch.h>

#include "iceberg/write/arrow_schema.h"

namespace bergy {

std::vector<Leaf> Leaves(const std::vector<Field>& fields) {
  std::vector<Leaf> leaves;
  const std::vector<Field> stored = StoredFields(fields);
  ForEachField(stored, [&](const FieldPath& path) {
    if (path.back()->type.is_nested()) return;
    Leaf leaf{path.back()->id, DottedName(path), path.back()->type, IsRepeated(path)};
    const std::vector<Field>* siblings = &stored;
    for (const Field* field : path) {
      leaf.positions.push_back(static_cast<int>(field - siblings->data()));
      siblings = &field->type.fields;
    }
    if (leaf.type.kind == Type::Kind::kVariant) {
      leaf.positions.push_back(0);
      leaves.push_back(leaf);
      leaf.positions.back() = 1;
    }
    leaves.push_back(std::move(leaf));
  });
  return leaves;
}

std::shared_ptr<arrow::Array> LeafArray(const arrow::RecordBatch& rows, const Leaf& leaf) {
  std::shared_ptr<arrow::Array> array;
  for (const int position : leaf.positions) {
    array = array ? CheckArrow(static_cast<arrow::StructArray&>(*array).GetFlattenedField(position))
                  : rows.column(position);
  }
  if (array->type_id() != arrow::Type::EXTENSION) return array;
  return static_cast<arrow::ExtensionArray&>(*array).storage();
}

Literal ValueAt(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return {};
  return WithValues(array, [row](const auto& value) { return Literal(value(row)); });
}

}  // namespace bergy
