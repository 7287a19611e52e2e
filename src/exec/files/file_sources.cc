// Files as the source of a query.

#include <algorithm>
#include <functional>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/files/file_options.h"
#include "ingest/reader.h"
#include "ingest/wording.h"

namespace bergy::sql {
namespace {

constexpr int kEveryType = 3;  // the format version that has them

void SortByName(std::vector<Field>& fields) {
  std::ranges::sort(fields, {}, &Field::name);
  for (Field& field : fields) SortByName(field.type.fields);
}

}  // namespace

// The files of one call, with their columns known.
class OpenFiles {
 public:
  OpenFiles(Statement& statement, FileRequest request)
      : request_(std::move(request)),
        context_{request_.options, statement.session.engine, statement.session.catalogs.io(),
                 [this, &out = statement.out](const std::string& note) {
                   if (said_.insert(note).second)
                     out.Status(ingest::Reworded(note, request_.options));
                 },
                 std::bind_front(&Output::Progress, &statement.out)},
        files_(context_),
        reader_(files_.all(), request_.only_declared ? request_.declared : std::vector<Field>(),
                request_.declared, kEveryType, context_) {}

  bool has_pipe() const { return files_.has_pipe(); }

  std::string From() {
    const ingest::Columns& found = reader_.columns();
    std::vector<Field> columns = request_.only_declared ? found.all() : found.Given();
    if (columns.empty()) throw Invalid("{} has no columns", files_.all()[0].name);
    if (request_.sorts_columns) SortByName(columns);
    std::vector<std::string> names;
    for (const Field& column : request_.only_declared ? request_.declared : columns)
      names.push_back(engine_sql::Name(column.name));
    if (request_.only_declared && request_.options.adds_file_name) names.emplace_back("filename");
    return fmt::format("(SELECT {} FROM ({}))", Join(names, ", "), reader_.Query(columns, false));
  }

 private:
  const FileRequest request_;
  std::set<std::string> said_;
  const ingest::Context context_;
  const ingest::Files files_;
  ingest::Reader reader_;
};

std::string Statement::ReadFiles(const FileCall& call) {
  RequireStorable("files");
  std::string key = fmt::format("{} {} {}", call.format ? static_cast<int>(*call.format) : -1,
                                call.is_sparks, call.paths.string_value.value_or(call.paths.sql));
  for (const FileCall::Option& option : call.options)
    key += fmt::format(" {} {}", option.name, engine_sql::WithoutMark(option.value.sql));
  return ingest::Worded({.is_query = true}, [&] {
    if (!kept.files.contains(key))
      kept.files.emplace(key, std::make_shared<OpenFiles>(*this, ToRequest(*this, call)));
    return kept.files.at(key)->From();
  });
}

bool Statement::read_pipe() const {
  return std::ranges::any_of(kept.files, [](const auto& each) { return each.second->has_pipe(); });
}

// Spark's parquet.`PATH`, csv.`PATH` and json.`PATH`; nothing for any other name.
std::string Statement::FileSource(const Name& name) {
  if (name.parts.size() != 2) return "";
  const std::string format = Lower(name.parts[0]);
  if (format == "orc" || format == "avro" || format == "text")
    throw Unsupported("{}.`PATH` is not supported", format);
  const std::optional<InputFormat> known = FormatNamed(format);
  return known ? ReadFiles({known, {.string_value = name.parts[1]}, {}, true}) : "";
}

}  // namespace bergy::sql
