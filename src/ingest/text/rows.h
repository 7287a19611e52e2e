#pragma once

#include <string>
#include <vector>

#include "duck/scan/row_feed.h"
#include "ingest/text/values.h"

namespace bergy::ingest {

// Turns the rows of one file into a table's. It is for one thread at a time.
class RowConverter {
 public:
  // `declared` are the columns whose types the user has given.
  RowConverter(const std::vector<Field>& columns, const std::vector<Field>& declared,
               const Profile& rows, bool is_csv, const ReadOptions& options, spark::Zone zone);

  // Sets each column that is wanted. Throws kInvalid, with a text that starts "column NAME: ".
  void Convert(const JsonNode& row, RowSink& sink);

  // Gives a column that no row has its value.
  void Supply(size_t column, const Literal& value);

  // For kLacksColumn, of the latest row.
  const std::string& lacks() const { return lacks_; }

 private:
  // A column, or a part of one.
  struct Target {
    const Field* field = nullptr;
    std::string path;
    ValueRules rules;
    Literal absent;       // its default
    std::string address;  // empty if to lack it means nothing, as within an array
    std::vector<Target> children;
    // Of a struct: the latest object's keys, with the child that each is for; and its members, by
    // child.
    std::vector<std::pair<std::string, size_t>> keys;
    std::vector<const JsonNode*> members;
  };

  Target Plan(const Field& field, std::string path, std::string address, const Profile* profile,
              bool declared) const;
  static void Match(Target& target, const JsonNode& object);

  // `node` is null if the row lacks it.
  Literal Value(Target& target, const JsonNode* node);
  Literal Primitive(const Target& target, const JsonNode& node) const;
  Literal Nested(Target& target, const JsonNode& node);

  const bool is_csv_;
  const ReadOptions& options_;
  const spark::Zone zone_;
  const Field row_field_;
  Target row_;
  std::string lacks_;
};

}  // namespace bergy::ingest
