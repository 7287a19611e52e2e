#include "iceberg/io/reading/read_ahead.h"

#include <algorithm>
#include <deque>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <utility>

namespace bergy {
namespace {

constexpr int64_t kSmallFile = int64_t{1} << 20;
constexpr int64_t kFooter = int64_t{128} << 10;
constexpr int64_t kMostBytesAhead = int64_t{64} << 20;
// The window starts small, for a reader that stops early, and grows with each file that it takes.
constexpr size_t kFirstWindow = 16;

class ReadAhead final : public FileIO {
 public:
  ReadAhead(std::shared_ptr<FileIO> io, Workers fetchers, std::vector<WantedFile> files)
      : io_(std::move(io)), fetchers_(std::move(fetchers)) {
    for (WantedFile& file : files) {
      const auto [entry, is_new] = entries_.try_emplace(std::move(file.location), file.size_hint);
      ++entry->second.uses;
      if (is_new) queue_.push_back(&*entry);
    }
  }

  std::shared_ptr<InputFile> Open(const std::string& location) override {
    return OpenWithHint(location, 0);
  }

  std::shared_ptr<InputFile> OpenWithHint(const std::string& location, int64_t size_hint) override {
    const std::shared_ptr<Opening> opening = Claim(location);
    if (!opening) return io_->OpenWithHint(location, size_hint);
    opening->job->Wait();
    return opening->file;
  }

  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    return io_->Create(location);
  }
  void Delete(const std::string& location) override { io_->Delete(location); }
  std::vector<std::string> List(const std::string& folder) override { return io_->List(folder); }
  Workers Fetchers(const std::string& location) override { return io_->Fetchers(location); }

 private:
  struct Opening {
    std::shared_ptr<InputFile> file;
    std::optional<Job> job;  // goes first, since it writes to `file`
  };

  struct Entry {
    int64_t size_hint = 0;
    int64_t uses = 0;  // that are still to come
    bool is_started = false;
    bool is_ahead = false;  // started, and not yet asked for
    std::shared_ptr<Opening> opening;
  };

  void Start(const std::string& location, Entry& entry, const Workers& workers) {
    entry.is_started = true;
    entry.opening = std::make_shared<Opening>();
    entry.opening->job.emplace(workers, [this, &location, &entry, &file = entry.opening->file] {
      file = io_->OpenWithHint(location, entry.size_hint);
    });
  }

  void SetAhead(const std::string& location, Entry& entry, bool is_ahead) {
    if (std::exchange(entry.is_ahead, is_ahead) == is_ahead) return;
    const int64_t bytes = FirstRead(location, std::max<int64_t>(entry.size_hint, 0));
    files_ahead_ = is_ahead ? files_ahead_ + 1 : files_ahead_ - 1;
    bytes_ahead_ += is_ahead ? bytes : -bytes;
  }

  std::shared_ptr<Opening> Claim(const std::string& location) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(location);
    if (found == entries_.end() || found->second.uses == 0) return nullptr;
    Entry& entry = found->second;
    if (!entry.is_started) Start(found->first, entry, {});
    SetAhead(location, entry, false);
    for (; !queue_.empty() && files_ahead_ < window_ && bytes_ahead_ < kMostBytesAhead;
         queue_.pop_front()) {
      auto& [next_location, next] = *queue_.front();
      if (next.is_started) continue;
      Start(next_location, next, fetchers_);
      SetAhead(next_location, next, true);
    }
    window_ = std::min(window_ + 2, fetchers_.count);
    return --entry.uses == 0 ? std::move(entry.opening) : entry.opening;
  }

  const std::shared_ptr<FileIO> io_;
  const Workers fetchers_;

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
  std::deque<std::pair<const std::string, Entry>*> queue_;
  size_t window_ = kFirstWindow;
  size_t files_ahead_ = 0;
  int64_t bytes_ahead_ = 0;
};

}  // namespace

bool IsReadWhole(std::string_view location) {
  return location.ends_with(".avro") || location.ends_with(".metadata.json") ||
         location.ends_with(".metadata.json.gz");
}

int64_t FirstRead(std::string_view location, int64_t size) {
  return size <= (IsReadWhole(location) ? kLargestWholeRead : kSmallFile) ? size : kFooter;
}

Workers ReadersOf(FileIO& io, const std::string& location, const Workers& host) {
  const Workers fetchers = io.Fetchers(location);
  return fetchers.count > host.count ? fetchers : host;
}

std::shared_ptr<FileIO> ReadingAhead(std::shared_ptr<FileIO> io, std::vector<WantedFile> files) {
  Workers fetchers = files.size() < 2 ? Workers{} : io->Fetchers(files[0].location);
  if (fetchers.count == 1) return io;
  return std::make_shared<ReadAhead>(std::move(io), std::move(fetchers), std::move(files));
}

}  // namespace bergy
