#include "exec/session/adoption.h"

#include "exec/session/statement.h"
#include "iceberg/write/adoption.h"

namespace bergy::exec {

bool PrepareToChange(Statement& statement, const Table& place) {
  if (!place.catalog) return false;
  const Host host = statement.host();
  const std::vector<Notice> notices =
      AdoptCopies(*place.catalog, place.name.name.empty() ? nullptr : &place.name, host.workers,
                  std::bind_front(&Host::Report, &host));
  if (notices.empty()) return false;
  statement.out.Progress("", 0, 0);
  for (const auto& [text, is_warning] : notices)
    is_warning ? statement.out.Warn(text) : statement.out.Status(text);
  return true;
}

}  // namespace bergy::exec
