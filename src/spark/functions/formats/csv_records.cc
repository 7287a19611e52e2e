// from_csv, to_csv and schema_of_csv. Spark's CSV is not RFC 4180's: a backslash escapes a quote.

#include <algorithm>
#include <array>
#include <limits>

#include "base/scanner.h"
#include "base/text.h"
#include "spark/functions/formats/inference.h"
#include "spark/functions/formats/record_parser.h"
#include "spark/functions/formats/records.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using List = Literal::List;

struct CsvFormat : RecordFormat {
  CsvFormat(const Literal* options, const Zone& session) : RecordFormat(options, session) {
    RefuseOption("unescapedQuoteHandling", "STOP_AT_DELIMITER");
    RefuseOption("charToEscapeQuoteEscaping", escape);
  }

  // It may be written with escapes, such as \t.
  std::string Separator() const {
    constexpr std::string_view kEscapes = "trbf\"'\\";
    constexpr std::string_view kEscaped = "\t\r\b\f\"'\\";
    const std::string given = Option("sep").value_or(Option("delimiter").value_or(","));
    std::string text;
    for (Scanner in{given}; text += in.Until("\\"), in.Accept("\\");) {
      const size_t known = in.done() ? std::string::npos : kEscapes.find(in.Take(1));
      if (known == std::string::npos) throw Invalid("the separator '{}' has a bad escape", given);
      text += kEscaped[known];
    }
    if (text.empty()) throw Invalid("the separator of CSV cannot be empty");
    return text;
  }

  // It is empty for none.
  std::string Character(std::string_view name, const char* otherwise) const {
    std::string text = Option(name).value_or(otherwise);
    if (Utf8Length(text) > 1) throw Invalid("the option {} must be one character", name);
    return text;
  }

  std::string separator = Separator();
  std::string quote = Character("quote", "\"");
  std::string escape = Character("escape", "\\");
  std::string comment = Character("comment", "#");
  std::optional<std::string> null = Option("nullValue");
  std::optional<std::string> empty = Option("emptyValue");
  std::string nan = Option("nanValue").value_or("NaN");
  std::string highest = Option("positiveInf").value_or("Inf");
  std::string lowest = Option("negativeInf").value_or("-Inf");
  bool reads_leading_space = !Flag("ignoreLeadingWhiteSpace", false);
  bool reads_trailing_space = !Flag("ignoreTrailingWhiteSpace", false);
  bool writes_leading_space = !Flag("ignoreLeadingWhiteSpace", true);
  bool writes_trailing_space = !Flag("ignoreTrailingWhiteSpace", true);
  bool quotes_all = Flag("quoteAll", false);
  bool quotes_quotes = Flag("escapeQuotes", true);
  bool infers_dates = Flag("preferDate", true);
};

bool IsSpace(char c) { return static_cast<uint8_t>(c) <= ' '; }

std::string_view Stripped(std::string_view text, bool keeps_start, bool keeps_end) {
  while (!keeps_start && !text.empty() && IsSpace(text.front())) text.remove_prefix(1);
  while (!keeps_end && !text.empty() && IsSpace(text.back())) text.remove_suffix(1);
  return text;
}

class Splitter {
 public:
  // The record ends at any of `line_ends` that is not in quotes.
  Splitter(std::string_view line, const CsvFormat& format, std::string_view line_ends = "")
      : in_{line}, format_(format), line_ends_(line_ends) {}

  std::string_view rest() const { return in_.rest; }

  // A NULL is nothing. An empty line has no fields.
  std::vector<std::optional<std::string>> Fields() {
    std::vector<std::optional<std::string>> fields;
    ForEach([&](std::optional<std::string_view> text) { fields.emplace_back(text); });
    return fields;
  }

  void ForEach(const auto& visit) {
    if (in_.done()) return;
    do {
      if (!format_.reads_leading_space) SkipSpace();
      const bool is_quoted = Accept(format_.quote);
      std::string_view text = is_quoted ? quoted_ = Quoted() : Bare();
      const bool is_missing = text.empty() && !is_quoted;
      if (text.empty() && format_.empty) text = *format_.empty;
      const bool is_null = is_missing || (format_.null ? text == *format_.null : text.empty());
      visit(is_null ? std::nullopt : std::optional(text));
    } while (Accept(format_.separator));
  }

 private:
  bool Accept(std::string_view mark) {
    return in_.rest.starts_with(mark) && !in_.Take(mark.size()).empty();
  }

  bool AtEndOfField() const {
    return in_.done() || in_.rest.starts_with(format_.separator) ||
           line_ends_.find(in_.rest[0]) != std::string::npos;
  }

  std::string SkipSpace() {
    std::string skipped;
    while (!AtEndOfField() && IsSpace(in_.rest[0])) skipped += in_.Take(1);
    return skipped;
  }

