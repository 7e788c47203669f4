/* add, sub, mul and div: dtypes, layouts, broadcasting, promotion and constants. */
#include <conformance/trial.h>

typedef keel_tensor *binary_op(const keel_tensor *a, const keel_tensor *b);
static binary_op *const ops[] = {keel_add, keel_sub, keel_mul, keel_div};
typedef enum operation { ADD, SUB, MUL, DIV } operation;

static real apply(operation op, keel_dtype dtype, real a, real b) {
    if (dtype == KEEL_BOOL) return op == ADD ? a || b : op == MUL ? a && b : a && !b;
    if (oracle_is_float(dtype)) {
        /* A double rounds an f64 once, and is wide enough that rounding again harms no other. */
        const double x = (double)a, y = (double)b;
        return op == ADD ? x + y : op == SUB ? x - y : op == MUL ? x * y : x / y;
    }
    if (op == DIV) return b == 0 ? 0 : oracle_wrap(dtype, oracle_low_bits((a - fmodl(a, b)) / b));
    const uint64_t x = oracle_low_bits(a), y = oracle_low_bits(b);
    return oracle_wrap(dtype, op == ADD ? x + y : op == SUB ? x - y : x * y);
}

static void check(trial *t, operation op, array a, layout how_a, array b, layout how_b) {
    given(t, "%s%s (%s) %c %s%s (%s)", keel_dtype_name(a.dtype), keel_shape_text(a.shape).text,
          layout_name(how_a), "+-*/"[op], keel_dtype_name(b.dtype), keel_shape_text(b.shape).text,
          layout_name(how_b));
    const keel_shape shape = broadcast_shape(a.shape, b.shape);
    const array c = zero_array(t, oracle_promote(a.dtype, b.dtype), shape);
    for (int64_t i = 0; i < c.length; i++)
        c.values[i] = apply(op, c.dtype, broadcast_at(a, shape, i), broadcast_at(b, shape, i));
    const keel_tensor *result = ops[op](place_as(t, a, how_a), place_as(t, b, how_b));
    /* Vulkan and OpenCL divide floats to within 2.5 ulp of f32. */
    if (op == DIV && oracle_is_float(c.dtype))
        expect_close(t, result, c, 0, oracle_width(c.dtype) < 32 ? 0.51L : 2.5L);
    else
        expect_equal(t, result, c);
}

/* Random values, after those where arithmetic has its own rules. */
static array awkward_array(trial *t, keel_dtype dtype, keel_shape shape) {
    const array a = random_array(t, dtype, shape);
    const bool floats = oracle_is_float(dtype);
    const real low = floats ? -INFINITY : oracle_lowest(dtype);
    const real high = floats ? INFINITY : oracle_highest(dtype);
    const real special[] = {0, -0.0L, 1, -1, 2, 7, -7, low, high, low + 1, high - 1, NAN};
    for (int i = 0; i < COUNT(special); i++) a.values[i] = oracle_round(dtype, special[i]);
    return a;
}

static void check_every_dtype(trial *t, operation op) {
    for (keel_dtype dtype = 0; dtype < KEEL_DTYPE_COUNT; dtype++) {
        if (!sampled(t)) continue;
        const array a = awkward_array(t, dtype, KEEL_SHAPE(41, 1));
        const array b = awkward_array(t, dtype, KEEL_SHAPE(37));
        check(t, op, a, LAYOUT_PLAIN, b, LAYOUT_PLAIN);
    }
}

static void add_every_dtype(trial *t) { check_every_dtype(t, ADD); }
static void sub_every_dtype(trial *t) { check_every_dtype(t, SUB); }
static void mul_every_dtype(trial *t) { check_every_dtype(t, MUL); }
static void div_every_dtype(trial *t) { check_every_dtype(t, DIV); }

static void every_pair_of_layouts(trial *t) {
    const array a = random_array(t, KEEL_F32, KEEL_SHAPE(3, 19, 37));
    const array b = random_array(t, KEEL_F32, a.shape);
    for (layout first = 0; first < LAYOUT_COUNT; first++)
        for (layout second = 0; second < LAYOUT_COUNT; second++) check(t, SUB, a, first, b, second);
}

static void lengths_around_each_power_of_two(trial *t) {
    for (int64_t power = 1; power <= 1 << 17; power *= 2)
        for (int64_t length = power - 1; length <= power + 1; length++) {
            const array a = random_array(t, KEEL_F32, KEEL_SHAPE(length));
            check(t, SUB, a, LAYOUT_PLAIN, random_array(t, KEEL_F32, a.shape), LAYOUT_PLAIN);
            tidy(t);
        }
}

/* The last few axes of `shape`, some of them cut to size 1. */
static keel_shape random_operand_shape(trial *t, keel_shape shape) {
    keel_shape part = {.rank = shape.rank - (int)(random_below(t, shape.rank + 1) / 2)};
    for (int axis = 0; axis < part.rank; axis++)
        part.dims[axis] = random_below(t, 3) ? shape.dims[shape.rank - part.rank + axis] : 1;
    return part;
}

static void random_broadcasts(trial *t) {
    for (int round = 0; round < 150; round++) {
        keel_shape shape = {.rank = (int)random_below(t, KEEL_MAX_RANK + 1)};
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = random_below(t, 40) ? 1 + random_below(t, 4) : 0;
        const array a = random_array(t, KEEL_F32, random_operand_shape(t, shape));
        const array b = random_array(t, KEEL_F32, random_operand_shape(t, shape));
        check(t, SUB, a, (layout)(round % LAYOUT_COUNT), b, (layout)random_below(t, LAYOUT_COUNT));
        tidy(t);
    }
}

