#include "duck/export/result_file.h"

#include <arrow/array/data.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <array>
#include <deque>
#include <numeric>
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
    {"orc", "snappy zstd zlib lz4", "compression"},
    {"text", "gzip zstd", "compression lineSep encoding"},
    {"xml", "gzip zstd",
     "compression rowTag rootTag declaration arrayElementName attributePrefix valueTag nullValue "
     "validateName dateFormat timestampFormat timestampNTZFormat timeZone encoding"},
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

constexpr auto kNotInOrc =
    std::to_array({Kind::kTime, Kind::kVariant, Kind::kSpatial, Kind::kLocalNs, Kind::kInstantNs});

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

using Batch = std::shared_ptr<arrow::RecordBatch>;

// Arrow has the values of a column of strings side by side.
std::string_view BytesOf(const arrow::ArrayData& column, int64_t first, int64_t end) {
  const auto* offsets = column.GetValues<int32_t>(1);
  return {column.GetValues<char>(2, offsets[first]), column.GetValues<char>(2, offsets[end])};
}

// The last columns of a batch, which have no NULL.
class BatchKeys {
 public:
  BatchKeys(const arrow::RecordBatch& rows, size_t first)
      : columns_(std::span(rows.column_data()).subspan(first)) {}

  Literal::List At(int64_t row) const {
    Literal::List keys;
    for (const auto& column : columns_) keys.emplace_back(BytesOf(*column, row, row + 1));
    return keys;
  }

  bool Are(int64_t row, const Literal::List& keys) const {
    return std::ranges::equal(columns_, keys, [&](const auto& column, const Literal& key) {
      return BytesOf(*column, row, row + 1) == key.bytes();
    });
  }

 private:
  std::span<const std::shared_ptr<arrow::ArrayData>> columns_;
};

class ResultFile {
 public:
  virtual ~ResultFile() = default;
  virtual void Write(const Batch& rows) = 0;
  virtual void Close() = 0;
};

class ColumnarFile final : public ResultFile {
 public:
  ColumnarFile(Engine& engine, TableMetadata table, const FileSeries::Place& place)
      : table_(Beside(std::move(table), place.location)),
        writer_(table_, place.files,
                {engine.workers(), engine.writer_memory(), false, false, place.location}) {}

  void Write(const Batch& rows) override { writer_.Write(rows); }
  void Close() override { writer_.Finish(); }

 private:
  static TableMetadata Beside(TableMetadata table, const std::string& file) {
    table.location = ParentOf(file);
    return table;
  }

  const TableMetadata table_;
  TableWriter writer_;
};

struct TextLayout {
  std::optional<Codec> codec;
  std::string head;
  std::string tail;
};

// Compresses blocks apart, on any thread. In gzip and zstd, streams that follow each other are one.
class TextFile final : public ResultFile {
 public:
  TextFile(std::unique_ptr<OutputFile> file, const TextLayout& layout, Workers workers)
      : file_(std::move(file)),
        codec_(layout.codec),
        tail_(layout.tail),
        workers_(std::move(workers)) {
    Append(layout.head);
  }

  void Write(const Batch& rows) override {
    Append(BytesOf(*rows->column_data(0), 0, rows->num_rows()));
  }

  void Close() override {
    Append(tail_);
    if (codec_) Submit(0);
    file_->Close();
  }

 private:
  void Append(std::string_view text) {
    constexpr size_t kBlockSize = 2 << 20;
    if (!codec_) return file_->Append(text);
    if (filling_.size() >= kBlockSize) Submit(2 * (workers_.count - 1));
    filling_ += text;
  }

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
  std::string tail_;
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
        .WithHint("use parquet, orc, csv, json, xml or text");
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
    return Lower(Option(key, otherwise));
  };
  for (const auto& [key, value] : kFixed) {
    if (option(key, value) != Lower(value))
      throw Unsupported("the option {} is supported only with the value {}", key, value);
  }
  has_header_ = option("header", "false") == "true";
  if (!has_header_ && option("header", "false") != "false")
    throw Invalid("the option header must be true or false");
  codec_ = option("compression", is_parquet() ? "snappy" : is_columnar() ? "zstd" : "none");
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
  const std::string ending = name_ == "text" ? "txt" : name_;
  if (codec_.empty()) return '.' + ending;
  if (is_columnar()) return fmt::format(".{}.{}", codec_ == "gzip" ? "gz" : codec_, ending);
  return fmt::format(".{}.{}", ending, codec_ == "gzip" ? "gz" : "zst");
}

