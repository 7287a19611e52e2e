#include "exec/files/partitioned_rows.h"

#include <algorithm>

#include "base/error.h"
#include "base/text.h"
#include "spark/analyzer/row_order.h"

namespace bergy::exec {
namespace {

std::string HiveEscaped(std::string_view text) {
  constexpr std::string_view kSpecial = "\"#%'*/:=?\\\x7F{[]^";
  std::string escaped;
  for (const char c : text) {
    const bool is_plain = static_cast<uint8_t>(c) >= ' ' && kSpecial.find(c) == std::string::npos;
    escaped += is_plain ? std::string(1, c) : '%' + ToHex({&c, 1});
  }
  return escaped;
}

}  // namespace

PartitionedRows::PartitionedRows(bound::Query rows, const std::vector<std::string>& columns)
    : query(std::move(rows)) {
  if (columns.empty()) return;
  std::vector<bound::SortKey> order = spark::OrderOf(*query.rows);
  for (const std::string& name : columns) {
    const auto is_named = [&](const bound::Column& each) {
      return EqualsIgnoreCase(each.name, name);
    };
    const auto column = std::ranges::find_if(query.columns, is_named);
    if (std::ranges::count(columns, Lower(name), Lower) > 1 ||
        std::ranges::count_if(query.columns, is_named) > 1)
      throw Invalid("partitionBy finds column {} twice", name).As("COLUMN_ALREADY_EXISTS");
    if (column == query.columns.end())
      throw Invalid("partitionBy names column {}, which the rows lack", name)
          .As("PARTITION_COLUMN_NOT_FOUND_IN_SCHEMA");
    const spark::Kind kind = column->type.kind;
    if (kind >= spark::Kind::kVariant || kind == spark::Kind::kBinary) {
      throw Invalid("column {} has type {}, which cannot name a folder", name,
                    ToString(column->type))
          .As("INVALID_PARTITION_COLUMN_DATA_TYPE");
    }
    const bound::Expr value = bound::Ref(*column);
    const bound::Expr text = bound::Case(
        {bound::IsNull(value), bound::Text(""), bound::Cast(value, {spark::Kind::kString})});
    keys.push_back(bound::Ref(bound::Compute(query.rows, text)));
    order.insert(order.begin() + std::ssize(names), {keys.back()});
    names.push_back(column->name);
    query.columns.erase(column);
  }
  if (query.columns.empty())
    throw Invalid("partitionBy must leave a column for the files")
        .As("ALL_PARTITION_COLUMNS_NOT_ALLOWED");
  query.rows = bound::Sorted(query.rows, std::move(order));
}

std::string PartitionedRows::Folder(const Literal::List& values) const {
  std::string folder;
  for (size_t i = 0; i < names.size(); ++i) {
    const std::string& text = values[i].bytes();
    folder += fmt::format("{}={}/", HiveEscaped(names[i]),
                          text.empty() ? "__HIVE_DEFAULT_PARTITION__" : HiveEscaped(text));
  }
  return folder;
}

}  // namespace bergy::exec
