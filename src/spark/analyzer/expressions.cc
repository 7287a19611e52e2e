#include "spark/analyzer/expressions.h"

#include "base/overloaded.h"
#include "spark/analyzer/placement.h"
#include "spark/types/stored_view.h"

namespace bergy::spark {
namespace {

Expr AnalyzeSubscript(Analyzer& analyzer, const Expr& value, const Expr& key) {
  const DataType* inner = &value->type;
  if (inner->kind == Kind::kArray && key->type.kind == Kind::kString)
    inner = inner->children.data();
  if (inner->kind == Kind::kStruct) {
    const Literal name =
        key->type.kind == Kind::kString && key->is_constant ? analyzer.Evaluate(key) : Literal();
    if (!name.is_null()) return FieldNamed(analyzer, value, name.bytes());
    throw Invalid("a field of a struct is named by a constant string")
        .As("INVALID_EXTRACT_FIELD_TYPE");
  }
  if (!value->type.is_nested()) {
    throw Invalid("a value of type {} has no fields or items", ToString(value->type))
        .As("INVALID_EXTRACT_BASE_FIELD_TYPE");
  }
  if (value->type.kind == Kind::kArray && !key->type.is_integral() &&
      key->type.kind != Kind::kNull) {
    RefuseLikeSpark(Invalid("the index of an array must be an integer, not {}", ToString(key->type))
                        .As("DATATYPE_MISMATCH.UNEXPECTED_INPUT_TYPE"));
  }
  return analyzer.Call("_subscript", {value, key});
}

// A result that has no fields or items gives way to a column of its name.
Expr Subscripted(Analyzer& analyzer, const plan::Expression& written, Site site) {
  Expr value = analyzer.Value(written, site);
  if (value->type.is_nested() || written.If<plan::Column>() == nullptr) return value;
  site.order = Site::Order::kColumnsFirst;
  return analyzer.Value(written, site);
}

}  // namespace

Expr Analyze(Analyzer& analyzer, const plan::Expression& expression, const Site& site) {
  const auto child = [&](size_t i) { return analyzer.Value(expression.children[i], site); };
  return std::visit(
      Overloaded{
          [&](const plan::Constant& constant) {
            DataType type = constant.type;
            type.nullable = constant.value.is_null();
            return bound::Make(bound::Constant{constant.value, true}, {}, std::move(type));
          },
          [&](const plan::TypedText& text) {
            return AnalyzeTypedText(analyzer, text, expression.offset);
          },
          [&](const plan::Column& column) {
            return AnalyzeColumn(analyzer, {column.parts, expression.offset}, site, column.frame);
          },
          [&](const plan::Call& /*call*/) { return AnalyzeCall(analyzer, expression, site); },
          [&](const plan::Cast& cast) { return AnalyzeCast(analyzer, child(0), cast); },
          [&](const plan::Subscript& /*subscript*/) {
            const Expr value = Subscripted(analyzer, expression.children[0], site);
            const Expr key = child(1);
            if (value->type.kind == Kind::kStruct ||
                (value->type.kind == Kind::kArray && key->type.kind == Kind::kString))
              analyzer.spellings[expression.offset] = ".";
            return AnalyzeSubscript(analyzer, value, key);
          },
          [&](const plan::Subquery& /*query*/) {
            return AnalyzeSubquery(analyzer, expression, site);
          },
          [&](const plan::Known& known) { return known.value; },
          [&](const plan::Alias& alias) -> Expr {
            if (alias.names.size() == 1) return child(0);
            throw Invalid("only a generator takes several names")
                .As("MULTI_ALIAS_WITHOUT_GENERATOR");
          },
          [&](const plan::Star& /*star*/) -> Expr {
            throw Invalid("* cannot be used here, in {}", site.clause)
                .As("INVALID_USAGE_OF_STAR_OR_REGEX");
          },
          [](const plan::Lambda& /*lambda*/) -> Expr {
            throw Invalid("a lambda is not supported here")
                .As("INVALID_LAMBDA_FUNCTION_CALL.NON_HIGHER_ORDER_FUNCTION");
          },
          [](const plan::NamedArgument& named) -> Expr {
            throw Unsupported("the argument {} cannot be named here", named.name)
                .As("NAMED_PARAMETERS_NOT_SUPPORTED");
          }},
      expression.node);
}

}  // namespace bergy::spark
