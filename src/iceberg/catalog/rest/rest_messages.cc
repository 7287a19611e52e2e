#include "iceberg/catalog/rest/rest_messages.h"

#include "base/text.h"
#include "iceberg/codec/metadata_tree.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/codec/updates_json.h"
#include "iceberg/codec/view_json.h"

namespace bergy::rest {
namespace {

std::string Text(JsonObject& object, const char* key) {
  return object.Optional<std::string>(key).value_or("");
}

std::vector<std::string> Strings(JsonObject& object, const char* key) {
  const Json* list = object.Find(key);
  return list == nullptr ? std::vector<std::string>{} : StringsFromJson(*list, key);
}

// Servers leave out members that are empty, but an object with only others is another message.
void RequireNoOthers(JsonObject& in, const char* key) {
  if (in.Find(key) == nullptr && !in.Rest().members.empty()) throw Corrupt("it has no {}", key);
}

Namespace NamespaceFromJson(const Json& json) { return StringsFromJson(json, "a namespace"); }

Json NameToJson(const TableName& table) {
  return {{"namespace", table.space}, {"name", table.name}};
}

TableName NameFromJson(const Json& json) {
  JsonObject object(json, "a table's identifier");
  return {NamespaceFromJson(object.Member("namespace")), object.Get<std::string>("name")};
}

Json Page(const char* key, Json items, const std::optional<std::string>& next_token) {
  Json json = Json::object();
  json[key] = std::move(items);
  json["next-page-token"] = next_token ? Json(*next_token) : Json();
  return json;
}

Json Write(const Config& config) {
  Json json = {{"defaults", PropertiesToJson(config.defaults)},
               {"overrides", PropertiesToJson(config.overrides)}};
  if (!config.endpoints.empty()) json["endpoints"] = config.endpoints;
  return json;
}

void Read(JsonObject& in, Config& config) {
  config = {in.StringMap("defaults"), in.StringMap("overrides"), Strings(in, "endpoints")};
  if (in.Find("overrides") == nullptr) RequireNoOthers(in, "defaults");
}

Json Write(const Failure& failure) {
  return {
      {"error", {{"message", failure.message}, {"type", failure.type}, {"code", failure.code}}}};
}

void Read(JsonObject& in, Failure& failure) {
  JsonObject error(in.Member("error"), "an error");
  failure = {error.Optional<int>("code").value_or(0), Text(error, "type"), Text(error, "message")};
}

Json Write(const NamespaceInfo& info) {
  return {{"namespace", info.space}, {"properties", PropertiesToJson(info.properties)}};
}

void Read(JsonObject& in, NamespaceInfo& info) {
  info = {NamespaceFromJson(in.Member("namespace")), in.StringMap("properties")};
}

Json Write(const NamespacePage& page) { return Page("namespaces", page.items, page.next_token); }

void Read(JsonObject& in, NamespacePage& page) {
  page = {in.List("namespaces", NamespaceFromJson), in.Optional<std::string>("next-page-token")};
  RequireNoOthers(in, "namespaces");
}

Json Write(const TablePage& page) {
  return Page("identifiers", JsonList(page.items, NameToJson), page.next_token);
}

void Read(JsonObject& in, TablePage& page) {
  page = {in.List("identifiers", NameFromJson), in.Optional<std::string>("next-page-token")};
  RequireNoOthers(in, "identifiers");
}

Json Write(const NamespaceChange& change) {
  return {{"removals", change.remove}, {"updates", PropertiesToJson(change.set)}};
}

void Read(JsonObject& in, NamespaceChange& change) {
  change = {in.StringMap("updates"), Strings(in, "removals")};
}

Json Write(const NamespaceChanged& result) {
  return {{"updated", result.updated}, {"removed", result.removed}, {"missing", result.missing}};
}

void Read(JsonObject& in, NamespaceChanged& result) {
  result = {Strings(in, "updated"), Strings(in, "removed"), Strings(in, "missing")};
}

Json Write(const CreateTable& request) {
  Json json = {{"name", request.name}};
  if (!request.location.empty()) json["location"] = request.location;
  json["schema"] = SchemaToJson(request.schema);
  json["partition-spec"] = SpecToJson(request.spec);
  json["write-order"] = SortOrderToJson(request.order);
  json["stage-create"] = request.stage;
  json["properties"] = PropertiesToJson(request.properties);
  return json;
}

void Read(JsonObject& in, CreateTable& request) {
  request.name = in.Get<std::string>("name");
  request.location = Text(in, "location");
  request.schema = SchemaFromJson(in.Member("schema"));
  if (const Json* spec = in.Find("partition-spec")) request.spec = RequestedSpecFromJson(*spec);
  if (const Json* order = in.Find("write-order")) request.order = RequestedOrderFromJson(*order);
  request.properties = in.StringMap("properties");
  request.stage = in.Optional<bool>("stage-create").value_or(false);
}

Json Write(const RegisterTable& request) {
  Json json = {{"name", request.name}, {"metadata-location", request.metadata_location}};
  if (request.overwrite) json["overwrite"] = true;
  return json;
}

void Read(JsonObject& in, RegisterTable& request) {
  request = {in.Get<std::string>("name"), in.Get<std::string>("metadata-location"),
             in.Optional<bool>("overwrite").value_or(false)};
}

Json Write(const RenameTable& request) {
  return {{"source", NameToJson(request.from)}, {"destination", NameToJson(request.to)}};
}

void Read(JsonObject& in, RenameTable& request) {
  request = {NameFromJson(in.Member("source")), NameFromJson(in.Member("destination"))};
}

Json Write(const TableCommit& commit) {
  return {{"identifier", NameToJson(commit.table)},
          {"requirements", JsonList(commit.requirements, RequirementToJson)},
          {"updates", JsonList(commit.updates, UpdateToJson)}};
}

void Read(JsonObject& in, TableCommit& commit) {
  if (const Json* name = in.Find("identifier")) commit.table = NameFromJson(*name);
  commit.requirements = in.List("requirements", RequirementFromJson);
  in.Member("updates");
  commit.updates = in.List("updates", UpdateFromJson);
}

Json Write(const CommitTables& request) {
  return {{"table-changes",
           JsonList(request.commits, [](const TableCommit& commit) { return Write(commit); })}};
}

void Read(JsonObject& in, CommitTables& request) {
  for (const Json& json : AsArray(in.Member("table-changes"), "table-changes")) {
    JsonObject change(json, "a table's change");
    change.Member("identifier");
    Read(change, request.commits.emplace_back());
  }
}

Json CredentialToJson(const Credential& credential) {
  return {{"prefix", credential.prefix}, {"config", PropertiesToJson(credential.config)}};
}

Credential CredentialFromJson(const Json& json) {
  JsonObject object(json, "a storage credential");
  return {object.Get<std::string>("prefix"), object.StringMap("config")};
}

Json Write(const Credentials& credentials) {
  return {{"storage-credentials", JsonList(credentials.items, CredentialToJson)}};
}

void Read(JsonObject& in, Credentials& credentials) {
  credentials.items = in.List("storage-credentials", CredentialFromJson);
  RequireNoOthers(in, "storage-credentials");
}

Json Write(const LoadedTable& table) {
  Json json = Json::object();
  if (!table.metadata_location.empty()) json["metadata-location"] = table.metadata_location;
  json["metadata"] = MetadataToTree(*table.metadata);
  if (!table.config.empty()) json["config"] = PropertiesToJson(table.config);
  if (!table.credentials.empty()) json.update(Write(Credentials{table.credentials}));
  return json;
}

void Read(JsonObject& in, LoadedTable& table) {
  table.metadata_location = Text(in, "metadata-location");
  table.metadata = std::make_shared<TableMetadata>(MetadataFromTree(in.Member("metadata")));
  table.config = in.StringMap("config");
  table.credentials = in.List("storage-credentials", CredentialFromJson);
}

Json Write(const CreateView& request) {
  const auto& [schema, version, properties, location] = request.definition;
  Json json = {{"name", request.name}};
  if (!location.empty()) json["location"] = location;
  json["schema"] = SchemaToJson(schema);
  json["view-version"] = ViewVersionToJson(version);
  json["view-version"]["schema-id"] = schema.id;
  json["properties"] = PropertiesToJson(properties);
  return json;
}

void Read(JsonObject& in, CreateView& request) {
  request = {in.Get<std::string>("name"),
             {SchemaFromJson(in.Member("schema")), ViewVersionFromJson(in.Member("view-version")),
              in.StringMap("properties"), Text(in, "location")}};
}

constexpr const char* kAssertViewUuid = "assert-view-uuid";

Json Write(const CommitView& commit) {
  const auto requirement = [](const std::string& uuid) -> Json {
    return {{"type", kAssertViewUuid}, {"uuid", uuid}};
  };
  return {{"identifier", NameToJson(commit.view)},
          {"requirements", JsonList(commit.uuids, requirement)},
          {"updates", JsonList(commit.updates, ViewUpdateToJson)}};
}

void Read(JsonObject& in, CommitView& commit) {
  if (const Json* name = in.Find("identifier")) commit.view = NameFromJson(*name);
  commit.uuids = in.List("requirements", [](const Json& json) {
    JsonObject requirement(json, "a view's requirement");
    if (const auto type = requirement.Get<std::string>("type"); type != kAssertViewUuid) {
      throw Unsupported("the requirement {} is not supported for a view", type);
    }
    return requirement.Get<std::string>("uuid");
  });
  in.Member("updates");
  commit.updates = in.List("updates", ViewUpdateFromJson);
}

Json Write(const ViewState& view) {
  return {{"metadata-location", view.metadata_location}, {"metadata", ViewToTree(view.metadata)}};
}

void Read(JsonObject& in, ViewState& view) {
  view = {Text(in, "metadata-location"), ViewFromTree(in.Member("metadata"))};
}

}  // namespace

template <typename Message>
std::string Encode(const Message& message) {
  return Dump(Write(message));
}

template <typename Message>
Message Decode(std::string_view body) {
  const Json json = ParseJson(body);
  JsonObject object(json, "the message");
  Message message;
  Read(object, message);
  return message;
}

#define BERGY_MESSAGE(Message)                 \
  template std::string Encode(const Message&); \
  template Message Decode(std::string_view)

BERGY_MESSAGE(Config);
BERGY_MESSAGE(Failure);
BERGY_MESSAGE(NamespaceInfo);
BERGY_MESSAGE(NamespacePage);
BERGY_MESSAGE(TablePage);
BERGY_MESSAGE(NamespaceChange);
BERGY_MESSAGE(NamespaceChanged);
BERGY_MESSAGE(CreateTable);
BERGY_MESSAGE(RegisterTable);
BERGY_MESSAGE(RenameTable);
BERGY_MESSAGE(TableCommit);
BERGY_MESSAGE(CommitTables);
BERGY_MESSAGE(Credentials);
BERGY_MESSAGE(LoadedTable);
BERGY_MESSAGE(CreateView);
BERGY_MESSAGE(CommitView);
BERGY_MESSAGE(ViewState);

}  // namespace bergy::rest
