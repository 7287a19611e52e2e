// The FROM clause.

#include <utility>

#include "base/text.h"
#include "spark/parser/grammar.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

using plan::Above;
using plan::Relation;

// Words that start the next clause, and so are not an alias unless AS comes before them.
constexpr std::string_view kClauseWords =
    "FROM|WHERE|GROUP|HAVING|QUALIFY|WINDOW|ORDER|SORT BY|CLUSTER BY|DISTRIBUTE BY|LIMIT|OFFSET|"
    "UNION|EXCEPT|MINUS|INTERSECT|JOIN|INNER|CROSS|LEFT|RIGHT|FULL|NATURAL|SEMI|ANTI|LATERAL|ON|"
    "USING|PIVOT|UNPIVOT|TABLESAMPLE|SELECT|WHEN|SET|FOR|VERSION AS|TIMESTAMP AS|AND|OR|NOT|IS|IN|"
    "THEN|ELSE|WITH|INSERT INTO|INSERT OVERWRITE";

// With `closes`, it gets an empty name if it is given none, which hides what it reads.
Relation Aliased(TokenStream& in, Relation rows, bool closes = false) {
  const size_t start = in.offset();
  std::optional<std::string> name = ParseAlias(in);
  if (!name && !closes) return rows;
  plan::Renamed names{name.value_or("")};
  if (name && in.At("(") && !AtSubquery(in)) names.columns = ParseColumnNames(in);
  return Above(std::move(rows), std::move(names), start);
}

Relation Sampled(TokenStream& in, Relation rows) {
  const size_t start = in.offset();
  if (!in.Accept("TABLESAMPLE")) return rows;
  in.Expect("(");
  Relation::Node node;
  if (in.Accept("BUCKET")) {
    const auto share = static_cast<double>(in.Integer());
    in.Expect("OUT OF");
    node = plan::Sample{share / static_cast<double>(in.Integer())};
    in.Refuse("ON");
  } else if (const auto percent = ParseDouble(in.Peek().text); percent && in.At("PERCENT", 1)) {
    in.Take();
    in.Take();
    node = plan::Sample{*percent / 100};
  } else {
    node = plan::Limit{ParseExpression(in)};
    if (!in.Accept("ROWS")) throw in.Expected("PERCENT or ROWS");
  }
  in.Expect(")");
  if (in.Accept("REPEATABLE (")) {
    const int64_t seed = in.Integer("a seed");
    if (auto* sample = std::get_if<plan::Sample>(&node)) sample->seed = seed;
    in.Expect(")");
  }
  return Above(std::move(rows), std::move(node), start);
}

Relation ParseTableFunction(TokenStream& in, const Name& name) {
  plan::TableFunction call{FunctionName(name.parts)};
  const char* naming =
      call.name.starts_with("read_") || call.name == "parquet_scan" ? "=>|:=|=" : "=>|:=";
  in.Expect("(");
  if (!in.At(")")) call.arguments = in.List([&] { return ParseArgument(in, naming); });
  in.Expect(")");
  return {std::move(call), {}, name.offset};
}

Relation ParseRead(TokenStream& in, const Name& name) {
  plan::Read read{name};
  if (in.AcceptAny(
          "FOR SYSTEM_VERSION AS OF|FOR VERSION AS OF|SYSTEM_VERSION AS OF|VERSION AS OF")) {
    read.version = in.Peek().kind == Token::Kind::kString
                       ? in.String()
                       : std::to_string(in.Integer("a snapshot id, or a branch or tag in quotes"));
  } else if (in.AcceptAny(
                 "FOR SYSTEM_TIME AS OF|FOR TIMESTAMP AS OF|SYSTEM_TIME AS OF|TIMESTAMP AS OF")) {
    read.timestamp = ParseValue(in);
  }
  if (in.At("WITH (") && in.Accept("WITH")) read.options = in.PropertyList();
  return {std::move(read), {}, name.offset};
}

Name ParseTableName(TokenStream& in) {
  if (in.AtAny(kClauseWords) && !in.At(".", 1)) throw in.Expected("a table");
  return in.DottedName("a table");
}

std::optional<plan::Join> ParseJoinKind(TokenStream& in) {
  using enum plan::Join::Kind;
  plan::Join join{.is_natural = in.Accept("NATURAL")};
  const auto word = in.AcceptAny("INNER|CROSS|LEFT SEMI|LEFT ANTI|SEMI|ANTI|LEFT|RIGHT|FULL");
  if (!join.is_natural && !word && !in.At("JOIN")) return std::nullopt;
  if (word == "LEFT" || word == "RIGHT" || word == "FULL") {
    in.Accept("OUTER");
    join.kind = word == "LEFT" ? kLeft : word == "RIGHT" ? kRight : kFull;
  } else if (word && word != "INNER" && word != "CROSS") {
    join.kind = word->ends_with("SEMI") ? kSemi : kAnti;
  }
  in.Expect("JOIN");
  return join;
}

