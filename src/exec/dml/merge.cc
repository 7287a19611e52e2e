#include "exec/dml/merge.h"

#include <algorithm>
#include <array>
#include <set>

#include "base/text.h"
#include "duck/scan/scratch_rows.h"
#include "duck/write/write_query.h"
#include "exec/dml/assignments.h"
#include "exec/dml/merge_scope.h"
#include "exec/dml/schema_evolution.h"
#include "exec/dml/write_options.h"
#include "exec/session/handlers.h"

namespace bergy::exec {
namespace {

using bound::Column;
using bound::Ref;
using enum bound::Join::Kind;
using enum plan::MergeClause::When;
using When = plan::MergeClause::When;

constexpr RowOperation kMerge{property::kMergeMode, property::kMergeIsolation};

struct Clause {
  When when = kMatched;
  Expr condition;  // null if it has none
  bool deletes = false;
  std::vector<Expr> values;  // of the new row

  // That it applies to.
  RowPositions target_rows;
  std::vector<bool> source_rows;
  int64_t count = 0;
};

// Which clause applies to which rows. What it carries of the target's row comes after these.
struct Decisions : bound::Query {
  static constexpr size_t kCarried = 4;

  Expr task() const { return Ref(columns[0]); }
  Expr position() const { return Ref(columns[1]); }
  Expr source_row() const { return Ref(columns[2]); }
  Expr clause() const { return Ref(columns[3]); }
};

// First decides, from the columns that the conditions name, which clause applies to which row. Only
// then does it read whole rows, and only those that change.
class Merge {
 public:
  Merge(Statement& statement, const plan::Merge& command, WriteTarget table)
      : statement_(statement),
        command_(command),
        engine_(statement.session.engine),
        target_(statement, kMerge, command.target, std::move(table)) {}

  // The target's columns past the first `old_width` are those that this statement adds.
  RowChange::Counts Run(const spark::Resolved& source, size_t old_width) {
    Analyze(source, old_width);
    Materialize();
    keys_ = FindMergeKeys(target_, on_);
    target_.Plan({Scope()}, Has(kNotMatched));
    PlanUpdates();

    const Expr task = target_.Metadata(kTaskColumn);
    const Expr position = target_.Metadata(kPositionColumn);
    const Expr none = bound::Null({spark::Kind::kLong});
    carried_ = ColumnsToCarry();
    std::vector<Expr> values = {task, position, source_row_, Choice(kMatched)};
    if (carried_) std::ranges::copy(bound::Refs(*carried_), std::back_inserter(values));
    // The last test is always true. Only for a side that has a filter does the engine put a Bloom
    // filter of the keys into the other side's scan.
    const Expr matching = bound::And(
        {on_, bound::Compare(bound::Operator::kGreaterOrEqual, {source_row_, bound::Long(0)})});
    const Decisions matches = Decide(bound::Select(
        bound::Where(bound::JoinOf(target_.From(), kInner, source_), matching), values));
    Apply(kMatched, matches);
    if (Has(kNotMatched)) {
      const bound::Rel rest = SomeScratchRows(source_, std::move(unmatched_));
      Apply(kNotMatched, {bound::Select(rest, {none, none, source_row_, Choice(kNotMatched)})});
    }
    if (Has(kNotMatchedBySource)) {
      // After an anti join, the engine would try the conditions on the matched rows too.
      bound::Query rest = bound::Select(
          bound::JoinOf(target_.From(), kLeft, matches.rows, SameTargetRow(matches)),
          {task, position, none,
           bound::Case({bound::IsNull(matches.task()), Choice(kNotMatchedBySource)})});
      rest.rows = bound::Where(rest.rows, bound::IsNotNull(Ref(rest.columns.back())));
      Apply(kNotMatchedBySource, Decide(rest));
    }

    RowChange::Counts counts;
    for (const Clause& clause : clauses_)
      (clause.deletes               ? counts.deleted
       : clause.when == kNotMatched ? counts.inserted
                                    : counts.updated) += clause.count;
    target_.Commit(counts);
    return counts;
  }

