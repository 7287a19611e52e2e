// Functions in Python, and the relations that apply them.

#include <algorithm>

#include "exec/session/functions.h"
#include "frontends/connect/decode/decoder.h"
#include "frontends/connect/python/pool.h"

namespace bergy::connect {
namespace {

using Inline = proto::CommonInlineUserDefinedFunction;
using InlineTable = proto::CommonInlineUserDefinedTableFunction;
using Code = std::shared_ptr<const spark::PythonFunction>;
using Calling = spark::PythonFunction::Kind;

// No other function has it, so nothing takes such a call for one that is built in.
constexpr const char* kInlineName = "a Python function";

Calling KindOf(int eval_type) {
  using enum spark::PythonFunction::Kind;
  static const std::map<int, Calling> kinds = {
      {100, kRowByRow},  {101, kRowByRow},  {200, kBatch},     {250, kBatch},     {204, kIterator},
      {251, kIterator},  {202, kAggregate}, {252, kAggregate}, {201, kTransform}, {205, kTransform},
      {206, kTransform}, {207, kTransform}, {209, kTransform}, {210, kTransform}, {215, kTransform},
      {216, kTransform}, {300, kTable},     {301, kTable},     {302, kTable}};
  const auto found = kinds.find(eval_type);
  if (found != kinds.end()) return found->second;
  throw Unsupported("Python functions of evaluation type {} are not supported", eval_type)
      .WithHint("those that keep state are for Structured Streaming");
}

template <typename Call, typename Python>
Code CodeOf(Decoder& decoder, const Call& call, const Python& python,
            std::optional<spark::DataType> result) {
  std::shared_ptr<PythonPool>& pool = decoder.holdings.python;
  if (!pool) {
    pool = std::make_shared<PythonPool>();
    pool->Follow(decoder.statement.session, decoder.holdings.artifacts.folder());
  }
  const Calling kind = KindOf(python.eval_type());
  if ((kind == Calling::kTable) != std::is_same_v<Call, InlineTable>)
    throw Invalid("function {} has the wrong evaluation type", call.function_name());
  return pool->Shared({call.function_name(), kind, python.eval_type(),
                       std::make_shared<std::string>(python.command()), python.python_ver(),
                       std::move(result), call.deterministic(), pool});
}

Code CodeOf(Decoder& decoder, const Inline& call) {
  if (!call.has_python_udf())
    throw Unsupported("function {} is not supported, since it needs a JVM", call.function_name());
  return CodeOf(decoder, call, call.python_udf(), TypeOf(call.python_udf().output_type()));
}

Code CodeOf(Decoder& decoder, const InlineTable& call) {
  const proto::PythonUDTF& python = call.python_udtf();
  return CodeOf(
      decoder, call, python,
      python.has_return_type() ? std::optional(TypeOf(python.return_type())) : std::nullopt);
}

plan::Relation Transformed(Decoder& decoder, const proto::Relation& input, const Inline& call,
                           std::vector<std::vector<plan::Expression>> keys) {
  plan::PythonTransform step{CodeOf(decoder, call), std::move(keys)};
  if (step.function->kind != Calling::kTransform)
    throw Invalid("function {} does not transform rows", call.function_name());
  return plan::Above(decoder.Relation(input), plan::StepOf(std::move(step)), 0);
}

}  // namespace

plan::Expression DecodePython(Decoder& decoder, const Inline& call) {
  return {plan::Call{.name = kInlineName, .python = CodeOf(decoder, call)},
          decoder.Expressions(call.arguments())};
}

std::optional<plan::Relation> DecodePython(Decoder& decoder, const proto::Relation& relation) {
  switch (relation.rel_type_case()) {
    case proto::Relation::kCommonInlineUserDefinedTableFunction: {
      const InlineTable& call = relation.common_inline_user_defined_table_function();
      return plan::Relation{plan::TableFunction{kInlineName, decoder.Expressions(call.arguments()),
                                                CodeOf(decoder, call)}};
    }
    case proto::Relation::kMapPartitions: {
      const proto::MapPartitions& map = relation.map_partitions();
      plan::Relation rows = Transformed(decoder, map.input(), map.func(), {});
      // A barrier stage's tasks must all run at once, so it has just one.
      if (map.is_barrier())
        rows.inputs[0] = plan::Above(std::move(rows.inputs[0]), plan::Repartition{1}, 0);
      return rows;
    }
    case proto::Relation::kGroupMap: {
      const proto::GroupMap& map = relation.group_map();
      return Transformed(decoder, map.input(), map.func(),
                         {decoder.Expressions(map.grouping_expressions())});
    }
    case proto::Relation::kCoGroupMap: {
      const proto::CoGroupMap& map = relation.co_group_map();
      plan::Relation both = Transformed(decoder, map.input(), map.func(),
                                        {decoder.Expressions(map.input_grouping_expressions()),
                                         decoder.Expressions(map.other_grouping_expressions())});
      both.inputs.push_back(decoder.Relation(map.other()));
      return both;
    }
    default:
      return std::nullopt;
  }
}

void RegisterPython(Decoder& decoder, const proto::Command& command) {
  exec::RegisterFunction(decoder.statement.session,
                         command.has_register_function()
                             ? CodeOf(decoder, command.register_function())
                             : CodeOf(decoder, command.register_table_function()));
}

}  // namespace bergy::connect
