// The program that `bergy spark` starts.

#include <unistd.h>

#include <csignal>
#include <iostream>
#include <thread>

#include "base/access.h"
#include "base/heap.h"
#include "base/random.h"
#include "frontends/connect/launch.h"
#include "frontends/connect/service.h"
#include "iceberg/io/file_io.h"

namespace bergy::connect {
namespace {

constexpr const char* kTokenVariable = "BERGY_SPARK_TOKEN";

// Programs that the server starts have no use for it.
std::string TakeVariable(const char* name) {
  const char* value = std::getenv(name);
  std::string taken = value != nullptr ? value : "";
  unsetenv(name);
  return taken;
}

std::string Token() {
  constexpr size_t kShortest = 16;
  std::string given = TakeVariable(kTokenVariable);
  if (given.empty()) return Lower(ToHex(RandomBytes(2 * kShortest)));
  const auto is_plain = [](unsigned char each) {
    return std::isalnum(each) || each == '-' || each == '_';
  };
  if (given.size() >= kShortest && std::ranges::all_of(given, is_plain)) return given;
  throw Invalid("{} must be {} or more letters, digits, - and _", kTokenVariable, kShortest);
}

// PySpark sends a token without TLS only to the name localhost.
std::string AddressOf(const Launch& launch, int port, const std::string& token) {
  const bool has_tls = !launch.certificate.empty();
  std::string host = has_tls ? launch.host : "localhost";
  if (std::array<char, 256> own{}; host == "0.0.0.0" || host == "::") {
    gethostname(own.data(), own.size() - 1);
    host = own.data();
  }
  if (host.find(':') != std::string::npos) host = '[' + host + ']';
  return fmt::format("sc://{}:{}/;{}token={}", host, port, has_tls ? "use_ssl=true;" : "", token);
}

ListenOptions ListeningOf(const Launch& launch) {
  ListenOptions options{launch.host, static_cast<int>(ParseInteger(launch.port).value()), Token()};
  if (!launch.certificate.empty()) {
    options.certificate = LocalFileIO()->ReadFile(launch.certificate);
    options.key = LocalFileIO()->ReadFile(launch.key);
    if (options.certificate.empty()) throw Invalid("{} is empty", launch.certificate);
  } else if (!IsLoopback(launch.host)) {
    throw Invalid("{} is not a loopback address, so listening on it needs TLS", launch.host)
        .WithHint("give --tls-cert and --tls-key; a client can run code on this machine");
  } else {
    // The name stands for two addresses, and another user must not have the other one.
    options.host = "localhost";
  }
  return options;
}

void Main() {
  const std::string encoded = TakeVariable(kLaunchVariable);
  if (encoded.empty()) throw Invalid("this program is started by bergy spark");
  const Launch launch = Launch::Decoded(encoded);
  ListenOptions listening = ListeningOf(launch);
  const std::string token = listening.token;
  Properties settings;
  for (const std::string& pair : launch.settings)
    settings[pair.substr(0, pair.find('='))] = pair.substr(pair.find('=') + 1);

  sigset_t stops;
  sigemptyset(&stops);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&stops, signal);
  pthread_sigmask(SIG_BLOCK, &stops, nullptr);
  (void)std::signal(SIGPIPE, SIG_IGN);

  Sessions sessions(launch.warehouse.empty() ? std::nullopt : std::optional(launch.warehouse),
                    settings);
  listening.answer = [&](const std::shared_ptr<Call>& call) { Serve(sessions, call); };
  std::cout << AddressOf(launch, Listen(std::move(listening)), token) << '\n' << std::flush;
  if (launch.is_attached) {
    std::thread([] {
      std::cin.ignore(std::numeric_limits<std::streamsize>::max());
      kill(getpid(), SIGTERM);
    }).detach();
  }
  for (const timespec second{1, 0}; sigtimedwait(&stops, nullptr, &second) < 0;) sessions.Sweep();
  sessions.Close();
  std::_Exit(0);
}

}  // namespace
}  // namespace bergy::connect

int main() {
  bergy::KeepFreedMemory();
  try {
    bergy::connect::Main();
  } catch (const bergy::Error& thrown) {
    const bergy::Error error = bergy::MaskUrls(thrown);
    std::cerr << "error: " << error.what() << '\n';
    if (!error.hint().empty()) std::cerr << "hint: " << error.hint() << '\n';
  } catch (const std::exception& error) {
    std::cerr << "error: " << bergy::MaskUrls(error.what()) << '\n';
  }
  return 1;
}
