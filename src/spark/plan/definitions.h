#pragma once

#include "iceberg/evolve/definition.h"
#include "iceberg/evolve/schema_change.h"
#include "spark/plan/relation.h"

// The commands that define tables, views, namespaces and functions.
namespace bergy::plan {

// A part of a statement that is kept as the user wrote it, too.
template <typename Tree>
struct Written {
  Tree tree;
  std::string text;
};

struct ColumnDefinition {
  ColumnName parent;  // the struct that it is added to, if any
  Field field;
  std::optional<Written<Expression>> default_value;
  std::optional<Placement> placement;
};

enum class Creation : uint8_t { kCreate, kIfNotExists, kCreateOrReplace, kReplace };

struct CreateTable {
  Name name;
  Creation creation = Creation::kCreate;
  std::vector<ColumnDefinition> columns;
  TableDefinition definition;  // but for its columns
  std::optional<Name> like;
  std::optional<Relation> query;
  Properties write_options;  // for the query's rows
  bool may_append = false;   // to a table that is there already, as saveAsTable can
};

struct DropTable {
  Name name;
  bool if_exists = false;
  bool purges = false;
};

struct RenameTo {
  Name name;
};

struct SetProperties {
  Properties values;
};

struct UnsetProperties {
  std::vector<std::string> keys;
  bool if_exists = false;
};

struct SetLocation {
  std::string location;
};

struct SetDefault {
  ColumnName column;
  Written<Expression> value;
};

struct ChangeColumns {
  std::vector<std::variant<SchemaChange, ColumnDefinition, SetDefault>> changes;
  bool drops_all_first = false;  // REPLACE COLUMNS
};

struct SetWriteOrder {
  std::vector<SortTerm> terms;
  std::string distribution;  // a value of write.distribution-mode, or empty to leave it
};

// CREATE or REPLACE of a branch or a tag.
struct DefineRef {
  std::string name;
  Creation creation = Creation::kCreate;
  std::optional<SnapshotId> snapshot_id;
  SnapshotRef wanted;  // its kind, and the retention that was given
};

struct DropRef {
  std::string name;
  bool is_tag = false;
  bool if_exists = false;
};

struct AlterTable {
  using Change = std::variant<RenameTo, SetProperties, UnsetProperties, SetLocation, ChangeColumns,
                              PartitionChange, SetWriteOrder, DefineRef, DropRef>;

  Name name;
  Change change;
};

// The namespace of global temporary views.
inline constexpr const char* kGlobalViews = "global_temp";

// The property that keeps a view's WITH SCHEMA mode, in lower case.
inline constexpr const char* kSchemaModeKey = "bergy.schema-mode";

struct CreateView {
  Name name;
  Creation creation = Creation::kCreate;
  bool is_temporary = false;
  std::vector<Field> columns;  // their names and comments, if they are listed
  Properties properties;       // the comment too
  Written<Relation> query;
};

struct AlterView {
  Name name;
  std::variant<RenameTo, SetProperties, UnsetProperties, Written<Relation>> change;
};

struct DropView {
  Name name;
  bool if_exists = false;
};

struct CreateFunction {
  // A parameter, or a column of the result.
  struct Slot {
    std::string name;
    spark::DataType type;
    std::optional<Written<Expression>> default_value;
  };

  Name name;
  Creation creation = Creation::kCreate;
  bool is_temporary = false;
  std::vector<Slot> parameters;
  // A scalar function has one, with no name. With none, they are those of the body.
  std::vector<Slot> results;
  std::variant<Expression, Relation> body;  // a Relation makes it a table function
  std::optional<bool> reads_data;           // READS SQL DATA, or CONTAINS SQL
  std::string comment;
  std::string body_text;
  std::string text;  // all that follows its name
};

struct DropFunction {
  Name name;
  bool if_exists = false;
  bool is_temporary = false;
};

struct CreateNamespace {
  Name name;
  bool if_not_exists = false;
  Properties properties;
};

struct AlterNamespace {
  Name name;
  Properties set;
  std::vector<std::string> unset;
};

struct DropNamespace {
  Name name;
  bool if_exists = false;
  bool cascades = false;
};

}  // namespace bergy::plan
