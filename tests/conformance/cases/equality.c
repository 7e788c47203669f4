/* What depends on a tensor's bits alone: equality, hashes, bit casts and single scalars. */
#include <conformance/trial.h>

static uint64_t hash_of(trial *t, const keel_tensor *tensor) {
    uint64_t hash = 0;
    expect_ok(t, keel_hash(tensor, &hash));
    return hash;
}

static void expect_equality(trial *t, const keel_tensor *a, const keel_tensor *b, bool equal) {
    expect(t, keel_equal(a, b) == equal);
    expect(t, (hash_of(t, a) == hash_of(t, b)) == equal);
}

static void strides_do_not_matter(trial *t) {
    const array a = random_array(t, KEEL_F32, KEEL_SHAPE(3, 29, 37));
    const keel_tensor *plain = place(t, a);
    for (layout how = 0; how < LAYOUT_COUNT; how++) {
        given(t, "%s", layout_name(how));
        expect_equality(t, plain, place_as(t, a, how), true);
    }
    given(t, "a broadcast");
    const keel_tensor *one = keel_ones(t->device, KEEL_F32, KEEL_SHAPE());
    expect_equality(t, keel_broadcast_to(one, a.shape), keel_ones(t->device, KEEL_F32, a.shape),
                    true);
}

static void one_element_anywhere_matters(trial *t) {
    const array a = random_array(t, KEEL_I16, KEEL_SHAPE(70001));
    const keel_tensor *original = place(t, a);
    const int64_t places[] = {0, 2047, 2048, a.length - 1};
    for (int i = 0; i < COUNT(places); i++) {
        given(t, "a change at %lld", (long long)places[i]);
        const real before = a.values[places[i]];
        a.values[places[i]] = before == 0;
        expect_equality(t, original, place(t, a), false);
        a.values[places[i]] = before;
    }
}

static void dtypes_and_shapes_matter(trial *t) {
    const keel_tensor *x = keel_zeros(t->device, KEEL_I32, KEEL_SHAPE(2, 3));
    expect_equality(t, x, keel_bitcast(x, KEEL_U32), false);
    expect_equality(t, x, keel_reshape(x, KEEL_SHAPE(3, 2)), false);
    expect_equality(t, x, keel_reshape(x, KEEL_SHAPE(1, 2, 3)), false);
    expect_equality(t, keel_narrow(x, 0, 0, 0), keel_narrow(x, 0, 1, 0), true);
    expect_equality(t, keel_narrow(x, 0, 0, 0), keel_narrow(x, 1, 0, 0), false);
}

static void only_zeros_and_nans_are_equal_with_other_bits(trial *t) {
    for (keel_dtype dtype = KEEL_F8_E4M3; dtype <= KEEL_F64; dtype++) {
        const uint64_t sign = 1ULL << (oracle_width(dtype) - 1);
        const uint64_t top = oracle_encode(dtype, INFINITY, KEEL_CAST_DEFAULT);
        const uint64_t bits[] = {0, sign, 1, sign + 1, top, sign + top, top + 1, 2 * sign - 1};
        for (int i = 0; i < COUNT(bits); i++)
            for (int j = 0; j <= i; j++) {
                given(t, "%s bits %#llx and %#llx", keel_dtype_name(dtype),
                      (unsigned long long)bits[i], (unsigned long long)bits[j]);
                spend(t, 128); /* a workgroup's worth */
                const real a = oracle_decode(dtype, bits[i]), b = oracle_decode(dtype, bits[j]);
                expect_equality(t, keel_from_scalar(t->device, (keel_scalar){dtype, bits[i]}),
                                keel_from_scalar(t->device, (keel_scalar){dtype, bits[j]}),
                                a == b || (isnan(a) && isnan(b)));
            }
    }
}

static void any_true_byte_is_the_same_bool(trial *t) {
    const uint8_t odd[] = {0, 2, 255}, usual[] = {0, 1, 1};
    expect_equality(t, keel_from_bytes(t->device, KEEL_BOOL, KEEL_SHAPE(3), odd, 3),
                    keel_from_bytes(t->device, KEEL_BOOL, KEEL_SHAPE(3), usual, 3), true);
}

