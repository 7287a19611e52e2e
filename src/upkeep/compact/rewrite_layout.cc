#include "upkeep/compact/rewrite_layout.h"

#include <algorithm>
#include <bit>

#include "base/error.h"
#include "base/text.h"
#include "duck/write/write_query.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

constexpr size_t kMostRankBits = 10;
constexpr size_t kKeyBits = 63;
constexpr size_t kLongestBound = 256;
constexpr size_t kSampleRows = 16 << kMostRankBits;

// Without the string, a short key would come as a number.
bound::Expr OrderedBytes(const bound::Expr& value) {
  const bound::Expr order = bound::Text("ASC NULLS FIRST");
  return bound::NativeCall("create_sort_key", {value, order, bound::Text(""), order},
                           {spark::Kind::kBinary});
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

bound::Expr ZOrderKey(Engine& engine, const std::vector<FieldId>& columns,
                      const bound::TableRows& from) {
  std::vector<bound::Expr> bytes;
  for (const FieldId id : columns) bytes.push_back(OrderedBytes(from.Value(id)));
  std::vector<std::vector<Literal>> samples(columns.size());
  engine.ForEachRow(
      bound::Select(bound::MakeRelation(bound::Sample{kSampleRows}, {from.rows}), bytes),
      [&](const Literal::List& row) {
        for (size_t i = 0; i < row.size(); ++i) samples[i].push_back(row[i]);
      });
  bound::Expr key = bound::Long(0);
  if (samples[0].empty()) return key;

  const size_t ranks = std::min(size_t{1} << std::min(kMostRankBits, kKeyBits / columns.size()),
                                std::bit_ceil(samples[0].size() + 1));

  for (size_t i = 0; i < columns.size(); ++i) {
    std::ranges::sort(samples[i]);
    Literal::List bounds;
    for (size_t rank = 1; rank < ranks; ++rank) {
      // A prefix is as good a bound, and a value may be of any length.
      const std::string& value = samples[i][rank * samples[i].size() / ranks].bytes();
      bounds.emplace_back(value.substr(0, kLongestBound));
    }
    const bound::Expr bits = bound::NativeCall(
        "bergy_rank_bits",
        {bytes[i],
         bound::ConstantOf(Literal(std::move(bounds)), spark::ArrayOf({spark::Kind::kBinary})),
         bound::Int(static_cast<int32_t>(columns.size()))},
        {spark::Kind::kLong});
    key = bound::CallOf("|", {bound::CallOf("*", {key, bound::Long(2)}), bits});
  }
  return key;
}

bool CanWrite(const TableMetadata& metadata, const PartitionSpec& spec) {
  return std::ranges::all_of(spec.fields, [&](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::kVoid ||
           FindField(metadata.schema().fields, field.source_id) != nullptr;
  });
}

}  // namespace bergy
