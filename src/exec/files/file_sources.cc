// Files as the source of a query.

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "exec/ddl/cache.h"
#include "exec/files/file_options.h"
#include "exec/files/open_files.h"
#include "exec/files/overwrite_guard.h"
#include "ingest/reader.h"
#include "ingest/wording.h"

namespace bergy::exec {
namespace {

std::optional<InputFormat> FormatNamed(std::string_view name) {
  if (name == "csv") return InputFormat::kCsv;
  if (name == "json" || name == "ndjson") return InputFormat::kJson;
  if (name == "parquet") return InputFormat::kParquet;
  return std::nullopt;
}

void SortByName(std::vector<Field>& fields) {
  std::ranges::sort(fields, {}, &Field::name);
  for (Field& field : fields) SortByName(field.type.fields);
}

void NotePaths(const std::vector<std::string>& paths, std::vector<std::string>& sources) {
  sources.emplace_back(kLooseFiles);
  std::ranges::transform(paths, std::back_inserter(sources), FolderSource);
}

}  // namespace

std::optional<InputFormat> FormatReadBy(std::string_view function) {
  if (function == "parquet_scan") return InputFormat::kParquet;
  if (function.ends_with("_auto")) function.remove_suffix(std::string_view("_auto").size());
  constexpr std::string_view kPrefix = "read_";
  return function.starts_with(kPrefix) ? FormatNamed(function.substr(kPrefix.size()))
                                       : std::nullopt;
}

// The files of one call, with their columns known.
class CalledFiles final : public OpenFiles {
 public:
  CalledFiles(Statement& statement, FileRequest request)
      : request_(std::move(request)),
        context_{request_.options,
                 statement.session.engine,
                 statement.session.catalogs.io(),
                 Once(statement.out, &Output::Status),
                 Once(statement.out, &Output::Warn),
                 std::bind_front(&Output::Progress, &statement.out)},
        files_(context_),
        reader_(files_.all(), request_.only_declared ? request_.declared : std::vector<Field>(),
                request_.declared, ingest::kEveryType, context_) {}

  bool has_pipe() const override { return files_.has_pipe(); }

  std::vector<std::string> Locations() const override {
    std::vector<std::string> locations;
    for (const ingest::File& file : files_.all()) locations.push_back(file.name);
    return locations;
  }

  bound::Query Query() override {
    const ingest::Columns& found = reader_.columns();
    std::vector<Field> columns = request_.only_declared ? found.all() : found.Given();
    if (columns.empty()) throw Invalid("{} has no columns", files_.all()[0].name);
    if (request_.sorts_columns) SortByName(columns);
    bound::Query query = reader_.Query(columns, false);
    if (!request_.only_declared) return query;
    const spark::Scope all(std::exchange(query.columns, {}));
    const auto add = [&](const std::string& name) {
      query.columns.push_back(all.Find({&name, 1}).found.at(0)->column);
    };
    for (const Field& column : request_.declared) add(column.name);
    if (request_.options.adds_file_name) add("filename");
    return query;
  }

 private:
  std::function<void(const std::string&)> Once(Output& out,
                                               void (Output::*say)(const std::string&)) {
    return [this, &out, say](const std::string& note) {
      if (said_.insert(note).second) (out.*say)(ingest::Reworded(note, request_.options));
    };
  }

  const FileRequest request_;
  std::set<std::string> said_;
  const ingest::Context context_;
  const ingest::Files files_;
  ingest::Reader reader_;
};

bound::Query Statement::OpenedFiles(const FileCall& call) {
  RequireStorable("files");
  std::string key =
      fmt::format("{} {}", call.format ? static_cast<int>(*call.format) : -1, call.is_sparks);
  for (const std::string& path : call.paths) key += Quote(path, '"') + ' ';
  for (const FileCall::Option& option : call.options) {
    key += option.name;
    for (const std::string& item : option.value.items) key += Quote(item, '"') + ' ';
  }
  return ingest::Worded({.is_query = true}, [&] {
    if (!kept.files.contains(key))
      kept.files.emplace(key, std::make_shared<CalledFiles>(*this, ToRequest(call)));
    NotePaths(call.paths, sources);
    return kept.files.at(key)->Query();
  });
}

std::optional<bound::Query> Statement::ReadFiles(const std::string& function,
                                                 const std::vector<spark::NamedValue>& arguments) {
  FileCall call{FormatReadBy(function)};
  if (!call.format && !function.empty()) return std::nullopt;
  if (arguments.empty() || !arguments[0].name.empty())
    throw Invalid("{} takes a path first", function);
  for (const spark::NamedValue& argument : arguments) {
    const bool is_path = &argument == arguments.data();
    if (!is_path && argument.name.empty())
      throw Invalid("syntax error: expected an option, such as header = true").At(argument.offset);
    Value value = Placed(argument.offset, [&] {
      return Within(is_path ? "the path" : "option " + argument.name,
                    [&] { return exec::Evaluate(analyzer, argument.value); });
    });
    if (is_path) {
      call.paths = std::move(value.items);
    } else {
      call.options.push_back({argument.name, std::move(value), argument.offset});
    }
  }
  return OpenedFiles(call);
}

bound::Query Statement::ReadFiles(const plan::ReadFiles& files) {
  RequireStorable("files");
  std::string key =
      fmt::format("{} {} ", files.format, files.schema ? ToString(*files.schema) : "");
  for (const std::string& path : files.paths) key += Quote(path, '"') + ' ';
  for (const auto& [name, value] : files.options) key += Quote(name, '`') + Quote(value, '"');
  return ingest::Worded({.is_query = true}, [&] {
    if (!kept.files.contains(key)) kept.files.emplace(key, OpenAsSpark(*this, files));
    NotePaths(files.paths, sources);
    return kept.files.at(key)->Query();
  });
}

bool Statement::read_pipe() const {
  return std::ranges::any_of(kept.files, [](const auto& each) { return each.second->has_pipe(); });
}

std::vector<std::string> FilesRead(const Statement& statement) {
  std::vector<std::string> locations;
  for (const auto& [call, open] : statement.kept.files)
    std::ranges::move(open->Locations(), std::back_inserter(locations));
  return locations;
}

// Spark's parquet.`PATH` and its like; nothing for any other name.
std::optional<bound::Query> Statement::FileSource(const Name& name) {
  if (name.parts.size() != 2) return std::nullopt;
  const std::string format = Lower(name.parts[0]);
  const std::optional<InputFormat> known = FormatNamed(format);
  if (format == "orc" || format == "avro" || format == "text" ||
      (known && session.client_settings)) {
    bound::Query query = ReadFiles(plan::ReadFiles{format, {name.parts[1]}});
    query.columns.pop_back();
    return query;
  }
  return known ? std::optional(OpenedFiles({known, {name.parts[1]}, {}, true})) : std::nullopt;
}

}  // namespace bergy::exec
