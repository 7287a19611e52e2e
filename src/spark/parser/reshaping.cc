#include <utility>

#include "spark/parser/grammar.h"

namespace bergy::spark {
namespace {

using plan::Expression;

// One column, or several in parentheses.
std::vector<Expression> ParseColumns(TokenStream& in) {
  const auto column = [&] {
    const Name name = in.DottedName("a column");
    return Expression{plan::Column{name.parts}, {}, name.offset};
  };
  return in.At("(") ? in.ParenthesizedList(column) : plan::Operands(column());
}

plan::Pivot ParsePivot(TokenStream& in) {
  const auto aliased = [&] { return ParseAliased(in); };
  in.Expect("(");
  plan::Pivot pivot{in.List(aliased)};
  in.Expect("FOR");
  pivot.columns = ParseColumns(in);
  in.Expect("IN");
  pivot.values = in.ParenthesizedList(aliased);
  in.Expect(")");
  return pivot;
}

plan::Unpivot ParseUnpivot(TokenStream& in) {
  plan::Unpivot unpivot{.keeps_nulls =
                            in.AcceptAny("INCLUDE NULLS|EXCLUDE NULLS") == "INCLUDE NULLS"};
  in.Expect("(");
  unpivot.value_names = in.At("(") ? ParseColumnNames(in) : std::vector{in.Identifier("a column")};
  in.Expect("FOR");
  unpivot.label_name = in.Identifier("a column");
  in.Expect("IN");
  unpivot.groups =
      in.ParenthesizedList([&] { return plan::Unpivot::Group{ParseColumns(in), ParseAlias(in)}; });
  in.Expect(")");
  return unpivot;
}

}  // namespace

bool ParseReshaping(TokenStream& in, plan::Relation& input) {
  const size_t start = in.offset();
  const std::optional<std::string> word = in.AcceptAny("PIVOT|UNPIVOT");
  if (word == "PIVOT") input = plan::Above(std::move(input), ParsePivot(in), start);
  if (word == "UNPIVOT") input = plan::Above(std::move(input), ParseUnpivot(in), start);
  return word.has_value();
}

}  // namespace bergy::spark
