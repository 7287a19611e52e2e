#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "iceberg/evolve/updates.h"

// The view spec as plain values, and the REST catalog spec's updates to them.
namespace bergy {

inline constexpr int kViewFormatVersion = 1;
inline constexpr const char* kSqlRepresentation = "sql";

struct ViewRepresentation {
  std::string dialect;
  std::string sql;
  std::string type = kSqlRepresentation;  // any other has only extras
  Extras extras;

  bool operator==(const ViewRepresentation&) const = default;
};

struct ViewVersion {
  int32_t id = 1;
  int32_t schema_id = kLastAdded;
  int64_t timestamp_ms = 0;
  Properties summary;
  std::vector<ViewRepresentation> representations;
  std::optional<std::string> default_catalog;  // else the one that holds the view
  std::vector<std::string> default_namespace;
  Extras extras;

  // The SQL in this dialect, in any letter case, or null.
  const ViewRepresentation* FindSql(std::string_view dialect) const;
  std::vector<std::string> Dialects() const;

  bool operator==(const ViewVersion&) const = default;
};

struct ViewLogEntry {
  int64_t timestamp_ms = 0;
  int32_t version_id = 0;
  Extras extras;

  bool operator==(const ViewLogEntry&) const = default;
};

// The default value is the blank that a new view's updates start from.
struct ViewMetadata {
  std::string uuid;
  std::string location;
  std::vector<Schema> schemas;
  int32_t current_version_id = -1;
  std::vector<ViewVersion> versions;
  std::vector<ViewLogEntry> log;
  Properties properties;
  Extras extras;

  // The current ones. These throw kNotFound.
  const ViewVersion& version() const;
  const Schema& schema() const;

  bool operator==(const ViewMetadata&) const = default;
};

// clang-format off
namespace update {
struct AddViewVersion { ViewVersion version; };
struct SetCurrentViewVersion { int32_t id = kLastAdded; };
}  // namespace update
// clang-format on

using ViewUpdate =
    std::variant<update::AssignUuid, update::UpgradeFormatVersion, update::AddSchema,
                 update::SetLocation, update::SetProperties, update::RemoveProperties,
                 update::AddViewVersion, update::SetCurrentViewVersion>;
using ViewUpdates = std::vector<ViewUpdate>;

// Throws kInvalid if the result would not be a valid view, or would lose a dialect that the view
// has, unless its properties allow that. Forgets the versions beyond the limit of its history.
ViewMetadata ApplyToView(ViewMetadata view, const ViewUpdates& updates);

struct ViewDefinition {
  Schema schema;          // its id is ignored
  ViewVersion version;    // and so are this one's ids
  Properties properties;  // those that the view has already are kept
  std::string location;   // empty keeps that of the view being replaced
};

// The updates that create a view from a blank, or that replace an existing one. They add no schema
// or version that the view has, since to Java's server kLastAdded means only one that is new.
ViewUpdates DefineView(const ViewMetadata& view, ViewDefinition definition);

// Whether the view's metadata files are to be gzipped. Throws kInvalid for another codec.
bool WantsGzip(const ViewMetadata& view);

}  // namespace bergy
