#include "iceberg/write/parquet/annotations.h"

#include <algorithm>
#include <array>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/spec/schema.h"

namespace bergy {
namespace {

using parquet::LogicalType;
using parquet::schema::GroupNode;
using parquet::schema::NodePtr;
using Annotations = std::map<int, std::shared_ptr<const LogicalType>>;  // by field id

// In both formats no CRS means OGC:CRS84.
std::shared_ptr<const LogicalType> Geospatial(const Type& type) {
  std::string_view crs = type.parameters;
  if (crs.size() >= 2) crs = crs.substr(1, crs.size() - 2);
  if (type.kind == Type::Kind::kGeometry) return LogicalType::Geometry(std::string(Trim(crs)));

  using enum LogicalType::EdgeInterpolationAlgorithm;
  using Edges = std::pair<std::string_view, LogicalType::EdgeInterpolationAlgorithm>;
  constexpr auto kEdges = std::to_array<Edges>({{"spherical", SPHERICAL},
                                                {"vincenty", VINCENTY},
                                                {"thomas", THOMAS},
                                                {"andoyer", ANDOYER},
                                                {"karney", KARNEY}});
  const size_t comma = crs.rfind(',');
  const std::string name =
      comma == std::string_view::npos ? "spherical" : Lower(Trim(crs.substr(comma + 1)));
  const auto* edges = std::ranges::find(kEdges, name, &Edges::first);
  if (edges == kEdges.end()) {
    throw Unsupported("cannot write type {}: {} is no known edge algorithm", ToString(type), name);
  }
  return LogicalType::Geography(std::string(Trim(crs.substr(0, comma))), edges->second);
}

// A node has one parent, so all of them are made again.
NodePtr Rebuilt(const parquet::schema::Node& node, const Annotations& annotations) {
  const auto found = annotations.find(node.field_id());
  const auto logical = found != annotations.end() ? found->second : node.logical_type();
  if (node.is_primitive()) {
    const auto& leaf = static_cast<const parquet::schema::PrimitiveNode&>(node);
    return parquet::schema::PrimitiveNode::Make(node.name(), node.repetition(), logical,
                                                leaf.physical_type(), leaf.type_length(),
                                                node.field_id());
  }
  const auto& group = static_cast<const GroupNode&>(node);
  parquet::schema::NodeVector children(group.field_count());
  for (int i = 0; i < group.field_count(); ++i) children[i] = Rebuilt(*group.field(i), annotations);
  return GroupNode::Make(node.name(), node.repetition(), children,
                         logical->is_none() ? nullptr : logical, node.field_id());
}

}  // namespace

NodePtr Annotated(const NodePtr& root, const std::vector<Field>& fields) {
  Annotations annotations;
  ForEachField(fields, [&](const FieldPath& path) {
    const Field& field = *path.back();
    if (field.type.kind < Type::Kind::kVariant) return;
    annotations[Number(field.id)] =
        field.type.kind == Type::Kind::kVariant ? LogicalType::Variant() : Geospatial(field.type);
  });
  return Rebuilt(*root, annotations);
}

}  // namespace bergy
