#include "duck/export/result_file.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <deque>
#include <set>
#include <utility>

#include "base/error.h"
#include "base/text.h"
#include "duck/export/lines.h"
#include "iceberg/codec/compression.h"
#include "iceberg/io/location.h"
#include "iceberg/spec/properties.h"
#include "iceberg/write/table_writer.h"
#include "spark/types/table_types.h"

namespace bergy {
namespace {

using spark::DataType;
using spark::Kind;

struct KnownFormat {
  std::string_view name;
  std::string_view codecs;  // beside none
  std::string_view options;
};

constexpr auto kFormats = std::to_array<KnownFormat>({
    {"parquet", "snappy zstd gzip lz4_raw brotli", "compression"},
    {"csv", "gzip zstd",
     "compression header sep delimiter quote escape quoteAll nullValue emptyValue lineSep "
     "dateFormat timestampFormat timestampNTZFormat timeZone encoding ignoreLeadingWhiteSpace "
     "ignoreTrailingWhiteSpace"},
    {"json", "gzip zstd",
     "compression ignoreNullFields lineSep dateFormat timestampFormat timestampNTZFormat timeZone "
     "encoding"},
});

// Options that can have only one value.
constexpr auto kFixed = std::to_array<std::pair<const char*, const char*>>({
    {"encoding", "UTF-8"},
    {"ignoreLeadingWhiteSpace", "false"},
    {"ignoreTrailingWhiteSpace", "false"},
});

// Readers take names that differ only in letter case for the same.
void RequireDistinctNames(const std::vector<std::string>& names, std::string_view noun) {
  std::set<std::string> seen;
  for (const std::string& name : names) {
    if (seen.insert(Lower(name)).second) continue;
    throw Invalid("a file cannot have two {} named {}", noun, Quote(name, '`'))
        .WithHint("give one of them another name, with AS")
        .As("COLUMN_ALREADY_EXISTS");
  }
}

void RequireDistinctFields(const DataType& type) {
  if (type.kind == Kind::kStruct) RequireDistinctNames(type.names, "fields of a struct");
  std::ranges::for_each(type.children, RequireDistinctFields);
}

// Spark reads neither of these from a Parquet file that is no table's.
DataType Portable(DataType type) {
  if (type.kind == Kind::kNull || type.kind == Kind::kUuid) return {Kind::kString};
  for (DataType& child : type.children) child = Portable(std::move(child));
  return type;
}

// Compresses blocks apart, on any thread. In gzip and zstd, streams that follow each other are one.
class TextFile {
 public:
  TextFile(std::unique_ptr<OutputFile> file, std::optional<Codec> codec, Workers workers)
      : file_(std::move(file)), codec_(codec), workers_(std::move(workers)) {}

  void Append(std::string_view text) {
    constexpr size_t kBlockSize = 2 << 20;
    if (!codec_) return file_->Append(text);
    if (filling_.size() >= kBlockSize) Submit(2 * (workers_.count - 1));
    filling_ += text;
  }

  void Close() {
    if (codec_) Submit(0);
    file_->Close();
  }

 private:
  struct Block {
    std::string bytes;
    std::unique_ptr<Job> job;  // last, so that it ends before what it uses
  };

  void Submit(size_t most_waiting) {
    Block& block = queue_.emplace_back(std::exchange(filling_, {}));
    block.job = std::make_unique<Job>(
        workers_, [&block, codec = *codec_] { block.bytes = Compress(codec, block.bytes); });
    for (; queue_.size() > most_waiting; queue_.pop_front()) {
      for (size_t i = 0; i < queue_.size() && !queue_.front().job->done(); ++i)
        queue_[i].job->RunIfIdle();
      queue_.front().job->Wait();
      file_->Append(queue_.front().bytes);
    }
  }

