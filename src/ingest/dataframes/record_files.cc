// CSV, JSON, XML and plain text.

#include <algorithm>
#include <array>
#include <map>

#include "base/text.h"
#include "duck/scan/row_feed.h"
#include "iceberg/io/location.h"
#include "ingest/columns.h"
#include "ingest/dataframes/framing.h"
#include "ingest/dataframes/sources.h"
#include "spark/functions/formats/inference.h"

namespace bergy::ingest {
namespace {

using spark::DataType;
using spark::Kind;

// A record is the one column.
class LineParser final : public spark::RecordParser {
 public:
  bool Infer(std::string_view /*record*/, DataType& /*row*/) override { return true; }
  DataType Settled(DataType row) const override { return row; }

  void RequireReadable(const DataType& row) const override {
    if (row.children.size() == 1 && row.children[0].kind == Kind::kString) return;
    throw Invalid("text has one column, of strings, and not {}", ToString(row))
        .As("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE");
  }

  void Parse(std::string_view record, const DataType& /*row*/, const std::vector<bool>& /*wanted*/,
             const Visit& visit) override {
    values_[0] = record;
    visit(values_, true);
  }

 private:
  Literal::List values_{Literal()};
};

ReadOptions DecodingOf(const Listing& listing, const SparkOptions& options) {
  ReadOptions decoding{.format = InputFormat::kCsv, .are_listed = true, .is_query = true};
  if (const auto name = options.Option(options.Option("encoding") ? "encoding" : "charset"))
    decoding.encoding = Upper(*name);
  for (const ListedFile& file : listing.files) {
    for (const char* ending : {".bz2", ".deflate", ".snappy", ".lz4"}) {
      if (!file.location.ends_with(ending)) continue;
      throw Unsupported("{}: the compression {} is not supported", file.location, ending + 1)
          .WithHint("text may be compressed with gzip or zstd");
    }
    decoding.files.push_back(file.location);
  }
  return decoding;
}

// As Spark makes them of a header: one that is missing or repeated gets its position.
std::vector<std::string> ColumnNames(std::vector<std::string> header) {
  std::map<std::string, int> uses;
  for (const std::string& name : header) ++uses[Folded(name)];
  for (size_t i = 0; i < header.size(); ++i) {
    if (header[i].empty() || uses[Folded(header[i])] > 1)
      header[i] = fmt::format("{}{}", header[i].empty() ? "_c" : header[i], i);
  }
  return header;
}

std::string WithLineFeeds(std::string_view text) {
  std::string folded;
  for (size_t i = 0; i < text.size(); ++i) {
    if (text.substr(i, 2) != "\r\n") folded += text[i];
  }
  return folded;
}

class RecordSource final : public SparkSource {
 public:
  RecordSource(const Listing& listing, const SparkOptions& options,
               const std::optional<DataType>& given, const Context& context)
      : listing_(listing),
        options_(options),
        decoding_(DecodingOf(listing, options)),
        context_{decoding_,    context.engine, context.io,
                 context.note, context.warn,   context.progress},
        files_(context_) {
    const Framing framing(options);
    for (size_t i = 0; i < files_.all().size(); ++i) AddParts(i, framing);
    row = given ? *given : Inferred();
    Parser()->RequireReadable(row);
    if (const auto place = std::ranges::find(row.names, malformed_name_);
        place != row.names.end() && options.format != "text") {
      malformed_ = place - row.names.begin();
      if (row.children[*malformed_].kind != Kind::kString) {
        throw Invalid("column {} is for malformed records, so it must be a string", *place)
            .As("INVALID_CORRUPT_RECORD_TYPE");
      }
    }
    is_all_malformed_ = !given && !is_csv_ && malformed_ && row.names.size() == 1;
    if (!options.Flag("enforceSchema", true)) RequireHeaders();
  }

