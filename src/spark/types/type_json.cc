#include "spark/types/type_json.h"

#include "base/error.h"
#include "base/json_document.h"
#include "base/text.h"

namespace bergy::spark {
namespace {

using TypeNamer = std::function<DataType(std::string_view)>;

void ReadJson(JsonDocument& document, std::string_view text) {
  if (const auto fault = document.Parse(text, {.deepest = 400}))
    throw Invalid("the JSON is malformed: {}", fault->message).As("PARSE_SYNTAX_ERROR");
}

const JsonNode* FindKey(const JsonNode& object, std::string_view key) {
  const JsonNode* found = nullptr;
  object.ForEach([&](const JsonNode& each) { found = each.key == key ? &each : found; });
  return found;
}

const JsonNode& RequiredKey(const JsonNode& object, std::string_view key) {
  if (const JsonNode* found = FindKey(object, key)) return *found;
  throw Invalid("a type in JSON lacks its {}", key).As("INVALID_JSON_DATA_TYPE");
}

DataType TypeOfNode(const JsonNode& node, const TypeNamer& named) {
  if (node.kind == JsonNode::kString) return named(node.text);
  const auto part = [&](const JsonNode& whole, const char* key, const char* nullable) {
    DataType type = TypeOfNode(RequiredKey(whole, key), named);
    const JsonNode* flag = FindKey(whole, nullable);
    type.nullable = flag == nullptr || flag->text != "false";
    return type;
  };
  const std::string_view kind = RequiredKey(node, "type").text;
  if (kind == "array") return ArrayOf(part(node, "elementType", "containsNull"));
  if (kind == "map")
    return MapOf(part(node, "keyType", ""), part(node, "valueType", "valueContainsNull"));
  if (kind == "udt") throw Unsupported("user-defined types are not supported");
  if (kind != "struct") throw Invalid("there is no type {}", kind).As("INVALID_JSON_DATA_TYPE");
  DataType row{Kind::kStruct};
  RequiredKey(node, "fields").ForEach([&](const JsonNode& field) {
    row.names.emplace_back(RequiredKey(field, "name").text);
    row.children.push_back(part(field, "type", "nullable"));
    if (const JsonNode* metadata = FindKey(field, "metadata"))
      SetMetadata(row.children.back(), metadata->ToJson());
  });
  return row;
}

// Spark's name for the kind of type, which for four of them is not SQL's.
std::string KindName(const DataType& type) {
  switch (type.kind) {
    case Kind::kByte:
      return "byte";
    case Kind::kShort:
      return "short";
    case Kind::kInt:
      return "integer";
    case Kind::kLong:
      return "long";
    case Kind::kArray:
      return "array";
    case Kind::kMap:
      return "map";
    case Kind::kStruct:
      return "struct";
    default:
      return ToString(type);
  }
}

void AddBranches(const DataType& type, const std::string& indent, int levels, std::string& tree) {
  for (size_t i = 0; levels > 0 && i < type.children.size(); ++i) {
    const DataType& child = type.children[i];
    const auto add = [&](std::string_view name, std::string_view flag) {
      tree += fmt::format("{}-- {}: {}", indent, name, KindName(child));
      tree += flag.empty() ? "\n" : fmt::format(" ({} = {})\n", flag, child.nullable);
    };
    if (type.kind == Kind::kStruct) add(type.names[i], "nullable");
    if (type.kind == Kind::kArray) add("element", "containsNull");
    if (type.kind == Kind::kMap) i == 0 ? add("key", "") : add("value", "valueContainsNull");
    AddBranches(child, indent + "    |", levels - 1, tree);
  }
}

}  // namespace

DataType TypeFromJson(std::string_view json, const TypeNamer& named) {
  JsonDocument document;
  ReadJson(document, json);
  return TypeOfNode(document.root(), named);
}

std::string ToJson(const DataType& type) {
  if (!type.is_nested()) return JsonString(KindName(type));
  const std::vector<DataType>& parts = type.children;
  if (type.kind == Kind::kArray) {
    return fmt::format(R"({{"type":"array","elementType":{},"containsNull":{}}})", ToJson(parts[0]),
                       parts[0].nullable);
  }
  if (type.kind == Kind::kMap) {
    return fmt::format(R"({{"type":"map","keyType":{},"valueType":{},"valueContainsNull":{}}})",
                       ToJson(parts[0]), ToJson(parts[1]), parts[1].nullable);
  }
  std::vector<std::string> fields;
  for (const DataType& field : parts) {
    fields.push_back(fmt::format(R"({{"name":{},"type":{},"nullable":{},"metadata":{}}})",
                                 JsonString(type.names[fields.size()]), ToJson(field),
                                 field.nullable, MetadataOf(field)));
  }
  return fmt::format(R"({{"type":"struct","fields":[{}]}})", Join(fields, ","));
}

void SetMetadata(DataType& field, std::string_view json) {
  JsonDocument document;
  ReadJson(document, json);
  if (document.root().kind != JsonNode::kObject) throw Invalid("metadata must be a JSON object");
  const JsonNode* comment = FindKey(document.root(), "comment");
  field.comment = comment != nullptr ? comment->text : "";
  field.metadata = document.root().span > 1 ? json : "";
}

std::string MetadataOf(const DataType& field) {
  if (!field.metadata.empty()) return field.metadata;
  return field.comment.empty() ? "{}" : R"({"comment":)" + JsonString(field.comment) + '}';
}

std::string TreeOf(const DataType& row, int levels) {
  std::string tree = "root\n";
  AddBranches(row, " |", levels, tree);
  return tree;
}

}  // namespace bergy::spark
