#include "iceberg/spec/manifest.h"

#include <algorithm>

namespace bergy {

const ColumnMetrics* ContentFile::FindMetrics(FieldId id) const {
  const auto found = std::ranges::lower_bound(metrics, id, {}, &ColumnMetrics::id);
  return found != metrics.end() && found->id == id ? &*found : nullptr;
}

std::optional<std::string> ReferencedDataFile(const ContentFile& deletes) {
  if (deletes.content != FileContent::kPositionDeletes) return std::nullopt;
  if (deletes.referenced_data_file) return deletes.referenced_data_file;
  const ColumnMetrics* paths = deletes.FindMetrics(kDeletedFileId);
  return paths != nullptr && paths->lower == paths->upper ? paths->lower : std::nullopt;
}

bool IsGlobalDelete(const TableMetadata& metadata, const ContentFile& deletes) {
  return deletes.content == FileContent::kEqualityDeletes &&
         metadata.spec(deletes.partition.spec_id).is_unpartitioned();
}

}  // namespace bergy
