#include "base/error.h"

#include <algorithm>
#include <array>

namespace bergy {
namespace {

// A condition's state is also that of its kinds, such as DATATYPE_MISMATCH.WRONG_NUM_ARG_TYPES.
constexpr auto kSqlStates = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"DIVIDE_BY_ZERO", "22012"},
});

}  // namespace

Error Error::As(std::string_view condition) && {
  const auto* found = std::ranges::find(kSqlStates, condition.substr(0, condition.find('.')),
                                        &decltype(kSqlStates)::value_type::first);
  condition_ = condition;
  sqlstate_ = found == kSqlStates.end() ? "" : found->second;
  return std::move(*this);
}

Error Error::Reworded(const std::string& text) const {
  Error result = *this;
  static_cast<std::runtime_error&>(result) = std::runtime_error(text);
  return result;
}

}  // namespace bergy
