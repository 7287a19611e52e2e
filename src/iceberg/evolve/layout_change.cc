#include "iceberg/evolve/layout_change.h"

#include <algorithm>
#include <cctype>

#include "base/error.h"
#include "base/text.h"

namespace bergy {
namespace {

using enum Transform::Kind;

// Spark puts the width in the name only when a field is added to an existing table.
std::string DefaultName(const std::string& column, const Transform& transform, bool with_width) {
  if (transform.kind == kIdentity) return column;
  const std::string suffix = transform.kind == kTruncate ? "trunc"
                             : transform.kind == kVoid   ? "null"
                                                         : ToString(Transform{transform.kind});
  const bool has_width = with_width && transform.width > 0;
  return fmt::format("{}_{}{}", column, suffix,
                     has_width ? fmt::format("_{}", transform.width) : "");
}

std::string Spell(const std::string& column, const Transform& transform) {
  if (transform.kind == kIdentity) return column;
  if (transform.is_temporal()) return fmt::format("{}s({})", ToString(transform), column);
  if (transform.width == 0) return fmt::format("{}({})", ToString(transform), column);
  return fmt::format("{}({}, {})", ToString(Transform{transform.kind}), transform.width, column);
}

// Builds the next spec of a table from some fields of the present one.
class SpecBuilder {
 public:
  SpecBuilder(const TableMetadata& table, const Schema& schema, std::vector<PartitionField> fields)
      : table_(table), schema_(schema), last_id_(table.last_partition_id) {
    spec_.fields = std::move(fields);
  }

  const PartitionSpec& spec() const { return spec_; }

  std::vector<PartitionField>::iterator Find(const Term& term) {
    auto& fields = spec_.fields;
    const FieldPath source = FindPath(schema_.fields, term.column);
    return std::ranges::find_if(fields, [&](const PartitionField& field) {
      return !source.empty() && field.source_id == source.back()->id &&
             field.transform == term.transform;
    });
  }

  std::vector<PartitionField>::iterator Require(const Term& term) {
    auto& fields = spec_.fields;
    auto found = Find(term);
    if (found == fields.end() && term.transform.kind == kIdentity) {
      found = std::ranges::find_if(fields, [&](const PartitionField& field) {
        return field.transform.kind != kVoid &&
               EqualsIgnoreCase(field.name, Join(term.column, "."));
      });
    }
    if (found != fields.end()) return found;
    std::vector<std::string> present;
    for (const PartitionField& field : fields) {
      if (field.transform.kind == kVoid) continue;
      present.push_back(TermToString(schema_, field.source_id, field.transform));
    }
    throw NotFound("the table is not partitioned by {}",
                   Spell(Join(term.column, "."), term.transform))
        .WithHint(present.empty() ? "" : "it is partitioned by " + Join(present, ", "));
  }

  // Version 1 knows partition fields by position, so there a dropped field stays, as void.
  void Drop(std::vector<PartitionField>::iterator field) {
    if (table_.format_version == 1) {
      field->transform = {kVoid};
    } else {
      spec_.fields.erase(field);
    }
  }

  void Add(const Term& term, const std::optional<std::string>& name, bool name_has_width) {
    const FieldPath source = ResolvePath(schema_, term.column);
    if (Find(term) != spec_.fields.end()) {
      throw Error(ErrorCode::kAlreadyExists, "the table is already partitioned by {}",
                  Spell(DottedName(source), term.transform));
    }
    PartitionField field{
        source.back()->id,
        {},
        name.value_or(DefaultName(DottedName(source), term.transform, name_has_width)),
        term.transform};
    if (const PartitionField* earlier = Earlier(field)) {
      field.id = earlier->id;
      if (!name && name_has_width) field.name = earlier->name;
    } else {
      field.id = FieldId{++last_id_};
    }
    for (PartitionField& other : spec_.fields) {
      if (other.transform.kind == kVoid && other.name == field.name) {
        other.name += fmt::format("_{}", other.id);
      }
    }
    spec_.fields.push_back(std::move(field));
  }

 private:
  // The same field in an earlier spec, whose id must be used again.
  const PartitionField* Earlier(const PartitionField& field) const {
    if (table_.format_version == 1) return nullptr;
    for (const PartitionSpec& spec : table_.specs) {
      for (const PartitionField& other : spec.fields) {
        if (other.source_id == field.source_id && other.transform == field.transform &&
            std::ranges::count(spec_.fields, other.id, &PartitionField::id) == 0) {
          return &other;
        }
      }
    }
    return nullptr;
  }

  const TableMetadata& table_;
  const Schema& schema_;
  PartitionSpec spec_;
  int32_t last_id_;
};

}  // namespace

std::string QuoteName(const std::string& name) {
  const auto is_plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; };
  const bool plain = !name.empty() && std::ranges::all_of(name, is_plain) &&
                     std::isdigit(static_cast<unsigned char>(name[0])) == 0;
  return plain ? name : Quote(name, '`');
}

std::string TermToString(const Schema& schema, FieldId source_id, const Transform& transform) {
  ColumnName name = Names(FindPath(schema.fields, source_id));
  std::ranges::transform(name, name.begin(), QuoteName);
  return Spell(Join(name, "."), transform);
}

Updates EvolveSpec(const TableMetadata& table, const PartitionChange& change) {
  SpecBuilder builder(table, table.schema(), table.spec().fields);
  if (change.drop) {
    const auto dropped = builder.Require(*change.drop);
    if (change.add && builder.Find(*change.add) == dropped) {
      dropped->name = change.name.value_or(dropped->name);
      return {update::AddSpec{builder.spec()}, update::SetDefaultSpec{}};
    }
    builder.Drop(dropped);
  }
  if (change.add) builder.Add(*change.add, change.name, true);
  return {update::AddSpec{builder.spec()}, update::SetDefaultSpec{}};
}

PartitionSpec BuildSpec(const TableMetadata& table, const Schema& schema,
                        const std::vector<Term>& terms) {
  // Version 1 must keep every earlier field in its place: as it was if it is wanted, else as void.
  std::vector<PartitionField> kept;
  if (!table.is_blank() && table.format_version == 1) kept = table.spec().fields;
  for (PartitionField& field : kept) {
    const bool wanted = std::ranges::any_of(terms, [&](const Term& term) {
      return ResolvePath(schema, term.column).back()->id == field.source_id &&
             term.transform == field.transform;
    });
    if (!wanted) field.transform = {kVoid};
  }

  SpecBuilder result(table, schema, kept);
  std::vector<FieldId> timed;
  for (const Term& term : terms) {
    const FieldPath source = ResolvePath(schema, term.column);
    if (term.transform.is_temporal()) {
      if (std::ranges::count(timed, source.back()->id) > 0) {
        throw Invalid("cannot partition by two units of time of {}", DottedName(source));
      }
      timed.push_back(source.back()->id);
    }
    if (result.Find(term) - result.spec().fields.begin() >= std::ssize(kept)) {
      result.Add(term, std::nullopt, false);
    }
  }
  return result.spec();
}

SortOrder BuildSortOrder(const Schema& schema, const std::vector<SortTerm>& terms) {
  SortOrder order;
  for (const SortTerm& term : terms) {
    order.fields.push_back({ResolvePath(schema, term.term.column).back()->id, term.term.transform,
                            term.descending, term.nulls_first});
  }
  return order;
}

Updates ReplaceSortOrder(const TableMetadata& table, const std::vector<SortTerm>& terms) {
  return {update::AddSortOrder{BuildSortOrder(table.schema(), terms)},
          update::SetDefaultSortOrder{}};
}

}  // namespace bergy
