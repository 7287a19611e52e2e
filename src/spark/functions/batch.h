#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "spark/functions/function.h"
#include "spark/functions/results.h"

namespace bergy::spark {

struct CallColumns {
  Call& call;
  std::span<const Column> columns;
  bool sees_nulls = false;
};

// One run of a kernel over some rows: all of it that is the same for every kernel.
class Batch : public CallColumns {
 public:
  struct Rows {
    size_t first;
    size_t end;
  };

  Batch(const Function& function, Call& of, std::span<const Column> given, size_t rows,
        Results& results);

  // The rows in which this argument is NULL give NULL.
  void Require(size_t argument);

  // The argument's numbers in this form, one for each row.
  const void* Numbers(size_t argument, Form form);

  // The next rows from `row` on that are to be computed. There are none at the end.
  Rows NextRows(size_t row) const;

  // A place for each row's result, from which Finish takes them if need be. That of kBoxed holds
  // items.
  void* Output(Form form);

  void Set(size_t row, const Literal& value) { results_.Set(row, value); }
  void SetNull(size_t row) {
    present_[row / 64] &= ~(uint64_t{1} << row % 64);
    has_nulls_ = true;
  }

  // Takes the row's result from `list`.
  void EndList(size_t row) {
    if (list.is_null_) return Drop(row);
    StoreAt(output_, row,
            ListCell{static_cast<uint64_t>(list.start_ - list.all_.data()),
                     static_cast<uint64_t>(list.size())});
    list.start_ = list.at_;
  }

  // Gives NULL for a row whose computation threw, or else throws that again.
  void Recover(size_t row, const Error& error);

  void Finish();

  TextWriter text;
  ListWriter list;

 private:
  void Drop(size_t row);
  void* Scratch(size_t bytes);
  bool IsPresent(size_t row) const { return (present_[row / 64] >> row % 64 & 1) != 0; }
  void StoreItems(const Item* items, size_t step, size_t size, const DataType& type, Results& to);
  void StoreNested(const Item* items, size_t step, size_t size, const DataType& type, Results& to);
  void StoreFields(std::span<const Item> items, const DataType& type, Results& to);
  void StoreLists();

  size_t size_;
  Results& results_;
  bool is_null_on_error_;
  std::vector<uint64_t> present_;  // a bit for each row whose result is not NULL, so far
  bool has_nulls_ = false;
  Form output_form_ = Form::kBoxed;
  void* output_ = nullptr;
  std::vector<std::unique_ptr<char[]>> scratch_;
};

// These run a function that has a kernel.
void RunOnColumns(const Function& function, Call& call, std::span<const Column> columns,
                  size_t size, Results& results);
Literal RunOnBoxedRow(const Function& function, Call& call);

Literal Boxed(Item item, const DataType& type);

}  // namespace bergy::spark
