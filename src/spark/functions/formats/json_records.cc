// from_json, to_json and schema_of_json.

#include <algorithm>
#include <array>
#include <cctype>
#include <set>
#include <utility>

#include "base/scanner.h"
#include "base/text.h"
#include "spark/functions/formats/inference.h"
#include "spark/functions/formats/record_parser.h"
#include "spark/functions/formats/records.h"
#include "spark/functions/groups.h"
#include "spark/functions/kernel.h"
#include "spark/types/base64.h"
#include "spark/types/cast.h"
#include "spark/types/json.h"
#include "spark/types/stored_view.h"
#include "spark/types/variants.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;
using List = Literal::List;

struct JsonFormat : RecordFormat {
  using RecordFormat::RecordFormat;

  bool has_comments = Flag("allowComments", false);
  bool has_bare_keys = Flag("allowUnquotedFieldNames", false);
  bool has_single_quotes = Flag("allowSingleQuotes", true);
  bool has_leading_zeros = Flag("allowNumericLeadingZeros", false);
  bool has_non_numbers = Flag("allowNonNumericNumbers", true);
  bool has_any_escapes = Flag("allowBackslashEscapingAnyCharacter", false);
  bool has_controls = Flag("allowUnquotedControlChars", false);

  bool skips_nulls = Flag("ignoreNullFields", true);
  bool is_pretty = Flag("pretty", false);

  bool infers_only_strings = Flag("primitivesAsString", false);
  bool infers_decimals = Flag("prefersDecimal", false);
  bool infers_timestamps = Flag("inferTimestamp", false);
  bool drops_void = Flag("dropFieldIfAllNull", false);

  bool has_usual_syntax() const {
    return has_single_quotes && has_non_numbers && !has_comments && !has_bare_keys &&
           !has_leading_zeros && !has_any_escapes && !has_controls;
  }
};

bool IsNonNumber(std::string_view word) {
  return word == "NaN" || word.ends_with("Infinity") || word == "+INF" || word == "-INF";
}

// `in` is at its opening quote.
void RespellString(Scanner& in, const JsonFormat& format, std::string& out) {
  const char quote = in.Take(1)[0];
  out += quote;
  while (!in.done()) {
    char c = in.Take(1)[0];
    if (c == quote) {
      out += c;
      return;
    }
    const bool is_escaped = c == '\\' && !in.done();
    if (is_escaped) c = in.Take(1)[0];
    const bool is_known =
        c == quote || std::string_view("\"\\/bfnrtu").find(c) != std::string::npos;
    if (is_escaped && (is_known || !format.has_any_escapes)) {
      out.append({'\\', c});
    } else if (static_cast<uint8_t>(c) < ' ' && (is_escaped || format.has_controls)) {
      out += "\\u00" + ToHex({&c, 1});
    } else {
      out += c;
    }
  }
}

// The text in the syntax that is taken without options. Nothing if it has what they forbid.
std::optional<std::string> Respelt(std::string_view text, const JsonFormat& format) {
  constexpr std::string_view kSpace = " \t\r\n";
  std::string out;
  for (Scanner in{text}; out += in.While(" \t\r\n{}[],:"), !in.done();) {
    if (in.rest[0] == '"' || in.rest[0] == '\'') {
      if (in.rest[0] == '\'' && !format.has_single_quotes) return std::nullopt;
      RespellString(in, format, out);
    } else if (format.has_comments && in.Accept("//")) {
      in.Until("\r\n");
    } else if (format.has_comments && in.Accept("/*")) {
      in.Take(in.rest.find("*/"));
      out += in.Accept("*/") ? ' ' : '/';
    } else {
      std::string_view word = in.Take(in.rest.find_first_of(" \t\r\n{}[],:\"'/", 1));
      out += in.While(kSpace);
      if (format.has_bare_keys && in.rest.starts_with(':')) {
        out += QuoteJson(word);
        continue;
      }
      if (!format.has_non_numbers && IsNonNumber(word)) return std::nullopt;
      if (word.starts_with('-')) {
        out += '-';
        word.remove_prefix(1);
      }
      while (format.has_leading_zeros && word.starts_with('0') && Scanner{word}.CountDigits() > 1)
        word.remove_prefix(1);
      out.append(word) += ' ';
    }
  }
  return out;
}

