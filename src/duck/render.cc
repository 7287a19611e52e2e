#include "duck/render.h"

#include "duck/export/value_writer.h"

namespace bergy {

Cells Render(const duckdb::Vector& values, idx_t count, const spark::DataType& type,
             const spark::Zone& zone, CellFormat format) {
  const TextStyle style{zone};
  const ValueWriter writer(values, type, style);
  TextBuffer text;
  Cells cells(count);
  for (idx_t row = 0; row < count; ++row) {
    if (writer.IsNull(row)) continue;
    text.Truncate(0);
    format == CellFormat::kJson ? writer.Json(row, text) : writer.Text(row, text);
    cells[row] = text.From(0);
  }
  return cells;
}

}  // namespace bergy
