keel_test_program(faults allocations.c drivers.c files.c)
keel_link_inside(test_faults)

file(STRINGS files.c wrapped REGEX "^WRAP\\(")
list(TRANSFORM wrapped REPLACE "^WRAP\\(([a-z_]+),.*" "LINKER:--wrap=\\1")
target_link_options(test_faults PRIVATE ${wrapped})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS files.c)
set_source_files_properties(allocations.c files.c PROPERTIES COMPILE_OPTIONS -fno-lto)
# A stand-in reads more arguments from the stack than its caller may have put there.
set_source_files_properties(drivers.c files.c PROPERTIES COMPILE_FLAGS -fno-sanitize=all)

keel_test_run(faults_in_files test_faults
  CK_RUN_CASE=any_allocation_or_file_call_may_fail_in_each_format)
keel_test_run(faults_in_ops test_faults
  CK_RUN_CASE=every_op_gives_its_result_or_says_that_memory_is_short)
keel_test_run(faults_in_sharing test_faults
  CK_RUN_CASE=shared_memory_is_given_back_once_whatever_fails)
keel_test_run(faults_on_vulkan test_faults CK_RUN_CASE=any_call_may_fail_on_vulkan)
keel_test_run(faults_on_opencl test_faults CK_RUN_CASE=any_call_may_fail_on_opencl)