ParsedJson Parse(std::string_view text, const JsonFormat& format) {
  if (format.has_usual_syntax()) return ParsedJson(text, JsonRules::kRecords);
  return ParsedJson(Respelt(text, format).value_or(""), JsonRules::kRecords);
}

// A value that does not fit its type makes NULL of the nearest field of a struct around it.
class JsonRecordReader {
 public:
  // With `keeps_digits`, a number that is read as a string stays as it is written.
  explicit JsonRecordReader(const JsonFormat& format, bool keeps_digits = false)
      : format_(format), keeps_digits_(keeps_digits) {}

  bool is_whole() const { return is_whole_; }

  std::optional<Literal> Read(const JsonNode& json, const DataType& type) {
    if (type.kind == kVariant) return Literal(EncodeJson(json));
    if (json.kind == JsonNode::kNull) return Literal();
    if (type.kind == kString)
      return Literal(keeps_digits_ && json.kind != JsonNode::kString ? json.ToJson()
                                                                     : Unquoted(json));
    if (!type.is_nested()) return Scalar(json, type);
    if (json.kind != (type.kind == kArray ? JsonNode::kArray : JsonNode::kObject))
      return std::nullopt;
    if (type.kind == kStruct) return Record(json, type);
    List values;
    std::set<std::string_view> keys;
    for (const JsonNode* item = &json + 1; item < &json + json.span; item += item->span) {
      std::optional<Literal> value = Read(*item, type.children.back());
      if (!value) return std::nullopt;
      if (type.kind == kMap && !keys.insert(item->key).second)
        throw Unsupported("from_json does not support a map with the key '{}' twice", item->key);
      if (type.kind == kMap) values.emplace_back(item->key);
      values.push_back(*std::move(value));
    }
    return Literal(std::move(values));
  }

  void Members(const JsonNode& json, const DataType& type, const auto& is_wanted, List& values) {
    json.ForEach([&](const JsonNode& member) {
      const size_t field = std::ranges::find(type.names, member.key) - type.names.begin();
      if (field == values.size() || !is_wanted(field)) return;
      std::optional<Literal> value = Read(member, type.children[field]);
      is_whole_ = is_whole_ && value;
      if (value) values[field] = *std::move(value);
    });
  }

 private:
  Literal Record(const JsonNode& json, const DataType& type) {
    List values(type.children.size());
    Members(json, type, [](size_t) { return true; }, values);
    return Literal(std::move(values));
  }

  std::optional<Literal> Scalar(const JsonNode& json, const DataType& type) const {
    const bool is_number = json.kind == JsonNode::kNumber;
    const bool is_text = json.kind == JsonNode::kString;
    if (type.kind == kInstant && IsInteger(json))
      return TryCast(ParseInteger(json.text), {kLong}, type, format_.zone());
    if (type.kind == kBinary) {
      std::optional<std::string> bytes = is_text ? FromBase64(json.text) : std::nullopt;
      return bytes ? std::optional(Literal(*std::move(bytes))) : std::nullopt;
    }
    if (type.is_floating() && IsNonNumber(json.text) && format_.has_non_numbers)
      return TryCast(json.text, {kString}, type, format_.zone());
    const bool fits = type.kind == kBoolean   ? json.kind == JsonNode::kBoolean
                      : type.is_integral()    ? IsInteger(json)
                      : type.is_floating()    ? is_number
                      : type.kind == kDecimal ? is_number || is_text
                                              : is_text;
    return fits ? format_.Read(json.text, type) : std::nullopt;
  }

  const JsonFormat& format_;
  bool keeps_digits_;
  bool is_whole_ = true;
};

