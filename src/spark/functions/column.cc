#include "spark/functions/column.h"

#include <string>

#include "base/error.h"

namespace bergy::spark {

Item Item::Of(const Literal& value) {
  if (value.is_null()) return {};
  if (const auto* integer = value.If<int64_t>()) return Item(*integer);
  if (const auto* text = value.If<std::string>()) return Item(*text);
  if (const auto* real = value.If<double>()) return Item(*real);
  if (const auto* truth = value.If<bool>()) return Item(int64_t{*truth ? 1 : 0});
  if (const auto* unscaled = value.If<Int128>()) return OfWide(unscaled);
  return {&value, Tag::kBoxed};
}

size_t Item::parts() const {
  if (tag() == Tag::kBoxed) return As<Literal>()->list().size();
  const auto& parts = *As<Parts>();
  return parts.children.size() * (parts.cells == nullptr ? 1 : parts.cells[size()].size);
}

Item Item::part(size_t i) const {
  if (tag() == Tag::kBoxed) return Of(As<Literal>()->list()[i]);
  const auto& parts = *As<Parts>();
  const size_t shift = parts.children.size() - 1;
  const bool is_struct = parts.cells == nullptr;
  const Column& child = parts.children[is_struct ? i : i & shift];
  return child.ItemAt(
      child.Position(is_struct ? size() : parts.cells[size()].first + (i >> shift)));
}

Int128 Column::AnyInteger(Form form, const void* values, size_t at) {
  const Item item = AnyItem(form, values, at);
  if (item.tag() == Item::Tag::kInteger || item.tag() == Item::Tag::kWide) return item.unscaled();
  throw Unsupported("a function that takes an integer was given another type");
}

double Column::AnyReal(Form form, const void* values, size_t at) {
  const Item item = AnyItem(form, values, at);
  if (item.tag() == Item::Tag::kReal) return item.real();
  return static_cast<double>(AnyInteger(form, values, at));
}

Item Column::AnyItem(Form form, const void* values, size_t at) {
  switch (form) {
    case Form::kBoolean:
    case Form::kInt8:
      return Item(int64_t{LoadAt<int8_t>(values, at)});
    case Form::kInt16:
      return Item(int64_t{LoadAt<int16_t>(values, at)});
    case Form::kInt32:
      return Item(int64_t{LoadAt<int32_t>(values, at)});
    case Form::kInt64:
      return Item(LoadAt<int64_t>(values, at));
    case Form::kInt128:
      return Item::OfWide(static_cast<const char*>(values) + at * sizeof(Int128));
    case Form::kFloat:
      return Item(double{LoadAt<float>(values, at)});
    case Form::kDouble:
      return Item(LoadAt<double>(values, at));
    case Form::kText:
      return Item(static_cast<const TextCell*>(values)[at].text());
    case Form::kBoxed:
      return Item::Of(static_cast<const Literal*>(values)[at]);
    default:
      return {*static_cast<const Parts*>(values), at};
  }
}

}  // namespace bergy::spark
