#include "spark/functions/formats/records.h"

#include <algorithm>
#include <cmath>

#include "base/calendar.h"
#include "base/text.h"
#include "spark/types/base64.h"
#include "spark/types/cast.h"
#include "spark/types/numbers.h"
#include "spark/types/table_types.h"
#include "spark/types/times.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

// In the scientific form if Java's BigDecimal prints it so.
std::string DecimalText(Int128 unscaled, int scale) {
  std::string digits = FormatDecimal(std::max(unscaled, -unscaled), 0);
  const int64_t exponent = std::ssize(digits) - 1 - scale;
  if (exponent >= -6) return FormatDecimal(unscaled, scale);
  if (digits.size() > 1) digits.insert(1, ".");
  return fmt::format("{}{}E{}", unscaled < 0 ? "-" : "", digits, exponent);
}

// Of a timestamp: whether anything but digits follows its seconds.
bool HasZone(std::string_view text) {
  return Trim(text).find_first_not_of("0123456789:.", Trim(text).find(':')) != std::string::npos;
}

// A cast also takes "inf", and any letter case.
std::optional<Literal> ReadJavaReal(std::string_view text, bool is_float) {
  const bool is_word = text.find_first_of("nN") != std::string_view::npos;
  if (is_word && !text.ends_with("NaN") && !text.ends_with("Infinity")) return std::nullopt;
  const std::optional<double> value = ReadReal(text, is_float);
  return value ? std::optional(Literal(*value)) : std::nullopt;
}

}  // namespace

RecordFormat::RecordFormat(const Literal* options, const Zone& session) : zone_(session) {
  for (size_t i = 0; options != nullptr && !options->is_null() && i < options->list().size();
       i += 2) {
    const Literal& value = options->list()[i + 1];
    if (!value.is_null()) options_[Lower(options->list()[i].bytes())] = value.bytes();
  }
  if (const auto name = Option("timeZone")) zone_ = Zone::Named(*name);
  if (const auto pattern = Option("dateFormat")) date_.emplace(*pattern);
  if (const auto pattern = Option("timestampFormat")) instant_.emplace(*pattern);
  if (const auto pattern = Option("timestampNTZFormat")) local_.emplace(*pattern);
  if (!EqualsIgnoreCase(Option("locale").value_or("en"), "en")) RefuseOption("locale", "en-US");
  RefuseOption("enableDateTimeParsingFallback", "false");
  malformed_field_ = Option("columnNameOfCorruptRecord").value_or("_corrupt_record");
  fails_fast_ = EqualsIgnoreCase(Option("mode").value_or(""), "FAILFAST");
}

std::optional<std::string> RecordFormat::Option(std::string_view name) const {
  const auto found = options_.find(Lower(name));
  return found == options_.end() ? std::nullopt : std::optional(found->second);
}

bool RecordFormat::Flag(std::string_view name, bool otherwise) const {
  const std::optional<std::string> value = Option(name);
  if (!value) return otherwise;
  if (!EqualsIgnoreCase(*value, "true") && !EqualsIgnoreCase(*value, "false"))
    throw Invalid("the option {} must be true or false, not '{}'", name, *value);
  return EqualsIgnoreCase(*value, "true");
}

void RecordFormat::RefuseOption(std::string_view name, std::string_view usual) const {
  if (const auto value = Option(name); value && !EqualsIgnoreCase(*value, usual))
    throw Unsupported("the option {} is not supported with the value '{}'", name, *value);
}

const std::optional<DatePattern>& RecordFormat::PatternFor(const DataType& type) const {
  return type.kind == kDate ? date_ : type.is_zoned() ? instant_ : local_;
}

std::optional<Literal> RecordFormat::ReadTime(std::string_view text, const DataType& type) const {
  const std::optional<DatePattern>& pattern = PatternFor(type);
  if (!pattern) {
    if (type.kind == kLocal && HasZone(text)) return std::nullopt;
    return TryCast(text, {kString}, type, zone_);
  }
  const auto parsed = pattern->Parse(text);
  if (!parsed) return std::nullopt;
  if (!type.is_zoned()) return TryCast(parsed->local, {kLocal}, type, zone_);
  return TryCast(parsed->zone.value_or(zone_).ToInstant(parsed->local), {kInstant}, type, zone_);
}

