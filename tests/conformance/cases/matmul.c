/* keel_matmul and keel_linear. */
#include <conformance/trial.h>

typedef struct product {
    array values, bounds;
} product;

static keel_shape batch_of(array a) {
    a.shape.rank -= 2;
    return a.shape;
}

/* The matrix of `a` that broadcasting puts at `index` of the batch. */
static const real *matrix_at(trial *t, array a, keel_shape batch, int64_t index) {
    const array owners = counting_array(t, KEEL_I64, batch_of(a));
    return a.values + (int64_t)broadcast_at(owners, batch, index) * (a.length / owners.length);
}

/* A float product is within 4 epsilon of the sum of its terms' magnitudes. */
static void dot(product p, int64_t at, const real *a, const real *b, int64_t k, int64_t n) {
    const keel_dtype dtype = p.values.dtype;
    if (!oracle_is_float(dtype)) {
        uint64_t sum = 0;
        for (int64_t i = 0; i < k; i++) sum += oracle_low_bits(a[i]) * oracle_low_bits(b[i * n]);
        p.values.values[at] = oracle_wrap(dtype, sum);
        return;
    }
    real sum = 0, magnitude = 0;
    for (int64_t i = 0; i < k; i++) {
        sum += a[i] * b[i * n];
        magnitude += fabsl(a[i] * b[i * n]);
    }
    p.values.values[at] = sum;
    p.bounds.values[at] = 4 * oracle_epsilon(dtype) * magnitude;
}

/* Both have rank 2 or more. */
static product multiply(trial *t, array a, array b) {
    const int64_t m = a.shape.dims[a.shape.rank - 2], k = a.shape.dims[a.shape.rank - 1];
    const int64_t n = b.shape.dims[b.shape.rank - 1];
    const keel_shape batch = broadcast_shape(batch_of(a), batch_of(b));
    keel_shape shape = batch;
    shape.dims[shape.rank++] = m;
    shape.dims[shape.rank++] = n;
    const keel_dtype dtype = oracle_promote(a.dtype, b.dtype);
    const product p = {zero_array(t, dtype, shape), zero_array(t, dtype, shape)};
    for (int64_t first = 0; first < p.values.length; first += m * n) {
        const real *left = matrix_at(t, a, batch, first / (m * n));
        const real *right = matrix_at(t, b, batch, first / (m * n));
        for (int64_t i = 0; i < m * n; i++)
            dot(p, first + i, left + i / n * k, right + i % n, k, n);
    }
    return p;
}

static void expect_product(trial *t, const keel_tensor *result, product p) {
    expect_within(t, result, p.values, p.bounds, 0.5L);
}

static keel_tensor *run(trial *t, array a, layout how_a, array b, layout how_b) {
    given(t, "%s%s (%s) times %s%s (%s)", keel_dtype_name(a.dtype), keel_shape_text(a.shape).text,
          layout_name(how_a), keel_dtype_name(b.dtype), keel_shape_text(b.shape).text,
          layout_name(how_b));
    return keel_matmul(place_as(t, a, how_a), place_as(t, b, how_b));
}

/* With `b` in both of the layouts that weights are stored in. */
static void check(trial *t, keel_dtype left, keel_shape a_shape, keel_dtype right,
                  keel_shape b_shape) {
    const array a = random_array(t, left, a_shape), b = random_array(t, right, b_shape);
    const product p = multiply(t, a, b);
    expect_product(t, run(t, a, LAYOUT_PLAIN, b, LAYOUT_PLAIN), p);
    expect_product(t, run(t, a, LAYOUT_PLAIN, b, LAYOUT_TRANSPOSED), p);
    tidy(t);
}

static void check_f32(trial *t, int64_t m, int64_t k, int64_t n) {
    check(t, KEEL_F32, KEEL_SHAPE(m, k), KEEL_F32, KEEL_SHAPE(k, n));
}

static void sizes_around_each_tile(trial *t) {
    static const int64_t tiles[] = {2, 4, 8, 16, 32, 48, 64, 128, 256};
    for (int i = 0; i < COUNT(tiles); i++)
        for (int64_t size = tiles[i] - 1; size <= tiles[i] + 1; size++) {
            check_f32(t, size, 19, 37);
            check_f32(t, 21, size, 37);
            check_f32(t, 21, 19, size);
            check_f32(t, 1, size, 37);
            check_f32(t, 1, 19, size);
            check_f32(t, size, 19, 1);
            if (tiles[i] <= 128) check_f32(t, size, size, size);
        }
}

