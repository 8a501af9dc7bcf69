ingot_library(ingot_tools samples harness cli)
set_property(SOURCE cli/command_line.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_VERSION="${PROJECT_VERSION}")
# The parser is large and runs once: optimizing it would only slow the build.
set_property(SOURCE cli/command_line.cpp PROPERTY COMPILE_OPTIONS -O0)
target_link_libraries(ingot_tools PUBLIC ingot_passes PRIVATE CLI11::CLI11)

if(TARGET ingot_onnx)
  target_link_libraries(ingot_tools PUBLIC ingot_onnx)
  add_executable(ingot main.cpp)
  target_link_libraries(ingot PRIVATE ingot_tools)
  if(TARGET ingot_codegen)
    target_link_libraries(ingot_tools PUBLIC ingot_codegen)
    target_compile_definitions(ingot PRIVATE INGOT_HAS_CODEGEN)
  endif()
endif()
