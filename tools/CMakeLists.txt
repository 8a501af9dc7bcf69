ingot_library(ingot_tools lib/samples lib/harness lib/inspect lib/tuning lib/quantizer cli)
set_property(SOURCE cli/command_line.cpp PROPERTY COMPILE_DEFINITIONS
  INGOT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ingot_tools PUBLIC ingot_formats ingot_passes ingot_codegen
  PRIVATE CLI11::CLI11 Eigen3::Eigen ${ingot_minizip})

file(GLOB board_files CONFIGURE_DEPENDS lib/boards/*)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${board_files})
foreach(path IN LISTS board_files)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  string(APPEND board_entries "{\"${name}\", R\"file(${text})file\"},\n")
endforeach()
file(CONFIGURE OUTPUT board_files.cpp @ONLY CONTENT [[
#include "tools/lib/harness/board_files.h"
std::vector<std::pair<const char*, const char*>> ingot::boardFiles() { return {@board_entries@}; }
]])
target_sources(ingot_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/board_files.cpp)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS lib/inspect/page.html)
file(READ lib/inspect/page.html page)
file(CONFIGURE OUTPUT page_text.cpp @ONLY CONTENT [[
#include "tools/lib/inspect/page_text.h"
const char* ingot::pageText() { return R"file(@page@)file"; }
]])
target_sources(ingot_tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_text.cpp)

add_executable(ingot cli/main.cpp)
target_link_libraries(ingot PRIVATE ingot_tools)
# It keeps a graph's ops together in memory. With glibc's allocator, large graphs miss the cache.
find_library(INGOT_ALLOCATOR jemalloc)
if(INGOT_ALLOCATOR AND NOT INGOT_STATIC AND NOT CMAKE_BUILD_TYPE STREQUAL Sanitize)
  target_link_libraries(ingot PRIVATE ${INGOT_ALLOCATOR})
endif()
# The program writes its own man page and completion.
if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  add_custom_command(TARGET ingot POST_BUILD
    COMMAND ingot man > ingot.1
    COMMAND ingot completion bash > ingot.bash
    COMMAND ingot completion zsh > _ingot
    COMMAND ingot completion fish > ingot.fish
    BYPRODUCTS ingot.1 ingot.bash _ingot ingot.fish VERBATIM)
endif()
