#include <algorithm>

#include "base/overloaded.h"
#include "base/text.h"
#include "spark/analyzer/expressions.h"
#include "spark/plan/python.h"
#include "spark/types/cast.h"
#include "spark/types/interval.h"
#include "spark/types/table_types.h"

namespace bergy::spark {
namespace {

using plan::Expression;
using Names = std::vector<std::string>;

// What Spark shows for the arguments that a call leaves out, from the first optional one on.
struct Defaults {
  std::string_view function;
  size_t required;
  std::string_view values;  // separated by '|'
};

constexpr auto kDefaults = std::to_array<Defaults>({
    {"round", 1, "0"},
    {"bround", 1, "0"},
    {"substr", 2, "2147483647"},
    {"substring", 2, "2147483647"},
    {"locate", 2, "1"},
    {"position", 2, "1"},
    {"lpad", 2, " "},
    {"rpad", 2, " "},
    {"replace", 2, ""},
    {"overlay", 3, "-1"},
    {"split", 2, "-1"},
    {"regexp_extract", 2, "1"},
    {"regexp_extract_all", 2, "1"},
    {"regexp_instr", 2, "0"},
    {"regexp_replace", 3, "1"},
    {"str_to_map", 1, ",|:"},
    {"mask", 1, "X|x|n|NULL"},
    {"sort_array", 1, "true"},
    {"months_between", 2, "true"},
    {"current_time", 0, "6"},
    {"from_unixtime", 1, "yyyy-MM-dd HH:mm:ss"},
    {"unix_timestamp", 0, "current_timestamp()|yyyy-MM-dd HH:mm:ss"},
    {"to_unix_timestamp", 1, "yyyy-MM-dd HH:mm:ss"},
    {"make_interval", 0, "0|0|0|0|0|0|0.000000"},
    {"try_make_interval", 0, "0|0|0|0|0|0|0.000000"},
    {"make_dt_interval", 0, "0|0|0|0.000000"},
    {"make_ym_interval", 0, "0|0"},
    {"lag", 1, "1|NULL"},
    {"lead", 1, "1|NULL"},
    {"percentile", 2, "1"},
    {"percentile_approx", 2, "10000"},
    {"approx_percentile", 2, "10000"},
    {"listagg", 1, "NULL"},
    {"string_agg", 1, "NULL"},
    {"approx_top_k", 1, "5|10000"},
    {"approx_top_k_accumulate", 1, "10000"},
    {"approx_top_k_combine", 1, "-1"},
    {"approx_top_k_estimate", 1, "5"},
    {"hll_sketch_agg", 1, "12"},
    {"hll_union", 2, "false"},
    {"hll_union_agg", 1, "false"},
    {"theta_sketch_agg", 1, "12"},
    {"theta_union", 2, "12"},
    {"theta_union_agg", 1, "12"},
});

// Spark shows these in capitals.
constexpr std::string_view kCapitals =
    " acos acosh asin asinh atan atan2 atanh cbrt ceil cos cosh cot csc degrees e exp expm1 floor "
    "hypot log log10 log1p log2 pi power radians rlike regexp regexp_like sec signum sin sinh sqrt "
    "tan tanh rank dense_rank percent_rank spark_partition_id ";

// Spark shows only the first argument of these.
constexpr std::string_view kOnlyFirst =
    " any_value approx_count_distinct first first_value from_csv from_json from_xml last "
    "last_value "
    "schema_of_csv schema_of_json schema_of_xml shuffle to_csv to_json to_xml ";

constexpr std::string_view kInfix = " + - * / % div & | ^ << >> >>> = < <= > >= <=> ";

bool IsAmong(const std::string& name, std::string_view names) {
  return names.find(' ' + name + ' ') != std::string_view::npos;
}

class Namer {
 public:
  explicit Namer(Analyzer& analyzer) : analyzer_(analyzer) {}

