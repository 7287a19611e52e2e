#include "exec/translator/once.h"

#include <fmt/format.h>

namespace bergy::sql {

bool Once::is_drawn() const {
  return operand_.find("random()") != std::string::npos ||
         operand_.find("uuid()") != std::string::npos;
}

std::string Once::sql() const { return is_drawn() ? R"("bergy draw")" : operand_; }

std::string Once::Around(const std::string& whole) const {
  if (!is_drawn()) return whole;
  return fmt::format("list_transform([{}], lambda {}: {})[1]", operand_, sql(), whole);
}

}  // namespace bergy::sql
