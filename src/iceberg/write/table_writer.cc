#include "iceberg/write/table_writer.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <list>
#include <optional>
#include <ranges>
#include <utility>

#include "iceberg/write/encoders/formats.h"
#include "iceberg/write/file_names.h"
#include "iceberg/write/row_keys.h"
#include "iceberg/write/size_plan.h"

namespace bergy {
namespace {

// How much is encoded on trial, to size the first group.
constexpr int64_t kSampleBytes = 2 << 20;

// A group that came out too large may be so in just one place. Splitting it a few ways at a time
// finds that place without shredding the rest.
constexpr int64_t kMostPieces = 4;

constexpr size_t kMostClosing = 8;

// Rows on their way into a file. In sorted input, a run is all the rows with one leading key, and a
// group is either whole runs or a part of one run.
struct Group {
  Rows rows;
  Partition partition;
  bool starts_in_run = false;
  bool ends_in_run = false;
  EncodedGroup encoded;
  std::list<Job> jobs;  // one for each piece; last, so that they end before what they use
};

// A file on its way to being durable, which on an object store is when a small one is sent.
struct Closing {
  std::unique_ptr<GroupFile> file;
  ContentFile entry;
  std::unique_ptr<Job> job;  // last, so that it ends before what it uses
};

}  // namespace

// Rows gather in `filling_`, are cut into groups that wait in `queue_` while they are encoded, and
// leave its front for `file_`. A group leaves only when room is needed, never because it happens to
// be ready, so the same rows and options always give the same files.
class TableWriter::Impl {
 public:
  Impl(const TableMetadata& metadata, PendingFiles& files, WriteOptions options)
      : files_(files),
        options_(std::move(options)),
        encoder_(MakeEncoder(metadata.schema(), metadata.properties, MetricsModesOf(metadata))),
        partitioner_(metadata),
        sort_key_(options_.sorted ? LeadingSortKey(metadata) : std::nullopt),
        sort_order_id_(options_.sorted ? metadata.sort_order().id : 0),
        sizes_(PlanSizes(metadata.properties, options_, std::ssize(encoder_->leaves()),
                         encoder_->empty_file_size())),
        names_(metadata),
        closers_(files.io().Fetchers(metadata.location)) {}

  void Write(const std::shared_ptr<arrow::RecordBatch>& batch) {
    encoder_->CheckSchema(*batch->schema());
    for (Partitioner::Stretch& stretch : partitioner_.Split(*batch)) {
      if (stretch.partition != filling_.partition) {
        EndPartition();
        filling_.partition = std::move(stretch.partition);
      }
      const bool is_whole = stretch.count == batch->num_rows();
      filling_.rows.Append(is_whole ? batch : batch->Slice(stretch.offset, stretch.count));
      CutFullGroups();
    }
  }

  std::vector<ContentFile> Finish() {
    EndPartition();
    while (!queue_.empty()) RetireOldest();
    if (!file_ && !options_.only_file.empty()) OpenFile({});
    CloseFile();
    while (!closing_.empty()) CollectClosed();
    return std::exchange(written_, {});
  }

 private:
  // The bytes of rows that should encode to a group of the planned size.
  int64_t GroupCapacity() const {
    const double wanted = static_cast<double>(sizes_.group) / ratio_.value_or(1);
    return static_cast<int64_t>(std::min(wanted, static_cast<double>(sizes_.most_unencoded)));
  }

  // Always leaves a row, whose key tells whether a cut is within a run.
  void CutFullGroups() {
    const Rows& rows = filling_.rows;
    while (rows.count() > kMostRowsInGroup ||
           (rows.count() > 1 && rows.bytes() > GroupCapacity())) {
      if (!ratio_ && rows.bytes() > sizes_.group) {
        const int64_t count = rows.CountWithin(std::min(sizes_.group, kSampleBytes));
        const Rows sample = Rows(rows).TakeFront(std::max<int64_t>(count, 1));
        SetRatio(sample, encoder_->Encode(sample));
        continue;
      }
      Submit(std::clamp<int64_t>(rows.CountWithin(GroupCapacity()), 1, kMostRowsInGroup));
    }
  }

  void EndPartition() {
    while (filling_.rows.count() > 0) Submit(filling_.rows.count());
  }

  void Submit(int64_t count) {
    Start(Cut(filling_, count), queue_.end());
    // A group's encoding is taken to be as large as its rows.
    while (!queue_.empty() && (queue_.size() > 2 * (options_.workers.count - 1) ||
                               2 * queued_bytes_ + sizes_.most_unencoded > options_.memory_bytes)) {
      RetireOldest();
    }
  }

  // Takes a group of at most `count` rows from the front of `rest`.
  Group Cut(Group& rest, int64_t count) const {
    const int64_t all = rest.rows.count();
    bool ends_in_run = count == all && rest.ends_in_run;
    if (sort_key_ && (rest.starts_in_run || count < all)) {
      const Run run = RunAround(rest.rows, *sort_key_, rest.starts_in_run ? 0 : count);
      count = run.first > 0 ? run.first : std::min(count, run.end);
      ends_in_run = count == all ? rest.ends_in_run : run.first < count && count < run.end;
    }
    const bool starts_in_run = std::exchange(rest.starts_in_run, ends_in_run);
    return {rest.rows.TakeFront(count), rest.partition, starts_in_run, ends_in_run};
  }

