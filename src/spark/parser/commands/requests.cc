#include "base/calendar.h"
#include "spark/parser/commands/commands.h"
#include "spark/parser/grammar.h"
#include "spark/types/zone.h"

namespace bergy::spark {
namespace {

// Empty for the system's.
std::string ParseZone(TokenStream& in) {
  constexpr int64_t kMostSeconds = int64_t{18} * 3600;
  if (in.Accept("LOCAL")) return "";
  const size_t start = in.offset();
  const std::optional<plan::Expression> interval =
      in.At("INTERVAL") ? ParseLiteral(in) : std::nullopt;
  if (!interval) return in.String("a time zone, in quotes");
  const auto& offset = std::get<plan::Constant>(interval->node);
  const int64_t micros = offset.value.integer();
  if (offset.type.kind != Kind::kDuration || micros % kMicrosPerSecond != 0 ||
      std::abs(micros / kMicrosPerSecond) > kMostSeconds) {
    throw Invalid("the offset of a time zone must be whole seconds, and at most 18 hours")
        .As("INVALID_INTERVAL_FORMAT.TIMEZONE_INTERVAL_OUT_OF_RANGE")
        .At(start);
  }
  return OffsetText(micros);
}

// Its tokens touch. What follows a space is a value, even if the sign before it was forgotten.
std::string TakeKey(TokenStream& in) {
  std::string key;
  for (size_t end = in.offset(); !in.AtEnd() && !in.At("=") && in.offset() == end;) {
    end = in.Peek().end;
    key += in.Take().text;
  }
  return key;
}

// It does not show the words, which may be a secret.
[[noreturn]] void ThrowNoSign(const TokenStream& in) {
  throw Invalid("syntax error: expected '=' after the setting's name")
      .As("INVALID_SET_SYNTAX")
      .At(in.offset());
}

}  // namespace

plan::Command ParseCache(TokenStream& in, const std::string& opening) {
  if (opening == "CLEAR CACHE") return plan::Cache{};
  using enum plan::Cache::Kind;
  plan::Cache cache{opening.starts_with("CACHE") ? kKeep
                    : opening == "UNCACHE TABLE" ? kRelease
                                                 : kRefresh};
  cache.if_exists = cache.kind == kRelease && in.Accept("IF EXISTS");
  cache.name = in.DottedName("a table");
  if (cache.kind != kKeep) return cache;
  if (in.Accept("OPTIONS")) in.PropertyList();
  if (in.AtEnd()) return cache;
  if (cache.name.parts.size() > 1)
    throw Invalid("a temporary view's name has only one part").At(cache.name.offset);
  in.Accept("AS");
  cache.query = ParseQuery(in);
  return cache;
}

plan::Command ParseShowPartitions(TokenStream& in, const std::string& /*opening*/) {
  return plan::ShowPartitions{in.DottedName("a table"), ParsePartitions(in)};
}

plan::Command ParseShowAll(TokenStream& in, const std::string& opening) {
  using enum plan::ShowAll::Kind;
  const bool of_functions = opening.ends_with("FUNCTIONS");
  plan::ShowAll show{opening.ends_with("CATALOGS")        ? kCatalogs
                     : opening == "SHOW SYSTEM FUNCTIONS" ? kSystemFunctions
                     : opening == "SHOW USER FUNCTIONS"   ? kUserFunctions
                     : of_functions                       ? kFunctions
                     : opening.ends_with("TABLES")        ? kTables
                     : opening.ends_with("EXTENDED")      ? kTableDetails
                     : opening.ends_with("VIEWS")         ? kViews
                                                          : kNamespaces};
  if (show.kind != kCatalogs && in.AcceptAny("IN|FROM")) show.within = in.DottedName("a namespace");
  if (in.Accept("LIKE") || !in.AtEnd() || show.kind == kTableDetails) {
    show.pattern =
        of_functions && in.AtIdentifier() ? in.Identifier() : in.String("a pattern, in quotes");
  }
  in.Refuse("PARTITION");
  return show;
}

plan::Command ParseShowTable(TokenStream& in, const std::string& opening) {
  using enum plan::ShowTable::Kind;
  plan::ShowTable show{opening == "SHOW COLUMNS"        ? kColumnNames
                       : opening == "SHOW CREATE TABLE" ? kCreation
                                                        : kProperties};
  if (show.kind == kColumnNames && !in.AcceptAny("IN|FROM")) throw in.Expected("IN");
  show.name = in.DottedName("a table");
  if (show.kind == kColumnNames && in.AcceptAny("IN|FROM")) {
    const Name space = in.DottedName("a namespace");
    show.name.parts.insert(show.name.parts.begin(), space.parts.begin(), space.parts.end());
  }
  if (show.kind == kProperties && in.Accept("(")) {
    show.key = in.PropertyKey();
    in.Expect(")");
  }
  return show;
}

plan::Command ParseDescribe(TokenStream& in, const std::string& /*opening*/) {
  // Each of these words may also be the name of a table.
  const auto keyword = [&](std::string_view words) {
    return (in.AtIdentifier(1) || in.At("QUERY (")) && in.AcceptAny(words);
  };
  if (keyword("NAMESPACE|DATABASE|SCHEMA")) {
    const bool extended = keyword("EXTENDED");
    return plan::DescribeNamespace{in.DottedName("a namespace"), extended};
  }
  if (keyword("FUNCTION")) {
    const bool extended = keyword("EXTENDED");
    return plan::DescribeFunction{in.DottedName("a function"), extended};
  }
  if (keyword("QUERY") || in.AtAny("SELECT|WITH|VALUES|FROM|("))
    return plan::DescribeQuery{ParseQuery(in)};
  keyword("TABLE");
  using enum plan::ShowTable::Kind;
  plan::ShowTable show{keyword("EXTENDED|FORMATTED") ? kDetails : kOutline,
                       in.DottedName("a table")};
  if (in.AtIdentifier()) show.column = in.DottedName();
  return show;
}

plan::Command ParseExplain(TokenStream& in, const std::string& /*opening*/) {
  const bool runs = in.AcceptAny("ANALYZE|EXTENDED|FORMATTED|COST") == "ANALYZE";
  if (!AtQuery(in) && !in.At("("))
    throw Unsupported("EXPLAIN is supported only for queries").At(in.offset());
  return plan::Explain{ParseQuery(in), runs};
}

plan::Command ParseAnalyze(TokenStream& in, const std::string& opening) {
  plan::Analyze analyze{plan::Name{{}, in.offset()}, opening == "ANALYZE TABLES"};
  if (!analyze.is_namespace || in.AcceptAny("IN|FROM"))
    analyze.name = in.DottedName(analyze.is_namespace ? "a namespace" : "a table");
  if (in.At("PARTITION")) {
    throw Unsupported("ANALYZE TABLE ... PARTITION is not supported")
        .WithHint("CALL system.compute_partition_stats counts the rows of each partition")
        .At(in.offset());
  }
  in.Expect("COMPUTE STATISTICS");
  analyze.scans = !in.Accept("NOSCAN");
  if (analyze.scans && !analyze.is_namespace && !in.Accept("FOR ALL COLUMNS") &&
      in.Accept("FOR COLUMNS")) {
    analyze.columns = in.List([&] { return in.DottedName("a column"); });
  }
  return analyze;
}

plan::Command ParseUse(TokenStream& in, const std::string& opening) {
  if (const size_t start = in.offset(); opening != "USE")
    return plan::Use{{{in.AtIdentifier() ? in.Identifier() : in.String("a catalog")}, start}, true};
  if (in.AtIdentifier(1)) in.AcceptAny("NAMESPACE|DATABASE|SCHEMA");
  return plan::Use{in.DottedName("a catalog or a namespace")};
}

plan::Command ParseSet(TokenStream& in, const std::string& opening) {
  const size_t start = in.offset();
  if (opening == "SET TIME ZONE") {
    return plan::Set{"spark.sql.session.timeZone", ParseZone(in), start};
  }
  plan::Set set{TakeKey(in), std::nullopt, start};
  if (in.AtEnd()) return set;
  if (!in.AcceptAny("=|TO")) ThrowNoSign(in);
  if (in.AtEnd()) throw in.Expected("a value");
  const bool is_one =
      in.Peek().kind != Token::Kind::kSymbol && in.Peek(1).kind == Token::Kind::kEnd;
  set.value = is_one ? in.Peek().text : in.Kept(in.Rest());
  while (!in.AtEnd()) in.Take();
  return set;
}

plan::Command ParseReset(TokenStream& in, const std::string& /*opening*/) {
  const size_t start = in.offset();
  return plan::Reset{TakeKey(in), start};
}

plan::Command ParseTransact(TokenStream& in, const std::string& opening) {
  using enum plan::Transact::Step;
  if (opening != "COMMIT" && opening != "ROLLBACK") return plan::Transact{kBegin};
  in.AcceptAny("TRANSACTION|WORK");
  return plan::Transact{opening == "COMMIT" ? kCommit : kRollback};
}

plan::Command ParseCallProcedure(TokenStream& in, const std::string& /*opening*/) {
  plan::CallProcedure call{in.DottedName("a procedure")};
  in.Expect("(");
  if (!in.At(")")) call.arguments = in.List([&] { return ParseArgument(in, "=>"); });
  in.Expect(")");
  return call;
}

}  // namespace bergy::spark
