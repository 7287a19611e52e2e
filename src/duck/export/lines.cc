#include "duck/export/lines.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <utility>

#include "base/text.h"
#include "duck/export/value_writer.h"
#include "duck/functions/functions.h"
#include "spark/functions/formats/records.h"
#include "spark/plan/build_relations.h"

namespace bergy {
namespace {

using spark::DataType;
using spark::Kind;

constexpr const char* kName = "bergy_lines";
constexpr size_t kFirstValue = 3;
constexpr const char* kApart = "bergy apart";

struct LineFormat : spark::RecordFormat {
  LineFormat(const Literal& options, const spark::Zone& session) : RecordFormat(&options, session) {
    if (separator.empty() || line_end.empty())
      throw Invalid("the option {} cannot be empty", separator.empty() ? "sep" : "lineSep");
    if (separator.find_first_of(line_end + quote + "\r\n") != std::string::npos)
      throw Invalid("the option sep cannot hold the quote, or the end of a line");
    if (null.find(separator) != std::string::npos || null.find_first_of(line_end) != null.npos)
      throw Invalid("the option nullValue cannot hold the separator, or the end of a line");
    if (line_end != "\r\n" && line_end != "\n" && line_end != "\r")
      throw Unsupported(R"(the option lineSep must be '\n', '\r\n' or '\r')");
  }

  char Character(std::string_view name, const char* otherwise) const {
    const std::string text = Option(name).value_or(otherwise);
    if (text.size() != 1) throw Invalid("the option {} must be one ASCII character", name);
    return text[0];
  }

  // Spark also takes a tab as its escape.
  std::string Separator() const {
    const std::string text = Option("sep").value_or(Option("delimiter").value_or(","));
    return text == "\\t" ? "\t" : text;
  }

  std::string line_end = Option("lineSep").value_or("\n");
  bool are_apart = Flag(kApart, false);
  bool skips_nulls = Flag("ignoreNullFields", true);

  std::string separator = Separator();
  char quote = Character("quote", "\"");
  char escape = Character("escape", "\\");
  std::string null = Option("nullValue").value_or("");
  std::string empty = Option("emptyValue").value_or(std::string(2, quote));
  bool quotes_all = Flag("quoteAll", false);
};

class CsvWriter {
 public:
  explicit CsvWriter(const LineFormat& format)
      : format_(format),
        leaves_plain_bare_(std::string_view(",;|\t").find(format.separator[0]) !=
                               std::string::npos &&
                           format.quote == '"' && !format.quotes_all && format.null.empty()) {}

  void Write(const std::vector<ValueWriter>& values, idx_t row, TextBuffer& out) const {
    const size_t line_start = out.size();
    for (size_t i = 0; i < values.size(); ++i) {
      if (i > 0) out += format_.separator;
      const size_t start = out.size();
      if (values[i].IsNull(row)) {
        out += format_.null;
        continue;
      }
      values[i].Text(row, out);
      if (out.size() == start) {
        out += format_.empty;
      } else if (!(leaves_plain_bare_ && values[i].is_plain()) &&
                 NeedsQuotes(out.From(start), i == 0)) {
        Enclose(start, out);
      }
    }
    // Readers skip an empty line, which would lose the row.
    if (out.size() == line_start) Enclose(line_start, out);
  }

 private:
  // Some readers trim a bare value, skip a comment, or drop a byte-order mark.
  bool NeedsQuotes(std::string_view text, bool is_first) const {
    return HasSpecial(text, format_.separator[0], format_.quote) || format_.quotes_all ||
           text.front() == ' ' || text.back() == ' ' || text == format_.null ||
           (is_first && (text.front() == '#' || text.starts_with("\xEF\xBB\xBF")));
  }

  void Enclose(size_t start, TextBuffer& out) const {
    bare_ = out.From(start);
    out.Truncate(start);
    char* next = out.Room(2 * bare_.size() + 2);
    const char quote = format_.quote;
    const char escape = format_.escape;
    *next++ = quote;
    for (const char c : bare_) {
      if (c == quote || c == escape) *next++ = escape;
      *next++ = c;
    }
    *next++ = quote;
    out.EndAt(next);
  }

  const LineFormat& format_;
  bool leaves_plain_bare_;
  mutable std::string bare_;
};

// DuckDB's types do not keep the names of fields as they are, so those are passed beside them.
void CollectNames(const DataType& type, Literal::List& names) {
  if (type.kind == Kind::kStruct) names.insert(names.end(), type.names.begin(), type.names.end());
  for (const DataType& child : type.children) CollectNames(child, names);
}

void RestoreNames(DataType& type, const Literal::List& names, size_t& next) {
  for (size_t i = 0; type.kind == Kind::kStruct && i < type.children.size(); ++i)
    type.names[i] = names.at(next++).bytes();
  for (DataType& child : type.children) RestoreNames(child, names, next);
}

struct Layout final : duckdb::FunctionData {
  Layout(bool csv, LineFormat options, DataType columns)
      : is_csv(csv), format(std::move(options)), row(std::move(columns)) {}

