// Shows DuckDB's vectors to typed kernels, in place but for those of a few rare types.

#include "duck/functions/kernels.h"

#include <algorithm>
#include <duckdb/common/vector/string_vector.hpp>
#include <list>
#include <optional>

#include "base/calendar.h"
#include "duck/spark_values.h"
#include "spark/types/packed_interval.h"

namespace bergy {
namespace {

using duckdb::FlatVector;
using duckdb::PhysicalType;
using duckdb::string_t;
using duckdb::Vector;
using duckdb::VectorType;
using spark::Form;

static_assert(sizeof(string_t) == sizeof(spark::TextCell) &&
              string_t::INLINE_LENGTH == spark::TextCell::kInline &&
              sizeof(duckdb::list_entry_t) == sizeof(spark::ListCell) &&
              sizeof(duckdb::interval_t) == sizeof(spark::PackedInterval));

Form FormOf(const LogicalType& type) {
  if (type.id() == LogicalTypeId::UUID || type.id() == LogicalTypeId::SQLNULL) return Form::kBoxed;
  switch (type.InternalType()) {
    case PhysicalType::BOOL:
      return Form::kBoolean;
    case PhysicalType::INT8:
      return Form::kInt8;
    case PhysicalType::INT16:
      return Form::kInt16;
    case PhysicalType::INT32:
      return Form::kInt32;
    case PhysicalType::INT64:
      return Form::kInt64;
    case PhysicalType::INT128:
      return Form::kInt128;
    case PhysicalType::FLOAT:
      return Form::kFloat;
    case PhysicalType::DOUBLE:
      return Form::kDouble;
    case PhysicalType::VARCHAR:
      return Form::kText;
    case PhysicalType::LIST:
      return Form::kList;
    case PhysicalType::STRUCT:
      return Form::kStruct;
    default:
      return Form::kBoxed;
  }
}

// An array's elements, a map's keys and values, or a struct's fields.
std::vector<const Vector*> Children(const Vector& vector) {
  const PhysicalType kind = vector.GetType().InternalType();
  std::vector<const Vector*> children;
  if (kind == PhysicalType::LIST) {
    const Vector& elements = duckdb::ListVector::GetChild(vector);
    if (vector.GetType().id() == LogicalTypeId::MAP) return Children(elements);
    children.push_back(&elements);
  } else if (kind == PhysicalType::STRUCT) {
    for (const Vector& field : duckdb::StructVector::GetEntries(vector)) children.push_back(&field);
  }
  return children;
}

bool IsPlain(const Vector& vector) {
  return FormOf(vector.GetType()) != Form::kBoxed &&
         std::ranges::all_of(Children(vector), [](const Vector* child) { return IsPlain(*child); });
}

// An interval that is a number of months or of microseconds.
bool IsAmount(const LogicalType& type) {
  return type.id() == LogicalTypeId::INTERVAL && type.HasAlias();
}

void StoreIntervals(const Vector& amounts, idx_t size, bool in_months, Vector& result) {
  const auto* from = FlatVector::GetData<int64_t>(amounts);
  auto* to = FlatVector::GetDataMutable<duckdb::interval_t>(result);
  for (idx_t row = 0; row < size; ++row) {
    const auto whole = static_cast<int32_t>(in_months ? from[row] : from[row] / kMicrosPerDay);
    to[row] = in_months ? duckdb::interval_t{whole, 0, 0}
                        : duckdb::interval_t{0, whole, from[row] % kMicrosPerDay};
  }
  FlatVector::SetValidity(result, FlatVector::Validity(amounts));
}

void HoldText(Vector& holder, const Vector& vector) {
  if (FormOf(vector.GetType()) == Form::kText) holder.AddHeapReference(vector);
  for (const Vector* child : Children(vector)) HoldText(holder, *child);
}

class VectorResults final : public spark::Results {
 public:
  // `heap` is a vector of text, and may be `flat` itself.
  VectorResults(Vector& flat, Vector& heap) : flat_(flat), heap_(heap) {
    form = FormOf(flat.GetType());
    if (form <= Form::kList) values = FlatVector::GetDataMutable(flat);
  }

