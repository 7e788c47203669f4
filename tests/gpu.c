/* The Vulkan and OpenCL back ends' memory, transfers, stream and cache. */
#include "support/gpu.h"

#include <glob.h>
#include <sys/stat.h>
#include <unistd.h>

/* ---- Memory and transfers ---- */

TEST_IN_MODE(ten_thousand_buffers_keep_their_values, "block_bytes=65536") {
    enum { TENSORS = 10000 };
    static keel_tensor *tensors[TENSORS];
    static int32_t values[TENSORS];
    /* The second round replaces two in three with larger ones, which land in the merged gaps. */
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < TENSORS; i++) {
            if (round == 0 || i % 3 != 0) keel_release(tensors[i]);
        }
        keel_device_trim(device);
        keel_scope scope = keel_scope_begin();
        for (int i = 0; i < TENSORS; i++) {
            if (round == 1 && i % 3 == 0) continue;
            values[i] = i + round * TENSORS;
            tensors[i] = keel_retain(
                keel_full(device, KEEL_I32, KEEL_SHAPE(1 + round * 99), keel_i32(values[i])));
        }
        keel_scope_end(scope, NULL);
    }
    for (int i = 0; i < TENSORS; i++) {
        assert_values(keel_select(tensors[i], 0, -1), values[i]);
        keel_release(tensors[i]);
    }
}

TEST_IN_MODE(transfers_may_be_larger_than_the_ring, "staging_bytes=4096,coherent=0,unified=0") {
    enum { TENSORS = 40, LARGEST = 50000 };
    static uint8_t sent[LARGEST + TENSORS];
    static uint8_t received[LARGEST];
    for (size_t i = 0; i < sizeof sent; i++) sent[i] = (uint8_t)(i * i >> 3);
    keel_tensor *tensors[TENSORS];
    for (int i = 0; i < TENSORS; i++) {
        int64_t size = i % 4 ? 1 + i * 97 : LARGEST - i;
        tensors[i] = keel_from_bytes(device, KEEL_U8, KEEL_SHAPE(size), sent + i, (size_t)size);
    }
    for (int i = 0; i < TENSORS; i++) {
        size_t size = keel_tensor_byte_size(tensors[i]);
        assert_ok(keel_to_bytes(tensors[i], received, size));
        ck_assert_msg(memcmp(received, sent + i, size) == 0, "%s: tensor %d changed",
                      keel_device_id(device), i);
    }
}

static keel_status try_bytes(keel_device *device, int count, int64_t size) {
    keel_scope scope = keel_scope_begin();
    keel_status status = KEEL_OK;
    for (int i = 0; i < count && status == KEEL_OK; i++) {
        keel_tensor *tensor = keel_ones(device, KEEL_U8, KEEL_SHAPE(size));
        if (keel_tensor_status(tensor) != KEEL_OK) status = keel_eval(tensor);
    }
    keel_scope_end(scope, NULL);
    return status;
}

TEST_IN_MODE(a_full_heap_is_an_error_and_empty_blocks_go_back,
             "heap_bytes=8388608,buffer_bytes=4194304,block_bytes=1048576") {
    assert_fails(try_bytes(device, 1, 5 << 20), KEEL_ERROR_MEMORY, "4194304", "one buffer");
    assert_fails(try_bytes(device, 200, 1 << 16), KEEL_ERROR_MEMORY, "8388608");
    assert_ok(try_bytes(device, 2, 4 << 20));
}

/* ---- The stream ---- */

static void decode_token(const keel_tensor *weights, keel_tensor *cache, int32_t position) {
    keel_scope scope = keel_scope_begin();
    int32_t id = position % 512;
    keel_tensor *ids =
        keel_from_bytes(keel_tensor_device(weights), KEEL_I32, KEEL_SHAPE(1), &id, sizeof id);
    keel_tensor *x = keel_embedding(weights, ids);
    assert_ok(keel_write(cache, 0, position, x));
    keel_tensor *seen = keel_narrow(cache, 0, 0, position + 1);
    x = keel_softmax(keel_attention(x, seen, seen, NULL), -1);
    keel_scalar next;
    assert_ok(keel_item(keel_argmax(keel_linear(x, weights, NULL), KEEL_ALL_AXES, false), &next));
    keel_scope_end(scope, NULL);
}

/* More tokens than the stream has command buffers, and then enough keys for them to be split. */
TEST_IN_MODE(a_decoded_token_waits_once_and_compiles_nothing, "software=0,unified=0") {
    enum { TOKENS = 300, STEP = 20 };
    keel_tensor *weights = waves(device, KEEL_SHAPE(512, 16));
    keel_tensor *cache = keel_zeros(device, KEEL_F32, KEEL_SHAPE(TOKENS * STEP, 16));
    decode_token(weights, cache, 0);
    keel_device_stats before = keel_device_get_stats(device);
    for (int32_t token = 1; token < TOKENS; token++) decode_token(weights, cache, token * STEP);
    keel_device_stats after = keel_device_get_stats(device);
    ck_assert_uint_eq(after.waits - before.waits, TOKENS - 1);
    ck_assert_uint_eq(after.compiles, before.compiles);
    ck_assert_uint_eq(after.allocations, before.allocations);
}

