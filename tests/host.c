/* A host program that has changed its arithmetic or its locale, and processes that share a cache.
 */
#include "support/command.h"
#include "support/files.h"

#include <glob.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* Sets flush-to-zero, and returns the control register. The oracle's long doubles ignore it. */
static uint64_t flush_subnormals(void) {
#ifdef __x86_64__
    const unsigned before = __builtin_ia32_stmxcsr() & ~0x3FU;
    __builtin_ia32_ldmxcsr(before | 0x8040);
#else
    const uint64_t before = __builtin_aarch64_get_fpcr();
    __builtin_aarch64_set_fpcr(before | 1 << 24);
#endif
    return before;
}

static void keep_subnormals(keel_device *device) {
    const uint32_t bits[] = {1, 0x00400000};
    keel_tensor *tiny = keel_from_bytes(device, KEEL_F32, KEEL_SHAPE(2), bits, sizeof bits);
    assert_values(keel_cast(tiny, KEEL_F64), 0x1p-149, 0x1p-127);
    assert_values(keel_cast(tiny, KEEL_BF16), 0, 0x1p-127);
    assert_values(keel_cast(tiny, KEEL_BOOL), 1, 1);
    if (keel_device_get_info(device)->type != KEEL_DEVICE_CPU) return;
    keel_tensor *many = keel_broadcast_to(tiny, KEEL_SHAPE(1 << 18, 2)); /* for every thread */
    assert_values(keel_min(keel_mul(many, keel_const(2)), KEEL_AXES(0), false), 0x1p-148, 0x1p-126);
    assert_values(keel_add(tiny, keel_const(0x1p-149)), 0x1p-148, 0x1p-127 + 0x1p-149);
    ck_assert(!keel_equal(keel_select(tiny, 0, 0), keel_zeros(device, KEEL_F32, KEEL_SHAPE())));
}

TEST_LOOP(flush_to_zero_changes_no_result_and_stays_set, 3) {
    flush_subnormals();
    const uint64_t setting = flush_subnormals();
    on_each_device(test_backends[_i], keep_subnormals);
    ck_assert_uint_eq(flush_subnormals(), setting);
}

TEST(flush_to_zero_changes_no_scalar) {
    flush_subnormals();
    const keel_scalar least[] = {{KEEL_F32, 1}, {KEEL_F64, 1}, {KEEL_BF16, 1}};
    const char *const texts[] = {"1e-45", "5e-324", "9e-41"};
    for (int i = 0; i < COUNT(least); i++) {
        keel_scalar read = {0};
        ck_assert_str_eq(keel_scalar_text(least[i]).text, texts[i]);
        assert_ok(keel_scalar_parse(texts[i], least[i].dtype, &read));
        ck_assert_uint_eq(read.bits, 1);
        ck_assert(!keel_scalar_equal(least[i], (keel_scalar){least[i].dtype, 0}));
    }
}

static void print_and_save(keel_device *device) {
    char text[64] = "";
    FILE *stream = fmemopen(text, sizeof text, "w");
    keel_tensor *x = keel_mul(keel_ones(device, KEEL_F32, KEEL_SHAPE(1)), keel_const(1234.5));
    assert_ok(keel_print(keel_sqrt(keel_mul(x, x)), stream));
    fclose(stream);
    assert_contains(text, "1234.5");
    keel_dict *dict = keel_dict_new();
    assert_ok(keel_dict_set_scalar(dict, "rate", keel_f64(0.25)));
    assert_ok(keel_save(temporary_path("x.safetensors"), dict, NULL));
    keel_dict_release(dict);
    const blob saved = read_blob(temporary_path("x.safetensors"));
    assert_contains((const char *)saved.bytes + 8, "\"0.25\"");
    keel_dict_release(must_load(temporary_path("x.safetensors"), device, NULL));
}

TEST_LOOP(a_decimal_comma_reaches_no_kernel_text_or_file, 3) {
    use_a_decimal_comma();
    setenv("XDG_CACHE_HOME", temporary_path("cache"), 1);
    on_each_device(test_backends[_i], print_and_save);
}

/* Each opens its driver after the fork. */
static void run_processes(const char *backend, void (*body)(keel_device *)) {
    enum { PROCESSES = 4 };
    for (int i = 0; i < PROCESSES; i++) {
        if (check_fork() != 0) continue;
        on_each_device(backend, body);
        _exit(0);
    }
    for (int i = 0, status; i < PROCESSES; i++) ck_assert(wait(&status) > 0 && status == 0);
}

/* Root does not, until this test's process gives up its capabilities. */
static void obey_permissions(void) {
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    ck_assert_int_eq(syscall(SYS_capset, &header, (struct __user_cap_data_struct[2]){0}), 0);
}

static void add_one(keel_device *device) {
    assert_values(keel_add(keel_ones(device, KEEL_I32, KEEL_SHAPE()), keel_const(1)), 2);
}

TEST_LOOP(processes_share_a_cache_that_is_cold_damaged_or_read_only, 2) {
    const char *backend = test_backends[1 + _i], *folder = temporary_path("cache/keel/kernels");
    setenv("XDG_CACHE_HOME", temporary_path("cache"), 1);
    run_processes(backend, add_one);
    glob_t found = {0};
    glob(temporary_path("cache/keel/kernels/*"), 0, NULL, &found);
    if (found.gl_pathc == 0 && !backend_available(backend)) return;
    ck_assert_uint_eq(found.gl_pathc, 2);
    for (int read_only = 0; read_only < 2; read_only++) {
        ck_assert_int_eq(truncate(found.gl_pathv[read_only], 100), 0);
        ck_assert_int_eq(chmod(folder, read_only ? 0500 : 0700), 0);
        if (read_only) obey_permissions();
        run_processes(backend, add_one);
        struct stat entry;
        ck_assert_int_eq(stat(found.gl_pathv[read_only], &entry), 0);
        ck_assert_int_eq(entry.st_size == 100, read_only);
    }
    ck_assert_int_eq(chmod(folder, 0700), 0);
    globfree(&found);
}
