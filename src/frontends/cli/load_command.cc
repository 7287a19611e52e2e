#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "exec/load/load.h"
#include "frontends/cli/command.h"

namespace bergy::cli {
namespace {

constexpr const char* kLoadExamples =
    R"help(It makes the table if there is none, and otherwise matches columns by name. It is one
commit: every value is stored exactly, or else nothing is.

Examples:
  bergy load shop.orders orders.csv
  bergy load shop.events 'logs/*.jsonl.gz' --partition-by 'days(seen)' --sort-by user_id
  bergy load shop.orders changes.parquet --merge-on id --evolve-schema
  bergy load shop.prices preise.csv --date-order dmy --types 'price DECIMAL(9, 2)'
  gunzip -c dump.gz | bergy load shop.orders - --null NA --format json)help";

using Text = std::optional<std::string>;

struct LoadArguments {
  LoadOptions load;
  Text merge_on, format, decimal, date_order, delimiter, skip, skip_footer, columns, first_year;
  bool header = false;
};

// `names` are in the order of the enumeration.
template <typename Choice>
std::optional<Choice> Choose(const char* option, const Text& text,
                             const std::vector<std::string>& names) {
  if (!text) return std::nullopt;
  const auto found = std::ranges::find(names, Lower(*text));
  if (found == names.end())
    throw WrongUsage{fmt::format("{}: '{}' is not one of {}", option, *text, Join(names, ", "))};
  return static_cast<Choice>(found - names.begin());
}

std::optional<int64_t> Amount(const char* option, const Text& text) {
  if (!text) return std::nullopt;
  const std::optional<int64_t> amount = ParseInteger(*text);
  if (!amount || amount < 0)
    throw WrongUsage{fmt::format("{}: '{}' is not a count", option, *text)};
  return amount;
}

std::vector<std::string> Names(const char* option, const Text& text) {
  std::vector<std::string> names;
  if (!text) return names;
  for (const std::string& name : Split(*text, ',')) names.emplace_back(Trim(name));
  if (names.empty() || std::ranges::count(names, "") > 0)
    throw WrongUsage{fmt::format("{}: a column's name cannot be empty", option)};
  return names;
}

std::optional<char> Delimiter(const Text& text) {
  if (!text) return std::nullopt;
  if (text == "tab" || text == "\\t") return '\t';
  if (text->size() != 1 || (text->front() & 0x80) != 0)
    throw WrongUsage{fmt::format("--delimiter: '{}' is not one ASCII character, or tab", *text)};
  return text->front();
}

LoadOptions Parse(const LoadArguments& options) {
  LoadOptions load = options.load;
  load.merge_on = Names("--merge-on", options.merge_on);
  load.columns = Names("--columns", options.columns);
  load.format =
      Choose<InputFormat>("--input-format", options.format == "jsonl" ? "json" : options.format,
                          {"csv", "json", "parquet"});
  load.decimal_mark = Choose<DecimalMark>("--decimal", options.decimal, {"point", "comma"});
  load.date_order = Choose<DateOrder>("--date-order", options.date_order, {"dmy", "mdy", "ymd"});
  load.delimiter = Delimiter(options.delimiter);
  load.skip = Amount("--skip", options.skip);
  load.skip_footer = Amount("--skip-footer", options.skip_footer);
  load.first_year = Amount("--first-year", options.first_year);
  if (load.first_year > kLatestFirstYear)
    throw WrongUsage{fmt::format("--first-year: {} is too late", *load.first_year)};
  if (options.header) load.header = true;
  return load;
}

int RunLoad(const LoadOptions& options, Context& context) {
  const Interruptible interruptible(context.session);
  const LoadResult result = Load(context.session, options, context.output);
  if (context.format == Format::kTable) return kDone;
  std::vector<std::string> added(result.new_columns.size());
  std::ranges::transform(result.new_columns, added.begin(), JsonString);
  context.output.Begin({{"table"},
                        {"created"},
                        {"files", true},
                        {"inserted", true},
                        {"updated", true},
                        {"new_columns"}});
  context.output.Row({context.Text(result.table), result.created ? "true" : "false",
                      std::to_string(result.files), std::to_string(result.inserted),
                      std::to_string(result.updated), '[' + Join(added, ",") + ']'});
  context.output.End();
  return kDone;
}

}  // namespace

Command LoadCommand() {
  const auto options = std::make_shared<LoadArguments>();
  LoadOptions& load = options->load;
  return {
      "load",
      "Load CSV, JSON, JSON Lines or Parquet files into a table",
      kLoadExamples,
      {{"table", &load.table, "TABLE", "Its name"},
       {"files", &load.files, "FILE", "Paths, locations, folders or globs; - is standard input"},
       {"--partition-by", &load.partition_by, "TERMS", "For a new table: 'days(seen), region'"},
       {"--sort-by", &load.sort_by, "TERMS", "For a new table: 'id, seen DESC'"},
       {"--types", &load.types, "COLUMNS", "For new columns: 'zip STRING, price DECIMAL(9, 2)'"},
       {"--merge-on", &options->merge_on, "KEYS",
        "Update the rows that match in these columns, and insert the rest"},
       {"--evolve-schema", &load.evolve_schema, "", "Add the columns that the table lacks"},
       {"--ignore-folder-names", &load.ignore_folder_names, "",
        "Take no column from day=2026-03-04/"},
       {"--null", &load.nulls, "TEXT", "A text that stands for NULL; may be repeated"},
       {"--date-order", &options->date_order, "ORDER", "How to read 03/04/26: dmy, mdy or ymd"},
       {"--first-year", &options->first_year, "YEAR", "The earliest that two digits stand for"},
       {"--decimal", &options->decimal, "MARK", "The decimal mark: point or comma"},
       {"--input-format", &options->format, "FORMAT", "csv, json or parquet; else from each file"},
       {"--encoding", &load.encoding, "NAME", "For text with no byte-order mark; else UTF-8"},
       {"--delimiter", &options->delimiter, "CHAR", "Of CSV; else , ; | or tab, from each file"},
       {"--header", &options->header, "", "CSV starts with its header, and all else is rows"},
       {"--skip", &options->skip, "LINES", "How many lines of CSV are above the header"},
       {"--skip-footer", &options->skip_footer, "ROWS", "How many last rows of CSV to leave out"},
       {"--columns", &options->columns, "NAMES", "For CSV that has no header: id,name"}},
      [options](Context& context) { return RunLoad(Parse(*options), context); }};
}

}  // namespace bergy::cli
