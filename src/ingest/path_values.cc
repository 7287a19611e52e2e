#include "ingest/path_values.h"

#include "base/text.h"
#include "base/utf8_check.h"
#include "iceberg/spec/sql_spelling.h"
#include "ingest/columns.h"

namespace bergy::ingest {

std::vector<std::pair<std::string, FolderValue>> PathTexts(const File& file,
                                                           const std::vector<Field>& own,
                                                           const ReadOptions& options) {
  std::vector<std::pair<std::string, FolderValue>> texts;
  if (!options.ignore_folder_names) texts = ParseFolderNames(file.name);
  std::erase_if(texts, [&](const auto& text) {
    return !IsUtf8(text.first) || FindNamed(own, text.first) != nullptr;
  });
  if (!options.adds_file_name) return texts;
  if (FindNamed(own, kFileNameColumn) != nullptr)
    throw Invalid("{} already has a column called {}", file.name, kFileNameColumn);
  texts.emplace_back(kFileNameColumn, file.name);
  return texts;
}

std::map<size_t, Literal> PathValues(const File& file, const std::vector<Field>& own,
                                     const std::vector<Field>& given, const ReadOptions& options) {
  std::map<size_t, Literal> values;
  for (const auto& [name, text] : PathTexts(file, own, options)) {
    const Field& column = *FindNamed(given, name);
    const std::optional<Literal> value =
        column.type.is_nested() ? std::nullopt : ParseFolderValue(text, column.type);
    if (!value || (column.required && value->is_null())) {
      throw Invalid("{}, column {}: {} in its path does not fit in type {}{}", file.name, name,
                    text ? Shown(*text) : "NULL", SqlTypeName(column.type),
                    column.required ? " NOT NULL" : "");
    }
    if (values.try_emplace(&column - given.data(), *value).first->second != *value)
      throw Invalid("{}, column {}: its path gives it two values", file.name, name);
  }
  for (size_t i = 0; i < file.last_values.size(); ++i)
    values[given.size() - file.last_values.size() + i] = file.last_values[i];
  return values;
}

}  // namespace bergy::ingest
