#pragma once

#include <arrow/type_fwd.h>

#include <duckdb/main/client_context.hpp>
#include <duckdb/main/retained_result_collection.hpp>
#include <memory>
#include <vector>

#include "duck/arrow/batch_builder.h"
#include "spark/plan/bound_expression.h"

namespace bergy {

// A field's metadata may name an extension type, which a reader need not know.
inline constexpr const char* kExtensionName = "ARROW:extension:name";
inline constexpr const char* kVariantExtension = "arrow.parquet.variant";

// Has each of a query's threads turn its own rows into Arrow's. DuckDB puts the batches
// in order, and holds the threads up while too many are waiting to be read.
class ArrowResult final : public duckdb::ResultFormatBase<ArrowResult> {
 public:
  using T = std::shared_ptr<arrow::RecordBatch>;
  using GlobalState = duckdb::ResultFormatGlobalState;
  static constexpr const char* NAME = "bergy";  // NOLINT(readability-identifier-naming)

  // Throws kUnsupported for a type that has no Arrow form.
  static std::shared_ptr<arrow::Schema> SchemaOf(const std::vector<bound::Column>& columns);

  // `schema` is that of the columns, but strings and bytes may be large or views. A batch ends once
  // it has `most_bytes`.
  static BatchForm FormFor(const std::vector<bound::Column>& columns,
                           std::shared_ptr<arrow::Schema> schema, size_t most_bytes);

  ArrowResult(duckdb::ClientContext& context, BatchForm form);

  const char* Name() const override { return NAME; }
  duckdb::unique_ptr<GlobalState> InitGlobal(const duckdb::ResultFormatContext& context) override;
  duckdb::unique_ptr<duckdb::ResultFormatLocalState> InitLocal(GlobalState& all) override;
  void AppendToUnit(GlobalState& all, duckdb::ResultFormatLocalState& batch,
                    duckdb::DataChunk& rows) override;
  bool IsUnitFinished(duckdb::ResultFormatLocalState& batch) override;
  duckdb::unique_ptr<duckdb::ResultUnit> FinishUnit(GlobalState& all,
                                                    duckdb::ResultFormatLocalState& batch) override;
  static duckdb::unique_ptr<T> UnpackUnit(duckdb::unique_ptr<duckdb::ResultUnit> unit);

 private:
  duckdb::ClientContext& context_;
  BatchForm form_;
};

}  // namespace bergy
