#pragma once

#include <set>
#include <string>
#include <vector>

#include "engine/row_feed.h"
#include "tools/load/values.h"

namespace bergy::load {

// Turns the rows of one file into a table's. It is for one thread at a time.
class RowConverter {
 public:
  // `declared` are the columns whose types the user has given.
  RowConverter(const std::vector<Field>& columns, const std::vector<Field>& declared,
               const Profile& rows, bool is_csv, const LoadOptions& options, dialect::Zone zone);

  // Sets each column. Throws kInvalid, with a text that starts "column NAME: ".
  void Convert(const JsonNode& row, RowSink& sink);

  // The columns and fields that some row so far did not have.
  const std::set<std::string>& omitted() const { return omitted_; }

 private:
  // A column, or a part of one.
  struct Target {
    const Field* field = nullptr;
    std::string path;
    ValueRules rules;
    Literal absent;  // its default
    bool was_absent = false;
    std::vector<Target> children;
    // Of a struct: the latest object's keys, with the child that each is for; and its members, by
    // child.
    std::vector<std::pair<std::string, size_t>> keys;
    std::vector<const JsonNode*> members;
  };

  static Target Plan(const Field& field, std::string path, const Profile* profile, bool declared);
  static void Match(Target& target, const JsonNode& object);

  // `node` is null if the row lacks it.
  Literal Value(Target& target, const JsonNode* node);
  Literal Primitive(const Target& target, const JsonNode& node) const;
  Literal Nested(Target& target, const JsonNode& node);

  const bool is_csv_;
  const LoadOptions& options_;
  const dialect::Zone zone_;
  const Field row_field_;
  Target row_;
  std::set<std::string> omitted_;
};

}  // namespace bergy::load