  std::string_view Bare() {
    const std::string_view start = in_.rest;
    if (line_ends_.empty()) in_.Take(start.find(format_.separator));
    while (!AtEndOfField()) in_.Take(1);
    return Stripped(start.substr(0, start.size() - in_.rest.size()), true,
                    format_.reads_trailing_space);
  }

  // If more follows the closing quote, the field is taken as a bare one.
  std::string Quoted() {
    std::string text;
    while (!in_.done()) {
      const auto* plain = std::ranges::find_if(
          in_.rest, [&](char c) { return c == format_.quote[0] || c == format_.escape[0]; });
      text += in_.Take(plain - in_.rest.begin());
      const Scanner before = in_;
      if (Accept(format_.escape)) {
        const bool is_quote = Accept(format_.quote);
        if (is_quote || Accept(format_.escape)) {
          text += is_quote ? format_.quote : format_.escape;
          continue;
        }
        in_ = before;
      }
      if (Accept(format_.quote)) {
        while (Accept(format_.quote)) text += format_.quote;
        const std::string space = SkipSpace();
        if (AtEndOfField()) return text;
        return fmt::format("{0}{1}{0}{2}{3}", format_.quote, text, space, Bare());
      }
      text += in_.Take(1);
    }
    return text;
  }

  Scanner in_;
  const CsvFormat& format_;
  std::string_view line_ends_;
  std::string quoted_;
};

std::optional<Literal> ReadField(std::string_view text, const DataType& type,
                                 const CsvFormat& format) {
  using Limits = std::numeric_limits<double>;
  if (type.kind == kString) return Literal(text);
  if (type.is_floating() && text == format.nan) return Literal(Limits::quiet_NaN());
  if (type.is_floating() && text == format.highest) return Literal(Limits::infinity());
  if (type.is_floating() && text == format.lowest) return Literal(-Limits::infinity());
  return format.Read(text, type);
}

void RequireFlat(const DataType& record) {
  for (const DataType& field : record.children) {
    if (field.is_nested() || field.kind == kVariant || field.kind == kSpatial)
      throw Invalid("CSV cannot hold type {}", ToString(field)).As("UNSUPPORTED_DATATYPE");
  }
}

void BindFromCsv(Binding& call) {
  BindSchema(call, BindFormat<CsvFormat>(call, 2), true);
  RequireFlat(call.result);
}

// Returns whether the line has a field for each of `values`, and all those that are `wanted` fit.
bool ReadFields(std::string_view line, const DataType& type, const CsvFormat& format,
                const auto& is_wanted, List& values) {
  size_t next = 0;
  bool is_whole = true;
  const auto skip_kept = [&] {
    while (next < values.size() && format.KeepsMalformed(type, next)) ++next;
  };
  Splitter(line, format).ForEach([&](std::optional<std::string_view> text) {
    skip_kept();
    const size_t i = next++;
    if (i >= values.size() || !text || !is_wanted(i)) return;
    std::optional<Literal> value = ReadField(*text, type.children[i], format);
    is_whole = is_whole && value;
    if (value) values[i] = *std::move(value);
  });
  skip_kept();
  return is_whole && next == values.size();
}

Literal FromCsv(std::string_view line, const Literal& /*schema*/, const Literal* options,
                Call& call) {
  const auto& format = FormatOf<CsvFormat>(call, options);
  const DataType& type = call.result;
  List values(type.children.size());
  const bool is_whole = ReadFields(line, type, format, [](size_t) { return true; }, values);
  Literal record(std::move(values));
  if (is_whole) return record;
  return format.Malformed(std::move(record), type, line);
}

// A nested value is much as CAST shows it.
std::string FieldText(const Literal& value, const DataType& type, const CsvFormat& format) {
  if (type.kind == kBinary) {
    std::vector<std::string> bytes;
    for (const char byte : value.bytes()) bytes.push_back(ToHex({&byte, 1}));
    return '[' + Join(bytes, " ") + ']';
  }
  if (!type.is_nested()) return format.Write(value, type);
  std::string text = type.kind == kArray ? "[" : "{";
  for (size_t i = 0; i < value.list().size(); ++i) {
    const Literal& part = value.list()[i];
    if (i > 0) text += type.kind == kMap && i % 2 == 1 ? " ->" : ",";
    if (part.is_null() && !format.null) continue;
    if (i > 0) text += ' ';
    text += part.is_null() ? *format.null
                           : FieldText(part, type.children[i % type.children.size()], format);
  }
  return text + (type.kind == kArray ? ']' : '}');
}

void AppendField(std::string_view text, bool is_first, const CsvFormat& format, std::string& out) {
  const auto has = [&](std::string_view mark) { return text.find(mark) != std::string::npos; };
  const bool looks_like_comment =
      is_first && !format.comment.empty() && text.starts_with(format.comment);
  const bool needs_quotes = format.quotes_all || has(format.separator) || has("\n") || has("\r") ||
                            looks_like_comment || text.starts_with(format.quote) ||
                            (format.quotes_quotes && has(format.quote));
  if (!needs_quotes || format.quote.empty()) {
    out += text;
    return;
  }
  out += format.quote;
  for (; !text.empty(); text.remove_prefix(1)) {
    if (text.starts_with(format.quote) || text.starts_with(format.escape)) out += format.escape;
    out += text[0];
  }
  out += format.quote;
}

