#pragma once

#include <cstdlib>
#include <optional>

#include "base/text.h"
#include "iceberg/spec/ids.h"

namespace bergy {

// The catalog that $BERGY_TEST_CATALOG describes, with one KEY=VALUE property on each line.
inline std::optional<Properties> OutsideCatalog() {
  const char* text = std::getenv("BERGY_TEST_CATALOG");
  if (text == nullptr || *text == '\0') return std::nullopt;
  Properties properties;
  for (const std::string& line : Split(text, '\n')) {
    const size_t equals = line.find('=');
    if (equals != std::string::npos) properties[line.substr(0, equals)] = line.substr(equals + 1);
  }
  return properties;
}

}  // namespace bergy