  void Set(size_t row, const Literal& value) override { WriteValue(value, flat_, row); }

  void SetNulls(const uint64_t* present, size_t size) override {
    if (form >= Form::kStruct) {
      for (size_t row = 0; row < size; ++row) {
        if ((present[row / 64] >> row % 64 & 1) == 0) FlatVector::SetNull(flat_, row, true);
      }
      return;
    }
    duckdb::ValidityMask& validity = FlatVector::ValidityMutable(flat_);
    validity.EnsureWritable();
    for (size_t word = 0; word * 64 < size; ++word) validity.GetData()[word] &= present[word];
  }

  char* Allocate(size_t size) override {
    return duckdb::char_ptr_cast(duckdb::StringVector::GetStringAllocator(heap_).Allocate(size));
  }

  Results& Child(size_t index, size_t size) override {
    if (form == Form::kList) {
      duckdb::ListVector::Reserve(flat_, size);
      duckdb::ListVector::SetListSize(flat_, size);
    }
    Vector& child = form == Form::kList ? duckdb::ListVector::GetChildMutable(flat_)
                                        : duckdb::StructVector::GetEntries(flat_)[index];
    return children_.emplace_back(child, heap_);
  }

  void HoldHeap() {
    if (form == Form::kText && &flat_ != &heap_) flat_.AddHeapReference(heap_);
    for (VectorResults& child : children_) child.HoldHeap();
  }

 private:
  Vector& flat_;
  Vector& heap_;
  std::list<VectorResults> children_;
};

void RunKernel(const spark::Function& function, spark::Call& call,
               std::span<const Vector* const> arguments, idx_t size, Vector& result) {
  const ColumnViews views(function, arguments, size);
  const Form form = FormOf(result.GetType());
  std::optional<Vector> own_heap;
  Vector& heap = form == Form::kText ? result : own_heap.emplace(LogicalType::BLOB, 1);
  VectorResults results(result, heap);
  if (call.result.kind == spark::Kind::kCalendar) {
    results.form = Form::kInt128;
    results.values = FlatVector::GetDataMutable(result);
  }
  spark::RunOnColumns(function, call, views.columns(), size, results);
  if (form < Form::kText) return;
  for (const Vector* argument : arguments) HoldText(heap, *argument);
  results.HoldHeap();
}

void RunBoxed(const spark::Function& function, spark::Call& call,
              std::span<const Vector* const> arguments, idx_t size, Vector& result) {
  std::vector<std::pair<Literal*, ValueReader>> varying;
  varying.reserve(call.size());
  for (size_t i = 0; i < call.size(); ++i) {
    if (arguments[i]->GetVectorType() == VectorType::CONSTANT_VECTOR) {
      call.values[i] = ValueReader(*arguments[i]).At(0);
    } else {
      varying.emplace_back(&call.values[i], ValueReader(*arguments[i]));
    }
  }
  for (idx_t row = 0; row < size; ++row) {
    for (const auto& [value, reader] : varying) *value = reader.At(row);
    WriteValue(spark::Run(function, call), result, row);
  }
}

}  // namespace

spark::Call CallFor(const bound::Node& node, const spark::Zone& zone) {
  spark::Call call;
  for (const bound::Expr& operand : node.operands) {
    const auto* constant = operand->If<bound::Constant>();
    call.values.push_back(constant != nullptr ? constant->value : Literal());
    call.types.push_back(operand->type);
  }
  call.result = node.type;
  call.zone = zone;
  return call;
}

ColumnViews::ColumnViews(const spark::Function& function, std::span<const Vector* const> arguments,
                         idx_t size) {
  columns_.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const Vector& vector = *arguments[i];
    const bool is_boxed = i < 32 && (function.kernel.boxed >> i & 1) != 0;
    columns_.push_back(!is_boxed && IsPlain(vector) ? InPlace(vector)
                                                    : Copied(vector, size, is_boxed));
  }
}

