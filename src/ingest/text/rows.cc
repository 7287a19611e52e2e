#include "ingest/text/rows.h"

#include <algorithm>
#include <set>

#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/sql_spelling.h"
#include "ingest/columns.h"
#include "ingest/input.h"
#include "ingest/text/numbers.h"
#include "ingest/text/records.h"
#include "spark/types/variants.h"

namespace bergy::ingest {
namespace {

using enum Type::Kind;

std::string TextOf(const JsonNode& node) {
  return node.kind >= JsonNode::kArray ? node.ToJson() : std::string(node.text);
}

std::string Below(const std::string& path, std::string_view name) {
  return fmt::format("{}{}{}", path, path.empty() ? "" : ".", name);
}

Error WrongShape(const std::string& path, const JsonNode& node, const Type& type) {
  return Invalid("column {}: {} is not of type {}", path, Shown(TextOf(node)), SqlTypeName(type));
}

}  // namespace

RowConverter::RowConverter(const std::vector<Field>& columns, const std::vector<Field>& declared,
                           const Profile& rows, bool is_csv, const ReadOptions& options,
                           spark::Zone zone)
    : is_csv_(is_csv),
      options_(options),
      zone_(std::move(zone)),
      row_field_{.type = {.fields = columns}},
      row_{&row_field_} {
  for (const Field& column : row_field_.type.fields) {
    row_.children.push_back(Plan(column, column.name, Address("", row_.children.size()),
                                 rows.FindChild(column.name),
                                 FindNamed(declared, column.name) != nullptr));
  }
}

void RowConverter::Supply(size_t column, const Literal& value) {
  row_.children[column].absent = value;
  row_.children[column].address.clear();
}

RowConverter::Target RowConverter::Plan(const Field& field, std::string path, std::string address,
                                        const Profile* profile, bool declared) const {
  Target target{&field, std::move(path), ValueRules{{}, declared, options_.first_year},
                WriteDefault(field), std::move(address)};
  if (profile != nullptr) target.rules.convention = profile->convention;
  const bool is_struct = field.type.kind == kStruct;
  for (const Field& child : field.type.fields) {
    const bool is_seen = profile != nullptr && (is_struct || &child == &field.type.fields.back());
    const bool has_address = is_struct && !target.address.empty();
    target.children.push_back(
        Plan(child, is_struct ? Below(target.path, child.name) : target.path,
             has_address ? Address(target.address, target.children.size()) : "",
             is_seen ? profile->FindChild(is_struct ? child.name : "") : nullptr, declared));
  }
  return target;
}

void RowConverter::Match(Target& target, const JsonNode& object) {
  const std::vector<Field>& fields = target.field->type.fields;
  target.members.assign(fields.size(), nullptr);
  size_t position = 0;
  object.ForEach([&](const JsonNode& member) {
    const bool is_first = position == target.keys.size();
    if (is_first) target.keys.emplace_back();
    auto& [key, child] = target.keys[position++];
    if (is_first || key != member.key) {
      const Field* field = FindNamed(fields, member.key);
      if (field == nullptr)
        throw Invalid("column {}: the table lacks it", Below(target.path, member.key));
      key = member.key;
      child = field - fields.data();
    }
    if (target.members[child] != nullptr)
      throw Invalid("column {}: it is given twice", target.children[child].path);
    target.members[child] = &member;
  });
}

Literal RowConverter::Primitive(const Target& target, const JsonNode& node) const {
  const Type& type = target.field->type;
  if (type.kind == kString) return TextOf(node);
  if (node.kind >= JsonNode::kArray) throw WrongShape(target.path, node, type);
  if (type.kind == kBinary && node.text.empty()) return std::string();
  try {
    const ValueRules as_json{{DecimalMark::kPoint}};
    return ReadValue(node.text, type, node.kind == JsonNode::kNumber ? as_json : target.rules,
                     zone_);
  } catch (const Error& error) {
    throw error.Within("column " + target.path);
  }
}

Literal RowConverter::Nested(Target& target, const JsonNode& node) {
  const Type& type = target.field->type;
  // CSV has such a value as JSON, as `bergy sql` prints it.
  if (node.kind == JsonNode::kString) {
    if (Bare(node.text).empty()) return {};
    JsonDocument document;
    if (ParseRecord(node.text, document) || document.root().kind < JsonNode::kArray)
      throw WrongShape(target.path, node, type);
    return Nested(target, document.root());
  }
  if (node.kind != (type.kind == kList ? JsonNode::kArray : JsonNode::kObject))
    throw WrongShape(target.path, node, type);
  Literal::List values;
  if (type.kind == kStruct) {
    Match(target, node);
    for (size_t i = 0; i < target.children.size(); ++i)
      values.push_back(Value(target.children[i], target.members[i]));
    return values.empty() ? Literal() : Literal(std::move(values));
  }
  std::set<Literal> keys;
  node.ForEach([&](const JsonNode& item) {
    if (type.kind == kMap) {
      const JsonNode key{JsonNode::kString, "", item.key};
      values.push_back(Value(target.children[0], &key));
      if (!keys.insert(values.back()).second)
        throw Invalid("column {}: key {} is given twice", target.path, Shown(item.key));
    }
    values.push_back(Value(target.children.back(), &item));
  });
  return Literal(std::move(values));
}

Literal RowConverter::Value(Target& target, const JsonNode* node) {
  const Field& field = *target.field;
  Literal value;
  if (node == nullptr) {
    lacks_ += target.address;
    value = target.absent;
  } else if (IsNull(*node, options_)) {
    value = {};
  } else if (field.type.kind == kVariant) {
    const bool is_json_text = is_csv_ && node->kind == JsonNode::kString;
    const spark::ParsedJson json(is_json_text ? std::string(node->text) : node->ToJson(),
                                 spark::JsonRules::kStrict);
    const auto has_more = [&] {
      JsonDocument document;
      return ParseRecord(node->text, document).has_value();
    };
    if (!json || (is_json_text && has_more()))
      throw Invalid("column {}: {} is not JSON", target.path, Shown(TextOf(*node)));
    value = Within("column " + target.path, [&] { return spark::EncodeJson(*json); });
  } else {
    value = field.type.is_nested() ? Nested(target, *node) : Primitive(target, *node);
    if (!is_csv_ && node->kind == JsonNode::kString && value.is_null()) {
      throw WrongShape(target.path, *node, field.type)
          .WithHint("if it stands for no value, say so with --null ''");
    }
  }
  if (field.required && value.is_null())
    throw Invalid("column {}: it is NOT NULL, but has no value", target.path);
  return value;
}

void RowConverter::Convert(const JsonNode& row, RowSink& sink) {
  Match(row_, row);
  lacks_.clear();
  for (size_t i = 0; i < row_.children.size(); ++i) {
    if (!sink.Wants(i)) continue;
    const JsonNode* node = row_.members[i];
    const Type::Kind kind = row_.children[i].field->type.kind;
    const bool is_text =
        node != nullptr && node->kind == JsonNode::kString && !IsNull(*node, options_);
    if (is_text && kind == kString) {
      sink.SetString(i, node->text);
    } else if (const auto plain =
                   is_text && kind == kLong ? ReadPlainInteger(node->text) : std::nullopt) {
      sink.Set(i, *plain);
    } else {
      sink.Set(i, Value(row_.children[i], node));
    }
  }
}

}  // namespace bergy::ingest
