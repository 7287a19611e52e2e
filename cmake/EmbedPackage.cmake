# A script. It zips the Python package in the folder PACKAGE, and writes OUTPUT: a C++ source with a
# function, FUNCTION, that gives the archive.
cmake_minimum_required(VERSION 3.29)

cmake_path(GET PACKAGE PARENT_PATH folder)
file(GLOB modules RELATIVE "${folder}" "${PACKAGE}/*.py")
execute_process(COMMAND_ERROR_IS_FATAL ANY WORKING_DIRECTORY "${folder}"
  COMMAND ${CMAKE_COMMAND} -E tar cf "${OUTPUT}.zip" --format=zip --mtime=2000-01-01 ${modules})
file(READ "${OUTPUT}.zip" digits HEX)
file(SIZE "${OUTPUT}.zip" size)
string(REGEX REPLACE ".." "\\\\x\\0" bytes "${digits}")

file(WRITE "${OUTPUT}" "#include <string_view>
namespace bergy {
std::string_view ${FUNCTION}() { return {\"${bytes}\", ${size}}; }
}
")
