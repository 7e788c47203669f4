/* The GPU kernels, under each limit that a device may have. */
#include "support/gpu.h"

static double number(const keel_tensor *tensor) {
    double value;
    assert_ok(keel_to_bytes(keel_cast(tensor, KEEL_F64), &value, sizeof value));
    return value;
}

/* Compares on the CPU, so that a device is never its own judge. */
static void assert_near(const keel_tensor *got, const keel_tensor *wanted, const char *what) {
    assert_ok(keel_eval(got));
    keel_tensor *copy = keel_cast(keel_to(got, keel_tensor_device(wanted)), KEEL_F32);
    keel_tensor *gap = keel_sub(copy, keel_cast(wanted, KEEL_F32));
    double worst = sqrt(number(keel_max(keel_mul(gap, gap), KEEL_ALL_AXES, false)));
    ck_assert_msg(worst <= 1e-4, "%s on %s with KEEL_GPU_TEST=%s is off by %g", what,
                  keel_device_id(keel_tensor_device(got)), getenv("KEEL_GPU_TEST"), worst);
}

typedef struct sample {
    const char *name;
    const keel_tensor *result;
} sample;

enum { MOST_SAMPLES = 32 };

/* Whole numbers below `limit`, many of them equal. */
static keel_tensor *indices_below(keel_device *device, int32_t limit, int32_t count) {
    int32_t *values = malloc((size_t)count * sizeof *values);
    for (int64_t i = 0; i < count; i++) values[i] = (int32_t)(i * i % 1009 % limit);
    keel_tensor *tensor = keel_from_bytes(device, KEEL_I32, KEEL_SHAPE(count), values,
                                          (size_t)count * sizeof *values);
    free(values);
    return tensor;
}

/* Each kernel, on sizes that leave its last workgroup partly idle. */
static void run_each_kernel(keel_device *device, sample *next) {
    keel_tensor *x = waves(device, KEEL_SHAPE(33, 300));
    keel_tensor *flat = keel_reshape(x, KEEL_SHAPE(-1));
    keel_tensor *row = keel_select(x, 0, 7);
    *next++ = (sample){"map", keel_tril(keel_add(x, row), -2)};
    *next++ = (sample){"transposing map", keel_contiguous(keel_transpose(x, 0, 1))};
    *next++ = (sample){"gather", keel_embedding(x, indices_below(device, 33, 3))};
    *next++ = (sample){"sum", keel_sum(x, KEEL_AXES(1), false)};
    *next++ = (sample){"argmax", keel_argmax(x, KEEL_AXES(0), false)};
    *next++ = (sample){"layer norm", keel_layer_norm(x, row, row, 1e-5)};
    *next++ = (sample){"tiled matmul",
                       keel_linear(keel_narrow(x, 1, 0, 36), keel_narrow(x, 1, 33, 36), NULL)};
    keel_tensor *weight = keel_broadcast_to(row, KEEL_SHAPE(220, 300));
    *next++ = (sample){"flat matmul", keel_linear(keel_narrow(x, 0, 0, 5), weight, NULL)};
    *next++ = (sample){"vector matmul", keel_linear(row, keel_narrow(x, 0, 8, 25), NULL)};

    keel_tensor *halves = keel_cast(
        keel_narrow(keel_reshape(keel_narrow(flat, 0, 0, 9600), KEEL_SHAPE(40, 240)), 1, 0, 48),
        KEEL_F16);
    halves = keel_round(keel_mul(halves, keel_const(3)));
    *next++ = (sample){"packed matmul", keel_linear(halves, halves, NULL)};
    *next++ =
        (sample){"packed rows",
                 keel_softmax(keel_reshape(keel_narrow(flat, 0, 0, 4160), KEEL_SHAPE(5, 832)), -1)};
    *next++ = (sample){"short last pack", keel_neg(keel_narrow(flat, 0, 0, 4099))};

    keel_tensor *heads = keel_reshape(x, KEEL_SHAPE(3, 165, 20));
    const keel_attention_options causal = {.causal = true};
    *next++ =
        (sample){"attention", keel_attention(keel_narrow(heads, 1, 0, 19), heads, heads, &causal)};
    *next++ =
        (sample){"decoding", keel_attention(keel_narrow(heads, 1, 0, 1), heads, heads, &causal)};

    keel_tensor *few = keel_narrow(row, 0, 0, 7);
    *next++ = (sample){"scan", keel_cumsum(indices_below(device, 5, 9900), 0)};
    *next++ = (sample){"sort", keel_argsort(keel_narrow(flat, 0, 0, 2100), 0, true)};
    *next++ = (sample){"short scatter", keel_scatter(few, 0, indices_below(device, 7, 20), row)};
    *next++ =
        (sample){"sorted scatter", keel_scatter_add(few, 0, indices_below(device, 7, 300), row)};

    keel_tensor *images = keel_reshape(keel_narrow(flat, 0, 0, 330), KEEL_SHAPE(3, 10, 11));
    keel_tensor *filters = keel_reshape(keel_narrow(flat, 0, 0, 135), KEEL_SHAPE(5, 3, 3, 3));
    const keel_pool_options pool = {.padding = {1, 1}, .round_up = true};
    *next++ = (sample){"convolution",
                       keel_conv2d(images, filters, NULL, &(keel_conv_options){.padding = {1, 2}})};
    *next = (sample){"pooling", keel_avg_pool2d(images, 3, 4, &pool)};
}

static void compare_each_kernel(keel_device *device) {
    keel_device *cpu = keel_device_open("cpu");
    sample got[MOST_SAMPLES] = {0};
    sample wanted[MOST_SAMPLES] = {0};
    run_each_kernel(device, got);
    run_each_kernel(cpu, wanted);
    for (int i = 0; got[i].name; i++) assert_near(got[i].result, wanted[i].result, got[i].name);
    keel_device_release(cpu);
}

