#include "engine/render.h"

#include <cmath>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "util/calendar.h"
#include "util/text.h"

namespace bergy {
namespace {

using duckdb::FlatVector;
using duckdb::Vector;
using Id = LogicalTypeId;

enum class Style : uint8_t { kCast, kText, kJson };

class Renderer {
 public:
  explicit Renderer(duckdb::ClientContext& context) : context_(context) {}

  Cells Render(Vector& values, idx_t count, Style style) const {
    if (count == 0) return {};
    const LogicalType& type = values.GetType();
    if (!ChildTypes(type).empty()) {
      return Nested(values, count, style == Style::kCast ? Style::kCast : Style::kJson);
    }
    Cells cells = Primitive(values, count, style);
    if (style != Style::kJson || type.id() == Id::BOOLEAN) return cells;
    for (std::optional<std::string>& cell : cells) {
      // NaN and Infinity are the only numbers that end in a letter, and JSON lacks them.
      if (cell && (!type.IsNumeric() || cell->back() > '9')) cell = JsonString(*cell);
    }
    return cells;
  }

 private:
  Vector CastTo(const LogicalType& type, Vector& values, idx_t count) const {
    Vector result(type, count);
    duckdb::VectorOperations::Cast(context_, values, result, count);
    return result;
  }

  template <typename T, typename Format>
  static Cells Each(Vector& values, idx_t count, const Format& format) {
    values.Flatten(count);
    Cells cells(count);
    for (idx_t row = 0; row < count; ++row) {
      if (!FlatVector::IsNull(values, row))
        cells[row] = format(FlatVector::GetData<T>(values)[row]);
    }
    return cells;
  }

  Cells Primitive(Vector& values, idx_t count, Style style) const {
    const auto bytes = [](const duckdb::string_t& text) { return text.GetString(); };
    switch (values.GetType().id()) {
      case Id::FLOAT:
        return Each<float>(values, count, [](float value) { return FormatReal(value, true); });
      case Id::DOUBLE:
        return Each<double>(values, count, [](double value) { return FormatReal(value, false); });
      case Id::DATE:
        return Each<duckdb::date_t>(values, count, [](auto date) { return FormatDate(date.days); });
      case Id::TIMESTAMP:
        return Each<duckdb::timestamp_t>(
            values, count, [](auto time) { return FormatTimestamp(time.value, ' '); });
      case Id::TIMESTAMP_TZ: {
        Vector local = CastTo(LogicalType::TIMESTAMP, values, count);
        return Primitive(local, count, style);
      }
      case Id::DECIMAL: {
        const int scale = duckdb::DecimalType::GetScale(values.GetType());
        Vector wide = CastTo(LogicalType::DECIMAL(38, scale), values, count);
        return Each<duckdb::hugeint_t>(wide, count, [&](const duckdb::hugeint_t& unscaled) {
          return FormatDecimal(FromHugeint(unscaled), scale);
        });
      }
      case Id::BLOB: {
        if (style != Style::kCast) {
          return Each<duckdb::string_t>(values, count,
                                        [&](const auto& blob) { return ToHex(bytes(blob)); });
        }
        Vector text(LogicalType::VARCHAR, count);
        Reinterpret(values, text, count);
        return Each<duckdb::string_t>(text, count, bytes);
      }
      default: {
        Vector text = CastTo(LogicalType::VARCHAR, values, count);
        return Each<duckdb::string_t>(text, count, bytes);
      }
    }
  }

  Cells Nested(Vector& values, idx_t count, Style style) const {
    values.Flatten(count);
    const LogicalType& type = values.GetType();
    const bool is_struct = type.id() == Id::STRUCT;
    const idx_t child_count = is_struct ? count : duckdb::ListVector::GetListSize(values);
    if (!is_struct) duckdb::ListVector::GetEntry(values).Flatten(child_count);
    std::vector<Cells> children(ChildTypes(type).size());
    for (size_t i = 0; i < children.size(); ++i)
      children[i] = Render(Child(values, i), child_count, style);

    const bool json = style == Style::kJson;
    const auto item = [&](size_t child, idx_t index) {
      return children[child][index].value_or("null");
    };
    Cells cells(count);
    for (idx_t row = 0; row < count; ++row) {
      if (FlatVector::IsNull(values, row)) continue;
      std::vector<std::string> items;
      for (size_t i = 0; is_struct && i < children.size(); ++i) {
        const std::string& name = duckdb::StructType::GetChildName(type, i);
        const std::string key = name.empty() ? fmt::format("col{}", i + 1) : name;
        items.push_back((json ? JsonString(key) + ':' : "") + item(i, row));
      }
      const auto entry = is_struct ? duckdb::list_entry_t(0, 0)
                                   : FlatVector::GetData<duckdb::list_entry_t>(values)[row];
      for (idx_t index = entry.offset; index < entry.offset + entry.length; ++index) {
        std::string text = item(0, index);
        if (type.id() == Id::MAP) {
          if (json && !text.starts_with('"')) text = JsonString(text);
          text += (json ? ":" : " -> ") + item(1, index);
        }
        items.push_back(std::move(text));
      }
      const std::string joined = Join(items, json ? "," : ", ");
      cells[row] = type.id() == Id::LIST ? '[' + joined + ']' : '{' + joined + '}';
    }
    return cells;
  }

  duckdb::ClientContext& context_;
};

}  // namespace

Cells Render(duckdb::ClientContext& context, Vector& values, idx_t count, CellFormat format) {
  return Renderer(context).Render(values, count,
                                  format == CellFormat::kJson ? Style::kJson : Style::kText);
}

Cells RenderForCast(duckdb::ClientContext& context, Vector& values, idx_t count) {
  return Renderer(context).Render(values, count, Style::kCast);
}

}  // namespace bergy