static void devices_do_not_matter(trial *t) {
    const keel_tensor *x = place(t, ARRAY(t, KEEL_F32, KEEL_SHAPE(3), 1, NAN, -0.0L));
    keel_device *cpu = keel_device_open("cpu");
    const float values[] = {1, -NAN, 0, 0};
    const keel_tensor *same = keel_from_array(cpu, KEEL_SHAPE(3), values, 3);
    const keel_tensor *other = keel_from_array(cpu, KEEL_SHAPE(3), values + 1, 3);
    keel_device_release(cpu);
    expect_equality(t, x, same, true);
    expect_equality(t, same, x, true);
    expect_equality(t, x, other, false);
}

static void a_scalar_comes_back_with_its_bits(trial *t) {
    for (keel_dtype dtype = 0; dtype < KEEL_DTYPE_COUNT; dtype++) {
        given(t, "%s", keel_dtype_name(dtype));
        /* In a float, a NaN with a payload. */
        const uint64_t bits =
            dtype == KEEL_BOOL ? 1 : (UINT64_MAX >> (64 - oracle_width(dtype))) - 2;
        const keel_tensor *x = keel_from_scalar(t->device, (keel_scalar){dtype, bits});
        expect_form(t, x, dtype, KEEL_SHAPE());
        keel_scalar item;
        expect_ok(t, keel_item(x, &item));
        expect(t, item.dtype == dtype && item.bits == bits);
    }
}

static void bit_casts_keep_every_bit(trial *t) {
    for (keel_dtype from = KEEL_U8; from <= KEEL_U64; from++) {
        const array a = random_array(t, from, KEEL_SHAPE(23, 31));
        const keel_tensor *x = place_as(t, a, LAYOUT_TRANSPOSED);
        for (keel_dtype to = KEEL_I8; to < KEEL_DTYPE_COUNT; to++) {
            if (oracle_width(to) != oracle_width(from)) continue;
            given(t, "%s as %s", keel_dtype_name(from), keel_dtype_name(to));
            const keel_tensor *cast = keel_bitcast(x, to);
            expect_form(t, cast, to, a.shape);
            const void *bytes = fetch_bytes(t, cast);
            for (int64_t i = 0; i < a.length; i++)
                expect(t, oracle_load(to, bytes, i) == a.values[i]);
        }
    }
}

static void results_that_are_not_yet_computed_work_too(trial *t) {
    const keel_shape two = KEEL_SHAPE(2);
    const keel_tensor *x = place(t, ARRAY(t, KEEL_F32, two, 0.5, -1));
    expect_equal(t, keel_bitcast(keel_add(x, x), KEEL_U32),
                 ARRAY(t, KEEL_U32, two, 0x3F800000, 0xC0000000));
    const keel_tensor *sum = keel_add(x, x);
    expect(t, keel_as_float(sum) == sum);
    expect_equality(t, keel_into_float(sum), keel_add(x, x), true);
}

static void an_index_that_a_bit_cast_makes_negative_is_refused(trial *t) {
    const keel_tensor *table = keel_zeros(t->device, KEEL_F32, KEEL_SHAPE(256, 1));
    const keel_tensor *index = place(t, ARRAY(t, KEEL_U8, KEEL_SHAPE(1), 128));
    expect_error(t, keel_embedding(table, keel_bitcast(index, KEEL_I8)), KEEL_ERROR_RANGE, "-128");
}

GROUP(equality, CASE(strides_do_not_matter), CASE(one_element_anywhere_matters),
      CASE(dtypes_and_shapes_matter), CASE(only_zeros_and_nans_are_equal_with_other_bits),
      CASE(any_true_byte_is_the_same_bool), CASE(devices_do_not_matter),
      CASE(a_scalar_comes_back_with_its_bits), CASE(bit_casts_keep_every_bit),
      CASE(results_that_are_not_yet_computed_work_too),
      CASE(an_index_that_a_bit_cast_makes_negative_is_refused));
