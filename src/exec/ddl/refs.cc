#include <utility>

#include "base/text.h"
#include "exec/session/handlers.h"

namespace bergy::exec {
namespace {

using enum plan::Creation;

const char* Kind(bool is_tag) { return is_tag ? "tag" : "branch"; }

// The ref of that name, which must be of that kind, or null.
const SnapshotRef* FindRef(const TableMetadata& table, const std::string& name, bool is_tag) {
  const auto found = table.refs.find(name);
  if (found == table.refs.end()) return nullptr;
  if (found->second.is_tag != is_tag) {
    throw Invalid("{} is a {}, not a {}", name, Kind(!is_tag), Kind(is_tag));
  }
  return &found->second;
}

Error NoSuchRef(const TableMetadata& table, const std::string& name, bool is_tag) {
  std::vector<std::string> known;
  for (const auto& [other, ref] : table.refs) {
    if (ref.is_tag == is_tag) known.push_back(other);
  }
  return NotFound("{} {} does not exist", Kind(is_tag), name).WithHint(Suggestion(name, known));
}

// Nothing if the request leaves an existing ref alone.
std::optional<SnapshotRef> Resolve(const TableMetadata& table, const plan::DefineRef& request) {
  const SnapshotRef& wanted = request.wanted;
  if (table.refs.contains(request.name) && request.creation < kCreateOrReplace) {
    if (request.creation == kIfNotExists) return std::nullopt;
    throw Error(ErrorCode::kAlreadyExists, "{} {} already exists",
                Kind(table.refs.at(request.name).is_tag), request.name);
  }
  const SnapshotRef* old = FindRef(table, request.name, wanted.is_tag);
  if (old == nullptr && request.creation == kReplace)
    throw NoSuchRef(table, request.name, wanted.is_tag);
  SnapshotRef ref = old != nullptr ? *old : wanted;
  if (wanted.max_ref_age_ms) ref.max_ref_age_ms = wanted.max_ref_age_ms;
  if (wanted.max_snapshot_age_ms) ref.max_snapshot_age_ms = wanted.max_snapshot_age_ms;
  if (wanted.min_snapshots_to_keep) ref.min_snapshots_to_keep = wanted.min_snapshots_to_keep;
  return ref;
}

}  // namespace

void ChangeRef(const Table& table, const plan::DefineRef& request) {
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

void ChangeRef(const Table& table, const plan::DropRef& request) {
  const std::string& name = request.name;
  if (name == kMainBranch) throw Invalid("main cannot be dropped");
  CommitTo(table, {[&](const TableMetadata& base) -> Updates {
             if (FindRef(base, name, request.is_tag) != nullptr) return {update::RemoveRef{name}};
             if (!request.if_exists) throw NoSuchRef(base, name, request.is_tag);
             return {};
           }});
}

}  // namespace bergy::exec
