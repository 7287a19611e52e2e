#pragma once

#include <duckdb/main/client_context.hpp>

#include "duck/duck.h"
#include "duck/result_sink.h"

// Values as text, the way Spark writes them. Timestamps are in the session's time zone.
namespace bergy {

Cells Render(duckdb::ClientContext& context, duckdb::Vector& values, idx_t count,
             CellFormat format);

}  // namespace bergy
