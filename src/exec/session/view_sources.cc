// The part of Statement that puts a view's query in the place of its name.

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "duck/scan/frame.h"
#include "exec/ddl/stored_views.h"
#include "iceberg/spec/sql_spelling.h"
#include "spark/types/stored_view.h"
#include "spark/types/table_types.h"
#include "upkeep/sql_name.h"

namespace bergy::exec {
namespace {

using enum Type::Kind;

constexpr const char* kDefineAgain = "define it again with CREATE OR REPLACE VIEW";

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
         (among(from, {kBinary, kFixed}) && among(to, {kBinary, kFixed})) ||
         (among(from, {kDate, kTimestamp, kTimestampTz}) && among(to, {kTimestamp, kTimestampTz}));
}

// Of the query's columns, the one that had this name when a view was defined.
const bound::Column& ColumnNamed(const spark::Scope& now, const std::string& name) {
  const spark::Scope::Matches matches = now.Find({&name, 1});
  if (matches.found.size() == 1) return matches.found[0]->column;
  throw NotFound("column {} does not exist any more", name).As("INCOMPATIBLE_VIEW_SCHEMA_CHANGE");
}

// The query's columns that the stored ones come from. Iceberg takes the leading ones. With a mode,
// they go by name as in Spark's own views, where their names tell them apart.
std::vector<bound::Column> SourcesOf(const bound::Query& query, const StoredView& view) {
  const size_t width = view.metadata.schema().fields.size();
  const std::vector<std::string> names = Split(view.Property(kQueryColumnsKey), ',');
  std::set<std::string> distinct;
  for (const std::string& name : names) distinct.insert(Lower(name));
  if (view.Property(plan::kSchemaModeKey).empty() || names.size() != width ||
      distinct.size() != width) {
    if (query.columns.size() >= width) return query.columns;
    throw Invalid("it has {}, but its query now has {}",
                  Count(static_cast<int64_t>(width), "column"), query.columns.size())
        .WithHint(kDefineAgain);
  }
  const spark::Scope now(query.columns);
  std::vector<bound::Column> sources(width);
  std::ranges::transform(names, sources.begin(), std::bind_front(ColumnNamed, std::cref(now)));
  return sources;
}

// The query under the names and types that the view has stored, as far as its mode keeps to them.
bound::Query AsStored(const bound::Query& query, const StoredView& view) {
  const std::vector<Field>& columns = view.metadata.schema().fields;
  const std::string mode = view.Property(plan::kSchemaModeKey);
  if (mode == "evolution" &&
      std::ranges::equal(columns, Split(view.Property(kQueryColumnsKey), ','), {}, &Field::name)) {
    std::vector<Field> now;
    for (const bound::Column& column : query.columns) now.push_back({{}, column.name});
    RequireDistinctNames(now);
    return query;
  }
  const std::vector<bound::Column> found = SourcesOf(query, view);
  std::vector<Expr> values;
  for (const Field& column : columns) {
    const bound::Column& source = found[values.size()];
    if (view.evolves()) {
      values.push_back(bound::Ref(source));
      continue;
    }
    const std::optional<Field> field = spark::ToField("", source.type);
    if (mode != "compensation" && (!field || !CanUpCast(field->type, column.type))) {
      throw Invalid("its column {} is {}, but its query now gives {}", column.name,
                    SqlTypeName(column.type), ToString(source.type))
          .WithHint(kDefineAgain)
          .As("CANNOT_UP_CAST_DATATYPE");
    }
    values.push_back(bound::Cast(bound::Ref(source), spark::TypeOf(column.type)));
  }
  bound::Query stored = bound::Select(query.rows, values);
  for (size_t i = 0; i < columns.size(); ++i) {
    stored.columns[i].name = columns[i].name;
    stored.columns[i].type.comment = columns[i].doc;
  }
  return stored;
}

// The same text has other meanings in other dialects: for `/`, an array's index, a comparison with
// NaN, or where NULL sorts. Only a person can tell that a query has none, and of one version only.
void RequireSparkDialect(const StoredView& view, const ViewRepresentation& sql) {
  constexpr const char* kKey = "read-as-spark.version";
  const std::string version = std::to_string(view.metadata.current_version_id);
  if (EqualsIgnoreCase(sql.dialect, kDialect) || view.Property(kKey) == version) return;
  throw Unsupported("its query is written for {}, and could give other rows as Spark's SQL",
                    sql.dialect)
      .WithHint(fmt::format(
          "SHOW CREATE TABLE {0} has the query; restate it in CREATE TEMPORARY VIEW or, if it "
          "means the same in Spark's SQL, run ALTER VIEW {0} SET TBLPROPERTIES ('{1}' = '{2}')",
          view.name, kKey, version));
}

}  // namespace

std::string ViewKey(const Name& name) {
  std::string own = Lower(name.parts.back());
  if (name.parts.size() == 1) return own;
  const bool is_global = name.parts.size() == 2 && Lower(name.parts[0]) == plan::kGlobalViews;
  return is_global ? kGlobalMark + own : "";
}

