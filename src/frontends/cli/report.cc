#include "frontends/cli/report.h"

#include <unistd.h>

#include <algorithm>

#include "base/excerpt.h"
#include "frontends/cli/terminal.h"
#include "iceberg/io/secrets.h"

namespace bergy::cli {

std::string Report(const Error& thrown, std::string_view script) {
  const Error error = MaskUrls(thrown);
  std::string text = fmt::format("{} {}\n", Terminal(STDERR_FILENO).Red("error:"), error.what());
  if (error.offset() && !script.empty()) text += Excerpt(MaskSecrets(script), *error.offset());
  if (!error.hint().empty()) text += fmt::format("hint: {}\n", error.hint());
  if (!error.condition().empty())
    text += fmt::format("condition: {} (SQLSTATE {})\n", error.condition(), error.sqlstate());
  return text;
}

}  // namespace bergy::cli
