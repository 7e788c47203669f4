/* Work that passes the limits of 32-bit counts, of f32 sums and of GPU drivers. */
#include <conformance/trial.h>

static void counts_past_32_bits(trial *t) {
    spend(t, INT64_C(65536) * 32769);
    const keel_tensor *one = keel_ones(t->device, KEEL_I8, KEEL_SHAPE());
    const keel_tensor *ones = keel_broadcast_to(one, KEEL_SHAPE(65536, 32769));
    expect_equal(t, keel_sum(ones, KEEL_ALL_AXES, false),
                 ARRAY(t, KEEL_I64, KEEL_SHAPE(), 2147549184));
}

/* One by one, an f32 sum of ones stops at 2^24. The tensor is also more than some GPUs can bind. */
static void sums_do_not_stall(trial *t) {
    spend(t, 40000000);
    const keel_tensor *ones = keel_ones(t->device, KEEL_F32, KEEL_SHAPE(20000000, 2));
    expect_equal(t, keel_mean(ones, KEEL_AXES(0), false), ARRAY(t, KEEL_F32, KEEL_SHAPE(2), 1, 1));
}

static void running_sums_do_not_stall(trial *t) {
    enum { LENGTH = (1 << 24) + 1000 };
    spend(t, LENGTH);
    const keel_tensor *one = keel_ones(t->device, KEEL_F32, KEEL_SHAPE());
    const keel_tensor *sums = keel_cumsum(keel_broadcast_to(one, KEEL_SHAPE(LENGTH)), 0);
    expect_close(t, keel_select(sums, 0, -1), ARRAY(t, KEEL_F32, KEEL_SHAPE(), LENGTH), 0, 4);
}

static void over_65535_workgroups_in_a_row(trial *t) {
    const array row = counting_array(t, KEEL_F32, KEEL_SHAPE(1, 3000000));
    const keel_tensor *one = keel_ones(t->device, KEEL_F32, KEEL_SHAPE(1, 1));
    expect_equal(t, keel_matmul(one, place(t, row)), row);
}

static void over_65535_workgroups_in_a_batch(trial *t) {
    const array a = counting_array(t, KEEL_F32, KEEL_SHAPE(70000, 1, 2));
    const array b = small_array(t, KEEL_F32, KEEL_SHAPE(70000, 2, 1));
    const array c = zero_array(t, KEEL_F32, KEEL_SHAPE(70000, 1, 1));
    for (int64_t i = 0; i < a.length; i++) c.values[i / 2] += a.values[i] * b.values[i];
    expect_close(t, keel_matmul(place(t, a), place(t, b)), c, 0, 0);
}

static void over_65535_workgroups_in_a_map(trial *t) {
    enum { ROWS = 4201, COLUMNS = 4099 };
    spend(t, ROWS * COLUMNS);
    const array column = uniform_array(t, KEEL_U8, KEEL_SHAPE(ROWS, 1), 0, 127);
    const array row = uniform_array(t, KEEL_U8, KEEL_SHAPE(COLUMNS), 0, 127);
    const uint8_t *sums = fetch_bytes(t, keel_add(place(t, column), place(t, row)));
    for (int i = 0; i < ROWS; i++)
        for (int j = 0; j < COLUMNS; j++)
            if (sums[i * COLUMNS + j] != column.values[i] + row.values[j])
                fail_trial(t, "element [%d,%d] is %d, expected %Lg + %Lg", i, j,
                           sums[i * COLUMNS + j], column.values[i], row.values[j]);
}

static void over_4096_allocations(trial *t) {
    enum { TENSORS = 10000 };
    spend(t, 256 * TENSORS);
    keel_tensor **tensors = allocate(t, TENSORS, sizeof(keel_tensor *));
    for (int i = 0; i < TENSORS; i++)
        tensors[i] = keel_full(t->device, KEEL_I32, KEEL_SHAPE(1), keel_i32(i));
    for (int i = 0; i < TENSORS; i++)
        expect_equal(t, tensors[i], ARRAY(t, KEEL_I32, KEEL_SHAPE(1), i));
}

static void no_assumed_workgroup_size(trial *t) {
    const keel_shape square = KEEL_SHAPE(33, 33);
    const keel_tensor *ones = keel_ones(t->device, KEEL_F32, square);
    expect_equal(t, keel_matmul(ones, ones), filled_array(t, KEEL_F32, square, 33));
}

/* Each step reads the one before, in memory that is recycled while it is still queued. */
static void a_long_queue_runs_in_order(trial *t) {
    enum { STEPS = 3000 };
    const array a = counting_array(t, KEEL_I32, KEEL_SHAPE(1000));
    keel_tensor *x = place(t, a);
    for (int step = 0; step < STEPS; step++) {
        spend(t, a.length);
        const keel_scope scope = keel_scope_begin();
        keel_tensor *next = keel_add(keel_slice(x, 0, -1, INT64_MIN, -1), keel_const(1));
        keel_scope_end(scope, next);
        keel_scope_drop(x);
        x = next;
    }
    for (int64_t i = 0; i < a.length; i++) a.values[i] += STEPS;
    expect_equal(t, x, a);
    expect(t, keel_ready(x));
}

GROUP(scale, CASE(counts_past_32_bits), CASE(sums_do_not_stall), CASE(running_sums_do_not_stall),
      CASE(over_65535_workgroups_in_a_row), CASE(over_65535_workgroups_in_a_batch),
      CASE(over_65535_workgroups_in_a_map), CASE(over_4096_allocations),
      CASE(no_assumed_workgroup_size), CASE(a_long_queue_runs_in_order));