 private:
  void Analyze(const spark::Resolved& source, size_t old_width) {
    spark::Analyzer& analyzer = statement_.analyzer;
    // The tables of a WITH clause have been analyzed already, and the source may use them.
    source_reads_target_ = target_.reads() > 0;
    source_ = source.rows;
    spark::Scope sources;
    std::set<std::string> names;
    std::set<bound::ColumnId> ids;
    for (const spark::Attribute& each : source.scope.all()) {
      if (each.role == spark::Attribute::Role::kMetadata) continue;
      if (each.IsUnder(target_.qualifier()) ||
          (each.qualifier.size() == 1 && each.IsUnder({&target_.qualifier().back(), 1})))
        throw Invalid("the source and the target are both called {}", each.qualifier.back())
            .WithHint("give one an alias")
            .As("AMBIGUOUS_REFERENCE")
            .At(command_.source.offset);
      if (each.role == spark::Attribute::Role::kShown &&
          !names.insert(Lower(each.column.name)).second)
        throw Invalid("the source has two columns called {}", each.column.name)
            .WithHint("rename one, or leave it out")
            .At(command_.source.offset);
      sources.Add(each);
      if (ids.insert(each.column.id).second) source_columns_.push_back(each.column);
    }
    // A name that was the source's alone does not become ambiguous when the target gains it.
    spark::Scope both;
    for (spark::Attribute each : target_.scope().all()) {
      if (both.all().size() >= old_width) each.role = spark::Attribute::Role::kMetadata;
      both.Add(std::move(each));
    }
    both.Append(sources);
    on_ = analyzer.Condition(command_.condition, {"ON", &both});
    for (const plan::MergeClause& written : command_.clauses) {
      using enum plan::MergeClause::Action;
      const spark::Scope& scope = written.when == kMatched      ? both
                                  : written.when == kNotMatched ? sources
                                                                : target_.scope();
      Clause& clause = clauses_.emplace_back(written.when, nullptr, written.action == kDelete);
      if (written.condition)
        clause.condition = analyzer.Condition(*written.condition, {"a condition of WHEN", &scope});
      if (written.action == kCopyAll)
        clause.values = Placed(written.offset, [&] {
          return CopyByName(target_, sources,
                            !command_.evolves_schema   ? Lacking::kRefuse
                            : written.when == kMatched ? Lacking::kKeep
                                                       : Lacking::kDefault);
        });
      if (written.action == kAssign)
        clause.values = (written.when == kNotMatched ? InsertedValues : UpdatedValues)(
            statement_, target_, written.assignments, scope);
    }
  }

  // The source is run once, however many times it is used, and however many times the statement
  // has to be tried. One that reads the target must be run again, on the target's new state.
  void Materialize() {
    std::optional<bound::Query>& kept = statement_.kept.merge_source;
    const bool is_kept =
        kept && !source_reads_target_ &&
        std::ranges::equal(source_columns_,
                           std::span(kept->columns).first(kept->columns.size() - 1), {},
                           &Column::type, &Column::type);
    if (!is_kept) {
      kept.reset();
      kept = engine_.Materialize({source_, source_columns_});
    }
    source_row_ = Ref(source_columns_.emplace_back(kept->columns.back()));
    source_ = bound::MakeRelation(
        bound::External{kept->rows->If<bound::External>()->source, source_columns_});
    const int64_t count = CountScratchRows(source_);
    unmatched_.assign(count, true);
    for (Clause& clause : clauses_) clause.source_rows.resize(count);
  }

  // The target's rows that may match the source, or that may be changed for not matching it.
  Predicate Scope() {
    std::vector<Predicate> scopes = {
        AllOf({target_.Analyze(on_, source_).may, KeyScope(engine_, target_, keys_, source_)})};
    for (const Clause& clause : clauses_) {
      if (clause.when == kNotMatchedBySource)
        scopes.push_back(clause.condition ? target_.Analyze(clause.condition).may : Predicate());
    }
    return AnyOf(std::move(scopes));
  }

  void PlanUpdates() {
    std::vector<std::vector<Expr>> updates;
    for (Clause& clause : clauses_) {
      if (clause.when == kNotMatched || clause.deletes) continue;
      if (clause.when == kMatched) KeepKeys(target_, keys_, clause.values);
      updates.push_back(clause.values);
    }
    target_.WillUpdate(updates);
  }

