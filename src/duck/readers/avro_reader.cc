#include <algorithm>
#include <optional>

#include "duck/readers/avro_values.h"
#include "duck/readers/plain_reader.h"
#include "iceberg/io/reading/read_ahead.h"

namespace bergy {
namespace {

constexpr int64_t kLargestHeader = 16 << 20;
constexpr int64_t kPartSize = 4 << 20;

// Goes through the blocks of a file, which it reads at least `step` bytes at a time.
class Blocks {
 public:
  Blocks(const InputFile& file, const avro::FileReader& header, int64_t offset, int64_t step)
      : file_(file), header_(header), offset_(offset), step_(step) {}

  // Of the next block.
  int64_t offset() const { return offset_; }

  // Moves past a block, and returns its count of records. Its bytes are read only if they are
  // wanted, and last until the next call.
  int64_t Next(std::string_view* stored) {
    constexpr int64_t kLongestStart = 20;
    const std::string_view start = View(offset_, std::min(kLongestStart, file_.size() - offset_));
    avro::Decoder in(start);
    const int64_t count = in.Long();
    const int64_t size = in.Long();
    if (count < 0 || size < 0 || std::cmp_greater(std::max(count, size), avro::kLargestBlock)) {
      throw Corrupt("an Avro block is damaged, or larger than {} MB", avro::kLargestBlock >> 20);
    }
    const int64_t skipped = stored != nullptr ? 0 : size;
    offset_ += static_cast<int64_t>(start.size() - in.remaining()) + skipped;
    const std::string_view rest = View(offset_, size - skipped + int64_t{avro::kSyncSize});
    header_.CheckEndMarker(rest.substr(size - skipped));
    if (stored != nullptr) *stored = rest.substr(0, size);
    offset_ += std::ssize(rest);
    return count;
  }

 private:
  std::string_view View(int64_t offset, int64_t length) {
    if (length > file_.size() - offset) throw Corrupt("its Avro data is cut short");
    if (offset < buffered_ || offset + length > buffered_ + std::ssize(buffer_)) {
      buffer_ = file_.Read(offset, std::min(std::max(length, step_), file_.size() - offset));
      buffered_ = offset;
    }
    return std::string_view(buffer_).substr(offset - buffered_, length);
  }

  const InputFile& file_;
  const avro::FileReader& header_;
  int64_t offset_;
  int64_t step_;
  std::string buffer_;
  int64_t buffered_ = 0;  // the offset of `buffer_`
};

// A part is a run of blocks. Finding their positions takes a small read for each block, so a file
// in an object store is one part.
class AvroReader final : public PlainReader {
 public:
  explicit AvroReader(FormatSource source)
      : file_(std::move(source.file)),
        recorded_rows_(source.recorded_rows),
        is_distant_(source.fetchers.count > 1),
        header_(ReadHeader()) {
    const avro::Node& root = header_.schema();
    if (root.kind != avro::Node::Kind::kRecord) throw Corrupt("its rows are not records");
    std::vector<FileColumn> columns;
    for (const avro::Node& field : root.children) {
      columns.push_back(values_.emplace_back(field).Describe());
    }
    SetColumns(std::move(columns));
    FindParts();
  }

  idx_t parts() const override { return starts_.size() - 1; }

  std::unique_ptr<Cursor> Start(idx_t first_part, idx_t end_part) override {
    return std::make_unique<Records>(*this, starts_[first_part], starts_[end_part].offset);
  }

 private:
  struct Place {
    int64_t offset = 0;
    int64_t position = 0;
  };

  class Records final : public Cursor {
   public:
    Records(const AvroReader& file, Place first, int64_t end)
        : file_(file),
          blocks_(*file.file_, file.header_, first.offset,
                  file.is_distant_ ? 2 * kRequestSize : 256 << 10),
          position_(first.position),
          end_(end) {}

    bool Decode(duckdb::DataChunk& rows) override {
      const std::vector<avro::Node>& fields = file_.header_.schema().children;
      idx_t count = 0;
      for (; count < STANDARD_VECTOR_SIZE && HasRecord(); ++count, --left_) {
        for (size_t i = 0; i < fields.size(); ++i) {
          if (const std::optional<size_t> slot = file_.slots()[i]) {
            file_.values_[i].Read(in_, rows.data[*slot], count);
          } else {
            in_.Skip(fields[i]);
          }
        }
      }
      file_.Finish(rows, position_, count);
      position_ += static_cast<int64_t>(count);
      // A file that was cut between two blocks looks whole.
      if (count == 0 && end_ == file_.file_->size()) RequireRows(position_, file_.recorded_rows_);
      return count > 0;
    }

   private:
    bool HasRecord() {
      while (left_ == 0) {
        if (in_.remaining() > 0) throw Corrupt("an Avro block has the wrong count of records");
        if (blocks_.offset() >= end_) return false;
        std::string_view stored;
        left_ = blocks_.Next(&stored);
        in_ = avro::Decoder(file_.header_.Unpack(stored, left_, space_));
      }
      return true;
    }

    const AvroReader& file_;
    Blocks blocks_;
    int64_t position_;
    int64_t end_;
    std::string space_;
    avro::Decoder in_{""};
    int64_t left_ = 0;  // records in `in_`
  };

  // Nothing says how long a header is.
  avro::FileReader ReadHeader() {
    const int64_t most = std::min(file_->size(), kLargestHeader);
    for (int64_t size = 64 << 10;; size *= 16) {
      header_bytes_ = file_->Read(0, std::min(size, most));
      try {
        return avro::FileReader(header_bytes_);
      } catch (const Error&) {
        if (size >= most) throw;
      }
    }
  }

  void FindParts() {
    starts_ = {{static_cast<int64_t>(header_.header_size())}};
    int64_t rows = 0;
    for (Blocks blocks(*file_, header_, starts_[0].offset, 64);
         !is_distant_ && blocks.offset() < file_->size();) {
      if (blocks.offset() - starts_.back().offset >= kPartSize) {
        starts_.push_back({blocks.offset(), rows});
      }
      rows += blocks.Next(nullptr);
    }
    if (!is_distant_) RequireRows(rows, recorded_rows_);
    starts_.push_back({file_->size()});
  }

  std::shared_ptr<InputFile> file_;
  int64_t recorded_rows_;
  bool is_distant_;
  std::string header_bytes_;
  avro::FileReader header_;
  std::vector<AvroValues> values_;
  std::vector<Place> starts_;  // of each part, and then the end
};

}  // namespace

std::unique_ptr<FormatReader> OpenAvro(FormatSource source) {
  return std::make_unique<AvroReader>(std::move(source));
}

}  // namespace bergy
