enable_language(CXX)
pkg_check_modules(CHECK REQUIRED IMPORTED_TARGET check>=0.15)

add_library(keel_test_support OBJECT
  support/command.c support/files.c support/main.c support/mock.c support/test.c support/workload.c)
target_include_directories(keel_test_support PUBLIC .)
target_link_libraries(keel_test_support PUBLIC keel keel_conformance PkgConfig::CHECK m)

set(test_environment "")
if(KEEL_SANITIZE)
  # The drivers' LLVM replaces a thread's signal stack, which ASan would then try to unmap; and the
  # leak checker crashes on its wrong guess at the size of a driver's thread-local block.
  set(test_environment
    ASAN_OPTIONS=allocator_may_return_null=1:use_sigaltstack=0:intercept_tls_get_addr=0
    LSAN_OPTIONS=suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/driver_leaks.txt':print_suppressions=0
    VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation
    VK_LAYER_ENABLES=VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT)
elseif(KEEL_SANITIZE_THREADS)
  set(test_environment
    TSAN_OPTIONS=halt_on_error=1:die_after_fork=0:suppressions='${CMAKE_CURRENT_SOURCE_DIR}/support/driver_races.txt')
elseif(KEEL_VALIDATION_LAYERS)
  set(test_environment
    VK_LAYER_PATH=${KEEL_VALIDATION_LAYERS} VK_INSTANCE_LAYERS=VK_LAYER_KHRONOS_validation)
endif()

# Has CTest run PROGRAM as NAME, with any further VARIABLE=VALUE in its environment. The validation
# layer only prints what it finds. The time limit is there to end a hang.
function(keel_test_run NAME PROGRAM)
  add_test(NAME ${NAME} COMMAND ${PROGRAM})
  set_tests_properties(${NAME} PROPERTIES
    ENVIRONMENT "${test_environment};${ARGN}"
    FAIL_REGULAR_EXPRESSION "Validation (Error|Warning)"
    TIMEOUT 1200)
endfunction()

function(keel_test_program NAME)
  add_executable(test_${NAME} ${NAME}.c ${ARGN})
  target_link_libraries(test_${NAME} PRIVATE keel_test_support)
endfunction()

# Builds NAME.c, and any further sources, into the program test_NAME, which CTest runs as NAME.
function(keel_test NAME)
  keel_test_program(${NAME} ${ARGN})
  keel_test_run(${NAME} test_${NAME})
endfunction()

# Settings of KEEL_GPU_TEST. CARD behaves as a discrete one, in memory where a stray access or a
# missed element shows. LEAST also has the specifications' lowest limits, and no optional feature.
set(card software=0,unified=0,prompt=0,coherent=0,recycled=0,block_bytes=0)
set(least "${card},group_size=128,group_count=65535,shared_bytes=16384,inline_bytes=128")
string(APPEND least ",buffer_bytes=1073741824,heap_bytes=1073741824,staging_bytes=65536")
string(APPEND least ",f64=0,f16=0,subgroups=0")

# One entry for each run of the suite, so that they share the cores and each skip is listed.
keel_test_program(conformance)
function(keel_conformance_run NAME RUN)
  # Adding up 2^31 elements takes 20 s under ASan, which needs to see it on the CPU only once.
  set(cases "")
  if(KEEL_SANITIZE AND NOT RUN STREQUAL cpu)
    set(cases KEEL_CASES=!counts_past_32_bits)
  endif()
  keel_test_run(conformance_${NAME} test_conformance CK_RUN_CASE=${RUN} ${cases} ${ARGN})
  set_tests_properties(conformance_${NAME} PROPERTIES SKIP_REGULAR_EXPRESSION "skipped on ")
endfunction()

# PoCL takes minutes to compile the suite's kernels, so it gets one set of them, and does not compile
# each again for the size of its work-group.
keel_conformance_run(opencl opencl KEEL_GPU_TEST=${card} POCL_WORK_GROUP_SPECIALIZATION=0)
if(KEEL_SANITIZE)
  keel_conformance_run(vulkan_least vulkan KEEL_GPU_TEST=${least} KEEL_BUDGET=100000)
else()
  keel_conformance_run(vulkan vulkan)
endif()
foreach(run cpu avx2_with_3_threads baseline_with_1_thread required_slots_only
            wrong_results_are_reported)
  keel_conformance_run(${run} ${run})
endforeach()