  void Start(Group cut, std::list<Group>::iterator before) {
    Group& group = *queue_.insert(before, std::move(cut));
    queued_bytes_ += group.rows.bytes();
    const size_t count = options_.workers.count > 1 ? encoder_->CountPieces(group.rows) : 1;
    group.encoded.pieces.resize(count);
    for (size_t i = 0; i < count; ++i) {
      group.jobs.emplace_back(options_.workers, [this, &group, i, count] {
        group.encoded.pieces[i] = encoder_->EncodePiece(group.rows, i, count);
      });
    }
  }

  void RetireOldest() {
    std::list<Job>& oldest = queue_.front().jobs;
    for (Job& job : queue_ | std::views::transform(&Group::jobs) | std::views::join) {
      if (std::ranges::all_of(oldest, &Job::done)) break;
      job.RunIfIdle();
    }
    for (Job& job : oldest) job.Wait();
    oldest.clear();
    Group group = std::move(queue_.front());
    queue_.pop_front();
    queued_bytes_ -= group.rows.bytes();

    // A small group, such as the last of a partition, says little about how a full one compresses.
    if (group.encoded.size() > sizes_.group / 2 || group.rows.bytes() > GroupCapacity() / 2 ||
        group.rows.count() > kMostRowsInGroup / 2) {
      SetRatio(group.rows, group.encoded);
    }
    if (group.encoded.size() > sizes_.largest_group && group.rows.count() > 1) {
      Split(std::move(group));
    } else {
      Place(std::move(group));
    }
  }

  void SetRatio(const Rows& rows, const EncodedGroup& encoded) {
    ratio_ = static_cast<double>(encoded.size()) / static_cast<double>(rows.bytes());
  }

  void Split(Group group) {
    int64_t pieces = std::min(group.encoded.size() / sizes_.group + 1, kMostPieces);
    group.encoded = {};
    const auto before = queue_.begin();
    for (const Rows& rows = group.rows; rows.count() > 0;
         pieces = std::max<int64_t>(pieces - 1, 1)) {
      Start(Cut(group, std::max<int64_t>(rows.CountWithin(rows.bytes() / pieces), 1)), before);
    }
  }

  bool EndsFile(const GroupFile& file, const Group& next) const {
    const int64_t with_next = file.size() + next.encoded.size();
    if (next.partition != file.partition() || with_next > sizes_.largest_file) return true;
    if (next.starts_in_run || file.size() < sizes_.smallest_file) return false;
    // A run that outlasts its first group may be of any length, so it gets a new file if it can.
    return next.ends_in_run || with_next - sizes_.target > sizes_.target - file.size();
  }

  void Place(Group group) {
    if (file_ && EndsFile(*file_, group)) CloseFile();
    if (!file_) OpenFile(group.partition);
    file_->Append(group.rows, std::move(group.encoded));
  }

  void OpenFile(const Partition& partition) {
    const std::string& given = options_.only_file;
    file_ = encoder_->NewFile(
        files_, given.empty() ? names_.Next(&partition, encoder_->extension()) : given, partition);
  }

  void CloseFile() {
    if (!file_) return;
    Closing& next = closing_.emplace_back(std::move(file_));
    next.job = std::make_unique<Job>(closers_, [&next] { next.entry = next.file->Close(); });
    while (closing_.size() >= std::min(closers_.count, kMostClosing)) CollectClosed();
  }

  void CollectClosed() {
    closing_.front().job->Wait();
    written_.push_back(std::move(closing_.front().entry));
    written_.back().sort_order_id = sort_order_id_;
    closing_.pop_front();
  }

  PendingFiles& files_;
  const WriteOptions options_;
  const std::unique_ptr<const GroupEncoder> encoder_;
  const Partitioner partitioner_;
  const std::optional<RowKey> sort_key_;
  const int32_t sort_order_id_;
  const SizePlan sizes_;
  FileNames names_;
  const Workers closers_;

  std::optional<double> ratio_;  // of encoded size to size in memory, lately
  Group filling_;
  std::list<Group> queue_;
  int64_t queued_bytes_ = 0;
  std::unique_ptr<GroupFile> file_;
  std::list<Closing> closing_;
  std::vector<ContentFile> written_;
};

TableWriter::TableWriter(const TableMetadata& metadata, PendingFiles& files, WriteOptions options)
    : impl_(std::make_unique<Impl>(metadata, files, std::move(options))) {}

TableWriter::~TableWriter() = default;

void TableWriter::Write(const std::shared_ptr<arrow::RecordBatch>& rows) { impl_->Write(rows); }

std::vector<ContentFile> TableWriter::Finish() { return impl_->Finish(); }

}  // namespace bergy
