#include "exec/load/load.h"

#include <algorithm>
#include <functional>
#include <set>

#include "base/text.h"
#include "duck/write/write_query.h"
#include "exec/dml/write_target.h"
#include "exec/load/merge.h"
#include "exec/session/adoption.h"
#include "exec/session/handlers.h"
#include "exec/tools/named_table.h"
#include "iceberg/commit/retry.h"
#include "iceberg/evolve/definition.h"
#include "iceberg/spec/sql_spelling.h"
#include "ingest/reader.h"
#include "spark/parser/types.h"

namespace bergy {
namespace load {
namespace {

using ingest::DottedName;
using ingest::File;
using ingest::FindNamed;

// A list that is written as in SQL.
template <typename Item>
auto ParseList(const char* option, const std::optional<std::string>& text, const Item& item) {
  const auto list = [&](spark::TokenStream& in) { return in.List([&] { return item(in); }); };
  if (!text) return std::invoke_result_t<decltype(list), spark::TokenStream&>();
  return Within(option, [&] { return spark::TokenStream::Whole(*text, list); });
}

// The options that are in SQL. Its columns are those of --types.
TableDefinition ParseDefinition(const LoadOptions& options) {
  return {ParseList("--types", options.types,
                    [](spark::TokenStream& in) {
                      return spark::ParseField(in, in.Identifier("a column"));
                    }),
          ParseList("--partition-by", options.partition_by, spark::ParseTerm),
          ParseList("--sort-by", options.sort_by, spark::ParseSortTerm)};
}

std::string Listed(const std::vector<column::Add>& additions) {
  std::vector<std::string> parts;
  parts.reserve(additions.size());
  for (const column::Add& addition : additions) {
    parts.push_back(
        (addition.parent.empty() ? QuoteName(addition.field.name) : DottedName(addition)) + ' ' +
        SqlTypeDefinition(addition.field.type));
  }
  return Join(parts, ", ");
}

// One try, on one state of the table.
class Attempt {
 public:
  Attempt(exec::Statement& statement, const plan::Name& name, const TableDefinition& asked,
          const std::vector<File>& files, const LoadOptions& options,
          const ingest::Context& context)
      : statement_(statement),
        session_(statement.session),
        name_(name),
        asked_(asked),
        files_(files),
        context_(context),
        options_(options) {}

  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt() {
    session_.engine.OnWait(nullptr);
    session_.transaction.reset();
  }

  const Properties& properties() const { return table_.metadata->properties; }

  bool LostRace(const Error& error) const {
    return table_.metadata &&
           (error.code() == ErrorCode::kConflict || (error.code() == ErrorCode::kAlreadyExists &&
                                                     !table_.exists() && Reload(table_).exists()));
  }

  LoadResult Run() {
    FindTable();
    result_ = {table_.FullName(), !table_.exists(), std::ssize(files_)};
    ReadColumns();
    table_.exists() ? AddRows() : Create();
    for (const column::Add& addition : additions_)
      result_.new_columns.push_back(DottedName(addition));
    Report();
    return result_;
  }

 private:
  void FindTable() {
    PrepareToChange(statement_, statement_.Identify(name_));
    const plan::Name parent{{name_.parts.begin(), name_.parts.end() - 1}};
    const bool is_branch = !parent.parts.empty() && name_.parts.back().starts_with("branch_") &&
                           statement_.IsTable(parent);
    parent_ = statement_.ResolveNamespace(parent, !is_branch);
    if (parent_.is_new_catalog) {
      table_ = {LoadTable(parent_.catalog, {parent_.space, name_.parts.back()})};
    } else if (is_branch || statement_.FindTable(name_).exists() ||
               statement_.FindStoredView(name_) != nullptr) {
      table_ = statement_.WritableTable(name_);
    } else {
      table_ = {statement_.FindTable(name_)};
    }
    RequireWritable(table_);
  }

  int FormatVersion() const {
    if (table_.exists()) return table_.metadata->format_version;
    const Properties given = session_.catalogs.NewTableProperties(table_.catalog->name(), {});
    const auto version = given.find("format-version");
    return version != given.end() && ParseInteger(version->second) >= 3 ? 3 : 2;
  }

