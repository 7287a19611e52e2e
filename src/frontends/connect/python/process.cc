#include "frontends/connect/python/process.h"

#include <arrow/buffer.h>
#include <arrow/io/interfaces.h>
#include <arrow/ipc/writer.h>
#include <fcntl.h>
#include <linux/memfd.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <numeric>

#include "iceberg/write/arrow_schema.h"

namespace bergy {
std::string_view WorkerArchive();
}

namespace bergy::connect {
namespace {

// The worker's descriptors 3 to 6 are the socket, the memory, the lifeline and the package.
constexpr int kFirstGiven = 3;
constexpr int kLowestOwn = 10;
constexpr const char* kStartWorker =
    "import sys; sys.path.append('/proc/self/fd/6'); import bergy_worker.main";

using Header = std::array<int64_t, 8>;  // the kind, and the parts' sizes

template <typename Result>
Result Checked(Result result) {
  if (result >= 0) return result;
  throw Error(ErrorCode::kIo, "cannot talk to a Python worker: {}", std::strerror(errno));
}

int FileInMemory() { return static_cast<int>(syscall(SYS_memfd_create, "bergy", MFD_CLOEXEC)); }

void WriteAt(int file, std::string_view bytes, int64_t place) {
  for (ssize_t count = 0; !bytes.empty(); bytes.remove_prefix(count), place += count)
    count = Checked(pwrite(file, bytes.data(), bytes.size(), place));
}

class PartStream final : public arrow::io::OutputStream {
 public:
  explicit PartStream(std::function<void(std::string_view)> write) : write_(std::move(write)) {}

  arrow::Status Write(const void* bytes, int64_t size) override {
    write_({static_cast<const char*>(bytes), static_cast<size_t>(size)});
    size_ += size;
    return arrow::Status::OK();
  }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return size_; }

 private:
  std::function<void(std::string_view)> write_;
  int64_t size_ = 0;
};

// In a session of its own, with the usual signals, and with standard output going to the log.
pid_t Spawn(const std::string& program, const std::array<int, 4>& given) {
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO);
  for (int number = kFirstGiven; const int each : given)
    posix_spawn_file_actions_adddup2(&files, each, number++);
  posix_spawnattr_t options;
  posix_spawnattr_init(&options);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&options, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&options, &signals);
  posix_spawnattr_setflags(&options,
                           POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSID);
  std::array<std::string, 3> words = {program, "-c", kStartWorker};
  std::array<char*, 4> arguments = {words[0].data(), words[1].data(), words[2].data(), nullptr};
  pid_t id = 0;
  const int failure =
      posix_spawnp(&id, program.c_str(), &files, &options, arguments.data(), environ);
  posix_spawnattr_destroy(&options);
  posix_spawn_file_actions_destroy(&files);
  if (failure != 0) throw Error(ErrorCode::kIo, "{}", std::strerror(failure));
  return id;
}

}  // namespace

// It moves out of the way of those that the worker gets.
PythonProcess::Descriptor::Descriptor(int number)
    : number_(fcntl(Checked(number), F_DUPFD_CLOEXEC, kLowestOwn)) {
  close(number);
  Checked(number_);
}

PythonProcess::Descriptor& PythonProcess::Descriptor::operator=(Descriptor&& other) noexcept {
  std::swap(number_, other.number_);
  return *this;
}

PythonProcess::Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

PythonProcess::PythonProcess(const std::string& program) : memory_(FileInMemory()) {
  std::array<int, 2> ends{};
  Checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()));
  socket_ = Descriptor(ends[0]);
  const Descriptor socket(ends[1]);
  Checked(pipe2(ends.data(), O_CLOEXEC));
  const Descriptor lifeline(ends[0]);
  lifeline_ = Descriptor(ends[1]);
  const Descriptor package(FileInMemory());
  WriteAt(*package, WorkerArchive(), 0);
  id_ = Spawn(program, {*socket, *memory_, *lifeline, *package});
}

PythonProcess::~PythonProcess() { End(); }

// The process is reaped only here, so until then no other can have its id.
int PythonProcess::End() {
  int status = 0;
  if (id_ == 0) return status;
  kill(-id_, SIGKILL);
  waitpid(std::exchange(id_, 0), &status, 0);
  return status;
}

bool PythonProcess::HasEnded() const {
  siginfo_t ended{};
  return id_ == 0 || waitid(P_PID, id_, &ended, WEXITED | WNOHANG | WNOWAIT) != 0 ||
         ended.si_pid != 0;
}

void PythonProcess::AddPart(std::string_view bytes) {
  WriteAt(*memory_, bytes, std::reduce(sizes_.begin(), sizes_.end()));
  sizes_.push_back(std::ssize(bytes));
}

void PythonProcess::AddPart(const arrow::RecordBatch& rows) {
  sizes_.push_back(0);
  PartStream out([&](std::string_view bytes) {
    WriteAt(*memory_, bytes, std::reduce(sizes_.begin(), sizes_.end()));
    sizes_.back() += std::ssize(bytes);
  });
  CheckArrow(arrow::ipc::SerializeRecordBatch(rows, arrow::ipc::IpcWriteOptions::Defaults(), &out));
}

// If the process has ended, Receive will say so.
void PythonProcess::Send(int64_t kind) {
  Header header = {kind};
  std::ranges::copy(std::exchange(sizes_, {}), header.begin() + 1);
  send(*socket_, header.data(), sizeof(header), MSG_NOSIGNAL);
}

bool PythonProcess::IsReadyBy(std::chrono::steady_clock::time_point time) const {
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(time - std::chrono::steady_clock::now());
  pollfd wanted{*socket_, POLLIN};
  return poll(&wanted, 1, static_cast<int>(std::max<int64_t>(left.count(), 0))) > 0;
}

PythonProcess::Message PythonProcess::Receive(const std::function<void()>& poll) {
  constexpr std::chrono::milliseconds kPollEvery(20);
  // A child of the process may keep the socket open.
  while (!IsReadyBy(std::chrono::steady_clock::now() + kPollEvery) && !HasEnded()) poll();
  Header header{};
  if (recv(*socket_, header.data(), sizeof(header), MSG_DONTWAIT) != sizeof(header)) {
    const int status = End();
    throw Error(ErrorCode::kIo, "the Python worker {}",
                WIFEXITED(status) ? fmt::format("exited with status {}", WEXITSTATUS(status))
                                  : fmt::format("ended by signal {} ({})", WTERMSIG(status),
                                                strsignal(WTERMSIG(status))));
  }
  const std::shared_ptr<arrow::Buffer> bytes = CheckArrow(arrow::AllocateBuffer(header[1]));
  for (int64_t done = 0, count = 0; done < bytes->size(); done += count) {
    count = Checked(pread(*memory_, bytes->mutable_data() + done, bytes->size() - done, done));
    if (count == 0) throw Corrupt("a message of the Python worker is cut short");
  }
  return {header[0], bytes};
}

}  // namespace bergy::connect
