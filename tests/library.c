/* The headers and the shared library, as a program meets them. */
#include "support/command.h"
#include "support/test.h"

#include <glob.h>
#include <stdlib.h>

#define INCLUDE_FOLDER SOURCE_FOLDER "/include"

TEST_LOOP(each_header_stands_alone_as_c11_and_as_cpp17, 2) {
    const char *folder = INCLUDE_FOLDER;
    glob_t headers;
    ck_assert_int_eq(glob(INCLUDE_FOLDER "/keel/*.h", 0, NULL, &headers), 0);
    for (size_t i = 0; i < headers.gl_pathc; i++)
        output_of(run_command(C_COMPILER, _i ? "-xc++" : "-xc", _i ? "-std=c++17" : "-std=c11",
                              "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror",
                              "-fsyntax-only", "-I", folder, headers.gl_pathv[i]),
                  0);
    globfree(&headers);
}

TEST_LOOP(the_macros_mean_the_same_in_both_languages, 2) {
    ck_assert_str_eq(
        output_of(run_command(_i ? "./program_as_cpp" : "./program_as_c"), 0),
        "-17.75 f32[]\ni16 -4\n1.5\nbool true\ni8 -1\nu16 2\ni32 -3\nu64 18446744073709551615\n");
}

TEST(only_keel_symbols_are_exported) {
    const char *names = output_of(run_command("nm", "-D", "--defined-only", "-P", LIBRARY), 0);
    assert_contains(names, "keel_matmul T");
    for (const char *line = names; *line; line += strcspn(line, "\n") + 1)
        ck_assert_msg(strncmp(line, "keel_", 5) == 0, "exported: %.80s", line);
}

TEST(the_source_calls_nothing_that_ends_the_process) {
    const char *calls =
        "\\b(abort|exit|_exit|_Exit|quick_exit|assert|err|errx|raise|__builtin_trap) *\\(";
    const char *program = SOURCE_FOLDER "/examples/common/command.c";
    assert_contains(output_of(run_command("grep", "-E", calls, program), 0), "exit(");
    output_of(run_command("grep", "-rnE", calls, SOURCE_FOLDER "/src", SOURCE_FOLDER "/shaders",
                          INCLUDE_FOLDER),
              1);
}

TEST(neither_loader_is_linked) {
    const char *needed = output_of(run_command("ldd", LIBRARY), 0);
    assert_contains(needed, "libc.so");
    ck_assert_msg(!strstr(needed, "libvulkan") && !strstr(needed, "libOpenCL"), "%s", needed);
}

TEST_LOOP(a_program_may_leave_with_work_queued, 6) {
    const char *backend = test_backends[_i / 2], *how = _i % 2 ? "dlclose" : "return";
    if (!backend_available(backend)) return;
    /* With no cached kernels, PoCL is still compiling when the program leaves. */
    setenv("XDG_CACHE_HOME", temporary_path("cache"), 1);
    setenv("POCL_CACHE_DIR", temporary_path("cache"), 1);
    ck_assert_str_eq(output_of(run_command("./leave_work_queued", LIBRARY, backend, how), 0), "");
}