  bound::Query Query() override {
    constexpr int64_t kUsualRecordSize = 80;
    const auto feed = std::make_shared<RowFeed>();
    feed->parts = parts_.size();
    for (const Part& part : parts_) feed->rows += 1 + (part.size / kUsualRecordSize);
    feed->read = [this](size_t part, RowSink& sink) { Feed(parts_[part], sink); };
    std::vector<bound::Column> columns;
    for (const DataType* type : {&std::as_const(row), &listing_.keys}) {
      for (size_t i = 0; i < type->names.size(); ++i)
        columns.push_back(bound::NewColumn(type->names[i], type->children[i]));
    }
    columns.push_back(bound::NewColumn("file", {Kind::kString}));
    return {bound::MakeRelation(bound::External{feed, columns}), columns};
  }

 private:
  struct Part {
    size_t file = 0;
    int64_t start = 0;
    int64_t size = 0;
  };

  std::unique_ptr<spark::RecordParser> Parser() const {
    if (is_csv_) return spark::MakeCsvParser(options_.pairs, options_.zone());
    if (options_.format == "text") return std::make_unique<LineParser>();
    const auto make = options_.format == "json" ? spark::MakeJsonParser : spark::MakeXmlParser;
    return make(options_.pairs, options_.zone());
  }

  // A header is in no part.
  void AddParts(size_t number, const Framing& framing) {
    const File& file = files_.all()[number];
    const std::vector<int64_t> cuts =
        framing.Cut(file, [&] { context_.engine.ThrowIfInterrupted(); });
    bool seeks_first = is_csv_ && (has_header_ || first_records_.empty());
    for (size_t i = 0; i + 1 < cuts.size(); ++i) {
      int64_t start = cuts[i];
      if (seeks_first) {
        const std::string text = file.Read(start, cuts[i + 1] - start);
        std::string_view rest = text;
        if (const std::optional<std::string_view> first = framing.Take(rest)) {
          first_records_.emplace(number, *first);
          seeks_first = false;
        }
        if (has_header_) start = cuts[i + 1] - std::ssize(rest);
      }
      if (start < cuts[i + 1]) parts_.push_back({number, start, cuts[i + 1] - start});
    }
  }

  // `visit` also gets a function that throws for a malformed record, if the mode says so.
  void ForEachRecord(const Part& part, const auto& visit) const {
    const File& file = files_.all()[part.file];
    const std::string text = file.Read(part.start, part.size);
    const Framing framing(options_);
    std::string_view rest = text;
    const bool folds = framing.FoldsLineEnds(file);
    while (const std::optional<std::string_view> record = framing.Take(rest)) {
      visit(folds ? std::string_view(WithLineFeeds(*record)) : *record, [&] {
        if (mode_ != "FAILFAST") return;
        throw Invalid("{}: {} is malformed, or does not fit the schema",
                      file.Place(part.start + (record->data() - text.data())), Shown(*record))
            .WithHint("with the mode PERMISSIVE, what cannot be read is NULL")
            .As("MALFORMED_RECORD_IN_PARSING.WITHOUT_SUGGESTION");
      });
    }
  }

  std::vector<std::string> Texts(const std::string& record) const {
    return spark::MakeCsvParser(options_.pairs, options_.zone())->Texts(record);
  }

  DataType Inferred() const {
    if (options_.format == "text") return spark::StructOf({"value"}, {{Kind::kString}});
    DataType start{Kind::kStruct};
    const std::string first = first_records_.empty() ? "" : first_records_.begin()->second;
    if (is_csv_) {
      const std::vector<std::string> texts = Texts(first);
      start.names = ColumnNames(has_header_ ? texts : std::vector<std::string>(texts.size()));
      start.children.resize(texts.size());
      if (!options_.Flag("inferSchema", false)) return Parser()->Settled(start);
    }
    // XML's types merge by rules of their own, which only its parser has.
    const size_t shares = options_.format == "xml" ? 1 : context_.engine.workers().count;
    const bool skips_headers = has_header_ && !options_.Flag("multiLine", false);
    std::vector<DataType> found(shares, start);
    std::atomic<bool> has_malformed = false;
    ParallelFor(context_.engine.workers(), shares, [&](size_t share) {
      const std::unique_ptr<spark::RecordParser> parser = Parser();
      for (size_t i = share; i < parts_.size(); i += shares) {
        context_.engine.ThrowIfInterrupted();
        ForEachRecord(parts_[i], [&](std::string_view record, const auto& refuse) {
          if ((skips_headers && record == first) || parser->Infer(record, found[share])) return;
          refuse();
          has_malformed = true;
        });
      }
    });
    DataType& all = found[0];
    for (size_t share = 1; share < shares; ++share) {
      for (size_t i = 0; i < found[share].names.size(); ++i) {
        DataType& type = is_csv_ ? all.children[i] : spark::FieldOf(all, found[share].names[i]);
        type = spark::Merged(std::move(type), found[share].children[i], spark::WiderOrString);
      }
    }
    if (has_malformed && mode_ == "PERMISSIVE")
      spark::FieldOf(all, malformed_name_) = {Kind::kString};
    return Parser()->Settled(all);
  }

