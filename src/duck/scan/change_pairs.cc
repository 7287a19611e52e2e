#include "duck/scan/change_pairs.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "duck/scan/twin_rows.h"

namespace bergy {
namespace {

using ChangeKind = ChangeLabel::Kind;
using Twins = std::span<const RowPlace>;

// Picks rows of a changelog one by one, and gives them new labels.
class Relabelling {
 public:
  // With `by_commit`, the rows of a commit that only inserted, or only deleted, stay as they are.
  Relabelling(const Table& table, std::vector<ScanTask> changes, bool by_commit)
      : table_(table), by_commit_(by_commit) {
    const auto part_of = [&](const ScanTask& task) { return by_commit ? task.label.ordinal : 0; };
    std::map<int32_t, std::set<ChangeKind>> kinds;
    for (const ScanTask& task : changes) kinds[part_of(task)].insert(task.label.kind);
    std::ranges::stable_sort(changes, {}, &ScanTask::label);
    for (ScanTask& task : changes) {
      task.number = std::ssize(mixed_);
      (by_commit && kinds[part_of(task)].size() == 1 ? result_ : mixed_).push_back(std::move(task));
    }
  }

  // Calls `decide` with the rows that have the same `keys`, or with none the same values, in order
  // of commit, and deleted ones first.
  std::vector<ScanTask> Run(Engine& engine, const std::vector<FieldId>& keys,
                            const std::function<void(Twins)>& decide) {
    if (mixed_.empty()) return std::move(result_);
    const bound::TableRows scan = ScanOfTasks(table_, mixed_);
    std::vector<bound::Expr> values;
    if (keys.empty()) values = bound::Refs(scan.columns);
    for (const FieldId key : keys) values.push_back(scan.Value(key));
    ForEachTwinSet(engine, Fingerprinted(scan, std::move(values)), [&](Twins rest) {
      while (!rest.empty()) {
        const auto end = std::ranges::find_if(rest, [&](const RowPlace& row) {
          return by_commit_ && LabelOf(row).ordinal != LabelOf(rest[0]).ordinal;
        });
        decide({rest.begin(), end});
        rest = {end, rest.end()};
      }
    });
    for (auto& [key, positions] : kept_) {
      ScanTask& task = result_.emplace_back(mixed_[key.first]);
      task.label = key.second;
      task.only = std::make_shared<const PositionSet>(std::move(positions));
    }
    std::ranges::stable_sort(result_, {}, &ScanTask::label);
    return std::move(result_);
  }

  const ChangeLabel& LabelOf(const RowPlace& row) const { return mixed_[row.task].label; }
  bool IsDelete(const RowPlace& row) const { return LabelOf(row).kind == ChangeKind::kDelete; }

  // They take the commit of the first.
  void Keep(Twins rows, ChangeKind kind) {
    for (const RowPlace& row : rows) {
      const ChangeLabel& first = LabelOf(rows[0]);
      kept_[{row.task, ChangeLabel{first.ordinal, kind, first.commit}}].Add(row.position);
    }
  }

 private:
  const Table& table_;
  const bool by_commit_;
  std::vector<ScanTask> mixed_;  // by number
  std::map<std::pair<int64_t, ChangeLabel>, PositionSet> kept_;
  std::vector<ScanTask> result_;
};

std::vector<ScanTask> Balanced(Engine& engine, const Table& table, std::vector<ScanTask> changes,
                               bool by_commit) {
  Relabelling rows(table, std::move(changes), by_commit);
  return rows.Run(engine, {}, [&](Twins twins) {
    int64_t balance = 0;
    size_t settled = 0;
    for (size_t i = 0; i < twins.size(); ++i) {
      balance += rows.IsDelete(twins[i]) ? -1 : 1;
      if (balance == 0) settled = i + 1;
    }
    rows.Keep(twins.subspan(settled, std::abs(balance)),
              balance < 0 ? ChangeKind::kDelete : ChangeKind::kInsert);
  });
}

}  // namespace

std::vector<ScanTask> WithoutCarryOvers(Engine& engine, const Table& table,
                                        std::vector<ScanTask> changes) {
  return Balanced(engine, table, std::move(changes), true);
}

std::vector<ScanTask> NetChanges(Engine& engine, const Table& table,
                                 std::vector<ScanTask> changes) {
  return Balanced(engine, table, std::move(changes), false);
}

std::vector<ScanTask> WithUpdates(Engine& engine, const Table& table, std::vector<ScanTask> changes,
                                  const std::vector<FieldId>& keys) {
  std::vector<std::string> names;
  for (const FieldId key : keys) {
    const FieldPath path = FindPath(table.metadata->schema().fields, key);
    if (path.empty() || IsRepeated(path))
      throw Invalid(
          "cannot compute updates: an identifier was dropped, or is in an array or a map");
    names.push_back(Quote(DottedName(path), '`'));
  }
  Relabelling rows(table, std::move(changes), true);
  return rows.Run(engine, keys, [&](Twins twins) {
    if (rows.IsDelete(twins.front()) == rows.IsDelete(twins.back()))
      return rows.Keep(twins, rows.LabelOf(twins[0]).kind);
    if (twins.size() > 2)
      throw Invalid("cannot compute updates: several rows have the same {}", Join(names, ", "));
    rows.Keep(twins.first(1), ChangeKind::kUpdateBefore);
    rows.Keep(twins.last(1), ChangeKind::kUpdateAfter);
  });
}

}  // namespace bergy
