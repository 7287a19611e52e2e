#include "frontends/connect/arrow_stream.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <arrow/record_batch.h>

#include <utility>

#include "iceberg/write/arrow_schema.h"

namespace bergy::connect {
namespace {

class PieceStream final : public arrow::io::OutputStream {
 public:
  arrow::Status Write(const void* bytes, int64_t size) override {
    small_.append(static_cast<const char*>(bytes), size);
    return arrow::Status::OK();
  }

  arrow::Status Write(const std::shared_ptr<arrow::Buffer>& buffer) override {
    constexpr int64_t kLargestCopied = 8 << 10;
    if (buffer->size() <= kLargestCopied) return Write(buffer->data(), buffer->size());
    ARROW_RETURN_NOT_OK(Flush());
    message.pieces.push_back({std::string_view(*buffer), buffer});
    message.size += buffer->size();
    return arrow::Status::OK();
  }

  arrow::Status Flush() override {
    if (!small_.empty()) message.Add(std::exchange(small_, {}));
    return arrow::Status::OK();
  }

  arrow::Status Close() override { return Flush(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override {
    return static_cast<int64_t>(message.size + small_.size());
  }

  Message message;

 private:
  std::string small_;
};

}  // namespace

Message ArrowStreamOf(const std::shared_ptr<arrow::Schema>& schema,
                      const arrow::RecordBatchVector& batches) {
  PieceStream out;
  const auto writer = CheckArrow(arrow::ipc::MakeStreamWriter(&out, schema));
  for (const auto& batch : batches) CheckArrow(writer->WriteRecordBatch(*batch));
  CheckArrow(writer->Close());
  CheckArrow(out.Close());
  return std::move(out.message);
}

}  // namespace bergy::connect
