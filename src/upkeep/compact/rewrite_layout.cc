#include "upkeep/compact/rewrite_layout.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "duck/print/sql_text.h"
#include "duck/write_query.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

constexpr size_t kMostRankBits = 10;
constexpr size_t kKeyBits = 63;
constexpr size_t kLongestBound = 256;
constexpr size_t kSampleRows = 16 << kMostRankBits;

// Without the string, a short key would come as a number.
std::string OrderedBytes(const std::string& column, const FieldPath& path) {
  return fmt::format("create_sort_key({}, 'ASC NULLS FIRST', '', 'ASC NULLS FIRST')",
                     FieldValue(column, path));
}

}  // namespace

TableMetadata LayoutFor(const TableMetadata& table, const RewriteRecipe& recipe) {
  TableMetadata layout = table;
  layout.current_schema_id = recipe.schema_id;
  layout.default_spec_id = recipe.spec_id;
  layout.properties[std::string(property::kTargetFileSize.name)] =
      std::to_string(recipe.target_size);
  const auto known = std::ranges::find(table.sort_orders, recipe.order, &SortOrder::fields);
  layout.sort_orders = {{known != table.sort_orders.end() ? known->id : 0, recipe.order}};
  layout.default_sort_order_id = layout.sort_orders[0].id;
  Validate(layout.spec(), layout.schema());
  Validate(layout.sort_order(), layout.schema());
  return layout;
}

std::string ZOrderKey(Engine& engine, const Schema& schema, const std::vector<FieldId>& columns,
                      const std::string& from) {
  std::vector<FieldPath> paths;
  std::vector<std::string> sampled;
  for (const FieldId id : columns) {
    const FieldPath& path = paths.emplace_back(FindPath(schema.fields, id));
    sampled.push_back(OrderedBytes(engine_sql::Name(path[0]->name), path));
  }
  std::vector<std::vector<Literal>> samples(columns.size());
  engine.ForEachRow(fmt::format("SELECT {} FROM {} USING SAMPLE reservoir({} ROWS) REPEATABLE (1)",
                                Join(sampled, ", "), from, kSampleRows),
                    [&](const Literal::List& row) {
                      for (size_t i = 0; i < row.size(); ++i) samples[i].push_back(row[i]);
                    });
  if (samples[0].empty()) return "NULL::BIGINT";

  const size_t ranks = std::min(size_t{1} << std::min(kMostRankBits, kKeyBits / columns.size()),
                                std::bit_ceil(samples[0].size() + 1));
  std::vector<std::string> parts;
  for (size_t i = 0; i < columns.size(); ++i) {
    std::ranges::sort(samples[i]);
    std::vector<std::string> bounds;
    for (size_t rank = 1; rank < ranks; ++rank) {
      // A prefix is as good a bound, and a value may be of any length.
      const std::string& value = samples[i][rank * samples[i].size() / ranks].bytes();
      bounds.push_back(engine_sql::Constant(value.substr(0, kLongestBound), {Type::Kind::kBinary}));
    }
    parts.push_back(fmt::format("(bergy_rank_bits({}, [{}], {}) << {})",
                                OrderedBytes(StoredColumn(paths[i][0]->id), paths[i]),
                                Join(bounds, ","), columns.size(), columns.size() - 1 - i));
  }
  return Join(parts, " | ");
}

bool CanWrite(const TableMetadata& metadata, const PartitionSpec& spec) {
  return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::kVoid ||
           FindField(metadata.schema().fields, field.source_id) != nullptr;
  });
}

}  // namespace bergy
