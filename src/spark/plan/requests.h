#pragma once

#include "spark/plan/relation.h"

// The commands that ask about the catalog, or change only the session.
namespace bergy::plan {

// SHOW, of the things in a namespace.
struct ShowAll {
  enum class Kind : uint8_t { kCatalogs, kNamespaces, kTables, kTableDetails, kViews, kFunctions };

  Kind kind = Kind::kTables;
  std::optional<Name> within;
  std::string pattern = "*";  // with * for any text, and | between alternatives
};

struct ShowCurrentNamespace {};

// SHOW or DESCRIBE, of one table or view.
struct ShowTable {
  enum class Kind : uint8_t { kOutline, kDetails, kColumnNames, kCreation, kProperties };

  Kind kind = Kind::kOutline;
  Name name;
  std::optional<Name> column;
  std::optional<std::string> key;  // of the one property that is wanted
};

struct DescribeQuery {
  Relation query;
};

struct DescribeNamespace {
  Name name;
  bool extended = false;
};

struct Explain {
  Relation query;
  bool runs = false;
};

struct RefreshTable {
  Name name;
};

struct Use {
  Name name;
  bool is_catalog = false;
};

// With no value it shows the setting, and with no key all of them.
struct Set {
  std::string key;
  std::optional<std::string> value;
  size_t offset = 0;
};

struct Reset {
  std::string key;
  size_t offset = 0;
};

struct Transact {
  enum class Step : uint8_t { kBegin, kCommit, kRollback };

  Step step = Step::kBegin;
};

struct CallProcedure {
  Name name;
  std::vector<Expression> arguments;
};

}  // namespace bergy::plan