  void RequireHeaders() const {
    std::vector<std::string> names = row.names;
    std::erase(names, malformed_name_);
    for (const auto& [file, header] : first_records_) {
      if (!has_header_ || std::ranges::equal(Texts(header), names, {}, Folded, Folded)) continue;
      throw Invalid("{}: the header {} does not have the columns {}", files_.all()[file].name,
                    Shown(header), Join(names, ", "))
          .WithHint("with the option enforceSchema, columns go by position");
    }
  }

  void Feed(const Part& part, RowSink& sink) const {
    if (is_all_malformed_) {
      throw Invalid("{} has no record that can be read", files_.all()[part.file].name)
          .WithHint("JSON whose records take several lines needs the option multiLine")
          .As("UNSUPPORTED_FEATURE.QUERY_ONLY_CORRUPT_RECORD_COLUMN");
    }
    const size_t width = row.names.size();
    Literal::List last = listing_.files[part.file].values;
    last.emplace_back(AbsoluteLocation(listing_.files[part.file].location));
    // Whether a record is malformed does not depend on the columns that a query uses.
    const bool minds_all = mode_ != "PERMISSIVE" || (malformed_ && sink.Wants(*malformed_));
    std::vector<bool> parsed(width, minds_all);
    std::vector<size_t> wanted;
    for (size_t i = 0; i < width + last.size(); ++i) {
      if (sink.Wants(i)) wanted.push_back(i);
      if (sink.Wants(i) && i < width) parsed[i] = true;
    }
    const std::unique_ptr<spark::RecordParser> parser = Parser();
    ForEachRecord(part, [&](std::string_view record, const auto& refuse) {
      const auto add = [&](Literal::List& values, bool is_whole) {
        if (!is_whole) refuse();
        if (!is_whole && mode_ == "DROPMALFORMED") return;
        if (malformed_) values[*malformed_] = is_whole ? Literal() : Literal(record);
        for (const size_t i : wanted) sink.Set(i, i < width ? values[i] : last[i - width]);
        sink.EndRow();
      };
      parser->Parse(record, row, parsed, std::cref(add));
    });
  }

  const Listing& listing_;
  const SparkOptions& options_;
  const bool is_csv_ = options_.format == "csv";
  const bool has_header_ = is_csv_ && options_.Flag("header", false);
  const std::string mode_ = Upper(options_.Option("mode").value_or("PERMISSIVE"));
  const std::string malformed_name_ =
      options_.Option("columnNameOfCorruptRecord").value_or("_corrupt_record");
  const ReadOptions decoding_;
  const Context context_;
  const Files files_;
  bool is_all_malformed_ = false;
  std::vector<Part> parts_;
  std::map<size_t, std::string> first_records_;  // of CSV, by file
  std::optional<size_t> malformed_;              // the column for the text of such a record
};

}  // namespace

std::unique_ptr<SparkSource> OpenRecords(const Listing& listing, const SparkOptions& options,
                                         const std::optional<DataType>& row,
                                         const Context& context) {
  return std::make_unique<RecordSource>(listing, options, row, context);
}

}  // namespace bergy::ingest