  std::string Of(const Expression& expression) const {
    const auto child = [&](size_t i) { return Of(expression.children[i]); };
    return std::visit(
        Overloaded{
            [&](const plan::Constant& constant) {
              return OfConstant(constant.value, constant.type);
            },
            [&](const plan::TypedText& text) {
              return OfConstant(
                  analyzer_.Evaluate(AnalyzeTypedText(analyzer_, text, expression.offset)),
                  text.type);
            },
            [&](const plan::Column& column) { return Spelling(expression, column.parts.back()); },
            [&](const plan::Star& /*star*/) { return Spelling(expression, "*"); },
            [&](const plan::Call& call) { return OfCall(call, expression); },
            [&](const plan::Cast& cast) {
              return fmt::format("{}CAST({} AS {})", cast.is_try ? "TRY_" : "", child(0),
                                 ToSql(cast.type));
            },
            [&](const plan::Subscript& /*subscript*/) {
              return Spelling(expression, "").empty() ? child(0) + '[' + child(1) + ']'
                                                      : child(0) + '.' + child(1);
            },
            [&](const plan::Lambda& lambda) {
              Names parts(lambda.parameters.size() + 1, "namedlambdavariable()");
              parts[0] = child(0);
              return "lambdafunction(" + Join(parts, ", ") + ')';
            },
            [&](const plan::Alias& alias) { return child(0) + " AS " + alias.names[0]; },
            [&](const plan::NamedArgument& /*named*/) { return child(0); },
            [&](const plan::Subquery& subquery) { return OfSubquery(subquery, expression); },
            [](const plan::Known& known) { return known.name; }},
        expression.node);
  }

 private:
  std::string Spelling(const Expression& expression, const std::string& usual) const {
    const auto found = analyzer_.spellings.find(expression.offset);
    return found == analyzer_.spellings.end() ? usual : found->second;
  }

  Names Each(const std::vector<Expression>& expressions) const {
    Names names;
    for (const Expression& each : expressions) names.push_back(Of(each));
    return names;
  }

  std::string OfConstant(const Literal& value, const DataType& type) const {
    if (value.is_null()) return "NULL";
    if (type.kind == Kind::kBinary) return "X'" + ToHex(value.bytes()) + '\'';
    std::string text = ToText(value, type, analyzer_.zone());
    if (!type.is_datetime() && type.kind != Kind::kTime) return text;
    return fmt::format("{} '{}'", type.kind == Kind::kTime ? "TIME" : ToSql(type), text);
  }

  std::string OfSubquery(const plan::Subquery& subquery, const Expression& expression) const {
    const std::string outer = Spelling(expression, "");
    if (subquery.kind == plan::Subquery::Kind::kScalar) return "scalarsubquery(" + outer + ')';
    if (subquery.kind == plan::Subquery::Kind::kExists) return "exists(" + outer + ')';
    return fmt::format("({} IN (listquery({})))", Join(Each(expression.children), ", "), outer);
  }

  static std::string OfCase(Names parts, bool has_subject) {
    const std::string subject = parts[0];
    if (has_subject) parts.erase(parts.begin());
    std::string text = "CASE";
    for (size_t i = 0; i + 1 < parts.size(); i += 2) {
      const std::string test = has_subject ? fmt::format("({} = {})", subject, parts[i]) : parts[i];
      text += fmt::format(" WHEN {} THEN {}", test, parts[i + 1]);
    }
    return text + (parts.size() % 2 == 1 ? " ELSE " + parts.back() : "") + " END";
  }

