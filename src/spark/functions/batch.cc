#include "spark/functions/batch.h"

#include <algorithm>
#include <bit>
#include <deque>
#include <new>
#include <string>
#include <utility>

#include "base/error.h"
#include "spark/functions/nested/items.h"
#include "spark/types/packed_interval.h"

namespace bergy::spark {
namespace {

class BoxedResult final : public Results {
 public:
  void Set(size_t /*row*/, const Literal& value) override { value_ = value; }
  void SetNulls(const uint64_t* /*present*/, size_t /*size*/) override {}
  char* Allocate(size_t size) override { return blocks_.emplace_back(size, '\0').data(); }
  Results& Child(size_t /*index*/, size_t /*size*/) override { return *this; }

  Literal Take() { return std::move(value_); }

 private:
  Literal value_;
  std::deque<std::string> blocks_;
};

// The memory of the last list writer on this thread, unless it was large.
constexpr size_t kMostSpareItems = size_t{1} << 16;
thread_local std::vector<Item> spare_items;

bool IsNumber(Form form) { return form <= Form::kDouble; }

// Calls `work` with a number of this form.
template <typename Work>
void WithNumber(Form form, const Work& work) {
  switch (form) {
    case Form::kBoolean:
    case Form::kInt8:
      return work(int8_t{});
    case Form::kInt16:
      return work(int16_t{});
    case Form::kInt32:
      return work(int32_t{});
    case Form::kInt64:
      return work(int64_t{});
    case Form::kInt128:
      return work(Int128{});
    case Form::kFloat:
      return work(float{});
    default:
      return work(double{});
  }
}

size_t WidthOf(Form form) {
  static_assert(sizeof(TextCell) == 16 && sizeof(ListCell) == 16 && sizeof(Item) == 16);
  size_t width = 16;
  if (IsNumber(form)) WithNumber(form, [&](auto number) { width = sizeof number; });
  return width;
}

// In blocks of a fixed size, which the compiler makes vector instructions of.
template <typename Make>
void Fill(void* to, size_t size, const Make make) {
  constexpr size_t kBlock = 16;
  size_t row = 0;
  for (; row + kBlock <= size; row += kBlock) {
#pragma GCC ivdep
    for (size_t i = 0; i < kBlock; ++i) StoreAt(to, row + i, make(row + i));
  }
  for (; row < size; ++row) StoreAt(to, row, make(row));
}

template <typename To>
void Convert(const Column& from, size_t size, void* to) {
  const auto one = [&](size_t at) { return from.IsNull(at) ? To{} : from.Number<To>(at); };
  if (from.is_constant) return Fill(to, size, [value = one(0)](size_t) { return value; });
  if (!IsNumber(from.form))
    return Fill(to, size, [&](size_t row) { return one(from.Position(row)); });
  WithNumber(from.form, [&, values = from.values, at = from.positions]<typename From>(From) {
    if constexpr (std::is_floating_point_v<From> && !std::is_floating_point_v<To>) {
      throw Unsupported("a function that takes an integer was given another type");
    } else if (at == nullptr) {
      Fill(to, size, [=](size_t row) { return static_cast<To>(LoadAt<From>(values, row)); });
    } else {
      Fill(to, size, [=](size_t row) { return static_cast<To>(LoadAt<From>(values, at[row])); });
    }
  });
}

void Convert(const Column& from, size_t size, Form form, void* to) {
  WithNumber(form, [&]<typename To>(To) { Convert<To>(from, size, to); });
}

}  // namespace

void TextWriter::Grow(size_t more) {
  constexpr size_t kLargestBlock = size_t{1} << 16;
  const std::string_view written = *this;
  if (more > UINT32_MAX - written.size()) throw std::bad_alloc();
  const size_t size = std::min<size_t>(std::max(block_, 2 * written.size() + more), UINT32_MAX);
  block_ = std::min(2 * block_, kLargestBlock);
  start_ = results_.Allocate(size);
  at_ = std::ranges::copy(written, start_).out;
  end_ = start_ + size;
}

void ListWriter::Grow(size_t more) {
  const size_t first = start_ - all_.data();
  const size_t used = at_ - all_.data();
  if (all_.empty()) all_.swap(spare_items);
  if (all_.size() < used + more) all_.resize(2 * used + more);
  start_ = all_.data() + first;
  at_ = all_.data() + used;
  end_ = all_.data() + all_.size();
}

Batch::Batch(const Function& function, Call& of, std::span<const Column> given, size_t rows,
             Results& results)
    : CallColumns{of, given, function.nulls == Nulls::kSeen},
      text(results),
      size_(rows),
      results_(results),
      is_null_on_error_(function.nulls == Nulls::kAlsoOnError),
      present_(rows / 64 + 1, ~uint64_t{0}) {
  for (size_t i = 0; i < columns.size() && !sees_nulls; ++i) Require(i);
}

void Batch::Require(size_t argument) {
  const Column& column = columns[argument];
  if (column.validity == nullptr && column.form != Form::kBoxed) return;
  if (column.is_constant && !column.IsNull(0)) return;
  for (size_t first = 0; first < size_; first += 64) {
    const size_t count = std::min<size_t>(64, size_ - first);
    uint64_t nulls = 0;
    if (column.validity != nullptr && column.positions == nullptr) {
      nulls = ~column.validity[first / 64] & ~uint64_t{0} >> (64 - count);
    } else {
      for (size_t i = count; i-- > 0;)
        nulls = 2 * nulls + (column.IsNull(column.Position(first + i)) ? 1 : 0);
    }
    present_[first / 64] &= ~nulls;
    has_nulls_ = has_nulls_ || nulls != 0;
  }
}

void* Batch::Scratch(size_t bytes) {
  return scratch_.emplace_back(std::make_unique_for_overwrite<char[]>(bytes)).get();
}

const void* Batch::Numbers(size_t argument, Form form) {
  const Column& column = columns[argument];
  if (column.form == form && column.positions == nullptr) return column.values;
  void* numbers = Scratch(size_ * WidthOf(form));
  Convert(column, size_, form, numbers);
  return numbers;
}

Batch::Rows Batch::NextRows(size_t row) const {
  if (!has_nulls_) return {row, size_};
  const auto next = [&](size_t from, uint64_t flip) {
    for (; from < size_; from = (from | 63) + 1) {
      if (const uint64_t bits = (present_[from / 64] ^ flip) >> from % 64; bits != 0)
        return std::min(from + std::countr_zero(bits), size_);
    }
    return size_;
  };
  const size_t first = next(row, 0);
  return {first, next(first, ~uint64_t{0})};
}

void* Batch::Output(Form form) {
  output_form_ = form;
  if (form == results_.form && form < Form::kList) return output_ = results_.values;
  output_ = Scratch(size_ * WidthOf(form));
  // The rows that are NULL are converted too.
  return std::memset(output_, 0, size_ * WidthOf(form));
}

void Batch::Drop(size_t row) {
  SetNull(row);
  text.Clear();
  list.Truncate(0);
  list.is_null_ = false;
}

void Batch::Recover(size_t row, const Error& error) {
  if (!is_null_on_error_ || error.code() != ErrorCode::kInvalid) throw;
  Drop(row);
}

void Batch::StoreItems(const Item* items, size_t step, size_t size, const DataType& type,
                       Results& to) {
  std::vector<uint64_t> present;
  const auto each = [&](const auto& store) {
    for (size_t i = 0; i < size; ++i) {
      if (const Item& item = items[i * step]; !item.is_null()) {
        store(i, item);
      } else {
        if (present.empty()) present.assign(size / 64 + 1, ~uint64_t{0});
        present[i / 64] &= ~(uint64_t{1} << i % 64);
      }
    }
  };
  if (to.form == Form::kList || to.form == Form::kStruct) {
    each([](size_t /*i*/, const Item& /*item*/) {});
    StoreNested(items, step, size, type, to);
  } else if (IsNumber(to.form) && !type.is_nested() && type.kind != Kind::kCalendar) {
    WithNumber(to.form, [&, values = to.values]<typename T>(T) {
      each([=](size_t i, const Item& item) {
        if constexpr (std::is_floating_point_v<T>) {
          StoreAt(values, i, static_cast<T>(item.real()));
        } else {
          StoreAt(values, i, static_cast<T>(item.unscaled()));
        }
      });
    });
  } else if (to.form == Form::kText) {
    const bool lasts =
        list.kept_.empty() && std::ranges::count(columns, Form::kBoxed, &Column::form) == 0;
    each([&, cells = static_cast<TextCell*>(to.values)](size_t i, const Item& item) {
      cells[i].Set(lasts ? item.text() : text.Keep(item.text()));
    });
  } else {
    each([&](size_t i, const Item& item) { to.Set(i, Boxed(item, type)); });
  }
  if (!present.empty()) to.SetNulls(present.data(), size);
}

void Batch::StoreNested(const Item* items, size_t step, size_t size, const DataType& type,
                        Results& to) {
  const size_t width = type.children.size();
  std::vector<Item> parts;
  for (size_t i = 0; i < size; ++i) {
    const Item& item = items[i * step];
    const size_t first = parts.size();
    if (type.kind == Kind::kArray && !item.is_null()) {
      const ListView elements = item.list();
      parts.resize(first + elements.size());
      ForEachItem(elements, [&](int64_t j, Item element) { parts[first + j] = element; });
    } else if (!item.is_null()) {
      for (size_t j = 0, count = item.parts(); j < count; ++j) parts.push_back(item.part(j));
    }
    if (to.form == Form::kStruct) {
      parts.resize(first + width);
    } else {
      StoreAt(to.values, i, ListCell{first >> (width - 1), (parts.size() - first) >> (width - 1)});
    }
  }
  StoreFields(parts, type, type.kind == Kind::kMap ? to.Child(0, parts.size() / 2) : to);
}

// The type's children take the items in turn.
void Batch::StoreFields(std::span<const Item> items, const DataType& type, Results& to) {
  const size_t width = type.children.size();
  for (size_t i = 0; i < width; ++i) {
    StoreItems(items.data() + (items.empty() ? 0 : i), width, items.size() / width,
               type.children[i], to.Child(i, items.size() / width));
  }
}

void Batch::StoreLists() {
  const DataType& type = list.has_fields_ ? call.result.children[0] : call.result;
  const size_t width = type.children.size();
  const auto* cells = static_cast<const ListCell*>(output_);
  const std::span<const Item> items(list.all_.data(), list.at_);
  if (results_.form == Form::kList) {
    for (size_t row = 0; row < size_; ++row) {
      const auto each = [&](uint64_t count) {
        return width <= 2 ? count >> (width - 1) : count / width;
      };
      StoreAt(results_.values, row, ListCell{each(cells[row].first), each(cells[row].size)});
    }
    const bool has_structs = type.kind != Kind::kArray;
    return StoreFields(items, type,
                       has_structs ? results_.Child(0, items.size() / width) : results_);
  }
  if (results_.form == Form::kStruct) {
    std::vector<Item> fields(size_ * width);
    for (size_t row = 0; row < size_; ++row)
      std::ranges::copy(items.subspan(cells[row].first, cells[row].size),
                        fields.data() + row * width);
    return StoreFields(fields, type, results_);
  }
  for (size_t row = 0; row < size_; ++row) {
    if (!IsPresent(row)) continue;
    Literal::List all;
    Literal::List structs;
    for (size_t i = 0; i < cells[row].size; ++i) {
      all.push_back(Boxed(items[cells[row].first + i], type.children[i % width]));
      if (list.has_fields_ && all.size() == width) structs.emplace_back(std::exchange(all, {}));
    }
    results_.Set(row, Literal(std::move(list.has_fields_ ? structs : all)));
  }
}

void Batch::Finish() {
  if (output_ == nullptr || output_ == results_.values) {
    // They are in place.
  } else if (output_form_ == Form::kList) {
    StoreLists();
  } else if (output_form_ == Form::kBoxed) {
    StoreItems(static_cast<const Item*>(output_), 1, size_, call.result, results_);
  } else if (const Column computed{output_form_, output_}; IsNumber(results_.form)) {
    Convert(computed, size_, results_.form, results_.values);
  } else {
    for (size_t row = 0; row < size_; ++row) {
      if (IsPresent(row)) results_.Set(row, Boxed(computed.ItemAt(row), call.result));
    }
  }
  if (has_nulls_) results_.SetNulls(present_.data(), size_);
  if (!list.all_.empty() && list.all_.size() <= kMostSpareItems) list.all_.swap(spare_items);
}

void RunOnColumns(const Function& function, Call& call, std::span<const Column> columns,
                  size_t size, Results& results) {
  Batch batch(function, call, columns, size, results);
  function.kernel.loop(batch);
  batch.Finish();
}

Literal RunOnBoxedRow(const Function& function, Call& call) {
  std::vector<Column> columns;
  columns.reserve(call.size());
  for (const Literal& value : call.values) columns.push_back({Form::kBoxed, &value});
  BoxedResult result;
  RunOnColumns(function, call, columns, 1, result);
  return result.Take();
}

Literal Boxed(Item item, const DataType& type) {
  switch (item.tag()) {
    case Item::Tag::kNull:
      return {};
    case Item::Tag::kReal:
      return type.kind == Kind::kFloat ? double{static_cast<float>(item.real())} : item.real();
    case Item::Tag::kText:
      return item.text();
    case Item::Tag::kNested:
    case Item::Tag::kBoxed: {
      Literal::List parts(item.parts());
      // An interval of months and days has integers for parts.
      for (size_t i = 0; i < parts.size(); ++i)
        parts[i] =
            Boxed(item.part(i), type.is_nested() ? type.children[i % type.children.size()] : type);
      return Literal(std::move(parts));
    }
    default:
      if (type.kind == Kind::kBoolean) return Literal(item.unscaled() != 0);
      if (type.kind == Kind::kDecimal) return item.unscaled();
      if (type.kind == Kind::kCalendar && item.tag() == Item::Tag::kWide)
        return std::bit_cast<PackedInterval>(item.unscaled()).Boxed();
      return static_cast<int64_t>(item.unscaled());
  }
}

}  // namespace bergy::spark
