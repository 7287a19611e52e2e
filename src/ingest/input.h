#pragma once

#include <map>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "ingest/columns.h"
#include "ingest/files.h"
#include "spark/plan/bound_expression.h"

namespace bergy::ingest {

// Where a row came from: the number of its file, and what File::Place takes.
inline constexpr const char* kFileColumn = "bergy file";
inline constexpr const char* kPlaceColumn = "bergy place";

// The columns, and fields of structs, that the row's file or object does not have: the address of
// each, one after another.
inline constexpr const char* kLacksColumn = "bergy lacks";

// Such as "[2.0]" for the first field of the third column, whose own `parent` is empty.
inline std::string Address(const std::string& parent, size_t index) {
  return fmt::format("{}{}]", parent.empty() ? "[" : parent.substr(0, parent.size() - 1) + '.',
                     index);
}

// Those files that are of one kind. Making it reads enough to know their columns.
class Input {
 public:
  virtual ~Input() = default;

  // Queries for all the rows. Each has the `given` columns, by their names and in their types, and
  // then the three above if `with_origin`. Every call must have the same arguments.
  virtual std::vector<bound::Query> Queries(const std::vector<Field>& given, bool with_origin) = 0;

  // How many parts of the files the queries have read, and how many there are, if that is known.
  virtual std::pair<int64_t, int64_t> Progress() const { return {}; }

  // The columns within each file, by its number. JSON with no rows is not among them.
  std::map<size_t, std::shared_ptr<const std::vector<Field>>> names;
};

// Both add to `columns` what the files have within them. The first also takes ORC.
std::unique_ptr<Input> OpenParquet(const std::vector<File>& files, Columns& columns,
                                   const Context& context);
std::unique_ptr<Input> OpenText(const std::vector<File>& files, Columns& columns,
                                const std::vector<Field>& declared, const Context& context);

}  // namespace bergy::ingest
