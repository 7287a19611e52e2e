cmake_minimum_required(VERSION 3.31)
project(bergy VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}")
add_compile_options(-Wall -Wextra -Werror -Wno-missing-field-initializers)
# The same objects go into the command and into shared libraries, at no cost to inlining.
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
add_compile_options(-fPIC -fno-semantic-interposition)

find_package(Arrow CONFIG REQUIRED)
find_package(Parquet CONFIG REQUIRED)
find_package(CLI11 CONFIG REQUIRED)
find_package(CURL REQUIRED)
find_library(EDIT_LIBRARY edit REQUIRED)
find_package(fmt CONFIG REQUIRED)
find_package(ICU REQUIRED COMPONENTS i18n uc)
find_package(libdeflate CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(OpenSSL REQUIRED)
# Its own CMake package asks for all that it was built with.
find_library(ORC_LIBRARY orc REQUIRED)
find_package(PostgreSQL REQUIRED)
find_package(pugixml CONFIG REQUIRED)
find_package(roaring CONFIG REQUIRED)
find_package(simdjson CONFIG REQUIRED)
find_package(simdutf CONFIG REQUIRED)
find_package(Snappy CONFIG REQUIRED)
find_package(SQLite3 REQUIRED)
find_package(Threads REQUIRED)
find_package(yaml-cpp CONFIG REQUIRED)
find_package(zstd CONFIG REQUIRED)
# Its own CMake target would bring in TLS and compression, which the server does not use.
find_path(HTTPLIB_INCLUDE_DIR httplib.h REQUIRED)
include(cmake/Defer.cmake)
include(cmake/DuckDB.cmake)
include(cmake/SparkConnect.cmake)

function(bergy_sources variable)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/src/\\0/*.cc")
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${ARGN})
  set(${variable} ${files} PARENT_SCOPE)
endfunction()

# Most of the time that a small source takes goes to the headers and templates that it shares with
# its neighbours. So the sources of a folder are compiled as one, and their private names must differ.
function(bergy_compile_by_folder)
  foreach(target ${ARGN})
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    target_compile_options(${target} PRIVATE -Wno-subobject-linkage)  # it takes sources for headers
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "^/.*cc$")
    foreach(source ${sources})
      cmake_path(RELATIVE_PATH source)
      cmake_path(GET source PARENT_PATH folder)
      string(MAKE_C_IDENTIFIER "${folder}" group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endforeach()
  endforeach()
endfunction()

# The table format, with no query engine.
bergy_sources(core_sources base iceberg)
add_library(bergy_core STATIC ${core_sources})
add_library(bergy::core ALIAS bergy_core)
target_include_directories(bergy_core PUBLIC src include)
target_compile_definitions(bergy_core PUBLIC BERGY_VERSION="${PROJECT_VERSION}")
target_link_libraries(bergy_core
  PUBLIC Arrow::arrow_shared fmt::fmt roaring::roaring Threads::Threads
  PRIVATE Parquet::parquet_shared libdeflate::libdeflate_shared nlohmann_json::nlohmann_json
          simdjson::simdjson simdutf::simdutf Snappy::snappy SQLite3::SQLite3 yaml-cpp::yaml-cpp
          zstd::libzstd_shared)
target_link_libraries(bergy_core PRIVATE $<LINK_ONLY:CURL::libcurl> $<LINK_ONLY:OpenSSL::Crypto>)

# By its file: the target would put the server's headers on every source's include path.
target_link_libraries(bergy_core PRIVATE ${PostgreSQL_LIBRARIES} ${ORC_LIBRARY} ${CMAKE_DL_LIBS})

# The only code that includes DuckDB.
bergy_sources(duckdb_sources duck)
add_library(bergy_duckdb OBJECT ${duckdb_sources})
# DuckDB comes first: its copy of Thrift has the same header names as the one that Arrow brings.
target_link_libraries(bergy_duckdb PRIVATE duckdb::duckdb bergy::core)

bergy_sources(sql_sources spark upkeep ingest exec frontends/api)
add_library(bergy_engine STATIC ${sql_sources} $<TARGET_OBJECTS:bergy_duckdb>)
add_library(bergy::engine ALIAS bergy_engine)
set(engine_libraries $<LINK_ONLY:duckdb_parquet> $<LINK_ONLY:duckdb::duckdb> $<LINK_ONLY:ICU::i18n>
                     $<LINK_ONLY:ICU::uc> $<LINK_ONLY:pugixml::pugixml>
                     $<LINK_ONLY:simdutf::simdutf>)
target_link_libraries(bergy_engine PUBLIC bergy::core PRIVATE ${engine_libraries})

# GCC takes the unused alternatives of a variant within a variant for values that were never set.
bergy_sources(command_parsers spark/parser/commands)
set_source_files_properties(${command_parsers} PROPERTIES COMPILE_OPTIONS -Wno-maybe-uninitialized)

# The page that `bergy inspect` fills in.
set(page_folder "${PROJECT_SOURCE_DIR}/src/upkeep/inspect/page")
file(GLOB page_sources CONFIGURE_DEPENDS "${page_folder}/*")
add_custom_command(OUTPUT inspect_page_template.cc
  COMMAND ${CMAKE_COMMAND} -DPAGE=${page_folder}/page.html -DFUNCTION=InspectPageTemplate
          -DOUTPUT=inspect_page_template.cc -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPage.cmake
  DEPENDS cmake/EmbedPage.cmake ${page_sources} VERBATIM)
target_sources(bergy_engine PRIVATE inspect_page_template.cc)

# The REST catalog server, which needs no query engine.
bergy_sources(server_sources frontends/rest)
add_library(bergy_server STATIC ${server_sources})
target_include_directories(bergy_server SYSTEM PRIVATE ${HTTPLIB_INCLUDE_DIR})
target_link_libraries(bergy_server PUBLIC bergy::core PRIVATE nlohmann_json::nlohmann_json)

bergy_sources(cli_sources frontends/cli)
add_executable(bergy ${cli_sources})
target_link_libraries(bergy PRIVATE bergy::engine bergy_server CLI11::CLI11 ${EDIT_LIBRARY})
bergy_defer(bergy $<TARGET_FILE:Arrow::arrow_shared> $<TARGET_FILE:Parquet::parquet_shared>
            $<TARGET_FILE:CURL::libcurl> $<TARGET_FILE:OpenSSL::Crypto> ${PostgreSQL_LIBRARIES}
            ${ORC_LIBRARY} ${EDIT_LIBRARY})
bergy_defer_option(src/iceberg/io/reading/orc_streams.cc -fno-rtti)  # a subclass's RTTI refers to its base's
bergy_defer_option(src/iceberg/write/parquet/annotations.cc -O1)  # an inlined destructor sets a vtable

include(cmake/Package.cmake)
bergy_compile_by_folder(bergy_core bergy_duckdb bergy_engine bergy_server bergy bergy-spark _native)

include(CTest)
if(BUILD_TESTING)
  add_subdirectory(tests)
endif()
