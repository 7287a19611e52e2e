# cmake -B build -DCMAKE_PREFIX_PATH=WHERE_THE_ARCHIVE_IS_UNPACKED && cmake --build build
cmake_minimum_required(VERSION 3.20)
project(bergy_example LANGUAGES CXX)

find_package(bergy 0.1 REQUIRED)

add_executable(write_orders write_orders.cc)
target_link_libraries(write_orders PRIVATE bergy::engine)

add_executable(list_files list_files.cc)
target_link_libraries(list_files PRIVATE bergy::core)
