#include "iceberg/evolve/view.h"

#include <algorithm>
#include <limits>
#include <set>

#include "base/calendar.h"
#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/spec/properties.h"

namespace bergy {
namespace {

using enum Property::Kind;

constexpr Property kHistorySize{"version.history.num-entries", kPositive, "10"};
constexpr Property kMayDropDialect{"replace.drop-dialect.allowed", kBoolean, "false"};
constexpr Property kViewCodec{property::kMetadataCodec.name, kChoice, "gzip", "none,gzip"};

bool Same(const Schema& a, const Schema& b) {
  return a.fields == b.fields && a.identifier_ids == b.identifier_ids;
}

bool Same(const ViewVersion& a, ViewVersion b) {
  b.id = a.id;
  b.timestamp_ms = a.timestamp_ms;
  return a == b;
}

template <typename Item>
const Item* FindSame(const std::vector<Item>& items, const Item& item) {
  const auto found = std::ranges::find_if(items, [&](const Item& old) { return Same(old, item); });
  return found == items.end() ? nullptr : &*found;
}

template <typename Item>
const Item& WithId(const std::vector<Item>& items, int32_t id, std::string_view noun) {
  const auto found = std::ranges::find(items, id, &Item::id);
  if (found == items.end()) throw NotFound("the view has no {} {}", noun, id);
  return *found;
}

template <typename Item>
int32_t NextId(const std::vector<Item>& items, int32_t lowest) {
  for (const Item& item : items) {
    if (item.id == std::numeric_limits<int32_t>::max()) throw Invalid("the view has no ids left");
    lowest = std::max(lowest, item.id + 1);
  }
  return lowest;
}

// Returns the item's id, or that of an equal one that is there already.
template <typename Item>
int32_t Add(std::vector<Item>& items, Item item, int32_t lowest_id) {
  if (const Item* same = FindSame(items, item)) return same->id;
  item.id = NextId(items, lowest_id);
  return items.emplace_back(std::move(item)).id;
}

// Java cannot load a schema in which an id or a dotted name comes twice.
void RequireDistinct(const Schema& schema) {
  std::set<FieldId> ids;
  std::set<std::string> names;
  ForEachField(schema.fields, [&](const FieldPath& path) {
    const FieldId id = path.back()->id;
    if (!ids.insert(id).second) throw Invalid("field id {} is used twice", id);
    if (!names.insert(DottedName(path)).second) {
      throw Invalid("two columns would both be named {}", DottedName(path));
    }
  });
}

class ViewEditor {
 public:
  explicit ViewEditor(ViewMetadata view)
      : view_(std::move(view)), first_(view_.current_version_id) {
    if (!view_.versions.empty()) dialects_ = view_.version().Dialects();
  }

  void operator()(const update::AssignUuid& assign) {
    if (!view_.uuid.empty() && view_.uuid != assign.uuid) {
      throw Invalid("the UUID of a view cannot change");
    }
    view_.uuid = assign.uuid;
  }

  void operator()(const update::UpgradeFormatVersion& upgrade) const {
    if (upgrade.version != kViewFormatVersion) {
      throw Invalid("a view's format version must be {}", kViewFormatVersion);
    }
  }

  void operator()(const update::AddSchema& add) {
    RequireDistinct(add.schema);
    if (!add.schema.identifier_ids.empty()) Validate(add.schema, kNewestFormatVersion);
    last_schema_ = Add(view_.schemas, add.schema, 0);
  }

  void operator()(const update::SetLocation& set) { view_.location = set.location; }

  void operator()(const update::SetProperties& set) {
    for (const auto& [key, value] : set.values) view_.properties[key] = value;
  }

  void operator()(const update::RemoveProperties& removal) {
    for (const std::string& key : removal.keys) view_.properties.erase(key);
  }

  void operator()(const update::AddViewVersion& add) {
    ViewVersion version = add.version;
    version.schema_id = Resolve(version.schema_id, last_schema_, view_.schemas, "schema");
    if (version.representations.empty()) throw Invalid("a view's version needs a query");
    std::set<std::string> dialects;
    for (const std::string& dialect : version.Dialects()) {
      if (!dialects.insert(dialect).second) {
        throw Invalid("a view's version cannot have two queries in dialect {}", dialect);
      }
    }
    const bool is_new = FindSame(view_.versions, version) == nullptr;
    last_version_ = Add(view_.versions, std::move(version), std::max(add.version.id, 1));
    if (is_new) added_.insert(*last_version_);
  }

  void operator()(const update::SetCurrentViewVersion& set) {
    view_.current_version_id = Resolve(set.id, last_version_, view_.versions, "version");
  }

