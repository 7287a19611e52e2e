#include "iceberg/write/open_files.h"

#include <algorithm>
#include <utility>

namespace bergy {
namespace {

constexpr size_t kMostClosing = 8;

}  // namespace

OpenFiles::OpenFiles(const TableMetadata& metadata, const GroupEncoder& encoder,
                     PendingFiles& files, const WriteOptions& options, SizePlan sizes)
    : encoder_(encoder),
      files_(files),
      options_(options),
      sizes_(sizes),
      sort_order_id_(options.sorted ? metadata.sort_order().id : 0),
      names_(metadata),
      most_closing_(std::min(files.io().Closers(metadata.location).count, kMostClosing)),
      closing_(files.io().Closers(metadata.location)) {}

void OpenFiles::Append(const Partition& partition, const Rows& rows, EncodedGroup group,
                       RunEnds ends) {
  if (open_.contains(partition) && IsFull(FileOf(partition), group.size(), ends)) Close(partition);
  FileOf(partition).Append(rows, std::move(group));
}

bool OpenFiles::IsFull(const GroupFile& file, int64_t next_size, RunEnds next) const {
  const int64_t with_next = file.size() + next_size;
  if (with_next > sizes_.largest_file) return true;
  if (next.starts_in_run || file.size() < sizes_.smallest_file) return false;
  // A run that outlasts its first group may be of any length, so it gets a new file if it can.
  return next.ends_in_run || with_next - sizes_.target > sizes_.target - file.size();
}

GroupFile& OpenFiles::FileOf(const Partition& partition) {
  if (const auto found = open_.find(partition); found != open_.end()) return *found->second;
  const std::string& given = options_.only_file;
  auto file = encoder_.NewFile(
      files_, given.empty() ? names_.Next(&partition, encoder_.extension()) : given, partition);
  return *(open_[partition] = std::move(file));
}

void OpenFiles::Close(const Partition& partition) {
  const auto found = open_.extract(partition);
  if (!found) return;
  closing_.Add([file = std::shared_ptr(std::move(found.mapped()))] { return file->Close(); });
  while (closing_.size() >= most_closing_) Collect(closing_.Take());
}

void OpenFiles::Collect(ContentFile entry) {
  written_.emplace_back(std::move(entry)).sort_order_id = sort_order_id_;
}

std::vector<ContentFile> OpenFiles::Finish() {
  if (open_.empty() && !options_.only_file.empty()) FileOf({});
  while (open_.size() > 1) Close(open_.begin()->first);
  // The last is not worth another thread.
  std::optional<ContentFile> last;
  if (!open_.empty()) last = open_.extract(open_.begin()).mapped()->Close();
  while (!closing_.empty()) Collect(closing_.Take());
  if (last) Collect(*std::move(last));
  return std::exchange(written_, {});
}

}  // namespace bergy