std::string ToCsv(const Literal& record, const Literal* options, Call& call) {
  const auto& format = FormatOf<CsvFormat>(call, options);
  std::string line;
  for (size_t i = 0; i < record.list().size(); ++i) {
    const Literal& value = record.list()[i];
    if (i > 0) line += format.separator;
    const std::string whole = value.is_null() ? format.null.value_or("")
                                              : FieldText(value, call.types[0].children[i], format);
    const std::string_view text =
        Stripped(whole, format.writes_leading_space, format.writes_trailing_space);
    if (text.empty() && !value.is_null()) {
      line += format.empty.value_or("\"\"");
    } else {
      AppendField(text, i == 0, format, line);
    }
  }
  return line;
}

DataType InferCsv(std::string_view text, const CsvFormat& format) {
  const auto fits = [&](Kind kind) { return ReadField(text, {kind}, format).has_value(); };
  if (fits(kInt)) return {kInt};
  if (fits(kLong)) return {kLong};
  if (const auto decimal = DecimalTypeOf(text); decimal && decimal->scale == 0) return *decimal;
  if (fits(kDouble)) return {kDouble};
  // Without a pattern, a date is also read from the start of a timestamp.
  const bool is_day = format.Option("dateFormat") || text.size() == sizeof "yyyy-MM-dd" - 1;
  if (format.infers_dates && is_day && fits(kDate)) return {kDate};
  return {fits(kInstant) ? kInstant : fits(kBoolean) ? kBoolean : kString};
}

std::string SchemaOfCsv(std::string_view line, const Literal* options, Call& call) {
  const auto& format = FormatOf<CsvFormat>(call, options);
  if (line.empty()) throw Invalid("schema_of_csv needs a line that is not empty");
  DataType type{kStruct};
  for (const std::optional<std::string>& field : Splitter(line, format).Fields()) {
    type.names.push_back(fmt::format("_c{}", type.names.size()));
    type.children.push_back(field ? InferCsv(*field, format) : DataType{kString});
  }
  return SchemaText(type);
}

class CsvFileParser final : public CsvParser {
 public:
  CsvFileParser(const Literal& options, const Zone& session) : format_(&options, session) {}

  // The first line has settled how many columns there are.
  bool Infer(std::string_view record, DataType& row) override {
    size_t next = 0;
    Splitter(record, format_).ForEach([&](std::optional<std::string_view> text) {
      if (next == row.children.size()) return;
      DataType& type = row.children[next++];
      const bool is_usual = type.is_integral() || type.is_floating();
      if (!text || type.kind == kString || (is_usual && ReadField(*text, type, format_))) return;
      type = Merged(std::move(type), InferCsv(*text, format_), WiderOrString);
    });
    return true;
  }

  DataType Settled(DataType row) const override { return SettledType(std::move(row), false); }
  void RequireReadable(const DataType& row) const override { RequireFlat(row); }

  void Parse(std::string_view record, const DataType& row, const std::vector<bool>& wanted,
             const Visit& visit) override {
    values_.assign(row.children.size(), Literal());
    visit(values_, ReadFields(record, row, format_, [&](size_t i) { return wanted[i]; }, values_));
  }

  std::vector<std::string> Texts(std::string_view record) const override {
    std::vector<std::string> texts;
    for (const auto& field : Splitter(record, format_).Fields())
      texts.push_back(field.value_or(""));
    return texts;
  }

  size_t RecordLength(std::string_view text) const override {
    Splitter splitter(text, format_, line_ends_);
    splitter.ForEach([](std::optional<std::string_view>) {});
    return text.size() - splitter.rest().size();
  }

 private:
  const CsvFormat format_;
  const std::string line_ends_ = format_.Option("lineSep").value_or("\r\n");
  List values_;
};

constexpr auto kCsvRecords = std::to_array<Function>({
    Typed<FromCsv>("from_csv", kReaderSignature, {.refine = BindFromCsv, .nulls = Nulls::kSeen}),
    Typed<ToCsv>("to_csv", kWriterSignature, {.refine = BindStructWriter<CsvFormat>}),
    Typed<SchemaOfCsv>("schema_of_csv", kSampleSignature, {.refine = BindSample<CsvFormat>}),
});

}  // namespace

std::unique_ptr<CsvParser> MakeCsvParser(const Literal& options, const Zone& session) {
  return std::make_unique<CsvFileParser>(options, session);
}

std::span<const Function> CsvRecords() { return kCsvRecords; }

}  // namespace bergy::spark
