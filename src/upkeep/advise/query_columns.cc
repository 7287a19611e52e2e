#include "upkeep/advise/query_columns.h"

#include <algorithm>

#include "base/overloaded.h"
#include "base/text.h"
#include "iceberg/io/location.h"
#include "spark/parser/markers.h"
#include "spark/parser/statement.h"
#include "upkeep/file_ranges.h"

namespace bergy {
namespace {

using plan::Expression;

// The names, in lower case, under which some rows have the table's columns.
using Aliases = std::set<std::string>;

bool IsCall(const Expression& value, std::initializer_list<std::string_view> names) {
  const auto* call = value.If<plan::Call>();
  return call != nullptr && std::ranges::count(names, call->name) > 0;
}

// Whether it is the same for all rows.
bool IsValue(const Expression& value) {
  if (value.If<plan::Column>() != nullptr)
    return value.IsWord("current_date") || value.IsWord("current_timestamp");
  return std::ranges::all_of(value.children, IsValue);
}

// The day of a timestamp prunes as the timestamp does.
const Expression& WithoutDay(const Expression& value) {
  const auto* cast = value.If<plan::Cast>();
  const bool is_day =
      cast != nullptr ? cast->type.kind == spark::Kind::kDate : IsCall(value, {"date", "to_date"});
  return is_day && value.children.size() == 1 ? value.children[0] : value;
}

// What a test narrows to some values, or null.
const Expression* Narrowed(const Expression& test) {
  const std::vector<Expression>& operands = test.children;
  if (operands.empty()) return nullptr;
  if (IsCall(test, {"=", "<=>", "<", "<=", ">", ">="}) && IsValue(operands[0]))
    return &operands.back();
  const std::string* pattern = operands.back().text();
  const bool narrows =
      IsCall(test, {"=", "<=>", "<", "<=", ">", ">=", "in", "between", "isnull"}) ||
      test.If<plan::Subquery>() != nullptr ||
      (IsCall(test, {"like"}) && (pattern == nullptr || pattern->find_first_of("%_") != 0));
  return narrows && std::all_of(operands.begin() + 1, operands.end(), IsValue) ? operands.data()
                                                                               : nullptr;
}

// What one statement does with the table's columns.
class Reader {
 public:
  explicit Reader(const Table& table) : table_(table) {}

  void Read(const plan::Statement& statement) {
    Define(statement.with);
    const Overloaded within{[&](const plan::Relation& query) { Rows(query); },
                            [&](const Expression& value) { Value(value, false); },
                            [&](const std::vector<Expression>& values) {
                              for (const Expression& value : values) Value(value, false);
                            }};
    std::visit(
        Overloaded{
            [&](const plan::Relation& query) { Rows(query); },
            [&](const plan::Insert& insert) {
              if (insert.replaced) Condition(insert.replaced, Named(insert.target));
              Rows(insert.source);
            },
            [&](const plan::InsertDirectory& insert) { Rows(insert.source); },
            [&](const plan::Delete& change) { Condition(change.condition, Named(change.target)); },
            [&](const plan::Update& change) { Condition(change.condition, Named(change.target)); },
            [&](const plan::Merge& merge) {
              Aliases both = Named(merge.target);
              both.merge(Rows(merge.source));
              Condition(merge.condition, both);
              for (const plan::MergeClause& clause : merge.clauses)
                if (clause.condition) Value(*clause.condition, true);
            },
            [&](const plan::CreateTable& create) {
              if (create.query) Rows(*create.query);
            },
            [&](const plan::CreateView& create) { Rows(create.query.tree); },
            [&](const plan::CreateFunction& create) { std::visit(within, create.body); },
            [&](const plan::SetVariables& set) { std::visit(within, set.values); },
            [](const auto& /*other*/) {}},
        statement.command);
  }

  // Of a statement that cannot be parsed, any column that it names may need its bounds.
  void Skim(spark::TokenStream in) {
    while (!in.AtEnd()) {
      std::vector<std::string> parts = {in.Take().text};
      while (in.AtIdentifier(1) && in.Accept(".")) parts.push_back(in.Take().text);
      Named(plan::Name{parts});
      Note(parts);
    }
  }

  void AddTo(ColumnUses& uses) {
    if (!names_table_) return;
    ++uses.statements;
    for (const FieldId id : filtered_) ++uses.filters[id];
    uses.others.merge(others_);
  }

 private:
  Aliases Named(const plan::Name& name) {
    const std::string last = Lower(name.parts.back());
    const auto common = name.parts.size() == 1 ? common_.find(last) : common_.end();
    if (common != common_.end() ? !common->second : !IsTheTable(name.parts)) return {};
    names_table_ = true;
    return {last};
  }

  Aliases Named(const plan::Target& target) {
    Aliases found = Named(target.name);
    return target.alias && !found.empty() ? Aliases{Lower(*target.alias)} : found;
  }

  void Define(const plan::With& with) {
    for (const plan::CommonTable& table : with.tables) {
      const bool has_table = !Rows(*table.query).empty();
      common_[Lower(table.name.parts.back())] = has_table;
    }
  }