  void ReadColumns() {
    reader_.emplace(files_,
                    table_.exists() ? table_.metadata->schema().fields : std::vector<Field>(),
                    asked_.columns, FormatVersion(), context_);
    const ingest::Columns& columns = reader_->columns();
    all_ = columns.all();
    given_ = columns.Given();
    additions_ = columns.Additions();
    if (table_.exists() && !additions_.empty() && !options_.evolve_schema) {
      std::vector<std::string> absent;
      for (const Field& column : all_) {
        if (FindNamed(given_, column.name) == nullptr) absent.push_back(column.name);
      }
      const std::string suggestion = Suggestion(DottedName(additions_[0]), absent);
      const std::string& file = columns.FileWith(additions_[0]);
      const bool is_folder = file.find(additions_[0].field.name + '=') != std::string::npos;
      throw Invalid("{} has column {}, which {} lacks", file, DottedName(additions_[0]),
                    table_.FullName())
          .WithHint(fmt::format("{}{}--evolve-schema adds {}{}", suggestion,
                                suggestion.empty() ? "" : " If not, ", Listed(additions_),
                                is_folder ? ", and --ignore-folder-names leaves it out" : ""));
    }
    if (!given_.empty()) keys_ = ResolveKeys(options_.merge_on, given_);
    reader_->ForEachFile([&](const File& file, const auto& names) { CheckFile(file, names); });
  }

  void CheckFile(const File& file, const std::vector<Field>& names) const {
    std::vector<std::string> lacking;
    for (const Field& column : all_) {
      if (FindNamed(names, column.name) != nullptr) continue;
      lacking.push_back(column.name);
      if (column.required && column.write_default.empty())
        throw Invalid("{} lacks column {}, which is NOT NULL", file.name, column.name);
      if (!keys_.empty() && table_.exists() && FindNamed(given_, column.name) != nullptr) {
        throw Invalid("{} lacks column {}, which other files have, so its rows would erase it",
                      file.name, column.name)
            .WithHint("merge that file by itself");
      }
    }
    if (!lacking.empty()) {
      context_.note(fmt::format("{} lacks {}, which new rows get as NULL or the default", file.name,
                                Join(lacking, ", ")));
    }
  }

  // For all the rows. Those to be merged are read here, and kept.
  bound::Query Query() {
    bound::Query query = reader_->Query(given_, !keys_.empty());
    session_.engine.OnWait([this] {
      const auto [done, total] = reader_->Progress();
      statement_.out.Progress("Loading", done, total);
    });
    if (keys_.empty()) return query;
    return KeepRows(statement_, query, keys_, files_);
  }

  Change Append(const TableMetadata& layout, PendingFiles& pending) {
    if (given_.empty()) return {};
    const bound::Query query = Query();
    WriteSource source{query.rows};
    for (const Field& column : layout.schema().fields) {
      const auto given = std::ranges::find(given_, column.name, &Field::name);
      source.values.push_back(given != given_.end()
                                  ? bound::Ref(query.columns[given - given_.begin()])
                                  : DefaultValue(column));
    }
    Change change{.added = WriteQuery(session_.engine, layout, source, pending)};
    for (const ContentFile& file : change.added) result_.inserted += file.record_count;
    return change;
  }

  void Create() {
    if (all_.empty()) throw Invalid("there are no columns to make {} with", table_.FullName());
    TableDefinition definition = asked_;
    definition.columns = all_;
    definition.properties = session_.catalogs.NewTableProperties(table_.catalog->name(), {});
    Updates creation = StageNewTable(table_, DefineTable({}, definition), true);
    const TableMetadata layout = Apply(*table_.metadata, creation);
    exec::RefuseIfAudited(session_, layout, "making a table from files");
    PendingFiles pending(table_.io);
    const auto plan = [&](const TableMetadata& base) {
      if (base.is_blank()) return creation;
      throw Error(ErrorCode::kAlreadyExists, "table {} already exists", table_.FullName());
    };
    CommitTo(table_, {plan, Append(layout, pending), &pending}, check_cancelled_);
    exec::AnnounceCatalog(statement_, parent_);
  }

  void RequireLayout(const TableMetadata& table) const {
    const auto refuse = [&](const char* option, const char* statement) {
      return Invalid("{} is not how {} is laid out", option, table_.FullName())
          .WithHint(fmt::format("leave it out, or first use ALTER TABLE ... {}", statement));
    };
    const auto terms = [](const PartitionSpec& spec) {
      std::vector<std::pair<FieldId, Transform>> all;
      for (const PartitionField& field : spec.fields) {
        if (field.transform.kind != Transform::Kind::kVoid)
          all.emplace_back(field.source_id, field.transform);
      }
      return all;
    };
    if (options_.partition_by &&
        terms(BuildSpec(table, table.schema(), asked_.partitioning)) != terms(table.spec())) {
      throw refuse("--partition-by", "ADD PARTITION FIELD");
    }
    if (options_.sort_by &&
        BuildSortOrder(table.schema(), asked_.order).fields != table.sort_order().fields) {
      throw refuse("--sort-by", "WRITE ORDERED BY");
    }
  }