  duckdb::unique_ptr<duckdb::FunctionData> Copy() const override {
    return duckdb::make_uniq<Layout>(is_csv, format, row);
  }
  // It follows from the arguments.
  bool Equals(const duckdb::FunctionData& /*other*/) const override { return true; }

  bool is_csv;
  LineFormat format;  // to copy, since its zone is for one thread
  DataType row;
};

duckdb::unique_ptr<duckdb::FunctionData> Bind(duckdb::BindScalarFunctionInput& input) {
  return Guarded([&] {
    duckdb::ClientContext& context = input.GetClientContext();
    const auto& arguments = input.GetArguments();
    const auto constant = [&](size_t i) {
      duckdb::Vector one = NewVector(arguments[i]->GetReturnType(), 1);
      one.SetValue(0, duckdb::ExpressionExecutor::EvaluateScalar(context, *arguments[i], true));
      return ValueReader(one).At(0);
    };
    DataType row{Kind::kStruct};
    for (size_t i = kFirstValue; i < arguments.size(); ++i)
      row.children.push_back(ToDataType(arguments[i]->GetReturnType()));
    row.names.resize(row.children.size());
    size_t next = 0;
    RestoreNames(row, constant(2).list(), next);
    input.GetBoundFunction().SetReturnType(LogicalType::BLOB);
    return duckdb::make_uniq<Layout>(constant(0).bytes() == "csv",
                                     LineFormat(constant(1), SessionZone(context)), std::move(row));
  });
}

void Run(duckdb::DataChunk& input, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const auto& layout =
      state.expr.Cast<duckdb::BoundFunctionExpression>().BindInfo()->Cast<Layout>();
  const LineFormat format = layout.format;
  const TextStyle style{format.zone(), &format, format.skips_nulls && !layout.is_csv};
  std::vector<ValueWriter> values;
  values.reserve(layout.row.children.size());
  for (const DataType& type : layout.row.children)
    values.emplace_back(input.data[kFirstValue + values.size()], type, style);
  const CsvWriter csv(format);
  const std::vector<std::string> keys = ValueWriter::JsonKeys(layout.row.names);

  // Each part is small enough to stay in the processor's cache.
  constexpr size_t kPartSize = 32 << 10;
  auto* parts = duckdb::FlatVector::GetDataMutable<duckdb::string_t>(result);
  TextBuffer text;
  text.Room(kPartSize);
  for (idx_t row = 0; row < input.size(); ++row) {
    layout.is_csv ? csv.Write(values, row, text) : ValueWriter::Object(values, keys, row, text);
    text += format.line_end;
    parts[row] = duckdb::string_t("", 0);
    if (!format.are_apart && text.size() < kPartSize && row + 1 < input.size()) continue;
    parts[row] = duckdb::StringVector::AddStringOrBlob(result, text.From(0).data(), text.size());
    text.Truncate(0);
  }
}

}  // namespace

bound::Query AsLines(const bound::Query& query, const std::string& format,
                     const Properties& options, bool apart) {
  Literal::List pairs = {kApart, apart ? "true" : "false"};
  for (const auto& [name, value] : options) pairs.insert(pairs.end(), {name, value});
  const Literal given(std::move(pairs));
  const LineFormat checked(given, spark::Zone());

  DataType row{Kind::kStruct};
  std::vector<bound::Expr> values;
  for (const bound::Column& column : query.columns) {
    // DuckDB's functions get all intervals as one type.
    const bool is_interval = column.type.is_interval();
    values.push_back(
        bound::Cast(bound::Ref(column), is_interval ? DataType{Kind::kString} : column.type));
    row.names.push_back(column.name);
    row.children.push_back(column.type);
  }
  Literal::List names;
  CollectNames(row, names);
  const DataType texts = spark::ArrayOf({Kind::kString});
  values.insert(values.begin(), {bound::Text(format), bound::ConstantOf(given, texts),
                                 bound::ConstantOf(Literal(std::move(names)), texts)});
  return bound::Select(query.rows, {bound::NativeCall(kName, std::move(values), {Kind::kBinary})});
}

duckdb::ScalarFunction LinesFunction() {
  duckdb::ScalarFunction function = Variadic(GenericFunction(kName, kFirstValue, Run, Bind));
  function.SetVolatile();  // so that it sees every row, even of constants
  return function;
}

}  // namespace bergy