static void sizes_that_span_cache_blocks_and_threads(trial *t) {
    check_f32(t, 1, 1031, 1027);
    check_f32(t, 3, 1027, 521);
    check_f32(t, 29, 1100, 131);
    check_f32(t, 523, 33, 1061);
}

/* Sizes that a GPU reads 16 bytes at a time, and that no tile divides. */
static void aligned_operands_in_each_layout(trial *t) {
    static const keel_dtype dtypes[] = {KEEL_F16, KEEL_F32, KEEL_BF16};
    for (int i = 0; i < COUNT(dtypes); i++) {
        const array a = random_array(t, dtypes[i], KEEL_SHAPE(40, 72));
        const array b = random_array(t, dtypes[i], KEEL_SHAPE(72, 88));
        const product p = multiply(t, a, b);
        for (int j = 0; j < 4; j++) {
            if (i > 0 && !sampled(t)) continue;
            const layout how_a = j / 2 ? LAYOUT_TRANSPOSED : LAYOUT_PLAIN;
            expect_product(t, run(t, a, how_a, b, j % 2 ? LAYOUT_TRANSPOSED : LAYOUT_PLAIN), p);
        }
    }
}

/* As vectors, unaligned, split along the inner axis, and with enough tiles for a card's largest. */
static void each_form_in_f16_and_f32(trial *t) {
    static const int64_t sizes[][3] = {{1, 72, 88}, {33, 35, 37}, {16, 2056, 24}, {1416, 24, 1416}};
    for (int i = 0; i < COUNT(sizes); i++) {
        const int64_t *n = sizes[i];
        check(t, KEEL_F16, KEEL_SHAPE(n[0], n[1]), KEEL_F16, KEEL_SHAPE(n[1], n[2]));
    }
    check_f32(t, 1416, 24, 1416);
}

static void a_few_columns_past_a_vector(trial *t) {
    static const int64_t widths[] = {2, 4, 5, 18, 20, 21, 52, 100};
    for (int i = 0; i < COUNT(widths); i++) {
        check_f32(t, 53, 331, widths[i]);
        check(t, KEEL_BF16, KEEL_SHAPE(53, 320), KEEL_F32, KEEL_SHAPE(320, widths[i]));
        check(t, KEEL_BF16, KEEL_SHAPE(53, 660), KEEL_BF16, KEEL_SHAPE(660, widths[i]));
    }
}

static void bf16_on_both_sides(trial *t) {
    static const int64_t sizes[][3] = {
        {5, 2, 7}, {21, 34, 49}, {9, 1030, 100}, {60, 37, 17}, {70, 64, 33}};
    for (int i = 0; i < COUNT(sizes); i++)
        check(t, KEEL_BF16, KEEL_SHAPE(sizes[i][0], sizes[i][1]), KEEL_BF16,
              KEEL_SHAPE(sizes[i][1], sizes[i][2]));
}

/* Only a GPU may flush them. */
static void the_cpu_keeps_subnormal_factors_and_products(trial *t) {
    const bool keeps = keel_device_get_info(t->device)->type == KEEL_DEVICE_CPU;
    const real factors[][2] = {{0x1p-130L, 0x1p20L}, {0x1p20L, 0x1p-130L}, {0x1p-66L, 0x1p-66L}};
    for (int i = 0; i < COUNT(factors); i++) {
        const array a = filled_array(t, KEEL_BF16, KEEL_SHAPE(9, 4), factors[i][0]);
        const array b = filled_array(t, KEEL_BF16, KEEL_SHAPE(4, 9), factors[i][1]);
        const real sum = 4 * factors[i][0] * factors[i][1];
        expect_close(t, run(t, a, LAYOUT_PLAIN, b, LAYOUT_PLAIN),
                     filled_array(t, KEEL_BF16, KEEL_SHAPE(9, 9), sum), keeps ? 0 : sum, 0);
    }
}

static void every_pair_of_layouts(trial *t) {
    for (int64_t m = 1; m <= 35; m += 34) {
        const array a = random_array(t, KEEL_F32, KEEL_SHAPE(m, 36));
        const array b = random_array(t, KEEL_F32, KEEL_SHAPE(36, 68));
        const product p = multiply(t, a, b);
        for (layout first = 0; first < LAYOUT_COUNT; first++)
            for (layout second = 0; second < LAYOUT_COUNT; second++)
                expect_product(t, run(t, a, first, b, second), p);
    }
}

