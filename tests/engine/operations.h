#pragma once

#include <algorithm>
#include <array>
#include <functional>
#include <random>

#include "base/text.h"
#include "iceberg/spec/table_metadata.h"
#include "support.h"

// Random statements for the simulation, each with what it does to a plain model.
namespace bergy::simulation {

inline constexpr int kKeys = 12;
inline constexpr int kParts = 3;

struct ModelRow {
  int key = 0;
  int part = 0;
  int value = 0;
  int tag = 0;  // the row's own for life
};

using Rows = std::vector<ModelRow>;

// Two tables, and a branch of the first.
inline constexpr std::array<const char*, 3> kTargets = {"t0", "t1", "t0.branch_side"};
inline constexpr size_t kSide = 2;
using Model = std::array<Rows, kTargets.size()>;

// A statement, or a transaction, and what it does.
struct Operation {
  enum class Kind : uint8_t {
    kChange,     // one commit
    kStage,      // the same, but main stays where it is
    kPublish,    // of what was staged, if that is still there
    kMoveRef,    // to a snapshot, whose rows the ref then has
    kUpkeep,     // any number of commits, which change no row
    kDeleteKey,  // by an equality delete, which SQL does not write
  };

  std::string sql;
  std::function<void(Model&)> apply = [](Model&) {};
  Kind kind = Kind::kChange;
  std::function<void(Model&)> first_step;  // of a transaction, which makes a snapshot of t0
  int key = 0;
  // Whether it would change nothing, so that it succeeds even if its request is lost.
  std::function<bool(const TableMetadata&)> is_moot = [](const TableMetadata&) { return false; };
};

class Generator {
 public:
  explicit Generator(uint64_t seed) : random_(seed) {}

  int Below(int limit) { return static_cast<int>(random_() % limit); }

  std::string CreateTable(size_t table) {
    const auto mode = [&] { return Below(2) == 0 ? "copy-on-write" : "merge-on-read"; };
    partitioned_[table] = Below(3) > 0;
    // With tiny row groups, even these tables' are large enough to be copied.
    const char* group_size = Below(2) == 0 ? "100" : "134217728";
    const std::array<std::string, 7> choices = {std::to_string(std::min(Below(5) + 1, 3)),
                                                mode(),
                                                mode(),
                                                mode(),
                                                Below(2) == 0 ? "file" : "partition",
                                                std::to_string(2 + Below(6)),
                                                Below(3) > 0    ? "parquet"
                                                : Below(2) == 0 ? "orc"
                                                                : "avro"};
    return fmt::format(
        "CREATE TABLE t{} (key INT, part INT, value INT, tag INT) {} TBLPROPERTIES ("
        "'format-version'='{}', 'write.delete.mode'='{}', 'write.update.mode'='{}', "
        "'write.merge.mode'='{}',"
        "'write.delete.granularity'='{}', 'commit.manifest.min-count-to-merge'='{}', "
        "'write.format.default'='{}', 'commit.retry.min-wait-ms'='0', 'write.wap.enabled'='true',"
        "'write.parquet.row-group-size-bytes'='{}')",
        table, partitioned_[table] ? "PARTITIONED BY (part)" : "", choices[0], choices[1],
        choices[2], choices[3], choices[4], choices[5], choices[6], group_size);
  }

  Operation Insert(size_t table, int count) {
    const Rows rows = NewRows(count);
    return {fmt::format("INSERT INTO {} {}", kTargets[table], Values(rows)), [=](Model& model) {
              model[table].insert(model[table].end(), rows.begin(), rows.end());
            }};
  }

  // `alone` says that no other writer is under way.
  Operation Any(bool alone) {
    const int kind = Below(36);
    if (kind == 0) return Alter();
    if (kind > 25) return Upkeep(alone);
    if (kind > 22) return Audit();
    if (kind > 20) return MoveRef();
    if (kind > 18 && !partitioned_[0]) return DeleteKey();
    if (kind > 2) return Change(Below(3) == 0 ? 1 + Below(2) : 0);
    const std::array<Operation, 3> steps = {Change(0), Change(1), Change(0)};
    return {
        .sql = fmt::format("BEGIN; {}; {}; {}; COMMIT", steps[0].sql, steps[1].sql, steps[2].sql),
        .apply =
            [=](Model& model) {
              for (const Operation& step : steps) step.apply(model);
            },
        .first_step = steps[0].apply};
  }

