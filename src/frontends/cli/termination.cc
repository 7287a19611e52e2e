#include "frontends/cli/termination.h"

#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>

namespace bergy::cli {
namespace {

constexpr std::array kSignals = {SIGTERM, SIGHUP};
constexpr unsigned kGraceSeconds = 3;

std::atomic<void (*)(int)> cancel_work = nullptr;
std::atomic<int> received = 0;

void End(int /*signal*/) {
  (void)std::signal(received, SIG_DFL);
  kill(getpid(), received);
}

void Begin(int signal) {
  if (received.exchange(signal) != 0) return;
  (void)std::signal(SIGALRM, End);
  alarm(kGraceSeconds);
  cancel_work.load()(signal);
}

// A signal that is ignored, as under nohup, stays so.
void Replace(void (*from)(int), void (*to)(int)) {
  for (const int signal : kSignals) {
    struct sigaction current{};
    sigaction(signal, nullptr, &current);
    if (current.sa_handler == from) (void)std::signal(signal, to);
  }
}

}  // namespace

GentleTermination::GentleTermination(void (*cancel)(int)) {
  cancel_work = cancel;
  Replace(SIG_DFL, Begin);
}

GentleTermination::~GentleTermination() {
  Replace(Begin, SIG_DFL);
  if (received != 0) End(received);
}

}  // namespace bergy::cli
