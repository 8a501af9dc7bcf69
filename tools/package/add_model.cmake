# ingot_add_model(<name> MODEL <file> [TARGET <target>] [OPTIONS <option>...])
# Adds the static library <name>, with <name>.h on its include path. See docs/integration.md.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# The target that the compiler's own macros suggest; empty if they suggest none.
function(_ingot_probe_target folder result)
  get_directory_property(options COMPILE_OPTIONS)
  string(GENEX_STRIP "${options}" options)
  list(FILTER options INCLUDE REGEX "^-m")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/target_probe.cpp.in" "${folder}/probe.cpp"
    COPYONLY)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(_ingot_probe_compiled "${folder}/probe" "${folder}/probe.cpp"
    COMPILE_DEFINITIONS ${options} OUTPUT_VARIABLE output)
  string(REGEX MATCH "probed=([a-z0-9+-]+)" match "${output}")
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

function(_ingot_choose_target name probed result)
  if(NOT CMAKE_CROSSCOMPILING AND probed STREQUAL "generic")
    set(${result} host PARENT_SCOPE)
  elseif(probed)
    set(${result} ${probed} PARENT_SCOPE)
  else()
    message(FATAL_ERROR "ingot_add_model(${name}) cannot tell the target: with CMAKE_CXX_FLAGS "
      "'${CMAKE_CXX_FLAGS}', ${CMAKE_CXX_COMPILER} builds for no CPU that ingot knows. Put the CPU's "
      "flags, such as -mcpu=cortex-m4, in the toolchain file, or add TARGET with one of 'ingot targets'.")
  endif()
endfunction()

function(_ingot_add_target_flags name target probed)
  get_target_property(program ingot::ingot IMPORTED_LOCATION)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${program}")
  execute_process(COMMAND "${program}" targets --flags "${target}"
    OUTPUT_VARIABLE flags ERROR_VARIABLE complaint RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "ingot_add_model(${name}): ${complaint}")
  endif()
  separate_arguments(flags UNIX_COMMAND "${flags}")
  if(probed MATCHES "^(cortex-m|rv32)" OR (probed MATCHES "^aarch64" AND probed STREQUAL target))
    # The toolchain has chosen the CPU and the calling convention.
  elseif(flags MATCHES "-mthumb|-mabi=")
    # All that links with the model must share its calling convention.
    target_compile_options(${name} PUBLIC ${flags})
    target_link_options(${name} INTERFACE ${flags})
  else()
    target_compile_options(${name} PRIVATE ${flags})
  endif()
endfunction()

function(ingot_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "MODEL;TARGET" OPTIONS)
  if(NOT DEFINED arg_MODEL OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "usage: ingot_add_model(<name> MODEL <file> [TARGET <target>] [OPTIONS <option>...])")
  endif()
  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ingot/${name}")

  _ingot_probe_target("${folder}" probed)
  if(NOT DEFINED arg_TARGET)
    _ingot_choose_target(${name} "${probed}" arg_TARGET)
  elseif(arg_TARGET MATCHES "[./]")
    cmake_path(ABSOLUTE_PATH arg_TARGET NORMALIZE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${arg_TARGET}")
  endif()
  message(STATUS "ingot: ${name} is for the target ${arg_TARGET}")

  add_custom_command(OUTPUT "${folder}/${name}.h" "${folder}/${name}.cpp"
    COMMAND ingot::ingot compile "${arg_MODEL}" -q -o "${folder}" --name ${name}
            --target "${arg_TARGET}" --depfile "${folder}/${name}.d" ${arg_OPTIONS}
    DEPENDS "${arg_MODEL}" "$<TARGET_FILE:ingot::ingot>"
    DEPFILE "${folder}/${name}.d"
    COMMENT "Compiling the model ${name}" VERBATIM)

  add_library(${name} STATIC "${folder}/${name}.cpp" "${folder}/${name}.h")
  target_include_directories(${name} PUBLIC "${folder}")
  target_link_libraries(${name} PRIVATE ingot::runtime)
  set_target_properties(${name} PROPERTIES INGOT_FOLDER "${folder}" UNITY_BUILD OFF)
  if(NOT MSVC)
    target_link_libraries(${name} INTERFACE m)
    if(NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O")
      target_compile_options(${name} BEFORE PRIVATE "$<$<CONFIG:>:-O2>")
    endif()
  endif()
  _ingot_add_target_flags(${name} "${arg_TARGET}" "${probed}")
endfunction()

cmake_policy(POP)