  std::unique_ptr<OutputFile> file_;
  std::optional<Codec> codec_;
  Workers workers_;
  std::string filling_;
  std::deque<Block> queue_;
};

}  // namespace

ResultFormat::ResultFormat(const std::string& name, const Properties& options)
    : name_(Lower(name)) {
  const auto* format = std::ranges::find(kFormats, name_, &KnownFormat::name);
  if (format == kFormats.end())
    throw Unsupported("writing {} files is not supported", name)
        .WithHint("use parquet, csv or json");
  const std::vector<std::string> known = Split(format->options, ' ');
  for (const auto& [key, value] : options) {
    if (std::ranges::count(known, Lower(key), Lower) == 0) {
      const std::string suggestion = Suggestion(key, known);
      throw Unsupported("the option {} is not supported for writing {}", key, name_)
          .WithHint(suggestion.empty() ? "the options are " + Join(known, ", ") : suggestion);
    }
    if (!options_.emplace(Lower(key), value).second)
      throw Invalid("the option {} is given twice", key).As("DUPLICATE_KEY");
  }
  const auto option = [&](const char* key, const char* otherwise) {
    const auto found = options_.find(Lower(key));
    return Lower(found == options_.end() ? otherwise : found->second);
  };
  for (const auto& [key, value] : kFixed) {
    if (option(key, value) != Lower(value))
      throw Unsupported("the option {} is supported only with the value {}", key, value);
  }
  has_header_ = option("header", "false") == "true";
  if (!has_header_ && option("header", "false") != "false")
    throw Invalid("the option header must be true or false");
  codec_ = option("compression", is_parquet() ? "snappy" : "none");
  const std::vector<std::string> codecs = Split(format->codecs, ' ');
  if (codec_ == "none" || codec_ == "uncompressed") {
    codec_.clear();
  } else if (std::ranges::count(codecs, codec_) == 0) {
    throw Unsupported("the compression {} is not supported for writing {}", codec_, name_)
        .WithHint("use none, " + Join(codecs, ", "));
  }
}

ResultFormat ResultFormat::OfFile(const std::string& location) {
  std::string name = Lower(FileName(location));
  if (name.ends_with(".parquet")) return {"parquet", {}};
  Properties options;
  if (name.ends_with(".gz") || name.ends_with(".zst")) {
    options["compression"] = name.ends_with(".gz") ? "gzip" : "zstd";
    name.resize(name.rfind('.'));
  }
  if (name.ends_with(".json") || name.ends_with(".jsonl") || name.ends_with(".ndjson")) {
    options["ignoreNullFields"] = "false";
    return {"json", options};
  }
  if (!name.ends_with(".csv") && !name.ends_with(".tsv")) {
    throw Invalid("the name {} does not tell the file's format", location)
        .WithHint(
            "end it with .parquet, .csv, .tsv or .jsonl; text may have .gz or .zst after that");
  }
  options.insert(
      {{"header", "true"}, {"escape", "\""}, {"sep", name.ends_with(".tsv") ? "\t" : ","}});
  return {"csv", options};
}

std::string ResultFormat::Extension() const {
  if (codec_.empty()) return '.' + name_;
  if (is_parquet()) return fmt::format(".{}.parquet", codec_ == "gzip" ? "gz" : codec_);
  return fmt::format(".{}.{}", name_, codec_ == "gzip" ? "gz" : "zst");
}

int64_t ResultFormat::Write(Engine& engine, const bound::Query& query, PendingFiles& files,
                            const std::string& location) const {
  std::vector<std::string> names;
  for (const bound::Column& column : query.columns) {
    names.push_back(column.name);
    RequireDistinctFields(column.type);
  }
  if (names.empty()) throw Invalid("a file cannot have no columns");
  RequireDistinctNames(names, "columns");
  return is_parquet() ? WriteParquet(engine, query, files, location)
                      : WriteText(engine, query, files, location);
}

// The file is written as the only one of a table that is never stored.
int64_t ResultFormat::WriteParquet(Engine& engine, const bound::Query& query, PendingFiles& files,
                                   const std::string& location) const {
  std::vector<Field> fields;
  std::vector<bound::Expr> values;
  for (const bound::Column& column : query.columns) {
    const DataType type = spark::AsNullable(Portable(column.type));
    std::optional<Field> field = spark::ToField(column.name, type);
    if (!field) {
      throw Unsupported("column {} has type {}, which cannot be written to Parquet", column.name,
                        ToString(column.type))
          .WithHint("cast it to a string or a number")
          .As("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE");
    }
    values.push_back(bound::Store(bound::Cast(bound::Ref(column), type), *field));
    fields.push_back(*std::move(field));
  }
  TableMetadata table{.location = ParentOf(location)};
  AssignIds(fields, table.last_column_id);
  table.schemas.push_back({table.current_schema_id, fields});
  table.specs.push_back({table.default_spec_id});
  table.sort_orders.push_back({table.default_sort_order_id});
  table.properties.emplace(property::kCodec.name, codec_.empty() ? "uncompressed" : codec_);
  table.properties.emplace(property::kTargetFileSize.name, std::to_string(INT64_MAX));
  // Smaller groups than a table's start the threads sooner, and fault in less memory.
  const int64_t group_megabytes = std::clamp(table.last_column_id, 16, 128);
  table.properties.emplace(property::kRowGroupSize.name, std::to_string(group_megabytes << 20));
  TableWriter writer(table, files,
                     {engine.workers(), engine.writer_memory(), false, false, location});
  engine.Export(bound::Select(query.rows, values), fields,
                [&](const auto& rows) { writer.Write(rows); });
  return writer.Finish().at(0).record_count;
}

int64_t ResultFormat::WriteText(Engine& engine, const bound::Query& query, PendingFiles& files,
                                const std::string& location) const {
  const bound::Query lines = AsLines(query, name_, options_);
  TextFile file(
      files.Create(location),
      codec_.empty() ? std::nullopt : std::optional(codec_ == "gzip" ? Codec::kGzip : Codec::kZstd),
      engine.workers());
  if (has_header_) {
    std::vector<bound::Expr> names;
    for (const bound::Column& column : query.columns) names.push_back(bound::Text(column.name));
    const bound::Query header = bound::Select(bound::MakeRelation(bound::OneRow{}), names);
    file.Append(engine.FirstRow(AsLines(header, name_, options_)).at(0).bytes());
  }
  int64_t count = 0;
  // Arrow has the values of a column side by side, as the file wants them.
  engine.Export(lines, {Field{{}, "line", {Type::Kind::kBinary}}}, [&](const auto& rows) {
    const std::shared_ptr<arrow::ArrayData> data = rows->column_data(0);
    const auto* offsets = data->GetValues<int32_t>(1);
    file.Append(
        {data->GetValues<char>(2, offsets[0]), data->GetValues<char>(2, offsets[data->length])});
    count += data->length;
  });
  file.Close();
  return count;
}

}  // namespace bergy