const TemporaryView* Statement::FindView(const Name& name) const {
  const auto found = views_->find(ViewKey(name));
  // A view does not see those made after it, which may have taken the name of a table that it
  // reads.
  return found != views_->end() && found->second.order < visible_views_ ? &found->second : nullptr;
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

bound::Query Statement::QueryToStore(const std::string& view,
                                     const plan::Written<plan::Relation>& query) {
  open_views_ = {view};
  storing_ = "view";
  // The variables in IDENTIFIER(...) show only in its text.
  try {
    ParseQuery(query.text);
  } catch (Error& error) {
    throw std::move(error).At(query.tree.offset);
  }
  return analyzer.Query(query.tree);
}

void Statement::RequireStorable(const std::string& source) const {
  if (storing_.empty()) return;
  throw Invalid("a stored {} cannot read {}, which other engines could not find", storing_, source)
      .WithHint("use CREATE TEMPORARY " + Upper(storing_))
      .As("INVALID_TEMP_OBJ_REFERENCE");
}

bound::Query Statement::ViewQuery(const Name& name, const std::string& view,
                                  const Position& position, size_t sees,
                                  const std::function<bound::Query(spark::Analyzer&)>& analyze) {
  if (open_views_.size() >= kDeepestViews)
    throw Invalid("views nest deeper than {}", kDeepestViews);
  if (++view_uses_ > kMostViewUses) {
    throw Invalid("the statement reads views more than {} times", kMostViewUses);
  }
  std::vector<std::string> open = open_views_;
  open.push_back(view);
  const spark::Setting place(outermost_view_, outermost_view_ ? outermost_view_ : name.offset);
  const spark::Setting within(open_views_, std::move(open));
  const spark::Setting there(position_, position);
  const spark::Setting then(visible_views_, sees);
  spark::Analyzer inner(*this, outermost_view_);
  return analyze(inner);
}

spark::Source Statement::ViewSource(const Name& name, const TemporaryView& view) {
  Placed(name.offset, [&] { RequireStorable("temporary view " + name.ToString()); });
  used_views_.insert(&view);
  sources.push_back(fmt::format("view({})", view.sees));
  if (view.frame) return {bergy::RowsOf(view.frame), {}, name.parts};
  try {
    const spark::Setting pinned(views_, view.pinned ? view.pinned.get() : views_);
    const spark::Setting then(temporaries_,
                              view.temporaries ? view.temporaries.get() : temporaries_);
    bound::Query query =
        ViewQuery(name, name.ToString(), view.position, view.sees,
                  [&](spark::Analyzer& inner) { return inner.Query(*view.query); });
    // A star does not gain the columns that its table has gained since.
    const spark::Scope now(query.columns);
    if (!view.sources.empty()) query.columns.clear();
    for (const std::string& source : view.sources)
      query.columns.push_back(ColumnNamed(now, source));
    for (size_t i = 0; i < std::min(view.columns.size(), query.columns.size()); ++i)
      query.columns[i].name = view.columns[i];
    return {std::move(query), {}, name.parts};
  } catch (const Error& error) {
    throw error.Within("in view " + name.ToString()).At(name.offset);
  }
}

spark::Source Statement::ViewSource(const Name& name, const StoredView& view) {
  if (const auto first = std::ranges::find(open_views_, view.name); first != open_views_.end()) {
    throw Invalid("view {0} would refer to itself: {1} -> {0}", view.name,
                  Join({first, open_views_.end()}, " -> "))
        .At(name.offset);
  }
  try {
    const ViewRepresentation& sql = view.Sql();
    RequireSparkDialect(view, sql);
    sources.push_back(sql.sql);
    const ViewVersion& version = view.metadata.version();
    const spark::Setting stored(in_stored_, true);
    const spark::Setting lenient(spark::in_stored_view, true);
    const bound::Query query =
        ViewQuery(name, view.name,
                  {version.default_catalog.value_or(view.catalog), version.default_namespace}, 0,
                  [&](spark::Analyzer& inner) { return inner.Query(ParseQuery(sql.sql)); });
    return {AsStored(query, view), {}, NameOf(Identify(name)).parts};
  } catch (const Error& error) {
    throw error.Within("in view " + view.name).At(name.offset);
  }
}

std::string StoredView::Property(const std::string& key) const {
  const auto found = metadata.properties.find(key);
  return found == metadata.properties.end() ? "" : found->second;
}

const ViewRepresentation& StoredView::Sql() const {
  const ViewVersion& version = metadata.version();
  if (const ViewRepresentation* own = version.FindSql(kDialect)) return *own;
  const std::vector<std::string> dialects = version.Dialects();
  if (dialects.empty()) throw Unsupported("view {} is not defined in SQL", name);
  return *version.FindSql(dialects[0]);
}

}  // namespace bergy::exec
