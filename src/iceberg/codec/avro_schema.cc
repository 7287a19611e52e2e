#include "iceberg/codec/avro_schema.h"

#include <cmath>
#include <set>

#include "base/text.h"
#include "iceberg/codec/avro.h"
#include "iceberg/codec/schema_json.h"

namespace bergy::avro {
namespace {

using Kind = Type::Kind;

Json Nullable(const Field& field, Json type) {
  if (field.required) return type;
  return NullBranch(field) == 0 ? Json::array({"null", std::move(type)})
                                : Json::array({std::move(type), "null"});
}

bool HasDefault(const Field& field) {
  return !field.write_default.empty() && !field.type.is_nested();
}

Json DefaultOf(const Field& field) {
  const Literal value = WriteDefault(field);
  const Type& type = field.type;
  if (type.kind == Kind::kBoolean) return value.boolean();
  if (type.kind == Kind::kString) return value.bytes();
  if (type.is_counted()) return value.integer();
  if (type.is_floating()) {
    return std::isfinite(value.real()) ? Json(value.real()) : Json(ToText(value, type));
  }
  // Each byte is spelt as the character with its number.
  std::string text;
  for (const char byte : type.kind == Kind::kDecimal
                             ? BigEndianBytes(value.unscaled(), DecimalSize(type.width))
                             : value.bytes()) {
    AppendUtf8(text, static_cast<uint8_t>(byte));
  }
  return text;
}

Json MapOf(const Field& key, const Field& value) {
  if (key.type.kind == Kind::kString) {
    return {{"type", "map"},
            {"values", Nullable(value, ValueType(value))},
            {"key-id", Number(key.id)},
            {"value-id", Number(value.id)}};
  }
  return {{"type", "array"},
          {"items", RecordOf(fmt::format("k{}_v{}", key.id, value.id), {key, value})},
          {"logicalType", "map"}};
}

Json VariantOf(FieldId id) {
  const auto part = [](const char* name) -> Json { return {{"name", name}, {"type", "bytes"}}; };
  return {{"type", "record"},
          {"name", fmt::format("r{}", id)},
          {"fields", Json::array({part("metadata"), part("value")})},
          {"logicalType", "variant"}};
}

}  // namespace

Json ValueType(const Field& field) {
  const Type& type = field.type;
  const auto fixed = [&](int size) -> Json {
    return {{"type", "fixed"}, {"name", fmt::format("fixed_{}", field.id)}, {"size", size}};
  };
  const auto timestamp = [](const char* logical, bool utc) -> Json {
    return {{"type", "long"}, {"logicalType", logical}, {"adjust-to-utc", utc}};
  };
  switch (type.kind) {
    case Kind::kDate:
      return {{"type", "int"}, {"logicalType", "date"}};
    case Kind::kTime:
      return {{"type", "long"}, {"logicalType", "time-micros"}};
    case Kind::kTimestamp:
    case Kind::kTimestampTz:
      return timestamp("timestamp-micros", type.kind == Kind::kTimestampTz);
    case Kind::kTimestampNs:
    case Kind::kTimestampTzNs:
      return timestamp("timestamp-nanos", type.kind == Kind::kTimestampTzNs);
    case Kind::kDecimal: {
      Json json = fixed(DecimalSize(type.width));
      json.update({{"logicalType", "decimal"}, {"precision", type.width}, {"scale", type.scale}});
      return json;
    }
    case Kind::kUuid: {
      Json json = fixed(16);
      json["logicalType"] = "uuid";
      return json;
    }
    case Kind::kFixed:
      return fixed(type.width);
    case Kind::kBinary:
    case Kind::kGeometry:
    case Kind::kGeography:
      return "bytes";
    case Kind::kUnknown:
      return "null";
    case Kind::kVariant:
      return VariantOf(field.id);
    case Kind::kStruct:
      return RecordOf(fmt::format("r{}", field.id), type.fields);
    case Kind::kList:
      return {{"type", "array"},
              {"items", Nullable(type.fields[0], ValueType(type.fields[0]))},
              {"element-id", Number(type.fields[0].id)}};
    case Kind::kMap:
      return MapOf(type.fields[0], type.fields[1]);
    default:
      return ToString(type);
  }
}

int NullBranch(const Field& field) { return HasDefault(field) ? 1 : 0; }

Json RecordField(const Field& field, Json type) {
  Json json = {{"name", SanitizeName(field.name)}, {"type", Nullable(field, std::move(type))}};
  if (HasDefault(field)) {
    json["default"] = DefaultOf(field);
  } else if (!field.required) {
    json["default"] = nullptr;
  }
  json["field-id"] = Number(field.id);
  if (json["name"] != field.name) json["iceberg-field-name"] = field.name;
  return json;
}

Json RecordOf(std::string_view name, const std::vector<Field>& fields) {
  std::set<std::string> taken;
  Json list = JsonList(fields, [&](const Field& field) {
    Json json = RecordField(field, ValueType(field));
    // Two names may come out the same in Avro's letters.
    while (!taken.insert(json["name"].get<std::string>()).second) {
      json["name"].get_ref<std::string&>() += '_';
      json["iceberg-field-name"] = field.name;
    }
    return json;
  });
  return {{"type", "record"}, {"name", name}, {"fields", std::move(list)}};
}

}  // namespace bergy::avro
