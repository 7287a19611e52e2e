#include <algorithm>
#include <utility>

#include "base/text.h"
#include "spark/parser/grammar.h"
#include "spark/parser/grouping.h"
#include "spark/plan/frames.h"

namespace bergy::spark {
namespace {

using plan::Above;
using plan::Relation;

// The count in /*+ REPARTITION(count) */, among the comments between SELECT and its next word. As
// in Spark, a hint that is not understood is a comment.
std::optional<int64_t> RepartitionHint(std::string_view comments) {
  std::string hints = Upper(comments.substr(std::min(comments.find("/*+"), comments.size())));
  std::erase_if(hints, [](char c) { return std::isspace(static_cast<uint8_t>(c)) != 0; });
  constexpr std::string_view kOpening = "REPARTITION(";
  const size_t start = hints.find(kOpening);
  if (start == std::string::npos) return std::nullopt;
  hints.erase(0, start + kOpening.size());
  const std::optional<int64_t> count = ParseInteger(hints.substr(0, hints.find(')')));
  return count > 0 ? count : std::nullopt;
}

void ParseWindows(TokenStream& in, plan::WithWindows& windows) {
  if (!in.Accept("WINDOW")) return;
  do {
    const size_t start = in.offset();
    std::string name = Lower(in.Identifier("a window's name"));
    if (std::ranges::any_of(windows.windows,
                            [&](const auto& other) { return other.first == name; })) {
      throw Invalid("window {} is defined twice", name)
          .As("INVALID_SQL_SYNTAX.REPETITIVE_WINDOW_DEFINITION")
          .At(start);
    }
    in.Expect("AS");
    windows.windows.emplace_back(std::move(name), ParseWindow(in));
  } while (in.Accept(","));
}

// The clauses of one query. Those that hold for all of it go around it last.
class QueryParser {
 public:
  explicit QueryParser(TokenStream& in) : in_(in) {}

  Relation Parse() {
    Relation query = Organized(Combined(false));
    const size_t start = query.offset;
    if (!windows_.windows.empty()) query = Above(std::move(query), std::move(windows_), start);
    return shares_ ? Above(std::move(query), plan::Repartition{*shares_}, start) : std::move(query);
  }

 private:
  // INTERSECT binds more tightly than UNION and EXCEPT.
  Relation Combined(bool intersects) {
    using enum plan::SetOperation::Kind;
    const auto term = [&] { return intersects ? Term() : Combined(true); };
    Relation all = term();
    for (size_t links = 0;;) {
      const size_t start = in_.offset();
      const auto word = in_.AcceptAny(intersects ? "INTERSECT" : "UNION|EXCEPT|MINUS");
      if (!word) return all;
      const plan::SetOperation op{intersects        ? kIntersect
                                  : word == "UNION" ? kUnion
                                                    : kExcept,
                                  in_.AcceptAny("ALL|DISTINCT") == "ALL"};
      const auto* last = links > 0 ? all.If<plan::SetOperation>() : nullptr;
      CloseWindows(all);
      if (last == nullptr || op.kind != kUnion || last->kind != kUnion ||
          last->keeps_duplicates != op.keeps_duplicates) {
        in_.RequireShortChain(++links, "unlike set operations");
        all = Above(std::move(all), op, start);
      }
      CloseWindows(all.inputs.emplace_back(term()));
    }
  }

  // Each term of a set operation has windows of its own.
  void CloseWindows(Relation& term) {
    const size_t start = term.offset;
    if (!windows_.windows.empty())
      term = Above(std::move(term), std::exchange(windows_, {}), start);
  }

  Relation Term() {
    if (in_.Accept("(")) {
      Relation query = ParseQuery(in_);
      in_.Expect(")");
      return query;
    }
    if (in_.At("VALUES")) return ParseValues(in_);
    if (in_.Accept("TABLE")) return ParseTable(in_);
    return Select();
  }

