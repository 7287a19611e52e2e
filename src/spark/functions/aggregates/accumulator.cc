#include "spark/functions/aggregates/accumulator.h"

namespace bergy::spark {

int64_t Bounded(const Binding& call, size_t i, int64_t least, int64_t most, int64_t otherwise,
                std::string_view condition) {
  if (i >= call.types.size()) return otherwise;
  const Literal value = call.RequiredConstant(i);
  if (!value.is_null() && value.integer() >= least && value.integer() <= most)
    return value.integer();
  throw Invalid("argument {} of {} must be from {} to {}", i + 1, call.name, least, most)
      .As(condition);
}

}  // namespace bergy::spark
