// Views and namespaces.

#include <set>

#include "base/text.h"
#include "iceberg/io/location.h"
#include "spark/parser/commands/commands.h"
#include "spark/parser/grammar.h"

namespace bergy::spark {
namespace {

plan::Written<plan::Relation> ParseViewQuery(TokenStream& in, bool is_stored = true) {
  std::string text = is_stored ? in.Kept(in.Rest()) : "";
  return {ParseQuery(in), std::move(text)};
}

// What follows WITH SCHEMA.
std::string ParseSchemaMode(TokenStream& in) {
  const auto mode = in.AcceptAny("BINDING|COMPENSATION|TYPE EVOLUTION|EVOLUTION");
  if (!mode) throw in.Expected("BINDING, COMPENSATION, TYPE EVOLUTION or EVOLUTION");
  return Lower(*mode);
}

}  // namespace

plan::Creation ParseCreation(TokenStream& in, const std::string& opening) {
  using enum plan::Creation;
  if (opening.find("REPLACE") == std::string::npos)
    return in.Accept("IF NOT EXISTS") ? kIfNotExists : kCreate;
  if (in.At("IF NOT EXISTS"))
    throw Invalid("OR REPLACE cannot go with IF NOT EXISTS").At(in.offset());
  return opening.starts_with("CREATE") ? kCreateOrReplace : kReplace;
}

plan::UnsetProperties ParseUnset(TokenStream& in) {
  const bool if_exists = in.Accept("IF EXISTS");
  return {in.ParenthesizedList([&] { return in.PropertyKey(); }), if_exists};
}

std::string ParseLocation(TokenStream& in) {
  if (in.Peek().text.empty()) throw in.Expected("a folder, in quotes");
  return AbsoluteLocation(in.String("a folder, in quotes"));
}

plan::Command ParseCreateView(TokenStream& in, const std::string& opening) {
  plan::CreateView view{.creation = ParseCreation(in, opening),
                        .is_temporary = opening.find("TEMP") != std::string::npos};
  view.name = in.DottedName("a view's name");
  if (view.is_temporary && view.name.parts.size() > 1)
    throw Invalid("a temporary view's name has only one part").At(view.name.offset);
  if (opening.find("GLOBAL") != std::string::npos)
    view.name.parts.insert(view.name.parts.begin(), plan::kGlobalViews);
  if (in.At("(")) {
    view.columns = in.ParenthesizedList([&] {
      Field column{{}, in.Identifier("a column")};
      if (in.Accept("COMMENT")) column.doc = in.String();
      return column;
    });
  }
  for (std::set<std::string> seen;;) {
    const size_t start = in.offset();
    const std::optional<std::string> clause = in.AcceptAny("COMMENT|TBLPROPERTIES|WITH SCHEMA");
    if (!clause) break;
    if (!seen.insert(*clause).second)
      throw Invalid("{} is given twice", *clause).As("DUPLICATE_CLAUSES").At(start);
    if (clause == "COMMENT") view.properties["comment"] = in.String();
    if (clause == "TBLPROPERTIES") view.properties.merge(in.PropertyList());
    if (clause != "WITH SCHEMA") continue;
    if (view.is_temporary) throw Invalid("a temporary view takes no WITH SCHEMA").At(start);
    const std::string mode = ParseSchemaMode(in);
    // Columns that are listed keep their names.
    view.properties[plan::kSchemaModeKey] =
        mode == "evolution" && !view.columns.empty() ? "type evolution" : mode;
  }
  in.Refuse("PARTITIONED ON|DEFAULT COLLATION");
  if (in.At("USING")) {
    throw Unsupported("a view USING a file format is not supported")
        .WithHint(
            "define it AS SELECT * FROM read_csv('PATH'), read_json('PATH') or "
            "read_parquet('PATH')")
        .At(in.offset());
  }
  in.Expect("AS");
  view.query = ParseViewQuery(in, !view.is_temporary);
  return view;
}

plan::Command ParseAlterView(TokenStream& in, const std::string& /*opening*/) {
  const Name name = in.DottedName("a view");
  if (in.Accept("RENAME TO"))
    return plan::AlterView{name, plan::RenameTo{in.DottedName("the new name")}};
  if (in.Accept("SET TBLPROPERTIES"))
    return plan::AlterView{name, plan::SetProperties{in.PropertyList()}};
  if (in.Accept("UNSET TBLPROPERTIES")) return plan::AlterView{name, ParseUnset(in)};
  if (in.Accept("WITH SCHEMA"))
    return plan::AlterView{
        name, plan::SetProperties{Properties{{plan::kSchemaModeKey, ParseSchemaMode(in)}}}};
  if (!in.Accept("AS"))
    throw in.Expected("RENAME TO, SET TBLPROPERTIES, UNSET TBLPROPERTIES or AS");
  return plan::AlterView{name, ParseViewQuery(in)};
}

plan::Command ParseDropView(TokenStream& in, const std::string& /*opening*/) {
  const bool if_exists = in.Accept("IF EXISTS");
  return plan::DropView{in.DottedName("a view"), if_exists};
}

plan::Command ParseCreateNamespace(TokenStream& in, const std::string& /*opening*/) {
  const bool if_not_exists = in.Accept("IF NOT EXISTS");
  plan::CreateNamespace space{in.DottedName("a namespace"), if_not_exists};
  while (const auto clause = in.AcceptAny("COMMENT|LOCATION|WITH DBPROPERTIES|WITH PROPERTIES")) {
    if (clause == "COMMENT") {
      space.properties["comment"] = in.String();
    } else if (clause == "LOCATION") {
      space.properties["location"] = ParseLocation(in);
    } else {
      space.properties.merge(in.PropertyList());
    }
  }
  return space;
}

plan::Command ParseAlterNamespace(TokenStream& in, const std::string& /*opening*/) {
  plan::AlterNamespace space{in.DottedName("a namespace")};
  if (in.Accept("SET LOCATION")) {
    space.set["location"] = ParseLocation(in);
    return space;
  }
  const std::optional<std::string> action = in.AcceptAny("SET|UNSET");
  if (!action || !in.AcceptAny("DBPROPERTIES|PROPERTIES"))
    throw in.Expected("SET PROPERTIES, UNSET PROPERTIES or SET LOCATION");
  if (action == "SET") space.set = in.PropertyList();
  if (action == "UNSET") space.unset = ParseUnset(in).keys;
  return space;
}

plan::Command ParseDropNamespace(TokenStream& in, const std::string& /*opening*/) {
  const bool if_exists = in.Accept("IF EXISTS");
  return plan::DropNamespace{in.DottedName("a namespace"), if_exists,
                             in.AcceptAny("CASCADE|RESTRICT") == "CASCADE"};
}

}  // namespace bergy::spark