  // Empty if it is shown as a function.
  static std::string OfOperator(const std::string& name, const Names& parts) {
    const auto rest = [&] { return Join({parts.begin() + 1, parts.end()}, ", "); };
    if (name == "and" || name == "or") {
      std::string text = std::string(parts.size() - 1, '(') + parts[0];
      for (size_t i = 1; i < parts.size(); ++i)
        text += fmt::format(" {} {})", Upper(name), parts[i]);
      return text;
    }
    if (IsAmong(name, kInfix) && parts.size() == 2)
      return fmt::format("({} {} {})", parts[0], name, parts[1]);
    if (name == "!=") return fmt::format("(NOT ({} = {}))", parts[0], parts[1]);
    if (name == "not") return "(NOT " + parts[0] + ')';
    if (name == "~") return '~' + parts[0];
    if (name == "isnull") return '(' + parts[0] + " IS NULL)";
    if (name == "isnotnull") return '(' + parts[0] + " IS NOT NULL)";
    if (name == "in") return fmt::format("({} IN ({}))", parts[0], rest());
    if (name == "if") return "(IF(" + Join(parts, ", ") + "))";
    if (name == "when" || name == "case") return OfCase(parts, name == "case");
    return "";
  }

  // Empty unless Spark shows the call in a way of its own.
  static std::string OfOddity(const std::string& name, const Names& parts) {
    if (name == "current_database") return "current_schema()";
    if (name == "assert_true" && parts.size() == 1)
      return fmt::format("assert_true({0}, '{0}' is not true!)", parts[0]);
    if (name == "positive" || (name == "like" && parts.size() == 2)) return OfSyntax(name, parts);
    if (parts.size() != 2) return "";
    if (name == "ceil" || name == "floor") return fmt::format("{}({})", name, Join(parts, ", "));
    if (name == "dateadd") return "date_add(" + Join(parts, ", ") + ')';
    if (name != "trim" && name != "ltrim" && name != "rtrim") return "";
    const char* side = name == "trim" ? "BOTH" : name == "ltrim" ? "LEADING" : "TRAILING";
    return fmt::format("TRIM({} {} FROM {})", side, parts[0], parts[1]);
  }

  static std::string OfSyntax(const std::string& name, const Names& parts) {
    if (name == "negative" || name == "positive")
      return fmt::format("({} {})", name[0] == 'n' ? '-' : '+', parts[0]);
    if (name == "update_fields") {
      return fmt::format("update_fields({}, {})", parts[0],
                         parts.size() > 2 ? "WithField(" + parts[2] + ')' : "dropfield()");
    }
    if (name == "||") return "concat(" + Join(parts, ", ") + ')';
    if (name == "extract") return fmt::format("extract({} FROM {})", parts[0], parts[1]);
    if (name == "like")
      return parts[0] + " LIKE " + parts[1] +
             (parts.size() > 2 ? " ESCAPE '" + parts[2] + '\'' : "");
    if (name == "like all" || name == "like any")
      return fmt::format("like{}({})", name.substr(5), parts[0]);
    return "";
  }

  std::string OfKeys(const std::vector<plan::SortKey>& keys) const {
    Names names;
    for (const plan::SortKey& key : keys) {
      names.push_back(fmt::format("{} {} NULLS {}", Of(key.value), key.descending ? "DESC" : "ASC",
                                  key.nulls_first ? "FIRST" : "LAST"));
    }
    return "ORDER BY " + Join(names, ", ");
  }

  std::string OfBound(const plan::FrameBound& bound) const {
    using enum plan::FrameBound::Kind;
    if (bound.kind == kCurrentRow) return "CURRENT ROW";
    return (bound.distance ? Of(*bound.distance) : "UNBOUNDED") +
           (bound.kind < kCurrentRow ? " PRECEDING" : " FOLLOWING");
  }

  std::string OfWindow(const plan::Window& written, const std::string& function) const {
    using enum plan::FrameBound::Kind;
    const plan::Window& window = NamedWindow(analyzer_, written);
    Names parts;
    if (!window.partitions.empty())
      parts.push_back("PARTITION BY " + Join(Each(window.partitions), ", "));
    if (!window.order.empty()) parts.push_back(OfKeys(window.order));
    const bool ranks = IsAmong(function, " row_number rank dense_rank percent_rank ntile ");
    const plan::Frame frame =
        window.frame.value_or(plan::Frame{ranks || window.order.empty(),
                                          {kFirstRow},
                                          {window.order.empty() ? kLastRow : kCurrentRow}});
    parts.push_back(fmt::format("{} BETWEEN {} AND {}", frame.counts_rows ? "ROWS" : "RANGE",
                                OfBound(frame.start), OfBound(frame.end)));
    return " OVER (" + Join(parts, " ") + ')';
  }

