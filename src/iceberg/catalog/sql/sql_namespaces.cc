#include "iceberg/catalog/sql/sql_namespaces.h"

#include <set>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/io/location.h"

namespace bergy {
namespace {

// A namespace is stored as its properties, so one that has none gets this.
constexpr const char* kExistsKey = "exists";

constexpr const char* kInsertProperty =
    "INSERT INTO iceberg_namespace_properties"
    " (catalog_name, namespace, property_key, property_value) VALUES (?1, ?2, ?3, ?4)";

}  // namespace

std::vector<Namespace> SqlNamespaces::ListNamespaces(const Namespace& parent) {
  const std::scoped_lock lock(mutex_);
  std::set<Namespace> children;
  for (Namespace& space : StoredNamespaces(parent)) {
    if (space.size() == parent.size()) continue;
    space.resize(parent.size() + 1);
    children.insert(std::move(space));
  }
  return {children.begin(), children.end()};
}

std::optional<Properties> SqlNamespaces::LoadNamespace(const Namespace& space) {
  const std::scoped_lock lock(mutex_);
  if (StoredNamespaces(space).empty()) return std::nullopt;
  Properties properties;
  for (const Row& row :
       Query("SELECT property_key, property_value FROM iceberg_namespace_properties"
             " WHERE catalog_name = ?1 AND namespace = ?2",
             {name_, Key(space)})) {
    if (row[0] != kExistsKey) properties[row[0]] = row[1];
  }
  if (HasFolder()) folder_.MoveNamespace(properties);
  return properties;
}

void SqlNamespaces::CreateNamespace(const Namespace& space, const Properties& properties) {
  RequireStorable(space);
  Write([&] {
    if (!StoredNamespaces(space).empty() || !MarkNamespace(space)) {
      throw Error(ErrorCode::kAlreadyExists, "namespace {} already exists", FullName(*this, space));
    }
    StoreProperties(space, properties);
  });
}

void SqlNamespaces::UpdateNamespace(const Namespace& space, const Properties& set,
                                    const std::vector<std::string>& remove) {
  Write([&] {
    RequireNamespace(space);
    for (const std::string& key : remove) {
      Run("DELETE FROM iceberg_namespace_properties"
          " WHERE catalog_name = ?1 AND namespace = ?2 AND property_key = ?3",
          {name_, Key(space), key});
    }
    MarkNamespace(space);
    StoreProperties(space, set);
  });
}

void SqlNamespaces::DropNamespace(const Namespace& space) {
  Write([&] {
    RequireNamespace(space);
    if (!ListNamespaces(space).empty() ||
        !Query("SELECT 1 FROM iceberg_tables WHERE catalog_name = ?1 AND table_namespace = ?2",
               {name_, Key(space)})
             .empty()) {
      throw Invalid("namespace {} is not empty", FullName(*this, space));
    }
    Run("DELETE FROM iceberg_namespace_properties WHERE catalog_name = ?1 AND namespace = ?2",
        {name_, Key(space)});
  });
}

std::string SqlNamespaces::NamespaceLocation(const Namespace& space) {
  const Properties properties = LoadNamespace(space).value_or(Properties{});
  if (const auto set = properties.find("location"); set != properties.end()) {
    return AbsoluteLocation(set->second);
  }
  if (options_.warehouse.empty()) {
    throw Invalid("catalog {} has no warehouse for new tables", name_)
        .WithHint(fmt::format("set catalog.{}.warehouse", name_));
  }
  std::string location = options_.warehouse;
  for (const std::string& level : space) location = JoinPath(location, FolderName(level));
  return location;
}

std::string SqlNamespaces::Key(const Namespace& space) { return Join(space, "."); }

std::vector<Database::Row> SqlNamespaces::Run(const std::string& sql, const Row& parameters) {
  for (const std::string& text : parameters) {
    if (text.find('\0') != std::string::npos)
      throw Invalid("catalog {} cannot store text with a NUL byte in it", name_);
  }
  return db_->Run(sql, parameters);
}

void SqlNamespaces::Write(const std::function<void()>& work) {
  const std::scoped_lock lock(mutex_);
  if (!IsLaidOut() && !options_.makes_layout) {
    throw NotFound("the database of catalog {} lacks Iceberg's tables, and it is set to make none",
                   name_);
  }
  if (!has_layout_) MakeLayout(*db_);
  if (HasFolder()) folder_.Claim();
  db_->Transaction(work);
}

bool SqlNamespaces::IsLaidOut() {
  has_layout_ = has_layout_ || HasLayout(*db_);
  return has_layout_;
}

bool SqlNamespaces::HasFolder() { return !options_.file.empty() && IsLaidOut(); }

std::vector<Namespace> SqlNamespaces::StoredNamespaces(const Namespace& space) {
  std::vector<Namespace> found;
  if (!IsStorable(space)) return found;
  for (const Row& row :
       Query("SELECT name FROM (SELECT namespace AS name FROM iceberg_namespace_properties"
             "  WHERE catalog_name = ?1"
             "  UNION SELECT table_namespace FROM iceberg_tables WHERE catalog_name = ?1) AS used"
             " WHERE ?2 = '' OR name = ?2 OR substr(name, 1, length(?2) + 1) = ?2 || '.'",
             {name_, Key(space)})) {
    if (!row[0].empty()) found.push_back(Split(row[0], '.'));
  }
  return found;
}

bool SqlNamespaces::MarkNamespace(const Namespace& space) {
  return !Run(std::string(kInsertProperty) + " ON CONFLICT DO NOTHING RETURNING 1",
              {name_, Key(space), kExistsKey, "true"})
              .empty();
}

void SqlNamespaces::RequireNamespace(const Namespace& space) {
  if (StoredNamespaces(space).empty()) {
    throw NotFound("namespace {} does not exist", FullName(*this, space));
  }
}

std::vector<Database::Row> SqlNamespaces::Query(const std::string& sql, const Row& parameters) {
  return IsLaidOut() ? Run(sql, parameters) : std::vector<Row>{};
}

void SqlNamespaces::StoreProperties(const Namespace& space, const Properties& properties) {
  for (const auto& [key, value] : properties) {
    Run(fmt::format("{} ON CONFLICT (catalog_name, namespace, property_key)"
                    " DO UPDATE SET property_value = ?4",
                    kInsertProperty),
        {name_, Key(space), key, value});
  }
}

}  // namespace bergy
