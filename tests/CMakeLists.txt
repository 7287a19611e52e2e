find_package(GTest CONFIG REQUIRED)
include(GoogleTest)

file(GLOB core_test_sources CONFIGURE_DEPENDS unit/*.cc)
add_executable(core_tests ${core_test_sources})
# These take far longer to optimise than to run.
target_compile_options(core_tests PRIVATE -O0 -U_FORTIFY_SOURCE)
target_compile_definitions(core_tests PRIVATE BERGY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(core_tests
  PRIVATE bergy::core GTest::gtest_main Parquet::parquet_shared nlohmann_json::nlohmann_json)
gtest_discover_tests(core_tests DISCOVERY_MODE PRE_TEST)
