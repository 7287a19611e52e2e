#include "iceberg/scan/file_filter.h"

#include <algorithm>

#include "base/error.h"

namespace bergy {

using enum Predicate::Op;

FileFilter::FileFilter(const Predicate& predicate, const TableMetadata& metadata)
    : root_(Compile(predicate, metadata)) {}

FileFilter::Node FileFilter::Compile(const Predicate& predicate, const TableMetadata& metadata) {
  Node node{{predicate.op, predicate.column, predicate.values}};
  for (const Predicate& operand : predicate.operands) {
    node.operands.push_back(Compile(operand, metadata));
  }
  if (predicate.op == kAnd || predicate.op == kOr) return node;

  const FieldPath column = FindInAnySchema(metadata, predicate.column);
  if (column.empty()) throw NotFound("the table has no column with id {}", predicate.column);
  node.type = column.back()->type;
  for (const PartitionSpec& spec : metadata.specs) {
    for (size_t i = 0; i < spec.fields.size(); ++i) {
      const Transform& transform = spec.fields[i].transform;
      if (spec.fields[i].source_id != predicate.column || !CanTransform(transform, node.type)) {
        continue;
      }
      Derived derived{i, transform, ResultType(transform, node.type)};
      if (transform.kind == Transform::Kind::kBucket && predicate.op == kIn) {
        std::vector<Literal> buckets;
        buckets.reserve(predicate.values.size());
        for (const Literal& value : predicate.values) {
          buckets.push_back(Apply(transform, value, node.type));
        }
        derived.buckets = bergy::Test(spec.fields[i].id, kIn, std::move(buckets));
      }
      node.derived[spec.id].push_back(std::move(derived));
    }
  }
  return node;
}

Match FileFilter::Test(const Node& node, int32_t spec_id, const PartitionRange& partition,
                       const ContentFile* file) {
  if (node.test.op == kAnd || node.test.op == kOr) {
    const Match decisive = node.test.op == kAnd ? Match::kNone : Match::kAll;
    Match result = node.test.op == kAnd ? Match::kAll : Match::kNone;
    for (const Node& operand : node.operands) {
      const Match match = Test(operand, spec_id, partition, file);
      if (match == decisive) return match;
      if (match == Match::kSome) result = match;
    }
    return result;
  }

  // Each partition field, and the file's metrics, is a separate chance of a proof.
  if (const auto fields = node.derived.find(spec_id); fields != node.derived.end()) {
    for (const Derived& derived : fields->second) {
      ColumnRange range = partition(derived);
      if (!derived.buckets.is_true() && Evaluate(derived.buckets, range) == Match::kNone) {
        return Match::kNone;
      }
      const Match match =
          Evaluate(node.test, RangeOfSource(std::move(range), derived.transform, node.type));
      if (match != Match::kSome) return match;
    }
  }
  if (file == nullptr) return Match::kSome;
  return Evaluate(node.test, RangeInFile(*file, node.test.column, node.type));
}

Match FileFilter::Test(const ManifestFile& manifest) const {
  const auto range = [&](const Derived& derived) -> ColumnRange {
    if (!manifest.partitions || derived.position >= manifest.partitions->size()) {
      return {.nans = derived.type.is_floating()};
    }
    return RangeOfSummary((*manifest.partitions)[derived.position], derived.type);
  };
  return Test(root_, manifest.spec_id, range, nullptr);
}

Match FileFilter::Test(const Partition& partition) const {
  const auto range = [&](const Derived& field) {
    return RangeOfValue(partition.values[field.position]);
  };
  return Test(root_, partition.spec_id, range, nullptr);
}

Match FileFilter::Test(const ContentFile& file) const {
  const Partition& partition = file.partition;
  const auto range = [&](const Derived& field) {
    return RangeOfValue(partition.values[field.position]);
  };
  return Test(root_, partition.spec_id, range, &file);
}

}  // namespace bergy
