// The binary encoding of variants.

#include "iceberg/codec/variant.h"

#include "harness.h"

namespace bergy::fuzz {

std::vector<std::string> Seeds() {
  using enum Type::Kind;
  Variant list{kList};
  list.items = {{},
                {kBoolean, Literal(true)},
                {kLong, 300},
                {kDouble, 0.5},
                {kDecimal, Int128{150}, 2},
                {kDate, 19000},
                {kTimestampTz, 1},
                {kString, "short"},
                {kString, std::string(70, 'x')},
                {kBinary, "b"},
                {kUuid, std::string(16, 'u')}};
  std::vector<std::string> seeds = {EncodeVariant({kStruct, {}, 0, {list, {}}, {"b", "a"}})};
  for (const Variant& item : list.items) seeds.push_back(EncodeVariant(item));
  return seeds;
}

void Parse(std::string_view input) {
  const std::string written = EncodeVariant(DecodeVariant(input));
  Expect("a variant reads back as it was written",
         [&] { return EncodeVariant(DecodeVariant(written)) == written; });
}

}  // namespace bergy::fuzz
