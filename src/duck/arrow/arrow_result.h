#pragma once

#include <arrow/type_fwd.h>

#include <duckdb/main/client_context.hpp>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "duck/duck.h"
#include "spark/plan/bound_expression.h"

namespace bergy {

// A field's metadata may name an extension type, which a reader need not know.
inline constexpr const char* kExtensionName = "ARROW:extension:name";
inline constexpr const char* kVariantExtension = "arrow.parquet.variant";

// Turns any query's rows into Arrow's, for a host.
class ArrowResult {
 public:
  // Throws kUnsupported for a type that has no Arrow form.
  explicit ArrowResult(const std::vector<bound::Column>& columns);

  const std::shared_ptr<arrow::Schema>& schema() const { return schema_; }

  std::shared_ptr<arrow::RecordBatch> Convert(duckdb::ClientContext& context,
                                              duckdb::DataChunk& rows) const;

 private:
  std::vector<Field> fields_;  // of type unknown, where a table has no such type
  std::shared_ptr<arrow::Schema> schema_;
};

}  // namespace bergy
