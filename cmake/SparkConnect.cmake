# Defines spark_connect_protocol: Spark Connect's messages, from the definitions that Spark's own
# Python client carries.

find_package(protobuf CONFIG REQUIRED)
find_package(gRPC CONFIG REQUIRED)

set(protocol_folder "${PROJECT_BINARY_DIR}/protocol")
set(protocol_names base catalog commands common expressions ml ml_common pipelines relations types)
list(TRANSFORM protocol_names REPLACE ".+" "spark/connect/\\0.proto" OUTPUT_VARIABLE protocol_files)
list(TRANSFORM protocol_names REPLACE ".+" "${protocol_folder}/spark/connect/\\0.pb.cc"
     OUTPUT_VARIABLE protocol_sources)

# Now, and not while building, since lint needs the headers too.
file(MAKE_DIRECTORY "${protocol_folder}")
cmake_path(SET environment "$ENV{BERGY_ENV}")
cmake_path(GET environment FILENAME environment)
if(NOT EXISTS "${protocol_folder}/made-in-${environment}")
  execute_process(COMMAND_ERROR_IS_FATAL ANY
    COMMAND "$ENV{BERGY_ENV}/bin/python" -I "${PROJECT_SOURCE_DIR}/scripts/connect_protocol.py"
    COMMAND "$ENV{BERGY_ENV}/bin/protoc" --descriptor_set_in=/dev/stdin
            "--cpp_out=${protocol_folder}" ${protocol_files})
  file(TOUCH "${protocol_folder}/made-in-${environment}")
endif()

add_library(spark_connect_protocol STATIC ${protocol_sources})
target_include_directories(spark_connect_protocol SYSTEM PUBLIC "${protocol_folder}")
target_link_libraries(spark_connect_protocol PUBLIC protobuf::libprotobuf)
# They are mostly tables, which the library walks.
target_compile_options(spark_connect_protocol PRIVATE -w -O0)
