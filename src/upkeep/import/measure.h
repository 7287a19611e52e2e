#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "duck/engine.h"

namespace bergy {

// Whether bounds of this type are its least and greatest values.
bool HasOrder(const Type& type);

// What one file really holds in a column that has one value for each row.
struct ColumnMeasure {
  const FieldPath* path = nullptr;  // points into the Measurer
  int64_t present = 0;              // values that are not null
  int64_t nans = 0;
  Literal least;  // of those that are neither; null if there are none, or the type has no order
  Literal greatest;
  // The first and last bucket, for each count of buckets that a spec divides the column into.
  std::map<int32_t, std::pair<Literal, Literal>> buckets;
};

struct FileMeasure {
  int64_t rows = 0;
  std::map<FieldId, ColumnMeasure> columns;
};

// Reads files as though they were the table's data files, and `columns` its schema. It decodes
// every column, lists and maps too, and applies no deletes.
class Measurer {
 public:
  // `properties` replace those of the table that have the same keys.
  Measurer(const Table& table, std::vector<Field> columns, const Properties& properties = {});
  Measurer(const Measurer&) = delete;
  Measurer& operator=(const Measurer&) = delete;

  // How many files one call of Measure may have.
  size_t most_files() const;

  // In one query, which throws if any file cannot be read.
  std::vector<FileMeasure> Measure(Engine& engine,
                                   const std::vector<const ContentFile*>& files) const;

 private:
  using Store = std::function<void(FileMeasure&, const Literal&)>;

  void AddLeaf(const FieldPath& path);
  void Add(bound::Summary aggregate, Store store);

  Table table_;
  std::map<FieldId, FieldPath> leaves_;
  bound::TableRows rows_;
  std::vector<bound::Summary> aggregates_;
  std::vector<Store> stores_;  // one for each aggregate
};

}  // namespace bergy
