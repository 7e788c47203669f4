/* Tensors past 2^31 elements and 4 GiB, memory that runs out, and work at ten times its size. */
#include "support/files.h"

#include <stdlib.h>
#include <unistd.h>

#define GIB (INT64_C(1) << 30)
#define LENGTH (2 * GIB + 5)

static bool host_has(int64_t bytes) {
    if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) >= bytes) return true;
    printf("skipped on this machine: it has under %d GiB of memory\n", (int)(bytes / GIB));
    return false;
}

/* Ones, but for a 3 at the end. */
static void check_values(const keel_tensor *x) {
    assert_values(keel_sum(x, KEEL_ALL_AXES, false), LENGTH + 2);
    assert_values(keel_narrow(x, 0, LENGTH - 2, 2), 1, 3);
}

static bool is_refused(const keel_tensor *x) {
    if (keel_eval(x) == KEEL_OK) return false;
    assert_error(x, KEEL_ERROR_MEMORY, "asked for", "bytes");
    return true;
}

static void save_and_load(keel_device *device, keel_tensor *x, const char *name) {
    const char *path = temporary_path(name);
    keel_dict *dict = keel_dict_new();
    assert_ok(keel_dict_set(dict, "x", x));
    assert_ok(keel_save(path, dict, NULL));
    keel_dict_release(dict);
    dict = must_load(path, device, NULL);
    ck_assert_int_eq(unlink(path), 0);
    const keel_scope scope = keel_scope_begin();
    check_values(keel_dict_get(dict, "x"));
    keel_scope_end(scope, NULL);
    keel_dict_release(dict);
}

TEST_ON_DEVICES(a_tensor_past_2_to_the_31_is_right_or_refused) {
    if (!host_has(12 * GIB)) return;
    const bool is_cpu = keel_device_get_info(device)->type == KEEL_DEVICE_CPU;
    keel_tensor *bytes = keel_ones(device, KEEL_U8, KEEL_SHAPE(LENGTH));
    if (!is_cpu && is_refused(bytes)) return;
    assert_ok(keel_write(bytes, 0, LENGTH - 1, keel_const(3)));
    if (is_cpu) assert_values(keel_argmax(bytes, KEEL_ALL_AXES, false), LENGTH - 1);
    keel_tensor *wide = keel_cast(bytes, KEEL_I16);
    if (!is_cpu && is_refused(wide)) {
        check_values(bytes);
        return;
    }
    keel_scope_drop(bytes);
    keel_device_trim(device);
    save_and_load(device, wide, "x.safetensors");
    if (is_cpu) save_and_load(device, wide, "x.npz");
}

enum { MIB = 1 << 20 };

static keel_tensor *bytes_of(keel_device *device, int64_t count) {
    return keel_zeros(device, KEEL_U8, KEEL_SHAPE(count));
}

TEST_LOOP(under_a_cap_the_cache_goes_and_then_both_sizes_are_named, 3) {
    if (!backend_available(test_backends[_i])) return;
    keel_device *device =
        open_device_or_fail(test_backends[_i], &(keel_device_options){.memory_limit = 8 * MIB});
    const keel_scope scope = keel_scope_begin();
    keel_tensor *kept = bytes_of(device, 3 * MIB);
    keel_scope_drop(bytes_of(device, 4 * MIB));
    ck_assert_uint_eq(keel_device_get_stats(device).bytes_cached, 4 * MIB);
    assert_error(bytes_of(device, 6 * MIB), KEEL_ERROR_MEMORY,
                 "6291456 bytes asked for, 3145728 in use");
    ck_assert_uint_eq(keel_device_get_stats(device).bytes_cached, 0);
    assert_values(keel_select(bytes_of(device, 5 * MIB), 0, -1), 0);
    assert_values(keel_select(kept, 0, -1), 0);
    keel_scope_end(scope, NULL);
    keel_device_release(device);
}

/* Kept whole, a round's sizes would take 300 MB, and the heap here has 96. */
TEST_LOOP(a_long_loop_over_changing_shapes_does_not_grow, 3) {
    setenv("KEEL_GPU_TEST", "heap_bytes=100663296,block_bytes=4194304", 1);
    if (!backend_available(test_backends[_i])) return;
    keel_device *device = open_device_or_fail(test_backends[_i], NULL);
    uint64_t compiles = 0;
    for (int64_t step = 0; step < 600; step++) {
        const keel_scope scope = keel_scope_begin();
        const int64_t rows = 20 + step * 77 % 199;
        keel_tensor *x = keel_ones(device, KEEL_I32, KEEL_SHAPE(rows, 1024 + 4 * (step % 3)));
        assert_ok(keel_eval(keel_cast(x, KEEL_I64)));
        keel_scope_end(scope, NULL);
        const keel_device_stats stats = keel_device_get_stats(device);
        ck_assert_uint_le(stats.bytes_cached, 40 * MIB);
        if (step == 0) compiles = stats.compiles;
        ck_assert_uint_eq(stats.compiles, compiles);
    }
    keel_device_release(device);
}

/* A layer's worth of ops over `rows` positions. Its attention would be quadratic if it kept scores.
 */
static keel_device_stats cost_of(const char *backend, int64_t rows) {
    keel_device *device = open_device_or_fail(backend, NULL);
    const keel_scope scope = keel_scope_begin();
    keel_tensor *x = keel_ones(device, KEEL_F32, KEEL_SHAPE(rows, 32));
    x = keel_attention(x, x, x, &(keel_attention_options){.causal = true});
    x = keel_softmax(keel_linear(x, keel_narrow(x, 0, 0, 32), NULL), -1);
    assert_values(keel_round(keel_sum(x, KEEL_ALL_AXES, false)), (double)rows);
    keel_scope_end(scope, NULL);
    const keel_device_stats stats = keel_device_get_stats(device);
    keel_device_release(device);
    return stats;
}

TEST_LOOP(ten_times_the_work_takes_ten_times_the_memory_and_few_more_launches, 3) {
    if (!backend_available(test_backends[_i])) return;
    const keel_device_stats usual = cost_of(test_backends[_i], 256),
                            large = cost_of(test_backends[_i], 2560);
    ck_assert_uint_le(large.peak_bytes_in_use, 10 * usual.peak_bytes_in_use);
    ck_assert_uint_le(large.launches, usual.launches + 2);
}