spark::Column ColumnViews::InPlace(const Vector& vector) {
  Backing& backing = backings_.emplace_back();
  duckdb::UnifiedVectorFormat& format = backing.format;
  vector.ToUnifiedFormat(format);
  spark::Column column{FormOf(vector.GetType()), format.data, format.sel->data(),
                       format.validity.GetData(),
                       vector.GetVectorType() == VectorType::CONSTANT_VECTOR};
  if (column.form < Form::kList) return column;
  for (const Vector* child : Children(vector)) backing.children.push_back(InPlace(*child));
  backing.parts = {static_cast<const spark::ListCell*>(column.values), backing.children};
  column.values = &backing.parts;
  return column;
}

spark::Column ColumnViews::Copied(const Vector& vector, idx_t size, bool is_boxed) {
  Backing& backing = backings_.emplace_back();
  spark::Column column;
  if (vector.GetVectorType() == VectorType::CONSTANT_VECTOR) {
    column.is_constant = true;
    column.positions = duckdb::ConstantVector::ZeroSelectionVector()->data();
    size = 1;
  }
  if (duckdb::UnifiedVectorFormat& format = backing.format;
      !is_boxed && vector.GetType().id() == LogicalTypeId::INTERVAL) {
    vector.ToUnifiedFormat(format);
    if (format.sel->data() == nullptr || format.validity.GetData() == nullptr) {
      const bool is_amount = IsAmount(vector.GetType());
      backing.amounts.resize(is_amount ? size : 3 * size);
      int64_t* const numbers = backing.amounts.data();
      for (idx_t row = 0; row < size; ++row) {
        if (!format.validity.RowIsValid(row)) continue;
        const auto span =
            spark::LoadAt<duckdb::interval_t>(format.data, format.sel->get_index(row));
        if (is_amount) {
          numbers[row] = span.months + span.days * kMicrosPerDay + span.micros;
        } else {
          numbers[row] = span.months;
          numbers[size + row] = span.days;
          numbers[2 * size + row] = span.micros;
        }
      }
      column = {Form::kInt64, numbers, column.positions, format.validity.GetData(),
                column.is_constant};
      if (is_amount) return column;
      // Any other interval is shown as a struct of its months, days and microseconds.
      for (idx_t i = 0; i < 3; ++i) backing.children.push_back({Form::kInt64, numbers + i * size});
      backing.parts.children = backing.children;
      column.form = Form::kStruct;
      column.values = &backing.parts;
      return column;
    }
  }
  const ValueReader reader(vector);
  backing.boxed.reserve(size);
  for (idx_t row = 0; row < size; ++row) backing.boxed.push_back(reader.At(row));
  column.values = backing.boxed.data();
  return column;
}

void RunOnVectors(const spark::Function& function, spark::Call& call,
                  std::span<const Vector* const> arguments, idx_t size, Vector& result) {
  if (function.kernel.loop == nullptr) {
    RunBoxed(function, call, arguments, size, result);
  } else if (IsAmount(result.GetType())) {
    Vector amounts(LogicalType::BIGINT, size);
    RunKernel(function, call, arguments, size, amounts);
    StoreIntervals(amounts, size, call.result.kind == spark::Kind::kMonths, result);
  } else {
    RunKernel(function, call, arguments, size, result);
  }
  FlatVector::SetSize(result, size);
}

std::vector<const Vector*> ArgumentVectors(const duckdb::DataChunk& input) {
  std::vector<const Vector*> arguments;
  for (size_t i = 1; i < input.ColumnCount(); ++i) arguments.push_back(&input.data[i]);
  return arguments;
}

}  // namespace bergy
