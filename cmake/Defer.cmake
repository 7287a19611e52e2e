# bergy_defer(PROGRAM LIBRARY...) makes a program load each of these shared libraries only when it
# first calls one of its functions. Arrow alone brings in over a hundred others, which take longer
# to load than a small query takes to run.
#
# Only functions can wait. If the program uses a library's data, such as the vtable of a class that
# it constructs inline, that library loads at the start as usual. A test notices.

option(BERGY_DEFER_LIBRARIES "Load some shared libraries on their first use" ON)

function(bergy_defer program)
  if(NOT BERGY_DEFER_LIBRARIES OR NOT CMAKE_SYSTEM_NAME STREQUAL "Linux"
     OR NOT CMAKE_SYSTEM_PROCESSOR STREQUAL "x86_64")
    return()
  endif()
  set(stubs "${PROJECT_BINARY_DIR}/${program}_deferred.s")
  set(script "${PROJECT_SOURCE_DIR}/scripts/deferred-stubs.sh")
  add_custom_command(OUTPUT "${stubs}.o"
    COMMAND sh "${script}" "${CMAKE_NM}" "${CMAKE_OBJDUMP}" ${ARGN} > "${stubs}"
    COMMAND "${CMAKE_CXX_COMPILER}" -c "${stubs}" -o "${stubs}.o"
    DEPENDS "${script}" ${ARGN}
    VERBATIM)
  target_sources(${program} PRIVATE "${stubs}.o")
  target_link_libraries(${program} PRIVATE ${CMAKE_DL_LIBS})
  target_link_options(${program} PRIVATE LINKER:--as-needed,--gc-sections)
endfunction()

# Builds a source with an option that keeps it from using a deferred library's data.
function(bergy_defer_option source option)
  if(BERGY_DEFER_LIBRARIES)
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS ${option})
  endif()
endfunction()
