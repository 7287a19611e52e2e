#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "tools/load/columns.h"
#include "tools/load/files.h"

namespace bergy {
class Engine;
class FileIO;
}  // namespace bergy

namespace bergy::load {

// Where a row came from: the number of its file, and what File::Place takes.
inline constexpr const char* kFileColumn = "bergy file";
inline constexpr const char* kPlaceColumn = "bergy place";

// Those files of a load that are of one kind. Making it reads enough to know their columns.
class Input {
 public:
  virtual ~Input() = default;

  // Queries for all the rows, which last as long as this does. Each has the `given` columns, by
  // their names and in their types, and then kFileColumn and kPlaceColumn if `with_origin`.
  virtual std::vector<std::string> Queries(const std::vector<Field>& given, bool with_origin) = 0;

  // The columns and fields that some of the rows that the queries have given did not have.
  virtual std::set<std::string> Omitted() const { return {}; }

  // The names of each file's columns, by its number. JSON with no rows is not among them.
  std::map<size_t, std::vector<Field>> names;
};

// Both add to `columns` what the files have.
std::unique_ptr<Input> OpenParquet(const std::vector<File>& files, Engine& engine,
                                   std::shared_ptr<FileIO> io, Columns& columns);
std::unique_ptr<Input> OpenText(const std::vector<File>& files, Engine& engine, Columns& columns,
                                const std::vector<Field>& declared, const Context& context,
                                Output& output);

}  // namespace bergy::load
