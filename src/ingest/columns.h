#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/evolve/schema_change.h"

// How the columns of files meet those of a table.
namespace bergy::ingest {

inline constexpr int kEveryType = 3;  // the format version that has them

// The same text for names that differ only in letter case, in any script, or in how their accents
// are encoded.
std::string Folded(std::string_view name);

// An exact match wins. Null if there is none.
const Field* FindNamed(const std::vector<Field>& fields, std::string_view name);

// The columns that a table must have to take some files.
class Columns {
 public:
  // `declared` gives types to columns that are new, and must agree with those that are not.
  Columns(std::vector<Field> existing, const std::vector<Field>& declared);

  // Takes in the columns of a file, or of several. One that is new widens to hold them if it can.
  void Add(const std::vector<Field>& found, const std::string& file);

  // Call it once, after the last Add. It settles the order and types of what is new.
  void Finish(int format_version);

  // The table's come first.
  const std::vector<Field>& all() const { return all_; }

  // Those that some file has.
  std::vector<Field> Given() const;

  // What the table lacks, at any depth.
  std::vector<column::Add> Additions() const;

  // The first file that had an addition.
  const std::string& FileWith(const column::Add& addition) const;

 private:
  void Extend(std::vector<Field>& fields, const std::vector<Field>& fixed,
              const std::vector<Field>& found, const ColumnName& parent, const std::string& file);

  const std::vector<Field> existing_;
  std::vector<Field> fixed_;  // those, and the declared
  std::vector<Field> all_;
  std::map<std::string, size_t> arrival_;  // of the columns that files have, by name
  std::map<ColumnName, std::string> first_files_;
};

std::string DottedName(const column::Add& addition);

}  // namespace bergy::ingest
