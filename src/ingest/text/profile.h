#pragma once

#include <algorithm>
#include <array>
#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json_document.h"
#include "iceberg/spec/type.h"
#include "ingest/files.h"
#include "ingest/text/numbers.h"

namespace bergy::ingest {

inline constexpr auto kDateOrders =
    std::to_array({DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst});

// How one column of one file writes its numbers and dates, as far as is known. A value that could
// still be read in two ways is an error.
struct Convention {
  std::optional<DecimalMark> mark;
  bool trusts_points = true;  // with no mark, whether 1.234 is still a fraction
  std::bitset<kDateOrders.size()> orders = 0b111;
};

// Whether it is JSON's null, an empty field, or one of the options' texts for NULL.
inline bool IsNull(const JsonNode& value, const ReadOptions& options) {
  return value.kind == JsonNode::kNull ||
         (!options.nulls.empty() && value.kind == JsonNode::kString &&
          std::ranges::count(options.nulls, Bare(value.text)) > 0);
}

// What all the values of a column, or of a part of one, look like. The root is that of the rows.
struct Profile {
  // Where the values come from.
  struct Source {
    const ReadOptions& options;
    const File& file;
    int64_t offset = 0;
  };

  enum Form : uint8_t { kBoolean, kNumber, kCommaNumber, kDate, kText, kArray, kObject, kForms };

  // The values of one form.
  struct Tally {
    int64_t count = 0;
    const File* file = nullptr;  // where the first is
    int64_t offset = 0;
    std::string text;
  };

  // The values that are numbers, given one decimal mark.
  struct Numbers {
    int64_t count = 0;
    int whole_digits = 0;
    int scale = 0;
    bool has_fraction = false;
    bool has_groups = false;  // as 101,102,103 does, which may be a list
    bool exceeds_long = false;
    bool exceeds_double = false;
  };

  struct Dates {
    std::array<int64_t, kDateOrders.size()> valid{};  // in each order
    int64_t timed = 0;
    int64_t zoned = 0;
    int64_t open = 0;  // whose order is not evident
    int64_t open_with_dots = 0;
    bool has_nanos = false;
  };

  void Observe(const JsonNode& value, const Source& source);

  // `other` is of later rows.
  void Merge(const Profile& other);

  // A struct's field, which is added if it is new. An array's items, or a map's values, are the one
  // called "".
  Profile& Child(std::string_view key);
  const Profile* FindChild(std::string_view key) const;

  int64_t values() const;

  std::string name;
  const Type* known = nullptr;  // if the table has it, only its convention is looked for
  std::array<Tally, kForms> forms;
  std::array<Numbers, 2> numbers;  // by mark
  int64_t non_finite = 0;
  int64_t codes = 0;  // with leading zeros
  Dates dates;
  bool is_too_wide = false;  // its keys are data rather than names
  std::vector<Profile> children;
  std::map<std::string, size_t> positions;  // of the children, by folded name

  // Set by SettleConventions, with what is readable by it.
  Convention convention;
  Numbers settled_numbers;
  int64_t settled_dates = 0;
};

}  // namespace bergy::ingest
