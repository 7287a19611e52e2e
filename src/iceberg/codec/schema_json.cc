#include "iceberg/codec/schema_json.h"

#include "base/calendar.h"
#include "base/text.h"
#include "iceberg/codec/json.h"

namespace bergy {
namespace {

using enum Type::Kind;

Json TypeToJson(const Type& type);
Type TypeFromJson(const Json& json);

Json FieldToJson(const Field& field) {
  Json json = {{"id", Number(field.id)},
               {"name", field.name},
               {"required", field.required},
               {"type", TypeToJson(field.type)}};
  if (!field.doc.empty()) json["doc"] = field.doc;
  if (!field.initial_default.empty()) json["initial-default"] = ParseJson(field.initial_default);
  if (!field.write_default.empty()) json["write-default"] = ParseJson(field.write_default);
  return WithExtras(std::move(json), field.extras);
}

Field FieldFromJson(const Json& json) {
  JsonObject object(json, "a schema field");
  Field field{object.Get<FieldId>("id"), object.Get<std::string>("name"),
              TypeFromJson(object.Member("type")), object.Get<bool>("required"),
              object.Optional<std::string>("doc").value_or("")};
  if (const Json* value = object.Find("initial-default")) field.initial_default = value->dump();
  if (const Json* value = object.Find("write-default")) field.write_default = value->dump();
  field.extras = object.Rest();
  return field;
}

Json TypeToJson(const Type& type) {
  if (!type.is_nested()) return ToString(type);
  Json json = {{"type", type.kind == kStruct ? "struct" : type.kind == kList ? "list" : "map"}};
  if (type.kind == kStruct) {
    json["fields"] = JsonList(type.fields, FieldToJson);
  } else {
    for (const Field& part : type.fields) {
      json[part.name + "-id"] = Number(part.id);
      json[part.name] = TypeToJson(part.type);
    }
    json[type.fields.back().name + "-required"] = type.fields.back().required;
  }
  return WithExtras(std::move(json), type.extras);
}

Type NamedType(const std::string& name) {
  try {
    return ParseTypeName(name);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kInvalid) throw Corrupt("{}", error.what());
    throw;
  }
}

Type TypeFromJson(const Json& json) {
  if (json.is_string()) return NamedType(json.get<std::string>());
  JsonObject object(json, "a type");
  const auto kind = object.Get<std::string>("type");
  Type type;
  if (kind == "struct") {
    object.Member("fields");
    type = StructType(object.List("fields", FieldFromJson));
  } else if (kind == "list") {
    type = ListType(TypeFromJson(object.Member("element")));
    type.fields[0].id = object.Get<FieldId>("element-id");
    type.fields[0].required = object.Get<bool>("element-required");
  } else if (kind == "map") {
    type = MapType(TypeFromJson(object.Member("key")), TypeFromJson(object.Member("value")));
    type.fields[0].id = object.Get<FieldId>("key-id");
    type.fields[1].id = object.Get<FieldId>("value-id");
    type.fields[1].required = object.Get<bool>("value-required");
  } else {
    throw Unsupported("unknown type {}", kind);
  }
  type.extras = object.Rest();
  return type;
}

// A transform of several columns has "source-ids", which stays among the extras.
FieldId SourceId(const Json& json, JsonObject& object) {
  const auto several = json.find("source-ids");
  if (several == json.end() || object.Find("source-id") != nullptr) {
    return object.Get<FieldId>("source-id");
  }
  return AsArray(*several, "source-ids").size() == 1 ? As<FieldId>(several->front(), "source-ids")
                                                     : FieldId{};
}

void SetSourceId(Json& json, FieldId id, const Extras& extras) {
  if (id != FieldId{} || !extras.members.contains("source-ids")) json["source-id"] = Number(id);
}

// The column may have been a date when it was given the default.
std::optional<int64_t> MicrosFromText(const std::string& text) {
  return ParseTimestamp(ParseDate(text) ? text + "T00:00" : text);
}

Literal NanosFromText(const std::string& text) {
  const std::optional<int64_t> micros = MicrosFromText(text);
  if (!micros) return {};
  const size_t point = text.find('.');
  std::string digits = point == std::string::npos ? "" : text.substr(point + 1);
  digits.resize(std::min(digits.find_first_not_of("0123456789"), digits.size()));
  digits.resize(9, '0');
  const Int128 nanos = Int128{*micros} * 1000 + ParseInteger(digits.substr(6)).value_or(0);
  return nanos == static_cast<int64_t>(nanos) ? static_cast<int64_t>(nanos) : Literal();
}

Literal PrimitiveFromJson(const Json& json, const Type& type) {
  if (type.kind == kBoolean) return Literal(As<bool>(json, "it"));
  if (type.kind == kInt) return As<int32_t>(json, "it");
  if (type.kind == kLong) return As<int64_t>(json, "it");
  const std::string text = json.is_string() ? json.get<std::string>() : json.dump();
  switch (type.kind) {
    case kFloat:
    case kDouble: {
      const std::optional<double> real = ParseDouble(text);
      return real && type.kind == kFloat ? double{static_cast<float>(*real)} : real;
    }
    case kDecimal:
      return ParseDecimal(text, type.width, type.scale);
    case kDate:
      return ParseDate(text);
    case kTime:
      return ParseTime(text);
    case kTimestamp:
    case kTimestampTz:
      return MicrosFromText(text);
    case kTimestampNs:
    case kTimestampTzNs:
      return NanosFromText(text);
    case kString:
      return text;
    case kUuid:
    case kFixed:
    case kBinary: {
      const std::optional<std::string> bytes = FromHex(Join(Split(text, '-'), ""));
      const bool fits = bytes && (type.kind == kBinary ||
                                  std::ssize(*bytes) == (type.kind == kUuid ? 16 : type.width));
      return fits ? Literal(bytes) : Literal();
    }
    default:
      throw Corrupt("a column of type {} can only default to NULL", ToString(type));
  }
}

using DefaultMember = std::string Field::*;

Literal Default(const Field& field, DefaultMember which);

Literal ValueFromJson(const Json& json, const Type& type, DefaultMember which) {
  if (json.is_null()) return {};
  Literal::List values;
  if (type.kind == kStruct) {
    if (!json.is_object()) throw Corrupt("it is not a JSON object");
    for (const Field& field : type.fields) {
      const auto given = json.find(std::to_string(Number(field.id)));
      values.push_back(given == json.end() ? Default(field, which)
                                           : ValueFromJson(*given, field.type, which));
    }
  } else if (type.kind == kList) {
    for (const Json& element : AsArray(json, "it")) {
      values.push_back(ValueFromJson(element, type.fields[0].type, which));
    }
  } else if (type.kind == kMap) {
    JsonObject object(json, "it");
    const Json& keys = AsArray(object.Member("keys"), "keys");
    const Json& mapped = AsArray(object.Member("values"), "values");
    if (keys.size() != mapped.size()) throw Corrupt("its keys and values differ in number");
    for (size_t i = 0; i < keys.size(); ++i) {
      values.push_back(ValueFromJson(keys[i], type.fields[0].type, which));
      values.push_back(ValueFromJson(mapped[i], type.fields[1].type, which));
    }
  } else {
    Literal value = PrimitiveFromJson(json, type);
    if (value.is_null()) throw Corrupt("{} is not a {}", json.dump(), ToString(type));
    return value;
  }
  return Literal(std::move(values));
}

Literal Default(const Field& field, DefaultMember which) {
  if ((field.*which).empty()) return {};
  return Within("cannot read the default of column " + field.name,
                [&] { return ValueFromJson(ParseJson(field.*which), field.type, which); });
}

}  // namespace