  // What the updates take from the old rows, if finding the matches reads all of that anyway. Then
  // the target need not be read again.
  std::optional<std::vector<Column>> ColumnsToCarry() const {
    std::set<bound::ColumnId> needed;
    for (const Clause& clause : clauses_) {
      for (size_t i = 0; clause.when == kMatched && i < clause.values.size(); ++i) {
        if (target_.Keeps(i)) continue;
        bound::ForEachColumn(clause.values[i], [&](bound::ColumnId id) { needed.insert(id); });
      }
    }
    std::set<bound::ColumnId> read;
    bound::ForEachColumn(on_, [&](bound::ColumnId id) { read.insert(id); });
    std::vector<Column> carried;
    for (const spark::Attribute& each : target_.scope().all()) {
      if (!needed.contains(each.column.id)) continue;
      if (!read.contains(each.column.id)) return std::nullopt;
      carried.push_back(each.column);
    }
    if (target_.metadata().format_version >= 3 && !target_.updates_in_place())
      carried.push_back(target_.table().Metadata(kRowIdColumn));
    return carried;
  }

  bool Has(When when) const { return std::ranges::count(clauses_, when, &Clause::when) > 0; }

  Expr SameTargetRow(const Decisions& decisions) const {
    return bound::And({bound::Equal(decisions.task(), target_.Metadata(kTaskColumn)),
                       bound::Equal(decisions.position(), target_.Metadata(kPositionColumn))});
  }

  // The number of the first clause of this kind that applies, or NULL.
  Expr Choice(When when) const {
    std::vector<Expr> parts;
    for (size_t i = 0; i < clauses_.size(); ++i) {
      if (clauses_[i].when != when) continue;
      parts.insert(parts.end(),
                   {clauses_[i].condition ? clauses_[i].condition : bound::Boolean(true),
                    bound::Long(static_cast<int64_t>(i))});
    }
    return parts.empty() ? bound::Null({spark::Kind::kLong}) : bound::Case(std::move(parts));
  }

  Decisions Decide(const bound::Query& query) { return {engine_.Materialize(query)}; }

  // Whether it matters which of two source rows a target row is matched with.
  bool NeedsSingleMatch() const {
    const auto first = std::ranges::find(clauses_, kMatched, &Clause::when);
    return first != clauses_.end() && (!first->deletes || first->condition);
  }

  void Apply(When when, const Decisions& decisions) {
    // One clause for all rows, as most merges have, needs no set but its own.
    const auto first = std::ranges::find(clauses_, when, &Clause::when);
    const bool is_one_for_all = first != clauses_.end() && !first->condition;
    RowPositions of_all_clauses;
    RowPositions& seen = is_one_for_all ? first->target_rows : of_all_clauses;
    const bound::Query query = bound::Select(
        decisions.rows,
        {decisions.task(), decisions.position(), decisions.clause(), decisions.source_row()});
    int64_t count = 0;
    engine_.ForEachBlock(query, [&](const Engine::Numbers& rows) {
      count += std::ssize(rows[0]);
      if (when != kNotMatched) AddPositions(seen, rows[0], rows[1]);
      for (size_t row = 0; when != kNotMatchedBySource && row < rows[3].size(); ++row) {
        if (when == kMatched) unmatched_[rows[3][row]] = false;
        if (rows[2][row] >= 0) clauses_[rows[2][row]].source_rows[rows[3][row]] = true;
      }
      for (size_t row = 0, end = 0; row < rows[2].size(); row = end) {
        while (end < rows[2].size() && rows[2][end] == rows[2][row]) ++end;
        if (rows[2][row] < 0) continue;
        Clause& clause = clauses_[rows[2][row]];
        clause.count += static_cast<int64_t>(end - row);
        if (when != kNotMatched && !is_one_for_all)
          AddPositions(clause.target_rows, rows[0].subspan(row, end - row), rows[1].subspan(row));
      }
    });
    if (when == kMatched && CountRows(seen) < count) {
      if (NeedsSingleMatch()) ThrowRepeatedMatch(decisions);
      if (is_one_for_all) first->count = CountRows(seen);
    }

    for (size_t i = 0; i < clauses_.size(); ++i) {
      const Clause& clause = clauses_[i];
      if (clause.when != when || clause.count == 0) continue;
      if (clause.deletes) {
        target_.Remove(clause.target_rows);
      } else if (when == kNotMatched) {
        target_.Add(clause.values, RowsOf(i, decisions), false);
      } else {
        const bool is_matched = when == kMatched;
        target_.Update(clause.target_rows, clause.values, RowsOf(i, decisions),
                       is_matched ? decisions.task() : target_.Metadata(kTaskColumn),
                       is_matched ? decisions.position() : target_.Metadata(kPositionColumn));
      }
    }
  }

