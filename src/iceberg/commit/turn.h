#pragma once

#include <cstdint>
#include <string>
#include <thread>

#include "iceberg/catalog/catalog.h"
#include "iceberg/commit/backoff.h"

// A writer that never pauses wins every race against slower work. So work that keeps losing takes a
// turn, during which Bergy's other commits to the table wait. A turn is only a request: no commit's
// safety rests on it, and a failure to take or see one is ignored.
namespace bergy {

// Holds a turn for as long as it lives. If its process dies, the turn lapses within seconds.
class Turn {
 public:
  // Earlier tries take no turn, since most races are settled by trying again.
  static constexpr int64_t kFirstTry = 3;

  // Returns once the commits that were under way have had time to land.
  Turn(const TableState& table, int64_t try_number, const CancelCheck& check_cancelled);
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn();

 private:
  void Renew();
  void End();

  std::shared_ptr<FileIO> io_;  // null if it holds no turn
  std::string prefix_;
  std::string marker_;
  std::jthread renewer_;
};

// Waits while others have a turn, unless this thread has one too, and for no longer than
// commit.retry.total-timeout-ms. Returns whether it saw a turn end.
bool AwaitTurns(const TableState& table, const CancelCheck& check_cancelled);

}  // namespace bergy
