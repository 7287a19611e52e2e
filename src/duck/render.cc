#include "duck/render.h"

#include "base/text.h"
#include "duck/spark_values.h"
#include "spark/types/cast.h"

namespace bergy {
namespace {

using spark::DataType;
using spark::Kind;

std::string Text(const Literal& value, const DataType& type, const spark::Zone& zone);

std::string Json(const Literal& value, const DataType& type, const spark::Zone& zone) {
  if (value.is_null()) return "null";
  std::string text = Text(value, type, zone);
  // NaN and Infinity are the only numbers that end in a letter, and JSON lacks them.
  const bool is_json = type.is_nested() || type.kind == Kind::kVariant ||
                       type.kind == Kind::kBoolean || (type.is_numeric() && text.back() <= '9');
  return is_json ? text : JsonString(text);
}

std::string Text(const Literal& value, const DataType& type, const spark::Zone& zone) {
  if (type.kind == Kind::kBinary) return ToHex(value.bytes());
  if (!type.is_nested()) return spark::ToText(value, type, zone);
  std::string text = type.kind == Kind::kArray ? "[" : "{";
  for (size_t i = 0; i < value.list().size(); ++i) {
    const std::string item = Json(value.list()[i], type.children[i % type.children.size()], zone);
    const bool is_key = type.kind == Kind::kMap && i % 2 == 0;
    if (i > 0) text += type.kind == Kind::kMap && !is_key ? ':' : ',';
    if (type.kind == Kind::kStruct) text += JsonString(type.names[i]) + ':';
    text += is_key && !item.starts_with('"') ? JsonString(item) : item;
  }
  return text + (type.kind == Kind::kArray ? ']' : '}');
}

}  // namespace

Cells Render(const duckdb::Vector& values, idx_t count, const DataType& type,
             const spark::Zone& zone, CellFormat format) {
  const ValueReader reader(values);
  Cells cells(count);
  for (idx_t row = 0; row < count; ++row) {
    const Literal value = reader.At(row);
    if (!value.is_null())
      cells[row] = (format == CellFormat::kJson ? Json : Text)(value, type, zone);
  }
  return cells;
}

}  // namespace bergy
