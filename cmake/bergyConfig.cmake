# What find_package(bergy) reads. It defines bergy::core and bergy::engine.
if(TARGET bergy::core)
  return()
endif()
get_filename_component(bergy_root "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

foreach(bergy_part core engine)
  add_library(bergy::${bergy_part} SHARED IMPORTED)
  set_target_properties(bergy::${bergy_part} PROPERTIES
    IMPORTED_LOCATION "${bergy_root}/lib/libbergy_${bergy_part}.so"
    INTERFACE_INCLUDE_DIRECTORIES "${bergy_root}/include"
    INTERFACE_COMPILE_FEATURES cxx_std_17)
endforeach()
# The compiler's own standard library may be older than the one that Bergy was built with.
set_target_properties(bergy::core PROPERTIES
  INTERFACE_LINK_LIBRARIES "${bergy_root}/lib/libstdc++.so.6")
set_target_properties(bergy::engine PROPERTIES INTERFACE_LINK_LIBRARIES bergy::core)
