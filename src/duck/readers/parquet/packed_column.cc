#include "duck/readers/parquet/packed_column.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <duckdb/common/string_map_set.hpp>
#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <span>
#include <type_traits>

namespace bergy {
namespace {

using duckdb::FlatVector;
using duckdb::string_t;

constexpr size_t kWide = 16;  // bytes of a value that is kept as it is
constexpr idx_t kStep = RowBits::kWordRows;

template <size_t Width>
using Signed = std::conditional_t<
    Width == 1, int8_t,
    std::conditional_t<Width == 2, int16_t, std::conditional_t<Width == 4, int32_t, int64_t>>>;

// Calls `use` with a signed integer of that width.
void WithWidth(size_t width, const auto& use) {
  if (width == 1) return use(Signed<1>{});
  if (width == 2) return use(Signed<2>{});
  if (width == 4) return use(Signed<4>{});
  use(Signed<8>{});
}

size_t WidthOf(const LogicalType& type) { return duckdb::GetTypeIdSize(type.InternalType()); }

// Loops of a fixed length are the ones that the compiler vectorises. So this does up to a step
// more.
template <typename From, typename To>
void AddToEach(const From* __restrict from, To least, idx_t count, To* __restrict out) {
  for (idx_t row = 0; row < count; row += kStep) {
    for (idx_t i = 0; i < kStep; ++i) out[row + i] = static_cast<To>(least + from[row + i]);
  }
}

struct Owner final : duckdb::AuxiliaryDataHolder {
  explicit Owner(std::shared_ptr<const void> owned) : column(std::move(owned)) {}

  std::shared_ptr<const void> column;
};

}  // namespace

class PackedColumn::Builder {
 public:
  Builder(PackedColumn& column, idx_t rows) : column_(column), most_codes_(rows / 2) {
    if (!column.type_.IsNested()) column.data_.reserve((rows + kBlockRows) * WidthOf(column.type_));
  }

  void Add(const duckdb::Vector& vector, idx_t count) {
    vector.ToUnifiedFormat(values_);
    count_ = count;
    block_ = {.start = column_.data_.size()};
    if (column_.type_.IsNested()) {
      column_.nested_.push_back(NewVector(column_.type_, count));
      duckdb::VectorOperations::Copy(vector, column_.nested_.back(), count, 0, 0);
    } else if (column_.type_.InternalType() != duckdb::PhysicalType::VARCHAR) {
      AddFixed();
    } else if (!AddCoded(vector)) {
      AddWide<string_t>([&](const string_t& text) { return Own(text); });
    }
    column_.blocks_.push_back(block_);
  }

 private:
  static constexpr int64_t kNoCode = -1;

  // Calls `take` with each row that is not null and its value, and notes the others.
  template <typename T>
  void ForEachValue(const auto& take) {
    const auto* data = reinterpret_cast<const T*>(values_.data);
    for (idx_t row = 0; row < count_; ++row) {
      if (const idx_t place = values_.sel->get_index(row); values_.validity.RowIsValid(place)) {
        take(row, data[place]);
        continue;
      }
      const idx_t bit = column_.blocks_.size() * kBlockRows + row;
      column_.nulls_.resize(std::max<size_t>(column_.nulls_.size(), bit / kStep + 1));
      column_.nulls_[bit / kStep] |= uint64_t{1} << bit % kStep;
      block_.has_nulls = true;
    }
  }

  // Zeros for the block's rows, and for the rest of their last step.
  template <typename T>
  T* Room() {
    block_.width = sizeof(T);
    column_.data_.resize(block_.start + duckdb::AlignValue<idx_t, kStep>(count_) * sizeof(T));
    return reinterpret_cast<T*>(column_.data_.data() + block_.start);
  }

  template <typename T>
  void AddWide(const auto& keep) {
    ForEachValue<T>([&, out = Room<T>()](idx_t row, const T& value) { out[row] = keep(value); });
  }

  // Whatever its type, a value's bits are taken for an integer.
  void AddFixed() {
    if (WidthOf(column_.type_) == kWide) return AddWide<duckdb::hugeint_t>(std::identity());
    WithWidth(WidthOf(column_.type_), [&]<typename T>(T /*unused*/) {
      AddNumbers([&](const auto& take) { ForEachValue<T>(take); });
    });
  }

