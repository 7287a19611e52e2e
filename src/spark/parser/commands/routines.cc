// Functions, variables and EXECUTE IMMEDIATE.

#include <set>

#include "base/text.h"
#include "spark/parser/commands/commands.h"
#include "spark/parser/grammar.h"
#include "spark/parser/types.h"

namespace bergy::spark {
namespace {

using Slot = plan::CreateFunction::Slot;

// (name type [DEFAULT value] [COMMENT text], ...)
std::vector<Slot> ParseSlots(TokenStream& in, bool are_parameters) {
  if (are_parameters && in.Accept("( )")) return {};
  std::set<std::string> names;
  bool any_default = false;
  return in.ParenthesizedList([&] {
    const size_t start = in.offset();
    Slot slot{in.Identifier(), ParseType(in)};
    if (!names.insert(Lower(slot.name)).second) {
      throw Invalid("the name {} is given twice", slot.name)
          .As(are_parameters ? "DUPLICATE_ROUTINE_PARAMETER_NAMES"
                             : "DUPLICATE_ROUTINE_RETURNS_COLUMNS")
          .At(start);
    }
    in.Refuse("NOT NULL");
    if (are_parameters && in.Accept("DEFAULT")) slot.default_value = ParseDefault(in);
    if (any_default && !slot.default_value) {
      throw Invalid("parameter {} needs a default, since an earlier one has one", slot.name)
          .As("USER_DEFINED_FUNCTIONS.NOT_A_VALID_DEFAULT_PARAMETER_POSITION")
          .At(start);
    }
    any_default = slot.default_value.has_value();
    if (in.Accept("COMMENT")) in.String();
    return slot;
  });
}

void ParseCharacteristics(TokenStream& in, plan::CreateFunction& function) {
  while (const auto clause =
             in.AcceptAny("LANGUAGE SQL|DETERMINISTIC|NOT DETERMINISTIC|CONTAINS SQL|"
                          "READS SQL DATA|CALLED ON NULL INPUT|COMMENT")) {
    if (clause == "COMMENT") function.comment = in.String();
    if (clause == "CONTAINS SQL" || clause == "READS SQL DATA")
      function.reads_data = clause == "READS SQL DATA";
  }
  in.Refuse("RETURNS NULL ON NULL INPUT|SQL SECURITY|SPECIFIC|NO SQL|MODIFIES SQL DATA");
}

// (SELECT x) is just x, which may stand in more places than a subquery.
plan::Expression ParseScalarBody(TokenStream& in) {
  plan::Expression body{{}, {}, in.offset()};
  if (AtQuery(in)) {
    body.node = plan::Subquery{plan::Subquery::Kind::kScalar,
                               std::make_shared<const plan::Relation>(ParseQuery(in))};
  } else {
    body = ParseExpression(in);
  }
  const auto* subquery = body.If<plan::Subquery>();
  const auto* select = subquery != nullptr && subquery->kind == plan::Subquery::Kind::kScalar
                           ? subquery->query->If<plan::Select>()
                           : nullptr;
  if (select == nullptr || select->items.size() > 1 || select->grouping || select->having ||
      subquery->query->inputs[0].If<plan::OneRow>() == nullptr) {
    return body;
  }
  return select->items[0];
}

Name ParseVariable(TokenStream& in) { return in.DottedName("a variable"); }

}  // namespace

plan::Command ParseCreateFunction(TokenStream& in, const std::string& opening) {
  plan::CreateFunction function{.creation = ParseCreation(in, opening),
                                .is_temporary = opening.find("TEMP") != std::string::npos};
  function.name = in.DottedName("a function's name");
  if (in.At("AS")) {
    throw Unsupported("a function that is a Java class is not supported")
        .WithHint("write it in SQL: CREATE FUNCTION f(x INT) RETURNS INT RETURN x + 1")
        .At(in.offset());
  }
  if (function.is_temporary && function.creation == plan::Creation::kIfNotExists) {
    throw Invalid("a temporary function takes no IF NOT EXISTS")
        .As("INVALID_SQL_SYNTAX.CREATE_TEMP_FUNC_WITH_IF_NOT_EXISTS")
        .At(function.name.offset);
  }
  return ParseFunction(in, std::move(function));
}

plan::CreateFunction ParseFunction(TokenStream& in, plan::CreateFunction function) {
  function.text = in.Kept(in.Rest());
  function.parameters = ParseSlots(in, true);
  const bool is_table = in.Accept("RETURNS TABLE");
  if (is_table && in.At("(")) function.results = ParseSlots(in, false);
  if (!is_table && in.Accept("RETURNS")) function.results.push_back({"", ParseType(in)});
  ParseCharacteristics(in, function);
  in.Expect("RETURN");
  function.body_text = in.Kept(in.Rest());
  if (is_table) {
    function.body = ParseQuery(in);
  } else {
    function.body = ParseScalarBody(in);
  }
  return function;
}

plan::Command ParseDropFunction(TokenStream& in, const std::string& opening) {
  const bool if_exists = in.Accept("IF EXISTS");
  return plan::DropFunction{in.DottedName("a function"), if_exists, opening != "DROP FUNCTION"};
}

plan::Command ParseDeclare(TokenStream& in, const std::string& opening) {
  if (in.AtIdentifier(1) && !in.At("DEFAULT", 1)) in.AcceptAny("VARIABLE|VAR");
  plan::Declare declare{in.List([&] { return ParseVariable(in); }), opening != "DECLARE"};
  if (in.AtEnd()) {
    throw Invalid("a variable needs a type or a default")
        .As("INVALID_SQL_SYNTAX.VARIABLE_TYPE_OR_DEFAULT_REQUIRED")
        .At(declare.names.back().offset);
  }
  if (!in.AtAny("DEFAULT|=")) declare.type = ParseType(in);
  if (in.AcceptAny("DEFAULT|=")) declare.default_value = ParseExpression(in);
  return declare;
}

plan::Command ParseSetVariables(TokenStream& in, const std::string& /*opening*/) {
  plan::SetVariables set;
  if (in.At("(")) {
    set.names = in.ParenthesizedList([&] { return ParseVariable(in); });
    in.Expect("= (");
    set.values = ParseQuery(in);
    in.Expect(")");
    return set;
  }
  set.values = in.List([&] {
    set.names.push_back(ParseVariable(in));
    in.Expect("=");
    return ParseExpression(in);
  });
  return set;
}

plan::Command ParseDropVariable(TokenStream& in, const std::string& /*opening*/) {
  const bool if_exists = in.Accept("IF EXISTS");
  return plan::DropVariable{ParseVariable(in), if_exists};
}

plan::Command ParseExecute(TokenStream& in, const std::string& /*opening*/) {
  plan::ExecuteImmediate execute{ParseExpression(in)};
  if (in.Accept("INTO")) execute.into = in.List([&] { return ParseVariable(in); });
  if (!in.Accept("USING")) return execute;
  execute.arguments = in.List([&] { return ParseAliased(in); });
  // USING (a, b) is USING a, b.
  const auto* row = execute.arguments[0].If<plan::Call>();
  if (execute.arguments.size() == 1 && row != nullptr && row->is_operator && row->name == "struct")
    execute.arguments = std::vector(execute.arguments[0].children);
  return execute;
}

}  // namespace bergy::spark