void RequireTextKeys(const DataType& type) {
  if (type.kind == kMap && type.children[0].kind != kString) {
    throw Invalid("the keys of a map in JSON are strings, so it cannot be a {}", ToString(type))
        .As("DATATYPE_MISMATCH.INVALID_JSON_MAP_KEY_TYPE");
  }
  std::ranges::for_each(type.children, RequireTextKeys);
}

void BindFromJson(Binding& call) {
  BindSchema(call, BindFormat<JsonFormat>(call, 2), false);
  if (!call.result.is_nested() && call.result.kind != kVariant) {
    throw Invalid("the schema of from_json must be a struct, an array or a map")
        .As("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA");
  }
  RequireTextKeys(call.result);
}

Literal FromJson(std::string_view text, const Literal& /*schema*/, const Literal* options,
                 Call& call) {
  if (Trim(text).empty()) return {};
  const auto& format = FormatOf<JsonFormat>(call, options);
  const DataType& type = call.result;
  const ParsedJson json = Parse(text, format);
  const bool is_lone_record = json && json->kind == JsonNode::kObject && type.kind == kArray &&
                              type.children[0].kind == kStruct;
  JsonRecordReader reader(format);
  Literal value =
      json ? reader.Read(*json, is_lone_record ? type.children[0] : type).value_or(Literal())
           : Literal();
  if (is_lone_record) value = Literal(List{std::move(value)});
  if (value.is_null() || !reader.is_whole()) return format.Malformed(std::move(value), type, text);
  return value;
}

// Puts a member into a struct that `out` holds, with nothing boxed if it is text or an integer.
// Returns whether it fits. No field may be nested.
bool PutMember(const JsonNode& member, const DataType& record, const JsonFormat& format,
               TextWriter& kept, ListWriter& out) {
  const size_t field = std::ranges::find(record.names, member.key) - record.names.begin();
  if (field == record.names.size()) return true;
  const DataType& type = record.children[field];
  if (type.kind == kString && member.kind == JsonNode::kString) {
    out.items()[field] = Item(kept.Keep(member.text));
    return true;
  }
  if ((type.kind == kInt || type.kind == kLong) && member.kind == JsonNode::kNumber) {
    const std::optional<int64_t> integer = ParseInteger(member.text);
    out.items()[field] = Item(integer.value_or(0));
    return integer && (type.kind == kLong || std::in_range<int32_t>(*integer));
  }
  std::optional<Literal> value = JsonRecordReader(format).Read(member, type);
  if (!value) return false;
  out.AddBoxed(*std::move(value));
  out.items()[field] = out.items().back();
  out.Truncate(record.children.size());
  return true;
}

void RecordFromJson(std::string_view text, const Literal& schema, const Literal* options,
                    Call& call, TextWriter& kept, ListWriter& out) {
  const auto& format = FormatOf<JsonFormat>(call, options);
  const size_t width = call.result.children.size();
  if (const ParsedJson json = Parse(text, format); json && json->kind == JsonNode::kObject) {
    std::fill_n(out.Extend(width), width, Item());
    bool fits = true;
    json->ForEach([&](const JsonNode& member) {
      fits = fits && PutMember(member, call.result, format, kept, out);
    });
    if (fits) return;
    out.Truncate(0);
  }
  const Literal record = FromJson(text, schema, options, call);
  if (record.is_null()) return out.SetNull();
  for (const Literal& field : record.list()) out.AddBoxed(field);
}

void AnyFromJson(Batch& batch) {
  const DataType& type = batch.call.result;
  const bool is_flat = type.kind == kStruct && !type.children.empty() &&
                       std::ranges::none_of(type.children, &DataType::is_nested);
  is_flat ? RunRows<RecordFromJson>(batch) : RunRows<FromJson>(batch);
}

