// Shows DuckDB's vectors to typed kernels, without copying those of numbers and text.

#include "duck/functions/kernels.h"

#include <duckdb/common/vector/dictionary_vector.hpp>

#include "duck/spark_values.h"

namespace bergy {
namespace {

using duckdb::FlatVector;
using duckdb::PhysicalType;
using duckdb::string_t;
using duckdb::Vector;
using duckdb::VectorType;
using spark::Form;

static_assert(sizeof(string_t) == 16 && string_t::INLINE_LENGTH == 12);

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
    default:
      return Form::kBoxed;
  }
}

class VectorResults final : public spark::Results {
 public:
  explicit VectorResults(Vector& flat) : flat_(flat) {
    form = FormOf(flat.GetType());
    if (form != Form::kBoxed) numbers = FlatVector::GetDataMutable(flat);
  }

  void Set(size_t row, const Literal& value) override { WriteValue(value, flat_, row); }

  void SetText(size_t row, std::string_view text) override {
    if (form != Form::kText) return Set(row, text);
    static_cast<string_t*>(numbers)[row] = Kept(flat_, text);
  }

  void SetTexts(size_t row, std::span<const std::string_view> texts) override {
    idx_t end = duckdb::ListVector::GetListSize(flat_);
    duckdb::ListVector::Reserve(flat_, end + texts.size());
    duckdb::ListVector::SetListSize(flat_, end + texts.size());
    FlatVector::GetDataMutable<duckdb::list_entry_t>(flat_)[row] = {end, texts.size()};
    Vector& elements = duckdb::ListVector::GetChildMutable(flat_);
    for (const std::string_view text : texts)
      FlatVector::GetDataMutable<string_t>(elements)[end++] = Kept(elements, text);
  }

 private:
  static string_t Kept(Vector& owner, std::string_view text) {
    return duckdb::StringVector::AddStringOrBlob(owner, text.data(), text.size());
  }

  Vector& flat_;
};

void RunOnVectors(const spark::Function& function, spark::Call& call,
                  std::span<const Vector* const> arguments, idx_t size, Vector& result) {
  const ColumnViews views(function, arguments, size);
  VectorResults results(result);
  spark::RunOnColumns(function, call, views.columns(), size, results);
}

// Only the entries that the rows use are computed, since the function may fail on another.
void RunOnDictionary(const spark::Function& function, spark::Call& call,
                     std::vector<const Vector*> arguments, size_t varying, idx_t size,
                     Vector& result) {
  const Vector& dictionary = *arguments[varying];
  const duckdb::SelectionVector& entries = duckdb::DictionaryVector::SelVector(dictionary);
  std::vector<uint32_t> ranks(duckdb::DictionaryVector::DictionarySize(dictionary).GetIndex());
  duckdb::SelectionVector used(size);
  duckdb::SelectionVector answers(size);
  uint32_t count = 0;
  for (idx_t row = 0; row < size; ++row) {
    uint32_t& rank = ranks[entries.get_index(row)];
    if (rank == 0) {
      used.set_index(count, entries.get_index(row));
      rank = ++count;
    }
    answers.set_index(row, rank - 1);
  }
  const Vector distinct(duckdb::DictionaryVector::Child(dictionary), used, count);
  arguments[varying] = &distinct;
  Vector computed(result.GetType(), count);
  RunOnVectors(function, call, arguments, count, computed);
  FlatVector::SetSize(computed, count);
  result.Slice(computed, answers, size);
}

bool IsSmallDictionary(const Vector& vector, idx_t rows) {
  if (vector.GetVectorType() != VectorType::DICTIONARY_VECTOR) return false;
  const duckdb::optional_idx size = duckdb::DictionaryVector::DictionarySize(vector);
  return size.IsValid() && size.GetIndex() * 2 <= rows;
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
                         idx_t size)
    : backings_(arguments.size()) {
  columns_.reserve(arguments.size());
  for (size_t i = 0; i < arguments.size(); ++i) {
    const bool is_boxed = i < 32 && (function.kernel.boxed >> i & 1) != 0;
    columns_.push_back(View(*arguments[i], size, is_boxed, backings_[i]));
  }
}

spark::Column ColumnViews::View(const Vector& vector, idx_t size, bool is_boxed, Backing& backing) {
  const Form form = is_boxed ? Form::kBoxed : FormOf(vector.GetType());
  if (form != Form::kBoxed) {
    duckdb::UnifiedVectorFormat& format = backing.format;
    vector.ToUnifiedFormat(format);
    return {form, format.data, format.sel->data(), format.validity.GetData()};
  }
  const bool is_constant = vector.GetVectorType() == VectorType::CONSTANT_VECTOR;
  const ValueReader reader(vector);
  for (idx_t row = 0; row < (is_constant ? 1 : size); ++row)
    backing.boxed.push_back(reader.At(row));
  return {form, backing.boxed.data(),
          is_constant ? duckdb::ConstantVector::ZeroSelectionVector()->data() : nullptr};
}

void RunKernel(const spark::Function& function, spark::Call& call, duckdb::DataChunk& input,
               size_t first_argument, Vector& result) {
  const idx_t size = input.size();
  std::vector<const Vector*> arguments;
  std::vector<size_t> varying;
  for (size_t i = first_argument; i < input.ColumnCount(); ++i) {
    if (input.data[i].GetVectorType() != VectorType::CONSTANT_VECTOR)
      varying.push_back(arguments.size());
    arguments.push_back(&input.data[i]);
  }
  // Where all are constant, DuckDB itself asks for just one row.
  if (!function.is_random && varying.size() == 1 && IsSmallDictionary(*arguments[varying[0]], size))
    return RunOnDictionary(function, call, std::move(arguments), varying[0], size, result);
  RunOnVectors(function, call, arguments, size, result);
}

}  // namespace bergy
