#include "exec/tools/named_table.h"

#include "spark/parser/token_stream.h"

namespace bergy {

bool IsPath(const std::string& name) {
  return name.find('/') != std::string::npos && name.find('`') == std::string::npos;
}

void WithTable(Session& session, const std::string& name, Output& output,
               const std::function<void(exec::Statement&, const Table&)>& work) {
  const plan::Name parsed =
      IsPath(name) ? plan::Name{{"iceberg", name}} : ParseName(name, "a table");
  session.Perform(output, [&](exec::Statement& statement) {
    work(statement, statement.ExistingTable(parsed));
  });
}

plan::Name ParseName(const std::string& text, std::string_view what) {
  return spark::TokenStream::Whole(text,
                                   [&](spark::TokenStream& in) { return in.DottedName(what); });
}

}  // namespace bergy