std::string ResultFormat::Option(const char* key, const char* otherwise) const {
  const auto found = options_.find(Lower(key));
  return found == options_.end() ? otherwise : found->second;
}

// The rows in the form that a file takes, and how to start one.
struct ResultFormat::Encoding {
  bound::Query query;
  std::vector<Field> fields;
  std::function<std::unique_ptr<ResultFile>(const FileSeries::Place&)> open;
};

int64_t ResultFormat::Write(Engine& engine, const bound::Query& query, PendingFiles& files,
                            const std::string& location) const {
  return Write(engine, query,
               {.next = [&](const Literal::List&) { return FileSeries::Place{files, location}; }});
}

int64_t ResultFormat::Write(Engine& engine, const bound::Query& query,
                            const FileSeries& series) const {
  std::vector<std::string> names;
  for (const bound::Column& column : query.columns) {
    names.push_back(column.name);
    RequireDistinctFields(column.type);
  }
  if (names.empty()) throw Invalid("a file cannot have no columns");
  RequireDistinctNames(names, "columns");
  const bool is_cut = !series.keys.empty() || series.most_rows < INT64_MAX;
  Encoding encoding = is_columnar() ? AsColumns(engine, query) : AsText(engine, query, is_cut);
  std::vector<int> own(encoding.fields.size());
  std::iota(own.begin(), own.end(), 0);
  for (const bound::Expr& key : series.keys) {
    encoding.query.columns.push_back(bound::Compute(encoding.query.rows, key));
    encoding.fields.push_back({{}, "key", {Type::Kind::kString}});
  }

  Literal::List keys;
  std::unique_ptr<ResultFile> file =
      series.keys.empty() ? encoding.open(series.next(keys)) : nullptr;
  int64_t count = 0;
  int64_t room = series.most_rows;
  engine.Export(encoding.query, encoding.fields, [&](const Batch& batch) {
    const Batch rows = series.keys.empty() ? batch : *batch->SelectColumns(own);
    const BatchKeys given(*batch, own.size());
    for (int64_t first = 0, end = 0; first < batch->num_rows(); first = end) {
      if (!file || room == 0 || !given.Are(first, keys)) {
        engine.ThrowIfInterrupted();
        if (file) file->Close();
        keys = given.At(first);
        file = encoding.open(series.next(keys));
        room = series.most_rows;
      }
      const int64_t last = first + std::min(room, batch->num_rows() - first);
      for (end = keys.empty() ? last : first; end < last && given.Are(end, keys);) ++end;
      file->Write(end - first == rows->num_rows() ? rows : rows->Slice(first, end - first));
      room -= end - first;
    }
    count += batch->num_rows();
  });
  if (file) file->Close();
  return count;
}