  std::string OfCall(const plan::Call& call, const Expression& expression) const {
    Names parts = Each(expression.children);
    std::string shown = IsAmong(call.name, kCapitals) ? Upper(call.name) : call.name;
    if (call.python || Lower(Spelling(expression, "")) == call.name) {
      shown = call.python ? call.python->name : Spelling(expression, "");
      for (size_t i = 0; i < parts.size(); ++i) {
        if (const auto* named = expression.children[i].If<plan::NamedArgument>())
          parts[i] = named->name + " => " + parts[i];
      }
    }
    if (call.name == "count" && parts == Names{"*"}) parts = {"1"};
    if (IsAmong(call.name, " rank dense_rank percent_rank uuid ")) parts.clear();
    if (IsAmong(call.name, kOnlyFirst)) parts.resize(1);
    if (call.name == "nth_value") parts.resize(2);
    if (call.name == "mode" && parts.size() == 2) {
      if (parts[1] == "true")
        return fmt::format("mode() WITHIN GROUP (ORDER BY {} DESC)", parts[0]);
      parts.pop_back();
    }
    std::string text = call.is_operator ? OfSyntax(call.name, parts) : "";
    if (text.empty()) text = OfOddity(call.name, parts);
    if (text.empty() && !parts.empty()) text = OfOperator(call.name, parts);
    if (!text.empty()) return text;
    if (const auto* defaults = std::ranges::find(kDefaults, call.name, &Defaults::function);
        defaults != kDefaults.end()) {
      const Names values = Split(defaults->values, '|');
      while (parts.size() >= defaults->required &&
             parts.size() - defaults->required < values.size())
        parts.push_back(values[parts.size() - defaults->required]);
    }
    const plan::Clauses none;
    const plan::Clauses& clauses = call.clauses ? *call.clauses : none;
    text = fmt::format("{}({}{})", shown, clauses.distinct ? "DISTINCT " : "", Join(parts, ", "));
    // Spark shows the order of mode the other way round.
    if (clauses.order.size() == 1 && IsAmong(call.name, " mode percentile_cont percentile_disc ")) {
      text += fmt::format(" WITHIN GROUP (ORDER BY {}{})", Of(clauses.order[0].value),
                          clauses.order[0].descending != (call.name == "mode") ? " DESC" : "");
    } else if (!clauses.order.empty()) {
      text += " WITHIN GROUP (" + OfKeys(clauses.order) + ')';
    }
    if (clauses.filter) text += " FILTER (WHERE " + Of(*clauses.filter) + ')';
    return clauses.window ? text + OfWindow(*clauses.window, call.name) : text;
  }

  Analyzer& analyzer_;
};

}  // namespace

std::string ResultName(Analyzer& analyzer, const Expression& expression) {
  // A cast of a column keeps the column's name.
  const Expression* inner = &expression;
  while (inner->If<plan::Cast>() != nullptr) inner = inner->children.data();
  if (const auto* column = inner->If<plan::Column>()) {
    const std::string spelling = Namer(analyzer).Of(*inner);
    return spelling == Lower(column->parts.back()) + "()" ? spelling : column->parts.back();
  }
  const auto* call = inner->If<plan::Call>();
  if (call != nullptr && call->is_operator && call->name == "variant_get") {
    const std::string& path = *inner->children[1].text();
    const size_t end = path.find_last_not_of("]'\"") + 1;
    const size_t start = path.find_last_of(".['\"", end - 1) + 1;
    return path.substr(start, end - start);
  }
  return Namer(analyzer).Of(expression);
}

}  // namespace bergy::spark
