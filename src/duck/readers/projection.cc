#include "duck/readers/projection.h"

#include <algorithm>
#include <duckdb/common/vector_operations/vector_operations.hpp>

#include "duck/readers/int96.h"
#include "duck/readers/variant_column.h"
#include "iceberg/codec/schema_json.h"
#include "iceberg/spec/schema.h"

namespace bergy {
namespace {

using Id = LogicalTypeId;

// Whether the two differ only in what their bits are said to mean. Writers of imported files
// disagree on such labels, and the table's type decides.
bool SameBits(const LogicalType& from, const LogicalType& to) {
  const auto between = [&](Id a, Id b) {
    return (from.id() == a && to.id() == b) || (from.id() == b && to.id() == a);
  };
  return between(Id::TIMESTAMP, Id::TIMESTAMP_TZ) || between(Id::BLOB, Id::VARCHAR) ||
         (from.id() == to.id() &&
          (to.id() == Id::VARCHAR || to.id() == Id::BLOB || to.id() == Id::TIMESTAMP_NS)) ||
         (from.id() == Id::INTEGER && to.id() == Id::DATE) ||
         (from.id() == Id::BIGINT &&
          (to.id() == Id::TIME || to.id() == Id::TIMESTAMP || to.id() == Id::TIMESTAMP_TZ));
}

// Whether DuckDB's cast gives the same value, or else fails.
bool CastsExactly(const LogicalType& from, const LogicalType& to) {
  if (from.id() == Id::DECIMAL && to.id() == Id::DECIMAL) {
    return duckdb::DecimalType::GetScale(from) <= duckdb::DecimalType::GetScale(to);
  }
  return (from.IsIntegral() && (to.IsIntegral() || to.id() == Id::DECIMAL)) ||
         (from.id() == Id::FLOAT && to.id() == Id::DOUBLE) ||
         (from.id() == Id::DATE && (to.id() == Id::TIMESTAMP || to == LogicalType::TIMESTAMP_NS)) ||
         (from.id() == Id::TIME_TZ && to.id() == Id::TIME) ||
         (from.id() == Id::UUID && to.id() == Id::BLOB) ||
         ((from.id() == Id::BLOB || from.id() == Id::VARCHAR) && to.id() == Id::UUID);
}

const MappedField* FindMapped(const NameMapping* mapping, FieldId id) {
  if (mapping == nullptr) return nullptr;
  const auto found = std::ranges::find(*mapping, std::optional(id), &MappedField::id);
  return found == mapping->end() ? nullptr : &*found;
}

// The value of a field that the file lacks. A struct must exist if a partition is made from it.
Literal AbsentValue(const Field& field, const Constants& constants) {
  if (const auto found = constants.find(field.id); found != constants.end()) return found->second;
  const bool holds_constant = std::ranges::any_of(constants, [&](const auto& constant) {
    return !constant.second.is_null() && FindField(field.type.fields, constant.first) != nullptr;
  });
  if (field.type.kind != Type::Kind::kStruct || !holds_constant) return InitialDefault(field);
  Literal::List values;
  for (const Field& child : field.type.fields) values.push_back(AbsentValue(child, constants));
  return Literal(std::move(values));
}

void ConvertInt96(duckdb::Vector& source, duckdb::Vector& target, idx_t count, const Field& field) {
  using duckdb::FlatVector;
  source.Flatten();
  FlatVector::SetSize(target, count);
  const auto* stored = FlatVector::GetData<duckdb::string_t>(source);
  auto* times = FlatVector::GetDataMutable<int64_t>(target);
  for (idx_t row = 0; row < count; ++row) {
    if (FlatVector::IsNull(source, row)) {
      FlatVector::SetNull(target, row, true);
    } else {
      times[row] = ReadInt96({stored[row].GetData(), stored[row].GetSize()}, field);
    }
  }
}

}  // namespace

Projection::Projection(const Field& field, const std::vector<FileColumn>& columns,
                       const Constants& constants, const NameMapping* mapping) {
  const MappedField* mapped = FindMapped(mapping, field.id);
  auto column = std::ranges::find(columns, std::optional(field.id), &FileColumn::id);
  if (column == columns.end() && mapped != nullptr && !constants.contains(field.id)) {
    column = std::ranges::find_if(columns, [&](const FileColumn& candidate) {
      return !candidate.id && std::ranges::count(mapped->names, candidate.name) > 0;
    });
  }
  if (column == columns.end() || field.type.kind == Type::Kind::kUnknown) {
    constant_ = ToDuck(AbsentValue(field, constants), field.type);
    return;
  }
  source_ = column - columns.begin();
  Bind(field, *column, constants, mapped != nullptr ? &mapped->fields : nullptr);
}

void Projection::Bind(const Field& field, const FileColumn& column, const Constants& constants,
                      const NameMapping* mapping) {
  const LogicalType type = ToDuck(field.type);
  if (type.id() == Id::SQLNULL || column.type.id() == Id::SQLNULL) {
    constant_ = duckdb::Value(type);
    return;
  }
  if (field.type.kind == Type::Kind::kVariant) {
    variant_ =
        Within("column " + field.name, [&] { return std::make_shared<VariantColumn>(column); });
    step_ = Step::kVariant;
    return;
  }
  if (column.is_sole_field && type.id() == Id::STRUCT) {
    std::vector<FileColumn> fields = {column};
    fields[0].is_sole_field = false;
    for (const Field& child : field.type.fields) {
      children_.emplace_back(child, fields, constants, mapping);
    }
    step_ = Step::kWrap;
    return;
  }
  if (column.is_int96) {
    if (type.id() != Id::TIMESTAMP && type.id() != Id::TIMESTAMP_TZ &&
        type.id() != Id::TIMESTAMP_NS) {
      throw Corrupt("column {} is a {} in the table, but a timestamp in the file", field.name,
                    SparkTypeName(type));
    }
    int96_ = std::make_shared<Field>(field);
    step_ = Step::kInt96;
    return;
  }
  if (column.is_nanoseconds && type.id() != Id::TIMESTAMP_NS) {
    throw Unsupported("column {} is stored in nanoseconds, which type {} cannot hold", field.name,
                      ToString(field.type));
  }
  if (type.IsNested() && type.id() == column.type.id()) {
    bool exact = type == column.type;
    for (size_t i = 0; i < field.type.fields.size(); ++i) {
      const Field& child = field.type.fields[i];
      if (field.type.kind == Type::Kind::kStruct) {
        children_.emplace_back(child, column.children, constants, mapping);
      } else {
        // An element, key or value is known by its place, whatever it is called.
        const MappedField* mapped = FindMapped(mapping, child.id);
        children_.push_back(Projection());
        children_.back().source_ = i;
        children_.back().Bind(child, column.children.at(i), {},
                              mapped != nullptr ? &mapped->fields : nullptr);
      }
      exact = exact && children_.back().is_exact() && children_.back().source_ == i;
    }
    step_ = exact ? Step::kNone : Step::kNested;
  } else if (type == column.type) {
    step_ = Step::kNone;
  } else if (SameBits(column.type, type)) {
    step_ = Step::kReinterpret;
  } else if (CastsExactly(column.type, type)) {
    step_ = Step::kCast;
  } else if (field.type.is_nested() && field.type.fields.empty()) {
    constant_ = duckdb::Value(type);
  } else {
    throw Corrupt("column {} is a {} in the table, but a {} in the file", field.name,
                  SparkTypeName(type), SparkTypeName(column.type));
  }
}

duckdb::ColumnIndex Projection::Needs(const std::vector<FileColumn>& columns) const {
  duckdb::ColumnIndex needed(source_.value_or(0));
  const FileColumn& column = columns[needed.GetPrimaryIndex()];
  if (step_ != Step::kNested || column.type.id() != Id::STRUCT) return needed;
  for (const Projection& child : children_) {
    if (child.source_) needed.AddChildIndex(child.Needs(column.children));
  }
  return needed;
}

void Projection::Apply(duckdb::Vector* source, duckdb::Vector& target, idx_t count) const {
  switch (step_) {
    case Step::kConstant:
      target.Reference(constant_, duckdb::count_t(count));
      break;
    case Step::kNone:
      target.Reference(*source);
      break;
    case Step::kReinterpret:
      Reinterpret(*source, target, count);
      break;
    case Step::kCast:
      duckdb::FlatVector::SetSize(target, count);
      if (std::string why;
          !duckdb::VectorOperations::DefaultTryCast(*source, target, count, &why)) {
        throw Corrupt("a stored {} does not fit in type {}: {}", SparkTypeName(source->GetType()),
                      SparkTypeName(target.GetType()), why);
      }
      break;
    case Step::kNested:
      ConvertNested(*source, target, count, [&](size_t i, duckdb::Vector& child, idx_t size) {
        const std::optional<size_t> from = children_[i].source_;
        children_[i].Apply(from ? &Child(*source, *from) : nullptr, child, size);
      });
      break;
    case Step::kVariant:
      variant_->Assemble(*source, target, count);
      break;
    case Step::kInt96:
      ConvertInt96(*source, target, count, *int96_);
      break;
    case Step::kWrap:
      duckdb::FlatVector::SetSize(target, count);
      for (size_t i = 0; i < children_.size(); ++i) {
        children_[i].Apply(source, Child(target, i), count);
        Child(target, i).Flatten();
      }
      break;
  }
}

}  // namespace bergy
