#include "frontends/cli/command.h"

#include <atomic>
#include <cerrno>
#include <fstream>
#include <iostream>
#include <iterator>
#include <system_error>

#include "base/error.h"
#include "base/text.h"

namespace bergy::cli {
namespace {

std::atomic<Session*> running = nullptr;
std::atomic<bool> interrupted = false;

std::string ReadAll(std::istream& stream, const std::string& name) {
  const auto fail = [&] {
    return Error(ErrorCode::kIo, "cannot read {}: {}", name,
                 std::generic_category().message(errno));
  };
  if (!stream) throw fail();
  std::string script;
  try {
    script.assign(std::istreambuf_iterator<char>(stream), {});
  } catch (const std::ios_base::failure&) {
    throw fail();
  }
  if (script.starts_with("\xFF\xFE") || script.starts_with("\xFE\xFF")) {
    throw Invalid("{} is in UTF-16", name).WithHint("save it as UTF-8");
  }
  constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
  return script.starts_with(kByteOrderMark) ? script.substr(kByteOrderMark.size()) : script;
}

}  // namespace

std::string Context::Text(const std::string& text) const {
  return output.format() == CellFormat::kJson ? JsonString(text) : text;
}

Interruptible::Interruptible(Session& session) {
  running = &session;
  interrupted = false;
  struct sigaction action{};
  action.sa_handler = [](int) {
    interrupted = true;
    if (Session* current = running) current->Interrupt();
  };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, &previous_);
}

Interruptible::~Interruptible() {
  sigaction(SIGINT, &previous_, nullptr);
  running = nullptr;
}

void Interruptible::Check() {
  if (interrupted) throw Error(ErrorCode::kCancelled, "interrupted");
}

std::string ReadScript(const std::string& path) {
  if (path == "-") return ReadAll(std::cin, "standard input");
  std::ifstream file(path, std::ios::binary);
  return ReadAll(file, path);
}

}  // namespace bergy::cli
