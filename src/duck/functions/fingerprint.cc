// bergy_fingerprint: a hash that is wide enough to stand for its values.

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include <cmath>
#include <limits>

#include "base/random.h"
#include "duck/functions/functions.h"

namespace bergy {
namespace {

using Unified = duckdb::RecursiveUnifiedVectorFormat;

template <typename T>
void PutBits(std::string& out, T value) {
  // Java writes every NaN with the same bits.
  if constexpr (std::is_floating_point_v<T>) {
    if (std::isnan(value)) value = std::numeric_limits<T>::quiet_NaN();
  }
  const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
  out.append(bytes.data(), bytes.size());
}

template <typename T>
const T& StoredAt(const Unified& values, idx_t place) {
  return duckdb::UnifiedVectorFormat::GetData<T>(values.unified)[place];
}

// Two values of one type give the same bytes only if they are the same.
void PutValue(std::string& out, const Unified& values, idx_t row) {
  using duckdb::PhysicalType;
  const idx_t place = values.unified.sel->get_index(row);
  const bool is_valid = values.unified.validity.RowIsValid(place);
  PutBits(out, is_valid);
  if (!is_valid) return;
  switch (const PhysicalType type = values.logical_type.InternalType()) {
    case PhysicalType::FLOAT:
      return PutBits(out, StoredAt<float>(values, place));
    case PhysicalType::DOUBLE:
      return PutBits(out, StoredAt<double>(values, place));
    case PhysicalType::VARCHAR: {
      const auto& text = StoredAt<duckdb::string_t>(values, place);
      PutBits(out, static_cast<uint32_t>(text.GetSize()));
      out.append(text.GetData(), text.GetSize());
      return;
    }
    case PhysicalType::STRUCT:
      for (const Unified& member : values.children) PutValue(out, member, row);
      return;
    case PhysicalType::LIST: {
      const auto& list = StoredAt<duckdb::list_entry_t>(values, place);
      PutBits(out, list.length);
      for (idx_t i = 0; i < list.length; ++i) PutValue(out, values.children[0], list.offset + i);
      return;
    }
    default: {
      const idx_t width = duckdb::GetTypeIdSize(type);
      out.append(duckdb::const_char_ptr_cast(values.unified.data) + place * width, width);
    }
  }
}

void RunFingerprint(duckdb::DataChunk& input, duckdb::ExpressionState& /*state*/,
                    duckdb::Vector& result) {
  // No stored rows can have been made to collide under a seed that is not known yet.
  static const auto seed = static_cast<uint64_t>(RandomPositiveLong());
  std::vector<Unified> columns(input.ColumnCount());
  for (size_t i = 0; i < columns.size(); ++i)
    duckdb::Vector::RecursiveToUnifiedFormat(input.data[i], columns[i]);
  auto* prints = duckdb::FlatVector::GetDataMutable<duckdb::hugeint_t>(result);
  std::string bytes;
  for (idx_t row = 0; row < input.size(); ++row) {
    bytes.clear();
    for (const Unified& column : columns) PutValue(bytes, column, row);
    const XXH128_hash_t hash = XXH3_128bits_withSeed(bytes.data(), bytes.size(), seed);
    prints[row] = duckdb::hugeint_t(static_cast<int64_t>(hash.high64 >> 2), hash.low64);
  }
}

}  // namespace

duckdb::ScalarFunction FingerprintFunction() {
  const auto bind = [](duckdb::BindScalarFunctionInput& input) {
    input.GetBoundFunction().SetReturnType(LogicalType::DECIMAL(38, 0));
    return duckdb::unique_ptr<duckdb::FunctionData>();
  };
  return Variadic(GenericFunction("bergy_fingerprint", 1, RunFingerprint, bind));
}

}  // namespace bergy
