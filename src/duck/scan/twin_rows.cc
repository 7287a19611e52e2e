#include "duck/scan/twin_rows.h"

#include <utility>

#include "spark/types/table_types.h"

namespace bergy {

bound::TableRows ScanOfTasks(const Table& table, std::vector<ScanTask> tasks) {
  return bound::ScanOf(
      {table, IdOf(table.metadata->Head()), table.metadata->current_schema_id, std::move(tasks)});
}

bound::Query Fingerprinted(const bound::TableRows& scan, std::vector<bound::Expr> values) {
  const Type print{.kind = Type::Kind::kDecimal, .width = 38};
  return bound::Select(
      scan.rows,
      {bound::NativeCall("bergy_fingerprint", std::move(values), spark::TypeOf(print)),
       bound::Ref(scan.Metadata(kTaskColumn)), bound::Ref(scan.Metadata(kPositionColumn))});
}

void ForEachTwinSet(Engine& engine, bound::Query fingerprinted,
                    const std::function<void(std::span<const RowPlace>)>& visit) {
  const std::vector<bound::Expr> keys = bound::Refs(fingerprinted.columns);
  fingerprinted.rows = bound::Sorted(fingerprinted.rows, {{keys[0]}, {keys[1]}});
  std::vector<RowPlace> twins;
  Literal theirs;
  engine.ForEachRow(fingerprinted, [&](const Literal::List& row) {
    if (!twins.empty() && row[0] != theirs) {
      visit(twins);
      twins.clear();
    }
    theirs = row[0];
    twins.push_back({row[1].integer(), row[2].integer()});
  });
  if (!twins.empty()) visit(twins);
}

}  // namespace bergy
