#include "iceberg/write/row_keys.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <functional>
#include <unordered_map>
#include <utility>

#include "base/error.h"
#include "base/search.h"
#include "iceberg/write/encoders/array_values.h"
#include "iceberg/write/splice.h"

namespace bergy {
namespace {

// The layout that this comes from has been validated, so the source is a leaf.
RowKey MakeKey(const Schema& schema, FieldId source_id, const Transform& transform) {
  const std::vector<Leaf> leaves = Leaves(schema.fields);
  return {*std::ranges::find(leaves, source_id, &Leaf::id), transform};
}

// Splits the rows that have one number by `key_at`, which gives nothing for a null. The new numbers
// count from 0, in the order of their first rows.
template <typename KeyAt>
void Renumber(std::vector<int32_t>& numbers, const KeyAt& key_at) {
  using Key = std::pair<int32_t, decltype(key_at(0))>;
  const auto hash = [](const Key& key) {
    return std::hash<typename Key::second_type>()(key.second) + (key.first * size_t{0x9E3779B1});
  };
  std::unordered_map<Key, int32_t, decltype(hash)> known;
  std::pair<Key, int32_t> last{{-1, {}}, 0};
  for (size_t row = 0; row < numbers.size(); ++row) {
    if (const Key key(numbers[row], key_at(row)); key != last.first)
      last = *known.try_emplace(key, static_cast<int32_t>(known.size())).first;
    numbers[row] = last.second;
  }
}

void Renumber(std::vector<int32_t>& numbers, const arrow::Array& array, const RowKey& key) {
  const Type& type = key.source.type;
  const arrow::ArrayData& data = *array.data();
  const auto by = [&](const auto& key_of) {
    Renumber(numbers, [&](int64_t row) {
      return IsNullAt(data, row) ? std::nullopt : std::optional(key_of(row));
    });
  };
  WithValues(array, [&]<typename ValueAt>(const ValueAt& value_at) {
    using Value = std::invoke_result_t<ValueAt, int64_t>;
    const auto applied = [&](int64_t row) {
      return Apply(key.transform, Literal(value_at(row)), type);
    };
    if constexpr (std::is_same_v<Value, std::string_view> || std::is_same_v<Value, int64_t>) {
      if (key.transform.kind == Transform::Kind::kIdentity) return by(value_at);
    }
    const Type result = ResultType(key.transform, type);
    if (result.is_counted()) return by([&](int64_t row) { return applied(row).integer(); });
    by([&](int64_t row) {
      // Every NaN is the same partition.
      const Literal value = applied(row);
      return value.is_nan() ? "" : ToBytes(value, result);
    });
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

Partitioner::Dealt Partitioner::Deal(std::shared_ptr<arrow::RecordBatch> rows) const {
  const auto count = static_cast<int32_t>(rows->num_rows());
  std::vector<std::shared_ptr<arrow::Array>> sources(keys_.size());
  std::vector<int32_t> numbers;
  for (size_t i = 0; i < keys_.size(); ++i) {
    if (const std::optional<RowKey>& key = keys_[i]) {
      sources[i] = LeafArray(*rows, key->source);
      numbers.resize(count);
      Within("cannot partition by " + key->source.name,
             [&] { Renumber(numbers, *sources[i], *key); });
    }
  }
  const auto partition_of = [&](int32_t row) {
    Partition partition{spec_id_, std::vector<Literal>(keys_.size())};
    for (size_t i = 0; i < keys_.size(); ++i) {
      if (const std::optional<RowKey>& key = keys_[i])
        partition.values[i] = Apply(key->transform, ValueAt(*sources[i], row), key->source.type);
    }
    return partition;
  };
  if (numbers.empty()) return {rows, {Stretch{partition_of(0), 0, count}}};

  std::vector<Stretch> stretches;
  for (int32_t row = 0; row < count; ++row) {
    if (numbers[row] == std::ssize(stretches)) stretches.push_back({partition_of(row)});
    ++stretches[numbers[row]].count;
  }
  std::vector<int32_t> places;
  for (int32_t first = 0; Stretch& stretch : stretches)
    places.push_back(stretch.first = std::exchange(first, first + stretch.count));
  if (std::ranges::is_sorted(numbers)) return {std::move(rows), std::move(stretches)};
  std::vector<RowSpan> order(count);
  for (int32_t row = 0; row < count; ++row) order[places[numbers[row]]++] = {0, row, 1};
  return {Splice(std::array{&std::as_const(*rows)}, order), std::move(stretches)};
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
