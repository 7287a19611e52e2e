// The options of read_csv, read_json and read_parquet.

#include "exec/files/file_options.h"

#include <algorithm>
#include <array>
#include <ctime>

#include "base/calendar.h"
#include "base/text.h"
#include "ingest/text/times.h"
#include "spark/parser/types.h"

namespace bergy::exec {
namespace {

using enum InputFormat;
using Kind = Type::Kind;

// As 'a INT, b STRING', or as a struct or a map from names to types.
std::vector<Field> ToColumns(const Value& value) {
  std::string text = value.has_keys ? "" : value.Text();
  for (size_t i = 0; value.has_keys && i < value.items.size(); i += 2)
    text +=
        fmt::format("{}{} {}", i > 0 ? ", " : "", Quote(value.items[i], '`'), value.items[i + 1]);
  spark::TokenStream in(text, 0);
  std::vector<Field> columns =
      in.List([&] { return spark::ParseField(in, in.Identifier("a column")); });
  in.ExpectEnd();
  return columns;
}

// The reader knows the usual ways to write a date. All that it needs of a pattern such as %d/%m/%Y
// is the order, which is the one that reads a sample back.
void UsePattern(ReadOptions& options, const std::string& given) {
  constexpr std::time_t kSample = 1'069'625'730;  // 2003-11-23 22:15:30
  if (Lower(given) == "iso") return;
  std::string pattern = given;
  for (const char* fraction : {"%f", "%g", "%n"}) {
    if (const size_t at = pattern.find(fraction); at != std::string::npos)
      pattern.replace(at, 2, "5");
  }
  std::tm time{};
  gmtime_r(&kSample, &time);
  std::array<char, 128> text{};
  const std::optional<ingest::Moment> moment = ingest::ReadMoment(
      {text.data(), std::strftime(text.data(), text.size(), pattern.c_str(), &time)});
  for (const DateOrder order :
       {DateOrder::kDayFirst, DateOrder::kMonthFirst, DateOrder::kYearFirst}) {
    if (!moment || moment->Days(order) != kSample * 1'000'000 / kMicrosPerDay) continue;
    if (moment->order && !moment->short_year) return;
    if (options.date_order.value_or(order) != order)
      throw Unsupported("dates and timestamps must have the day and the month in one order");
    options.date_order = order;
    return;
  }
  throw Unsupported("'{}' is not supported", given)
      .WithHint(
          "give a pattern such as '%d/%m/%Y', or read the text with all_varchar = true and "
          "convert it with to_date");
}

constexpr unsigned Bit(InputFormat format) { return 1U << static_cast<unsigned>(format); }
constexpr unsigned kText = Bit(kCsv) | Bit(kJson);
constexpr unsigned kAny = kText | Bit(kParquet);

struct Option {
  std::string_view names;
  unsigned formats;
  void (*set)(FileRequest&, const Value&);
};

constexpr auto kOptions = std::to_array<Option>({
    {"header", Bit(kCsv), [](FileRequest& r, const Value& v) { r.options.header = v.Flag(); }},
    {"delim|sep|delimiter", Bit(kCsv),
     [](FileRequest& r, const Value& v) { r.options.delimiter = v.Character(); }},
    {"skip", Bit(kCsv), [](FileRequest& r, const Value& v) { r.options.skip = v.Amount(); }},
    {"skip_footer", Bit(kCsv),
     [](FileRequest& r, const Value& v) { r.options.skip_footer = v.Amount(); }},
    {"names|column_names", Bit(kCsv),
     [](FileRequest& r, const Value& v) { r.options.columns = v.items; }},
    {"quote|escape", Bit(kCsv),
     [](FileRequest& /*request*/, const Value& v) {
       if (v.Text() != "\"") throw Unsupported("only '\"' is supported");
     }},
    {"columns", kText,
     [](FileRequest& r, const Value& v) {
       r.declared = ToColumns(v);
       r.only_declared = r.options.format == kJson;
       r.options.columns.clear();
       for (const Field& column : r.declared) r.options.columns.push_back(column.name);
     }},
    {"types|dtypes|column_types", kAny,
     [](FileRequest& r, const Value& v) { r.declared = ToColumns(v); }},
    {"all_varchar", kText,
     [](FileRequest& r, const Value& v) { r.options.keeps_strings = v.Flag(); }},
    {"nullstr", kText, [](FileRequest& r, const Value& v) { r.options.nulls = v.items; }},
    {"dateformat|timestampformat|date_format|timestamp_format", kText,
     [](FileRequest& r, const Value& v) { UsePattern(r.options, v.Text()); }},
    {"first_year", kText,
     [](FileRequest& r, const Value& v) { r.options.first_year = v.Amount(kLatestFirstYear); }},
    {"decimal_separator", kText,
     [](FileRequest& r, const Value& v) {
       if (v.Text() != "." && v.Text() != ",") throw Invalid("it must be '.' or ','");
       r.options.decimal_mark = v.Text() == "." ? DecimalMark::kPoint : DecimalMark::kComma;
     }},
    {"encoding", kText,
     [](FileRequest& r, const Value& v) { r.options.encoding = Upper(v.Text()); }},
    {"ignore_errors", kText,
     [](FileRequest& r, const Value& v) { r.options.skips_malformed_rows = v.Flag(); }},
    {"filename", kAny, [](FileRequest& r, const Value& v) { r.options.adds_file_name = v.Flag(); }},
    {"hive_partitioning", kAny,
     [](FileRequest& r, const Value& v) { r.options.ignore_folder_names = !v.Flag(); }},
    // The reader has no need of these: it looks at every row, and always matches columns by name.
    {"union_by_name", kAny, nullptr},
    {"auto_detect|sample_size|compression", kText, nullptr},
    {"format|maximum_object_size", Bit(kJson), nullptr},
});

const Option& FindOption(const std::string& name, InputFormat format) {
  std::vector<std::string> known;
  for (const Option& option : kOptions) {
    if ((option.formats & Bit(format)) == 0) continue;
    const std::vector<std::string> names = Split(option.names, '|');
    if (std::ranges::count(names, name) > 0) return option;
    if (option.set != nullptr) known.push_back(names[0]);
  }
  const std::string suggestion = Suggestion(name, known);
  throw Unsupported("option {} is not supported", name)
      .WithHint(suggestion.empty() ? "the options are " + Join(known, ", ") : suggestion);
}

}  // namespace

const std::string& Value::Text() const {
  if (items.size() != 1) throw Invalid("it takes one value");
  return items[0];
}

bool Value::Flag() const {
  const std::string text = Lower(Text());
  if (text == "true" || text == "1") return true;
  if (text == "false" || text == "0") return false;
  throw Invalid("'{}' is not true or false", Text());
}

int64_t Value::Amount(int64_t most) const {
  const std::optional<int64_t> amount = ParseInteger(Text());
  if (!amount || amount < 0 || amount > most) throw Invalid("'{}' is out of range", Text());
  return *amount;
}

char Value::Character() const {
  if (Text() == "\\t") return '\t';
  if (Text().size() != 1) throw Invalid("'{}' is not one ASCII character", Text());
  return Text()[0];
}

Value Evaluate(spark::Analyzer& analyzer, const Expr& argument) {
  const spark::DataType& type = argument->type;
  spark::DataType texts = type.is_nested() ? type : spark::DataType{spark::Kind::kString};
  for (spark::DataType& child : texts.children) child = {spark::Kind::kString};
  const Literal all = analyzer.Evaluate(bound::Cast(argument, texts));
  Value value{.has_keys = type.is_nested() && type.kind != spark::Kind::kArray};
  for (const Literal& item : type.is_nested() && !all.is_null() ? all.list() : Literal::List{all}) {
    if (item.is_null()) throw Invalid("it cannot be NULL");
    if (type.kind == spark::Kind::kStruct)
      value.items.push_back(type.names[value.items.size() / 2]);
    value.items.push_back(item.bytes());
  }
  return value;
}

FileRequest ToRequest(const FileCall& call) {
  FileRequest request;
  ReadOptions& options = request.options;
  options = {.files = call.paths,
             .format = call.format,
             .may_have_header = true,
             .unnamed_prefix = "column",
             .is_query = true};
  if (call.is_sparks) {
    options.keeps_strings = true;
    options.header = false;
    options.delimiter = ',';
    options.unnamed_prefix = "_c";
    request.sorts_columns = call.format == kJson;
  }
  for (const FileCall::Option& given : call.options) {
    const Option option =
        Placed(given.offset, [&] { return FindOption(given.name, *call.format); });
    if (option.set == nullptr) continue;
    try {
      option.set(request, given.value);
    } catch (const Error& error) {
      throw error.Within("option " + given.name).At(given.offset);
    }
  }
  return request;
}

}  // namespace bergy::exec