std::optional<Literal> RecordFormat::Read(std::string_view text, const DataType& type) const {
  if (type.is_datetime()) return ReadTime(text, type);
  if (type.is_integral()) return Fitted(ParseInteger(text), type);
  if (type.is_floating()) return ReadJavaReal(TrimAll(text), type.kind == kFloat);
  if (type.kind == kDecimal) {
    std::string digits(text);
    std::erase(digits, ',');
    return Fitted(ReadDecimal(digits, type.scale), type);
  }
  if (type.kind == kBoolean && !EqualsIgnoreCase(text, "true") && !EqualsIgnoreCase(text, "false"))
    return std::nullopt;
  return CanCast({kString}, type) ? TryCast(text, {kString}, type, zone_) : std::nullopt;
}

std::string RecordFormat::Write(const Literal& value, const DataType& type) const {
  static const DatePattern instant("yyyy-MM-dd'T'HH:mm:ss.SSSXXX");
  static const DatePattern local("yyyy-MM-dd'T'HH:mm:ss.SSS");
  if (type.kind == kDecimal) return DecimalText(value.unscaled(), type.scale);
  if (type.kind == kBinary) return ToBase64(value.bytes());
  if (!type.is_datetime() || (type.kind == kDate && !date_)) return ToText(value, type, zone_);
  const int64_t micros = type.kind == kDate ? CheckedLong(Int128{value.integer()} * kMicrosPerDay)
                         : type.is_nanoseconds() ? FloorDiv(value.integer(), kNanosPerMicro)
                                                 : value.integer();
  const std::optional<DatePattern>& given = PatternFor(type);
  if (type.is_zoned()) return (given ? *given : instant).Format(micros, zone_);
  return (given ? *given : local).Format(micros, Zone());
}

bool RecordFormat::KeepsMalformed(const DataType& record, size_t field) const {
  return record.kind == kStruct && record.names[field] == malformed_field_;
}

Literal RecordFormat::Malformed(Literal partial, const DataType& type,
                                std::string_view text) const {
  if (fails_fast_) {
    throw Invalid("'{}' is malformed, or does not fit {}", Utf8Prefix(text, 200), ToString(type))
        .WithHint("with the mode PERMISSIVE, what cannot be read is NULL")
        .As("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION");
  }
  if (type.kind != kStruct) return partial;
  Literal::List fields = partial.is_null() ? Literal::List(type.children.size()) : partial.list();
  for (size_t i = 0; i < fields.size(); ++i) {
    if (KeepsMalformed(type, i)) fields[i] = text;
  }
  return Literal(std::move(fields));
}

std::optional<Literal> BindOptions(Binding& call, size_t place) {
  if (place >= call.types.size()) return std::nullopt;
  const DataType& type = call.given[place].type;
  const auto is_text = [](const DataType& t) { return t.kind == kString || t.kind == kNull; };
  if (type.kind == kMap && !std::ranges::all_of(type.children, is_text)) {
    throw Invalid("the options of {} must be strings, and not a {}", call.name, ToString(type))
        .As("INVALID_OPTIONS.NON_STRING_TYPE");
  }
  call.types[place] = MapOf({kString}, {kString});
  std::optional<Literal> options = type.kind == kMap ? call.Constant(place) : std::nullopt;
  if (!options) {
    throw Invalid("the options of {} must be a constant map", call.name)
        .WithHint("such as map('dateFormat', 'dd/MM/yyyy')")
        .As("INVALID_OPTIONS.NON_MAP_FUNCTION");
  }
  return options;
}

void BindSchema(Binding& call, const RecordFormat& format, bool must_be_struct) {
  const DataType& type = call.result = AsNullable(call.types[1]);
  if (must_be_struct && type.kind != kStruct) {
    throw Invalid("the schema of {} must be a struct, and not {}", call.name, ToString(type))
        .As("INVALID_SCHEMA.NON_STRUCT_TYPE");
  }
  if (EqualsIgnoreCase(format.Option("mode").value_or(""), "DROPMALFORMED")) {
    throw Invalid("{} has the modes PERMISSIVE and FAILFAST, and cannot drop a row", call.name)
        .As("PARSE_MODE_UNSUPPORTED");
  }
  for (size_t i = 0; i < type.children.size(); ++i) {
    if (format.KeepsMalformed(type, i) && type.children[i].kind != kString) {
      throw Invalid("the field {} is for malformed records, so it must be a string", type.names[i])
          .As("INVALID_CORRUPT_RECORD_TYPE");
    }
  }
}

void RequireSample(const Binding& call) {
  if (call.RequiredConstant(0).is_null())
    throw Invalid("{} needs a sample, and not NULL", call.name)
        .As("DATATYPE_MISMATCH.UNEXPECTED_NULL");
}

}  // namespace bergy::spark
