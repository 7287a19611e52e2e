#pragma once

#include <arrow/type_fwd.h>

#include "frontends/connect/transport/listener.h"

namespace bergy::connect {

// Arrow's stream of these batches. It points into their buffers, and holds on to them.
Message ArrowStreamOf(const std::shared_ptr<arrow::Schema>& schema,
                      const arrow::RecordBatchVector& batches);

}  // namespace bergy::connect
