keel_test(generate)
target_link_libraries(test_generate PRIVATE example_language)
keel_test(embed)
target_link_libraries(test_embed PRIVATE example_embedding)
keel_test(classify)
target_link_libraries(test_classify PRIVATE example_vision)

# A program that loads a sanitized library must be built with the sanitizers itself.
set(hello_flags "")
if(KEEL_SANITIZE)
  set(hello_flags CFLAGS=-fsanitize=address,undefined)
endif()
keel_test_run(hello ${CMAKE_CURRENT_SOURCE_DIR}/hello.sh
  PKG_CONFIG_PATH=${PROJECT_BINARY_DIR} ${hello_flags})

keel_test_run(digits digits)
# train.py prints this count, as scikit-learn computes it.
set_tests_properties(digits PROPERTIES
  PASS_REGULAR_EXPRESSION "device: .*predicted .*350 of 360 held-out digits are right"
  FAIL_REGULAR_EXPRESSION "Validation (Error|Warning);Sanitizer;runtime error")

foreach(name host vulkan opencl)
  if(NOT TARGET interop_${name})
    continue()
  endif()
  keel_test_run(interop_${name} interop_${name})
  set_tests_properties(interop_${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "0 1 4 9"
    FAIL_REGULAR_EXPRESSION "Validation (Error|Warning);Sanitizer;runtime error"
    SKIP_REGULAR_EXPRESSION "there is no .* device")
endforeach()
# Vulkan unloads its driver with the instance, and its leaks can then not be told from Keel's.
if(TARGET interop_vulkan)
  set_property(TEST interop_vulkan APPEND PROPERTY ENVIRONMENT LSAN_OPTIONS=detect_leaks=0)
endif()
