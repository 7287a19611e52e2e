#include <malloc.h>

#include <CLI/CLI.hpp>
#include <iostream>
#include <map>

#include "cli/report.h"
#include "cli/serve_command.h"
#include "cli/sql_command.h"

namespace bergy::cli {
namespace {

constexpr const char* kSqlExamples =
    R"help(With neither -c nor -f, it reads standard input, or opens a shell on a terminal.

Examples:
  bergy sql -c "CREATE TABLE trips AS SELECT * FROM read_csv('trips.csv')"
  bergy sql --format csv -c "SELECT * FROM trips.snapshots"
  bergy sql -c 'SELECT count(*) FROM iceberg.`/data/some_table`')help";

CLI::App& AddServe(CLI::App& app, ServeOptions& options) {
  CLI::App& serve = *app.add_subcommand("serve", "Offer a warehouse as an Iceberg REST catalog");
  const auto add = [&](const char* name, std::string& value, const char* type, const char* help) {
    return serve.add_option(name, value, help)->type_name(type)->check([](const std::string& text) {
      return text.empty() ? "it cannot be empty" : "";
    });
  };
  add("--warehouse", options.warehouse, "DIR",
      "The embedded warehouse; else $BERGY_WAREHOUSE, else ./warehouse");
  add("--catalog", options.catalog, "NAME", "Which of its catalogs; else local");
  add("--host", options.host, "ADDRESS", "Where to listen; else 127.0.0.1");
  serve.add_option("--port", options.port, "Else 8181; 0 picks a free one")->type_name("PORT");
  add("--token", options.token, "TOKEN",
      "The bearer token that clients must send; else $BERGY_TOKEN. Any address but loopback "
      "needs one");
  serve.add_flag("--read-only", options.read_only, "Refuse every change");
  return serve;
}

int Main(int argc, char** argv) {
  CLI::App app("Apache Iceberg in one native program.", "bergy");
  app.set_version_flag("--version", "bergy " BERGY_VERSION);
  app.require_subcommand(1);

  SqlOptions options;
  std::vector<std::string> configuration;
  std::string format = "table";
  const std::map<std::string, Format> formats = {
      {"table", Format::kTable}, {"csv", Format::kCsv}, {"json", Format::kJson}};
  CLI::App& sql = *app.add_subcommand("sql", "Run Spark SQL on Iceberg tables");
  const auto text = [](std::optional<std::string>& target) {
    return [&target](const std::string& value) { target = value; };
  };
  sql.add_option_function<std::string>(
         "--warehouse", text(options.session.warehouse),
         "The embedded warehouse; else $BERGY_WAREHOUSE, else ./warehouse")
      ->type_name("DIR")
      ->check([](const std::string& value) { return value.empty() ? "it cannot be empty" : ""; });
  sql.add_option("--conf", configuration, "A setting, or catalog.NAME.PROPERTY; may be repeated")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false)
      ->check([](const std::string& value) {
        return value.find('=') == std::string::npos ? "it must be KEY=VALUE" : "";
      });
  sql.add_option("--format", format, "How results are printed: table, csv or json")
      ->check(CLI::IsMember(formats).description(""))
      ->type_name("FORMAT");
  sql.add_flag("--echo", options.echo, "Print each statement, on standard error, before it runs");
  CLI::Option* command =
      sql.add_option_function<std::string>("-c", text(options.command), "Run these statements")
          ->type_name("SQL");
  sql.add_option_function<std::string>("-f", text(options.file), "Run the statements in a file")
      ->type_name("FILE")
      ->excludes(command);
  sql.footer(kSqlExamples);
  sql.get_formatter()->enable_footer_formatting(false);

  ServeOptions serve_options;
  const CLI::App& serve = AddServe(app, serve_options);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kDone : kWrongUsage;
  }
  if (serve.parsed()) return RunServe(serve_options);
  options.format = formats.at(format);
  for (const std::string& pair : configuration) {
    options.session.configuration[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  }
  return RunSql(options);
}

}  // namespace
}  // namespace bergy::cli

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
#ifdef __GLIBC__
  // Otherwise each row group's memory goes back to the system, and is faulted in again for the
  // next.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  mallopt(M_TOP_PAD, 64 << 20);
#endif
  try {
    return bergy::cli::Main(argc, argv);
  } catch (const bergy::Error& error) {
    std::cerr << bergy::cli::Report(error);
  } catch (const std::exception& error) {
    std::cerr << "error: " << error.what() << '\n';
  }
  return bergy::cli::kFailed;
}
