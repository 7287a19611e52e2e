// The relations that only DataFrames have.

#include "base/text.h"
#include "frontends/connect/decode/decoder.h"

namespace bergy::connect {
namespace {

template <typename Wire>
std::optional<int64_t> SeedOf(const Wire& wire) {
  return wire.has_seed() ? std::optional(wire.seed()) : std::nullopt;
}

std::vector<std::string> ListOf(const Repeated<std::string>& texts) {
  return {texts.begin(), texts.end()};
}

plan::WithColumns StepFor(Decoder& decoder, const proto::WithColumns& wire) {
  plan::WithColumns step;
  for (const auto& alias : wire.aliases()) step.items.push_back(decoder.Alias(alias));
  return step;
}

plan::DropColumns StepFor(Decoder& decoder, const proto::Drop& wire) {
  return {decoder.Expressions(wire.columns()), ListOf(wire.column_names())};
}

plan::RenameColumns StepFor(Decoder& /*decoder*/, const proto::WithColumnsRenamed& wire) {
  plan::RenameColumns step;
  for (const auto& each : wire.renames())
    step.renames.emplace_back(each.col_name(), each.new_col_name());
  return step;
}

plan::ToSchema StepFor(Decoder& /*decoder*/, const proto::ToSchema& wire) {
  if (!wire.schema().has_struct_()) throw Invalid("a schema must be a struct");
  return {TypeOf(wire.schema())};
}

plan::Deduplicate StepFor(Decoder& /*decoder*/, const proto::Deduplicate& wire) {
  if (wire.within_watermark()) throw Unsupported("dropDuplicatesWithinWatermark is not supported");
  if (wire.column_names().empty() && !wire.all_columns_as_keys())
    throw Invalid("dropDuplicates needs a column");
  return {ListOf(wire.column_names())};
}

plan::Tail StepFor(Decoder& /*decoder*/, const proto::Tail& wire) { return {wire.limit()}; }

plan::Draw StepFor(Decoder& /*decoder*/, const proto::Sample& wire) {
  return {wire.lower_bound(), wire.upper_bound(), wire.with_replacement(),
          wire.deterministic_order(), SeedOf(wire)};
}

plan::DrawByKey StepFor(Decoder& decoder, const proto::StatSampleBy& wire) {
  plan::DrawByKey step{decoder.Expression(wire.col()), {}, SeedOf(wire)};
  for (const auto& each : wire.fractions())
    step.fractions.emplace_back(decoder.Constant(each.stratum()), each.fraction());
  return step;
}

plan::FillNulls StepFor(Decoder& decoder, const proto::NAFill& wire) {
  plan::FillNulls step{decoder.Columns(wire.cols())};
  for (const auto& value : wire.values()) step.values.push_back(decoder.Constant(value));
  return step;
}

plan::DropNulls StepFor(Decoder& decoder, const proto::NADrop& wire) {
  plan::DropNulls step{decoder.Columns(wire.cols())};
  if (wire.has_min_non_nulls()) step.least = wire.min_non_nulls();
  return step;
}

plan::ReplaceValues StepFor(Decoder& decoder, const proto::NAReplace& wire) {
  plan::ReplaceValues step{decoder.Columns(wire.cols())};
  for (const auto& each : wire.replacements())
    step.replacements.emplace_back(decoder.Constant(each.old_value()),
                                   decoder.Constant(each.new_value()));
  return step;
}

plan::Melt StepFor(Decoder& decoder, const proto::Unpivot& wire) {
  plan::Melt step{
      decoder.Expressions(wire.ids()), {}, wire.variable_column_name(), wire.value_column_name()};
  if (wire.has_values()) step.values = decoder.Expressions(wire.values().values());
  return step;
}

plan::Transpose StepFor(Decoder& decoder, const proto::Transpose& wire) {
  if (wire.index_columns_size() > 1) throw Invalid("transpose takes one index");
  if (wire.index_columns().empty()) return {};
  return {decoder.Expression(wire.index_columns(0))};
}

plan::Summarize StepFor(Decoder& /*decoder*/, const proto::StatSummary& wire) {
  if (!wire.statistics().empty()) return {{}, ListOf(wire.statistics())};
  return {{}, {"count", "mean", "stddev", "min", "25%", "50%", "75%", "max"}};
}

plan::Summarize StepFor(Decoder& decoder, const proto::StatDescribe& wire) {
  return {decoder.Columns(wire.cols()), {"count", "mean", "stddev", "min", "max"}};
}

plan::Crosstab StepFor(Decoder& decoder, const proto::StatCrosstab& wire) {
  return {decoder.Column(wire.col1()), decoder.Column(wire.col2()),
          wire.col1() + '_' + wire.col2()};
}

plan::Covariance StepFor(Decoder& decoder, const proto::StatCov& wire) {
  return {decoder.Column(wire.col1()), decoder.Column(wire.col2())};
}

plan::Covariance StepFor(Decoder& decoder, const proto::StatCorr& wire) {
  if (wire.has_method() && wire.method() != "pearson")
    throw Unsupported("correlation by {} is not supported", wire.method());
  return {decoder.Column(wire.col1()), decoder.Column(wire.col2()), true};
}

plan::Quantiles StepFor(Decoder& decoder, const proto::StatApproxQuantile& wire) {
  return {decoder.Columns(wire.cols()), {wire.probabilities().begin(), wire.probabilities().end()}};
}

plan::FrequentItems StepFor(Decoder& decoder, const proto::StatFreqItems& wire) {
  plan::FrequentItems step{decoder.Columns(wire.cols())};
  if (wire.has_support()) step.support = wire.support();
  return step;
}

plan::Relation AsOfJoinOf(Decoder& decoder, const proto::AsOfJoin& wire) {
  using enum plan::AsOfJoin::Direction;
  const std::string kind = Lower(wire.join_type());
  if (kind != "inner" && !kind.starts_with("left"))
    throw Unsupported("an as-of join of type {} is not supported", kind);
  plan::AsOfJoin step;
  step.join.kind = kind == "inner" ? plan::Join::Kind::kInner : plan::Join::Kind::kLeft;
  if (wire.has_join_expr()) step.join.condition = decoder.Expression(wire.join_expr());
  for (const std::string& key : wire.using_columns()) step.join.keys.push_back({{key}});
  step.left_time = decoder.Expression(wire.left_as_of());
  step.right_time = decoder.Expression(wire.right_as_of());
  if (wire.has_tolerance()) step.tolerance = decoder.Expression(wire.tolerance());
  const std::string direction = Lower(wire.direction());
  if (direction != "backward" && direction != "forward" && direction != "nearest")
    throw Invalid("an as-of join cannot go {}", direction);
  step.direction = direction == "backward"  ? kBackward
                   : direction == "forward" ? kForward
                                            : kNearest;
  step.takes_equal = wire.allow_exact_matches();
  plan::Relation both =
      plan::Above(decoder.Relation(wire.left()), plan::StepOf(std::move(step)), 0);
  both.inputs.push_back(decoder.Relation(wire.right()));
  return both;
}

}  // namespace

std::optional<plan::Relation> DecodeStep(Decoder& decoder, const proto::Relation& relation) {
  using Kinds = proto::Relation;
  // The steps are made first, so that this frame stays small while the input is decoded.
  const proto::Relation* input = nullptr;
  plan::Step step;
  const auto take = [&](const auto& wire) __attribute__((noinline)) {
    input = &wire.input();
    step = plan::StepOf(StepFor(decoder, wire));
  };
  // clang-format off
  switch (relation.rel_type_case()) {
    case Kinds::kWithColumns: take(relation.with_columns()); break;
    case Kinds::kDrop: take(relation.drop()); break;
    case Kinds::kWithColumnsRenamed: take(relation.with_columns_renamed()); break;
    case Kinds::kToSchema: take(relation.to_schema()); break;
    case Kinds::kDeduplicate: take(relation.deduplicate()); break;
    case Kinds::kTail: take(relation.tail()); break;
    case Kinds::kSample: take(relation.sample()); break;
    case Kinds::kSampleBy: take(relation.sample_by()); break;
    case Kinds::kFillNa: take(relation.fill_na()); break;
    case Kinds::kDropNa: take(relation.drop_na()); break;
    case Kinds::kReplace: take(relation.replace()); break;
    case Kinds::kUnpivot: take(relation.unpivot()); break;
    case Kinds::kTranspose: take(relation.transpose()); break;
    case Kinds::kSummary: take(relation.summary()); break;
    case Kinds::kDescribe: take(relation.describe()); break;
    case Kinds::kCrosstab: take(relation.crosstab()); break;
    case Kinds::kCov: take(relation.cov()); break;
    case Kinds::kCorr: take(relation.corr()); break;
    case Kinds::kApproxQuantile: take(relation.approx_quantile()); break;
    case Kinds::kFreqItems: take(relation.freq_items()); break;
    // clang-format on
    case Kinds::kCollectMetrics: {
      const proto::CollectMetrics& wire = relation.collect_metrics();
      input = &wire.input();
      step = plan::StepOf(plan::Observe{wire.name(), plan::FrameId{relation.common().plan_id()},
                                        decoder.Expressions(wire.metrics())});
      break;
    }
    case Kinds::kAsOfJoin:
      return AsOfJoinOf(decoder, relation.as_of_join());
    default:
      return std::nullopt;
  }
  return plan::Above(decoder.Relation(*input), std::move(step), 0);
}

}  // namespace bergy::connect
