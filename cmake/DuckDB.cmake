# Defines duckdb::duckdb: the shared library, with its internal headers. Those describe class
# layouts, so they must be of exactly the library's version. The library keeps its Parquet reader to
# itself, so duckdb_parquet is that reader again, compiled from the source package.

find_library(DUCKDB_LIBRARY duckdb PATH_SUFFIXES duckdb/lib REQUIRED)
find_path(DUCKDB_SOURCE_DIR src/include/duckdb.hpp PATHS ${CMAKE_PREFIX_PATH}
          PATH_SUFFIXES duckdb/source REQUIRED)

set(duckdb_includes
    src/include extension/parquet/include third_party/parquet third_party/thrift
    third_party/fastpforlib third_party/utf8proc/include
    third_party/yyjson/include)
list(TRANSFORM duckdb_includes PREPEND "${DUCKDB_SOURCE_DIR}/")

add_library(duckdb::duckdb SHARED IMPORTED)
set_target_properties(duckdb::duckdb PROPERTIES
  IMPORTED_LOCATION "${DUCKDB_LIBRARY}"
  INTERFACE_INCLUDE_DIRECTORIES "${duckdb_includes}"
  INTERFACE_COMPILE_DEFINITIONS NDEBUG)

try_run(duckdb_run_status duckdb_compiled
  SOURCE_FROM_CONTENT version.cc [[
    #include <cstdio>
    extern "C" const char* duckdb_library_version();
    int main() { std::fputs(duckdb_library_version(), stdout); }]]
  LINK_LIBRARIES "${DUCKDB_LIBRARY}"
  RUN_OUTPUT_VARIABLE duckdb_library_version)
file(STRINGS "${DUCKDB_SOURCE_DIR}/VERSION" duckdb_header_version)
if(NOT duckdb_library_version STREQUAL "v${duckdb_header_version}")
  message(FATAL_ERROR
    "DuckDB's headers are v${duckdb_header_version}, but its library is '${duckdb_library_version}'")
endif()

function(duckdb_files variable folder)
  list(TRANSFORM ARGN PREPEND "${DUCKDB_SOURCE_DIR}/${folder}/")
  file(GLOB files ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

duckdb_files(reader_sources extension/parquet column_reader.cpp decoder/*.cpp reader/*.cpp
  parquet_column_schema.cpp parquet_crypto.cpp parquet_file_metadata_cache.cpp parquet_float16.cpp
  parquet_geometry.cpp parquet_int96.cpp parquet_multi_file_info.cpp
  parquet_prefetch_cost_model.cpp parquet_reader.cpp parquet_statistics.cpp parquet_timestamp.cpp)
duckdb_files(reader_libraries third_party parquet/parquet_types.cpp thrift/thrift/*/*.cpp
  snappy/snappy.cc snappy/snappy-sinksource.cc brotli/common/*.cpp brotli/dec/*.cpp)
duckdb_files(reader_includes third_party brotli/include fast_float fmt/include lz4 mbedtls/include
  miniz snappy zstd/include)

add_library(duckdb_parquet STATIC ${reader_sources} ${reader_libraries})
target_include_directories(duckdb_parquet SYSTEM PRIVATE ${reader_includes})
target_link_libraries(duckdb_parquet PRIVATE duckdb::duckdb)
target_compile_options(duckdb_parquet PRIVATE -w -O3 -fno-sanitize=all -ffunction-sections)
# Those sources also hold table functions, which are dropped, since they call what is not compiled.
target_link_options(duckdb_parquet INTERFACE LINKER:--gc-sections)
# Hidden, or the library would call these copies of the parts that it does export.
set_target_properties(duckdb_parquet PROPERTIES
  CXX_STANDARD 17 CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
set_source_files_properties(${reader_sources} PROPERTIES UNITY_GROUP reader)
