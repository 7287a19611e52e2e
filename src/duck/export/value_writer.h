#pragma once

#include <string>
#include <vector>

#include "duck/export/text_buffer.h"
#include "duck/spark_values.h"

namespace bergy {

namespace spark {
class RecordFormat;
}

struct TextStyle {
  const spark::Zone& zone;
  // Null for text that a person reads, where times are as CAST gives them. In a file they are ISO
  // 8601 unless these options have a pattern, and bytes within JSON are base64.
  const spark::RecordFormat* file = nullptr;
  bool skips_null_fields = false;
};

// Writes the values of a vector as text. The vector, the type and the style must outlive it.
class ValueWriter {
 public:
  ValueWriter(const duckdb::Vector& values, const spark::DataType& type, const TextStyle& style);

  bool IsNull(idx_t row) const {
    return type_.kind == spark::Kind::kNull || !data_.validity.RowIsValid(Index(row));
  }

  // For a value that is not NULL. Bytes are in hex, and nested values are JSON.
  void Text(idx_t row, TextBuffer& out) const { write_(*this, row, out); }

  void Json(idx_t row, TextBuffer& out) const {
    IsNull(row) ? out += "null" : write_json_(*this, row, out);
  }

  // Whether its text has only letters, digits, spaces and + - : .
  bool is_plain() const { return is_plain_; }

  // One row of these writers as a JSON object. `keys` are what JsonKeys gives.
  static void Object(const std::vector<ValueWriter>& fields, const std::vector<std::string>& keys,
                     idx_t row, TextBuffer& out);
  static std::vector<std::string> JsonKeys(const std::vector<std::string>& names);

 private:
  using Write = void (*)(const ValueWriter&, idx_t row, TextBuffer&);

  idx_t Index(idx_t row) const { return data_.sel->get_index(row); }

  template <typename T>
  const T& At(idx_t row) const {
    return reinterpret_cast<const T*>(data_.data)[Index(row)];
  }

  Write Choose(duckdb::PhysicalType stored) const;
  Write ChooseJson() const;
  static void Quoted(const ValueWriter& self, idx_t row, TextBuffer& out);
  template <typename T>
  static void Exact(const ValueWriter& self, idx_t row, TextBuffer& out);
  static void Timestamp(const ValueWriter& self, idx_t row, TextBuffer& out);
  static void Items(const ValueWriter& self, idx_t row, TextBuffer& out);
  static void Boxed(const ValueWriter& self, idx_t row, TextBuffer& out);

  const spark::DataType& type_;
  const TextStyle& style_;
  duckdb::UnifiedVectorFormat data_;
  ValueReader reader_;
  std::vector<ValueWriter> children_;
  std::vector<std::string> keys_;
  bool is_plain_;
  Write write_;
  Write write_json_;
};

}  // namespace bergy