  // `each` calls its argument with every row that has a number, and that number.
  void AddNumbers(const auto& each) {
    int64_t least = IntegerRange().greatest;
    int64_t greatest = IntegerRange().least;
    each([&](idx_t /*row*/, int64_t number) {
      least = std::min(least, number);
      greatest = std::max(greatest, number);
    });
    block_.range = {least, greatest};
    const uint64_t span = static_cast<uint64_t>(greatest) - least;
    WithWidth(std::bit_ceil((std::bit_width(span | 1) + 7U) / 8), [&]<typename T>(T /*unused*/) {
      each([least, out = Room<T>()](idx_t row, int64_t number) {
        out[row] = static_cast<T>(static_cast<uint64_t>(number) - least);
      });
    });
  }

  // The decoder gives a vector with no dictionary where a block has rows of two pages.
  bool AddCoded(const duckdb::Vector& vector) {
    const bool has_dictionary = vector.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR;
    if (column_.dictionary_.size() > most_codes_ || !(has_dictionary || follows_dictionary_))
      return false;
    follows_dictionary_ = has_dictionary;
    // A chunk has only one.
    if (has_dictionary) known_.resize(duckdb::DictionaryVector::Child(vector).size(), kNoCode);
    std::vector<int64_t> codes(count_);
    for (idx_t row = 0; row < count_; ++row) {
      const idx_t place = values_.sel->get_index(row);
      if (has_dictionary && known_[place] == kNoCode) known_[place] = CodeAt(place);
      codes[row] = has_dictionary ? known_[place] : CodeAt(place);
    }
    AddNumbers([&](const auto& take) {
      for (idx_t row = 0; row < count_; ++row) take(row, codes[row]);
    });
    return block_.is_coded = true;
  }

  int64_t CodeAt(idx_t place) {
    std::vector<string_t>& dictionary = column_.dictionary_;
    if (!values_.validity.RowIsValid(place)) {
      if (!column_.null_code_.IsValid()) {
        column_.null_code_ = dictionary.size();
        dictionary.emplace_back("");
      }
      return static_cast<int64_t>(column_.null_code_.GetIndex());
    }
    const string_t& text = duckdb::UnifiedVectorFormat::GetData<string_t>(values_)[place];
    if (const auto found = codes_.find(text); found != codes_.end()) return found->second;
    dictionary.push_back(Own(text));
    return codes_[dictionary.back()] = std::ssize(dictionary) - 1;
  }

  string_t Own(const string_t& text) {
    constexpr size_t kMostSpare = 64 << 10;
    if (text.IsInlined()) return text;
    std::vector<std::vector<char>>& texts = column_.texts_;
    if (texts.empty() || texts.back().capacity() - texts.back().size() < text.GetSize()) {
      const size_t usual = texts.empty() ? 0 : std::min(2 * texts.back().capacity(), kMostSpare);
      texts.emplace_back().reserve(std::max<size_t>(usual, text.GetSize()));
    }
    const auto copy =
        texts.back().insert(texts.back().end(), text.GetData(), text.GetData() + text.GetSize());
    return {&*copy, static_cast<uint32_t>(text.GetSize())};
  }

