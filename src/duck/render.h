#pragma once

#include <duckdb/main/client_context.hpp>

#include "duck/result_sink.h"
#include "duck/spark_values.h"

// Values as text, the way Spark writes them. Timestamps are in the session's time zone.
namespace bergy {

Cells Render(const duckdb::Vector& values, idx_t count, const spark::DataType& type,
             const spark::Zone& zone, CellFormat format);

}  // namespace bergy
