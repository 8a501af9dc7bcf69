# What `cmake --install` and CPack put in place.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

install(TARGETS ingot)
# The include path is include/ingot, so that a cross compiler is never pointed at /usr/include.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ingot
  PATTERN adapters EXCLUDE)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/runtime/adapters DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ingot)
install(FILES ${PROJECT_BINARY_DIR}/include/ingot/ingot_runtime_version.h
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/ingot)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/tools/lib/boards DESTINATION ${CMAKE_INSTALL_DATADIR}/ingot)
install(FILES ${PROJECT_SOURCE_DIR}/README.md TYPE DOC)
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/ingot)
configure_package_config_file(ingotConfig.cmake.in ingotConfig.cmake
  INSTALL_DESTINATION ${package_folder} PATH_VARS CMAKE_INSTALL_BINDIR CMAKE_INSTALL_INCLUDEDIR)
# Later releases keep the interface, and a project for a 32-bit board uses the same program.
write_basic_package_version_file(ingotConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES
  ${CMAKE_CURRENT_BINARY_DIR}/ingotConfig.cmake ${CMAKE_CURRENT_BINARY_DIR}/ingotConfigVersion.cmake
  add_model.cmake target_probe.cpp.in
  DESTINATION ${package_folder})

if(NOT CMAKE_CROSSCOMPILING OR CMAKE_CROSSCOMPILING_EMULATOR)
  install(FILES ${PROJECT_BINARY_DIR}/tools/ingot.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
  install(FILES ${PROJECT_BINARY_DIR}/tools/ingot.bash RENAME ingot
    DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  # Debian's Zsh looks in the second folder under /usr, and in the first under /usr/local.
  foreach(folder site-functions vendor-completions)
    install(FILES ${PROJECT_BINARY_DIR}/tools/_ingot DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${folder})
  endforeach()
  install(FILES ${PROJECT_BINARY_DIR}/tools/ingot.fish
    DESTINATION ${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d)
endif()

set(CPACK_GENERATOR DEB)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The ingot maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Ahead-of-time compiler from ONNX and TensorFlow Lite models to C++")
set(CPACK_PACKAGE_DESCRIPTION
  "Compiles a model into one source file and one header, for a PC, a phone or a microcontroller.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "g++ | c++-compiler")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "cmake, gcc-arm-none-eabi, qemu-system-arm")
include(CPack)