  PackedColumn& column_;
  size_t most_codes_;
  duckdb::UnifiedVectorFormat values_;
  idx_t count_ = 0;
  Block block_;
  bool follows_dictionary_ = false;
  std::vector<int64_t> known_;  // the codes of the values in the decoder's dictionary
  duckdb::string_map_t<int64_t> codes_;
};

PackedColumn::PackedColumn(const LogicalType& type, idx_t rows, const Source& next,
                           int64_t most_bytes)
    : type_(type) {
  static std::atomic<uint64_t> made = 0;
  Builder builder(*this, rows);
  while (rows_ < rows && bytes() <= most_bytes) {
    const idx_t count = std::min(kBlockRows, rows - rows_);
    builder.Add(next(count), count);
    rows_ += count;
  }
  // For the last step of a read that starts within a block.
  data_.resize(data_.size() + kStep * sizeof(uint64_t));
  data_.shrink_to_fit();
  dictionary_.shrink_to_fit();
  dictionary_id_ = "packed " + std::to_string(++made);
}

int64_t PackedColumn::bytes() const {
  size_t bytes = sizeof(*this) + blocks_.capacity() * sizeof(Block) + data_.size() +
                 nulls_.capacity() * sizeof(uint64_t) + dictionary_.capacity() * kWide;
  for (const std::vector<char>& text : texts_) bytes += text.capacity();
  for (const duckdb::Vector& block : nested_) bytes += block.GetAllocationSize();
  return static_cast<int64_t>(bytes);
}

duckdb::buffer_ptr<duckdb::DictionaryEntry> PackedColumn::NewDictionary() const {
  if (dictionary_.empty()) return nullptr;
  auto* const data = const_cast<string_t*>(dictionary_.data());
  auto entry = duckdb::make_buffer<duckdb::DictionaryEntry>(
      duckdb::Vector(type_, duckdb::data_ptr_cast(data), dictionary_.size()));
  entry->id = dictionary_id_;
  entry->data.AddAuxiliaryData(duckdb::make_uniq<Owner>(shared_from_this()));
  duckdb::ValidityMask& validity = FlatVector::ValidityMutable(entry->data);
  validity.Reset(dictionary_.size());
  if (null_code_.IsValid()) validity.SetInvalid(null_code_.GetIndex());
  return entry;
}

void PackedColumn::WithDistances(RowRange rows, const auto& use) const {
  const Block& block = BlockOf(rows);
  WithWidth(block.width, [&]<typename T>(T /*unused*/) {
    use(reinterpret_cast<const std::make_unsigned_t<T>*>(data_.data() + block.start) +
        rows.first % kBlockRows);
  });
}

void PackedColumn::KeepWithin(RowRange rows, IntegerRange range, RowBits& bits) const {
  const Block& block = BlockOf(rows);
  const int64_t least = std::max(range.least, block.range.least);
  const int64_t greatest = std::min(range.greatest, block.range.greatest);
  if (least > greatest) {
    bits = RowBits(0);
    return;
  }
  if (block.has_nulls) bits.Drop(nulls_, rows.first);
  if (least == block.range.least && greatest == block.range.greatest) return;
  WithDistances(rows, [&]<typename T>(const T* distances) {
    const auto start = static_cast<T>(static_cast<uint64_t>(least) - block.range.least);
    const auto span = static_cast<T>(static_cast<uint64_t>(greatest) - least);
    bits.Keep([=](idx_t row) { return static_cast<T>(distances[row] - start) <= span; });
  });
}

void PackedColumn::KeepCodes(RowRange rows, const std::vector<uint8_t>& passes,
                             RowBits& bits) const {
  const uint8_t* const from_least = passes.data() + BlockOf(rows).range.least;
  WithDistances(rows, [&, last = rows.size() - 1](const auto* distances) {
    bits.Keep([=](idx_t row) { return from_least[distances[std::min(row, last)]]; });
  });
}

void PackedColumn::ReadNumbers(RowRange rows, const duckdb::sel_t* chosen, idx_t count,
                               auto* out) const {
  using To = std::remove_pointer_t<decltype(out)>;
  const auto least = static_cast<To>(BlockOf(rows).range.least);
  WithDistances(rows, [=](const auto* distances) {
    if (chosen == nullptr) return AddToEach(distances, least, count, out);
    for (idx_t i = 0; i < count; ++i) out[i] = static_cast<To>(least + distances[chosen[i]]);
  });
}

void PackedColumn::ReadCodes(RowRange rows, const duckdb::SelectionVector& chosen, idx_t count,
                             duckdb::SelectionVector& codes) const {
  ReadNumbers(rows, chosen.data(), count, codes.data());
}

void PackedColumn::ReadValues(RowRange rows, const duckdb::SelectionVector& chosen, idx_t count,
                              duckdb::Vector& flat) const {
  if (type_.IsNested()) {
    const idx_t first = rows.first % kBlockRows;
    const duckdb::Vector block(nested_[rows.first / kBlockRows], first, first + rows.size());
    FlatVector::SetSize(flat, count);
    return duckdb::VectorOperations::Copy(block, flat, chosen, count, 0, 0);
  }
  const Block& block = BlockOf(rows);
  duckdb::data_t* const out = FlatVector::GetDataMutable(flat);
  if (block.width == kWide) {
    const char* const values = data_.data() + block.start + rows.first % kBlockRows * kWide;
    if (!chosen.IsSet()) std::memcpy(out, values, count * kWide);
    for (idx_t i = 0; chosen.IsSet() && i < count; ++i)
      std::memcpy(out + i * kWide, values + chosen[i] * kWide, kWide);
    if (!texts_.empty()) flat.AddAuxiliaryData(duckdb::make_uniq<Owner>(shared_from_this()));
  } else {
    WithWidth(WidthOf(type_), [&]<typename T>(T /*unused*/) {
      ReadNumbers(rows, chosen.data(), count, reinterpret_cast<std::make_unsigned_t<T>*>(out));
    });
  }
  FlatVector::SetSize(flat, count);
  if (!block.has_nulls) return;

  RowBits valid(rows.size());
  valid.Drop(nulls_, rows.first);
  duckdb::ValidityMask& validity = FlatVector::ValidityMutable(flat);
  validity.Initialize(kBlockRows);
  valid.CopyTo(chosen, count, validity.GetData());
}

}  // namespace bergy
