# A project of its own, since libFuzzer needs Clang. It builds only the parsers: see `make fuzz`.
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
foreach(package Arrow fmt libdeflate nlohmann_json roaring Snappy zstd)
  find_package(${package} CONFIG REQUIRED)
endforeach()

get_filename_component(root ../.. ABSOLUTE)
file(GLOB format_sources CONFIGURE_DEPENDS ${root}/src/util/*.cc ${root}/src/format/*.cc)
add_library(parsers STATIC ${format_sources} harness.cc)
target_include_directories(parsers PUBLIC ${root}/src ${root}/include)
target_link_libraries(parsers PUBLIC fmt::fmt libdeflate::libdeflate_shared
                      nlohmann_json::nlohmann_json roaring::roaring Snappy::snappy
                      zstd::libzstd_shared)

foreach(target avro avro_data checksums metadata puffin sql variant)
  add_executable(fuzz_${target} ${target}.cc)
  target_link_libraries(fuzz_${target} PRIVATE parsers)
endforeach()

# Takes sources by their paths under src/, with no ending. They may have wildcards.
function(add_sources target)
  list(TRANSFORM ARGN REPLACE ".+" "${root}/src/\\0.cc" OUTPUT_VARIABLE names)
  file(GLOB files CONFIGURE_DEPENDS ${names})
  target_sources(${target} PRIVATE ${files})
endfunction()

add_sources(fuzz_sql dialect/* engine/sql_text io/location sql/call sql/cast_type sql/coercion
            sql/definitions sql/expression sql/joins sql/lexer sql/literals sql/once sql/parser
            sql/query sql/rewrites sql/spark_functions sql/table_functions io/secrets io/store_settings)
target_compile_definitions(fuzz_sql PRIVATE BERGY_SOURCE_DIR="${root}")
target_link_libraries(fuzz_sql PRIVATE Arrow::arrow_shared ICU::i18n ICU::uc OpenSSL::Crypto)

add_sources(fuzz_checksums io/file_io io/location io/parquet_pages io/pending_files io/seal)

include(${root}/cmake/DuckDB.cmake)
add_sources(fuzz_avro_data engine/avro_* engine/duck engine/labelled_types engine/plain_reader
            engine/sql_text io/file_io io/location io/pending_files)
target_link_libraries(fuzz_avro_data PRIVATE duckdb::duckdb)
