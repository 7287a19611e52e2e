# Defines duckdb::duckdb: the shared library, with its internal headers. Those describe class
# layouts, so they must be of exactly the library's version.

find_library(DUCKDB_LIBRARY duckdb REQUIRED)
find_path(DUCKDB_SOURCE_DIR src/include/duckdb.hpp PATH_SUFFIXES duckdb-source REQUIRED)

set(duckdb_includes
    src/include extension/parquet/include third_party/parquet third_party/thrift
    third_party/fastpforlib third_party/utf8proc/include third_party/yyjson/include)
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