TEST_IN_MODE(held_work_starts_only_when_the_host_asks, "prompt=0,unified=0") {
    keel_tensor *x = keel_ones(device, KEEL_I32, KEEL_SHAPE(1 << 20));
    for (int i = 0; i < 100; i++) x = keel_cast(x, i % 2 ? KEEL_I32 : KEEL_U32);
    ck_assert_uint_eq(keel_device_get_stats(device).waits, 0);
    keel_scalar last;
    assert_ok(keel_item(keel_select(x, 0, -1), &last));
    ck_assert_uint_eq(last.bits, 1);
    ck_assert_uint_eq(keel_device_get_stats(device).waits, 1);
}

/* The second upload gets the buffer of the first, which a kernel that is held back has yet to read.
 */
TEST_IN_MODE(an_upload_to_unified_memory_does_not_overtake_queued_work, "prompt=0") {
    enum { LENGTH = 1 << 16 };
    static int32_t values[LENGTH];
    keel_tensor *copies[2];
    for (int i = 0; i < 2; i++) {
        values[0] = 7 + i;
        keel_scope scope = keel_scope_begin();
        keel_tensor *x =
            keel_from_bytes(device, KEEL_I32, KEEL_SHAPE(LENGTH), values, sizeof values);
        copies[i] = keel_scope_end(scope, keel_cast(keel_narrow(x, 0, 0, 1), KEEL_I64));
    }
    ck_assert_uint_eq(keel_device_get_stats(device).waits, 0);
    assert_values(copies[0], 7);
    assert_values(copies[1], 8);
}

TEST_IN_MODE(only_the_kernels_that_run_are_compiled, "") {
    keel_tensor *x = waves(device, KEEL_SHAPE(3));
    assert_ok(keel_eval(x));
    ck_assert_uint_eq(keel_device_get_stats(device).compiles, 0);
    assert_ok(keel_eval(keel_exp(keel_neg(x))));
    ck_assert_uint_eq(keel_device_get_stats(device).compiles, 1);
}

TEST_IN_MODE(equal_casts_and_fills_share_a_kernel, "") {
    keel_tensor *x = keel_full(device, KEEL_F32, KEEL_SHAPE(2), keel_f32(1.5f));
    assert_values(keel_cast(x, KEEL_I8), 1, 1);
    uint64_t compiles = keel_device_get_stats(device).compiles;
    assert_values(keel_cast_with(x, KEEL_I8, KEEL_CAST_SATURATE), 1, 1);
    assert_values(keel_full(device, KEEL_I32, KEEL_SHAPE(3), keel_i32(-7)), -7, -7, -7);
    ck_assert_uint_eq(keel_device_get_stats(device).compiles, compiles);
}

/* ---- The cache of kernels ---- */

static void fill_two(keel_device *device) {
    assert_values(keel_full(device, KEEL_F32, KEEL_SHAPE(2), keel_f32(2.5f)), 2.5, 2.5);
}

/* Runs one kernel on a newly opened device, and returns the file that it is cached in. */
static struct stat use_cache(const char *backend, char path[1024]) {
    run_in_mode(backend, "", fill_two);
    glob_t found;
    ck_assert_int_eq(glob(temporary_path("cache/keel/kernels/*"), 0, NULL, &found), 0);
    ck_assert_uint_eq(found.gl_pathc, 1);
    snprintf(path, 1024, "%s", found.gl_pathv[0]);
    globfree(&found);
    struct stat status;
    ck_assert_int_eq(stat(path, &status), 0);
    return status;
}

TEST_LOOP(a_cached_kernel_is_reused_and_a_damaged_one_replaced, GPU_BACKENDS) {
    setenv("XDG_CACHE_HOME", temporary_path("cache"), 1);
    if (!backend_available(backends[_i])) return;
    char path[1024];
    struct stat first = use_cache(backends[_i], path);
    ck_assert_uint_eq(use_cache(backends[_i], path).st_ino, first.st_ino);

    FILE *file = fopen(path, "r+b");
    ck_assert(file && fseek(file, first.st_size / 2, SEEK_SET) == 0 && fputs("damage", file) >= 0);
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_uint_ne(use_cache(backends[_i], path).st_ino, first.st_ino);

    for (off_t size = 0; size <= first.st_size / 2; size += first.st_size / 2) {
        ck_assert_int_eq(truncate(path, size), 0);
        ck_assert_int_gt(use_cache(backends[_i], path).st_size, size);
    }
}

TEST(a_cache_that_cannot_be_written_is_done_without) {
    if (!backend_available("vulkan")) return;
    const char *not_a_folder = temporary_path("file");
    FILE *file = fopen(not_a_folder, "w");
    ck_assert(file && fclose(file) == 0);
    setenv("XDG_CACHE_HOME", not_a_folder, 1);
    run_in_mode("vulkan", "", fill_two);
}
