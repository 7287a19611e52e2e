#include "spark/functions/aggregates/accumulator.h"
#include "support.h"

namespace bergy::spark {
namespace {

using enum DataType::Kind;

struct Value {
  DataType type;
  Literal literal;
};

std::pair<const Function&, Call> Bound(const std::string& name, const std::vector<Value>& values) {
  std::vector<Argument> arguments;
  Call call;
  for (const Value& value : values) {
    arguments.push_back({value.type, 0, [&](const DataType& /*type*/) { return value.literal; }});
    call.values.push_back(value.literal);
  }
  const Binding binding = Bind(name, arguments);
  call.types = binding.types;
  call.result = binding.result;
  return {FunctionAt(binding.function), call};
}

Value Apply(const std::string& name, const std::vector<Value>& values) {
  auto [function, call] = Bound(name, values);
  return {call.result, Run(function, call)};
}

Value SketchOf(const std::string& name, int64_t rows, int32_t size) {
  auto [function, call] = Bound(name, {{{kLong}}, {{kInt}, size}});
  const std::unique_ptr<Accumulator> sketch = function.accumulate(call);
  for (int64_t row = 0; row < rows; ++row) {
    const Literal value = row * row % 997;
    const Column column{Form::kBoxed, &value};
    sketch->Add(call, {&column, 1}, 0, 1, false);
  }
  return {call.result, sketch->Result(call)};
}

// `use` must give a result or say that the sketch is invalid, whatever is wrong with its bytes.
void UseDamaged(const std::string& sound, const std::function<void(const std::string&)>& use) {
  ASSERT_NO_THROW(use(sound));
  const auto is_refused = [&](const std::string& bytes) {
    try {
      use(bytes);
      return false;
    } catch (const Error& error) {
      EXPECT_EQ(error.code(), ErrorCode::kInvalid) << error.what();
      return true;
    }
  };
  EXPECT_TRUE(is_refused(sound.substr(0, sound.size() - 1)));
  for (size_t at = 0; at < std::min<size_t>(sound.size(), 64); ++at) {
    EXPECT_TRUE(is_refused(sound.substr(0, at))) << at;
    for (const int change : {1, 2, 4, 8, 16, 32, 64, 128, 255}) {
      std::string bytes = sound;
      bytes[at] = static_cast<char>(bytes[at] ^ change);
      is_refused(bytes);
    }
  }
}

constexpr auto kRowCounts = std::to_array<int64_t>({0, 1, 5, 12, 500});

void MergeDamaged(const char* aggregate, int32_t size, const char* merge,
                  const std::function<void(const Value&)>& ask) {
  const Value other = SketchOf(aggregate, 100, size);
  for (const int64_t rows : kRowCounts) {
    SCOPED_TRACE(rows);
    UseDamaged(SketchOf(aggregate, rows, size).literal.bytes(), [&](const std::string& bytes) {
      ask(Apply(merge, {{{kBinary}, bytes}, other}));
      ask(Apply(merge, {other, {{kBinary}, bytes}}));
    });
  }
}

TEST(DamagedSketches, Hll) {
  MergeDamaged("hll_sketch_agg", 8, "hll_union",
               [](const Value& sketch) { Apply("hll_sketch_estimate", {sketch}); });
}

TEST(DamagedSketches, Theta) {
  for (const char* merge : {"theta_union", "theta_intersection", "theta_difference"}) {
    MergeDamaged("theta_sketch_agg", 5, merge,
                 [](const Value& sketch) { Apply("theta_sketch_estimate", {sketch}); });
  }
}

TEST(DamagedSketches, Kll) {
  MergeDamaged("kll_sketch_agg_bigint", 8, "kll_sketch_merge_bigint", [](const Value& sketch) {
    Apply("kll_sketch_get_quantile_bigint", {sketch, {{kDouble}, 0.5}});
  });
}

TEST(DamagedSketches, FrequentItems) {
  for (const int64_t rows : kRowCounts) {
    const Value state = SketchOf("approx_top_k_accumulate", rows, 5);
    Literal::List fields = state.literal.list();
    UseDamaged(state.literal.list()[0].bytes(), [&](const std::string& bytes) {
      fields[0] = bytes;
      Apply("approx_top_k_estimate", {{state.type, Literal(fields)}});
    });
  }
}

}  // namespace
}  // namespace bergy::spark
