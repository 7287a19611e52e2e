#include "iceberg/write/moved_deletes.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_primitive.h>
#include <arrow/io/memory.h>
#include <arrow/record_batch.h>
#include <parquet/arrow/reader.h>

#include <algorithm>
#include <map>

#include "base/error.h"
#include "base/text.h"
#include "iceberg/codec/avro.h"
#include "iceberg/codec/relocation.h"
#include "iceberg/io/reading/orc_streams.h"
#include "iceberg/io/reading/seal.h"
#include "iceberg/spec/properties.h"
#include "iceberg/write/arrow_schema.h"
#include "iceberg/write/delete_writer.h"

namespace bergy {
namespace {

using Visit = std::function<void(std::string_view path, int64_t position)>;

[[noreturn]] void ThrowBadRow() { throw Corrupt("it has a row with no file or no position"); }

void ReadParquet(FileIO& io, const std::string& location, const Visit& visit) {
  parquet::ReaderProperties checked;
  checked.set_page_checksum_verification(true);
  parquet::arrow::FileReaderBuilder builder;
  CheckArrow(builder.Open(
      std::make_shared<arrow::io::BufferReader>(arrow::Buffer::FromString(io.ReadFile(location))),
      checked));
  const auto reader = CheckArrow(builder.Build());
  const auto batches = CheckArrow(reader->GetRecordBatchReader());
  while (const auto batch = CheckArrow(batches->Next())) {
    const auto paths = batch->GetColumnByName("file_path");
    const auto positions = batch->GetColumnByName("pos");
    if (!paths || !positions || !arrow::is_binary_like(paths->type_id()) ||
        positions->type_id() != arrow::Type::INT64 ||
        paths->null_count() + positions->null_count() > 0) {
      ThrowBadRow();
    }
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      visit(static_cast<const arrow::BinaryArray&>(*paths).GetView(row),
            static_cast<const arrow::Int64Array&>(*positions).Value(row));
    }
  }
}

void ReadAvro(FileIO& io, const std::string& location, const Visit& visit) {
  const std::string bytes = io.ReadFile(location);
  const avro::FileReader file(bytes);
  file.ForEachRecord([&](avro::Decoder& in) {
    std::optional<std::string_view> path;
    std::optional<int64_t> position;
    for (const avro::Node& field : file.schema().children) {
      const avro::Node& value = in.Branch(field);
      if (field.field_name == "file_path" && value.kind == avro::Node::Kind::kBytes) {
        path = in.Bytes();
      } else if (field.field_name == "pos" && value.kind == avro::Node::Kind::kLong) {
        position = in.Long();
      } else {
        in.Skip(value);
      }
    }
    if (!path || !position) ThrowBadRow();
    visit(*path, *position);
  });
}

void ReadOrc(FileIO& io, const std::string& location, const Visit& visit) {
  const std::shared_ptr<InputFile> input = io.Open(location);
  try {
    const auto file = orc::createReader(MakeOrcInput(*input, 1 << 20), orc::ReaderOptions());
    const auto rows = file->createRowReader(
        orc::RowReaderOptions().include(std::list<std::string>{"file_path", "pos"}));
    const orc::Type& type = rows->getSelectedType();
    if (type.getSubtype(0)->getKind() != orc::STRING || type.getSubtype(1)->getKind() != orc::LONG)
      ThrowBadRow();
    for (const auto batch = rows->createRowBatch(8192); rows->next(*batch);) {
      const auto& columns = static_cast<const orc::StructVectorBatch&>(*batch).fields;
      const auto& paths = static_cast<const orc::StringVectorBatch&>(*columns[0]);
      const auto& positions = static_cast<const orc::LongVectorBatch&>(*columns[1]);
      if (paths.hasNulls || positions.hasNulls) ThrowBadRow();
      for (uint64_t row = 0; row < batch->numElements; ++row) {
        visit({paths.data.data()[row], static_cast<size_t>(paths.length.data()[row])},
              positions.data.data()[row]);
      }
    }
  } catch (const Error&) {
    throw;
  } catch (const std::runtime_error& error) {
    throw Corrupt("{}", error.what());
  }
}

// By the moved locations, in whose order the spec wants the rows.
std::map<std::string, std::vector<int64_t>> ReadMoved(
    FileIO& io, const ContentFile& file,
    const std::function<std::string(const std::string&)>& move) {
  const auto read = file.format == kParquet ? ReadParquet
                    : file.format == "AVRO" ? ReadAvro
                    : file.format == "ORC"  ? ReadOrc
                                            : nullptr;
  if (read == nullptr) throw Unsupported("{} files are not supported", file.format);
  VerifySealed(*io.OpenWithHint(file.path, file.size), file.format);
  std::map<std::string, std::vector<int64_t>> by_path;
  std::string last;
  std::vector<int64_t>* positions = nullptr;
  int64_t count = 0;
  read(io, file.path, [&](std::string_view path, int64_t position) {
    if (positions == nullptr || path != last) positions = &by_path[move(last = path)];
    positions->push_back(position);
    ++count;
  });
  if (count < file.record_count) {
    throw Corrupt("it is cut short: it has {} of its {}", count, Count(file.record_count, "row"));
  }
  return by_path;
}

}  // namespace

MovedDeletes MoveDeletes(FileIO& io, const ContentFile& file,
                         const std::function<std::string(const std::string&)>& move,
                         PendingFiles& files, const std::string& location) {
  return Within("cannot rewrite " + file.path, [&]() -> MovedDeletes {
    if (file.key_metadata && !file.key_metadata->empty()) {
      throw Unsupported("it is encrypted, which is not supported");
    }
    if (file.is_deletion_vector()) {
      const std::string bytes = RelocatePuffin(io.ReadFile(file.path), move);
      files.WriteFile(location, bytes);
      return {std::ssize(bytes)};
    }
    std::map<std::string, std::vector<int64_t>> by_path = ReadMoved(io, file, move);
    const auto fill = [&](const AddPositions& add) {
      for (auto& [path, positions] : by_path) {
        std::ranges::sort(positions);
        add(path, std::move(positions));
      }
    };
    // The table's own settings may change, and a second copy must have the size of the first.
    const Properties settings = {{std::string(property::kFileFormat.name), file.format}};
    const auto name = [&](const std::string& /*extension*/) { return location; };
    const int64_t size = WritePositions(settings, files, name, {}, fill).size;
    if (by_path.empty()) return {size};
    return {size, by_path.begin()->first, by_path.rbegin()->first};
  });
}

}  // namespace bergy
