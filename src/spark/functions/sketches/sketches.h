#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "spark/functions/aggregates/accumulator.h"

// What the functions of sketches share. Apache DataSketches trusts the sizes and offsets in the
// bytes that it reads, so each reader here checks those first.
namespace bergy::spark {

struct SketchKind {
  std::string_view name;
  std::string_view condition;  // Spark's, for bytes that are no such sketch
};

// Runs `work`, which uses a sketch that came as bytes. The library throws std::logic_error or
// std::runtime_error for what it finds wrong with one.
template <typename Work>
decltype(auto) Distrusting(const SketchKind& kind, const Work& work) {
  const auto refusal = [&](const std::exception& cause) {
    return Invalid("the value is not a valid {} sketch: {}", kind.name, cause.what())
        .As(kind.condition);
  };
  try {
    return work();
  } catch (const Error&) {
    throw;
  } catch (const std::logic_error& cause) {
    throw refusal(cause);
  } catch (const std::runtime_error& cause) {
    throw refusal(cause);
  }
}

// These are for such work.
inline void Expect(bool holds, const char* problem = "its parts do not fit together") {
  if (!holds) throw std::invalid_argument(problem);
}

inline std::string_view Part(std::string_view bytes, size_t offset, size_t size) {
  Expect(offset <= bytes.size() && size <= bytes.size() - offset, "it is too short");
  return bytes.substr(offset, size);
}

template <typename T = uint8_t>
T NumberAt(std::string_view bytes, size_t offset) {
  return LoadLittleEndian<T>(Part(bytes, offset, sizeof(T)));
}

inline std::string AsBytes(const std::vector<uint8_t>& image) {
  return {image.begin(), image.end()};
}

}  // namespace bergy::spark
