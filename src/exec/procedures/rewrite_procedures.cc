#include <algorithm>

#include "base/text.h"
#include "exec/dml/write_target.h"
#include "exec/procedures/file_choice.h"
#include "spark/parser/types.h"
#include "upkeep/compact/delete_files.h"
#include "upkeep/compact/rewrite.h"
#include "upkeep/compact/rewrite_manifests.h"
namespace bergy::exec {
namespace {

using enum Type::Kind;

void ParseOrder(TokenStream& in, RewriteRequest& request) {
  const bool parenthesized = in.Accept("(");
  do {
    if (in.At("ZORDER (")) {
      in.Take();
      std::ranges::move(in.ParenthesizedList([&] { return in.DottedName("a column").parts; }),
                        std::back_inserter(request.z_order));
    } else {
      request.order.push_back(spark::ParseSortTerm(in));
    }
  } while (in.Accept(","));
  if (parenthesized) in.Expect(")");
  if (!request.order.empty() && !request.z_order.empty()) {
    throw Invalid("zorder cannot be mixed with other sort keys");
  }
}

// The table, and the branch that the end of its name or else the argument picks.
std::pair<Table, std::string> TargetBranch(const ProcedureCall& call) {
  Name name = call.TableName("table");
  const std::optional<std::string> given = call.Text("branch");
  const std::optional<std::string> named =
      call.statement.FindTable(name).exists() ? std::nullopt : BranchToWrite(name.parts.back());
  if (!named) return {call.Target(), given.value_or(kMainBranch)};
  if (given && given != named) {
    throw Invalid("the table's name picks branch {}, but argument branch is {}", *named, *given);
  }
  name.parts.pop_back();
  return {call.statement.ExistingTable(name), *named};
}

Relation RewriteData(ProcedureCall& call) {
  const auto [table, branch] = TargetBranch(call);
  const bool has_order = call.Text("sort_order").has_value();
  const std::string strategy =
      Lower(call.Text("strategy").value_or(has_order ? "sort" : "binpack"));
  if (strategy != "sort" && strategy != "binpack") {
    throw Invalid("strategy must be binpack or sort, not '{}'", strategy)
        .WithHint(strategy == "zorder" ? "use strategy => 'sort', sort_order => 'zorder(a, b)'"
                                       : "");
  }
  if (strategy == "binpack" && has_order) throw Invalid("strategy binpack takes no sort_order");
  const FileChoice files = ChooseFiles(call, table);
  RewriteRequest request{.sort = strategy == "sort",
                         .filter = files.filter,
                         .branch = branch,
                         .options = call.Map("options"),
                         .picks = files.picks};
  if (has_order) {
    call.Parsing("sort_order", [&](TokenStream& in) {
      ParseOrder(in, request);
      return true;
    });
  }
  const RewriteCounts counts =
      RewriteDataFiles(call.host, call.engine, table, request, call.statement.session.rewriter);
  return {{Required("rewritten_data_files_count", kInt), Required("added_data_files_count", kInt),
           Required("rewritten_bytes_count", kLong), Required("failed_data_files_count", kInt),
           Required("removed_delete_files_count", kInt)},
          {{counts.rewritten_files, counts.added_files, counts.rewritten_bytes, counts.failed_files,
            counts.removed_delete_files}}};
}

Relation Report(const DeleteFileCounts& counts) {
  return {
      {Required("rewritten_delete_files_count", kInt), Required("added_delete_files_count", kInt),
       Required("rewritten_bytes_count", kLong), Required("added_bytes_count", kLong)},
      {{counts.removed_files, counts.added_files, counts.removed_bytes, counts.added_bytes}}};
}

Relation RewriteDeletes(ProcedureCall& call) {
  const Table table = call.Target();
  const FileChoice files = ChooseFiles(call, table);
  return Report(RewritePositionDeletes(call.host, call.engine, table, files.filter,
                                       call.Map("options"), files.picks));
}

Relation ConvertDeletes(ProcedureCall& call) {
  return Report(ConvertEqualityDeletes(call.host, call.engine, call.Target()));
}

Relation RewriteManifestFiles(ProcedureCall& call) {
  call.NoteSparkTuning({"use_caching"});
  std::vector<std::string> sort_by;
  for (const Literal& name : call.List("sort_by")) sort_by.push_back(name.bytes());
  const ManifestCounts counts =
      RewriteManifests(call.host, call.Target(), call.Integer("spec_id"), sort_by);
  return {{Required("rewritten_manifests_count", kInt), Required("added_manifests_count", kInt)},
          {{counts.removed, counts.added}}};
}

}  // namespace

std::vector<Procedure> RewriteProcedures() {
  const Field table = Required("table", kString);
  const Field options = OptionalMap("options");
  const Field where = Optional("where", kString);
  return {
      {"rewrite_data_files",
       {table, Optional("strategy", kString), Optional("sort_order", kString), options, where,
        Optional("branch", kString)},
       RewriteData},
      {"rewrite_position_delete_files", {table, options, where}, RewriteDeletes},
      {"convert_equality_deletes", {table}, ConvertDeletes},
      {"rewrite_manifests",
       {table, Optional("use_caching", kBoolean), Optional("spec_id", kInt),
        OptionalList("sort_by", kString)},
       RewriteManifestFiles},
  };
}

}  // namespace bergy::exec
