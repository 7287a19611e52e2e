#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace bergy {

enum class CellFormat : uint8_t {
  kText,  // as CAST(x AS STRING) gives it, but with bytes in hex and nested values in JSON
  kJson,
};

struct ResultColumn {
  std::string name;
  bool is_number = false;
};

using Cells = std::vector<std::optional<std::string>>;  // NULL is nothing

// Takes a result as it is computed. If the query fails, End is not called.
class ResultSink {
 public:
  virtual ~ResultSink() = default;

  virtual CellFormat format() const = 0;
  virtual void Begin(const std::vector<ResultColumn>& columns) = 0;
  virtual void Row(Cells cells) = 0;
  virtual void End() = 0;
};

}  // namespace bergy
