#pragma once

#include <memory>
#include <string>
#include <vector>

#include "ingest/input.h"

namespace bergy::ingest {

// The rows of some files, of any formats, as a query. It is the one reader behind `bergy load` and
// SQL. Every value is exact, or else there is an error that names the file and the place.
class Reader {
 public:
  // Reads enough to know the columns. The `existing` and the `declared` keep their types, and the
  // others get ones that `format_version` has. `files` and `context` must outlive it.
  Reader(const std::vector<File>& files, std::vector<Field> existing,
         const std::vector<Field>& declared, int format_version, const Context& context);

  const Columns& columns() const { return columns_; }

  // Calls `visit` with each file, and the columns that it has within it or in its path.
  void ForEachFile(const std::function<void(const File&, const std::vector<Field>&)>& visit) const;

  // As Input::Queries, for columns().Given(), whose structs may have their fields in any order. The
  // query can be run many times, while this lives .
  bound::Query Query(const std::vector<Field>& given, bool with_origin);

  std::pair<int64_t, int64_t> Progress() const { return inputs_.back()->Progress(); }

 private:
  void AddPathColumns();

  const std::vector<File>& files_;
  const Context& context_;
  Columns columns_;
  std::vector<std::unique_ptr<Input>> inputs_;
};

}  // namespace bergy::ingest