add_subdirectory(examples)
add_subdirectory(oracle)
add_subdirectory(programs)
keel_test(library)
target_compile_definitions(test_library PRIVATE
  C_COMPILER="${CMAKE_C_COMPILER}" LIBRARY="$<TARGET_FILE:keel>"
  SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")

if(KEEL_SANITIZE)
  keel_test(validation)
  target_link_libraries(test_validation PRIVATE vulkan ${CMAKE_DL_LIBS})
endif()

add_executable(measure_accuracy measure_accuracy.c)
target_link_libraries(measure_accuracy PRIVATE keel_conformance)

keel_test(dtype)
keel_test(scalar)
keel_test(scalar_text)
target_compile_definitions(test_scalar_text PRIVATE C_COMPILER="${CMAKE_C_COMPILER}")
keel_test(typed)

keel_test(arguments)
keel_test(backend)
keel_test(between_devices)
keel_test(errors)
keel_test(host)
keel_test(interop)
keel_test(ownership)
keel_test(pool)
keel_test(print)
keel_test(random_programs)
keel_test(selection)
if(NOT KEEL_SANITIZE AND NOT CMAKE_CROSSCOMPILING)
  keel_test(sizes)
endif()
keel_test(threads)
if(CMAKE_CROSSCOMPILING_EMULATOR)
  target_compile_definitions(test_threads PRIVATE EMULATED)
endif()
keel_test(write)
foreach(name dict load save safetensors checkpoint numpy gguf)
  keel_test(${name})
endforeach()
keel_test(cli)
target_compile_definitions(test_cli PRIVATE KEEL_PROGRAM="$<TARGET_FILE:keel_cli>")
add_dependencies(test_cli keel_cli)
keel_test(no_driver)
target_compile_definitions(test_no_driver PRIVATE KEEL_PROGRAM="$<TARGET_FILE:keel_cli>")

keel_test(trace)
target_link_libraries(test_trace PRIVATE PkgConfig::KEEL_LIBRARIES)

keel_test(gpu)
keel_test(gpu_kernels)
# Links a program as the library is linked, so that it can reach what that does not export.
function(keel_link_inside TARGET)
  get_target_property(parts keel SOURCES)
  list(FILTER parts INCLUDE REGEX TARGET_OBJECTS)
  get_target_property(dependencies keel LINK_LIBRARIES)
  get_target_property(optimised keel INTERPROCEDURAL_OPTIMIZATION_RELEASE)
  target_sources(${TARGET} PRIVATE $<TARGET_OBJECTS:keel> ${parts})
  target_link_libraries(${TARGET} PRIVATE ${dependencies})
  target_include_directories(${TARGET} SYSTEM PRIVATE $<TARGET_PROPERTY:keel,INCLUDE_DIRECTORIES>)
  target_compile_definitions(${TARGET} PRIVATE $<TARGET_PROPERTY:keel,COMPILE_DEFINITIONS>)
  set_target_properties(${TARGET} PROPERTIES INTERPROCEDURAL_OPTIMIZATION_RELEASE ${optimised})
endfunction()

if(KEEL_VULKAN AND KEEL_OPENCL)
  keel_test(gpu_drivers)
  keel_link_inside(test_gpu_drivers)
  add_subdirectory(faults)
  keel_test(own_queue)
  target_link_libraries(test_own_queue PRIVATE OpenCL)
endif()

# Tools that see what software drivers forgive. Both only print what they find.
function(keel_test_finding NAME BACKEND WORDS)
  add_test(NAME ${NAME} COMMAND overrun ${BACKEND})
  set_tests_properties(${NAME} PROPERTIES
    ENVIRONMENT "${test_environment};${ARGN}" PASS_REGULAR_EXPRESSION "${WORDS}")
endfunction()

if(KEEL_VALIDATION_LAYERS)
  add_executable(overrun programs/overrun.c)
  keel_link_inside(overrun)

  # The two messages only say that the layer has adjusted its own settings.
  set(assisted VK_LAYER_GPUAV_ENABLE=1 VK_LAYER_VALIDATE_CORE=0 KEEL_EXACT_BUFFERS=1
               VK_LAYER_MESSAGE_ID_FILTER=0x7f1922d7,0x86fe6721 KEEL_GPU_TEST=${card})
  keel_conformance_run(gpu_assisted vulkan ${assisted} KEEL_BUDGET=100000)
  keel_conformance_run(matrices vulkan KEEL_GPU_TEST=${card} KEEL_CASES=matmul/)
  keel_test_finding(gpu_assisted_sees_an_overrun vulkan "Out of bounds" ${assisted})

  find_file(OCLGRIND_DRIVER liboclgrind-rt-icd.so PATHS /usr/lib /usr/local/lib
            PATH_SUFFIXES oclgrind REQUIRED)
  set(oclgrind KEEL_REQUIRE_DEVICES=1 OCL_ICD_VENDORS=${OCLGRIND_DRIVER} OCLGRIND_DATA_RACES=1
               OCLGRIND_CHECK_API=1 KEEL_EXACT_BUFFERS=1)
  keel_test_finding(oclgrind_sees_an_overrun opencl "Kernel: entry" ${oclgrind})
  # The optimiser turns these cases' integer arithmetic into instructions that Oclgrind lacks.
  set(unoptimised cast/,elementwise/exact,elementwise/rem,make/,random/,resize/,parts_promote)
  keel_conformance_run(oclgrind opencl ${oclgrind} KEEL_GPU_TEST=${least} KEEL_BUDGET=1000
    KEEL_CASES=!${unoptimised})
  keel_conformance_run(oclgrind_unoptimised opencl ${oclgrind} KEEL_GPU_TEST=${least}
    KEEL_BUDGET=1000 KEEL_CASES=${unoptimised} OCLGRIND_BUILD_OPTIONS=-cl-opt-disable)
  keel_test_run(gpu_oclgrind test_gpu_kernels ${oclgrind}
    CK_RUN_CASE=every_kernel_is_right_as_a_card_runs_it_on_opencl)
  set_tests_properties(conformance_oclgrind conformance_oclgrind_unoptimised gpu_oclgrind PROPERTIES
    FAIL_REGULAR_EXPRESSION "Kernel: entry;Oclgrind - ;OCLGRIND FATAL")
endif()