 private:
  struct Filter {
    std::string sql;
    std::function<bool(const ModelRow&)> test;
  };

  // Their keys differ.
  Rows NewRows(int count) {
    Rows rows;
    for (int key = Below(kKeys); std::ssize(rows) < count; key = (key + 1) % kKeys) {
      rows.push_back({key, Below(kParts), Below(5), ++last_tag_});
    }
    return rows;
  }

  static std::string Values(const Rows& rows) {
    Lines items;
    for (const ModelRow& row : rows)
      items.push_back(fmt::format("({}, {}, {}, {})", row.key, row.part, row.value, row.tag));
    return "VALUES " + Join(items, ", ");
  }

  Filter AnyFilter() {
    const int key = Below(kKeys);
    const int part = Below(kParts);
    switch (Below(4)) {
      case 0:
        return {fmt::format("part = {}", part),
                [=](const ModelRow& row) { return row.part == part; }};
      case 1:
        return {fmt::format("key BETWEEN {} AND {}", key, key + 2),
                [=](const ModelRow& row) { return row.key >= key && row.key <= key + 2; }};
      case 2:
        return {fmt::format("value % 3 = {}", part),
                [=](const ModelRow& row) { return row.value % 3 == part; }};
      default:
        return {fmt::format("key < {} AND part <> {}", key, part),
                [=](const ModelRow& row) { return row.key < key && row.part != part; }};
    }
  }

  Operation Change(size_t table) {
    const int kind = Below(12);
    if (kind < 2) return Insert(table, 1 + Below(4));
    if (kind < 3) return Overwrite(table);
    if (kind > 8) return Merge(table);
    const Filter filter = AnyFilter();
    if (kind < 6) {
      return {fmt::format("DELETE FROM {} WHERE {}", kTargets[table], filter.sql),
              [=](Model& model) { std::erase_if(model[table], filter.test); }};
    }
    const int shift = Below(2);
    return {fmt::format("UPDATE {} SET value = value + 1, part = (part + {}) % {} WHERE {}",
                        kTargets[table], shift, kParts, filter.sql),
            [=](Model& model) {
              for (ModelRow& row : model[table]) {
                if (filter.test(row))
                  row = {row.key, (row.part + shift) % kParts, row.value + 1, row.tag};
              }
            }};
  }

  Operation Overwrite(size_t table) {
    Rows rows = NewRows(3);
    const int part = rows[0].part;
    const bool whole = !partitioned_[table % kSide];
    for (ModelRow& row : rows) row.part = part;
    const std::string source =
        whole ? Values(rows)
              : fmt::format("PARTITION (part = {}) SELECT col1, col3, col4 FROM {}", part,
                            Values(rows));
    return {fmt::format("INSERT OVERWRITE {} {}", kTargets[table], source), [=](Model& model) {
              std::erase_if(model[table],
                            [&](const ModelRow& row) { return whole || row.part == part; });
              model[table].insert(model[table].end(), rows.begin(), rows.end());
            }};
  }

  Operation Merge(size_t table) {
    const Rows source = NewRows(1 + Below(4));
    const int clauses = 1 + Below(15);
    const bool deletes = (clauses & 1) != 0;
    const bool updates = (clauses & 2) != 0;
    const bool inserts = (clauses & 4) != 0;
    const bool prunes = (clauses & 8) != 0 && (clauses == 8 || Below(2) == 0);
    return {fmt::format(
                "MERGE INTO {} t USING ({}) AS s(key, part, value, tag) ON t.key = s.key{}{}{}{}",
                kTargets[table], Values(source),
                deletes ? " WHEN MATCHED AND t.value < s.value THEN DELETE" : "",
                updates ? " WHEN MATCHED THEN UPDATE SET value = t.value + s.value" : "",
                inserts ? " WHEN NOT MATCHED THEN INSERT *" : "",
                prunes ? " WHEN NOT MATCHED BY SOURCE AND t.value = 0 THEN DELETE" : ""),
            [=](Model& model) {
              Rows result;
              for (ModelRow row : model[table]) {
                const auto match = std::ranges::find(source, row.key, &ModelRow::key);
                if (match == source.end() ? prunes && row.value == 0
                                          : deletes && row.value < match->value)
                  continue;
                if (match != source.end() && updates) row.value += match->value;
                result.push_back(row);
              }
              for (const ModelRow& row : source) {
                if (inserts && std::ranges::count(model[table], row.key, &ModelRow::key) == 0)
                  result.push_back(row);
              }
              model[table] = result;
            }};
  }

