// Where a DataFrame's rows come from: tables, files and the client.

#include <arrow/buffer.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/reader.h>
#include <arrow/record_batch.h>

#include "base/text.h"
#include "duck/scan/frame.h"
#include "frontends/connect/decode/decoder.h"
#include "iceberg/write/arrow_schema.h"
#include "spark/parser/types.h"

namespace bergy::connect {
namespace {

class SharedBytes final : public arrow::Buffer {
 public:
  explicit SharedBytes(std::shared_ptr<const std::string> bytes)
      : Buffer(std::string_view(*bytes)), bytes_(std::move(bytes)) {}

 private:
  std::shared_ptr<const std::string> bytes_;
};

spark::DataType SchemaOf(const std::string& text) {
  spark::DataType type = spark::ParseSchema(text);
  return type.kind == spark::Kind::kStruct ? type : spark::StructOf({"value"}, {type});
}

// Each part is a stream of Arrow's. The columns go by position, since their names may repeat.
plan::LocalRows RowsIn(const std::vector<std::shared_ptr<const std::string>>& parts,
                       const std::optional<std::string>& schema) {
  std::shared_ptr<arrow::Schema> named;
  std::shared_ptr<arrow::Schema> numbered;
  arrow::RecordBatchVector batches;
  for (const auto& part : parts) {
    const auto stream = CheckArrow(arrow::ipc::RecordBatchStreamReader::Open(
        std::make_shared<arrow::io::BufferReader>(std::make_shared<SharedBytes>(part))));
    if (named && !named->Equals(*stream->schema())) throw Invalid("the data changes its columns");
    named = stream->schema();
    std::vector<std::string> numbers;
    for (int i = 1; i <= named->num_fields(); ++i) numbers.push_back(std::to_string(i));
    numbered = CheckArrow(named->WithNames(numbers));
    for (const auto& batch : CheckArrow(stream->ToRecordBatches()))
      batches.push_back(arrow::RecordBatch::Make(numbered, batch->num_rows(), batch->columns()));
  }
  if (!named) return {{}, SchemaOf(schema.value_or(""))};
  plan::LocalRows rows{bergy::RowsOf(std::make_shared<Frame>(
      "the data", CheckArrow(arrow::RecordBatchReader::Make(std::move(batches), numbered)), true))};
  rows.schema = schema ? SchemaOf(*schema) : spark::StructOf(named->field_names(), {});
  for (size_t i = 0; !schema && i < rows.stored.columns.size(); ++i)
    rows.schema.children.push_back(rows.stored.columns[i].type);
  if (rows.schema.children.size() != rows.stored.columns.size())
    throw Invalid("the data does not have the columns of its schema");
  return rows;
}

}  // namespace

std::optional<std::string> TakeOption(Properties& options, std::string_view name) {
  const auto found = std::ranges::find_if(
      options, [&](const auto& option) { return EqualsIgnoreCase(option.first, name); });
  if (found == options.end()) return std::nullopt;
  return std::move(options.extract(found).mapped());
}

plan::Name IcebergTable(Decoder& decoder, const std::string& path) {
  if (path.find('/') == std::string::npos) return decoder.TableName(path);
  // A metadata table, a branch or a snapshot may follow a hash.
  const size_t hash = path.rfind('#');
  if (hash == std::string::npos || hash < path.rfind('/')) return {{"iceberg", path}};
  return {{"iceberg", path.substr(0, hash), path.substr(hash + 1)}};
}

plan::Relation DecodeRead(Decoder& decoder, const proto::Read& read) {
  if (read.is_streaming()) throw Unsupported("Structured Streaming is not supported");
  if (const auto& table = read.named_table(); read.has_named_table()) {
    plan::Read node{decoder.TableName(table.unparsed_identifier())};
    node.options = {table.options().begin(), table.options().end()};
    return {std::move(node)};
  }
  const proto::Read::DataSource& source = read.data_source();
  plan::ReadFiles files{source.format().empty() ? "parquet" : Lower(source.format())};
  files.paths = {source.paths().begin(), source.paths().end()};
  files.options = {source.options().begin(), source.options().end()};
  if (const auto path = TakeOption(files.options, "path")) files.paths.push_back(*path);
  if (!source.schema().empty()) files.schema = SchemaOf(source.schema());
  if (files.format != "iceberg") return {std::move(files)};
  if (files.paths.size() != 1 || files.schema)
    throw Invalid("the format iceberg takes one table, and no schema");
  return {plan::Read{.name = IcebergTable(decoder, files.paths[0]), .options = files.options}};
}

plan::LocalRows DecodeRows(const proto::LocalRelation& rows) {
  std::vector<std::shared_ptr<const std::string>> parts;
  if (rows.has_data()) parts.push_back(std::make_shared<std::string>(rows.data()));
  return RowsIn(parts, rows.has_schema() ? std::optional(rows.schema()) : std::nullopt);
}

plan::LocalRows DecodeRows(Holdings& holdings, const proto::ChunkedCachedLocalRelation& rows) {
  const std::string key = rows.SerializeAsString();
  if (holdings.uploads.contains(key)) return holdings.uploads[key];
  const auto find = [&](const std::string& hash) {
    auto bytes = holdings.artifacts.Find("cache/" + hash);
    if (!bytes) throw NotFound("this session was not sent the rows of this DataFrame");
    return bytes;
  };
  std::vector<std::shared_ptr<const std::string>> parts;
  std::ranges::transform(rows.datahashes(), std::back_inserter(parts), find);
  const plan::LocalRows decoded =
      RowsIn(parts, rows.has_schemahash() ? std::optional(*find(rows.schemahash())) : std::nullopt);
  return holdings.uploads[key] = decoded;
}

}  // namespace bergy::connect
