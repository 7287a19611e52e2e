#pragma once

#include <string>
#include <vector>

#include "iceberg/spec/type.h"
#include "ingest/files.h"

namespace bergy::ingest {

struct CsvLayout {
  char delimiter = ',';
  std::vector<std::string> names;  // as written, so some may be empty
  int64_t data = 0;                // where the rows start
  bool is_spaced = false;          // a space follows each delimiter, and is no part of a value
};

// Works out from the first rows what the options do not say. Throws kInvalid, with the option that
// settles it, if it is not clear which row is the header.
CsvLayout FindLayout(const File& file, const std::vector<Field>& columns, const Context& context);

// For a row that CsvRows finds fault with.
Error MalformedRow(const std::string& place, const char* fault);

}  // namespace bergy::ingest
