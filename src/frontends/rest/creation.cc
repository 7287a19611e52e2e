#include "frontends/rest/creation.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "base/random.h"
#include "base/text.h"
#include "iceberg/spec/properties.h"

namespace bergy::server {
namespace {

constexpr int kDefaultFormatVersion = 2;

void PairIds(const std::vector<Field>& sent, const std::vector<Field>& fresh,
             std::map<FieldId, FieldId>& pairs) {
  for (size_t i = 0; i < sent.size(); ++i) {
    if (!pairs.emplace(sent[i].id, fresh[i].id).second) {
      throw Invalid("field id {} is used twice", sent[i].id);
    }
    PairIds(sent[i].type.fields, fresh[i].type.fields, pairs);
  }
}

template <typename Kind>
const Kind* First(const Updates& updates) {
  for (const Update& update : updates) {
    if (const auto* found = std::get_if<Kind>(&update)) return found;
  }
  return nullptr;
}

}  // namespace

Updates CreationUpdates(const rest::CreateTable& request) {
  Schema schema{0, request.schema.fields, request.schema.identifier_ids};
  int32_t last_id = 0;
  AssignIds(schema.fields, last_id);
  std::map<FieldId, FieldId> fresh;
  PairIds(request.schema.fields, schema.fields, fresh);
  const auto renumber = [&](FieldId& id) {
    if (!fresh.contains(id)) throw Invalid("field {} is not in the schema", id);
    id = fresh.at(id);
  };
  std::ranges::for_each(schema.identifier_ids, renumber);

  PartitionSpec spec;
  int32_t partition_id = kFirstPartitionFieldId;
  for (const PartitionField& field : request.spec.fields) {
    spec.fields.push_back({field.source_id, FieldId{partition_id++}, field.name, field.transform});
    renumber(spec.fields.back().source_id);
  }
  SortOrder order;
  for (const SortField& field : request.order.fields) {
    order.fields.push_back({field.source_id, field.transform, field.descending, field.nulls_first});
    renumber(order.fields.back().source_id);
  }

  Updates updates = {update::AddSchema{std::move(schema)},   update::SetCurrentSchema{},
                     update::AddSpec{std::move(spec)},       update::SetDefaultSpec{},
                     update::AddSortOrder{std::move(order)}, update::SetDefaultSortOrder{}};
  Properties properties = request.properties;
  if (const auto version = properties.extract("format-version")) {
    const std::optional<int64_t> number = ParseInteger(version.mapped());
    if (!number || !std::in_range<int>(*number)) {
      throw Invalid("'{}' is not a format version", version.mapped());
    }
    updates.emplace_back(update::UpgradeFormatVersion{static_cast<int>(*number)});
  }
  properties.try_emplace(std::string(property::kCodec.name), property::kCodec.fallback);
  updates.emplace_back(update::SetProperties{std::move(properties)});
  if (!request.location.empty()) updates.emplace_back(update::SetLocation{request.location});
  return updates;
}

Updates WithDefaults(Updates updates, const std::function<std::string()>& default_location) {
  // The first version that is named is the table's from the start, wherever it comes.
  const auto* upgrade = First<update::UpgradeFormatVersion>(updates);
  Updates all = {
      update::UpgradeFormatVersion{upgrade != nullptr ? upgrade->version : kDefaultFormatVersion}};
  if (First<update::AssignUuid>(updates) == nullptr) {
    all.emplace_back(update::AssignUuid{RandomUuid()});
  }
  if (First<update::SetLocation>(updates) == nullptr) {
    all.emplace_back(update::SetLocation{default_location()});
  }
  std::ranges::move(updates, std::back_inserter(all));
  return all;
}

}  // namespace bergy::server
