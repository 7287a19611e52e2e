// A select list, with its GROUP BY and HAVING. Rows are grouped, then filtered by HAVING, then
// multiplied by generators, and then seen by window functions.

#include <algorithm>
#include <set>

#include "spark/analyzer/aggregation.h"
#include "spark/analyzer/expressions.h"
#include "spark/analyzer/functions/generators.h"
#include "spark/analyzer/functions/time_windows.h"
#include "spark/analyzer/placement.h"
#include "spark/analyzer/relations/relations.h"
#include "spark/analyzer/row_order.h"
#include "spark/types/stored_view.h"
#include "spark/types/table_types.h"
#include "spark/types/type_json.h"

namespace bergy::spark {
namespace {

using bound::ColumnId;
using plan::Expression;

// One column of the result.
struct Output {
  bound::Column column;
  Expr value;  // null for that of a generator
  size_t offset = 0;
  std::vector<bound::Summary> windows;
  std::vector<size_t> needs;  // the earlier outputs that it names by their aliases
  size_t level = 0;           // more than that of any of those
  bool is_late = false;       // it depends on a window or a generator
  bool is_made = false;
};

class Selector {
 public:
  Selector(Analyzer& analyzer, const plan::Select& select, Resolved input)
      : analyzer_(analyzer),
        select_(select),
        rows_(std::move(input.rows)),
        input_(std::move(input.scope)),
        below_(std::move(input.selection)) {}

  // `start` is from before the input.
  Resolved Run(const Checkpoint& start) {
    const Checkpoint items(analyzer_);
    for (const Expression& item : select_.items) {
      if (item.If<plan::Star>() == nullptr) {
        Add(item);
        continue;
      }
      for (const Expression& each : ExpandStar(analyzer_, item, {"SELECT", &input_})) Add(each);
    }
    if (outputs_.empty() && analyzer_.outer.empty() && !select_.is_of_frame)
      throw Invalid("the select list has no columns");
    std::vector<std::vector<size_t>> sets;
    if (select_.grouping) sets = AddKeys(*select_.grouping);
    const bool aggregates = select_.grouping || select_.having || !aggregation_->empty();
    if (aggregates) items.RefuseOuterColumns("GROUP BY, or in a select list that aggregates");
    const bool has_window =
        std::ranges::any_of(outputs_, [](const Output& each) { return !each.windows.empty(); });
    if (aggregates || has_window) start.RefuseRecurrence("below an aggregate or a window function");
    if (unnests_ && (has_window || generators_.size() > 1)) throw BadUnnest();
    const Expr having = select_.having ? Having(*select_.having) : nullptr;
    const bool is_covered = has_window || !generators_.empty() || (having && UsesHidden(having));
    if (aggregates) Aggregate(std::move(sets));
    if (having) Keep(Placed(select_.having->offset, [&] { return aggregation_->Lift(having); }));
    for (Generator& generator : generators_) {
      Make(Needs(generator.items));
      rows_ = generator.Apply(rows_);
    }
    std::vector<size_t> all(outputs_.size());
    for (size_t i = 0; i < all.size(); ++i) all[i] = i;
    Make(all);
    return Result(is_covered);
  }

 private:
  Site ItemSite(std::vector<bound::Summary>* windows) {
    return {"SELECT", &input_, &aliases_, Site::Order::kColumnsFirst, aggregation_.get(), windows};
  }

  // Unlike WHERE, it takes a number too.
  Expr Having(const Expression& written) {
    const Expr value = analyzer_.Value(
        written, {"HAVING", &input_, &computed_, Site::Order::kKeysFirst, aggregation_.get()});
    return Placed(written.offset, [&] {
      return value->type.is_numeric() ? bound::Cast(value, {Kind::kBoolean})
                                      : bound::AsCondition(value);
    });
  }

  std::vector<bound::Item> Items() const {
    std::vector<bound::Item> items;
    for (const Output& output : outputs_) {
      if (output.value) items.push_back({output.column, output.value});
    }
    return items;
  }