/* Work shaped as for a card, in memory where a stray access or a missed element shows. */
#define WATCHED_CARD "software=0,block_bytes=0,recycled=0"

TEST_IN_MODE(every_kernel_is_right_at_the_lowest_limits, WATCHED_CARD
             ",group_size=128,group_count=3,inline_bytes=0,narrow_index=0,coherent=0") {
    compare_each_kernel(device);
}

/* CTest also runs the second under Oclgrind. */
TEST(every_kernel_is_right_as_a_card_runs_it_on_vulkan) {
    run_in_mode("vulkan", WATCHED_CARD, compare_each_kernel);
}

TEST(every_kernel_is_right_as_a_card_runs_it_on_opencl) {
    run_in_mode("opencl", WATCHED_CARD, compare_each_kernel);
}

/* Only OpenCL allows workgroups this small. */
TEST(every_kernel_is_right_in_workgroups_of_one) {
    run_in_mode("opencl", "group_size=1", compare_each_kernel);
}

static void shrink_workgroups(keel_device *device) {
    keel_tensor *x = waves(device, KEEL_SHAPE(33, 33));
    keel_device *cpu = keel_device_open("cpu");
    assert_near(keel_matmul(x, x), keel_matmul(keel_to(x, cpu), keel_to(x, cpu)), "matmul");
    keel_device_release(cpu);
    ck_assert_uint_eq(keel_device_get_stats(device).compiles, 3); /* for 256, 128 and 64 */
    assert_ok(keel_eval(keel_matmul(x, x)));
    ck_assert_uint_eq(keel_device_get_stats(device).compiles, 3);
}

TEST(a_kernel_that_the_driver_limits_is_planned_again_once) {
    run_in_mode("opencl", "kernel_group_size=100", shrink_workgroups);
}

TEST_IN_MODE(without_f64_only_arithmetic_is_declined, "f64=0") {
    keel_tensor *x = keel_full(device, KEEL_F64, KEEL_SHAPE(2, 2), keel_f64(0.1));
    keel_tensor *row = keel_embedding(x, keel_ones(device, KEEL_I32, KEEL_SHAPE(1)));
    assert_values(row, 0.1, 0.1);
    assert_values(keel_cast(row, KEEL_F32), 0.1f, 0.1f);
    assert_error(keel_add(x, x), KEEL_ERROR_UNSUPPORTED, "f64");
}

TEST_LOOP(a_malformed_test_mode_is_refused, GPU_BACKENDS) {
    if (!backend_available(backends[_i])) return;
    const char *const malformed[] = {"group_size", "group_size=", "group_size=-1", "f64=0x",
                                     "f6=0"};
    for (int i = 0; i < COUNT(malformed); i++) {
        setenv("KEEL_GPU_TEST", malformed[i], 1);
        ck_assert_ptr_null(keel_device_open(backends[_i]));
        assert_contains(keel_last_error(), "KEEL_GPU_TEST", malformed[i]);
    }
}

TEST_LOOP(a_tile_that_no_kernel_has_is_refused, GPU_BACKENDS) {
    if (!backend_available(backends[_i])) return;
    setenv("KEEL_GPU_TILES", "tile_depth=8,tile_block=6", 1);
    ck_assert_ptr_null(keel_device_open(backends[_i]));
    assert_contains(keel_last_error(), "KEEL_GPU_TILES", "tile_block=6");
}

static void multiply_whole_numbers(keel_device *device) {
    keel_device *cpu = keel_device_open("cpu");
    keel_tensor *x = keel_round(keel_mul(waves(cpu, KEEL_SHAPE(776, 40)), keel_const(3)));
    for (int i = 0; i < 2; i++) {
        keel_tensor *copy = keel_cast(keel_to(x, device), i ? KEEL_F32 : KEEL_F16);
        assert_near(keel_linear(copy, copy, NULL), keel_linear(x, x, NULL),
                    getenv("KEEL_GPU_TILES"));
    }
    keel_device_release(cpu);
}

TEST_LOOP(products_are_right_at_the_ends_of_each_tile_size, 2) {
    const char *const tiles[] = {
        "tile_side=4,tile_block=4,tile_depth=4,matrix_block=1,matrix_depth=16",
        "tile_side=8,tile_block=8,tile_depth=32,matrix_block=2,matrix_depth=64"};
    setenv("KEEL_GPU_TILES", tiles[_i], 1);
    run_in_mode("vulkan", "software=0", multiply_whole_numbers);
}

/* Each length passes both the 65,535 trips at which lavapipe ends a loop and what one launch
 * covers. */
TEST_IN_MODE(long_axes_take_several_passes, "software=0,group_size=4") {
    const int64_t length = 70001;
    keel_tensor *one = keel_ones(device, KEEL_F32, KEEL_SHAPE());
    for (int64_t rows = 1; rows <= 5; rows += 4) {
        keel_tensor *product = keel_matmul(keel_broadcast_to(one, KEEL_SHAPE(32, rows, length)),
                                           keel_broadcast_to(one, KEEL_SHAPE(length, 5)));
        assert_values(keel_min(product, KEEL_ALL_AXES, false), (double)length);
        assert_values(keel_max(product, KEEL_ALL_AXES, false), (double)length);
    }

    keel_device *cpu = keel_device_open("cpu");
    keel_tensor *q = waves(cpu, KEEL_SHAPE(70, 1, 1));
    keel_tensor *k = waves(cpu, KEEL_SHAPE(1, length, 1));
    keel_tensor *keys = keel_to(k, device);
    assert_near(keel_attention(keel_to(q, device), keys, keys, NULL), keel_attention(q, k, k, NULL),
                "attention");
    keel_device_release(cpu);
}