  // The rows that a clause applies to.
  bound::Rel RowsOf(size_t number, const Decisions& decisions) {
    const Clause& clause = clauses_[number];
    if (clause.when == kNotMatchedBySource) return target_.From(clause.target_rows);
    // Each source row gives one new row, and nothing else has a part in it.
    if (clause.when == kNotMatched ||
        (carried_ && carried_->empty() && !target_.updates_in_place() &&
         std::count(clause.source_rows.begin(), clause.source_rows.end(), true) == clause.count)) {
      return SomeScratchRows(source_, clause.source_rows);
    }
    const Expr same_source = bound::Equal(decisions.source_row(), source_row_);
    if (!carried_) {
      return bound::JoinOf(bound::JoinOf(target_.From(clause.target_rows), kInner, decisions.rows,
                                         SameTargetRow(decisions)),
                           kInner, source_, same_source);
    }
    bound::Project old_values;
    for (size_t i = 0; i < carried_->size(); ++i)
      old_values.items.push_back({(*carried_)[i], Ref(decisions.columns[Decisions::kCarried + i])});
    const bound::Rel chosen =
        bound::Where(decisions.rows,
                     bound::Equal(decisions.clause(), bound::Long(static_cast<int64_t>(number))));
    return bound::JoinOf(source_, kInner, bound::MakeRelation(std::move(old_values), {chosen}),
                         same_source);
  }

  [[noreturn]] void ThrowRepeatedMatch(const Decisions& matches) {
    bound::Query counted =
        bound::Grouped(matches.rows, {matches.task(), matches.position()}, {bound::CountRows()});
    counted.rows = bound::Sorted(
        counted.rows,
        {{Ref(counted.columns[2]), true}, {Ref(counted.columns[0])}, {Ref(counted.columns[1])}});
    const Literal::List repeated = engine_.FirstRow(counted);
    std::vector<FieldPath> shown(keys_.size());
    std::ranges::transform(keys_, shown.begin(), &MergeKey::column);
    if (shown.empty()) {
      for (const Field& column : target_.metadata().schema().fields) shown.push_back({&column});
    }
    RowPositions row;
    AddPositions(row, std::array{repeated[0].integer()}, std::array{repeated[1].integer()});
    std::vector<Expr> values;
    for (const FieldPath& path : shown)
      values.push_back(AsText(target_.table().Value(path.back()->id)));
    std::vector<std::string> pairs;
    for (const Literal& text : engine_.FirstRow(bound::Select(target_.From(row), values)))
      pairs.push_back(DottedName(shown[pairs.size()]) + " = " +
                      (text.is_null() ? "NULL" : text.bytes()));
    throw Invalid("more than one source row matches the target row with {}", Join(pairs, ", "))
        .WithHint(
            "leave one row for each key in the source, as with QUALIFY row_number() OVER "
            "(PARTITION BY ...) = 1")
        .As("MERGE_CARDINALITY_VIOLATION");
  }

  Statement& statement_;
  const plan::Merge& command_;
  Engine& engine_;
  RowChange target_;
  bound::Rel source_;
  std::vector<Column> source_columns_;
  Expr source_row_;  // which numbers its rows
  std::vector<bool> unmatched_;
  bool source_reads_target_ = false;
  Expr on_;
  std::vector<Clause> clauses_;
  std::vector<MergeKey> keys_;
  std::optional<std::vector<Column>> carried_;  // with each match
};

}  // namespace

RowChange::Counts MergeInto(Statement& statement, const plan::Merge& command) {
  WriteTarget table = TargetOf(statement, command.target);
  const spark::Resolved source = statement.analyzer.Resolve(command.source);
  const size_t old_width = table.metadata->schema().fields.size();
  if (command.evolves_schema)
    Placed(command.source.offset, [&] { EvolveForMerge(table, command, source.scope); });
  return Merge(statement, command, std::move(table)).Run(source, old_width);
}

void Run(Statement& statement, const plan::Merge& command) { MergeInto(statement, command); }

}  // namespace bergy::exec
