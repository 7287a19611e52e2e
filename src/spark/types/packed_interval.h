#pragma once

#include <cstdint>

#include "iceberg/spec/literal.h"

namespace bergy::spark {

// An interval of months and days, as the engine keeps it. A kernel may return its bits as an
// Int128.
struct PackedInterval {
  int32_t months;
  int32_t days;
  int64_t micros;

  Literal Boxed() const { return Literal(Literal::List{months, days, micros}); }
};

}  // namespace bergy::spark