  // A transaction makes one commit of new columns and rows, and keeps a MERGE on this state.
  void AddRows() {
    if (!additions_.empty() || !keys_.empty()) {
      session_.transaction = std::make_unique<Transaction>(check_cancelled_);
      session_.transaction->View(table_);
    }
    if (!additions_.empty()) {
      const auto plan = [&, old = table_.metadata](const TableMetadata& base) {
        // The files will hold the ids that are given out on the first state.
        if (base.schema() != old->schema() || base.last_column_id != old->last_column_id) {
          throw Error(ErrorCode::kConflict, "another commit changed the columns of {}",
                      table_.FullName());
        }
        return EvolveSchema(base, {additions_.begin(), additions_.end()});
      };
      session_.transaction->Stage(table_, {plan});
      table_.metadata = session_.transaction->View(table_).metadata;
    }
    RequireLayout(*table_.metadata);
    if (keys_.empty()) {
      PendingFiles pending(table_.io);
      Change change = Append(*table_.metadata, pending);
      if (!change.added.empty()) statement_.Commit(table_, std::move(change), pending);
    } else if (const bound::Query rows = Query();
               !session_.engine.FirstRow({rows.rows, {rows.columns.back()}}).empty()) {
      session_.engine.OnWait([&] { statement_.out.Progress("Merging", 0, 0); });
      const exec::RowChange::Counts counts = MergeRows(statement_, name_, rows, keys_, given_);
      result_.inserted = counts.inserted;
      result_.updated = counts.updated;
    }
    if (session_.transaction) session_.transaction->Finish();
  }

  void Report() const {
    Output& out = statement_.out;
    if (result_.created) {
      out.Status(fmt::format("Created table {} ({})", result_.table, Listed(additions_)));
    } else if (!additions_.empty()) {
      out.Status(fmt::format("Added {} to {}", Listed(additions_), result_.table));
    }
    const std::string merged =
        keys_.empty() ? ""
                      : fmt::format(": {} inserted, {} updated", result_.inserted, result_.updated);
    out.Status(fmt::format("Loaded {} from {} into {}{}",
                           Count(result_.inserted + result_.updated, "row"),
                           Count(result_.files, "file"), table_.Describe(), merged));
  }

  exec::Statement& statement_;
  exec::SessionState& session_;
  const plan::Name& name_;
  const TableDefinition& asked_;
  const std::vector<File>& files_;
  const ingest::Context& context_;
  const LoadOptions& options_;
  const CancelCheck check_cancelled_ = [this] { session_.engine.ThrowIfInterrupted(); };

  exec::NamespaceName parent_;
  exec::WriteTarget table_;
  std::optional<ingest::Reader> reader_;
  std::vector<Field> all_;    // the columns that the table will have
  std::vector<Field> given_;  // those of them that some file has
  std::vector<column::Add> additions_;
  std::vector<std::string> keys_;
  LoadResult result_;
};

// If another writer makes the table first, or changes what this has read, it starts again.
LoadResult LoadFiles(exec::Statement& outer, const LoadOptions& options) {
  exec::SessionState& session = outer.session;
  const plan::Name name = ParseName(options.table, "a table");
  if (session.transaction) throw Unsupported("a load is not supported inside a transaction");
  const TableDefinition asked = ParseDefinition(options);
  std::set<std::string> said;
  const ingest::Context context{options,
                                session.engine,
                                session.catalogs.io(),
                                [&](const std::string& message) {
                                  if (said.insert(message).second) outer.out.Status(message);
                                },
                                [&](const std::string& message) {
                                  if (said.insert(message).second) outer.out.Warn(message);
                                },
                                std::bind_front(&Output::Progress, &outer.out)};
  const ingest::Files files(context);
  return Retry([&] { session.engine.ThrowIfInterrupted(); },
               [&](Try& next) {
                 exec::KeptInput kept;
                 exec::Statement statement(session, outer.out, kept);
                 Attempt attempt(statement, name, asked, files.all(), options, context);
                 try {
                   return attempt.Run();
                 } catch (const Error& error) {
                   if (attempt.LostRace(error))
                     next.RepeatIf([](const Error& /*lost*/) { return true; },
                                   attempt.properties());
                   throw;
                 }
               });
}

}  // namespace
}  // namespace load

LoadResult Load(Session& session, const LoadOptions& options, Output& output) {
  LoadResult result;
  session.Perform(
      output, [&](exec::Statement& statement) { result = load::LoadFiles(statement, options); });
  return result;
}

}  // namespace bergy
