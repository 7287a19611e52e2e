# A project of its own, since libFuzzer needs Clang. It builds only the parsers: see `make fuzz`.
cmake_minimum_required(VERSION 3.29)
project(bergy_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_definitions(NDEBUG _GLIBCXX_ASSERTIONS BERGY_VERSION="fuzz")
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize=vptr,function -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

foreach(package fmt libdeflate nlohmann_json roaring Snappy zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()

get_filename_component(root ../.. ABSOLUTE)
file(GLOB format_sources CONFIGURE_DEPENDS ${root}/src/util/*.cc ${root}/src/format/*.cc)
add_library(parsers STATIC ${format_sources} harness.cc)
target_include_directories(parsers PUBLIC ${root}/src)
target_link_libraries(parsers PUBLIC fmt::fmt libdeflate::libdeflate_shared
                      nlohmann_json::nlohmann_json roaring::roaring Snappy::snappy
                      zstd::libzstd_shared)

foreach(target avro metadata puffin)
  add_executable(fuzz_${target} ${target}.cc)
  target_link_libraries(fuzz_${target} PRIVATE parsers)
endforeach()
