#include "iceberg/catalog/catalog.h"

#include "base/error.h"
#include "base/text.h"
#include "iceberg/evolve/layout_change.h"
#include "iceberg/io/location.h"

namespace bergy {

StagedTable Catalog::StageTable(const TableName& table, Updates definition) {
  if (Apply({}, definition).location.empty()) {
    definition.emplace_back(update::SetLocation{DefaultLocation(*this, table)});
  }
  return {std::move(definition), LoadTable(table).io};
}

std::string Table::FullName() const {
  if (!catalog) return "iceberg." + Quote(name.name, '`');
  return bergy::FullName(*catalog, name.space) + '.' + QuoteName(name.name);
}

std::string FullName(const Catalog& catalog, const Namespace& space) {
  std::string name = QuoteName(catalog.name());
  for (const std::string& level : space) name += '.' + QuoteName(level);
  return name;
}

Table LoadTable(const std::shared_ptr<Catalog>& catalog, const TableName& name) {
  return {catalog->LoadTable(name), catalog, name};
}

void RequireWritable(const Table& table) {
  if (!table.catalog) {
    throw Unsupported("cannot change {}: a table that is opened by path is read-only",
                      table.FullName());
  }
}

Updates StageNewTable(Table& table, Updates definition, bool has_files) {
  StagedTable staged = table.catalog->StageTable(table.name, std::move(definition));
  if (staged.io) {
    table.io = staged.io;
  } else if (has_files) {
    throw Unsupported("the catalog refused to stage {}, so it cannot be made with rows: {}",
                      table.FullName(), staged.refusal)
        .WithHint("if it only lacks staging, use CREATE TABLE, and then INSERT or add_files");
  }
  return std::move(staged.updates);
}

std::string DefaultLocation(Catalog& catalog, const TableName& table) {
  const std::string folder = catalog.NamespaceLocation(table.space);
  if (folder.empty())
    throw Invalid("{} has no location for tables", FullName(catalog, table.space));
  return JoinPath(folder, FolderName(table.name));
}

std::string FolderName(const std::string& name) {
  if (name.empty()) throw Invalid("a name cannot be empty");
  // Besides separators, this escapes what other engines would take for part of a URI.
  constexpr std::string_view kSpecial = "/\\?#%:";
  const bool only_dots = name.find_first_not_of('.') == std::string::npos;
  std::string folder;
  for (const char c : name) {
    if (only_dots || static_cast<uint8_t>(c) < ' ' || kSpecial.find(c) != std::string_view::npos) {
      folder += '%' + ToHex({&c, 1});
    } else {
      folder += c;
    }
  }
  return folder;
}

}  // namespace bergy
