#include "sql/views.h"

#include <utility>

#include "sql/handlers.h"
#include "util/text.h"

namespace bergy::sql {
namespace {

void Create(Statement& statement, bool replace) {
  Parser& in = statement.in;
  const Name name = in.DottedName("a view's name");
  if (name.parts.size() > 1)
    throw Invalid("a temporary view's name has only one part").At(name.offset);
  TemporaryView view;
  if (in.At("(")) {
    view.columns = in.ParenthesizedList([&] {
      std::string column = in.Identifier("a column");
      if (in.Accept("COMMENT")) in.String();
      return column;
    });
  }
  if (in.Accept("COMMENT")) in.String();
  if (in.At("USING")) {
    throw Unsupported("a view USING a file format is not supported")
        .WithHint(
            "define it AS SELECT * FROM read_csv('PATH'), read_json('PATH') or "
            "read_parquet('PATH')")
        .At(in.offset());
  }
  in.Expect("AS");
  view.query = in.Rest();
  const std::string query = statement.translator.Query();
  in.ExpectEnd();

  const TemporaryView* existing = statement.FindView(name);
  if (existing != nullptr && !replace) {
    throw Error(ErrorCode::kAlreadyExists, "view {} already exists", name.ToString())
        .At(name.offset);
  }
  if (statement.UsedView(existing))
    throw Invalid("view {} would refer to itself", name.ToString()).At(name.offset);
  if (statement.read_pipe()) throw Invalid("a view cannot read a pipe, whose rows come only once");
  const size_t width = statement.session.engine.Describe(query).size();
  if (!view.columns.empty() && view.columns.size() != width) {
    throw Invalid("view {} names {}, but its query has {}", name.ToString(),
                  Count(std::ssize(view.columns), "column"), width);
  }
  DefineView(statement.session, name.parts[0], std::move(view));
}

}  // namespace

void DefineView(SessionState& session, const std::string& name, TemporaryView view) {
  const auto [place, is_new] = session.views.try_emplace(Lower(name));
  view.position = session.position;
  view.sees = session.view_definitions++;
  view.order = is_new ? view.sees : place->second.order;
  place->second = std::move(view);
}

void CreateView(Statement& statement) { Create(statement, false); }
void CreateOrReplaceView(Statement& statement) { Create(statement, true); }

void DropView(Statement& statement) {
  const bool if_exists = statement.in.Accept("IF EXISTS");
  const Name name = statement.in.DottedName("a view");
  statement.in.ExpectEnd();
  if (statement.FindView(name) != nullptr) {
    statement.session.views.erase(Lower(name.parts[0]));
  } else if (!if_exists) {
    throw NotFound("temporary view {} does not exist", name.ToString()).At(name.offset);
  }
}

}  // namespace bergy::sql
