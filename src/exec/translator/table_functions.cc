// Functions in a FROM clause.

#include <algorithm>
#include <array>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/translator/file_call.h"
#include "exec/translator/translator.h"

namespace bergy::sql {
namespace {

// The engine has more, but they read files inexactly, or run text as its own SQL.
constexpr auto kOfEngine = std::to_array<std::string_view>(
    {"range", "generate_series", "unnest", "repeat", "glob", "json_each", "json_tree"});

std::optional<InputFormat> FormatReadBy(std::string_view function) {
  if (function == "parquet_scan") return InputFormat::kParquet;
  if (function.ends_with("_auto")) function.remove_suffix(std::string_view("_auto").size());
  constexpr std::string_view kPrefix = "read_";
  return function.starts_with(kPrefix) ? FormatNamed(function.substr(kPrefix.size()))
                                       : std::nullopt;
}

}  // namespace

std::string Translator::TableFunction() {
  const size_t start = in_.offset();
  const std::string name = Lower(in_.Take().text);
  in_.Expect("(");
  if (const std::optional<InputFormat> format = FormatReadBy(name)) {
    FileCall call{format, Expr()};
    while (in_.Accept(",")) {
      FileCall::Option& option = call.options.emplace_back();
      option.offset = in_.offset();
      option.name = Lower(in_.Identifier("an option, such as header = true"));
      if (!in_.AcceptAny("=>|:=|=")) throw in_.Expected("=");
      option.value = Expr();
    }
    in_.Expect(")");
    const std::string source = Placed(start, [&] { return resolver_.ReadFiles(call); });
    return source + Alias(name);
  }
  if (std::ranges::count(kOfEngine, name) == 0 && !name.starts_with("duckdb_")) {
    throw NotFound("table function {} does not exist", name)
        .WithHint("there are range, explode, read_csv, read_json and read_parquet, among others")
        .At(start);
  }
  std::vector<Expression> arguments;
  if (!in_.At(")")) arguments = in_.List([&] { return Argument("=>|:=|="); });
  in_.Expect(")");
  // A fourth argument of range is a count of Spark's partitions.
  if (name == "range" && arguments.size() == 4) arguments.pop_back();
  for (Expression& argument : arguments) argument.sql = ForEngine(argument);
  return fmt::format("{}{}({}){}", Mark(start), engine_sql::Name(name), JoinSql(arguments),
                     Alias(name, name == "range" ? "(id)" : ""));
}

// FROM 'PATH'. Its name is the file's, up to the first dot.
std::string Translator::FileTable() {
  const size_t start = in_.offset();
  const std::string path = in_.String();
  const std::string source =
      Placed(start, [&] { return resolver_.ReadFiles({{}, {.string_value = path}}); });
  const std::string name = path.substr(path.rfind('/') + 1);
  return source + Alias(name.substr(0, name.find('.')));
}

}  // namespace bergy::sql