// A file is written as the only one of a table that is never stored.
ResultFormat::Encoding ResultFormat::AsColumns(Engine& engine, const bound::Query& query) const {
  std::vector<Field> fields;
  std::vector<bound::Expr> values;
  for (const bound::Column& column : query.columns) {
    const DataType type = spark::AsNullable(Portable(column.type));
    std::optional<Field> field = spark::ToField(column.name, type);
    // Only a table's schema would tell what ORC's numbers and bytes stand for.
    const auto holds = [&](Kind kind) { return spark::Holds(type, kind); };
    if (!field || (!is_parquet() && std::ranges::any_of(kNotInOrc, holds))) {
      throw Unsupported("column {} has type {}, which cannot be written to {}", column.name,
                        ToString(column.type), is_parquet() ? "Parquet" : "ORC")
          .WithHint("cast it to a string or a number")
          .As("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE");
    }
    values.push_back(bound::Store(bound::Cast(bound::Ref(column), type), *field));
    fields.push_back(*std::move(field));
  }
  TableMetadata table;
  AssignIds(fields, table.last_column_id);
  table.schemas.push_back({table.current_schema_id, fields});
  table.specs.push_back({table.default_spec_id});
  table.sort_orders.push_back({table.default_sort_order_id});
  table.properties.emplace(property::kFileFormat.name, name_);
  table.properties.emplace((is_parquet() ? property::kCodec : property::kOrcCodec).name,
                           !codec_.empty() ? codec_
                           : is_parquet()  ? "uncompressed"
                                           : "none");
  table.properties.emplace(property::kTargetFileSize.name, std::to_string(INT64_MAX));
  // Smaller groups than a table's start the threads sooner, and fault in less memory.
  const int64_t group_megabytes = std::clamp(table.last_column_id, 16, 128);
  table.properties.emplace(property::kRowGroupSize.name, std::to_string(group_megabytes << 20));
  return {bound::Select(query.rows, values), fields,
          [&engine, table](const FileSeries::Place& place) {
            return std::make_unique<ColumnarFile>(engine, table, place);
          }};
}

// A row of XML or of plain text, with the end of its line.
bound::Expr ResultFormat::Record(const bound::Query& query) const {
  std::vector<bound::Expr> values = bound::Refs(query.columns);
  if (name_ == "xml") {
    if (Option("rowTag", "").empty())
      throw Invalid("XML needs the option rowTag").As("XML_ROW_TAG_MISSING");
    std::vector<std::string> names;
    for (const bound::Column& column : query.columns) names.push_back(column.name);
    Literal::List pairs;
    for (const auto& [name, value] : options_) pairs.insert(pairs.end(), {name, value});
    values = {bound::CallOf(
        "to_xml",
        {bound::Struct(names, values),
         bound::ConstantOf(Literal(pairs), spark::MapOf({Kind::kString}, {Kind::kString}))})};
  } else if (values.size() != 1 || values[0]->type.kind != Kind::kString) {
    throw Invalid("a file of text takes one column, of strings")
        .As("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE");
  }
  const bound::Expr end = bound::Text(Option("lineSep", "\n"));
  if (Option("lineSep", "\n").empty()) throw Invalid("the option lineSep cannot be empty");
  return bound::Cast(bound::CallOf("concat_ws", {bound::Text(""), values[0], end}),
                     {Kind::kBinary});
}

ResultFormat::Encoding ResultFormat::AsText(Engine& engine, const bound::Query& query,
                                            bool is_cut) const {
  const bound::Query lines = name_ == "csv" || name_ == "json"
                                 ? AsLines(query, name_, options_, is_cut)
                                 : bound::Select(query.rows, {Record(query)});
  TextLayout layout;
  if (!codec_.empty()) layout.codec = codec_ == "gzip" ? Codec::kGzip : Codec::kZstd;
  if (has_header_) {
    std::vector<bound::Expr> names;
    for (const bound::Column& column : query.columns) names.push_back(bound::Text(column.name));
    const bound::Query header = bound::Select(bound::MakeRelation(bound::OneRow{}), names);
    layout.head = engine.FirstRow(AsLines(header, name_, options_)).at(0).bytes();
  } else if (name_ == "xml") {
    const std::string root = Option("rootTag", "ROWS");
    const std::string declared =
        Option("declaration", R"(version="1.0" encoding="UTF-8" standalone="yes")");
    layout.head = (declared.empty() ? "" : "<?xml " + declared + "?>\n") + '<' + root + ">\n";
    layout.tail = "</" + root.substr(0, root.find(' ')) + ">\n";
  }
  return {lines,
          {Field{{}, "line", {Type::Kind::kBinary}}},
          [&engine, layout](const FileSeries::Place& place) {
            return std::make_unique<TextFile>(place.files.Create(place.location), layout,
                                              engine.workers());
          }};
}

}  // namespace bergy
