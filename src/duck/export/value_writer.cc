#include "duck/export/value_writer.h"

#include <fmt/compile.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstring>
#include <utility>

#include "base/calendar.h"
#include "base/calendar_text.h"
#include "base/digits.h"
#include "base/text.h"
#include "spark/functions/formats/records.h"
#include "spark/types/base64.h"
#include "spark/types/cast.h"

namespace bergy {
namespace {

using duckdb::PhysicalType;
using spark::Kind;

constexpr size_t kRoomForDigits = 48;  // of any number or timestamp
constexpr int64_t kThousand = 1000;

char* PutSixDigits(char* out, uint32_t value) {
  return PutTwoDigits(PutTwoDigits(PutTwoDigits(out, value / 10'000), value / 100 % 100),
                      value % 100);
}

// `size` in decimal, after a minus sign if it is wanted.
char* PutWhole(char* out, bool is_negative, uint64_t size) {
  *out = '-';
  out += is_negative ? 1 : 0;
  return fmt::format_to(out, FMT_COMPILE("{}"), size);
}

void AppendExact(int64_t unscaled, int scale, TextBuffer& out) {
  uint64_t size = unscaled < 0 ? -static_cast<uint64_t>(unscaled) : unscaled;
  char* start = out.Room(2 * kRoomForDigits);
  if (scale == 0) return out.EndAt(PutWhole(start, unscaled < 0, size));
  char* fraction = start + kRoomForDigits;
  for (int place = scale; place-- > 0; size /= 10)
    fraction[place] = static_cast<char>('0' + size % 10);
  char* point = PutWhole(start, unscaled < 0, size);
  *point = '.';
  std::memmove(point + 1, fraction, kMostDigits);
  out.EndAt(point + 1 + scale);
}

template <typename T>
void AppendReal(T value, TextBuffer& out) {
  constexpr int64_t kMillion = kThousand * kThousand;
  const double size = std::abs(value);
  const bool has_no_exponent = size == 0 || (size >= 1e-3 && size < 1e7);
  if (!has_no_exponent) return out += FormatReal(value, std::is_same_v<T, float>);
  char* start = out.Room(kRoomForDigits);
  // Most have few digits, and no two numbers of up to 15 digits are the same double.
  const auto millionths = static_cast<int64_t>(size * kMillion + 0.25);
  if (std::is_same_v<T, double> && static_cast<double>(millionths) / kMillion == size) {
    char* point = PutWhole(start, std::signbit(value), millionths / kMillion);
    *point = '.';
    char* end = PutSixDigits(point + 1, millionths % kMillion);
    while (end[-1] == '0' && end - point > 2) --end;
    return out.EndAt(end);
  }
  char* end = std::to_chars(start, start + kRoomForDigits, value, std::chars_format::fixed).ptr;
  out.EndAt(end);
  if (std::find(start, end, '.') == end) out += ".0";
}

// A file has the three digits that Spark writes, and more if they are not zero.
char* PutFraction(char* out, uint32_t micros, uint32_t nanos, bool is_for_file) {
  if (micros == 0 && nanos == 0) return is_for_file ? std::copy_n(".000", 4, out) : out;
  *out = '.';
  char* end = PutSixDigits(out + 1, micros);
  if (nanos != 0) end = fmt::format_to(end, "{:03}", nanos);
  if (is_for_file) return nanos == 0 && micros % kThousand == 0 ? end - 3 : end;
  while (end[-1] == '0') --end;
  return end;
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
      is_plain_(type.kind <= Kind::kDecimal || (type.is_datetime() && !HasPattern(type, style))),
      write_(Choose(values.GetType().InternalType())),
      write_json_(ChooseJson()) {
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
    return [](Self self, idx_t row, TextBuffer& out) {
      out.EndAt(PutDate(out.Room(kRoomForDigits), self.At<int32_t>(row)));
    };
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
  const bool is_for_file = self.style_.file != nullptr;
  const int64_t value = self.At<int64_t>(row);
  const bool has_nanos = self.type_.is_nanoseconds();
  const int64_t micros = has_nanos ? FloorDiv(value, kThousand) : value;
  int64_t offset = self.type_.is_zoned() ? self.style_.zone.OffsetAt(micros) : 0;
  // Few readers take an offset with seconds, as zones had before standard time.
  if (is_for_file && offset % (60 * kMicrosPerSecond) != 0) offset = 0;
  const int64_t time = FloorMod(micros, kMicrosPerDay) + offset;
  const int64_t fraction = FloorMod(time, kMicrosPerSecond);
  char* next = PutDate(out.Room(kRoomForDigits),
                       FloorDiv(micros, kMicrosPerDay) + FloorDiv(time, kMicrosPerDay));
  *next = is_for_file ? 'T' : ' ';
  next = PutTime(next + 1, FloorMod(time, kMicrosPerDay) - fraction);
  out.EndAt(PutFraction(next, fraction, has_nanos ? FloorMod(value, kThousand) : 0, is_for_file));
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

ValueWriter::Write ValueWriter::ChooseJson() const {
  using Self = const ValueWriter&;
  if (type_.is_floating()) {
    return [](Self self, idx_t row, TextBuffer& out) {
      const size_t start = out.size();
      self.Text(row, out);
      // NaN and Infinity are the only numbers that end in a letter, and JSON lacks them.
      if (out.From(start).back() <= '9') return;
      out.Truncate(start);
      Quoted(self, row, out);
    };
  }
  if (type_.kind <= Kind::kDecimal || type_.is_nested() || type_.kind == Kind::kVariant)
    return write_;
  if (type_.kind != Kind::kBinary || style_.file == nullptr) return Quoted;
  return [](Self self, idx_t row, TextBuffer& out) {
    out += Quote(spark::ToBase64(self.reader_.At(row).bytes()), '"');
  };
}

void ValueWriter::Quoted(const ValueWriter& self, idx_t row, TextBuffer& out) {
  out += '"';
  const size_t start = out.size();
  self.Text(row, out);
  if (self.is_plain_ || !HasSpecial(out.From(start), '"', '\\')) return out += '"';
  const std::string quoted = JsonString(out.From(start));
  out.Truncate(start - 1);
  out += quoted;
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