static void zero_strides(trial *t) {
    const keel_tensor *row = place(t, ARRAY(t, KEEL_F32, KEEL_SHAPE(3), 1, 2, 3));
    const keel_tensor *rows = keel_broadcast_to(row, KEEL_SHAPE(20, 3));
    expect_equal(t, keel_matmul(rows, keel_transpose(rows, 0, 1)),
                 filled_array(t, KEEL_F32, KEEL_SHAPE(20, 20), 14));
    expect_equal(t, keel_matmul(keel_transpose(rows, 0, 1), rows),
                 ARRAY(t, KEEL_F32, KEEL_SHAPE(3, 3), 20, 40, 60, 40, 80, 120, 60, 120, 180));
}

static void check_dtypes(trial *t, keel_dtype left, keel_dtype right) {
    if (sampled(t)) check(t, left, KEEL_SHAPE(1, 67), right, KEEL_SHAPE(67, 35));
    if (sampled(t)) check(t, left, KEEL_SHAPE(19, 67), right, KEEL_SHAPE(67, 35));
}

static void narrow_weights(trial *t) {
    for (keel_dtype dtype = KEEL_BF16; dtype >= KEEL_F8_E4M3; dtype--)
        check_dtypes(t, KEEL_F32, dtype);
}

static void other_floats(trial *t) {
    check_dtypes(t, KEEL_BF16, KEEL_BF16);
    check_dtypes(t, KEEL_F16, KEEL_F32);
    check_dtypes(t, KEEL_F64, KEEL_F64);
}

static void integers_wrap(trial *t) {
    check_dtypes(t, KEEL_I8, KEEL_U8);
    check_dtypes(t, KEEL_I32, KEEL_I32);
    check_dtypes(t, KEEL_U64, KEEL_U64);
}

static void batches_broadcast(trial *t) {
    check(t, KEEL_F32, KEEL_SHAPE(3, 17, 9), KEEL_F32, KEEL_SHAPE(3, 9, 21));
    check(t, KEEL_F32, KEEL_SHAPE(2, 3, 5, 9), KEEL_F32, KEEL_SHAPE(9, 21));
    check(t, KEEL_F32, KEEL_SHAPE(5, 9), KEEL_F32, KEEL_SHAPE(2, 3, 9, 21));
    check(t, KEEL_F32, KEEL_SHAPE(2, 1, 3, 1, 9), KEEL_F32, KEEL_SHAPE(4, 1, 9, 2));
    check(t, KEEL_F32, KEEL_SHAPE(2, 1, 2, 1, 2, 1, 3, 4), KEEL_F32,
          KEEL_SHAPE(2, 1, 2, 1, 2, 4, 5));
}

static void vectors_lose_their_axis(trial *t) {
    const keel_tensor *v = place(t, ARRAY(t, KEEL_F32, KEEL_SHAPE(2), 1, 10));
    const keel_tensor *m = place(t, counting_array(t, KEEL_F32, KEEL_SHAPE(2, 2, 2)));
    expect_equal(t, keel_matmul(v, v), ARRAY(t, KEEL_F32, KEEL_SHAPE(), 101));
    expect_equal(t, keel_matmul(m, v), ARRAY(t, KEEL_F32, KEEL_SHAPE(2, 2), 10, 32, 54, 76));
    expect_equal(t, keel_matmul(v, m), ARRAY(t, KEEL_F32, KEEL_SHAPE(2, 2), 20, 31, 64, 75));
}

static void empty_axes(trial *t) {
    check_f32(t, 3, 0, 4);
    check_f32(t, 0, 3, 4);
    check_f32(t, 3, 4, 0);
    check(t, KEEL_F32, KEEL_SHAPE(0, 3, 4), KEEL_F32, KEEL_SHAPE(4, 2));
}

static void inner_size_past_70000(trial *t) {
    for (int64_t m = 1; m <= 17; m += 16) {
        const array a = small_array(t, KEEL_F32, KEEL_SHAPE(m, 70001));
        const array b = small_array(t, KEEL_F32, KEEL_SHAPE(70001, 5));
        const array exact = multiply(t, a, b).values;
        expect_close(t, run(t, a, LAYOUT_PLAIN, b, LAYOUT_PLAIN), exact, 0, 0);
        expect_close(t, run(t, a, LAYOUT_PLAIN, b, LAYOUT_TRANSPOSED), exact, 0, 0);
    }
}

