/* Random tensors: their exact bits, and their distributions. */
#include <conformance/trial.h>
#include <stdlib.h>

#define SEED 0xFEDCBA9876543210U

static uint64_t threefry(uint64_t counter, uint64_t seed) {
    static const int turns[] = {13, 15, 26, 6, 17, 29, 16, 24};
    const uint32_t key[] = {(uint32_t)seed, (uint32_t)(seed >> 32),
                            (uint32_t)(seed ^ seed >> 32) ^ 0x1BD11BDA};
    uint32_t x = (uint32_t)counter, y = (uint32_t)(counter >> 32);
    for (uint32_t round = 0;; round++) {
        if (round % 4 == 0) {
            x += key[round / 4 % 3];
            y += key[(round / 4 + 1) % 3] + round / 4;
        }
        if (round == 20) return (uint64_t)y << 32 | x;
        x += y;
        y = x ^ (y << turns[round % 8] | y >> (32 - turns[round % 8]));
    }
}

static void the_bits_are_threefrys(trial *t) {
    /* The known answers that the generator's authors publish with their Random123 library. */
    expect(t, threefry(0, 0) == 0x99BA4EFE6B200159);
    expect(t, threefry(UINT64_MAX, UINT64_MAX) == 0xBB002BE71CB996FC);
    expect(t, threefry(0x85A308D3243F6A88, 0x0370734413198A2E) == 0x483DF7A0C4923A9C);

    const keel_shape shapes[] = {KEEL_SHAPE(), KEEL_SHAPE(0, 3), KEEL_SHAPE(7, 5),
                                 KEEL_SHAPE(3, 50, 500)};
    const uint64_t seeds[] = {0, 1, UINT64_MAX, SEED};
    for (int i = 0; i < COUNT(shapes); i++) {
        const array bits = zero_array(t, KEEL_U64, shapes[i]);
        for (int64_t j = 0; j < bits.length; j++) bits.values[j] = threefry((uint64_t)j, seeds[i]);
        expect_equal(t, keel_random_bits(t->device, bits.shape, seeds[i]), bits);
    }
}

static void uniform_values_are_the_top_bits(trial *t) {
    for (keel_dtype dtype = KEEL_F64; dtype >= KEEL_F8_E4M3; dtype--) {
        if (dtype < KEEL_F32 && !sampled(t)) continue;
        given(t, "%s", keel_dtype_name(dtype));
        const real step = oracle_ulp(dtype, 0.5);
        const array a = zero_array(t, dtype, KEEL_SHAPE(3, 1001));
        for (int64_t i = 0; i < a.length; i++)
            a.values[i] = floorl(threefry((uint64_t)i, SEED) * 0x1p-64L / step) * step;
        expect_equal(t, keel_rand(t->device, dtype, a.shape, SEED), a);
    }
}

static real normal_at(keel_dtype dtype, uint64_t position) {
    const uint64_t bits = threefry(position, SEED);
    const bool wide = dtype == KEEL_F64;
    const keel_dtype lane = wide ? KEEL_F64 : KEEL_F32;
    const real unit = wide ? 0x1p-64L : 0x1p-32L;
    const real first = oracle_round(lane, wide ? bits : bits >> 32);
    const real second =
        wide ? oracle_wrap(KEEL_I64, threefry(~position, SEED)) : oracle_wrap(KEEL_I32, bits);
    return sqrtl(-2 * logl(oracle_round(lane, first + 0.5) * unit)) *
           sinl(oracle_round(lane, second) * unit * acosl(-1));
}

static void normal_values_are_box_and_mullers(trial *t) {
    static const keel_dtype dtypes[] = {KEEL_F32, KEEL_F64, KEEL_BF16};
    const real ulps = keel_device_get_info(t->device)->type == KEEL_DEVICE_CPU ? 8 : 20;
    for (int i = 0; i < COUNT(dtypes); i++) {
        given(t, "%s", keel_dtype_name(dtypes[i]));
        const array a = zero_array(t, dtypes[i], KEEL_SHAPE(50000));
        for (int64_t j = 0; j < a.length; j++) a.values[j] = normal_at(a.dtype, (uint64_t)j);
        expect_close(t, keel_randn(t->device, a.dtype, a.shape, SEED), a, 0,
                     a.dtype == KEEL_BF16 ? 0.51 : ulps);
    }
}

static int ascending(const void *a, const void *b) {
    return (*(const real *)a > *(const real *)b) - (*(const real *)a < *(const real *)b);
}

static void normal_values_are_normal_and_seeds_independent(trial *t) {
    const int64_t count = 100000;
    spend(t, count);
    const array a = fetch(t, keel_randn(t->device, KEEL_F32, KEEL_SHAPE(count), 1));
    const array b = fetch(t, keel_randn(t->device, KEEL_F32, KEEL_SHAPE(count), 2));
    real squares = 0, with_next = 0, with_other = 0;
    for (int64_t i = 0; i < count; i++) {
        squares += a.values[i] * a.values[i] - 1;
        with_next += a.values[i] * a.values[(i + 1) % count];
        with_other += a.values[i] * b.values[i];
    }
    /* Each limit is about four standard deviations. */
    const real limit = 4 * sqrtl(count);
    expect(t, fabsl(squares) < limit * sqrtl(2));
    expect(t, fabsl(with_next) < limit && fabsl(with_other) < limit);

    /* Kolmogorov and Smirnov's test, which a true normal fails once in a thousand times. */
    qsort(a.values, (size_t)count, sizeof(real), ascending);
    for (int64_t i = 0; i < count; i++)
        expect(t, fabsl(erfcl(-a.values[i] / sqrtl(2)) / 2 - (i + 0.5L) / count) <
                      1.95 / sqrtl(count));
}

static void bad_arguments_are_named(trial *t) {
    const keel_shape three = KEEL_SHAPE(3);
    expect_error(t, keel_rand(t->device, KEEL_I32, three, 0), KEEL_ERROR_DTYPE,
                 "rand: makes floats, not i32");
    expect_error(t, keel_randn(t->device, KEEL_DTYPE_COUNT, three, 0), KEEL_ERROR_DTYPE, "invalid");
    expect_error(t, keel_randn(t->device, KEEL_F32, KEEL_SHAPE(-1), 0), KEEL_ERROR_SHAPE, "[-1]");
    expect_error(t, keel_rand(t->device, KEEL_F32, KEEL_SHAPE(1, 1, 1, 1, 1, 1, 1, 1, 1), 0),
                 KEEL_ERROR_SHAPE, "rank");
    expect_error(t, keel_random_bits(NULL, three, 0), KEEL_ERROR_ARGUMENT, "NULL");
}

GROUP(random, CASE(the_bits_are_threefrys), CASE(uniform_values_are_the_top_bits),
      CASE(normal_values_are_box_and_mullers), CASE(normal_values_are_normal_and_seeds_independent),
      CASE(bad_arguments_are_named));
