# A project of its own, since libFuzzer needs Clang. It builds only what reads input: see `make fuzz`.
cmake_minimum_required(VERSION 3.29)
project(bergy_fuzz LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
add_compile_definitions(NDEBUG _GLIBCXX_ASSERTIONS BERGY_VERSION="fuzz")
add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined
                    -fno-sanitize=vptr,function -fno-sanitize-recover=all)
add_link_options(-fsanitize=fuzzer,address,undefined)

find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(OpenSSL REQUIRED)
foreach(package Arrow fmt libdeflate nlohmann_json pugixml roaring simdjson simdutf Snappy zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()

get_filename_component(root ../.. ABSOLUTE)
file(GLOB format_sources CONFIGURE_DEPENDS ${root}/src/base/*.cc ${root}/src/iceberg/spec/*.cc
     ${root}/src/iceberg/codec/*.cc ${root}/src/iceberg/evolve/*.cc)
add_library(parsers STATIC ${format_sources} harness.cc)
target_include_directories(parsers PUBLIC ${root}/src ${root}/include)
target_link_libraries(parsers PUBLIC fmt::fmt libdeflate::libdeflate_shared
                      nlohmann_json::nlohmann_json roaring::roaring simdjson::simdjson
                      simdutf::simdutf Snappy::snappy zstd::libzstd_shared)

foreach(target avro avro_data checksums metadata puffin sql variant)
  add_executable(fuzz_${target} ${target}.cc)
  target_link_libraries(fuzz_${target} PRIVATE parsers)
endforeach()

# Takes sources by their paths under src/, with no ending. They may have wildcards.
function(add_sources target)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/src/\\0.cc" OUTPUT_VARIABLE names)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${names})
  target_sources(${target} PRIVATE ${files})
endfunction()

add_sources(fuzz_sql spark/types/* spark/functions/* spark/plan/* spark/parser/*
            spark/analyzer/* iceberg/scan/table_scan
            iceberg/io/location iceberg/io/secrets iceberg/io/stores/store_settings)
target_compile_definitions(fuzz_sql PRIVATE BERGY_SOURCE_DIR="${root}")
target_link_libraries(fuzz_sql PRIVATE Arrow::arrow_shared ICU::i18n ICU::uc OpenSSL::Crypto
                      pugixml::pugixml)

add_sources(fuzz_checksums iceberg/io/file_io iceberg/io/location iceberg/io/pending_files
            iceberg/io/reading/parquet_pages iceberg/io/reading/seal)

include(${root}/cmake/DuckDB.cmake)
add_sources(fuzz_avro_data duck/readers/avro_* duck/readers/plain_reader duck/duck
            duck/labelled_types iceberg/io/file_io iceberg/io/location iceberg/io/pending_files)
target_link_libraries(fuzz_avro_data PRIVATE duckdb::duckdb)
