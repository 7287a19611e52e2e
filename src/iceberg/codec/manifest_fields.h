#pragma once

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "iceberg/codec/avro.h"
#include "iceberg/spec/manifest.h"

// Manifests and manifest lists are each described by a table of their fields. This is the code
// that walks such a table to make the Avro schema, to write a record and to read one.
namespace bergy::avro {

using Json = nlohmann::ordered_json;

// What the encoding of a record depends on.
struct RecordContext {
  int format_version = 0;               // for writing
  std::vector<Field> partition_fields;  // for manifests
  MetricsSelection selection;           // for reading manifests
};

// A field, but for the code that moves its values.
struct FieldShape {
  int32_t id;
  const char* name;
  // A letter for each format version: 'r' if required, 'o' if optional, '-' if not written,
  // and 'w' if required of writers, though some leave it out.
  std::string_view presence;
  Json (*type)(const RecordContext&);

  char In(const RecordContext& context) const { return presence[context.format_version - 1]; }
};

template <typename Record>
struct FieldCodec {
  FieldShape shape;
  bool (*has_value)(const Record&);
  void (*write)(std::string&, const Record&, const RecordContext&);
  // Consumes a value of this type, which is not a union or null. Null for a field to be skipped.
  void (*read)(Decoder&, const Node&, Record&, const RecordContext&);
};

template <typename Record>
using FieldTable = std::span<const FieldCodec<Record>>;

Json IntType(const RecordContext&);
Json LongType(const RecordContext&);
Json BooleanType(const RecordContext&);
Json StringType(const RecordContext&);
Json BytesType(const RecordContext&);
Json ArrayType(int32_t element_id, Json items);

// A map with int keys, which Avro lacks, as an array of records.
Json IntMapType(int32_t key_id, Json value_type);

Json RecordType(std::string_view name, const std::vector<FieldShape>& fields,
                const RecordContext& context);
Json PartitionType(const RecordContext& context);

template <typename Record>
std::vector<FieldShape> Shapes(FieldTable<Record> table) {
  std::vector<FieldShape> shapes;
  for (const FieldCodec<Record>& field : table) shapes.push_back(field.shape);
  return shapes;
}

[[noreturn]] void ThrowWrongType();
[[noreturn]] void ThrowMissing(const FieldShape& field);

inline void Expect(const Node& node, Node::Kind kind) {
  if (node.kind != kind) ThrowWrongType();
}

// One value of a member's type.
void Write(std::string& out, bool value);
void Write(std::string& out, const std::string& value);
void Read(Decoder& in, const Node& node, bool& value);
void Read(Decoder& in, const Node& node, std::string& value);

template <typename T>
concept Whole = std::is_integral_v<T> || std::is_enum_v<T>;

template <Whole T>
void Write(std::string& out, T value) {
  PutLong(out, static_cast<int64_t>(value));
}

template <Whole T>
void Read(Decoder& in, const Node& node, T& value) {
  Expect(node, Node::Kind::kLong);
  const int64_t number = in.Long();
  value = static_cast<T>(number);
  if (static_cast<int64_t>(value) != number) ThrowWrongType();
}

template <typename T>
void Write(std::string& out, const std::optional<T>& value) {
  Write(out, *value);
}

template <typename T>
void Read(Decoder& in, const Node& node, std::optional<T>& value) {
  Read(in, node, value.emplace());
}

template <typename T>
void Write(std::string& out, const std::vector<T>& values) {
  PutLong(out, std::ssize(values));
  for (const T& value : values) Write(out, value);
  if (!values.empty()) PutLong(out, 0);
}

template <typename T>
void Read(Decoder& in, const Node& node, std::vector<T>& values) {
  Expect(node, Node::Kind::kArray);
  in.Items([&] { Read(in, in.Branch(node.children[0]), values.emplace_back()); });
}

void WritePartition(std::string& out, const Partition& partition, const RecordContext& context);
void ReadPartition(Decoder& in, const Node& node, Partition& partition,
                   const RecordContext& context);

template <typename T>
bool HasValue(const T& /*value*/) {
  return true;
}

template <typename T>
bool HasValue(const std::optional<T>& value) {
  return value.has_value();
}

template <typename T>
bool HasValue(const std::vector<T>& values) {
  return !values.empty();
}

template <typename Record, typename T>
Record OwnerOf(T Record::*);

// The row of a table for a field that is simply a member of the record.
template <auto Pointer, typename Record = decltype(OwnerOf(Pointer))>
constexpr FieldCodec<Record> Member(FieldShape shape) {
  return {shape, [](const Record& record) { return HasValue(record.*Pointer); },
          [](std::string& out, const Record& record, const RecordContext&) {
            Write(out, record.*Pointer);
          },
          [](Decoder& in, const Node& node, Record& record, const RecordContext&) {
            Read(in, node, record.*Pointer);
          }};
}

template <typename Record>
void WriteRecord(std::string& out, FieldTable<Record> table, const Record& record,
                 const RecordContext& context) {
  for (const FieldCodec<Record>& field : table) {
    const char presence = field.shape.In(context);
    if (presence == '-') continue;
    const bool has_value = field.has_value(record);
    if (presence == 'o') {
      PutLong(out, has_value ? 1 : 0);
    } else if (!has_value) {
      ThrowMissing(field.shape);
    }
    if (has_value) field.write(out, record, context);
  }
}

// Matches fields by id, or by name where the writer gave none. Skips those that the table lacks.
// Fields that every format version requires must be there.
template <typename Record>
void ReadRecord(Decoder& in, const Node& node, FieldTable<Record> table, Record& record,
                const RecordContext& context) {
  Expect(node, Node::Kind::kRecord);
  uint64_t seen = 0;
  size_t next = 0;  // writers mostly keep the table's order, so the search starts here
  for (const Node& field : node.children) {
    const Node& value = in.Branch(field);
    if (value.kind == Node::Kind::kNull) continue;
    const FieldCodec<Record>* codec = nullptr;
    for (size_t tried = 0; tried < table.size() && codec == nullptr; ++tried) {
      const FieldShape& shape = table[next].shape;
      if (field.field_id ? Number(*field.field_id) == shape.id : field.field_name == shape.name) {
        codec = &table[next];
        seen |= uint64_t{1} << next;
      }
      if (++next == table.size()) next = 0;
    }
    if (codec != nullptr && codec->read != nullptr) {
      codec->read(in, value, record, context);
    } else {
      in.Skip(value);
    }
  }
  for (size_t i = 0; i < table.size(); ++i) {
    if ((seen >> i & 1) == 0 && table[i].shape.presence == "rrr") ThrowMissing(table[i].shape);
  }
}

}  // namespace bergy::avro
