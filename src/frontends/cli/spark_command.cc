#include "frontends/cli/spark_command.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "base/error.h"

namespace bergy::cli {

void RunSpark(const connect::Launch& options) {
  const std::filesystem::path server =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("bergy-spark");
  setenv(connect::kLaunchVariable, options.Encoded().c_str(), 1);
  execl(server.c_str(), "bergy", "spark", nullptr);
  throw Error(ErrorCode::kIo, "cannot start {}: {}", server.string(), std::strerror(errno))
      .WithHint("in a clone, make python builds it");
}

}  // namespace bergy::cli
