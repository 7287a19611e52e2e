#include "iceberg/write/table_writer.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/job_queue.h"
#include "iceberg/write/encoders/formats.h"
#include "iceberg/write/group_queue.h"
#include "iceberg/write/waiting_rows.h"

namespace bergy {
namespace {

// Enough rows to share out among many partitions, and few enough to stay in the processor's cache.
constexpr int64_t kDealtRows = 64 << 10;
constexpr int64_t kDealtBytes = 8 << 20;

constexpr int64_t kMostWaitingBytes = 512 << 20;
constexpr int64_t kMemoryPerOpenFile = 16 << 20;

// Below this, a second look at a file's footer costs more than copying saves.
constexpr int64_t kLeastRowsAlone = 10'000;

// Rows that wait and rows that are being encoded share the memory.
WriteOptions ForGroups(WriteOptions options, const TableMetadata& metadata) {
  if (!options.grouped && !metadata.spec().is_unpartitioned()) options.memory_bytes /= 2;
  return options;
}

}  // namespace

class TableWriter::Impl {
 public:
  Impl(const TableMetadata& metadata, PendingFiles& files, WriteOptions given)
      : most_waiting_(std::min(given.memory_bytes / 2, kMostWaitingBytes)),
        dealt_bytes_(std::min(most_waiting_ / 16, kDealtBytes)),
        is_grouped_(given.grouped || metadata.spec().is_unpartitioned()),
        options_(ForGroups(std::move(given), metadata)),
        encoder_(MakeEncoder(metadata.schema(), metadata.properties, MetricsModesOf(metadata))),
        partitioner_(metadata),
        sizes_(PlanSizes(metadata.properties, options_, std::ssize(encoder_->leaves()),
                         encoder_->empty_file_size())),
        groups_(metadata, *encoder_, files, options_, sizes_),
        waiting_(dealt_bytes_),
        dealing_(options_.workers) {}

  void Write(const std::shared_ptr<arrow::RecordBatch>& batch, bool later) {
    encoder_->CheckSchema(*batch->schema());
    const int64_t count = batch->num_rows();
    if (count == 0) return;
    const int64_t step =
        std::min((dealt_bytes_ * count / (SizeOf(*batch, count) + 1)) + 1, kDealtRows);
    for (int64_t row = 0; row < count; row += step) {
      auto some = count < 2 * step ? batch : batch->Slice(row, step);
      is_grouped_ && !later ? Pass(partitioner_.Deal(some)) : Hold(some);
      if (some == batch) break;
    }
  }

  // The groups that follow are this partition's.
  GroupQueue& GroupsOf(const Partition& partition) {
    while (!dealing_.empty()) CollectDealt();
    if (current_ != partition) {
      EndFile();
      current_ = partition;
    }
    return groups_;
  }

  std::vector<StoredGroup> GroupsOf(FileIO& io, const ContentFile& file, bool is_alone) const {
    const auto is_large = [&](int64_t rows, int64_t size) {
      const bool is_only_group = is_alone && rows == file.record_count;
      return rows >= (is_only_group ? kLeastRowsAlone : kLeastRowsInGroup) ||
             size >= sizes_.smallest_copy;
    };
    if (!is_large(file.record_count, file.size)) return {};
    std::vector<StoredGroup> groups = encoder_->StoredGroups(io, file);
    for (StoredGroup& group : groups) {
      if (is_large(group.rows, group.size) && group.size <= sizes_.largest_copy) continue;
      for (StoredGroup::Column& column : group.columns) column.can_be_copied = false;
    }
    return groups;
  }

  const WriteOptions& options() const { return options_; }

  // What the columns gain is taken not to compress.
  int64_t RoomBeside(const StoredGroup& group) const {
    int64_t room = sizes_.largest_copy - group.size;
    for (const StoredGroup::Column& column : group.columns)
      room += column.can_be_copied ? 0 : column.decoded_size;
    return std::min(room, sizes_.most_unencoded);
  }

  void EndFile() {
    if (!current_) return;
    AddWaiting(*current_);
    groups_.EndFile(*current_);
    written_early_.erase(*current_);
  }

