#include "duck/export/value_writer.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/functions/formats/records.h"
#include "spark/types/base64.h"
#include "spark/types/cast.h"

namespace bergy {
namespace {

using duckdb::PhysicalType;
using spark::Kind;

constexpr size_t kLongestNumber = 48;
constexpr int64_t kNanosPerSecond = 1'000'000'000;

// The last `count` digits of `value`.
char* PutDigits(uint64_t value, int count, char* start) {
  for (char* next = start + count; next != start; value /= 10)
    *--next = static_cast<char>('0' + value % 10);
  return start + count;
}

void AppendExact(int64_t unscaled, int scale, TextBuffer& out) {
  char* next = out.Room(kLongestNumber);
  if (unscaled < 0) *next++ = '-';
  const uint64_t size = unscaled < 0 ? -static_cast<uint64_t>(unscaled) : unscaled;
  char* end = std::to_chars(next, next + kLongestNumber - 1, size).ptr;
  if (scale == 0) return out.EndAt(end);
  if (end - next <= scale) end = PutDigits(size, scale + 1, next);
  for (char* digit = end; digit != end - scale; --digit) digit[0] = digit[-1];
  end[-scale] = '.';
  out.EndAt(end + 1);
}

template <typename T>
void AppendReal(T value, TextBuffer& out) {
  const double size = std::abs(value);
  const bool has_no_exponent = size >= 1e-3 && size < 1e7;
  if (!has_no_exponent) return out += FormatReal(value, std::is_same_v<T, float>);
  // Most have few digits, and no two numbers of up to 15 digits are the same double.
  auto millionths = static_cast<int64_t>(size * 1e6 + 0.25);
  if (std::is_same_v<T, double> && static_cast<double>(millionths) / 1e6 == size) {
    int scale = 6;
    for (; scale > 1 && millionths % 10 == 0; --scale) millionths /= 10;
    return AppendExact(value < 0 ? -millionths : millionths, scale, out);
  }
  char* start = out.Room(kLongestNumber);
  char* end = std::to_chars(start, start + kLongestNumber, value, std::chars_format::fixed).ptr;
  out.EndAt(end);
  if (std::find(start, end, '.') == end) out += ".0";
}

void AppendDate(int64_t days, TextBuffer& out) {
  const CivilDate date = CivilFromDays(days);
  if (date.year < 0 || date.year > 9999) return out += FormatDate(days);
  char* next = PutDigits(date.year, 4, out.Room(kLongestNumber));
  *next++ = '-';
  next = PutDigits(date.month, 2, next);
  *next++ = '-';
  out.EndAt(PutDigits(date.day, 2, next));
}

// A file has the three digits of a second that Spark writes, and more if they are not zero.
void AppendTime(int64_t nanos, bool is_for_file, TextBuffer& out) {
  const int64_t seconds = nanos / kNanosPerSecond;
  char* next = PutDigits(seconds / 3600, 2, out.Room(kLongestNumber));
  *next++ = ':';
  next = PutDigits(seconds / 60 % 60, 2, next);
  *next++ = ':';
  next = PutDigits(seconds % 60, 2, next);
  int64_t fraction = nanos % kNanosPerSecond;
  if (is_for_file || fraction != 0) {
    int digits = 9;
    for (; digits > 3 && fraction % 1000 == 0; digits -= 3) fraction /= 1000;
    *next++ = '.';
    next = PutDigits(fraction, digits, next);
    while (!is_for_file && next[-1] == '0') --next;
  }
  out.EndAt(next);
}

// Makes a JSON string of the text from `start` on, which has its opening quote before it.
void CloseString(size_t start, TextBuffer& out) {
  if (!HasSpecial(out.From(start), '"', '\\')) return out += '"';
  const std::string quoted = JsonString(out.From(start));
  out.Truncate(start - 1);
  out += quoted;
}

bool HasPattern(const spark::DataType& type, const TextStyle& style) {
  if (!type.is_datetime() || style.file == nullptr) return false;
  const char* option = type.kind == Kind::kDate ? "dateFormat"
                       : type.is_zoned()        ? "timestampFormat"
                                                : "timestampNTZFormat";
  return style.file->Option(option).has_value();
}

// The children of a flat vector are vectors of their own.
const duckdb::Vector& Prepared(const duckdb::Vector& values, const spark::DataType& type) {
  if (type.is_nested()) values.Flatten();
  return values;
}

}  // namespace

ValueWriter::ValueWriter(const duckdb::Vector& values, const spark::DataType& type,
                         const TextStyle& style)
    : type_(type),
      style_(style),
      reader_(Prepared(values, type)),
      write_(Choose(values.GetType().InternalType())) {
  values.ToUnifiedFormat(data_);
  if (type.kind == Kind::kStruct) keys_ = JsonKeys(type.names);
  if (values.GetType().id() == LogicalTypeId::SQLNULL) return;
  children_.reserve(type.children.size());
  for (size_t i = 0; i < type.children.size(); ++i) {
    const duckdb::Vector& child =
        type.kind == Kind::kStruct ? duckdb::StructVector::GetEntries(values)[i]
        : type.kind == Kind::kArray
            ? duckdb::ListVector::GetChild(values)
            : duckdb::StructVector::GetEntries(duckdb::ListVector::GetChild(values))[i];
    children_.emplace_back(child, type.children[i], style);
  }
}

ValueWriter::Write ValueWriter::Choose(PhysicalType stored) const {
  using Self = const ValueWriter&;
  if (type_.kind == Kind::kStruct)
    return
        [](Self self, idx_t row, TextBuffer& out) { Object(self.children_, self.keys_, row, out); };
  if (type_.is_nested()) return Items;
  if (HasPattern(type_, style_)) {
    return [](Self self, idx_t row, TextBuffer& out) {
      out += self.style_.file->Write(self.reader_.At(row), self.type_);
    };
  }
  if (type_.kind == Kind::kString && stored == PhysicalType::VARCHAR) {
    return [](Self self, idx_t row, TextBuffer& out) {
      const auto& text = self.At<duckdb::string_t>(row);
      out += {text.GetData(), text.GetSize()};
    };
  }
  if (type_.kind == Kind::kBoolean && stored == PhysicalType::BOOL)
    return
        [](Self self, idx_t row, TextBuffer& out) { out += self.At<bool>(row) ? "true" : "false"; };
  if (type_.kind == Kind::kDate && stored == PhysicalType::INT32)
    return [](Self self, idx_t row, TextBuffer& out) { AppendDate(self.At<int32_t>(row), out); };
  if (type_.is_datetime() && stored == PhysicalType::INT64) return Timestamp;
  if (type_.kind == Kind::kDouble && stored == PhysicalType::DOUBLE)
    return [](Self self, idx_t row, TextBuffer& out) { AppendReal(self.At<double>(row), out); };
  if (type_.kind == Kind::kFloat && stored == PhysicalType::FLOAT)
    return [](Self self, idx_t row, TextBuffer& out) { AppendReal(self.At<float>(row), out); };
  if (!type_.is_integral() && type_.kind != Kind::kDecimal) return Boxed;
  return stored == PhysicalType::INT8     ? Exact<int8_t>
         : stored == PhysicalType::INT16  ? Exact<int16_t>
         : stored == PhysicalType::INT32  ? Exact<int32_t>
         : stored == PhysicalType::INT64  ? Exact<int64_t>
         : stored == PhysicalType::INT128 ? Exact<duckdb::hugeint_t>
                                          : Boxed;
}

template <typename T>
void ValueWriter::Exact(const ValueWriter& self, idx_t row, TextBuffer& out) {
  if constexpr (std::is_integral_v<T>) {
    AppendExact(self.At<T>(row), self.type_.scale, out);
  } else if (const Int128 wide = FromHugeint(self.At<T>(row)); wide == static_cast<int64_t>(wide)) {
    AppendExact(static_cast<int64_t>(wide), self.type_.scale, out);
  } else {
    out += FormatDecimal(wide, self.type_.scale);
  }
}

void ValueWriter::Timestamp(const ValueWriter& self, idx_t row, TextBuffer& out) {
  constexpr int64_t kThousand = 1000;
  const bool is_for_file = self.style_.file != nullptr;
  const int64_t value = self.At<int64_t>(row);
  const bool has_nanos = self.type_.is_nanoseconds();
  const int64_t micros = has_nanos ? FloorDiv(value, kThousand) : value;
  int64_t offset = self.type_.is_zoned() ? self.style_.zone.OffsetAt(micros) : 0;
  // Few readers take an offset with seconds, as zones had before standard time.
  if (is_for_file && offset % (60 * kMicrosPerSecond) != 0) offset = 0;
  const int64_t time = FloorMod(micros, kMicrosPerDay) + offset;
  AppendDate(FloorDiv(micros, kMicrosPerDay) + FloorDiv(time, kMicrosPerDay), out);
  out += is_for_file ? 'T' : ' ';
  AppendTime(
      FloorMod(time, kMicrosPerDay) * kThousand + (has_nanos ? FloorMod(value, kThousand) : 0),
      is_for_file, out);
  if (!is_for_file || !self.type_.is_zoned()) return;
  offset == 0 ? out += 'Z' : out += spark::OffsetText(offset);
}

void ValueWriter::Items(const ValueWriter& self, idx_t row, TextBuffer& out) {
  const bool is_map = self.type_.kind == Kind::kMap;
  const auto& items = self.At<duckdb::list_entry_t>(row);
  out += is_map ? '{' : '[';
  for (idx_t i = items.offset; i < items.offset + items.length; ++i) {
    if (i > items.offset) out += ',';
    const size_t start = out.size();
    self.children_[0].Json(i, out);
    if (!is_map) continue;
    if (!out.From(start).starts_with('"')) {
      const std::string key = JsonString(out.From(start));
      out.Truncate(start);
      out += key;
    }
    out += ':';
    self.children_[1].Json(i, out);
  }
  out += is_map ? '}' : ']';
}

void ValueWriter::Boxed(const ValueWriter& self, idx_t row, TextBuffer& out) {
  const Literal value = self.reader_.At(row);
  out += self.type_.kind == Kind::kBinary ? ToHex(value.bytes())
                                          : spark::ToText(value, self.type_, self.style_.zone);
}

void ValueWriter::Json(idx_t row, TextBuffer& out) const {
  if (IsNull(row)) return out += "null";
  const size_t start = out.size();
  if (type_.kind <= Kind::kDecimal || type_.is_nested() || type_.kind == Kind::kVariant) {
    Text(row, out);
    // NaN and Infinity are the only numbers that end in a letter, and JSON lacks them.
    if (!type_.is_floating() || out.From(start).back() <= '9') return;
    out.Truncate(start);
  }
  out += '"';
  if (type_.kind == Kind::kBinary && style_.file != nullptr) {
    out += spark::ToBase64(reader_.At(row).bytes());
  } else {
    Text(row, out);
  }
  CloseString(start + 1, out);
}

void ValueWriter::Object(const std::vector<ValueWriter>& fields,
                         const std::vector<std::string>& keys, idx_t row, TextBuffer& out) {
  char before = '{';
  for (size_t i = 0; i < fields.size(); ++i) {
    if (fields[i].style_.skips_null_fields && fields[i].IsNull(row)) continue;
    out += std::exchange(before, ',');
    out += keys[i];
    fields[i].Json(row, out);
  }
  if (before == '{') out += before;
  out += '}';
}

std::vector<std::string> ValueWriter::JsonKeys(const std::vector<std::string>& names) {
  std::vector<std::string> keys;
  keys.reserve(names.size());
  for (const std::string& name : names) keys.push_back(JsonString(name) + ':');
  return keys;
}

}  // namespace bergy
