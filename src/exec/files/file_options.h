#pragma once

#include <vector>

#include "exec/session/statement.h"
#include "ingest/options.h"

namespace bergy::exec {

// What a query asks of some files.
struct FileRequest {
  ReadOptions options;
  std::vector<Field> declared;  // the columns whose types it gives
  bool only_declared = false;   // it wants no others, and those even if no file has them
  bool sorts_columns = false;   // by name, at any depth
};

// An argument's value, as texts: one, an array's items, or each key and value in turn.
struct Value {
  std::vector<std::string> items;
  bool has_keys = false;

  const std::string& Text() const;
  bool Flag() const;
  int64_t Amount(int64_t most = INT64_MAX) const;
  char Character() const;
};

Value Evaluate(spark::Analyzer& analyzer, const bound::Expr& argument);

// Nothing unless the function is read_csv or its like.
std::optional<InputFormat> FormatReadBy(std::string_view function);

// read_csv(PATHS, NAME = VALUE, ...) or its like.
struct FileCall {
  struct Option {
    std::string name;  // in lower case
    Value value;
    size_t offset = 0;
  };

  std::optional<InputFormat> format;  // FROM 'PATH' has none
  std::vector<std::string> paths;
  std::vector<Option> options;
  bool is_sparks = false;  // csv.`PATH`, which has Spark's defaults
};

// Throws kUnsupported for an option that it does not know.
FileRequest ToRequest(const FileCall& call);

}  // namespace bergy::exec
