# Finds the libraries, as Debian 12 and conda-forge have them.
option(INGOT_STATIC "Link a program that needs no library, from Debian's static ones" OFF)

# LLVM's package accepts a request only for its own version.
find_package(LLVM REQUIRED CONFIG HINTS /usr/lib/llvm-19)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "ingot needs LLVM 19 or later, and ${LLVM_DIR} has ${LLVM_PACKAGE_VERSION}")
endif()
if(LLVM_VERSION_MAJOR GREATER 21)
  # LLVM 19 lacks the forms that it asks for.
  add_compile_options(-Wno-deprecated-declarations)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  # It takes any temporary in one arm of `?:` for a dangling pointer.
  add_compile_options(-Wno-dangling-pointer)
endif()
find_package(FlatBuffers REQUIRED NAMES flatbuffers FlatBuffers)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(CLI11 REQUIRED)

if(NOT INGOT_STATIC)
  # Only its own package knows that a newer Protocol Buffers needs Abseil. Debian has none.
  find_package(Protobuf CONFIG QUIET)
  if(NOT Protobuf_FOUND)
    find_package(Protobuf REQUIRED)
  endif()
  find_package(ONNX REQUIRED)
  set(ingot_onnx_proto $<IF:$<TARGET_EXISTS:ONNX::onnx_proto>,ONNX::onnx_proto,onnx_proto>
    protobuf::libprotobuf)
  set(ingot_llvm LLVMSupport LLVMTargetParser)
  find_library(ingot_minizip minizip REQUIRED)
  return()
endif()

# The packages' own targets name shared libraries. CMAKE_LIBRARY_PATH can give another machine's.
function(ingot_find_static result)
  foreach(name IN LISTS ARGN)
    find_library(INGOT_STATIC_${name} lib${name}.a HINTS ${CMAKE_LIBRARY_PATH} ${LLVM_LIBRARY_DIR} REQUIRED)
    list(APPEND paths ${INGOT_STATIC_${name}})
  endforeach()
  set(${result} ${paths} PARENT_SCOPE)
endfunction()
ingot_find_static(ingot_llvm LLVMTargetParser LLVMSupport LLVMDemangle zstd z)
ingot_find_static(ingot_minizip minizip z)
ingot_find_static(protobuf_library protobuf)
add_compile_options(-ffunction-sections -fdata-sections
  "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=." "-ffile-prefix-map=${PROJECT_BINARY_DIR}=build")
add_link_options(-static -s -Wl,--gc-sections)

# Debian has ONNX only as a shared library, so its messages are compiled in.
find_program(INGOT_PROTOC protoc REQUIRED)
find_path(INGOT_ONNX_FOLDER onnx/onnx.proto REQUIRED)
add_custom_command(OUTPUT proto/onnx/onnx.pb.cc proto/onnx/onnx.pb.h
  COMMAND ${INGOT_PROTOC} -I${INGOT_ONNX_FOLDER} --cpp_out=proto onnx/onnx.proto VERBATIM)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/proto)
add_library(ingot_onnx_messages STATIC proto/onnx/onnx.pb.cc)
target_include_directories(ingot_onnx_messages SYSTEM PUBLIC ${PROJECT_BINARY_DIR}/proto)
target_link_libraries(ingot_onnx_messages PUBLIC ${protobuf_library})
set(ingot_onnx_proto ingot_onnx_messages)
