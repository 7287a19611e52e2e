find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

add_library(test_support STATIC unit/support.cc)
# Tests take far longer to optimise than to run.
target_compile_options(test_support PUBLIC -O0 -U_FORTIFY_SOURCE)
# Only for those that need it, so that clones share what the others compile to.
set_source_files_properties(unit/support.cc engine/function_page_test.cc engine/scripts_test.cc
  PROPERTIES COMPILE_DEFINITIONS BERGY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The shared libraries keep their own optimised copies of templates. The static ones would be linked
# to the tests' copies, and run at half the speed.
target_link_libraries(test_support
  PUBLIC bergy_core_shared $<COMPILE_ONLY:bergy::core> GTest::gtest_main Parquet::parquet_shared
         nlohmann_json::nlohmann_json fmt::fmt roaring::roaring ${ORC_LIBRARY})

file(GLOB core_test_sources CONFIGURE_DEPENDS unit/*.cc)
list(FILTER core_test_sources EXCLUDE REGEX "/support\\.cc$")
add_executable(core_tests ${core_test_sources})
target_link_libraries(core_tests PRIVATE test_support)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST)

file(GLOB engine_test_sources CONFIGURE_DEPENDS engine/*.cc)
add_executable(engine_tests ${engine_test_sources})
target_link_libraries(engine_tests PRIVATE test_support bergy_engine_shared)
bergy_compile_by_folder(core_tests engine_tests)
gtest_discover_tests(engine_tests DISCOVERY_MODE PRE_TEST)
# The scripts are tests, so ctest must look for them again when one comes or goes.
file(GLOB scripts CONFIGURE_DEPENDS sql/*.sql)
set_property(TARGET engine_tests APPEND PROPERTY LINK_DEPENDS ${scripts})

# So that they are linted. tests/interop builds them as a user does.
file(GLOB example_sources ${PROJECT_SOURCE_DIR}/examples/cpp/*.cc)
add_library(examples OBJECT EXCLUDE_FROM_ALL ${example_sources})
target_include_directories(examples PRIVATE ${PROJECT_SOURCE_DIR}/include)