// Spark shows a key as it holds it: a date as its number of days, and a struct as [1,2].
std::string KeyText(const Literal& key, const DataType& type, const JsonFormat& format) {
  if (key.is_null()) return "null";
  if (type.kind <= kString) return format.Write(key, type);
  if (key.If<int64_t>() != nullptr && type.kind != kTime) return std::to_string(key.integer());
  if (type.kind != kStruct && type.kind != kArray)
    throw Unsupported("to_json does not support keys of type {}", ToString(type));
  std::vector<std::string> parts;
  for (const Literal& part : key.list())
    parts.push_back(KeyText(part, type.children[parts.size() % type.children.size()], format));
  return '[' + Join(parts, ",") + ']';
}

class JsonRecordWriter {
 public:
  JsonRecordWriter(const JsonFormat& format, std::string& out) : format_(format), out_(out) {}

  void Write(Item value, const DataType& type) {
    if (value.is_null()) {
      out_ += "null";
    } else if (type.is_nested()) {
      Nested(value, type);
    } else if (type.is_floating()) {
      out_ += RealJson(value.real(), type.kind == kFloat);
    } else if (type.is_integral()) {
      const fmt::format_int digits(value.integer());
      out_.append(digits.data(), digits.size());
    } else if (type.kind == kString) {
      AppendQuoted(value.text(), out_);
    } else {
      const std::string text = format_.Write(Boxed(value, type), type);
      out_ += type.kind <= kDecimal || type.kind == kVariant ? text : QuoteJson(text);
    }
  }

 private:
  // When pretty, each member of an object has a line, and an array stays on its own.
  void Nested(Item values, const DataType& type) {
    const bool is_object = type.kind != kArray;
    out_ += is_object ? '{' : '[';
    depth_ += is_object ? 1 : 0;
    bool is_empty = true;
    for (size_t i = 0, count = values.parts(); i < count; ++i) {
      Item part = values.part(i);
      if (type.kind == kStruct && part.is_null() && format_.skips_nulls) continue;
      if (!std::exchange(is_empty, false)) out_ += ',';
      Space(is_object);
      if (type.kind == kStruct) AppendQuoted(type.names[i], out_);
      if (type.kind == kMap)
        AppendQuoted(KeyText(Boxed(part, type.children[0]), type.children[0], format_), out_);
      if (is_object) format_.is_pretty ? out_ += " : " : out_ += ':';
      if (type.kind == kMap) part = values.part(++i);
      Write(part, type.kind == kStruct ? type.children[i] : type.children.back());
    }
    depth_ -= is_object ? 1 : 0;
    Space(is_object && !is_empty);
    out_ += is_object ? '}' : ']';
  }

  void Space(bool breaks_line) {
    if (format_.is_pretty) out_ += breaks_line ? '\n' + std::string(2 * depth_, ' ') : " ";
  }

  const JsonFormat& format_;
  std::string& out_;
  size_t depth_ = 0;
};

void BindWriter(Binding& call) {
  BindFormat<JsonFormat>(call, 1);
  if (!call.types[0].is_nested() && call.types[0].kind != kVariant) {
    RefuseLikeSpark(call.Mismatch()
                        .WithHint("it takes a struct, an array, a map or a variant")
                        .As("DATATYPE_MISMATCH.INVALID_JSON_SCHEMA"));
  }
}

struct Buffer {
  explicit Buffer(const Call& /*call*/) {}

  std::string text;
};

std::string_view ToJson(Item value, const Literal* options, Call& call, Buffer& buffer) {
  buffer.text.clear();
  JsonRecordWriter(FormatOf<JsonFormat>(call, options), buffer.text).Write(value, call.types[0]);
  return buffer.text;
}

DataType InferScalar(const JsonNode& json, const JsonFormat& format) {
  if (json.kind == JsonNode::kNull || json.text.empty()) return {};
  if (json.kind == JsonNode::kString) {
    if (const auto decimal = format.infers_decimals ? DecimalTypeOf(json.text) : std::nullopt)
      return *decimal;
    return {format.infers_timestamps && format.Read(json.text, {kInstant}) ? kInstant : kString};
  }
  if (format.infers_only_strings) return {kString};
  if (json.kind == JsonNode::kBoolean) return {kBoolean};
  if (IsInteger(json) && ParseInteger(json.text)) return {kLong};
  if (!IsInteger(json) && !format.infers_decimals) return {kDouble};
  return DecimalTypeOf(json.text).value_or(DataType{kDouble});
}

