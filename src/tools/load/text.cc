#include "util/text.h"

#include <algorithm>
#include <atomic>
#include <mutex>

#include "engine/engine.h"
#include "tools/load/inference.h"
#include "tools/load/input.h"
#include "tools/load/records.h"
#include "tools/load/rows.h"

namespace bergy::load {
namespace {

// Reads the files twice. The first time finds types and conventions from every value, since a
// sample would miss the one code with a leading zero, or the one day after the twelfth.
class TextInput final : public Input {
 public:
  TextInput(const std::vector<File>& files, Engine& engine, Columns& columns,
            const std::vector<Field>& declared, const Context& context, Output& output)
      : engine_(engine),
        context_(context),
        output_(output),
        declared_(declared),
        known_{.fields = columns.all()} {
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

  ~TextInput() override { engine_.OnWait(nullptr); }

  std::vector<std::string> Queries(const std::vector<Field>& given, bool with_origin) override {
    if (sources_.empty()) return {};
    std::vector<Field> fields = given;
    for (const char* name : {kFileColumn, kPlaceColumn}) {
      if (with_origin) fields.push_back({{}, name, {Type::Kind::kLong}});
    }
    feed_.emplace(
        fields, parts_.size(),
        [this, given, with_origin, zone = engine_.time_zone()](size_t part, RowSink& sink) {
          Convert(parts_[part], given, with_origin, dialect::Zone::Named(zone), sink);
          ++converted_;
        });
    engine_.OnWait([this] { output_.Progress("Loading", converted_, std::ssize(parts_)); });
    return {"SELECT * FROM " + feed_->From()};
  }

  std::set<std::string> Omitted() const override { return omitted_; }

 private:
  struct Source {
    size_t number = 0;
    std::unique_ptr<Records> records;
    Profile profile;
    int64_t left_out = 0;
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
      int64_t left_out = 0;
      std::optional<Error> failure;
    };
    const Workers workers = engine_.workers();
    for (size_t first = 0; first < parts_.size();) {
      context_.check_cancelled();
      output_.Progress("Reading", static_cast<int64_t>(first), std::ssize(parts_));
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
        source.left_out += result.left_out;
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
    for (const Profile& column : source.profile.children)
      names[source.number].push_back({{}, column.name});
    if (source.left_out == 0) return;
    context_.note(fmt::format("{}: left out {} with no values, or with the header again", file.name,
                              Count(source.left_out, "row")));
  }

  void Convert(const Part& part, const std::vector<Field>& given, bool with_origin,
               dialect::Zone zone, RowSink& sink) {
    const Source& source = sources_[part.source];
    const File& file = source.records->file;
    RowConverter converter(given, declared_, source.profile, file.format == InputFormat::kCsv,
                           context_.options, std::move(zone));
    source.records->Read(part.bytes, [&](const JsonNode& row, int64_t offset) {
      try {
        converter.Convert(row, sink);
      } catch (const Error& error) {
        throw Error(error.code(), "{}, {}", file.Place(offset), error.what())
            .WithHint(error.hint());
      }
      if (with_origin) {
        sink.Set(given.size(), static_cast<int64_t>(source.number));
        sink.Set(given.size() + 1, offset);
      }
      sink.EndRow();
    });
    const std::lock_guard lock(mutex_);
    omitted_.insert(converter.omitted().begin(), converter.omitted().end());
  }

  Engine& engine_;
  const Context& context_;
  Output& output_;
  const std::vector<Field> declared_;
  const Type known_;
  std::vector<Source> sources_;
  std::vector<Part> parts_;
  std::atomic<int64_t> converted_ = 0;
  std::mutex mutex_;
  std::set<std::string> omitted_;
  std::optional<RowFeed> feed_;
};

}  // namespace

std::unique_ptr<Input> OpenText(const std::vector<File>& files, Engine& engine, Columns& columns,
                                const std::vector<Field>& declared, const Context& context,
                                Output& output) {
  return std::make_unique<TextInput>(files, engine, columns, declared, context, output);
}

}  // namespace bergy::load
