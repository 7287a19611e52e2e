#include "exec/dml/merge.h"

#include <algorithm>
#include <set>
#include <tuple>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "duck/write_query.h"
#include "exec/dml/assignments.h"
#include "exec/dml/merge_scope.h"
#include "exec/session/handlers.h"

namespace bergy::sql {
namespace {

namespace out = engine_sql;

constexpr RowOperation kMerge{property::kMergeMode, property::kMergeIsolation};

// The columns of a table of decisions, which says what clause applies to which rows.
constexpr const char* kDecisionColumns =
    R"("bergy decision"("bergy t", "bergy p", "bergy s", "bergy c"))";

struct Clause {
  enum class When : uint8_t { kMatched, kNotMatched, kNotMatchedBySource };

  When when = When::kMatched;
  std::optional<std::string> condition;
  bool deletes = false;
  std::vector<std::string> values;  // of the new row

  RowPositions target_rows;  // that it applies to
  int64_t count = 0;
};

using enum Clause::When;

// First decides, from the columns that the conditions name, which clause applies to which row. Only
// then does it read whole rows, and only those that change.
class Merge {
 public:
  Merge(Statement& statement, const std::string& with)
      : statement_(statement),
        in_(statement.in),
        engine_(statement.session.engine),
        target_(statement, kMerge, with) {}

  RowChange::Counts Run(bool source_is_kept) {
    Parse(source_is_kept);
    Materialize();
    keys_ = FindMergeKeys(engine_, target_, on_, source_, source_alias_);
    target_.Plan({Scope()}, Has(kNotMatched));

    const std::string task = target_.Column(kTaskColumn);
    const std::string position = target_.Column(kPositionColumn);
    carried_ = ColumnsToCarry();
    std::string old_values;
    for (const std::string& name : carried_.value_or(std::set<std::string>()))
      old_values += fmt::format(", {} AS {}", target_.Column(name), Carried(name));
    // The WHERE clause is always true. Only for a side that has a filter does the engine put a
    // Bloom filter of the keys into the other side's scan.
    const std::string matches = Decide(fmt::format(
        "SELECT {0}, {1}, {2}, {3}{4} FROM {5} JOIN {6} ON {7} WHERE {2} >= 0", task, position,
        SourceRow(), Choice(kMatched), old_values, target_.From(), source_, on_.sql));
    Apply(kMatched, matches);
    if (Has(kNotMatched)) {
      Apply(
          kNotMatched,
          Decide(fmt::format(
              R"(SELECT NULL::BIGINT, NULL::BIGINT, {0}, {1} FROM {2} ANTI JOIN {3} ON "bergy s" = {0})",
              SourceRow(), Choice(kNotMatched), source_, matches)));
    }
    if (Has(kNotMatchedBySource)) {
      // After an anti join, the engine would try the conditions on the matched rows too.
      Apply(
          kNotMatchedBySource,
          Decide(fmt::format(
              R"(SELECT * FROM (SELECT {}, {}, NULL::BIGINT, CASE WHEN "bergy t" IS NULL THEN {} END AS c )"
              "FROM {} LEFT JOIN {} ON {}) WHERE c IS NOT NULL",
              task, position, Choice(kNotMatchedBySource), target_.From(), matches,
              SameTargetRow())));
    }

    RowChange::Counts counts;
    for (const Clause& clause : clauses_) {
      (clause.deletes               ? counts.deleted
       : clause.when == kNotMatched ? counts.inserted
                                    : counts.updated) += clause.count;
    }
    target_.Commit(counts);
    return counts;
  }

