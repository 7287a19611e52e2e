#pragma once

#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "spark/plan/bound_expression.h"

namespace bergy::spark {

// A column, and the names by which a query may call it.
struct Attribute {
  enum class Role : uint8_t {
    kShown,
    kMetadata,  // a star leaves it out, and any other column of its name hides it
    kJoinKey,   // of a join by name: it is seen only under its table's name
  };

  bound::Column column;
  std::vector<std::string> qualifier;
  Role role = Role::kShown;

  // Whether `parts` are the last of its qualifier's.
  bool IsUnder(std::span<const std::string> parts) const;
  std::string FullName() const;
};

// The columns that an expression can name.
class Scope {
 public:
  Scope() = default;
  explicit Scope(const std::vector<bound::Column>& columns,
                 const std::vector<std::string>& qualifier = {});

  void Add(Attribute attribute);
  void Append(const Scope& other);
  void AllowNulls();

  const std::vector<Attribute>& all() const { return all_; }
  std::vector<bound::Column> Shown() const;

  struct Matches {
    std::vector<const Attribute*> found;  // of different columns
    size_t parts = 0;                     // that name them; the rest name fields
  };

  // The longest qualifier that fits wins.
  Matches Find(std::span<const std::string> parts) const;

 private:
  std::vector<Attribute> all_;
  std::unordered_map<std::string, std::vector<size_t>> by_name_;  // in lower case
};

}  // namespace bergy::spark
