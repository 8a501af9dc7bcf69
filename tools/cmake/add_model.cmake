# ingot_add_model(<name> MODEL <file> [TARGET <target>] [ANY_CPU] [CHOICES <file>] [NO_OPTIMIZE]
#                 [OPTIONS <option>...])
# Adds the static library <name>, with <name>.h on its include path. See docs/guides/integration.md.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20)

# Whether the project has given its flags for C alone.
function(_ingot_flags_are_for_c result)
  get_property(c_only GLOBAL PROPERTY _INGOT_ENABLED_CXX)
  if(CMAKE_C_FLAGS MATCHES "(^| )-m" AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-m")
    set(c_only TRUE)
  endif()
  if(c_only AND NOT MSVC)
    set(${result} TRUE PARENT_SCOPE)
  else()
    set(${result} FALSE PARENT_SCOPE)
  endif()
endfunction()

# What the model takes over from such a project: to compile with, and for a link that CMake now
# makes with the C++ compiler.
function(_ingot_inherit_c_flags for_compiling for_linking)
  separate_arguments(flags UNIX_COMMAND "${CMAKE_C_FLAGS}")
  separate_arguments(present UNIX_COMMAND "${CMAKE_CXX_FLAGS}")
  # A file of specs may not be given twice.
  list(FILTER present INCLUDE REGEX "specs=")
  list(REMOVE_ITEM flags "" ${present})
  list(FILTER flags EXCLUDE REGEX "^-std=")
  if(flags)
    list(JOIN flags "\" \"" words)
    set(${for_linking} "$<BUILD_INTERFACE:$<$<LINK_LANGUAGE:CXX>:SHELL:\"${words}\">>" PARENT_SCOPE)
  endif()
  list(FILTER flags INCLUDE REGEX "^-[mfOg]|^-D.|^--?(specs|sysroot|target)=")
  list(FILTER flags EXCLUDE REGEX "^-mllvm|^-f(freestanding|no-builtin|gnu89-inline)")
  # Tables for unwinding would bring the C++ library into the image.
  set(${for_compiling} -fno-exceptions -fno-rtti ${flags} PARENT_SCOPE)
endfunction()

# The target that the compiler's own macros suggest; empty if they suggest none.
function(_ingot_probe_target folder inherited result)
  get_directory_property(options COMPILE_OPTIONS)
  string(GENEX_STRIP "${options}" options)
  list(FILTER options INCLUDE REGEX "^-m")
  configure_file("${CMAKE_CURRENT_FUNCTION_LIST_DIR}/target_probe.cpp.in" "${folder}/probe.cpp"
    COPYONLY)
  set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
  try_compile(_ingot_probe_compiled "${folder}/probe" "${folder}/probe.cpp"
    COMPILE_DEFINITIONS ${inherited} ${options} OUTPUT_VARIABLE output)
  string(REGEX MATCH "probed=([a-z0-9+-]+)" match "${output}")
  set(${result} "${CMAKE_MATCH_1}" PARENT_SCOPE)
endfunction()

# What every device of the ABI has, unless the flags ask for more.
function(_ingot_target_of_abi probed result)
  if(ANDROID_ABI STREQUAL "arm64-v8a" AND NOT probed MATCHES "^aarch64")
    set(${result} aarch64 PARENT_SCOPE)
  elseif(ANDROID_ABI MATCHES "^armeabi-v7a" AND NOT ANDROID_ARM_NEON MATCHES "^(OFF|FALSE)$")
    set(${result} armv7-neon PARENT_SCOPE)
  endif()
endfunction()

function(_ingot_choose_target name probed any_cpu options result)
  _ingot_target_of_abi("${probed}" probed)
  # Release 0.1.0 had fewer targets. Blobs that were made then, and limits that were set then, must
  # still fit.
  string(TOLOWER ";${options};" options)
  if(NOT any_cpu AND options MATCHES ";--weights[;=]blob;|;--packing[;=]1;|;--ram-limit[;=]")
    string(REGEX REPLACE "^x86-64.*" x86-64-v3 probed "${probed}")
    string(REGEX REPLACE "^(armv7-neon|wasm32|rv64gcv)$" generic probed "${probed}")
    string(REPLACE i8mm dotprod probed "${probed}")
    string(REGEX REPLACE "^cortex-m3$" cortex-m0plus probed "${probed}")
  endif()
  if(any_cpu AND probed MATCHES "^aarch64")
    set(${result} aarch64-any PARENT_SCOPE)
  elseif(any_cpu AND CMAKE_SIZEOF_VOID_P EQUAL 8 AND
         "${ANDROID_ABI} ${CMAKE_SYSTEM_PROCESSOR}" MATCHES "x86_64|AMD64|amd64")
    set(${result} x86-64 PARENT_SCOPE)
  elseif(NOT CMAKE_CROSSCOMPILING AND probed STREQUAL "generic")
    set(${result} host PARENT_SCOPE)
  elseif(probed)
    set(${result} ${probed} PARENT_SCOPE)
  else()
    message(FATAL_ERROR "ingot_add_model(${name}) cannot tell the target: with CMAKE_CXX_FLAGS "
      "'${CMAKE_CXX_FLAGS}', ${CMAKE_CXX_COMPILER} builds for no CPU that ingot knows. Put the CPU's "
      "flags, such as -mcpu=cortex-m4, in the toolchain file, or add TARGET with one of 'ingot targets'.")
  endif()
endfunction()

function(_ingot_add_target_flags name target probed options)
  get_target_property(program ingot::ingot IMPORTED_LOCATION)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${program}")
  string(REGEX MATCH "--precision[;=][^;]+" precision "${options}")
  execute_process(COMMAND "${program}" targets --flags "${target}" ${precision}
    OUTPUT_VARIABLE flags ERROR_VARIABLE complaint RESULT_VARIABLE status)
  if(NOT status EQUAL 0)
    message(FATAL_ERROR "ingot_add_model(${name}): ${complaint}")
  endif()
  separate_arguments(flags UNIX_COMMAND "${flags}")
  if(probed MATCHES "^(cortex-m|rv32)" OR
     (probed MATCHES "^aarch64|^armv7|^rv64|^x86-64-v4|vnni$" AND probed STREQUAL target AND NOT precision))
    # The toolchain has chosen the CPU and the calling convention.
  elseif(flags MATCHES "-mthumb|-mabi=")
    # All that links with the model must share its calling convention.
    target_compile_options(${name} PUBLIC ${flags})
    target_link_options(${name} INTERFACE ${flags})
  else()
    target_compile_options(${name} PRIVATE ${flags})
  endif()
endfunction()

# Adds -O2 in each configuration whose own flags do not optimize.
function(_ingot_optimize name)
  get_target_property(options ${name} COMPILE_OPTIONS)
  string(GENEX_STRIP "${options}" options)
  set(optimized 0)
  foreach(config IN LISTS CMAKE_CONFIGURATION_TYPES ITEMS "${CMAKE_BUILD_TYPE}")
    string(TOUPPER "${config}" suffix)
    string(REGEX MATCHALL "[ ;]-O[^ ;]*" levels
      " ${CMAKE_CXX_FLAGS} ${CMAKE_CXX_FLAGS_${suffix}} ${options}")
    if(levels AND NOT levels MATCHES "-O[0g]$")
      list(APPEND optimized "$<CONFIG:${config}>")
    endif()
  endforeach()
  list(JOIN optimized "," optimized)
  target_compile_options(${name} PRIVATE "$<$<NOT:$<OR:${optimized}>>:-O2>")
endfunction()

# Ninja refuses a depfile that names an output which the rule has not declared.
function(_ingot_generated_files stem options result)
  set(files "${stem}.h" "${stem}.cpp")
  string(TOLOWER ";${options};" options)
  if(options MATCHES ";--weights[;=]blob;")
    list(APPEND files "${stem}.weights")
  elseif(options MATCHES ";--weights[;=]incbin;")
    list(APPEND files "${stem}.cpp.bin")
  endif()
  set(${result} "${files}" PARENT_SCOPE)
endfunction()

function(ingot_add_model name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "NO_OPTIMIZE;ANY_CPU" "MODEL;TARGET;CHOICES" OPTIONS)
  if(NOT DEFINED arg_MODEL OR DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "usage: ingot_add_model(<name> MODEL <file> [TARGET <target>] "
      "[ANY_CPU] [CHOICES <file>] [NO_OPTIMIZE] [OPTIONS <option>...])")
  endif()
  cmake_path(ABSOLUTE_PATH arg_MODEL NORMALIZE)
  if(DEFINED arg_CHOICES)
    cmake_path(ABSOLUTE_PATH arg_CHOICES NORMALIZE)
    list(APPEND arg_OPTIONS --choices "${arg_CHOICES}")
  endif()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/ingot/${name}")

  set(c_flags "")
  set(c_link_flags "")
  _ingot_flags_are_for_c(inherits)
  if(inherits)
    _ingot_inherit_c_flags(c_flags c_link_flags)
  endif()
  _ingot_probe_target("${folder}" "${c_flags}" probed)
  if(NOT DEFINED arg_TARGET)
    _ingot_choose_target(${name} "${probed}" ${arg_ANY_CPU} "${arg_OPTIONS}" arg_TARGET)
  elseif(arg_TARGET MATCHES "[./]")
    cmake_path(ABSOLUTE_PATH arg_TARGET NORMALIZE)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${arg_TARGET}")
  endif()
  message(STATUS "ingot: ${name} is for the target ${arg_TARGET}")

  _ingot_generated_files("${folder}/${name}" "${arg_OPTIONS}" files)
  add_custom_command(OUTPUT ${files}
    COMMAND ingot::ingot compile "${arg_MODEL}" -q -o "${folder}" --name ${name}
            --target "${arg_TARGET}" --depfile "${folder}/${name}.d" ${arg_OPTIONS}
    DEPENDS "${arg_MODEL}" ${arg_CHOICES} "$<TARGET_FILE:ingot::ingot>"
    DEPFILE "${folder}/${name}.d"
    COMMENT "Compiling the model ${name}" VERBATIM)

  add_library(${name} STATIC "${folder}/${name}.cpp" "${folder}/${name}.h")
  set(installed_headers include)
  if(CMAKE_INSTALL_INCLUDEDIR)
    set(installed_headers "${CMAKE_INSTALL_INCLUDEDIR}")
  endif()
  target_include_directories(${name} PUBLIC
    "$<BUILD_INTERFACE:${folder}>" "$<INSTALL_INTERFACE:${installed_headers}>")
  # An installed model needs nothing of ingot.
  target_link_libraries(${name} PRIVATE "$<BUILD_INTERFACE:ingot::runtime>")
  set_target_properties(${name} PROPERTIES
    INGOT_FOLDER "${folder}" PUBLIC_HEADER "${folder}/${name}.h" UNITY_BUILD OFF)
  target_compile_options(${name} BEFORE PRIVATE ${c_flags})
  target_link_options(${name} INTERFACE ${c_link_flags})
  if(NOT MSVC)
    target_link_libraries(${name} INTERFACE m)
    if(NOT arg_NO_OPTIMIZE)
      _ingot_optimize(${name})
    endif()
  endif()
  _ingot_add_target_flags(${name} "${arg_TARGET}" "${probed}" "${arg_OPTIONS}")
endfunction()

cmake_policy(POP)