/* A NaN must reach its own row and column, and not those that share a tile with it. */
static void nan_and_infinity_stay_in_their_lines(trial *t) {
    const array a = small_array(t, KEEL_F32, KEEL_SHAPE(19, 21));
    const array b = small_array(t, KEEL_F32, KEEL_SHAPE(21, 23));
    a.values[21] = NAN;
    b.values[b.length - 1] = INFINITY;
    expect_product(t, run(t, a, LAYOUT_PLAIN, b, LAYOUT_PLAIN), multiply(t, a, b));
}

static void a_slice_keeps_its_offset(trial *t) {
    const keel_tensor *x = place(t, ARRAY(t, KEEL_F32, KEEL_SHAPE(2, 3), 1, 2, 3, 4, 5, 6));
    expect_equal(
        t, keel_matmul(keel_narrow(x, 1, 1, 2), keel_ones(t->device, KEEL_F32, KEEL_SHAPE(2))),
        ARRAY(t, KEEL_F32, KEEL_SHAPE(2), 5, 11));
}

static void check_linear(trial *t, keel_shape x_shape, keel_dtype weights, layout how) {
    const array x = random_array(t, KEEL_F32, x_shape);
    const array w = random_array(t, weights, KEEL_SHAPE(x_shape.dims[x_shape.rank - 1], 37));
    const array bias = random_array(t, weights, KEEL_SHAPE(37));
    given(t, "linear of %s with %s weights (%s)", keel_shape_text(x_shape).text,
          keel_dtype_name(weights), layout_name(how));
    const keel_tensor *weight = keel_transpose(place_as(t, w, how), 0, 1);
    const product p = multiply(t, x, w);
    expect_product(t, keel_linear(place(t, x), weight, NULL), p);
    for (int64_t i = 0; i < p.values.length; i++) {
        p.values.values[i] += bias.values[i % 37];
        p.bounds.values[i] += 4 * FLT_EPSILON * fabsl(bias.values[i % 37]);
    }
    expect_product(t, keel_linear(place(t, x), weight, place_as(t, bias, how)), p);
}

static void linear_adds_its_bias_once(trial *t) {
    for (layout how = 0; how < LAYOUT_COUNT; how++) {
        check_linear(t, KEEL_SHAPE(1, 45), KEEL_F32, how);
        check_linear(t, KEEL_SHAPE(2, 11, 45), KEEL_F32, how);
    }
    check_linear(t, KEEL_SHAPE(3, 0), KEEL_F32, LAYOUT_PLAIN);
    check_linear(t, KEEL_SHAPE(1, 9001), KEEL_F32, LAYOUT_PLAIN);
    check_linear(t, KEEL_SHAPE(17, 9001), KEEL_F32, LAYOUT_TRANSPOSED);
    check_linear(t, KEEL_SHAPE(17, 45), KEEL_BF16, LAYOUT_TRANSPOSED);
}

static void linear_takes_a_vector(trial *t) {
    const keel_tensor *x = place(t, ARRAY(t, KEEL_F32, KEEL_SHAPE(2), 1, 10));
    const keel_tensor *w = place(t, counting_array(t, KEEL_F32, KEEL_SHAPE(2, 2)));
    expect_equal(t, keel_linear(x, w, x), ARRAY(t, KEEL_F32, KEEL_SHAPE(2), 11, 42));
}

GROUP(matmul, CASE(sizes_around_each_tile), CASE(sizes_that_span_cache_blocks_and_threads),
      CASE(aligned_operands_in_each_layout), CASE(each_form_in_f16_and_f32),
      CASE(a_few_columns_past_a_vector), CASE(bf16_on_both_sides),
      CASE(the_cpu_keeps_subnormal_factors_and_products), CASE(every_pair_of_layouts),
      CASE(zero_strides), CASE(narrow_weights), CASE(other_floats), CASE(integers_wrap),
      CASE(batches_broadcast), CASE(vectors_lose_their_axis), CASE(empty_axes),
      CASE(inner_size_past_70000), CASE(nan_and_infinity_stay_in_their_lines),
      CASE(a_slice_keeps_its_offset), CASE(linear_adds_its_bias_once), CASE(linear_takes_a_vector));
