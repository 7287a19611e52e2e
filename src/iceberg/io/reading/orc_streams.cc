// Built without RTTI: that of a subclass would use the library's data. See cmake/Defer.cmake.

#include "iceberg/io/reading/orc_streams.h"

#include <utility>

#include "base/error.h"

namespace bergy {
namespace {

class Input final : public orc::InputStream {
 public:
  Input(const InputFile& file, int64_t read_size) noexcept : file_(file), read_size_(read_size) {}

  uint64_t getLength() const override { return file_.size(); }
  uint64_t getNaturalReadSize() const override { return read_size_; }
  const std::string& getName() const override { return name_; }

  void read(void* buffer, uint64_t length, uint64_t offset) override {
    if (offset > getLength() || length > getLength() - offset) throw Corrupt("it is cut short");
    file_.ReadAt(static_cast<int64_t>(offset), {static_cast<char*>(buffer), length});
  }

 private:
  const InputFile& file_;
  int64_t read_size_;
  std::string name_;
};

class Output final : public orc::OutputStream {
 public:
  explicit Output(std::function<void(std::string_view)>&& append) noexcept
      : append_(std::move(append)) {}

  uint64_t getLength() const override { return length_; }
  uint64_t getNaturalWriteSize() const override { return 256 << 10; }
  const std::string& getName() const override { return name_; }
  void close() override {}
  void flush() override {}

  void write(const void* bytes, size_t length) override {
    append_({static_cast<const char*>(bytes), length});
    length_ += length;
  }

 private:
  std::function<void(std::string_view)> append_;
  uint64_t length_ = 0;
  std::string name_;
};

}  // namespace

std::unique_ptr<orc::InputStream> MakeOrcInput(const InputFile& file, int64_t read_size) {
  return std::make_unique<Input>(file, read_size);
}

std::unique_ptr<orc::OutputStream> MakeOrcOutput(std::function<void(std::string_view)> append) {
  return std::make_unique<Output>(std::move(append));
}

}  // namespace bergy
