#include "frontends/cli/serve_command.h"

#include <algorithm>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <iostream>

#include "base/text.h"
#include "frontends/cli/command.h"
#include "frontends/cli/report.h"
#include "frontends/rest/access.h"
#include "frontends/rest/listener.h"
#include "frontends/rest/service.h"
#include "iceberg/write/adoption.h"

namespace bergy::cli {
namespace {

std::atomic<bool> stop = false;

// A second signal ends the process at once.
void StopOn(int signal) {
  struct sigaction action{};
  action.sa_handler = [](int) { stop = true; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(signal, &action, nullptr);
}

std::string Setting(const std::string& flag, const char* variable, const char* fallback) {
  if (!flag.empty()) return flag;
  const char* value = std::getenv(variable);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace

int RunServe(const ServeOptions& options) {
  const std::string token = Setting(options.token, "BERGY_TOKEN", "");
  try {
    server::CheckExposure(options.host, token);
  } catch (const Error& error) {
    std::cerr << Report(error);
    return kWrongUsage;
  }
  server::Service service(Setting(options.warehouse, "BERGY_WAREHOUSE", "warehouse"),
                          options.catalog, options.read_only);
  const std::vector<std::string> names =
      CatalogRegistry(service.warehouse, {}, LocalFileIO()).Names();
  if (std::ranges::count(names, options.catalog) == 0) {
    std::cerr << fmt::format("warning: catalog {} is new; the warehouse has {}\n", options.catalog,
                             Join(names, ", "));
  }
  // Clients go to the locations that the metadata has, even to read.
  for (const auto& [text, is_warning] : AdoptCopies(*service.catalog, nullptr))
    std::cerr << (is_warning ? "warning: " : "") << text << '\n';

  const auto announce = [&](const std::string& url) {
    std::cerr << fmt::format("Serving catalog {} of {}{}\n", options.catalog, service.warehouse,
                             options.read_only ? ", read-only" : "");
    std::cout << url << '\n' << std::flush;
  };
  StopOn(SIGINT);
  StopOn(SIGTERM);
  server::Listen({options.host, options.port, token,
                  [&](const server::Request& request) { return Answer(service, request); },
                  announce, [](const std::string& line) { std::cerr << line + '\n'; }},
                 stop);
  std::cerr << "Stopped\n";
  return kDone;
}

}  // namespace bergy::cli
