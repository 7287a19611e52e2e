#include "base/text.h"

#include <algorithm>
#include <atomic>

#include "ingest/input.h"
#include "ingest/path_values.h"
#include "ingest/text/inference.h"
#include "ingest/text/records.h"
#include "ingest/text/rows.h"
#include "ingest/wording.h"

namespace bergy::ingest {
namespace {

// Reads the files twice. The first time finds types and conventions from every value, since a
// sample would miss the one code with a leading zero, or the one day after the twelfth.
class TextInput final : public Input {
 public:
  TextInput(const std::vector<File>& files, Columns& columns, std::vector<Field> declared,
            const Context& context)
      : context_(context), declared_(std::move(declared)), known_{.fields = columns.all()} {
    for (size_t i = 0; i < files.size(); ++i) {
      if (files[i].format != InputFormat::kParquet) Open(files[i], i);
    }
    Survey();
    Profile all = NoRows();
    for (Source& source : sources_) {
      Settle(source);
      all.Merge(source.profile);
    }
    // Only all the files together give a new column's type; each then says where a name came from.
    const std::vector<Field> found = InferFields(all, context);
    for (const Source& source : sources_)
      columns.Add(Present(found, source.profile), source.records->file.name);
  }

  std::vector<bound::Query> Queries(const std::vector<Field>& given, bool with_origin) override {
    if (sources_.empty()) return {};
    if (!feed_) MakeFeed(given, with_origin);
    const std::vector<bound::Column> columns = bound::ColumnsFor(fed_);
    return {{bound::MakeRelation(bound::External{feed_, columns}), columns}};
  }

  std::pair<int64_t, int64_t> Progress() const override {
    return {converted_.load(), std::ssize(parts_)};
  }

 private:
  struct Source {
    size_t number = 0;
    std::unique_ptr<Records> records;
    Profile profile;
    Records::LeftOut left_out;
    std::map<size_t, Literal> path_values;
  };

  struct Part {
    size_t source = 0;
    Records::Part bytes;
  };

  // Those of `fields` that the rows have.
  static std::vector<Field> Present(const std::vector<Field>& fields, const Profile& rows) {
    std::vector<Field> present;
    for (const Profile& column : rows.children) present.push_back(*FindNamed(fields, column.name));
    return present;
  }

  Profile NoRows() const {
    Profile rows;
    rows.known = &known_;
    return rows;
  }

  void Open(const File& file, size_t number) {
    Source& source = sources_.emplace_back(number,
                                           file.format == InputFormat::kCsv
                                               ? OpenCsv(file, known_.fields, context_)
                                               : OpenJson(file, context_),
                                           NoRows());
    for (const Records::Part& part : source.records->parts)
      parts_.push_back({sources_.size() - 1, part});
  }

  // A few parts for each thread at a time, so that few profiles wait to be merged in order.
  void Survey() {
    struct Result {
      Profile profile;
      Records::LeftOut left_out;
      std::optional<Error> failure;
    };
    const Workers workers = context_.engine.workers();
    for (size_t first = 0; first < parts_.size();) {
      context_.engine.ThrowIfInterrupted();
      context_.progress("Reading", static_cast<int64_t>(first), std::ssize(parts_));
      std::vector<Result> results(std::min(16 * workers.count, parts_.size() - first), {NoRows()});
      ParallelFor(workers, results.size(), [&](size_t i) {
        const Records& records = *sources_[parts_[first + i].source].records;
        Result& result = results[i];
        try {
          result.left_out =
              records.Read(parts_[first + i].bytes, [&](const JsonNode& row, int64_t offset) {
                result.profile.Observe(row, {context_.options, records.file, offset});
              });
        } catch (const Error& error) {
          result.failure = error;
        }
      });
      for (const Result& result : results) {
        if (result.failure) throw Error(*result.failure);
        Source& source = sources_[parts_[first++].source];
        source.profile.Merge(result.profile);
        source.left_out.Add(result.left_out);
      }
    }
  }

