#pragma once

#include <optional>
#include <vector>

#include "duck/duck.h"
#include "duck/scan/sources.h"
#include "iceberg/scan/distinct_counts.h"

namespace bergy {

// The order in which a query wants its first few rows.
struct WantedOrder {
  duckdb::column_t column = 0;
  bool descending = false;
  bool nulls_first = false;

  bool operator==(const WantedOrder&) const = default;
};

// One use of an attached table in a query.
struct ScanBinding final : duckdb::FunctionData {
  ScanBinding(Sources& all, idx_t position, idx_t filter_position)
      : sources(all), index(position), filter(filter_position) {}

  AttachedTable& attached() const { return sources.tables.at(index); }
  const TableMetadata& metadata() const { return *attached().scan.table.metadata; }
  const Snapshot* snapshot() const { return metadata().FindSnapshot(attached().scan.snapshot_id); }
  const std::vector<Field>& columns() const {
    return metadata().schema(attached().scan.schema_id).fields;
  }

  // Null for a metadata column.
  const Field* TableColumn(duckdb::column_t id) const {
    return id < columns().size() ? &columns()[id] : nullptr;
  }

  Field Column(duckdb::column_t id) const {
    if (const Field* column = TableColumn(id)) return *column;
    // What DuckDB asks for when it only counts rows. No file has this id, so it reads as NULL.
    if (id == duckdb::COLUMN_IDENTIFIER_EMPTY) return {FieldId{-1}, "", {Type::Kind::kBoolean}};
    return attached().metadata_columns.at(id - duckdb::VIRTUAL_COLUMN_START);
  }

  // The files that may have rows that match `test`, with the metrics of `more` columns too.
  ScanPlan Plan(const Predicate& test, std::vector<FieldId> more) const {
    const TableScan& scan = attached().scan;
    return PlanScan(WithSchema(scan.table, scan.schema_id), snapshot(), test, sources.workers,
                    std::move(more), &sources.plans);
  }

  duckdb::unique_ptr<FunctionData> Copy() const override {
    auto copy = duckdb::make_uniq<ScanBinding>(sources, index, filter);
    copy->order = order;
    return copy;
  }
  bool Equals(const FunctionData& other) const override {
    const auto& scan = other.Cast<ScanBinding>();
    return index == scan.index && filter == scan.filter && order == scan.order;
  }

  Sources& sources;
  idx_t index;
  idx_t filter;
  std::optional<WantedOrder> order;                       // only a hint
  mutable std::optional<DistinctCounts> distinct_counts;  // once the optimiser has asked
};

}  // namespace bergy