  ViewMetadata Finish() && {
    if (view_.uuid.empty() || view_.location.empty()) {
      throw Invalid("a view needs a UUID and a location");
    }
    const int32_t current = Resolve(view_.current_version_id, {}, view_.versions, "version");
    if (current != first_) {
      view_.log.push_back(
          {added_.contains(current) ? view_.version().timestamp_ms : NowMillis(), current});
    }
    WantsGzip(view_);
    if (!GetBoolean(view_.properties, kMayDropDialect)) RequireDialects();
    Expire();
    return std::move(view_);
  }

 private:
  template <typename Item>
  static int32_t Resolve(int32_t id, std::optional<int32_t> last, const std::vector<Item>& items,
                         std::string_view noun) {
    if (id == kLastAdded && !last) throw Invalid("no {} was added to the view", noun);
    if (id == kLastAdded) return *last;
    if (std::ranges::count(items, id, &Item::id) == 0) {
      throw Invalid("the view has no {} {}", noun, id);
    }
    return id;
  }

  void RequireDialects() const {
    for (const std::string& dialect : dialects_) {
      if (view_.version().FindSql(dialect) != nullptr) continue;
      throw Invalid("the view would lose its query in dialect {}", dialect)
          .WithHint(
              fmt::format("to allow that, set its property {} to true", kMayDropDialect.name));
    }
  }

  // The current version and those just added stay, and then the newest.
  void Expire() {
    std::set<int32_t> kept = added_;
    kept.insert(view_.current_version_id);
    const int64_t most = GetInteger(view_.properties, kHistorySize);
    std::set<int32_t, std::greater<>> all;
    for (const ViewVersion& version : view_.versions) all.insert(version.id);
    for (const int32_t id : all) {
      if (std::ssize(kept) < most) kept.insert(id);
    }
    std::erase_if(view_.versions, [&](const ViewVersion& each) { return !kept.contains(each.id); });
    // A log with a gap would say that the version before it stayed current.
    const auto gap = std::find_if(view_.log.rbegin(), view_.log.rend(), [&](const auto& entry) {
      return !kept.contains(entry.version_id);
    });
    view_.log.erase(view_.log.begin(), gap.base());
  }

  ViewMetadata view_;
  const int32_t first_;                // the version that was current
  std::vector<std::string> dialects_;  // of that version
  std::optional<int32_t> last_schema_;
  std::optional<int32_t> last_version_;
  std::set<int32_t> added_;
};

}  // namespace

const ViewRepresentation* ViewVersion::FindSql(std::string_view dialect) const {
  for (const ViewRepresentation& each : representations) {
    if (each.type == kSqlRepresentation && EqualsIgnoreCase(each.dialect, dialect)) return &each;
  }
  return nullptr;
}

std::vector<std::string> ViewVersion::Dialects() const {
  std::vector<std::string> dialects;
  for (const ViewRepresentation& each : representations) {
    if (each.type == kSqlRepresentation) dialects.push_back(Lower(each.dialect));
  }
  return dialects;
}

const ViewVersion& ViewMetadata::version() const {
  return WithId(versions, current_version_id, "version");
}

const Schema& ViewMetadata::schema() const {
  return WithId(schemas, version().schema_id, "schema");
}

ViewMetadata ApplyToView(ViewMetadata view, const ViewUpdates& updates) {
  ViewEditor editor(std::move(view));
  for (const ViewUpdate& update : updates) std::visit(editor, update);
  return std::move(editor).Finish();
}

ViewUpdates DefineView(const ViewMetadata& view, ViewDefinition definition) {
  auto& [schema, version, properties, location] = definition;
  ViewUpdates updates;
  if (view.uuid.empty()) updates.emplace_back(update::AssignUuid{RandomUuid()});
  if (!location.empty()) updates.emplace_back(update::SetLocation{location});
  if (!properties.empty()) updates.emplace_back(update::SetProperties{properties});
  const Schema* known = FindSame(view.schemas, schema);
  schema.id = NextId(view.schemas, 0);
  if (known == nullptr) updates.emplace_back(update::AddSchema{schema});
  version.id = NextId(view.versions, 1);
  version.schema_id = known != nullptr ? known->id : kLastAdded;
  const ViewVersion* old = FindSame(view.versions, version);
  if (old == nullptr) updates.emplace_back(update::AddViewVersion{version});
  updates.emplace_back(update::SetCurrentViewVersion{old != nullptr ? old->id : kLastAdded});
  return updates;
}

bool WantsGzip(const ViewMetadata& view) { return GetText(view.properties, kViewCodec) == "gzip"; }

}  // namespace bergy
