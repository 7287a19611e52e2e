#include "maintain/moved_deletes.h"

#include <arrow/array/builder_binary.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include <algorithm>

#include "format/relocation.h"
#include "util/error.h"
#include "write/arrow_schema.h"

namespace bergy {
namespace {

using Move = std::function<std::string(const std::string&)>;

std::shared_ptr<arrow::Array> MovePaths(const arrow::BinaryArray& paths, const Move& move,
                                        MovedDeletes& result) {
  const auto builder = CheckArrow(arrow::MakeBuilder(arrow::utf8()));
  auto& moved = static_cast<arrow::StringBuilder&>(*builder);
  std::string path;
  for (int64_t row = 0; row < paths.length(); ++row) {
    if (row == 0 || paths.GetView(row) != paths.GetView(row - 1)) {
      path = move(paths.GetString(row));
      if (result.least_path.empty() || path < result.least_path) result.least_path = path;
      result.greatest_path = std::max(result.greatest_path, path);
    }
    CheckArrow(moved.Append(path));
  }
  return CheckArrow(moved.Finish());
}

MovedDeletes MoveParquet(std::string bytes, const Move& move) {
  const auto input =
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(std::move(bytes)));
  const auto reader = CheckArrow(parquet::arrow::OpenFile(input, arrow::default_memory_pool()));
  const auto schema = ToArrowSchema({{kDeletedFileId, "file_path", {Type::Kind::kString}, true},
                                     {kDeletedPositionId, "pos", {Type::Kind::kLong}, true}});
  const auto output = CheckArrow(arrow::io::BufferOutputStream::Create());
  const auto writer = CheckArrow(parquet::arrow::FileWriter::Open(
      *schema, arrow::default_memory_pool(), output,
      parquet::WriterProperties::Builder().compression(arrow::Compression::ZSTD)->build()));

  MovedDeletes result;
  const auto batches = CheckArrow(reader->GetRecordBatchReader());
  while (const auto batch = CheckArrow(batches->Next())) {
    const auto paths =
        std::dynamic_pointer_cast<arrow::BinaryArray>(batch->GetColumnByName("file_path"));
    const auto positions = batch->GetColumnByName("pos");
    if (!paths || !positions || positions->type_id() != arrow::Type::INT64 ||
        paths->null_count() + positions->null_count() > 0) {
      throw Corrupt("it has a row with no file or no position");
    }
    CheckArrow(writer->WriteRecordBatch(*arrow::RecordBatch::Make(
        schema, batch->num_rows(), {MovePaths(*paths, move, result), positions})));
  }
  CheckArrow(writer->Close());
  result.bytes = CheckArrow(output->Finish())->ToString();
  return result;
}

}  // namespace

MovedDeletes MoveDeletes(FileIO& io, const ContentFile& file, const Move& move) {
  return Within("cannot rewrite " + file.path, [&]() -> MovedDeletes {
    if (file.key_metadata && !file.key_metadata->empty()) {
      throw Unsupported("it is encrypted, which is not supported");
    }
    if (file.is_deletion_vector()) return {RelocatePuffin(io.ReadFile(file.path), move)};
    if (file.format != kParquet) throw Unsupported("{} files are not supported", file.format);
    return MoveParquet(io.ReadFile(file.path), move);
  });
}

}  // namespace bergy
