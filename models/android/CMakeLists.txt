# libclassifier.so for one of the NDK's ABIs, and the model's weights as an asset. See docs/guides/android.md.
cmake_minimum_required(VERSION 3.20)
project(classifier C CXX)

set(MODEL "" CACHE FILEPATH "An image classifier with one float input and one float output")
set(ASSETS "${PROJECT_BINARY_DIR}/assets" CACHE PATH "The app's folder of assets")
set(CMAKE_POSITION_INDEPENDENT_CODE ON)

find_package(ingot REQUIRED NO_CMAKE_FIND_ROOT_PATH)
ingot_add_model(net MODEL "${MODEL}" ANY_CPU OPTIONS --weights blob)

# Each ABI has the weights in its own order.
get_target_property(generated net INGOT_FOLDER)
add_custom_command(TARGET net POST_BUILD
  COMMAND ${CMAKE_COMMAND} -E copy "${generated}/net.weights" "${ASSETS}/${ANDROID_ABI}.weights" VERBATIM)

add_library(native STATIC classifier.c)
target_link_libraries(native PUBLIC net)

# The native part alone, for adb shell.
add_executable(classify main.c)
target_link_libraries(classify PRIVATE native)

if(NOT ANDROID)
  find_package(JNI)
endif()
if(ANDROID OR (JAVA_INCLUDE_PATH AND NOT CMAKE_CROSSCOMPILING))
  add_library(classifier SHARED jni.c)
  target_include_directories(classifier PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
  target_link_libraries(classifier PRIVATE native)
endif()