  Operation Alter() {
    const std::array<std::string, 3> changes = {
        "SET TBLPROPERTIES ('format-version'='3')", "WRITE ORDERED BY key",
        fmt::format("ADD PARTITION FIELD bucket({}, key)", ++last_tag_)};
    const int choice = Below(3);
    return {.sql = "ALTER TABLE t0 " + changes[choice], .is_moot = [=](const TableMetadata& table) {
              return choice == 0 ? table.format_version == 3
                                 : choice == 1 && !table.sort_order().fields.empty();
            }};
  }

  Operation Upkeep(bool alone) {
    const auto either = [&] { return Below(2) == 0 ? "true" : "false"; };
    std::string call;
    switch (const int kind = Below(alone ? 11 : 10)) {
      case 0:
        call = "rewrite_manifests('t0')";
        break;
      case 1:
        call = "rewrite_position_delete_files('t0', map('rewrite-all', 'true'))";
        break;
      case 2:
        call = "convert_equality_deletes('t0')";
        break;
      case 3:
      case 4:
        call = fmt::format("expire_snapshots('t0', TIMESTAMP '2100-01-01', {})", kind - 2);
        break;
      case 10:
        // Every file here looks old, so this would take those of a writer that is under way.
        call = "remove_orphan_files('t0')";
        break;
      default: {
        const std::array<const char*, 4> orders = {"NULL", "NULL", "'key DESC'",
                                                   "'zorder(key, value)'"};
        const std::array<std::string, 5> choices = {orders[Below(4)], either(), either(), either(),
                                                    Below(5) == 0 ? "side" : "main"};
        call = fmt::format(
            "rewrite_data_files('t0', NULL, {}, map('rewrite-all', 'true', "
            "'partial-progress.enabled', '{}', "
            "'use-starting-sequence-number', '{}', 'remove-dangling-deletes', '{}'), branch => "
            "'{}')",
            choices[0], choices[1], choices[2], choices[3], choices[4]);
      }
    }
    return {.sql = "CALL system." + call, .kind = Operation::Kind::kUpkeep};
  }

  Operation Audit() {
    if (staged_) return *std::exchange(staged_, std::nullopt);
    const Operation insert = Insert(0, 2);
    staged_ = {fmt::format("CALL system.publish_changes('t0', '{}')", last_tag_), insert.apply,
               Operation::Kind::kPublish};
    return {fmt::format("SET spark.wap.id = {}; {}", last_tag_, insert.sql), insert.apply,
            Operation::Kind::kStage};
  }

  Operation MoveRef() {
    const std::array<const char*, 3> moves = {"ALTER TABLE t0 CREATE OR REPLACE TAG mark",
                                              "ALTER TABLE t0 REPLACE BRANCH side",
                                              "CALL system.fast_forward('t0', 'main', 'side')"};
    return {.sql = moves[Below(3)], .kind = Operation::Kind::kMoveRef};
  }

  Operation DeleteKey() {
    const int key = Below(kKeys);
    return {.sql = fmt::format("-- an equality delete of key {}", key),
            .apply =
                [=](Model& model) {
                  std::erase_if(model[0], [&](const ModelRow& row) { return row.key == key; });
                },
            .kind = Operation::Kind::kDeleteKey,
            .key = key};
  }

  std::optional<Operation> staged_;  // what publishes it
  std::mt19937_64 random_;
  std::array<bool, 2> partitioned_{};
  int last_tag_ = 1;
};

}  // namespace bergy::simulation
