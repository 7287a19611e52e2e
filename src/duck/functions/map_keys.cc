#include "duck/functions/map_keys.h"

#include <algorithm>
#include <duckdb/common/vector/map_vector.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <utility>
#include <vector>

namespace bergy {

void RequireDistinctKeys(duckdb::Vector& maps, idx_t count) {
  using duckdb::FlatVector;
  using duckdb::Value;
  const idx_t size = duckdb::ListVector::GetListSize(maps);
  if (size < 2) return;
  duckdb::Vector& keys = duckdb::MapVector::GetKeys(maps);
  duckdb::Vector hashes(LogicalType::HASH, size);
  duckdb::VectorOperations::Hash(keys, hashes);
  hashes.Flatten();

  std::vector<std::pair<duckdb::hash_t, idx_t>> sorted;
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::IsNull(maps, row)) continue;
    const duckdb::list_entry_t entries = FlatVector::GetData<duckdb::list_entry_t>(maps)[row];
    sorted.clear();
    for (idx_t i = entries.offset; i < entries.offset + entries.length; ++i)
      sorted.emplace_back(FlatVector::GetData<duckdb::hash_t>(hashes)[i], i);
    std::ranges::sort(sorted);
    for (size_t i = 0; i < sorted.size(); ++i) {
      for (size_t j = i + 1; j < sorted.size() && sorted[j].first == sorted[i].first; ++j) {
        const Value key = keys.GetValue(sorted[i].second);
        if (Value::NotDistinctFrom(key, keys.GetValue(sorted[j].second)))
          throw Invalid("a map has the key {} twice", key.ToString());
      }
    }
  }
}

}  // namespace bergy
