#pragma once

#include <string>

namespace bergy::sql {

// An operand that a translation writes out several times. If it is drawn by chance, all those
// places must still see the same draw.
class Once {
 public:
  explicit Once(std::string operand) : operand_(std::move(operand)) {}

  bool is_drawn() const;

  // The engine's SQL for each place.
  std::string sql() const;

  // The engine's SQL for `whole`, which has all the places.
  std::string Around(const std::string& whole) const;

 private:
  std::string operand_;
};

}  // namespace bergy::sql
