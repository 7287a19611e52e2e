# What leaves the build tree. Each component of `cmake --install` is complete in itself:
#
#   native   the command, the C++ libraries with their headers, and the tour
#   python   what goes in the Python package beside its sources

add_library(bergy_core_shared SHARED)
target_link_libraries(bergy_core_shared PRIVATE "$<LINK_LIBRARY:WHOLE_ARCHIVE,bergy_core>")
add_library(bergy_engine_shared SHARED $<TARGET_OBJECTS:bergy_engine> $<TARGET_OBJECTS:bergy_duckdb>)
target_link_libraries(bergy_engine_shared PRIVATE bergy_core_shared ${engine_libraries}
  Arrow::arrow_shared Parquet::parquet_shared OpenSSL::Crypto fmt::fmt roaring::roaring
  libdeflate::libdeflate_shared zstd::libzstd_shared ${ORC_LIBRARY})
foreach(part core engine)
  set_target_properties(bergy_${part}_shared PROPERTIES OUTPUT_NAME bergy_${part} LINKER_LANGUAGE CXX)
  target_link_options(bergy_${part}_shared PRIVATE LINKER:--no-undefined,-Bsymbolic-functions)
endforeach()
# With no source of its own, CMake would refuse it.
file(CONFIGURE OUTPUT nothing.cc CONTENT "")
target_sources(bergy_core_shared PRIVATE ${PROJECT_BINARY_DIR}/nothing.cc)

find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
bergy_sources(python_sources frontends/python)
nanobind_add_module(_native NB_SUPPRESS_WARNINGS NOMINSIZE ${python_sources})
target_include_directories(_native PRIVATE src include)
target_compile_definitions(_native PRIVATE BERGY_VERSION="${PROJECT_VERSION}")
target_link_libraries(_native
  PRIVATE bergy_engine_shared bergy_core_shared Arrow::arrow_shared fmt::fmt roaring::roaring)
# Debian's pyconfig.h includes another from there, which is outside the compiler's own root.
target_compile_options(nanobind-static PUBLIC -idirafter/usr/include)
target_compile_options(nanobind-static PRIVATE -Wno-error)

# `bergy spark` is a program of its own, since protobuf does work as it loads.
bergy_sources(connect_sources frontends/connect)
add_executable(bergy-spark ${connect_sources})
# It carries the package that its Python workers run.
set(worker_folder "${PROJECT_SOURCE_DIR}/src/frontends/connect/python/bergy_worker")
file(GLOB worker_sources CONFIGURE_DEPENDS "${worker_folder}/*.py")
add_custom_command(OUTPUT worker_archive.cc
  COMMAND ${CMAKE_COMMAND} -DPACKAGE=${worker_folder} -DFUNCTION=WorkerArchive
          -DOUTPUT=${PROJECT_BINARY_DIR}/worker_archive.cc
          -P ${PROJECT_SOURCE_DIR}/cmake/EmbedPackage.cmake
  DEPENDS cmake/EmbedPackage.cmake ${worker_sources} VERBATIM)
target_sources(bergy-spark PRIVATE worker_archive.cc)
target_include_directories(bergy-spark PRIVATE src include)
target_link_libraries(bergy-spark
  PRIVATE bergy_engine_shared bergy_core_shared spark_connect_protocol gRPC::grpc++
          Arrow::arrow_shared fmt::fmt ICU::uc libdeflate::libdeflate_shared roaring::roaring)
add_custom_target(bergy_parts DEPENDS bergy bergy-spark _native)

function(bergy_bundle component folder)
  install(CODE "
    execute_process(COMMAND_ERROR_IS_FATAL ANY
      COMMAND [[${Python_EXECUTABLE}]] [[${PROJECT_SOURCE_DIR}/scripts/bundle.py]]
              \"\$ENV{DESTDIR}\${CMAKE_INSTALL_PREFIX}/${folder}\"
              --commands [[$<TARGET_FILE:bergy>]] [[$<TARGET_FILE:bergy-spark>]]
              --also [[${EDIT_LIBRARY}]]
              --libraries [[$<TARGET_FILE:bergy_core_shared>]] [[$<TARGET_FILE:bergy_engine_shared>]]
              ${ARGN})"
    COMPONENT ${component})
  install(DIRECTORY examples/tour DESTINATION ${folder}/share COMPONENT ${component})
  install(PROGRAMS examples/tour.sh DESTINATION ${folder}/share COMPONENT ${component})
  install(FILES LICENSE DESTINATION ${folder}/share COMPONENT ${component})
endfunction()

bergy_bundle(python bergy "--module [[$<TARGET_FILE:_native>]]")
bergy_bundle(native .)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(bergyConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(DIRECTORY include/bergy DESTINATION include COMPONENT native)
install(FILES cmake/bergyConfig.cmake ${PROJECT_BINARY_DIR}/bergyConfigVersion.cmake
        DESTINATION lib/cmake/bergy COMPONENT native)
