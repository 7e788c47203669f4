pkg_check_modules(EXAMPLE_TEXT REQUIRED IMPORTED_TARGET jansson libutf8proc)
pkg_check_modules(EXAMPLE_REGEX REQUIRED IMPORTED_TARGET libpcre2-8)
pkg_check_modules(EXAMPLE_IMAGE REQUIRED IMPORTED_TARGET stb libexif)

add_library(example_common STATIC
  common/added_tokens.c common/checkpoint.c common/command.c common/config.c common/folder.c
  common/output.c common/text.c)
target_include_directories(example_common PUBLIC .)
target_link_libraries(example_common PUBLIC keel PkgConfig::EXAMPLE_TEXT m)

# Each of these is all of an example but its main, which the tests and the benchmark replace.
add_library(example_language STATIC
  generate/bpe.c generate/cache.c generate/generation.c generate/gpt2.c generate/llama.c
  generate/model.c generate/sampling.c generate/tokenizer.c
  generate/tokenizer_files.c generate/tokenizer_tables.c)
target_link_libraries(example_language PUBLIC example_common PkgConfig::EXAMPLE_REGEX)

add_library(example_embedding STATIC
  embed/bert.c embed/embedder.c embed/embedder_files.c embed/wordpiece.c embed/wordpiece_files.c)
target_link_libraries(example_embedding PUBLIC example_common)

add_library(example_vision STATIC
  classify/classifier.c classify/picture.c classify/preprocess.c classify/resnet.c)
target_link_libraries(example_vision PUBLIC example_common PkgConfig::EXAMPLE_IMAGE)

add_executable(hello hello.c)
target_link_libraries(hello PRIVATE keel)

add_executable(digits digits/main.c)
target_link_libraries(digits PRIVATE example_common)
target_compile_definitions(digits PRIVATE
  DIGITS_MODEL="${CMAKE_CURRENT_SOURCE_DIR}/digits/digits.safetensors")

add_executable(generate generate/main.c)
target_link_libraries(generate PRIVATE example_language)

add_executable(embed embed/main.c)
target_link_libraries(embed PRIVATE example_embedding)

add_executable(classify classify/main.c)
target_link_libraries(classify PRIVATE example_vision)

add_library(toy MODULE plugin/toy.c)
target_link_libraries(toy PRIVATE keel)
set_target_properties(toy PROPERTIES PREFIX "")

# Builds interop/NAME.c into interop_NAME, and links any further libraries.
function(keel_interop NAME)
  add_executable(interop_${NAME} interop/${NAME}.c)
  target_link_libraries(interop_${NAME} PRIVATE keel ${ARGN})
endfunction()

keel_interop(host)
if(KEEL_VULKAN)
  keel_interop(vulkan vulkan)
endif()
if(KEEL_OPENCL)
  keel_interop(opencl OpenCL)
endif()
