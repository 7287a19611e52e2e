#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <orc/OrcFile.hh>
#include <string_view>

#include "iceberg/io/file_io.h"

// Our files, as the ORC library wants them.
namespace bergy {

// `file` must outlive the stream. A column is read `read_size` bytes at a time.
std::unique_ptr<orc::InputStream> MakeOrcInput(const InputFile& file, int64_t read_size);

std::unique_ptr<orc::OutputStream> MakeOrcOutput(std::function<void(std::string_view)> append);

}  // namespace bergy