  // Whether it needs a key or an aggregate that the select list lacks.
  bool UsesHidden(const Expr& having) {
    const Expr rest = InTermsOf(Items(), having);
    bool uses = aggregation_->UsesResult(rest);
    bound::ForEachColumn(rest, [&](ColumnId id) {
      uses = uses || (IsInput(id) && std::ranges::none_of(outputs_, [&](const Output& each) {
                        return each.column.id == id;
                      }));
    });
    return uses;
  }

  std::vector<size_t> Needs(const Expr& value) const {
    std::vector<size_t> needs;
    bound::ForEachColumn(value, [&](ColumnId id) {
      if (const auto found = places_.find(id); found != places_.end())
        needs.push_back(found->second);
    });
    return needs;
  }

  void Push(Output output, bool has_alias) {
    if (has_alias) aliases_.Add({output.column});
    if (!output.is_made || output.is_late) {
      computed_.Add({output.column});
      if (first_computed_.Find({&output.column.name, 1}).found.empty())
        first_computed_.Add({output.column});
      places_[output.column.id] = outputs_.size();
    }
    outputs_.push_back(std::move(output));
  }

  void Add(const Expression& item) {
    const auto* alias = item.If<plan::Alias>();
    const Expression& written = alias != nullptr ? item.children[0] : item;
    const auto* call = written.If<plan::Call>();
    const bool unnests = in_stored_view && call != nullptr && call->name == "unnest";
    if (unnests || IsGenerator(written)) {
      Generator& generator = generators_.emplace_back(AnalyzeGenerator(
          analyzer_,
          unnests ? plan::Function("explode", written.children, written.offset) : written,
          ItemSite(nullptr)));
      if (unnests && generator.columns[0].id != generator.item.id) throw BadUnnest();
      if (unnests) generator.Rename({ResultName(analyzer_, written)});
      unnests_ = unnests_ || unnests;
      if (alias != nullptr) Placed(item.offset, [&] { generator.Rename(alias->names); });
      for (const bound::Column& column : generator.columns)
        Push({.column = column, .offset = item.offset, .is_late = true, .is_made = true}, true);
      return;
    }
    Output output{.offset = item.offset};
    const size_t outer_uses = analyzer_.outer_uses.size();
    output.value = analyzer_.Value(item, ItemSite(&output.windows));
    output.needs = Needs(output.value);
    for (bound::Summary& window : output.windows)
      window.ForEachOperand([&](const Expr& operand) {
        std::ranges::copy(Needs(operand), std::back_inserter(output.needs));
      });
    output.is_late = !output.windows.empty();
    for (const size_t need : output.needs) {
      output.level = std::max(output.level, outputs_[need].level + 1);
      output.is_late = output.is_late || outputs_[need].is_late;
    }
    std::string name = alias != nullptr ? alias->names[0] : ResultName(analyzer_, written);
    // A column of the input that is given no other name stays itself.
    const auto* column = output.value->If<bound::Reference>();
    output.is_made = column != nullptr &&
                     (item.If<plan::Column>() != nullptr || item.If<plan::Known>() != nullptr) &&
                     output.needs.empty() && analyzer_.outer_uses.size() == outer_uses &&
                     IsInput(column->id);
    output.column = output.is_made ? bound::Column{column->id, std::move(name), output.value->type}
                                   : bound::NewColumn(std::move(name), output.value->type);
    if (column == nullptr && output.value->If<bound::Member>() == nullptr)
      output.column.type.metadata.clear();
    if (alias != nullptr && alias->metadata) SetMetadata(output.column.type, *alias->metadata);
    const bool is_field = column == nullptr && item.If<plan::Column>() != nullptr;
    Push(std::move(output), alias != nullptr || is_field);
  }

  bool IsInput(ColumnId id) {
    if (qualifiers_.empty()) {
      for (const Attribute& each : input_.all())
        qualifiers_.emplace(each.column.id, &each.qualifier);
    }
    return qualifiers_.contains(id);
  }

  // With the aliases that it names spelled out.
  Expr Inlined(const Expr& value) const {
    return bound::Substitute(value, [&](const Expr& part) -> Expr {
      const auto* column = part->If<bound::Reference>();
      const auto found = column != nullptr ? places_.find(column->id) : places_.end();
      return found == places_.end() ? nullptr : KeyOf(outputs_[found->second]);
    });
  }