static void every_pair_of_dtypes_promotes_or_fails(trial *t) {
    const keel_shape empty = KEEL_SHAPE(0, 3);
    for (keel_dtype a = 0; a < KEEL_DTYPE_COUNT; a++)
        for (keel_dtype b = 0; b < KEEL_DTYPE_COUNT; b++) {
            given(t, "%s + %s", keel_dtype_name(a), keel_dtype_name(b));
            const keel_tensor *sum =
                keel_add(keel_zeros(t->device, a, empty), keel_zeros(t->device, b, empty));
            if (oracle_promote(a, b) == KEEL_DTYPE_COUNT)
                expect_error(t, sum, KEEL_ERROR_DTYPE, keel_dtype_name(b));
            else
                expect_equal(t, sum, zero_array(t, oracle_promote(a, b), empty));
        }
}

static void operands_are_widened_first(trial *t) {
    static const keel_dtype pairs[][2] = {{KEEL_I8, KEEL_U8},           {KEEL_U32, KEEL_I16},
                                          {KEEL_U8, KEEL_U64},          {KEEL_F16, KEEL_BF16},
                                          {KEEL_F8_E4M3, KEEL_F8_E5M2}, {KEEL_F64, KEEL_F32}};
    for (int i = 0; i < COUNT(pairs); i++) {
        const array a = awkward_array(t, pairs[i][0], KEEL_SHAPE(20, 1));
        check(t, MUL, a, LAYOUT_PLAIN, awkward_array(t, pairs[i][1], KEEL_SHAPE(20)), LAYOUT_PLAIN);
    }
}

static void constants_take_the_other_dtype(trial *t) {
    const keel_shape two = KEEL_SHAPE(2);
    const keel_tensor *halves = place(t, ARRAY(t, KEEL_F16, two, 1, 3));
    const real tenth = oracle_round(KEEL_F16, 0.1);
    expect_equal(t, keel_mul(halves, keel_const(0.1)), ARRAY(t, KEEL_F16, two, tenth, 3 * tenth));
    expect_equal(t, keel_sub(keel_const(2), halves), ARRAY(t, KEEL_F16, two, 1, -1));
    const keel_tensor *doubles = place(t, ARRAY(t, KEEL_F64, two, 0, -0.1));
    expect_equal(t, keel_add(doubles, keel_const(0.1)), ARRAY(t, KEEL_F64, two, 0.1, 0));
    const keel_tensor *bytes = place(t, ARRAY(t, KEEL_U8, two, 1, 200));
    expect_equal(t, keel_add(bytes, keel_const(100.0)), ARRAY(t, KEEL_U8, two, 101, 44));
    expect_equal(t, keel_add(place(t, ARRAY(t, KEEL_U64, two, 0, 2)), keel_const(UINT64_MAX)),
                 ARRAY(t, KEEL_U64, two, UINT64_MAX, 1));
}

static void special_constants_reach_the_kernel(trial *t) {
    const keel_shape two = KEEL_SHAPE(2);
    const keel_tensor *x = place(t, ARRAY(t, KEEL_F32, two, -2, INFINITY));
    expect_equal(t, keel_mul(x, keel_const(0.0)), ARRAY(t, KEEL_F32, two, -0.0L, NAN));
    expect_equal(t, keel_mul(x, keel_const(-0.0)), ARRAY(t, KEEL_F32, two, 0, NAN));
    expect_equal(t, keel_mul(x, keel_const(NAN)), ARRAY(t, KEEL_F32, two, NAN, NAN));
    expect_equal(t, keel_sub(x, x), ARRAY(t, KEEL_F32, two, 0, NAN));
}

/* Fused or contracted, a * b + c would keep bits that each step must round away. */
static void each_step_of_a_chain_is_rounded(trial *t) {
    static const keel_dtype dtypes[] = {KEEL_BF16, KEEL_F16, KEEL_F32};
    for (int i = 0; i < COUNT(dtypes); i++) {
        const array a = random_array(t, dtypes[i], KEEL_SHAPE(500));
        const array b = random_array(t, a.dtype, a.shape), c = zero_array(t, a.dtype, a.shape);
        for (int64_t j = 0; j < c.length; j++)
            c.values[j] = oracle_round(a.dtype, a.values[j] * b.values[j]) + a.values[j];
        const keel_tensor *x = place(t, a);
        expect_equal(t, keel_add(keel_mul(x, place(t, b)), x), c);
    }
}

static void a_view_may_be_misaligned(trial *t) {
    const keel_tensor *x = place(t, counting_array(t, KEEL_F16, KEEL_SHAPE(4)));
    expect_equal(t, keel_add(keel_narrow(x, 0, 1, 3), keel_const(1)),
                 ARRAY(t, KEEL_F16, KEEL_SHAPE(3), 2, 3, 4));
}

GROUP(arithmetic, CASE(add_every_dtype), CASE(sub_every_dtype), CASE(mul_every_dtype),
      CASE(div_every_dtype), CASE(every_pair_of_layouts), CASE(lengths_around_each_power_of_two),
      CASE(random_broadcasts), CASE(every_pair_of_dtypes_promotes_or_fails),
      CASE(operands_are_widened_first), CASE(constants_take_the_other_dtype),
      CASE(special_constants_reach_the_kernel), CASE(each_step_of_a_chain_is_rounded),
      CASE(a_view_may_be_misaligned));