// A comma binds no more loosely than JOIN does.
Relation ParseJoins(TokenStream& in, bool takes_commas) {
  const TokenStream::Nesting nesting(in);
  if (!in.At("LATERAL VIEW")) in.Accept("LATERAL");
  Relation rows = ParseSource(in);
  for (size_t links = 0;; ++links) {
    in.RequireShortChain(links, "joins");
    if (ParseReshaping(in, rows)) {
      rows = Aliased(in, std::move(rows));
      continue;
    }
    if (takes_commas && in.At("LATERAL VIEW")) {
      rows = ParseLateralView(in, std::move(rows));
      continue;
    }
    const bool is_comma = takes_commas && in.Accept(",");
    std::optional<plan::Join> join = is_comma ? plan::Join() : ParseJoinKind(in);
    if (!join) return rows;
    join->is_lateral = !in.At("LATERAL VIEW") && in.Accept("LATERAL");
    const size_t start = in.offset();
    Relation right = ParseSource(in);
    if (!is_comma && !join->is_natural && in.Accept("ON")) {
      join->condition = ParseExpression(in);
    } else if (!is_comma && !join->is_natural && in.Accept("USING")) {
      join->keys = in.ParenthesizedList([&] {
        const size_t place = in.offset();
        return Name{{in.Identifier("a column")}, place};
      });
    }
    rows = Above(std::move(rows), *std::move(join), start);
    rows.inputs.push_back(std::move(right));
  }
}

}  // namespace

Relation ParseFrom(TokenStream& in) { return ParseJoins(in, true); }

Relation ParseSource(TokenStream& in) {
  const size_t start = in.offset();
  if (in.At("VALUES")) return ParseValues(in);
  if (in.Peek().kind == Token::Kind::kString) {
    plan::TableFunction file{"", plan::Operands(plan::TextOf(in.String(), start))};
    return Aliased(in, {std::move(file), {}, start});
  }
  if (in.At("(")) {
    const bool is_query = AtSubquery(in);
    in.Take();
    Relation inner = is_query ? ParseQuery(in) : ParseJoins(in, false);
    in.Expect(")");
    return Aliased(in, Sampled(in, std::move(inner)), is_query);
  }
  const Name name = ParseTableName(in);
  if (in.At("(")) return Aliased(in, Sampled(in, ParseTableFunction(in, name)));
  return Aliased(in, Sampled(in, ParseRead(in, name)));
}

Relation ParseTable(TokenStream& in) { return ParseRead(in, ParseTableName(in)); }

Relation ParseValues(TokenStream& in) {
  const size_t start = in.offset();
  in.Expect("VALUES");
  plan::Values values{in.List([&] {
    plan::Expression row = ParseExpression(in);
    const auto* call = row.If<plan::Call>();
    const bool is_row = call != nullptr && call->is_operator && call->name == "struct";
    return is_row ? std::move(row.children) : plan::Operands(std::move(row));
  })};
  const size_t width = values.rows[0].size();
  Relation rows = Aliased(in, {std::move(values), {}, start});
  // The release that took too few names here counted the columns from col0.
  auto* names = std::get_if<plan::Renamed>(&rows.node);
  while (in_stored_view && names != nullptr && !names->columns.empty() &&
         names->columns.size() < width)
    names->columns.push_back(fmt::format("col{}", names->columns.size()));
  return rows;
}

Relation ParseLateralView(TokenStream& in, Relation input) {
  in.Expect("LATERAL VIEW");
  const bool is_outer = in.Accept("OUTER");
  const size_t start = in.offset();
  plan::Generate generate{ParsePrimary(in), is_outer};
  if (!in.At("AS")) generate.names.name = in.Identifier();
  if (in.Accept("AS") || AtAlias(in))
    generate.names.columns = in.List([&] { return in.Identifier("a column"); });
  return Above(std::move(input), std::move(generate), start);
}

bool AtAlias(const TokenStream& in) { return in.AtIdentifier() && !in.AtAny(kClauseWords); }

std::optional<std::string> ParseAlias(TokenStream& in) {
  if (!in.Accept("AS") && !AtAlias(in)) return std::nullopt;
  return in.Identifier("an alias");
}

std::vector<std::string> ParseColumnNames(TokenStream& in) {
  return in.ParenthesizedList([&] { return in.Identifier("a column"); });
}

}  // namespace bergy::spark
