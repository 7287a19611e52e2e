#include "exec/ddl/stored_views.h"

#include <algorithm>

#include "base/calendar.h"
#include "base/text.h"
#include "exec/session/adoption.h"
#include "exec/session/handlers.h"
#include "iceberg/commit/retry.h"
#include "iceberg/evolve/schema_change.h"
#include "iceberg/io/location.h"
#include "spark/types/table_types.h"

namespace bergy::exec {
namespace {

constexpr const char* kEngine = "Bergy " BERGY_VERSION;
constexpr const char* kChangedByKey = "engine_version";

// For the view called `full_name` in `catalog`.
ViewDefinition DefinitionOf(Statement& statement, const Catalog& catalog,
                            const std::string& full_name, const plan::CreateView& heading) {
  const std::vector<bound::Column> found = statement.QueryToStore(full_name, heading.query).columns;
  RequireWidth(heading, found.size());

  ViewDefinition definition{.properties = heading.properties};
  std::vector<Field>& columns = definition.schema.fields = heading.columns;
  std::vector<std::string> names;
  for (const bound::Column& column : found) {
    const std::optional<Field> field = spark::ToField("", spark::AsNullable(column.type));
    if (!field) {
      throw Unsupported("column {} has type {}, which a stored view cannot have", column.name,
                        ToString(column.type));
    }
    if (heading.columns.empty()) columns.push_back({{}, column.name});
    columns[names.size()].type = field->type;
    names.push_back(column.name);
  }
  RequireDistinctNames(columns);
  int32_t last_id = 0;
  AssignIds(columns, last_id);

  const Position& position = statement.session.position;
  definition.version = {.timestamp_ms = NowMillis(),
                        .summary = {{"engine-name", "bergy"}, {"engine-version", BERGY_VERSION}},
                        .representations = {{kDialect, heading.query.text}},
                        .default_namespace = position.space};
  // Left out, it means the view's own catalog, by whatever name another engine knows that.
  if (position.catalog != catalog.name()) definition.version.default_catalog = position.catalog;

  Properties& properties = definition.properties;
  if (const auto location = properties.find("location"); location != properties.end()) {
    if (location->second.empty()) throw Invalid("a view's location cannot be empty");
    definition.location = AbsoluteLocation(location->second);
  }
  for (const auto& [key, value] : DerivedProperties({})) properties.erase(key);
  properties[kQueryColumnsKey] = Join(names, ",");
  properties[kCreatedByKey] = properties[kChangedByKey] = kEngine;
  return definition;
}

using Planner = std::function<ViewUpdates(const ViewMetadata&)>;

bool IsOvertaken(const Error& error) {
  return error.code() == ErrorCode::kStale || error.code() == ErrorCode::kNotFound;
}

// Plans again whenever another commit comes first. Returns false if there is no such view.
bool ChangeView(Statement& statement, Catalog& catalog, const TableName& name,
                const Planner& plan) {
  ViewCatalog& views = ViewsOf(catalog);
  return Retry(
      [&] { statement.session.engine.ThrowIfInterrupted(); },
      [&](Try& attempt) {
        const std::optional<ViewState> base = views.LoadView(name);
        if (!base) return false;
        const ViewUpdates updates = plan(base->metadata);
        const ViewMetadata next =
            ApplyToView(base->metadata, updates);  // servers differ in refusing
        attempt.RepeatIf(IsOvertaken, base->metadata.properties);
        const ViewState stored = views.UpdateView(name, base->metadata.uuid, updates);
        const auto is_stuck = [&](const auto& part) {
          return part(stored.metadata) == part(base->metadata) &&
                 part(next) != part(base->metadata);
        };
        if (!is_stuck([](const ViewMetadata& view) { return view.properties; }) &&
            !is_stuck([](const ViewMetadata& view) { return view.version().representations; })) {
          return true;
        }
        throw Error(ErrorCode::kCommitUnknown,
                    "the catalog reported success, but view {} is as it was",
                    FullName(catalog, name));
      });
}

[[noreturn]] void ThrowNoView(Statement& statement, const Name& name) {
  const Table table = statement.FindTable(name);
  if (table.exists()) {
    throw Invalid("{} is a table, not a view", table.FullName()).At(name.offset);
  }
  throw NotFound("view {} does not exist", table.FullName())
      .WithHint(Suggestion(table.name.name, ListViews(*table.catalog, table.name.space)))
      .At(name.offset);
}

// It loads nothing, so a view whose metadata is lost can still be dropped.
bool IsListed(const Table& place) {
  return place.catalog &&
         std::ranges::count(ListViews(*place.catalog, place.name.space), place.name.name) > 0;
}

void RequireSettable(const std::string& key) {
  if (key == kQueryColumnsKey || DerivedProperties({}).contains(key)) {
    throw Invalid("view property {} is reserved, and cannot be changed", key);
  }
}

Planner PlannerOf(Statement& statement, const plan::AlterView& command, const Table& place) {
  if (const auto* set = std::get_if<plan::SetProperties>(&command.change)) {
    const Properties& values = set->values;
    for (const auto& [key, value] : values) RequireSettable(key);
    return [values](const ViewMetadata&) { return ViewUpdates{update::SetProperties{values}}; };
  }
  if (const auto* unset = std::get_if<plan::UnsetProperties>(&command.change)) {
    const auto& [keys, if_exists] = *unset;
    std::ranges::for_each(keys, RequireSettable);
    return [keys, if_exists](const ViewMetadata& view) {
      for (const std::string& key : keys) {
        if (!if_exists && !view.properties.contains(key))
          throw Invalid("the view has no property {}", key);
      }
      return ViewUpdates{update::RemoveProperties{keys}};
    };
  }
  ViewDefinition definition = DefinitionOf(
      statement, *place.catalog, place.FullName(),
      {.name = command.name, .query = std::get<plan::Written<plan::Relation>>(command.change)});
  definition.properties.erase(kCreatedByKey);
  return [definition](const ViewMetadata& view) { return DefineView(view, definition); };
}

}  // namespace

void RequireWidth(const plan::CreateView& view, size_t width) {
  if (view.columns.empty() || view.columns.size() == width) return;
  throw Invalid("view {} names {}, but its query has {}", view.name.ToString(),
                Count(std::ssize(view.columns), "column"), width)
      .As(view.columns.size() > width ? "CREATE_VIEW_COLUMN_ARITY_MISMATCH.NOT_ENOUGH_DATA_COLUMNS"
                                      : "CREATE_VIEW_COLUMN_ARITY_MISMATCH.TOO_MANY_DATA_COLUMNS");
}

Properties DerivedProperties(const ViewMetadata& view) {
  return {{"format-version", std::to_string(kViewFormatVersion)},
          {"location", view.location},
          {"provider", "iceberg"}};
}

bool IsHiddenViewProperty(const std::string& key) {
  return key == "comment" || key == "owner" || key == kCreatedByKey || key == kChangedByKey ||
         key == kQueryColumnsKey;
}

void CreateStoredView(Statement& statement, const plan::CreateView& command) {
  const bool if_not_exists = command.creation == plan::Creation::kIfNotExists;
  const bool replace = command.creation == plan::Creation::kCreateOrReplace;
  const Name& name = command.name;
  const NamespaceName parent = statement.ResolveNamespace(name.parent(), true);
  Catalog& catalog = *parent.catalog;
  ViewCatalog& views = ViewsOf(catalog);
  const TableName view{parent.space.empty() ? Position().space : parent.space, name.parts.back()};
  PrepareToChange(statement, {{}, parent.catalog});
  const std::string full_name = FullName(catalog, view);
  // Only a replacement can come to refer to itself.
  const ViewDefinition definition =
      DefinitionOf(statement, catalog, replace ? full_name : "", command);

  const auto replaced = [&] {
    return replace && ChangeView(statement, catalog, view, [&](const ViewMetadata& base) {
             ViewUpdates updates = DefineView(base, definition);
             if (base.properties.contains(plan::kSchemaModeKey) &&
                 !definition.properties.contains(plan::kSchemaModeKey))
               updates.emplace_back(update::RemoveProperties{{plan::kSchemaModeKey}});
             return updates;
           });
  };
  std::string status = "Replaced view " + full_name;
  try {
    if (!replaced()) {
      // Java's server would write the view's file before it saw this.
      if (LoadTable(parent.catalog, view).exists()) {
        throw Error(ErrorCode::kAlreadyExists, "table {} already exists", full_name);
      }
      views.CreateView(view, definition);
      status = "Created view " + full_name;
    }
  } catch (Error& error) {
    if (error.code() != ErrorCode::kAlreadyExists) throw;
    if (!if_not_exists && !replaced()) throw std::move(error).At(name.offset);
    if (if_not_exists) status = full_name + " already exists";
  }
  AnnounceCatalog(statement, parent);
  statement.out.Status(status);
}

void Run(Statement& statement, const plan::AlterView& command) {
  const Name& name = command.name;
  if (statement.FindView(name) != nullptr) {
    throw Unsupported("ALTER VIEW is not supported for a temporary view")
        .WithHint("use CREATE OR REPLACE TEMPORARY VIEW")
        .At(name.offset);
  }
  const Table place = statement.Identify(name);
  if (!IsListed(place)) ThrowNoView(statement, name);
  if (const auto* rename = std::get_if<plan::RenameTo>(&command.change)) {
    const TableName to = NewName(statement, place, rename->name, "view");
    ViewsOf(*place.catalog).RenameView(place.name, to);
    return statement.out.Status(
        fmt::format("Renamed view {} to {}", place.FullName(), FullName(*place.catalog, to)));
  }
  PrepareToChange(statement, {{}, place.catalog});
  const Planner plan = PlannerOf(statement, command, place);
  if (!ChangeView(statement, *place.catalog, place.name, plan)) ThrowNoView(statement, name);
  statement.out.Status("Altered view " + place.FullName());
}

void DropStoredView(Statement& statement, const Name& name, bool if_exists) {
  const Table place = statement.Identify(name);
  if (!IsListed(place)) {
    if (!if_exists) ThrowNoView(statement, name);
    return statement.out.Status("There is no view " + place.FullName());
  }
  if (statement.session.transaction) {
    throw Unsupported("dropping a stored view is not supported inside a transaction")
        .WithHint("COMMIT or ROLLBACK first")
        .At(name.offset);
  }
  ViewsOf(*place.catalog).DropView(place.name);
  statement.out.Status("Dropped view " + place.FullName());
}

}  // namespace bergy::exec
