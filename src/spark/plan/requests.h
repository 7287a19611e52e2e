#pragma once

#include "spark/plan/changes.h"

// The commands that ask about the catalog, or change only the session.
namespace bergy::plan {

// SHOW, of the things in a namespace.
struct ShowAll {
  enum class Kind : uint8_t {
    kCatalogs,
    kNamespaces,
    kTables,
    kTableDetails,
    kViews,
    kFunctions,
    kSystemFunctions,
    kUserFunctions
  };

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

struct ShowPartitions {
  Name name;
  std::vector<Insert::Partition> partitions;
};

struct DescribeFunction {
  Name name;
  bool extended = false;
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

// REFRESH TABLE, CACHE TABLE, UNCACHE TABLE and CLEAR CACHE.
struct Cache {
  enum class Kind : uint8_t { kRefresh, kKeep, kRelease, kReleaseAll };

  Kind kind = Kind::kReleaseAll;
  Name name;
  bool if_exists = false;
  std::optional<Relation> query;  // of a temporary view that is to be made first
};

struct Declare {
  std::vector<Name> names;
  bool replaces = false;
  std::optional<spark::DataType> type;
  std::optional<Expression> default_value;
};

struct SetVariables {
  std::vector<Name> names;
  std::variant<std::vector<Expression>, Relation> values;  // one for each, or a row of them
};

struct DropVariable {
  Name name;
  bool if_exists = false;
};

struct ExecuteImmediate {
  Expression text;
  std::vector<Name> into;
  std::vector<Expression> arguments;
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