  Expr KeyOf(const Output& output) const {
    if (output.is_late)
      throw Invalid("GROUP BY cannot contain window functions or generators")
          .As("UNSUPPORTED_EXPR_FOR_OPERATOR");
    Expr key = Inlined(output.value);
    if (!output.needs.empty() && !aggregation_->UsesResult(key)) {
      RefuseLikeSpark(
          Unsupported("GROUP BY is not supported for a result that uses the alias of another")
              .As("UNSUPPORTED_FEATURE.LATERAL_COLUMN_ALIAS_IN_GROUP_BY"));
    }
    return key;
  }

  Expr Key(const Expression& written) {
    const auto* constant = written.If<plan::Constant>();
    const bool is_place = constant != nullptr && constant->type.kind == Kind::kInt;
    if (is_place &&
        (constant->value.integer() < 1 || constant->value.integer() > std::ssize(outputs_))) {
      throw Invalid("GROUP BY {} is not in the select list, which has {} columns",
                    constant->value.integer(), outputs_.size())
          .As("GROUP_BY_POS_OUT_OF_RANGE");
    }
    if (is_place && std::ranges::any_of(select_.items, &Expression::If<plan::Star>)) {
      RefuseLikeSpark(
          Invalid("GROUP BY takes no position if the select list has a *").As("STAR_GROUP_BY_POS"));
    }
    Aggregation refused;
    Expr key = is_place ? KeyOf(outputs_[constant->value.integer() - 1])
                        : Inlined(analyzer_.Value(written, {"GROUP BY", &input_, &first_computed_,
                                                            Site::Order::kColumnsFirst, &refused}));
    if (!refused.empty() || aggregation_->UsesResult(key))
      throw Invalid("GROUP BY cannot contain aggregates")
          .As(is_place ? "GROUP_BY_POS_AGGREGATE" : "GROUP_BY_AGGREGATE");
    if (Holds(key->type, Kind::kVariant))
      RefuseLikeSpark(Invalid("values of type {} cannot be grouped", ToString(key->type))
                          .As("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE"));
    return key;
  }

  std::vector<std::vector<size_t>> AddKeys(const plan::Grouping& grouping) {
    const std::vector<std::string> all = {"all"};
    if (grouping.keys.size() == 1 && grouping.keys[0].IsWord("all") &&
        input_.Find(all).found.empty() && computed_.Find(all).found.empty()) {
      for (const Output& output : outputs_) {
        if (output.is_late) continue;
        if (const Expr key = KeyOf(output); !aggregation_->UsesResult(key))
          aggregation_->AddKey(key);
      }
      return {};
    }
    const auto add = [&](const Expression& written) {
      const Expr key = Placed(written.offset, [&] { return Key(written); });
      return aggregation_->AddKey(key, std::ranges::count(outputs_, key, &Output::value) > 0);
    };
    std::ranges::for_each(grouping.listed, add);
    std::vector<size_t> places(grouping.keys.size());
    std::ranges::transform(grouping.keys, places.begin(), add);
    std::vector<std::vector<size_t>> sets = grouping.sets;
    for (std::vector<size_t>& set : sets) {
      for (size_t& key : set) key = places[key];
    }
    return sets;
  }

  void Aggregate(std::vector<std::vector<size_t>> sets) {
    rows_ = aggregation_->Apply(rows_, input_, std::move(sets));
    const auto lift = [&](Expr& value) { value = aggregation_->Lift(value); };
    for (Generator& generator : generators_) lift(generator.items);
    for (Output& output : outputs_) {
      if (!output.value) continue;
      Placed(output.offset, [&] {
        lift(output.value);
        for (bound::Summary& window : output.windows) window.ForEachOperand(lift);
      });
      AllowNullsOf(output.value->type, output.column.type);
      for (const size_t need : output.needs) {
        if (outputs_[need].column.type.nullable)
          output.column.type = AsNullable(output.column.type);
      }
    }
  }

