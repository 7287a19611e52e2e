#include "upkeep/compact/row_search.h"

#include <algorithm>

#include "duck/scan/twin_rows.h"

namespace bergy {
namespace {

bool HoldsVariant(const Type& type) {
  return type.kind == Type::Kind::kVariant ||
         std::ranges::any_of(type.fields,
                             [](const Field& each) { return HoldsVariant(each.type); });
}

// Leaves out the rows beyond the ranges of `other`, so that most files and pages are not read.
void NarrowTo(Engine& engine, const std::vector<Field>& columns, const bound::TableRows& other,
              bound::TableRows& scan) {
  using enum Type::Kind;
  constexpr size_t kMostRanges = 16;
  constexpr std::array kRanged = {kInt, kLong, kDate, kTimestamp, kTimestampTz, kString};
  std::vector<size_t> ranged;
  std::vector<bound::Summary> calls = {bound::CountRows()};
  for (size_t i = 0; i < columns.size() && ranged.size() < kMostRanges; ++i) {
    if (std::ranges::count(kRanged, columns[i].type.kind) == 0) continue;
    ranged.push_back(i);
    const bound::Column& column = other.columns[i];
    calls.push_back(bound::SummaryOf("count", {bound::Ref(column)}, {spark::Kind::kLong}));
    for (const char* end : {"min", "max"})
      calls.push_back(bound::SummaryOf(end, {bound::Ref(column)}, column.type));
  }
  const Literal::List found = engine.FirstRow(bound::Grouped(other.rows, {}, std::move(calls)));
  for (size_t i = 0; i < ranged.size(); ++i) {
    if (found[3 * i + 1] != found[0]) continue;  // it has NULLs
    const bound::Column& column = scan.columns[ranged[i]];
    const auto test = [&](bound::Operator op, const Literal& end) {
      return bound::Compare(op, {bound::Ref(column), bound::ConstantOf(end, column.type)});
    };
    scan.rows = bound::Where(scan.rows,
                             bound::And({test(bound::Operator::kGreaterOrEqual, found[3 * i + 2]),
                                         test(bound::Operator::kLessOrEqual, found[3 * i + 3])}));
  }
}

bound::Query Identified(const std::vector<Field>& columns, const bound::TableRows& scan,
                        RowIdentity identity) {
  if (identity == RowIdentity::kValues) return Fingerprinted(scan, bound::Refs(scan.columns));
  std::vector<bound::Expr> values =
      bound::Refs({scan.Metadata(kRowIdColumn), scan.Metadata(kLastUpdatedColumn)});
  for (size_t i = 0; i < columns.size(); ++i) {
    if (!HoldsVariant(columns[i].type)) values.push_back(bound::Ref(scan.columns[i]));
  }
  return Fingerprinted(scan, std::move(values));
}

}  // namespace

FoundRows SearchRows(Engine& engine, const Table& table, std::vector<ScanTask> wanted,
                     std::vector<ScanTask> among, RowIdentity identity) {
  // The wanted rows come first among their twins.
  for (ScanTask& task : wanted) task.number = -1;
  for (size_t i = 0; i < among.size(); ++i) among[i].number = static_cast<int64_t>(i);
  const std::vector<Field>& columns = table.metadata->schema().fields;
  const bound::TableRows old_rows = ScanOfTasks(table, std::move(wanted));
  bound::TableRows new_rows = ScanOfTasks(table, std::move(among));
  NarrowTo(engine, columns, old_rows, new_rows);

  FoundRows found;
  const auto pair_up = [&](std::span<const RowPlace> twins) {
    int64_t unpaired = 0;
    for (const auto& [task, position] : twins) {
      if (task < 0) {
        ++unpaired;
      } else if (unpaired > 0) {
        --unpaired;
        std::shared_ptr<PositionSet>& positions = found.positions[task];
        if (!positions) positions = std::make_shared<PositionSet>();
        positions->Add(position);
      }
    }
    found.missing += unpaired;
  };
  ForEachTwinSet(engine,
                 bound::UnionAll({Identified(columns, old_rows, identity),
                                  Identified(columns, new_rows, identity)}),
                 pair_up);
  return found;
}

}  // namespace bergy