 private:
  void Parse(bool source_is_kept) {
    in_.Expect("USING");
    const size_t start = in_.offset();
    const int64_t reads_before = target_.reads();
    if (source_is_kept) {
      source_alias_ = in_.Identifier();
      source_ = statement_.kept.merge_source + " AS " + out::Name(source_alias_);
    } else {
      std::tie(source_, source_alias_) = statement_.translator.AliasedRelation();
    }
    // A WITH clause has been read already, and the source may use it.
    source_reads_target_ = target_.reads() > reads_before || reads_before > 0;
    if (EqualsIgnoreCase(source_alias_, target_.alias())) {
      throw Invalid("the source and the target are both called {}", source_alias_)
          .WithHint("give one an alias")
          .At(start);
    }
    source_columns_ = engine_.Describe(target_.Query("SELECT * FROM " + source_));
    RequireDistinctColumns(start);
    in_.Expect("ON");
    on_ = statement_.translator.Expr();
    on_.sql = AsCondition(on_);
    do {
      ParseClause();
    } while (in_.At("WHEN"));
    in_.ExpectEnd();
  }

  // The engine would quietly rename the second of two columns of a subquery that have one name.
  void RequireDistinctColumns(size_t start) const {
    const std::string alias = " AS " + out::Name(source_alias_);
    if (!source_.ends_with(')' + alias) || !out::WithoutMark(source_).starts_with('(')) return;
    const std::string query = source_.substr(0, source_.size() - alias.size());
    std::set<std::string> names;
    for (const QueryColumn& column : engine_.Describe(target_.Query(query))) {
      if (names.insert(Lower(column.name)).second) continue;
      throw Invalid("the source has two columns called {}", column.name)
          .WithHint("rename one, or leave it out")
          .At(start);
    }
  }

  void ParseClause() {
    const size_t start = in_.offset();
    in_.Expect("WHEN");
    const auto opening =
        in_.AcceptAny("MATCHED|NOT MATCHED BY SOURCE|NOT MATCHED BY TARGET|NOT MATCHED");
    if (!opening) throw in_.Expected("MATCHED or NOT MATCHED");
    Clause clause{opening == "MATCHED"           ? kMatched
                  : opening->ends_with("SOURCE") ? kNotMatchedBySource
                                                 : kNotMatched};
    if (std::ranges::any_of(clauses_, [&](const Clause& other) {
          return other.when == clause.when && !other.condition;
        })) {
      throw Invalid("this clause can never apply: an earlier WHEN {} has no condition", *opening)
          .At(start);
    }
    if (in_.Accept("AND")) clause.condition = statement_.translator.Condition();
    in_.Expect("THEN");
    clause.deletes = clause.when != kNotMatched && in_.Accept("DELETE");
    if (!clause.deletes) {
      if (clause.when != kNotMatched && !in_.At("UPDATE")) throw in_.Expected("UPDATE or DELETE");
      in_.Expect(clause.when == kNotMatched ? "INSERT" : "UPDATE SET");
      const size_t star = in_.offset();
      if (clause.when != kNotMatchedBySource && in_.Accept("*")) {
        clause.values =
            Placed(star, [&] { return CopyByName(target_, source_alias_, source_columns_); });
      } else {
        clause.values = (clause.when == kNotMatched ? ParseInsertedValues : ParseAssignments)(
            statement_, target_);
      }
    }
    clauses_.push_back(std::move(clause));
  }

  // The source is run once, however many times it is used, and however many times the statement
  // has to be tried. One that reads the target must be run again, on the target's new state.
  void Materialize() {
    std::string& table = statement_.kept.merge_source;
    const bool is_kept = !table.empty() && !source_reads_target_;
    engine_.DropScratch(is_kept ? 1 : 0);
    if (!is_kept) {
      table = engine_.Materialize(target_.Query("SELECT * FROM " + source_), kSourceRow);
    }
    // A table cannot have the type of NULL, which goes into a column of any type.
    std::vector<std::string> restored;
    for (const QueryColumn& column : source_columns_) {
      if (column.engine_type.find(R"("NULL")") == std::string::npos) continue;
      restored.push_back(
          fmt::format("CAST({0} AS {1}) AS {0}", out::Name(column.name), column.engine_type));
    }
    source_ = fmt::format("(SELECT * {} FROM {}) AS {}",
                          restored.empty() ? "" : "REPLACE (" + Join(restored, ", ") + ')', table,
                          out::Name(source_alias_));
  }

