include(${PROJECT_SOURCE_DIR}/cmake/shaderc.cmake)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h REQUIRED)

target_include_directories(keel SYSTEM PRIVATE ${VULKAN_INCLUDE_DIR})
target_link_libraries(keel PRIVATE keel_shaderc)
target_compile_definitions(keel PRIVATE SHADER_COMPILER_VERSION="${compiler_version}"
  COMPILES_MATRICES=$<VERSION_GREATER_EQUAL:${SHADERC_VERSION},2023.6>
  COMPILES_BF16=$<VERSION_GREATER_EQUAL:${SHADERC_VERSION},2025.2>)
file(STRINGS ${VULKAN_INCLUDE_DIR}/vulkan/vulkan_core.h declares_matrices
     REGEX "^#define VK_KHR_cooperative_matrix ")
if(NOT declares_matrices OR SHADERC_VERSION VERSION_LESS 2023.6)
  message(NOTICE "Keel: building without cooperative matrices, which need shaderc 2023.6 and "
                 "Vulkan headers 1.3.255; f16 and bf16 products will not use a card's matrix units")
endif()
target_sources(keel PRIVATE
  backend.c compile.c devices.c features.c loader.c memory.c stream.c timestamps.c
  transfer.c)
