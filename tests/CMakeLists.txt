find_package(GTest REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *_test.cpp)
add_executable(ingot_tests ${sources})
target_link_libraries(ingot_tests PRIVATE ingot_tools GTest::gtest_main)

add_subdirectory(fuzz)