  // The target's rows that may match the source, or that may be changed for not matching it.
  // Binding each condition in a WHERE clause also refuses aggregates, windows and explode.
  Predicate Scope() {
    std::vector<Predicate> scopes = {AllOf({target_.Analyze(on_.sql, ", " + source_).may,
                                            KeyScope(engine_, target_, keys_, source_)})};
    for (const Clause& clause : clauses_) {
      const std::string condition = clause.condition.value_or("true");
      if (clause.when == kNotMatchedBySource) {
        scopes.push_back(target_.Analyze(condition).may);
      } else if (clause.condition && clause.when == kMatched) {
        target_.Analyze(condition, ", " + source_);
      } else if (clause.condition) {
        engine_.Describe(
            target_.Query(fmt::format("SELECT 1 FROM {} WHERE {}", source_, condition)));
      }
    }
    return AnyOf(std::move(scopes));
  }

  // What the updates take from the old rows, if finding the matches reads all of that anyway. Then
  // the target need not be read again.
  std::optional<std::set<std::string>> ColumnsToCarry() {
    std::set<std::string> needed;
    for (const Clause& clause : clauses_) {
      if (clause.when != kMatched || clause.deletes) continue;
      needed.merge(target_.ColumnsIn(clause.values, source_));
    }
    // A value that names every column may be of the row as a whole.
    if (needed.size() >= target_.metadata().schema().fields.size() ||
        !std::ranges::includes(target_.ColumnsIn({on_.sql}, source_), needed)) {
      return std::nullopt;
    }
    if (target_.metadata().format_version >= 3) needed.insert(kRowIdColumn);
    return needed;
  }

  static std::string Carried(const std::string& name) { return out::Name("bergy old " + name); }

  bool Has(Clause::When when) const {
    return std::ranges::count(clauses_, when, &Clause::when) > 0;
  }
  std::string SourceRow() const { return out::Name(source_alias_) + '.' + out::Name(kSourceRow); }

  std::string SameTargetRow() const {
    return fmt::format(R"("bergy t" = {} AND "bergy p" = {})", target_.Column(kTaskColumn),
                       target_.Column(kPositionColumn));
  }

  // The number of the first clause of this kind that applies, or NULL.
  std::string Choice(Clause::When when) const {
    std::string choice;
    for (size_t i = 0; i < clauses_.size(); ++i) {
      if (clauses_[i].when == when)
        choice += fmt::format(" WHEN {} THEN {}", clauses_[i].condition.value_or("true"), i);
    }
    return choice.empty() ? "NULL::INTEGER" : "CASE" + choice + " END";
  }

  // Stores a target row, a source row and a clause for each row of `query`, and returns the FROM
  // clause's text for them.
  std::string Decide(const std::string& query) {
    return engine_.Materialize(target_.Query(query), "bergy n") + " AS " + kDecisionColumns;
  }

  // Whether it matters which of two source rows a target row is matched with.
  bool NeedsSingleMatch() const {
    const auto first = std::ranges::find(clauses_, kMatched, &Clause::when);
    return first != clauses_.end() && (!first->deletes || first->condition);
  }

