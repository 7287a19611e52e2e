// The relations that SQL has too.

#include <numeric>

#include "base/text.h"
#include "frontends/connect/decode/decoder.h"
#include "spark/parser/grouping.h"

namespace bergy::connect {
namespace {

using WireRelation = proto::Relation;

plan::Expression LongOf(int64_t value) {
  return {plan::Constant{value, spark::DataType{spark::Kind::kLong}}};
}

plan::Relation Over(Decoder& decoder, const WireRelation& input, plan::Relation::Node node) {
  return plan::Above(decoder.Relation(input), std::move(node), 0);
}

plan::Relation Over(Decoder& decoder, const WireRelation& left, const WireRelation& right,
                    plan::Relation::Node node) {
  plan::Relation both = Over(decoder, left, std::move(node));
  both.inputs.push_back(decoder.Relation(right));
  return both;
}

template <typename Join>
plan::Join JoinOf(Decoder& decoder, const Join& wire) {
  using enum plan::Join::Kind;
  // By the numbers of JoinType, whose last is a cross join.
  constexpr auto kKinds =
      std::to_array({kInner, kInner, kFull, kLeft, kRight, kAnti, kSemi, kInner});
  plan::Join join{kKinds.at(wire.join_type())};
  if (wire.has_join_condition()) join.condition = decoder.Expression(wire.join_condition());
  return join;
}

plan::Relation SetOperationOf(Decoder& decoder, const proto::SetOperation& wire) {
  using enum plan::SetOperation::Kind;
  const plan::SetOperation node{
      wire.set_op_type() == proto::SetOperation::SET_OP_TYPE_UNION    ? kUnion
      : wire.set_op_type() == proto::SetOperation::SET_OP_TYPE_EXCEPT ? kExcept
                                                                      : kIntersect,
      wire.is_all()};
  if (!wire.by_name()) return Over(decoder, wire.left_input(), wire.right_input(), node);
  if (node.kind != kUnion || !node.keeps_duplicates)
    throw Unsupported("only a union that keeps duplicates can go by name");
  return Over(decoder, wire.left_input(), wire.right_input(),
              plan::StepOf(plan::UnionByName{wire.allow_missing_columns()}));
}

plan::Relation AggregateOf(Decoder& decoder, const proto::Aggregate& wire) {
  std::vector<plan::Expression> items = decoder.Expressions(wire.grouping_expressions());
  std::vector<plan::Expression> results = decoder.Expressions(wire.aggregate_expressions());
  if (wire.group_type() == proto::Aggregate::GROUP_TYPE_PIVOT) {
    plan::Pivot pivot{std::move(results)};
    pivot.columns.push_back(decoder.Expression(wire.pivot().col()));
    for (const auto& value : wire.pivot().values()) pivot.values.push_back(decoder.Constant(value));
    pivot.keys = std::move(items);
    return Over(decoder, wire.input(), std::move(pivot));
  }
  plan::Grouping grouping;
  spark::GroupingSets each;
  for (const plan::Expression& key : items) {
    each.push_back({grouping.keys.size()});
    // Without its alias, a number would be a position.
    const bool is_named =
        key.If<plan::Alias>() != nullptr && key.children[0].If<plan::Constant>() == nullptr;
    grouping.keys.push_back(is_named ? key.children[0] : key);
  }
  if (wire.group_type() == proto::Aggregate::GROUP_TYPE_ROLLUP) grouping.sets = spark::Rollup(each);
  if (wire.group_type() == proto::Aggregate::GROUP_TYPE_CUBE) grouping.sets = spark::Cube(each);
  if (!wire.grouping_sets().empty()) grouping.listed = std::exchange(grouping.keys, {});
  for (const auto& set : wire.grouping_sets()) {
    std::vector<size_t>& places = grouping.sets.emplace_back();
    for (const proto::Expression& key : set.grouping_set()) {
      places.push_back(grouping.keys.size());
      grouping.keys.push_back(decoder.Expression(key));
    }
  }
  std::ranges::move(results, std::back_inserter(items));
  return Over(decoder, wire.input(), plan::Select{std::move(items), std::move(grouping), {}, true});
}

// Only the count of partitions matters here, for the files that a write makes.
plan::Relation Repartitioned(plan::Relation input, int64_t count) {
  if (count < 1) throw Invalid("there cannot be {} partitions", count);
  return plan::Above(std::move(input), plan::Repartition{count}, 0);
}

plan::Relation ClusteredOf(Decoder& decoder, const proto::RepartitionByExpression& wire) {
  plan::Clustered step;
  for (const proto::Expression& key : wire.partition_exprs()) {
    step.keys.push_back(decoder.Expression(key.has_sort_order() ? key.sort_order().child()
                                           : key.has_direct_shuffle_partition_id()
                                               ? key.direct_shuffle_partition_id().child()
                                               : key));
  }
  plan::Relation rows = Over(decoder, wire.input(), plan::StepOf(std::move(step)));
  return wire.has_num_partitions() ? Repartitioned(std::move(rows), wire.num_partitions()) : rows;
}

plan::Relation HintOf(Decoder& decoder, const proto::Hint& hint) {
  plan::Relation rows = decoder.Relation(hint.input());
  const bool has_count = !hint.parameters().empty() && hint.parameters(0).literal().has_integer();
  if (has_count && EqualsIgnoreCase(hint.name(), "repartition"))
    return Repartitioned(std::move(rows), hint.parameters(0).literal().integer());
  return rows;
}

plan::Relation RowsOf(plan::LocalRows rows) {
  return plan::Above({plan::OneRow{}}, plan::StepOf(std::move(rows)), 0);
}

}  // namespace

plan::Relation Decoder::Relation(const WireRelation& relation) {
  plan::Relation rows = Uncached(relation);
  if (const CachedFrame* cached = holdings.FindCached(relation))
    rows = plan::Above(std::move(rows), plan::StepOf(plan::Kept{cached->rows}), 0);
  if (relation.common().has_plan_id()) {
    const plan::FrameId frame{relation.common().plan_id()};
    // A hint, for one, is another DataFrame of the same rows.
    if (rows.frame && rows.frame != frame)
      rows = plan::Above(std::move(rows), plan::WithWindows{}, 0);
    rows.frame = frame;
  }
  if (rows.offset == 0) rows.offset = Place();
  return rows;
}

plan::Relation Decoder::Uncached(const WireRelation& relation) {
  switch (relation.rel_type_case()) {
    case WireRelation::kRead:
      return DecodeRead(*this, relation.read());
    case WireRelation::kCatalog:
      return DecodeCatalog(*this, relation);
    case WireRelation::kLocalRelation:
      return RowsOf(DecodeRows(relation.local_relation()));
    case WireRelation::kChunkedCachedLocalRelation:
      return RowsOf(DecodeRows(holdings, relation.chunked_cached_local_relation()));
    case WireRelation::kCachedRemoteRelation: {
      const auto found = holdings.checkpoints.find(relation.cached_remote_relation().relation_id());
      if (found == holdings.checkpoints.end())
        throw NotFound("this session has no such checkpoint");
      return RowsOf(found->second);
    }
    case WireRelation::kRange: {
      const proto::Range& range = relation.range();
      return {plan::TableFunction{
          "range",
          plan::Operands(LongOf(range.start()), LongOf(range.end()), LongOf(range.step()))}};
    }
    case WireRelation::kUnresolvedTableValuedFunction: {
      const auto& call = relation.unresolved_table_valued_function();
      if (call.function_name().empty()) throw Invalid("a table function has no name");
      const std::string name = Lower(call.function_name());
      return {plan::TableFunction{name, Expressions(call.arguments())}};
    }
    case WireRelation::kWithRelations:
      if (const auto& with = relation.with_relations(); !with.root().has_sql()) {
        for (const WireRelation& each : with.references())
          references_[each.common().plan_id()] = &each;
        return Relation(with.root());
      }
      [[fallthrough]];
    case WireRelation::kSql: {
      plan::Statement parsed = Sql(relation);
      if (auto* query = std::get_if<plan::Relation>(&parsed.command)) return std::move(*query);
      throw Unsupported("{} is not supported within a DataFrame", parsed.opening);
    }
    case WireRelation::kProject: {
      const proto::Project& project = relation.project();
      plan::Select select{.items = Expressions(project.expressions()), .is_of_frame = true};
      if (!project.has_input()) return plan::Above({plan::OneRow{}}, std::move(select), 0);
      return Over(*this, project.input(), std::move(select));
    }
    case WireRelation::kFilter:
      return Over(*this, relation.filter().input(),
                  plan::Filter{Expression(relation.filter().condition())});
    case WireRelation::kJoin: {
      plan::Join join = JoinOf(*this, relation.join());
      for (const std::string& key : relation.join().using_columns()) join.keys.push_back({{key}});
      return Over(*this, relation.join().left(), relation.join().right(), std::move(join));
    }
    case WireRelation::kLateralJoin: {
      plan::Join join = JoinOf(*this, relation.lateral_join());
      join.is_lateral = true;
      return Over(*this, relation.lateral_join().left(), relation.lateral_join().right(),
                  std::move(join));
    }
    case WireRelation::kSetOp:
      return SetOperationOf(*this, relation.set_op());
    case WireRelation::kAggregate:
      return AggregateOf(*this, relation.aggregate());
    case WireRelation::kSort:
      if (relation.sort().order().empty()) throw Invalid("a sort has no keys");
      return Over(*this, relation.sort().input(), plan::Sort{Order(relation.sort().order())});
    case WireRelation::kLimit:
      return Over(*this, relation.limit().input(), plan::Limit{LongOf(relation.limit().limit())});
    case WireRelation::kOffset:
      return Over(*this, relation.offset().input(),
                  plan::Limit{.skipped = LongOf(relation.offset().offset())});
    case WireRelation::kSubqueryAlias:
      return Over(*this, relation.subquery_alias().input(),
                  plan::Renamed{relation.subquery_alias().alias()});
    case WireRelation::kToDf: {
      const auto& names = relation.to_df().column_names();
      return Over(*this, relation.to_df().input(),
                  plan::Renamed{.columns = {names.begin(), names.end()}});
    }
    case WireRelation::kRepartition: {
      // Without a shuffle, partitions only get fewer.
      const proto::Repartition& wire = relation.repartition();
      return Repartitioned(Relation(wire.input()), wire.shuffle()
                                                       ? wire.num_partitions()
                                                       : std::min(wire.num_partitions(), 1));
    }
    case WireRelation::kRepartitionByExpression:
      return ClusteredOf(*this, relation.repartition_by_expression());
    case WireRelation::kHint:
      return HintOf(*this, relation.hint());
    case WireRelation::kWithWatermark:
      return Relation(relation.with_watermark().input());
    default:
      if (std::optional<plan::Relation> step = DecodeStep(*this, relation)) return *std::move(step);
      if (std::optional<plan::Relation> rows = DecodePython(*this, relation))
        return *std::move(rows);
      throw Refused(relation, relation.rel_type_case());
  }
}

}  // namespace bergy::connect
