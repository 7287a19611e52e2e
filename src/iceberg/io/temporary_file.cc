#include "iceberg/io/temporary_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <map>
#include <set>
#include <system_error>

#include "base/error.h"
#include "base/fork.h"

namespace bergy {
namespace {

constexpr int64_t kBlock = 256 << 10;
constexpr std::string_view kPrefix = "temporary://";

// The file with no name. It is open while any of its blocks is in use.
class Disk {
 public:
  int64_t Take() {
    const std::scoped_lock lock(mutex_);
    if (!free_.empty()) return free_.extract(free_.begin()).value();
    if (blocks_ == 0) Open();
    return blocks_++;
  }

  void Give(std::span<const int64_t> blocks) {
    const std::scoped_lock lock(mutex_);
    free_.insert(blocks.begin(), blocks.end());
    const int64_t before = blocks_;
    while (free_.erase(blocks_ - 1) > 0) --blocks_;
    if (blocks_ == before) return;
    // If it fails, the room is only given back later.
    std::ignore = ftruncate(descriptor_, blocks_ * kBlock);
    if (blocks_ == 0) close(descriptor_);
  }

  // Does one call of pread or pwrite, for the holder of a block. Gives the count of bytes.
  template <typename Call, typename Bytes>
  size_t Transfer(const char* verb, Call call, Bytes bytes, int64_t place) const {
    const size_t size = std::min<size_t>(bytes.size(), kBlock - place % kBlock);
    const ssize_t count = call(descriptor_, bytes.data(), size, place);
    if (count < 0 && errno == EINTR) return 0;
    if (count <= 0) Fail(verb, count == 0 ? EIO : errno);
    return count;
  }

 private:
  void Open() {
    const char* named = std::getenv("TMPDIR");
    folder_ = named == nullptr || *named == '\0' ? "/tmp" : named;
    std::string path = folder_ + "/bergy-XXXXXX";
    descriptor_ = mkostemp(path.data(), O_CLOEXEC);
    if (descriptor_ < 0) Fail("make", errno);
    unlink(path.c_str());
  }

  [[noreturn]] void Fail(const char* verb, int number) const {
    const bool is_full = number == ENOSPC || number == EDQUOT || number == EFBIG;
    throw Error(ErrorCode::kIo, "cannot {} a temporary file in {}: {}", verb, folder_,
                std::generic_category().message(number))
        .WithHint(is_full ? "set TMPDIR to a folder with more room"
                          : "set TMPDIR to a folder that you can write to");
  }

  std::mutex mutex_;
  std::string folder_;
  int descriptor_ = -1;
  int64_t blocks_ = 0;
  std::set<int64_t> free_;
};

struct Living {
  std::mutex mutex;
  std::map<std::string, std::weak_ptr<TemporaryFile>> files;
  int64_t made = 0;
};

}  // namespace

std::shared_ptr<TemporaryFile> TemporaryFile::Make() {
  auto& living = OfThisProcess<Living>();
  const std::scoped_lock lock(living.mutex);
  auto file = std::make_shared<TemporaryFile>(fmt::format("{}{}", kPrefix, ++living.made));
  living.files[file->location()] = file;
  return file;
}

std::shared_ptr<TemporaryFile> TemporaryFile::Find(const std::string& location) {
  if (!location.starts_with(kPrefix)) return nullptr;
  auto& living = OfThisProcess<Living>();
  const std::scoped_lock lock(living.mutex);
  const auto found = living.files.find(location);
  return found == living.files.end() ? nullptr : found->second.lock();
}

TemporaryFile::~TemporaryFile() {
  Shrink(0);
  auto& living = OfThisProcess<Living>();
  const std::scoped_lock lock(living.mutex);
  living.files.erase(location_);
}

int64_t TemporaryFile::size() const {
  const std::scoped_lock lock(mutex_);
  return size_;
}

int64_t TemporaryFile::PlaceOf(int64_t offset) const {
  const std::scoped_lock lock(mutex_);
  return blocks_.at(offset / kBlock) * kBlock + offset % kBlock;
}

void TemporaryFile::ReadAt(int64_t offset, std::span<char> out) const {
  if (offset < 0 || std::ssize(out) > size() - offset) throw Corrupt("{} is cut short", location_);
  const auto& disk = OfThisProcess<Disk>();
  for (size_t done = 0; done < out.size();) {
    done += disk.Transfer("read", pread, out.subspan(done),
                          PlaceOf(offset + static_cast<int64_t>(done)));
  }
}

void TemporaryFile::WriteAt(int64_t offset, std::string_view bytes) {
  auto& disk = OfThisProcess<Disk>();
  {
    const std::scoped_lock lock(mutex_);
    const int64_t end = offset + std::ssize(bytes);
    while (std::ssize(blocks_) * kBlock < end) blocks_.push_back(disk.Take());
    size_ = std::max(size_, end);
  }
  for (size_t done = 0; done < bytes.size();) {
    done += disk.Transfer("write", pwrite, bytes.substr(done),
                          PlaceOf(offset + static_cast<int64_t>(done)));
  }
}

void TemporaryFile::Shrink(int64_t size) {
  const std::scoped_lock lock(mutex_);
  size_ = std::min(size_, size);
  const size_t kept = (size_ + kBlock - 1) / kBlock;
  OfThisProcess<Disk>().Give(std::span(blocks_).subspan(kept));
  blocks_.resize(kept);
}

}  // namespace bergy