DataType InferJson(const JsonNode& json, const JsonFormat& format) {
  if (json.kind != JsonNode::kArray && json.kind != JsonNode::kObject)
    return InferScalar(json, format);
  DataType type = json.kind == JsonNode::kArray ? ArrayOf({}) : DataType{kStruct};
  json.ForEach([&](const JsonNode& item) {
    DataType& part = type.kind == kArray ? type.children[0] : FieldOf(type, std::string(item.key));
    part = Merged(std::move(part), InferJson(item, format), WiderOrString);
  });
  return type;
}

std::string SchemaOfJson(std::string_view text, const Literal* options, Call& call) {
  const auto& format = FormatOf<JsonFormat>(call, options);
  const ParsedJson json = Parse(Trim(text).empty() ? "null" : text, format);
  if (!json) throw Invalid("'{}' is not valid JSON", Utf8Prefix(text, 200));
  return SchemaText(SettledType(InferJson(*json, format), format.drops_void));
}

// A record is an object, or an array of them.
class JsonFileParser final : public RecordParser {
 public:
  JsonFileParser(const Literal& options, const Zone& session) : format_(&options, session) {}

  bool Infer(std::string_view record, DataType& row) override {
    return ForEachObject(record, [&](const JsonNode& object) {
      object.ForEach([&](const JsonNode& member) {
        DataType& type = FieldOf(row, std::string(member.key));
        if (type.kind != kString)
          type = Merged(std::move(type), InferJson(member, format_), WiderOrString);
      });
    });
  }

  DataType Settled(DataType row) const override {
    return SettledType(std::move(row), format_.drops_void);
  }

  void RequireReadable(const DataType& row) const override { RequireTextKeys(row); }

  void Parse(std::string_view record, const DataType& row, const std::vector<bool>& wanted,
             const Visit& visit) override {
    const auto read = [&](const JsonNode& object) {
      values_.assign(row.children.size(), Literal());
      JsonRecordReader reader(format_, true);
      reader.Members(object, row, [&](size_t i) { return wanted[i]; }, values_);
      visit(values_, reader.is_whole());
    };
    if (ForEachObject(record, read)) return;
    values_.assign(row.children.size(), Literal());
    visit(values_, false);
  }

 private:
  bool ForEachObject(std::string_view record, const auto& visit) const {
    const ParsedJson json = spark::Parse(record, format_);
    if (!json) return false;
    bool has_objects = json->kind == JsonNode::kArray;
    json->ForEach([&](const JsonNode& item) { has_objects &= item.kind == JsonNode::kObject; });
    if (has_objects) json->ForEach(visit);
    if (json->kind == JsonNode::kObject) visit(*json);
    return has_objects || json->kind == JsonNode::kObject;
  }

  const JsonFormat format_;
  List values_;
};

constexpr auto kJsonRecords = std::to_array<Function>({
    Typed<AnyFromJson>("from_json", kReaderSignature,
                       {.refine = BindFromJson,
                        .nulls = Nulls::kSeen,
                        .kernel = kernel::LoopOf<FromJson>::kKernel}),
    Typed<ToJson>("to_json", kWriterSignature, {.refine = BindWriter}),
    Typed<SchemaOfJson>("schema_of_json", kSampleSignature, {.refine = BindSample<JsonFormat>}),
});

}  // namespace

std::unique_ptr<RecordParser> MakeJsonParser(const Literal& options, const Zone& session) {
  return std::make_unique<JsonFileParser>(options, session);
}

std::span<const Function> JsonRecords() { return kJsonRecords; }

}  // namespace bergy::spark