  // Only what the condition needs is computed before it, since the rest may fail for other rows.
  void Keep(const Expr& having) {
    const std::vector<size_t> needs = Needs(having);
    if (std::ranges::any_of(needs, [&](size_t need) { return outputs_[need].is_late; }))
      throw Invalid("HAVING cannot contain window functions or generators")
          .As("UNSUPPORTED_EXPR_FOR_OPERATOR")
          .At(select_.having->offset);
    Make(needs);
    rows_ = bound::Where(rows_, having);
  }

  // Computes these outputs, and first those that they need.
  void Make(std::vector<size_t> wanted) {
    std::map<size_t, std::pair<bound::Window, bound::Project>> levels;
    for (size_t i = 0; i < wanted.size(); ++i) {
      Output& output = outputs_[wanted[i]];
      if (std::exchange(output.is_made, true)) continue;
      wanted.insert(wanted.end(), output.needs.begin(), output.needs.end());
      auto& [window, project] = levels[output.level];
      std::ranges::move(output.windows, std::back_inserter(window.calls));
      project.items.push_back({output.column, output.value});
    }
    for (auto& [level, steps] : levels) {
      rows_ = WithWindow(rows_, std::move(steps.first));
      rows_ = bound::MakeRelation(std::move(steps.second), {rows_});
    }
  }

  // A DataFrame's metadata columns outlast a select. Its filter or sort may also use what any
  // of the selects just below it has dropped.
  void PassHidden(Scope& result) {
    std::set<ColumnId> shown;
    for (const Attribute& each : result.all()) shown.insert(each.column.id);
    for (const Attribute& each : input_.all()) {
      if (each.role != Attribute::Role::kShown && !shown.contains(each.column.id)) result.Add(each);
    }
    if (!below_ || !below_->is_of_frame || below_->aggregation || below_->is_distinct) return;
    std::vector<Attribute> dropped;
    for (const Attribute& each : below_->input.all()) {
      if (IsInput(each.column.id)) continue;
      const bool is_shadowed = !input_.Find({&each.column.name, 1}).found.empty();
      if (is_shadowed && each.role == Attribute::Role::kJoinKey) continue;
      dropped.push_back(each);
      if (is_shadowed) dropped.back().role = Attribute::Role::kJoinKey;
    }
    for (Attribute& each : dropped) input_.Add(std::move(each));
  }

  Resolved Result(bool is_covered) {
    auto selection = std::make_shared<Selection>();
    Resolved result{rows_, {}, selection};
    for (const Output& output : outputs_) {
      const auto own = qualifiers_.find(output.column.id);
      result.scope.Add(
          {output.column, own == qualifiers_.end() ? std::vector<std::string>() : *own->second});
    }
    if (select_.is_of_frame && !aggregation_->is_applied()) PassHidden(result.scope);
    selection->is_of_frame = select_.is_of_frame;
    selection->items = Items();
    selection->is_covered = is_covered;
    selection->unnests = unnests_;
    selection->input = std::move(input_);
    if (aggregation_->is_applied()) selection->aggregation = aggregation_;
    return result;
  }

  Analyzer& analyzer_;
  const plan::Select& select_;
  bound::Rel rows_;
  Scope input_;
  std::shared_ptr<const Selection> below_;  // if the input is a select list too
  std::unordered_map<ColumnId, const std::vector<std::string>*> qualifiers_;  // of the input
  std::shared_ptr<Aggregation> aggregation_ = std::make_shared<Aggregation>();
  std::vector<Output> outputs_;
  std::unordered_map<ColumnId, size_t> places_;  // of the outputs that are not the input's
  Scope aliases_;
  Scope computed_;        // also those that have the name of their expression
  Scope first_computed_;  // of each name
  std::vector<Generator> generators_;
  bool unnests_ = false;
};

}  // namespace

Error BadUnnest() {
  return Unsupported("unnest is supported only for an array, with no window or other generator")
      .WithHint("use explode");
}

Resolved Analyze(Analyzer& analyzer, const plan::Select& node, Inputs inputs) {
  const Checkpoint start(analyzer);
  Resolved input = analyzer.Resolve(inputs[0]);
  const std::optional<plan::Select> windowed = WithTimeWindow(analyzer, node, input);
  return Selector(analyzer, windowed ? *windowed : node, std::move(input)).Run(start);
}

}  // namespace bergy::spark
