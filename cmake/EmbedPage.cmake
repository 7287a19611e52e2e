# A script. It puts the style sheets and scripts that the file PAGE names into it, and writes OUTPUT:
# a C++ source with a function, FUNCTION, that gives the whole.
cmake_minimum_required(VERSION 3.29)

cmake_path(GET PAGE PARENT_PATH folder)
file(READ "${PAGE}" page)

function(inline pattern element)
  while(page MATCHES "${pattern}")
    file(READ "${folder}/${CMAKE_MATCH_1}" text)
    string(REPLACE "${CMAKE_MATCH_0}" "<${element}>\n${text}</${element}>" page "${page}")
  endwhile()
  set(page "${page}" PARENT_SCOPE)
endfunction()

inline("<link rel=\"stylesheet\" href=\"([^\"]+)\">" style)
inline("<script src=\"([^\"]+)\"></script>" script)

file(WRITE "${OUTPUT}" "#include <string_view>
namespace bergy {
std::string_view ${FUNCTION}() { return R\"embedded(${page})embedded\"; }
}
")
