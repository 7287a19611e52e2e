#include <utility>

#include "base/text.h"
#include "exec/session/handlers.h"

namespace bergy::sql {
namespace {

// CREATE or REPLACE of a branch or a tag.
struct RefRequest {
  std::string name;
  bool may_create = false;
  bool may_replace = false;
  bool if_not_exists = false;
  std::optional<SnapshotId> snapshot_id;
  SnapshotRef wanted;  // its kind, and the retention that was given
};

const char* Kind(bool is_tag) { return is_tag ? "tag" : "branch"; }

int64_t Positive(TokenStream& in, int64_t most) {
  const size_t start = in.offset();
  const int64_t number = in.Integer();
  if (number < 1 || number > most) throw Invalid("this must be from 1 to {}", most).At(start);
  return number;
}

int64_t ParseMillis(TokenStream& in) {
  const int64_t count = Positive(in, INT32_MAX);
  const std::optional<std::string> unit = in.AcceptAny("DAYS|HOURS|MINUTES");
  if (!unit) throw in.Expected("DAYS, HOURS or MINUTES");
  return count * 60'000 * (unit == "DAYS" ? 24 * 60 : unit == "HOURS" ? 60 : 1);
}

void ParseOptions(TokenStream& in, RefRequest& request) {
  SnapshotRef& ref = request.wanted;
  if (in.Accept("AS OF VERSION")) request.snapshot_id = in.Integer("a snapshot's id");
  if (in.Accept("RETAIN")) ref.max_ref_age_ms = ParseMillis(in);
  if (ref.is_tag || !in.Accept("WITH SNAPSHOT RETENTION")) return;
  if (in.At("SNAPSHOTS", 1)) {
    ref.min_snapshots_to_keep = static_cast<int32_t>(Positive(in, INT32_MAX));
    in.Take();
    if (in.AtEnd()) return;
  }
  ref.max_snapshot_age_ms = ParseMillis(in);
}

// The ref of that name, which must be of that kind, or null.
const SnapshotRef* FindRef(const TableMetadata& table, const std::string& name, bool is_tag) {
  const auto found = table.refs.find(name);
  if (found == table.refs.end()) return nullptr;
  if (found->second.is_tag != is_tag) {
    throw Invalid("{} is a {}, not a {}", name, Kind(!is_tag), Kind(is_tag));
  }
  return &found->second;
}

Error Missing(const TableMetadata& table, const std::string& name, bool is_tag) {
  std::vector<std::string> known;
  for (const auto& [other, ref] : table.refs) {
    if (ref.is_tag == is_tag) known.push_back(other);
  }
  return NotFound("{} {} does not exist", Kind(is_tag), name).WithHint(Suggestion(name, known));
}

// Nothing if the request leaves an existing ref alone.
std::optional<SnapshotRef> Resolve(const TableMetadata& table, const RefRequest& request) {
  const SnapshotRef& wanted = request.wanted;
  if (table.refs.contains(request.name) && !request.may_replace) {
    if (request.if_not_exists) return std::nullopt;
    throw Error(ErrorCode::kAlreadyExists, "{} {} already exists",
                Kind(table.refs.at(request.name).is_tag), request.name);
  }
  const SnapshotRef* old = FindRef(table, request.name, wanted.is_tag);
  if (old == nullptr && !request.may_create) throw Missing(table, request.name, wanted.is_tag);
  SnapshotRef ref = old != nullptr ? *old : wanted;
  if (wanted.max_ref_age_ms) ref.max_ref_age_ms = wanted.max_ref_age_ms;
  if (wanted.max_snapshot_age_ms) ref.max_snapshot_age_ms = wanted.max_snapshot_age_ms;
  if (wanted.min_snapshots_to_keep) ref.min_snapshots_to_keep = wanted.min_snapshots_to_keep;
  return ref;
}

void Define(const Table& table, const RefRequest& request) {
  const auto plan = [&](const TableMetadata& base) -> Updates {
    std::optional<SnapshotRef> ref = Resolve(base, request);
    if (!ref) return {};
    const Snapshot* target =
        request.snapshot_id ? &base.snapshot(*request.snapshot_id) : base.Head();
    if (target == nullptr) {
      throw Invalid("cannot point {} {} at main, which has no snapshot", Kind(ref->is_tag),
                    request.name);
    }
    ref->snapshot_id = target->id;
    return {update::SetRef{request.name, *ref}};
  };
  const TableMetadata& metadata = *table.metadata;
  if (request.snapshot_id || request.wanted.is_tag || metadata.Head() != nullptr ||
      metadata.refs.contains(request.name)) {
    CommitTo(table, {plan});
    return;
  }

  // A branch of an empty table starts with a snapshot of no rows.
  Transaction transaction;
  const auto check = [&](const TableMetadata& base) {
    if (!Resolve(base, request))
      throw Error(ErrorCode::kConflict, "another commit made the branch");
    return Updates{};
  };
  transaction.Stage(table, {check, Change{.branch = request.name, .may_create_branch = true}});
  transaction.Stage(table, {[&](const TableMetadata& base) {
                      SnapshotRef ref = request.wanted;
                      ref.snapshot_id = base.Head(request.name)->id;
                      return Updates{update::SetRef{request.name, ref}};
                    }});
  transaction.Finish();
}

void Drop(const Table& table, const RefRequest& request, bool if_exists) {
  const std::string& name = request.name;
  if (name == kMainBranch) throw Invalid("main cannot be dropped");
  CommitTo(table, {[&](const TableMetadata& base) -> Updates {
             if (FindRef(base, name, request.wanted.is_tag) != nullptr)
               return {update::RemoveRef{name}};
             if (!if_exists) throw Missing(base, name, request.wanted.is_tag);
             return {};
           }});
}

}  // namespace

bool ChangeRef(Statement& statement, const Name& table_name) {
  TokenStream& in = statement.in;
  const std::optional<std::string> opening = in.AcceptAny(
      "CREATE BRANCH|CREATE TAG|CREATE OR REPLACE BRANCH|CREATE OR REPLACE TAG|REPLACE BRANCH|"
      "REPLACE TAG|DROP BRANCH|DROP TAG");
  if (!opening) return false;
  const bool drops = opening->starts_with("DROP");
  RefRequest request{.may_create = opening->starts_with("CREATE"),
                     .may_replace = opening->find("REPLACE") != std::string::npos};
  request.wanted.is_tag = opening->ends_with("TAG");
  const bool if_exists = drops && in.Accept("IF EXISTS");
  request.if_not_exists = !drops && !request.may_replace && in.Accept("IF NOT EXISTS");
  const size_t start = in.offset();
  request.name = in.Identifier();
  if (request.name.empty()) throw Invalid("a name cannot be empty").At(start);
  if (!drops) ParseOptions(in, request);
  in.ExpectEnd();

  const Table table = statement.ExistingTable(table_name);
  drops ? Drop(table, request, if_exists) : Define(table, request);
  statement.out.Status("Altered table " + table.FullName());
  return true;
}

}  // namespace bergy::sql
