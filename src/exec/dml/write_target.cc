#include "exec/dml/write_target.h"

#include "iceberg/evolve/layout_change.h"
#include "iceberg/scan/time_travel.h"
#include "iceberg/spec/properties.h"

namespace bergy::exec {
namespace {

bool IsAudited(const SessionState& session, const TableMetadata& metadata) {
  if (session.wap_id.empty() && session.wap_branch.empty()) return false;
  if (!GetBoolean(metadata.properties, property::kWapEnabled)) return false;
  if (!session.wap_id.empty() && !session.wap_branch.empty()) {
    throw Invalid("spark.wap.id and spark.wap.branch cannot both be set")
        .WithHint("RESET one of them");
  }
  return true;
}

}  // namespace

const Snapshot* WriteTarget::head() const {
  return metadata->refs.contains(branch) ? metadata->Head(branch) : metadata->Head();
}

std::string WriteTarget::Describe() const {
  if (!wap_id.empty()) return fmt::format("{} (staged as '{}')", FullName(), wap_id);
  return branch == kMainBranch ? FullName() : FullName() + '.' + QuoteName("branch_" + branch);
}

std::optional<std::string> BranchToWrite(const std::string& suffix) {
  constexpr std::string_view kBranch = "branch_";
  if (suffix.starts_with(kBranch)) return suffix.substr(kBranch.size());
  if (IsSnapshotSuffix(suffix)) throw Invalid("cannot write to {}: it is not a branch", suffix);
  return std::nullopt;
}

std::string SessionBranch(const SessionState& session, const TableMetadata& metadata) {
  return IsAudited(session, metadata) && metadata.refs.contains(session.wap_branch)
             ? session.wap_branch
             : kMainBranch;
}

void RefuseIfAudited(const SessionState& session, const TableMetadata& metadata,
                     std::string_view work) {
  if (!IsAudited(session, metadata)) return;
  const char* setting = session.wap_id.empty() ? "spark.wap.branch" : "spark.wap.id";
  throw Unsupported("{} changes main at once, so {} cannot hold it back", work, setting)
      .WithHint(fmt::format("use INSERT, or RESET {}", setting));
}

WriteTarget ChooseBranch(const SessionState& session, const Table& table,
                         const std::optional<std::string>& named) {
  const TableMetadata& metadata = *table.metadata;
  WriteTarget target{table};
  if (IsAudited(session, metadata)) {
    target.wap_id = session.wap_id;
    if (!session.wap_branch.empty()) target.branch = session.wap_branch;
  }
  if (!target.wap_id.empty() && session.transaction) {
    throw Unsupported("a write in a transaction cannot be staged with spark.wap.id")
        .WithHint("use spark.wap.branch");
  }
  if (named) target.branch = *named;
  const auto ref = metadata.refs.find(target.branch);
  if (ref != metadata.refs.end() && ref->second.is_tag) {
    throw Invalid("cannot write to {}: it is a tag, not a branch", target.branch);
  }
  if (ref == metadata.refs.end() && named && named != kMainBranch) {
    throw NotFound("table {} has no branch {}", table.FullName(), *named)
        .WithHint(
            fmt::format("ALTER TABLE {} CREATE BRANCH {}", table.FullName(), QuoteName(*named)));
  }
  return target;
}

}  // namespace bergy::exec
