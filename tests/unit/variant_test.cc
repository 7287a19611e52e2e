#include "iceberg/codec/variant.h"

#include "base/text.h"
#include "support.h"

namespace bergy {
namespace {

using Kind = Type::Kind;

Variant Number(int64_t value) { return {Kind::kLong, value}; }

// The bytes are worked out from the encoding's specification.
TEST(Variant, AnObjectIsReadFromItsBytes) {
  const std::string metadata = *FromHex("01020001026261");         // "b", "a"
  const std::string value = *FromHex("020201000002050CFE096869");  // {"a": -2, "b": "hi"}
  const Variant object = DecodeVariant(metadata, value);
  ASSERT_EQ(object.keys, (std::vector<std::string>{"a", "b"}));
  EXPECT_EQ(object.items[0].value.integer(), -2);
  EXPECT_EQ(object.items[1].value.bytes(), "hi");
  EXPECT_EQ(VariantMetadataSize(metadata + value), metadata.size());
}

TEST(Variant, OffsetsGrowWithTheValue) {
  for (const int64_t count : {0, 1, 255, 256, 70'000}) {
    Variant object{Kind::kStruct};
    for (int64_t i = count; i-- > 0;) {
      object.keys.push_back(fmt::format("{:06}", i));
      object.items.push_back(Number(i * i * i));
    }
    const Variant read = DecodeVariant(EncodeVariant(object));
    ASSERT_EQ(std::ssize(read.items), count);
    for (int64_t i = 0; i < count; ++i) ASSERT_EQ(read.items[i].value.integer(), i * i * i);
  }
}

TEST(Variant, EveryCutIsCorrupt) {
  const std::string bytes =
      EncodeVariant({.kind = Kind::kStruct, .items = {Number(1 << 20)}, .keys = {"key"}});
  for (size_t size = 0; size < bytes.size(); ++size)
    EXPECT_THROW(DecodeVariant(bytes.substr(0, size)), Error) << size;
}

TEST(Variant, AKeyCannotRepeat) {
  const Variant object{.kind = Kind::kStruct, .items = {Number(1), Number(2)}, .keys = {"k", "k"}};
  EXPECT_THROW(EncodeVariant(object), Error);
}

}  // namespace
}  // namespace bergy
