#include "duck/readers/avro_values.h"

#include <algorithm>
#include <array>

#include "duck/readers/plain_reader.h"

namespace bergy {
namespace {

using avro::Node;
using duckdb::FlatVector;
using Id = LogicalTypeId;
using enum Node::Kind;

struct TimeType {
  std::string_view name;
  Id type;
  int64_t factor = 1;
};

// Whether a timestamp is in UTC is for the table's type to say.
constexpr auto kTimeTypes = std::to_array<TimeType>({
    {"date", Id::DATE},
    {"time-millis", Id::TIME, 1000},
    {"time-micros", Id::TIME},
    {"timestamp-millis", Id::TIMESTAMP, 1000},
    {"timestamp-micros", Id::TIMESTAMP},
    {"timestamp-nanos", Id::TIMESTAMP_NS},
    {"local-timestamp-millis", Id::TIMESTAMP, 1000},
    {"local-timestamp-micros", Id::TIMESTAMP},
    {"local-timestamp-nanos", Id::TIMESTAMP_NS},
});

const Node* ValueBranch(const Node& node) {
  if (node.kind != kUnion) return &node;
  const auto is_value = [](const Node& branch) { return branch.kind != kNull; };
  const auto value = std::ranges::find_if(node.children, is_value);
  if (node.children.empty() || std::ranges::count_if(node.children, is_value) > 1 ||
      (value != node.children.end() && value->kind == kUnion)) {
    throw Unsupported("it has a union that is not one type or null");
  }
  return value != node.children.end() ? &*value : node.children.data();
}

bool IsMapOfPairs(const Node& node) {
  return node.kind == kArray && node.logical_type == "map" && node.children[0].kind == kRecord &&
         node.children[0].children.size() == 2;
}

LogicalType TypeOf(const Node& node) {
  switch (node.kind) {
    case kBoolean:
      return Id::BOOLEAN;
    case kLong:
      if (node.type_name == "enum") return Id::VARCHAR;
      return node.type_name == "int" ? Id::INTEGER : Id::BIGINT;
    case kFloat:
      return Id::FLOAT;
    case kDouble:
      return Id::DOUBLE;
    case kBytes:
    case kFixed:
      if (node.type_name == "string") return Id::VARCHAR;
      return node.logical_type == "decimal" ? StoredDecimal(node.precision, node.scale) : Id::BLOB;
    case kRecord:
      return Id::STRUCT;
    case kArray:
    case kMap:
      return node.kind == kMap || IsMapOfPairs(node) ? Id::MAP : Id::LIST;
    default:
      return Id::SQLNULL;
  }
}

void SetBytesOrDecimal(duckdb::Vector& out, idx_t row, std::string_view bytes) {
  if (out.GetType().id() != Id::DECIMAL) return SetBytes(out, row, bytes);
  const std::string_view low = bytes.substr(bytes.size() - std::min<size_t>(bytes.size(), 16));
  const Int128 unscaled = LoadBigEndian(low);
  const char sign = unscaled < 0 ? '\xFF' : '\0';
  if (bytes.find_first_not_of(sign) < bytes.size() - low.size()) {
    throw Corrupt("a decimal has more than 38 digits");
  }
  SetDecimal(out, row, unscaled);
}

}  // namespace

AvroValues::AvroValues(const Node& node)
    : node_(&node), value_(ValueBranch(node)), type_(TypeOf(*value_)) {
  const auto* time = std::ranges::find(kTimeTypes, value_->logical_type, &TimeType::name);
  if (time != kTimeTypes.end() && type_.IsIntegral()) {
    type_ = time->type;
    factor_ = time->factor;
  }
  static const Node key{.kind = kBytes, .type_name = "string"};
  if (value_->kind == kMap) children_.emplace_back(key);
  const Node& parent = IsMapOfPairs(*value_) ? value_->children[0] : *value_;
  for (const Node& child : parent.children) children_.emplace_back(child);
}

FileColumn AvroValues::Describe() const {
  std::vector<FileColumn> children(children_.size());
  std::ranges::transform(children_, children.begin(), &AvroValues::Describe);
  const Id id = type_.id();
  FileColumn column = id == Id::STRUCT || id == Id::LIST || id == Id::MAP
                          ? NestedColumn(id, std::move(children))
                          : FileColumn{.type = type_, .is_nanoseconds = id == Id::TIMESTAMP_NS};
  column.id = node_->field_id;
  column.name = node_->field_name;
  return column;
}

void AvroValues::Read(avro::Decoder& in, duckdb::Vector& out, idx_t row) const {
  switch (in.Branch(*node_).kind) {
    case kBoolean:
      FlatVector::GetDataMutable<bool>(out)[row] = in.Fixed(1)[0] != 0;
      break;
    case kLong:
      if (const int64_t value = in.Long(); type_.id() != Id::VARCHAR) {
        SetInteger(out, row, Int128{value} * factor_);
      } else if (value >= 0 && value < std::ssize(value_->symbols)) {
        SetBytes(out, row, value_->symbols[value]);
      } else {
        throw Corrupt("an enum has no symbol {}", value);
      }
      break;
    case kFloat:
      FlatVector::GetDataMutable<float>(out)[row] = LoadLittleEndian<float>(in.Fixed(4));
      break;
    case kDouble:
      FlatVector::GetDataMutable<double>(out)[row] = LoadLittleEndian<double>(in.Fixed(8));
      break;
    case kBytes:
      return SetBytesOrDecimal(out, row, in.Bytes());
    case kFixed:
      return SetBytesOrDecimal(out, row, in.Fixed(value_->size));
    case kRecord:
      for (size_t i = 0; i < children_.size(); ++i) children_[i].Read(in, Child(out, i), row);
      break;
    case kArray:
    case kMap:
      return ReadEntries(in, out, row);
    default:
      FlatVector::SetNull(out, row, true);
  }
}

void AvroValues::ReadEntries(avro::Decoder& in, duckdb::Vector& out, idx_t row) const {
  using duckdb::ListVector;
  const idx_t first = ListVector::GetListSize(out);
  idx_t end = first;
  in.Items([&] {
    ListVector::Reserve(out, end + 1);
    for (size_t i = 0; i < children_.size(); ++i) children_[i].Read(in, Child(out, i), end);
    ListVector::SetListSize(out, ++end);
  });
  FlatVector::GetDataMutable<duckdb::list_entry_t>(out)[row] = {first, end - first};
}

}  // namespace bergy
