#include "spark/types/order.h"

#include <algorithm>

namespace bergy::spark {
namespace {

void AppendSigned(Int128 value, size_t size, std::string& key) {
  key += BigEndianBytes(value, size);
  key[key.size() - size] ^= '\x80';
}

// A list ends with 0, so that it comes before any that it starts.
void AppendKey(const Literal& value, std::string& key) {
  key += value.is_null() ? '\1' : '\2';
  if (const auto* flag = value.If<bool>()) {
    key += static_cast<char>(*flag);
  } else if (const auto* integer = value.If<int64_t>()) {
    AppendSigned(*integer, sizeof(int64_t), key);
  } else if (const auto* real = value.If<double>()) {
    AppendSigned(TotalOrderKey(*real + 0.0), sizeof(int64_t), key);
  } else if (const auto* unscaled = value.If<Int128>()) {
    AppendSigned(*unscaled, sizeof(Int128), key);
  } else if (const auto* bytes = value.If<std::string>()) {
    for (const char byte : *bytes) {
      key += byte;
      if (byte == '\0') key += '\1';
    }
    key.append(2, '\0');
  } else if (const auto* items = value.If<Literal::List>()) {
    for (const Literal& item : *items) AppendKey(item, key);
    key += '\0';
  }
}

}  // namespace

std::strong_ordering Compare(const Literal& a, const Literal& b) {
  if (a.is_null() || b.is_null()) return b.is_null() <=> a.is_null();
  if (a.If<Literal::List>() == nullptr) return CompareAsSql(a, b);
  return std::lexicographical_compare_three_way(a.list().begin(), a.list().end(), b.list().begin(),
                                                b.list().end(), Compare);
}

std::string OrderKey(const Literal& value) {
  std::string key;
  AppendKey(value, key);
  return key;
}

}  // namespace bergy::spark
