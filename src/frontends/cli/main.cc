#include <CLI/CLI.hpp>
#include <algorithm>
#include <iostream>
#include <map>
#include <span>

#include "base/heap.h"
#include "base/text.h"
#include "frontends/cli/command.h"
#include "frontends/cli/report.h"
#include "frontends/cli/serve_command.h"
#include "frontends/cli/spark_command.h"
#include "iceberg/io/secrets.h"

namespace bergy::cli {
namespace {

const std::map<std::string, Format> kFormats = {{"table", Format::kTable},
                                                {"csv", Format::kCsv},
                                                {"spreadsheet", Format::kSpreadsheet},
                                                {"json", Format::kJson}};

struct SharedOptions {
  std::optional<std::string> warehouse;
  std::vector<std::string> configuration;
  std::string format = "table";
};

CLI::Option* AddOption(CLI::App& app, const Option& option) {
  if (bool* const* flag = std::get_if<bool*>(&option.target))
    return app.add_flag(option.name, **flag, option.help);
  CLI::Option* added = nullptr;
  if (auto* const* required = std::get_if<std::string*>(&option.target)) {
    added = app.add_option(option.name, **required, option.help)->required();
  } else if (auto* const* list = std::get_if<std::vector<std::string>*>(&option.target)) {
    const bool is_positional = !option.name.starts_with('-');
    added = app.add_option(option.name, **list, option.help)->required(is_positional);
    added->allow_extra_args(is_positional);
  } else {
    auto* text = std::get<std::optional<std::string>*>(option.target);
    added = app.add_option_function<std::string>(
        option.name, [text](const std::string& value) { *text = value; }, option.help);
  }
  return added->type_name(option.value_name);
}

void AddSessionOptions(CLI::App& app, SharedOptions& shared) {
  AddOption(app, {"--warehouse", &shared.warehouse, "DIR",
                  "The embedded warehouse; else $BERGY_WAREHOUSE, else ./warehouse"})
      ->check([](const std::string& value) { return value.empty() ? "it cannot be empty" : ""; });
  AddOption(app, {"--conf", &shared.configuration, "KEY=VALUE",
                  "A setting, or catalog.NAME.PROPERTY; may be repeated"})
      ->check([](const std::string& value) {
        return value.find('=') == std::string::npos ? "it must be KEY=VALUE" : "";
      });
}

void AddCommand(CLI::App& parent, const Command& command, SharedOptions& shared) {
  CLI::App& app = *parent.add_subcommand(command.name, command.summary);
  for (const Option& option : command.options) AddOption(app, option);
  AddSessionOptions(app, shared);
  app.add_option("--format", shared.format,
                 "How results are printed: table, csv, spreadsheet or json")
      ->check([](const std::string& value) {
        return kFormats.contains(value) ? "" : "it must be table, csv, spreadsheet or json";
      })
      ->type_name("FORMAT");
  app.footer(command.examples);
  app.get_formatter()->enable_footer_formatting(false);
}

int Misused(const std::string& message) {
  std::cerr << MaskUrls(message) << "\nRun with --help for more information.\n";
  return kWrongUsage;
}

int RunCommand(const Command& command, const SharedOptions& shared) {
  SessionOptions options{shared.warehouse};
  for (const std::string& pair : shared.configuration)
    options.configuration[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);
  Session session(options);
  const Format format = kFormats.at(shared.format);
  const std::unique_ptr<Output> output = MakePrinter(format, false, std::cout, std::cerr);
  Context context{session, *output, format};
  try {
    return command.run(context);
  } catch (const Error&) {
    output->Progress("", 0, 0);
    throw;
  } catch (const WrongUsage& usage) {
    return Misused(usage.message);
  }
}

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
  serve.add_option("--port", options.port, "Else 8181; 0 picks a free one")
      ->type_name("PORT")
      ->check([](const std::string& value) {
        return ParseInteger(value) ? "" : "it must be a number";
      });
  add("--token", options.token, "TOKEN",
      "The bearer token that clients must send; else $BERGY_TOKEN. Any address but loopback "
      "needs one");
  serve.add_flag("--read-only", options.read_only, "Refuse every change");
  return serve;
}

CLI::App& AddSpark(CLI::App& app, connect::Launch& options, SharedOptions& shared) {
  CLI::App& spark = *app.add_subcommand("spark", "Run PySpark programs, as a Spark Connect server");
  AddSessionOptions(spark, shared);
  spark.add_option("--host", options.host, "Where to listen; else localhost. Any other needs TLS")
      ->type_name("ADDRESS");
  spark.add_option("--port", options.port, "Else 15002; 0 picks a free one")
      ->type_name("PORT")
      ->check(CLI::Range(0, 65535).description(""));
  CLI::Option* key = spark.add_option("--tls-key", options.key, "Its private key, in PEM");
  CLI::Option* chain = spark.add_option("--tls-cert", options.certificate, "A certificate, in PEM");
  key->type_name("FILE")->needs(chain->type_name("FILE")->needs(key));
  spark.add_flag("--attached", options.is_attached, "Stop when standard input ends");
  spark.footer("It prints the address for SPARK_REMOTE, with a new token or $BERGY_SPARK_TOKEN.");
  return spark;
}

// CLI11 would quote all that it did not expect, a mistyped option's secret included.
std::string Unexpected(const CLI::App& app) {
  const std::vector<CLI::App*> chosen = app.get_subcommands();
  std::vector<std::string> known;
  for (const CLI::Option* option : (chosen.empty() ? &app : chosen[0])->get_options())
    known.push_back(option->get_name());
  for (const std::string& argument : app.remaining(true)) {
    if (!argument.starts_with('-') || argument == "--") break;
    const std::string name =
        ShownKey(argument.substr(0, argument.starts_with("--") ? argument.find('=') : 2));
    if (std::ranges::count(known, name) > 0) return "Put " + name + " after the command";
    const std::string suggestion = name.starts_with("--") ? Suggestion(name, known) : "";
    return "There is no option " + name + (suggestion.empty() ? "" : "; " + suggestion);
  }
  return "There are more arguments than the command takes; put quotes around one with spaces";
}

// Other users of the machine can see a process's arguments.
void HideSecrets(std::span<char*> arguments) {
  std::string previous;
  for (char* argument : arguments) {
    const std::string text = argument;
    std::string masked = MaskSecrets(text);
    if (previous == "--token" || text.starts_with("--token=")) masked.assign(text.size(), '*');
    if (previous == "--conf" || text.starts_with("--conf=")) {
      const size_t value = text.find('=', previous == "--conf" ? 0 : text.find('=') + 1) + 1;
      masked.replace(value, masked.npos, masked.size() - value, '*');
    }
    std::ranges::copy(masked, argument);
    previous = text;
  }
}

int Main(int argc, char** argv) {
  CLI::App app("Apache Iceberg in one native program.", "bergy");
  app.set_version_flag("--version", "bergy " BERGY_VERSION);
  app.require_subcommand(1);

  const std::vector<Command> commands = {
      SqlCommand(),  AdviseCommand(), MaintainCommand(),
      LoadCommand(), CheckCommand(),  InspectCommand(),
  };
  SharedOptions shared;
  for (const Command& command : commands) AddCommand(app, command, shared);
  ServeOptions serve_options;
  const CLI::App& serve = AddServe(app, serve_options);
  connect::Launch launch;
  const CLI::App& spark = AddSpark(app, launch, shared);

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-') {
      return Misused("There is no command " + ShownKey(argv[1]));
    }
    if (dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr) return Misused(Unexpected(app));
    return app.exit(error) == 0 ? kDone : kWrongUsage;
  }
  HideSecrets({argv + 1, argv + argc});
  if (serve.parsed()) return RunServe(serve_options);
  if (spark.parsed()) {
    launch.warehouse = shared.warehouse.value_or("");
    launch.settings = shared.configuration;
    RunSpark(launch);
  }
  const std::string name = app.get_subcommands()[0]->get_name();
  return RunCommand(*std::ranges::find(commands, name, &Command::name), shared);
}

}  // namespace
}  // namespace bergy::cli

int main(int argc, char** argv) {
  std::ios::sync_with_stdio(false);
  bergy::KeepFreedMemory();
  try {
    return bergy::cli::Main(argc, argv);
  } catch (const bergy::Error& error) {
    std::cerr << bergy::cli::Report(error);
  } catch (const std::exception& error) {
    std::cerr << "error: " << bergy::MaskUrls(error.what()) << '\n';
  }
  return bergy::cli::kFailed;
}
