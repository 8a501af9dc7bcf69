# These are of use under the sanitizers only. Other builds just know them, for the linter.
add_library(ingot_readers OBJECT EXCLUDE_FROM_ALL readers.cpp mutations.cpp mutate_onnx.cpp
  mutate_tflite.cpp)
target_link_libraries(ingot_readers PUBLIC ingot_tools ${ingot_onnx_proto} ingot_tflite_schema)

add_executable(ingot_mutate EXCLUDE_FROM_ALL mutate.cpp)
target_link_libraries(ingot_mutate PRIVATE ingot_readers)

add_executable(ingot_fuzz EXCLUDE_FROM_ALL libfuzzer.cpp)
target_link_libraries(ingot_fuzz PRIVATE ingot_readers -fsanitize=fuzzer)

# The mutations' own branches would only mislead the fuzzer.
set_property(SOURCE mutations.cpp mutate_onnx.cpp mutate_tflite.cpp PROPERTY COMPILE_OPTIONS
  $<$<CONFIG:Sanitize>:-fno-sanitize=fuzzer-no-link>)
