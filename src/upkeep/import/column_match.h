#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "iceberg/spec/manifest.h"
#include "iceberg/spec/name_mapping.h"
#include "iceberg/write/encoders/metrics.h"
#include "upkeep/import/parquet_footer.h"

// How a table reads the columns of files that were not written for it.
namespace bergy {

// Adds a file's columns to those of a table that is to be made. All are optional, and types widen
// as far as Iceberg allows. What does not fit is left for ColumnMatch to refuse.
void MergeColumns(std::vector<Field>& fields, const std::vector<StoredColumn>& columns);

// For all the files that have the same columns and spec.
class ColumnMatch {
 public:
  // Throws kInvalid or kUnsupported unless every engine would read such files rightly. Adds to
  // `mapping` the names that it lacks, such as ones that differ only in letter case. `spec` has
  // only identity and void fields.
  ColumnMatch(const std::vector<StoredColumn>& columns, const TableMetadata& metadata,
              const PartitionSpec& spec, NameMapping& mapping);

  // A file's entry, less its path. Throws kInvalid if it may have a NULL where the table allows
  // none, or if its rows are not those of the partition.
  ContentFile Describe(const ParquetFooter& footer, Partition partition) const;

  // The dotted names of columns that the table lacks.
  const std::set<std::string>& unread() const { return unread_; }

 private:
  // Where in the schema the match is.
  struct Place {
    std::string prefix;
    bool repeated = false;
  };

  void MatchStruct(const std::vector<StoredColumn>& columns, const std::vector<Field>& fields,
                   NameMapping& mapping, const Place& place);
  const Field* ByName(const StoredColumn& column, const std::vector<Field>& fields,
                      NameMapping& mapping, const std::string& name) const;
  const Field* ById(const StoredColumn& column, const std::vector<Field>& fields,
                    const std::string& name) const;
  void Match(const StoredColumn& column, const Field& field, NameMapping& mapping,
             const Place& place);
  void CheckPartition(const ParquetFooter& footer, const Leaf& leaf, const StoredLeaf& stored,
                      const Literal& value) const;

  const TableMetadata& metadata_;
  const MetricsModes modes_;
  const bool has_ids_;
  std::map<FieldId, size_t> partitioned_;  // the place in the spec, by source column
  std::map<int, Leaf> leaves_;             // by place in the file
  // Required fields that the file has as optional, with the leaves within each.
  std::map<std::string, std::vector<int>> not_null_;
  std::set<std::string> unread_;
};

}  // namespace bergy
