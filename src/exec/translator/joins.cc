// Joins, and what they mean for the names and the order of columns.

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/translator/translator.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

int64_t CountName(const std::vector<std::string>& names, const std::string& name) {
  return std::ranges::count_if(names,
                               [&](const auto& other) { return EqualsIgnoreCase(name, other); });
}

std::vector<std::string> NamesOf(const std::optional<std::vector<TypedColumn>>& columns) {
  std::vector<std::string> names;
  for (size_t i = 0; columns && i < columns->size(); ++i) names.push_back((*columns)[i].name);
  return names;
}

Error UnorderedStar() {
  return Unsupported("* is not supported here, over these joins by name")
      .WithHint("list the columns, or join with ON");
}

}  // namespace

Translator::Tables Translator::From() {
  Tables tables = Joined(true);
  while (in_.At("LATERAL VIEW")) tables.sql += LateralView();
  return tables;
}

// A comma binds no more loosely than JOIN does.
Translator::Tables Translator::Joined(bool takes_commas) {
  const TokenStream::Nesting nesting(in_);
  const auto next = [&] {
    Tables relation = Relation();
    relation.aliases.insert(Lower(last_alias_));
    return relation;
  };
  Tables tables = next();
  while (true) {
    in_.Refuse("PIVOT|UNPIVOT|TABLESAMPLE");
    const bool is_comma = takes_commas && in_.Accept(",");
    const bool natural = !is_comma && in_.Accept("NATURAL");
    const std::optional<std::string> kind =
        is_comma ? "CROSS"
                 : in_.AcceptAny("INNER|CROSS|LEFT SEMI|LEFT ANTI|SEMI|ANTI|LEFT|RIGHT|FULL");
    if (!natural && !kind && !in_.At("JOIN")) return tables;
    if (kind == "LEFT" || kind == "RIGHT" || kind == "FULL") in_.Accept("OUTER");
    if (!is_comma) in_.Expect("JOIN");
    const std::string word = !kind || kind == "CROSS" ? "INNER" : Split(*kind, ' ').back();
    const size_t start = in_.offset();
    Tables right = next();
    tables.aliases.merge(right.aliases);
    tables.has_inner_keys = tables.has_inner_keys || right.has_inner_keys || !right.keys.empty();
    if (is_comma) {
      tables.sql += " CROSS JOIN " + right.sql;
    } else if (natural || in_.Accept("USING")) {
      const std::vector<std::string> keys = natural ? std::vector<std::string>() : Names();
      Placed(start, [&] { JoinByName(tables, word, right.sql, keys); });
    } else {
      tables.sql += fmt::format(" {} JOIN {} ON ", word, right.sql);
      tables.sql += in_.Accept("ON") ? Condition() : "true";
    }
  }
}

void Translator::JoinByName(Tables& left, const std::string& kind, const std::string& right,
                            std::vector<std::string> keys) const {
  const auto lefts = ColumnsOf("SELECT * FROM " + left.sql);
  const auto rights = lefts ? ColumnsOf("SELECT * FROM " + right) : std::nullopt;
  const bool natural = keys.empty();
  left.sql += natural ? fmt::format(" NATURAL {} JOIN {}", kind, right)
                      : fmt::format(" {} JOIN {} USING {}", kind, right, Listed(keys));
  if (natural) {
    left.has_inner_keys = left.has_inner_keys || !rights;
    std::vector<std::string> names = left.keys;
    std::ranges::copy(NamesOf(lefts), std::back_inserter(names));
    for (const std::string& name : names) {
      if (CountName(NamesOf(rights), name) > 0 && CountName(keys, name) == 0) keys.push_back(name);
    }
  }
  if (rights) RequireLikeKeys(*lefts, *rights, keys);
  left.has_unlike_keys = left.has_unlike_keys || (!left.keys.empty() && left.keys != keys);
  std::erase_if(left.keys, [&](const std::string& key) { return CountName(keys, key) > 0; });
  left.keys.insert(left.keys.begin(), keys.begin(), keys.end());
}

// Throws if one of `names`, which are also those of `what`, is used and is no column of `tables`.
void Translator::RequireColumns(const Tables& tables, const std::set<std::string>& names,
                                const std::map<std::string, size_t>& used,
                                std::string_view what) const {
  for (const auto& [name, place] : used) {
    if (!names.contains(name) || name.starts_with('_')) continue;
    const auto columns = ColumnsOf("SELECT * FROM " + tables.sql);
    if (!columns || CountName(NamesOf(columns), name) > 0) continue;
    throw Unsupported("{} is not supported here: it is no column of FROM, and also names {}", name,
                      what)
        .WithHint("give that another alias, or qualify the column")
        .At(place);
  }
}

// Spark puts the keys of a join by name first. The engine leaves them where they were.
std::string Translator::KeysFirst(const Expression& item, const Tables& tables) const {
  const bool spreads = item.sql.find("*COLUMNS(") != std::string::npos;
  if ((!item.star && !spreads) || (tables.keys.empty() && !tables.has_inner_keys)) return item.sql;
  const auto names_of = [&](const std::string& star) {
    return NamesOf(ColumnsOf("SELECT " + star + " FROM " + tables.sql));
  };
  const std::vector<std::string> all = names_of("*");
  const std::vector<std::string> names = item.star ? names_of(item.sql) : all;
  if (tables.has_inner_keys) throw UnorderedStar();
  std::vector<std::string> keys = tables.keys;
  // Without names, the query is either correlated or wrong, and the engine will say which.
  std::erase_if(keys, [&](const auto& key) { return !all.empty() && CountName(names, key) == 0; });
  const bool is_qualified = item.star && !item.star->table.empty();
  if (is_qualified && keys.size() > 1 && tables.has_unlike_keys) throw UnorderedStar();
  if (keys.size() <= names.size() &&
      std::equal(keys.begin(), keys.end(), names.begin(), EqualsIgnoreCase)) {
    return item.sql;
  }
  if (spreads ||
      std::ranges::any_of(keys, [&](const auto& key) { return CountName(all, key) > 1; }))
    throw UnorderedStar();
  std::string sql;
  std::vector<std::string> excluded = item.star->excluded;
  for (const std::string& key : keys) {
    if (CountName(excluded, key) > 0) continue;
    sql += item.star->table + out::Name(key) + ", ";
    excluded.push_back(key);
  }
  return sql + item.star->table + "* EXCLUDE " + Listed(excluded);
}

}  // namespace bergy::sql
