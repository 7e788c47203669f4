# What `cmake --install` and `cpack` give. Every path in it is relative to the prefix.
include(CMakePackageConfigHelpers)

# The static library is one object in which only the keel_ symbols are global, so that no name of
# the library's own can clash with a program's.
get_target_property(parts keel SOURCES)
list(FILTER parts INCLUDE REGEX TARGET_OBJECTS)
set(whole ${PROJECT_BINARY_DIR}/keel_whole.o)
get_target_property(optimised keel INTERPROCEDURAL_OPTIMIZATION_RELEASE)
if(optimised)
  set(machine_code -flinker-output=nolto-rel -flto=auto)
endif()
add_custom_command(OUTPUT ${whole}
  COMMAND ${CMAKE_C_COMPILER} -r -nostdlib ${machine_code} $<TARGET_OBJECTS:keel> ${parts} -o ${whole}
  COMMAND ${CMAKE_OBJCOPY} --localize-hidden ${whole}
  DEPENDS keel
  COMMENT "Joining the objects of the static library"
  COMMAND_EXPAND_LISTS VERBATIM)
add_library(keel_static STATIC ${whole})
add_library(keel::keel_static ALIAS keel_static)
get_property(needs TARGET keel PROPERTY KEEL_STATIC_NEEDS)
# Jansson keeps pointers into the library, so a module that holds it must never be unloaded.
list(APPEND needs -lm -ldl -pthread -Wl,-z,nodelete)
set_target_properties(keel_static PROPERTIES
  OUTPUT_NAME keel LINKER_LANGUAGE C ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/static
  INTERFACE_LINK_LIBRARIES "${needs}"
  INTERFACE_INCLUDE_DIRECTORIES $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/keel)
install(TARGETS keel keel_static EXPORT keel INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT keel NAMESPACE keel:: FILE keelConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(keelConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/keelConfigVersion.cmake DESTINATION ${package_folder})

file(GLOB headers CONFIGURE_DEPENDS include/keel/*.h)
if(NOT KEEL_VULKAN)
  list(FILTER headers EXCLUDE REGEX "/vulkan\\.h$")
endif()
if(NOT KEEL_OPENCL)
  list(FILTER headers EXCLUDE REGEX "/opencl\\.h$")
endif()
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/keel)

file(RELATIVE_PATH pc_include ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
list(JOIN needs " " pc_needs)
configure_file(cmake/keel.pc.in installed/keel.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/installed/keel.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES README.md CHANGELOG.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

if(KEEL_COMMAND)
  file(RELATIVE_PATH to_libraries ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
  set_target_properties(keel_cli PROPERTIES INSTALL_RPATH $ORIGIN/${to_libraries})
  install(TARGETS keel_cli)
endif()
if(KEEL_COMMAND AND NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT keel.1
    COMMAND ${CMAKE_COMMAND} -DPROGRAM=$<TARGET_FILE:keel_cli> -DVERSION=${PROJECT_VERSION}
            -P ${PROJECT_SOURCE_DIR}/cmake/man_page.cmake
    DEPENDS keel_cli cmake/man_page.cmake
    VERBATIM)
  add_custom_target(keel_man_page ALL DEPENDS keel.1)
  install(FILES ${PROJECT_BINARY_DIR}/keel.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The Keel project")
  set(CPACK_PACKAGE_DESCRIPTION "A C library and a command for running models on the CPU or a GPU.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
  # The loaders are opened at run time, so no tool finds them, and Keel runs without them.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libvulkan1, ocl-icd-libopencl1 | libopencl1")
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS
      "libjansson-dev, libxxhash-dev, libzip-dev, libshaderc-dev, glslang-dev, spirv-tools")
  include(CPack)
endif()
