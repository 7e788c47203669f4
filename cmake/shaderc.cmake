# Defines keel_shaderc. Debian 12's libshaderc.so lacks its own dependencies, so where a program
# cannot link to it alone, the static libraries are used.
include(CheckCSourceCompiles)

pkg_check_modules(SHADERC REQUIRED shaderc)
set(CMAKE_REQUIRED_INCLUDES ${SHADERC_INCLUDE_DIRS})
set(CMAKE_REQUIRED_LIBRARIES ${SHADERC_LINK_LIBRARIES})
check_c_source_compiles("#include <shaderc/shaderc.h>
  int main(void) { return !shaderc_compiler_initialize(); }" SHADERC_LINKS_ALONE)
unset(CMAKE_REQUIRED_INCLUDES)
unset(CMAKE_REQUIRED_LIBRARIES)

add_library(keel_shaderc INTERFACE)
target_include_directories(keel_shaderc SYSTEM INTERFACE ${SHADERC_INCLUDE_DIRS})
if(SHADERC_LINKS_ALONE)
  target_link_libraries(keel_shaderc INTERFACE ${SHADERC_LINK_LIBRARIES})
  set(shaderc_flags ${SHADERC_LDFLAGS})
else()
  pkg_check_modules(GLSLANG REQUIRED glslang spirv SPIRV-Tools)
  list(JOIN GLSLANG_LDFLAGS " " glslang_flags)
  set(shaderc_flags "-lshaderc_combined -Wl,--start-group ${glslang_flags} -Wl,--end-group -lstdc++")
  target_link_libraries(keel_shaderc INTERFACE "${shaderc_flags}")
endif()
set_property(TARGET keel APPEND PROPERTY KEEL_STATIC_NEEDS ${shaderc_flags})
# Part of the key of the SPIR-V cache.
string(MAKE_C_IDENTIFIER "v${SHADERC_VERSION}_${GLSLANG_glslang_VERSION}" compiler_version)
