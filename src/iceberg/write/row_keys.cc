#include "iceberg/write/row_keys.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <bit>
#include <functional>

#include "base/error.h"
#include "base/search.h"

namespace bergy {
namespace {

// The layout that this comes from has been validated, so the source is a leaf.
RowKey MakeKey(const Schema& schema, FieldId source_id, const Transform& transform) {
  const std::vector<Leaf> leaves = Leaves(schema.fields);
  return {*std::ranges::find(leaves, source_id, &Leaf::id), transform};
}

template <typename T>
bool Identical(const T& a, const T& b) {
  if constexpr (std::is_same_v<T, double>) {
    return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b);
  } else {
    return a == b;
  }
}

// Adds the rows, after the first, whose key is not that of the row before.
void FindChanges(const arrow::Array& array, const RowKey& key, std::vector<int64_t>& changes) {
  const bool has_nulls = array.null_count() > 0;
  Literal current = Apply(key.transform, ValueAt(array, 0), key.source.type);
  WithValues(array, [&](const auto& value_at) {
    bool was_null = array.IsNull(0);
    for (int64_t row = 1; row < array.length(); ++row) {
      const bool is_null = has_nulls && array.IsNull(row);
      if (is_null == was_null && (is_null || Identical(value_at(row), value_at(row - 1)))) continue;
      was_null = is_null;
      Literal next =
          is_null ? Literal() : Apply(key.transform, Literal(value_at(row)), key.source.type);
      if (next == current) continue;
      current = std::move(next);
      changes.push_back(row);
    }
  });
}

}  // namespace

Partitioner::Partitioner(const TableMetadata& metadata) : spec_id_(metadata.spec().id) {
  Validate(metadata.spec(), metadata.schema());
  for (const PartitionField& field : metadata.spec().fields) {
    if (field.transform.kind == Transform::Kind::kUnknown) {
      throw Unsupported("cannot write partition field {}: transform {} is not supported",
                        field.name, ToString(field.transform));
    }
    keys_.emplace_back();
    if (field.transform.kind != Transform::Kind::kVoid) {
      keys_.back() = MakeKey(metadata.schema(), field.source_id, field.transform);
    }
  }
}

std::vector<Partitioner::Stretch> Partitioner::Split(const arrow::RecordBatch& rows) const {
  if (rows.num_rows() == 0) return {};
  std::vector<std::shared_ptr<arrow::Array>> sources(keys_.size());
  std::vector<int64_t> edges = {0, rows.num_rows()};
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (const std::optional<RowKey>& key = keys_[i]) {
      sources[i] = LeafArray(rows, key->source);
      Within("cannot partition by " + key->source.name,
             [&] { FindChanges(*sources[i], *key, edges); });
    }
  }
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());

  std::vector<Stretch> stretches;
  for (size_t edge = 0; edge + 1 < edges.size(); ++edge) {
    Partition partition{spec_id_, std::vector<Literal>(keys_.size())};
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (const std::optional<RowKey>& key = keys_[i]) {
        partition.values[i] =
            Apply(key->transform, ValueAt(*sources[i], edges[edge]), key->source.type);
      }
    }
    stretches.push_back({std::move(partition), edges[edge], edges[edge + 1] - edges[edge]});
  }
  return stretches;
}

std::optional<RowKey> LeadingSortKey(const TableMetadata& metadata) {
  Validate(metadata.sort_order(), metadata.schema());
  for (const SortField& field : metadata.sort_order().fields) {
    if (field.transform.kind == Transform::Kind::kUnknown) {
      throw Unsupported("cannot sort by transform {}: it is not supported",
                        ToString(field.transform));
    }
    const auto fixes_it = [&](const PartitionField& other) {
      return other.source_id == field.source_id &&
             (other.transform == field.transform ||
              other.transform.kind == Transform::Kind::kIdentity);
    };
    if (field.transform.kind != Transform::Kind::kVoid &&
        std::ranges::none_of(metadata.spec().fields, fixes_it)) {
      return MakeKey(metadata.schema(), field.source_id, field.transform);
    }
  }
  return std::nullopt;
}

Run RunAround(const Rows& rows, const RowKey& key, int64_t row) {
  const auto key_at = [&](int64_t other) {
    return Apply(key.transform, rows.ValueAt(key.source, other), key.source.type);
  };
  const Literal wanted = key_at(row);
  // SQL sorts -0.0 and 0.0 as equals.
  const auto same = [&](int64_t other) { return CompareAsSql(key_at(other), wanted) == 0; };
  return {FirstWhereNot(0, row, std::not_fn(same)), FirstWhereNot(row, rows.count(), same)};
}

}  // namespace bergy
