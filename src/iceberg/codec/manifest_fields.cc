#include "iceberg/codec/manifest_fields.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/codec/avro_schema.h"

namespace bergy::avro {
namespace {

using Kind = Type::Kind;

Json FieldJson(int32_t id, std::string_view name, Json type, bool required) {
  Json field = {{"name", name}};
  if (required) {
    field["type"] = std::move(type);
  } else {
    field["type"] = Json::array({"null", std::move(type)});
    field["default"] = nullptr;
  }
  field["field-id"] = id;
  return field;
}

void WriteValue(std::string& out, const Literal& value, const Field& field) {
  const Kind kind = field.type.kind;
  if (kind == Kind::kUnknown) {
    throw Unsupported("cannot write partition field {}: its type is unknown", field.name);
  }
  if (kind == Kind::kDecimal) {
    out += BigEndianBytes(value.unscaled(), DecimalSize(field.type.width));
  } else if (kind == Kind::kString || kind == Kind::kBinary) {
    PutBytes(out, value.bytes());
  } else if (value.If<int64_t>() != nullptr) {
    PutLong(out, value.integer());
  } else {
    out += ToBytes(value, field.type);
  }
}

// The value as Avro has it, with no regard to its Iceberg type.
Literal ReadRaw(Decoder& in, const Node& node) {
  switch (node.kind) {
    case Node::Kind::kNull:
      return {};
    case Node::Kind::kBoolean:
      return Literal(in.Fixed(1)[0] != 0);
    case Node::Kind::kLong:
      return in.Long();
    case Node::Kind::kFloat:
      return double{LoadLittleEndian<float>(in.Fixed(4))};
    case Node::Kind::kDouble:
      return LoadLittleEndian<double>(in.Fixed(8));
    case Node::Kind::kBytes:
      return in.Bytes();
    case Node::Kind::kFixed:
      return in.Fixed(node.size);
    default:
      ThrowWrongType();
  }
}

Literal ReadValue(Decoder& in, const Node& node, const Field& field) {
  Literal raw = ReadRaw(in, node);
  const Type& type = field.type;
  if (raw.is_null() || type.kind == Kind::kUnknown) return raw;
  Literal value;
  if (const auto* bytes = raw.If<std::string>()) {
    // Some writers spell a uuid out.
    if (type.kind == Kind::kUuid && bytes->size() == 36) {
      value = FromBytes(FromHex(Join(Split(*bytes, '-'), "")).value_or(""), type);
    } else if (type.is_bytes() || type.kind == Kind::kDecimal) {
      value = FromBytes(*bytes, type);
    }
  } else if (raw.If<bool>() != nullptr) {
    if (type.kind == Kind::kBoolean) value = std::move(raw);
  } else if (raw.If<double>() != nullptr) {
    if (type.is_floating()) value = std::move(raw);
  } else if (type.is_counted()) {
    value = std::move(raw);
  }
  if (value.is_null()) {
    throw Corrupt("a value of partition field {} is not a {}", field.name, ToString(type));
  }
  return value;
}

}  // namespace

Json IntType(const RecordContext& /*context*/) { return "int"; }
Json LongType(const RecordContext& /*context*/) { return "long"; }
Json BooleanType(const RecordContext& /*context*/) { return "boolean"; }
Json StringType(const RecordContext& /*context*/) { return "string"; }
Json BytesType(const RecordContext& /*context*/) { return "bytes"; }

Json ArrayType(int32_t element_id, Json items) {
  return {{"type", "array"}, {"items", std::move(items)}, {"element-id", element_id}};
}

Json IntMapType(int32_t key_id, Json value_type) {
  Json pair = {
      {"type", "record"},
      {"name", fmt::format("k{}_v{}", key_id, key_id + 1)},
      {"fields", Json::array({FieldJson(key_id, "key", "int", true),
                              FieldJson(key_id + 1, "value", std::move(value_type), true)})}};
  return {{"type", "array"}, {"items", std::move(pair)}, {"logicalType", "map"}};
}

Json RecordType(std::string_view name, const std::vector<FieldShape>& fields,
                const RecordContext& context) {
  Json list = Json::array();
  for (const FieldShape& field : fields) {
    if (field.In(context) == '-') continue;
    list.push_back(FieldJson(field.id, field.name, field.type(context), field.In(context) != 'o'));
  }
  return {{"type", "record"}, {"name", name}, {"fields", std::move(list)}};
}

Json PartitionType(const RecordContext& context) {
  Json fields = JsonList(context.partition_fields, [](const Field& field) {
    // A void field may have a source of any type. Its values are all null, so any type will do.
    const bool is_void = field.type.is_nested() || field.type.kind >= Kind::kUnknown;
    return RecordField({field.id, field.name}, is_void ? "int" : ValueType(field));
  });
  return {{"type", "record"}, {"name", "r102"}, {"fields", std::move(fields)}};
}

void ThrowWrongType() { throw Corrupt("an Avro field has the wrong type"); }

void ThrowMissing(const FieldShape& field) {
  throw Corrupt("required field {} has no value", field.name);
}

void Write(std::string& out, bool value) { out += value ? '\1' : '\0'; }
void Write(std::string& out, const std::string& value) { PutBytes(out, value); }

void Read(Decoder& in, const Node& node, bool& value) {
  Expect(node, Node::Kind::kBoolean);
  value = in.Fixed(1)[0] != 0;
}

void Read(Decoder& in, const Node& node, std::string& value) {
  Expect(node, Node::Kind::kBytes);
  value = in.Bytes();
}

void WritePartition(std::string& out, const Partition& partition, const RecordContext& context) {
  for (size_t i = 0; i < context.partition_fields.size(); ++i) {
    const Literal& value = partition.values.at(i);
    PutLong(out, value.is_null() ? 0 : 1);
    if (!value.is_null()) WriteValue(out, value, context.partition_fields[i]);
  }
}

void ReadPartition(Decoder& in, const Node& node, Partition& partition,
                   const RecordContext& context) {
  Expect(node, Node::Kind::kRecord);
  const std::vector<Field>& fields = context.partition_fields;
  if (node.children.size() != fields.size()) {
    throw Corrupt("its partitions do not have the fields of spec {}", partition.spec_id);
  }
  partition.values.resize(fields.size());
  // Version 1 did not keep partition field ids, so positions stand in unless all the ids match.
  const bool by_id = std::ranges::is_permutation(
      fields, node.children, {}, [](const Field& field) { return std::optional(field.id); },
      &Node::field_id);
  for (size_t i = 0; i < fields.size(); ++i) {
    const Node& child = node.children[i];
    const size_t place =
        by_id ? std::ranges::find(fields, *child.field_id, &Field::id) - fields.begin() : i;
    partition.values[place] = ReadValue(in, in.Branch(child), fields[place]);
  }
}

}  // namespace bergy::avro