  Relation Select() {
    const size_t start = in_.offset();
    std::optional<Relation> from;
    if (in_.Accept("FROM")) from = ParseFrom(in_);
    plan::Select select{plan::Operands(plan::Expression{plan::Star{}, {}, start})};
    bool distinct = false;
    if (!from || in_.At("SELECT")) {
      if (const auto count =
              RepartitionHint(in_.Rest().substr(0, in_.Peek(1).offset - in_.offset())))
        shares_ = count;
      if (!in_.Accept("SELECT")) throw in_.Expected("a query");
      distinct = !in_.AtAny(",|FROM", 1) && in_.AcceptAny("DISTINCT|ALL") == "DISTINCT";
      select.items = in_.List([&] { return ParseAliased(in_); });
    }
    if (!from && in_.Accept("FROM")) from = ParseFrom(in_);
    Relation rows = from ? *std::move(from) : Relation{plan::OneRow{}, {}, start};
    while (in_.At("LATERAL VIEW")) rows = ParseLateralView(in_, std::move(rows));
    if (in_.Accept("WHERE")) rows = Filtered(std::move(rows), false);
    if (in_.Accept("GROUP")) {
      in_.Expect("BY");
      select.grouping = ParseGrouping(in_);
    }
    if (in_.Accept("HAVING")) select.having = ParseExpression(in_);
    rows = Above(std::move(rows), std::move(select), start);
    ParseWindows(in_, windows_);
    if (in_.Accept("QUALIFY")) rows = Filtered(std::move(rows), true);
    return distinct ? Above(std::move(rows), plan::Distinct{}, start) : std::move(rows);
  }

  Relation Filtered(Relation rows, bool takes_windows) {
    const size_t start = in_.offset();
    return Above(std::move(rows), plan::Filter{ParseExpression(in_), takes_windows}, start);
  }

  // One process is one partition: there is nothing to distribute, and its order is the whole order.
  Relation Organized(Relation rows) {
    if (const size_t start = in_.offset(); in_.Accept("DISTRIBUTE BY")) {
      ParseExpressions(in_);
      rows = Above(std::move(rows), plan::StepOf(plan::Clustered{}), start);
    }
    if (const size_t start = in_.offset(); in_.AcceptAny("ORDER BY|SORT BY|CLUSTER BY"))
      rows = Above(std::move(rows), plan::Sort{in_.List([&] { return ParseSortKey(in_); })}, start);
    ParseWindows(in_, windows_);
    const size_t start = in_.offset();
    plan::Limit limit;
    const bool limits = in_.Accept("LIMIT");
    if (limits && !in_.Accept("ALL")) limit.count = ParseExpression(in_);
    if (in_.Accept("OFFSET")) limit.skipped = ParseExpression(in_);
    return limits || limit.skipped ? Above(std::move(rows), std::move(limit), start)
                                   : std::move(rows);
  }

  TokenStream& in_;
  plan::WithWindows windows_;
  std::optional<int64_t> shares_;
};

plan::CommonTable ParseCommonTable(TokenStream& in, bool is_recursive) {
  plan::CommonTable table{.name = {{}, in.offset()}, .is_recursive = is_recursive};
  table.name.parts = {in.Identifier()};
  if (in.At("(") && !AtSubquery(in)) table.columns = ParseColumnNames(in);
  if (in.Accept("MAX RECURSION LEVEL")) table.most_levels = in.Integer();
  in.Accept("AS");
  in.Expect("(");
  table.query = std::make_shared<const Relation>(ParseQuery(in));
  in.Expect(")");
  return table;
}

}  // namespace

bool AtQuery(const TokenStream& in, size_t ahead) {
  return in.AtAny("SELECT|WITH|VALUES|TABLE|FROM", ahead);
}

// Whether the parenthesis that comes next holds a query, such as ((SELECT 1) UNION ...), and not
// something that only starts with one, such as ((SELECT 1) + 2).
bool AtSubquery(const TokenStream& in) {
  size_t depth = 0;
  while (in.At("(", depth)) ++depth;
  if (depth == 0 || !AtQuery(in, depth) || in.AtAny(")|,|.|=", depth + 1)) return false;
  for (size_t ahead = depth, open = depth; depth > 1; ++ahead) {
    if (in.Peek(ahead).kind == Token::Kind::kEnd) return true;
    if (in.At("(", ahead)) ++open;
    if (in.At(")", ahead) && --open < depth) {
      if (!in.AtAny(")|UNION|EXCEPT|MINUS|INTERSECT|ORDER|LIMIT|OFFSET", ahead + 1)) return false;
      --depth;
    }
  }
  return true;
}

Relation ParseQuery(TokenStream& in) {
  const TokenStream::Nesting nesting(in);
  return ParseQueryAfter(in, ParseWith(in));
}

plan::With ParseWith(TokenStream& in) {
  if (!in.Accept("WITH")) return {};
  const bool is_recursive = in.AtIdentifier(1) && !in.At("AS", 1) && in.Accept("RECURSIVE");
  return {in.List([&] { return ParseCommonTable(in, is_recursive); })};
}

Relation ParseQueryAfter(TokenStream& in, plan::With with) {
  Relation query = QueryParser(in).Parse();
  if (with.tables.empty()) return query;
  const size_t start = with.tables[0].name.offset;
  return Above(std::move(query), std::move(with), start);
}

}  // namespace bergy::spark
