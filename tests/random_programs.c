/* Random programs of ops, over random shapes, views and dtypes, on every device, fused and not.
 * They use the ops that have one right result, which the oracle works out alongside.
 *
 * KEEL_SEED=N starts at that program, and KEEL_PROGRAMS=N runs that many. */
#include "support/test.h"

#include <conformance/trial.h>
#include <stdlib.h>

enum { STEPS = 8, LONGEST = 20000 };

typedef struct value {
    array expected;
    keel_tensor *tensor;
} value;

static bool is_float(array a) { return oracle_is_float(a.dtype); }
static int random_axis(trial *t, array a) { return (int)random_below(t, a.shape.rank); }

static value fresh(trial *t, keel_dtype dtype, keel_shape shape) {
    const array a = oracle_is_float(dtype) ? uniform_array(t, dtype, shape, -4, 4)
                                           : random_array(t, dtype, shape);
    return (value){a, place_as(t, a, random_layout(t, a))};
}

/* Of the same dtype, and of a shape that broadcasts to that of `x`: perhaps an earlier value. */
static value partner(trial *t, value x, value earlier) {
    keel_shape shape = x.expected.shape;
    if (earlier.expected.dtype == x.expected.dtype &&
        keel_shape_equal(earlier.expected.shape, shape) && random_below(t, 2))
        return earlier;
    if (random_below(t, 3) == 0) shape.dims[random_axis(t, x.expected)] = 1;
    return fresh(t, x.expected.dtype, shape);
}

/* A long double would round a result in f64 twice. */
static real calculate(keel_dtype dtype, int op, real a, real b) {
    if (!oracle_is_float(dtype)) {
        const uint64_t x = oracle_low_bits(a), y = oracle_low_bits(b);
        return oracle_wrap(dtype, op == 0 ? x + y : op == 1 ? x - y : x * y);
    }
    const double x = (double)a, y = (double)b;
    return oracle_round(dtype, op == 0 ? x + y : op == 1 ? x - y : x * y);
}

static value arithmetic(trial *t, value x, value earlier) {
    static keel_tensor *(*const ops[])(const keel_tensor *,
                                       const keel_tensor *) = {keel_add, keel_sub, keel_mul};
    const int op = (int)random_below(t, COUNT(ops));
    const value y = partner(t, x, earlier);
    const array z = zero_array(t, x.expected.dtype, x.expected.shape);
    for (int64_t i = 0; i < z.length; i++)
        z.values[i] =
            calculate(z.dtype, op, x.expected.values[i], broadcast_at(y.expected, z.shape, i));
    return (value){z, ops[op](x.tensor, y.tensor)};
}

static value choose(trial *t, value x, value earlier) {
    const value y = partner(t, x, earlier);
    const array z = broadcast_array(t, y.expected, x.expected.shape);
    const array chosen = zero_array(t, z.dtype, z.shape);
    for (int64_t i = 0; i < z.length; i++)
        chosen.values[i] = x.expected.values[i] < z.values[i] ? x.expected.values[i] : z.values[i];
    return (value){chosen, keel_where(keel_lt(x.tensor, y.tensor), x.tensor, y.tensor)};
}

static keel_dtype random_number_dtype(trial *t) {
    return (keel_dtype)random_between(t, KEEL_I8, KEEL_F64);
}

static value cast(trial *t, value x, value earlier) {
    (void)earlier;
    const keel_dtype from = x.expected.dtype;
    const keel_cast_mode mode =
        random_below(t, 2) ? KEEL_CAST_DEFAULT : (keel_cast_mode)random_below(t, 3);
    const array z = zero_array(t, random_number_dtype(t), x.expected.shape);
    for (int64_t i = 0; i < z.length; i++) {
        const uint64_t bits = oracle_encode(from, x.expected.values[i], KEEL_CAST_DEFAULT);
        z.values[i] = oracle_decode(z.dtype, oracle_cast(from, bits, z.dtype, mode));
    }
    return (value){z, keel_cast_with(x.tensor, z.dtype, mode)};
}

/* A slice of an axis, forwards or backwards, which then changes places with another axis. */
static value view(trial *t, value x, value earlier) {
    (void)earlier;
    const int axis = random_axis(t, x.expected), other = random_axis(t, x.expected);
    const int64_t size = x.expected.shape.dims[axis], start = random_below(t, size);
    const int64_t step = random_between(t, 1, 2) * (2 * start < size ? 1 : -1);
    keel_shape shape = x.expected.shape;
    shape.dims[axis] = shape.dims[other];
    shape.dims[other] = (step > 0 ? size - 1 - start : start) / llabs(step) + 1;
    const array z = zero_array(t, x.expected.dtype, shape);
    for (int64_t i = 0; i < z.length; i++) {
        keel_shape at = position_in(shape, i);
        const int64_t along = at.dims[other];
        at.dims[other] = at.dims[axis];
        at.dims[axis] = start + along * step;
        z.values[i] = *element_at(x.expected, at);
    }
    keel_tensor *sliced = keel_slice(x.tensor, axis, start, step > 0 ? INT64_MAX : INT64_MIN, step);
    return (value){z, keel_transpose(sliced, axis, other)};
}

static value flatten(trial *t, value x, value earlier) {
    (void)earlier;
    const int64_t rows = x.expected.shape.dims[random_axis(t, x.expected)];
    x.expected.shape = KEEL_SHAPE(rows, x.expected.length / rows);
    return (value){x.expected, keel_reshape(x.tensor, x.expected.shape)};
}