Json SchemaToJson(const Schema& schema) {
  Json json = {{"type", "struct"}, {"schema-id", schema.id}};
  if (!schema.identifier_ids.empty()) {
    json["identifier-field-ids"] = JsonList(schema.identifier_ids, Number);
  }
  json["fields"] = JsonList(schema.fields, FieldToJson);
  return WithExtras(std::move(json), schema.extras);
}

Schema SchemaFromJson(const Json& json) {
  JsonObject object(json, "a schema");
  if (object.Get<std::string>("type") != "struct") throw Corrupt("a schema is not a struct");
  object.Member("fields");
  return {object.Optional<int32_t>("schema-id").value_or(0), object.List("fields", FieldFromJson),
          object.List("identifier-field-ids",
                      [](const Json& id) { return As<FieldId>(id, "an identifier field id"); }),
          object.Rest()};
}

Json PartitionFieldsToJson(const std::vector<PartitionField>& fields) {
  return JsonList(fields, [](const PartitionField& field) {
    Json json = {{"name", field.name}, {"transform", ToString(field.transform)}};
    SetSourceId(json, field.source_id, field.extras);
    json["field-id"] = Number(field.id);
    return WithExtras(std::move(json), field.extras);
  });
}

std::vector<PartitionField> PartitionFieldsFromJson(const Json& json) {
  std::vector<PartitionField> fields;
  for (const Json& element : AsArray(json, "a partition spec's fields")) {
    JsonObject object(element, "a partition field");
    const FieldId by_position{kFirstPartitionFieldId + static_cast<int32_t>(fields.size())};
    fields.push_back({SourceId(element, object),
                      object.Optional<FieldId>("field-id").value_or(by_position),
                      object.Get<std::string>("name"),
                      ParseTransform(object.Get<std::string>("transform")), object.Rest()});
  }
  return fields;
}

Json SpecToJson(const PartitionSpec& spec) {
  return WithExtras({{"spec-id", spec.id}, {"fields", PartitionFieldsToJson(spec.fields)}},
                    spec.extras);
}

PartitionSpec SpecFromJson(const Json& json) {
  JsonObject object(json, "a partition spec");
  return {object.Get<int32_t>("spec-id"), PartitionFieldsFromJson(object.Member("fields")),
          object.Rest()};
}

Json SortOrderToJson(const SortOrder& order) {
  Json fields = JsonList(order.fields, [](const SortField& field) {
    Json json = {{"transform", ToString(field.transform)}};
    SetSourceId(json, field.source_id, field.extras);
    json["direction"] = field.descending ? "desc" : "asc";
    json["null-order"] = field.nulls_first ? "nulls-first" : "nulls-last";
    return WithExtras(std::move(json), field.extras);
  });
  return WithExtras({{"order-id", order.id}, {"fields", std::move(fields)}}, order.extras);
}

SortOrder SortOrderFromJson(const Json& json) {
  const auto parse_field = [](const Json& element) -> SortField {
    JsonObject object(element, "a sort field");
    const auto choice = [&](const char* key, std::string_view yes, std::string_view no) {
      const std::string word = Lower(object.Get<std::string>(key));
      if (word != yes && word != no) throw Corrupt("{} is not a valid {}", word, key);
      return word == yes;
    };
    return {SourceId(element, object), ParseTransform(object.Get<std::string>("transform")),
            choice("direction", "desc", "asc"), choice("null-order", "nulls-first", "nulls-last"),
            object.Rest()};
  };
  JsonObject object(json, "a sort order");
  return {object.Get<int32_t>("order-id"), object.List("fields", parse_field), object.Rest()};
}

Literal InitialDefault(const Field& field) { return Default(field, &Field::initial_default); }
Literal WriteDefault(const Field& field) { return Default(field, &Field::write_default); }

}  // namespace bergy