  Aliases Rows(const plan::Relation& relation) {
    if (const auto* with = relation.If<plan::With>()) {
      const auto outer = common_;
      Define(*with);
      Aliases within = Rows(relation.inputs[0]);
      common_ = outer;
      return within;
    }
    Aliases found;
    for (const plan::Relation& input : relation.inputs) found.merge(Rows(input));
    std::visit(Overloaded{[&](const plan::Read& read) { found = Named(read.name); },
                          [&](const plan::Renamed& renamed) {
                            if (!found.empty()) found = {Lower(renamed.name)};
                          },
                          [&](const plan::Filter& filter) { Condition(filter.condition, found); },
                          [&](const plan::Join& join) {
                            Condition(join.condition, found);
                            for (const plan::Name& key : join.keys) Note(key.parts);
                          },
                          [&](const plan::Select& select) {
                            for (const Expression& item : select.items) Value(item, false);
                            if (select.having) Value(*select.having, true);
                          },
                          [&](const plan::Sort& sort) {
                            for (const plan::SortKey& key : sort.keys) Value(key.value, true);
                          },
                          [](const auto& /*other*/) {}},
               relation.node);
    return found;
  }

  void Condition(const std::optional<Expression>& test, const Aliases& aliases) {
    if (test) Condition(*test, aliases);
  }

  void Condition(const Expression& test, const Aliases& aliases) {
    if (IsCall(test, {"and", "or"})) {
      for (const Expression& part : test.children) Condition(part, aliases);
      return;
    }
    Value(test, true);
    const Expression* subject = aliases.empty() ? nullptr : Narrowed(test);
    const auto* column = subject != nullptr ? WithoutDay(*subject).If<plan::Column>() : nullptr;
    if (column == nullptr) return;
    const std::vector<std::string>& parts = column->parts;
    const auto alias = std::find_if(parts.begin(), parts.end() - 1, [&](const std::string& part) {
      return aliases.contains(Lower(part));
    });
    if (const auto id =
            ColumnAt({alias == parts.end() - 1 ? parts.begin() : alias + 1, parts.end()}))
      filtered_.insert(*id);
  }

  void Value(const Expression& value, bool may_use_bounds) {
    if (const auto* subquery = value.If<plan::Subquery>()) Rows(*subquery->query);
    if (const auto* column = value.If<plan::Column>(); column != nullptr && may_use_bounds)
      Note(column->parts);
    for (const Expression& child : value.children)
      Value(child, may_use_bounds || IsCall(value, {"min", "max"}));
  }

  // A qualifier is not checked, since it is better to keep too many bounds than too few.
  void Note(const std::vector<std::string>& parts) {
    for (auto first = parts.begin(); first != parts.end(); ++first) {
      if (const auto id = ColumnAt({first, parts.end()})) others_.insert(*id);
    }
  }

  bool IsTheTable(const std::vector<std::string>& parts) const {
    const TableName& name = table_.name;
    if (!table_.catalog)
      return parts.back() == name.name ||
             EqualsIgnoreCase(parts.back(), FileName(table_.metadata->location));
    return EqualsIgnoreCase(parts.back(), name.name) &&
           (parts.size() == 1 || EqualsIgnoreCase(parts[parts.size() - 2], name.space.back()));
  }

  std::optional<FieldId> ColumnAt(const std::vector<std::string>& parts) const {
    const FieldPath path = FindPath(table_.metadata->schema().fields, parts);
    return !path.empty() && CanHaveBounds(path) ? std::optional(path.back()->id) : std::nullopt;
  }

  const Table& table_;
  bool names_table_ = false;
  std::map<std::string, bool> common_;  // whether each table of a WITH clause reads the table
  std::set<FieldId> filtered_;
  std::set<FieldId> others_;
};

}  // namespace

std::vector<FieldId> ColumnUses::ByFilters() const {
  std::vector<FieldId> columns;
  for (const auto& [id, count] : filters) columns.push_back(id);
  std::ranges::stable_sort(columns, std::greater(), [&](FieldId id) { return filters.at(id); });
  return columns;
}

ColumnUses FindColumnUses(const Host& host, const Table& table, std::string_view script) {
  spark::Arguments arguments;
  // A number may stand wherever a parameter is usual, LIMIT included.
  for (const spark::Marker& marker : spark::FindMarkers(script))
    arguments.by_start[marker.start] = {
        marker, {plan::Constant{Literal(int64_t{1}), {spark::Kind::kInt}}}, "1"};
  ColumnUses uses;
  int64_t unparsed = 0;
  std::string first_fault;
  for (size_t offset = 0; offset < script.size();) {
    spark::TokenStream in(script, offset, &arguments);
    const size_t start = std::exchange(offset, in.end());
    if (in.AtEnd()) continue;
    Reader reader(table);
    try {
      reader.Read(spark::ParseStatement(in));
    } catch (const Error& error) {
      reader.Skim({script, start});
      if (unparsed++ == 0) {
        const std::string_view before = script.substr(0, error.offset().value_or(start));
        first_fault =
            fmt::format("line {}: {}", std::ranges::count(before, '\n') + 1, error.what());
      }
    }
    reader.AddTo(uses);
  }
  if (unparsed > 0) {
    host.Warn(fmt::format("the filters of {} are not counted, for want of Spark's syntax; {}",
                          Count(unparsed, "statement"), first_fault));
  }
  if (uses.statements == 0) throw Invalid("none of the queries reads {}", table.FullName());
  return uses;
}

}  // namespace bergy