/* The source of the write stays as it was, which the check of every value at the end shows. */
static value overwrite(trial *t, value x, value earlier) {
    (void)earlier;
    const int axis = random_axis(t, x.expected);
    keel_shape shape = x.expected.shape;
    const int64_t start = random_below(t, shape.dims[axis]);
    shape.dims[axis] = random_between(t, 1, shape.dims[axis] - start);
    const value part = arithmetic(t, fresh(t, x.expected.dtype, shape), x);
    const array z = zero_array(t, x.expected.dtype, x.expected.shape);
    memcpy(z.values, x.expected.values, (size_t)z.length * sizeof(real));
    for (int64_t i = 0; i < part.expected.length; i++) {
        keel_shape at = position_in(shape, i);
        at.dims[axis] += start;
        *element_at(z, at) = part.expected.values[i];
    }
    keel_tensor *target = keel_concat(&x.tensor, 1, 0);
    keel_write(target, axis, start, part.tensor);
    return (value){z, target};
}

/* Integers are summed. A sum of floats has many right results, so their greatest is found. */
static value reduce(trial *t, value x, value earlier) {
    (void)earlier;
    const keel_axes axes = KEEL_AXES(random_axis(t, x.expected));
    const array rows = reduced_rows(t, x.expected, axes);
    const keel_dtype dtype = is_float(rows) ? KEEL_I64 : oracle_total_dtype(rows.dtype);
    const array z = zero_array(t, dtype, reduced_shape(x.expected.shape, axes, true));
    for (int64_t i = 0, count = rows.length / z.length; i < z.length; i++) {
        const real *row = rows.values + i * count;
        for (int64_t j = 0; j < count; j++) {
            const real best = is_float(rows) ? row[(int64_t)z.values[i]] : 0;
            if (!is_float(rows)) z.values[i] = calculate(dtype, 0, z.values[i], row[j]);
            if (is_float(rows) && !isnan(best) && !(row[j] <= best)) z.values[i] = j;
        }
    }
    return (value){z, (is_float(rows) ? keel_argmax : keel_sum)(x.tensor, axes, true)};
}

static value multiply(trial *t, value x, value earlier) {
    if (is_float(x.expected)) return arithmetic(t, x, earlier);
    keel_shape shape = x.expected.shape;
    const int64_t k = shape.dims[shape.rank - 1],
                  n = shape.dims[shape.rank - 1] = random_between(t, 1, 9);
    const value y = fresh(t, x.expected.dtype, KEEL_SHAPE(k, n));
    const array z = zero_array(t, x.expected.dtype, shape);
    for (int64_t i = 0; i < z.length * k; i++) {
        const int64_t at = i / k, j = i % k;
        const real term = calculate(z.dtype, 2, x.expected.values[at / n * k + j],
                                    y.expected.values[j * n + at % n]);
        z.values[at] = calculate(z.dtype, 0, z.values[at], term);
    }
    return (value){z, keel_matmul(x.tensor, y.tensor)};
}

/* A GPU may flush what is subnormal in f32. */
static bool is_usable(array a) {
    for (int64_t i = 0; i < a.length; i++)
        if (a.values[i] != 0 && fabsl(a.values[i]) < 0x1p-100L) return false;
    return a.length <= LONGEST;
}

static uint64_t seed;

static void run_program(trial *t, bool fuses) {
    static value (*const ops[])(trial *, value,
                                value) = {arithmetic, arithmetic, arithmetic, choose, cast,    cast,
                                          view,       flatten,    overwrite,  reduce, multiply};
    t->random = seed;
    /* Half are long enough for the CPU to fuse them, and for a GPU to move them in packs. */
    const keel_shape shape = random_below(t, 2)
                                 ? random_shape(t, (int)random_between(t, 1, 5), 1, 6)
                                 : random_shape(t, 2, 64, 100);
    value values[STEPS + 1] = {fresh(t, random_number_dtype(t), shape)};
    for (int i = 1; i <= STEPS; i++) {
        given(t, "KEEL_SEED=%llu, step %d, %s", (unsigned long long)seed, i,
              fuses ? "fused" : "not fused");
        const value earlier = values[random_below(t, i)];
        values[i] = ops[random_below(t, COUNT(ops))](t, values[i - 1], earlier);
        if (!is_usable(values[i].expected)) values[i] = values[i - 1];
        if (!fuses) expect_equal(t, values[i].tensor, values[i].expected);
    }
    expect_equal(t, values[STEPS].tensor, values[STEPS].expected);
    for (int i = 0; i < STEPS; i++) expect_equal(t, values[i].tensor, values[i].expected);
}

static void run_both_ways(trial *t) {
    run_program(t, false);
    run_program(t, true);
}

static uint64_t setting(const char *name, uint64_t otherwise) {
    const char *text = getenv(name);
    return text ? strtoull(text, NULL, 10) : otherwise;
}

/* Each program costs a driver a dozen new kernels. */
TEST_ON_DEVICES(random_programs_agree_with_the_oracle) {
    const bool is_cpu = keel_device_get_info(device)->type == KEEL_DEVICE_CPU;
    const uint64_t first = setting("KEEL_SEED", 1),
                   count = setting("KEEL_PROGRAMS", is_cpu ? 300 : 6);
    for (seed = first; seed - first < count; seed++) {
        conformance_text failure;
        const conformance_effort effort = {.one_in = 1};
        ck_assert_msg(trial_run((named_case)CASE(run_both_ways), device, effort, &failure), "%s",
                      failure.text);
        ck_assert_uint_eq(keel_device_get_stats(device).bytes_in_use, 0);
    }
}
