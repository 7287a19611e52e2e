#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/catalog/view_catalog.h"

// The bodies of the REST catalog's requests and replies, for the client and the server alike.
namespace bergy::rest {

struct Config {
  Properties defaults;
  Properties overrides;
  std::vector<std::string> endpoints;  // such as "GET /v1/{prefix}/namespaces"; may be empty
};

struct Failure {
  int code = 0;      // the HTTP status
  std::string type;  // such as NoSuchTableException
  std::string message;
};

// The request to create a namespace, and the reply to that and to loading one.
struct NamespaceInfo {
  Namespace space;
  Properties properties;
};

struct NamespacePage {
  std::vector<Namespace> items;
  std::optional<std::string> next_token;
};

struct TablePage {
  std::vector<TableName> items;
  std::optional<std::string> next_token;
};

struct NamespaceChange {
  Properties set;
  std::vector<std::string> remove;
};

struct NamespaceChanged {
  std::vector<std::string> updated;
  std::vector<std::string> removed;
  std::vector<std::string> missing;
};

// Its ids only tie its parts together: a server gives out its own.
struct CreateTable {
  std::string name;
  std::string location;  // may be empty
  Schema schema;
  PartitionSpec spec;
  SortOrder order;
  Properties properties;  // may hold "format-version"
  bool stage = false;
};

struct RegisterTable {
  std::string name;
  std::string metadata_location;
  bool overwrite = false;
};

struct RenameTable {
  TableName from;
  TableName to;
};

// A commit to one table is a TableCommit. If it comes with no identifier, its name is empty.
struct CommitTables {
  std::vector<TableCommit> commits;
};

struct Credential {
  std::string prefix;
  Properties config;

  bool operator==(const Credential&) const = default;
};

struct Credentials {
  std::vector<Credential> items;
};

// The reply to loading, creating, registering or committing to a table.
struct LoadedTable {
  std::string metadata_location;  // empty for a staged table
  std::shared_ptr<const TableMetadata> metadata;
  Properties config;
  std::vector<Credential> credentials;
};

// Views share TablePage, RegisterTable and RenameTable. The reply that holds one is a ViewState.
struct CreateView {
  std::string name;
  ViewDefinition definition;
};

struct CommitView {
  TableName view;                  // its name is empty if there is no identifier
  std::vector<std::string> uuids;  // that the view is required to have
  ViewUpdates updates;
};

// For each of the messages above, TableCommit and ViewState. Throws kInvalid for text that is not
// UTF-8.
template <typename Message>
std::string Encode(const Message& message);

// Throws kCorrupt, or kUnsupported for an update, a requirement or a type that Bergy does not know.
template <typename Message>
Message Decode(std::string_view body);

}  // namespace bergy::rest