  void Settle(Source& source) {
    const Records& records = *source.records;
    const File& file = records.file;
    Profile ordered = NoRows();
    for (const Records::Heading& heading : records.header) {
      if (heading.is_given || source.profile.FindChild(heading.name) != nullptr)
        ordered.Child(heading.name);
    }
    ordered.Merge(source.profile);
    source.profile = std::move(ordered);
    if (source.profile.FindChild("") != nullptr)
      throw Invalid("{} has an empty key, which cannot name a column", file.name);
    SettleConventions(source.profile, file, records.delimiter, context_);
    std::vector<Field> own;
    for (const Profile& column : source.profile.children) own.push_back({{}, column.name});
    if (!own.empty()) names[source.number] = std::make_shared<std::vector<Field>>(std::move(own));
    const auto& [empty, malformed, first_malformed] = source.left_out;
    if (empty > 0) {
      context_.note(fmt::format(
          "{}: left out {} with no values, or with the header again; --header keeps them",
          file.name, Count(empty, "row")));
    }
    if (malformed > 0) {
      context_.warn(fmt::format("left out {}, the first at {}", Count(malformed, "malformed row"),
                                file.Place(first_malformed)));
    }
  }

  void MakeFeed(const std::vector<Field>& given, bool with_origin) {
    int64_t rows = 0;
    for (Source& source : sources_) {
      rows += source.profile.values();
      if (!names.contains(source.number)) continue;
      source.path_values =
          PathValues(source.records->file, *names[source.number], given, context_.options);
    }
    std::vector<Field> fields = given;
    if (with_origin) {
      fields.insert(fields.end(), {{{}, kFileColumn, {Type::Kind::kLong}},
                                   {{}, kPlaceColumn, {Type::Kind::kLong}},
                                   {{}, kLacksColumn, {Type::Kind::kString}}});
    }
    const auto read = [this, given, with_origin, zone = context_.engine.zone()](size_t part,
                                                                                RowSink& sink) {
      Worded(context_.options, [&] { Convert(parts_[part], given, with_origin, zone, sink); });
      ++converted_;
    };
    feed_ = std::make_shared<RowFeed>();
    feed_->parts = parts_.size();
    feed_->rows = rows;
    feed_->read = read;
    fed_ = std::move(fields);
  }

  void Convert(const Part& part, const std::vector<Field>& given, bool with_origin,
               spark::Zone zone, RowSink& sink) {
    const Source& source = sources_[part.source];
    const File& file = source.records->file;
    RowConverter converter(given, declared_, source.profile, file.format == InputFormat::kCsv,
                           context_.options, std::move(zone));
    for (const auto& [column, value] : source.path_values) converter.Supply(column, value);
    source.records->Read(part.bytes, [&](const JsonNode& row, int64_t offset) {
      try {
        converter.Convert(row, sink);
      } catch (const Error& error) {
        throw Error(error.code(), "{}, {}", file.Place(offset), error.what())
            .WithHint(error.hint());
      }
      if (const size_t first = given.size(); with_origin) {
        if (sink.Wants(first)) sink.Set(first, static_cast<int64_t>(source.number));
        if (sink.Wants(first + 1)) sink.Set(first + 1, offset);
        if (sink.Wants(first + 2)) sink.SetString(first + 2, converter.lacks());
      }
      sink.EndRow();
    });
  }

  const Context& context_;
  const std::vector<Field> declared_;
  const Type known_;
  std::vector<Source> sources_;
  std::vector<Part> parts_;
  std::atomic<int64_t> converted_ = 0;
  std::shared_ptr<RowFeed> feed_;
  std::vector<Field> fed_;
};

}  // namespace

std::unique_ptr<Input> OpenText(const std::vector<File>& files, Columns& columns,
                                const std::vector<Field>& declared, const Context& context) {
  return std::make_unique<TextInput>(files, columns, declared, context);
}

}  // namespace bergy::ingest
