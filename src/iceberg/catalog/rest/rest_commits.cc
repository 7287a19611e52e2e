#include "iceberg/catalog/rest/rest_commits.h"

#include <set>

#include "base/error.h"
#include "base/overloaded.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/evolve/same_schema.h"

namespace bergy::rest {
namespace {

constexpr const char* kFormatVersion = "format-version";

bool Same(const Schema& a, const Schema& b) { return IsSameSchema(a, b); }

bool Same(const auto& a, const auto& b) { return a.fields == b.fields; }

// A table's schemas, specs or sort orders while updates add to them. To Java, -1 means only an item
// that is new, so one that is there already is not added again, and is chosen by its id.
template <typename Item>
class Numbering {
 public:
  explicit Numbering(std::vector<Item> known) : known_(std::move(known)) {}

  // Gives the item its id if it is new.
  bool Add(Item& item, int32_t lowest_id) {
    const auto found =
        std::ranges::find_if(known_, [&](const Item& other) { return Same(item, other); });
    last_ = found == known_.end() ? kLastAdded : found->id;
    if (found != known_.end()) return false;
    item.id = lowest_id;
    for (const Item& other : known_) item.id = std::max(item.id, other.id + 1);
    known_.push_back(item);
    return true;
  }

  void Resolve(int32_t& id) const {
    if (id == kLastAdded) id = last_;
  }

 private:
  std::vector<Item> known_;
  int32_t last_ = kLastAdded;
};

Updates PortableUpdates(const Updates& updates, const TableMetadata& current) {
  Numbering schemas(current.schemas);
  Numbering specs(current.specs);
  Numbering orders(current.sort_orders);
  Updates result;
  for (Update update : updates) {
    bool keep = true;
    std::visit(Overloaded{[&](update::AddSchema& add) { keep = schemas.Add(add.schema, 0); },
                          [&](update::AddSpec& add) { keep = specs.Add(add.spec, 0); },
                          [&](update::AddSortOrder& add) {
                            keep = orders.Add(add.order, 1);
                            if (add.order.fields.empty()) add.order.id = 0;
                          },
                          [&](update::SetCurrentSchema& set) { schemas.Resolve(set.id); },
                          [&](update::SetDefaultSpec& set) { specs.Resolve(set.id); },
                          [&](update::SetDefaultSortOrder& set) { orders.Resolve(set.id); },
                          // Older servers take one id in each.
                          [&](update::RemoveSnapshots& removal) {
                            keep = false;
                            for (const SnapshotId id : removal.ids) {
                              result.emplace_back(update::RemoveSnapshots{{id}});
                            }
                          },
                          [](auto&) {}},
               update);
    if (keep) result.push_back(std::move(update));
  }
  return result;
}

}  // namespace

bool DependsOnState(const TableCommit& commit) {
  if (Has<require::Absent>(commit.requirements)) return false;
  return std::ranges::any_of(commit.updates, [](const Update& update) {
    // Java does not check the sequence number of a snapshot that has no parent.
    if (const auto* add = std::get_if<update::AddSnapshot>(&update))
      return !add->snapshot.parent_id;
    return std::holds_alternative<update::AddSchema>(update) ||
           std::holds_alternative<update::AddSpec>(update) ||
           std::holds_alternative<update::AddSortOrder>(update) ||
           std::holds_alternative<update::RemoveSnapshots>(update);
  });
}

TableCommit Portable(const TableCommit& commit, const TableMetadata& current) {
  if (DependsOnState(commit)) {
    Check(commit.requirements, current);
    Apply(current, commit.updates);
  }
  std::vector<Requirement> requirements = commit.requirements;
  // Java drops a ref whose snapshot is removed, main too, so none may move meanwhile.
  if (Has<update::RemoveSnapshots>(commit.updates)) {
    for (const auto& [name, ref] : current.refs) {
      requirements.emplace_back(require::RefAt{name, ref.snapshot_id});
    }
  }
  TableCommit result{commit.table, {}, PortableUpdates(commit.updates, current)};
  std::set<std::pair<std::string, std::optional<SnapshotId>>> pinned;
  for (Requirement& requirement : requirements) {
    const auto* pin = std::get_if<require::RefAt>(&requirement);
    if (pin == nullptr || pinned.emplace(pin->name, pin->snapshot_id).second) {
      result.requirements.push_back(std::move(requirement));
    }
  }
  return result;
}

CreateTable CreateRequest(const std::string& name, const Updates& definition,
                          const Properties& catalog) {
  const TableMetadata table = Apply({}, definition);
  CreateTable request{name,         table.location,     table.schema(),
                      table.spec(), table.sort_order(), table.properties};
  request.properties[kFormatVersion] = std::to_string(table.format_version);
  for (const auto& [key, value] : catalog) {
    const std::string property = key.substr(key.find('.') + 1);
    if (key.starts_with("table-default.")) request.properties.try_emplace(property, value);
    if (key.starts_with("table-override.")) request.properties[property] = value;
  }
  return request;
}

Updates StagedUpdates(const CreateTable& request, const TableMetadata& staged) {
  if (!std::ranges::equal(request.schema.fields, staged.schema().fields, EqualsIgnoreCase,
                          &Field::name, &Field::name)) {
    throw Unsupported("the server would give the table other columns than it was asked for");
  }
  // An older server makes the version that it knows best, and keeps the property.
  Properties properties = staged.properties;
  properties.erase(kFormatVersion);
  const auto asked =
      static_cast<int>(ParseInteger(request.properties.at(kFormatVersion)).value_or(1));
  // Manifests record these ids, which must be those that any server gives to a table's first.
  Schema schema = staged.schema();
  PartitionSpec spec = staged.spec();
  SortOrder order = staged.sort_order();
  schema.id = spec.id = order.id = 0;
  return {update::AssignUuid{staged.uuid.empty() ? RandomUuid() : staged.uuid},
          update::UpgradeFormatVersion{std::max(staged.format_version, asked)},
          update::AddSchema{schema},
          update::SetCurrentSchema{},
          update::AddSpec{spec},
          update::SetDefaultSpec{},
          update::AddSortOrder{order},
          update::SetDefaultSortOrder{},
          update::SetLocation{staged.location},
          update::SetProperties{std::move(properties)}};
}

}  // namespace bergy::rest
