#include <algorithm>

#include "spark/parser/commands/commands.h"
#include "spark/parser/grammar.h"

namespace bergy::spark {
namespace {

using plan::MergeClause;

plan::Target ParseTarget(TokenStream& in, bool takes_alias) {
  plan::Target target{in.DottedName("a table")};
  const auto options = [&] {
    if (in.At("WITH (") && in.Accept("WITH")) target.options = in.PropertyList();
  };
  options();
  if (takes_alias) target.alias = ParseAlias(in);
  options();
  return target;
}

Name ParseTargetColumn(TokenStream& in) { return in.DottedName("a column"); }

std::optional<plan::Expression> ParseWhere(TokenStream& in) {
  return in.Accept("WHERE") ? std::optional(ParseExpression(in)) : std::nullopt;
}

std::vector<plan::Assignment> ParseAssignments(TokenStream& in) {
  return in.List([&] {
    Name column = ParseTargetColumn(in);
    in.Expect("=");
    return plan::Assignment{std::move(column), ParseExpression(in)};
  });
}

// [(columns)] VALUES (values)
std::vector<plan::Assignment> ParseInsertedValues(TokenStream& in) {
  std::vector<Name> columns;
  if (in.At("(")) columns = in.ParenthesizedList([&] { return ParseTargetColumn(in); });
  in.Expect("VALUES (");
  std::vector<plan::Assignment> all;
  do {
    all.push_back(
        {columns.empty() ? Name{{}, in.offset()} : columns[all.size()], ParseExpression(in)});
  } while (all.size() != columns.size() && in.Accept(","));
  if (all.size() < columns.size())
    throw in.Expected("a value for " + columns[all.size()].ToString());
  in.Expect(")");
  return all;
}

MergeClause ParseMergeClause(TokenStream& in, const std::vector<MergeClause>& earlier) {
  using enum MergeClause::When;
  MergeClause clause{.offset = in.offset()};
  in.Expect("WHEN");
  const auto opening =
      in.AcceptAny("MATCHED|NOT MATCHED BY SOURCE|NOT MATCHED BY TARGET|NOT MATCHED");
  if (!opening) throw in.Expected("MATCHED or NOT MATCHED");
  clause.when = opening == "MATCHED"           ? kMatched
                : opening->ends_with("SOURCE") ? kNotMatchedBySource
                                               : kNotMatched;
  if (std::ranges::any_of(earlier, [&](const MergeClause& other) {
        return other.when == clause.when && !other.condition;
      })) {
    throw Invalid("this clause can never apply: an earlier WHEN {} has no condition", *opening)
        .As(clause.when == kMatched      ? "NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION"
            : clause.when == kNotMatched ? "NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION"
                                         : "NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION")
        .At(clause.offset);
  }
  if (in.Accept("AND")) clause.condition = ParseExpression(in);
  in.Expect("THEN");
  if (clause.when != kNotMatched && in.Accept("DELETE")) {
    clause.action = MergeClause::Action::kDelete;
    return clause;
  }
  if (clause.when != kNotMatched && !in.At("UPDATE")) throw in.Expected("UPDATE or DELETE");
  in.Expect(clause.when == kNotMatched ? "INSERT" : "UPDATE SET");
  clause.offset = in.offset();
  if (clause.when != kNotMatchedBySource && in.Accept("*")) {
    clause.action = MergeClause::Action::kCopyAll;
  } else {
    clause.assignments =
        clause.when == kNotMatched ? ParseInsertedValues(in) : ParseAssignments(in);
  }
  return clause;
}

// A table may also be named `directory`.
bool AtDirectory(const TokenStream& in) {
  return in.AtAny("LOCAL DIRECTORY|DIRECTORY USING") ||
         (in.At("DIRECTORY") && in.Peek(1).kind == Token::Kind::kString);
}

plan::InsertDirectory ParseDirectory(TokenStream& in) {
  plan::InsertDirectory insert{.is_local = in.Accept("LOCAL")};
  in.Expect("DIRECTORY");
  if (!in.At("USING")) insert.path = in.String("a path, in quotes");
  if (!in.Accept("USING")) {
    throw Unsupported("writing a directory in Hive's formats is not supported")
        .WithHint("write USING parquet, USING csv or USING json after the path")
        .At(in.offset());
  }
  insert.format = in.Identifier("a format");
  if (in.Accept("OPTIONS")) insert.options = in.PropertyList();
  insert.source = ParseQuery(in);
  return insert;
}

}  // namespace

std::vector<plan::Insert::Partition> ParsePartitions(TokenStream& in) {
  if (!in.Accept("PARTITION")) return {};
  return in.ParenthesizedList([&] {
    plan::Insert::Partition partition{ParseTargetColumn(in)};
    if (in.Accept("=")) partition.value = ParseExpression(in);
    return partition;
  });
}

plan::Command ParseInsert(TokenStream& in, const std::string& /*opening*/) {
  const std::optional<std::string> mode = in.AcceptAny("INTO|OVERWRITE");
  if (!mode) throw in.Expected("INTO or OVERWRITE");
  if (mode == "OVERWRITE" && AtDirectory(in)) return ParseDirectory(in);
  in.Accept("TABLE");
  plan::Insert insert{ParseTarget(in, false), mode == "OVERWRITE"};
  insert.partitions = ParsePartitions(in);
  if (in.At("(") && in.AtIdentifier(1) && (in.AtAny(",|)", 2) || in.At("IDENTIFIER (", 1)))
    insert.columns = in.ParenthesizedList([&] { return ParseTargetColumn(in); });
  insert.by_name = insert.columns.empty() && in.Accept("BY NAME");
  in.Refuse("IF NOT EXISTS");
  if (!insert.overwrites && insert.partitions.empty() && in.Accept("REPLACE WHERE"))
    insert.replaced = ParseExpression(in);
  insert.source = ParseQuery(in);
  return insert;
}

plan::Command ParseDelete(TokenStream& in, const std::string& /*opening*/) {
  in.Expect("FROM");
  return plan::Delete{ParseTarget(in, true), ParseWhere(in)};
}

plan::Command ParseTruncate(TokenStream& in, const std::string& /*opening*/) {
  in.Accept("TABLE");
  plan::Delete all{{in.DottedName("a table")}};
  if (in.At("PARTITION")) {
    throw Unsupported("TRUNCATE ... PARTITION is not supported")
        .WithHint("use DELETE FROM ... WHERE");
  }
  return all;
}

plan::Command ParseUpdate(TokenStream& in, const std::string& /*opening*/) {
  plan::Target target = ParseTarget(in, true);
  in.Expect("SET");
  return plan::Update{std::move(target), ParseAssignments(in), ParseWhere(in)};
}

plan::Command ParseMerge(TokenStream& in, const std::string& /*opening*/) {
  const bool evolves_schema = in.Accept("WITH SCHEMA EVOLUTION");
  in.Expect("INTO");
  plan::Merge merge{ParseTarget(in, true)};
  merge.evolves_schema = evolves_schema;
  in.Expect("USING");
  const size_t start = in.offset();
  merge.source = ParseSource(in);
  merge.source.offset = start;
  in.Expect("ON");
  merge.condition = ParseExpression(in);
  do {
    merge.clauses.push_back(ParseMergeClause(in, merge.clauses));
  } while (in.At("WHEN"));
  return merge;
}

}  // namespace bergy::spark