  std::vector<ContentFile> Finish() {
    while (!dealing_.empty()) CollectDealt();
    for (const WaitingRows::Amount& each : waiting_.Partitions()) GroupsOf(each.partition);
    if (current_) AddWaiting(*current_);
    return groups_.Finish();
  }

 private:
  void Pass(const Partitioner::Dealt& dealt) {
    for (const auto& [partition, first, count] : dealt.stretches) {
      const bool is_whole = dealt.stretches.size() == 1;
      GroupsOf(partition).Add(partition, is_whole ? dealt.rows : dealt.rows->Slice(first, count));
    }
  }

  void Hold(const std::shared_ptr<arrow::RecordBatch>& rows) {
    dealing_.Add([this, rows] { return partitioner_.Deal(rows); });
    while (dealing_.size() >= std::min<size_t>(2 * options_.workers.count - 1, 8)) CollectDealt();
  }

  void CollectDealt() {
    waiting_.Add(dealing_.Take());
    if (waiting_.bytes() > most_waiting_) MakeRoom();
  }

  // A few partitions with enough rows for a group need not go by way of the disk.
  void MakeRoom() {
    const auto most_open = std::max<size_t>(options_.memory_bytes / kMemoryPerOpenFile, 1);
    for (const auto& [partition, rows, bytes, has_spilled] : waiting_.Partitions()) {
      if (has_spilled || (rows < kLeastRowsInGroup && bytes < most_waiting_ / 8) ||
          (written_early_.size() >= most_open && !written_early_.contains(partition))) {
        continue;
      }
      written_early_.insert(partition);
      AddWaiting(partition);
    }
    groups_.EndGroup();
    waiting_.Spill(options_.workers);
  }

  void AddWaiting(const Partition& partition) {
    waiting_.Remove(partition, [&](auto rows) { groups_.Add(partition, std::move(rows)); });
  }

  const int64_t most_waiting_;
  const int64_t dealt_bytes_;
  const bool is_grouped_;
  const WriteOptions options_;
  const std::unique_ptr<GroupEncoder> encoder_;
  const Partitioner partitioner_;
  const SizePlan sizes_;
  GroupQueue groups_;
  WaitingRows waiting_;
  JobQueue<Partitioner::Dealt> dealing_;
  std::optional<Partition> current_;
  std::set<Partition> written_early_;  // whose files are open
};

TableWriter::TableWriter(const TableMetadata& metadata, PendingFiles& files, WriteOptions options)
    : impl_(std::make_unique<Impl>(metadata, files, std::move(options))) {}

TableWriter::~TableWriter() = default;

void TableWriter::Write(const std::shared_ptr<arrow::RecordBatch>& rows) {
  impl_->Write(rows, false);
}

void TableWriter::WriteLater(const std::shared_ptr<arrow::RecordBatch>& rows) {
  impl_->Write(rows, true);
}

void TableWriter::Carry(const Partition& partition,
                        const std::shared_ptr<arrow::RecordBatch>& rows) {
  impl_->GroupsOf(partition).Add(partition, rows);
}

void TableWriter::Carry(const Partition& partition, StoredGroup group, Rows others) {
  const bool lacks_some = !std::ranges::all_of(group.columns, &StoredGroup::Column::can_be_copied);
  if (others.count() != (lacks_some ? group.rows : 0))
    throw Corrupt("a row group gave {} of its {} rows", others.count(), group.rows);
  impl_->GroupsOf(partition).Copy(partition, std::move(group), std::move(others));
}

std::vector<StoredGroup> TableWriter::GroupsOf(FileIO& io, const ContentFile& file,
                                               bool is_alone) const {
  return impl_->GroupsOf(io, file, is_alone);
}

int64_t TableWriter::RoomBeside(const StoredGroup& group) const { return impl_->RoomBeside(group); }

const WriteOptions& TableWriter::options() const { return impl_->options(); }

void TableWriter::EndFile() { impl_->EndFile(); }

std::vector<ContentFile> TableWriter::Finish() { return impl_->Finish(); }

}  // namespace bergy
