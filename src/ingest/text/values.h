#pragma once

#include <string_view>

#include "iceberg/spec/type.h"
#include "ingest/text/profile.h"
#include "spark/types/zone.h"

namespace bergy::ingest {

struct ValueRules {
  Convention convention;
  bool drops_zeros = false;  // whether 007 may be a number
  std::optional<int64_t> first_year;
};

// Text as a value of a primitive type other than string and variant. `zone` is that of times that
// have none. Throws kInvalid unless the type holds it exactly, and it has just one meaning.
Literal ReadValue(std::string_view text, const Type& type, const ValueRules& rules,
                  const spark::Zone& zone);

}  // namespace bergy::ingest
