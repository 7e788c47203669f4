set(root ${PROJECT_SOURCE_DIR}/shaders)
file(GLOB_RECURSE shaders CONFIGURE_DEPENDS RELATIVE ${root} ${root}/*.h)
list(TRANSFORM shaders PREPEND ${root}/ OUTPUT_VARIABLE shader_paths)
add_custom_command(OUTPUT shader_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${root} "-DFILES=${shaders}" -DOUTPUT=shader_files.c
          -P ${PROJECT_SOURCE_DIR}/cmake/embed_shaders.cmake
  DEPENDS ${shader_paths} ${PROJECT_SOURCE_DIR}/cmake/embed_shaders.cmake
  COMMENT "Embedding the shaders"
  VERBATIM)
add_library(keel_shaders OBJECT shader_files.c)
target_link_libraries(keel_shaders PRIVATE keel_internal)

target_sources(keel PRIVATE $<TARGET_OBJECTS:keel_shaders>
  attention.c device.c disk_cache.c dispatch.c
  gather.c kernel.c map.c matmul.c normalize.c product.c program.c
  reduce.c scan.c
  scatter.c scratch.c settings.c sort.c source.c split.c trace.c window.c)