  void Apply(Clause::When when, const std::string& decisions) {
    if (!Has(when)) return;
    // One clause for all rows, as most merges have, needs no set but its own.
    Clause& first = *std::ranges::find(clauses_, when, &Clause::when);
    RowPositions of_all_clauses;
    RowPositions& seen = first.condition ? of_all_clauses : first.target_rows;
    const std::string query = R"(SELECT "bergy t", "bergy p", "bergy c" FROM )" + decisions;
    engine_.ForEachRow(query, [&](const Literal::List& row) {
      if (when != kNotMatched && !AddPosition(seen, row[0].integer(), row[1].integer())) {
        if (NeedsSingleMatch()) repeated_ = {row[0].integer(), row[1].integer()};
        return;
      }
      if (row[2].is_null()) return;
      Clause& clause = clauses_[row[2].integer()];
      ++clause.count;
      if (when != kNotMatched && first.condition)
        AddPosition(clause.target_rows, row[0].integer(), row[1].integer());
    });
    if (repeated_) ThrowRepeatedMatch();

    for (size_t i = 0; i < clauses_.size(); ++i) {
      const Clause& clause = clauses_[i];
      if (clause.when != when) continue;
      target_.Remove(clause.target_rows);
      if (clause.deletes) continue;
      target_.Add(clause.values, RowsOf(i, decisions), when != kNotMatched);
    }
  }

  // A FROM clause's text for the rows that a clause applies to.
  std::string RowsOf(size_t number, const std::string& decisions) {
    const Clause& clause = clauses_[number];
    if (clause.when == kNotMatchedBySource) return target_.From(clause.target_rows);
    if (clause.when == kMatched && !carried_) {
      return fmt::format(R"({} JOIN {} ON {} JOIN {} ON "bergy s" = {})",
                         target_.From(clause.target_rows), decisions, SameTargetRow(), source_,
                         SourceRow());
    }
    std::string columns = R"("bergy s")";
    if (clause.when == kMatched) {
      for (const std::string& name : *carried_)
        columns += fmt::format(", {} AS {}", Carried(name), out::Name(name));
    }
    return fmt::format(
        R"({} JOIN (SELECT {} FROM {} WHERE "bergy c" = {}) AS {} ON "bergy s" = {})", source_,
        columns, decisions, number,
        out::Name(clause.when == kMatched ? target_.alias() : "bergy decision"), SourceRow());
  }

  [[noreturn]] void ThrowRepeatedMatch() {
    std::vector<FieldPath> shown(keys_.size());
    std::ranges::transform(keys_, shown.begin(), &MergeKey::column);
    if (shown.empty()) {
      for (const Field& column : target_.metadata().schema().fields) shown.push_back({&column});
    }
    RowPositions row;
    AddPosition(row, repeated_->first, repeated_->second);
    std::vector<std::string> pairs;
    for (const FieldPath& path : shown) {
      const std::string value = FieldValue(target_.Column(path[0]->name), path);
      const bool is_bytes = out::TypeName(path.back()->type) == "BLOB";
      const Literal text =
          engine_.Evaluate((is_bytes ? "hex(" + value + ')' : out::Cast(value, "VARCHAR")) +
                           " FROM " + target_.From(row));
      pairs.push_back(DottedName(path) + " = " + (text.is_null() ? "NULL" : text.bytes()));
    }
    throw Invalid("more than one source row matches the target row with {}", Join(pairs, ", "))
        .WithHint(
            "leave one row for each key in the source, as with QUALIFY row_number() OVER "
            "(PARTITION BY ...) = 1");
  }

  Statement& statement_;
  TokenStream& in_;
  Engine& engine_;
  RowChange target_;
  std::string source_;  // a FROM clause's text
  std::string source_alias_;
  std::vector<QueryColumn> source_columns_;
  bool source_reads_target_ = false;
  Expression on_;
  std::vector<Clause> clauses_;
  std::vector<MergeKey> keys_;
  std::optional<std::set<std::string>> carried_;         // with each match
  std::optional<std::pair<int64_t, int64_t>> repeated_;  // a target row that two source rows match
};

}  // namespace

void MergeInto(Statement& statement, const std::string& with) {
  statement.in.Refuse("WITH SCHEMA EVOLUTION");
  statement.in.Expect("INTO");
  Merge(statement, with).Run(false);
}

RowChange::Counts MergeKeptSource(Statement& statement) {
  statement.in.Expect("INTO");
  return Merge(statement, "").Run(true);
}

}  // namespace bergy::sql
