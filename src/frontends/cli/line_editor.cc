#include "frontends/cli/line_editor.h"

#include <histedit.h>
#include <langinfo.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <iostream>

#include "base/text.h"
#include "frontends/cli/terminal.h"

namespace bergy::cli {
namespace {

constexpr int kHistorySize = 1000;
constexpr size_t kMostListed = 100;

volatile std::sig_atomic_t line_cancelled = 0;

// Empty if none is to be kept.
std::filesystem::path HistoryFile() {
  if (const char* named = std::getenv("BERGY_HISTORY")) return named;
  const char* state = std::getenv("XDG_STATE_HOME");
  const char* home = std::getenv("HOME");
  if (state != nullptr && *state != '\0') return std::filesystem::path(state) / "bergy/history";
  return home == nullptr ? "" : std::filesystem::path(home) / ".local/state/bergy/history";
}

using HistoryList = std::unique_ptr<History, decltype(&history_end)>;

HistoryList LoadHistory(const std::filesystem::path& file) {
  HistoryList list(history_init(), history_end);
  HistEvent event{};
  history(list.get(), &event, H_SETSIZE, kHistorySize);
  history(list.get(), &event, H_SETUNIQUE, 1);
  history(list.get(), &event, H_LOAD, file.c_str());
  return list;
}

}  // namespace

class LineEditor::Impl {
 public:
  explicit Impl(Completer complete) : complete_(std::move(complete)), history_(LoadHistory(file_)) {
    // Statements are UTF-8, whatever the locale.
    if (std::setlocale(LC_CTYPE, "") == nullptr ||
        std::string_view(nl_langinfo(CODESET)) != "UTF-8")
      (void)std::setlocale(LC_CTYPE, "C.UTF-8");
    editor_.reset(el_init("bergy", stdin, stderr, stderr));
    EditLine* editor = editor_.get();
    el_set(editor, EL_CLIENTDATA, this);
    el_set(editor, EL_EDITOR, "emacs");
    el_set(editor, EL_SIGNAL, 1);
    el_set(editor, EL_PROMPT, +[](EditLine* line) { return Of(line).prompt_.data(); });
    el_set(editor, EL_HIST, history, history_.get());
    el_set(editor, EL_ADDFN, "complete", "", +[](EditLine* line, int) { return Of(line).OnTab(); });
    el_set(editor, EL_BIND, "^I", "complete", nullptr);
    el_set(editor, EL_BIND, "^R", "em-inc-search-prev", nullptr);
    el_set(editor, EL_BIND, "^W", "ed-delete-prev-word", nullptr);
    el_set(editor, EL_BIND, "\x1B[3~", "ed-delete-next-char", nullptr);
    el_source(editor, nullptr);
    // Ctrl-C is read as a key. As a signal it is lost unless the editor is waiting for one.
    el_set(editor, EL_SETTY, "-d", "intr=", "-intr", nullptr);
    el_set(
        editor, EL_ADDFN, "cancel", "", +[](EditLine*, int) -> unsigned char {
          line_cancelled = 1;
          return CC_EOF;
        });
    el_set(editor, EL_BIND, "^C", "cancel", nullptr);
    el_set(editor, EL_BIND, "-a", "^C", "cancel", nullptr);
  }

  Outcome Read(const std::string& prompt, std::string& line) {
    prompt_ = prompt;
    line_cancelled = 0;
    struct sigaction action{};
    struct sigaction previous{};
    action.sa_handler = [](int) { line_cancelled = 1; };
    sigaction(SIGINT, &action, &previous);
    int size = 0;
    const char* text = el_gets(editor_.get(), &size);
    sigaction(SIGINT, &previous, nullptr);
    if (text == nullptr) return line_cancelled != 0 ? Outcome::kCancelled : Outcome::kEnd;
    line = text;
    if (line.ends_with('\n')) line.pop_back();
    return Outcome::kLine;
  }

  // The file is read again first, since other shells write to it too.
  void Remember(const std::string& entry) {
    HistEvent event{};
    history(history_.get(), &event, H_ENTER, entry.c_str());
    if (file_.empty()) return;
    const HistoryList stored = LoadHistory(file_);
    history(stored.get(), &event, H_ENTER, entry.c_str());
    std::error_code ignored;
    std::filesystem::create_directories(file_.parent_path(), ignored);
    if (history(stored.get(), &event, H_SAVE, file_.c_str()) >= 0) return;
    std::cerr << "warning: cannot keep the history in " << file_.string() << '\n';
    file_.clear();
  }

 private:
  static Impl& Of(EditLine* editor) {
    void* data = nullptr;
    el_get(editor, EL_CLIENTDATA, &data);
    return *static_cast<Impl*>(data);
  }

  unsigned char OnTab() {
    const LineInfo* info = el_line(editor_.get());
    const std::string line(info->buffer, info->lastchar);
    const size_t cursor = info->cursor - info->buffer;
    // In pasted text, a tab is an indent.
    if (Trim(line.substr(0, cursor)).empty() || HasTypedAhead())
      return el_insertstr(editor_.get(), " ") == 0 ? CC_REFRESH : CC_ERROR;
    const auto [start, words] = complete_(line, cursor);
    if (words.empty()) return CC_ERROR;
    std::string common = words[0];
    for (const std::string& word : words) {
      while (!Lower(word).starts_with(Lower(common))) PopUtf8(common);
    }
    if (words.size() == 1 || common.size() > cursor - start) {
      el_deletestr(editor_.get(), static_cast<int>(Utf8Length(line.substr(start, cursor - start))));
      el_insertstr(editor_.get(), common.c_str());
      return CC_REFRESH;
    }
    const std::vector listed(words.begin(), words.begin() + std::min(words.size(), kMostListed));
    const size_t width = std::max<size_t>(Terminal(STDERR_FILENO).columns(), 40);
    std::cerr << '\n'
              << Join(Wrapped(Visible(Join(listed, " ")), width), "\n")
              << (listed.size() < words.size() ? " ...\n" : "\n");
    return CC_REDISPLAY;
  }

  static bool HasTypedAhead() {
    pollfd keyboard{STDIN_FILENO, POLLIN};
    return poll(&keyboard, 1, 0) > 0;
  }

  Completer complete_;
  std::filesystem::path file_ = HistoryFile();
  HistoryList history_;
  std::unique_ptr<EditLine, decltype(&el_end)> editor_{nullptr, el_end};
  std::string prompt_;
};

LineEditor::LineEditor(Completer complete)
    : impl_(isatty(STDERR_FILENO) != 0 ? std::make_unique<Impl>(std::move(complete)) : nullptr) {}

LineEditor::~LineEditor() = default;

LineEditor::Outcome LineEditor::Read(const std::string& prompt, std::string& line) {
  if (impl_) return impl_->Read(prompt, line);
  std::cerr << prompt;
  return std::getline(std::cin, line) ? Outcome::kLine : Outcome::kEnd;
}

void LineEditor::Remember(const std::string& entry) {
  if (impl_) impl_->Remember(entry);
}

}  // namespace bergy::cli
