# How every part of the library is compiled. The shared maths relies on each operation being
# rounded as written, whatever an enclosing project asks for; the last two flags only let loops with
# square roots and selects vectorise.
add_library(keel_internal INTERFACE)
target_include_directories(keel_internal INTERFACE
  ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/shaders)
target_compile_options(keel_internal INTERFACE
  -ffp-contract=off -fno-fast-math -fno-math-errno -fno-trapping-math)
# The library's calls of its own public functions are direct.
target_compile_options(keel_internal INTERFACE -fno-semantic-interposition)

add_library(keel SHARED)
add_library(keel::keel ALIAS keel)
target_include_directories(keel PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
target_link_libraries(keel PRIVATE keel_internal Threads::Threads m)
# nodelete: worker threads and drivers may outlive a dlclose.
target_link_options(keel PRIVATE LINKER:--exclude-libs,ALL LINKER:-Bsymbolic-functions LINKER:-z,nodelete)
set_target_properties(keel PROPERTIES
  VERSION ${PROJECT_VERSION}
  SOVERSION ${PROJECT_VERSION_MAJOR}
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# A small op passes through a dozen files, and calls between them are a sixth of its time.
# Only GCC can do the same while it joins the objects of the static library.
include(CheckIPOSupported)
check_ipo_supported(RESULT optimises LANGUAGES C)
if(NOT CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(optimises OFF)
endif()
set_target_properties(keel PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${optimises})

pkg_check_modules(KEEL_LIBRARIES REQUIRED IMPORTED_TARGET GLOBAL jansson libxxhash libzip)
target_link_libraries(keel PRIVATE PkgConfig::KEEL_LIBRARIES)
set_property(TARGET keel PROPERTY KEEL_STATIC_NEEDS ${KEEL_LIBRARIES_LDFLAGS})

add_subdirectory(base)
add_subdirectory(device)
add_subdirectory(tensor)
add_subdirectory(ops)
add_subdirectory(io)
add_subdirectory(interop)

# With PKG_CONFIG_PATH at the build folder, programs compile and run against the uninstalled library.
configure_file(${PROJECT_SOURCE_DIR}/cmake/keel-uninstalled.pc.in ${PROJECT_BINARY_DIR}/keel.pc @ONLY)
