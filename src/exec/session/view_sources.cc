// The part of Statement that puts a view's query in the place of its name.

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "duck/print/sql_text.h"
#include "exec/ddl/stored_views.h"
#include "iceberg/spec/sql_spelling.h"

namespace bergy::sql {
namespace {

using enum Type::Kind;

constexpr size_t kDeepestViews = 32;
// Views that each read the one before twice would otherwise grow without bound.
constexpr size_t kMostViewUses = 1000;

// Spark's rule for whether a view's column of one type may be read as the type that is stored.
bool CanUpCast(const Type& from, const Type& to) {
  const auto among = [](const Type& type, std::initializer_list<Type::Kind> kinds) {
    return std::ranges::count(kinds, type.kind) > 0;
  };
  if (from.kind == kUnknown) return true;
  if (from.is_nested() || to.is_nested()) {
    return from.kind == to.kind &&
           std::ranges::equal(from.fields, to.fields, CanUpCast, &Field::type, &Field::type);
  }
  // Spark would compare precisions too, but the engine may infer more digits for an expression than
  // Spark did. The cast fails for any value that does not fit.
  if (among(from, {kInt, kLong, kDecimal}) && among(to, {kInt, kLong, kDecimal}) &&
      (from.kind == kDecimal || to.kind == kDecimal)) {
    return from.scale <= to.scale;
  }
  if (among(from, {kInt, kLong, kFloat}) && among(to, {kLong, kFloat, kDouble})) {
    return from.kind <= to.kind;
  }
  return from.kind == to.kind || to.kind == kString ||
         (from.kind == kBinary && to.kind == kFixed) ||
         (among(from, {kDate, kTimestamp, kTimestampTz}) && among(to, {kTimestamp, kTimestampTz}));
}

// The query's leading columns, by position, under the names and types that the view has stored.
std::string AsStored(const std::string& query, const std::vector<QueryColumn>& found,
                     const std::vector<Field>& columns) {
  const char* hint = "define it again with CREATE OR REPLACE VIEW";
  if (found.size() < columns.size()) {
    throw Invalid("it has {}, but its query now has {}", Count(std::ssize(columns), "column"),
                  found.size())
        .WithHint(hint);
  }
  std::vector<std::string> inner;
  std::vector<std::string> outer;
  for (const Field& column : columns) {
    const QueryColumn& source = found[inner.size()];
    const std::optional<Type> type = TypeInView(source);
    if (!type || !CanUpCast(*type, column.type)) {
      throw Invalid("its column {} is {}, but its query now gives {}", column.name,
                    SqlTypeName(column.type), source.type_name)
          .WithHint(hint);
    }
    inner.push_back(fmt::format("c{}", inner.size()));
    outer.push_back(engine_sql::Cast("stored." + inner.back(), engine_sql::TypeName(column.type)) +
                    " AS " + engine_sql::Name(column.name));
  }
  return fmt::format("(SELECT {} FROM ({}) AS stored({}))", Join(outer, ", "), query,
                     Join(inner, ", "));
}

// The same text has other meanings in other dialects: for `/`, an array's index, a comparison with
// NaN, or where NULL sorts. Only a person can tell that a query has none, and of one version only.
void RequireSparkDialect(const StoredView& view, const ViewRepresentation& sql) {
  constexpr const char* kKey = "read-as-spark.version";
  const std::string version = std::to_string(view.metadata.current_version_id);
  const auto vouched = view.metadata.properties.find(kKey);
  if (EqualsIgnoreCase(sql.dialect, kDialect) ||
      (vouched != view.metadata.properties.end() && vouched->second == version)) {
    return;
  }
  throw Unsupported("its query is written for {}, and could give other rows as Spark's SQL",
                    sql.dialect)
      .WithHint(fmt::format(
          "SHOW CREATE TABLE {0} has the query; restate it in CREATE TEMPORARY VIEW or, if it "
          "means the same in Spark's SQL, run ALTER VIEW {0} SET TBLPROPERTIES ('{1}' = '{2}')",
          view.name, kKey, version));
}

}  // namespace

const TemporaryView* Statement::FindView(const Name& name) const {
  const auto found = views_->find(Lower(name.parts[0]));
  // A view does not see those made after it, which may have taken the name of a table that it
  // reads.
  const bool is_seen = found != views_->end() && found->second.order < visible_views_;
  return name.parts.size() == 1 && is_seen ? &found->second : nullptr;
}

const StoredView* Statement::FindStoredView(const Name& name) {
  const Table place = Identify(name);
  if (!place.catalog || FindView(name) != nullptr) return nullptr;
  const std::string key = place.FullName();
  if (!stored_views_.contains(key)) {
    std::optional<ViewState> state = LoadView(*place.catalog, place.name);
    if (!state) return nullptr;
    stored_views_[key] = {key, place.catalog->name(), std::move(state->metadata)};
  }
  return &stored_views_[key];
}

std::string Statement::QueryToStore(const std::string& view) {
  open_views_ = {view};
  storing_ = true;
  return translator.Query();
}

void Statement::RequireStorable(const std::string& source) const {
  if (!storing_) return;
  throw Invalid("a stored view cannot read {}, which other engines could not find", source)
      .WithHint("use CREATE TEMPORARY VIEW");
}

std::string Statement::ViewQuery(const std::string& view, const std::string& text,
                                 const Position& position, size_t sees) {
  if (open_views_.size() >= kDeepestViews)
    throw Invalid("views nest deeper than {}", kDeepestViews);
  if (++view_uses_ > kMostViewUses) {
    throw Invalid("the statement reads views more than {} times", kMostViewUses);
  }
  open_views_.push_back(view);
  const Position outer = std::exchange(position_, position);
  const size_t outer_views = std::exchange(visible_views_, sees);
  TokenStream parser(text, 0);
  std::string query = Translator(parser, *this, false).Query();
  parser.ExpectEnd();
  if (!TokenStream(text, parser.end()).AtEnd()) throw Invalid("it holds more than one statement");
  position_ = outer;
  visible_views_ = outer_views;
  open_views_.pop_back();
  return query;
}

std::string Statement::ViewSource(const Name& name, const TemporaryView& view) {
  Placed(name.offset, [&] { RequireStorable("temporary view " + name.ToString()); });
  used_views_.insert(&view);
  if (view.frame) return session.engine.Attach(view.frame);
  const auto* outer = std::exchange(views_, view.pinned ? view.pinned.get() : views_);
  std::string query;
  try {
    query = ViewQuery(name.ToString(), view.query, view.position, view.sees);
  } catch (const Error& error) {
    throw error.Within("in view " + name.ToString()).At(name.offset);
  }
  views_ = outer;
  // A star does not gain the columns that its table has gained since.
  std::vector<std::string> sources(view.sources.size());
  std::ranges::transform(view.sources, sources.begin(), engine_sql::Name);
  if (!sources.empty()) query = fmt::format("SELECT {} FROM ({})", Join(sources, ", "), query);
  if (view.columns.empty()) return '(' + query + ')';
  return fmt::format("(SELECT * FROM ({}) AS renamed{})", query, Listed(view.columns));
}

std::string Statement::ViewSource(const Name& name, const StoredView& view) {
  if (const auto first = std::ranges::find(open_views_, view.name); first != open_views_.end()) {
    throw Invalid("view {0} would refer to itself: {1} -> {0}", view.name,
                  Join({first, open_views_.end()}, " -> "))
        .At(name.offset);
  }
  try {
    const ViewRepresentation& sql = view.Sql();
    RequireSparkDialect(view, sql);
    const ViewVersion& version = view.metadata.version();
    const std::string query =
        ViewQuery(view.name, sql.sql,
                  {version.default_catalog.value_or(view.catalog), version.default_namespace}, 0);
    return AsStored(query, session.engine.Describe(query), view.metadata.schema().fields);
  } catch (const Error& error) {
    throw error.Within("in view " + view.name).At(name.offset);
  }
}

const ViewRepresentation& StoredView::Sql() const {
  const ViewVersion& version = metadata.version();
  if (const ViewRepresentation* own = version.FindSql(kDialect)) return *own;
  const std::vector<std::string> dialects = version.Dialects();
  if (dialects.empty()) throw Unsupported("view {} is not defined in SQL", name);
  return *version.FindSql(dialects[0]);
}

}  // namespace bergy::sql
