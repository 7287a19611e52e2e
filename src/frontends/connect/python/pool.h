#pragma once

#include <filesystem>
#include <map>
#include <mutex>

#include "duck/python/host.h"
#include "exec/session/statement.h"
#include "frontends/connect/python/process.h"

namespace bergy::connect {

// One session's Python workers. They start as they are needed, and serve one task after another.
class PythonPool final : public PythonHost {
 public:
  // Takes what later tasks go by: the session's settings, and the folder of its artifacts.
  void Follow(exec::SessionState& session, const std::filesystem::path& artifacts);

  // The same object for each mention of one function, so that GROUP BY can tell that they match.
  std::shared_ptr<const spark::PythonFunction> Shared(spark::PythonFunction function);

  std::unique_ptr<PythonTask> Start(std::shared_ptr<const PythonJob> job) override;
  std::optional<int64_t> most_rows() const override;

 private:
  class Task;

  struct Worker {
    Worker(const std::string& program, std::string python_version)
        : process(program), version(std::move(python_version)) {}

    PythonProcess process;
    std::string version;
    std::map<int64_t, std::weak_ptr<const PythonJob>> jobs;  // that it has unpickled, by their ids
    int64_t last_job = 0;
  };

  std::unique_ptr<Worker> Lease(const PythonJob& job);
  std::unique_ptr<Worker> FirstWorker(const PythonJob& job);

  mutable std::mutex mutex_;
  std::string settings_;  // a JSON object
  std::optional<int64_t> most_rows_;
  std::map<std::string, std::string> programs_;  // by the version of Python
  std::vector<std::unique_ptr<Worker>> idle_;
  std::vector<std::weak_ptr<const spark::PythonFunction>> functions_;
  int64_t tasks_ = 0;
};

}  // namespace bergy::connect
