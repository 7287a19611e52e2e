#pragma once

#include <optional>
#include <string>
#include <vector>

#include "exec/translator/translator.h"
#include "ingest/options.h"

namespace bergy::sql {

// read_csv(PATHS, NAME = VALUE, ...) or its like, as it was written.
struct FileCall {
  struct Option {
    std::string name;  // in lower case
    Expression value;
    size_t offset = 0;
  };

  std::optional<InputFormat> format;  // FROM 'PATH' has none
  Expression paths;
  std::vector<Option> options;
  bool is_sparks = false;  // csv.`PATH`, which has Spark's defaults
};

inline std::optional<InputFormat> FormatNamed(std::string_view name) {
  if (name == "csv") return InputFormat::kCsv;
  if (name == "json" || name == "ndjson") return InputFormat::kJson;
  if (name == "parquet") return InputFormat::kParquet;
  return std::nullopt;
}

}  // namespace bergy::sql
